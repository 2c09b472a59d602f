//! `log`: the settled slices that a range of commits brought.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use crate::base::choice::choice;
use crate::base::error::{Error, Exit, Result};
use crate::base::globs::{self, Globs};
use crate::base::report::{Report, Text, one_line};
use crate::model::plan;
use crate::model::project::Project;
use crate::model::record::cell;
use crate::storage::git::{CommitInfo, Oid};
use crate::workflow::Context;
use crate::workflow::history::account::SliceAccount;
use crate::workflow::history::arrivals::{self, LandedRecord, plan_at};

choice! { LogFormatChoice { Terminal = "terminal", Markdown = "markdown", Json = "json" } }

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A revision, or OLD..NEW [default: HEAD]
    range: Option<String>,
    /// Only the slices that changed these files or folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Markdown makes release notes
    #[arg(long, default_value = "terminal")]
    format: LogFormatChoice,
}

#[derive(Serialize)]
pub struct LogReport {
    /// Newest first.
    slices: Vec<LogEntry>,
    /// Those that stood before the range, and that it reverts, abandons or reopens.
    withdrawn: Vec<SliceAccount>,
    #[serde(skip)]
    format: LogFormatChoice,
    #[serde(skip)]
    lacking: Option<Error>,
}

#[derive(Serialize)]
struct LogEntry {
    #[serde(flatten)]
    account: SliceAccount,
    commit: CommitInfo,
    /// The integration branch has it.
    landed: bool,
    /// Why the stamp does not prove the plan.
    problem: Option<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<LogReport> {
    let project = cx.project()?;
    cx.mention_unimported(&project)?;
    cx.mention_shallow(&project);
    cx.mention_uncommitted_stamp(&project)?;
    let (since, tip) = range(&project, args.range.as_deref())?;
    let Some(tip) = tip else {
        return Ok(LogReport {
            slices: Vec::new(),
            withdrawn: Vec::new(),
            format: args.format,
            lacking: None,
        });
    };
    let patterns = patterns(cx, &project, tip, &args.paths)?;
    let (commits, integrated) = (project.repo.authored(since, tip, &[])?, project.integration_tips()?);
    let stands_at = |each: &LandedRecord, commit| match plan_at(&project, commit, &each.slice)? {
        Some(text) => each.stands_in(&project, &text).map(|stands| stands.then_some(text)),
        None => Ok(None),
    };

    let (mut slices, mut withdrawn, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    let commits: HashMap<_, _> = commits.iter().map(|each| (each.id, each)).collect();
    let is_wanted = |each: &LandedRecord, text: &str| {
        Ok::<_, Error>(patterns.is_empty() || touches(each, text, &patterns)?)
    };
    let (within, earlier): (Vec<_>, Vec<_>) = arrivals::up_to(&project, tip)?
        .into_iter()
        .rev()
        .partition(|each| commits.contains_key(&each.commit));
    for (each, since) in earlier.iter().filter_map(|each| Some(each).zip(since)) {
        if stands_at(each, tip)?.is_none()
            && within.iter().all(|again| again.slice != each.slice)
            && let Some(text) = stands_at(each, since)?
            && is_wanted(each, &text)?
        {
            withdrawn.push(SliceAccount::against(
                &each.slice,
                &plan::read(&text).plan,
                each.record.as_ref().ok(),
            ));
        }
    }
    for each in within {
        let Some(text) = stands_at(&each, tip)? else { continue };
        if !is_wanted(&each, &text)? {
            continue;
        }
        let (account, problem) = match &each.record {
            Ok(record) => {
                let edited = record.proof.as_ref().and_then(|_| record.plan_edited(&each.slice, &text));
                (SliceAccount::of(&each.slice, record), edited.map(|problem| problem.message))
            }
            Err(error) => {
                (SliceAccount::against(&each.slice, &plan::read(&text).plan, None), Some(error.chain()))
            }
        };
        let mut landed = false;
        for &other in &integrated {
            landed = landed || other == tip || stands_at(&each, other)?.is_some();
        }
        slices.push(LogEntry { account, commit: commits[&each.commit].clone(), landed, problem });
        shown.push(each);
    }
    Ok(LogReport { slices, withdrawn, format: args.format, lacking: arrivals::lacking(&shown) })
}

/// Each path, all below it, and the names that it had before.
fn patterns(cx: &Context, project: &Project, tip: Oid, paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for typed in paths {
        let path = cx.within(project, typed)?;
        if !path.is_empty() && !path.contains(['*', '?', '{']) && !project.root.join(&path).is_dir() {
            let names = project.repo.names_of(tip, &project.in_repo(&path))?;
            if names.is_empty() && !project.root.join(&path).exists() {
                return Err(Error::bad_input(format!(
                    "there is no {}, and no commit had one",
                    typed.display()
                )));
            }
            all.extend(names.iter().filter_map(|name| name.strip_prefix(&project.prefix).map(str::to_owned)));
        }
        all.extend([format!("{path}/**").trim_start_matches('/').into(), path]);
    }
    all.retain(|pattern| !pattern.is_empty());
    Ok(all)
}

fn range(project: &Project, typed: Option<&str>) -> Result<(Option<Oid>, Option<Oid>)> {
    let Some(typed) = typed else { return Ok((None, super::head(project)?)) };
    if typed.contains("...") {
        return Err(Error::bad_input(format!("`{typed}` has two tips")).hint("give a revision, or OLD..NEW"));
    }
    let resolve = |name: &str| {
        project.repo.resolve(if name.is_empty() { "HEAD" } else { name })?.ok_or_else(|| {
            Error::bad_input(format!("`{name}` is not a commit in this clone"))
                .hint("a path goes after `--`, as in `git cadence log -- src`")
        })
    };
    Ok(match typed.split_once("..") {
        Some((old, new)) => (Some(resolve(old)?), Some(resolve(new)?)),
        None => (None, Some(resolve(typed)?)),
    })
}

/// By the files that it changed. Where no proof names those, by the ones that its plan declares.
fn touches(arrival: &LandedRecord, text: &str, patterns: &[String]) -> Result<bool> {
    if let Some(work) = arrival.record.as_ref().ok().and_then(|record| record.proof.as_ref()?.work.as_ref()) {
        return Globs::new(patterns).map(|globs| work.changed.keys().any(|path| globs.matches(path)));
    }
    let mut declared = plan::read(text).plan.tasks.into_iter().flat_map(|task| task.files);
    Ok(declared.any(|file| patterns.iter().any(|pattern| globs::overlap(pattern, &file))))
}

impl LogEntry {
    fn terminal(&self, out: &mut Text) {
        let Self { account, commit, landed, problem } = self;
        let away = if *landed { "" } else { " (not landed yet)" };
        let title = one_line(&account.title);
        out.line(format!("{}  {}  {}  {title}{away}", commit.id.short(), commit.at.date(), account.slice));
        if let Some(attempt) = &account.attempt {
            out.line(format!("    {}{}", account.proof(), if attempt.imported { "; imported" } else { "" }));
        }
        let warnings = account.bypasses().iter().map(ToString::to_string).chain(problem.clone());
        for line in warnings {
            out.bad(format!("    {}", one_line(&line)));
        }
    }

    fn markdown(&self, out: &mut Text) {
        let Self { account, commit, problem, .. } = self;
        out.line(format!("\n## {}\n", cell(&account.title)));
        if !account.objective.is_empty() {
            out.line(format!("{}\n", cell(&account.objective)));
        }
        for each in &account.criteria {
            let says = [&each.name, &each.then, &each.id].into_iter().find(|text| !text.is_empty());
            let evidence = each.evidence.map(|level| format!(", {level}")).unwrap_or_default();
            out.line(format!("- {} ({}{evidence})", cell(says.unwrap_or(&each.id)), each.verdict()));
        }
        let warnings = account.bypasses().iter().map(ToString::to_string).chain(problem.clone());
        for line in warnings {
            out.line(format!("- **Note:** {}", cell(&line)));
        }
        let ticket = account.ticket.as_ref().map(|key| format!(", ticket {}", cell(key))).unwrap_or_default();
        out.line(format!(
            "\nSlice `{}`, commit {}, {}{ticket}.",
            account.slice,
            commit.id.short(),
            commit.at.date()
        ));
    }
}

impl Report for LogReport {
    fn text(&self, out: &mut Text) {
        if self.format == LogFormatChoice::Markdown {
            out.line("# Release notes");
            for each in &self.slices {
                each.markdown(out);
            }
            let named = |each: &SliceAccount| format!("{} (slice `{}`)", cell(&each.title), each.slice);
            out.section("Withdrawn", self.withdrawn.iter().map(named));
        } else {
            for each in &self.slices {
                each.terminal(out);
            }
            for each in &self.withdrawn {
                out.bad(format!("withdrawn  {}  {}", each.slice, one_line(&each.title)));
            }
        }
        if self.slices.is_empty() && self.withdrawn.is_empty() {
            out.aside(|out| out.line("No settled slice was committed there."));
        }
        if let Some(error) = &self.lacking {
            out.error(error);
        }
    }

    fn exit(&self) -> Exit {
        self.lacking.as_ref().map_or(Exit::Success, |error| error.exit)
    }
}
