//! All that is known of one slice.

use std::path::PathBuf;

use serde::Serialize;

use super::account::{AttemptAccount, SliceAccount};
use super::needs::{self, PersonNeed};
use super::reasons::{ReasonIndex, Reasons};
use super::stage::{SliceHeadline, SliceStage};
use super::worktree_loops::WorktreeLoops;
use crate::base::error::{Error, Result};
use crate::base::ids::{Slice, TaskId};
use crate::model::flow::step_attempts;
use crate::model::plan::{self, Frontmatter, PlanStatus};
use crate::model::record::{Amendment, Record, RecordOutcome, ReviewFlagKind, changed_criteria};
use crate::model::review::ReviewRounds;
use crate::model::state::{AskedQuestion, LoopStep, OpenSlice};
use crate::storage::store::FETCH;
use crate::workflow::signing::VerifiedSignature;

/// Everything that is known about one slice, from its plan, its loop state and its records.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SliceDetails {
    #[serde(flatten)]
    pub account: SliceAccount,
    pub stage: SliceStage,
    #[serde(skip)]
    pub headline: SliceHeadline,
    /// The worktree that has the slice, if that is not the current one.
    pub worktree: Option<PathBuf>,
    /// What it waits for from a person.
    pub needs: Vec<PersonNeed>,
    pub questions: Vec<QuestionDetails>,
    /// The reason that the record may not be valid for the plan.
    pub problem: Option<String>,
    pub tasks: Vec<TaskDetails>,
    pub boundaries: Vec<String>,
    pub amendments: Vec<Amendment>,
    /// The attempts to settle or abandon the slice, oldest first.
    pub attempts: Vec<AttemptAccount>,
    pub findings: Vec<FindingDetails>,
    /// The steps taken through its flow.
    pub flow: Vec<String>,
    /// What the settle noticed, and left for a reviewer to judge.
    pub notices: Vec<String>,
    pub files: Vec<String>,
    /// The signatures on its plan. Verifying them starts programs, so only `show` fills this in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<VerifiedSignature>,
    #[serde(flatten)]
    pub reasons: Reasons,
    /// The Markdown text of the plan, or of the spec while there is no plan.
    pub plan: String,
}

/// One task of a slice, with its latest outcome.
#[derive(Serialize)]
pub struct TaskDetails {
    pub id: TaskId,
    pub name: String,
    pub files: Vec<String>,
    pub status: String,
    pub notes: String,
}

/// One finding from any of a slice's review rounds.
#[derive(Serialize)]
pub struct FindingDetails {
    pub gate: String,
    pub severity: String,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub message: String,
    /// Whether the finding is gone from the reviewer's last answer.
    pub cleared: bool,
}

/// A question that was put to a person, with the answer once there is one.
#[derive(Serialize)]
pub struct QuestionDetails {
    pub question: String,
    pub answer: Option<String>,
}

impl SliceDetails {
    pub fn of(loops: &WorktreeLoops, slice: &Slice, reasons: &ReasonIndex) -> Result<Self> {
        let home = loops.home_of(slice)?;
        let project = &home.project;
        let (open, on_disk) = (home.here.state.find(slice), project.read(&slice.plan_path())?);
        let stamp = on_disk.as_deref().and_then(|text| Frontmatter::read(text).record);
        let mut records = Record::attempts_of(project, slice)?;
        let has_its_name = |record: &Record| record.proof.as_ref().is_none_or(|proof| proof.slice == *slice);
        let current = (stamp.is_some() || records.iter().any(has_its_name))
            .then(|| Record::current(project, slice))
            .transpose()?;
        let current = current.map(|current| {
            let id = current.id;
            if records.iter().all(|each| each.id != id) {
                records.push(current);
            }
            id
        });
        records.sort_by_cached_key(|each| (each.summary.completed_at.clone(), each.id));
        // An open slice shows its latest attempt, even if an earlier one settled it.
        let record =
            open.map_or_else(|| records.iter().find(|each| Some(each.id) == current), |_| records.last());

        let settled = record.filter(|record| open.is_none() && record.outcome() != RecordOutcome::Refused);
        let recorded = |record: Option<&Record>| record.and_then(|record| record.plan.clone());
        let approved = || open.and_then(OpenSlice::approved_plan).map(str::to_owned);
        let text = recorded(settled)
            .or(on_disk.as_deref().map(plan::content))
            .or_else(approved)
            .or(recorded(record));
        let text = text.or(record.map(|_| String::new()));
        let spec = if text.is_none() { project.read(&slice.spec_paths()[0])? } else { None };
        let stage = match (open, record, &spec) {
            (Some(open), ..) => SliceStage::of_open(open),
            (_, Some(record), _) => SliceStage::after(record.outcome()),
            (.., Some(spec)) if Frontmatter::read(spec).status == PlanStatus::Abandoned => {
                SliceStage::Abandoned
            }
            (.., Some(_)) => SliceStage::Spec,
            _ => SliceStage::Open,
        };
        let text = text.or(spec).ok_or_else(|| {
            Error::bad_input(format!("{slice} has neither a plan here nor a record"))
                .hint(format!("if it was settled in another clone, run `{FETCH}`"))
                .hint("if it is still open on another branch, check that branch out")
        })?;
        let plan = plan::read(&text).plan;
        let judged =
            record.filter(|it| it.plan.as_ref().is_none_or(|then| changed_criteria(then, &text).is_empty()));
        let problem = match (settled.filter(|record| record.outcome() == RecordOutcome::Settled), &on_disk) {
            (Some(record), Some(_)) if record.proof.is_some() && stamp.is_none() => {
                Some("the plan in this checkout has no stamp".into())
            }
            (Some(record), Some(text)) if record.proof.is_some() => {
                record.stamp_problem(slice, text)?.map(|it| it.message)
            }
            (Some(record), plan) => {
                record.ownership_problem(slice)?.map(|it| it.message).or(plan.is_none().then(|| {
                    "no worktree of this clone has its plan, so it is on another branch or was reverted"
                        .into()
                }))
            }
            (None, _) => None,
        };

        let proof = record.and_then(|record| record.proof.as_ref());
        let steps: &[LoopStep] =
            open.map(|open| &open.steps).or(proof.map(|proof| &proof.steps)).map_or(&[], Vec::as_slice);
        let approved = open.and_then(OpenSlice::approved_plan);
        let problem = problem
            .or(approved.filter(|it| *it != text).map(|_| "the plan has changed since its approval".into()));
        let amendments = match (open, steps.iter().rev().find_map(|step| Some((step, step.approved_plan()?))))
        {
            (Some(_), Some((last, plan))) => Amendment::all(steps, plan, last.at, &last.by),
            _ => proof.map(|proof| proof.amendments.clone()).unwrap_or_default(),
        };
        let (mut account, last) =
            (SliceAccount::against(slice, &plan, judged), record.map(AttemptAccount::of));
        account.find_assertions(project)?;
        let questions = AskedQuestion::among(steps).into_iter().map(|each| QuestionDetails {
            question: each.question.into(),
            answer: each.answer.map(str::to_owned),
        });
        let notes = proof.iter().flat_map(|proof| &proof.traces).filter(|trace| trace.is_note);
        Ok(Self {
            account,
            stage,
            headline: SliceHeadline::of(stage, last.as_ref()),
            worktree: (!home.is_current).then(|| project.root.clone()),
            needs: needs::of_slice(home, slice)?,
            questions: questions.collect(),
            problem,
            tasks: tasks(&plan, open, record),
            boundaries: plan.boundaries,
            amendments,
            attempts: records.iter().map(AttemptAccount::of).collect(),
            findings: if steps.is_empty() {
                record.map(imported_findings).unwrap_or_default()
            } else {
                findings(steps)
            },
            flow: step_attempts(steps)
                .map(|(step, attempt)| format!("{attempt} ({}, {})", step.by, step.at))
                .collect(),
            notices: last
                .iter()
                .flat_map(|attempt| &attempt.flags)
                .chain(notes)
                .filter(|flag| flag.kind != ReviewFlagKind::Bypass)
                .map(|trace| trace.message.clone())
                .collect(),
            files: proof
                .iter()
                .flat_map(|proof| &proof.work)
                .flat_map(|work| work.changed.keys())
                .cloned()
                .collect(),
            signatures: Vec::new(),
            reasons: reasons.for_slice(slice, &text),
            plan: text,
        })
    }
}

fn tasks(plan: &plan::Plan, open: Option<&OpenSlice>, record: Option<&Record>) -> Vec<TaskDetails> {
    let progress = open.map(OpenSlice::progress);
    let task = |task: &plan::Task| {
        let mut results = record.iter().flat_map(|record| &record.summary.task_results);
        let outcome = match &progress {
            Some(progress) => progress.0.get(&task.id).map(|entry| (entry.status, entry.notes.clone())),
            None => results
                .find(|each| each.id == task.id.to_string())
                .map(|each| (each.status, each.notes.clone())),
        };
        let (status, notes) = outcome.unwrap_or((crate::model::state::TaskStatus::Pending, String::new()));
        TaskDetails {
            id: task.id,
            name: task.name.clone(),
            files: task.files.clone(),
            status: status.to_string(),
            notes,
        }
    };
    plan.tasks.iter().map(task).collect()
}

fn findings(steps: &[LoopStep]) -> Vec<FindingDetails> {
    let (rounds, mut seen, mut all) = (ReviewRounds::among(steps), Vec::new(), Vec::new());
    for (_, round) in &rounds.0 {
        let last = rounds.answered(round.kind).rfind(|(_, other)| other.task == round.task);
        for each in round.findings() {
            if !seen.contains(&(round.kind, &each.id)) {
                seen.push((round.kind, &each.id));
                all.push(FindingDetails {
                    gate: round.kind.gate().to_string(),
                    severity: each.severity.to_string(),
                    file: each.file.clone(),
                    line: each.line.map(|line| line as u64),
                    message: each.message.clone(),
                    cleared: last
                        .is_some_and(|(_, last)| last.findings().iter().all(|other| other.id != each.id)),
                });
            }
        }
    }
    all
}

fn imported_findings(record: &Record) -> Vec<FindingDetails> {
    let by_file = record.summary.code_review.iter().flatten();
    let reviewed =
        by_file.flat_map(|(file, found)| found.iter().map(move |each| ("code-review", Some(file), each)));
    let audited = record.summary.security_audit.iter().flatten().map(|each| ("security-audit", None, each));
    let all = reviewed.chain(audited).map(|(gate, file, each)| FindingDetails {
        gate: gate.into(),
        severity: each.severity.clone(),
        file: file.cloned(),
        line: each.line,
        message: each.message.clone(),
        cleared: false,
    });
    all.collect()
}

impl std::fmt::Display for FindingDetails {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} {}{}", self.gate, self.severity, if self.cleared { ", since cleared" } else { "" })?;
        if let Some(file) = &self.file {
            write!(f, ", {file}")?;
            if let Some(line) = self.line {
                write!(f, ":{line}")?;
            }
        }
        write!(f, ": {}", self.message)
    }
}
