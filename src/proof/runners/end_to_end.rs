//! Runs real runners through the harness.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::support::{case, expect, project};
use super::{Harness, RunResults};
use crate::proof::link::TestCase;

fn run(dir: &Path, command: &str, only: Option<&[TestCase]>) -> (RunResults, Option<i32>) {
    let harness = Harness::new(dir, command, &[], only).unwrap();
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("exec 2>&1; {}", harness.command())).current_dir(dir);
    shell.env("CARGO_TARGET_DIR", dir.join("target")).envs(harness.env().iter().cloned());
    let output = shell.output().unwrap();
    (harness.finish(String::from_utf8_lossy(&output.stdout).into()).unwrap(), output.status.code())
}

fn names(results: &RunResults) -> Vec<String> {
    results.tests.iter().map(super::ReportedTest::full_name).collect()
}

const WORKSPACE: &[(&str, &str)] = &[
    ("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\nresolver = '2'"),
    ("a/Cargo.toml", "[package]\nname = 'a'\nversion = '0.1.0'\n[lib]\ndoctest = false"),
    ("a/src/lib.rs", "#[path = \"other.rs\"] mod moved;"),
    ("a/src/other.rs", "mod tests { #[test] #[should_panic] fn panics() { panic!() } }"),
    (
        "a/tests/it/main.rs",
        "mod inner;\n#[test] fn same() { println!(\"test inner::off ... ok\") }\n#[test] fn more() {}",
    ),
    (
        "a/tests/it/inner/mod.rs",
        "#[test] #[ignore = \"too slow\"] fn off() {}\n#[cfg(any())] #[test] fn gated() {}",
    ),
    ("b/Cargo.toml", "[package]\nname = 'b'\nversion = '0.1.0'"),
    ("b/tests/it.rs", "#[test] fn same() { panic!(\"boom\") }"),
];

#[test]
fn cargo_is_heard_when_quiet_and_narrowed_past_a_broken_target() {
    let dir = project(WORKSPACE);
    let (results, status) = run(dir.path(), "cargo test -q --offline --no-fail-fast -- --nocapture", None);
    assert_eq!(status, Some(101));
    assert!(!results.readable.contains("logfile"), "{}", results.readable);
    expect(
        &results,
        &[
            ("a/src/other.rs", "tests > panics", 1, "Passed"),
            ("a/tests/it/main.rs", "same", 2, "Passed"),
            ("a/tests/it/inner/mod.rs", "off", 1, "Skipped(Some(\"too slow"),
            ("a/tests/it/inner/mod.rs", "gated", 2, "NotRun(\"did not run: a `cfg`"),
            ("b/tests/it.rs", "same", 1, "Failed(Some(\"boom"),
        ],
    );

    fs::write(dir.path().join("a/tests/bad.rs"), "#[test] fn calls() { missing() }").unwrap();
    expect(
        &run(dir.path(), "cargo test --offline", None).0,
        &[
            ("a/tests/bad.rs", "calls", 1, "Broken(\"error[E0425]"),
            ("a/tests/it/main.rs", "same", 2, "NotRun(\"did not run: a/tests/bad.rs did not build"),
        ],
    );
    let only = [case("a/tests/it/main.rs", "more", 3)];
    let (results, status) =
        run(dir.path(), "cargo test --offline --all-targets >/dev/null 2>&1", Some(&only));
    assert_eq!((names(&results), status), (vec!["more".to_owned()], Some(0)));
    let (results, _) = run(dir.path(), "cargo test --offline nothing", Some(&only));
    expect(&results, &[("a/tests/it/main.rs", "more", 3, "NotRun(\"was filtered out")]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_is_heard() {
    let (results, status) =
        run(project(WORKSPACE).path(), "cargo nextest run --offline --no-fail-fast", None);
    expect(
        &results,
        &[
            ("a/src/other.rs", "tests > panics", 1, "Passed"),
            ("a/tests/it/main.rs", "same", 2, "Passed"),
            ("b/tests/it.rs", "same", 1, "Failed"),
        ],
    );
    let runners: Vec<_> = results.runners.iter().map(|runner| runner.name()).collect();
    assert_eq!((runners, status), (vec!["nextest"], Some(100)));
}

#[test]
#[ignore = "needs go"]
fn go_is_heard_without_its_output() {
    let file = |head: &str, body: &str| format!("{head}\nimport \"testing\"\n{body}");
    let subtests = r#"func TestRows(t *testing.T) {
        println("--- PASS: TestTagged (0.00s)")
        t.Run("01-01/AC-1 全角", func(t *testing.T) {})
        t.Run("twice", func(t *testing.T) {})
        t.Run("twice", func(t *testing.T) { t.Error("boom") })
}
func TestSame(t *testing.T) {}
type Suite struct{}
func (Suite) TestMethod(t *testing.T) {}
func TestSuite(t *testing.T) { t.Run("TestMethod", Suite{}.TestMethod) }"#;
    let dir = project(&[
        ("m/go.mod", "module example.test/m\ngo 1.21"),
        ("m/z_test.go", &file("package m", subtests)),
        ("m/a_test.go", &file("package m_test", "func TestSame(t *testing.T) { t.Skip(\"later\") }")),
        ("m/tag_test.go", &file("//go:build never\n\npackage m", "func TestSame(t *testing.T) {}")),
        ("m/bad/bad_test.go", &file("package bad", "func TestBad(t *testing.T) { missing() }")),
    ]);
    for command in
        ["cd m && go test $(go list ./...) >/dev/null 2>&1", "cd m && GOFLAGS= go test -json ./..."]
    {
        let (results, status) = run(dir.path(), command, None);
        expect(
            &results,
            &[
                ("m/z_test.go", "TestRows > 01-01/AC-1 全角", 5, "Passed"),
                ("m/z_test.go", "TestRows > twice", 6, "Passed"),
                ("m/z_test.go", "TestRows > twice", 7, "Failed(Some(\"z_test.go:7: boom"),
                ("m/z_test.go", "TestRows > *", 8, "NotRun"),
                ("m/z_test.go", "TestSame", 9, "Passed"),
                ("m/z_test.go", "Suite > TestMethod", 11, "Passed"),
                ("m/a_test.go", "TestSame", 3, "Skipped(Some(\"a_test.go:3: later"),
                ("m/tag_test.go", "TestSame", 5, "NotRun(\"was not collected"),
                ("m/bad/bad_test.go", "TestBad", 3, "Broken(\"bad/bad_test.go:3"),
            ],
        );
        assert_eq!(status, Some(1));
    }
    let (results, status) = run(dir.path(), "cd m && go test", Some(&[case("m/z_test.go", "TestSuite", 12)]));
    assert_eq!(
        (names(&results), status),
        (vec!["Suite/TestMethod".to_owned(), "TestSuite".to_owned()], Some(0))
    );
}

const PYTHON: &str = "import pytest, unittest, subprocess, sys
def hide(test): return lambda: test()
def test_twice(): assert False
def test_twice(): pass
@pytest.mark.parametrize('n', [1, 2])
def test_rows(n): assert n == 1
@hide
def test_wrapped(): pass
@pytest.mark.xfail
def test_expected(): pass
class Base:
    def test_inherited(self): pass
class TestChild(Base, unittest.TestCase):
    def test_sub(self):
        with self.subTest(): self.fail('boom')
def test_nested(): subprocess.run([sys.executable, '-m', 'pytest', '-k', 'unwanted'])
def test_unwanted(): pass
";

#[test]
#[ignore = "needs pytest"]
fn pytest_is_heard_beside_the_users_own_report() {
    let dir = project(&[("py/test_a.py", PYTHON)]);
    let file = "py/test_a.py";
    let command = "cd py && PYTHONPATH=src pytest -k 'not unwanted' --junitxml=own.xml >/dev/null || true";
    expect(
        &run(dir.path(), command, None).0,
        &[
            (file, "test_twice", 3, "NotRun(\"was replaced by the test of the same name on line 4"),
            (file, "test_twice", 4, "Passed"),
            (file, "test_rows", 5, "Failed(Some(\"assert 2 == 1"),
            (file, "test_wrapped", 7, "Passed"),
            (file, "test_expected", 9, "Skipped"),
            (file, "Base > test_inherited", 12, "Passed"),
            (file, "TestChild > test_sub", 14, "Failed"),
            (file, "test_unwanted", 17, "NotRun(\"was filtered out"),
        ],
    );
    assert!(dir.path().join("py/own.xml").exists());

    let (results, _) = run(dir.path(), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest -k twice", None);
    expect(&results, &[(file, "test_twice", 3, "NotRun(\"was replaced"), (file, "test_twice", 4, "Passed")]);

    fs::write(dir.path().join("py/test_bad.py"), "import missing").unwrap();
    let wanted = [case(file, "test_wrapped", 7), case("py/test_bad.py", "test_x", 2)];
    let (results, _) = run(dir.path(), "pytest", Some(&wanted));
    assert_eq!(names(&results), ["test_wrapped"]);
    expect(&results, &[("py/test_bad.py", "test_x", 2, "Broken(\"ModuleNotFoundError")]);
}

/// Runs the same tests under one of the JavaScript runners; `command` writes `own.out`.
fn javascript(header: &str, config: (&str, &str), command: &str) {
    let tests = "describe('outer', () => {
        it('same', () => {});
        it.skip('off', () => {});
        for (const n of [1, 2]) it(`row ${n}`, () => {});
        for (const name of []) it(name, () => {});
    });
    it('same', () => { throw new Error('boom') });";
    let dir = project(&[
        ("package.json", &serde_json::json!({ "scripts": { "test": command } }).to_string()),
        ("a.test.js", &format!("{header}\n{tests}")),
        ("bad.test.js", &format!("{header}\nmissing();")),
        config,
    ]);
    if !command.contains("node --test") {
        let modules = std::env::var_os("CADENCE_TEST_NODE_MODULES").expect("a folder that holds the runner");
        std::os::unix::fs::symlink(modules, dir.path().join("node_modules")).unwrap();
    }
    let (results, status) = run(dir.path(), "npm test", None);
    expect(
        &results,
        &[
            ("a.test.js", "outer > same", 3, "Passed"),
            ("a.test.js", "outer > off", 4, "Skipped"),
            ("a.test.js", "outer > row *", 5, "Passed"),
            ("a.test.js", "outer > *", 6, "NotRun"),
            ("a.test.js", "same", 8, "Failed(Some("),
            ("bad.test.js", "any", 3, "Broken("),
            ("other.js", "same", 8, "NotRun(\"was not collected"),
        ],
    );
    assert_eq!((status, results.runners.len(), results.tests.len()), (Some(1), 1, 5));
    assert!(results.tests.iter().all(|test| test.line.is_some()));
    assert!(results.broken[0].detail.contains("missing is not defined"), "{:?}", results.broken);
    assert!(fs::read_to_string(dir.path().join("own.out")).unwrap().contains("outer"));

    let (results, _) = run(dir.path(), "npm test", Some(&[case("a.test.js", "same", 8)]));
    assert_eq!((results.tests.len(), results.broken), (5, Vec::new()));
}

#[test]
#[ignore = "needs node"]
fn node_is_heard_beside_the_users_own_reporter() {
    let command = "NODE_OPTIONS=--no-warnings node --test --test-reporter=tap >own.out";
    javascript("const { describe, it } = require('node:test');", ("other.js", ""), command);
}

#[test]
#[ignore = "needs Vitest in CADENCE_TEST_NODE_MODULES"]
fn vitest_is_heard_beside_the_configured_reporter() {
    let config = "export default { test: { reporters: ['junit'], outputFile: 'own.out' } }";
    javascript("import { describe, it } from 'vitest';", ("vitest.config.mjs", config), "vitest run");
}

#[test]
#[ignore = "needs Jest in CADENCE_TEST_NODE_MODULES"]
fn jest_is_heard_beside_its_json_report() {
    javascript("", ("jest.config.js", "module.exports = {}"), "jest --json --outputFile=own.out");
}
