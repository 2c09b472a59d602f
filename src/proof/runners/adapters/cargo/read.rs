//! Reads `cargo test` and nextest from libtest's log files, or from the output if the shim was bypassed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::modules::CrateModules;
use super::{CargoTest, Nextest, modules};
use crate::base::error::Result;
use crate::proof::runners::adapters::RunnerRef;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{
    AbsenceReason, BuildFailure, FailureScope, ReportedStatus, ReportedTest, RunResults, StackFrame,
    first_line, pattern, tree, without_colour,
};

/// A test's full name in libtest, its status, and the reason for a failure or a skip.
type LibtestResult<'a> = (&'a str, ReportedStatus, Option<&'a str>);

pub fn collect(home: &Path, output: &str, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    let runs = tree::list(&home.join("cargo"))?;
    let mut reader = CargoReader { tree, output, results, targets: BTreeMap::new() };
    for run in &runs {
        reader.run(run)?;
    }
    // Another runner's tests may start cargo and show its output.
    let is_cargos_output = !runs.is_empty() || reader.results.runners.is_empty();
    if is_cargos_output && reader.targets.is_empty() {
        reader.printed_results()?;
    }
    if runs.is_empty() && is_cargos_output && reader.results.tests.is_empty() {
        reader.build_errors(&CargoTest, output)?;
    }
    Ok(())
}

struct CargoReader<'a> {
    tree: &'a RunFolder,
    output: &'a str,
    results: &'a mut RunResults,
    /// The modules of each target, by its dependency line. They are cached because nextest starts a
    /// binary once for each test.
    targets: BTreeMap<String, CrateModules>,
}

impl CargoReader<'_> {
    fn run(&mut self, run: &Path) -> Result<()> {
        let is_nextest = run.file_stem().is_some_and(|kind| kind == "nextest");
        let runner: RunnerRef = if is_nextest { &Nextest } else { &CargoTest };
        let status = tree::read(&run.join("status"))?;
        if !run.join("built").exists() && status.is_some_and(|status| status.trim() != "0") {
            let probe = tree::read(&run.join("output"))?.unwrap_or_default();
            let text = if probe.contains("could not compile") { &probe } else { self.output };
            self.build_errors(runner, &without_colour(text))?;
        }
        self.results.note_runner(runner);

        for path in tree::list(run)? {
            if path.file_stem().is_none_or(|stem| stem != "target") {
                continue;
            }
            let Some(header) = tree::read(&path.join("call"))? else { continue };
            let log = tree::read(&path.join("log"))?.unwrap_or_default();
            let [package, dependencies, args @ ..] = &header.lines().collect::<Vec<_>>()[..] else {
                continue;
            };
            let filter = args.iter().find(|arg| !arg.is_empty() && !arg.starts_with('-'));
            let mut lines: Vec<_> = log_lines(&log).collect();
            if let Some(name) = filter
                && is_nextest
                && lines.is_empty()
            {
                lines.push((name, ReportedStatus::Failed, Some(ReportedTest::CUT_SHORT)));
            }
            let absence = if filter.is_some() { AbsenceReason::Filtered } else { AbsenceReason::CompiledOut };
            self.target(runner, Path::new(package), dependencies, &lines, absence)?;
        }
        Ok(())
    }

    /// Adds the results of one target. `dependencies` is the first line of the compiler's `.d` file,
    /// which lists the root source first.
    fn target(
        &mut self,
        runner: RunnerRef,
        package: &Path,
        dependencies: &str,
        lines: &[LibtestResult],
        absence: AbsenceReason,
    ) -> Result<()> {
        if !self.targets.contains_key(dependencies) {
            let listed = dependencies.split_once(": ").map_or(dependencies, |(_, files)| files);
            let words = pattern!(r"(\\ |[^ ])+").find_iter(listed);
            let files: Vec<_> = words.map(|word| word.as_str().replace("\\ ", " ")).collect();
            let Some(root) = files.first() else { return Ok(()) };
            // The listed files are relative to the workspace, which is the package or a folder above it.
            let holds_root = |base: &&Path| base.join(root).is_file();
            let mut inside = package.ancestors().filter(|base| base.join(root).starts_with(package));
            let base =
                inside.find(holds_root).or_else(|| package.ancestors().find(holds_root)).unwrap_or(package);
            let compiled: BTreeSet<_> =
                files.iter().map(|file| self.tree.relative(base.join(file))).collect();
            let compiled = dependencies.contains(": ").then_some(&compiled);
            self.targets
                .insert(dependencies.to_owned(), CrateModules::of(self.tree, &base.join(root), compiled)?);
        }
        let modules = &self.targets[dependencies];
        self.results.loaded.extend(modules.files().map(|file| (file.to_owned(), absence)));
        for &(name, outcome, detail) in lines {
            let (file, path) = modules.place(name);
            let panic =
                || (outcome == ReportedStatus::Failed).then(|| panic_message(self.output, name)).flatten();
            let detail = detail.and_then(first_line).or_else(panic);
            let crash = if outcome == ReportedStatus::Failed {
                panic_in_product(self.output, name, package, self.tree)?
            } else {
                None
            };
            self.results.tests.push(ReportedTest {
                file,
                detail,
                crash,
                ..ReportedTest::new(runner, path, outcome)
            });
        }
        Ok(())
    }

    fn printed_results(&mut self) -> Result<()> {
        let headings = pattern!(r"(?m)^ +(?:Running (?:unittests )?(.+\.rs) \((.+)\)|Doc-tests .*)\r?$");
        let output = self.output;
        for (heading, section) in headings.captures_iter(output).zip(headings.split(output).skip(1)) {
            let (Some(root), Some(binary)) = (heading.get(1), heading.get(2)) else { continue };
            let Some((lines, filtered)) = printed_lines(section) else { continue };
            let listed = tree::read(&self.tree.root.join(binary.as_str()).with_extension("d"))?;
            let dependencies =
                listed.as_deref().and_then(|text| text.lines().next()).unwrap_or(root.as_str());
            let absence = if filtered { AbsenceReason::Filtered } else { AbsenceReason::CompiledOut };
            self.results.note_runner(&CargoTest);
            self.target(&CargoTest, &self.tree.root, dependencies, &lines, absence)?;
        }
        Ok(())
    }

    fn build_errors(&mut self, runner: RunnerRef, text: &str) -> Result<()> {
        let failures =
            pattern!(r#"(?m)^error: could not compile `([^`]+)`(?: \((\w+)(?: "([^"]+)")?([^)]*)\))?.*"#);
        if !failures.is_match(text) {
            return Ok(());
        }
        let sources = self.tree.sources()?;
        let errors = pattern!(r"(?m)^(error(?:\[\w+\])?: .*)\n *--> (.+?):\d+:\d+");
        for failure in failures.captures_iter(text) {
            let part = |index| failure.get(index).map_or("", |found| found.as_str());
            let package = self.package(&sources, part(1))?;
            let roots = match (&package, part(2), part(4).trim()) {
                (Some(package), "lib", "test") => vec![package.join("src/lib.rs")],
                (Some(package), "bin", "test") => {
                    named_roots(package, "src/bin", part(3), Some("src/main.rs"))?
                }
                (Some(package), "test", _) => named_roots(package, "tests", part(3), None)?,
                (Some(package), "example", _) => named_roots(package, "examples", part(3), None)?,
                _ => Vec::new(),
            };
            let mut files = BTreeSet::new();
            for root in roots {
                files.extend(CrateModules::of(self.tree, &root, None)?.files().map(str::to_owned));
            }
            let place = |reported: &str| {
                let candidates =
                    if files.is_empty() { Vec::from_iter(&sources) } else { Vec::from_iter(&files) };
                let found = candidates.into_iter().filter(|file| Path::new(file).ends_with(reported));
                found.min_by_key(|file| file.len()).cloned()
            };
            let located =
                errors.captures_iter(text).find_map(|error| Some((place(&error[2])?, error[1].to_owned())));
            let (file, detail) =
                located.map_or((None, part(0).to_owned()), |(file, detail)| (Some(file), detail));
            // A failure outside any test target is in code that the tests depend on, so it stops them
            // all.
            let reach = if files.is_empty() {
                FailureScope::Below(String::new())
            } else {
                FailureScope::Files(files)
            };
            self.results.note_runner(runner);
            self.results.broken.push(BuildFailure { runner, file, detail, reach });
        }
        Ok(())
    }

    fn package(&self, sources: &[String], name: &str) -> Result<Option<PathBuf>> {
        for manifest in sources.iter().filter(|file| Path::new(file).ends_with("Cargo.toml")) {
            let text = tree::read(&self.tree.root.join(manifest))?.unwrap_or_default();
            let declared = pattern!(r#"(?ms)^\[package\].*?^name\s*=\s*["']([^"']+)"#).captures(&text);
            if declared.is_some_and(|declared| &declared[1] == name) {
                return Ok(Some(self.tree.root.join(tree::folder(manifest))));
            }
        }
        Ok(None)
    }
}

fn named_roots(package: &Path, folder: &str, name: &str, otherwise: Option<&str>) -> Result<Vec<PathBuf>> {
    let named = modules::roots_in(&package.join(folder))?.into_iter().find(|(found, _)| found == name);
    Ok(named.map(|(_, root)| root).or(otherwise.map(|root| package.join(root))).into_iter().collect())
}

fn outcome(word: &str) -> ReportedStatus {
    match word {
        "ok" => ReportedStatus::Passed,
        "ignored" => ReportedStatus::Skipped,
        _ => ReportedStatus::Failed,
    }
}

/// Parses libtest's log. Entries are `ok NAME` or `failed: MESSAGE NAME`, where the message may span
/// lines.
fn log_lines(log: &str) -> impl Iterator<Item = LibtestResult<'_>> {
    let starts = pattern!(r"(?m)^(ok|failed|ignored)(?: \(time limit exceeded\))?:? ");
    starts.captures_iter(log).zip(starts.split(log).skip(1)).map(|(start, rest)| {
        let rest = rest.trim_end();
        let (detail, name) =
            rest.rsplit_once(' ').map_or((None, rest), |(detail, name)| (Some(detail), name));
        (name, outcome(&start[1]), detail)
    })
}

/// One binary's printed results, and whether it filtered any out. A test can print anything, so
/// passes are believed only where they add up to the summary.
fn printed_lines(section: &str) -> Option<(Vec<LibtestResult<'_>>, bool)> {
    let summaries = pattern!(r"(?m)^test result: \w+\. (\d+) passed; .* (\d+) filtered out");
    let summary = summaries.captures_iter(section).last()?;
    let live = pattern!(r"(?m)^(failures|successes):\r?$").split(section).next()?;
    let starts = pattern!(r"(?m)^test (\S+)(?: - should panic)? \.\.\. ");
    let verdicts = pattern!(r"(?m)^(ok|FAILED|ignored)(?:, (.*?))?\r?$");
    let mut lines = Vec::new();
    for (start, rest) in starts.captures_iter(live).zip(starts.split(live).skip(1)) {
        if let Some(verdict) = verdicts.captures_iter(rest).last() {
            lines.push((
                start.get(1)?.as_str(),
                outcome(&verdict[1]),
                verdict.get(2).map(|why| why.as_str()),
            ));
        }
    }
    let passes = lines.iter().filter(|(_, outcome, _)| *outcome == ReportedStatus::Passed).count();
    (summary[1].parse() == Ok(passes)).then(|| (lines, &summary[2] != "0"))
}

/// The message with which a test panicked. If tests of one name in several targets differ in it, there
/// is none.
fn panic_message(output: &str, name: &str) -> Option<String> {
    let marker = format!("thread '{name}' ");
    let after = output.split(&marker).skip(1).filter_map(|rest| first_line(rest.split_once('\n')?.1));
    let mut messages: BTreeSet<_> = after.collect();
    if messages.len() == 1 { messages.pop_first() } else { None }
}

/// The place at which a test panicked, if that is in the product. A panic in a test is how it asserts.
fn panic_in_product(
    output: &str,
    name: &str,
    package: &Path,
    tree: &RunFolder,
) -> Result<Option<Vec<StackFrame>>> {
    let report = output.split(&format!("thread '{name}' ")).nth(1).unwrap_or_default();
    let Some(place) = pattern!(r"^.*panicked at (.+?):(\d+)").captures(report) else { return Ok(None) };
    // The path is relative to the workspace, which is the package or a folder above it.
    let Some(path) = package.ancestors().map(|folder| folder.join(&place[1])).find(|path| path.is_file())
    else {
        return Ok(None);
    };
    let source = tree::read(&path)?.unwrap_or_default();
    let product =
        pattern!(r"#\[cfg\(test\)\]\s*mod \w+\s*\{|#\[test\]").split(&source).next().unwrap_or_default();
    let frame = StackFrame { file: tree.relative(&path), line: place[2].parse().unwrap_or_default() };
    Ok((frame.line <= product.lines().count() && frame.file.contains("src/")).then(|| vec![frame]))
}
