//! The table of MCP tools: the command that each runs, and which of its arguments a client may give.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, json_schema};

use crate::agents::trust::CapabilityClass;
use crate::backlog::ledger::Recommendation;
use crate::base::pattern::pattern;
use crate::commands::ledger::{milestone, recommend};
use crate::commands::{
    doctor, draft, guide, handoff, history, jobs, next, progress, settle, spec, status, step, task, verify,
};
use crate::model::plan::PlanValidation;
use crate::workflow::backlog::access::ChangedEntry;

/// One MCP tool, and the command that it runs.
pub struct ToolRow {
    /// The tool's name, without the prefix `cadence_`.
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

/// One parameter of an MCP tool.
#[derive(Clone, Copy)]
pub struct Param {
    pub name: &'static str,
    pub role: ParamRole,
    pub required: bool,
    /// Whether it was required when the tool was released, which is the form that grants are tied to.
    pub was_required: bool,
}

/// The way in which a parameter's value reaches the command.
#[derive(Clone, Copy)]
pub enum ParamRole {
    /// The value goes to the flag or positional argument that has this long name or id.
    Arg(&'static str),
    /// The value goes to this positional argument, of a command that takes other arguments after `--`.
    BeforeDashes(&'static str),
    /// The value goes to this flag. If it is absent, the value of the other named parameter is used.
    ArgOr(&'static str, &'static str),
    /// The value `false` adds this flag.
    Unless(&'static str),
    /// The value is the name of one of these flags.
    OneOf(&'static [&'static str]),
    /// The value `true` puts the JSON in the result's text block.
    Json,
    /// The value is the command's standard input, and has this description.
    Input(&'static str),
}

const fn param(name: &'static str, role: ParamRole) -> Param {
    Param { name, role, required: false, was_required: false }
}

const fn optional(name: &'static str, arg: &'static str) -> Param {
    param(name, ParamRole::Arg(arg))
}

const fn required(name: &'static str, arg: &'static str) -> Param {
    Param { required: true, was_required: true, ..optional(name, arg) }
}

const fn no_longer_required(name: &'static str, arg: &'static str) -> Param {
    Param { was_required: true, ..optional(name, arg) }
}

const JSON: Param = param("json", ParamRole::Json);
const PHASE: Param = no_longer_required("phase", "phase");
const NUM: Param = no_longer_required("num", "num");

fn schema_of<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    settings
        .with_transform(RecursiveTransform(drop_number_format))
        .into_generator()
        .into_root_schema_for::<T>()
}

/// Returns the schema of a report by its main keys alone. A whole one would take more room in the list than it is worth.
fn object_with(keys: &[&str]) -> Schema {
    json_schema!({"type": "object", "required": keys})
}

/// JSON Schema defines formats for strings only. Hosts warn about each `uint32` or `double` that schemars adds.
fn drop_number_format(schema: &mut Schema) {
    let format = schema.get("format").and_then(|format| format.as_str());
    if format.is_some_and(|format| pattern!(r"^(u?int\d*|float|double)$").is_match(format)) {
        schema.remove("format");
    }
}

#[rustfmt::skip]
pub const TOOLS: &[ToolRow] = &[
    ToolRow { name: "progress", class: CapabilityClass::ReadOnly, command: "progress", reach: ToolReach::Nothing,
        about: "An older name for part of cadence_status: the next step alone, and why.",
        params: &[], output: schema_of::<progress::ProgressReport> },
    ToolRow { name: "status", class: CapabilityClass::ReadOnly, command: "status", reach: ToolReach::Nothing,
        about: "Where the work stands and what to do next: the active slice's tasks and criteria, and the current step of its flow.",
        params: &[JSON], output: schema_of::<status::StatusReport> },
    ToolRow { name: "next", class: CapabilityClass::ReadOnly, command: "next", reach: ToolReach::Nothing,
        about: "An older name for part of cadence_status: up to three possible next steps, and the current step of a flow.",
        params: &[JSON], output: schema_of::<next::NextReport> },
    ToolRow { name: "recommend", class: CapabilityClass::ReadOnly, command: "recommend", reach: ToolReach::Nothing,
        about: "The open recommendations, ranked.",
        params: &[JSON], output: schema_of::<recommend::RecommendReport> },
    ToolRow { name: "explain", class: CapabilityClass::ReadOnly, command: "explain", reach: ToolReach::Nothing,
        about: "Explains a topic, or any word of the output, such as a gate or a flag. For `settle`, lists what the active slice still needs.",
        params: &[optional("concept", "concept")], output: schema_of::<guide::explain::Explanation> },
    ToolRow { name: "doctor", class: CapabilityClass::ReadOnly, command: "doctor", reach: ToolReach::Network,
        about: "What is wrong with the set-up, the store or the loop. It repairs nothing.",
        params: &[], output: schema_of::<doctor::DoctorReport> },
    ToolRow { name: "resume", class: CapabilityClass::ReadOnly, command: "resume --offline", reach: ToolReach::Nothing,
        about: "This branch's newest handoff, and what has moved since. It fetches nothing.",
        params: &[param("mode", ParamRole::OneOf(&["brief", "full"]))], output: schema_of::<handoff::resume::ResumeReport> },
    ToolRow { name: "draft_check", class: CapabilityClass::ReadOnly, command: "draft check", reach: ToolReach::Nothing,
        about: "Reads a slice's plan, and lists its errors and warnings by line.",
        params: &[no_longer_required("phase", "path"), NUM], output: schema_of::<PlanValidation> },
    ToolRow { name: "verify_coverage", class: CapabilityClass::ReadOnly, command: "verify coverage", reach: ToolReach::Nothing,
        about: "The tests that are linked to a criterion, why each counts or does not, and the token to write.",
        params: &[required("explain", "--explain"), JSON], output: schema_of::<verify::coverage::CoverageExplanation> },
    ToolRow { name: "verify_phase", class: CapabilityClass::ReadOnly, command: "verify phase", reach: ToolReach::Programs,
        about: "Checks settled slices again: one, or all that changed since a base. It runs the project's tests, unless testRun is false.",
        params: &[optional("phase", "phase"), optional("num", "num"), optional("changed", "--changed"), optional("base", "--base"),
            param("testRun", ParamRole::Unless("--no-test-run")), JSON],
        output: schema_of::<crate::workflow::pull_request::CheckReport> },
    ToolRow { name: "prove", class: CapabilityClass::ReadOnly, command: "prove", reach: ToolReach::Programs,
        about: "Runs the tests that a change adds or edits: with it, without it, and against wrong answers. It needs no plan, and records nothing.",
        params: &[optional("revision", "revision"), optional("base", "--base"), optional("preserves", "--preserves"), JSON],
        output: schema_of::<crate::workflow::prove::ProveReport> },
    ToolRow { name: "promises", class: CapabilityClass::ReadOnly, command: "promises", reach: ToolReach::Programs,
        about: "What the project guarantees today about a path or some words: the landed criteria in force, with their tests. Read it before you change a file. With run, it runs those tests.",
        params: &[optional("about", "about"), optional("run", "--run"), optional("diff", "--diff"), JSON],
        output: schema_of::<history::promises::PromisesReport> },
    ToolRow { name: "job_status", class: CapabilityClass::ReadOnly, command: "jobs status", reach: ToolReach::Nothing,
        about: "How a job and each of its tasks stand. Without an id, the latest job.",
        params: &[optional("job", "job"), JSON], output: schema_of::<jobs::watch::JobStatus> },
    ToolRow { name: "job_log", class: CapabilityClass::ReadOnly, command: "jobs log", reach: ToolReach::Nothing,
        about: "A job's progress events after a cursor, and the cursor to give next time.",
        params: &[optional("job", "job"), optional("since", "--since"), JSON], output: schema_of::<jobs::watch::JobLog> },
    ToolRow { name: "recommendation_add", class: CapabilityClass::LedgerWrite, command: "recommendation add", reach: ToolReach::Nothing,
        about: "Adds an idea to the backlog, as a recommendation.",
        params: &[required("title", "--title"), param("summary", ParamRole::ArgOr("--summary", "title")), optional("priority", "--priority"),
            optional("readiness", "--readiness"), optional("areas", "--area"), optional("files", "--file"), optional("evidence", "--evidence"),
            optional("scoutId", "--scout-id")],
        output: schema_of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "recommendation_promote", class: CapabilityClass::LedgerWrite, command: "recommendation promote", reach: ToolReach::Nothing,
        about: "Changes a recommendation's status or readiness.",
        params: &[required("id", "id"), optional("status", "--status"), optional("readiness", "--readiness"), optional("ref", "--ref")],
        output: schema_of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "recommendation_convert", class: CapabilityClass::LedgerWrite, command: "recommendation convert", reach: ToolReach::Nothing,
        about: "Says which phase carries a recommendation out.",
        params: &[required("recId", "id"), required("toPhase", "--to-phase")], output: schema_of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "recommendation_archive", class: CapabilityClass::LedgerWrite, command: "recommendation archive", reach: ToolReach::Nothing,
        about: "Puts a recommendation aside. It can be brought back.",
        params: &[required("recId", "id")], output: schema_of::<ChangedEntry<Recommendation>> },
    ToolRow { name: "milestone_propose", class: CapabilityClass::LedgerWrite, command: "milestone propose", reach: ToolReach::Nothing,
        about: "Groups the accepted, ready recommendations into milestones.",
        params: &[], output: schema_of::<milestone::MilestoneList> },
    ToolRow { name: "spec_new", class: CapabilityClass::LoopWrite, command: "spec new", reach: ToolReach::Nothing,
        about: "Starts a slice with a spec, and names the file to fill in.",
        params: &[PHASE, NUM, optional("title", "--title"), optional("fromRec", "--from-rec")], output: schema_of::<spec::SpecStarted> },
    ToolRow { name: "draft_new", class: CapabilityClass::LoopWrite, command: "draft new", reach: ToolReach::Programs,
        about: "Starts a slice with a plan, and names the file to fill in.",
        params: &[PHASE, NUM, optional("title", "--title"), optional("tier", "--tier"), optional("fromRec", "--from-rec"),
            optional("flow", "--flow"), optional("ticket", "--ticket"), optional("from", "--from")],
        output: schema_of::<draft::new::DraftNewReport> },
    ToolRow { name: "build_task", class: CapabilityClass::LoopWrite, command: "build task", reach: ToolReach::Programs,
        about: "Records a task's outcome, as `git cadence done` does, after comparing its changes with the plan.",
        params: &[required("taskId", "id"), optional("status", "--status"), optional("notes", "--notes"),
            optional("allowPerTaskFailure", "--allow-per-task-failure")],
        output: schema_of::<task::TaskReport> },
    ToolRow { name: "step_done", class: CapabilityClass::LoopWrite, command: "step done", reach: ToolReach::Programs,
        about: "Hands in the step of the slice's flow that cadence_status gives, and runs the checks and reviews after it.",
        params: &[optional("step", "step"), optional("output", "--output"), optional("notes", "--notes")], output: schema_of::<step::StepReport> },
    ToolRow { name: "handoff", class: CapabilityClass::LoopWrite, command: "handoff", reach: ToolReach::Network,
        about: "Stores what the next session needs, with the open slice's progress.",
        params: &[optional("label", "--label"), optional("force", "--force"), optional("noStamp", "--no-stamp"), optional("noGit", "--no-git"),
            param("text", ParamRole::Input("Markdown under the headings TL;DR, What landed this session, Carry-forward gotchas and Next action"))],
        output: schema_of::<handoff::write::HandoffReport> },
    ToolRow { name: "spec_approve", class: CapabilityClass::ApprovalBypass, command: "spec approve", reach: ToolReach::Network,
        about: "Has a spec reviewed, and approves it. It needs a grant from the user.",
        params: &[PHASE, NUM, optional("allowSpecReviewFailure", "--allow-spec-review-failure")], output: schema_of::<spec::SpecReport> },
    ToolRow { name: "draft_approve", class: CapabilityClass::ApprovalBypass, command: "draft approve", reach: ToolReach::Programs,
        about: "Approves a plan, runs its checks once, and gives the tokens for its tests. It needs a grant from the user.",
        params: &[PHASE, NUM, optional("reason", "--reason"), optional("allowAutoComplex", "--allow-auto-complex"),
            optional("allowPlanReviewFailure", "--allow-plan-review-failure"), optional("allowGate", "--allow-gate")],
        output: schema_of::<draft::approve::ApproveReport> },
    ToolRow { name: "settle", class: CapabilityClass::Settle, command: "settle run", reach: ToolReach::Programs,
        about: "Runs the tests and the gates of the active slice, and writes its record. It needs a grant from the user. Every bypass goes into the record; use none unless the user asks for it.",
        params: &[optional("ac", "--ac"), optional("auto", "--auto"), optional("force", "--force"), optional("deep", "--deep"),
            optional("allowMissingCoverage", "--allow-missing-coverage"), optional("allowOpenTasks", "--allow-open-tasks"),
            optional("allowFailingBuild", "--allow-failing-build"), optional("allowStaleDraft", "--allow-stale-draft"),
            optional("allowVerifierFailure", "--allow-verifier-failure"), optional("allowCodeReviewFailure", "--allow-code-review-failure"),
            optional("allowSecurityAuditFailure", "--allow-security-audit-failure"), optional("allowSkillAuditMiss", "--allow-skill-audit-miss"),
            optional("allowAutoComplex", "--allow-auto-complex"), optional("allowGate", "--allow-gate")],
        output: schema_of::<settle::Settlement> },
];

/// The tools that are listed only under `mcp.allTools`, because every listed tool takes room in a model's context.
#[rustfmt::skip]
pub const FURTHER_TOOLS: &[ToolRow] = &[
    ToolRow { name: "log", class: CapabilityClass::ReadOnly, command: "log", reach: ToolReach::Nothing,
        about: "The settled slices in a range of commits, newest first, with their proof and bypasses.",
        params: &[param("range", ParamRole::BeforeDashes("range")), optional("paths", "paths"), JSON],
        output: || object_with(&["slices", "withdrawn", "retired"]) },
    ToolRow { name: "show", class: CapabilityClass::ReadOnly, command: "show", reach: ToolReach::Nothing,
        about: "One slice: its plan, tests, amendments, attempts and findings.",
        params: &[optional("phase", "phase"), optional("num", "num"), JSON],
        output: || object_with(&["title", "stage", "criteria", "tasks", "attempts"]) },
    ToolRow { name: "why", class: CapabilityClass::ReadOnly, command: "why", reach: ToolReach::Nothing,
        about: "Traces FILE or FILE:LINE to the slice that settled it, and to its criteria, tests and decisions.",
        params: &[required("place", "place"), JSON],
        output: || object_with(&["file", "covered", "slices", "uncovered"]) },
];
