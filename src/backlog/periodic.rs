//! Periodic checks, and their last results in the store. Each result has a file of its own, so that two
//! clones which both run a check merge without a conflict.

use serde::{Deserialize, Serialize};

use crate::base::actor::Actor;
use crate::base::choice::choice;
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::name::Name;
use crate::base::report::list;
use crate::base::time::Time;
use crate::model::config::PeriodicCheck;
use crate::model::project::Project;
use crate::storage::store::{StagedFiles, StoreView};

choice! {
    /// How one run of a periodic check ended.
    PeriodicOutcome { Passed = "passed", Failed = "failed", Done = "done" }
}

/// The stored result of one run of a periodic check.
#[derive(Clone, Serialize, Deserialize)]
pub struct PeriodicRun {
    pub at: Time,
    pub by: Actor,
    pub result: PeriodicOutcome,
    /// The user's note, or how the check's command failed.
    pub note: Option<String>,
}

/// A periodic check with its last run, and whether it is due.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ScheduledCheck {
    #[serde(flatten)]
    pub check: PeriodicCheck,
    pub last: Option<PeriodicRun>,
    /// Whether the check should run now. A check that failed stays due.
    pub due: bool,
}

fn folder(name: Name) -> String {
    format!("checks/{name}")
}

/// Lists the periodic checks of the config, each with its last run.
pub fn all(project: &Project) -> Result<Vec<ScheduledCheck>> {
    if project.config.checks.is_empty() {
        return Ok(Vec::new());
    }
    let (view, now) = (project.store().view()?, Time::now_or_override()?);
    let schedule = |check: &PeriodicCheck| {
        let last = last(project, view, check.name)?;
        let due = last.as_ref().is_none_or(|last| {
            last.result == PeriodicOutcome::Failed
                || now.day() - last.at.day() >= check.every_days.get().into()
        });
        Ok(ScheduledCheck { check: check.clone(), last, due })
    };
    project.config.checks.iter().map(schedule).collect()
}

/// Reads a check's latest result. File names start with the time, so the greatest is the latest.
fn last(project: &Project, view: StoreView, name: Name) -> Result<Option<PeriodicRun>> {
    let read = |(path, blob): (String, _)| {
        let parsed = serde_json::from_slice(&view.objects().blob(blob)?);
        parsed.doing(|| {
            format!("{} cannot be read; doing {name} again replaces it", project.store().address(&path))
        })
    };
    view.files_under(&folder(name))?.into_iter().max().map(read).transpose()
}

/// Stores a check's result in place of the earlier ones, which stay in the store's history.
pub fn record(
    project: &Project,
    name: Name,
    result: PeriodicOutcome,
    note: Option<String>,
) -> Result<PeriodicRun> {
    let run = PeriodicRun { at: Time::now_or_override()?, by: project.actor()?, result, note };
    let text = files::json(&run)?;
    let path = format!(
        "{}/{}-{}.json",
        folder(name),
        run.at.to_string().replace([':', '-', '.'], ""),
        &sha256(&text)[..8]
    );
    project.store().put(&run.by, |view| {
        let mut staged: StagedFiles =
            view.files_under(&folder(name))?.into_iter().map(|(path, _)| (path, None)).collect();
        staged.insert(path.clone(), Some(text.clone()));
        Ok((format!("Note the check {name}: {result}"), staged))
    })?;
    Ok(run)
}

/// Returns a notice of the checks that are due. An unreadable result becomes the notice instead of an error,
/// because it must not stop `status`.
pub fn notice(project: &Project) -> Option<String> {
    let due = match all(project) {
        Ok(checks) => {
            list(checks.iter().filter(|scheduled| scheduled.due).map(|scheduled| scheduled.check.name))
        }
        Err(error) => return Some(error.chain()),
    };
    (!due.is_empty()).then(|| format!("periodic checks are due: {due}; see `git cadence checks list`"))
}
