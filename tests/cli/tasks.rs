//! Recording tasks, and what `status`, `next` and `progress` make of them.

use serde_json::json;

use crate::support::*;

#[test]
fn every_form_validates_the_task_and_the_status() {
    let shop = Sandbox::shop();
    shop.approved();
    for command in ["done", "block", "needs-context", "build task"] {
        shop.exits(2, &format!("{command} T9")).says("its tasks are T1");
    }
    shop.exits(2, "build task T1 --status=FINE").says("DONE_WITH_CONCERNS");
    assert_eq!(shop.json("status")["tasks"][0]["status"], "PENDING");
}

#[test]
fn done_warns_when_none_of_the_tasks_files_changed() {
    let shop = Sandbox::shop();
    shop.approved().ok("done t1").says("none of the files that T1 declares has changed");
    shop.write("src/price.sh", CAPPED).commit("Cap").ok("done T1").omits("none of the files");
}

#[test]
fn an_undeclared_file_warns_or_blocks() {
    let shop = Sandbox::shop();
    shop.built()
        .write("src/stray.sh", "")
        .ok("done T1")
        .says("src/stray.sh changed, and no task declares it");
    shop.set("boundaryEnforcement", "block").exits(1, "done T1").says("done T1 --allow boundary-scan");
    shop.ok("build task T1 --allow-boundary-breach");
    shop.exits(1, "settle run").says("src/stray.sh");
    shop.ok("settle run --allow-boundary-scan-failure");
    assert_eq!(shop.bypass_flags(), ["--allow-boundary-breach", "--allow-boundary-scan-failure"]);
    assert_eq!(shop.record("SUMMARY.json")["boundaryScan"]["offenders"], json!(["src/stray.sh"]));
}

#[test]
fn changing_a_finished_tasks_file_again_is_redundant_work() {
    let shop = Sandbox::shop();
    let second = "\n### T2: Explain\n- files: `NOTES.md`\n- action: write\n- verify: read\n- done: AC-1\n";
    shop.drafted().write(PLAN, &(shop.read(PLAN) + second)).ok("draft approve");
    shop.work().write("NOTES.md", "Capped.\n").ok("done T2").omits("redundant");
    shop.write("src/price.sh", "# Again.\n").ok("done T2").says("redundant work: src/price.sh belongs to T1");
}

#[test]
fn a_ticked_task_makes_no_criterion_pass() {
    let shop = Sandbox::shop();
    assert_eq!(shop.json("progress")["command"], "cadence draft new --title \"...\"");
    assert_eq!(shop.approved().json("next")["remainingTasks"], json!(["T1"]));
    shop.ok("done T1");
    assert_eq!(shop.json("status")["acs"][0]["state"], "pending");
    assert_eq!(shop.json("next")["blockedOn"], json!(["AC-1"]));
    shop.ok("status").says("not proved");
    shop.ok("progress").says("Next: git cadence settle");
}

#[test]
fn a_blocked_task_shows_in_status_and_among_the_anomalies() {
    let shop = Sandbox::shop();
    shop.approved().ok("needs-context T1");
    shop.ok("block T1 --notes 'no \u{1b}[31mprices'");
    assert_eq!(shop.json("status")["acs"][0]["state"], "blocked");
    shop.ok("status anomalies --type ac-blocked").says("[31mprices").omits("\u{1b}").omits("NEEDS_CONTEXT");
    shop.ok("status anomalies --since 2999-01-01").says("No anomalies");
}

#[test]
fn the_short_forms_take_the_flags_of_build_task() {
    let shop = Sandbox::shop();
    let flags = |line: &str| {
        let help = shop.ok(&format!("{line} -h")).stdout;
        Vec::from_iter(help.split_whitespace().filter(|word| word.starts_with("--")).map(str::to_owned))
    };
    assert_eq!(flags("done"), flags("build task"));
    shop.built().write("src/stray.sh", "").set("boundaryEnforcement", "block");
    shop.ok("block T1 --execution dispatch --notes stuck");
    shop.exits(1, "done T1");
    shop.ok("done T1 --allow-boundary-breach --status done_with_concerns --isolation worktree");
    shop.ok("settle run --allow-boundary-scan-failure");
    assert_eq!(shop.bypass_flags()[0], "--allow-boundary-breach");
    let task = shop.record("PROGRESS.json")["tasks"]["T1"].take();
    assert_eq!((&task["status"], &task["isolation"]), (&json!("DONE_WITH_CONCERNS"), &json!("worktree")));
}

#[test]
fn a_plan_with_no_tasks_is_told_the_truth_at_each_step() {
    let shop = Sandbox::shop();
    shop.ok("draft new --title Cap");
    shop.ok("status").says("4 errors to fix");
    shop.exits(1, "draft approve").says("4 errors");
    shop.ok("draft add-ac --then 'No price is negative'");
    shop.ok("status").says("ready to approve").omits("error");
    shop.ok("status --all").says("waits for approval");
    shop.ok("draft approve");
    shop.ok("status").says("not proved").says("No price is negative").omits("Tasks");
    shop.exits(1, "settle").says("git cadence ask");
    shop.ok("status").says("fix what the gates found first");
    shop.exits(2, "block T1 --notes Stuck").says("its plan has no tasks");
}
