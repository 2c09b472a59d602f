//! Every key of `.cadence/config.json`, with its default. The doc comments are the descriptions that
//! `config schema` and `config explain` show.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::coverage_profile::ProfileSpec;
use super::{PeriodicCheck, ProjectGate};
use crate::base::choice::choice;
use crate::base::diagnostics::{LogFormat, LogLevel};
use crate::base::name::Name;
use crate::model::policy::{
    BaselineMode, BoundaryMode, CoverageMode, CoverageScheme, Evidence, Profile, Provider, RedundancyMode,
};

/// Declares groups of keys, any of which may be left out of the file.
macro_rules! sections {
    ($($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $field:ident: $kind:ty),+ $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, SmartDefault, Serialize, Deserialize, JsonSchema)]
        #[serde(default, rename_all = "camelCase", expecting = "an object")]
        pub struct $name {
            $($(#[$each])* pub $field: $kind),+
        }
    )+};
}

choice! {
    /// How firmly the agent hooks hold an agent to the loop.
    LoopEnforcement { Strict = "strict", Soft = "soft", Reminder = "reminder" }
}
choice! {
    /// A CADENCE 1.65 setting for how strictly criteria are required, which has no effect.
    AcDiscipline { Strict = "strict", TierScaled = "tier-scaled", Optional = "optional" }
}
choice! {
    /// A CADENCE 1.65 setting for when to commit, which has no effect.
    CommitCadence { Task = "task", Draft = "draft", Manual = "manual" }
}
choice! {
    /// The response to a test that fails with the work and without it.
    ExistingFailures { Refuse = "refuse", Flag = "flag" }
}
choice! {
    /// The response to two slices in different folders that were given one number.
    CollisionMode { Refuse = "refuse", Warn = "warn" }
}
choice! {
    /// The changes that deep-verify is asked about: those that the profile selects, flagged ones too, or all.
    VerifyWhen { Profile = "profile", Review = "review", Always = "always" }
}
choice! {
    /// The destination that anomalies are sent to.
    Transport { Stderr = "stderr", File = "file", Nowhere = "none", Webhook = "webhook" }
}

/// The default of `trace.forbidden`: commands that lose work, rewrite shared history or remove the checks.
const FORBIDDEN_COMMANDS: [&str; 9] = [
    "git push --force",
    "git push --force-with-lease",
    "git push --mirror",
    "git reset --hard",
    "git clean -f",
    "git update-ref",
    "git cadence store purge",
    "git cadence hooks uninstall",
    "git cadence host uninstall",
];

const fn positive(value: u32) -> NonZeroU32 {
    NonZeroU32::new(value).expect("a default is not zero")
}

sections! {
    /// The settings of one git cadence project.
    Config {
        /// Where an editor finds the output of `git cadence config schema`.
        #[serde(rename = "$schema")]
        schema: Option<String>,
        /// The version of this format.
        #[default(1)]
        schema_version: u32,
        /// The name shown by `status`. Without it, the name of the project's folder.
        name: Option<String>,
        /// Keeps this project's part of the store apart, in a repository that holds several.
        project: Option<String>,
        /// Selects the gates, together with a plan's tier.
        #[default(Profile::Auto)]
        profile: Profile,
        /// Whether a changed file that no task declares is a warning or a refusal.
        #[default(BoundaryMode::Warn)]
        boundary_enforcement: BoundaryMode,
        /// What happens when a finished task's file changes again. Only an agent's hooks block for it.
        #[default(RedundancyMode::Warn)]
        redundant_work_enforcement: RedundancyMode,
        gates: GateConfig,
        verification: VerificationSettings,
        tickets: TicketSettings,
        trace: TraceSettings,
        /// Chores that come due, each with a name, everyDays, and a command to run or instructions.
        checks: Vec<PeriodicCheck>,
        phase_guard: PhaseGuardSettings,
        store: StoreSettings,
        skill_audit: SkillAuditSettings,
        retro: RetroSettings,
        telemetry: TelemetrySettings,
        /// Under `strict`, the stop hook sends an agent back once while a slice is open.
        #[default(LoopEnforcement::Soft)]
        loop_enforcement: LoopEnforcement,
        approval: ApprovalSettings,
        verifier: VerifierSettings,
        per_task_verifier: ReviewerSettings,
        code_review: ReviewerSettings,
        plan_review: ReviewerSettings,
        security_audit: ReviewerSettings,
        spec_review: ReviewerSettings,
        ui_spec_review: ReviewerSettings,
        convergence: ConvergenceSettings,
        subagent_policy: SubagentPolicy,
        model_per_class: ModelPerClass,
        worktree: WorktreeSettings,
        jobs: JobSettings,
        hooks: HookSettings,
        mcp: McpSettings,
        notify: NotifySettings,
        logging: LoggingSettings,
        handoff: HandoffSettings,
        recommendations: RecommendationSettings,
        resume: ResumeSettings,
        #[default(AcDiscipline::TierScaled)]
        ac_discipline: AcDiscipline,
        #[default(CommitCadence::Draft)]
        commit_cadence: CommitCadence,
        #[default("simple")]
        workstream_backend: String,
        #[default("trigger-taxonomy")]
        rule_provider: String,
        tier: TierSettings,
        templates: TemplateSettings,
        packs: PackSettings,
    }

    /// The settings of the MCP server.
    McpSettings {
        /// Whether the server lists the tools log, show and why too.
        all_tools: bool,
    }

    /// The settings that seal gates, add gates and require flows.
    GateConfig {
        /// Gates that no flag, and no verdict given by hand, can get past.
        sealed: Vec<String>,
        /// The least evidence on which a criterion may pass.
        #[default(Evidence::Mention)]
        evidence_floor: Evidence,
        /// The project's own gates, each with a name, a command to run, and when: at approve, task or settle.
        custom: Vec<ProjectGate>,
        /// With any, every slice must follow one of these flows.
        flows: Vec<Name>,
    }

    /// The settings for the project's issue tracker.
    TicketSettings {
        /// The program, with any first arguments, that shows, links and closes the project's tickets.
        command: Option<String>,
    }

    /// The settings for checking an agent's transcript.
    TraceSettings {
        /// The commands that `trace check` objects to. Each is a program, its first words, and any flags.
        #[default(FORBIDDEN_COMMANDS.map(str::to_owned).into())]
        forbidden: Vec<String>,
    }

    /// The settings for finding and running the tests.
    VerificationSettings {
        /// The shell command that runs the tests, from the project's folder.
        test_command: Option<String>,
        /// The files that are searched for tests.
        #[default(vec!["packages/**/*.test.ts".into(), "packages/**/*.test.tsx".into()])]
        test_globs: Vec<String>,
        /// How long one run of a test, check or set-up command may take.
        #[default(positive(1_800_000).into())]
        test_timeout_ms: NonZeroU64,
        /// JUnit XML or TAP files that the test command writes, for a runner that is not read directly.
        test_reports: Vec<String>,
        /// Whether a token must stand in a test that asserts, or merely in a test file.
        #[default(CoverageMode::Assertion)]
        coverage_mode: CoverageMode,
        /// Whether a token carries its slice's id, as in 12-01/AC-2.
        #[default(CoverageScheme::Bare)]
        coverage_scheme: CoverageScheme,
        /// Regex profiles that find tests in further languages.
        coverage_profiles: Vec<ProfileSpec>,
        /// What happens when a criterion's tests are not seen to fail on the code before the work.
        #[default(BaselineMode::Warn)]
        baseline: BaselineMode,
        /// What happens when a criterion's tests notice no wrong answer from the changed functions.
        #[default(BaselineMode::Warn)]
        wrong_answers: BaselineMode,
        /// What happens when the only tests that fail are those that fail without the work too.
        #[default(ExistingFailures::Refuse)]
        existing_failures: ExistingFailures,
        /// A shell command that makes a scratch checkout ready for the tests.
        setup_command: Option<String>,
        /// Files that `verify phase --require-plan` lets change without a slice.
        exempt_paths: Vec<String>,
    }

    /// The settings that keep phase numbers unique.
    PhaseGuardSettings {
        /// Refuses a phase number that another worktree or the integration branch has given to another phase.
        #[default(true)]
        enabled: bool,
        /// What a settle and the pull-request check do when clones have given one number to slices in different folders.
        #[default(CollisionMode::Refuse)]
        collisions: CollisionMode,
        /// The branch that work is merged into.
        #[default("main")]
        integration_ref: String,
    }

    /// The settings for sharing the store.
    StoreSettings {
        /// The branch, or full ref name, that holds the store on a remote. Without it, refs/cadence/store.
        remote_ref: Option<String>,
        /// Also writes each settled record beside its plan, where a pull request from a fork can carry it.
        attach: bool,
    }

    /// The settings of the skill-audit gate.
    SkillAuditSettings {
        /// Skills that the agent must have used before a slice settles.
        required: Vec<String>,
    }

    /// The settings for the retrospective that each record keeps.
    RetroSettings {
        /// Keeps a digest of bypasses and rough tasks in each record.
        #[default(true)]
        enabled: bool,
        #[default(true)]
        offer_github_issue: bool,
    }

    /// The settings for what the agent hooks log locally.
    TelemetrySettings {
        /// Notes which skills the agent uses, for the skill audit. Nothing leaves the machine.
        #[default(true)]
        skill_invocations: bool,
        #[default(true)]
        token_utilization: bool,
        remote_opt_in: bool,
    }

    /// The settings for who may approve.
    ApprovalSettings {
        /// Approving, bypassing a gate and waiving a finding need a person at a terminal.
        human: bool,
    }

    /// The settings of deep-verify, and the limits that all reviewers share.
    VerifierSettings {
        /// Who is asked. The mock applies a few fixed rules, and never counts as a pass.
        #[default(Provider::Mock)]
        provider: Provider,
        /// The model, as its provider names it.
        model: Option<String>,
        /// When deep-verify is asked. With `review` or `always`, the pull-request check asks it too.
        #[default(VerifyWhen::Profile)]
        when: VerifyWhen,
        /// The most bytes of a diff that any reviewer is sent.
        #[default(positive(262_144))]
        diff_cap_bytes: NonZeroU32,
        /// How long one request to the anthropic or the local provider may take, for any reviewer.
        #[default(positive(300_000).into())]
        timeout_ms: NonZeroU64,
        /// How often such a request is repeated after a time-out, a rate limit or a server's error.
        #[default(2)]
        max_retries: u32,
        /// Further headers for the local provider. The config is tracked, so put no key here.
        local_headers: Option<BTreeMap<String, String>>,
    }

    /// The provider and the model of one review.
    ReviewerSettings {
        /// Who is asked. The mock applies a few fixed rules, and never counts as a pass.
        #[default(Provider::Mock)]
        provider: Provider,
        /// The model, as its provider names it.
        model: Option<String>,
    }

    /// The limit on the failed rounds of a review.
    ConvergenceSettings {
        /// The failed rounds of one review after which a person should step in.
        #[default(positive(3))]
        max_attempts: NonZeroU32,
    }

    /// The thresholds for handing tasks to subagents.
    SubagentPolicy {
        #[default(0.7)]
        context_budget_threshold: f64,
        /// The estimated tokens above which `dispatch plan` hands a task to a subagent.
        #[default(positive(8000))]
        large_task_tokens: NonZeroU32,
        /// How many mechanical tasks in one wave make it hand them all out.
        #[default(positive(3))]
        mechanical_batch_min: NonZeroU32,
    }

    /// The model to suggest for each class of task.
    ModelPerClass {
        /// The model that `dispatch plan` suggests for a mechanical task.
        #[default("claude-haiku-4-5-20251001")]
        mechanical: String,
        /// The model that `dispatch plan` suggests for a standard task.
        #[default("claude-sonnet-5-6")]
        standard: String,
        /// The model that `dispatch plan` suggests for a complex task.
        #[default("claude-opus-4-7")]
        complex: String,
        #[default("claude-opus-4-7")]
        drafting: String,
    }

    /// The settings for new worktrees.
    WorktreeSettings {
        /// Where worktrees are made, from the main one. Without it, beside that, in NAME.worktrees.
        dir: Option<String>,
        /// A shell command that makes a new worktree ready, such as `npm ci`.
        setup: Option<String>,
    }

    /// The settings for jobs and their workers.
    JobSettings {
        /// How many workers run at once.
        #[default(positive(3))]
        parallel: NonZeroU32,
        /// How long one attempt at a task may take.
        #[default(positive(1_800_000).into())]
        task_timeout_ms: NonZeroU64,
        /// The failed attempts after which a task is left to a person.
        #[default(positive(3))]
        max_attempts: NonZeroU32,
        /// Workers by name, each a list of words. One runs only once it is accepted in the clone.
        workers: Option<BTreeMap<String, Vec<String>>>,
    }

    /// The switches of the agent hooks.
    HookSettings {
        /// Tells an agent the loop's position, its task, the tokens and the rules when it starts.
        #[default(true)]
        session_start: bool,
        /// Tells the user when an agent stops while a slice is open.
        #[default(true)]
        stop_reminder: bool,
        /// Blocks an agent's edits to code until a plan is approved.
        pre_tool_use_build_gate: bool,
        /// Gives an agent one line on the open slice with each prompt.
        #[default(true)]
        user_prompt_submit: bool,
    }

    /// The settings for sending anomalies.
    NotifySettings {
        /// Where anomalies are sent, beside the log that `status anomalies` reads.
        #[default(Transport::Stderr)]
        transport: Transport,
        /// The file for the `file` transport. Without it, .cadence/anomalies.log.
        file: Option<String>,
        webhook: Option<Webhook>,
    }

    /// The HTTP endpoint that anomalies are posted to.
    Webhook {
        /// The address that anomalies are posted to.
        url: String,
        /// Further headers of that request.
        headers: Option<BTreeMap<String, String>>,
        /// How long it may take. Without it, five seconds.
        timeout_ms: Option<NonZeroU64>,
    }

    /// The settings of the diagnostic log.
    LoggingSettings {
        /// How much the diagnostic log says on standard error.
        #[default(LogLevel::Silent)]
        level: LogLevel,
        /// Without it, pretty on a terminal and json elsewhere.
        format: Option<LogFormat>,
    }

    /// The settings for keeping handoffs.
    HandoffSettings {
        /// How many handoffs each branch keeps. Without it, all.
        retain: Option<NonZeroU32>,
    }

    /// The settings for adding, aging and archiving recommendations.
    RecommendationSettings {
        /// Archives a recommendation when it is shipped or rejected.
        #[default(true)]
        auto_archive: bool,
        /// Adds a recommendation for each finding that a settled slice leaves open.
        #[default(true)]
        auto_route: bool,
        /// Works decay out from age, rejected assumptions, rescinded decisions and duplicates.
        #[default(true)]
        derive_decay: bool,
        /// The days without a change after which a recommendation is aging.
        #[default(positive(30))]
        aging_after_days: NonZeroU32,
        /// The days without a change after which a recommendation is stale.
        #[default(positive(90))]
        stale_after_days: NonZeroU32,
    }

    /// The settings for resuming from a handoff.
    ResumeSettings {
        /// Also looks at the handoffs of other branches and worktrees.
        #[default(true)]
        cross_worktree: bool,
        /// Asks which handoff to resume, when other branches have some.
        auto_list: bool,
        /// Fetches, to see whether the upstream branch has moved on.
        #[default(true)]
        remote_check: bool,
    }

    /// The size of each tier in CADENCE 1.65, which has no effect.
    TierSettings {
        #[default(TierSize { max_tasks: Some(1), max_files: Some(1), min_tasks: None })]
        quick_fix: TierSize,
        #[default(TierSize { max_tasks: Some(5), max_files: Some(8), min_tasks: None })]
        standard: TierSize,
        #[default(TierSize { max_tasks: Some(999), max_files: None, min_tasks: Some(6) })]
        complex: TierSize,
    }

    /// The task and file limits of one tier, which have no effect.
    TierSize {
        max_tasks: Option<u32>,
        max_files: Option<u32>,
        min_tasks: Option<u32>,
    }

    /// The template settings of CADENCE 1.65, which have no effect.
    TemplateSettings {
        #[default(".cadence/templates")]
        dir: String,
        overrides: Vec<String>,
    }

    /// The pack settings of CADENCE 1.65, which have no effect.
    PackSettings {
        enabled: Vec<String>,
        disabled: Vec<String>,
    }
}
