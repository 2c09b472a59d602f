//! Tests as people write them: a row in a table or a data file, a doctest, and a suite that gives only an exit code.

use crate::baseline::{claim, finds};
use crate::prove::bare;
use crate::runners::adopted;
use crate::support::*;

const MANIFEST: (&str, &str) =
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
const IGNORED: (&str, &str) = (".gitignore", "target\nCargo.lock\n");
const BEFORE: &str = "pub fn off(percent: i32) -> i32 {\n    100 - percent\n}\n";
const AFTER: &str = "pub fn off(percent: i32) -> i32 {\n    (100 - percent).max(0)\n}\n";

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
        .says("taken as the product: src/lib.rs");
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
fn a_back_end_and_a_front_end_each_get_a_command_and_a_change_runs_its_own() {
    let web = [
        ("web/package.json", r#"{"scripts": {"test": "exit 1"}}"#),
        ("web/a.test.js", "\n"),
        ("examples/a/go.mod", "\n"),
        ("examples/a/a_test.go", "\n"),
    ];
    let repo =
        adopted(&[&[("api/Cargo.toml", MANIFEST.1), ("api/src/lib.rs", BEFORE), IGNORED], &web[..]].concat());
    repo.ok("config get verification.testCommand")
        .says("(cd api && cargo test) && (cd web && npm test)")
        .omits("examples");
    repo.write("api/src/lib.rs", AFTER)
        .write("api/tests/cap.rs", "#[test]\nfn caps() { assert_eq!(shop::off(150), 0); }\n");
    assert_eq!(repo.json("prove")["verdict"], "pass");
    repo.ok("settle --title Cap");
    assert_eq!(repo.record("PROOF.json")["suite"]["command"], "(cd api && cargo test)");
}

#[test]
fn init_names_the_project_after_its_manifest() {
    for (manifest, text) in [
        MANIFEST,
        ("pyproject.toml", "[build-system]\nrequires = []\n[project]\nname = 'shop'\n"),
        ("go.mod", "module example.test/team/shop/v2\n"),
        ("composer.json", r#"{"name": "team/shop"}"#),
        ("a.gemspec", "Gem::Specification.new do |spec|\n  spec.name = 'shop'\nend\n"),
        (
            "pom.xml",
            "<project><parent><artifactId>all</artifactId></parent><artifactId>shop</artifactId></project>",
        ),
        ("CMakeLists.txt", "project(shop C)\n"),
    ] {
        assert_eq!(bare(&[(manifest, text)]).json("init --dry-run")["config"]["name"], "shop", "{manifest}");
    }
}

#[test]
fn a_missing_runner_cannot_run_and_is_not_called_a_failing_test() {
    let repo = bare(&[("package.json", r#"{"scripts": {"test": "no-such-runner"}}"#), ("a.test.js", "\n")]);
    let repo = repo.with_program("npm", "#!/bin/sh\nsh -c no-such-runner\nexit 1\n");
    repo.ok("init").says("cannot run here, because no-such-runner is not installed");
    repo.commit("Adopt").exits(1, "doctor").says("no-such-runner is not installed");
    claim(&repo, "01-cap", &[""]);
    repo.write("a.test.js", "test('01-01/AC-1', () => { expect(f()).toBe(1) })\n")
        .exits(1, "settle")
        .says("cannot run here")
        .omits("make it pass");
}

/// No test framework for .NET can be had without NuGet, so a stand-in writes the report.
#[test]
fn dotnet_is_asked_for_a_report_and_for_the_wanted_tests() {
    let report = r#"<TestRun><Results><UnitTestResult testId="a" outcome="$outcome"/></Results><TestDefinitions><UnitTest id="a"><TestMethod className="Shop.Tests.Prices, Shop" name="Caps"/></UnitTest></TestDefinitions></TestRun>"#;
    let script = format!(
        "#!/bin/sh\n[ \"$4 $5\" = '--filter FullyQualifiedName~.Caps' ] || exit 9\noutcome=Failed
grep -q '=> Math.Max' Shop/Shop.cs && outcome=Passed\ncat >\"${{3#*=}}.trx\" <<END\n{report}\nEND\n[ $outcome = Passed ]\n"
    );
    let repo = bare(&[
        ("Shop.sln", "\n"),
        ("Shop/Shop.cs", "class Shop { public static int Off(int percent) => 100 - percent; }\n"),
    ]);
    let repo = repo.with_program("dotnet", &script);
    repo.replace("Shop/Shop.cs", "100 - percent", "Math.Max(0, 100 - percent)");
    repo.write("Shop.Tests/Prices.cs", "namespace Shop.Tests;\npublic class Prices {\n    [Fact]\n    public void Caps() => Assert.Equal(0, Shop.Off(150));\n}\n");
    let report = repo.json("prove");
    assert_eq!(
        (&report["verdict"], &report["tests"][0]["name"]),
        (&"pass".into(), &"Prices > Caps".into()),
        "{report:#}"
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
#[ignore = "needs pytest"]
fn taking_an_effect_away_is_not_refused_although_nothing_uses_the_functions_value() {
    let code = |guard: &str| {
        format!(
            "def _save(log, item):\n{guard}    log.append(item)\n    return len(log)\ndef order(log, item):\n    _save(log, item)\n"
        )
    };
    let test = |check: &str| {
        format!(
            "from shop import order\ndef test_empty():\n    log = []\n    order(log, '')\n    assert {check}\n"
        )
    };
    let repo = bare(&[("pyproject.toml", "\n"), ("shop.py", &code("")), ("test_old.py", "import pytest\n")]);
    repo.write("shop.py", &code("    if not item:\n        return 0\n"));
    repo.write("test_shop.py", &test("log == []")).ok("prove").says("an unwanted effect is shown to be gone");
    repo.write("test_shop.py", &test("log != ['']")).exits(1, "prove").says("a wrong answer goes unnoticed");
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
#[ignore = "needs pytest"]
fn a_declared_dependency_that_is_not_installed_is_no_fault_of_the_change() {
    for (module, exit) in [("not_installed", 2), ("absent.part", 2), ("never_declared", 1)] {
        let repo = bare(&[
            ("pyproject.toml", "[project]\ndependencies = ['not-installed>=1', 'python-absent']\n"),
            ("shop.py", ""),
        ]);
        repo.write("shop.py", &format!("import {module}\nLIMIT = 1\n"))
            .write("test_shop.py", "import shop\ndef test_limit():\n    assert shop.LIMIT == 1\n")
            .exits(exit, "prove")
            .says(&module[..6]);
    }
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
fn an_option_that_turns_the_tests_off_is_not_turned_on() {
    let lists = "option(SHOP_NO_TESTS \"\" OFF)\noption(SHOP_BUILD_TESTS \"\" OFF)\nenable_testing()\n";
    let repo = bare(&[("CMakeLists.txt", lists), ("tests/test_a.c", "\n")]);
    repo.ok("init --dry-run").says("-DSHOP_BUILD_TESTS=ON").omits("SHOP_NO_TESTS");
}

#[test]
#[ignore = "needs pytest and setuptools"]
fn a_python_extension_is_built_again_on_each_side() {
    let source = |limit: i32| {
        format!("#include <Python.h>\nstatic PyModuleDef module = {{PyModuleDef_HEAD_INIT, \"fast\"}};
PyMODINIT_FUNC PyInit_fast(void) {{ PyObject *m = PyModule_Create(&module); PyModule_AddIntConstant(m, \"LIMIT\", {limit}); return m; }}\n")
    };
    let setup = "from setuptools import Extension, setup\nsetup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])\n";
    let repo = bare(&[("setup.py", setup), ("fast.c", &source(1)), (".gitignore", "*.so\nbuild\n")]);
    repo.write("fast.c", &source(2)).sh("python3 setup.py -q build_ext --inplace");
    repo.write("test_fast.py", "import fast\ndef test_limit():\n    assert fast.LIMIT == 2\n");
    assert_eq!(each(&repo.json("prove")["tests"], "finding"), ["proven"]);
}

#[test]
#[ignore = "needs RSpec"]
fn a_ruby_method_that_is_made_to_do_nothing_skips_its_ensure_clause_too() {
    let repo = bare(&[(".rspec", "\n"), ("lib/shop.rb", "SALES = []\n")]);
    let code = "SALES = []\ndef during(sale)\n  open = SALES << sale\n  yield\nensure\n  open.pop\nend\n";
    let test = "require 'shop'\nRSpec.describe 'during' do\n  it 'opens' do\n    seen = nil
    during(:spring) { seen = SALES.dup }\n    expect(seen).to eq([:spring])\n  end\nend\n";
    repo.write("lib/shop.rb", code).write("spec/shop_spec.rb", test).ok("prove --strict");
}

const OLDER_TEST: (&str, &str) = ("tests/old.rs", "#[test]\nfn half() { assert_eq!(shop::off(50), 50); }\n");
const NEW_TEST: &str = "#[test]\nfn caps() { assert_eq!(shop::off(150), 0); }\n";

#[test]
fn a_suite_that_stops_in_the_same_way_without_the_change_is_no_fault_of_the_change() {
    let lacking = format!("{}[dependencies]\nabsent = {{ path = \"absent\" }}\n", MANIFEST.1);
    for (manifest, exit, says) in
        [(lacking.as_str(), 2, "with the change and without it"), (MANIFEST.1, 1, "fail: ")]
    {
        let repo = bare(&[("Cargo.toml", manifest), IGNORED, ("src/lib.rs", BEFORE), OLDER_TEST]);
        repo.write("Cargo.toml", &lacking).write("src/lib.rs", AFTER).write("tests/new.rs", NEW_TEST);
        repo.exits(exit, "prove").says(says);
    }
}

#[test]
fn a_base_that_needs_a_dependency_which_is_gone_gives_only_a_weak_proof() {
    let caller = "pub fn off(percent: i32) -> i32 { floor(100 - percent) }\n";
    let needs_it = format!("use tables::floor;\n{caller}");
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", &needs_it), OLDER_TEST]);
    repo.replace("Cargo.toml", "0.1.0", "0.2.0")
        .write("src/lib.rs", &format!("{caller}fn floor(n: i32) -> i32 {{ n.max(0) }}\n"));
    repo.write("tests/new.rs", "#[test]\nfn tenth() { assert_eq!(shop::off(10), 90); }\n");
    repo.ok("prove").says("review").says("the base cannot run its own tests either");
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
fn a_doctest_that_needs_no_new_constant_function_is_not_proven_by_it() {
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    let example = "/// ```\n/// assert_eq!(shop::off(50), 50);\n/// ```\n";
    repo.write("src/lib.rs", &format!("{example}{AFTER}pub const fn is_free() -> bool {{ true }}\n"));
    assert_eq!(each(&repo.json("prove")["tests"], "finding"), ["passes-on-base"]);
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_fatal_error_of_php_is_named() {
    let class = |body: &str| format!("<?php\nabstract class Price {{ {body} }}\n");
    let repo = bare(&[
        ("composer.json", "{}"),
        ("src/Price.php", &class("abstract function off(): string;")),
        ("tests/.keep", ""),
    ]);
    let test = "<?php\nrequire 'src/Price.php';\nclass Free extends Price { function off(): int { return 0; } }
class PriceTest extends PHPUnit\\Framework\\TestCase {\n  function testFree() { $this->assertSame(0, (new Free)->off()); }\n}\n";
    repo.write("src/Price.php", &class("abstract function off(): int;")).write("tests/PriceTest.php", test);
    repo.ok("prove").says("does not build or import (Fatal error:");
}

#[test]
fn a_test_is_not_proven_by_its_neighbours_build_error() {
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    let tests = "#[test]\nfn limit() { assert_eq!(shop::LIMIT, 100); }
#[test]\nfn half() { assert_eq!(shop::off(50), 50); }\n";
    repo.write("src/lib.rs", &format!("pub const LIMIT: i32 = 100;\n{AFTER}"))
        .write("tests/new.rs", &format!("{tests}{NEW_TEST}"));
    let report = repo.json("prove");
    assert_eq!(
        each(&report["tests"], "finding"),
        ["proven-weakly", "passes-on-base", "proven"],
        "{report:#}"
    );
}

#[test]
fn a_test_program_that_ctest_does_not_know_is_run_and_a_link_does_not_choose_pytest() {
    let program =
        "add_executable(SHOP_TESTS a.c)\nset_target_properties(SHOP_TESTS PROPERTIES OUTPUT_NAME all)\n";
    bare(&[
        ("CMakeLists.txt", "add_subdirectory(test)\n"),
        ("test/CMakeLists.txt", program),
        ("test/a.c", "\n"),
    ])
    .ok("init --dry-run")
    .says("--parallel 4 && build/test/all");
    bare(&[("setup.py", "'''See http://doc.pytest.org/'''\n"), ("test_a.py", "class A(TestCase): pass\n")])
        .ok("init --dry-run")
        .says("-m unittest discover");
}

#[test]
#[ignore = "needs RSpec and PHPUnit"]
fn values_of_built_in_classes_get_wrong_answers() {
    let ruby = |last: i32| {
        format!("class Week < Range; end\ndef week = Week.new(1, {last})\ndef days = (1..{last}).each\n")
    };
    for check in ["week.end).to eq(7", "days.to_a.last).to eq(7"] {
        let repo = bare(&[(".rspec", "\n"), ("lib/shop.rb", &ruby(5))]);
        let test = format!(
            "require 'shop'\nRSpec.describe 'a week' do\n  it 'ends' do\n    expect({check})\n  end\nend\n"
        );
        repo.write("lib/shop.rb", &ruby(7)).write("spec/shop_spec.rb", &test).ok("prove --strict");
    }
    for (value, check) in [
        ("new DateTimeImmutable('2020-01-0N')", "last()->format('j')"),
        ("(object) ['day' => 'N']", "last()->day"),
        ("new ArrayObject(['N'])", "last()[0]"),
        ("(function () { yield 'N'; })()", "last()->current()"),
    ] {
        let code = |day| format!("<?php\nfunction last() {{ return {}; }}\n", value.replace('N', day));
        let repo = bare(&[("composer.json", "{}"), ("src/week.php", &code("5"))]);
        let test = format!(
            "<?php\nrequire 'src/week.php';\nclass WeekTest extends PHPUnit\\Framework\\TestCase {{
  function testLast() {{ $this->assertSame('7', {check}); }}\n}}\n"
        );
        repo.write("src/week.php", &code("7")).write("tests/WeekTest.php", &test).ok("prove --strict");
    }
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
#[ignore = "needs pytest"]
fn a_parameter_that_other_code_passes_is_no_empty_skeleton() {
    let code = |extra: &str| {
        format!(
            "def _label(value{extra}):\n    return value\ndef shown():\n    return _label('item', wrap=1)\n"
        )
    };
    let repo = bare(&[("pytest.ini", "[pytest]\n"), ("shop.py", &code(""))]);
    repo.write("shop.py", &code(", wrap=0"))
        .write("test_shop.py", "import shop\ndef test_shown():\n    assert shop.shown() == 'item'\n");
    repo.ok("prove").says("other code can call a function with its new parameters");
}

#[test]
#[ignore = "needs Python"]
fn unittest_stands_in_for_a_declared_pytest_that_is_not_installed() {
    let case = "import unittest\nclass Shop(unittest.TestCase):\n    def test_a(self): pass\n";
    for (tests, command) in [(case, "-m unittest"), (&format!("{case}def test_b(): pass\n"), "-m pytest")] {
        let repo = bare(&[
            ("requirements.txt", "pytest\n"),
            ("tests/test_shop.py", tests),
            (".gitignore", ".venv\n"),
        ]);
        repo.sh("python3 -m venv --without-pip .venv");
        let path = "PATH=.venv/bin:$(dirname \"$(command -v git-cadence)\"):/usr/bin:/bin";
        repo.sh(&format!("{path} git cadence init --dry-run")).says(command);
    }
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_php_method_that_returns_its_object_is_known_by_its_effect() {
    let code = |step: i32| {
        format!(
            "<?php\nclass Clock {{ function tick(&$hour): Clock {{ $hour += {step}; return $this; }} }}\n"
        )
    };
    let repo = bare(&[("composer.json", "{}"), ("src/Clock.php", &code(2))]);
    let test = "<?php\nrequire 'src/Clock.php';\nclass ClockTest extends PHPUnit\\Framework\\TestCase {
  function testTick() { $hour = 0; (new Clock)->tick($hour); $this->assertSame(1, $hour); }\n}\n";
    repo.write("src/Clock.php", &code(1)).write("tests/ClockTest.php", test).ok("prove --strict");
}

#[test]
fn a_test_with_threads_that_passes_by_luck_without_the_change_is_not_refused() {
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    let count = tempfile::NamedTempFile::new().unwrap();
    // The file stands in for chance: the test looks at the code from its third run on.
    let test = format!(
        "#[test]\nfn races() {{\n    let runs = std::fs::read_to_string({path:?}).unwrap() + \"x\";
    std::fs::write({path:?}, &runs).unwrap();
    assert!(std::thread::spawn(|| shop::off(150)).join().unwrap() == 0 || runs.len() < 3);\n}}\n",
        path = count.path()
    );
    repo.write("src/lib.rs", AFTER)
        .write("tests/new.rs", &test)
        .ok("prove")
        .says("review")
        .says("it is flaky");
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

#[test]
#[ignore = "needs pytest"]
fn a_handler_that_hides_every_error_is_flagged_whatever_else_the_test_asserts() {
    for (handler, verdict) in
        [("Exception:\n        print('oh')  # fine", "review"), ("ValueError:\n        return 0", "pass")]
    {
        let repo =
            bare(&[("pytest.ini", "[pytest]\n"), ("shop.py", "def parse(text):\n    return int(text)\n")]);
        repo.write(
            "shop.py",
            &format!("def parse(text):\n    try:\n        return int(text)\n    except {handler}\n"),
        )
        .write(
            "test_shop.py",
            "from shop import parse\ndef test_it():\n    parse('z')\n    assert parse('2') == 2\n",
        );
        assert_eq!(repo.json("prove")["verdict"], verdict, "{handler}");
    }
}
