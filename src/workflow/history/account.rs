//! A plan joined with its record, in one shape whether the record is native or imported.

use std::fmt;

use serde::Serialize;

use super::stage::SliceHeadline;
use crate::base::ids::{AcId, CriterionRef, Slice};
use crate::base::report::{Tone, count, list};
use crate::model::plan::{self, Plan};
use crate::model::policy::{Evidence, Gate};
use crate::model::record::summary::{AssuranceLevel, GateResult, SummaryGateStatus};
use crate::model::record::{
    Baseline, BypassRow, Proof, Record, RecordOutcome, ReviewFlag, RunLog, TestProof, Verdict, WrongAnswer,
};
use crate::model::retirement::{Retirement, Retirements};
use crate::model::ruling::{GateStatus, Problem, Ruling};
use crate::storage::git::Oid;

/// A slice's plan, with the results that its record gives each criterion.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SliceAccount {
    #[serde(flatten)]
    pub slice: Slice,
    pub title: String,
    pub objective: String,
    pub ticket: Option<String>,
    pub criteria: Vec<CriterionAccount>,
    /// The attempt that the results come from. It is absent until there has been an attempt to settle.
    pub attempt: Option<AttemptAccount>,
}

/// One criterion, with its verdict and its evidence.
#[derive(Clone, Default, Serialize)]
pub struct CriterionAccount {
    pub id: String,
    pub name: String,
    pub given: String,
    pub when: String,
    pub then: String,
    pub pass: Option<bool>,
    pub note: Option<String>,
    pub evidence: Option<Evidence>,
    pub baseline: Option<Baseline>,
    #[serde(rename = "wrongAnswer")]
    pub wrong_answer: Option<WrongAnswer>,
    /// It is absent if no attempt came as far as judging the criterion.
    pub verdict: Option<Verdict>,
    pub tests: Vec<TestProof>,
    /// The lines in which its tests assert. Finding them parses the tests, so only a slice's details have them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assertions: Vec<String>,
    pub check: Option<RunLog>,
    /// The criteria of other slices that it takes the place of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<CriterionRef>,
    /// How it ended, if it is no longer in force. Its tests and their results are then only history.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<Retirement>,
}

/// One attempt to settle or abandon a slice, as it is shown.
#[derive(Clone, Serialize)]
pub struct AttemptAccount {
    pub record: Oid,
    pub outcome: RecordOutcome,
    /// The verdict, which an abandoned attempt lacks.
    pub verdict: Option<Verdict>,
    pub flags: Vec<ReviewFlag>,
    pub at: String,
    pub by: Option<String>,
    pub imported: bool,
    /// Why the slice was abandoned.
    pub reason: Option<String>,
    pub assurance: Option<AssuranceLevel>,
    /// The gates that applied to the attempt.
    pub gates: Vec<GateRow>,
    pub bypasses: Vec<BypassRow>,
}

/// One gate's result, as it is shown.
#[derive(Clone, Serialize)]
pub struct GateRow {
    pub gate: String,
    pub status: GateStatus,
    pub detail: String,
    /// What made it refuse, each with its fix.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<Problem>,
}

impl SliceAccount {
    pub fn of(slice: &Slice, record: &Record) -> Self {
        Self::against(slice, &plan::read(record.plan.as_deref().unwrap_or_default()).plan, Some(record))
    }

    pub fn against(slice: &Slice, plan: &Plan, record: Option<&Record>) -> Self {
        let planned = plan.criteria.iter().map(|each| CriterionAccount {
            id: each.id.to_string(),
            name: each.name.clone(),
            given: each.given.clone(),
            when: each.when.clone(),
            then: each.then.clone(),
            replaces: each.replaces.clone(),
            ..CriterionAccount::default()
        });
        let mut criteria: Vec<_> = planned.collect();
        let results = record.iter().flat_map(|record| &record.summary.ac_results);
        if criteria.is_empty() {
            criteria.extend(
                results
                    .clone()
                    .map(|each| CriterionAccount { id: each.id.clone(), ..CriterionAccount::default() }),
            );
        }
        let attempt = record.map(AttemptAccount::of);
        for each in &mut criteria {
            if let Some(result) = results.clone().find(|result| result.id == each.id) {
                (each.pass, each.note, each.evidence) =
                    (Some(result.pass), result.note.clone(), result.evidence);
            }
            if let Some(proved) =
                record.and_then(|record| record.proof.as_ref()?.criterion(each.id.parse().ok()?))
            {
                (each.baseline, each.tests, each.check) =
                    (proved.baseline.clone(), proved.tests.clone(), proved.check.clone());
                each.wrong_answer.clone_from(&proved.wrong_answer);
            }
            each.verdict = attempt.as_ref().and_then(|attempt| attempt.verdict_on(each));
        }
        Self {
            slice: slice.clone(),
            title: plan.title.clone(),
            objective: plan.objective.clone(),
            ticket: plan.front.ticket.clone(),
            criteria,
            attempt,
        }
    }

    /// Marks the criteria that have been retired since the record was written.
    pub fn note_retirements(&mut self, retirements: &Retirements) {
        for each in &mut self.criteria {
            each.retired = each.id.parse().ok().and_then(|id| retirements.of(&self.slice, id)).cloned();
        }
    }

    pub fn bypasses(&self) -> &[BypassRow] {
        self.attempt.as_ref().map_or(&[], |attempt| &attempt.bypasses)
    }

    /// A phrase that gives the verdict, and then the [`Self::tally`].
    pub fn proof(&self) -> String {
        match self.attempt.as_ref().and_then(|attempt| SliceHeadline::of_attempt(attempt).verdict_words()) {
            Some(verdict) => format!("{verdict}: {}", self.tally()),
            None => self.tally(),
        }
    }

    /// A phrase that says how many criteria pass, and on what evidence.
    pub fn tally(&self) -> String {
        let with = |verdict| self.criteria.iter().filter(move |each| each.verdict == Some(verdict));
        let passed = || with(Verdict::Pass);
        let to_review = match with(Verdict::Review).count() {
            0 => String::new(),
            number => format!(", {number} to review"),
        };
        let levels = Evidence::ALL.iter().rev().filter_map(|level| {
            let number = passed().filter(|each| each.evidence == Some(*level)).count();
            (number > 0).then(|| format!("{number} {level}"))
        });
        let levels =
            Some(list(levels)).filter(|it| !it.is_empty()).map(|it| format!(" ({it})")).unwrap_or_default();
        let retired = match self
            .criteria
            .iter()
            .filter(|each| each.retired.as_ref().is_some_and(|it| !it.is_restated))
            .count()
        {
            0 => String::new(),
            number => format!("; {number} retired since"),
        };
        format!(
            "{} of {} passed{levels}{to_review}{retired}",
            passed().count(),
            count(self.criteria.len(), "criterion")
        )
    }
}

impl AttemptAccount {
    pub fn of(record: &Record) -> Self {
        let (summary, proof) = (&record.summary, record.proof.as_ref());
        let bypasses = record.bypasses();
        let gates = match proof {
            Some(proof) => proof.shown_gates().map(|ruling| GateRow::of(ruling, proof)).collect(),
            None => summary.gates.iter().flatten().map(|each| GateRow::imported(each, &bypasses)).collect(),
        };
        Self {
            record: record.id,
            outcome: record.outcome(),
            verdict: record.verdict(),
            flags: record.flags(),
            at: summary.completed_at.clone(),
            by: proof.map(|proof| proof.by.to_string()),
            imported: proof.is_none(),
            reason: proof.and_then(|proof| proof.reason.clone()),
            assurance: summary.assurance_level(proof),
            gates,
            bypasses,
        }
    }

    pub fn refusals(&self) -> impl Iterator<Item = &GateRow> {
        self.gates.iter().filter(|each| each.status == GateStatus::Refused)
    }

    /// Returns the flags that are about one criterion.
    pub fn flags_on(&self, criterion: &CriterionAccount) -> impl Iterator<Item = &ReviewFlag> {
        let id = criterion.id.parse::<AcId>().ok();
        self.flags.iter().filter(move |flag| id.is_some() && flag.criterion == id)
    }

    /// A refused attempt records no results, but a criterion that a gate refused has failed.
    fn verdict_on(&self, criterion: &CriterionAccount) -> Option<Verdict> {
        let id = criterion.id.parse::<AcId>().ok();
        let mut problems = self.refusals().flat_map(|gate| &gate.problems);
        if problems.any(|problem| id.is_some() && problem.criterion == id) {
            return Some(Verdict::Fail);
        }
        Some(Verdict::of(!criterion.pass?, self.flags_on(criterion).next().is_some()))
    }

    /// Says what its evidence amounts to, unless a failure or a bypass says more.
    pub fn evidence_words(&self) -> Option<&'static str> {
        let is_sound = self.verdict != Some(Verdict::Fail) && self.bypasses.is_empty();
        if is_sound { self.assurance.map(AssuranceLevel::meaning) } else { None }
    }
}

impl GateRow {
    /// A gate that had no criterion to try does not refuse, but to say that it passed would claim too much.
    fn of(ruling: &Ruling, proof: &Proof) -> Self {
        let mut criteria = proof.criteria.iter();
        let tried_nothing = match ruling.gate.built_in() {
            Some(Gate::Baseline) => criteria.all(|each| each.baseline.is_none()),
            Some(Gate::WrongAnswer) => criteria.all(|each| each.wrong_answer.is_none()),
            _ => false,
        };
        let (status, detail) = match ruling.status {
            GateStatus::Passed if tried_nothing => {
                (GateStatus::Skipped, "no criterion came as far as this gate".into())
            }
            status => (status, ruling.detail()),
        };
        Self {
            gate: ruling.gate.to_string(),
            status,
            detail,
            problems: ruling.obstacles().cloned().collect(),
        }
    }

    /// CADENCE 1.65 says of a bypassed gate that it ran, or that it was skipped.
    fn imported(result: &GateResult, bypasses: &[BypassRow]) -> Self {
        let bypass = bypasses.iter().find(|bypass| bypass.is_of(result.gate));
        let status = match result.status {
            SummaryGateStatus::Refused => GateStatus::Refused,
            _ if bypass.is_some() => GateStatus::Bypassed,
            SummaryGateStatus::Ran => GateStatus::Passed,
            SummaryGateStatus::Skipped => GateStatus::Skipped,
        };
        let detail = result.reason.clone().or(result.skip_reason.clone());
        let detail = detail.or(bypass.map(|bypass| format!("bypassed with {}", bypass.flag)));
        Self {
            gate: result.gate.to_string(),
            status,
            detail: detail.unwrap_or_default(),
            problems: Vec::new(),
        }
    }
}

impl CriterionAccount {
    pub fn verdict_words(&self) -> &'static str {
        if self.retired.is_some() { "retired" } else { self.verdict.map_or("not judged", Verdict::as_str) }
    }

    /// An imported pass was never tried without the work, so it does not look like a proven one.
    pub fn tone(&self) -> Tone {
        match self.verdict {
            Some(Verdict::Pass) if self.baseline.is_none() => Tone::Plain,
            Some(verdict) if self.retired.is_none() => verdict.tone(),
            _ => Tone::Plain,
        }
    }

    /// Returns the note of its result. The note of a failure that the tasks caused starts with `auto:`.
    pub fn note_words(&self) -> Option<String> {
        match (self.pass, self.note.as_deref()) {
            (Some(false), None) => Some("it was marked as failed by hand".into()),
            (Some(false), Some(note)) if !note.starts_with("auto:") => {
                Some(format!("it was marked as failed by hand: {note}"))
            }
            _ => self.note.clone(),
        }
    }

    /// Says what its tests made of the wrong answers that were tried.
    pub fn wrong_answer_lines(&self) -> Vec<String> {
        let Some(answer) = &self.wrong_answer else { return Vec::new() };
        let mut lines = vec![answer.to_string()];
        if !answer.unpinned.is_empty() {
            lines.push(format!("no test notices a wrong answer from {}", list(&answer.unpinned)));
        }
        lines
    }

    /// Says what it replaces, and how it ended.
    pub fn succession(&self) -> impl Iterator<Item = String> {
        let replaces = (!self.replaces.is_empty()).then(|| format!("replaces {}", list(&self.replaces)));
        replaces.into_iter().chain(self.retired.as_ref().map(ToString::to_string))
    }

    /// The criterion's clauses that are not empty, each with its keyword.
    pub fn clauses(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let all = [("Given", &*self.given), ("When", &self.when), ("Then", &self.then)];
        all.into_iter().filter(|(_, clause)| !clause.is_empty())
    }
}

impl fmt::Display for AttemptAccount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} at {}", self.outcome, self.at)?;
        if let Some(by) = &self.by {
            write!(f, " by {by}")?;
        }
        write!(f, " ({}record {})", if self.imported { "imported " } else { "" }, self.record.short())
    }
}
