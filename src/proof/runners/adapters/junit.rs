//! Reads JUnit XML in its many dialects.

use std::borrow::Cow;

use roxmltree::{Document, Node};

use super::{RUNNERS, RunnerRef, TestRunner};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::Ecosystem;
use crate::proof::link::TestCase;
use crate::proof::runners::classes::ClassIndex;
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{
    BuildFailure, FailureScope, ReportedStatus, ReportedTest, RunResults, crash, first_line, names,
};

/// The JUnit XML report format.
pub struct Junit;

impl TestRunner for Junit {
    fn name(&self) -> &'static str {
        "junit"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        None
    }

    fn read_report(&self, text: &str, tree: &RunFolder, results: &mut RunResults) -> Result<bool> {
        if !text.trim_start().starts_with('<') {
            return Ok(false);
        }
        read(text, &Junit, tree, results)?;
        Ok(true)
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        let author = RUNNERS.iter().find(|runner| runner.keeps_names_in_junit() && runner.can_run(test));
        match author {
            Some(runner) if test.language.is_some() => runner.matches_name(test, result),
            _ => names::matches_report_name(test, result),
        }
    }
}

/// Adds the results in `xml`, as those of `runner`.
pub fn read(xml: &str, runner: RunnerRef, tree: &RunFolder, results: &mut RunResults) -> Result<()> {
    let xml = without_control_characters(xml);
    let document = Document::parse(&xml).doing(|| "it is not well-formed XML")?;
    let root = document.root_element();
    if !matches!(root.tag_name().name(), "testsuites" | "testsuite") {
        let (name, place) = (root.tag_name().name(), document.text_pos_at(root.range().start));
        return Err(Error::new(format!("<{name}> at {place} is not JUnit's <testsuites> or <testsuite>")));
    }
    results.note_runner(runner);
    let sources = ClassIndex::of(tree)?;
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let Some(name) = case.attribute("name") else {
            let place = document.text_pos_at(case.range().start);
            return Err(Error::new(format!("the <testcase> at {place} has no name")));
        };
        let class = case.attribute("classname").or(case.attribute("class")).unwrap_or_default();
        let (outcome, detail) = verdict(case);
        if detail.as_deref() == Some("collection failure") {
            let file = sources.place(name)?.map(|(file, _)| file);
            let text = case.first_element_child().and_then(|error| error.text()).unwrap_or_default();
            let cause = text.lines().rev().find_map(|line| first_line(line.strip_prefix("E ")?));
            let reach = FailureScope::Files(file.iter().cloned().collect());
            results.broken.push(BuildFailure {
                runner,
                file,
                detail: cause.or(detail).unwrap_or_default(),
                reach,
            });
            continue;
        }
        let stated = case.ancestors().find_map(|node| node.attribute("file").or(node.attribute("filepath")));
        let is_node = class == "test" && runner.is_report_format();
        let (found, mut path) = match sources.place(if is_node { "" } else { class })? {
            Some((file, classes)) => (Some(file), classes),
            None => (None, Vec::new()),
        };
        // Pest puts the test's name after its file.
        let stated = stated.and_then(|file| file.split("::").next());
        let mut file =
            stated.map(|file| sources.file(file).unwrap_or_else(|| tree.relative(file))).or(found.clone());
        if is_node {
            // Node gives every test that class, and nests a <testsuite> for each `describe`.
            let suites = case.ancestors().filter(|node| node.has_tag_name("testsuite"));
            path = suites.filter_map(|suite| suite.attribute("name")).map(str::to_owned).collect();
            path.reverse();
        } else if file.is_none() && !class.is_empty() && class != name {
            path.push(class.to_owned());
        }
        // .NET loggers put the class before the method's name.
        let qualified = name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.'));
        path.push(qualified.unwrap_or(name).to_owned());
        if let Some(definition) = found.map(|found| sources.definition(&found, &path)).transpose()?.flatten()
        {
            (file, path) = (Some(definition.0), definition.1);
        }
        let trace = case.children().find(|node| node.has_tag_name("error")).and_then(|error| error.text());
        let crash = trace
            .map(|trace| crash::frames(&sources.with_full_paths(trace), tree))
            .filter(|frames| !frames.is_empty());
        results.tests.push(ReportedTest { file, detail, crash, ..ReportedTest::new(runner, path, outcome) });
    }
    Ok(())
}

/// Runners copy a test's output into their reports, colour codes and all, and XML forbids those.
pub fn without_control_characters(xml: &str) -> Cow<'_, str> {
    pattern!(r"[\x00-\x08\x0b\x0c\x0e-\x1f]").replace_all(xml, "")
}

pub fn verdict(case: Node) -> (ReportedStatus, Option<String>) {
    let child = |names: &[&str]| case.children().find(|node| names.contains(&node.tag_name().name()));
    // PHPUnit starts the text with the test's own name.
    let is_its_name =
        |line: &&str| case.attribute("name").is_some_and(|name| line.contains(&format!("::{name}")));
    let in_text = |node: Node| node.text()?.lines().skip_while(is_its_name).find_map(first_line);
    let detail = |node: Node| node.attribute("message").and_then(first_line).or_else(|| in_text(node));
    if let Some(failure) = child(&["failure", "error", "flakyFailure", "flakyError"]) {
        return (ReportedStatus::Failed, detail(failure));
    }
    if let Some(skip) = child(&["skipped"]) {
        return (ReportedStatus::Skipped, detail(skip));
    }
    // Report writers use different words for a status, so only a known one is taken for a pass.
    let mut states = ["status", "result"].into_iter().filter_map(|name| case.attribute(name));
    match states.find(|state| !pattern!("(?i)^(run|completed|ok|pass(ed)?|success(ful)?|)$").is_match(state))
    {
        Some(state) if pattern!("(?i)fail|error|time.*out|crash").is_match(state) => {
            (ReportedStatus::Failed, None)
        }
        Some(state) => (ReportedStatus::Skipped, Some(format!("its status is `{state}`"))),
        None => (ReportedStatus::Passed, None),
    }
}
