//! Reads saved output and reports, with no runner installed.

use std::fs;

use super::support::{expect, project};
use super::{Harness, RunResults};
use crate::base::error::Result;

const TAP: &str = include_str!("../../../fixtures/reports/node.tap");

fn from_output(sources: &[(&str, &str)], output: &str) -> RunResults {
    let dir = project(sources);
    Harness::new(dir.path(), "true", &[], None).unwrap().finish(output.into()).unwrap()
}

fn from_report(sources: &[(&str, &str)], report: &str) -> Result<RunResults> {
    let dir = project(sources);
    let harness = Harness::new(dir.path(), "true", &["**/*.out".to_owned()], None)?;
    fs::write(dir.path().join("report.out"), report).unwrap();
    harness.finish(String::new())
}

#[test]
fn cargos_output_is_read_but_not_what_a_test_printed() {
    let results = from_output(&[("src/lib.rs", "")], include_str!("../../../fixtures/reports/cargo.txt"));
    expect(
        &results,
        &[
            ("src/lib.rs", "good", 1, "Passed"),
            ("src/lib.rs", "bad", 2, "Failed(Some(\"boom"),
            ("src/lib.rs", "absent", 3, "NotRun"),
            ("tests/other.rs", "good", 1, "NotRun(\"was not collected: the runner ran 2 tests"),
        ],
    );
}

#[test]
fn a_go_test_whose_subtests_all_skip_is_skipped() {
    let sources = [("go.mod", "module example.test/m"), ("a_test.go", "func TestA(t *testing.T) {}")];
    let events = include_str!("../../../fixtures/reports/go.jsonl");
    let results = from_output(&sources, events);
    expect(&results, &[("a_test.go", "TestA", 3, "Skipped"), ("a_test.go", "TestA > x y", 4, "Skipped")]);
    assert!(results.readable.starts_with("=== RUN   TestA\n"));
    let garbled = from_output(&sources, &events.replace(r#""Action":"skip""#, "other output"));
    expect(&garbled, &[("a_test.go", "TestA", 3, "Failed")]);
}

#[test]
fn a_dotted_class_leads_to_its_python_file() {
    let results =
        from_report(&[("sub/tests/test_a.py", "")], include_str!("../../../fixtures/reports/pytest.xml"));
    expect(
        &results.unwrap(),
        &[
            ("sub/tests/test_a.py", "TestA > test_rows", 3, "Failed(Some(\"assert 2 == 1"),
            ("sub/tests/test_a.py", "test_rows", 5, "Passed"),
            ("test_b.py", "test_rows", 1, "NotRun"),
        ],
    );
}

#[test]
fn a_class_of_the_same_name_in_another_namespace_does_not_stand_in() {
    let sources = [
        ("a/CartTest.java", "package shop.a;\nclass CartTest {}"),
        ("b/CartTest.java", "package shop.b;\nclass CartTest {}"),
        ("Tests.cs", "namespace Shop;\npublic class Cart {}"),
    ];
    let report = r#"<testsuite>
        <testcase classname="shop.a.CartTest$Empty" name="adds(int)[1]"/>
        <testcase classname="Shop.Cart" name="Shop.Cart.Adds(n: 1)"><skipped/></testcase>
        <testcase classname="spec.cart_spec" name="Cart adds items" file="./spec/cart_spec.rb"/>
        <testcase class="CartTest" name="testAdds with data set #0" file="CartTest.php"><error/></testcase>
    </testsuite>"#;
    expect(
        &from_report(&sources, report).unwrap(),
        &[
            ("a/CartTest.java", "adds", 3, "Passed"),
            ("b/CartTest.java", "adds", 3, "NotRun"),
            ("Tests.cs", "Adds", 3, "Skipped"),
            ("spec/cart_spec.rb", "adds items", 2, "Passed"),
            ("spec/cart_spec.rb", "items", 3, "NotRun"),
            ("CartTest.php", "testAdds", 3, "Failed"),
        ],
    );
}

#[test]
fn tap_keeps_its_nesting_and_directives() {
    expect(
        &from_report(&[], TAP).unwrap(),
        &[
            ("a.test.js", "outer > a # b", 2, "Passed"),
            ("a.test.js", "outer > off", 3, "Skipped"),
            ("a.test.js", "later", 4, "Skipped"),
            ("a.test.js", "elsewhere > a # b", 5, "NotRun"),
        ],
    );
}

#[test]
fn tap_reads_the_same_in_colour_and_with_other_line_ends() {
    let coloured = TAP.replace("ok ", "\x1b[32mok\x1b[0m ");
    for report in [coloured, TAP.replace('\n', " \r\n"), format!("\u{feff}{TAP}")] {
        assert_eq!(from_report(&[], &report).unwrap().tests, from_report(&[], TAP).unwrap().tests);
    }
}

#[test]
fn nodes_junit_keeps_its_nesting() {
    expect(
        &from_report(&[("test.py", "")], include_str!("../../../fixtures/reports/node.xml")).unwrap(),
        &[
            ("a.test.js", "outer > a # b", 2, "Passed"),
            ("a.test.js", "outer > off", 3, "Skipped"),
            ("a.test.js", "other > a # b", 4, "Failed"),
            ("a.test.js", "later", 5, "Skipped"),
        ],
    );
}

#[test]
fn only_a_known_status_is_a_pass() {
    for (attributes, outcome) in [
        (r#"status="run" result="completed""#, "Passed"),
        (r#"status="PASSED""#, "Passed"),
        (r#"status="run" result="skipped""#, "Skipped"),
        (r#"status="undefined""#, "Skipped(Some(\"its status is `undefined`"),
        (r#"status="Error""#, "Failed"),
    ] {
        let report = format!(r#"<testsuite><testcase name="adds" {attributes}/></testsuite>"#);
        expect(&from_report(&[], &report).unwrap(), &[("cart.c", "adds", 1, outcome)]);
    }
}

#[test]
fn a_report_from_an_earlier_run_is_neither_read_nor_removed() {
    let dir = project(&[("out/old.tap", TAP)]);
    let harness = Harness::new(dir.path(), "true", &["out/*.tap".to_owned()], None).unwrap();
    expect(&harness.finish(String::new()).unwrap(), &[("a.test.js", "later", 4, "Unknown")]);
    assert!(dir.path().join("out/old.tap").exists());
}

#[test]
fn a_malformed_report_is_named_with_the_place() {
    for (report, place) in [("<testsuite>\n<a></b>", "2:4"), ("ok 1\n1..2\n", "line 2")] {
        let message = from_report(&[], report).unwrap_err().chain();
        assert!(message.contains("report.out") && message.contains(place), "{message}");
    }
}

#[test]
fn no_damage_makes_a_reader_of_reports_panic() {
    let reports = [
        TAP,
        include_str!("../../../fixtures/reports/node.xml"),
        include_str!("../../../fixtures/reports/pytest.xml"),
    ];
    let deep = [
        "<testsuite>".repeat(50_000) + &"</testsuite>".repeat(50_000),
        (0..3000).map(|n| format!("{}ok 1 - a\n", "    ".repeat(3000 - n))).collect(),
    ];
    for report in crate::base::mutants::of(&reports).chain(deep) {
        let read = from_report(&[], &report).map_err(|error| error.chain());
        assert!(read.as_ref().err().is_none_or(|message| message.contains("report.out")), "{report:?}");
    }
    let outputs = [
        TAP,
        include_str!("../../../fixtures/reports/cargo.txt"),
        include_str!("../../../fixtures/reports/go.jsonl"),
    ];
    let dir = project(&[
        ("src/lib.rs", ""),
        ("go.mod", "module example.test/m"),
        ("a_test.go", "func TestA(t *testing.T) {}"),
    ]);
    let no_file_has_this_name = outputs[1].replace("deps/m-", "deps/m-\0");
    for output in crate::base::mutants::of(&outputs).chain([no_file_has_this_name]) {
        let read = Harness::new(dir.path(), "true", &[], None).unwrap().finish(output.clone());
        assert!(read.is_ok(), "{output:?}");
        crate::base::redact::secrets(&crate::base::redact::redact_code(&output, true, true));
    }
}
