//! What `context` says rests on a slice's files.

use serde_json::json;

use crate::support::*;

#[test]
fn each_declared_file_has_its_promises_and_its_tests() {
    let shop = Sandbox::shop();
    shop.settled().write("src/tax.sh", "taxed() { echo 1; }\n");
    shop.write("tests/vat.sh", ". src/tax.sh\r\ntest_vat() {\r\n    assert_is \"$(taxed)\" 1\r\n}\r\n")
        .commit("Tax")
        .land();
    assert_eq!(shop.json("context agent")["sourceMap"], json!([]));

    shop.ok("draft new 02-more 01");
    let files = "`src/price.sh`, `src/t*.sh`, `src/new.sh`";
    shop.write(".cadence/phases/02-more/02-01-DRAFT.md", &plan("02-more", "02-01", files));
    shop.sh("git mv tests/cap.sh tests/limit.sh");
    let packet = shop.json("context agent");
    assert_eq!(
        packet["sourceMap"],
        json!([
            {"path": "src/new.sh", "promises": [], "testFiles": []},
            {"path": "src/price.sh", "promises": ["01-cap/01-01/AC-1"], "testFiles": ["tests/limit.sh", "tests/price.sh"]},
            {"path": "src/t*.sh", "promises": [], "testFiles": ["tests/vat.sh"]},
        ])
    );
    assert_eq!(each(&packet["promises"][0]["tests"], "name"), ["test_cap"]);
    shop.ok("context review")
        .says("src/price.sh: promises: 01-cap/01-01/AC-1; tests: tests/limit.sh, tests/price.sh")
        .says("The discount is capped")
        .says("test_cap (tests/limit.sh:");
    shop.ok("context handoff").omits("tests/limit.sh");

    let cut = shop.ok("context agent --max-bytes 800 --json");
    assert!(cut.stdout.len() <= 800 && cut.json()["omitted"]["promises"] == 1, "{cut:?}");
    shop.replace(PLAN, &shop.stamp(PLAN), &"1".repeat(40)).commit("Lose the record").git("branch -f main");
    shop.ok("context agent").says("the source map leaves out 1 landed slice").says("tests/vat.sh");
}

#[test]
fn a_plan_without_tasks_is_mapped_by_what_it_has_changed() {
    let shop = Sandbox::shop();
    shop.settled().land().claims("Round", "Prices are rounded", "");
    assert_eq!(shop.json("context phase")["sourceMap"], json!([]));
    let map =
        shop.write("src/price.sh", &format!("# Rounded\n{CAPPED}")).json("context phase")["sourceMap"].take();
    assert_eq!(
        (each(&map, "path"), &map[0]["promises"]),
        (vec!["src/price.sh".into()], &json!(["01-cap/01-01/AC-1"]))
    );
}

#[test]
fn a_slice_that_has_not_landed_is_said_to_be_left_out() {
    let shop = Sandbox::shop();
    shop.settled().claims("Round", "Prices are rounded", "");
    shop.write("src/price.sh", &format!("# Rounded\n{CAPPED}"));
    shop.ok("context phase").says("leaves out the promises of 01-cap/01-01");
}
