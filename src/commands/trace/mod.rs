//! `trace check` reports whether an agent's run followed the plan.

mod compare;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::compare::RunComparison;
use crate::agents::hosts::Host;
use crate::agents::transcript::judge::{Expectations, RuleResult, RuleVerdict, forbidden_commands, judge};
use crate::agents::transcript::{SessionFolders, Transcript};
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::{Slice, SliceId};
use crate::base::limits;
use crate::base::report::{Report, Text, Tone};
use crate::commands::args::slice::SliceArgs;
use crate::model::plan::{self, Plan};
use crate::model::project::Project;
use crate::model::record::Record;
use crate::model::state::OpenSlice;
use crate::workflow::Context;

// The arguments of `trace check`.
#[derive(clap::Args, Debug)]
pub struct Args {
    #[command(flatten)]
    slice: SliceArgs,
    #[arg(long, value_name = "FILE", help = transcript_help(), required_unless_present = "transcripts")]
    transcript: Vec<PathBuf>,
    /// Compare many runs by host and model: files, or folders of them. MODEL=PATH names their model
    #[arg(long, value_name = "PATH", num_args = 1..)]
    transcripts: Vec<PathBuf>,
    /// A further command that the run must not have used, beside trace.forbidden
    #[arg(long, value_name = "COMMAND")]
    forbid: Vec<String>,
    /// The project's folder during the run, if that was somewhere else
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Cite lines only, with no path, command or other text of the run
    #[arg(long)]
    redact: bool,
}

fn transcript_help() -> String {
    format!(
        "The JSON events of a run of {}; `-` reads standard input",
        Host::alternatives(|host| host.adapter().title())
    )
}

/// The report of `trace check`: the verdict on a run, and on each rule.
#[derive(Serialize)]
pub struct TraceReport {
    verdict: RuleVerdict,
    id: SliceId,
    host: Option<Host>,
    model: Option<String>,
    redacted: bool,
    rules: Vec<RuleResult>,
}

/// The report of `trace check`, which is on one run or on many.
#[derive(Serialize)]
#[serde(untagged)]
pub enum TraceOutcome {
    One(TraceReport),
    Many(RunComparison),
}

/// Exit 1 means that the run contradicts the plan, so an error exits 2 instead.
pub fn check(cx: &Context, args: Args) -> Result<TraceOutcome> {
    try_check(cx, &args)
        .map_err(|error| if error.exit == Exit::Failure { error.exit(Exit::BadInput) } else { error })
}

fn try_check(cx: &Context, args: &Args) -> Result<TraceOutcome> {
    let checker = RunChecker::new(cx, args)?;
    match (&args.transcript[..], &args.transcripts[..]) {
        ([path], []) if args.redact => {
            Ok(TraceOutcome::One(TraceReport { model: None, ..checker.check(cx, path, "the transcript")? }))
        }
        ([path], []) => checker.check(cx, path, &path.display().to_string()).map(TraceOutcome::One),
        _ => compare::compare(cx, &checker, args).map(TraceOutcome::Many),
    }
}

/// A slice's plan, ready to have runs held against it.
struct RunChecker<'a> {
    project: Project,
    slice: Slice,
    plan: Plan,
    args: &'a Args,
}

impl<'a> RunChecker<'a> {
    fn new(cx: &Context, args: &'a Args) -> Result<Self> {
        let (project, here) = cx.open()?;
        let slice = args.slice.or_current(&project, &here)?;
        let text = match here.state.find(&slice).map(OpenSlice::approved_plan) {
            Some(Some(approved)) => approved.to_owned(),
            Some(None) => project.plan_text(&slice)?,
            None => match project.read(&slice.plan_path())? {
                Some(text) if plan::Frontmatter::read(&text).record.is_none() => text,
                _ => Record::current(&project, &slice)?.plan.map_or_else(|| project.plan_text(&slice), Ok)?,
            },
        };
        Ok(Self { project, slice, plan: plan::read(&text).plan, args })
    }

    /// Judges the transcript at `path`, which errors call `shown`.
    fn check(&self, cx: &Context, path: &Path, shown: &str) -> Result<TraceReport> {
        let Self { project, slice, plan, args } = self;
        let lines = if path == Path::new("-") {
            let input = cx.console.input().ok_or_else(|| Error::new("nothing is piped to standard input"))?;
            limits::TRANSCRIPT.take(input, "standard input")?
        } else {
            limits::TRANSCRIPT.bytes(&cx.dir.join(path), shown)?
        };
        // A truncated transcript may end in the middle of a character.
        let run = Transcript::read(&String::from_utf8_lossy(&lines))
            .map_err(|error| error.within(&format!("could not read {shown}")))?;
        let is_ignored = |path: &str| {
            let path = project.in_repo(path);
            Ok(!path.is_empty()
                && (project.repo.ignores_quickly(&path)?
                    || project.repo.ignores_quickly(&format!("{path}/any"))?))
        };
        let expected = Expectations {
            folders: session_folders(project, &run, args.root.as_deref().map(|root| cx.dir.join(root)))?,
            forbidden: [&project.config.trace.forbidden[..], &args.forbid, &forbidden_commands(plan)]
                .concat(),
            test_command: project.config.verification.test_command.as_deref(),
            is_ignored: &is_ignored,
            plan,
        };
        let mut rules = judge(&run, &expected)?;
        if args.redact {
            for event in rules.iter_mut().flat_map(|rule| &mut rule.events) {
                event.text = None;
            }
        }
        let verdict = rules.iter().map(|rule| rule.verdict).max().unwrap_or(RuleVerdict::Unknown);
        Ok(TraceReport {
            verdict,
            id: slice.id,
            host: run.host,
            model: run.model,
            redacted: args.redact,
            rules,
        })
    }
}

fn session_folders(project: &Project, run: &Transcript, given: Option<PathBuf>) -> Result<SessionFolders> {
    let (start, prefix) = (run.folder.as_ref().map(PathBuf::from), Path::new(&project.prefix));
    let worktrees = project.repo.worktrees()?;
    let roots = match (&given, &start) {
        (Some(root), _) => vec![crate::base::files::normalised(root)],
        // A run in another clone is assumed to have started at that clone's root, or in the project's folder.
        (None, Some(start)) if !worktrees.iter().any(|worktree| start.starts_with(worktree)) => {
            vec![if start.ends_with(prefix) { start.clone() } else { start.join(prefix) }]
        }
        _ => std::iter::once(project.root.clone())
            .chain(worktrees.iter().map(|worktree| worktree.join(prefix)))
            .collect(),
    };
    let is_certain = given.is_some() || start.is_some() || run.edits_a_file_under(&roots);
    Ok(SessionFolders { start: start.unwrap_or_else(|| roots[0].clone()), roots, is_certain })
}

fn tone(verdict: RuleVerdict) -> Tone {
    match verdict {
        RuleVerdict::Conforms => Tone::Good,
        RuleVerdict::Unknown => Tone::Plain,
        RuleVerdict::Contradicted => Tone::Bad,
    }
}

impl Report for TraceOutcome {
    fn text(&self, out: &mut Text) {
        match self {
            Self::One(report) => report.text(out),
            Self::Many(comparison) => comparison.text(out),
        }
    }

    fn exit(&self) -> Exit {
        match self {
            Self::One(report) => report.exit(),
            Self::Many(comparison) => comparison.exit(),
        }
    }
}

impl Report for TraceReport {
    fn text(&self, out: &mut Text) {
        const MAX_CITATIONS: usize = 10;
        for RuleResult { rule, verdict, events } in &self.rules {
            out.toned(tone(*verdict), format!("{rule}: {verdict}"));
            for event in events.iter().take(MAX_CITATIONS) {
                let text = event.text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
                out.line(format!("    line {}: {}{text}", event.line, event.finding));
            }
            if events.len() > MAX_CITATIONS {
                out.line(format!("    and {} more, which --json lists", events.len() - MAX_CITATIONS));
            }
        }
        out.toned(
            tone(self.verdict),
            match self.verdict {
                RuleVerdict::Conforms => format!("The run conforms to the plan of {}.", self.id),
                RuleVerdict::Unknown => {
                    format!("It is unknown whether the run conforms to the plan of {}.", self.id)
                }
                RuleVerdict::Contradicted => format!("The run contradicts the plan of {}.", self.id),
            },
        );
    }

    fn exit(&self) -> Exit {
        match self.verdict {
            RuleVerdict::Conforms => Exit::Success,
            RuleVerdict::Contradicted => Exit::Failure,
            RuleVerdict::Unknown => Exit::Incomplete,
        }
    }
}
