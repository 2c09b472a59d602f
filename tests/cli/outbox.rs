//! The loop where the git directory is read-only, as it is in Codex's sandbox.

use serde_json::json;

use crate::support::*;

const OUTBOX: &str = ".cadence/outbox";

impl Sandbox {
    /// Runs a shell script that can write anywhere but in the repository's git directory.
    fn confined(&self, script: &str) -> Ran {
        let git_dir = self.git("rev-parse --path-format=absolute --git-common-dir");
        let script = shlex::try_quote(script).unwrap();
        let mounts = format!("--bind / / --dev /dev --proc /proc --ro-bind '{git_dir}' '{git_dir}'");
        self.run("bwrap", &format!("--unshare-pid {mounts} sh -ec {script}"))
    }

    fn write_the_work(&self) -> &Self {
        self.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST)
    }

    /// Does in a copy of the repository what `act` does, and leaves the result in the outbox, as an agent could.
    fn forge_outbox(&self, act: impl Fn(&Sandbox)) {
        let (copy, loops) = (self.copy(), "for-each-ref --format=%(refname) refs/cadence-local");
        act(&copy);
        let mut moves = json!({});
        for name in copy.git(loops).lines().chain([STORE]) {
            let base = self.run("git", &format!("rev-parse --verify --quiet {name}")).stdout;
            let base = Some(base.trim()).filter(|id| !id.is_empty());
            moves[name] = json!({"base": base, "now": copy.git(&format!("rev-parse {name}"))});
        }
        self.write(&format!("{OUTBOX}/pending/refs.json"), &moves.to_string())
            .write(&format!("{OUTBOX}/.gitignore"), "*");
        self.sh(&format!("cp -R '{}/.git/objects' {OUTBOX}/pending/", copy.dir.display()));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_whole_slice_is_settled_in_a_sandbox_and_published_from_outside() {
    let shop = Sandbox::hosted();
    shop.ok("hooks install");
    shop.confined("git cadence draft new 01-cap 01").exits(0);
    shop.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`"));
    shop.confined("git cadence draft approve; git cadence ask 'Cap at 100?'; git cadence answer Yes")
        .exits(0);
    shop.confined("git cadence recommendation add --title Round --summary Round").exits(0);
    shop.write_the_work().confined("git cadence done T1; git cadence settle run --background").exits(0);
    shop.confined("git cadence wait; git cadence log; git cadence show 01-01").exits(0).says("Settled");
    shop.confined("git cadence doctor").says("wait in .cadence/outbox");
    shop.confined("git cadence sync").exits(1).says("ask the user to run it in their own terminal");
    assert_eq!(shop.git("for-each-ref refs/cadence refs/cadence-local"), "");
    assert!(!shop.git("status --short --untracked-files").contains("outbox"));

    shop.commit("Cap the discount").git("push --quiet origin work");
    assert!(!shop.has(&format!("{OUTBOX}/pending")));
    assert_eq!(shop.record("PROOF.json")["approval"]["by"], "agent:sandbox");
    shop.git("fsck --strict");
    let runner = shop.cloned("ci");
    runner.git("merge --quiet --ff-only origin/work");
    runner.ok("sync --fetch-only");
    runner.ok("verify phase --changed --base origin/main").says("still holds");
    runner.ok("recommendation list").says("Round");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_persons_approval_from_outside_lasts_through_a_settle_in_a_linked_worktree() {
    let main = Sandbox::shop();
    main.set("approval.human", "true").commit("Want a person").git("worktree add --quiet ../linked");
    let shop = main.at("../linked");
    shop.drafted().confined("git cadence draft approve").exits(1).omits("CADENCE_ACTOR");
    shop.at_a_terminal("draft approve", "y\n").exits(0);
    shop.write_the_work().confined("git cadence done T1; git cadence settle run").exits(0);
    // The store moves on in the other worktree before the writes are taken in.
    main.recommend("Elsewhere", "");
    shop.ok("status").says("IDLE").omits("warning");
    assert_eq!(shop.record("PROOF.json")["approval"]["approver"], "person");
    shop.ok("recommendation list").says("Elsewhere");
}

#[test]
#[ignore = "needs bubblewrap"]
fn steps_taken_on_both_sides_while_the_outbox_is_busy_are_all_kept() {
    let shop = Sandbox::shop();
    shop.approved().write_the_work().confined("git cadence done T1").exits(0);
    let busy = std::fs::File::open(shop.dir.join(OUTBOX).join("in-use")).unwrap();
    busy.lock_shared().unwrap();
    shop.ok("ask 'Round it?'");
    assert!(shop.has(&format!("{OUTBOX}/pending/refs.json")));
    busy.unlock().unwrap();
    shop.ok("status").says("Round it?").says("DONE");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_check_that_was_approved_in_a_sandbox_does_not_run_outside_it() {
    let shop = Sandbox::shop();
    shop.drafted().replace(PLAN, "Then it is 0\n", "Then it is 0\n- check: `grep -q '> 100' src/price.sh`\n");
    shop.confined("git cadence draft approve").exits(0);
    shop.write("src/price.sh", CAPPED).ok("done T1");
    shop.exits(1, "settle run").says("approve");
    shop.confined("git cadence settle run").exits(0);
}

#[test]
fn an_approval_in_the_outbox_is_never_a_persons() {
    let shop = Sandbox::shop();
    shop.set("approval.human", "true").commit("Want a person").drafted();
    shop.forge_outbox(|copy| drop(copy.at_a_terminal("draft approve", "y\n").exits(0)));
    shop.ok("status").says("BUILD");
    shop.work().exits(1, "settle run").says("person");
}

#[test]
fn an_outbox_that_holds_what_only_a_person_may_write_is_set_aside() {
    let as_agent = |copy: &Sandbox| copy.env("CADENCE_ACTOR", "agent:codex");
    let forged_approval = |copy: &Sandbox| {
        copy.at_a_terminal("draft approve", "y\n").exits(0);
        as_agent(copy).work().ok("settle run");
    };
    type Forgery<'a> = &'a dyn Fn(&Sandbox);
    let cases: [(Forgery, &str); 4] = [
        (&forged_approval, "says that a person took one of its steps"),
        (&|copy| drop(copy.recommend("Mine", "")), "names a person as its author"),
        (&|copy| _ = copy.put_in_store("allowed-secrets/0123456789ab", "{}"), "changes allowed-secrets/"),
        (&|copy| drop(copy.git(&format!("update-ref {STORE} HEAD"))), "is not a store"),
    ];
    for (act, reason) in cases {
        let shop = Sandbox::shop();
        let before = shop.drafted().git(&format!("rev-parse {STORE}"));
        shop.forge_outbox(act);
        shop.ok("status").says("DRAFT").says(reason).says("are kept in .cadence/outbox/refused-");
        assert_eq!(shop.git(&format!("rev-parse {STORE}")), before);
        shop.ok("status").omits("warning");
        shop.run(BINARY, "doctor").says("writes from a sandbox were refused");
    }
}

#[test]
fn an_outbox_that_came_with_a_commit_is_not_taken_in() {
    let shop = Sandbox::shop();
    shop.forge_outbox(|copy| drop(copy.env("CADENCE_ACTOR", "agent:codex").recommend("Planted", "")));
    shop.git(&format!("add --force {OUTBOX}"));
    shop.ok("recommendation list").omits("Planted").says("git tracks files in .cadence/outbox");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_in_one_worktree_takes_in_the_outbox_of_another() {
    let main = Sandbox::shop();
    main.git("worktree add --quiet ../linked");
    let linked = main.at("../linked");
    linked.confined("git cadence recommendation add --title First --summary First").exits(0);
    main.ok("status");
    main.confined("git cadence recommendation add --title Second --summary Second").exits(0);
    linked.ok("recommendation list").says("Second");
    main.git("worktree remove ../linked");
    main.ok("recommendation list").says("First");
}
