//! The one word in which every judgement of a change ends, and the flags that keep it from being `pass`.

use super::{
    BaseSource, Baseline, BaselineFinding, BypassRow, Proof, Record, RecordOutcome, ReviewFlag,
    ReviewFlagKind as Kind, Summary, WrongAnswer, WrongAnswerFinding,
};
use crate::base::choice::choice;
use crate::base::error::Exit;
use crate::base::ids::AcId;
use crate::base::report::{Tone, count};
use crate::model::plan::{self, Criterion, Plan, ProofKind};
use crate::model::policy::Gate;
use crate::model::ruling::{GateStatus, Ruling};

choice! {
    /// The judgement of a change, from best to worst.
    Verdict {
        /// Every claim is proven, and nothing is flagged.
        Pass = "pass",
        /// Nothing is refused, and a person should look at the flags.
        Review = "review",
        /// A claim is false, or a rule is broken.
        Fail = "fail",
    }
}

impl Verdict {
    pub fn of(has_failed: bool, is_flagged: bool) -> Self {
        match (has_failed, is_flagged) {
            (true, _) => Self::Fail,
            (false, true) => Self::Review,
            (false, false) => Self::Pass,
        }
    }

    /// `is_strict` is whether the user gave `--strict`.
    pub fn exit(self, is_strict: bool) -> Exit {
        if self == Self::Fail || is_strict && self == Self::Review { Exit::Failure } else { Exit::Success }
    }

    pub fn tone(self) -> Tone {
        match self {
            Self::Pass => Tone::Good,
            Self::Review => Tone::Plain,
            Self::Fail => Tone::Bad,
        }
    }

    /// Returns the word, with the number of flags where they are the reason for it.
    pub fn with_count(self, flags: usize) -> String {
        if self == Self::Review { format!("review ({})", count(flags, "flag")) } else { self.to_string() }
    }
}

/// Flags what falls short of a full proof in a criterion that is claimed to be met. `restating` are the criteria that
/// only say again what has settled already.
pub fn criterion_flags(
    criterion: &Criterion,
    plan_path: &str,
    restating: &[AcId],
    baseline: Option<&Baseline>,
    wrong_answer: Option<&WrongAnswer>,
) -> Vec<ReviewFlag> {
    let (id, mut found) = (criterion.id, Vec::new());
    if let Some(check) = &criterion.check {
        found.push((Kind::Check, format!("{id} is proved by the check `{check}`")));
    }
    if criterion.proof == ProofKind::Preserves && !restating.contains(&id) {
        found.push((
            Kind::Preserves,
            format!("{id} says `proof: preserves`, so it need not fail without the work"),
        ));
    }
    match baseline {
        None => found.push((Kind::NotChecked, format!("{id} was not tried without the work"))),
        Some(baseline) => {
            let kind = match baseline.finding {
                BaselineFinding::Proven | BaselineFinding::ProvenEarlier | BaselineFinding::Preserved => None,
                BaselineFinding::ProvenWeakly => Some(Kind::WeakProof),
                BaselineFinding::PassesOnBase | BaselineFinding::NotPreserved => Some(Kind::Unproven),
                BaselineFinding::NotChecked => Some(Kind::NotChecked),
            };
            found.extend(kind.map(|kind| (kind, format!("{id} is {baseline}"))));
        }
    }
    if let Some(wrong_answer) = wrong_answer {
        let kind = match wrong_answer.finding {
            WrongAnswerFinding::Noticed | WrongAnswerFinding::NotApplicable => None,
            WrongAnswerFinding::Unnoticed | WrongAnswerFinding::PassesOnSkeleton => Some(Kind::Unproven),
            WrongAnswerFinding::CrashOnly => Some(Kind::CrashOnly),
            WrongAnswerFinding::NotChecked | WrongAnswerFinding::NoParser => Some(Kind::NotChecked),
        };
        found.extend(kind.map(|kind| (kind, format!("{id}: {wrong_answer}"))));
    }
    let flag = |(kind, message)| ReviewFlag::new(kind, message).about(id).at(plan_path, Some(criterion.line));
    found.into_iter().map(flag).collect()
}

/// Flags each gate that only warned or could not be checked. What the two gates on the proof found is flagged by
/// [`criterion_flags`].
pub fn gate_flags<'a>(rulings: impl IntoIterator<Item = &'a Ruling>) -> Vec<ReviewFlag> {
    let mut flags = Vec::new();
    for ruling in rulings {
        let gate = ruling.gate;
        match ruling.status {
            _ if ruling.waiting || gate.is_among(&[Gate::Baseline, Gate::WrongAnswer]) => {}
            GateStatus::Warned => flags.extend(ruling.problems.iter().map(|problem| {
                let flag = ReviewFlag::new(Kind::Warning, format!("{gate} warned: {}", problem.message));
                flag.about(problem.criterion).at(problem.file.as_deref().unwrap_or_default(), problem.line)
            })),
            GateStatus::Unchecked => {
                flags.push(ReviewFlag::new(
                    Kind::NotChecked,
                    format!("{gate} was not checked: {}", ruling.detail()),
                ));
            }
            GateStatus::Passed | GateStatus::Refused | GateStatus::Bypassed | GateStatus::Skipped => {}
        }
    }
    flags
}

impl Proof {
    /// Returns the flags on the slice as a whole, as opposed to those on the proof of one criterion.
    pub fn slice_flags(&self) -> Vec<ReviewFlag> {
        let mut flags = Vec::new();
        for bypass in &self.bypasses {
            flags.push(ReviewFlag::new(Kind::Bypass, bypass.to_string()).about(bypass.criterion));
        }
        // A refused attempt leaves gates unchecked only because it stopped early.
        if self.outcome == RecordOutcome::Settled {
            flags.extend(gate_flags(&self.gates));
        }
        flags.extend(self.traces.iter().filter(|flag| !flag.is_note).cloned());
        for amendment in self.amendments.iter().filter(|each| !each.moved.is_empty()) {
            let (moved, reason) = (amendment.moved.join(", "), amendment.reason.as_deref().unwrap_or("none"));
            let message = format!("after the first approval, {moved} (reason: {reason})");
            flags.push(ReviewFlag::new(Kind::CriterionChanged, message));
        }
        if let Some(work) = self.work.as_ref().filter(|work| work.base.source == BaseSource::Given) {
            flags.push(ReviewFlag::new(
                Kind::BaseGiven,
                format!("its base was chosen by hand: {}", work.base),
            ));
        }
        let plan_path = self.slice.plan_path();
        flags
            .into_iter()
            .map(|flag| if flag.file.is_some() { flag } else { flag.at(&plan_path, None) })
            .collect()
    }

    /// Works out the verdict and the flags from the rest of the record. An abandoned slice has no verdict.
    pub(super) fn judge(&mut self, summary: &Summary, plan: &Plan) {
        if self.outcome == RecordOutcome::Abandoned {
            return;
        }
        let mut flags = Vec::new();
        for criterion in &plan.criteria {
            let has_passed =
                summary.ac_results.iter().any(|each| each.pass && each.id == criterion.id.to_string());
            if let Some(proved) = self.criterion(criterion.id).filter(|_| has_passed) {
                let (baseline, wrong_answer) = (proved.baseline.as_ref(), proved.wrong_answer.as_ref());
                flags.extend(criterion_flags(
                    criterion,
                    &self.slice.plan_path(),
                    &self.restating,
                    baseline,
                    wrong_answer,
                ));
            }
        }
        flags.extend(self.slice_flags());
        let has_failed =
            self.outcome == RecordOutcome::Refused || summary.ac_results.iter().any(|each| !each.pass);
        (self.verdict, self.flags) = (Some(Verdict::of(has_failed, !flags.is_empty())), flags);
    }
}

impl Record {
    pub fn bypasses(&self) -> Vec<BypassRow> {
        match &self.proof {
            Some(proof) => proof.bypasses.iter().map(BypassRow::from).collect(),
            None => self.summary.bypasses(),
        }
    }

    pub fn flags(&self) -> Vec<ReviewFlag> {
        self.proof.as_ref().map_or_else(|| self.summary.flags(), |proof| proof.flags.clone())
    }

    /// Returns the verdict, which an abandoned slice lacks. An imported record holds no proof, and so is never a pass.
    pub fn verdict(&self) -> Option<Verdict> {
        if let Some(proof) = &self.proof {
            return proof.verdict;
        }
        let has_failed = !self.summary.is_settled() || self.summary.ac_results.iter().any(|each| !each.pass);
        Some(Verdict::of(has_failed, true))
    }

    /// Gives a verdict to a record from a version that stored none.
    pub(super) fn with_verdict(mut self) -> Self {
        if let Some(proof) = self.proof.as_mut().filter(|proof| proof.verdict.is_none()) {
            proof.judge(&self.summary, &plan::read(self.plan.as_deref().unwrap_or_default()).plan);
        }
        self
    }
}
