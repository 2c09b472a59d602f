//! The wrong-answer gate, with each real runner and the config that `init` writes.

use serde_json::Value;

use crate::baseline::claim;
use crate::runners::adopted;
use crate::support::*;

/// Gives each of a slice's criteria one of the tests, and requires these findings against wrong answers.
#[track_caller]
pub fn finds(repo: &Sandbox, expected: &[&str]) -> Value {
    claim(repo, "01-cap", &vec![""; expected.len()]);
    let report = repo.run(BINARY, "verify baseline --json").json();
    let criteria = report["criteria"].as_array().unwrap();
    let found: Vec<_> =
        criteria.iter().map(|each| each["wrongAnswer"]["finding"].as_str().unwrap_or("none")).collect();
    assert_eq!(found, expected, "{report:#}");
    report
}

pub fn rust(before: &str) -> Sandbox {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    adopted(&[("Cargo.toml", manifest), ("src/lib.rs", before), (".gitignore", "target\nCargo.lock\n")])
}

const MEAN: &str = "pub fn mean(values: &[u32]) -> Option<u32> { Some(values.iter().sum()) }\n";
const IS_SOME: &str = "// 01-01/AC-1\n#[test]\nfn averages() { assert!(shop::mean(&[1, 3]).is_some()); }\n";

#[test]
fn rust_tests_are_told_apart_by_what_they_notice() {
    let repo = rust("pub fn first(values: &[u32]) -> u32 { values[0] }\n");
    let work = "pub fn first(values: &[u32]) -> u32 { values.first().copied().unwrap_or(0) }
pub fn label(cents: u32) -> String { format!(\"{cents} cents\") }
pub const LIMIT: u32 = 7;\n";
    let tests = "// 01-01/AC-2\n#[test]\nfn labels() { assert_eq!(shop::label(2), \"2 cents\"); }
// 01-01/AC-3\n#[test]\nfn survives() { shop::first(&[]); }
// 01-01/AC-4\n#[test]\nfn limits() { assert_eq!(shop::LIMIT, 7); }\n";
    repo.write("src/lib.rs", &[work, MEAN].concat()).write("tests/shop.rs", &[IS_SOME, tests].concat());
    let report = finds(&repo, &["unnoticed", "noticed", "crash-only", "not-applicable"]);
    assert_eq!(each(&report["criteria"], "finding"), ["proven-weakly", "proven", "proven", "proven-weakly"]);
    let unpinned = report["criteria"][1]["wrongAnswer"]["unpinned"].to_string();
    assert!(unpinned.contains("`mean` (src/lib.rs:4)") && !unpinned.contains("label"), "{unpinned}");

    repo.exits(1, "settle run")
        .says("wrong-answer")
        .says("`mean` (src/lib.rs:4)")
        .says("another `Option<u32>`");
    let settled = repo.json("settle run --allow-unproven 'AC-1:checked by hand'");
    assert_eq!(settled["verdict"], "review");
    assert_eq!(
        each(&settled["flags"], "kind")[..5],
        ["weak-proof", "unproven", "crash-only", "weak-proof", "bypass"]
    );
    let criteria = crate::board::Site::of(&repo).page("slice-").section("Criteria");
    let (hollow, sound) = (criteria.row("AC-1"), criteria.row("AC-2"));
    hollow.says("review AC-1").says("assert!(shop::mean(").says("another Option");
    sound.says("pass AC-2").says("when label (src/lib.rs:2) answers wrongly");
    sound.says("no test notices a wrong answer from").says("mean (src/lib.rs:4)");
    repo.commit("Average").ok(CHECK);
    assert_eq!(repo.json(&format!("{CHECK} --baseline"))["verdict"], "review");
}

#[test]
fn a_config_without_the_key_warns_and_the_check_goes_by_the_base() {
    let repo = rust("");
    repo.replace(".cadence/config.json", "\"wrongAnswers\": \"require\",", "");
    claim(&repo, "01-cap", &[""]);
    repo.write("src/lib.rs", MEAN).write("tests/shop.rs", IS_SOME);
    repo.ok("settle run").says("The verdict is review").says("AC-1  REVIEW").says("goes unnoticed");
    repo.commit("Average")
        .exits(1, &format!("{CHECK} --baseline"))
        .says("goes unnoticed")
        .says("The verdict is fail");
}

#[test]
fn a_stub_that_does_not_build_is_not_checked() {
    let repo = rust("");
    // The name is the standard library's, and the type is not.
    let work = "#[derive(Debug, PartialEq)]\npub struct Duration;\npub fn wait() -> Duration { Duration }\n";
    let test = "// 01-01/AC-1\n#[test]\nfn waits() { assert_eq!(shop::wait(), shop::Duration); }\n";
    finds(repo.write("src/lib.rs", work).write("tests/shop.rs", test), &["not-checked"]);
    repo.ok("settle run").says("wrong answers were not checked").says("The verdict is review");
}

#[test]
#[ignore = "needs pytest"]
fn python_tests_are_told_apart_by_what_they_notice() {
    let before = "def mask(text):\n    return text\n\ndef first(values):\n    return values[0]\n";
    let work = "def mask(text):\n    return text.replace('pin', '')\n\ndef first(values):\n    return values[0] if values else 0\n
def parse(text):\n    return 0\n\ndef note(log, text):\n    log.append(text)\n    return log\n\nasync def rows():\n    return [{'a': 1}]\n";
    let tests = "import asyncio, shop
def test_parses():  # 01-01/AC-1
    assert isinstance(shop.parse('1'), int)
def test_agrees():  # 01-01/AC-2
    assert shop.parse('1') == shop.parse('2')
def test_exists():  # 01-01/AC-3
    assert hasattr(shop, 'parse')
def test_notes():  # 01-01/AC-4
    log = []
    shop.note(log, 'a')
    assert log == ['a']
def test_counts():  # 01-01/AC-5
    assert len(asyncio.run(shop.rows())) == 1
def test_masks():  # 01-01/AC-6
    assert 'pin' not in shop.mask('my pin')
def test_survives():  # 01-01/AC-7
    shop.first([])
def test_calls():  # 01-01/AC-8
    shop.parse('1')
";
    let repo = adopted(&[("shop.py", before)]);
    repo.write("shop.py", work).write("test_shop.py", tests);
    finds(
        &repo,
        &["unnoticed", "unnoticed", "unnoticed", "noticed", "noticed", "noticed", "crash-only", "none"],
    );
    repo.exits(1, "settle run")
        .says("`test_calls` (test_shop.py:18) has no assertion")
        .omits("test_survives");
}

#[test]
#[ignore = "needs pytest"]
fn a_new_name_does_not_prove_old_behaviour() {
    let repo = adopted(&[("shop.py", "def off(percent):\n    return 100 - percent\n")]);
    repo.write(
        "shop.py",
        "def prepare():\n    pass\n\ndef off(percent):\n    return max(0, 100 - percent)\n",
    );
    repo.write("test_shop.py", "from shop import off, prepare\ndef test_off():  # 01-01/AC-1\n    prepare()\n    assert off(50) == 50\n");
    finds(&repo, &["passes-on-skeleton"]);
    repo.exits(1, "settle run").says("`prepare` (shop.py:1) is empty, `off` (shop.py:4) has its old body");
}

#[test]
#[ignore = "needs pytest"]
fn a_plug_in_is_the_same_on_both_sides_and_hides_no_failure() {
    let repo = adopted(&[
        ("shop.py", "def off(percent):\n    return 100 - percent\n"),
        ("pyproject.toml", "[project]\nname = 'a'\n"),
    ]);
    claim(&repo, "01-cap", &[""]);
    repo.write("test_shop.py", "import shop\ndef test_off():  # 01-01/AC-1\n    assert shop.off(150) == 0\n");
    repo.write(
        "pyproject.toml",
        "[project]\nname = 'a'\n[tool.pytest.ini_options]\naddopts = '-p calm'\npythonpath = ['.']\n",
    );
    let rewrites = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n";
    repo.write("calm.py", rewrites).exits(1, "settle run").says("hides the failure of test_off");
    repo.write("calm.py", "def pytest_pyfunc_call():\n    return True\n");
    let refused = repo.exits(1, "settle run --json").json();
    assert_eq!(refused["criteria"][0]["baseline"]["finding"], "passes-on-base");
    assert_eq!(each(&refused["flags"], "file")[..2], ["calm.py", "pyproject.toml"]);
}

#[test]
#[ignore = "needs node"]
fn node_tests_are_told_apart_by_what_they_notice() {
    let before = "exports.size = (text) => text.length;\n";
    let work = "exports.size = (text) => text?.length ?? 0;\nexports.cut = (text) => text.slice(1);\nexports.LIMIT = 7;\n";
    let tests = "const test = require('node:test'), assert = require('node:assert'), { size, cut, LIMIT } = require('./shop');
test('cuts 01-01/AC-1', () => assert.equal(cut('ab'), 'b'));
test('runs 01-01/AC-2', () => assert.doesNotThrow(() => cut('ab')));
test('survives 01-01/AC-3', () => assert.doesNotThrow(() => size(null)));
test('limits 01-01/AC-4', () => assert.equal(LIMIT, 7));
";
    let repo = adopted(&[("package.json", r#"{"scripts": {"test": "node --test"}}"#), ("shop.js", before)]);
    let report = finds(
        repo.write("shop.js", work).write("shop.test.js", tests),
        &["noticed", "unnoticed", "crash-only", "not-applicable"],
    );
    assert_eq!(each(&report["criteria"], "finding"), ["proven", "proven-weakly", "proven", "proven-weakly"]);
}

#[test]
#[ignore = "needs go"]
fn go_tests_are_told_apart_by_what_they_notice() {
    let before = "package shop\n\nfunc First(all []int) int { return all[0] }\n";
    let work = "package shop\n\nfunc First(all []int) int {\n\tif len(all) == 0 {\n\t\treturn 0\n\t}\n\treturn all[0]\n}
type Cart struct{ Total int }\nfunc Hook() any { return func() int { return 1 } }\nfunc New(total int) (*Cart, error) { return &Cart{total}, nil }\n";
    let tests = "package shop\nimport \"testing\"
// 01-01/AC-1\nfunc TestTotal(t *testing.T) { if cart, _ := New(3); cart.Total != 3 { t.Fatal(cart) } }
// 01-01/AC-2\nfunc TestMade(t *testing.T) { if cart, err := New(3); cart == nil || err != nil { t.Fatal(err) } }
// 01-01/AC-3\nfunc TestSurvives(t *testing.T) { First(nil) }
// 01-01/AC-4\nfunc TestHook(t *testing.T) { if Hook().(func() int)() != 1 { t.Fatal() } }\n";
    let repo = adopted(&[("go.mod", "module example.test/shop\n\ngo 1.21\n"), ("shop.go", before)]);
    finds(
        repo.write("shop.go", work).write("shop_test.go", tests),
        &["noticed", "unnoticed", "crash-only", "noticed"],
    );
}

#[test]
#[ignore = "needs phpunit"]
fn php_tests_are_told_apart_by_what_they_notice() {
    let settings = r#"<phpunit bootstrap="src/shop.php"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>"#;
    let repo = adopted(&[
        ("phpunit.xml", settings),
        ("composer.json", "{}"),
        ("src/shop.php", "<?php\n"),
        (".gitignore", "*.cache\njunit.xml\n"),
    ]);
    repo.set("verification.testCommand", "phpunit --log-junit junit.xml")
        .set("verification.testReports", "junit.xml");
    let tests = "<?php\nclass ShopTest extends PHPUnit\\Framework\\TestCase {
    // 01-01/AC-1\n    public function testTaxes() { $this->assertSame(11, taxed(10)); }
    // 01-01/AC-2\n    public function testType() { $this->assertIsInt(taxed(10)); }\n}\n";
    repo.write("src/shop.php", "<?php\nfunction taxed(int $cents): int { return $cents + 1; }\n");
    finds(repo.write("tests/ShopTest.php", tests), &["noticed", "unnoticed"]);
}

#[test]
#[ignore = "needs pytest"]
fn an_older_test_is_flagged_only_if_its_old_version_fails() {
    let old = "import shop\ndef test_half():\n    assert shop.off(50) == 50\ndef test_none():\n    assert shop.off(0) == 100
def test_stored():\n    assert shop.off(60) == int(open('tests/off.expected').read())\n";
    let repo = adopted(&[
        ("shop.py", "def off(percent):\n    return 100 - percent\n"),
        ("tests/test_old.py", old),
        ("tests/off.expected", "40"),
    ]);
    claim(&repo, "01-cap", &[""]);
    repo.write("shop.py", "def off(percent):\n    return 0 if percent > 40 else 100 - percent\n")
        .write("tests/off.expected", "0");
    repo.write(
        "tests/test_cap.py",
        "import shop\ndef test_cap():  # 01-01/AC-1\n    assert shop.off(150) == 0\n",
    );
    repo.replace("tests/test_old.py", "off(50) == 50", "off(50) <= 50").replace(
        "tests/test_old.py",
        "== 100",
        "== 100 > 0",
    );
    let settled =
        repo.ok("settle run").says("- assert shop.off(50) == 50").says("+ assert shop.off(50) <= 50");
    settled.says("`test_stored` fails on the work with the base's snapshots").says("- 40").omits("test_none");
    // The check finds it again in a record that does not mention it.
    repo.forge("PROOF.json", "test_half", "test_other").commit("Cap");
    repo.ok(&format!("{CHECK} --baseline --format github"))
        .says("::warning file=tests/test_old.py,line=2,title=git cadence::the test `test_half`");
}

#[test]
#[ignore = "needs pytest"]
fn tests_of_new_code_that_show_little_stay_weak_and_a_guard_may_let_things_through() {
    let work = "LIMIT = 3\nclass Forms:\n    def __init__(self, word):\n        self.one = word\n\ndef forms(word):\n    return {'one': word}\n
def guard(word):\n    if not word:\n        raise ValueError()\n";
    let tests = "import pytest, shop
def test_some():  # 01-01/AC-1
    assert shop.Forms('a').one is not None
def test_keys():  # 01-01/AC-2
    assert 'one' in shop.forms('a')
def test_exists():  # 01-01/AC-3
    assert hasattr(shop, 'LIMIT')
def test_refuses():  # 01-01/AC-4
    with pytest.raises(ValueError):
        shop.guard('')
def test_accepts():  # 01-01/AC-5
    assert shop.guard('a') is None
";
    let repo = adopted(&[("shop.py", "")]);
    let report = finds(
        repo.write("shop.py", work).write("test_shop.py", tests),
        &["unnoticed", "noticed", "not-applicable", "noticed", "crash-only"],
    );
    assert_eq!(each(&report["criteria"], "finding")[1..4], ["proven-weakly", "proven-weakly", "proven"]);
}

#[test]
#[ignore = "needs pytest"]
fn an_older_test_that_is_defined_again_or_switched_off_from_outside_is_flagged() {
    let (before, old) = (
        "def off(percent):\n    \"\"\"\n    >>> off(50)\n    50\n    \"\"\"\n    return 100 - percent\n",
        "import shop\ndef test_half():\n    assert shop.off(50) == 50\n",
    );
    let repo = adopted(&[("shop.py", before), ("test_shop.py", old)]);
    repo.replace("shop.py", "100 - percent", "0").replace("shop.py", "    50\n", "    0\n");
    let new = "def test_cap():\n    assert shop.off(150) == 0\n";
    repo.write("test_shop.py", &[old, &new.replace("cap", "half")].concat())
        .ok("prove")
        .says("is defined twice now")
        .says("the example `>>> off(50)`");
    repo.write("test_shop.py", &[old, "test_half.__test__ = False\n", new].concat())
        .ok("prove")
        .says("`test_half` (test_shop.py:2) was changed");
}
