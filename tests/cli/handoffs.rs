//! `handoff` and `resume`, in one clone and between two.

use serde_json::json;

use crate::support::*;

impl Sandbox {
    fn hands_off(&self, text: &str, flags: &str) -> Ran {
        self.write("../notes.md", text).sh(&format!("git cadence handoff {flags} < ../notes.md"))
    }

    fn handoff_count(&self) -> usize {
        self.git(&format!("ls-tree --name-only {STORE}:handoffs"))
            .lines()
            .filter(|name| name.ends_with(".md"))
            .count()
    }
}

#[test]
fn another_clone_adopts_the_build_with_its_finished_tasks() {
    let shop = Sandbox::hosted();
    shop.built().git("add src tests");
    shop.sh("git commit -qm Work && git push -qu origin work");
    shop.hands_off("## Next action\r\nSettle it.\r\n", "");
    shop.ok("sync");

    let other = shop.cloned("other");
    other.git("switch --quiet work");
    other.exits(1, "resume --adopt").says("sync --fetch-only");
    other.ok("sync");
    other.ok("resume").says("Settle it.").says("T1: DONE").says("resume --adopt");
    other
        .ok("resume --adopt")
        .says("Adopted 01-cap/01-01 in BUILD, with T1 done")
        .omits("not as the tasks left them");
    other.ok("settle run");
    other.ok("sync");
    shop.ok("sync");
    shop.exits(1, "resume --adopt").says("has been closed");
    other.commit("Settle").git("push --quiet");
    shop.sh("rm -r .cadence/phases && git pull -q");
    shop.ok("status").says("IDLE").omits("Parked");
}

#[test]
fn adopting_says_when_the_code_stayed_behind_and_keeps_newer_progress() {
    let shop = Sandbox::hosted();
    shop.built().hands_off("Half way.", "");
    shop.ok("sync");
    let other = shop.cloned("other");
    other.ok("sync");
    other.ok("resume").says("No handoff was found").says("resume --list");
    other.ok("resume --list").says("1. [branch] work");
    other.ok("resume --pick 1 --adopt").says("not as the tasks left them").says("src/price.sh");
    other.ok("block T1 --notes stuck");
    other.ok("resume --pick 1 --adopt").says("with no task done");
}

#[test]
fn a_second_handoff_on_one_day_is_the_one_resumed() {
    let shop = Sandbox::shop().env("CADENCE_NOW", "2026-03-01T10:00:00Z");
    shop.exits(1, "handoff --check");
    let first = shop.json("handoff 'my label!'");
    assert!(first["filename"].as_str().unwrap().starts_with("SESSION-2026-03-01-my-label-"));
    shop.exits(3, "handoff --check").says("TL;DR, What landed this session");
    shop.ok("resume").says("unfilled");
    shop.hands_off("Second.\n\n## Notes\n```\n## not a heading\n```\n", "");
    shop.ok("handoff --check").says("complete");
    shop.hands_off("Aside.", "--no-stamp --no-git --label aside");
    shop.ok("resume").says("Second.").says("--full adds: CADENCE context, Notes.").omits("not a heading");
    assert_eq!(shop.handoff_count(), 3);

    shop.drafted();
    let resumed = shop.json("resume --offline");
    assert_eq!(
        json!([resumed["mode"], resumed["drift"]]),
        json!(["full", {"docLoopPosition": "IDLE", "liveLoopPosition": "DRAFT"}])
    );
    shop.hands_off("Third.", "--force");
    assert_eq!(shop.handoff_count(), 3);
    shop.git("switch --quiet main");
    shop.hands_off("On main.", "");
    shop.git("switch --quiet work");
    shop.set("handoff.retain", "1")
        .finds("", "handoff-retention", "warning", "work has 3")
        .hands_off("Fourth.", "");
    assert_eq!(shop.handoff_count(), 2);
    assert_eq!(shop.git("status --porcelain --untracked-files=all").lines().count(), 2);
}

#[test]
fn the_editor_gets_the_sections_and_a_failed_edit_is_kept() {
    let shop = Sandbox::shop();
    let editing = |script: &str| shop.env("GIT_EDITOR", &format!("f() {{ {script}; }}; f"));
    editing("sed -i.bak 's/<!--.*-->/Written./' \"$1\"; exit 1")
        .exits(1, "handoff --edit")
        .says("the editor");
    editing("grep -q Written \"$1\"").ok("handoff --edit").omits("unfilled");
    editing("echo More. >> \"$1\"").ok("handoff --edit");
    shop.ok("resume").says("Written.\nMore.");
}

#[test]
fn resume_sees_a_sibling_and_an_upstream_that_moved_on() {
    let shop = Sandbox::hosted();
    shop.sh("git push -qu origin work && git worktree add -q ../side");
    shop.hands_off("Ours.", "");
    shop.at("../side").hands_off("Theirs.", "");
    let other = shop.cloned("other");
    other.commit("Elsewhere").git("push --quiet origin HEAD:work");
    shop.ok("resume --offline --local").says("Ours.").omits("other branches").omits("HEAD lacks");
    shop.ok("resume").says("origin/work has 1 commit that HEAD lacks").says("other branches have 1 handoff");
    shop.ok("resume --pick 2 --full").says("from sibling worktree").says("Theirs.").omits("the context now");
    shop.ok("resume --pick 9").says("no handoff matches what was asked for").says("Ours.");
    shop.set("resume.autoList", "true").answering("2").ok("resume").says("Theirs.");
    shop.exits(1, "resume --list --pick 1");
}

#[test]
fn words_under_a_generated_heading_stay_and_a_drafts_secret_does_not() {
    let (shop, secret) = (Sandbox::shop(), format!("ghp_{}", "x".repeat(36)));
    shop.ok(&format!("draft new --title {secret}"));
    shop.ok(&format!("draft set-objective --text {secret}"));
    let first = shop.hands_off("First.", "").says("[REDACTED]").stdout;
    let copy = shop.git(&format!("show {}", first.split_whitespace().nth(4).unwrap()));
    shop.hands_off(&copy.replace("- loop:", "Half migrated.\n- loop:"), "");
    let resumed = shop.ok("resume").says("First.\n\nHalf migrated.").stdout;
    assert_eq!(resumed.matches("- git:").count(), 1, "{resumed}");
    assert!(!shop.git(&format!("log --patch {STORE}")).contains(&secret[4..]));
}

#[test]
fn a_clone_that_lacks_a_handoff_is_told_to_sync() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    other.git("switch --quiet --create work");
    other.ok("sync");
    shop.built().hands_off("Half way.", "");
    shop.ok("sync");
    for (code, line) in [(0, "resume"), (0, "resume --list"), (1, "resume --adopt"), (1, "handoff --check")] {
        other.exits(code, line).says("git cadence sync --fetch-only");
    }
    other.ok("sync --fetch-only");
    other.ok("resume").says("Half way.");
}
