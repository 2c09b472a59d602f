//! `resume`: shows the newest handoff of this branch, and what has changed since.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::adopt::{AdoptedSlice, adopt};
use super::upstream::UpstreamStatus;
use crate::agents::handoff;
use crate::agents::handoff::Handoff;
use crate::base::choice::choice;
use crate::base::console::Prompting;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text, Tone, count, list};
use crate::base::time::Time;
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopPosition};
use crate::storage::store::FETCH;
use crate::workflow::Context;
use crate::workflow::backlog::context_packet::{ContextPacket, ContextScope, DEFAULT_MAX_BYTES};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The whole handoff, and the context as it is now [default: if the loop has moved since]
    #[arg(long, conflicts_with = "brief")]
    full: bool,
    /// Only its main sections
    #[arg(long)]
    brief: bool,
    /// List the newest handoff of each branch, and resume none
    #[arg(long, group = "which", conflicts_with = "adopt")]
    list: bool,
    /// The one with this number in that list
    #[arg(long, value_name = "N", group = "which")]
    pick: Option<usize>,
    /// The one with this path or file name
    #[arg(long, group = "which")]
    path: Option<String>,
    /// Look at this branch alone
    #[arg(long, group = "which")]
    local: bool,
    /// Do not fetch to see whether the branch has moved on
    #[arg(long)]
    offline: bool,
    /// Carry on the slice that it handed off, with its approval and finished tasks
    #[arg(long)]
    adopt: bool,
}

choice! {
    /// A handoff's source is this worktree, another worktree, or a branch that no worktree has checked out.
    HandoffSource { Local = "local", Sibling = "sibling", Branch = "branch" }
}

choice! {
    /// A resume mode says whether the whole handoff is shown or only its main sections.
    ResumeMode { Full = "full", Brief = "brief" }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HandoffCandidate {
    path: String,
    file_name: String,
    source: HandoffSource,
    worktree_path: Option<PathBuf>,
    worktree_branch: Option<String>,
    generated_at: Option<Time>,
    label: Option<String>,
    loop_position: Option<String>,
    active_phase: Option<String>,
    live_loop_position: Option<LoopPosition>,
}

/// The report of `resume` gives one handoff, or a list of handoffs to pick from.
#[derive(Serialize, JsonSchema)]
pub struct ResumeReport {
    found: bool,
    #[serde(flatten)]
    resumed: Option<ResumedHandoff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    candidates: Option<Vec<HandoffCandidate>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ResumedHandoff {
    handoff_path: String,
    generated_at: Option<Time>,
    doc: String,
    #[schemars(with = "Option<crate::backlog::ledger::EntryFields>")]
    context: Option<ContextPacket>,
    drift: Option<LoopDrift>,
    mode: ResumeMode,
    unfilled: Vec<String>,
    /// The sections that a brief `doc` leaves out.
    omitted: Vec<String>,
    remote: Option<UpstreamStatus>,
    picked: HandoffCandidate,
    /// Whether the handoff carries a slice that this worktree does not have open.
    adoptable: bool,
    adopted: Option<AdoptedSlice>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LoopDrift {
    doc_loop_position: String,
    live_loop_position: LoopPosition,
}

pub fn run(cx: &Context, args: Args) -> Result<ResumeReport> {
    let project = cx.project()?;
    let (settings, branch) = (&project.config.resume, handoff::branch_name(project.repo.branch()?));
    let all = cx.reading_in(&project, |ledger| Handoff::all(ledger.view))?;
    let local = Handoff::newest_for(&all, &branch);
    let mut offered = Vec::from_iter(local);
    if settings.cross_worktree && !args.local {
        for candidate in &all {
            let is_new = |own: &str| own != branch && offered.iter().all(|known| known.branch() != Some(own));
            if candidate.branch().is_some_and(is_new) {
                offered.push(candidate);
            }
        }
    }
    let siblings = if all.iter().any(|each| each.branch().is_some_and(|own| own != branch)) {
        project.siblings()?
    } else {
        Vec::new()
    };
    let describe = |each: &Handoff| HandoffCandidate::of(&project, &siblings, each);
    let menu =
        || offered.iter().map(|each| describe(each)).collect::<Result<Vec<_>>>().map(ResumeReport::listing);

    let is_named = |each: &&Handoff, path: &str| {
        path == project.store().address(&each.path) || path.rsplit('/').next() == Some(each.name())
    };
    let numbered = |number: usize| offered.get(number.checked_sub(1)?).copied();
    let requested = args
        .pick
        .map(numbered)
        .or(args.path.as_ref().map(|path| all.iter().find(|each| is_named(each, path))));
    let others = offered.len() - usize::from(local.is_some());
    let chosen = match requested {
        _ if args.list => return menu(),
        Some(Some(found)) => Some(found),
        Some(None) if args.adopt => {
            return Err(Error::new("no handoff matches what was asked for")
                .hint("`git cadence resume --list` lists them")
                .hint(format!("`{FETCH}` brings those of other clones")));
        }
        None if others > 0 && settings.auto_list => {
            if cx.console.prompting() != Prompting::Available {
                return menu();
            }
            let menu = menu()?;
            cx.console.tell(|out| out.aside(|out| menu.text(out)));
            let parse_answer = |answer: &str| {
                if answer == "q" { Some(None) } else { numbered(answer.parse().ok()?).map(Some) }
            };
            let Some(picked) = cx.console.choose("Which one? (q for none)", parse_answer)?.flatten() else {
                return Ok(menu);
            };
            Some(picked)
        }
        _ => {
            if requested.is_some() {
                cx.console.warn("no handoff matches what was asked for, so this branch's own is used");
            }
            if others > 0 {
                cx.console.warn(&format!(
                    "other branches have {}; `git cadence resume --list` lists them",
                    count(others, "handoff")
                ));
            }
            local
        }
    };
    match chosen {
        Some(chosen) => Ok(ResumeReport {
            found: true,
            resumed: Some(resume_handoff(cx, &project, chosen, describe(chosen)?, &args)?),
            candidates: None,
        }),
        None if args.adopt => Err(Error::new(format!("{branch} has no handoff to adopt"))
            .hint(format!("`{FETCH}` brings those of other clones"))),
        None => Ok(ResumeReport { found: false, resumed: None, candidates: None }),
    }
}

fn resume_handoff(
    cx: &Context,
    project: &Project,
    chosen: &Handoff,
    picked: HandoffCandidate,
    args: &Args,
) -> Result<ResumedHandoff> {
    let carried = chosen.carried(project.store().view()?)?;
    let slice = carried.as_ref().map(|carried| carried.open.slice.clone());
    let none_open =
        || Error::new(format!("no slice was open at {}, so there is nothing to adopt", chosen.name()));
    let adopted = args.adopt.then(|| adopt(project, carried.ok_or_else(none_open)?)).transpose()?;

    let here = Loop::read(project)?;
    let is_ours = picked.source == HandoffSource::Local || adopted.is_some();
    let live = if is_ours { Some(here.position()) } else { picked.live_loop_position };
    let moved = picked.loop_position.clone().zip(live).filter(|(then, now)| then != now.as_str());
    let drift = moved
        .map(|(doc_loop_position, live_loop_position)| LoopDrift { doc_loop_position, live_loop_position });
    let mode = if args.full || drift.is_some() && !args.brief { ResumeMode::Full } else { ResumeMode::Brief };
    let brief = if mode == ResumeMode::Brief { chosen.document.brief() } else { None };
    let (doc, omitted) = brief.unwrap_or_else(|| (chosen.text.replace("\r\n", "\n"), Vec::new()));
    let unopened = slice.filter(|slice| is_ours && here.state.find(slice).is_none());
    let plan = unopened.as_ref().map(|slice| project.read(&slice.plan_path())).transpose()?;
    Ok(ResumedHandoff {
        handoff_path: picked.path.clone(),
        generated_at: chosen.at,
        doc,
        context: (is_ours && mode == ResumeMode::Full)
            .then(|| ContextPacket::of(cx, Some(project), ContextScope::Handoff, DEFAULT_MAX_BYTES))
            .transpose()?,
        drift,
        mode,
        unfilled: chosen.document.unfilled(),
        omitted,
        remote: (project.config.resume.remote_check && !args.offline)
            .then(|| UpstreamStatus::fetch(&project.repo))
            .transpose()?,
        adoptable: plan.is_some_and(|text| text.is_none_or(|text| !Frontmatter::read(&text).is_closed())),
        picked,
        adopted,
    })
}

impl HandoffCandidate {
    fn of(project: &Project, siblings: &[Project], handoff: &Handoff) -> Result<Self> {
        let mut place = None;
        for (source, worktree) in [(HandoffSource::Local, project)]
            .into_iter()
            .chain(siblings.iter().map(|sibling| (HandoffSource::Sibling, sibling)))
        {
            let branch = handoff::branch_name(worktree.repo.branch()?);
            if place.is_none() && handoff.branch().is_none_or(|own| own == branch) {
                place = Some((source, worktree));
            }
        }
        let key = |name| handoff.document.key(name).map(str::to_owned);
        Ok(Self {
            path: project.store().address(&handoff.path),
            file_name: handoff.name().into(),
            source: place.map_or(HandoffSource::Branch, |(source, _)| source),
            worktree_path: place.map(|(_, worktree)| worktree.repo.root.clone()),
            worktree_branch: key("branch").or(key("git_branch")),
            generated_at: handoff.at,
            label: key("label"),
            loop_position: key("loop_position"),
            active_phase: key("active_phase"),
            live_loop_position: place
                .map(|(_, worktree)| Loop::read(worktree).map(|there| there.position()))
                .transpose()?,
        })
    }
}

impl ResumeReport {
    fn listing(candidates: Vec<HandoffCandidate>) -> Self {
        Self { found: false, resumed: None, candidates: Some(candidates) }
    }
}

impl Report for ResumeReport {
    fn text(&self, out: &mut Text) {
        match (&self.resumed, self.candidates.as_deref()) {
            (Some(resumed), _) => resumed.text(out),
            (_, Some(candidates @ [_, ..])) => {
                for (number, each) in (1..).zip(candidates) {
                    let place = each.worktree_path.as_ref().map(|path| path.display());
                    let facts = [
                        list(&each.worktree_branch),
                        list(&each.label),
                        list(&each.loop_position),
                        list(each.generated_at),
                        list(place),
                    ];
                    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
                    out.line(format!("{number}. [{}] {}", each.source, facts.join("  ")));
                }
            }
            _ => out.line(format!(
                "No handoff was found. `git cadence handoff` writes one, and `{FETCH}` brings those that other clones have synced."
            )),
        }
    }
}

impl ResumedHandoff {
    fn text(&self, out: &mut Text) {
        match &self.remote {
            Some(UpstreamStatus { behind: Some(behind @ 1..), name: Some(name), .. }) => out.warn(format!(
                "{name} has {} that HEAD lacks, so this handoff may be out of date; see `git log --oneline HEAD..@{{u}}`",
                count(*behind, "commit")
            )),
            Some(UpstreamStatus { reason: Some(reason), .. }) => {
                out.aside(|out| out.toned(Tone::Faint, format!("note: the upstream branch was not checked ({reason})")));
            }
            _ => {}
        }
        if let Some(LoopDrift { doc_loop_position, live_loop_position }) = &self.drift {
            out.line(format!(
                "The loop was in {doc_loop_position} at this handoff, and is in {live_loop_position} now."
            ));
        }
        if !self.unfilled.is_empty() {
            out.line(format!("Its author left these sections unfilled: {}.", list(&self.unfilled)));
        }
        match (self.picked.source, &self.picked.worktree_path) {
            (HandoffSource::Sibling, Some(path)) => {
                out.line(format!("--- from sibling worktree: {} ---", path.display()))
            }
            (HandoffSource::Branch, _) => {
                out.line(format!("--- from branch: {} ---", list(&self.picked.worktree_branch)))
            }
            _ => {}
        }
        out.line(format!("--- narrative from {} ---\n{}", self.handoff_path, self.doc.trim_end()));
        if !self.omitted.is_empty() {
            out.toned(Tone::Faint, format!("\n--full adds: {}.", list(&self.omitted)));
        }
        if let Some(context) = &self.context {
            out.line("\n--- the context now ---");
            context.body(out);
        }
        if let Some(AdoptedSlice { slice, position, done, notices }) = &self.adopted {
            for notice in notices {
                out.warn(notice);
            }
            let done = if done.is_empty() { "no task".into() } else { list(done) };
            out.good(format!("\nAdopted {slice} in {position}, with {done} done."));
            out.next("status");
        } else if self.adoptable {
            out.line("\nIts slice is not open here. `git cadence resume --adopt` continues it.");
        }
    }
}
