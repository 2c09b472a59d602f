//! First steps, and the help.

use crate::support::*;

#[test]
fn quickstart_never_fails_and_agrees_with_progress() {
    let shop = Sandbox::shop();
    shop.at("..").ok("quickstart").says("Next: git cadence init");
    assert_eq!(shop.approved().json("quickstart")["next"], shop.json("progress"));
    shop.write(".cadence/config.json", "{")
        .ok("quickstart")
        .says("Next: git cadence doctor")
        .says("not valid JSON");
}

#[test]
fn start_runs_a_route_only_when_told_to() {
    let fresh = Sandbox::new();
    fresh.ok("start").says("6. Check the set-up");
    assert_eq!(fresh.json("start --pick 2 --yes")["options"][1]["command"], "cadence init");
    fresh.ok("start --pick 2").says("git cadence init");
    fresh.answering("2\nn").ok("start");
    assert!(!fresh.has(".cadence"));
    fresh.exits(1, "start --pick 7").says("1 to 6");
    fresh.ok("--advanced start --pick 2 --yes").says("Initialized");
    fresh.exits(2, "start --pick 2 --yes").says("already initialized");
    fresh.answering("5\ny").ok("start").says("draft new");
    assert!(fresh.has(".mcp.json"));
}

#[test]
fn explain_and_agent_prompt_need_no_project() {
    let nowhere = Sandbox::new().at("..");
    nowhere.ok("explain").says("profiles").says("tokens");
    nowhere.ok("explain GATE").says("See also");
    nowhere.exits(1, "explain teirs").says("did you mean `tiers`");
    assert!(nowhere.json("agent-prompt")["goal"].is_null());
    nowhere.ok("agent-prompt --goal 'fix {{goal}} $(it)'").says("\nfix {{goal}} $(it)\n");
}

#[test]
fn the_help_puts_everyday_commands_first() {
    let nowhere = Sandbox::new();
    nowhere.ok("--help").says("Try it:\n  demo").says("--advanced").omits("milestone");
    for line in ["help --advanced", "--advanced", "--advanced -h"] {
        nowhere.ok(line).says("milestone");
    }
    nowhere.ok("help milestone").says("propose");
}
