//! Finds the report files that this run wrote.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use globset::{GlobBuilder, GlobMatcher};

use super::tree::{self, RunFolder};
use super::{ReportFiles, RunResults};
use crate::base::error::{ErrorContext, Result};
use crate::proof::runners::adapters::RUNNERS;

/// One glob of `verification.testReports`, split so that only the folders it can match are walked.
#[derive(Debug)]
struct ReportGlob {
    /// The part before the first wildcard.
    base: PathBuf,
    /// The rest of the glob, and the number of folder levels that it can span.
    rest: Option<(GlobMatcher, usize)>,
}

/// A file's modification time and size, which change whenever it is written.
type FileStamp = (SystemTime, u64);

/// The report files as they were before a run, by which those that the run wrote are recognised.
#[derive(Debug)]
pub struct ReportWatcher {
    patterns: Vec<ReportGlob>,
    before: BTreeMap<PathBuf, FileStamp>,
}

impl ReportWatcher {
    /// Notes the report files that exist already, so that they are not taken for results of the run.
    pub fn before_run(tree: &RunFolder, globs: ReportFiles) -> Result<Self> {
        let pattern = |glob: &String| {
            let Some(wildcard) = glob.find(['*', '?', '[', '{']) else {
                return Ok(ReportGlob { base: tree.root.join(glob), rest: None });
            };
            let (base, rest) = glob.split_at(glob[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            let depth = if rest.contains("**") { usize::MAX } else { rest.split('/').count() };
            let built = GlobBuilder::new(rest).literal_separator(true).build();
            let built = built.doing(|| format!("`{glob}` in verification.testReports is not a glob"))?;
            Ok(ReportGlob { base: tree.root.join(base), rest: Some((built.compile_matcher(), depth)) })
        };
        let mut reports =
            Self { patterns: globs.iter().map(pattern).collect::<Result<_>>()?, before: BTreeMap::new() };
        reports.before = reports.present()?;
        Ok(reports)
    }

    fn present(&self) -> Result<BTreeMap<PathBuf, FileStamp>> {
        let mut files = Vec::new();
        for ReportGlob { base, rest } in &self.patterns {
            let Some((glob, depth)) = rest else {
                if base.is_file() {
                    files.push(base.clone());
                }
                continue;
            };
            let matches = |file: &PathBuf| file.strip_prefix(base).is_ok_and(|below| glob.is_match(below));
            files.extend(tree::walk(base, *depth, &|_| false)?.into_iter().filter(matches));
        }
        let versioned = |file: PathBuf| {
            let version = file.metadata().and_then(|about| Ok((about.modified()?, about.len())));
            let version = version.doing(|| format!("cannot read {}", file.display()))?;
            Ok((file, version))
        };
        files.into_iter().map(versioned).collect()
    }

    pub fn collect(&self, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
        for (file, version) in self.present()? {
            if self.before.get(&file) == Some(&version) {
                continue;
            }
            let text = tree::read(&file)?.unwrap_or_default();
            let text = text.trim_start_matches('\u{feff}');
            for format in RUNNERS {
                let read = format.read_report(text, tree, results);
                let read = read.doing(|| format!("cannot read the test report {}", tree.relative(&file)));
                let hint = "have the runner write JUnit XML or TAP there in UTF-8, or narrow verification.testReports";
                if read.map_err(|error| error.hint(hint))? {
                    break;
                }
            }
        }
        Ok(())
    }
}
