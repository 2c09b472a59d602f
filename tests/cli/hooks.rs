//! The git hooks, the notes and `onboard`, driven by git itself.

use crate::support::*;

/// Notes its name, arguments and input, and fails when told to.
const THEIRS: &str = "#!/bin/sh\necho \"$1 $(wc -l | tr -d ' ')\" >> \"$(git rev-parse --git-common-dir)/ran\"\nexit ${VETO:-0}\n";
const NOTE: &str = "01-cap/01-01 settled: 1 of 1 criteria pass";

impl Sandbox {
    fn hooked() -> Self {
        let shop = Self::hosted();
        shop.ok("hooks install");
        shop
    }

    fn pushes(&self, line: &str) -> Ran {
        self.run("git", &format!("push {line}"))
    }

    fn has_published(&self) -> bool {
        !self.git("ls-remote origin refs/cadence/*").is_empty()
    }

    fn note_on(&self, commit: &str) -> String {
        self.git(&format!("log -1 --notes=cadence --format=%N {commit}"))
    }

    /// Every hook and config file, with its mode and bytes.
    fn hook_set_up(&self) -> String {
        self.sh("find .git/config .git/hooks .git/cadence/hooks* ../gitconfig ../shared tools 2>/dev/null | grep -v lock$ | sort |
                 while read -r f; do ls -ld \"$f\" | cut -c1-10; echo \"$f\"; [ -d \"$f\" ] || cksum < \"$f\"; done")
            .stdout
    }
}

#[test]
fn a_plain_push_is_enough_for_a_fresh_clone_also_after_a_squash() {
    let shop = Sandbox::hooked();
    shop.settled().pushes("origin work").exits(0).says("Published");
    shop.git("clone --quiet --no-local --branch work ../origin.git ../fresh");
    let (fresh, check) = (shop.at("../fresh"), "verify phase --changed --base origin/main");
    fresh.exits(2, check).says("which this clone lacks");
    fresh.ok("onboard --hooks").says("1 note");
    fresh.ok(check).says("still holds");
    assert!(fresh.note_on("HEAD").starts_with(NOTE));
    let state = || (fresh.hook_set_up(), fresh.git("for-each-ref"));
    let before = state();
    assert_eq!(fresh.json("onboard --hooks")["hooks"]["installed"], true);
    assert_eq!(state(), before);

    shop.sh("git switch -q main && git merge -q --squash work && git commit -q -m Squashed && git push -q origin main :work");
    shop.git("clone --quiet --no-local ../origin.git ../later");
    let later = shop.at("../later");
    later.exits(2, "verify phase --changed --base HEAD^");
    later.ok("onboard").says("not installed");
    later.ok("verify phase --changed --base HEAD^").says("still holds");
    assert!(later.note_on("HEAD").starts_with(NOTE));

    // The refspec makes a plain fetch bring later records.
    shop.ok("draft reopen 01-cap 01");
    shop.ok("settle run");
    shop.commit("Settle again").pushes("origin main").exits(0);
    later.git("pull --quiet");
    later.ok("summary verify 01-cap 01").says("MATCH");
}

#[test]
fn onboard_does_what_it_can_and_says_what_it_cannot() {
    Sandbox::new().exits(2, "onboard").says("git cadence init");
    let shop = Sandbox::shop();
    shop.ok("onboard --skip-host-wire").says("no remote");
    shop.git("remote add origin ../nowhere.git");
    shop.exits(1, "onboard --hooks").says("nowhere.git");
    assert_eq!(shop.json("hooks status")["installed"], true);
    shop.git("remote rename origin one");
    shop.git("remote add two ../nowhere.git");
    shop.exits(1, "onboard").says("cadence.remote");
}

#[test]
fn onboard_follows_the_store_to_a_branch() {
    let shop = Sandbox::hosted();
    shop.ok("onboard --hooks").says("no store yet");
    shop.settled().pushes("origin work").exits(0).says("Published");
    shop.set("store.remoteRef", "records").commit("Move the store").ok("sync");
    shop.ok("onboard");
    shop.git("fetch --prune");
    assert_eq!(shop.git("config --get-all remote.origin.fetch").lines().count(), 2);
    assert_eq!(shop.git("rev-parse refs/cadence-remotes/origin/store"), shop.git("rev-parse origin/records"));
}

#[test]
fn status_tells_displaced_hooks_from_absent_ones() {
    let shop = Sandbox::shop();
    let standing = || shop.json("hooks status")["standing"].clone();
    assert_eq!(standing(), "absent");
    for harm in ["chmod -x .git/hooks/post-merge", "git config core.hooksPath tools"] {
        assert_eq!(shop.json("hooks install")["standing"], "installed");
        shop.sh(harm);
        assert_eq!(standing(), "broken");
    }
    shop.ok("hooks uninstall");
    assert_eq!(standing(), "absent");
}

#[test]
fn init_offers_the_hooks() {
    for (flags, answer, installed) in [
        ("", None, false),
        ("--hooks", None, true),
        ("", Some("y"), true),
        ("", Some("n"), false),
        ("--no-hooks", Some("y"), false),
    ] {
        let repo = answer.into_iter().fold(Sandbox::new(), |repo, answer| repo.answering(answer));
        assert_eq!(repo.json(&format!("init {flags}"))["hooks"]["installed"], installed);
        assert_eq!(repo.has(".git/hooks/pre-push"), installed);
    }
}

#[test]
fn a_push_is_judged_by_its_commits_and_not_by_the_working_tree() {
    let shop = Sandbox::hooked();
    shop.approved().exits(1, "settle run");
    shop.commit("Plan").pushes("origin work").exits(0);
    assert!(!shop.has_published(), "unsettled work needs no record");

    shop.work().ok("settle run");
    let (honest, stamp) = (shop.read(PLAN), shop.stamp(PLAN));
    for (old, new, why) in [
        ("Then it is 0", "Then it is anything", "differs from the one that was settled"),
        (&stamp, &"1".repeat(40), "which this clone lacks"),
        (&stamp, &shop.git("rev-parse main"), "is not a record"),
        (&format!("record: {stamp}\n"), "", "says SETTLED"),
    ] {
        shop.replace(PLAN, old, new).commit("Tamper").write(PLAN, &honest);
        shop.pushes("origin work").exits(1).says(why).says(PLAN).says("--no-verify");
    }
    shop.git("tag --annotate --message Tampered v1");
    for refspec in ["v1", "HEAD:refs/heads/new", "--force HEAD:main"] {
        shop.pushes(&format!("origin {refspec}")).exits(1).says("says SETTLED");
    }
    assert!(!shop.has_published());

    // A later commit mends it, and neither the checkout nor the tests have a say.
    shop.write("run-tests.sh", "exit 1\n").commit("Mend").git("switch --quiet --orphan bare");
    shop.pushes("origin work").exits(0);
    assert!(shop.has_published());
    shop.sh("git tag blob work:run-tests.sh && git push -q origin blob :work");

    // The commit that a forced push replaces need not be here.
    shop.at("../origin.git").sh("git branch work $(git commit-tree -m Theirs main^{tree})");
    shop.pushes("--force origin work").exits(0);
}

#[test]
fn only_a_push_to_the_stores_remote_publishes() {
    let shop = Sandbox::hooked();
    shop.settled().sh("git init -q --bare ../other.git && git remote add other ../other.git");
    for other in ["other", "../other.git"] {
        shop.pushes(&format!("{other} work:{}", other.len())).exits(0).says("git cadence sync");
    }
    assert!(!shop.has_published() && shop.git("ls-remote other refs/cadence/*").is_empty());

    let refuse = "#!/bin/sh\ncase $1 in refs/cadence/*) exit 1; esac\n";
    shop.executable("../origin.git/hooks/update", refuse)
        .pushes("origin work")
        .exits(0)
        .says("warning")
        .says("not published");
    shop.sh("rm ../origin.git/hooks/update");
    let url = format!("file://{}/../origin.git/", shop.dir.display());
    shop.pushes(&format!("--dry-run {url} work:again")).exits(0).says("Published");
    assert!(shop.has_published());
    shop.pushes("origin work:again").exits(0).omits("Published");
}

#[test]
fn a_push_that_carries_the_store_itself_goes_through() {
    let shop = Sandbox::hooked();
    shop.settled().pushes(&format!("origin work {STORE}")).exits(0).omits("Published");
    assert!(shop.has_published());
}

#[test]
fn an_attached_record_is_read_from_the_commit_and_needs_no_store() {
    let shop = Sandbox::hooked();
    shop.built().ok("settle run --attach");
    shop.commit("Cap").git("clone --quiet --no-local --branch main . ../fork");
    let fork = shop.at("../fork");
    fork.ok("hooks install");
    fork.sh(
        "git branch -q work origin/work && git remote remove origin && git remote add origin ../origin.git",
    );
    fork.pushes("origin work").exits(0).omits("warning");
    shop.pushes("origin work:again").exits(0);
    assert!(!shop.has_published());
}

#[test]
fn every_project_is_checked_from_a_linked_worktree() {
    let shop = Sandbox::hooked();
    shop.git("worktree add --quiet -b both ../linked");
    let (linked, nested) = (shop.at("../linked"), shop.at("../linked/a b"));
    nested.stock().set("project", "ab").commit("Open another shop").settled();
    assert!(linked.note_on("HEAD").starts_with("01-cap/01-01 in a b settled"));
    nested.replace(PLAN, "is 0", "is 1").commit("Tamper");
    linked.pushes("origin both").exits(1).says(&format!("a b/{PLAN}"));
    nested.pushes("origin both~:refs/heads/both").exits(0).says("Published");
    assert!(shop.at("../origin.git").git(&format!("ls-tree -r {STORE}")).contains("projects/ab/records"));
}

#[test]
fn notes_follow_the_stamp() {
    let shop = Sandbox::hooked();
    shop.approved().commit("Plan").work().ok("settle run");
    shop.commit("Cap").commit("Later");
    let noted =
        |shop: &Sandbox| ["HEAD~2", "HEAD~", "HEAD"].map(|commit| shop.note_on(commit).starts_with(NOTE));
    assert_eq!(noted(&shop), [false, true, false]);
    assert!(shop.note_on("HEAD~").contains(&shop.stamp(PLAN)[..12]));

    // This backend runs no post-commit hook.
    shop.sh(
        "git switch -q main && touch other && git add other && git commit -qm Other && git switch -q work",
    );
    shop.sh("git reset -q HEAD~ && git rebase -q --apply main");
    assert_eq!(noted(&shop), [false, false, true]);
    shop.sh("git commit -q --amend -m Reworded && git update-ref -d refs/notes/cadence");
    shop.sh("git switch -q main && git merge -q --no-ff -m Merge work");
    assert!(shop.note_on("work").starts_with(NOTE) && shop.note_on("main").is_empty());

    let derived = shop.git("rev-parse refs/notes/cadence^{tree}");
    shop.git("notes --ref cadence add --message Stray main");
    assert_eq!(shop.json("notes rebuild")["changed"], true);
    assert_eq!(shop.git("rev-parse refs/notes/cadence^{tree}"), derived);
    assert_eq!(shop.json("notes rebuild")["changed"], false);

    shop.git("clone --quiet --no-local . ../full");
    shop.at("../full").ok("notes rebuild").says("lacks the record of 1 stamp");
    shop.git("clone --quiet --no-local --depth 1 . ../shallow");
    shop.at("../shallow").ok("notes rebuild").says("shallow").says("0 notes");
}

#[test]
fn a_hook_that_cannot_work_stops_no_commit() {
    let shop = Sandbox::hooked();
    shop.built().ok("settle run");
    shop.sh("mkdir .git/cadence/notes.lock && git add -A && git commit -qm Cap")
        .says("could not write its notes");

    let path = shop.sh("dirname \"$(command -v git)\"").stdout;
    let editor = shop.env("PATH", &format!("{}:/usr/bin:/bin", path.trim()));
    editor.pushes("origin work").exits(0).says("Published");
    editor.write(".git/cadence/program", "/gone").sh("git commit -q --allow-empty -m More").omits("cadence");
    editor.pushes("origin work").exits(0).says("git-cadence is not on PATH");
}

#[test]
fn other_hooks_keep_working_and_uninstall_leaves_no_trace() {
    let reads_its_name = THEIRS.replace("exit", "[ \"${0##*/}\" = pre-push ] || exit 9\nexit");
    for (set_up, folder, script) in [
        ("true", ".git/hooks", THEIRS),
        ("true", ".git/hooks", &reads_its_name),
        ("git config core.hooksPath tools && printf '# no line end' >> .git/config", "tools", THEIRS),
        ("git config --global core.hooksPath \"$PWD/../shared\"", "../shared", THEIRS),
        ("rm -r .git/hooks && ln -s ../tools .git/hooks", "tools", THEIRS),
    ] {
        let shop = Sandbox::hosted();
        shop.executable(&format!("{folder}/pre-push"), script)
            .executable(&format!("{folder}/commit-msg"), THEIRS);
        shop.commit("Add hooks").sh(&format!("{set_up} && rm -f .git/ran"));
        let before = shop.hook_set_up();
        shop.ok("hooks install");
        shop.ok("hooks install").says("git also runs");
        assert_eq!(shop.git("status --porcelain"), "");

        shop.settled().env("VETO", "3").pushes("origin work work:two").exits(1);
        assert!(!shop.has_published(), "{set_up}: the other hook's veto stands");
        shop.pushes("origin work").exits(0).says("Published");
        assert_eq!(shop.read(".git/ran"), ".git/COMMIT_EDITMSG 0\norigin 2\norigin 1\n", "{set_up}");

        shop.ok("hooks uninstall");
        assert_eq!(shop.hook_set_up(), before, "{set_up}");
        assert_eq!(shop.json("hooks status")["installed"], false);
    }
}

/// Each manager is played by the few file moves that its own installer makes.
#[test]
fn the_hooks_outlast_a_hook_manager_installing_again() {
    let lefthook = format!("{THEIRS}# LEFTHOOK call_lefthook\n");
    let pre_commit =
        THEIRS.replace("exit", "\"$0.legacy\" \"$@\" < /dev/null # File generated by pre-commit\nexit");
    for (script, install) in [
        (
            &lefthook[..],
            "h=.git/hooks/pre-push; [ ! -e $h ] || grep -q LEFTHOOK $h || mv $h $h.old; cp ../hook $h",
        ),
        (
            &pre_commit,
            "h=.git/hooks/pre-push; [ ! -e $h ] || grep -q 'by pre-commit' $h || mv $h $h.legacy; cp ../hook $h",
        ),
        (THEIRS, "mkdir -p .husky/_ && cp ../hook .husky/_/pre-push && git config core.hooksPath .husky/_"),
    ] {
        let shop = Sandbox::hosted();
        shop.executable("../hook", script).sh(install);
        let before = shop.hook_set_up();
        shop.ok("hooks install");
        shop.sh(install);
        shop.commit("Go on").pushes("origin work").exits(0);
        assert_eq!(
            (shop.json("hooks status")["installed"].as_bool(), &shop.read(".git/ran")[..]),
            (Some(true), "origin 1\n")
        );
        shop.ok("hooks uninstall");
        assert_eq!(shop.hook_set_up(), before, "{install}");
    }
}

#[test]
#[ignore = "needs husky, lefthook and pre-commit"]
fn real_hook_managers_work_when_installed_before_and_after_ours() {
    const MARK: &str = "sh -c 'echo ran >> .git/ran; exit ${VETO:-0}'";
    let lefthook = format!("pre-push:\n  commands:\n    mark:\n      run: {MARK}\n");
    let pre_commit = format!(
        "repos:\n- repo: local\n  hooks:\n  - id: mark\n    name: mark\n    language: system\n    \
         entry: {MARK}\n    always_run: true\n    pass_filenames: false\n    stages: [pre-push]\n"
    );

    for (file, config, install) in [
        (".husky/pre-push", MARK, "husky"),
        ("lefthook.yml", &lefthook, "lefthook install"),
        (".pre-commit-config.yaml", &pre_commit, "pre-commit install --hook-type pre-push"),
    ] {
        for order in ["theirs ours", "ours theirs", "theirs ours theirs"] {
            let shop = Sandbox::hosted();
            let shop = shop.env("PRE_COMMIT_HOME", &format!("{}/../cache", shop.dir.display()));
            shop.write(file, config).commit("Adopt a manager");
            for step in order.split(' ') {
                if step == "ours" {
                    shop.ok("hooks install")
                } else {
                    shop.sh(install)
                };
            }
            shop.settled();
            assert!(shop.note_on("HEAD").starts_with(NOTE), "{install}: {order}");
            shop.env("VETO", "1").pushes("origin work").exits(1);
            shop.replace(PLAN, "is 0", "is 1")
                .commit("Tamper")
                .pushes("origin work")
                .exits(1)
                .says("refuses this push");
            shop.sh("git reset -q --hard HEAD~ && rm .git/ran");
            shop.pushes("origin work").exits(0);
            assert!(shop.has_published() && shop.read(".git/ran") == "ran\n", "{install}: {order}");

            shop.ok("hooks uninstall").omits("warning");
            assert_eq!(shop.sh("grep -rl cadence .git/hooks .git/config || true").stdout, "");
            shop.write("more", "").commit("More").pushes("origin work").exits(0);
            assert_eq!(shop.read(".git/ran"), "ran\nran\n", "{install}: {order}");
        }
    }
}

#[test]
fn lines_that_were_added_to_our_hook_are_never_lost() {
    let shop = Sandbox::hooked();
    shop.replace(".git/hooks/pre-push", "#!/bin/sh\n", "#!/bin/sh\nmy-lint\n");
    shop.exits(1, "hooks install").says("somebody has edited it");
    shop.exits(1, "hooks uninstall");
    shop.ok("doctor --fix").says("Could not install");
    assert!(shop.read(".git/hooks/pre-push").contains("my-lint"));
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs_can_be_installed_after_our_hooks_and_both_run() {
    for before in ["git lfs install", "echo '*.bin filter=lfs' >.gitattributes"] {
        let shop = Sandbox::hosted();
        shop.sh(before);
        shop.ok("hooks install");
        shop.sh("git lfs install && git lfs update && git lfs track '*.bin' && echo large >a.bin");
        assert_eq!(shop.json("hooks status")["standing"], "installed");
        shop.commit("Track").git("branch --force main");
        shop.settled().git("push --quiet origin work");
        shop.sh(&format!(
            "git -C ../origin.git rev-parse {STORE} && find ../origin.git/lfs/objects -type f | grep -q ."
        ));
        shop.ok("hooks uninstall");
        assert!(shop.read(".git/hooks/pre-push").contains("git lfs pre-push"));
    }
}
