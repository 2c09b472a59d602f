//! Commands on milestones.

pub mod export;
pub mod status;

use schemars::JsonSchema;
use serde::Serialize;

use super::{EntryArgs, push_unique, status_message};
use crate::backlog::ledger::premortem::BY_HAND;
use crate::backlog::ledger::{
    Assumption, EntryId, Ledger, Lifecycle, Milestone, MilestoneStatus, Transition, milestone, premortem,
};
use crate::base::error::Result;
use crate::base::report;
use crate::base::report::{Report, Text, count, one_line};
use crate::commands::args::text::non_blank;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;

/// The report of `milestone list`, `propose` and `premortem` gives all milestones.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MilestoneList {
    schema_version: u32,
    milestones: Vec<Milestone>,
    /// Which milestones the text shows. The JSON always has all of them.
    #[serde(skip)]
    selection: MilestoneSelection,
}

enum MilestoneSelection {
    All,
    Proposed,
    One(Box<Milestone>),
}

impl MilestoneList {
    fn of(ledger: &Ledger, selection: MilestoneSelection) -> Result<Self> {
        let mut milestones = ledger.all::<Milestone>()?;
        milestones
            .sort_by_cached_key(|each| (each.status == MilestoneStatus::Proposed).then(|| each.id.clone()));
        Ok(Self { schema_version: 1, milestones, selection })
    }
}

pub fn list(cx: &Context) -> Result<MilestoneList> {
    cx.reading(|ledger| MilestoneList::of(ledger, MilestoneSelection::All))
}

pub fn propose(cx: &Context) -> Result<MilestoneList> {
    let dropped = cx.revising("milestone propose", |revision| {
        let existing = revision.all::<Milestone>()?;
        let mut proposed = milestone::propose(&revision.recommendations()?, &existing);
        for each in &mut proposed {
            if existing.iter().any(|old| old.id == each.id) {
                revision.put(each)?;
            } else {
                revision.put_keeping_time(each)?;
            }
        }
        let is_dropped = |old: &Milestone| {
            old.status == MilestoneStatus::Proposed && proposed.iter().all(|each| each.id != old.id)
        };
        let dropped: Vec<_> = existing.into_iter().filter(is_dropped).collect();
        for old in &dropped {
            revision.remove(old);
        }
        revision.subject =
            format!("milestone propose: {} proposed, {} dropped", proposed.len(), dropped.len());
        Ok(dropped)
    })?;
    for old in dropped.iter().filter(|old| old.pre_mortem.by_hand().next().is_some()) {
        cx.console.warn(&format!(
            "{0} has no ready member left, and is dropped; `git cadence history {0}` keeps its notes",
            old.id
        ));
    }
    cx.reading(|ledger| MilestoneList::of(ledger, MilestoneSelection::Proposed))
}

/// Accepts or reopens a milestone. Both require that no other milestone has taken any of its members.
pub fn accept_or_reopen(
    cx: &Context,
    target: EntryArgs,
    wanted: Transition<MilestoneStatus>,
) -> Result<ChangedEntry<Milestone>> {
    cx.amend_entry(wanted.verb, &target.id, |revision, entry: &mut Milestone| {
        entry.make(&wanted)?;
        entry.refuse_shared_members(&revision.all()?).map(|()| status_message(entry))
    })
}

#[derive(clap::Args, Debug)]
pub struct MilestoneCloseArgs {
    #[command(flatten)]
    target: EntryArgs,
    /// Where it shipped: a pull request, a tag or a commit
    #[arg(long = "ref", value_name = "TEXT", value_parser = non_blank, allow_hyphen_values = true)]
    reference: Option<String>,
}

pub fn close(cx: &Context, args: MilestoneCloseArgs) -> Result<ChangedEntry<Milestone>> {
    cx.amend_entry("close", &args.target.id, |revision, entry: &mut Milestone| {
        entry.make(&Milestone::CLOSE)?;
        entry.closed_ref.clone_from(&args.reference);
        let all = revision.recommendations()?;
        let is_done = |id: &EntryId| all.iter().any(|each| each.id == *id && each.is_done());
        let unshipped = report::list(entry.recommendation_ids.iter().filter(|id| !is_done(id)));
        Ok(if unshipped.is_empty() {
            status_message(entry)
        } else {
            format!("is now closed, with members that have not shipped: {unshipped}")
        })
    })
}

#[derive(clap::Args, Debug)]
pub struct PremortemArgs {
    #[command(flatten)]
    target: EntryArgs,
    /// Something that the milestone leaves out
    #[arg(long, value_name = "TEXT", num_args = 1.., value_parser = non_blank)]
    add_out_of_scope: Vec<String>,
    /// A way in which it could fail
    #[arg(long, value_name = "TEXT", num_args = 1.., value_parser = non_blank)]
    add_likely_failure_mode: Vec<String>,
    /// Something that it needs and does not say
    #[arg(long, value_name = "TEXT", num_args = 1.., value_parser = non_blank)]
    add_hidden_dependency: Vec<String>,
}

pub fn premortem(cx: &Context, args: PremortemArgs) -> Result<MilestoneList> {
    let changed = cx.amend_entry("premortem", &args.target.id, |revision, entry: &mut Milestone| {
        if !Milestone::DEFER.from.contains(&entry.status) {
            return Err(entry.refusal("reassess"));
        }
        let notes = &mut entry.pre_mortem;
        for (list, added, mark) in [
            (&mut notes.out_of_scope, &args.add_out_of_scope, ""),
            (&mut notes.likely_failure_modes, &args.add_likely_failure_mode, BY_HAND),
            (&mut notes.hidden_dependencies, &args.add_hidden_dependency, BY_HAND),
        ] {
            for text in added {
                push_unique(list, format!("{mark}{}", revision.redacted(text)));
            }
        }
        let (all, assumptions, mut ids) =
            (revision.recommendations()?, revision.all::<Assumption>()?, entry.recommendation_ids.clone());
        ids.sort();
        let found = |id: &EntryId| all.iter().find(|each| each.id == *id);
        let members: Vec<_> = ids.iter().filter_map(found).filter(|each| each.is_live()).collect();
        notes.refresh(
            &members,
            ids.iter().flat_map(|id| premortem::warnings(id, found(id), &assumptions)).collect(),
        );
        Ok(String::new())
    })?;
    cx.reading(|ledger| MilestoneList::of(ledger, MilestoneSelection::One(changed.entry.into())))
}

fn write_milestone(out: &mut Text, each: &Milestone) {
    out.line(format!("# {}: {}\n", each.id, one_line(&each.name)));
    out.field("status", each.status);
    out.field("objective", &each.objective);
    out.field("members", report::list(&each.recommendation_ids));
    out.section("Likely failure modes", &each.pre_mortem.likely_failure_modes);
    out.section("Hidden dependencies", &each.pre_mortem.hidden_dependencies);
    out.section("Risks of docs going out of date", &each.pre_mortem.drift_risks);
    out.section("Out of scope", &each.pre_mortem.out_of_scope);
}

impl Report for MilestoneList {
    fn text(&self, out: &mut Text) {
        match &self.selection {
            MilestoneSelection::One(each) => write_milestone(out, each),
            MilestoneSelection::All if self.milestones.is_empty() => out.line("No milestones recorded."),
            MilestoneSelection::All => {
                for each in &self.milestones {
                    out.line(format!(
                        "{}  {}  {}  {}",
                        each.id,
                        each.status,
                        count(each.recommendation_ids.len(), "member"),
                        one_line(&each.name)
                    ));
                }
            }
            MilestoneSelection::Proposed => {
                let proposed: Vec<_> =
                    self.milestones.iter().filter(|each| each.status == MilestoneStatus::Proposed).collect();
                for each in &proposed {
                    write_milestone(out, each);
                    out.line("");
                }
                match proposed.first() {
                    Some(first) => out.next(format!("milestone accept {}", first.id)),
                    None => out.line("There is nothing to propose: no free recommendation is accepted and ready for a milestone."),
                }
            }
        }
    }
}
