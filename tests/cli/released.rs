//! What format 1 stored must open whole in every later version. The fixture is never written again.

use serde_json::Value;

use crate::support::*;

/// A later version may add fields, and may lose or change none.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            for (name, then) in fields {
                assert_holds(&now[name], then, &format!("{place}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (now, then) in now.iter().zip(then) {
                assert_holds(now, then, place);
            }
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn the_store_of_format_1_opens_whole_and_can_be_carried_on() {
    let shop = Sandbox::new().env("CADENCE_NOW", "2026-12-27");
    shop.sh(&format!(
        "git fast-import --quiet < '{}' && git switch --quiet --force work && mkdir .git/cadence &&
         git for-each-ref --format='%(refname:strip=2)' refs/cadence-local > .git/cadence/loop-id",
        fixture("format-1/repository.stream").display()
    ));
    let answers: Value =
        serde_json::from_str(&std::fs::read_to_string(fixture("format-1/answers.json")).unwrap()).unwrap();
    for (line, then) in answers.as_object().unwrap() {
        assert_holds(&shop.json(line), then, line);
    }
    shop.finds("", "store-integrity", "ok", "");
    shop.ok(&format!("{CHECK} --allow-unsettled"));
    shop.ok("resume --offline").says("Half done");

    let before = shop.store_tree();
    shop.write("src/round.sh", "rounded() { echo $(($1 / 10 * 10)); }\n").ok("draft approve");
    shop.ok(
        "settle run --allow-missing-coverage --evidence-floor-bypass AC-1:later --allow-unproven AC-1:later",
    );
    shop.sh("git init -q --bare ../origin.git && git remote add origin ../origin.git && git cadence sync");
    assert_eq!(shop.git(&format!("diff-tree -r --diff-filter=DM {before} {STORE}")), "");
}
