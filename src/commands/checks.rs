//! `checks list`, `checks run` and `checks done`: the periodic checks of the config.

use serde::Serialize;

use super::args::text::stored_text;
use crate::backlog::periodic;
use crate::backlog::periodic::{PeriodicOutcome, PeriodicRun, ScheduledCheck};
use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Exit, Result};
use crate::base::name::Name;
use crate::base::report::{Report, Text, count};
use crate::base::{files, process};
use crate::model::config::PeriodicCheck;
use crate::model::project::Project;
use crate::proof::run::tail;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct RunCheckArgs {
    /// Run these whether or not they are due [default: all that are due, and have a command]
    names: Vec<Name>,
}

#[derive(clap::Args, Debug)]
pub struct CheckDoneArgs {
    /// A check that has no command
    name: Name,
    /// What came of it
    #[arg(long, visible_alias = "note", value_parser = stored_text, allow_hyphen_values = true)]
    notes: Option<String>,
}

/// The report of `checks list` gives each periodic check and whether it is due.
#[derive(Serialize)]
pub struct CheckList {
    checks: Vec<ScheduledCheck>,
}

/// The report of `checks run` and `checks done` gives the result of each check.
#[derive(Serialize)]
pub struct CheckRunReport {
    ok: bool,
    results: Vec<NamedCheckRun>,
}

#[derive(Serialize)]
struct NamedCheckRun {
    name: Name,
    #[serde(flatten)]
    last_run: PeriodicRun,
}

pub fn list(cx: &Context) -> Result<CheckList> {
    let project = cx.project()?;
    if let Some(hint) = project.store().unfetched_hint()?
        && !project.config.checks.is_empty()
    {
        cx.console.warn(&hint);
    }
    Ok(CheckList { checks: periodic::all(&project)? })
}

fn find(project: &Project, name: Name) -> Result<PeriodicCheck> {
    let all = &project.config.checks;
    all.iter().find(|check| check.name == name).cloned().ok_or_else(|| {
        let advice = did_you_mean(name.as_str(), all.iter().map(|check| check.name.as_str()));
        Error::bad_input(format!("the config has no check `{name}`{advice}"))
            .hint("`git cadence checks list` shows them")
    })
}

pub fn run(cx: &Context, RunCheckArgs { names }: RunCheckArgs) -> Result<CheckRunReport> {
    files::refuse_if_read_only()?;
    let project = cx.project()?;
    let mut commands = Vec::new();
    for &name in &names {
        let no_command = || {
            Error::new(format!("{name} has no command to run"))
                .hint(format!("do it, then run `git cadence checks done {name}`"))
        };
        commands.push((name, find(&project, name)?.run.ok_or_else(no_command)?));
    }
    if names.is_empty() {
        let due = periodic::all(&project)?.into_iter().filter(|scheduled| scheduled.due);
        commands.extend(due.filter_map(|scheduled| Some((scheduled.check.name, scheduled.check.run?))));
    }
    let mut results = Vec::new();
    for (name, command) in commands {
        let _working = cx.console.working(&format!("Running the check {name}"));
        let finished =
            process::shell(&command, &project.root, &[], project.config.verification.test_timeout_ms.get())?;
        let (result, note) = if finished.ending.passed() {
            (PeriodicOutcome::Passed, None)
        } else {
            (
                PeriodicOutcome::Failed,
                Some(format!("{}\nIt {}.", tail(&finished.output), finished.ending).trim_start().into()),
            )
        };
        results.push(NamedCheckRun { name, last_run: periodic::record(&project, name, result, note)? });
    }
    Ok(CheckRunReport {
        ok: results.iter().all(|each| each.last_run.result != PeriodicOutcome::Failed),
        results,
    })
}

pub fn done(cx: &Context, CheckDoneArgs { name, notes }: CheckDoneArgs) -> Result<CheckRunReport> {
    let project = cx.project()?;
    if find(&project, name)?.run.is_some() {
        return Err(Error::new(format!("{name} has a command, and only a run of it counts"))
            .hint(format!("run `git cadence checks run {name}`")));
    }
    Ok(CheckRunReport {
        ok: true,
        results: vec![NamedCheckRun {
            name,
            last_run: periodic::record(&project, name, PeriodicOutcome::Done, notes)?,
        }],
    })
}

impl Report for CheckList {
    fn text(&self, out: &mut Text) {
        if self.checks.is_empty() {
            out.line(r#"There is no periodic check. Add one to the config, as in "checks": [{"name": "audit", "everyDays": 7, "run": "npm audit"}]"#);
        }
        let width =
            self.checks.iter().map(|scheduled| scheduled.check.name.as_str().len()).max().unwrap_or_default();
        for ScheduledCheck { check: PeriodicCheck { name, every_days, run, instructions }, last, due } in
            &self.checks
        {
            let last = last
                .as_ref()
                .map_or("never done".into(), |last| format!("{} on {}", last.result, last.at.date()));
            out.line(format!(
                "{name:width$}  {:3}  every {}, {last}",
                if *due { "due" } else { "" },
                count(every_days.get() as usize, "day")
            ));
            if *due {
                if let Some(text) = instructions {
                    out.quote(text);
                }
                out.line(format!(
                    "    git cadence checks {} {name}",
                    if run.is_some() { "run" } else { "done" }
                ));
            }
        }
    }
}

impl Report for CheckRunReport {
    fn text(&self, out: &mut Text) {
        if self.results.is_empty() {
            out.line("No check with a command is due.");
        }
        for NamedCheckRun { name, last_run } in &self.results {
            if last_run.result == PeriodicOutcome::Failed {
                out.bad(format!("{name}: failed, and stays due"));
                if let Some(note) = &last_run.note {
                    out.quote(note);
                }
            } else {
                out.good(format!("{name}: {}", last_run.result));
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
