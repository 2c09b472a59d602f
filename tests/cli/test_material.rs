//! Tests as people write them: a row in a table or a data file, a doctest, and a suite that gives only an exit code.

use crate::baseline::{claim, finds};
use crate::prove::bare;
use crate::runners::adopted;
use crate::support::*;

pub const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
pub const IGNORED: (&str, &str) = (".gitignore", "target\nCargo.lock\n");
pub const BEFORE: &str = "pub fn off(percent: i32) -> i32 {\n    100 - percent\n}\n";
pub const AFTER: &str = "pub fn off(percent: i32) -> i32 {\n    (100 - percent).max(0)\n}\n";
pub const OLDER_TEST: (&str, &str) =
    ("tests/old.rs", "#[test]\nfn half() { assert_eq!(shop::off(50), 50); }\n");
pub const NEW_TEST: &str = "#[test]\nfn caps() { assert_eq!(shop::off(150), 0); }\n";

#[test]
fn a_token_in_a_data_file_links_the_test_that_reads_it_wherever_the_file_lies() {
    for path in ["_test/rows.txt", "testdata/rows.txt", "conformance/test-vectors/rows.txt"] {
        let reader = format!(
            "#[test]\nfn rows() {{\n    for row in std::fs::read_to_string(\"{path}\").unwrap().lines() {{
        let numbers: Vec<i32> = row.split(' ').filter_map(|word| word.parse().ok()).collect();
        assert_eq!(shop::off(numbers[0]), numbers[1]);\n    }}\n}}\n#[test]\nfn other() {{ assert_eq!(shop::off(1), 99); }}\n"
        );
        let repo = adopted(&[
            MANIFEST,
            IGNORED,
            ("src/lib.rs", BEFORE),
            ("tests/rows.rs", &reader),
            (path, "50 50\n"),
        ]);
        claim(&repo, "01-cap", &[""]);
        repo.write("src/lib.rs", AFTER)
            .write(path, "50 50\n150 0 01-01/AC-1\n")
            .ok("settle")
            .says("proven: without");
        assert_eq!(each(&repo.record("PROOF.json")["criteria"][0]["tests"], "name"), ["rows"]);
        repo.commit("Cap").ok(CHECK);
        repo.write(path, "50 50\n").exits(1, CHECK).says("AC-1");
    }
}

#[test]
fn a_token_at_a_row_outside_any_test_links_the_tests_that_name_the_table() {
    let tests = |row: &str| {
        format!(
            "const ROWS: &[(i32, i32)] = &[\n    (50, 50),\n{row}];\n#[test]\nfn rows() {{ for row in ROWS {{ assert_eq!(shop::off(row.0), row.1); }} }}\n"
        )
    };
    let repo = adopted(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE), ("tests/rows.rs", &tests(""))]);
    claim(&repo, "01-cap", &[""]);
    repo.write("src/lib.rs", AFTER).write("tests/rows.rs", &tests("    // 01-01/AC-1\n    (150, 0),\n"));
    finds(&repo, "", &["proven"]);
    repo.write("tests/rows.rs", &tests("    // 01-01/AC-1\n    (0, 100),\n"))
        .exits(1, "settle")
        .says("counted as the product: src/lib.rs");
}

#[test]
fn a_rust_doctest_proves_a_criterion_and_is_guarded_afterwards() {
    let example =
        |token, check| format!("/// ```\n/// // 01-01/{token}\n/// assert_eq!({check});\n/// ```\n");
    let repo =
        adopted(&[MANIFEST, IGNORED, ("src/lib.rs", &format!("{BEFORE}pub fn tax() -> i32 {{ 10 }}\n"))]);
    claim(&repo, "01-cap", &["", ""]);
    let work = [
        &example("AC-1", "shop::off(150), 0"),
        AFTER,
        &example("AC-2", "shop::tax(), 10"),
        "pub fn tax() -> i32 { 10 }\n",
    ];
    let report = finds(repo.write("src/lib.rs", &work.concat()), "", &["proven", "passes-on-base"]);
    assert_eq!(report["criteria"][0]["wrongAnswer"]["finding"], "noticed");
    repo.replace(PLAN, "\n## Tasks", "- check: `cargo test --doc`\n\n## Tasks")
        .ok("draft approve --reason 'by command'");
    repo.ok("settle --allow 'baseline:AC-2:it has no doctest on the base'").omits("ran no tests");
    repo.commit("Cap").ok(CHECK);
    repo.replace("src/lib.rs", "/// ```\n/// // 01-01/AC-1", "/// ```ignore\n/// // 01-01/AC-1")
        .exits(1, CHECK)
        .says("AC-1");
}

#[test]
fn a_suite_that_gives_only_an_exit_code_is_tried_on_the_base_and_is_never_a_pass() {
    let repo = adopted(&[
        ("Makefile", "check:\n\tsh run.sh\n"),
        ("run.sh", "grep -q 100 limit\n"),
        ("limit", "100\n"),
    ]);
    let test =
        |body: &str| format!("# 01-01/AC-1\ndef test_cap\n  assert_equal 0, off(150)\nend\n# {body}\n");
    repo.set("verification.testCommand", "tail -n 1 test/cap_test.rb 2>/dev/null | cut -c 3- | sh")
        .commit("Run");
    repo.git("branch --force main");
    claim(&repo, "01-cap", &[""]);
    repo.write("limit", "100\n0\n")
        .write("test/cap_test.rb", &test("grep -q 100 limit"))
        .exits(1, "settle")
        .says("the test command")
        .says("passes");
    repo.write("test/cap_test.rb", &test("grep -qx 0 limit"));
    let settled = repo.json("settle");
    assert_eq!(
        (&settled["verdict"], &settled["flags"][0]["kind"]),
        (&"review".into(), &"weak-proof".into()),
        "{settled:#}"
    );
}

#[test]
fn a_row_that_only_a_script_reads_is_tried_through_the_whole_command() {
    let repo = bare(&[("off.sh", "echo $((100 - $1))\n"), ("test/rows.txt", "50 50\n")]);
    let script = "while read from to; do [ $(sh off.sh $from) = $to ] || exit 1; done <test/rows.txt\n";
    repo.write("test/run.sh", script).commit("Test");
    let command = "--test-command 'sh test/run.sh'";
    repo.write("off.sh", "echo $(($1 > 100 ? 0 : 100 - $1))\n").write("test/rows.txt", "50 50\n150 0\n");
    let report = repo.json(&format!("prove {command}"));
    assert_eq!(each(&report["tests"], "finding"), ["proven-weakly"], "{report:#}");
    repo.write("test/rows.txt", "50 50\n150 1\n").exits(1, &format!("prove {command}"));
}

#[test]
#[ignore = "needs pytest"]
fn a_row_that_hangs_does_not_pass_with_the_rows_before_it() {
    let endless = "def down(n):\n    while n != 0:\n        n = n - 1 if n > 0 else n\n    return n\n";
    let rows = |rows: &str| {
        format!(
            "import pytest\nfrom shop import down\n@pytest.mark.parametrize('n', [{rows}])\ndef test_down(n):\n    assert down(n) == 0\n"
        )
    };
    let repo = adopted(&[("pyproject.toml", "\n"), ("shop.py", endless), ("test_shop.py", &rows("1, 2"))]);
    repo.set("verification.testTimeoutMs", "8000").commit("Limit the time").git("branch --force main");
    repo.write("test_shop.py", &rows("1, 2, -1")).write("shop.py", &endless.replace("> 0", ">= 1"));
    repo.exits(1, "prove").says("timed out");
    repo.write("shop.py", &endless.replace("else n", "else 0")).ok("prove").says("did not finish");
}

#[test]
fn data_that_the_product_reads_is_code_and_prose_is_not() {
    let code = "pub const RATES: &str = include_str!(\"../data/rates.txt\");\n";
    for (path, verdict) in [
        ("data/rates.txt", "review"),
        ("src/templates/bill.html", "review"),
        ("src/README.md", "pass"),
        ("notes.txt", "pass"),
    ] {
        let repo = bare(&[MANIFEST, ("src/lib.rs", code), (path, "1\n")]);
        assert_eq!(repo.write(path, "2\n").json("prove")["verdict"], verdict, "{path}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_test_in_a_helpers_file_counts_where_another_inherits_it() {
    let shared = |test: &str| {
        format!("class Prices:\n    def test_half(self):\n        assert self.off(50) == 50\n{test}")
    };
    let repo = adopted(&[
        ("pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("shop.py", "def off(percent):\n    return 100 - percent\n"),
        ("tests/__init__.py", ""),
        ("tests/base.py", &shared("")),
        (
            "tests/test_shop.py",
            "import shop\nfrom .base import Prices\nclass TestShop(Prices):\n    off = staticmethod(shop.off)\n",
        ),
    ]);
    let tests = "    def test_cap(self):\n        assert self.off(150) == 0\ndef test_nobody_runs(shop):\n    assert shop.is_open\n";
    repo.write("tests/base.py", &shared(tests)).replace("shop.py", "100 - percent", "max(1, 100 - percent)");
    repo.exits(1, "prove").says("test_cap` (tests/base.py:4) fails");
    repo.replace("shop.py", "max(1", "max(0").ok("prove --strict").omits("test_nobody_runs");
    repo.ok("settle --title Cap");
}

#[test]
fn a_test_with_an_older_ones_body_is_new_unless_that_one_is_gone() {
    let module = |name: &str, percent: i32| {
        format!(
            "mod {name} {{\n    use shop::off;\n    fn percent() -> i32 {{ {percent} }}\n    #[test]\n    fn free() {{ assert_eq!(off(percent()), 0); }}\n}}\n"
        )
    };
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE), ("tests/shop.rs", &module("all", 100))]);
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", &(module("more", 150) + &module("all", 100)));
    let report = repo.json("prove");
    assert_eq!(each(&report["tests"], "name"), ["more > free"], "{report:#}");
    assert_eq!(report["verdict"], "pass");
}

#[test]
fn new_line_ends_a_linters_settings_and_a_comment_in_a_helper_leave_nothing_to_prove() {
    let test = "mod common;\n#[test]\nfn slow() { assert_eq!(common::one(), 2); }\n";
    let repo = bare(&[
        MANIFEST,
        IGNORED,
        ("src/lib.rs", BEFORE),
        ("src/fast.c", "int one(void) {\r\n  return 1;\r\n}\r\n"),
        ("tests/slow.rs", test),
        ("tests/common/mod.rs", "pub fn one() -> i32 { 1 }\n"),
    ]);
    repo.write("src/fast.c", "int one(void) {\n  return 1;\n}\n")
        .write("eslint.config.js", "export default [];\n")
        .write("tests/common/mod.rs", "// This is the least.\npub fn one() -> i32 { 1 }\n");
    repo.ok("prove --strict").says("nothing to prove").omits("Running");
}

#[test]
fn a_benchmark_needs_no_test_and_a_new_comma_makes_no_new_test() {
    let test = |comma: &str| {
        format!(
            "#[test]\nfn half() {{\n    assert_eq!(\n        shop::off(50),\n        50{comma}\n    );\n}}\n"
        )
    };
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE), ("tests/old.rs", &test(""))]);
    repo.write("src/lib.rs", AFTER).write("tests/old.rs", &test(",")).ok("prove").says("review");
    repo.write("benches/speed.rs", "fn main() { shop::off(1); }\n")
        .write("tests/new.rs", NEW_TEST)
        .ok("prove --strict");
}

#[test]
#[ignore = "needs Node"]
fn two_tables_with_one_name_prove_a_change_together() {
    let code = |body: &str| format!("exports.off = (percent) => {body};\n");
    let repo = bare(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("shop.js", &code("100 - percent")),
    ]);
    let table = |percent: i32| {
        format!("for (const n of [{percent}]) test(`caps ${{n}}`, () => assert.equal(off(n), 0));\n")
    };
    let header =
        "const test = require('node:test'), assert = require('assert'), { off } = require('./shop');";
    let tests = &format!("{header}\n{}{}", table(150), table(200));
    repo.write("shop.js", &code("Math.max(0, 100 - percent)"))
        .write("shop.test.js", tests)
        .ok("prove --strict");
}

#[test]
fn prose_that_the_product_opens_by_name_is_code() {
    let code = "// See \"guide.md\".\npub const MAIL: &str = include_str!(\"../mail.md\");\n";
    for (path, says) in [("mail.md", "no test that proves it"), ("guide.md", "nothing to prove")] {
        let repo =
            bare(&[MANIFEST, IGNORED, ("src/lib.rs", code), ("mail.md", "Hi\n"), ("guide.md", "Hi\n")]);
        repo.write(path, "Hello\n").ok("prove").says(says);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_new_file_that_only_inherits_its_tests_is_run_and_a_lazy_shared_test_is_refused() {
    let contract = "class Contract:\n    def test_positive(self):\n        assert self.size(-2) == 2\n";
    let class = |name: &str| {
        format!(
            "import shop\nfrom .contract import Contract\nclass TestSize(Contract):\n    size = staticmethod({name})\n"
        )
    };
    let repo = bare(&[
        ("pytest.ini", "[pytest]\n"),
        ("shop.py", "def size(n):\n    return n\n"),
        ("tests/__init__.py", ""),
        ("tests/contract.py", contract),
        ("tests/test_abs.py", &class("abs")),
    ]);
    let indirect = "import shop\nfrom . import test_abs
class TestShop(test_abs.TestSize):\n    size = staticmethod(shop.size)\n    def test_own(self):\n        assert shop.size(1) == 1\n";
    let bare_heir = indirect.split("    def").next().unwrap();
    for file in [indirect, bare_heir, &class("shop.size")] {
        repo.write("tests/test_shop.py", file).exits(1, "prove").says("do not pass");
    }
    repo.write("shop.py", "def size(n):\n    return abs(n)\n").ok("prove --strict");
    repo.commit("Take the size").git("switch --quiet --create more");
    repo.write("shop.py", "def size(n):\n    return abs(n) or 1\n")
        .write(
            "tests/contract.py",
            &format!("{contract}    def test_more(self):\n        assert self.size(3) == 3\n"),
        )
        .exits(1, "prove")
        .says("passes without it too");
}
