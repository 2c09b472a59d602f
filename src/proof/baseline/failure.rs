//! Tells the ways in which a test can fail apart. Only some of them show that it checks what the code does.

use std::collections::BTreeSet;

use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::proof::code::ChangedSource;
use crate::proof::coverage::LinkedTest;
use crate::proof::link::{self, TestCase};
use crate::proof::runners::StackFrame;

/// The way in which a test failed, from the one that shows least to the one that shows most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureKind {
    MissingFile,
    /// It met the run-time error of a dynamic language for what a compiler would have caught.
    MissingName,
    CrashInTest,
    CrashInProduct,
    Assertion,
}

impl FailureKind {
    /// `crash` is the project's part of the stack, if the runner says that the test crashed.
    pub fn of(test: &TestCase, message: &str, crash: Option<&[StackFrame]>) -> Self {
        let is_product = |frame: &StackFrame| {
            let is_in_the_test =
                frame.file == test.file && (test.start_line..=test.end_line).contains(&frame.line);
            !is_in_the_test
                && !link::is_test_path(&frame.file)
                && !ecosystem::is_installed_package(&frame.file)
        };
        // A decorator or a dispatcher can put the product on the stack of these.
        let lacks_a_name = pattern!(
            r"ImportError|ModuleNotFoundError|AttributeError: (module|type object)|unexpected keyword argument|positional arguments? but|required (positional|keyword-only) argument|Cannot find module|Call to undefined (function|method)|LoadError|wrong number of arguments|unknown keyword|uninitialized constant|does not provide an export named|Unknown named parameter"
        );
        let may_lack_a_name = pattern!(
            r#"NameError|undefined method \S+ for ([^n]|n[^i])|ReferenceError|AttributeError: (<|'([^N']|N[^o]|No[^n]))|is not (a function|a constructor|defined)|Class "\S+" not found|Undefined constant"#
        );
        if lacks_a_name.is_match(message) {
            Self::MissingName
        } else if pattern!(r"ENOENT|FileNotFoundError|(?i:no such file or directory)").is_match(message) {
            Self::MissingFile
        } else if crash.is_some_and(|frames| frames.iter().any(is_product)) {
            Self::CrashInProduct
        } else if may_lack_a_name.is_match(message) {
            Self::MissingName
        } else if crash.is_some() {
            Self::CrashInTest
        } else {
            Self::Assertion
        }
    }

    /// Whether failing like this without the work is a full proof.
    pub fn is_proof(self) -> bool {
        self >= Self::CrashInProduct
    }

    /// Returns a phrase that follows the test's name.
    pub fn words(self) -> &'static str {
        match self {
            Self::MissingFile => "needs a file that is not there",
            Self::MissingName => "needs a name that is not there",
            Self::CrashInTest => "stops on an error of its own",
            Self::CrashInProduct => "fails in the code under test",
            Self::Assertion => "fails",
        }
    }
}

/// Returns a name that a test imports and only the work exports. In CommonJS, and under the runners that turn
/// `import` into it, such a name is `undefined` on the base, and so fails an assertion without any error.
pub fn new_export_used_by<'a>(linked: &LinkedTest, files: &'a [ChangedSource]) -> Option<&'a str> {
    let exported = |text: &'a str| -> BTreeSet<&'a str> {
        let exports = pattern!(
            r"\bexports\.(\w+)\s*=|\bexport\s+(?:const|let|var|enum|class|(?:async\s+)?function\*?)\s+(\w+)|\b(?:exports\s*=|export)\s*\{([^(){}]*)"
        );
        let lists = exports.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
        lists
            .flat_map(|list| list.as_str().split(','))
            .filter_map(|item| link::identifiers(item).next())
            .collect()
    };
    let scan = linked.scan.as_ref()?;
    let uses = |text: &str, name: &str| link::identifiers(text).filter(|word| *word == name).count();
    let is_used = |name: &&str| {
        let in_tests: usize = scan.tests.iter().map(|test| uses(scan.source_of(test), name)).sum();
        // Outside the tests, one use is the import, and a further one is in a helper.
        uses(linked.source(), name) > 0 || uses(&scan.source, name) > in_tests + 1
    };
    let scripts = files.iter().filter(|file| ecosystem::JAVASCRIPT.has_source(&file.path));
    let before: BTreeSet<_> = scripts.clone().flat_map(|file| exported(&file.before)).collect();
    scripts.flat_map(|file| &exported(&file.text) - &before).find(is_used)
}

/// Whether all that a test asserts is that some name exists, which fails on the base like any missing name.
pub fn only_asks_for_a_name(linked: &LinkedTest) -> bool {
    let asks = pattern!(
        r"^\s*(assert |self\.assertTrue\()(hasattr\(|callable\(|\S+ in dir\()|assertIn\(.*dir\(|typeof [\w.]+\W+(toBe\W+)?function"
    );
    let mut assertions =
        linked.source().lines().filter(|line| pattern!(r"assert|expect\(").is_match(line)).peekable();
    assertions.peek().is_some() && assertions.all(|line| asks.is_match(line))
}
