//! Per-test results and the baseline, with each real runner and the config that `init` writes.

use crate::baseline::{claim, finds};
use crate::support::*;

/// A project that was given a bare `init`, on a branch of its own.
pub fn adopted(files: &[(&str, &str)]) -> Sandbox {
    let repo = Sandbox::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    adopt(repo)
}

fn adopt(repo: Sandbox) -> Sandbox {
    repo.commit("Start").ok("init");
    repo.commit("Adopt").git("switch --quiet --create work");
    repo
}

/// Each language's work has a fix, a new function, and a test of old behaviour beside those two.
/// That the new function is missing from the base must not prove the other two.
#[track_caller]
fn tells_the_three_apart(repo: &Sandbox) {
    let report = finds(repo, "", &["proven", "proven", "passes-on-base"]);
    assert_eq!(each(&report["criteria"], "id"), ["AC-1", "AC-2", "AC-3"]);
    assert_eq!(report["criteria"][1]["wrongAnswer"]["finding"], "noticed", "{report:#}");
}

#[track_caller]
fn settles_once_the_third_preserves(repo: &Sandbox, runner: &str) {
    repo.replace(PLAN, "\n## Tasks", "- proof: preserves\n\n## Tasks")
        .ok("draft approve --reason 'old behaviour'");
    repo.ok("settle run").says("proven: without").says("a wrong answer is noticed:").says("preserved:");
    assert_eq!(repo.record("PROOF.json")["suite"]["runners"][0], runner);
}

#[test]
fn a_stale_report_is_not_read_and_an_exit_code_alone_is_called_that() {
    let shop = Sandbox::shop();
    shop.built().sh("sh run-tests.sh");
    shop.set("verification.testCommand", "true")
        .exits(1, "settle run")
        .says("only the suite's exit code is known");
    shop.set("gates.evidenceFloor", "assertion");
    shop.exits(1, "settle run").says("the test command `true` passes").says("verification.testReports");
    shop.set("verification.baseline", "warn").ok("settle run").says("AC-1  REVIEW  assertion");
    assert_eq!(shop.record("PROOF.json")["criteria"][0]["tests"][0]["result"], "unknown");
}

#[test]
fn an_exit_code_of_zero_hides_neither_a_failure_nor_a_test_that_did_not_run() {
    let shop = Sandbox::shop();
    shop.built().replace("src/price.sh", "? 0", "? 1");
    for (command, reason) in [
        ("sh run-tests.sh || true", "hides the failure of test_cap"),
        ("sh run-tests.sh | cat", "hides the failure of test_cap"),
        ("sed 's,tests/[*],tests/price,' run-tests.sh | sh", "was not collected"),
        ("echo 1..0 >out/results.tap", "zero tests"),
        (
            "printf 'ok 1 - test_cap # SKIP no till\\n1..1\\n' >out/results.tap",
            "skipped at run time: no till",
        ),
    ] {
        shop.set("verification.testCommand", command)
            .exits(1, "settle run")
            .says("tests/cap.sh:2")
            .says(reason);
    }
}

const MANIFEST: &str = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const RUST_BEFORE: &str = "pub fn off(percent: i32) -> i32 { 100 - percent }\n";
const RUST_AFTER: &str = "pub fn off(percent: i32) -> i32 { (100 - percent).max(0) }
pub fn tax() -> i32 { 10 }

#[cfg(test)]
mod tests {
    use super::{off, tax};

    // 01-01/AC-1
    #[test]
    fn caps() { assert_eq!(off(150), 0); }

    // 01-01/AC-2
    #[test]
    fn taxes() { assert_eq!(tax(), 10); }

    // 01-01/AC-3
    #[test]
    fn halves() { assert_eq!(off(50), 50); }
}
";

fn rust() -> Sandbox {
    adopted(&[("Cargo.toml", MANIFEST), ("src/lib.rs", RUST_BEFORE), (".gitignore", "target\nCargo.lock\n")])
}

#[test]
fn rust_with_inline_tests() {
    let repo = rust();
    claim(&repo, "01-cap", &["", "", ""]);
    tells_the_three_apart(repo.write("src/lib.rs", RUST_AFTER));
    settles_once_the_third_preserves(&repo, "cargo");
}

#[test]
fn a_shared_cargo_target_never_passes_one_tree_on_anothers_binary() {
    let repo = rust();
    let shared = repo.dir.with_file_name("shared").display().to_string();
    let repo = repo.env("CARGO_TARGET_DIR", &shared);
    claim(&repo, "01-cap", &[""]);
    repo.write("src/lib.rs", RUST_AFTER).replace("src/lib.rs", "tax(), 10", "off(0), 100");
    repo.replace("src/lib.rs", "{off, tax}", "off");
    for command in [
        "cargo test --lib".to_owned(),
        format!("CARGO_TARGET_DIR={shared} cargo test --lib"),
        format!("cargo test --target-dir {shared} --lib"),
    ] {
        finds(repo.set("verification.testCommand", &command), "", &["proven"]);
        // The user's own binary is still the work's.
        repo.sh(&command);
    }
    // Cargo takes an old file for unchanged, and runs the binary that it has.
    repo.write("src/lib.rs", &repo.read("src/lib.rs").replace(".max(0)", ""))
        .sh("touch -t 200001010000 src/lib.rs");
    finds(&repo, "", &["not-checked"]);
}

#[test]
fn a_macro_names_each_test_that_it_makes() {
    let repo = rust();
    claim(&repo, "01-cap", &["", ""]);
    let tests = "#[cfg(test)]
mod tests {
    macro_rules! case {
        ($name:ident: $percent:expr => $left:expr) => { #[test] fn $name() { assert_eq!(super::off($percent), $left) } };
    }
    case!(caps: 150 => 0); // 01-01/AC-1
    case!(halves: 50 => 50); // 01-01/AC-2
}
";
    repo.write("src/lib.rs", &(RUST_BEFORE.replace("100 - percent", "(100 - percent).max(0)") + tests));
    finds(&repo, "", &["proven", "passes-on-base"]);
}

const GO_TESTS: &str = "package shop

import (
\t\"strconv\"
\t\"testing\"
)

// 01-01/AC-1
func TestCaps(t *testing.T) { if Off(150) != 0 { t.Fatal(\"negative\") } }

// 01-01/AC-2
func TestTaxes(t *testing.T) { if strconv.Itoa(Tax()) != \"10\" { t.Fatal(\"untaxed\") } }

// 01-01/AC-3
func TestHalves(t *testing.T) { if Off(50) != 50 { t.Fatal(\"not half\") } }
";

#[test]
#[ignore = "needs go and make"]
fn go_behind_make() {
    let before = "package shop\n\nfunc Off(percent int) int { return 100 - percent }\n";
    let repo = adopted(&[("go.mod", "module example.test/shop\n\ngo 1.21\n"), ("shop.go", before)]);
    claim(&repo, "01-cap", &["", "", ""]);
    repo.replace("shop.go", "100 - percent }", "max(0, 100-percent) }\nfunc Tax() int { return 10 }");
    tells_the_three_apart(repo.write("shop_test.go", GO_TESTS));

    repo.set("verification.testCommand", "make test")
        .write("Makefile", "test:\n\t@go test -run Taxes ./...\n");
    repo.exits(1, "settle run").says("TestCaps").says("was filtered out");
    repo.replace("Makefile", "-run Taxes ", "");
    settles_once_the_third_preserves(&repo, "go");
}

#[test]
#[ignore = "needs go"]
fn a_row_of_a_go_table_answers_for_itself() {
    let before = "package shop\n\nfunc Off(percent int) int { return 100 - percent }\n";
    let repo = adopted(&[("go.mod", "module example.test/shop\n\ngo 1.21\n"), ("shop.go", before)]);
    claim(&repo, "01-cap", &["", ""]);
    let table = r#"package shop
import "testing"
func TestOff(t *testing.T) {
    for name, row := range map[string][2]int{"01-01/AC-1 caps": {150, 0}, "halves 01-01/AC-2": {50, 50}} {
        t.Run(name, func(t *testing.T) { if Off(row[0]) != row[1] { t.Fatal("wrong") } })
    }
}
"#;
    repo.replace("shop.go", "100 - percent", "max(0, 100-percent)").write("shop_test.go", table);
    finds(&repo, "", &["proven", "passes-on-base"]);
}

const PYTHON_BEFORE: &str = "def off(percent):\n    return 100 - percent\n";
const PYTHON_AFTER: &str =
    "def off(percent):\n    return max(0, 100 - percent)\n\ndef tax():\n    return 10\n";
const PYTHON_TESTS: &str = "from shop import off, tax

def test_caps():  # 01-01/AC-1
    assert off(150) == 0

def test_taxes():  # 01-01/AC-2
    assert tax() == 10

def test_halves():  # 01-01/AC-3
    assert off(50) == 50
";

#[test]
#[ignore = "needs pytest"]
fn python_with_nothing_ignored() {
    let repo = adopted(&[("shop.py", PYTHON_BEFORE)]);
    claim(&repo, "01-cap", &["", "", ""]);
    tells_the_three_apart(repo.write("shop.py", PYTHON_AFTER).write("tests/test_shop.py", PYTHON_TESTS));
    settles_once_the_third_preserves(&repo, "pytest");
}

#[test]
#[ignore = "needs pytest"]
fn a_parameter_answers_for_itself_and_a_missing_name_or_file_is_a_weak_proof() {
    let tests = "import pytest, shop
from unittest import mock

@pytest.mark.parametrize('percent, left', [(150, 0), (50, 50)], ids=['01-01/AC-1', '01-01/AC-2'])
def test_off(percent, left):
    assert shop.off(percent) == left

def test_patched():  # 01-01/AC-3
    with mock.patch('shop.tax'):
        assert shop.off(50) == 50

def test_filed():  # 01-01/AC-4
    assert shop.off(50) == int(open('half.txt').read())
";
    let repo = adopted(&[("shop.py", PYTHON_BEFORE)]);
    claim(repo.set("verification.wrongAnswers", "off"), "01-cap", &[""; 4]);
    repo.write("shop.py", PYTHON_AFTER).write("half.txt", "50").write("test_shop.py", tests);
    finds(&repo, "", &["proven", "passes-on-base", "proven-weakly", "proven-weakly"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_test_that_leans_on_its_neighbour_lets_no_import_error_prove_the_rest() {
    let leaning = "from shop import off
given = []

def test_first():
    given.append(150)

def test_leans():  # 01-01/AC-4
    assert off(given[0]) == 0
";
    let repo = adopted(&[("shop.py", PYTHON_BEFORE)]);
    claim(&repo, "01-cap", &[""; 4]);
    repo.write("shop.py", PYTHON_AFTER).write("test_shop.py", PYTHON_TESTS).write("test_leaning.py", leaning);
    finds(&repo, "", &["proven", "proven", "passes-on-base", "proven"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_rename_is_preserved_by_the_bases_own_version_of_the_test() {
    let test = "from shop import off\n\ndef test_halves():\n    assert off(50) == 50\n";
    let repo = adopted(&[("shop.py", PYTHON_BEFORE), ("test_shop.py", test)]);
    claim(&repo, "01-cap", &["- proof: preserves"]);
    repo.replace("shop.py", "off", "left").replace("test_shop.py", "off", "left");
    repo.replace("test_shop.py", "():", "():  # 01-01/AC-1").ok("settle run").says("its own version of");
}

#[test]
#[ignore = "needs pytest, and pip with a registry"]
fn an_editable_install_does_not_carry_the_work_into_the_base() {
    // Setuptools installs the first layout as a path entry, and the second as an import hook.
    for (folder, layout) in [("src/shop", ""), ("lib", "[tool.setuptools]\npackage-dir = {shop = 'lib'}")] {
        let (repo, source) = (Sandbox::new(), format!("{folder}/__init__.py"));
        repo.write("pyproject.toml", &format!("[project]\nname = 'shop'\nversion = '1'\n{layout}"));
        repo.write(&source, PYTHON_BEFORE).write(".gitignore", ".venv\n*.egg-info\n__pycache__\nbuild\n");
        repo.with_registries().sh("python3 -m venv --without-pip .venv && python3 -m pip --python .venv/bin/python install pytest -e .");
        let repo = adopt(repo);
        claim(&repo, "01-cap", &["", "", ""]);
        tells_the_three_apart(repo.write(&source, PYTHON_AFTER).write("tests/test_shop.py", PYTHON_TESTS));
        for command in ["PYTHONPATH=tests .venv/bin/pytest", ". .venv/bin/activate && pytest"] {
            tells_the_three_apart(repo.set("verification.testCommand", command));
        }
    }
}

const SCRIPT_BEFORE: &str = "export const off = (percent) => 100 - percent;\n";
const SCRIPT_AFTER: &str =
    "export const off = (percent) => Math.max(0, 100 - percent);\nexport const tax = () => 10;\n";

fn script_tests(runner: &str, module: &str) -> String {
    format!(
        "import assert from 'node:assert';\nimport {{ test }} from '{runner}';\nimport {{ off, tax }} from '{module}';\n
test('caps 01-01/AC-1', () => assert.equal(off(150), 0));
test('taxes 01-01/AC-2', () => assert.equal(tax(), 10));
test('halves 01-01/AC-3', () => assert.equal(off(50), 50));\n"
    )
}

#[test]
#[ignore = "needs node and npm"]
fn an_npm_workspace_does_not_carry_the_work_into_the_base() {
    let repo = adopted(&[
        (
            "package.json",
            r#"{"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces --if-present"}}"#,
        ),
        ("packages/price/package.json", r#"{"name": "@shop/price", "type": "module", "main": "index.js"}"#),
        ("packages/price/index.js", SCRIPT_BEFORE),
        (
            "packages/till/package.json",
            r#"{"name": "till", "type": "module", "scripts": {"test": "node --test"}}"#,
        ),
        (".gitignore", "node_modules/\npackage-lock.json\n"),
    ]);
    assert!(repo.read(".cadence/config.json").contains(r#""baseline": "require""#));
    repo.sh("npm install --offline --no-audit");
    claim(&repo, "01-cap", &["", "", ""]);
    repo.write("packages/price/index.js", SCRIPT_AFTER);
    tells_the_three_apart(
        repo.write("packages/till/till.test.js", &script_tests("node:test", "@shop/price")),
    );
    settles_once_the_third_preserves(&repo, "node");
}

#[cfg(unix)]
#[test]
#[ignore = "needs Vitest in CADENCE_TEST_NODE_MODULES"]
fn typescript_with_vitest() {
    let typed = |source: &str| source.replace("(percent)", "(percent: number): number");
    let repo = adopted(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest"}}"#),
        ("src/shop.ts", &typed(SCRIPT_BEFORE)),
        (".gitignore", "node_modules\n"),
    ]);
    let modules = std::env::var_os("CADENCE_TEST_NODE_MODULES").expect("a folder that holds Vitest");
    std::os::unix::fs::symlink(modules, repo.dir.join("node_modules")).unwrap();
    claim(&repo, "01-cap", &["", "", ""]);
    repo.write("src/shop.ts", &typed(SCRIPT_AFTER));
    tells_the_three_apart(repo.write("src/shop.test.ts", &script_tests("vitest", "./shop")));
    settles_once_the_third_preserves(&repo, "vitest");
}

#[test]
fn a_rust_module_called_spec_and_a_dependency_beside_the_repository() {
    let repo = adopted(&[
        ("../side/Cargo.toml", &MANIFEST.replace("shop", "side")),
        ("../side/src/lib.rs", ""),
        ("Cargo.toml", &format!("{MANIFEST}[dependencies]\nside = {{ path = \"../side\" }}\n")),
        ("src/lib.rs", "pub mod spec;\n"),
        ("src/spec/mod.rs", RUST_BEFORE),
        (".gitignore", "target\n"),
    ]);
    claim(&repo, "01-cap", &[""]);
    repo.replace("src/spec/mod.rs", "100 - percent", "(100 - percent).max(0)");
    repo.write(
        "tests/cap.rs",
        "// 01-01/AC-1\n#[test]\nfn caps() { assert_eq!(shop::spec::off(150), 0); }\n",
    );
    repo.ok("settle run").says("  proven: without");
}

#[test]
#[ignore = "needs pytest"]
fn a_comment_links_its_own_row_and_neither_side_is_told_by_name_alone() {
    let repo = adopted(&[
        ("pyproject.toml", ""),
        ("app/__init__.py", "from .spec.price import off\n"),
        ("app/spec/price.py", "def off(n):\n    return 100 - n\n"),
        (".gitignore", "__pycache__\n"),
    ]);
    claim(&repo, "01-cap", &["", "", ""]);
    repo.replace("app/spec/price.py", "100 - n", "max(100 - n, 0)")
        .write("factories.py", "def half():\n    return 50\n");
    repo.write(
        "tests/test_rows.py",
        "import pytest\nfrom app import off\n\n@pytest.mark.parametrize('n,left', [\n    (150, 0),  # 01-01/AC-1\n    \
         # 01-01/AC-2\n    (20, 80),\n])\ndef test_off(n, left):\n    assert off(n) == left\n",
    );
    repo.write("tests/test_half.py", "from app import off\nfrom factories import half\n\n# 01-01/AC-3\ndef test_half():\n    assert off(half()) == 50\n");
    finds(&repo, "", &["proven", "passes-on-base", "passes-on-base"]);
}

#[test]
#[ignore = "needs Vitest in CADENCE_TEST_NODE_MODULES"]
fn vitest_tests_in_the_source_leave_the_work_behind() {
    let repo = adopted(&[
        ("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#),
        ("vitest.config.js", "export default { test: { includeSource: ['src/*.js'] } }\n"),
        ("src/off.js", "export const off = n => 100 - n\n"),
        (".gitignore", "node_modules\n"),
    ]);
    repo.env("MODULES", &std::env::var("CADENCE_TEST_NODE_MODULES").unwrap())
        .sh("ln -s \"$MODULES\" node_modules");
    claim(repo.set("verification.testGlobs", "src/*.js"), "01-cap", &[""]);
    repo.write(
        "src/off.js",
        "export const off = n => Math.max(100 - n, 0)\n\nif (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest\n  \
         it('01-01/AC-1', () => { expect(off(150)).toBe(0) })\n}\n",
    );
    finds(&repo, "", &["proven"]);
}

/// The shop with its cap settled on `main`, and a later branch checked out.
fn landed(test_command: &str) -> Sandbox {
    let shop = Sandbox::shop();
    shop.write("options", "").set("verification.testCommand", test_command).commit("Configure");
    shop.settled().sh("git branch --force main && git switch --quiet --create later");
    shop
}

#[test]
fn a_change_to_any_file_that_can_leave_tests_out_runs_the_landed_tests_again() {
    let shop = landed("sh run-tests.sh --config=options");
    let settings = "pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml setup.cfg tox.ini tox.toml
        noxfile.py api/conftest.py jest.config.cjs jest.unit.config.js vite.config.ts vitest.unit.config.ts
        vitest.workspace.json vitest.projects.ts node.config.json .mocharc.yml pnpm-workspace.yaml
        .config/nextest.toml .cargo/config.toml .cargo/config go.work api/go.mod phpunit.dist.xml .rspec
        pom.xml build.gradle.kts GNUmakefile makefile Justfile options";
    for path in settings.split_whitespace() {
        shop.write(path, "changed\n").ok(CHECK).says(&format!("{path} can change which tests run"));
        shop.sh("git checkout --quiet . && git clean --quiet --force -d");
    }
    for path in ["README.md", "config.toml", "Cargo.lock"] {
        shop.write(path, "changed\n").ok(CHECK).omits("can change which tests run");
    }
}

#[test]
fn a_runners_settings_are_flagged_but_a_manifest_or_an_unused_task_file_is_not() {
    let shop = Sandbox::shop();
    shop.built().write(".pytest.toml", "").write("go.mod", "").write("justfile", "");
    shop.replace(PLAN, "`src/price.sh`", "`src/price.sh`, `.pytest.toml`, `go.mod`, `justfile`");
    shop.ok("draft approve --reason 'more files'");
    shop.ok("settle run").says(".pytest.toml, which shapes").omits("go.mod, which").omits("justfile, which");
}

#[test]
#[ignore = "needs pytest"]
fn a_landed_test_that_pytest_is_told_to_ignore_is_missed_whichever_file_says_so() {
    let repo = adopted(&[
        ("shop.py", "def off(percent): return 100 - percent\n"),
        ("test_old.py", "import shop\ndef test_half(): assert shop.off(50) == 50\n"),
        (".gitignore", "__pycache__\n.pytest_cache\n"),
    ]);
    claim(&repo, "01-cap", &[""]);
    repo.replace("shop.py", "100 - percent", "max(0, 100 - percent)");
    repo.write("test_cap.py", "import shop\n# 01-01/AC-1\ndef test_cap(): assert shop.off(150) == 0\n");
    repo.ok("settle run");
    repo.commit("Cap").sh("git branch --force main && git switch --quiet --create later");
    repo.replace("shop.py", "max(0, 100 - percent)", "100 - percent");
    let ini = "[pytest]\naddopts = --ignore=test_cap.py\n";
    let toml = "[pytest]\naddopts = ['--ignore=test_cap.py']\n";
    for (path, text) in
        [(".pytest.ini", ini), ("tox.ini", ini), ("pytest.toml", toml), (".pytest.toml", toml)]
    {
        repo.write(path, text).exits(1, CHECK).says("was not collected");
        repo.sh(&format!("rm {path}"));
    }
}

#[test]
fn a_runner_that_this_version_does_not_know_is_kept_and_shown() {
    let shop = Sandbox::shop();
    shop.settled().forge("PROOF.json", "\"tap\"", "\"Runner_of-tomorrow\"").commit("Later");
    shop.ok(CHECK);
    assert_eq!(shop.json("summary render 01-cap 01")["proof"]["suite"]["runners"][0], "Runner_of-tomorrow");
}

#[test]
fn an_invalid_coverage_profile_is_refused_when_it_is_set_and_when_it_is_loaded() {
    let shop = Sandbox::shop();
    let profiles = r#"[{"id": "mine", "extensions": ["py"], "strategy": "call-expression",
        "openerPattern": "it", "assertionPattern": "assert", "syntax": {}}]"#;
    let message = "coverage profile `mine`, field `extensions`: `py` is already claimed by `python`";
    shop.exits(2, &format!("config set verification.coverageProfiles '{profiles}'")).says(message);
    shop.write(".cadence/config.json", &format!(r#"{{"verification": {{"coverageProfiles": {profiles}}}}}"#));
    shop.exits(1, "status").says(message);
}

#[test]
fn renumbering_rewrites_tokens_in_a_folder_whose_name_only_starts_like_the_plans_folder() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    other.ok("draft new 01-tax 01");
    other.write(".cadence/phases/01-tax/01-01-DRAFT.md", &plan("01-tax", "01-01", "`.cadence-tests/tax.sh`"));
    other.write(".cadence-tests/tax.sh", CAP_TEST).ok("draft approve");
    shop.settled().ok("sync");
    shop.git("push --quiet origin work:main");
    other.git("fetch --quiet");
    other.ok("draft renumber");
    assert!(other.read(".cadence-tests/tax.sh").starts_with("# 02-01/AC-1"));
}
