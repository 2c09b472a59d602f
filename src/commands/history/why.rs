//! `why`: from a line of code to the slice that settled it, and the reasons behind that.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::globs::any_matches;
use crate::base::pattern::pattern;
use crate::base::report::{Report, Text, count, list, one_line, short_list};
use crate::model::plan;
use crate::model::project::Project;
use crate::storage::git::{CommitInfo, Oid};
use crate::workflow::Context;
use crate::workflow::history::account::SliceAccount;
use crate::workflow::history::arrivals;
use crate::workflow::history::attribution::{Attribution, CandidateSlice, Certainty};
use crate::workflow::history::reasons::{ReasonIndex, Reasons};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// LINE may be a range such as 3-9; without it, every line of the file is traced
    #[arg(value_name = "FILE[:LINE]")]
    place: String,
}

#[derive(Serialize)]
pub struct Why {
    file: String,
    line: Option<usize>,
    /// Whether a settled slice covers every line that was asked about.
    covered: bool,
    slices: Vec<LineOrigin>,
    uncovered: Vec<UnplannedCommit>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LineOrigin {
    #[serde(flatten)]
    account: SliceAccount,
    lines: Vec<usize>,
    certainty: Certainty,
    /// The one that brought the slice.
    commit: CommitInfo,
    /// Those that wrote the lines.
    written_in: Vec<CommitInfo>,
    /// The criteria of the tasks that declare the file.
    file_criteria: Vec<String>,
    #[serde(flatten)]
    reasons: Reasons,
}

#[derive(Serialize)]
struct UnplannedCommit {
    lines: Vec<usize>,
    /// Absent for lines that are not committed.
    commit: Option<CommitInfo>,
    /// A shallow clone ends at that commit, so a slice may cover them after all.
    unknown: bool,
}

/// The lines that one commit wrote.
#[derive(Default)]
struct Lines {
    now: Vec<usize>,
    then: Vec<usize>,
}

/// A commit, and the file's name in it. `None` is the working tree.
type LineSource = Option<(Oid, String)>;

fn blame(project: &Project, file: &str, asked: RangeInclusive<usize>) -> Result<BTreeMap<LineSource, Lines>> {
    let (repo, mut all) = (&project.repo, BTreeMap::new());
    if asked.is_empty() {
        return Ok(all);
    }
    if super::head(project)?.is_some() && repo.tracked(&project.prefix)?.iter().any(|each| each == file) {
        for (each, now) in repo.blame(&project.in_repo(file), &asked)?.into_iter().zip(asked) {
            let lines: &mut Lines = all.entry(each.commit.map(|commit| (commit, each.path))).or_default();
            lines.now.push(now);
            lines.then.push(each.line);
        }
    } else {
        all.insert(None, Lines { now: asked.collect(), then: Vec::new() });
    }
    Ok(all)
}

pub fn run(cx: &Context, args: Args) -> Result<Why> {
    let project = cx.project()?;
    let FileLocation { file, line, lines } = place(cx, &project, &args.place)?;
    cx.mention_unimported(&project)?;
    cx.mention_shallow(&project);
    cx.mention_uncommitted_stamp(&project)?;
    let (repo, head) = (&project.repo, super::head(&project)?);
    let arrivals = head.map(|head| arrivals::up_to(&project, head)).transpose()?.unwrap_or_default();
    let (cover, background) =
        (Attribution::of(&project, &arrivals), cx.reading_in(&project, ReasonIndex::read)?);
    let (mut by_record, mut uncovered) = (BTreeMap::new(), Vec::new());
    for (source, Lines { mut now, then }) in blame(&project, &file, lines)? {
        let unknown = source.as_ref().map_or(Ok(false), |(commit, _)| repo.is_cut_off(*commit))?;
        if let Some((commit, path)) = &source
            && let Some(path) = path.strip_prefix(&project.prefix)
            && !unknown
        {
            for (line, claims) in
                std::mem::take(&mut now).into_iter().zip(cover.claims_on_lines(*commit, path, &then)?)
            {
                if claims.is_empty() {
                    now.push(line);
                }
                for (claimant, certainty) in claims {
                    let origin = match by_record.entry(claimant.record.id) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            new.insert(LineOrigin::of(&project, claimant, path, &background)?)
                        }
                    };
                    origin.lines.push(line);
                    if origin.written_in.iter().all(|known| known.id != *commit) {
                        origin.written_in.push(repo.describe(*commit)?);
                    }
                    origin.certainty = origin.certainty.min(certainty);
                }
            }
        }
        if !now.is_empty() {
            uncovered.push(UnplannedCommit {
                lines: now,
                unknown,
                commit: source.map(|(commit, _)| repo.describe(commit)).transpose()?,
            });
        }
    }
    let mut slices: Vec<LineOrigin> = by_record.into_values().collect();
    // A record that is not here may be the very one that covers the line.
    if uncovered.iter().any(|each| each.commit.is_some())
        && let Some(error) = arrivals::lacking(&arrivals)
    {
        if slices.is_empty() {
            return Err(error);
        }
        cx.console.warn(&format!("{}, so it may cover more lines", error.chain()));
    }
    for each in &mut slices {
        each.lines.sort_unstable();
    }
    slices.sort_by_key(|each| (each.lines.first().copied(), each.account.slice.clone()));
    uncovered.sort_by_key(|each| each.lines.first().copied());
    Ok(Why { file, line, covered: uncovered.is_empty() && !slices.is_empty(), slices, uncovered })
}

struct FileLocation {
    file: String,
    /// The first that was named.
    line: Option<usize>,
    lines: RangeInclusive<usize>,
}

/// A column, as compilers print it, is ignored.
fn place(cx: &Context, project: &Project, typed: &str) -> Result<FileLocation> {
    let parts = pattern!(r"^(.+?):([0-9]+(?:-[0-9]+)?)(?::[0-9]+)?:?$").captures(typed);
    let (path, range) = match parts.map(|parts| parts.extract()) {
        Some((_, [path, range])) if !cx.dir.join(typed).exists() => {
            (path, Some(range.split_once('-').unwrap_or((range, range))))
        }
        _ => (typed, None),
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
    let Some((first, last)) = range else { return Ok(FileLocation { file, line: None, lines: 1..=length }) };
    let (first, last) = (number(first)?, number(last)?);
    Ok(FileLocation { file, line: Some(first.min(last)), lines: first.min(last)..=first.max(last) })
}

impl LineOrigin {
    fn of(
        project: &Project,
        claimant: &CandidateSlice,
        path: &str,
        background: &ReasonIndex,
    ) -> Result<Self> {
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
            account: SliceAccount::against(slice, &plan, Some(claimant.record)),
            lines: Vec::new(),
            written_in: Vec::new(),
            certainty: Certainty::Exact,
            commit: project.repo.describe(claimant.arrival.commit)?,
            file_criteria: criteria.into_iter().map(ToString::to_string).collect(),
            reasons: background.behind(slice, text),
        })
    }

    fn headline(&self, file: &str) -> String {
        let (account, likely) =
            (&self.account, if self.certainty == Certainty::Likely { "likely " } else { "" });
        format!(
            "{file}:{} is {likely}from {} {}",
            ranges(&self.lines),
            account.slice,
            one_line(&account.title)
        )
    }

    fn text(&self, out: &mut Text, file: &str) {
        let account = &self.account;
        out.good(self.headline(file) + "\n");
        out.field("objective", &account.objective);
        out.field("attempt", list(&account.attempt));
        out.field("written in", short_list(&self.written_in));
        if self.written_in.iter().all(|each| each.id != self.commit.id) {
            out.field("stamped in", &self.commit);
        }
        out.field("criteria of the tasks that declare this file", list(&self.file_criteria));
        if self.certainty == Certainty::Likely {
            let why = if account.attempt.as_ref().is_some_and(|attempt| attempt.imported) {
                "an imported record names no files, so this goes by the commit and the plan"
            } else {
                "the committed file is not the one that was settled, so this may be a later edit or another slice's"
            };
            out.field("likely, not certain", why);
        }
        out.line("\n## Criteria\n");
        for each in &account.criteria {
            super::criterion(out, each);
        }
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
        const IN_FULL: usize = 5;
        if self.slices.len() > IN_FULL {
            for each in &self.slices {
                out.line(each.headline(&self.file));
            }
            out.line("`git cadence show SLICE` gives one's criteria and tests.");
        } else {
            for origin in &self.slices {
                if !out.lines.is_empty() {
                    out.line("");
                }
                origin.text(out, &self.file);
            }
        }
        if !self.slices.is_empty() && !self.uncovered.is_empty() {
            out.line("");
        }
        for UnplannedCommit { lines, commit, unknown } in &self.uncovered {
            let place = format!("{}:{}", self.file, ranges(lines));
            out.line(one_line(&match commit {
                _ if *unknown => format!("This clone is too shallow to tell what covers {place}"),
                Some(commit) => format!("No settled slice covers {place}, which is from {commit}"),
                None => format!("No settled slice covers {place}, which is not committed yet"),
            }));
        }
        if out.lines.is_empty() {
            out.line(format!("{} is empty.", self.file));
        }
    }
}
