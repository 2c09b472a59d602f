//! What a settle by CADENCE 1.65 went past. Its list of bypasses names only some of them, and the others
//! show in the results of its gates and reviews.

use super::summary::{AssuranceLevel, SummaryFinding, SummaryGateStatus};
use super::{BypassRow, Proof, ReviewFlag, ReviewFlagKind, Summary};
use crate::base::report::count;
use crate::model::policy::{Evidence, Gate};
use crate::model::ruling::FORCE;

/// This stands in the place of the flag where a summary shows a bypass, and not how it was asked for.
const UNNAMED_FLAG: &str = "a flag that the record does not name";

impl Summary {
    /// Returns every bypass that the summary shows. It is for a record that has no proof.
    pub fn bypasses(&self) -> Vec<BypassRow> {
        let listed = self.gate_bypasses.iter().flatten().map(|each| BypassRow {
            gate: each.gate.clone(),
            criterion: each.gate.split_once(':').and_then(|(_, id)| id.parse().ok()),
            flag: each.flag.clone(),
            by: None,
            problem: each.reason.clone(),
            reason: None,
        });
        let mut all: Vec<_> = listed.collect();
        let mut unlisted = self.bypasses_of_skipped_gates();
        if self.is_settled() {
            let was_forced = all.iter().any(|each| each.flag == FORCE);
            unlisted.extend(self.bypasses_of_reviews(if was_forced { FORCE } else { UNNAMED_FLAG }));
        }
        unlisted.retain(|found| all.iter().all(|listed| listed.gate_name() != found.gate));
        all.extend(unlisted);
        all
    }

    /// A gate that was bypassed by its own flag is recorded as skipped, with the flag in the reason.
    fn bypasses_of_skipped_gates(&self) -> Vec<BypassRow> {
        let bypassed = self.gates.iter().flatten().filter_map(|each| {
            let flag = each.skip_reason.as_deref()?.strip_prefix("bypassed via ")?;
            let problem = match each.gate {
                Gate::BuildTestMustPass => "the test command failed",
                Gate::BoundaryScan => "the work changed files that no task declares",
                Gate::TestCoverage => "a criterion had no test",
                _ => "the gate refused",
            };
            Some(bypass(each.gate, flag, problem.into()))
        });
        bypassed.collect()
    }

    /// A review that was overridden is recorded as if it had passed, beside the answer that refuses.
    fn bypasses_of_reviews(&self, flag: &str) -> Vec<BypassRow> {
        let mut all = Vec::new();
        for (id, verdict) in self.deep_verify.iter().flatten() {
            if !verdict.pass && verdict.unobservable != Some(true) {
                let problem = format!("the model's review failed {id}: {}", verdict.reason);
                all.push(BypassRow { criterion: id.parse().ok(), ..bypass(Gate::DeepVerify, flag, problem) });
            }
        }
        let reviewed = self.code_review.iter().flatten().flat_map(|(_, findings)| findings);
        let reviews: [(_, _, Vec<&SummaryFinding>); 2] = [
            (Gate::CodeReview, "high", reviewed.collect()),
            (Gate::SecurityAudit, "critical", self.security_audit.iter().flatten().collect()),
        ];
        for (gate, severity, findings) in reviews {
            let refusing = findings.iter().filter(|each| each.severity == severity).count();
            let mut gates = self.gates.iter().flatten();
            if refusing > 0 && gates.any(|each| each.gate == gate && each.status == SummaryGateStatus::Ran) {
                let problem = format!("the review had {}", count(refusing, &format!("{severity} finding")));
                all.push(bypass(gate, flag, problem));
            }
        }
        all
    }

    /// Returns what a person should look at in a record that has no proof.
    pub fn flags(&self) -> Vec<ReviewFlag> {
        let no_proof = "its record is imported from CADENCE 1.65, and holds no proof";
        let (bypasses, mut flags) =
            (self.bypasses(), vec![ReviewFlag::new(ReviewFlagKind::NotChecked, no_proof)]);
        for bypass in &bypasses {
            flags.push(ReviewFlag::new(ReviewFlagKind::Bypass, bypass.to_string()).about(bypass.criterion));
        }
        let has_failed_build = bypasses.iter().any(|each| each.is_of(Gate::BuildTestMustPass));
        for result in self.ac_results.iter().filter(|result| result.pass) {
            let (id, criterion) = (&result.id, result.id.parse().ok());
            // 1.65 calls the evidence `executed` even where the test command failed.
            let doubt = if has_failed_build {
                format!("the tests of {id} were not seen to pass, since the test command failed")
            } else if result.evidence.is_some_and(|level| level < Evidence::Assertion)
                && bypasses.iter().all(|each| each.criterion != criterion)
            {
                format!("{id} had no test that asserts")
            } else {
                continue;
            };
            flags.push(ReviewFlag::new(ReviewFlagKind::Unproven, doubt).about(criterion));
        }
        flags
    }

    /// Returns the strength of the evidence. Any bypass lowers it, which 1.65 overlooked for most of them.
    pub fn assurance_level(&self, proof: Option<&Proof>) -> Option<AssuranceLevel> {
        let recorded = self.assurance.as_ref()?.overall;
        let is_overrated = proof.is_none() && !self.bypasses().is_empty();
        Some(if is_overrated { recorded.min(AssuranceLevel::Weak) } else { recorded })
    }
}

fn bypass(gate: Gate, flag: &str, problem: String) -> BypassRow {
    BypassRow { gate: gate.to_string(), criterion: None, flag: flag.into(), by: None, problem, reason: None }
}
