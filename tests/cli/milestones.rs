//! Milestones, from proposal to close.

use serde_json::json;

use crate::support::*;

impl Sandbox {
    fn shaped(&self, title: &str, flags: &str) -> String {
        let id = self.recommend(title, flags);
        self.ok(&format!("recommendation promote {id} --status accepted --readiness ready-for-milestone"));
        id
    }
}

#[test]
fn a_milestone_goes_from_proposal_to_close() {
    let shop = Sandbox::shop();
    let cap = shop.shaped("Cap", "--milestone 'Prices 2!' --file src/price.sh --evidence seen");
    let tax = shop.shaped("Tax", "--milestone prices-2 --file src/price.sh,README.md");
    let (alone, group) = (format!("mil-rec-{}", shop.shaped("Alone", "")), "mil-grp-prices-2");
    assert_eq!(each(&shop.json("milestone propose")["milestones"], "id"), [group, &alone]);
    shop.ok(&format!("assumption add --rec {cap} --text Whole"));
    shop.ok(&format!(
        "milestone premortem {group} --add-likely-failure-mode Rounding --add-out-of-scope Refunds"
    ))
    .says(&format!("{cap} rests on 1 unvalidated assumption"))
    .says(&format!("{tax} has low confidence"))
    .says(&format!("src/price.sh is changed by {cap}, {tax}"))
    .says("can fall out of date");
    shop.ok("milestone propose").says("[operator] Rounding").says("Refunds");

    shop.exits(1, &format!("milestone export {group} --to cadence"))
        .says("`milestone accept`, `milestone defer`");
    shop.ok(&format!("milestone accept {group}"));
    assert_eq!(each(&shop.json("next")["legalMoves"], "position")[0], "continue-milestone");
    let exported = shop.json(&format!("milestone export {group} --to cadence"));
    let spec = shop.git(&format!("show {}", exported["artifactPath"].as_str().unwrap()));
    assert!(spec.contains("### AC-2: Tax") && spec.contains("- Refunds"), "{spec}");
    assert_eq!(shop.git("status --porcelain"), "");

    shop.shaped("Late", "--milestone prices-2");
    shop.ok("milestone propose").says("mil-grp-prices-2-2");
    shop.git("worktree add --quiet ../side");
    shop.at("../side").ok(&format!("draft new --from-rec {cap}"));
    let phases = shop.json(&format!("milestone status {group}"))["phases"].take();
    assert_eq!(each(&phases, "status"), ["resolved", "not-yet-converted"]);
    assert_eq!(
        json!([phases[0]["source"], phases[0]["liveLoopPosition"], phases[0]["settled"]]),
        json!(["sibling", "DRAFT", false])
    );
    shop.ok(&format!("milestone close {group} --ref v2")).says(&format!("have not shipped: {cap}, {tax}"));
}

#[test]
fn two_clones_propose_alike_and_a_dropped_proposal_keeps_its_history() {
    let shop = Sandbox::hosted();
    let id = shop.shaped("Cap", "");
    shop.ok("sync");
    let other = shop.cloned("other");
    other.ok("sync");
    for clone in [&shop, &other] {
        clone.ok("milestone propose");
    }
    for clone in [&shop, &other] {
        clone.ok("sync").omits("both sides");
    }

    other.ok(&format!("milestone premortem mil-rec-{id} --add-out-of-scope Refunds"));
    other.ok(&format!("recommendation promote {id} --status deferred"));
    other.ok("milestone propose").says("is dropped");
    other.ok(&format!("history mil-rec-{id}")).says("removed by").says("Refunds");
}
