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
