//! Has Bun and Deno write a JUnit report, and reads it. Both give each test's file and line.

use std::path::Path;

use roxmltree::Document;

use super::{RunnerRef, junit};
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::shim::{self, ShimCall};
use crate::proof::runners::{BuildFailure, FailureScope, ReportedTest, RunResults, crash, tree};

/// Has `bun test` or `deno test` run once, and write a report beside its usual output. The last of
/// `report_options` takes the report's path.
pub fn start(mut call: ShimCall, report_options: &[&str]) -> Result<i32> {
    if call.real.words().next() != Some("test") {
        return call.real.hand_over();
    }
    call.claim();
    call.real.args.retain(|arg| !pattern!("^--(watch(=|$)|hot$)").is_match(&arg.to_string_lossy()));
    let folder = shim::current_folder()?;
    // File filters add up, so ours go in only where the user has none.
    if call.real.words().skip(1).all(|word| word.starts_with('-') && word != "--") {
        let wanted = call.selection("js-files")?.unwrap_or_default();
        call.real.append(wanted.lines().filter(|file| Path::new(file).starts_with(&folder)));
    }
    // Each writes one report, and the user's own comes first.
    if let [others @ .., takes_the_path] = report_options
        && !call.real.has_option(&[takes_the_path])
    {
        let logs = call.new_folder(call.name, "run.")?;
        shim::write(&logs.join("folder"), &folder.to_string_lossy())?;
        call.real.insert(1, [format!("{takes_the_path}={}", logs.join("report.xml").display())]);
        call.real.insert(1, others);
    }
    call.real.hand_over()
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
