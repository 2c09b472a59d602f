//! Proves any change by the tests that it brings, with no plan and no set-up.

mod cache;
mod judge;
mod model_review;
mod preview;
mod report;
mod specs;
mod target;
mod trial;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::report::ProveReport;
pub use self::target::ProofTarget;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::pattern::pattern;
use crate::model::config::Config;
use crate::model::project::Project;
use crate::model::record::{BaselineFinding, ReviewFlag, ReviewFlagKind, WrongAnswer};
use crate::model::ruling::Problem;
use crate::model::state::Loop;
use crate::proof::detect;
use crate::storage::git::{FileChange, Oid};
use crate::workflow::Context;
use crate::workflow::config::survey;
use crate::workflow::pull_request::{self, CheckFormat, CheckOptions, CheckReport, ConfigSide};

/// What the user asks of `prove`.
pub struct ProveOptions {
    /// A commit or a range. Without it, the working tree is proved.
    pub revision: Option<String>,
    pub base: Option<String>,
    pub test_command: Option<String>,
    pub preserves: bool,
    /// Whether a model is asked too.
    pub asks_a_model: bool,
    /// What the change is meant to do, for the model.
    pub claim: Option<String>,
    pub format: CheckFormat,
    pub is_strict: bool,
}

/// What a change's own tests showed.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeProof {
    /// One sentence on why the verdict is what it is.
    pub summary: String,
    pub test_command: Option<String>,
    /// Whether the test command was detected, as opposed to given or configured.
    pub detected: bool,
    pub tests: Vec<ProvedTest>,
    /// The changed functions whose wrong answers no test noticed.
    pub unpinned: Vec<String>,
    /// Whether the change is claimed to keep behaviour as it is.
    pub preserves: bool,
    /// The criteria that the change adds to a spec of another tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spec_criteria: Vec<specs::ChangedSpecCriterion>,
}

/// One of the tests that a change adds or edits.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProvedTest {
    pub name: String,
    pub file: String,
    pub line: Option<usize>,
    pub finding: BaselineFinding,
    /// What it did without the change, or why that is not known.
    pub detail: String,
    pub wrong_answer: Option<WrongAnswer>,
    /// The lines in which it asserts, or which the change adds to it.
    pub assertion: String,
    /// Whether a plan can name it with `- test:`, which the whole test command cannot be.
    pub can_be_linked: bool,
}

/// A proof, with what it found wrong or worth a look.
#[derive(Default, Serialize, Deserialize)]
pub struct ProofOutcome {
    pub proof: ChangeProof,
    pub problems: Vec<Problem>,
    flags: Vec<ReviewFlag>,
    pub notices: Vec<String>,
    /// The digest of the scratch checkout, if tests ran in one. It covers installed packages and folders outside the
    /// repository, which no tree holds.
    checkout_digest: Option<(Oid, u64)>,
    /// Whether the answer may come from the state of the machine, and not from the code alone.
    #[serde(skip)]
    may_change: bool,
}

pub fn prove(cx: &Context, options: &ProveOptions) -> Result<ProveReport> {
    let (project, is_set_up) = survey::project_or_bare(cx)?;
    let here = is_set_up.then(|| Loop::read(&project)).transpose()?;
    let mut check_options = CheckOptions {
        slice: None,
        base: options.base.clone(),
        run_tests: true,
        baseline: true,
        allow_unsettled: here.as_ref().is_some_and(|here| here.active.is_some()),
        require_plan: false,
        // A base that the user names is that of a pull request, whose rules the change must not set for itself.
        config_from: options.base.is_none().then_some(ConfigSide::Head),
        test_command: options.test_command.clone(),
        format: options.format,
        is_strict: options.is_strict,
    };
    let mut report = CheckReport::new(&check_options, project.prefix.clone());
    if let Some(active) = here.as_ref().and_then(|here| here.building().ok())
        && options.revision.is_none()
    {
        let (base, outcome) = preview::of_the_settle(cx, &project, active, options)?;
        return Ok(ProveReport::new(report, base, outcome, false));
    }

    let target = ProofTarget::find(&project, options.revision.as_deref(), options.base.as_deref())?;
    let mut config = project.config.clone();
    if let Some((here, base)) = here.as_ref().zip(target.work.base.commit)
        && target.is_checked_out()
    {
        check_options.base.get_or_insert(base.to_string());
        (report, config) = pull_request::examine(cx, &project, &here.state, &check_options)?;
        report.keep_what_concerns_slices(options.base.is_some());
    }
    if options.asks_a_model {
        model_review::require_a_model(&project, &config)?;
    }
    let (mut outcome, is_cached) = if report.has_proved_every_change() {
        let proof = ChangeProof {
            summary: "The change's slices were checked again.".into(),
            ..ChangeProof::default()
        };
        (ProofOutcome { proof, ..ProofOutcome::default() }, false)
    } else if edits_only_plans(&target)? {
        let summary = "There is nothing to prove: the change edits only plans.".into();
        (
            ProofOutcome {
                proof: ChangeProof { summary, ..ChangeProof::default() },
                ..ProofOutcome::default()
            },
            false,
        )
    } else {
        by_its_tests(cx, &target, config.clone(), options)?
    };
    if options.asks_a_model && outcome.problems.is_empty() {
        model_review::ask(cx, &target, &config, options.claim.as_deref(), &mut outcome)?;
    }
    if let Some(branch) =
        target.work.base.branch.as_ref().filter(|branch| !branch.ends_with(project.integration_branch()))
        && options.base.is_none()
        && options.revision.is_none()
    {
        let integration = project.integration_branch();
        outcome.notices.push(format!(
            "the commits that {branch} has too were left out; `--base {integration}` proves them as well"
        ));
    }
    Ok(ProveReport::new(report, target.work.base.clone(), outcome, is_cached))
}

fn edits_only_plans(ProofTarget { work, .. }: &ProofTarget) -> Result<bool> {
    let is_a_plan = |change: &FileChange| change.old.is_some() && Slice::of_plan_path(&change.path).is_some();
    Ok(work.changes.is_empty()
        && work.snapshot.between(work.base.tree, work.snapshot.whole)?.iter().any(is_a_plan))
}

/// Proves a change by the tests that it adds or edits, and says whether the answer came from the cache.
pub fn by_its_tests(
    cx: &Context,
    target: &ProofTarget,
    mut config: Config,
    options: &ProveOptions,
) -> Result<(ProofOutcome, bool)> {
    let preserves = options.preserves || target.says_that_it_preserves();
    config.verification.test_command = options.test_command.clone().or(config.verification.test_command);
    let entry = cache::CacheEntry::of(target, &config, preserves)?;
    if let Some(outcome) = entry.read(target, &config)? {
        return Ok((outcome, true));
    }
    let detected = detect_what_is_missing(target.work.snapshot.project, &mut config)?;
    let mut outcome = trial::run(cx, target, &config, preserves)?;
    if detected && let Some(command) = with_cargo_features(target, &config, &outcome.proof)? {
        config.verification.test_command = Some(command);
        outcome = trial::run(cx, target, &config, preserves)?;
    }
    (outcome.proof.test_command, outcome.proof.detected) =
        (config.verification.command().map(str::to_owned), detected);
    outcome.proof.preserves = preserves;
    outcome.proof.spec_criteria = specs::changed_criteria(target, &config)?;
    if !outcome.may_change && outcome.flags.iter().all(|flag| flag.kind != ReviewFlagKind::NotChecked) {
        entry.write(&outcome);
    }
    Ok((outcome, false))
}

/// Fills in the settings for the tests that the config leaves out, and says whether the command is one of them.
fn detect_what_is_missing(project: &Project, config: &mut Config) -> Result<bool> {
    let settings = &mut config.verification;
    let has_globs = settings.test_globs != Config::default().verification.test_globs;
    if settings.command().is_some() && has_globs {
        return Ok(false);
    }
    let detected = survey::with_project_files(project, detect::detect)?;
    let owned = |globs: Vec<&str>| globs.into_iter().map(str::to_owned).collect::<Vec<_>>();
    if !has_globs {
        settings.test_globs.extend(owned(detected.test_globs));
    }
    if settings.test_reports.is_empty() {
        settings.test_reports = owned(detected.test_reports);
    }
    let lacks_a_command = settings.command().is_none();
    if lacks_a_command {
        settings.test_command = detected.test_command;
    }
    Ok(lacks_a_command && settings.command().is_some())
}

/// Returns a detected `cargo test` with the features turned on that stand in the files of the tests which it left out.
fn with_cargo_features(target: &ProofTarget, config: &Config, proof: &ChangeProof) -> Result<Option<String>> {
    let Some(command) = config.verification.command().filter(|command| command.starts_with("cargo test"))
    else {
        return Ok(None);
    };
    let (sources, mut features) = (target.sources(config)?, BTreeSet::new());
    // A test may have one version for a feature and one for its absence. The runner reports either under the same name.
    let has_a_twin = |test: &ProvedTest| {
        proof.tests.iter().filter(|other| (&other.file, &other.name) == (&test.file, &test.name)).count() > 1
    };
    let is_left_out = |test: &&ProvedTest| match test.finding {
        BaselineFinding::NotChecked => pattern!("`cfg`|filtered out").is_match(&test.detail),
        _ => has_a_twin(test) && !proof.tests.iter().any(ProvedTest::is_evidence),
    };
    for test in proof.tests.iter().filter(is_left_out) {
        let text = sources.read(&test.file)?.unwrap_or_default();
        let above = Vec::from_iter(text.lines().take(test.line.unwrap_or_default() + 2)).join("\n");
        let gates =
            pattern!(r#"cfg\((?:all\(|any\()?(?:test, )?feature ?= ?"([\w-]+)""#).captures_iter(&above);
        features.extend(gates.last().map(|found| found[1].to_owned()));
    }
    Ok((!features.is_empty()).then(|| format!("{command} --features {}", Vec::from_iter(features).join(","))))
}
