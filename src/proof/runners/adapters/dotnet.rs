//! `dotnet test`, which is read through its TRX reports.

use std::collections::HashMap;

use roxmltree::{Document, Node};

use super::TestRunner;
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::classes::ClassIndex;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::{Shim, ShimCall};
use crate::proof::runners::tree::RunFolder;
use crate::proof::runners::{
    ProjectFiles, ReportedStatus, ReportedTest, RunResults, TestCommand, crash, first_line, names, tree,
};

/// The .NET SDK's runner, for xUnit, NUnit and MSTest.
pub struct DotnetTest;

impl TestRunner for DotnetTest {
    fn name(&self) -> &'static str {
        "dotnet"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::DOTNET)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let per_test_results = !project.mentions("global.json", "Microsoft.Testing.Platform")?;
        Ok(Some(TestCommand { per_test_results, ..TestCommand::with_results("dotnet test") }))
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder("dotnet")
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[Shim::program("dotnet", start_dotnet)] }
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let filters = tests.iter().map(|test| Some(format!("FullyQualifiedName~.{}", names::method(test)?)));
        filters
            .collect::<Option<Vec<_>>>()
            .map_or(Ok(()), |filters| setup.write_selection("dotnet", &filters.join("|")))
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        for report in tree::list(&run.home.join("dotnet"))?.iter().filter(|path| path.is_file()) {
            self.read_report(&tree::read(report)?.unwrap_or_default(), run.tree, results)
                .doing(|| "cannot read the report of `dotnet test`")?;
        }
        Ok(())
    }

    fn read_report(&self, text: &str, tree: &RunFolder, results: &mut RunResults) -> Result<bool> {
        if !pattern!(r"^\u{feff}?\s*(<\?xml[^>]*>)?\s*<TestRun\b").is_match(text) {
            return Ok(false);
        }
        let document =
            Document::parse(text.trim_start_matches('\u{feff}')).doing(|| "it is not well-formed XML")?;
        let (sources, all) = (ClassIndex::of(tree)?, |tag: &'static str| {
            document.descendants().filter(move |node| node.has_tag_name(tag))
        });
        let methods: HashMap<_, _> = all("UnitTest")
            .filter_map(|test| Some((test.attribute("id")?, below(test, "TestMethod")?)))
            .collect();
        results.note_runner(&DotnetTest);
        for result in all("UnitTestResult") {
            let Some(method) = result.attribute("testId").and_then(|id| methods.get(id)) else { continue };
            // The name of a class may end in its assembly's, or in the arguments of a fixture.
            let class = method
                .attribute("className")
                .and_then(|name| name.split([',', '(']).next())
                .unwrap_or_default();
            let (mut file, mut path) = sources
                .place(class)?
                .map_or((None, vec![class.to_owned()]), |(file, classes)| (Some(file), classes));
            path.push(method.attribute("name").unwrap_or_default().to_owned());
            if let Some(definition) =
                file.as_ref().map(|file| sources.definition(file, &path)).transpose()?.flatten()
            {
                (file, path) = (Some(definition.0), definition.1);
            }
            let outcome = match result.attribute("outcome") {
                Some("Passed") => ReportedStatus::Passed,
                Some("Failed" | "Error" | "Timeout" | "Aborted") => ReportedStatus::Failed,
                _ => ReportedStatus::Skipped,
            };
            let text = |tag| below(result, tag).and_then(|node| node.text()).unwrap_or_default();
            let is_crash = pattern!(r"^System\.[\w.]*Exception|threw exception").is_match(text("Message"));
            let crash = is_crash.then(|| crash::frames(&text("StackTrace").replace(":line ", ":"), tree));
            let detail = first_line(text("Message"));
            results.tests.push(ReportedTest {
                file,
                detail,
                crash,
                ..ReportedTest::new(&DotnetTest, path, outcome)
            });
        }
        Ok(true)
    }
}

fn below<'a, 'i>(node: Node<'a, 'i>, tag: &str) -> Option<Node<'a, 'i>> {
    node.descendants().find(|each| each.has_tag_name(tag))
}

/// Has `dotnet test` write a TRX report for each project, and run only the wanted tests.
fn start_dotnet(mut call: ShimCall) -> Result<i32> {
    if call.real.words().take(2).eq(["watch", "test"]) {
        call.real.args.remove(0);
    }
    // Microsoft.Testing.Platform takes other options.
    if call.real.words().next() != Some("test")
        || tree::read("global.json".as_ref())?.is_some_and(|text| text.contains("Microsoft.Testing.Platform"))
    {
        return call.real.hand_over();
    }
    call.claim();
    if let Some(filter) = call.selection("dotnet")?
        && !call.real.has_option(&["--filter"])
    {
        call.real.insert(1, ["--filter", &filter]);
    }
    let prefix = call.home.join("dotnet").join(std::process::id().to_string());
    call.real.insert(1, ["--logger", &format!("trx;LogFilePrefix={}", prefix.display())]);
    call.real.hand_over()
}
