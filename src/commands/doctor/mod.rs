//! `doctor` runs every check in the table, and with `--fix` makes the repairs that can lose nothing.

mod agents;
mod bug_report;
mod env;
mod finding;
mod guidance;
mod ledgers;
mod loop_state;
mod named_paths;
mod remote;
mod reviewers;
mod setup;
mod store;
mod table;
mod testing;
mod upgrade;

use schemars::JsonSchema;
use serde::Serialize;

use self::bug_report::BugReport;
use self::env::DoctorEnv;
use self::finding::{DoctorFinding, DoctorStatus, Fix, Prominence};
use crate::base::error::{Exit, Result};
use crate::base::report::{Report, Text, Tone, count};
use crate::workflow::Context;

// The arguments of `doctor`.
#[derive(clap::Args, Debug)]
pub struct Args {
    /// Make the repairs that can lose nothing, and check again
    #[arg(long)]
    fix: bool,
    /// With --fix, list the repairs and make none
    #[arg(long, requires = "fix")]
    dry_run: bool,
    /// With --fix, also set a coding agent up again where its files are out of date
    #[arg(long, requires = "fix")]
    wire_host: bool,
    /// For scripts of CADENCE 1.65. Loop state is never merged here, so it has nothing to do
    #[arg(long, requires = "fix", value_name = "SIDE", value_parser = ["local", "incoming"])]
    resolve_state_conflict: Option<String>,
    /// Ask no remote
    #[arg(long)]
    offline: bool,
    /// Print a bug report that holds none of the project's own text, and send nothing
    #[arg(long, conflicts_with = "fix")]
    report: bool,
}

/// The report of `doctor`, whose shape depends on `--fix`, `--dry-run` and `--report`.
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum DoctorReport {
    Checked(CheckResults),
    Planned {
        report: CheckResults,
        fix_plan: Vec<Fix>,
    },
    Fixed {
        report: CheckResults,
        fix_plan: Vec<Fix>,
        fixes_applied: Vec<AppliedFix>,
        post_fix_report: CheckResults,
    },
    /// The MCP tool never gives this, so it is kept out of that tool's schema.
    #[schemars(skip)]
    Reported(BugReport),
}

/// The results of one pass over all the checks.
#[derive(Serialize, JsonSchema)]
pub struct CheckResults {
    /// Whether no check found an error.
    ok: bool,
    checks: Vec<DoctorCheckResult>,
}

#[derive(Serialize, JsonSchema)]
struct DoctorCheckResult {
    name: &'static str,
    #[serde(skip)]
    title: String,
    /// The same as `status`. Scripts that were written for CADENCE 1.65 read either.
    severity: DoctorStatus,
    #[serde(flatten)]
    finding: DoctorFinding,
}

/// A repair that was attempted, and whether it worked.
#[derive(Serialize, JsonSchema)]
pub struct AppliedFix {
    #[serde(flatten)]
    fix: Fix,
    ok: bool,
    error: Option<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<DoctorReport> {
    if args.resolve_state_conflict.is_some() {
        cx.console
            .warn("--resolve-state-conflict did nothing: the loop's state is in no file that git merges");
    }
    let env = DoctorEnv::new(&cx.dir, &args);
    let report = CheckResults::of(&env)?;
    if args.report {
        return BugReport::of(&env, &report).map(DoctorReport::Reported);
    }
    if !args.fix {
        return Ok(DoctorReport::Checked(report));
    }
    let fix_plan = report.fixes();
    if args.dry_run {
        return Ok(DoctorReport::Planned { report, fix_plan });
    }
    let apply = |fix: &Fix| {
        let error = (fix.apply)(&env).err().map(|error| error.chain());
        AppliedFix { fix: fix.clone(), ok: error.is_none(), error }
    };
    let fixes_applied = fix_plan.iter().map(apply).collect();
    // The project is opened again, since a repair may have changed git's config.
    let post_fix_report = CheckResults::of(&DoctorEnv::new(&cx.dir, &args))?;
    Ok(DoctorReport::Fixed { report, fix_plan, fixes_applied, post_fix_report })
}

impl CheckResults {
    fn of(env: &DoctorEnv) -> Result<Self> {
        let mut checks = Vec::new();
        for (name, title, result) in table::run_checks(env) {
            let finding = match result {
                Err(error) if error.exit == Exit::Interrupted => return Err(error),
                Err(error) => {
                    let mut finding = DoctorFinding::of_error(DoctorStatus::Indeterminate, &error);
                    // One check has said why the project cannot be opened, and dozens need not repeat it.
                    if env.opened.is_err() {
                        finding.prominence = Prominence::Hidden;
                    }
                    finding
                }
                Ok(finding) => finding,
            };
            checks.push(DoctorCheckResult { name, title, severity: finding.status, finding });
        }
        Ok(Self { ok: checks.iter().all(|check| check.severity != DoctorStatus::Error), checks })
    }

    /// Returns each offered repair once, however many findings it clears.
    fn fixes(&self) -> Vec<Fix> {
        let mut fixes: Vec<Fix> = Vec::new();
        for fix in self.checks.iter().filter_map(|check| check.finding.fix.as_ref()) {
            if fixes.iter().all(|known| known.id != fix.id) {
                fixes.push(fix.clone());
            }
        }
        fixes
    }

    fn text(&self, out: &mut Text) {
        for check in &self.checks {
            check.finding.text(&check.title, out);
        }
        let counted = || self.checks.iter().filter(|check| check.finding.prominence == Prominence::ByStatus);
        let with = |status| counted().filter(|check| check.severity == status).count();
        let summary = format!(
            "{}: {} ok, {}, {}, {} not checked",
            count(counted().count(), "check"),
            with(DoctorStatus::Ok),
            count(with(DoctorStatus::Warning), "warning"),
            count(with(DoctorStatus::Error), "error"),
            with(DoctorStatus::Indeterminate),
        );
        out.toned(if self.ok { Tone::Plain } else { Tone::Bad }, summary);
    }
}

impl Report for DoctorReport {
    fn text(&self, out: &mut Text) {
        match self {
            Self::Reported(report) => report.text(out),
            Self::Checked(report) => {
                report.text(out);
                let mut findings = report.checks.iter().map(|check| &check.finding);
                if findings.any(|each| each.fix.is_some() && each.prominence == Prominence::ByStatus) {
                    out.next("doctor --fix");
                }
            }
            Self::Planned { report, fix_plan } | Self::Fixed { report, fix_plan, .. }
                if fix_plan.is_empty() =>
            {
                report.text(out);
                out.line("There is nothing that --fix can repair.");
            }
            Self::Planned { report, fix_plan } => {
                report.text(out);
                for fix in fix_plan {
                    out.line(format!("Would {}.", fix.action));
                }
            }
            Self::Fixed { fixes_applied, post_fix_report, .. } => {
                post_fix_report.text(out);
                for AppliedFix { fix, error, .. } in fixes_applied {
                    match error {
                        None => out.good(format!("Done: {}.", fix.action)),
                        Some(error) => out.bad(format!("Could not {}: {error}", fix.action)),
                    }
                }
            }
        }
    }

    fn exit(&self) -> Exit {
        match self {
            Self::Checked(last)
            | Self::Planned { report: last, .. }
            | Self::Fixed { post_fix_report: last, .. }
                if !last.ok =>
            {
                Exit::Failure
            }
            _ => Exit::Success,
        }
    }
}
