//! SUMMARY.json, exactly as CADENCE 1.65 knows it, so that 1.65 can verify an export. Reading drops
//! unknown keys, as the hash demands. Anything new belongs in PROOF.json.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::model::policy::{CoverageMode, CoverageScheme, Evidence, Gate, TaskClass};
use crate::model::state::{Execution, Isolation, TaskStatus};
use crate::model::stored::Open;

/// Declares stored structs whose fields are all public, and are named in camel case in JSON.
macro_rules! shapes {
    ($($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $field:ident: $kind:ty),+ $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$each])* pub $field: $kind),+
        }
    )+};
}
pub(super) use shapes;

choice! {
    /// The three gate states that SUMMARY.json knows.
    SummaryGateStatus { Ran = "ran", Skipped = "skipped", Refused = "refused" }
}
choice! {
    /// The weight that a summary gives a bypass.
    BypassSeverity { Warn = "warn", Severe = "error" }
}
choice! {
    /// The overall strength of a settle's evidence, from least to most.
    AssuranceLevel { Unverified = "unverified", Weak = "weak", Mixed = "mixed", Strong = "strong" }
}

shapes! {
    /// The content of a record's SUMMARY.json.
    #[derive(Default)]
    Summary {
        schema_version: u32,
        draft_id: String,
        completed_at: String,
        ac_results: Vec<AcResult>,
        gates: Option<Vec<GateResult>>,
        gate_bypasses: Option<Vec<GateBypass>>,
        task_results: Vec<TaskResult>,
        decisions: Vec<SummaryDecision>,
        deferred: Vec<Deferred>,
        skill_audit: SkillAudit,
        coverage_scheme: Option<CoverageScheme>,
        coverage_mode: Option<CoverageMode>,
        deep_verify: Option<BTreeMap<String, DeepVerdict>>,
        deep_verify_meta: Option<DeepVerifyMeta>,
        interactive_verify: Option<BTreeMap<String, InteractiveVerdict>>,
        interactive_verify_skipped: Option<String>,
        code_review: Option<BTreeMap<String, Vec<SummaryFinding>>>,
        security_audit: Option<Vec<SummaryFinding>>,
        boundary_scan: Option<BoundaryScan>,
        state_at_settle: Option<StateAtSettle>,
        assurance: Option<Assurance>,
        foreign_binary_mismatch: Option<ForeignBinary>,
        content_hash: Option<ContentHash>,
    }

    /// The verdict on one criterion.
    AcResult { id: String, pass: bool, note: Option<String>, evidence: Option<Evidence> }

    /// The result of one gate.
    GateResult {
        gate: Gate,
        status: SummaryGateStatus,
        skip_reason: Option<String>,
        reason: Option<String>,
        provider: Option<String>,
        model: Option<String>,
        provider_selection: Option<String>,
        observed_provider: Option<String>,
        observed_model: Option<String>,
        task_id: Option<String>,
    }

    /// One bypass of a gate.
    GateBypass { gate: String, flag: String, reason: String, severity: BypassSeverity }

    /// The last outcome of one task.
    TaskResult {
        id: String,
        status: TaskStatus,
        notes: String,
        execution: Option<Execution>,
        isolation: Option<Open<Isolation>>,
        model_class: Option<Open<TaskClass>>,
    }

    /// A decision that a summary lists.
    SummaryDecision {
        id: String,
        phase: String,
        draft: Option<String>,
        title: String,
        rationale: Option<String>,
        decided_at: String,
    }

    /// A piece of work that a summary lists as put off.
    Deferred { id: String, from: String, title: String, r#type: Option<String>, created_at: String }

    /// The skills that were required, and those that the agent used.
    #[derive(Default)]
    SkillAudit { required: Vec<String>, invoked: Vec<String> }

    /// A model's verdict on one criterion.
    DeepVerdict { pass: bool, reason: String, provider: String, model: Option<String>, unobservable: Option<bool> }

    /// The size of what deep-verify was sent, and who answered.
    DeepVerifyMeta {
        diff_provided: bool,
        diff_bytes: u64,
        truncated: bool,
        files_count: u64,
        provider: String,
        model: Option<String>,
        input_tokens: Option<u64>,
        output_tokens: Option<u64>,
    }

    /// A person's verdict on one criterion.
    InteractiveVerdict { verdict: String, note: Option<String> }

    /// One finding of a code review or a security audit.
    SummaryFinding {
        severity: String,
        message: String,
        line: Option<u64>,
        id: Option<String>,
        target: Option<String>,
        disposition: Option<String>,
        waiver: Option<SummaryWaiver>,
        anchor: Option<SummaryAnchor>,
    }

    /// The waiver of a finding.
    SummaryWaiver { expiry: String }

    /// The part of the plan that a finding relates to.
    SummaryAnchor { kind: String, r#ref: Option<String>, tier: String }

    /// The changed files that no task declares.
    BoundaryScan { offenders: Vec<String> }

    /// The loop's state at a successful settle.
    StateAtSettle { loop_position_before_settle: String, revision: u64, session_subagent_spawns: u64 }

    /// The strength of a settle's evidence, and what it rests on.
    Assurance { verifier_rollup: Vec<SummaryVerifier>, evidence_tally: BTreeMap<Evidence, u64>, overall: AssuranceLevel }

    /// A model that reviewed the slice, with the number of gates that it served.
    SummaryVerifier { provider: String, model: Option<String>, gate_count: u64 }

    /// A note by CADENCE 1.65 that it ran from outside the repository that it settled.
    ForeignBinary { running_binary_path: String, repo_toplevel: String }

    /// The hash of the rest of the summary.
    ContentHash { algorithm: String, value: String }
}

impl AssuranceLevel {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Unverified => "nothing shows that a criterion is met",
            Self::Weak => "no test was seen to pass, or a gate was bypassed",
            Self::Mixed => "checked by tests",
            Self::Strong => "checked by tests, and reviewed by a model",
        }
    }
}

impl Assurance {
    /// Rates the evidence. `Strong` needs a model's review as well, so tests alone reach `Mixed`. A bypass
    /// lowers either to `Weak`.
    pub fn of(results: &[AcResult], bypassed: bool, verifier_rollup: Vec<SummaryVerifier>) -> Self {
        let levels = || results.iter().filter_map(|result| result.evidence);
        let count = |level: Evidence| levels().filter(|each| *each == level).count() as u64;
        let proved =
            results.iter().filter(|result| result.pass && result.evidence >= Some(Evidence::Executed));
        let reviewed = !verifier_rollup.is_empty();
        let overall = match levels().max() {
            None | Some(Evidence::Unverified) => AssuranceLevel::Unverified,
            Some(best) if best < Evidence::Executed || bypassed => AssuranceLevel::Weak,
            _ if reviewed && proved.count() * 2 >= results.len() => AssuranceLevel::Strong,
            _ => AssuranceLevel::Mixed,
        };
        let evidence_tally = Evidence::ALL.iter().map(|&level| (level, count(level))).collect();
        Self { verifier_rollup, evidence_tally, overall }
    }
}
