//! `node --test`, and the preloaded script that listens to every runner inside Node.

use std::collections::BTreeSet;

use super::TestRunner;
use super::package_script::TestScript;
use crate::base::error::Result;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::{TestCase, Title};
use crate::proof::runners::names::matches_pieces;
use crate::proof::runners::setup::{RunSetup, quotable};
use crate::proof::runners::shim::{Shim, ShimCall};
use crate::proof::runners::{ProjectFiles, ReportedTest, TestCommand};

/// The script that every Node process loads first, and those that it loads in turn.
const SCRIPTS: &[(&str, &str)] = &[
    ("preload.cjs", include_str!("../../../../hooks/runners/javascript/preload.cjs")),
    ("shared.cjs", include_str!("../../../../hooks/runners/javascript/shared.cjs")),
    ("node-test.cjs", include_str!("../../../../hooks/runners/javascript/node-test.cjs")),
    ("jest.cjs", include_str!("../../../../hooks/runners/javascript/jest.cjs")),
    ("vitest.cjs", include_str!("../../../../hooks/runners/javascript/vitest.cjs")),
    ("mocha.cjs", include_str!("../../../../hooks/runners/javascript/mocha.cjs")),
    ("jasmine.cjs", include_str!("../../../../hooks/runners/javascript/jasmine.cjs")),
    ("cucumber.cjs", include_str!("../../../../hooks/runners/javascript/cucumber.cjs")),
    ("ava.cjs", include_str!("../../../../hooks/runners/javascript/ava.cjs")),
    ("tape.cjs", include_str!("../../../../hooks/runners/javascript/tape.cjs")),
    ("tap.cjs", include_str!("../../../../hooks/runners/javascript/tap.cjs")),
    ("playwright.cjs", include_str!("../../../../hooks/runners/javascript/playwright.cjs")),
];

/// Node's built-in runner.
pub struct NodeTest;

impl TestRunner for NodeTest {
    fn name(&self) -> &'static str {
        "node"
    }

    fn ecosystem(&self) -> Option<&'static Ecosystem> {
        Some(&ecosystem::JAVASCRIPT)
    }

    fn is_default(&self) -> bool {
        true
    }

    fn detect(&self, _: &ProjectFiles) -> Result<Option<TestCommand>> {
        Ok(Some(TestCommand::with_results("node --test")))
    }

    fn reports_from(&self, script: &TestScript) -> bool {
        script.words.contains(&"--test")
    }

    fn prepare(&self, setup: &mut RunSetup) -> Result<()> {
        for (name, script) in SCRIPTS {
            setup.write(name, script)?;
        }
        setup.set_options("NODE_OPTIONS", &preload(setup.home()), std::env::var_os("NODE_OPTIONS"));
        Ok(())
    }

    fn shims(&self) -> &'static [Shim] {
        const { &[Shim::program("node", start_node)] }
    }

    fn select(&self, setup: &mut RunSetup, tests: &[&TestCase]) -> Result<()> {
        let files: BTreeSet<_> = tests.iter().map(|test| setup.tree.absolute(&test.file)).collect();
        setup
            .write_selection("js-files", &String::from_iter(files.iter().map(|file| format!("{file}\n"))))?;
        setup.write_selection("linters.json", &serde_json::json!(ecosystem::LINTERS).to_string())?;
        setup.write_selection("js.json", &serde_json::json!(files).to_string())
    }

    fn matches_name(&self, test: &TestCase, result: &ReportedTest) -> bool {
        matches_title(test, result)
    }
}

/// Whether a JavaScript runner would report `test` under the title and suites of `result`.
pub fn matches_title(test: &TestCase, result: &ReportedTest) -> bool {
    let same = |title: &Title, name: &String| match title {
        // Vitest trims titles.
        Title::Fixed(text) => text.trim() == name.trim(),
        Title::Computed(pieces) => matches_pieces(pieces, name),
    };
    let Some((name, suites)) = result.path.split_last() else { return false };
    // A test that a helper function declares is reported under the caller's suites, so only its line
    // identifies it.
    let is_here = result.line.is_some_and(|line| (test.start_line..=test.end_line).contains(&line));
    let mut around = suites.iter();
    same(&test.title, name)
        && (is_here || suites.len() == test.suites.len())
        && test.suites.iter().all(|title| around.any(|name| same(title, name)))
}

fn preload(home: &std::path::Path) -> String {
    format!("--require \"{}/preload.cjs\"", quotable(home))
}

fn start_node(mut call: ShimCall) -> Result<i32> {
    call.restore_options("NODE_OPTIONS", &preload(&call.home));
    // A watcher would never end, and Node reads this flag before any script can take it out.
    if call.real.words().any(|word| word == "--test") {
        call.real.args.retain(|arg| arg != "--watch");
    }
    call.real.hand_over()
}
