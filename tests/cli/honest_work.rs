//! Honest changes that the baseline or the wrong answers could mistake for hollow ones, and their look-alikes.

use crate::prove::bare;
use crate::support::*;
use crate::test_material::{AFTER, BEFORE, IGNORED, MANIFEST, NEW_TEST};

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
#[ignore = "needs RSpec"]
fn a_ruby_method_that_is_made_to_do_nothing_skips_its_ensure_clause_too() {
    let repo = bare(&[(".rspec", "\n"), ("lib/shop.rb", "SALES = []\n")]);
    let code = "SALES = []\ndef during(sale)\n  open = SALES << sale\n  yield\nensure\n  open.pop\nend\n";
    let test = "require 'shop'\nRSpec.describe 'during' do\n  it 'opens' do\n    seen = nil
    during(:spring) { seen = SALES.dup }\n    expect(seen).to eq([:spring])\n  end\nend\n";
    repo.write("lib/shop.rb", code).write("spec/shop_spec.rb", test).ok("prove --strict");
}

#[test]
fn a_doctest_that_needs_no_new_constant_function_is_not_proven_by_it() {
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    let example = "/// ```\n/// assert_eq!(shop::off(50), 50);\n/// ```\n";
    repo.write("src/lib.rs", &format!("{example}{AFTER}pub const fn is_free() -> bool {{ true }}\n"));
    assert_eq!(each(&repo.json("prove")["tests"], "finding"), ["passes-on-base"]);
}

#[test]
fn a_function_that_a_hollow_test_never_runs_is_no_excuse_for_it() {
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    repo.write("tests/new.rs", "#[test]\nfn differs() { assert_ne!(shop::off(150), -50); }\n");
    for unrelated in [
        "pub const fn is_free() -> bool { true }",
        "pub fn parse(text: &str) -> Result<u8, ()> { text.parse().or(Err(())) }",
    ] {
        repo.write("src/lib.rs", &format!("{AFTER}{unrelated}\n"));
        repo.exits(1, "prove").says("a wrong answer goes unnoticed");
    }
}

#[test]
fn a_constant_function_that_a_hollow_test_runs_gives_no_pass() {
    let helper =
        "const fn least() -> i32 { 0 }\npub fn off(percent: i32) -> i32 { (100 - percent).max(least()) }\n";
    let itself = "pub const fn off(percent: i32) -> i32 { if percent > 100 { 0 } else { 100 - percent } }\n";
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    for (code, check) in
        [(helper, "assert!(shop::off(150).abs_diff(-50) > 0)"), (itself, "assert_ne!(shop::off(150), -50)")]
    {
        repo.write("src/lib.rs", code)
            .write("tests/new.rs", &format!("#[test]\nfn differs() {{ {check}; }}\n"));
        repo.exits(1, "prove --strict").says("no wrong value of the type");
    }
}

#[test]
fn a_test_of_a_struct_is_not_proven_by_the_crash_that_stands_in_for_an_empty_one() {
    let code = |rest: &str| {
        format!(
            "pub struct Price {{ pub cents: i32, pub range: std::ops::Range<i32> }}
pub fn price(off: i32) -> Price {{ let cents = {rest}; Price {{ cents, range: 0..cents }} }}\n"
        )
    };
    let test = |check: &str| format!("#[test]\nfn caps() {{ {check}; }}\n");
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", &code("100 - off"))]);
    repo.write("src/lib.rs", &code("(100 - off).max(0)"));
    repo.write("tests/new.rs", &test("assert_ne!(shop::price(150).cents, -50)"));
    repo.exits(1, "prove --strict").says("pass on the few wrong values");
    // No wrong range can be built, which is not the fault of this test.
    repo.write("tests/new.rs", &test("assert_eq!(shop::price(150).range, 0..0)")).ok("prove --strict");
}

#[test]
fn a_test_that_only_rules_out_the_old_answer_never_passes_however_it_is_spelled() {
    let code = |of_a_tilde: &str, length: &str| {
        format!(
            "#[derive(Debug, PartialEq)]\npub enum Kind {{ Text, Null, Bool }}\npub struct Span {{ pub end: usize }}
pub fn kind(word: &str) -> Kind {{ if word == \"~\" {{ Kind::{of_a_tilde} }} else {{ Kind::Text }} }}
pub fn span(word: &str) -> Span {{ Span {{ end: word.{length}() }} }}\n"
        )
    };
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", &code("Text", "len"))]);
    let (kinds, spans) = (code("Null", "len"), code("Text", "chars().count"));
    let reordered = kinds.replace("Text, Null, Bool", "Null, Bool, Text");
    for (work, check, verdict) in [
        (&kinds, "assert!(!matches!(kind(\"~\"), Kind::Text));", "review"),
        // Here it is the second wrong answer that equals the old one.
        (&reordered, "assert_ne!(kind(\"~\"), Kind::Text);", "review"),
        (&kinds, "assert!(matches!(kind(\"~\"), Kind::Null));", "pass"),
        (&spans, "if span(\"世\").end == 3 { panic!(); }", "review"),
        (&spans, "let is_old = span(\"世\").end == 3; assert!(!is_old);", "review"),
        // The old answer is the right one plus 1, which is the first wrong answer that is tried.
        (&spans, "assert_ne!(span(\"é\").end, 2);", "review"),
        (&spans, "assert_eq!(span(\"é\").end, 1);", "pass"),
    ] {
        repo.write("src/lib.rs", work)
            .write("tests/new.rs", &format!("use shop::*;\n#[test]\nfn it() {{ {check} }}\n"));
        assert_eq!(repo.json("prove")["verdict"], verdict, "{check}");
    }
}

#[test]
#[ignore = "needs Go"]
fn a_go_test_that_only_rules_out_the_old_answer_never_passes() {
    let code = |of: &str| format!("package shop\n\nfunc Width(s string) int {{ return len({of}) }}\n");
    let repo = bare(&[GO_MODULE, ("shop.go", &code("s"))]);
    repo.write("shop.go", &code("[]rune(s)"));
    for (fault, verdict) in
        [("Width(\"é\") == 2", "review"), ("Width(\"世\") == 3", "fail"), ("Width(\"é\") != 1", "pass")]
    {
        let test = go_tests(&format!(
            "func TestWidth(t *testing.T) {{\n\tif {fault} {{\n\t\tt.Fatal(\"bytes\")\n\t}}\n}}"
        ));
        assert_eq!(
            repo.write("shop_test.go", &test).run(BINARY, "prove --json").json()["verdict"],
            verdict,
            "{fault}"
        );
    }
}

#[test]
fn a_constant_function_that_a_test_does_run_is_proven_by_the_bases_answer() {
    let repo =
        bare(&[MANIFEST, IGNORED, ("src/lib.rs", &format!("{BEFORE}pub const fn most() -> i32 {{ 90 }}\n"))]);
    repo.write("src/lib.rs", &format!("{AFTER}pub const fn most() -> i32 {{ 100 }}\n"));
    repo.write("tests/new.rs", "#[test]\nfn limit() { assert_eq!(shop::most(), 100); }\n");
    assert_eq!(repo.json("prove")["tests"][0]["wrongAnswer"]["finding"], "noticed");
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

#[test]
#[ignore = "needs Node"]
fn a_test_of_a_function_that_now_answers_nothing_is_a_full_proof() {
    let code = |body: &str| format!("exports.digit = function (text) {{ {body} }};\n");
    let manifest = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    let repo = bare(&[manifest, ("shop.js", &code("return +text;"))]);
    let test = "const { test } = require('node:test');\nconst assert = require('node:assert');
test('refuses a letter', () => { assert.strictEqual(require('./shop').digit('x'), undefined); });\n";
    repo.write("shop.test.js", test);
    for body in ["if (isNaN(text)) return; return +text;", "if (!isNaN(text)) return +text"] {
        repo.write("shop.js", &code(body)).ok("prove --strict");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_doctest_that_raises_is_quoted_by_its_error() {
    let code = |most: u32| {
        format!("def most():\n    \"\"\"\n    >>> shop.most()\n    {most}\n    \"\"\"\n    return {most}\n")
    };
    let settings = ("pytest.ini", "[pytest]\naddopts = --doctest-modules\n");
    let repo = bare(&[settings, ("shop.py", &code(90)), ("test_old.py", "def test_old():\n    pass\n")]);
    repo.write("shop.py", &code(100)).run(BINARY, "prove").says("it fails (NameError(");
}

#[test]
#[ignore = "needs pytest"]
fn a_broken_example_fails_the_change_only_if_the_project_runs_it() {
    let code = "def most():\n    \"\"\"\n    >>> shop.most()\n    100\n    \"\"\"\n    return 100\n";
    let test = |check: &str| format!("import shop\ndef test_most():\n    assert {check}\n");
    for (settings, check, verdict) in [
        ("", "shop.most() == 100", "review"),
        ("addopts = --doctest-modules\ntestpaths = tests", "shop.most() == 100", "review"),
        ("addopts = --doctest-modules", "shop.most() == 100", "fail"),
        // The example does not excuse a hollow test beside it.
        ("", "shop.most() > 0", "fail"),
    ] {
        let repo = bare(&[
            ("pytest.ini", &format!("[pytest]\n{settings}\n")),
            ("shop.py", "def most():\n    return 90\n"),
            ("tests/test_old.py", "def test_old():\n    pass\n"),
        ]);
        repo.write("shop.py", code).write("tests/test_most.py", &test(check));
        let report = repo.run(BINARY, "prove --json").json();
        assert_eq!(report["verdict"], verdict, "{settings}: {check}");
        if verdict == "review" {
            assert_eq!(report["flags"].as_array().map(Vec::len), Some(1), "{report}");
            repo.ok("prove").says("proven by 1 test").says("an example that the test command does not run");
        }
    }
}

#[test]
fn a_test_of_the_error_of_a_new_function_that_returns_a_struct_is_not_refused() {
    let code = |error: &str, value: &str| {
        format!(
            "{BEFORE}#[derive(Debug, PartialEq)]\npub struct Line(pub u32);
#[derive(Debug, PartialEq)]\npub enum Error {{ #[cfg(any())] Never, Zero, Huge }}
pub fn line(n: u32) -> Result<Line, {error}> {{ if n == 0 {{ Err({value}) }} else {{ Ok(Line(n)) }} }}\n"
        )
    };
    let (own, foreign) = (code("Error", "Error::Zero"), code("std::fmt::Error", "std::fmt::Error"));
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    for (work, check, verdict) in [
        (&own, "assert_eq!(line(0), Err(Error::Zero))", "pass"),
        (&foreign, "assert!(line(0).is_err())", "review"),
        (&foreign, "assert_eq!(line(1), Ok(Line(1)))", "pass"),
        (&own, "assert!(line(1).is_ok())", "fail"),
    ] {
        repo.write("src/lib.rs", work)
            .write("tests/new.rs", &format!("use shop::*;\n#[test]\nfn it() {{ {check}; }}\n"));
        assert_eq!(repo.run(BINARY, "prove --json").json()["verdict"], verdict, "{check}");
    }
}

const GO_MODULE: (&str, &str) = ("go.mod", "module shop\n\ngo 1.21\n");

fn go_tests(functions: &str) -> String {
    format!("package shop\n\nimport \"testing\"\n\n{functions}\n")
}

#[test]
#[ignore = "needs Go"]
fn a_go_example_is_run_without_the_older_tests_that_a_wrong_answer_would_crash() {
    let older = go_tests("func TestOld(t *testing.T) { _ = []int{0, 0}[Index(1)] }");
    let code = |most: u32| format!("package shop\n\nfunc Index(n int) int {{ return min(n, {most}) }}\n");
    let repo = bare(&[GO_MODULE, ("shop.go", &code(9)), ("a_test.go", &older)]);
    let example = "package shop\n\nimport \"fmt\"\n\nfunc ExampleIndex() {\n\tfmt.Println(Index(7))\n\t// Output: 5\n}\n";
    repo.write("shop.go", &code(5)).write("example_test.go", example).ok("prove --strict");
}

#[test]
#[ignore = "needs Go"]
fn a_go_test_that_an_earlier_panic_kept_from_running_is_not_called_filtered_out() {
    let repo = bare(&[GO_MODULE, ("shop.go", "package shop\n\nfunc Most() int { return 9 }\n")]);
    let tests =
        "func TestFirst(t *testing.T) { panic(Most()) }\n\nfunc TestSecond(t *testing.T) { t.Error(Most()) }";
    repo.write("shop.go", "package shop\n\nfunc Most() int { return 5 }\n")
        .write("a_test.go", &go_tests(tests));
    repo.exits(1, "prove").says("a panic ended its package's tests").omits("filtered out");
}

#[test]
#[ignore = "needs Go"]
fn a_go_test_of_a_new_panic_is_a_full_proof_beside_rows_that_check_only_a_size() {
    let code = |guard: &str| {
        format!(
            "package shop\n\nfunc Set(name string) map[string]bool {{\n\t{guard}\n\treturn map[string]bool{{name: true}}\n}}\n"
        )
    };
    let test = r#"func TestSet(t *testing.T) {
	for name, want := range map[string]any{"a": nil, "": "no name"} {
		func() {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("got %v", got)
				}
			}()
			if len(Set(name)) != 1 {
				t.Error("size")
			}
		}()
	}
}"#;
    let repo = bare(&[GO_MODULE, ("shop.go", &code(""))]);
    repo.write("shop.go", &code("if name == \"\" { panic(\"no name\") }"))
        .write("a_test.go", &go_tests(test));
    repo.ok("prove --strict");
}

#[test]
#[ignore = "needs Go"]
fn an_edited_go_subtest_is_flagged_once() {
    let code = |most: u32| format!("package shop\n\nfunc Most() int {{ return {most} }}\n");
    let test = |most: u32| {
        go_tests(&format!(
            "func TestMost(t *testing.T) {{\n\tt.Run(\"now\", func(t *testing.T) {{\n\t\tif Most() != {most} {{\n\t\t\tt.Error(Most())\n\t\t}}\n\t}})\n}}"
        ))
    };
    let repo = bare(&[GO_MODULE, ("shop.go", &code(9)), ("a_test.go", &test(9))]);
    repo.write("shop.go", &code(5)).write("a_test.go", &test(5));
    assert_eq!(each(&repo.json("prove")["flags"], "kind"), ["older-test-changed"]);
}

#[test]
#[ignore = "needs Go"]
fn a_go_example_without_its_output_is_told_so_and_a_new_build_constraint_is_flagged() {
    let code = |most: u32| format!("package shop\n\nfunc Most() int {{ return {most} }}\n");
    let older = go_tests("func TestOld(t *testing.T) {\n\tif Most() != 9 {\n\t\tt.Error(Most())\n\t}\n}");
    let example = |end: &str| {
        format!("package shop\n\nimport \"fmt\"\n\nfunc ExampleMost() {{\n\tfmt.Println(Most())\n{end}}}\n")
    };
    let repo = bare(&[GO_MODULE, ("shop.go", &code(9)), ("a_test.go", &older)]);
    repo.write("shop.go", &code(5)).write("example_test.go", &example(""));
    repo.exits(1, "prove").says("end it with an `// Output:` comment");
    repo.write("example_test.go", &example("\t// Output: 5\n"));
    repo.write("a_test.go", &format!("//go:build plan9\n\n{older}"));
    assert!(each(&repo.json("prove")["flags"], "kind").iter().any(|kind| kind == "older-test-changed"));
}

#[test]
fn a_wrong_answer_that_ends_the_process_does_not_count_as_one_that_the_test_missed() {
    // Unsafe code behaves like this, as when the lowest bit of a length says where the items are.
    let code = format!(
        "{BEFORE}#[derive(Debug, PartialEq)]\npub struct Even(pub u32);
impl Drop for Even {{ fn drop(&mut self) {{ if self.0 % 2 == 1 {{ std::process::abort() }} }} }}
pub fn double(n: u32) -> Even {{ Even(n * 2) }}\n"
    );
    let test = "#[test]\nfn it() { let n = shop::double(2).0; assert_eq!(n, 4); }\n";
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", BEFORE)]);
    repo.write("src/lib.rs", &code).write("tests/new.rs", test).ok("prove --strict");
}
