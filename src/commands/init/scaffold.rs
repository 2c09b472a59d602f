//! Plans and writes the files of a new project.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use super::ProjectFacts;
use crate::backlog::ledger;
use crate::backlog::ledger::{Decision, LedgerKind};
use crate::base::choice::choice;
use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::report::{Text, list};
use crate::model::config;
use crate::model::config::{Config, FIND_A_COMMAND, VerifyWhen};
use crate::model::policy::{Evidence, Gate, Profile, Provider};
use crate::model::project::{DIR, Project};
use crate::model::record::without_nulls;
use crate::model::review::ReviewKind;
use crate::proof::detect::Detected;
use crate::workflow::config::{lint, reviewers};
use crate::workflow::slice::SliceRequest;
use crate::workflow::{Context, reviews, slice};

choice! {
    /// A preset is a named set of initial settings.
    Preset { Solo = "solo", Team = "team", Production = "production" }
}

#[derive(clap::Args, Debug, Default, PartialEq)]
#[group(skip)]
pub struct Args {
    /// The project's name [default: that of package.json, or of the folder]
    #[arg(long)]
    name: Option<String>,
    /// solo, team or production [default: team]
    #[arg(long)]
    preset: Option<String>,
    /// An older name for --preset
    #[arg(long, value_name = "PRESET", conflicts_with = "preset", hide = true)]
    profile: Option<String>,
    /// strict, standard or auto [default: standard from 20 commits on, else auto]
    #[arg(long, value_name = "PROFILE")]
    gate_profile: Option<String>,
    /// Who is asked for deep-verify: mock, anthropic, local or host-cli [default: asked on a terminal, else mock]
    #[arg(long, value_name = "PROVIDER")]
    verifier_provider: Option<String>,
    /// Also draft a slice that can be approved and settled as it is
    #[arg(long)]
    pub demo: bool,
    /// Use anthropic for deep-verify, if there is an ANTHROPIC_API_KEY
    #[arg(long)]
    pub activate: bool,
}

/// A setup holds the files that `init` plans and then writes for a new project.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectScaffold {
    root: PathBuf,
    preset: Preset,
    detected: Detected,
    config: Value,
    files: Vec<String>,
    #[serde(skip)]
    writes: Vec<(&'static str, String)>,
    #[serde(skip)]
    demo: Option<Slice>,
    /// The provider for deep-verify, if the user chose one.
    pub(super) provider: Option<Provider>,
    warnings: Vec<String>,
}

const RULES: &str = ".cadence/PROJECT.md";
const RULES_TEXT: &str = "\
What this project is for, and what a plan for it must respect.

<!-- A line that forbids a path stops any plan whose tasks name it: the words DO NOT, then edit,
change, modify or touch, then the path in backticks. -->
";

/// Works out what to write, and sets `project.config` to the config that will be written.
pub(super) fn plan(
    cx: &Context,
    project: &mut Project,
    args: Args,
    found: ProjectFacts,
    dry_run: bool,
) -> Result<ProjectScaffold> {
    if args.profile.is_some() {
        cx.console
            .warn("--profile is deprecated; it means --preset, and the gates' profile is --gate-profile");
    }
    let preset: Option<Preset> = parse_flag("--preset", args.preset.as_ref().or(args.profile.as_ref()))?;
    let profile: Option<Profile> = parse_flag("--gate-profile", args.gate_profile.as_ref())?;
    let provider = match parse_flag("--verifier-provider", args.verifier_provider.as_ref())? {
        None if args.activate => {
            let mut client = reviews::client(project, ReviewKind::Deep);
            client.provider = Provider::Anthropic;
            let skipped = |error: &Error| {
                cx.console
                    .warn(&format!("no model was activated: {error}; `git cadence activate` does it later"))
            };
            client.ready().inspect_err(skipped).ok().map(|()| Provider::Anthropic)
        }
        None if !dry_run && cx.console.prompting() == Prompting::Available => {
            cx.optional(|| reviewers::ask_for_a_provider(cx))?
        }
        given => given,
    };

    let ProjectFacts { detected, package_name, obstacle } = found;
    let name = args.name.or(package_name).unwrap_or_else(|| project.name());
    let profile = match profile {
        Some(profile) => profile,
        None if project.repo.count_commits(20)? == 20 => Profile::Standard,
        None => Profile::Auto,
    };
    let file = config_file(project, &name, preset, profile, provider, &detected)?;
    project.config = config::from_json(&file)?.config;

    let mut writes = vec![(config::PATH, files::json(&file)?)];
    if !project.root.join(RULES).exists() {
        writes.push((RULES, format!("# {}\n\n{RULES_TEXT}", name.replace(char::is_control, " "))));
    }
    let demo = args.demo.then_some(Slice::new("01-demo".parse()?, 1));
    Ok(ProjectScaffold {
        root: project.root.clone(),
        preset: preset.unwrap_or(Preset::Team),
        warnings: obstacle.into_iter().chain(warnings(project, &detected)?).collect(),
        detected,
        config: file,
        files: writes
            .iter()
            .map(|(path, _)| path.to_string())
            .chain(demo.iter().map(Slice::plan_path))
            .collect(),
        writes,
        demo,
        provider,
    })
}

/// Parses a flag's value. This is not left to clap, because a wrong value must exit with code 2.
fn parse_flag<T: std::str::FromStr<Err = Error>>(flag: &str, typed: Option<&String>) -> Result<Option<T>> {
    typed
        .map(|text| text.parse())
        .transpose()
        .map_err(|error| Error::new(format!("{flag}: {error}")).exit(Exit::BadInput))
}

fn config_file(
    project: &Project,
    name: &str,
    preset: Option<Preset>,
    profile: Profile,
    provider: Option<Provider>,
    detected: &Detected,
) -> Result<Value> {
    let floor = match preset {
        Some(Preset::Solo) => Evidence::Assertion,
        // `executed` needs each test's result, so with only an exit code it would refuse all honest work.
        None if detected.is_exit_code_only() => Evidence::Assertion,
        _ => Evidence::Executed,
    };
    let enforcement = match preset {
        Some(Preset::Solo) => Some("reminder"),
        Some(Preset::Production) => Some("strict"),
        _ => None,
    };
    let production = preset == Some(Preset::Production);
    let key: String = project
        .prefix
        .trim_end_matches('/')
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    let key = (!key.is_empty()).then(|| if key.starts_with('-') { format!("p{key}") } else { key });
    let branch = Some(project.repo.likely_integration_branch()?)
        .filter(|branch| *branch != Config::default().phase_guard.integration_ref);
    let mut file = json!({
        "schemaVersion": 1,
        "name": name,
        "project": key,
        "profile": profile,
        "loopEnforcement": enforcement,
        "gates": {"evidenceFloor": floor, "sealed": production.then_some([Gate::TestCoverage, Gate::BuildTestMustPass, Gate::Baseline, Gate::WrongAnswer])},
        "verification": {
            "testCommand": detected.test_command,
            "testGlobs": detected.test_globs,
            "testReports": Some(&detected.test_reports).filter(|reports| !reports.is_empty()),
        },
        "phaseGuard": {"integrationRef": branch},
        "hooks": production.then(|| json!({"preToolUseBuildGate": true})),
        "verifier": provider.filter(|provider| *provider != Provider::Mock).map(|provider| json!({"provider": provider, "when": VerifyWhen::Review})),
    });
    for (section, name, value) in config::NEW_PROJECT_SETTINGS {
        file[section][name] = value.into();
    }
    without_nulls(&file)
}

fn warnings(project: &Project, detected: &Detected) -> Result<Vec<String>> {
    let mut warnings = match detected.test_command {
        Some(_) => lint::conflicts(&project.config),
        None => {
            vec![format!("no test command was found, so no test can prove a criterion yet; {FIND_A_COMMAND}")]
        }
    };
    if detected.is_exit_code_only() {
        warnings.push(
            "each test's result may not be known, and a proof by the exit code alone is a weak one; once it is (see \
             verification.testReports), set gates.evidenceFloor to executed"
                .into(),
        );
    }
    if project.repo.ignores(&project.in_repo(&Slice::new("01-any".parse()?, 1).plan_path()))? {
        warnings.push(format!(
            "git ignores the plans in {DIR}/, so no pull request would carry one; take it out of .gitignore"
        ));
    }
    Ok(warnings)
}

fn draft_demo_slice(project: &Project, slice: &Slice) -> Result<()> {
    const PLAN: &str = include_str!("demo_plan.md");
    let request = SliceRequest {
        phase: Some(slice.phase.clone()),
        named: Some(slice.clone()),
        ..SliceRequest::default()
    };
    slice::create(project, &request, "", |_| Ok(PLAN.to_owned())).map(drop)
}

fn record_provider_decision(project: &Project, provider: Provider) -> Result<()> {
    ledger::revise(project, |revision| {
        let title = format!("deep-verify uses the {provider} provider");
        let mut decision = Decision::new(
            revision.new_id(LedgerKind::Decisions)?,
            title,
            "Chosen at `init`.".into(),
            revision.time(),
        );
        revision.subject = format!("decision add {}: {}", decision.id, decision.title);
        revision.put(&mut decision)
    })
}

impl ProjectScaffold {
    pub fn write(&self, project: &Project) -> Result<()> {
        for (path, text) in &self.writes {
            project.write(path, text)?;
        }
        if let Some(provider) = self.provider {
            record_provider_decision(project, provider)?;
        }
        if let Some(slice) = &self.demo {
            draft_demo_slice(project, slice)?;
        }
        Ok(())
    }

    pub fn text(&self, out: &mut Text, dry_run: bool, already_initialized: bool) {
        for warning in &self.warnings {
            out.warn(warning);
        }
        match (dry_run, already_initialized) {
            (false, _) => out.good(format!("Initialized {}", self.root.display())),
            (true, false) => out.line(format!("Dry run in {}. Nothing was written.", self.root.display())),
            (true, true) => out.line(format!(
                "Dry run in {}, which is already initialized. Nothing was written.",
                self.root.display()
            )),
        }
        let languages = if self.detected.languages.is_empty() {
            "none that is known".to_owned()
        } else {
            list(&self.detected.languages)
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        out.line(format!("  name          {}", text(&self.config["name"])));
        out.line(format!(
            "  preset        {}, with the {} profile",
            self.preset,
            text(&self.config["profile"])
        ));
        out.line(match self.provider {
            None | Some(Provider::Mock) => "  reviewer      none, so the tests alone judge the work".into(),
            Some(provider) => format!("  reviewer      {provider}"),
        });
        out.line(format!("  language      {languages}"));
        out.line(format!("  test command  {}", self.detected.test_command.as_deref().unwrap_or("none")));
        out.line(format!("  test files    {}", self.detected.test_globs.join("  ")));
        out.line(format!(
            "  {} {}",
            if dry_run { "would write  " } else { "wrote        " },
            list(&self.files)
        ));
    }

    pub fn next(&self) -> &'static str {
        match self.demo {
            Some(_) => "draft approve, then `git cadence done T1` and `git cadence settle`",
            None => "draft new --title \"...\"",
        }
    }
}
