//! `handoff`: stores what the next session needs to know.

use std::io::Read;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::upstream::UpstreamStatus;
use crate::agents::handoff;
use crate::agents::handoff::document::{CONTEXT, HandoffDocument, HandoffSection, STATE};
use crate::agents::handoff::{CarriedSlice, DIR, Handoff, document};
use crate::backlog::ledger::Ledger;
use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::hash::sha256;
use crate::base::redact::redact_prose;
use crate::base::report::{Report, Text, list};
use crate::base::time::Time;
use crate::base::{files, limits, process};
use crate::model::plan;
use crate::model::project::Project;
use crate::model::state::{ActiveSlice, Loop};
use crate::storage::git::BranchStatus;
use crate::storage::store::FETCH;
use crate::workflow::Context;
use crate::workflow::backlog::context_packet::{ContextPacket, ContextScope};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A few words for its name
    label: Option<String>,
    /// The same, as a flag
    #[arg(long = "label", value_name = "LABEL", conflicts_with = "label")]
    named: Option<String>,
    /// Your part of it, as Markdown; `-` is standard input [default: standard input, or on a terminal your editor]
    #[arg(long, short = 'F', value_name = "PATH")]
    file: Option<PathBuf>,
    /// Open your editor on this branch's newest handoff, and store the result as a new one
    #[arg(long, conflicts_with = "file")]
    edit: bool,
    /// Replace today's handoff of this branch and label, which otherwise stays
    #[arg(long)]
    force: bool,
    /// Do not make it the one that `resume` picks
    #[arg(long)]
    no_stamp: bool,
    /// Leave out the state of git
    #[arg(long)]
    no_git: bool,
    /// Do not fetch before comparing with the upstream branch
    #[arg(long)]
    no_fetch: bool,
    /// Store nothing, and exit 3 if the newest handoff has sections that nobody filled in
    #[arg(long, conflicts_with_all = ["file", "edit"])]
    check: bool,
}

/// The report of `handoff` describes the handoff that was stored or, with `--check`, checked.
#[derive(Serialize, JsonSchema)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum HandoffReport {
    Stored {
        /// The handoff's address, in the form that `git show` takes.
        path: String,
        filename: String,
        last_handoff: Option<String>,
        git_available: bool,
        stamped: bool,
        pruned: Vec<String>,
        unfilled: Vec<String>,
    },
    Checked {
        ok: bool,
        path: String,
        unfilled: Vec<String>,
    },
}

/// `input` is standard input, or `None` if that is a terminal.
pub fn run(cx: &Context, args: Args, input: Option<impl Read>) -> Result<HandoffReport> {
    let (project, here) = cx.open()?;
    let branch = handoff::branch_name(project.repo.branch()?);
    let earlier = Handoff::all(project.store().view()?)?;
    let newest = Handoff::newest_for(&earlier, &branch);
    if args.check {
        let newest = newest.ok_or_else(|| {
            Error::new(format!("{branch} has no handoff"))
                .hint("write one with `git cadence handoff`")
                .hint(format!("`{FETCH}` brings those of other clones"))
        })?;
        let unfilled = newest.document.unfilled();
        return Ok(HandoffReport::Checked {
            ok: unfilled.is_empty(),
            path: project.store().address(&newest.path),
            unfilled,
        });
    }
    files::refuse_if_read_only()?;

    let draft = project.repo.writable_own_path("HANDOFF.md");
    let typed = match (&args.file, input) {
        (Some(path), _) if path.as_os_str() != "-" => {
            limits::DOCUMENT.named(&cx.dir.join(path), path.display())?
        }
        _ if args.edit => {
            edit(&project, &draft, newest.map_or(&HandoffDocument::default(), |newest| &newest.document))?
        }
        (_, Some(input)) => limits::DOCUMENT.text(input, "standard input")?,
        _ if cx.console.prompting() == Prompting::Available => {
            edit(&project, &draft, &HandoffDocument::default())?
        }
        _ => String::new(),
    };
    let label = args
        .label
        .as_ref()
        .or(args.named.as_ref())
        .map(|typed| sanitize_label(&redact_prose(typed)))
        .unwrap_or_default();
    // The new handoff is dated after the newest one, even if this machine's clock is behind.
    let now = Time::now_or_override()?;
    let at = newest.and_then(|newest| newest.at).map_or(now, |last| now.max(last.just_after()));
    let branch_status = (!args.no_git).then(|| branch_status(cx, &project, args.no_fetch)).transpose()?;
    let mut document = HandoffDocument {
        front: frontmatter(&here, at, &label, &branch, branch_status.as_ref(), args.no_stamp),
        lead: format!("# Handoff of {} on {}", branch, at.date()),
        sections: Vec::new(),
    };
    let copied = newest.map_or("", |newest| &newest.text);
    document.arrange(
        HandoffDocument::read(&typed).narrative(copied),
        generated_sections(cx, &project, &here, branch_status.as_ref())?,
    );

    let stem = ["SESSION", &at.date(), &label].join("-").trim_end_matches('-').to_owned();
    let stored = cx.revising_in(&project, "handoff", |revision| {
        let text = revision.redacted(&document.render());
        let carried = here.active.as_ref().map(|ActiveSlice { open, text }| {
            // An approval is bound to the plan's exact text, so an approved plan is not redacted. `sync`
            // scans it for secrets before publishing it.
            let plan = if open.approved_plan().is_some_and(|approved| plan::says_the_same(approved, text)) {
                text.clone()
            } else {
                revision.redacted(text)
            };
            CarriedSlice { version: CarriedSlice::VERSION, open: open.clone(), plan }
        });
        let filename = format!("{stem}-{}.md", &sha256(&text)[..8]);
        let (path, pruned) =
            (format!("{DIR}/{filename}"), handoffs_to_prune(revision, &branch, args.force.then_some(&stem))?);
        for old in &pruned {
            old.remove(&mut revision.staged);
        }
        revision.staged.insert(CarriedSlice::path(&path), carried.as_ref().map(files::json).transpose()?);
        revision.staged.insert(path.clone(), Some(text));
        revision.subject = format!("Hand off {branch}");
        Ok(HandoffReport::Stored {
            path: project.store().address(&path),
            last_handoff: if args.no_stamp {
                newest.map(|newest| newest.name().into())
            } else {
                Some(filename.clone())
            },
            filename,
            git_available: branch_status.is_some(),
            stamped: !args.no_stamp,
            pruned: pruned.iter().map(|old| old.name().into()).collect(),
            unfilled: document.unfilled(),
        })
    });
    if draft.exists() {
        if stored.is_ok() {
            cx.best_effort(files::delete(&draft));
        } else {
            cx.console.warn(&format!(
                "what you wrote is in {}, and the editor will open it again",
                draft.display()
            ));
        }
    }
    stored
}

/// Opens the user's editor. If an earlier run left a draft that it could not store, that draft is opened
/// again.
fn edit(project: &Project, draft: &Path, start: &HandoffDocument) -> Result<String> {
    if !draft.exists() {
        files::write(
            draft,
            document::join_sections(&start.narrative(&document::join_sections(&start.sections))),
        )?;
    }
    process::edit(&project.repo.editor()?, draft, &project.root)?;
    files::read(draft).map(Option::unwrap_or_default)
}

fn sanitize_label(typed: &str) -> String {
    let joined = typed.split_whitespace().collect::<Vec<_>>().join("-");
    joined.chars().filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c)).take(60).collect()
}

fn branch_status(cx: &Context, project: &Project, no_fetch: bool) -> Result<BranchStatus> {
    let upstream = project.repo.upstream()?;
    if upstream.is_some()
        && !no_fetch
        && let Some(reason) = UpstreamStatus::fetch(&project.repo)?.reason
    {
        cx.console.warn(&format!("the distance from the upstream branch may be out of date ({reason})"));
    }
    project.repo.branch_status(
        &upstream.map_or_else(|| format!("origin/{}", project.integration_branch()), |(_, name)| name),
    )
}

fn frontmatter(
    here: &Loop,
    at: Time,
    label: &str,
    branch: &str,
    git: Option<&BranchStatus>,
    no_stamp: bool,
) -> Vec<(String, String)> {
    let of_git = |fact: fn(&BranchStatus) -> String| git.map_or("unavailable".into(), fact);
    let keys = [
        ("cadence_handoff", "1".into()),
        ("generated_at", at.to_string()),
        ("label", label.into()),
        ("branch", branch.into()),
        ("stamped", (!no_stamp).to_string()),
        ("loop_position", here.position().to_string()),
        ("active_phase", list(here.phase())),
        ("active_draft", list(here.active_slice().map(|slice| slice.id))),
        ("tier", list(here.active.as_ref().map(|active| plan::read(&active.text).plan.tier))),
        ("git_branch", of_git(|git| list(&git.branch))),
        ("git_dirty", of_git(|git| git.dirty.to_string())),
        ("git_head", of_git(|git| list(git.head))),
        ("git_ahead", list(git.and_then(|git| git.ahead))),
        ("git_behind", list(git.and_then(|git| git.behind))),
    ];
    keys.map(|(key, value)| (key.to_owned(), value)).into()
}

fn generated_sections(
    cx: &Context,
    project: &Project,
    here: &Loop,
    git: Option<&BranchStatus>,
) -> Result<Vec<HandoffSection>> {
    const CONTEXT_BYTES: usize = 8 * 1024;
    let packet = ContextPacket::of(cx, Some(project), ContextScope::Handoff, CONTEXT_BYTES)?;
    let (mut state, mut context) = (Text::default(), Text::default());
    state.field("loop", packet.situation.summary());
    state.field("git", git.map_or("unavailable".into(), BranchStatus::to_string));
    state.field("last commit", list(git.and_then(|git| git.recent_commits.first())));
    if let Some(active) = &here.active {
        let progress = active.open.progress();
        for task in plan::read(&active.text).plan.tasks {
            let notes = progress
                .0
                .get(&task.id)
                .filter(|entry| !entry.notes.is_empty())
                .map(|entry| format!(" ({})", entry.notes));
            state.field(
                &task.id.to_string(),
                format!("{} {}{}", progress.status(task.id), task.name, notes.unwrap_or_default()),
            );
        }
    }
    packet.body(&mut context);
    let body = |text: Text| {
        text.lines.iter().map(|line| line.text.replace("\n## ", "\n### ") + "\n").collect::<String>()
    };
    Ok(vec![HandoffSection::new(STATE, &body(state)), HandoffSection::new(CONTEXT, &body(context))])
}

/// Returns the branch's handoffs that the new one replaces, or that exceed the retention limit.
fn handoffs_to_prune(ledger: &Ledger, branch: &str, replaced_stem: Option<&String>) -> Result<Vec<Handoff>> {
    let own = Handoff::all(ledger.view)?.into_iter().filter(|each| each.branch() == Some(branch));
    let (mut to_prune, mut kept): (Vec<_>, Vec<_>) = own.partition(|each| {
        replaced_stem.is_some_and(|stem| each.name().rsplit_once('-').is_some_and(|(own, _)| own == stem))
    });
    let capacity =
        ledger.project.config.handoff.retain.map_or(usize::MAX, |retain| retain.get() as usize - 1);
    to_prune.extend(kept.drain(capacity.min(kept.len())..));
    Ok(to_prune)
}

impl Report for HandoffReport {
    fn text(&self, out: &mut Text) {
        const HOW_TO_FILL: &str = "`git cadence handoff --edit`, or `--file`, fills them in";
        match self {
            Self::Checked { ok: true, path, .. } => out.good(format!("handoff check: {path} complete")),
            Self::Checked { path, unfilled, .. } => {
                out.aside(|out| {
                    out.bad(format!(
                        "handoff check: {path} has unfilled sections: {}; {HOW_TO_FILL}",
                        list(unfilled)
                    ))
                });
            }
            Self::Stored { path, pruned, unfilled, .. } => {
                out.good(format!("Stored the handoff as {path}"));
                if !pruned.is_empty() {
                    out.line(format!("It takes the place of {}.", list(pruned)));
                }
                if !unfilled.is_empty() {
                    out.warn(format!("it has unfilled sections: {}; {HOW_TO_FILL}", list(unfilled)));
                }
                out.line("It holds no code. For another clone, push the branch and run `git cadence sync`.");
            }
        }
    }

    fn exit(&self) -> Exit {
        if matches!(self, Self::Checked { ok: false, .. }) { Exit::Incomplete } else { Exit::Success }
    }
}
