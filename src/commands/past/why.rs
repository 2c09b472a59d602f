//! `why`: from a line of code to the slice that settled it, and the reasons behind that.

use std::collections::btree_map::{BTreeMap, Entry};
use std::path::Path;

use serde::Serialize;

use crate::commands::Context;
use crate::error::{Error, Result};
use crate::git::{Authored, Oid};
use crate::globs::any_matches;
use crate::history::account::Account;
use crate::history::arrivals;
use crate::history::cover::{Certainty, Claimant, Cover};
use crate::history::reasons::{Background, Reasons};
use crate::plan;
use crate::project::Project;
use crate::report::{Report, Text, count, list, one_line, short_list};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Without a line, every line of the file is traced
    #[arg(value_name = "FILE[:LINE]")]
    place: String,
}

#[derive(Serialize)]
pub struct Why {
    file: String,
    line: Option<usize>,
    /// Whether a settled slice covers every line that was asked about.
    covered: bool,
    slices: Vec<Origin>,
    uncovered: Vec<Stray>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    #[serde(flatten)]
    account: Account,
    lines: Vec<usize>,
    certainty: Certainty,
    /// The one that brought the slice.
    commit: Authored,
    /// The criteria of the tasks that declare the file.
    file_criteria: Vec<String>,
    #[serde(flatten)]
    reasons: Reasons,
}

#[derive(Serialize)]
struct Stray {
    lines: Vec<usize>,
    /// Absent for lines that are not committed.
    commit: Option<Authored>,
}

/// The lines that one commit wrote.
#[derive(Default)]
struct Lines {
    now: Vec<usize>,
    then: Vec<usize>,
}

/// A commit, and the file's name in it. `None` is the working tree.
type Source = Option<(Oid, String)>;

fn blame(
    project: &Project,
    file: &str,
    line: Option<usize>,
    length: usize,
) -> Result<BTreeMap<Source, Lines>> {
    let (repo, asked, mut all) =
        (&project.repo, line.map_or(1..=length, |line| line..=line), BTreeMap::new());
    if super::head(project)?.is_some() && repo.tracked(&project.prefix)?.iter().any(|each| each == file) {
        for (now, each) in asked.zip(repo.blame(&project.in_repo(file), line)?) {
            let lines: &mut Lines = all.entry(each.commit.map(|commit| (commit, each.path))).or_default();
            lines.now.push(now);
            lines.then.push(each.line);
        }
    } else if length > 0 {
        all.insert(None, Lines { now: asked.collect(), then: Vec::new() });
    }
    Ok(all)
}

pub fn run(cx: &Context, args: Args) -> Result<Why> {
    let project = cx.project()?;
    let (file, line, length) = place(cx, &project, &args.place)?;
    cx.mention_unimported(&project)?;
    cx.mention_shallow(&project);
    let (repo, head) = (&project.repo, super::head(&project)?);
    let arrivals = head.map(|head| arrivals::up_to(&project, head)).transpose()?.unwrap_or_default();
    let (cover, background) = (Cover::of(&project, &arrivals), cx.reading_in(&project, Background::read)?);
    let (mut by_record, mut uncovered) = (BTreeMap::new(), Vec::new());
    for (source, Lines { mut now, then }) in blame(&project, &file, line, length)? {
        if let Some((commit, path)) = &source
            && let Some(path) = path.strip_prefix(&project.prefix)
            && !repo.is_cut_off(*commit)?
        {
            for (line, claims) in
                std::mem::take(&mut now).into_iter().zip(cover.claims_on_lines(*commit, path, &then)?)
            {
                now.extend(claims.is_empty().then_some(line));
                for (claimant, certainty) in claims {
                    let origin = match by_record.entry(claimant.record.id) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(Origin::of(&project, claimant, path, &background)?),
                    };
                    origin.lines.push(line);
                    origin.certainty = origin.certainty.min(certainty);
                }
            }
        }
        if !now.is_empty() {
            uncovered.push(Stray {
                lines: now,
                commit: source.map(|(commit, _)| repo.describe(commit)).transpose()?,
            });
        }
    }
    let mut slices: Vec<Origin> = by_record.into_values().collect();
    // A record that is not here may be the very one that covers the line.
    if let Some(error) =
        arrivals::lacking(&arrivals).filter(|_| uncovered.iter().any(|each| each.commit.is_some()))
    {
        if slices.is_empty() {
            return Err(error);
        }
        cx.console.warn(&format!("{}, so it may cover more lines", error.chain()));
    }
    slices.iter_mut().for_each(|each| each.lines.sort_unstable());
    slices.sort_by_key(|each| each.lines.first().copied());
    uncovered.sort_by_key(|each| each.lines.first().copied());
    Ok(Why { file, line, covered: uncovered.is_empty() && !slices.is_empty(), slices, uncovered })
}

/// The file, the line, and how many lines the file has. A column, as compilers print it, is ignored.
fn place(cx: &Context, project: &Project, typed: &str) -> Result<(String, Option<usize>, usize)> {
    let parts = crate::pattern::pattern!(r"^(.+?):([0-9]+)(?::[0-9]+)?:?$").captures(typed);
    let (path, line) = match parts.filter(|_| !cx.dir.join(typed).exists()).map(|parts| parts.extract()) {
        Some((_, [path, line])) => (path, Some(line)),
        None => (typed, None),
    };
    let file = cx.within(project, Path::new(path))?;
    let text = Project::read_source(&project.root, &file)?.ok_or_else(|| {
        Error::bad_input(format!("there is no file at {path}"))
            .hint("give FILE or FILE:LINE; for a folder or a deleted file, `git cadence log -- PATH` lists its slices")
    })?;
    let length = text.lines().count();
    let number = |typed: &str| {
        let line = typed.parse().ok().filter(|line| (1..=length).contains(line));
        line.ok_or_else(|| {
            Error::bad_input(format!("{path} has {}, and no line {typed}", count(length, "line")))
        })
    };
    Ok((file, line.map(number).transpose()?, length))
}

impl Origin {
    fn of(project: &Project, claimant: &Claimant, path: &str, background: &Background) -> Result<Self> {
        let (slice, text) = (&claimant.arrival.slice, claimant.record.plan.as_deref().unwrap_or_default());
        let (plan, mut criteria) = (plan::read(text).plan, Vec::new());
        for task in &plan.tasks {
            if any_matches(&task.files, path)? {
                criteria.extend(&task.done);
            }
        }
        criteria.sort();
        criteria.dedup();
        Ok(Self {
            account: Account::against(slice, &plan, Some(claimant.record)),
            lines: Vec::new(),
            certainty: Certainty::Exact,
            commit: project.repo.describe(claimant.arrival.commit)?,
            file_criteria: criteria.into_iter().map(ToString::to_string).collect(),
            reasons: background.behind(slice, text),
        })
    }

    fn text(&self, out: &mut Text, file: &str) {
        let account = &self.account;
        out.good(format!(
            "{file}:{} is from {} {}\n",
            ranges(&self.lines),
            account.slice,
            one_line(&account.title)
        ));
        out.field("objective", &account.objective);
        out.field("attempt", list(&account.attempt));
        out.field("commit", &self.commit);
        out.field("criteria of the tasks that declare this file", list(&self.file_criteria));
        if self.certainty == Certainty::Likely {
            let why = match account.attempt.as_ref().is_some_and(|attempt| attempt.imported) {
                true => "an imported record names no files, so this goes by the commit and the plan",
                false => "the slice changed this file, and git no longer holds the version that was settled",
            };
            out.field("likely, not certain", why);
        }
        out.line("\n## Criteria\n");
        account.criteria.iter().for_each(|each| super::criterion(out, each));
        out.section("Bypasses", account.bypasses());
        super::reasons(out, &self.reasons);
    }
}

/// As in `1-3, 7`.
fn ranges(lines: &[usize]) -> String {
    let runs = lines.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => list(run),
    });
    short_list(&runs.collect::<Vec<_>>())
}

impl Report for Why {
    fn text(&self, out: &mut Text) {
        for each in &self.slices {
            if !out.lines.is_empty() {
                out.line("");
            }
            each.text(out, &self.file);
        }
        if !self.slices.is_empty() && !self.uncovered.is_empty() {
            out.line("");
        }
        for Stray { lines, commit } in &self.uncovered {
            let source =
                commit.as_ref().map_or("not committed yet".into(), |commit| format!("from {commit}"));
            out.line(one_line(&format!(
                "No settled slice covers {}:{}, which is {source}",
                self.file,
                ranges(lines)
            )));
        }
        if out.lines.is_empty() {
            out.line(format!("{} is empty.", self.file));
        }
    }
}
