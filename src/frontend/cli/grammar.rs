//! The tree of commands, and which function each one calls.

use clap::{Parser, Subcommand};

use super::agents::AgentCommand;
use super::history::HistoryCommand;
use super::ledgers::LedgerCommand;
use super::manual;
use super::parallel::ParallelCommand;
use super::process::ProcessCommand;
use super::terminal::WriteJson;
use crate::base::error::{Exit, Result};
use crate::base::json::{self, JsonLayout, JsonWriter};
use crate::base::report::{Report, Text};
use crate::commands::args::slice::SliceArgs;
use crate::commands::settle::background;
use crate::commands::{
    anomalies, config, demo, doctor, draft, export, hooks, import, init, next, notes, onboard, overview,
    progress, prove, purge, settle, spec, status, summary, sync, task, undo, verify,
};
use crate::frontend::board::BoardServer;
use crate::model::state::TaskStatus;
use crate::workflow::Context;

/// Makes "done" a checked fact: proves that a change's tests depend on it, and keeps a record of that.
#[derive(Parser)]
#[command(name = "git-cadence", bin_name = "git cadence", version, max_term_width = 100)]
pub struct Cli {
    /// Print one JSON value on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// List every command in the help
    #[arg(long, global = true, hide = true)]
    advanced: bool,
    #[command(subcommand)]
    pub command: Command,
}

// The top-level commands. Clap types have `//` comments, because a doc comment would become help text.
// `defer` builds a subcommand's flags only when it is the one called, which keeps start-up short.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show whether a change's tests really depend on it; it needs no set-up
    Prove(prove::Args),
    /// Set a project up, and detect how it runs its tests
    Init(init::Args),
    /// Agree on the objective and the criteria, before there is a plan
    #[command(subcommand)]
    Spec(SpecCommand),
    /// Write, check and approve a plan
    #[command(subcommand)]
    Draft(DraftCommand),
    /// Record a task as done
    Done(task::Args),
    /// Record a task as blocked
    Block(task::ShortArgs),
    /// Record that a task cannot go on without an answer
    NeedsContext(task::ShortArgs),
    /// An older spelling of `done`
    #[command(subcommand, hide = true)]
    Build(BuildCommand),
    /// Prove that the work meets its criteria, and record the result in git
    #[command(args_conflicts_with_subcommands = true)]
    Settle {
        #[command(flatten)]
        args: settle::Args,
        #[command(subcommand)]
        command: Option<SettleCommand>,
    },
    /// Show where the work stands, and what to do next
    Status {
        /// Show every worktree's loop, with what needs a person first
        #[arg(long)]
        all: bool,
        #[command(subcommand)]
        command: Option<StatusCommand>,
    },
    /// An older spelling of `status`, which shows only the next command
    #[command(hide = true)]
    Progress,
    /// An older spelling of `status`, which shows up to three possible next commands
    #[command(hide = true)]
    Next,
    /// Take back the active slice's last step
    Undo,
    /// Check tests and records, for yourself or for a pull request
    #[command(subcommand)]
    Verify(VerifyCommand),
    /// Read records
    #[command(subcommand)]
    Summary(SummaryCommand),
    /// Read, change and explain the config
    #[command(subcommand)]
    Config(ConfigCommand),
    #[command(flatten)]
    Ledgers(LedgerCommand),
    /// Share records and the backlog with the remote
    Sync(sync::Args),
    /// Repair the store
    #[command(subcommand)]
    Store(StoreCommand),
    /// Make a fresh clone ready: fetch the records, and offer the hooks
    Onboard(onboard::Args),
    /// Install, remove or inspect the git hooks
    #[command(subcommand)]
    Hooks(HooksCommand),
    /// Manage the git notes that sum up settled slices
    #[command(subcommand)]
    Notes(NotesCommand),
    /// Find what is wrong with the set-up, and say how to fix it
    Doctor(doctor::Args),
    /// Read a CADENCE 1.65 project into the store
    Import(import::Args),
    /// Write the project out in the layout of CADENCE 1.65
    Export(export::Args),
    #[command(flatten)]
    Agents(AgentCommand),
    #[command(flatten)]
    Parallel(ParallelCommand),
    #[command(flatten)]
    Process(ProcessCommand),
    #[command(flatten)]
    History(HistoryCommand),
    /// Watch the whole workflow in a throwaway repository
    Demo(demo::Args),
    /// An older spelling of `demo --interactive`
    #[command(hide = true)]
    Tutorial(demo::TutorialArgs),
    /// Print a script that completes commands in your shell
    Completions(manual::CompletionsArgs),
    /// Print the man page, or install all of them
    Man(manual::ManArgs),
}

// The subcommands of `spec`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum SpecCommand {
    /// Start a slice with a spec to fill in
    New(spec::SpecNewArgs),
    /// Read a spec, and list what is wrong with it
    Check(spec::SpecCheckArgs),
    /// Accept a spec, so that `draft new` starts from it
    Approve(spec::SpecApproveArgs),
    /// Give a spec up, and its number with it
    Abandon(SliceArgs),
}

// The subcommands of `draft`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum DraftCommand {
    /// Start a piece of work (a slice), with a plan to fill in
    New(draft::new::Args),
    /// Read a plan, and list what is wrong with it
    Check(draft::check::Args),
    /// Accept a plan as it stands, and start building
    Approve(draft::approve::Args),
    /// Write the plan's objective
    SetObjective(draft::edit::ObjectiveArgs),
    /// Add an acceptance criterion to the plan
    AddAc(draft::edit::CriterionArgs),
    /// Add a task to the plan
    AddTask(draft::edit::TaskArgs),
    /// Close a slice unfinished, with a record of why
    Abandon(draft::abandon::Args),
    /// Take a closed slice back to BUILD, with its progress
    Reopen(draft::reopen::Args),
    /// End a settled criterion so that its tests may be removed, with a reason for the reviewer
    Retire(draft::retire::Args),
    /// Move a slice to a free phase number, with the tokens in its tests
    Renumber(draft::renumber::Args),
}

// The subcommands of `build`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum BuildCommand {
    /// An older spelling of `done`
    Task(task::Args),
}

// The subcommands of `settle`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum SettleCommand {
    /// An older spelling of `settle`
    #[command(hide = true)]
    Run(settle::Args),
}

// The subcommands of `status`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum StatusCommand {
    /// List this worktree's bypasses, blocked tasks and changes outside the plan
    Anomalies(anomalies::Args),
}

// The subcommands of `verify`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum VerifyCommand {
    /// Show which tests are linked to a criterion, and why each counts or does not
    Coverage(verify::coverage::Args),
    /// Try the active slice's tests on the code before its work
    Baseline(verify::baseline::Args),
    /// Check settled slices again: one, or all that a pull request touches
    Phase(verify::phase::Args),
    /// Show how far the tests back up imported records that name no coverage scheme
    HistoricalCoverageAudit(verify::historical::Args),
}

// The subcommands of `hooks`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum HooksCommand {
    /// Add the hooks, beside any that are there
    Install(hooks::install::Args),
    /// Put the hooks and the git config back as they were
    Uninstall(hooks::uninstall::Args),
    /// Show which hooks are installed
    Status(hooks::status::Args),
    /// What an installed hook calls
    #[command(hide = true)]
    Run(hooks::run::Args),
}

// The subcommands of `store`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum StoreCommand {
    /// Take a leaked secret out of the store's history, here and on the remote
    Purge(purge::Args),
}

// The subcommands of `notes`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum NotesCommand {
    /// Write every note again from the history
    Rebuild(notes::Args),
}

// The subcommands of `summary`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum SummaryCommand {
    /// Print a slice's record as Markdown
    Render(summary::Args),
    /// Check a slice's summary against its hash
    Verify(summary::Args),
    /// Check every settled slice's summary against its hash
    VerifyAll,
}

// The subcommands of `config`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum ConfigCommand {
    /// Print a key's value
    Get(config::get::Args),
    /// Change a key
    Set(config::set::Args),
    /// Look for the test command and the test files again
    Detect,
    /// Find keys that are mistyped, have no effect, or conflict
    Doctor,
    /// Show the gates that the config selects, and what its keys mean
    Explain(config::explain::Args),
    /// Change the main keys by answering questions
    Edit(config::edit::Args),
    /// Print the JSON Schema of the config, of a flow or of PROOF.json
    Schema(config::schema::Args),
}

/// A command's report, ready to be printed as text or as JSON.
pub struct Rendered {
    pub text: Text,
    /// Writes the report's JSON straight to the output, since a ledger can run to megabytes.
    pub json: Box<WriteJson>,
    pub exit: Exit,
    /// The board's server, which must be run after the report is printed.
    pub server: Option<BoardServer>,
}

/// The format in which the user asked for the report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Text,
    /// `--json`
    Json,
    /// `--format json`
    IndentedJson,
}

impl Output {
    fn layout(self) -> JsonLayout {
        if self == Self::IndentedJson { JsonLayout::indented() } else { JsonLayout::OneLine }
    }
}

pub fn render(report: impl Report + 'static, output: Output) -> Result<Rendered> {
    let (text, exit) = (Text::of(&report), report.exit());
    let json = Box::new(move |out: &mut JsonWriter| json::write(out, &report, output.layout()));
    Ok(Rendered { text, json, exit, server: None })
}

impl Command {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Init(args) => render(init::run(cx, args)?, output),
            Self::Ledgers(command) => command.run(cx, output),
            Self::Spec(SpecCommand::New(args)) => render(spec::new(cx, args)?, output),
            Self::Spec(SpecCommand::Check(args)) => render(spec::check(cx, args)?, output),
            Self::Spec(SpecCommand::Approve(args)) => render(spec::approve(cx, args)?, output),
            Self::Spec(SpecCommand::Abandon(args)) => render(spec::abandon(cx, args)?, output),
            Self::Draft(DraftCommand::New(args)) => render(draft::new::run(cx, args)?, output),
            Self::Draft(DraftCommand::Check(args)) => render(draft::check::run(cx, args)?, output),
            Self::Draft(DraftCommand::Approve(args)) if args.sign => {
                render(draft::sign::run(cx, &args.slice)?, output)
            }
            Self::Draft(DraftCommand::Approve(args)) => render(draft::approve::run(cx, args)?, output),
            Self::Draft(DraftCommand::SetObjective(args)) => {
                render(draft::edit::set_objective(cx, args)?, output)
            }
            Self::Draft(DraftCommand::AddAc(args)) => render(draft::edit::add_criterion(cx, args)?, output),
            Self::Draft(DraftCommand::AddTask(args)) => render(draft::edit::add_task(cx, args)?, output),
            Self::Draft(DraftCommand::Abandon(args)) => render(draft::abandon::run(cx, args)?, output),
            Self::Draft(DraftCommand::Reopen(args)) => render(draft::reopen::run(cx, args)?, output),
            Self::Draft(DraftCommand::Retire(args)) => render(draft::retire::run(cx, args)?, output),
            Self::Block(args) => render(task::run(cx, args.with(TaskStatus::Blocked))?, output),
            Self::NeedsContext(args) => render(task::run(cx, args.with(TaskStatus::NeedsContext))?, output),
            Self::Done(args) | Self::Build(BuildCommand::Task(args)) => render(task::run(cx, args)?, output),
            Self::Prove(args) => render(prove::run(cx, args)?, output),
            Self::Settle { command: Some(SettleCommand::Run(args)), .. }
            | Self::Settle { args, command: None } => {
                if args.background {
                    render(background::start(cx, super::run_in_process)?, output)
                } else {
                    render(settle::run(cx, args, super::run_in_process)?, output)
                }
            }
            Self::Status { command: None, all: true } => render(overview::run(cx)?, output),
            Self::Status { command: None, all: false } => render(status::run(cx)?, output),
            Self::Status { command: Some(StatusCommand::Anomalies(args)), .. } => {
                render(anomalies::run(cx, args)?, output)
            }
            Self::Progress => render(progress::run(cx)?, output),
            Self::Next => render(next::run(cx)?, output),
            Self::Undo => render(undo::run(cx)?, output),
            Self::Verify(VerifyCommand::Coverage(args)) => {
                render(verify::coverage::run(cx, args, output == Output::Text)?, output)
            }
            Self::Verify(VerifyCommand::Baseline(args)) => render(verify::baseline::run(cx, args)?, output),
            Self::Verify(VerifyCommand::Phase(args)) => render(verify::phase::run(cx, args)?, output),
            Self::Summary(SummaryCommand::Render(args)) => render(summary::render::run(cx, args)?, output),
            Self::Summary(SummaryCommand::Verify(args)) => render(summary::verify::run(cx, args)?, output),
            Self::Summary(SummaryCommand::VerifyAll) => render(summary::verify_all::run(cx)?, output),
            Self::Config(ConfigCommand::Get(args)) => render(config::get::run(cx, args)?, output),
            Self::Config(ConfigCommand::Set(args)) => render(config::set::run(cx, args)?, output),
            Self::Config(ConfigCommand::Detect) => render(config::detect::run(cx)?, output),
            Self::Config(ConfigCommand::Doctor) => render(config::doctor::run(cx)?, output),
            Self::Config(ConfigCommand::Explain(args)) => render(config::explain::run(cx, args)?, output),
            Self::Config(ConfigCommand::Edit(args)) => render(config::edit::run(cx, args)?, output),
            Self::Config(ConfigCommand::Schema(args)) => render(config::schema::run(args), output),
            Self::Parallel(command) => command.run(cx, output),
            Self::Process(command) => command.run(cx, output),
            Self::History(command) => command.run(cx, output),
            Self::Agents(command) => command.run(cx, output),
            Self::Store(StoreCommand::Purge(args)) => render(purge::run(cx, args)?, output),
            Self::Completions(args) => render(manual::completions(args), output),
            Self::Man(args) => render(manual::man(cx, args)?, output),
            Self::Sync(args) => render(sync::run(cx, args)?, output),
            Self::Onboard(args) => render(onboard::run(cx, args)?, output),
            Self::Hooks(HooksCommand::Install(args)) => render(hooks::install::run(cx, args)?, output),
            Self::Hooks(HooksCommand::Uninstall(args)) => render(hooks::uninstall::run(cx, args)?, output),
            Self::Hooks(HooksCommand::Status(args)) => render(hooks::status::run(cx, args)?, output),
            Self::Hooks(HooksCommand::Run(args)) => render(hooks::run::run(cx, args)?, output),
            Self::Notes(NotesCommand::Rebuild(args)) => render(notes::run(cx, args)?, output),
            Self::Doctor(args) => render(doctor::run(cx, args)?, output),
            Self::Import(args) => render(import::run(cx, args)?, output),
            Self::Export(args) => render(export::run(cx, args)?, output),
            Self::Draft(DraftCommand::Renumber(args)) => render(draft::renumber::run(cx, args)?, output),
            Self::Verify(VerifyCommand::HistoricalCoverageAudit(args)) => {
                render(verify::historical::run(cx, args)?, output)
            }
            Self::Demo(args) => render(demo::run(cx, args, super::run_in_process)?, output),
            Self::Tutorial(args) => render(demo::run(cx, args.into(), super::run_in_process)?, output),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_grammar_is_consistent() {
        super::Cli::command().debug_assert();
    }
}
