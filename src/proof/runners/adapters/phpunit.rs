//! PHPUnit and Pest, which are read through a JUnit report.

use super::{TestRunner, junit};
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::TestCase;
use crate::proof::runners::harness::FinishedRun;
use crate::proof::runners::setup::RunSetup;
use crate::proof::runners::shim::{self, Shim, ShimCall};
use crate::proof::runners::{BuildFailure, FailureScope, ProjectFiles, RunResults, TestCommand, names, tree};

/// The PHPUnit runner, and Pest, which is built on it.
pub struct PhpUnit;

impl TestRunner for PhpUnit {
    fn name(&self) -> &'static str {
        "phpunit"
    }

    fn is_a_program(&self) -> bool {
        true
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::PHP)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, project: &ProjectFiles) -> Result<Option<TestCommand>> {
        let program = if project.mentions("composer.json", "pestphp/pest")? { "pest" } else { "phpunit" };
        let is_configured = project
            .files
            .iter()
            .any(|file| file.starts_with("phpunit.") && ecosystem::PHP.is_marked_by(file));
        let folder = if is_configured { "" } else { " tests" };
        let is_the_systems =
            (project.works)(&format!("! test -e vendor/bin/{program} && command -v {program}"));
        let place = if is_the_systems { "" } else { "vendor/bin/" };
        Ok(Some(TestCommand::with_results(format!("{place}{program}{folder}"))))
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        setup.create_folder("phpunit")
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[Shim::program("php", start_php), Shim::program("phpunit", start_php)] }
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        // The filter names no class, since a subclass may be what runs a test.
        let Some(methods) = tests.iter().map(|test| names::method(test)).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        setup.write_selection("phpunit", &format!(r"/::({})\b/", methods.join("|")))
    }

    fn read_logs(&self, run: &FinishedRun, results: &mut RunResults) -> Result<()> {
        for report in tree::list(&run.home.join("phpunit"))? {
            // The file is empty or missing if PHP ends on a fatal error.
            if let Some(xml) = tree::read(&report)?.filter(|xml| !xml.trim().is_empty()) {
                junit::read(&xml, &PhpUnit, run.tree, results).doing(|| "cannot read PHPUnit's report")?;
            }
        }
        let fatal =
            pattern!(r"(?m)^(?:PHP )?((?:Fatal|Parse) error: .*?)(?: in /.*)?$").captures(run.plain_output);
        if let Some(found) = fatal
            && results.runners.is_empty()
            && run.home.join("phpunit/started").exists()
        {
            results.note_runner(&PhpUnit);
            let (detail, reach) = (found[1].to_owned(), FailureScope::Below(String::new()));
            results.broken.push(BuildFailure { runner: &PhpUnit, file: None, detail, reach });
        }
        Ok(())
    }
}

/// Has PHPUnit and Pest write a JUnit report, and run only the wanted tests.
fn start_php(mut call: ShimCall) -> Result<i32> {
    let is_a_runner = pattern!(r"(^|[/\\])(phpunit([^/\\]*\.phar)?|pest|simple-phpunit)$");
    if !call.real.words().chain([call.name]).any(|word| is_a_runner.is_match(word)) {
        return call.real.hand_over();
    }
    call.claim();
    let logs = call.home.join("phpunit");
    shim::write(&logs.join("started"), "")?;
    if !call.real.has_option(&["--log-junit"]) {
        call.real.append(["--log-junit".into(), logs.join(format!("{}.xml", std::process::id()))]);
    }
    if let Some(filter) = call.selection("phpunit")?
        && !call.real.has_option(&["--filter"])
    {
        call.real.append(["--filter", &filter]);
    }
    call.real.hand_over()
}
