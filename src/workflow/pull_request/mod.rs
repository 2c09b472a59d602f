//! The pull-request check. A record can be forged, so it is believed only about what was bypassed:
//! the tests are found and run again, under the base branch's rules.

mod base_config;
pub mod markup;
mod model_review;
mod process;
mod report;
mod reviewer_notes;
mod seals;
mod signatures;

use std::collections::BTreeSet;

pub use report::CheckReport;

use self::report::TestRun;
use self::signatures::SignedSlices;
use super::Context;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::globs::Globs;
use crate::base::ids::Slice;
use crate::base::report::{count, short_list};
use crate::model::config::Config;
use crate::model::ecosystem;
use crate::model::policy::Gate;
use crate::model::project::Project;
use crate::model::record::{Base, BaseSource, ReviewFlag, ReviewFlagKind};
use crate::model::ruling::Problem;
use crate::model::state::LoopState;
use crate::proof::flags::FlagSearch;
use crate::proof::gates::GateSet;
use crate::proof::work::{Snapshot, Work};
use crate::proof::{derive_base, gates, runner_files};
use crate::storage::git::Oid;
use crate::team::legacy;
use crate::team::numbers::{Collision, MergeCollisions};
use crate::workflow::assess::settled::{
    Recheck, Rechecked, SettledSlice, SettledSlices, SliceFinder, SliceRole, TestFiles,
};
use crate::workflow::assess::{Change, Effort, Request, Subject, assess};
use crate::workflow::promises::{PromiseGuard, edited_sources};

choice! {
    /// Whose config sets the rules of the check.
    ConfigSide { Base = "base", Head = "head" }
}
choice! {
    /// The form in which the check reports.
    CheckFormat { Text = "text", Markdown = "markdown", Github = "github", Json = "json" }
}

/// What the check is asked to look at, and how closely.
pub struct CheckOptions {
    /// The one slice to check. Without it, the check takes every slice that the change concerns.
    pub slice: Option<Slice>,
    /// The branch or commit that the change is to be merged into.
    pub base: Option<String>,
    pub run_tests: bool,
    /// Whether to prove each criterion against the merge base again.
    pub baseline: bool,
    pub allow_unsettled: bool,
    pub require_plan: bool,
    pub config_from: Option<ConfigSide>,
    /// The test command, in the place of the config's.
    pub test_command: Option<String>,
    pub format: CheckFormat,
    /// Whether the verdict `review` exits 1.
    pub is_strict: bool,
}

pub fn check(
    cx: &Context,
    project: &Project,
    state: &LoopState,
    options: &CheckOptions,
) -> Result<CheckReport> {
    let (mut report, _) = examine(cx, project, state, options)?;
    report.expects_a_plan = true;
    Ok(report.finish())
}

/// Returns a report that more can be added to, and the config that set the rules.
pub fn examine(
    cx: &Context,
    project: &Project,
    state: &LoopState,
    options: &CheckOptions,
) -> Result<(CheckReport, Config)> {
    let (named, whole_change) = (options.slice.clone(), options.slice.is_none());
    let tip = options.base.as_deref().map(|revision| derive_base::resolve(project, revision)).transpose()?;
    let fork =
        tip.zip(options.base.as_deref()).map(|(tip, name)| merge_base(project, tip, name)).transpose()?;
    let snapshot = Snapshot::take(project)?;
    let head = project.repo.read_ref("HEAD")?;
    let base = Base::at(snapshot.objects(), fork.or(head), BaseSource::MergeBase)?;
    let work = Work::since(snapshot, base)?;

    let mut report = CheckReport::new(options, project.prefix.clone());
    let mut config = base_config::choose(project, tip, options.config_from, &mut report)?;
    config.verification.test_command = options.test_command.clone().or(config.verification.test_command);
    if whole_change {
        report.notices.extend(uncommitted_notice(&work, head)?);
        if fork == head
            && let Some(name) = &options.base
        {
            report.notices.push(format!(
                "{name} has every commit of HEAD already; for work done on it, give an earlier --base"
            ));
        }
    }
    report.notices.extend(legacy::notice(project)?);
    let mut finder = SliceFinder::new(&work, state, options.allow_unsettled);
    match named {
        Some(slice) => finder.add(slice.clone(), &project.plan_text(&slice)?, SliceRole::Named)?,
        None => finder.add_changed_plans(false)?,
    }
    let change = Change::of_work(&work).judged_by(&config);
    let files = TestFiles::find(&work, [&config, &project.config], &finder.targets)?;
    if whole_change {
        finder.add_touched_slices(&files.before)?;
    }
    let touched = finder.targets.len();
    // A test can be switched off from outside its file, which only a run shows.
    let steering = if whole_change && options.run_tests { runner_files::steering(&work) } else { None };
    if steering.is_some() {
        finder.add_other_slices(&files.before)?;
    }
    let SliceFinder { targets, results, imported, reverted, .. } = finder;
    let slices = SettledSlices::new(project, targets, files, None)?;
    let targets = &slices.all;
    report.imported = imported;
    for result in results {
        report.add(result);
    }
    if config.phase_guard.enabled
        && let Some((tip, name)) = tip.zip(options.base.as_deref())
    {
        let brought =
            work.snapshot.between(work.snapshot.objects().tree_of(Some(tip))?, work.snapshot.whole)?;
        let plans = brought.iter().filter_map(|change| change.new.and(Slice::of_plan_path(&change.path)));
        let numbers = plans.map(|slice| slice.phase.number()).collect();
        let MergeCollisions { failing, looming } =
            MergeCollisions::check(project, &config, name, tip, &numbers)?;
        report.notices.extend(looming.iter().map(|each| format!("{each}; {}", each.remedy())));
        report_collisions(failing, targets, &mut report);
    }
    if whole_change {
        report_unplanned(unplanned(&work, &config, targets, &reverted)?, options.require_plan, &mut report);
    }
    let signed = SignedSlices::verify(&work, tip, targets, &mut report)?;
    if !targets.is_empty() {
        recheck_all(cx, &change, &slices, options, &mut report)?;
    }
    signed.add_to(&mut report);
    if whole_change {
        let mut flags = edited_sources(&change, None)?;
        flags.retain(|flag| {
            !report.results.iter().flat_map(|result| &result.flags).any(|known| known.repeats(flag))
        });
        report.flags.extend(flags);
    }
    if whole_change && options.run_tests {
        let guard = PromiseGuard {
            change: &change,
            files: &slices.files,
            settling: None,
            suite_has_run: !targets.is_empty(),
        };
        report.add_guard_findings(guard.check(cx, work.base.commit)?);
    }
    if let (Some(path), others @ [_, ..]) = (steering, &targets[touched..]) {
        let names: BTreeSet<_> = others.iter().map(|target| target.slice.to_string()).collect();
        report.results.retain(|result| !result.problems.is_empty() || !names.contains(&result.name()));
        report.notices.push(format!(
            "{path} can change which tests run, so {} had to pass again",
            count(others.len(), "earlier slice")
        ));
    }
    base_config::explain_failures(&config, &project.config, &mut report)?;
    Ok((report, config.clone()))
}

fn merge_base(project: &Project, tip: Oid, name: &str) -> Result<Oid> {
    let head = project
        .repo
        .read_ref("HEAD")?
        .ok_or_else(|| Error::new("this branch has no commit yet").hint("commit the work first"))?;
    project.repo.merge_base(head, &[tip])?.ok_or_else(|| {
        if project.repo.is_shallow() {
            Error::new(format!("this clone is shallow, and does not reach the merge base with {name}"))
                .hint("run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`")
        } else {
            Error::new(format!("HEAD and {name} have no history in common"))
                .hint("name the branch that this one left with --base")
        }
    })
}

fn uncommitted_notice(work: &Work, head: Option<Oid>) -> Result<Option<String>> {
    let changes = work.snapshot.between(work.snapshot.objects().tree_of(head)?, work.snapshot.whole)?;
    let mut paths: Vec<_> = changes.into_iter().map(|change| change.path).collect();
    // Plans come first, since one that stays behind takes its slice out of the pull request.
    paths.sort_by_key(|path| Slice::of_plan_path(path).is_none());
    Ok((!paths.is_empty()).then(|| {
        format!(
            "the working tree has uncommitted changes, which were checked here and will not be in CI: {}",
            short_list(&paths)
        )
    }))
}

/// Assesses the change as a whole, which runs the tests, and then each slice by the results of that run.
fn recheck_all(
    cx: &Context,
    change: &Change,
    slices: &SettledSlices,
    options: &CheckOptions,
    report: &mut CheckReport,
) -> Result<()> {
    let effort = if options.run_tests { Effort::Complete } else { Effort::ReadOnly };
    let whole = assess(cx, change, Subject::NoPlan, &Request::new(GateSet::RunAgain, effort))?;
    if let Ok(runs) = whole.facts.runs.get() {
        report.test_run = Some(TestRun::of(runs.suite));
        report.problems.extend(runs.suite.filter(|run| run.failed()).map(gates::suite_failure));
    }
    if !options.run_tests {
        report
            .flags
            .push(ReviewFlag::new(ReviewFlagKind::NotChecked, "no test was run, as --no-test-run asks"));
    }

    let recheck = Recheck { cx, change, slices, effort, baseline: options.baseline };
    let (mut results, mut assessments) = (Vec::new(), Vec::new());
    for target in &slices.all {
        let Rechecked { mut result, assessment, .. } = recheck.tests(target, GateSet::RunAgain)?;
        if target.role != SliceRole::Earlier {
            if target.role == SliceRole::Proposed {
                seals::enforce(&recheck, target, &assessment, &mut result)?;
            }
            reviewer_notes::add(&recheck, target, &mut result)?;
            process::project_gates(&recheck, target, &mut result)?;
            process::flow(change, target, &mut result)?;
        }
        results.push(result);
        if target.role == SliceRole::Proposed {
            assessments.push(assessment);
        }
    }

    // The code may have changed since its record was written, and a record can be forged.
    if options.slice.is_none() {
        let claims =
            assessments.iter().map(|each| each.facts.claimed()).collect::<Result<Vec<_>, _>>()?.concat();
        let (work, sources, suite) = (change.work()?, &slices.files.now, whole.facts.suite());
        let found =
            FlagSearch { work, config: change.config, sources, claims, suite, may_run: options.baseline }
                .find()?;
        let is_recorded = |flag: &ReviewFlag| {
            results.iter().flat_map(|result| &result.flags).any(|known| known.repeats(flag))
        };
        report.flags.extend(found.into_iter().filter(|flag| !is_recorded(flag)));
    }
    for (target, mut result) in slices.all.iter().zip(results) {
        if target.role == SliceRole::Proposed {
            model_review::ask(&recheck, target, &report.flags, &mut result)?;
        }
        report.add(result);
    }
    Ok(())
}

/// A shared phase number may be meant, and the record then says so. A shared id never is.
fn report_collisions(collisions: Vec<Collision>, targets: &[SettledSlice], report: &mut CheckReport) {
    for collision in collisions {
        let mut own = targets.iter().filter(|target| collision.moves.is(&target.slice));
        if !collision.shares_tokens() && own.any(|target| target.bypassed(Gate::PhaseCollision)) {
            report.notices.push(format!("{collision}; its settle bypassed the gate phase-collision"));
            continue;
        }
        let path = collision.moves.slice().map(|slice| slice.plan_path()).unwrap_or_default();
        report.problems.push(Problem::new(collision.to_string(), collision.remedy()).at(&path, None));
    }
}

fn unplanned<'a>(
    work: &'a Work,
    config: &Config,
    targets: &[SettledSlice],
    reverted: &[String],
) -> Result<Vec<&'a str>> {
    let proposed = || targets.iter().filter(|target| target.role == SliceRole::Proposed);
    let declared = proposed().flat_map(|target| &target.plan.tasks).flat_map(|task| &task.files);
    let covered = Globs::new(declared.chain(&config.verification.exempt_paths).chain(reverted))?;
    let loose =
        work.paths().filter(|path| !covered.matches(path) && !proposed().any(|target| target.changed(path)));
    Ok(loose.collect())
}

fn report_unplanned(paths: Vec<&str>, must_be_planned: bool, report: &mut CheckReport) {
    let remedy = "settle a slice that covers it, or add it to verification.exemptPaths on the base branch";
    let problem =
        |path| Problem::new(format!("{path} changed, and no settled slice covers it"), remedy).at(path, None);
    if must_be_planned {
        report.problems.extend(paths.into_iter().map(problem));
    } else if !paths.is_empty() {
        let message = format!(
            "no settled slice covers the change to {}; --require-plan would fail on that",
            short_list(&paths)
        );
        if let Some(code) = paths.iter().find(|path| ecosystem::is_code(path)) {
            report.flags.push(ReviewFlag::new(ReviewFlagKind::Unplanned, &message).at(code, None));
        }
        report.notices.push(message);
    }
}
