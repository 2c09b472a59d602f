//! The tools: the command that each runs, and which of its arguments a client may give.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};

use crate::agents::trust::CapabilityClass;
use crate::backlog::ledger::Recommendation;
use crate::commands::ledger::{milestone, recommend};
use crate::commands::{
    doctor, draft, guide, handoff, jobs, next, progress, settle, spec, status, step, task, verify,
};
use crate::model::plan::PlanValidation;
use crate::workflow::backlog::access::ChangedEntry;

pub struct ToolRow {
    /// Without `cadence_`.
    pub name: &'static str,
    pub class: CapabilityClass,
    /// The command's words, then any flags that it always gets.
    pub command: &'static str,
    pub about: &'static str,
    pub params: &'static [Param],
    pub output: fn() -> Schema,
    pub reach: ToolReach,
}

/// What a tool does beyond this clone's own bookkeeping.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ToolReach {
    Nothing,
    /// It asks a remote or a model.
    Network,
    /// It runs the project's tests or checks, which can do anything.
    Programs,
}

#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub role: ParamRole,
    pub required: bool,
}

#[derive(Clone, Copy)]
pub enum ParamRole {
    /// A flag or a positional argument of the command, by its long name or its id.
    Arg(&'static str),
    /// Like `Arg`; without it, the value of another parameter.
    ArgOr(&'static str, &'static str),
    /// `false` gives the flag.
    Unless(&'static str),
    /// Its value is the name of one of these flags.
    OneOf(&'static [&'static str]),
    /// The text block holds the JSON.
    Json,
    /// The command's standard input, as described.
    Input(&'static str),
}

const fn with(name: &'static str, role: ParamRole) -> Param {
    Param { name, role, required: false }
}

const fn may(name: &'static str, arg: &'static str) -> Param {
    with(name, ParamRole::Arg(arg))
}

const fn must(name: &'static str, arg: &'static str) -> Param {
    Param { required: true, ..may(name, arg) }
}

const JSON: Param = with("json", ParamRole::Json);
const PHASE: Param = must("phase", "phase");
const NUM: Param = must("num", "num");

fn of<T: JsonSchema>() -> Schema {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>()
}

#[rustfmt::skip]
pub const TOOLS: &[ToolRow] = &[
    ToolRow { name: "progress", class: CapabilityClass::ReadOnly, command: "progress", reach: ToolReach::Nothing,
        about: "The one best next step of the loop, and why.",
        params: &[], output: of::<progress::ProgressReport> },
    ToolRow { name: "status", class: CapabilityClass::ReadOnly, command: "status", reach: ToolReach::Nothing,
        about: "The loop's position, and the active slice's tasks and criteria.",
        params: &[JSON], output: of::<status::StatusReport> },
    ToolRow { name: "next", class: CapabilityClass::ReadOnly, command: "next", reach: ToolReach::Nothing,
        about: "Up to three moves that the loop allows now, the best first, and the current step of a flow.",
        params: &[JSON], output: of::<next::Next> },
    ToolRow { name: "recommend", class: CapabilityClass::ReadOnly, command: "recommend", reach: ToolReach::Nothing,
        about: "The open recommendations, ranked.",
        params: &[JSON], output: of::<recommend::Recommended> },
    ToolRow { name: "explain", class: CapabilityClass::ReadOnly, command: "explain", reach: ToolReach::Nothing,
        about: "A short explanation of one concept, or the list of them. For `settle`, what the active slice still owes.",
        params: &[may("concept", "concept")], output: of::<guide::explain::Explanation> },
    ToolRow { name: "doctor", class: CapabilityClass::ReadOnly, command: "doctor", reach: ToolReach::Network,
        about: "What is wrong with the set-up, the store or the loop. It repairs nothing.",
        params: &[], output: of::<doctor::DoctorReport> },
    ToolRow { name: "resume", class: CapabilityClass::ReadOnly, command: "resume --offline", reach: ToolReach::Nothing,
        about: "This branch's newest handoff, and what has moved since. It fetches nothing.",
        params: &[with("mode", ParamRole::OneOf(&["brief", "full"]))], output: of::<handoff::resume::ResumeReport> },
    ToolRow { name: "draft_check", class: CapabilityClass::ReadOnly, command: "draft check", reach: ToolReach::Nothing,
        about: "Reads a slice's plan, and lists its errors and warnings by line.",
        params: &[must("phase", "path"), NUM], output: of::<PlanValidation> },
    ToolRow { name: "verify_coverage", class: CapabilityClass::ReadOnly, command: "verify coverage", reach: ToolReach::Nothing,
        about: "The tests that are linked to a criterion, why each counts or does not, and the token to write.",
        params: &[must("explain", "--explain"), JSON], output: of::<verify::coverage::CoverageExplanation> },
    ToolRow { name: "verify_phase", class: CapabilityClass::ReadOnly, command: "verify phase", reach: ToolReach::Programs,
        about: "Checks settled slices again: one, or all that changed since a base. It runs the project's tests, unless testRun is false.",
        params: &[may("phase", "phase"), may("num", "num"), may("changed", "--changed"), may("base", "--base"),
            with("testRun", ParamRole::Unless("--no-test-run")), JSON],
        output: of::<crate::workflow::pull_request::CheckReport> },
    ToolRow { name: "job_status", class: CapabilityClass::ReadOnly, command: "jobs status", reach: ToolReach::Nothing,
        about: "How a job and each of its tasks stand. Without an id, the latest job.",
        params: &[may("job", "job"), JSON], output: of::<jobs::watch::JobStatus> },
    ToolRow { name: "job_log", class: CapabilityClass::ReadOnly, command: "jobs log", reach: ToolReach::Nothing,
        about: "A job's progress events after a cursor, and the cursor to give next time.",
        params: &[may("job", "job"), may("since", "--since"), JSON], output: of::<jobs::watch::JobLog> },
    ToolRow { name: "recommendation_add", class: CapabilityClass::LedgerWrite, command: "recommendation add", reach: ToolReach::Nothing,
        about: "Keeps something that might be done.",
        params: &[must("title", "--title"), with("summary", ParamRole::ArgOr("--summary", "title")), may("priority", "--priority"),
            may("readiness", "--readiness"), may("areas", "--area"), may("files", "--file"), may("evidence", "--evidence"),
            may("scoutId", "--scout-id")],
        output: of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "recommendation_promote", class: CapabilityClass::LedgerWrite, command: "recommendation promote", reach: ToolReach::Nothing,
        about: "Changes a recommendation's status or readiness.",
        params: &[must("id", "id"), may("status", "--status"), may("readiness", "--readiness"), may("ref", "--ref")],
        output: of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "recommendation_convert", class: CapabilityClass::LedgerWrite, command: "recommendation convert", reach: ToolReach::Nothing,
        about: "Says which phase carries a recommendation out.",
        params: &[must("recId", "id"), must("toPhase", "--to-phase")], output: of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "recommendation_archive", class: CapabilityClass::LedgerWrite, command: "recommendation archive", reach: ToolReach::Nothing,
        about: "Puts a recommendation aside. It can be brought back.",
        params: &[must("recId", "id")], output: of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "milestone_propose", class: CapabilityClass::LedgerWrite, command: "milestone propose", reach: ToolReach::Nothing,
        about: "Groups the accepted, ready recommendations into milestones.",
        params: &[], output: of::<milestone::Milestones> },
    ToolRow { name: "spec_new", class: CapabilityClass::LoopWrite, command: "spec new", reach: ToolReach::Nothing,
        about: "Starts a slice with a spec, and names the file to fill in.",
        params: &[PHASE, NUM, may("title", "--title"), may("fromRec", "--from-rec")], output: of::<spec::SpecStarted> },
    ToolRow { name: "draft_new", class: CapabilityClass::LoopWrite, command: "draft new", reach: ToolReach::Programs,
        about: "Starts a slice with a plan, and names the file to fill in.",
        params: &[PHASE, NUM, may("title", "--title"), may("tier", "--tier"), may("fromRec", "--from-rec"),
            may("flow", "--flow"), may("ticket", "--ticket")],
        output: of::<draft::new::Drafted> },
    ToolRow { name: "build_task", class: CapabilityClass::LoopWrite, command: "build task", reach: ToolReach::Programs,
        about: "Records a task's outcome, once its changes have been held against the plan.",
        params: &[must("taskId", "id"), may("status", "--status"), may("notes", "--notes"),
            may("allowPerTaskFailure", "--allow-per-task-failure")],
        output: of::<task::TaskReport> },
    ToolRow { name: "step_done", class: CapabilityClass::LoopWrite, command: "step done", reach: ToolReach::Programs,
        about: "Hands in the step of the slice's flow that cadence_next gives, and runs the checks and reviews after it.",
        params: &[may("step", "step"), may("output", "--output"), may("notes", "--notes")], output: of::<step::StepReport> },
    ToolRow { name: "handoff", class: CapabilityClass::LoopWrite, command: "handoff", reach: ToolReach::Network,
        about: "Stores what the next sitting needs, with the open slice's progress.",
        params: &[may("label", "--label"), may("force", "--force"), may("noStamp", "--no-stamp"), may("noGit", "--no-git"),
            with("text", ParamRole::Input("Markdown under the headings TL;DR, What landed this session, Carry-forward gotchas and Next action"))],
        output: of::<handoff::write::HandoffReport> },
    ToolRow { name: "spec_approve", class: CapabilityClass::ApprovalBypass, command: "spec approve", reach: ToolReach::Network,
        about: "Has a spec reviewed, and approves it. It needs a grant from the user.",
        params: &[PHASE, NUM, may("allowSpecReviewFailure", "--allow-spec-review-failure")], output: of::<spec::SpecReport> },
    ToolRow { name: "draft_approve", class: CapabilityClass::ApprovalBypass, command: "draft approve", reach: ToolReach::Programs,
        about: "Approves a plan, runs its checks once, and gives the tokens for its tests. It needs a grant from the user.",
        params: &[PHASE, NUM, may("reason", "--reason"), may("allowAutoComplex", "--allow-auto-complex"),
            may("allowPlanReviewFailure", "--allow-plan-review-failure"), may("allowGate", "--allow-gate")],
        output: of::<draft::approve::ApproveReport> },
    ToolRow { name: "settle", class: CapabilityClass::Settle, command: "settle run", reach: ToolReach::Programs,
        about: "Runs the tests and the gates of the active slice, and writes its record. It needs a grant from the user. Every bypass goes into the record; use none unless the user asks for it.",
        params: &[may("ac", "--ac"), may("auto", "--auto"), may("force", "--force"), may("deep", "--deep"),
            may("allowMissingCoverage", "--allow-missing-coverage"), may("allowOpenTasks", "--allow-open-tasks"),
            may("allowFailingBuild", "--allow-failing-build"), may("allowStaleDraft", "--allow-stale-draft"),
            may("allowVerifierFailure", "--allow-verifier-failure"), may("allowCodeReviewFailure", "--allow-code-review-failure"),
            may("allowSecurityAuditFailure", "--allow-security-audit-failure"), may("allowSkillAuditMiss", "--allow-skill-audit-miss"),
            may("allowAutoComplex", "--allow-auto-complex"), may("allowGate", "--allow-gate")],
        output: of::<settle::Settlement> },
];
