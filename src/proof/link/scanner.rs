//! Reads candidate files and hands each to the parser or profile for its extension.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::helpers::ParsedFiles;
use super::outline::TestOutline;
use super::paths::ReadFile;
use super::unit::SourceUnit;
use super::{FileScan, Language, Profiles, ScanCache, Token, discover, doctests, scenarios, tokens};
use crate::base::error::Result;
use crate::model::plan::external::gherkin::is_feature_file;
use crate::proof::link::language_of;

/// Up to this many files are scanned on one thread, because starting a thread pool would take longer.
const MAX_SERIAL_FILES: usize = 2;

fn scan_each<F: Sync>(
    files: &[F],
    scan: impl Fn(&F) -> Result<Option<FileScan>> + Send + Sync,
) -> Result<Vec<FileScan>> {
    let scans: Vec<Result<_>> = if files.len() <= MAX_SERIAL_FILES {
        files.iter().map(scan).collect()
    } else {
        files.par_iter().map(scan).collect()
    };
    scans.into_iter().filter_map(Result::transpose).collect()
}

/// The reader that finds tests and tokens in a project's files.
pub struct Scanner<'a> {
    project: ParsedFiles<'a>,
    profiles: &'a Profiles,
    cache: Option<&'a ScanCache>,
}

impl<'a> Scanner<'a> {
    /// `read` gives the text of a project-relative file, or `None` if it is absent. `files` is the
    /// sorted list of the project's files, in which helpers are looked for.
    pub fn new(read: ReadFile<'a>, files: &'a [String], profiles: &'a Profiles) -> Self {
        Self { project: ParsedFiles::new(read, files), profiles, cache: None }
    }

    /// Lets the scanner reuse earlier scans, which must have been made with the same list of files.
    pub fn reusing(self, cache: &'a ScanCache) -> Self {
        Self { cache: Some(cache), ..self }
    }

    /// The candidates that hold a wanted token, in order, with all their tests but only the wanted
    /// occurrences.
    pub fn scan(
        &self,
        candidates: &[String],
        wanted: &(dyn Fn(&Token) -> bool + Sync),
    ) -> Result<Vec<FileScan>> {
        let scan = |file: &String| {
            let Some(source) = (self.project.read)(file)? else { return Ok(None) };
            if !tokens(&source).any(|(_, token)| wanted(&token)) {
                return Ok(None);
            }
            let mut scan = self.scan_text(file, source)?;
            scan.occurrences.retain(|each| wanted(&each.token));
            Ok(Some(scan))
        };
        scan_each(candidates, scan)
    }

    /// Scans a file with all its tokens. What a profile finds depends on the config, and so is not cached.
    fn scan_text(&self, file: &str, source: String) -> Result<FileScan> {
        let cache = self.parser_for(file).and(self.cache);
        if let Some(cache) = cache
            && let Some(scan) = cache.get(file, &source, self.project.read)?
        {
            return Ok(scan);
        }
        let found = tokens(&source).collect();
        let (scan, consulted) = self.parse_consulting(file, source, found)?;
        if let Some(cache) = cache {
            cache.put(&scan, consulted, self.project.read)?;
        }
        Ok(scan)
    }

    fn parser_for(&self, file: &str) -> Option<&'static dyn Language> {
        if self.profiles.custom_for(file).is_some() { None } else { language_of(file) }
    }

    /// Whether a parser or a profile can find the tests in a file of this name.
    pub fn understands(&self, file: &str) -> Result<bool> {
        Ok(language_of(file).is_some() || is_feature_file(file) || self.profiles.of(file)?.is_some())
    }

    pub fn read(&self, file: &str) -> Result<Option<String>> {
        (self.project.read)(file)
    }

    /// Like [`Self::scan_file`], for many files side by side.
    pub fn scan_files(&self, files: &[&str]) -> Result<Vec<FileScan>> {
        scan_each(files, |file| self.scan_file(file))
    }

    /// Scans one file, whether or not it holds a token; `None` if it is absent.
    pub fn scan_file(&self, file: &str) -> Result<Option<FileScan>> {
        (self.project.read)(file)?.map(|source| self.scan_text(file, source)).transpose()
    }

    /// Scans a file's text, and finds the tests that the tokens at these offsets link.
    pub fn parse(&self, file: &str, source: String, tokens: Vec<(usize, Token)>) -> Result<FileScan> {
        self.parse_consulting(file, source, tokens).map(|(scan, _)| scan)
    }

    /// Like [`Self::parse`], and also returns the other files on which the scan depends.
    fn parse_consulting(
        &self,
        file: &str,
        source: String,
        tokens: Vec<(usize, Token)>,
    ) -> Result<(FileScan, BTreeSet<String>)> {
        let (language, mut consulted) = (self.parser_for(file), BTreeSet::new());
        let (profile, syntax_error, entries, comments) = if let Some(language) = language {
            let unit = Arc::new(SourceUnit::parse(file, source.clone(), language)?);
            let mut entries;
            (entries, consulted) = discover::entries(&unit, &self.project)?;
            doctests::add(file, &source, &mut entries);
            (Some(language.id().to_owned()), unit.syntax_error, entries, unit.comments.clone())
        } else if let Some(profile) = self.profiles.of(file)? {
            let (entries, comments) = profile.read(file, &source)?;
            (Some(profile.id().to_owned()), None, entries, comments)
        } else if is_feature_file(file) {
            let (entries, syntax_error) = scenarios::entries(&source);
            (Some("gherkin".to_owned()), syntax_error, entries, scenarios::comments(&source))
        } else {
            (None, None, Vec::new(), Vec::new())
        };
        let outline = TestOutline::new(&source, entries, &comments);
        let (tests, occurrences) = (outline.tests(file, language), outline.occurrences(tokens));
        Ok((FileScan { file: file.to_owned(), source, profile, syntax_error, tests, occurrences }, consulted))
    }
}
