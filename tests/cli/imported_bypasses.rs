//! What a settle by CADENCE 1.65 went past shows everywhere, although its list of bypasses leaves much out.

use serde_json::{Value, json};

use crate::board::Site;
use crate::board_verdicts::is_judged;
use crate::import::{SUMMARY, old_files, summary};
use crate::support::*;

/// A branch that brings the shop's slice, which 1.65 settled with `fields` in its summary and rated as strong.
fn imported(mut fields: Value) -> Sandbox {
    let shop = Sandbox::shop();
    fields["assurance"] = json!({"verifierRollup": [], "evidenceTally": {}, "overall": "strong"});
    old_files(&shop).write(SUMMARY, &summary("01-01", fields)).ok("import --remove-files");
    shop.commit("Move over");
    shop
}

fn floor_bypass(criterion: &str) -> Value {
    let gate = format!("evidence-floor:{criterion}");
    json!({"gate": gate, "flag": "--evidence-floor-bypass", "reason": "Seen by eye", "severity": "warn"})
}

#[test]
fn a_bypass_that_the_list_leaves_out_is_read_from_the_gates_and_reviews() {
    let skipped = json!({"gate": "build-test-must-pass", "status": "skipped", "skipReason": "bypassed via --allow-failing-build"});
    let rejected = json!({"AC-1": {"pass": false, "reason": "It is not capped", "provider": "host-cli"}});
    let force =
        json!({"gate": "settle", "flag": "--force", "reason": "failing verdicts", "severity": "error"});
    for (gate, told, fields) in [
        (
            "build-test-must-pass",
            "with --allow-failing-build: the test command failed",
            json!({"gates": [skipped]}),
        ),
        (
            "deep-verify",
            "with --force: the model's review failed AC-1: It is not capped",
            json!({"gates": [{"gate": "deep-verify", "status": "ran"}], "deepVerify": rejected, "gateBypasses": [force]}),
        ),
    ] {
        let (shop, told) = (imported(fields), format!("{gate} bypassed {told}"));
        let page = is_judged(&shop, "review", true).page("slice-");
        page.says(&told).says(&format!("bypassed {gate}")).omits("strong").omits("reviewed by a model");
        assert_eq!(shop.json("show 01-01")["attempt"]["assurance"], "weak");
        for line in ["show 01-01", "log", CHECK] {
            shop.ok(line).says(&told);
        }
        shop.ok("summary render 01-01")
            .says(&format!("{gate} bypassed with"))
            .omits("strong")
            .omits("by a model");
    }
}

#[test]
fn only_a_finding_that_refuses_shows_a_bypass_of_the_code_review() {
    for (severity, bypasses) in [("high", &["code-review"][..]), ("medium", &[])] {
        let shop = imported(json!({
            "gates": [{"gate": "code-review", "status": "ran", "provider": "host-cli"}],
            "codeReview": {"src/price.sh": [{"severity": severity, "message": "It overflows"}]},
        }));
        let attempt = shop.json("show 01-01")["attempt"].take();
        assert_eq!(each(&attempt["bypasses"], "gate"), bypasses);
        assert_eq!(attempt["assurance"], if bypasses.is_empty() { "strong" } else { "weak" });
        // With no proof, even a record with no bypass is not green.
        assert_eq!(attempt["verdict"], "review");
        assert_eq!(Site::of(&shop).page("slice-").section("Criteria").tags("good"), [""; 0]);
    }
}

#[test]
fn the_check_honours_the_recorded_bypass_of_a_criterion_without_a_test() {
    let untested = |bypasses: Value| {
        let results = json!([{"id": "AC-1", "pass": true, "evidence": "unverified"}]);
        let shop = imported(json!({"acResults": results, "gateBypasses": bypasses}));
        shop.sh("git rm -q tests/cap.sh && git commit -qm 'It never had a test'");
        shop
    };
    let drifted = |shop: &Sandbox| {
        shop.run(BINARY, &format!("{CHECK} --json")).json()["results"][0]["driftCount"].take()
    };
    let shop = untested(json!([floor_bypass("AC-1")]));
    assert_eq!((drifted(&shop), shop.json(CHECK)["verdict"].take()), (0.into(), "review".into()));
    shop.ok(CHECK).says("Seen by eye");
    is_judged(&shop, "review", true);

    assert_eq!(drifted(&untested(json!([floor_bypass("AC-2")]))), 1);
    for (key, value) in [("gates.sealed", "evidence-floor"), ("approval.human", "true")] {
        let strict = shop.copy();
        strict.git("switch --quiet main");
        strict.set(key, value).commit("Be strict").sh("git switch -q work && git merge -q --no-edit main");
        assert_eq!(drifted(&strict), 1, "{key}");
    }
}

#[test]
fn a_recorded_bypass_excuses_no_criterion_that_had_a_test() {
    let bypass = json!({"gate": "test-coverage", "flag": "--allow-missing-coverage", "reason": "Some", "severity": "warn"});
    let shop = imported(json!({"gateBypasses": [bypass]}));
    shop.write("tests/cap.sh", "# gone\n").exits(1, CHECK).says("AC-1: no test is linked");
}

#[test]
#[ignore = "needs a 1.65 project in CADENCE_TEST_CORPUS"]
fn the_corpus_shows_every_bypass_and_the_check_honours_those_on_record() {
    let corpus = std::env::var("CADENCE_TEST_CORPUS").expect("CADENCE_TEST_CORPUS");
    let repo = Sandbox::new();
    repo.env("CORPUS", &corpus)
        .sh("tar xzf \"$CORPUS\" && mkdir ../later && mv .cadence/phases/289-* ../later");
    repo.commit("Work with 1.65").sh("git switch -qc work && mv ../later/* .cadence/phases");
    repo.ok("import --remove-files");
    let site = Site::of(repo.commit("Move over"));
    for (id, gate) in
        [("256-01", "build-test-must-pass"), ("256-02", "build-test-must-pass"), ("282-01", "deep-verify")]
    {
        let attempt = repo.json(&format!("show {id}"))["attempt"].take();
        assert!(each(&attempt["bypasses"], "gate").contains(&gate.into()), "{id}");
        assert_eq!([&attempt["verdict"], &attempt["assurance"]], ["review", "weak"], "{id}");
        site.page("slices").row(&format!("/{id}")).has("data-bypassed=\"yes\"");
    }
    site.page("trends")
        .section("Gates that were bypassed")
        .says("evidence-floor 9 times, in 5 slices")
        .omits(":AC-");

    // The corpus has no code, so every criterion that had a test has lost it.
    let report = repo.exits(1, &format!("{CHECK} --no-test-run --json")).json();
    let criteria = report["results"][0]["perAc"].as_array().unwrap();
    let holding = criteria.iter().filter(|each| each["drift"] == false).map(|each| &each["id"]);
    assert_eq!(Vec::from_iter(holding), ["AC-4"]);
}
