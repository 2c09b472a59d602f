//! The commands on ledgers and handoffs, and which function each one calls.

use clap::Subcommand;

use super::grammar::{Output, Rendered, render};
use crate::backlog::ledger;
use crate::base::error::Result;
use crate::commands::args::format::Format;
use crate::commands::history::hotspots;
use crate::commands::ledger::{
    Renewal, Shown, Target, assumption, backlog, conflicts, context, decision, history, inspect,
    intelligence, knowledge, milestone, recommend, recommendation, renew, transition,
};
use crate::commands::{handoff, retro, search};
use crate::workflow::Context;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Ledgers {
    /// Keep what might be done
    #[command(subcommand)]
    Recommendation(Recommendation),
    /// Keep what a recommendation takes for granted
    #[command(subcommand)]
    Assumption(Assumption),
    /// Keep what was decided, and why
    #[command(subcommand)]
    Decision(Decision),
    /// Keep lasting notes about paths
    #[command(subcommand)]
    Knowledge(Knowledge),
    /// Group recommendations that are to ship together
    #[command(subcommand)]
    Milestone(Milestone),
    /// Rank the recommendations, and say what to do next
    Recommend(recommend::Args),
    /// See what can start, what is blocked, and what can run at once
    #[command(subcommand)]
    Backlog(Backlog),
    /// Print what an agent or a reviewer should know, within a size limit
    Context(context::Args),
    /// Show the project at a glance
    Inspect(hotspots::Args),
    /// Count, audit and mend the ledgers
    #[command(subcommand)]
    Intelligence(Intelligence),
    /// Show who changed what in a ledger entry, and when
    History(Shown),
    /// List the fields that two clones changed differently
    Conflicts {
        #[command(subcommand)]
        command: Option<Conflicts>,
    },
    /// Find a phrase in the ledgers, plans, records and handoffs
    Search(search::Args),
    /// Sum up the friction that settles have noted
    Retro {
        #[command(flatten)]
        format: Format,
        #[command(subcommand)]
        command: Option<Retro>,
    },
    /// Store what the next sitting needs, with the open slice's progress
    Handoff(handoff::write::Args),
    /// Pick up from this branch's newest handoff
    Resume(handoff::resume::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Recommendation {
    /// Add one
    Add(recommendation::edit::Add),
    /// List them, oldest first
    List(recommendation::list::Args),
    /// Show one, with its evidence, assumptions, decisions and relations
    Show(recommendation::show::Args),
    /// Change its text, scores, files or links
    Edit(recommendation::edit::Edit),
    /// Change its status or its readiness
    Promote(recommendation::moves::Promote),
    /// Say which phase carries it out
    Convert(recommendation::moves::Convert),
    /// Put it aside
    Archive(Target),
    /// Bring it back
    Unarchive(Target),
    /// Say that one depends on, blocks, is part of or duplicates another
    Relate(recommendation::relate::Args),
    /// Take such a relation away
    Unrelate(recommendation::relate::Args),
    /// What shows the need for it
    #[command(subcommand)]
    Evidence(Evidence),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Evidence {
    /// Add a note to a recommendation
    Add(recommendation::evidence::Add),
    /// Change when a note expires
    Renew(Renewal),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Assumption {
    /// Add one
    Add(assumption::Add),
    /// List them, oldest first
    List(assumption::List),
    /// Show one
    Show(Shown),
    /// It holds
    Validate(Target),
    /// It does not hold, which contradicts its recommendation
    Reject(Target),
    /// It is in question again
    Reopen(Target),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Decision {
    /// Add one
    Add(decision::Add),
    /// List them, oldest first
    List(decision::List),
    /// Show one
    Show(Shown),
    /// Show what it replaced, and what replaced it
    Graph(Shown),
    /// Another decision replaces it
    Supersede(decision::Supersede),
    /// It is withdrawn, so its recommendation needs another look
    Rescind(Target),
    /// It stands again
    Reactivate(Target),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Knowledge {
    /// Add a note
    Add(knowledge::Add),
    /// List them, oldest first
    List(knowledge::List),
    /// Show one
    Show(Shown),
    /// Change when it expires
    Renew(Renewal),
    /// It holds no more
    Retire(Target),
    /// It holds again
    Restore(Target),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Milestone {
    /// Make milestones of the recommendations that are accepted and ready
    Propose,
    /// List them
    List(Format),
    /// Commit to a proposed one
    Accept(Target),
    /// Put one off
    Defer(Target),
    /// Propose a deferred one again
    Reopen(Target),
    /// Work out how it could fail, and add your own worries
    Premortem(milestone::Premortem),
    /// Print a spec for an accepted one
    Export(milestone::export::Args),
    /// Show where each member's phase stands
    Status(Target),
    /// Finish an exported one
    Close(milestone::Close),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Backlog {
    /// What can start now, best first
    Ready(Format),
    /// What cannot, by what it waits for
    Blocked(Format),
    /// What can run at once, from dependencies and files
    Waves(backlog::WavesArgs),
    /// Everything live, by where it stands
    Board(Format),
    /// Draw the relations
    Graph(backlog::GraphArgs),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Intelligence {
    /// Make the lists of links right
    Reconcile,
    /// Count the entries
    Stats(intelligence::stats::Args),
    /// Find links that lead nowhere, cycles, and what has expired
    Audit(intelligence::audit::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Conflicts {
    /// Keep one of the writes
    Resolve(conflicts::Resolve),
}

#[derive(Subcommand)]
pub enum Retro {
    /// Add recurring friction as evidence to the recommendations that it concerns
    Feedback,
}

impl Ledgers {
    pub fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Recommendation(command) => command.run(cx, output),
            Self::Assumption(command) => command.run(cx, output),
            Self::Decision(command) => command.run(cx, output),
            Self::Knowledge(command) => command.run(cx, output),
            Self::Milestone(command) => command.run(cx, output),
            Self::Recommend(args) => render(recommend::run(cx, args)?, output),
            Self::Backlog(Backlog::Ready(_)) => render(backlog::ready(cx)?, output),
            Self::Backlog(Backlog::Blocked(_)) => render(backlog::blocked(cx)?, output),
            Self::Backlog(Backlog::Waves(args)) => render(backlog::waves(cx, args)?, output),
            Self::Backlog(Backlog::Board(_)) => render(backlog::board(cx)?, output),
            Self::Backlog(Backlog::Graph(args)) => render(backlog::graph(cx, args)?, output),
            Self::Context(args) => render(context::run(cx, args)?, output),
            Self::Inspect(args) if args.history => render(hotspots::run(cx, args)?, output),
            Self::Inspect(_) => render(inspect::run(cx)?, output),
            Self::Intelligence(Intelligence::Reconcile) => render(intelligence::reconcile::run(cx)?, output),
            Self::Intelligence(Intelligence::Stats(args)) => {
                render(intelligence::stats::run(cx, args)?, output)
            }
            Self::Intelligence(Intelligence::Audit(args)) => {
                render(intelligence::audit::run(cx, args)?, output)
            }
            Self::History(args) => render(history::run(cx, args)?, output),
            Self::Conflicts { command: None } => render(conflicts::list(cx)?, output),
            Self::Conflicts { command: Some(Conflicts::Resolve(args)) } => {
                render(conflicts::resolve(cx, args)?, output)
            }
            Self::Search(args) => render(search::run(cx, args)?, output),
            Self::Retro { command: None, .. } => render(retro::run(cx)?, output),
            Self::Retro { command: Some(Retro::Feedback), .. } => render(retro::feedback(cx)?, output),
            Self::Handoff(args) => render(handoff::write::run(cx, args, cx.console.input())?, output),
            Self::Resume(args) => render(handoff::resume::run(cx, args)?, output),
        }
    }
}

impl Recommendation {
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
            Self::Evidence(Evidence::Add(args)) => render(evidence::add(cx, args)?, output),
            Self::Evidence(Evidence::Renew(args)) => {
                render(renew(cx, args, |each: &mut ledger::EvidenceEntry| &mut each.expires_at)?, output)
            }
        }
    }
}

impl Assumption {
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

impl Decision {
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

impl Knowledge {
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

impl Milestone {
    fn run(self, cx: &Context, output: Output) -> Result<Rendered> {
        match self {
            Self::Propose => render(milestone::propose(cx)?, output),
            Self::List(_) => render(milestone::list(cx)?, output),
            Self::Accept(target) => {
                render(milestone::take_up(cx, target, ledger::Milestone::ACCEPT)?, output)
            }
            Self::Defer(target) => {
                render(transition::<ledger::Milestone>(cx, target, ledger::Milestone::DEFER)?, output)
            }
            Self::Reopen(target) => {
                render(milestone::take_up(cx, target, ledger::Milestone::REOPEN)?, output)
            }
            Self::Premortem(args) => render(milestone::premortem(cx, args)?, output),
            Self::Export(args) => render(milestone::export::run(cx, args)?, output),
            Self::Status(target) => render(milestone::status::run(cx, target)?, output),
            Self::Close(args) => render(milestone::close(cx, args)?, output),
        }
    }
}
