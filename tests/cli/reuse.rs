//! A proof reuses builds and runs, and never one that is out of date.

use crate::baseline::{claim, finds};
use crate::runners::adopted;
use crate::support::*;
use crate::wrong_answers::{self, rust};

/// Has Cargo write each call of the compiler into a log beside the repository.
fn logging_builds(repo: &Sandbox) -> Sandbox {
    let log = repo.write("../builds", "").dir.join("../builds");
    let script = format!("#!/bin/sh\necho \"$*\" >>'{}'\nexec \"$@\"\n", log.display());
    repo.with_program("logged", &script).env("RUSTC_WRAPPER", "logged")
}

/// Returns how often a library was compiled, and empties the log.
fn take_builds(repo: &Sandbox, name: &str) -> usize {
    let log = repo.read("../builds");
    repo.write("../builds", "");
    let is_the_library =
        |line: &&str| line.contains(&format!("--crate-name {name} ")) && line.contains("--crate-type lib");
    log.lines().filter(is_the_library).count()
}

#[test]
fn all_wrong_answers_in_rust_share_one_build_even_without_std() {
    let head = "#![no_std]\n#![deny(warnings)]\n";
    let library = |most: u32, free: u32| {
        format!(
            "{head}pub fn cap(cents: u32) -> u32 {{ cents.min({most}) }}\npub fn is_free(cents: u32) -> bool {{ cents == {free} }}\n"
        )
    };
    let tests = "// 01-01/AC-1\n#[test]\nfn caps() { assert_eq!(shop::cap(150), 100); }
// 01-01/AC-2\n#[test]\nfn gives_away() { assert!(shop::is_free(0)); }\n";
    let repo = logging_builds(&rust(&library(999, 1)));
    repo.write("src/lib.rs", &library(100, 0)).write("tests/shop.rs", tests).sh("cargo test");
    take_builds(&repo, "shop");
    wrong_answers::finds(&repo, &["noticed", "noticed"]);
    assert_eq!(take_builds(&repo, "shop"), 3, "the work, the base and the wrong answers are built once each");
}

#[test]
fn a_function_that_runs_during_the_build_is_altered_there_too() {
    let repo = rust("");
    let script = r#"#[path = "src/rule.rs"] mod rule;
        fn main() { println!("cargo:rustc-env=MOST={}", rule::most()); }"#;
    repo.write("build.rs", script).write("src/rule.rs", "pub fn most() -> u32 { 1 }\n");
    repo.write("src/lib.rs", "pub mod rule;\npub const MOST: &str = env!(\"MOST\");\n").commit("Build");
    repo.git("branch --force main");
    let test = "// 01-01/AC-1\n#[test]\nfn caps() { shop::rule::most(); assert_eq!(shop::MOST, \"100\"); }\n";
    repo.write("src/rule.rs", "pub fn most() -> u32 { 100 }\n").write("tests/shop.rs", test);
    wrong_answers::finds(&repo, &["noticed"]);
}

#[test]
fn the_first_proof_in_a_rust_clone_builds_no_dependency_again_but_always_the_project() {
    let repo = logging_builds(&rust(""));
    let rates = repo.at("../rates");
    rates.write("Cargo.toml", "[package]\nname = \"rates\"\nversion = \"0.1.0\"\nedition = \"2021\"\n");
    rates.write("src/lib.rs", "pub const MOST: u32 = 100;\n").git("init --quiet");
    rates.commit("Rates");
    // Cargo counts a git dependency as coming from the network, even at a local address.
    let home = repo.dir.join("../cargo-home").display().to_string();
    let repo = repo.env("CARGO_HOME", &home).env("CARGO_NET_OFFLINE", "false");
    let address = rates.dir.canonicalize().unwrap();
    let dependency = format!("[dependencies]\nrates = {{ git = \"file://{}\" }}\n", address.display());
    repo.write("Cargo.toml", &(repo.read("Cargo.toml") + &dependency));
    repo.write("src/lib.rs", "pub fn cap(cents: u32) -> u32 { cents }\n").commit("Depend");
    repo.git("branch --force main");

    claim(&repo, "01-cap", &[""]);
    repo.write("src/lib.rs", "pub fn cap(cents: u32) -> u32 { cents.min(rates::MOST) }\n")
        .write("tests/cap.rs", "// 01-01/AC-1\n#[test]\nfn caps() { assert_eq!(shop::cap(150), 100); }\n")
        .sh("cargo test");
    assert_eq!(take_builds(&repo, "rates"), 1);
    // The user's build of the work would make the test pass on the base.
    finds(&repo, "", &["proven"]);
    assert_eq!(take_builds(&repo, "rates"), 0);
}

#[test]
fn a_trial_is_repeated_only_if_something_that_it_depends_on_has_changed() {
    let shop = Sandbox::shop();
    let log = shop.write("../trials", "").dir.with_file_name("trials");
    shop.sh("echo node_modules >.git/info/exclude");
    shop.set("verification.setupCommand", &format!("echo >>{}", log.display())).commit("Count");
    shop.git("branch --force main");
    shop.built().write("node_modules/rates", "1");
    let is_run = |shop: &Sandbox, expected: &str| {
        shop.write("../trials", "");
        finds(shop, "", &[expected]);
        !shop.read("../trials").is_empty()
    };
    assert!(is_run(&shop, "proven"));
    assert!(!is_run(&shop, "proven"));
    assert!(is_run(shop.write("node_modules/rates", "22"), "proven"));
    assert!(is_run(&shop.env("RATE", "2"), "proven"));

    let honest = shop.read("tests/cap.sh");
    let hollow = "# 01-01/AC-1\ntest_half() {\n    assert_is \"$(discounted 1000 50)\" 500\n}\n";
    for _ in 0..2 {
        assert!(is_run(shop.write("tests/cap.sh", hollow), "passes-on-base"));
    }

    assert!(is_run(shop.write("tests/cap.sh", &honest), "proven"));
    shop.write("../trials", "").ok("settle");
    assert_eq!(shop.read("../trials"), "");
    shop.commit("Cap").ok(&format!("{CHECK} --baseline"));
    assert_ne!(shop.read("../trials"), "", "the pull-request check believes no earlier run");
}

#[test]
#[ignore = "needs go"]
fn go_builds_only_the_packages_of_the_wanted_tests_and_never_runs_an_old_binary() {
    let cap = |body: &str| format!("package price\n\nfunc Cap(cents int) int {{ return {body} }}\n");
    let repo = adopted(&[
        ("go.mod", "module example.test/shop\n\ngo 1.21\n"),
        ("price/price.go", &cap("cents")),
        ("till/till_test.go", "package till\nimport \"testing\"\nfunc TestTill(t *testing.T) {}\n"),
    ]);
    let real = repo.sh("command -v go").stdout;
    let log = repo.write("../calls", "").dir.join("../calls");
    let script = format!("#!/bin/sh\necho \"$*\" >>'{}'\nexec '{}' \"$@\"\n", log.display(), real.trim());
    let repo = repo.with_program("go", &script);
    let test = "package price\nimport \"testing\"
// 01-01/AC-1\nfunc TestCap(t *testing.T) { if got := Cap(150); got != 100 { t.Fatal(got) } }\n";
    repo.write("price/price.go", &cap("min(cents, 100)")).write("price/price_test.go", test);
    wrong_answers::finds(&repo, &["noticed"]);
    let calls = repo.read("../calls");
    assert!(calls.lines().filter(|call| call.ends_with(" ./price")).count() >= 3, "{calls}");

    repo.write("price/price_test.go", &test.replace("Cap(150); got != 100", "Cap(50); got != 50"));
    finds(&repo, "", &["passes-on-base"]);
}

#[test]
fn a_wrong_answer_that_makes_the_caller_loop_for_ever_is_noticed() {
    let source = |step: &str| {
        format!(
            "fn take(left: &mut u32) {{ *left -= {step}; }}\n\
             pub fn coins(mut left: u32) -> u32 {{ let mut n = 0u32; while left > 0 {{ take(&mut left); n = n.wrapping_add(1); }} n }}\n"
        )
    };
    let repo = rust(&source("1"));
    repo.write("src/lib.rs", &source("(*left).min(5)"))
        .write("tests/cap.rs", "// 01-01/AC-1\n#[test]\nfn pays() { assert_eq!(shop::coins(12), 3); }\n");
    let report = wrong_answers::finds(&repo, &["noticed"]);
    assert!(report["criteria"][0]["wrongAnswer"]["detail"].as_str().unwrap().contains("did not finish"));
}

/// Returns the findings on wrong answers, and whether some of the runs went side by side.
fn tries_wrong_answers(repo: &Sandbox) -> (Vec<String>, bool) {
    let run = repo.env("CADENCE_LOG_LEVEL", "info").run(BINARY, "verify baseline --json");
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let criteria = report["criteria"].as_array().unwrap().iter();
    let findings = criteria.map(|each| each["wrongAnswer"]["finding"].as_str().unwrap().to_owned());
    (findings.collect(), run.stderr.contains("runs go side by side"))
}

fn rates(rate: u32) -> String {
    ["cap", "tax", "tip"].map(|name| format!("pub fn {name}() -> u32 {{ {rate} }}\n")).concat()
}

#[test]
fn wrong_answers_run_side_by_side_unless_the_tests_could_clash() {
    let tests = "// 01-01/AC-1\n#[test]\nfn caps() { assert_eq!(shop::cap(), 5); }
// 01-01/AC-2\n#[test]\nfn taxes() { assert_eq!(shop::tax(), 5); }
// 01-01/AC-3\n#[test]\nfn tips() { assert!(shop::tip() != 1); }\n";
    let repo = rust(&rates(1));
    claim(&repo, "01-cap", &["", "", ""]);
    repo.write("src/lib.rs", &rates(5)).write("tests/shop.rs", tests);
    let (findings, is_side_by_side) = tries_wrong_answers(&repo);
    assert_eq!(findings, ["noticed", "noticed", "unnoticed"]);
    assert!(is_side_by_side);

    // Two runs of this test at once would fail over the folder, and so seem to notice a wrong answer.
    let holding =
        "{ std::fs::create_dir(\"held\").unwrap(); std::fs::remove_dir(\"held\").unwrap(); assert!(";
    repo.write("tests/shop.rs", &tests.replace("{ assert!(", holding));
    assert_eq!(tries_wrong_answers(&repo), (findings, false));
}

#[test]
fn a_run_that_dies_beside_others_is_made_again_alone() {
    let repo = rust(&rates(1));
    claim(&repo, "01-cap", &[""]);
    // The stack overflow stands for what load can do to a run: only one that goes beside others has that variable.
    let test = "// 01-01/AC-1\n#[test]\nfn all() {
        fn deeper(n: u64) -> u64 { std::hint::black_box(deeper(std::hint::black_box(n + 1))) + 1 }
        if std::env::var_os(\"CADENCE_SWITCH\").is_some() { deeper(0); }
        assert!(shop::cap() != 1 && shop::tax() != 1 && shop::tip() != 1);\n}\n";
    repo.write("src/lib.rs", &rates(5)).write("tests/shop.rs", test);
    assert_eq!(tries_wrong_answers(&repo), (vec!["unnoticed".to_owned()], true));
}

#[test]
#[ignore = "needs go"]
fn go_tests_run_side_by_side_unless_a_package_that_they_import_could_clash() {
    let price = |rate: u32| {
        let functions =
            ["Cap", "Tax", "Tip"].map(|it| format!("func {it}() int {{ return unit.One * {rate} }}\n"));
        format!("package price\n\nimport \"example.test/shop/unit\"\n\n{}", functions.concat())
    };
    let repo = adopted(&[
        ("go.mod", "module example.test/shop\n\ngo 1.21\n"),
        ("price/price.go", &price(1)),
        ("unit/unit.go", "package unit\n\nconst One = 1\n"),
        ("cmd/main.go", "package main\n\nimport \"os\"\n\nfunc main() { os.Exit(0) }\n"),
    ]);
    let tests = "package price\nimport \"testing\"
// 01-01/AC-1\nfunc TestCap(t *testing.T) { if Cap() != 5 { t.Fatal(\"\\nno cap\") } }
// 01-01/AC-2\nfunc TestTax(t *testing.T) { if Tax() != 5 { t.Fatal() } }
// 01-01/AC-3\nfunc TestTip(t *testing.T) { if Tip() == 1 { t.Fatal() } }\n";
    claim(&repo, "01-cap", &["", "", ""]);
    repo.write("price/price.go", &price(5)).write("price/price_test.go", tests);
    let (findings, is_side_by_side) = tries_wrong_answers(&repo);
    assert_eq!(findings, ["noticed", "noticed", "unnoticed"], "the last test only rules out the old answer");
    assert!(is_side_by_side);
    repo.run(BINARY, "verify baseline").says("price_test.go:4: no cap");

    repo.write("unit/lock.go", "package unit\n\nimport (\n\t_ \"net\"\n)\n");
    assert_eq!(tries_wrong_answers(&repo), (findings.clone(), false));
    repo.sh("echo lock.go >.git/info/exclude");
    assert_eq!(tries_wrong_answers(&repo), (findings.clone(), false), "an ignored file is compiled too");
    repo.sh("mv unit/lock.go lock.txt && ln -s ../lock.txt unit/linked.go");
    assert_eq!(tries_wrong_answers(&repo), (findings, false), "so is a link");
}

#[test]
#[ignore = "needs go"]
fn the_time_limit_of_go_itself_is_not_taken_for_a_noticed_wrong_answer() {
    let price = |cents: u32| format!("package price\n\nfunc Cap() int {{ return {cents} }}\n");
    let repo = adopted(&[("go.mod", "module example.test/shop\n\ngo 1.21\n"), ("price.go", &price(1))]);
    repo.set("verification.testCommand", "go test -timeout 1s ./...").commit("Limit");
    // It fails on the base, and sleeps on every other wrong answer.
    let test = "package price\nimport (\n\"testing\"\n\"time\"\n)
// 01-01/AC-1\nfunc TestCap(t *testing.T) {\nif Cap() == 1 { t.Fatal(1) }\nif Cap() != 5 { time.Sleep(time.Hour) }\n}\n";
    repo.write("price.go", &price(5)).write("price_test.go", test);
    wrong_answers::finds(&repo, &["not-checked"]);
}
