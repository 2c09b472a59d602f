//! Every criterion gets a verdict: by hand, or else from its tasks.

use std::collections::BTreeMap;

use super::{Facts, Interview, Judged, NotGathered};
use crate::base::ids::{AcId, TaskId};
use crate::model::plan::Plan;
use crate::model::record::summary::AcResult;
use crate::model::ruling::{GateVerdict, Problem, Ruling};
use crate::model::state::{TaskProgress, TaskStatus};

/// What keeps a criterion's tasks from being done. Their being done proves nothing by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnfinishedTask {
    Blocked(TaskId),
    NeedsContext(TaskId),
    Pending(TaskId),
    NoTask,
}

impl UnfinishedTask {
    pub fn all(plan: &Plan, progress: &TaskProgress) -> BTreeMap<AcId, Self> {
        plan.criteria
            .iter()
            .filter_map(|criterion| Some((criterion.id, Self::of(plan, progress, criterion.id)?)))
            .collect()
    }

    fn of(plan: &Plan, progress: &TaskProgress, id: AcId) -> Option<Self> {
        let tasks = || plan.tasks.iter().filter(|task| task.done.contains(&id)).map(|task| task.id);
        let first = |test: fn(TaskStatus) -> bool| tasks().find(|task| test(progress.status(*task)));
        (first(|status| status == TaskStatus::Blocked).map(Self::Blocked))
            .or(first(|status| status == TaskStatus::NeedsContext).map(Self::NeedsContext))
            .or(first(|status| !status.is_done()).map(Self::Pending))
            .or((tasks().next().is_none() && !plan.tasks.is_empty()).then_some(Self::NoTask))
    }

    pub fn state(self) -> &'static str {
        match self {
            Self::Blocked(_) => "blocked",
            Self::NeedsContext(_) => "needs-context",
            Self::Pending(_) | Self::NoTask => "pending",
        }
    }
}

impl std::fmt::Display for UnfinishedTask {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}, since ", self.state())?;
        match self {
            Self::Blocked(task) => write!(f, "{task} is BLOCKED"),
            Self::NeedsContext(task) => write!(f, "{task} is NEEDS_CONTEXT"),
            Self::Pending(task) => write!(f, "{task} is not done"),
            Self::NoTask => f.write_str("no task names it in `done`"),
        }
    }
}

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    let unfinished = &facts.tasks.get()?.unfinished;
    let will_be_asked = matches!(facts.interview.get(), Ok(Interview::Waiting));
    Ok(GateVerdict::unless(facts.claimed()?.into_iter().filter_map(|(criterion, _)| {
        let (id, unfinished) = (criterion.id, *unfinished.get(&criterion.id)?);
        let fix = match unfinished {
            UnfinishedTask::NoTask => "add it to a task's `done` and run `git cadence draft approve`".into(),
            UnfinishedTask::Blocked(task)
            | UnfinishedTask::NeedsContext(task)
            | UnfinishedTask::Pending(task) => {
                format!("finish {task} and run `git cadence done {task}`")
            }
        };
        let remedy = format!("{fix}, or settle it as failed with `--ac '{id}=fail:why'`");
        Some(Problem::of(id, unfinished.to_string(), remedy).provisional(will_be_asked))
    })))
}

pub fn interview(facts: &Facts, _: &[Ruling]) -> Judged {
    Ok(match facts.interview.get()? {
        Interview::Waiting => GateVerdict::Waiting,
        Interview::Unattended => GateVerdict::Unchecked("there is no terminal to ask at".into()),
        Interview::Missed => GateVerdict::unless([Problem::new(
            "nobody was asked for a verdict on each criterion",
            "settle from a terminal (TTY)",
        )]),
        Interview::Held(answers) => {
            GateVerdict::unless(answers.iter().filter(|(_, answer)| !answer.pass).map(|(&id, answer)| {
                let note = answer.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
                Problem::of(id, format!("it was answered with fail{note}"), "fix it and settle again")
            }))
        }
    })
}

/// Returns each criterion's verdict and evidence, as the record keeps them.
pub fn ac_results(facts: &Facts) -> Result<Vec<AcResult>, NotGathered> {
    let (unfinished, links) = (&facts.tasks.get()?.unfinished, &facts.links.get()?.by_criterion);
    let mut results = Vec::new();
    for criterion in &facts.plan()?.criteria {
        let Some(links) = links.get(&criterion.id) else { continue };
        let (pass, note) = match (facts.by_hand.get(&criterion.id), unfinished.get(&criterion.id)) {
            (Some(hand), _) => (hand.pass, hand.note.clone()),
            (None, Some(unfinished)) => (false, Some(format!("auto: {unfinished}"))),
            (None, None) => (true, None),
        };
        let evidence = Some(facts.evidence(criterion, links));
        results.push(AcResult { id: criterion.id.to_string(), pass, note, evidence });
    }
    Ok(results)
}
