//! `findings list`, `diff` and `waive`: what reviewers found in a slice, and how that changed between rounds.

pub mod value;

use serde::Serialize;

use super::args::expiry::Expiry;
use super::args::text::non_blank;
use crate::backlog::ledger::{EntryFields, EntryId, WaiverEntry};
use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, Tone, count, one_line, short_list};
use crate::base::time::VerbatimTime;
use crate::commands::args::slice::SliceArgs;
use crate::model::project::Project;
use crate::model::record::Record;
use crate::model::review::{ReviewFinding, ReviewKind, ReviewRounds};
use crate::model::state::Loop;
use crate::workflow::{Context, reviews};

#[derive(clap::Args, Debug)]
pub struct FindingListArgs {
    #[command(flatten)]
    slice: SliceArgs,
    /// One review alone
    #[arg(long)]
    gate: Option<ReviewKind>,
}

#[derive(clap::Args, Debug)]
pub struct CompareArgs {
    #[command(flatten)]
    of: FindingListArgs,
    /// The earlier round, counted from 1 [default: the one before --to]
    #[arg(long, value_name = "ROUND")]
    from: Option<usize>,
    /// The later round [default: the last]
    #[arg(long, value_name = "ROUND")]
    to: Option<usize>,
}

#[derive(clap::Args, Debug)]
pub struct WaiveArgs {
    /// The finding's id, or any start of it that no other has
    id: String,
    #[command(flatten)]
    slice: SliceArgs,
    /// Why it is acceptable for now
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    reason: String,
    /// When it refuses again: a date, or a number of days such as 30d
    #[arg(long, visible_alias = "until", alias = "expiry", value_name = "WHEN", value_parser = expiry)]
    expires: VerbatimTime,
}

fn expiry(text: &str) -> Result<VerbatimTime> {
    let given = text.parse::<Expiry>().ok().and_then(|expiry| expiry.0);
    given.ok_or_else(|| {
        Error::new("give a date in the future, such as 2027-01-31, or a number of days such as 30d")
    })
}

/// Returns the slice that was named, or else the current one, with its review rounds.
fn slice_and_rounds(project: &Project, here: &Loop, args: &SliceArgs) -> Result<(Slice, ReviewRounds)> {
    let spec = here.spec.as_ref().or(here.specified.as_ref()).map(|spec| &spec.slice);
    let slice = match here.active_slice().or(spec) {
        Some(slice) if args.phase.is_none() => slice.clone(),
        _ => args.or_last(project, here)?,
    };
    let rounds = match here.state.steps_of(&slice) {
        [] if spec != Some(&slice) => {
            Record::current(project, &slice)?.proof.map(|proof| ReviewRounds::among(&proof.steps))
        }
        steps => Some(ReviewRounds::among(steps)),
    };
    let imported = || {
        Error::new(format!("{slice} was imported, and has no rounds"))
            .hint("`git cadence summary render` shows its findings")
    };
    rounds.ok_or_else(imported).map(|rounds| (slice, rounds))
}

/// Returns the findings of each round, for each review that produces findings and has answered at least once.
fn findings_by_round(
    rounds: &ReviewRounds,
    only: Option<ReviewKind>,
) -> impl Iterator<Item = (ReviewKind, Vec<&[ReviewFinding]>)> {
    let wanted = move |kind: &ReviewKind| {
        !matches!(kind, ReviewKind::Deep | ReviewKind::Task) && only.is_none_or(|only| only == *kind)
    };
    let history = |kind| (kind, rounds.answered(kind).map(|(_, round)| round.findings()).collect::<Vec<_>>());
    ReviewKind::ALL.iter().copied().filter(wanted).map(history).filter(|(_, history)| !history.is_empty())
}

/// The report of `findings list` gives the findings of each review's latest round.
#[derive(Serialize)]
pub struct FindingList {
    #[serde(flatten)]
    slice: Slice,
    findings: Vec<FindingRow>,
}

#[derive(Serialize)]
struct FindingRow {
    gate: ReviewKind,
    round: usize,
    #[serde(flatten)]
    finding: ReviewFinding,
    disposition: &'static str,
    waiver: Option<WaiverEntry>,
}

pub fn list(cx: &Context, args: FindingListArgs) -> Result<FindingList> {
    let (project, here) = cx.open()?;
    let ((slice, rounds), waivers) =
        (slice_and_rounds(&project, &here, &args.slice)?, reviews::waivers_in_force(&project)?);
    let mut findings = Vec::new();
    for (gate, history) in findings_by_round(&rounds, args.gate) {
        findings.extend(history.last().copied().into_iter().flatten().map(|finding| {
            let waiver = waivers.get(&finding.id).cloned();
            let disposition = if waiver.is_some() { "waived" } else { "open" };
            FindingRow { gate, round: history.len(), finding: finding.clone(), disposition, waiver }
        }));
    }
    Ok(FindingList { slice, findings })
}

impl Report for FindingList {
    fn text(&self, out: &mut Text) {
        if self.findings.is_empty() {
            return out.line(format!("{} has no open finding.", self.slice));
        }
        for review in self.findings.chunk_by(|a, b| a.gate == b.gate) {
            out.line(format!("{} of {}, round {}", review[0].gate, self.slice, review[0].round));
            for FindingRow { finding, waiver, .. } in review {
                out.line(format!("  {finding}"));
                let anchor = finding.anchor.iter().filter_map(|anchor| {
                    Some(format!("concerns {} ({})", anchor.r#ref.as_ref()?, anchor.tier))
                });
                let edit = finding.suggested_edit.iter().map(|edit| format!("suggested: {edit}"));
                let waived = waiver
                    .iter()
                    .map(|each| format!("waived until {}: {}", each.expires_at.at.date(), each.reason));
                for note in anchor.chain(edit).chain(waived) {
                    out.toned(Tone::Faint, format!("    {}", one_line(&note)));
                }
            }
        }
    }
}

/// The report of `findings diff` says how each review's findings changed between two rounds.
#[derive(Serialize)]
pub struct FindingsDiffReport {
    #[serde(flatten)]
    slice: Slice,
    reviews: Vec<FindingChange>,
}

#[derive(Serialize)]
struct FindingChange {
    gate: ReviewKind,
    /// The earlier round's number, where 0 means the time before the first round.
    from: usize,
    to: usize,
    carried: Vec<ReviewFinding>,
    added: Vec<ReviewFinding>,
    resolved: Vec<ReviewFinding>,
}

pub fn diff(cx: &Context, args: CompareArgs) -> Result<FindingsDiffReport> {
    let (project, here) = cx.open()?;
    let (slice, rounds) = slice_and_rounds(&project, &here, &args.of.slice)?;
    let compare = |(gate, history): (ReviewKind, Vec<&[ReviewFinding]>)| {
        let to = args.to.unwrap_or(history.len());
        let from = args.from.unwrap_or(to.saturating_sub(1));
        let round = |number: usize| match number.checked_sub(1) {
            None => Ok(&[][..]),
            Some(at) => history.get(at).copied().ok_or_else(|| {
                Error::new(format!(
                    "{gate} of {slice} has {}, so none is number {number}",
                    count(history.len(), "round")
                ))
                .hint("--gate picks one review")
            }),
        };
        let (before, after) = (round(from)?, round(to)?);
        let is_in =
            |all: &[ReviewFinding], finding: &ReviewFinding| all.iter().any(|each| each.id == finding.id);
        let (carried, added) = after.iter().cloned().partition(|each| is_in(before, each));
        let resolved = before.iter().filter(|each| !is_in(after, each)).cloned().collect();
        Ok(FindingChange { gate, from, to, carried, added, resolved })
    };
    let reviews = findings_by_round(&rounds, args.of.gate).map(compare).collect::<Result<_>>()?;
    Ok(FindingsDiffReport { slice, reviews })
}

impl Report for FindingsDiffReport {
    fn text(&self, out: &mut Text) {
        if self.reviews.is_empty() {
            out.line(format!("{} has had no such review.", self.slice));
        }
        for FindingChange { gate, from, to, carried, added, resolved } in &self.reviews {
            let span = if *from == 0 { format!("round {to}") } else { format!("from round {from} to {to}") };
            let tally =
                format!("{} carried, {} added, {} resolved", carried.len(), added.len(), resolved.len());
            out.line(format!("{gate} of {}, {span}: {tally}", self.slice));
            for (word, findings) in [("carried", carried), ("added", added), ("resolved", resolved)] {
                for finding in findings {
                    out.line(format!("  {word:<9}{finding}"));
                }
            }
        }
    }
}

pub fn waive(cx: &Context, args: WaiveArgs) -> Result<WaiverEntry> {
    let (project, here) = cx.open()?;
    cx.entitled(&project, "waiving a finding")?;
    let ((slice, rounds), typed) =
        (slice_and_rounds(&project, &here, &args.slice)?, args.id.trim().to_lowercase());
    let all = rounds
        .0
        .iter()
        .rev()
        .flat_map(|(_, round)| round.findings().iter().map(|finding| (round.kind, finding)));
    let mut matching: Vec<_> =
        all.filter(|(_, finding)| !typed.is_empty() && finding.id.0.starts_with(&typed)).collect();
    matching.sort_by_key(|(_, finding)| &finding.id);
    matching.dedup_by_key(|(_, finding)| &finding.id);
    let (kind, finding) = match matching[..] {
        [only] => only,
        [] => {
            return Err(Error::new(format!("{slice} has no finding `{typed}`"))
                .hint("`git cadence findings list` shows them"));
        }
        _ => {
            let ids: Vec<_> = matching.iter().map(|(_, finding)| finding.id.short()).collect();
            return Err(
                Error::new(format!("`{typed}` could mean {}", short_list(&ids))).hint("give more of the id")
            );
        }
    };
    if project.config.seals(kind.gate()) {
        return Err(Error::new(format!("{kind} is sealed in gates.sealed, so no waiver goes past it"))
            .hint("fix what it found"));
    }
    cx.revising_in(&project, "findings waive", |revision| {
        let (id, now) = (EntryId(finding.id.0.clone()), revision.time());
        let expires_at = Some(args.expires.clone()).filter(|expiry| *expiry > now).ok_or_else(|| {
            Error::new("a waiver needs an expiry date in the future")
                .hint("give --expires a later date, or days such as 30d")
        })?;
        let known = revision.get::<WaiverEntry>(&id)?;
        let (created_at, unknown) =
            known.map_or((now.clone(), EntryFields::new()), |known| (known.created_at, known.unknown));
        let (reason, by) = (args.reason.clone(), project.actor()?);
        let mut waiver = WaiverEntry {
            id,
            finding: finding.to_string(),
            reason,
            by,
            created_at,
            updated_at: now,
            expires_at,
            unknown,
        };
        revision.subject = format!("findings waive {}", finding.id.short());
        revision.put(&mut waiver).map(|()| waiver)
    })
}

impl Report for WaiverEntry {
    fn text(&self, out: &mut Text) {
        out.good(format!("Waived until {}: {}", self.expires_at.at.date(), self.finding));
        out.line("A record that rests on it will list it as a bypass.");
    }
}
