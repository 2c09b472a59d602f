//! The commands on ledgers and handoffs, and which function each one calls.

use clap::Subcommand;

use super::grammar::{Output, Rendered, render};
use crate::backlog::ledger;
use crate::base::error::Result;
use crate::commands::args::format::FormatArgs;
use crate::commands::history::hotspots;
use crate::commands::ledger::{
    EntryArgs, RenewArgs, ShowEntryArgs, assumption, backlog, conflicts, context, decision, history, inspect,
    intelligence, knowledge, milestone, recommend, recommendation, renew, transition,
};
use crate::commands::{handoff, retro, search, workspace};
use crate::workflow::Context;

// The top-level commands for ledgers and handoffs.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum LedgerCommand {
    /// Keep the backlog of ideas, each of which is a recommendation
    #[command(subcommand)]
    Recommendation(RecommendationCommand),
    /// Keep what a recommendation takes for granted
    #[command(subcommand)]
    Assumption(AssumptionCommand),
    /// Keep what was decided, and why
    #[command(subcommand)]
    Decision(DecisionCommand),
    /// Keep lasting notes about paths
    #[command(subcommand)]
    Knowledge(KnowledgeCommand),
    /// Group recommendations that are to ship together
    #[command(subcommand)]
    Milestone(MilestoneCommand),
    /// Rank the recommendations of the backlog
    Recommend(recommend::Args),
    /// See what can start, what is blocked, and what can run at once
    #[command(subcommand)]
    Backlog(BacklogCommand),
    /// Print what an agent or a reviewer should know, within a size limit
    Context(context::Args),
    /// Sum up the repository and its backlog
    Inspect(hotspots::Args),
    /// Count, audit and fix the ledgers
    #[command(subcommand)]
    Intelligence(IntelligenceCommand),
    /// Show who changed what in a ledger entry, and when
    History(ShowEntryArgs),
    /// List the fields that two clones changed differently
    Conflicts {
        #[command(subcommand)]
        command: Option<ConflictsCommand>,
    },
    /// Find a phrase in the ledgers, plans, records and handoffs
    Search(search::Args),
    /// Ask across the repositories that .cadence/workspace.json names
    #[command(subcommand)]
    Workspace(WorkspaceCommand),
    /// Sum up the bypasses, stalled tasks and review findings of past settles
    Retro {
        #[command(flatten)]
        format: FormatArgs,
        #[command(subcommand)]
        command: Option<RetroCommand>,
    },
    /// Store what the next session needs, with the open slice's progress
    Handoff(handoff::write::Args),
    /// Pick up from this branch's newest handoff
    Resume(handoff::resume::Args),
}

// The subcommands of `recommendation`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum RecommendationCommand {
    /// Add one
    Add(recommendation::edit::RecommendationAddArgs),
    /// List them, oldest first
    List(recommendation::list::Args),
    /// Show one, with its evidence, assumptions, decisions and relations
    Show(recommendation::show::Args),
    /// Change its text, scores, files or links
    Edit(recommendation::edit::RecommendationEditArgs),
    /// Change its status or its readiness
    Promote(recommendation::moves::PromoteArgs),
    /// Say which phase carries it out
    Convert(recommendation::moves::ConvertArgs),
    /// Put it aside
    Archive(EntryArgs),
    /// Bring it back
    Unarchive(EntryArgs),
    /// Say that one depends on, blocks, is part of or duplicates another
    Relate(recommendation::relate::Args),
    /// Take such a relation away
    Unrelate(recommendation::relate::Args),
    /// Keep the evidence that shows the need for it
    #[command(subcommand)]
    Evidence(EvidenceCommand),
}

// The subcommands of `recommendation evidence`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum EvidenceCommand {
    /// Add a note to a recommendation
    Add(recommendation::evidence::EvidenceAddArgs),
    /// Change when a note expires
    Renew(RenewArgs),
}

// The subcommands of `assumption`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum AssumptionCommand {
    /// Add one
    Add(assumption::AssumptionAddArgs),
    /// List them, oldest first
    List(assumption::AssumptionListArgs),
    /// Show one
    Show(ShowEntryArgs),
    /// Say that it holds
    Validate(EntryArgs),
    /// Say that it does not hold, which contradicts its recommendation
    Reject(EntryArgs),
    /// Say that it is in question again
    Reopen(EntryArgs),
}

// The subcommands of `decision`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum DecisionCommand {
    /// Add one
    Add(decision::DecisionAddArgs),
    /// List them, oldest first
    List(decision::DecisionListArgs),
    /// Show one
    Show(ShowEntryArgs),
    /// Show what it replaced, and what replaced it
    Graph(ShowEntryArgs),
    /// Say that another decision replaces it
    Supersede(decision::SupersedeArgs),
    /// Withdraw it, so that its recommendation needs another look
    Rescind(EntryArgs),
    /// Put it back in force
    Reactivate(EntryArgs),
}

// The subcommands of `knowledge`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum KnowledgeCommand {
    /// Add a note
    Add(knowledge::KnowledgeAddArgs),
    /// List them, oldest first
    List(knowledge::KnowledgeListArgs),
    /// Show one
    Show(ShowEntryArgs),
    /// Change when it expires
    Renew(RenewArgs),
    /// Say that it no longer holds
    Retire(EntryArgs),
    /// Say that it holds again
    Restore(EntryArgs),
}

// The subcommands of `milestone`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum MilestoneCommand {
    /// Make milestones of the recommendations that are accepted and ready
    Propose,
    /// List them
    List(FormatArgs),
    /// Commit to a proposed one
    Accept(EntryArgs),
    /// Put one off
    Defer(EntryArgs),
    /// Propose a deferred one again
    Reopen(EntryArgs),
    /// Work out how it could fail, and add your own worries
    Premortem(milestone::PremortemArgs),
    /// Print a spec for an accepted one
    Export(milestone::export::Args),
    /// Show where each member's phase stands
    Status(EntryArgs),
    /// Finish an exported one
    Close(milestone::MilestoneCloseArgs),
}

// The subcommands of `backlog`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum BacklogCommand {
    /// List what can start now, best first
    Ready(FormatArgs),
    /// List what cannot start, grouped by what it waits for
    Blocked(FormatArgs),
    /// Group the work that can be done at the same time, going by dependencies and files
    Waves(backlog::WavesArgs),
    /// List everything that is not archived, grouped by its state
    Board(FormatArgs),
    /// Draw the relations
    Graph(backlog::GraphArgs),
}

// The subcommands of `intelligence`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum IntelligenceCommand {
    /// Repair the links between entries
    Reconcile,
    /// Count the entries
    Stats(intelligence::stats::Args),
    /// Find links that lead nowhere, cycles, and what has expired
    Audit(intelligence::audit::Args),
}

// The subcommands of `conflicts`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum ConflictsCommand {
    /// Keep one of the conflicting edits
    Resolve(conflicts::ResolveArgs),
}

// The subcommands of `retro`.
#[derive(Subcommand)]
pub enum RetroCommand {
    /// Add recurring friction as evidence to the recommendations that it concerns
    Feedback,
}

// The subcommands of `workspace`.
#[derive(Subcommand)]
#[command(defer = true)]
pub enum WorkspaceCommand {
    /// Show where each member is, and what it depends on in the others
    Members(workspace::WorkspaceArgs),
    /// Show each member's loop, and the size of its backlog
    Status(workspace::WorkspaceArgs),
    /// List what each member guarantees
    Promises(workspace::promises::Args),
    /// Show what can start in each member, and what the rest waits for
    Backlog(workspace::WorkspaceArgs),
    /// Find a phrase in each member's ledgers, plans, records and handoffs
    Search(workspace::search::Args),
}

impl LedgerCommand {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Recommendation(command) => command.run(cx, output),
            Self::Assumption(command) => command.run(cx, output),
            Self::Decision(command) => command.run(cx, output),
            Self::Knowledge(command) => command.run(cx, output),
            Self::Milestone(command) => command.run(cx, output),
            Self::Recommend(args) => render(recommend::run(cx, args)?, output),
            Self::Backlog(BacklogCommand::Ready(_)) => render(backlog::ready(cx)?, output),
            Self::Backlog(BacklogCommand::Blocked(_)) => render(backlog::blocked(cx)?, output),
            Self::Backlog(BacklogCommand::Waves(args)) => render(backlog::waves(cx, args)?, output),
            Self::Backlog(BacklogCommand::Board(_)) => render(backlog::board(cx)?, output),
            Self::Backlog(BacklogCommand::Graph(args)) => render(backlog::graph(cx, args)?, output),
            Self::Context(args) => render(context::run(cx, args)?, output),
            Self::Inspect(args) if args.history => render(hotspots::run(cx, args)?, output),
            Self::Inspect(_) => render(inspect::run(cx)?, output),
            Self::Intelligence(IntelligenceCommand::Reconcile) => {
                render(intelligence::reconcile::run(cx)?, output)
            }
            Self::Intelligence(IntelligenceCommand::Stats(args)) => {
                render(intelligence::stats::run(cx, args)?, output)
            }
            Self::Intelligence(IntelligenceCommand::Audit(args)) => {
                render(intelligence::audit::run(cx, args)?, output)
            }
            Self::History(args) => render(history::run(cx, args)?, output),
            Self::Conflicts { command: None } => render(conflicts::list(cx)?, output),
            Self::Conflicts { command: Some(ConflictsCommand::Resolve(args)) } => {
                render(conflicts::resolve(cx, args)?, output)
            }
            Self::Search(args) => render(search::run(cx, args)?, output),
            Self::Workspace(WorkspaceCommand::Members(args)) => {
                render(workspace::members::run(cx, args)?, output)
            }
            Self::Workspace(WorkspaceCommand::Status(args)) => {
                render(workspace::status::run(cx, args)?, output)
            }
            Self::Workspace(WorkspaceCommand::Promises(args)) => {
                render(workspace::promises::run(cx, args)?, output)
            }
            Self::Workspace(WorkspaceCommand::Backlog(args)) => {
                render(workspace::backlog::run(cx, args)?, output)
            }
            Self::Workspace(WorkspaceCommand::Search(args)) => {
                render(workspace::search::run(cx, args)?, output)
            }
            Self::Retro { command: None, .. } => render(retro::run(cx)?, output),
            Self::Retro { command: Some(RetroCommand::Feedback), .. } => render(retro::feedback(cx)?, output),
            Self::Handoff(args) => render(handoff::write::run(cx, args, cx.console.input())?, output),
            Self::Resume(args) => render(handoff::resume::run(cx, args)?, output),
        }
    }
}

impl RecommendationCommand {
    fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        use recommendation::{edit, evidence, list, moves, relate, show};
        match self {
            Self::Add(args) => render(edit::add(cx, args)?, output),
            Self::List(args) => render(list::run(cx, args)?, output),
            Self::Show(args) => render(show::run(cx, args)?, output),
            Self::Edit(args) => render(edit::edit(cx, args)?, output),
            Self::Promote(args) => render(moves::promote(cx, args)?, output),
            Self::Convert(args) => render(moves::convert(cx, args)?, output),
            Self::Archive(target) => render(moves::archive(cx, target)?, output),
            Self::Unarchive(target) => render(moves::unarchive(cx, target)?, output),
            Self::Relate(args) => render(relate::relate(cx, args)?, output),
            Self::Unrelate(args) => render(relate::unrelate(cx, args)?, output),
            Self::Evidence(EvidenceCommand::Add(args)) => render(evidence::add(cx, args)?, output),
            Self::Evidence(EvidenceCommand::Renew(args)) => {
                render(renew(cx, args, |each: &mut ledger::EvidenceEntry| &mut each.expires_at)?, output)
            }
        }
    }
}

impl AssumptionCommand {
    fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        let make = |target, wanted| render(transition::<ledger::Assumption>(cx, target, wanted)?, output);
        match self {
            Self::Add(args) => render(assumption::add(cx, args)?, output),
            Self::List(args) => render(assumption::list(cx, args)?, output),
            Self::Show(args) => render(assumption::show(cx, args)?, output),
            Self::Validate(target) => make(target, ledger::Assumption::VALIDATE),
            Self::Reject(target) => render(assumption::reject(cx, target)?, output),
            Self::Reopen(target) => make(target, ledger::Assumption::REOPEN),
        }
    }
}

impl DecisionCommand {
    fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Add(args) => render(decision::add(cx, args)?, output),
            Self::List(args) => render(decision::list(cx, args)?, output),
            Self::Show(args) => render(decision::show(cx, args)?, output),
            Self::Graph(args) => render(decision::graph(cx, args)?, output),
            Self::Supersede(args) => render(decision::supersede(cx, args)?, output),
            Self::Rescind(target) => render(decision::rescind(cx, target)?, output),
            Self::Reactivate(target) => render(decision::reactivate(cx, target)?, output),
        }
    }
}

impl KnowledgeCommand {
    fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        let make = |target, wanted| render(transition::<ledger::Knowledge>(cx, target, wanted)?, output);
        match self {
            Self::Add(args) => render(knowledge::add(cx, args)?, output),
            Self::List(args) => render(knowledge::list(cx, args)?, output),
            Self::Show(args) => render(knowledge::show(cx, args)?, output),
            Self::Renew(args) => {
                render(renew(cx, args, |each: &mut ledger::Knowledge| &mut each.expires_at)?, output)
            }
            Self::Retire(target) => make(target, ledger::Knowledge::RETIRE),
            Self::Restore(target) => make(target, ledger::Knowledge::RESTORE),
        }
    }
}

impl MilestoneCommand {
    fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Propose => render(milestone::propose(cx)?, output),
            Self::List(_) => render(milestone::list(cx)?, output),
            Self::Accept(target) => {
                render(milestone::accept_or_reopen(cx, target, ledger::Milestone::ACCEPT)?, output)
            }
            Self::Defer(target) => {
                render(transition::<ledger::Milestone>(cx, target, ledger::Milestone::DEFER)?, output)
            }
            Self::Reopen(target) => {
                render(milestone::accept_or_reopen(cx, target, ledger::Milestone::REOPEN)?, output)
            }
            Self::Premortem(args) => render(milestone::premortem(cx, args)?, output),
            Self::Export(args) => render(milestone::export::run(cx, args)?, output),
            Self::Status(target) => render(milestone::status::run(cx, target)?, output),
            Self::Close(args) => render(milestone::close(cx, args)?, output),
        }
    }
}
