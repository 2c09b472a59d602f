//! `approval.human`, and who the record says approved.

use crate::support::*;

#[test]
fn approving_and_bypassing_need_a_real_terminal() {
    let shop = Sandbox::shop();
    shop.set("approval.human", "true").commit("Keep a person in the loop").git("branch --force main");
    shop.drafted()
        .answering("y")
        .env("CADENCE_ACTOR", "human:Tester")
        .exits(1, "draft approve --no-approve")
        .says("terminal");
    shop.env("CODEX_SANDBOX", "1").at_a_terminal("draft approve", "y\n").exits(1).says("agent:codex");
    shop.at_a_terminal("draft approve", "y\n").exits(0);

    let agent = shop.env("CLAUDECODE", "1");
    agent.write("src/price.sh", CAPPED).ok("done T1");
    let bypass =
        "settle run --pass-all --force --evidence-floor-bypass AC-1:later --allow-unproven AC-1:later";
    agent.exits(1, bypass).says("only a person at a terminal");
    shop.at_a_terminal(bypass, "").exits(0);
    shop.ok("draft reopen");
    agent.work().ok("settle run");
    let approval = &shop.record("PROOF.json")["approval"];
    assert_eq!(
        (approval["approver"].as_str(), approval["by"].as_str()),
        (Some("person"), Some("human:Tester"))
    );
    shop.ok("summary render").says("Approved by a person at a terminal");
    shop.commit("Cap").ok(CHECK);
}

#[test]
fn turning_it_off_for_a_while_does_not_get_past_settle_or_the_pull_request_check() {
    let agent = Sandbox::shop().env("CLAUDECODE", "1");
    agent.set("approval.human", "true").commit("Keep a person in the loop").git("branch --force main");
    agent.set("approval.human", "false").built().set("approval.human", "true");
    agent.exits(1, "settle run").says("no person approved the plan");
    agent.set("approval.human", "false").ok("settle run");
    assert_eq!(agent.record("PROOF.json")["approval"]["approver"], "agent");
    agent.set("approval.human", "true").commit("Cap").exits(1, CHECK).says("approved by an agent");
}
