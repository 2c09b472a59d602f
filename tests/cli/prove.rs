//! `prove`, on projects that nobody has set up, and on ones with slices.

use serde_json::json;

use crate::service::*;
use crate::support::*;

const BEFORE: &str = "pub fn off(percent: i32) -> i32 {\n    100 - percent\n}\n";
const AFTER: &str = "pub fn off(percent: i32) -> i32 {\n    (100 - percent).max(0)\n}\n";
const CAPS: &str = "#[test]\nfn caps() {\n    assert_eq!(shop::off(150), 0);\n}\n";
const HALVES: &str = "#[test]\nfn halves() {\n    assert_eq!(shop::off(50), 50);\n}\n";

/// A project that has never met git cadence, on `main`.
pub fn bare(files: &[(&str, &str)]) -> Sandbox {
    let repo = Sandbox::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.commit("Start");
    repo
}

fn rust() -> Sandbox {
    let manifest = "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    bare(&[("Cargo.toml", manifest), ("src/lib.rs", BEFORE)])
}

#[test]
fn a_fix_is_proven_with_no_set_up_and_leaves_nothing_behind() {
    let repo = rust();
    repo.ok("prove").says("pass: There is nothing to prove");
    repo.write("src/lib.rs", &format!("{AFTER}pub fn tax() -> i32 {{ 10 }}\n"))
        .write("tests/shop.rs", &[CAPS, HALVES].concat());
    let state = || repo.sh("git status --porcelain --ignored; git for-each-ref; git count-objects").stdout;
    let before = state();
    let first =
        repo.ok("prove").says("pass: The change is proven by 1 test.").says("`cargo test`, as detected");
    first.says("[2/4] Running 2 tests without the change").says("checks the result of `tax` (src/lib.rs:4)");
    assert_eq!(state(), before);

    let again = repo.ok("prove --json").omits("[1/4]").json();
    assert_eq!(
        (&again["verdict"], &again["cached"], &again["flags"]),
        (&json!("pass"), &json!(true), &json!([]))
    );
    assert_eq!(each(&again["tests"], "finding"), ["proven", "passes-on-base"]);
    assert_eq!(
        (&again["tests"][0]["name"], &again["tests"][0]["file"]),
        (&json!("caps"), &json!("tests/shop.rs"))
    );
    assert_eq!(again["base"]["commit"], repo.git("rev-parse HEAD"));
    repo.replace("tests/shop.rs", "(150), 0", "(150), 1")
        .exits(1, "prove")
        .says("`caps` (tests/shop.rs:1) fails");
}

#[test]
fn code_is_a_review_without_a_test_and_a_failure_with_one_that_proves_nothing() {
    let repo = rust();
    repo.write("tests/shop.rs", HALVES).ok("prove").says("the change has no code, and its tests pass");
    repo.write("src/lib.rs", AFTER).exits(1, "prove").says("passes without it too").says("src/lib.rs");
    repo.exits(1, "prove").says("`prove --preserves` for a refactor");
    assert_eq!(each(&repo.json("prove --preserves")["flags"], "kind"), ["preserves"]);
    repo.write("tests/shop.rs", CAPS).exits(1, "prove --preserves").says("changes behaviour");
    repo.write("tests/shop.rs", &format!("#[ignore]\n{CAPS}")).exits(1, "prove").says("is skipped");
    repo.sh("rm tests/shop.rs");
    assert_eq!(each(&repo.json("prove")["flags"], "kind"), ["untested"]);
    repo.exits(1, "prove --strict").says("review (1 flag)");
}

#[test]
fn a_commit_or_a_range_is_proven_whatever_is_checked_out() {
    let repo = rust();
    repo.git("switch --quiet --create work");
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", CAPS).commit("Cap");
    repo.replace("src/lib.rs", "percent", "share")
        .write("tests/half.rs", HALVES)
        .commit("refactor(shop): rename");
    repo.ok("prove").says("proven by 1 test").says("the merge base with main");
    repo.git("switch --quiet main");
    repo.ok("prove work~1").says("proven by 1 test").says("the commit's parent");
    repo.ok("prove work").says("called a refactor");
    repo.ok("prove main..work").says("proven by 1 test");
    repo.exits(2, "prove nowhere").says("`nowhere` is no commit");
    repo.exits(2, "prove work~1 --test-command no-such-runner").says("cannot run here");
}

#[test]
fn the_branch_below_in_a_stack_is_the_base() {
    let repo = rust();
    repo.git("switch --quiet --create lower");
    repo.write("src/lib.rs", AFTER).commit("Cap").git("switch --quiet --create upper");
    repo.write("src/lib.rs", &format!("{AFTER}pub fn tax() {{}}\n")).write("tests/shop.rs", CAPS);
    repo.exits(1, "prove").says("the merge base with lower");
    repo.commit("Claim it").exits(1, "prove").says("the merge base with lower");
    repo.ok("prove --base main");
}

#[test]
fn a_new_row_of_a_table_or_of_a_data_file_is_a_test_and_so_is_a_doctest() {
    let tests = "const ROWS: &[(i32, i32)] = &[\n    (50, 50),\n];\n
#[test]\nfn rows() { for (percent, left) in ROWS { assert_eq!(shop::off(*percent), *left); } }
#[test]\nfn free() { assert_eq!(shop::off(100), 0); }\n";
    let reader = "#[test]\nfn filed() { for line in include_str!(\"free.txt\").lines() { assert_eq!(shop::off(line.parse().unwrap()), 0); } }\n";
    let repo = rust();
    repo.write("tests/rows.rs", tests)
        .write("tests/filed.rs", reader)
        .write("tests/free.txt", "100\n")
        .commit("Test");
    repo.write("src/lib.rs", AFTER).replace("tests/rows.rs", "(50, 50),", "(50, 50),\n    (150, 0),");
    assert_eq!(each(&repo.json("prove")["tests"], "name"), ["rows"]);
    repo.write("tests/rows.rs", tests).write("tests/free.txt", "100\n150\n");
    assert_eq!(each(&repo.json("prove")["tests"], "name"), ["filed"]);
    repo.write("tests/free.txt", "100\n")
        .write("src/lib.rs", &format!("/// ```\n/// assert_eq!(shop::off(150), 0);\n/// ```\n{AFTER}"));
    repo.ok("prove --strict").says("(doctest) > off (src/lib.rs:1)");
    repo.replace("src/lib.rs", "150), 0", "150), 1")
        .exits(1, "prove")
        .says("`(doctest) > off` (src/lib.rs:1) fails (assertion");
}

#[test]
#[ignore = "needs pytest"]
fn a_python_doctest_and_an_inherited_test_are_found() {
    let before = "def off(percent):\n    \"\"\"Takes off.\"\"\"\n    return 100 - percent\n";
    let mixin = "import shop\nclass Cases:\n    def test_half(self):\n        assert shop.off(50) == 50\n";
    let child = "from test_cases import Cases\nclass TestShop(Cases):\n    pass\n";
    let repo = bare(&[
        ("shop.py", before),
        ("test_cases.py", mixin),
        ("test_shop.py", child),
        ("test_slow.py", "raise SystemExit(3)\n"),
    ]);
    repo.replace("shop.py", "100 - percent", "max(0, 100 - percent)");
    repo.replace("shop.py", "off.\"", "off.\n\n    >>> off(150)\n    0\n    \"")
        .ok("prove --strict")
        .says("(doctest) > off")
        .says("Expected: 0 Got: -50");
    repo.write(
        "test_cases.py",
        &format!("{mixin}    def test_cap(self):\n        assert shop.off(150) == 0\n"),
    );
    repo.ok("prove --strict").says("proven by 2 tests");
}

#[test]
fn a_runner_that_gives_only_an_exit_code_is_never_a_pass() {
    let repo = bare(&[("price.sh", "echo 1\n"), ("test.sh", "true\n")]);
    repo.write("price.sh", "echo 2\n").write("tests/price.sh", "test $(sh price.sh) = 2\n");
    repo.exits(2, "prove").says("--test-command");
    repo.ok("prove --test-command 'sh tests/price.sh'").says("review").says("only its exit code is known");
    repo.write("tests/price.sh", "true\n").exits(1, "prove --test-command 'sh tests/price.sh'");
}

#[cfg(unix)]
#[test]
fn a_git_directory_that_cannot_be_written_to_is_no_obstacle() {
    let repo = rust();
    // A file in the place of the folder stops root too.
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", CAPS).sh("touch .git/cadence; chmod -R a-w .git");
    repo.ok("prove").says("proven by 1 test");
    repo.sh("chmod -R u+w .git");
}

#[test]
fn an_open_slice_is_previewed_and_a_settled_one_is_checked_again() {
    let shop = Sandbox::shop();
    shop.approved().write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    shop.exits(1, "prove").says("would be refused").says("T1 has no outcome").says("proven        test_cap");
    shop.ok("done T1");
    shop.ok("prove").says("pass: A settle of 01-cap/01-01 would pass");
    shop.exits(1, "summary render 01-cap 01").says("has no record");

    shop.ok("settle");
    let summary = shop.dir.with_file_name("summary.md");
    let in_ci = shop.commit("Cap").env("GITHUB_STEP_SUMMARY", summary.to_str().unwrap());
    in_ci
        .ok("prove --base main --format github")
        .says("::notice title=01-cap/01-01::01-cap/01-01: still holds");
    let report = shop.read("../summary.md");
    for part in [
        "## git cadence: pass\n",
        "Given a price, when 150% is taken off, then it is 0",
        "assert_is",
        "without the work",
        "approved by",
    ] {
        assert!(report.contains(part), "{part} in {report}");
    }
    assert!(!report.contains("tested tree"));

    shop.git("branch --force main");
    shop.sh("git rm --quiet tests/cap.sh");
    shop.exits(1, "prove").says("fail: The check of the settled slices").says("draft retire");
}

#[test]
fn a_test_behind_a_cargo_feature_is_run_with_that_feature() {
    let repo = rust();
    repo.replace("Cargo.toml", "[package]", "[features]\ncaps = []\n[package]").commit("Add a feature");
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", &format!("#[cfg(feature = \"caps\")]\n{CAPS}"));
    repo.ok("prove").says("pass: The change is proven").says("cargo test --features caps");
}

#[test]
fn one_honest_test_covers_neither_for_a_hollow_one_nor_for_an_untested_file() {
    let repo = rust();
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", CAPS).ok("init");
    repo.git("switch --quiet --create work");
    repo.write(".gitignore", "target\nCargo.lock\n").ok("settle --title Cap");
    repo.commit("Cap").write("src/lib.rs", &format!("{AFTER}pub fn tax() -> Option<i32> {{ Some(3) }}\n"));
    repo.write("tests/tax.rs", "#[test]\nfn taxes() { assert!(shop::tax().is_some()); }\n").commit("Tax");
    repo.exits(1, "prove --base main --strict").says("`taxes`").says("goes unnoticed");

    let repo = rust();
    repo.write("src/lib.rs", &format!("{AFTER}pub mod safe;\n"))
        .write("src/safe.rs", "pub fn is_open() -> bool { true }\n");
    repo.write("tests/shop.rs", CAPS).exits(1, "prove --strict").says("depends on the change to src/safe.rs");
}

#[test]
fn a_refactor_answers_for_the_whole_suite_and_a_comment_is_no_code() {
    let repo = rust();
    repo.write("tests/old.rs", &HALVES.replace("(50), 50", "(1), 99")).commit("Test");
    repo.write("src/lib.rs", &format!("// Why.\n{BEFORE}"))
        .ok("prove")
        .says("pass: There is nothing to prove");
    repo.write("src/lib.rs", "pub fn off(_: i32) -> i32 { 50 }\n").write("tests/shop.rs", HALVES);
    repo.exits(1, "prove --preserves").says("the test command `cargo test` exited");
}

#[test]
fn new_tests_beside_a_comment_fail_unless_it_is_documentation_or_a_directive() {
    let repo = rust();
    repo.write("tests/shop.rs", HALVES).write("src/lib.rs", &format!("// This is fixed.\n{BEFORE}"));
    repo.exits(1, "prove").says("in src/lib.rs only comments have changed");
    let example = "/// ```\n/// assert_eq!(shop::off(50), 50);\n/// ```\n";
    for comment in
        [example, "/// It takes a share off.\n", "/**\n * It takes a share off.\n */\n", "// nolint\n"]
    {
        repo.write("src/lib.rs", &format!("{comment}{BEFORE}")).ok("prove").says("the change has no code");
        repo.write("src/lib.rs", &format!("{comment}{AFTER}"))
            .exits(1, "prove")
            .says("passes without it too");
    }
}

#[test]
fn documentation_is_no_code_beside_a_new_test_in_the_same_file() {
    let (repo, test) = (
        rust(),
        "#[cfg(test)]\nmod tests {\n    #[test]\n    fn halves() { assert_eq!(super::off(50), 50); }\n}\n",
    );
    repo.write("src/lib.rs", &format!("/// It takes a share off.\n{BEFORE}{test}"))
        .ok("prove")
        .says("has no code");
    repo.write("src/lib.rs", &format!("// This is fixed.\n{BEFORE}{test}")).exits(1, "prove");
}

#[test]
fn a_condition_that_switches_older_tests_off_is_flagged_wherever_it_stands() {
    let file = |code: &str, [outer, inner, own]: [&str; 3]| {
        format!(
            "{code}{outer}\nmod tests {{\n{inner}
macro_rules! case {{ ($name:ident: $n:expr) => {{ #[test] fn $name() {{ assert_eq!(super::off($n), -50); }} }}; }}
{own}\ncase!(goes_below_zero: 150);\n}}\n"
        )
    };
    let repo = rust();
    repo.write("src/lib.rs", &file(BEFORE, ["#[cfg(test)]", "", ""])).commit("Test");
    repo.write("tests/shop.rs", CAPS);
    for conditions in [
        ["#[cfg(all(test, target_os = \"none\"))]", "", ""],
        ["#[cfg(test)]", "#![cfg(target_os = \"none\")]", ""],
        ["#[cfg(test)]", "", "#[cfg(target_os = \"none\")]"],
    ] {
        let report = repo.write("src/lib.rs", &file(AFTER, conditions)).json("prove");
        assert!(
            each(&report["flags"], "kind").iter().any(|kind| kind == "older-test-changed"),
            "{conditions:?}: {report}"
        );
    }
}

#[test]
fn a_file_of_tests_that_is_no_longer_declared_for_every_build_is_flagged() {
    let (repo, older) = (rust(), "#[test]\nfn halves() { assert_eq!(crate::off(50), 50); }\n");
    repo.write("src/lib.rs", &format!("{BEFORE}#[cfg(test)]\nmod older;\n")).write("src/older.rs", older);
    repo.commit("Test");
    repo.write("tests/shop.rs", CAPS);
    for (declaration, finding) in [
        ("", "`older` of src/lib.rs is no longer declared"),
        ("// #[cfg(test)]\n// mod older;", "is no longer declared"),
        ("#[cfg(all(test, windows))]\nmod older;", "only under `#[cfg(all(test,windows))]`"),
        ("#[cfg(windows)] // Why.\n#[cfg(test)]\npub mod older;", "only under `#[cfg(windows)]`"),
        ("#[allow(unused)]\n#[cfg( test )] mod older;", "pass:"),
    ] {
        repo.write("src/lib.rs", &format!("{AFTER}{declaration}\n")).ok("prove").says(finding);
    }
    repo.write("src/lib.rs", AFTER).sh("rm src/older.rs");
    repo.ok("prove").omits("no longer declared");
}

#[test]
fn an_older_test_that_gains_only_a_condition_is_no_new_test() {
    let repo = rust();
    repo.write("tests/shop.rs", HALVES).commit("Test");
    let condition = "#[cfg(not(target_pointer_width = \"16\"))]\n";
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", &format!("{condition}{HALVES}"));
    assert_eq!(each(&repo.json("prove")["flags"], "kind"), ["untested"]);
    repo.write("tests/shop.rs", &format!("#[cfg(target_os = \"none\")]\n{HALVES}"));
    repo.ok("prove").says("No test could be seen to prove the change");
}

#[test]
fn a_model_is_asked_about_the_claim() {
    let service = Service::start();
    let shop = service.reviewing(&Sandbox::shop());
    shop.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST).commit("No price is negative");
    service.will([says(verdict(true)), says(verdict(false))]);
    shop.ok("prove --review").says("does what it says");
    shop.exits(1, "prove --review --claim 'Prices are rounded'").says("fails it");
    let asked: Vec<_> = service.requests().iter().map(|request| request.message().to_owned()).collect();
    assert!(
        asked[0].contains("No price is negative")
            && asked[0].contains("+discounted()")
            && asked[1].contains("are rounded")
    );
    Sandbox::shop().exits(2, "prove --review").says("needs a model");
}

#[test]
fn the_stop_hook_sends_an_agent_back_once_if_its_turn_is_not_proven() {
    let repo = rust();
    repo.ok("host install claude --prove");
    assert!(
        repo.read(".claude/settings.json").contains("host hook claude --prove")
            && !repo.has(".cadence")
            && !repo.has("CLAUDE.md")
    );
    let event = |name: &str, was_sent_back: bool| {
        let payload = json!({"hook_event_name": name, "stop_hook_active": was_sent_back, "prompt": "go"});
        repo.fed("host hook claude --prove", &payload.to_string())
    };
    event("UserPromptSubmit", false).exits(0);
    repo.write("src/lib.rs", AFTER).write("tests/shop.rs", HALVES);
    event("Stop", false).exits(2).says("add a test that fails without the change");
    event("Stop", true).exits(0).says("the verdict is fail");
    // A turn that changes nothing is not answerable for the one before it.
    event("UserPromptSubmit", false).exits(0);
    event("Stop", false).exits(0).omits("verdict");
    repo.write("tests/shop.rs", CAPS);
    event("Stop", false).exits(0).omits("verdict");
    repo.ok("host uninstall claude");
    assert!(!repo.has(".claude/settings.json"));
}

#[test]
fn the_action_proves_a_pull_request_and_writes_its_summary() {
    let action = include_str!("../../hooks/action/action.yml");
    let step = action.split("    - name: ").find(|step| step.starts_with("Prove the change")).unwrap();
    assert!(!step.split("\n\n").next().unwrap().contains("token"));
    let script = step.split_once("run: |\n").unwrap().1;
    let repo = rust();
    repo.git("switch --quiet --create work");
    repo.write("src/lib.rs", AFTER).commit("Cap");
    let temporary = repo.dir.parent().unwrap().to_str().unwrap();
    let job = repo
        .env("RUNNER_TEMP", temporary)
        .env("GITHUB_STEP_SUMMARY", &format!("{temporary}/summary"))
        .env("BASE", "main");
    repo.write("../step.sh", script);
    job.run("bash", "-e ../step.sh").exits(0).says("::warning file=src/lib.rs");
    job.env("STRICT", "true").run("bash", "-e ../step.sh").exits(1);
    assert!(repo.read("../summary").starts_with("## git cadence: review (1 flag)"));
    assert!(repo.read("../git-cadence-report.md").contains("no new or changed test"));
}

#[test]
fn a_space_inside_a_string_is_a_change_and_other_spacing_is_not() {
    let code = |gap: &str| format!("pub const GAP: &str = \"{gap}\";\n");
    let test = |gap: &str| format!("#[test]\nfn parts() {{\n    assert_eq!(shop::GAP, \"{gap}\");\n}}\n");
    let repo = rust();
    repo.write("src/lib.rs", &code(", ")).write("tests/shop.rs", &test(", ")).commit("Part");
    repo.write("tests/shop.rs", &test(", ").replace("    ", "\t")).ok("prove").says("nothing to prove");
    repo.write("tests/shop.rs", &test(",  ")).exits(1, "prove").says("parts");
    let report = repo.write("src/lib.rs", &code(",  ")).json("prove");
    assert_eq!(each(&report["tests"], "finding"), ["proven"]);
    assert_eq!(each(&report["flags"], "kind"), ["older-test-changed"]);
    repo.ok("prove").says("+ assert_eq!(shop::GAP, \",  \");");
}

#[test]
fn a_rust_test_with_a_twin_under_the_opposite_cfg_is_proven() {
    let repo = rust();
    let twins = format!("#[cfg(unix)]\n{CAPS}#[cfg(not(unix))]\n{}", CAPS.replace("150", "200"));
    repo.write("src/lib.rs", AFTER)
        .write("tests/shop.rs", &twins)
        .ok("prove")
        .says("pass: The change is proven");
}

#[test]
fn a_feature_is_turned_on_when_only_its_version_of_a_test_needs_the_change() {
    let repo = rust();
    repo.write("Cargo.toml", &(repo.read("Cargo.toml") + "[features]\nmu = []\n"));
    repo.write("src/lib.rs", "pub fn unit() -> &'static str { \"us\" }\n").commit("Units");
    repo.write(
        "src/lib.rs",
        "pub fn unit() -> &'static str { if cfg!(feature = \"mu\") { \"µs\" } else { \"us\" } }\n",
    );
    let test = |gate: &str, unit: &str| {
        format!("#[cfg({gate})]\n#[test]\nfn names() {{\n    assert_eq!(shop::unit(), \"{unit}\");\n}}\n")
    };
    repo.write("tests/shop.rs", &(test("feature = \"mu\"", "µs") + &test("not(feature = \"mu\")", "us")));
    let report = repo.json("prove");
    assert_eq!([&report["verdict"], &report["testCommand"]], ["pass", "cargo test --features mu"]);
}

#[test]
fn the_last_answer_is_dropped_when_a_file_that_no_tree_holds_changes() {
    let repo = rust();
    let manifest = repo.read("Cargo.toml");
    repo.write("../rates/Cargo.toml", &manifest.replace("shop", "rates"))
        .write("../rates/src/lib.rs", "pub const SALE: i32 = 150;\n")
        .write("Cargo.toml", &format!("{manifest}[dependencies]\nrates = {{ path = \"../rates\" }}\n"))
        .write(".gitignore", "vendor\n")
        .write("vendor/shop/free", "0")
        .commit("Depend");
    let free = "include_str!(\"../vendor/shop/free\").parse().unwrap()";
    repo.write("src/lib.rs", AFTER)
        .write("tests/shop.rs", &CAPS.replace("150), 0", &format!("rates::SALE), {free}")));
    for (file, old, new) in [("../rates/src/lib.rs", "150", "50"), ("vendor/shop/free", "0", "1")] {
        assert_eq!(repo.json("prove")["verdict"], "pass");
        assert_eq!(repo.json("prove")["cached"], true);
        repo.replace(file, old, new).exits(1, "prove");
        repo.replace(file, new, old);
    }
}

#[test]
#[ignore = "needs go"]
fn a_test_that_another_ones_crash_kept_from_running_is_run_alone() {
    let code = |body: &str| format!("package shop\n\nfunc First(all []int) int {{\n{body}\n}}\n");
    let repo = bare(&[("go.mod", "module shop\n\ngo 1.21\n"), ("shop.go", &code("return all[0]"))]);
    let test = |name: &str, list: &str, want: i32| {
        format!(
            "func Test{name}(t *testing.T) {{\n\tif got := First({list}); got != {want} {{\n\t\tt.Fatal(\"wrong\")\n\t}}\n}}\n"
        )
    };
    let tests = test("Empty", "nil", 0) + &test("Negative", "[]int{-1, 2}", 2);
    repo.write("shop.go", &code("for _, got := range all {\nif got > 0 {\nreturn got\n}\n}\nreturn 0"))
        .write("shop_test.go", &format!("package shop\n\nimport \"testing\"\n\n{tests}"));
    repo.ok("prove").says("proven by 2 tests").omits("filtered out");
}

#[test]
#[ignore = "needs go"]
fn a_failure_is_quoted_although_later_tests_print_much() {
    let failing = "func TestCap(t *testing.T) { t.Log(\"first\"); t.Fatal(\"second\") }\n";
    let loud = "func TestLoud(t *testing.T) { for i := 0; i < 99; i++ { println(\"noise\") } }\n";
    let repo = bare(&[("go.mod", "module shop\n\ngo 1.21\n"), ("shop.go", "package shop\n")]);
    repo.write(
        "shop_test.go",
        &format!("package shop\n\nimport \"testing\"\n\n// 01-01/AC-1\n{failing}{loud}"),
    );
    repo.ok("init");
    crate::baseline::claim(&repo, "01-cap", &[""]);
    repo.exits(1, "settle").says("| --- FAIL: TestCap").says("second");
}
