//! `log`: the settled slices that a range of commits brought.

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::choice::choice;
use crate::base::error::{Error, Exit, Result};
use crate::base::globs::{self, Globs};
use crate::base::report::{Report, Text, list, one_line};
use crate::model::plan;
use crate::model::plan_set::PlanSet;
use crate::model::project::Project;
use crate::model::record::{ReviewFlag, ReviewFlagKind, cell};
use crate::model::retirement::Retirements;
use crate::storage::git::{CommitInfo, Oid};
use crate::workflow::Context;
use crate::workflow::history::account::SliceAccount;
use crate::workflow::history::arrivals::{self, LandedRecord, plan_at};
use crate::workflow::promises::{Promise, Promises, find_subjects};

choice! {
    /// A log format is a value of `log --format`.
    LogFormatChoice { Terminal = "terminal", Markdown = "markdown", Json = "json" }
}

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

/// The report of `log` lists the slices that a range of commits settled or withdrew.
#[derive(Serialize)]
pub struct LogReport {
    /// The settled slices, newest first.
    slices: Vec<LogEntry>,
    /// The slices that were settled before the range, and that the range reverts, abandons or reopens.
    withdrawn: Vec<SliceAccount>,
    /// The criteria that were in force before the range, and that the range retires or replaces.
    retired: Vec<Promise>,
    #[serde(skip)]
    format: LogFormatChoice,
    #[serde(skip)]
    missing_records: Option<Error>,
}

#[derive(Serialize)]
struct LogEntry {
    #[serde(flatten)]
    account: SliceAccount,
    commit: CommitInfo,
    /// Whether the integration branch has the slice.
    landed: bool,
    /// Whether this worktree has reopened the slice since.
    reopened: bool,
    /// Why the stamp does not prove the plan.
    problem: Option<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<LogReport> {
    let (project, here) = cx.open()?;
    cx.mention_unimported(&project)?;
    cx.mention_shallow(&project);
    cx.mention_uncommitted_stamp(&project)?;
    let (since, tip) = super::range(
        &project,
        args.range.as_deref(),
        "a path goes after `--`, as in `git cadence log -- src`",
    )?;
    let Some(tip) = tip else {
        return Ok(LogReport {
            slices: Vec::new(),
            withdrawn: Vec::new(),
            retired: Vec::new(),
            format: args.format,
            missing_records: None,
        });
    };
    let path_globs = globs_for(cx, &project, tip, &args.paths)?;
    let integrated = project.integration_tips()?;
    let at_tip = PlanSet::at(&project, Some(tip))?;
    // Gives the slice's plan at a commit, if the record is still the slice's current one there.
    let current_plan_at = |arrival: &LandedRecord, commit| {
        let text = if commit == tip {
            at_tip.texts.get(&arrival.slice).cloned()
        } else {
            plan_at(&project, commit, &arrival.slice)?
        };
        match text {
            Some(text) => arrival.is_current_for(&project, &text).map(|stands| stands.then_some(text)),
            None => Ok(None),
        }
    };

    let (mut slices, mut withdrawn, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    let is_wanted = |arrival: &LandedRecord, text: &str| {
        Ok::<_, Error>(path_globs.is_empty() || touches(arrival, text, &path_globs)?)
    };
    let (mut within, mut earlier) = (arrivals::between(&project, since, tip)?, Vec::new());
    within.reverse();
    if let Some(since) = since {
        for slice in arrivals::plans_changed(&project, since, tip)?.iter().rev() {
            earlier.extend(arrivals::standing_at(&project, since, slice)?);
        }
        // A plan can be edited, or stamped by an import, long after its record landed.
        for arrival in std::mem::take(&mut within) {
            let had_landed = arrivals::standing_at(&project, since, &arrival.slice)?.is_some();
            if !had_landed || current_plan_at(&arrival, since)?.is_none() {
                within.push(arrival);
            }
        }
    }
    for (arrival, since) in earlier.iter().filter_map(|arrival| Some(arrival).zip(since)) {
        if current_plan_at(arrival, tip)?.is_none()
            && within.iter().all(|again| again.slice != arrival.slice)
            && let Some(text) = current_plan_at(arrival, since)?
            && is_wanted(arrival, &text)?
        {
            withdrawn.push(SliceAccount::against(
                &arrival.slice,
                &plan::read(&text).plan,
                arrival.record.as_ref().ok(),
            ));
        }
    }
    let retirements = Retirements::among(&project, &at_tip, None)?;
    let records = Vec::from_iter(within.iter().map(|arrival| (&arrival.slice, arrival.record.as_ref().ok())));
    let accounts = records.par_iter().map(|(slice, record)| Some(SliceAccount::of(slice, (*record)?)));
    // Git lists the commits while other threads parse the plans.
    let mut parsed = Vec::new();
    let commits = rayon::in_place_scope(|scope| {
        scope.spawn(|_| accounts.collect_into_vec(&mut parsed));
        project.repo.commit_infos(since, tip, &[])
    })?;
    let commits: HashMap<_, _> = commits.iter().map(|commit| (commit.id, commit)).collect();
    for (arrival, account) in within.into_iter().zip(parsed) {
        let Some(text) = current_plan_at(&arrival, tip)? else { continue };
        if !is_wanted(&arrival, &text)? {
            continue;
        }
        let problem = match &arrival.record {
            Ok(record) if record.proof.is_none() => None,
            Ok(record) => record.plan_edited(&arrival.slice, &text).map(|problem| problem.message),
            Err(error) => Some(error.chain()),
        };
        let mut account =
            account.unwrap_or_else(|| SliceAccount::against(&arrival.slice, &plan::read(&text).plan, None));
        account.note_retirements(&retirements);
        let mut landed = false;
        for &other in &integrated {
            landed = landed || other == tip || current_plan_at(&arrival, other)?.is_some();
        }
        let (commit, reopened) =
            (commits[&arrival.commit].clone(), here.state.find(&arrival.slice).is_some());
        slices.push(LogEntry { account, commit, landed, reopened, problem });
        shown.push(arrival);
    }
    Ok(LogReport {
        slices,
        withdrawn,
        retired: since
            .map_or(Ok(Vec::new()), |since| retired_within(&project, since, &retirements, &path_globs))?,
        format: args.format,
        missing_records: arrivals::first_missing_record(&shown),
    })
}

/// Returns globs that match each path, everything below it, and its earlier names.
fn globs_for(cx: &Context, project: &Project, tip: Oid, paths: &[PathBuf]) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for typed in paths {
        let path = cx.project_path(project, typed)?;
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

/// Lists the criteria that are retired at the end of a range and were not at its start, and whose slices it does not bring.
fn retired_within(
    project: &Project,
    since: Oid,
    at_tip: &Retirements,
    path_globs: &[String],
) -> Result<Vec<Promise>> {
    if at_tip.0.is_empty() {
        return Ok(Vec::new());
    }
    let mut before = Promises::at(project, Some(since))?.in_force;
    if !path_globs.is_empty() {
        find_subjects(project, &mut before)?;
    }
    let wanted = before
        .into_iter()
        .filter(|each| path_globs.is_empty() || path_globs.iter().any(|glob| each.rests_on(glob)));
    Ok(wanted
        .filter_map(|each| {
            Some(Promise { retired: Some(at_tip.last_of(&each.slice, each.criterion)?.clone()), ..each })
        })
        .collect())
}

/// Returns whether a slice changed a file that matches `path_globs`. If no proof lists its changes, the files
/// that its plan declares are used instead.
fn touches(arrival: &LandedRecord, text: &str, path_globs: &[String]) -> Result<bool> {
    if let Some(work) = arrival.record.as_ref().ok().and_then(|record| record.proof.as_ref()?.work.as_ref()) {
        return Globs::new(path_globs).map(|globs| work.changed.keys().any(|path| globs.matches(path)));
    }
    let mut declared = plan::read(text).plan.tasks.into_iter().flat_map(|task| task.files);
    Ok(declared.any(|file| path_globs.iter().any(|pattern| globs::overlap(pattern, &file))))
}

impl LogEntry {
    fn terminal(&self, out: &mut Text) {
        let Self { account, commit, landed, reopened, problem } = self;
        let landing_note = match (reopened, landed) {
            (true, _) => " (reopened here)",
            (false, false) => " (not landed yet)",
            (false, true) => "",
        };
        let title = one_line(&account.title);
        out.line(format!(
            "{}  {}  {}  {title}{landing_note}",
            commit.id.short(),
            commit.at.date(),
            account.slice
        ));
        if let Some(attempt) = &account.attempt {
            out.line(format!(
                "    {}{}",
                account.proof(),
                if attempt.imported { "; imported, with no proof" } else { "" }
            ));
        }
        for criterion in &account.criteria {
            for line in criterion.succession() {
                out.line(format!("    {} {}", criterion.id, one_line(&line)));
            }
        }
        // Every imported record has the flag that it holds no proof, which the line above has said already.
        if let Some(attempt) = &account.attempt {
            let is_news = |flag: &&ReviewFlag| {
                flag.kind != ReviewFlagKind::Bypass && !(attempt.imported && flag.criterion.is_none())
            };
            for flag in attempt.flags.iter().filter(is_news) {
                out.line(format!("    flag: {}", one_line(&flag.message)));
            }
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
        for criterion in &account.criteria {
            let label =
                [&criterion.name, &criterion.then, &criterion.id].into_iter().find(|text| !text.is_empty());
            let evidence = criterion.evidence.map(|level| format!(", {level}")).unwrap_or_default();
            let succession: String =
                criterion.succession().map(|line| format!("; {}", cell(&line))).collect();
            out.line(format!(
                "- {} ({}{evidence}){succession}",
                cell(label.unwrap_or(&criterion.id)),
                criterion.verdict_words()
            ));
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
        let retired = |each: &Promise| {
            format!("{} ({}) is {}", each.statement(), each.full_name(), list(&each.retired))
        };
        if self.format == LogFormatChoice::Markdown {
            out.line("# Release notes");
            for entry in &self.slices {
                entry.markdown(out);
            }
            let named = |entry: &SliceAccount| format!("{} (slice `{}`)", cell(&entry.title), entry.slice);
            out.section("Withdrawn", self.withdrawn.iter().map(named));
            out.section("Retired", self.retired.iter().map(|each| cell(&retired(each))));
        } else {
            for entry in &self.slices {
                entry.terminal(out);
            }
            for entry in &self.withdrawn {
                out.bad(format!("withdrawn  {}  {}", entry.slice, one_line(&entry.title)));
            }
            for each in &self.retired {
                out.line(one_line(&retired(each)));
            }
        }
        if self.slices.is_empty() && self.withdrawn.is_empty() && self.retired.is_empty() {
            out.aside(|out| out.line("Those commits hold no slice that is settled now."));
        }
        if let Some(error) = &self.missing_records {
            out.error(error);
        }
    }

    fn exit(&self) -> Exit {
        self.missing_records.as_ref().map_or(Exit::Success, |error| error.exit)
    }
}
