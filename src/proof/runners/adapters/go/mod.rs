//! Reads `go test`: from each test binary's framed output, or from `-json` events in the output.

mod shims;

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::TestRunner;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::names::{matches_pieces, pieces, titles};
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::Shim;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{
    AbsenceReason, BuildFailure, FailureScope, ProjectFiles, ReportedStatus, ReportedTest, RunResults,
    TestCommand, crash, first_line, names, tree,
};

/// The Go toolchain's runner.
pub struct GoTest;

impl TestRunner for GoTest {
    fn name(&self) -> &'static str {
        "go"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::GO)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(Some(TestCommand::with_results(if project.has("go.mod") {
            "go test ./..."
        } else {
            "go test work"
        })))
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder("go")?;
        setup.create_folder("go-output")?;
        // The `-exec` of an outer harness would win over this one's, so it is taken out.
        let outer_harness = pattern!(r"-count=1 '-exec=[^']*cadence-run-[^']*'");
        let theirs = user_go_flags()?.map(|flags| outer_harness.replace_all(&flags, "").as_ref().into());
        setup.set_options("GOFLAGS", &shims::flags(setup.home()), theirs);
        Ok(())
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[shims::GO, shims::EXEC] }
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        setup.write_selection("go", &selected_packages(&setup.tree, tests)?)
    }

    fn readable_output(&self, output: &str) -> Option<String> {
        output.contains("{\"").then(|| readable(output))
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        collect(run.home, run.output, run.tree, results)
    }

    fn name_separator(&self) -> &'static str {
        "/"
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        matches_path(test, &result.path)
    }

    fn subtest_failure_fails_parent(&self) -> bool {
        true
    }

    /// A parent is a test with assertions of its own, so its failure says nothing about a subtest.
    fn suite_failure_fails_tests(&self) -> bool {
        false
    }
}

/// The byte that starts each line which the testing package itself writes.
const MARKER: char = '\x16';

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: Option<String>,
    test: Option<String>,
    output: Option<String>,
}

fn event(line: &str) -> Option<GoEvent> {
    line.starts_with("{\"").then(|| serde_json::from_str(line).ok()).flatten()
}

/// Turns `-json` events back into the text that they wrap.
fn readable(output: &str) -> String {
    let text =
        |line: &str| event(line).map_or_else(|| line.to_owned(), |event| event.output.unwrap_or_default());
    output.split_inclusive('\n').map(text).collect()
}

fn collect(home: &Path, output: &str, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    let headers = tree::list(&home.join("go"))?;
    for logs in &headers {
        let header = tree::read(&logs.join("package"))?.unwrap_or_default();
        let mut header = header.lines();
        let Some(folder) = header.next() else { continue };
        let compiled = header.map(|file| file.trim_start_matches('/')).collect();
        let log = tree::read(&logs.join("log"))?.unwrap_or_default();
        GoPackage::read(tree, Path::new(folder), &compiled)?.report(&log, tree, results);
    }

    let mut printed = String::new();
    for logs in tree::list(&home.join("go-output"))? {
        results.note_runner(&GoTest);
        printed += &tree::read(&logs.join("log"))?.unwrap_or_default();
    }
    let may_be_go = output.contains("{\"") || output.contains("FAIL");
    if printed.is_empty() && may_be_go && results.runners.iter().all(|runner| runner.name() == GoTest.name())
    {
        printed += output;
    }
    let text = readable(&printed);
    let failures = pattern!(r"(?m)^FAIL\s+(\S+) \[(?:build|setup) failed\]");
    let logs = if headers.is_empty() { framed(&printed) } else { BTreeMap::new() };
    if logs.is_empty() && !failures.is_match(&text) {
        return Ok(());
    }
    let modules = modules(tree)?;
    for (package, log) in logs {
        if let Some(folder) = folder_of(&modules, &package) {
            GoPackage::read(tree, &tree.root.join(folder), &BTreeSet::new())?.report(&log, tree, results);
        }
    }
    for failure in failures.captures_iter(&text) {
        results.note_runner(&GoTest);
        let folder = folder_of(&modules, &failure[1]).map(|folder| tree.relative(folder));
        let blocks = || pattern!(r"(?m)^# (\S+).*\n(?:#.*\n)*(.+)").captures_iter(&text);
        let own = blocks().find(|block| block[1].trim_end_matches("_test") == &failure[1]);
        // With no errors of its own, it failed through a package that it imports.
        let detail = own
            .or_else(|| blocks().next())
            .map_or_else(|| failure[0].to_owned(), |block| block[2].to_owned());
        let reach = folder.clone().map_or(FailureScope::Below(String::new()), FailureScope::Package);
        results.broken.push(BuildFailure { runner: &GoTest, file: folder, detail, reach });
    }
    Ok(())
}

/// Rebuilds each package's framed log from `-json` events, so that one parser reads both.
fn framed(output: &str) -> BTreeMap<String, String> {
    let mut logs = BTreeMap::<_, String>::new();
    for GoEvent { action, package, test, output } in output.lines().filter_map(event) {
        let Some(package) = package else { continue };
        let log = logs.entry(package).or_default();
        *log += &match (action.as_str(), test) {
            ("run", Some(test)) => format!("{MARKER}=== RUN   {test}\n"),
            ("pass" | "fail" | "skip", Some(test)) => {
                format!("{MARKER}--- {}: {test}\n", action.to_uppercase())
            }
            ("output", Some(test)) => format!("{MARKER}=== NAME  {test}\n{}", output.unwrap_or_default()),
            _ => continue,
        };
    }
    logs
}

/// Each module's import path and folder.
fn modules(tree: &RunFolder) -> Result<BTreeMap<String, PathBuf>> {
    let sources = tree.sources()?;
    let inner = sources.iter().filter(|file| Path::new(file).ends_with("go.mod"));
    let folders = inner.map(|file| tree.root.join(tree::folder(file)));
    let mut modules = BTreeMap::new();
    for folder in folders.chain(tree.root.ancestors().map(Path::to_owned)) {
        let text = tree::read(&folder.join("go.mod"))?.unwrap_or_default();
        if let Some(name) = pattern!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&text) {
            modules.entry(name[1].to_owned()).or_insert(folder);
        }
    }
    Ok(modules)
}

fn folder_of(modules: &BTreeMap<String, PathBuf>, package: &str) -> Option<PathBuf> {
    // In reverse order, a nested module comes before the one around it.
    modules
        .iter()
        .rev()
        .find_map(|(name, folder)| Some(folder.join(Path::new(package).strip_prefix(name).ok()?)))
}

/// A function or method in a package's test files.
struct GoFunction {
    file: String,
    receiver: Option<String>,
    name: String,
    body: String,
    is_external: bool,
}

struct GoPackage {
    /// The functions of its test files, in the order in which go runs them.
    functions: Vec<GoFunction>,
}

impl GoPackage {
    /// Reads a package's test files. `compiled` names those in the binary, and is empty if that is not
    /// known.
    fn read(tree: &RunFolder, folder: &Path, compiled: &BTreeSet<&str>) -> Result<Self> {
        let mut functions = Vec::new();
        for path in tree::list(folder)? {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.ends_with("_test.go") || !(compiled.is_empty() || compiled.contains(&*name)) {
                continue;
            }
            let source = tree::read(&path)?.unwrap_or_default();
            let file = tree.relative(&path);
            let is_external = pattern!(r"(?m)^package \w+_test\b").is_match(&source);
            let heads = pattern!(r"(?m)^func\s+(?:\((?:\w+\s+)?\*?(\w+)[^)]*\)\s*)?(\w+)");
            for (head, body) in heads.captures_iter(&source).zip(heads.split(&source).skip(1)) {
                let receiver = head.get(1).map(|name| name.as_str().to_owned());
                let body = body.split("\n}").next().unwrap_or(body).to_owned();
                functions.push(GoFunction {
                    file: file.clone(),
                    receiver,
                    name: head[2].to_owned(),
                    body,
                    is_external,
                });
            }
        }
        functions.sort_by_key(|function| function.is_external);
        Ok(Self { functions })
    }

    fn report(&self, log: &str, tree: &RunFolder, results: &mut RunResults) {
        results.note_runner(&GoTest);
        let has_panicked = pattern!(r"(?m)^panic: ").is_match(log);
        let absence = if has_panicked { AbsenceReason::Panic } else { AbsenceReason::FilteredOrNotStarted };
        results.loaded.extend(self.functions.iter().map(|function| (function.file.clone(), absence)));
        let mut rounds = BTreeMap::<&str, usize>::new();
        let mut running = BTreeMap::new();
        let mut messages = BTreeMap::new();
        let mut ended = Vec::new();
        for frame in log.split(MARKER).skip(1) {
            let (line, printed) = frame.split_once('\n').unwrap_or((frame, ""));
            let [_, verb, name, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
            let top = name.split('/').next().unwrap_or(name);
            let outcome = match verb {
                "PASS:" => ReportedStatus::Passed,
                "FAIL:" => ReportedStatus::Failed,
                "SKIP:" => ReportedStatus::Skipped,
                _ => {
                    if verb == "RUN" {
                        let round = rounds.entry(top).or_default();
                        *round += usize::from(name == top);
                        running.insert(name, self.place(name, round.saturating_sub(1)));
                    }
                    if let Some(message) = message(printed) {
                        messages.entry(name).or_insert(message);
                    }
                    continue;
                }
            };
            let detail = messages.remove(name).or_else(|| message(printed));
            let detail = if outcome == ReportedStatus::Passed { None } else { detail };
            let crash = printed.split_once("panic: ").map(|(_, trace)| crash::frames(trace, tree));
            ended.extend(running.remove(name).map(|place| (place, outcome, detail, crash)));
        }
        let is_out_of_time = log.contains("panic: test timed out after ");
        let unfinished =
            Some(if is_out_of_time { ReportedTest::OUT_OF_TIME } else { ReportedTest::CUT_SHORT }.to_owned());
        ended.extend(
            running.into_values().map(|place| (place, ReportedStatus::Failed, unfinished.clone(), None)),
        );
        for ((file, path), outcome, detail, crash) in ended {
            results.tests.push(ReportedTest {
                file,
                detail,
                crash,
                ..ReportedTest::new(&GoTest, path, outcome)
            });
        }
    }

    /// The file and path of a reported test. A package and its external `_test` package may both have
    /// the name; they run in turn, and `round` counts the earlier runs of that name.
    fn place(&self, name: &str, round: usize) -> (Option<String>, Vec<String>) {
        let mut path: Vec<_> = name.split('/').map(str::to_owned).collect();
        let named = |index: usize, is_method: bool| -> Vec<_> {
            let is_it =
                |f: &&GoFunction| path.get(index) == Some(&f.name) && f.receiver.is_some() == is_method;
            self.functions.iter().filter(is_it).collect()
        };
        let tops = named(0, false);
        let Some(top) = round.checked_rem(tops.len()).map(|index| tops[index]) else { return (None, path) };

        // A testify suite's methods run as subtests of the function that starts it, and are reported
        // here under their type. An embedded type is not mentioned in that function, so a method with a
        // unique name is accepted too.
        let methods = named(1, true);
        let words: BTreeSet<_> = top.body.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        let mentioned =
            methods.iter().find(|method| method.receiver.as_deref().is_some_and(|name| words.contains(name)));
        let method = mentioned.or(if methods.len() == 1 { methods.first() } else { None });
        match method.filter(|method| method.name.starts_with("Test")) {
            Some(GoFunction { file, receiver: Some(receiver), .. }) => {
                path[0].clone_from(receiver);
                (Some(file.clone()), path)
            }
            _ => (Some(top.file.clone()), path),
        }
    }
}

fn message(printed: &str) -> Option<String> {
    let printed = printed.replace(['\x0e', '\x0f'], "");
    let mut lines =
        printed.lines().skip_while(|line| !line.starts_with("    ") && !line.starts_with("panic: "));
    let first = first_line(lines.next()?)?;
    // A message that starts with a line break, as testify's do, leaves only its place on the first line.
    if !pattern!(r"^\S+\.go:\d+:$").is_match(&first) {
        return Some(first);
    }
    let rest = lines.take_while(|line| line.starts_with("     ")).filter_map(first_line);
    let rest = Vec::from_iter(rest.filter(|line| !line.starts_with("Error Trace:")));
    let said = rest.iter().find_map(|line| line.strip_prefix("Error:")).or(rest.first().map(String::as_str));
    Some(format!("{first} {}", said.unwrap_or_default().trim()).trim_end().to_owned())
}

/// The user's `GOFLAGS`. Setting the variable hides the value that `go env -w` saved, so that one is
/// read too.
fn user_go_flags() -> Result<Option<String>> {
    let set = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(flags) = set("GOFLAGS") {
        return Ok(Some(flags));
    }
    let config = match env::consts::OS {
        "macos" => set("HOME").map(|home| home + "/Library/Application Support"),
        "windows" => set("APPDATA"),
        _ => set("XDG_CONFIG_HOME").or_else(|| set("HOME").map(|home| home + "/.config")),
    };
    let Some(file) = set("GOENV").or(config.map(|folder| folder + "/go/env")) else { return Ok(None) };
    let saved = tree::read(Path::new(&file))?.unwrap_or_default();
    Ok(saved.lines().find_map(|line| line.strip_prefix("GOFLAGS=")).map(str::to_owned))
}

/// One line for each package: a `-run` pattern, a space and the folder.
fn selected_packages(tree: &RunFolder, tests: &[&TestCase]) -> Result<String> {
    let mut packages = BTreeMap::<_, BTreeSet<_>>::new();
    for test in tests {
        let source = tree::read(&tree.root.join(&test.file))?.unwrap_or_default();
        let top = names::identifier(test.suites.first().unwrap_or(&test.title));
        // A suite's method or a helper's subtest runs under a function that is not known here.
        let is_run_by_name = |name: &str| pattern!("^(Test|Example|Fuzz)").is_match(name);
        let top = top.filter(|name| is_run_by_name(name) && source.contains(&format!("func {name}(")));
        let folder = tree.root.join(tree.relative(tree::folder(&test.file)));
        packages.entry(folder.components().as_path().to_owned()).or_default().insert(top.unwrap_or(".*"));
    }
    let line = |(folder, names): (PathBuf, BTreeSet<&str>)| {
        format!("^({})$ {}\n", Vec::from_iter(names).join("|"), folder.display())
    };
    Ok(packages.into_iter().map(line).collect())
}

/// Whether `path` names `test`. A slash within a subtest's name looks like a separator, so whole names
/// are compared.
fn matches_path(test: &TestCase, path: &[String]) -> bool {
    let mut whole = vec![String::new()];
    for (index, title) in titles(test).enumerate() {
        for (position, piece) in pieces(title).iter().enumerate() {
            match whole.last_mut() {
                Some(last) if position == 0 => {
                    last.extend([if index == 0 { "" } else { "/" }, &go_spelling(piece)])
                }
                _ => whole.push(go_spelling(piece)),
            }
        }
    }
    let is_named = |path: &[String]| {
        let name = path.join("/");
        matches_pieces(&whole, &name)
            || matches_pieces(&whole, &pattern!(r"#\d{2,}(/|$)").replace_all(&name, "$1"))
    };
    // A suite's method may be given without its type, which is not named like a test.
    let is_method = |name: &String| name.starts_with("Test");
    is_named(path) || (path.get(1).is_some_and(is_method) && is_named(&path[1..]))
}

/// A subtest's name as the testing package rewrites it.
fn go_spelling(text: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_whitespace() => "_".to_owned(),
        '\x07' => r"\a".to_owned(),
        '\x08' => r"\b".to_owned(),
        _ if c.is_ascii_control() => format!(r"\x{:02x}", u32::from(c)),
        _ if pattern!(r"\p{C}").is_match(c.encode_utf8(&mut [0; 4])) => format!(r"\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}
