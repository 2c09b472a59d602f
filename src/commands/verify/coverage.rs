//! `verify coverage`: shows what the coverage gate sees for one criterion. It reads sources and runs no test.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::ids::{AcId, SliceId};
use crate::base::report::{Report, Text, Tone, count, list};
use crate::model::plan;
use crate::model::policy::{CoverageMode, CoverageScheme};
use crate::model::project::Project;
use crate::model::state::ActiveSlice;
use crate::proof::coverage::{LinkSearch, stray};
use crate::proof::gates;
use crate::proof::link::{self, FileScan, Occurrence, TestCase, Token};
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The criterion: AC-2 for the active slice's, or 12-01/AC-2
    #[arg(long, value_name = "AC")]
    explain: String,
}

/// The report of `verify coverage` lists each occurrence of a criterion's token, and whether it counts.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CoverageExplanation {
    ac_id: AcId,
    mode: CoverageMode,
    globs: Vec<String>,
    any_files_matched: bool,
    files_matched: usize,
    /// The files that contain the token. No other file is parsed.
    files: Vec<SearchedFile>,
    satisfied: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_qualifier: Option<SliceId>,
    /// The number of files that are left out because their tokens have no slice id.
    #[serde(skip)]
    files_left_out: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SearchedFile {
    file: String,
    extension: String,
    profile_id: Option<String>,
    profile_reason: String,
    spans_found: usize,
    occurrences: Vec<TokenOccurrence>,
}

#[derive(Serialize, JsonSchema)]
struct TokenOccurrence {
    line: usize,
    snippet: String,
    /// The offset in UTF-16 code units, which is also the unit of a span's `start` and `end`.
    offset: usize,
    satisfies: bool,
    reason: String,
    span: Option<TestSpan>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TestSpan {
    start: usize,
    end: usize,
    start_line: usize,
    end_line: usize,
    has_assertion: bool,
    skipped: bool,
}

/// The settings that decide whether an occurrence of a token counts for the slice.
struct CoverageRule<'a> {
    mode: CoverageMode,
    scheme: CoverageScheme,
    slice: Option<SliceId>,
    owns: &'a dyn Fn(&str) -> bool,
}

/// A report that `is_for_a_person` leaves out the files whose tokens cannot count, once another file's does. An older
/// project has hundreds of them.
pub fn run(cx: &Context, args: Args, is_for_a_person: bool) -> Result<CoverageExplanation> {
    let asked = link::tokens(&args.explain).next().map(|(_, token)| token);
    let asked = asked.map_or_else(|| args.explain.parse().map(Token::bare), Ok)?;
    let (project, here) = cx.open()?;
    let settings = &project.config.verification;
    let (mode, scheme) = (settings.coverage_mode, settings.coverage_scheme);
    let slice = asked.slice.or(here.active_slice().map(|slice| slice.id));
    if slice.is_none() {
        cx.console.warn("no slice is active, so every slice's tokens are shown, which is more than a settle would count; name one as in 12-01/AC-2");
    }
    let active = here.active.as_ref().filter(|active| Some(active.open.slice.id) == slice);
    let own_files = match active {
        Some(active) if scheme == CoverageScheme::Bare => Some(own_files(&project, active)?),
        _ => None,
    };
    if active.is_some_and(|active| {
        plan::read(&active.text).plan.criteria.iter().all(|each| each.id != asked.criterion)
    }) {
        cx.console.warn(&format!("the active plan has no {}", asked.criterion));
    }

    let sources = Sources::new(&project, &project.config, &settings.test_globs)?.for_display(&project);
    let candidates: Vec<_> = sources.test_files().cloned().collect();
    // Every slice has an AC-1, so the tokens of other slices are left out. A token with no slice id is shown,
    // because the id may have been forgotten.
    let phase = asked.phase.as_ref().or(active.map(|active| &active.open.slice.phase));
    let wanted = |token: &Token| {
        token.criterion == asked.criterion
            && (slice.is_none() || token.slice.is_none() || token.slice == slice)
            && token.phase.as_ref().zip(phase).is_none_or(|(its, meant)| its == meant)
    };
    let rule =
        CoverageRule { mode, scheme, slice, owns: &|file| own_files.as_ref().is_none_or(|owns| owns(file)) };
    let explain = |files: &[String]| -> Result<Vec<SearchedFile>> {
        let scans = sources.scanning(|scanner| scanner.scan(files, &wanted))?;
        Ok(Vec::from_iter(scans.iter().map(|scan| describe(scan, &rule))))
    };
    let (mut files, mut files_left_out) = (Vec::new(), 0);
    if is_for_a_person && slice.is_some() && scheme == CoverageScheme::PhaseQualified {
        let (with_the_id, others) = files_with_a_slice_id(&sources, &candidates, &wanted)?;
        (files, files_left_out) = (explain(&with_the_id)?, others);
    }
    if !is_satisfied_by(&files) {
        (files, files_left_out) = (explain(&candidates)?, 0);
    }
    Ok(CoverageExplanation {
        ac_id: asked.criterion,
        mode,
        globs: settings.test_globs.clone(),
        any_files_matched: !candidates.is_empty(),
        files_matched: candidates.len(),
        satisfied: is_satisfied_by(&files),
        files,
        files_left_out,
        expected_qualifier: if scheme == CoverageScheme::PhaseQualified { slice } else { None },
    })
}

fn is_satisfied_by(files: &[SearchedFile]) -> bool {
    files.iter().flat_map(|file| &file.occurrences).any(|found| found.satisfies)
}

/// Returns the files in which a wanted token has a slice id, and the number of those that have only bare ones.
fn files_with_a_slice_id(
    sources: &Sources,
    candidates: &[String],
    wanted: &(dyn Fn(&Token) -> bool + Sync),
) -> Result<(Vec<String>, usize)> {
    let has_an_id = |file: &String| {
        let text = sources.read(file)?.unwrap_or_default();
        let tokens = link::tokens(&text).map(|(_, token)| token).filter(wanted);
        Ok(tokens.map(|token| token.slice.is_some()).max())
    };
    let found = candidates.par_iter().map(has_an_id).collect::<Result<Vec<_>>>()?;
    let with_an_id = candidates.iter().zip(&found).filter(|(_, found)| **found == Some(true));
    let bare = found.iter().filter(|found| **found == Some(false)).count();
    Ok((with_an_id.map(|(file, _)| file.clone()).collect(), bare))
}

/// Returns a predicate for the files that the slice declares or has changed.
fn own_files(project: &Project, active: &ActiveSlice) -> Result<impl Fn(&str) -> bool + use<>> {
    let declared = gates::declared_files(&plan::read(&active.text).plan)?;
    let changed = Work::of(project, &active.open, None)?.blobs();
    Ok(move |file: &str| declared.matches(file) || changed.contains_key(file))
}

fn describe(scan: &FileScan, rule: &CoverageRule) -> SearchedFile {
    // For the end of each character beyond ASCII, this has how many more bytes than UTF-16 units lie before it.
    let mut surplus = vec![(0, 0)];
    for (at, c) in scan.source.char_indices().filter(|(_, c)| !c.is_ascii()) {
        surplus.push((at + c.len_utf8(), surplus[surplus.len() - 1].1 + c.len_utf8() - c.len_utf16()));
    }
    let utf16 = |offset: usize| offset - surplus[surplus.partition_point(|(end, _)| *end <= offset) - 1].1;
    let extension = std::path::Path::new(&scan.file)
        .extension()
        .map(|ending| format!(".{}", ending.display()))
        .unwrap_or_default();
    let occurrences = scan.occurrences.iter().map(|occurrence| {
        let tests = occurrence.tests.iter().filter_map(|index| scan.tests.get(*index));
        let test = tests.rev().max_by_key(|test| test.counts());
        let (satisfies, reason) = judge_occurrence(scan, occurrence, test, rule);
        let span = test.map(|test| TestSpan {
            start: utf16(test.bytes.start),
            end: utf16(test.bytes.end),
            start_line: test.start_line,
            end_line: test.end_line,
            has_assertion: test.asserts,
            skipped: test.skipped.is_some(),
        });
        TokenOccurrence {
            line: occurrence.line,
            snippet: occurrence.snippet.clone(),
            offset: utf16(occurrence.offset),
            satisfies,
            reason,
            span,
        }
    });
    SearchedFile {
        file: scan.file.clone(),
        profile_id: scan.profile.clone(),
        profile_reason: format!("{} reads {extension} files", scan.profile.as_deref().unwrap_or("nothing")),
        extension,
        spans_found: scan.tests.len(),
        occurrences: occurrences.collect(),
    }
}

/// Returns whether an occurrence satisfies the criterion, and the reason.
fn judge_occurrence(
    scan: &FileScan,
    occurrence: &Occurrence,
    test: Option<&TestCase>,
    rule: &CoverageRule,
) -> (bool, String) {
    match (rule.slice, test) {
        (Some(slice), _) if !LinkSearch::accepts(slice, rule.scheme, &occurrence.token) => {
            (false, format!("it lacks the slice's id; write {slice}/{}", occurrence.token.criterion))
        }
        _ if !(rule.owns)(&scan.file) => {
            (false, "under the bare scheme only a file that the slice changed or declares can link".into())
        }
        _ if rule.mode == CoverageMode::Mention => (true, "any mention counts in this mode".into()),
        (_, None) => {
            let stray = stray(scan, occurrence);
            (false, format!("the line {}; {}", stray.why, stray.remedy))
        }
        (_, Some(test)) => (
            test.counts(),
            format!("the test `{}` {}", test.name(), test.flaw().as_deref().unwrap_or("asserts")),
        ),
    }
}

impl Report for CoverageExplanation {
    fn text(&self, out: &mut Text) {
        let token =
            self.expected_qualifier.map_or(self.ac_id.to_string(), |slice| format!("{slice}/{}", self.ac_id));
        out.line(format!(
            "{token} in {} mode, in {} that match {}",
            self.mode,
            count(self.files_matched, "file"),
            list(&self.globs)
        ));
        for file in &self.files {
            out.line(format!(
                "\n{} ({}; {})",
                file.file,
                file.profile_reason,
                count(file.spans_found, "test")
            ));
            for found in &file.occurrences {
                let (tone, word) =
                    if found.satisfies { (Tone::Good, "counts") } else { (Tone::Bad, "does not count") };
                out.toned(tone, format!("  line {} {word}: {}", found.line, found.reason));
                out.quote(&found.snippet);
            }
        }
        if self.files_left_out > 0 {
            out.line(format!(
                "\n{} without a slice's id does not count. `--json` lists it in {} more.",
                self.ac_id,
                count(self.files_left_out, "file")
            ));
        }
        if self.satisfied {
            out.good(format!("\n{} is SATISFIED as far as the source shows.", self.ac_id));
        } else if self.files.is_empty() {
            out.bad(format!("\n{} is NOT SATISFIED: no test file holds {token}.", self.ac_id));
        } else {
            out.bad(format!("\n{} is NOT SATISFIED.", self.ac_id));
        }
    }
}
