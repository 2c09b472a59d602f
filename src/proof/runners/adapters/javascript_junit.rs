//! Has Bun and Deno write a JUnit report, and reads it. Both give each test's file and line.

use std::path::Path;

use roxmltree::Document;

use super::{RunnerRef, TestRunner, junit};
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::{BuildFailure, FailureScope, ReportedTest, RunResults, crash, tree};

pub fn prepare(runner: &dyn TestRunner, setup: &mut RunSetup) -> Result<()> {
    setup.create_folder(runner.name())?;
    setup.add_shim(&[runner.name()], include_str!("../../../../hooks/runners/bun-deno-shim.sh"))
}

pub fn read(runner: RunnerRef, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
    for log in tree::list(&run.home.join(runner.name()))? {
        let Some(xml) = tree::read(&log.join("report.xml"))?.filter(|xml| !xml.is_empty()) else { continue };
        let folder = tree::read(&log.join("folder"))?.unwrap_or_default();
        let xml = junit::without_control_characters(&xml);
        let document =
            Document::parse(&xml).doing(|| format!("cannot read the report of {}", runner.name()))?;
        results.note_runner(runner);
        for case in document.descendants().filter(|node| node.has_tag_name("testcase")) {
            let stated = case.attribute("file").or(case.attribute("classname")).unwrap_or_default();
            let file = Some(Path::new(folder.trim_end()).join(stated)).filter(|file| file.is_file());
            let file = file.map(|file| run.tree.relative(file));
            let (name, (outcome, detail)) =
                (case.attribute("name").unwrap_or_default(), junit::verdict(case));
            if name == "(unhandled error)" {
                let reach = FailureScope::Files(file.iter().cloned().collect());
                results.broken.push(BuildFailure { runner, file, detail: detail.unwrap_or_default(), reach });
                continue;
            }
            // Bun nests an element for each suite within that of the file, and Deno joins the names of steps.
            let suites = case.ancestors().filter(|node| node.has_tag_name("testsuite"));
            let suites = Vec::from_iter(suites.filter_map(|suite| suite.attribute("name")));
            let steps = if case.has_attribute("file") { vec![name] } else { name.split(" > ").collect() };
            let path = suites.into_iter().rev().skip(1).chain(steps).map(str::to_owned).collect();
            let trace = case.first_element_child().and_then(|failure| failure.text()).unwrap_or_default();
            let is_crash = pattern!(r"^\w*Error\b").is_match(trace) && !trace.contains("AssertionError");
            results.tests.push(ReportedTest {
                line: file.as_ref().and(case.attribute("line")).and_then(|line| line.parse().ok()),
                crash: is_crash.then(|| crash::frames(trace, run.tree)),
                file,
                detail,
                ..ReportedTest::new(runner, path, outcome)
            });
        }
    }
    Ok(())
}
