//! `why`: from a line of code to the slice that settled it, and the reasons behind that.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::RangeInclusive;
use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::globs::any_matches;
use crate::base::ids::Slice;
use crate::base::pattern::pattern;
use crate::base::report::{Report, Text, count, list, one_line, short_list};
use crate::model::plan;
use crate::model::project::Project;
use crate::model::retirement::Retirements;
use crate::proof::code;
use crate::storage::git::{CommitInfo, Oid};
use crate::workflow::Context;
use crate::workflow::history::account::{CriterionAccount, SliceAccount};
use crate::workflow::history::arrivals;
use crate::workflow::history::attribution::{Attribution, CandidateSlice, Certainty};
use crate::workflow::history::reasons::{ReasonIndex, Reasons};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// LINE may be a range such as 3-9; without it, every line of the file is traced
    #[arg(value_name = "FILE[:LINE]")]
    place: String,
}

/// The report of `why` traces lines of a file to the slices that settled them.
#[derive(Serialize)]
pub struct WhyReport {
    file: String,
    line: Option<usize>,
    /// Whether a settled slice covers every line that was asked about.
    covered: bool,
    /// The function that holds the line, if one line was asked about.
    function: Option<String>,
    /// The criteria in force whose tests notice when that function answers wrongly, whichever slice wrote the line.
    #[serde(rename = "pinnedBy")]
    pinned_by: Vec<PinningCriterion>,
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
    /// The commit that added the slice's stamp.
    commit: CommitInfo,
    /// The commits that wrote the lines.
    written_in: Vec<CommitInfo>,
    /// The criteria of the tasks that declare the file.
    file_criteria: Vec<String>,
    #[serde(flatten)]
    reasons: Reasons,
}

#[derive(Serialize)]
struct PinningCriterion {
    slice: Slice,
    #[serde(flatten)]
    criterion: CriterionAccount,
}

#[derive(Serialize)]
struct UnplannedCommit {
    lines: Vec<usize>,
    /// The commit that wrote the lines, or `None` if they are not committed.
    commit: Option<CommitInfo>,
    /// Whether a shallow clone ends at this commit, in which case a slice may cover the lines after all.
    unknown: bool,
}

/// These are the lines that one commit wrote, numbered as they are now and as they were in that commit.
#[derive(Default)]
struct BlamedLines {
    current: Vec<usize>,
    original: Vec<usize>,
}

/// A line's source is a commit and the file's name in it, or `None` for the working tree.
type LineSource = Option<(Oid, String)>;

fn blame(
    project: &Project,
    file: &str,
    asked: RangeInclusive<usize>,
) -> Result<BTreeMap<LineSource, BlamedLines>> {
    let (repo, mut all) = (&project.repo, BTreeMap::new());
    if asked.is_empty() {
        return Ok(all);
    }
    if super::head(project)?.is_some() && repo.tracked(&project.prefix)?.iter().any(|each| each == file) {
        for (each, current) in repo.blame(&project.in_repo(file), &asked)?.into_iter().zip(asked) {
            let lines: &mut BlamedLines =
                all.entry(each.commit.map(|commit| (commit, each.path))).or_default();
            lines.current.push(current);
            lines.original.push(each.line);
        }
    } else {
        all.insert(None, BlamedLines { current: asked.collect(), original: Vec::new() });
    }
    Ok(all)
}

pub fn run(cx: &Context, args: Args) -> Result<WhyReport> {
    let project = cx.project()?;
    let FileLocation { file, line, lines } = parse_location(cx, &project, &args.place)?;
    cx.mention_unimported(&project)?;
    cx.mention_shallow(&project);
    cx.mention_uncommitted_stamp(&project)?;
    let (repo, head) = (&project.repo, super::head(&project)?);
    let arrivals = head.map(|head| arrivals::up_to(&project, head)).transpose()?.unwrap_or_default();
    let (attribution, reason_index) = (Attribution::of(&project, &arrivals), cx.reasons(&project)?);
    let (mut by_record, mut uncovered) = (BTreeMap::new(), Vec::new());
    for (source, BlamedLines { mut current, original }) in blame(&project, &file, lines)? {
        let unknown = source.as_ref().map_or(Ok(false), |(commit, _)| repo.is_cut_off(*commit))?;
        if let Some((commit, path)) = &source
            && let Some(path) = path.strip_prefix(&project.prefix)
            && !unknown
        {
            for (line, claims) in std::mem::take(&mut current)
                .into_iter()
                .zip(attribution.claims_on_lines(*commit, path, &original)?)
            {
                if claims.is_empty() {
                    current.push(line);
                }
                for (candidate, certainty) in claims {
                    let origin = match by_record.entry(candidate.record.id) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            new.insert(LineOrigin::of(&project, candidate, path, &reason_index)?)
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
        if !current.is_empty() {
            uncovered.push(UnplannedCommit {
                lines: current,
                unknown,
                commit: source.map(|(commit, _)| repo.describe(commit)).transpose()?,
            });
        }
    }
    let mut slices: Vec<LineOrigin> = by_record.into_values().collect();
    // A record that this clone lacks may be the one that covers the line.
    if uncovered.iter().any(|each| each.commit.is_some())
        && let Some(error) = arrivals::first_missing_record(&arrivals)
    {
        if slices.is_empty() {
            return Err(error);
        }
        cx.console.warn(&format!("{}, so it may cover more lines", error.chain()));
    }
    let text = Project::read_source(&project.root, &file)?.unwrap_or_default();
    let function = line.map(|line| code::function_at(&file, &text, line)).transpose()?.flatten();
    let pins = |criterion: &CriterionAccount| {
        let answer = criterion.wrong_answer.as_ref().zip(function.as_ref());
        criterion.retired.is_none() && answer.is_some_and(|(answer, name)| answer.pins(&file, name))
    };
    let retirements = Retirements::on_disk(&project)?;
    for each in &mut slices {
        each.lines.sort_unstable();
        each.account.note_retirements(&retirements);
        each.account.criteria.sort_by_key(|criterion| (!pins(criterion), criterion.retired.is_some()));
    }
    let mut pinned_by = Vec::new();
    for arrival in arrivals.iter().rev() {
        if let Ok(record) = &arrival.record
            && record.proof.iter().flat_map(|proof| &proof.work).any(|work| work.changed.contains_key(&file))
            && let Some(plan) = project.read(&arrival.slice.plan_path())?
            && arrival.is_current_for(&project, &plan)?
        {
            let mut account = SliceAccount::of(&arrival.slice, record);
            account.note_retirements(&retirements);
            let pinning = account.criteria.into_iter().filter(pins);
            pinned_by.extend(
                pinning.map(|criterion| PinningCriterion { slice: arrival.slice.clone(), criterion }),
            );
        }
    }
    slices.sort_by_key(|each| (each.lines.first().copied(), each.account.slice.clone()));
    uncovered.sort_by_key(|each| each.lines.first().copied());
    Ok(WhyReport {
        file,
        line,
        covered: uncovered.is_empty() && !slices.is_empty(),
        function,
        pinned_by,
        slices,
        uncovered,
    })
}

struct FileLocation {
    file: String,
    /// The first line that was asked about, if any was.
    line: Option<usize>,
    lines: RangeInclusive<usize>,
}

/// Parses `FILE[:LINE]`. A column after the line, as compilers print it, is ignored.
fn parse_location(cx: &Context, project: &Project, typed: &str) -> Result<FileLocation> {
    let parts = pattern!(r"^(.+?):([0-9]+(?:-[0-9]+)?)(?::[0-9]+)?:?$").captures(typed);
    let (path, range) = match parts.map(|parts| parts.extract()) {
        Some((_, [path, range])) if !cx.dir.join(typed).exists() => {
            (path, Some(range.split_once('-').unwrap_or((range, range))))
        }
        _ => (typed, None),
    };
    let file = cx.project_path(project, Path::new(path))?;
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
        candidate: &CandidateSlice,
        path: &str,
        reason_index: &ReasonIndex,
    ) -> Result<Self> {
        let (slice, text) = (&candidate.arrival.slice, candidate.record.plan.as_deref().unwrap_or_default());
        let (plan, mut criteria) = (plan::read(text).plan, Vec::new());
        for task in &plan.tasks {
            if any_matches(&task.files, path)? {
                criteria.extend(&task.done);
            }
        }
        criteria.sort();
        criteria.dedup();
        Ok(Self {
            account: SliceAccount::against(slice, &plan, Some(candidate.record)),
            lines: Vec::new(),
            written_in: Vec::new(),
            certainty: Certainty::Exact,
            commit: project.repo.describe(candidate.arrival.commit)?,
            file_criteria: criteria.into_iter().map(ToString::to_string).collect(),
            reasons: reason_index.for_slice(slice, text),
        })
    }

    fn headline(&self, file: &str) -> String {
        let (account, likely) =
            (&self.account, if self.certainty == Certainty::Likely { "likely " } else { "" });
        format!(
            "{file}:{} is {likely}from {} {}",
            format_ranges(&self.lines),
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
            super::write_criterion(out, each);
        }
        out.section("Bypasses", account.bypasses());
        super::write_reasons(out, &self.reasons);
    }
}

/// Formats line numbers as ranges, such as `1-3, 7`.
fn format_ranges(lines: &[usize]) -> String {
    let runs = lines.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => list(run),
    });
    short_list(&runs.collect::<Vec<_>>())
}

impl Report for WhyReport {
    fn text(&self, out: &mut Text) {
        const MAX_DETAILED: usize = 5;
        if let (Some(function), [_, ..]) = (&self.function, &self.pinned_by[..]) {
            out.line(format!("The tests of these criteria check what `{function}` returns:"));
            for PinningCriterion { slice, criterion } in &self.pinned_by {
                let words = if criterion.name.is_empty() { &criterion.then } else { &criterion.name };
                out.line(format!("- {slice}/{} {}", criterion.id, one_line(words)));
            }
            if self.slices.is_empty() {
                out.line("");
            }
        }
        if self.slices.len() > MAX_DETAILED {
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
            let place = format!("{}:{}", self.file, format_ranges(lines));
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
