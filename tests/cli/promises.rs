//! Promises: the living list, and what keeps a change from reversing one.

use crate::support::*;

const TAX: &str = "taxed() { echo $(($1 + $1 / 10)); }\n";
const REVERSED: &str = "discounted() { echo $(($2 > 100 ? 1 : $1 - $1 * $2 / 100)); }\n";

impl Sandbox {
    /// Merges the branch that is checked out into `main`, and starts the branch `next` from there.
    pub fn land(&self) -> &Self {
        self.sh("git branch -f main HEAD && git switch -qC next").exits(0);
        self
    }

    /// Starts a slice of one criterion with no tasks. `fields` are further lines of that criterion.
    pub fn claims(&self, title: &str, words: &str, fields: &str) -> &Self {
        self.fed(&format!("draft new --title '{title}' --from -"), &format!("### AC-1: {words}\n{fields}\n"))
            .exits(0);
        self
    }

    fn reverses_the_cap(&self) -> &Self {
        self.write("src/price.sh", REVERSED).replace("tests/cap.sh", "150)\" 0", "150)\" 1")
    }
}

fn shop_with_a_promise() -> Sandbox {
    let shop = Sandbox::shop();
    shop.settled().land();
    shop
}

#[test]
fn a_criterion_is_listed_once_it_lands_with_its_test_where_it_is_now() {
    let shop = Sandbox::shop();
    shop.ok("promises").says("Nothing is promised yet");
    shop.settled().ok("promises").omits("The discount is capped").says("Left out until merged");
    shop.land().git("mv tests/cap.sh tests/limits.sh");
    let listed = &shop.json("promises")["promises"][0];
    assert_eq!(
        [&listed["area"], &listed["proof"], &listed["tests"][0]["file"]],
        ["src", "proven", "tests/limits.sh"]
    );
    for about in ["src/price.sh", "src", "'DISCOUNT capped'"] {
        shop.ok(&format!("promises {about}")).says("Given a price, when 150% is taken off, then it is 0");
    }
    for about in ["test_cap", "discount 150", "01-01/AC-1"] {
        shop.ok(&format!("promises {about}")).says("The discount is capped");
    }
    for about in ["capped 1", "capped 15", "01-01/AC-10"] {
        shop.ok(&format!("promises {about}")).says("No promise rests on that");
    }
    shop.ok("promises run-tests.sh").omits("capped").says("No promise rests on that");
    shop.ok("promises --format markdown").says("## src").says("### The discount is capped");
    shop.ok("board --out ../site");
    assert!(shop.read("../site/promises.html").contains("tests/limits.sh"));
}

#[test]
fn a_run_judges_the_last_commit() {
    let shop = shop_with_a_promise();
    shop.ok("promises --run").says("1 kept, 0 broken");
    shop.write("src/price.sh", REVERSED)
        .ok("promises --run")
        .says("without the uncommitted changes to src/price.sh");
    shop.commit("Break it")
        .exits(1, "promises --run")
        .says("BROKEN: The discount is capped")
        .says("`test_cap`");
    shop.write("src/price.sh", CAPPED).exits(1, "promises --run");
    shop.sh("rm tests/cap.sh");
    shop.commit("Lose the test").exits(1, "promises --run").says("its tests are gone");
}

#[test]
fn a_clone_without_the_records_says_so() {
    let shop = Sandbox::hosted();
    shop.settled().git("push --quiet origin work:main");
    shop.cloned("other").exits(2, "promises").says("which this clone lacks");
}

#[test]
fn a_promise_cannot_be_reversed_until_it_is_retired() {
    let shop = shop_with_a_promise();
    shop.reverses_the_cap().commit("Charge a cent");
    for command in [CHECK, "prove", "prove --base main"] {
        shop.exits(1, command)
            .says("as it was, fails")
            .says("- replaces: 01-cap/01-01/AC-1")
            .omits("still holds");
    }
    shop.ok("draft retire 01-01 AC-1 --reason 'A cent is charged now'");
    shop.commit("Retire it").ok(CHECK).says("AC-1 is retired");
    shop.land()
        .claims("Tax", "Tax", "- replaces: 01-01/AC-2")
        .exits(1, "draft check")
        .says("no other settled slice");
}

#[test]
fn a_reversal_is_found_in_a_helper_and_after_reopening() {
    let shop = Sandbox::shop();
    shop.approved().write("src/price.sh", CAPPED).write("tests/data/least", "0");
    shop.write("tests/cap.sh", &CAP_TEST.replace("\" 0", "\" \"$(cat tests/data/least)\"")).ok("done T1");
    shop.ok("settle run");
    shop.commit("Cap").land().write("src/price.sh", REVERSED).write("tests/data/least", "1");
    shop.exits(1, CHECK).says("as it was, fails");

    let shop = shop_with_a_promise();
    shop.ok("draft reopen 01-01");
    shop.reverses_the_cap().exits(1, "settle run").says("as it was, fails");
}

#[test]
fn a_change_to_the_code_alone_runs_the_promises_tests() {
    let shop = shop_with_a_promise();
    shop.write("src/other.sh", &REVERSED.replace("discounted", "unused")).ok(CHECK);
    // The function of a file that no slice changed takes the place of the promised one.
    shop.write("src/sale.sh", REVERSED)
        .exits(1, CHECK)
        .says("01-cap/01-01: 1 criterion no longer holds")
        .says("`test_cap`");
}

#[test]
fn a_replacement_retires_the_old_promise_everywhere() {
    let shop = shop_with_a_promise();
    shop.git("tag v1");
    shop.claims("Least price", "A cent is the least price", "").ok("draft approve");
    shop.reverses_the_cap().replace("tests/cap.sh", "01-01/AC-1", "01-01/AC-1 02-01/AC-1");
    shop.exits(1, "settle run").says("landed-criteria").says("as it was, fails");

    let plan = ".cadence/phases/02-least-price/02-01-DRAFT.md";
    shop.write(plan, &(shop.read(plan) + "- replaces: 01-01/AC-2\n"))
        .exits(1, "draft approve")
        .says("no other settled slice has 01-01/AC-2");
    shop.replace(plan, "01-01/AC-2", "01-01/AC-1")
        .ok("draft approve --reason 'It takes the place of the cap'");
    shop.write(
        "tests/cap.sh",
        &CAP_TEST.replace("01-01", "02-01").replace("test_cap", "test_least").replace("\" 0", "\" 1"),
    )
    .ok("settle run");
    shop.commit("Charge a cent").ok(&format!("{CHECK} --baseline")).says("AC-1 replaces 01-01/AC-1");
    shop.land();

    let ended = "retired, and replaced by 02-least-price/02-01/AC-1";
    shop.ok("promises").says("A cent is the least price").omits("The discount is capped");
    shop.ok("promises --diff v1..HEAD").says("0 added, 1 changed, 0 dropped");
    shop.ok("show 01-01").says(ended).omits("test_cap (passed)");
    shop.ok("log").says(ended).says("AC-1 replaces 01-01/AC-1");
    shop.ok("log v1..HEAD --format markdown").says("## Retired").says("The discount is capped");
    shop.ok("why tests/cap.sh").says(ended);
    shop.ok("board --out ../site");
    shop.sh(&format!("grep -q '{ended}' ../site/promises.html && grep -q '{ended}' ../site/slice-01-cap-*"))
        .exits(0);
    let first = shop.git("rev-list --max-parents=0 HEAD");
    shop.ok(&format!("verify phase --changed --base {first} --baseline"));

    shop.git("revert --no-edit HEAD");
    shop.land().ok("promises").says("The discount is capped");
}

#[test]
fn a_replacement_names_the_tests_that_it_releases_and_can_be_reverted() {
    let shop = Sandbox::shop();
    shop.built().write("tests/double.sh", &CAP_TEST.replace("test_cap", "test_double").replace("150", "600"));
    shop.ok("settle run");
    shop.commit("Cap").land();
    let fields = "- replaces: 01-01/AC-1\n- test: tests/cap.sh::test_cap";
    shop.claims("Least price", "A cent is the least price", fields).ok("draft approve");
    shop.reverses_the_cap().replace("tests/double.sh", "600)\" 0", "600)\" 1");
    shop.ok("settle run").says("nothing guards the test `test_double` (tests/double.sh:2) any more");

    shop.commit("Charge a cent").land().git("revert --no-edit HEAD");
    for command in [CHECK, "prove"] {
        assert_eq!(shop.json(command)["verdict"], "review");
    }
    shop.write("src/price.sh", REVERSED).exits(1, CHECK).says("01-cap/01-01: 1 criterion no longer holds");

    // The revert must not bring the promise back with a third answer.
    shop.write("src/price.sh", &REVERSED.replace("? 1 :", "? 2 :"));
    shop.replace("tests/cap.sh", "150)\" 0", "150)\" 2").replace("tests/double.sh", "600)\" 0", "600)\" 2");
    shop.exits(1, CHECK).says("as it was, fails");
}

#[test]
fn many_adopted_tests_are_reported_together() {
    let shop = Sandbox::shop();
    let test = |share| {
        format!("test_off_{share}() {{\n    assert_is \"$(discounted 100 {share})\" {}\n}}\n", 100 - share)
    };
    shop.write("tests/shares.sh", &[1, 2, 3, 4, 5].map(test).concat()).commit("Test more").land();
    for command in ["draft new --from tests/shares.sh", "draft approve"] {
        shop.ok(command);
    }
    shop.ok("settle run").says("AC-1 to AC-5 say `proof: preserves`").omits("AC-3");
    shop.commit("Adopt").ok(&format!("{CHECK} --baseline")).says("AC-1 to AC-5 preserved").omits("AC-3");
    assert_eq!(each(&shop.json(CHECK)["flags"], "kind"), ["preserves"; 5]);
}

#[test]
fn a_test_without_a_token_is_followed_and_stays_guarded_where_it_lands() {
    let shop = Sandbox::shop();
    let test = "test_tenth() {\n    assert_is \"$(taxed 10)\" 11\n}\n";
    shop.write("src/tax.sh", TAX)
        .write("tests/tax.sh", test)
        .write("tests/twin.sh", test)
        .commit("Tax")
        .land();
    for command in ["draft new --from tests/tax.sh", "draft approve", "settle run"] {
        shop.ok(command);
    }
    shop.commit("Adopt").land();
    // An older test of the same name does not stand in for one that is deleted.
    shop.sh("rm tests/tax.sh");
    shop.exits(1, CHECK).says("is an older test of its name");

    shop.sh("git checkout -q tests && git rm -q tests/twin.sh && git mv tests/tax.sh tests/levy.sh").exits(0);
    shop.commit("Move it").ok(CHECK).says("still holds");
    shop.land().replace("tests/levy.sh", "test_tenth", "test_ten_percent").ok(CHECK).says("still holds");
    shop.commit("Rename it")
        .land()
        .ok("promises --run")
        .says("test_ten_percent (tests/levy.sh:1)")
        .says("1 kept");
    shop.copy().write("tests/levy.sh", "").exits(1, CHECK).says("1 criterion no longer holds");
    shop.write("src/tax.sh", &TAX.replace("10", "5")).replace("tests/levy.sh", "11", "12");
    shop.exits(1, CHECK).says("1 criterion no longer holds");
}

#[test]
fn a_range_that_lands_a_criterion_and_retires_it_passes() {
    let shop = Sandbox::shop();
    shop.git("tag v0");
    shop.settled().land().git("tag v1");
    shop.ok("draft retire 01-01 AC-1 --reason 'Sales are over'");
    shop.ok("prove").says("edits only plans").says("AC-1 is retired").omits("nothing has changed");
    shop.sh("rm tests/cap.sh");
    shop.commit("Retire the cap")
        .land()
        .ok("verify phase --changed --base v0")
        .says("AC-1 is retired: Sales are over");
    shop.ok("promises --diff v0..v1").says("1 added");
    shop.ok("promises --diff v1").says("1 dropped").says("retired: Sales are over");
}

#[test]
fn an_agent_is_told_what_rests_on_the_files_of_its_plan() {
    let shop = shop_with_a_promise();
    shop.ok("knowledge add --path src/price.sh --text 'Prices are in cents'");
    shop.ok("knowledge add --path docs --text 'Write in English'");
    shop.ok("draft new 02-tax 01");
    shop.write(
        ".cadence/phases/02-tax/02-01-DRAFT.md",
        &plan("02-tax", "02-01", "`src/**`").replace("The discount is capped", "Tax"),
    );
    for command in ["draft approve", "hook session-start"] {
        shop.ok(command)
            .says("01-cap/01-01/AC-1: The discount is capped")
            .says("Prices are in cents")
            .omits("English");
    }
    for number in 0..12 {
        shop.ok(&format!("knowledge add --path src/price.sh --text '{number} {}'", "ü ".repeat(190)));
    }
    shop.write(".cadence/rules/a.md", &"A rule. ".repeat(700));
    let briefing = shop.json("hook session-start")["context"].as_str().unwrap().to_owned();
    assert!(
        briefing.len() <= 9000
            && briefing.contains("The discount is capped")
            && briefing.contains("knowledge list"),
        "{briefing}"
    );
}

#[test]
fn existing_tests_are_adopted_as_never_seen_to_fail_and_are_then_guarded() {
    let shop = shop_with_a_promise();
    shop.write("src/tax.sh", TAX)
        .write("tests/tax.sh", "test_adds_a_tenth() {\n    assert_is \"$(taxed 10)\" 11\n}\n")
        .commit("Tax")
        .land();
    for command in ["draft new --from tests", "draft approve", "settle run"] {
        shop.ok(command);
    }
    let listed = shop.commit("Adopt").land().json("promises");
    assert_eq!(each(&listed["promises"], "proof"), ["proven", "never-seen-to-fail", "never-seen-to-fail"]);
    shop.ok("promises src/tax.sh").says("adds a tenth").omits("takes a share off");
    shop.ok("promises src").says("adds a tenth");
    shop.exits(1, "draft new --from tests").says("no test to adopt");
    shop.write("src/tax.sh", &TAX.replace("10", "5"))
        .replace("tests/tax.sh", "11", "12")
        .exits(1, CHECK)
        .says("as it was, fails");
}

const PYTHON_SHOP: [(&str, &str); 3] = [
    ("pyproject.toml", "[project]\nname = 'shop'\n[tool.pytest.ini_options]\npythonpath = ['.']\n"),
    ("shop.py", "def price(p, n):\n    return p\n\n\ndef label(p):\n    return ''\n"),
    (".gitignore", "__pycache__/\n"),
];

#[test]
#[ignore = "needs pytest"]
fn a_rename_or_a_move_keeps_a_promise_and_a_reversal_beside_one_does_not() {
    let repo = crate::runners::adopted(&PYTHON_SHOP);
    repo.claims("Totals", "A label shows the price", "\n### AC-2: A total multiplies").ok("draft approve");
    repo.write("shop.py", "def price(p, n):\n    p *= n\n    return p\n\n\ndef label(p):\n    return f'${p}'\n").write(
        "tests/test_shop.py",
        "from shop import label, price\n\n\ndef test_label():  # 01-01/AC-1\n    assert label(1) == '$1'\n\n\n# 01-01/AC-2\ndef test_total():\n    assert price(2, 3) == 6\n",
    );
    repo.ok("settle run");
    repo.commit("Totals").land();
    let why = repo.json("why shop.py:2");
    assert_eq!(
        (each(&why["pinnedBy"], "id"), each(&why["slices"][0]["criteria"], "id")),
        (vec!["AC-2".into()], vec!["AC-2".into(), "AC-1".into()])
    );

    repo.sh("git mv shop.py till.py && git mv tests/test_shop.py tests/test_till.py && perl -pi -e 's/price/total/; s/from shop/from till/' till.py tests/test_till.py");
    repo.ok(CHECK);
    repo.replace("till.py", "*=", "+=").replace("tests/test_till.py", "== 6", "== 5");
    repo.exits(1, CHECK).says("1 criterion no longer holds").says("A total multiplies");
}

const LIMITS_TEST: &str = "from till.money import is_large\n\n\ndef test_is_large():\n    assert is_large(101)\n    assert not is_large(100)\n";

fn till_with_an_adopted_test() -> Sandbox {
    let money = ("till/money.py", "LIMIT = 100\n\n\ndef is_large(value):\n    return value > LIMIT\n");
    let repo = crate::runners::adopted(
        &[&PYTHON_SHOP[..], &[money, ("tests/test_limits.py", LIMITS_TEST)]].concat(),
    );
    for command in ["draft new --from tests", "draft approve", "settle run"] {
        repo.ok(command);
    }
    repo.commit("Adopt").land();
    repo
}

#[test]
#[ignore = "needs pytest"]
fn an_adopted_promise_rests_on_what_its_test_imports() {
    let repo = till_with_an_adopted_test();
    for path in ["till/money.py", "till"] {
        repo.ok(&format!("promises {path}")).says("test_is_large");
    }
    repo.ok("promises shop.py").says("No promise rests on that");
    repo.ok("draft new 02-tax 01");
    repo.write(".cadence/phases/02-tax/02-01-DRAFT.md", &plan("02-tax", "02-01", "`till/money.py`"));
    repo.ok("draft approve").says("01-01/AC-1: is large");
}

#[test]
#[ignore = "needs pytest"]
fn a_test_may_be_renamed_with_the_function_that_it_is_named_after() {
    let repo = till_with_an_adopted_test();
    repo.sh("sed -i 's/is_large/is_big/g' till/money.py tests/test_limits.py").exits(0);
    assert_eq!(repo.json(CHECK)["verdict"], "review");
    repo.replace("tests/test_limits.py", "big():", "big():  # 01-01/AC-1");
    assert_eq!(repo.json(CHECK)["verdict"], "review");
    repo.replace("till/money.py", "> LIMIT", ">= LIMIT").replace("tests/test_limits.py", "not ", "");
    repo.exits(1, CHECK).says("1 criterion no longer holds");
}

#[test]
#[ignore = "needs pytest"]
fn lines_that_a_test_gains_beside_a_move_are_refused_or_named() {
    let repo = till_with_an_adopted_test();
    let (file, moved) = ("tests/test_limits.py", LIMITS_TEST.replace("money", "sums"));
    repo.git("mv till/money.py till/sums.py");
    repo.write(file, &moved).ok(CHECK).omits("the change adds");
    repo.replace("till/sums.py", "100", "500");
    repo.write(file, &moved.replace("():\n", "():\n    import till.sums as m\n    m.LIMIT = 100\n"));
    repo.exits(1, CHECK).says("the test in its place adds `m.LIMIT = 100`");
    repo.write(file, &format!("import till.sums as m\nm.LIMIT = 100\n{moved}"));
    repo.ok(CHECK).says("the change adds `m.LIMIT = 100` in or around it");
}
