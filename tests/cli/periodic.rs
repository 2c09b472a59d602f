//! Periodic checks.

use crate::support::*;

const CHECKS: &str =
    r#"[{"name": "audit", "everyDays": 7, "run": "cat ../clean"}, {"name": "retro", "everyDays": 14}]"#;

fn on(shop: &Sandbox, day: u32) -> Sandbox {
    shop.env("CADENCE_NOW", &format!("2026-03-{day:02}T12:00:00Z"))
}

#[test]
fn a_check_is_due_until_it_passes_and_again_after_its_days() {
    let shop = on(&Sandbox::shop(), 1);
    shop.set("checks", CHECKS).ok("status").says("due: audit, retro");
    shop.exits(1, "checks run").says("audit: failed").says("clean");
    shop.exits(1, "checks done audit").says("only a run of it counts");
    shop.exits(1, "checks run retro").says("checks done retro");
    shop.exits(2, "checks done rerto").says("did you mean `retro`");
    shop.ok("checks done retro --notes 'Held it'");
    shop.ok("status").says("due: audit;");
    shop.write("../clean", "").ok("checks run").says("audit: passed");
    on(&shop, 7).ok("status").omits("due");
    on(&shop, 7).ok("checks run").says("No check with a command is due");
    on(&shop, 8).ok("status").says("due: audit;");
    assert_eq!(on(&shop, 15).json("checks list")["checks"][1]["last"]["note"], "Held it");
}

#[test]
fn two_clones_that_both_do_a_check_agree_on_the_later_result() {
    let shop = Sandbox::hosted();
    shop.set("checks", CHECKS).commit("Add checks").git("push --quiet origin work:main");
    let other = shop.cloned("other");
    on(&other, 2).ok("checks done retro --notes later");
    on(&shop, 1).ok("checks done retro --notes earlier");
    for clone in [&other, &shop, &other] {
        clone.ok("sync").omits("both sides");
        assert_eq!(clone.json("checks list")["checks"][1]["last"]["note"], "later");
    }
}
