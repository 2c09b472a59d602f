//! PROOF.json: everything in a record that SUMMARY.json has no place for.

use serde::{Deserialize, Serialize};

use super::amendments::Amendment;
use super::summary::shapes;
use super::{Base, Baseline, ReviewFlag, RunLog, Verdict, WrongAnswer};
use crate::base::actor::{Actor, Approver};
use crate::base::choice::choice;
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::ids::{AcId, CriterionRef, Slice};
use crate::base::time::Time;
use crate::model::plan::ProofKind;
use crate::model::policy::{AnyGate, Gate};
use crate::model::ruling::{DECIDED, GateStatus, Ruling, Waiver};
use crate::model::state::{Blobs, LoopStep, SliceStart};
use crate::model::stored;
use crate::storage::git::Oid;
use crate::storage::store::{FileVersion, StoredRecord, refuse_newer};

choice! {
    /// The way in which a record's attempt ended.
    RecordOutcome { Settled = "settled", Refused = "refused", Abandoned = "abandoned" }
}

choice! {
    /// The result of a linked test. `Unknown` means that the runner did not say, or was not run.
    TestResult { Passed = "passed", Failed = "failed", Skipped = "skipped", NotRun = "not-run", Unknown = "unknown" }
}

shapes! {
    /// The content of a record's PROOF.json.
    Proof {
        version: u32,
        #[serde(flatten)]
        slice: Slice,
        outcome: RecordOutcome,
        /// The verdict, which an abandoned slice lacks.
        verdict: Option<Verdict>,
        /// Everything that a person should look at.
        #[serde(default)]
        flags: Vec<ReviewFlag>,
        operation: String,
        by: Actor,
        /// Why the slice was abandoned.
        reason: Option<String>,
        supersedes: Option<Oid>,
        approval: Option<ApprovalProof>,
        opening: SliceStart,
        /// The code that was judged. It is absent when the slice was abandoned.
        work: Option<WorkProof>,
        suite: Option<RunLog>,
        criteria: Vec<CriterionProof>,
        /// The criteria of other slices that the plan replaces or retires, each spelt in full.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        ended: Vec<CriterionRef>,
        /// The criteria that only restate one of those, and so claim nothing new.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        restating: Vec<AcId>,
        gates: Vec<Ruling>,
        bypasses: Vec<Bypass>,
        amendments: Vec<Amendment>,
        /// The flags and notes that came from looking at the work itself.
        traces: Vec<ReviewFlag>,
        steps: Vec<LoopStep>,
    }

    /// The approval that was in force when the record was written.
    ApprovalProof { approver: Approver, by: Actor, at: Time }

    /// The code that was judged. It is named only as text, so that the record keeps none of it reachable in
    /// git.
    WorkProof {
        branch: Option<String>,
        base: Base,
        tested_tree: Oid,
        changed: Blobs,
        test_globs: Vec<String>,
    }

    /// The evidence for one criterion.
    CriterionProof {
        id: AcId,
        name: String,
        proof: ProofKind,
        tests: Vec<TestProof>,
        check: Option<RunLog>,
        baseline: Option<Baseline>,
        wrong_answer: Option<WrongAnswer>,
    }

    /// One test that is linked to a criterion, with its result.
    TestProof {
        name: String,
        file: Option<String>,
        line: Option<usize>,
        blob: Option<Oid>,
        /// Whether its source shows a test that asserts and is not skipped.
        counts: bool,
        /// Whether it is linked by the name that the runner reported, and not by its source.
        by_name: bool,
        result: TestResult,
    }

    /// A refusal that somebody chose to go past.
    Bypass {
        gate: AnyGate,
        criterion: Option<AcId>,
        flag: String,
        /// What the gate found.
        problem: String,
        /// What the person said, for the flags that take a reason.
        reason: Option<String>,
        by: Actor,
    }
}

impl Proof {
    pub const FILE: &str = "PROOF.json";
    pub const VERSION: u32 = 1;

    /// Reads a record's proof. A record that another tool made has none.
    pub fn of(record: &StoredRecord) -> Result<Option<Self>> {
        let Some(text) = record.file(Self::FILE)? else { return Ok(None) };
        let place = format!("{}:{}", record.id, Self::FILE);
        let FileVersion { version } = files::from_json(&text).doing(|| format!("{place} is not valid"))?;
        refuse_newer(version, Self::VERSION, &place)?;
        stored::explain(files::from_json(&text), || format!("{place} is not valid")).map(Some)
    }

    /// The last ruling on each of the project's own gates that applied.
    pub fn own_gates(&self) -> Vec<&Ruling> {
        let mut last: Vec<&Ruling> = Vec::new();
        for ruling in self.steps.iter().flat_map(LoopStep::gates).chain(&self.gates) {
            if ruling.gate.built_in().is_none() && ruling.status != GateStatus::Skipped {
                last.retain(|earlier| earlier.gate != ruling.gate);
                last.push(ruling);
            }
        }
        last
    }

    /// The gates that applied at the settle, and the project's own gates that ran before it.
    pub fn shown_gates(&self) -> impl Iterator<Item = &Ruling> {
        let earlier = self.own_gates().into_iter().filter(|ruling| !self.gates.contains(ruling));
        self.gates.iter().chain(earlier).filter(|ruling| ruling.status != GateStatus::Skipped)
    }

    pub fn criterion(&self, id: AcId) -> Option<&CriterionProof> {
        self.criteria.iter().find(|criterion| criterion.id == id)
    }
}

impl Bypass {
    /// Collects one bypass for each gate, criterion, flag and author, however many problems it covered.
    pub fn collect<'a>(rulings: impl IntoIterator<Item = (&'a Actor, &'a Ruling)>) -> Vec<Self> {
        // The messages stay apart until the end, because one can be a part of another.
        let mut groups: Vec<(Self, Vec<&str>)> = Vec::new();
        for (by, ruling) in rulings {
            for problem in &ruling.problems {
                let Some(Waiver { flag, reason }) = problem.waiver.clone() else { continue };
                let (gate, criterion, message) = (ruling.gate, problem.criterion, problem.message.as_str());
                let group = groups.iter_mut().find(|(bypass, _)| {
                    // A settle repeats what a person decided at a flow step, so whoever settles is not a
                    // second author of it.
                    (bypass.gate, bypass.criterion, &bypass.flag) == (gate, criterion, &flag)
                        && (bypass.by == *by || flag == DECIDED)
                });
                match group {
                    Some((_, messages)) if messages.contains(&message) => {}
                    Some((_, messages)) => messages.push(message),
                    None => {
                        let bypass =
                            Self { gate, criterion, flag, problem: String::new(), reason, by: by.clone() };
                        groups.push((bypass, vec![message]));
                    }
                }
            }
        }
        groups.into_iter().map(|(bypass, messages)| Self { problem: messages.join("; "), ..bypass }).collect()
    }
}

/// A bypass as it is shown. An imported bypass can name any gate, and has no author.
#[derive(Clone, Serialize)]
pub struct BypassRow {
    /// The gate as the record names it. CADENCE 1.65 writes the criterion after it, as in `evidence-floor:AC-2`.
    pub gate: String,
    pub criterion: Option<AcId>,
    pub flag: String,
    pub by: Option<String>,
    pub problem: String,
    pub reason: Option<String>,
}

impl BypassRow {
    /// Returns the name of the gate alone.
    pub fn gate_name(&self) -> &str {
        self.gate.split_once(':').map_or(&self.gate, |(name, _)| name)
    }

    pub fn is_of(&self, gate: Gate) -> bool {
        self.gate_name() == gate.as_str()
    }
}

impl From<&Bypass> for BypassRow {
    fn from(bypass: &Bypass) -> Self {
        let Bypass { gate, criterion, flag, by, problem, reason } = bypass.clone();
        Self { gate: gate.to_string(), criterion, flag, by: Some(by.to_string()), problem, reason }
    }
}

impl std::fmt::Display for BypassRow {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} bypassed with {}", self.gate, self.flag)?;
        if let Some(by) = &self.by {
            write!(f, " by {by}")?;
        }
        write!(f, ": {}", self.problem)?;
        if let Some(reason) = &self.reason {
            write!(f, " (reason given: {reason})")?;
        }
        Ok(())
    }
}

impl std::fmt::Display for Bypass {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        BypassRow::from(self).fmt(f)
    }
}

impl std::fmt::Display for TestProof {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}: ")?;
        }
        write!(f, "{} ({})", self.name, self.result)
    }
}
