//! Slices that clones gave one number, under the config that `init` writes.

use crate::support::*;

const UPSTREAM: &str = "verify phase --changed --base origin/main --baseline";

fn hosted() -> Sandbox {
    let shop = Sandbox::hosted();
    shop.set("phaseGuard.collisions", "warn")
        .commit("Allow shared numbers")
        .git("push --quiet origin work:main");
    shop
}

fn test_of(name: &str, token: &str) -> String {
    format!("# {token}\ntest_{name}() {{\n    assert_is \"$(cat src/{name})\" 1\n}}\n")
}

impl Sandbox {
    fn plans(&self, name: &str) -> &Self {
        self.claims(name, &format!("There is {name}"), "").ok("draft approve");
        self
    }

    fn adds(&self, name: &str) -> &Self {
        self.write(&format!("src/{name}"), "1")
            .write(&format!("tests/{name}.sh"), &test_of(name, "01-01/AC-1"))
    }

    fn takes_main(&self) -> &Self {
        self.sh("git fetch -q && git merge -q --no-edit origin/main && git cadence sync").exits(0);
        self
    }

    fn lands(&self) -> &Self {
        self.takes_main().ok(UPSTREAM).says("The verdict is pass");
        self.git("push --quiet origin HEAD:main");
        self
    }
}

#[test]
fn init_lets_a_number_be_shared() {
    let repo = Sandbox::new();
    repo.ok("init");
    repo.ok("config get phaseGuard.collisions").says("warn");
}

#[test]
fn three_clones_land_one_id_and_each_keeps_its_own_tests() {
    let shop = hosted();
    let [a, b, c] = ["tax", "tip", "fee"].map(|name| shop.cloned(name));
    for (clone, name) in [(&a, "tax"), (&b, "tip")] {
        clone.plans(name).adds(name).ok("settle run");
        clone.commit(name);
    }
    c.plans("fee").commit("Plan the fee");
    b.lands();
    a.lands();

    // The others' tests are here now, and have this slice's token.
    c.takes_main().write("src/fee", "1").exits(1, "settle run").says("no test is linked");
    c.adds("fee").ok("settle run");
    assert_eq!(each(&c.json("show")["criteria"][0]["tests"], "name"), ["test_fee"]);
    c.commit("Fee").lands();
    let listed = c.json("promises");
    let tests = listed["promises"].as_array().unwrap().iter().map(|promise| each(&promise["tests"], "name"));
    assert_eq!(Vec::from_iter(tests), [["test_fee"], ["test_tax"], ["test_tip"]]);

    c.sh("rm tests/tax.sh");
    c.exits(1, UPSTREAM).says("01-tax/01-01: 1 criterion no longer holds").says("01-tip/01-01: still holds");
    c.write("tests/tax.sh", &test_of("tax", "01-01/AC-1").replace("test_tax", "test_renamed")).ok(UPSTREAM);
    c.sh("mv tests/tax.sh tests/moved.sh");
    c.exits(1, UPSTREAM).says("01-tax/01-01/AC-1");
    c.replace("tests/moved.sh", "01-01/AC-1", "01-tax/01-01/AC-1").ok(UPSTREAM);

    c.claims("Levy", "A levy", "- replaces: 01-01/AC-1");
    for command in ["draft check", "draft check .cadence/phases/02-levy/02-01-DRAFT.md", "draft approve"] {
        c.exits(1, command).says("could mean 01-fee/01-01/AC-1");
    }
}

#[test]
fn tests_of_one_name_and_one_token_stay_with_their_slices_when_they_move() {
    let shop = hosted();
    let [a, b] = ["tax", "tip"].map(|name| shop.cloned(name));
    for (clone, name) in [(&a, "tax"), (&b, "tip")] {
        clone.plans(name).adds(name).replace(
            &format!("tests/{name}.sh"),
            &format!("test_{name}"),
            "test_amount",
        );
        clone.ok("settle run");
        clone.commit(name);
    }
    a.lands();
    b.lands();
    let files = || {
        let listed = b.json("promises");
        Vec::from_iter(listed["promises"].as_array().unwrap().iter().map(|it| each(&it["tests"], "file")))
    };
    b.git("mv tests/tip.sh tests/a.sh");
    assert_eq!(files(), [["tests/tax.sh"], ["tests/a.sh"]]);
    b.git("mv tests/tax.sh tests/b.sh");
    b.write("tests/b.sh", &format!("# Taxes\n\n{}", b.read("tests/b.sh")));
    assert_eq!(files(), [["tests/b.sh"], ["tests/a.sh"]]);
    b.commit("Move both").ok(UPSTREAM).omits("edits");
    b.git("push --quiet origin HEAD:main");

    b.ok("draft retire 01-tip 01 AC-1 --reason 'No more tips'");
    b.sh("rm tests/a.sh src/tip");
    b.ok(UPSTREAM).says("01-tax/01-01: still holds");
    b.write("src/tax", "2").replace("tests/b.sh", "\" 1", "\" 2");
    b.exits(1, UPSTREAM).says("01-tax/01-01: 1 criterion no longer holds");
}

#[test]
fn a_replacement_stays_with_the_slice_that_it_meant_when_a_namesake_lands() {
    let shop = hosted();
    let [a, b] = ["tax", "tip"].map(|name| shop.cloned(name));
    for (clone, name) in [(&a, "tax"), (&b, "tip")] {
        clone.plans(name).adds(name).ok("settle run");
        clone.commit(name);
    }
    a.lands().claims("Levy", "A levy", "- replaces: 01-01/AC-1").ok("draft approve");
    a.write("src/levy", "1").write("tests/levy.sh", &test_of("levy", "02-01/AC-1")).ok("settle run");
    a.commit("Levy").lands();
    assert_eq!(each(&b.lands().json("promises")["promises"], "phase"), ["01-tip", "02-levy"]);
}

#[test]
fn a_push_shows_the_collision_and_one_path_for_two_plans_is_still_refused() {
    let shop = hosted();
    let [a, b, c] = ["tax", "tip", "again"].map(|name| shop.cloned(name));
    b.plans("tip").adds("tip").ok("settle run");
    c.plans("tax").adds("tax");
    a.plans("tax").adds("tax").ok("settle run");
    a.commit("Tax").lands();
    b.commit("Tip").ok("hooks install");
    b.run("git", "push origin tip").exits(0).says("shares its number with").says("01-tax/01-01");
    c.git("fetch --quiet");
    c.ok("sync");
    c.exits(1, "settle run").says("must move");
}

#[test]
fn renumbered_slices_get_different_numbers_keep_their_attempts_and_leave_no_ghost() {
    let shop = Sandbox::hosted();
    let [a, b, c] = ["tax", "tip", "fee"].map(|name| shop.cloned(name));
    a.plans("tax");
    b.plans("tip").exits(1, "settle run");
    b.adds("tip").replace("tests/tip.sh", "01-01", "01-tip/01-01").ok("settle run");
    c.plans("fee");
    for clone in [&a, &b, &c, &b] {
        clone.ok("sync");
    }
    c.ok("draft renumber").says("to 03-fee/03-01");
    b.ok("draft renumber").says("to 02-tip/02-01");
    assert!(b.read("tests/tip.sh").starts_with("# 02-tip/02-01/AC-1"));
    b.ok("settle run");
    assert_eq!(each(&b.json("show 02-01")["attempts"], "outcome"), ["refused", "settled", "settled"]);
    assert_eq!(b.json("summary verify-all")["checked"], 1);
    b.exits(1, "show 01-tip");
    b.ok("board --out ../site");
    b.sh("ls ../site; cat ../site/slices.html; git cadence retro --json").says("02-tip").omits("01-tip");
}
