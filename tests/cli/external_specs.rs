//! Slices that are made from the specs of Spec Kit, OpenSpec and Kiro.

use crate::support::*;

const STORIES: &str = "specs/001-cap/spec.md";
const SPEC_KIT: &str = "# Feature Specification: Cap\n\n### User Story 1 - Cap (Priority: P1)\n\n**Acceptance Scenarios**:\n\n\
    1. **Given** a price, **When** 150% is taken off, **Then** it is 0\n\n\
    ### User Story 2 - Tax (Priority: P2)\n\n1. **Given** a price, **When** it is taxed, **Then** it is higher\n";
const TASKS: &str =
    "- [ ] T001 Set up\n- [ ] T002 [US1] Cap it in src/price.sh\n- [ ] T003 [US2] Tax it in src/tax.sh\n";

fn requirement(section: &str, name: &str, scenarios: &[(&str, u32)]) -> String {
    let scenario = |(title, price): &(&str, u32)| {
        format!("#### Scenario: {title}\n- **WHEN** it is taken off\n- **THEN** the price is {price}\n\n")
    };
    format!(
        "## {section} Requirements\n\n### Requirement: {name}\n\n{}",
        String::from_iter(scenarios.iter().map(scenario))
    )
}

fn test(name: &str, share: u32, price: u32) -> String {
    format!("test_{name}() {{\n    assert_is \"$(discounted 1000 {share})\" {price}\n}}\n")
}

#[test]
fn one_story_is_settled_by_its_own_ids_and_ticks_and_an_edit_to_it_is_an_amendment() {
    let shop = Sandbox::shop();
    shop.write("tests/older.sh", &format!("# US1.1 of an older feature\n{}", test("half", 50, 500)))
        .commit("An older test")
        .land();
    shop.write(STORIES, SPEC_KIT).write("specs/001-cap/tasks.md", TASKS);
    shop.ok("draft check specs/001-cap").says("2 criteria, 3 tasks").says("Spec Kit");
    shop.exits(2, "draft new --from specs/001-cap#US3").says("it has US1, US2");
    shop.ok("draft new --from specs/001-cap#US1");
    shop.ok("draft approve");
    let plan = shop.json("draft check")["plan"].clone();
    assert_eq!(
        (each(&plan["tasks"], "id"), &plan["tasks"][0]["files"][0]),
        (vec!["T2".into()], &"src/price.sh".into())
    );

    shop.write("src/price.sh", CAPPED)
        .exits(1, "settle run")
        .says("T2 has no outcome")
        .says("may mean another spec");
    shop.replace("specs/001-cap/tasks.md", "[ ] T002", "[x] T002").replace(
        STORIES,
        "it is higher",
        "it is dearer",
    );
    shop.write("tests/cap.sh", &format!("# US1.1\n{}", test("cap", 150, 0)));
    shop.copy().ok("settle run").says("pass");

    // A new first scenario shifts the position of the old one, which keeps its id in the plan.
    shop.replace(
        STORIES,
        "1. **Given** a price, **When** 150%",
        "1. **Given** a price, **When** 200% is off, **Then** it is 0\n2. **Given** a price, **When** 150%",
    );
    shop.exits(1, "settle run").says("no longer says what was approved").says("+US1.1").says("200% is off");
    shop.ok("status").says("no longer says what was approved");
    shop.exits(1, "draft approve").says("--reason");
    shop.ok("draft approve --reason 'One more case'");
    let criteria = shop.json("draft check")["plan"]["acceptanceCriteria"].clone();
    assert_eq!(
        [each(&criteria, "id"), each(&criteria, "source")],
        [["AC-2", "AC-1"], ["001-cap#US1.1", "001-cap#US1.2"]]
    );
    shop.write(
        "tests/cap.sh",
        &format!("# US1.2\n{}# US1.1\n{}", test("cap", 150, 0), test("double", 200, 0)),
    )
    .ok("settle run");
    assert_eq!(shop.json("show")["amendments"][0]["reason"], "One more case");
    shop.commit("Cap").ok(&format!("{CHECK} --baseline")).says("still holds");
    shop.copy().replace(STORIES, "200%", "300%").exits(1, CHECK).says("no longer says what was approved");

    shop.land().sh("rm tests/cap.sh");
    shop.exits(1, CHECK).says("2 criteria no longer hold");
}

#[test]
fn a_plan_cannot_weaken_what_it_copied() {
    let shop = Sandbox::shop();
    let spec = "### Requirement 1\n\n#### Acceptance Criteria\n\n1. WHEN 150% is off THEN the shop SHALL charge 0\n2. The shop SHALL warn\n";
    shop.write(".kiro/specs/cap/requirements.md", spec).ok("draft new --from .kiro/specs/cap");
    shop.write(
        PLAN,
        shop.read(PLAN).replace("charge 0", "charge something").split("### AC-2").next().unwrap(),
    )
    .ok("draft approve");
    assert_eq!(
        each(&shop.json("draft check")["plan"]["acceptanceCriteria"], "then"),
        ["the shop SHALL charge 0", "The shop SHALL warn"]
    );
    assert_eq!(shop.read(".kiro/specs/cap/requirements.md"), spec);

    shop.write("src/price.sh", CAPPED)
        .write("tests/cap.sh", &format!("# Validates: Requirements 1.1\n{}", test("cap", 150, 0)));
    shop.exits(1, "settle run").says("AC-2: no test is linked").omits("AC-1: no test");
}

#[test]
fn an_openspec_change_adds_replaces_and_retires_through_archiving() {
    let shop = Sandbox::shop();
    let archive = |name: &str, living: &str| {
        shop.sh(&format!("mkdir -p openspec/changes/archive && mv openspec/changes/{name} openspec/changes/archive/2026-01-02-{name}")).exits(0);
        shop.write("openspec/specs/price/spec.md", living);
    };
    let start = |name: &str, delta: &str| {
        shop.write(&format!("openspec/changes/{name}/specs/price/spec.md"), delta)
            .ok(&format!("draft new --from openspec/changes/{name}"));
        shop.ok("draft approve").omits("US1.2");
    };
    let first = [("Too much off", 0), ("Far too much off", 0), ("Just over", 0)];
    start("cap", &requirement("ADDED", "Cap", &first));
    shop.write(
        "tests/cap.sh",
        &[test("too_much_off", 150, 0), test("far_too_much_off", 900, 0), test("just_over", 100, 0)].concat(),
    );
    shop.write("src/price.sh", CAPPED).exits(1, "settle run").says("AC-3: not proven");
    shop.replace("tests/cap.sh", "1000 100", "1000 101");
    archive("cap", &requirement("", "Cap", &first));
    shop.ok("settle run");
    shop.commit("Cap").ok(CHECK).says("still holds");

    shop.land();
    for file in
        ["openspec/specs/price/spec.md", "openspec/changes/archive/2026-01-02-cap/specs/price/spec.md"]
    {
        let edited = shop.copy();
        edited.write(file, &shop.read(file).replacen("price is 0", "price is 9", 1));
        edited
            .ok("prove")
            .says("review (1 flag)")
            .says("rewords 1 criterion")
            .says("landed promise 01-cap/01-01/AC-1");
        edited.write(file, "").ok(CHECK).says("takes away \"Just over\"");
    }
    let second = [("Too much off", 1), ("Far too much off", 0)];
    let renamed =
        "## RENAMED Requirements\n- FROM: `### Requirement: Cap`\n- TO: `### Requirement: Floor`\n\n";
    start("floor", &(renamed.to_owned() + &requirement("MODIFIED", "Floor", &second)));
    shop.write(
        "src/price.sh",
        "discounted() { echo $(($2 > 500 ? 0 : $2 > 100 ? 1 : $1 - $1 * $2 / 100)); }\n",
    );
    shop.write("tests/cap.sh", &[test("too_much_off", 150, 1), test("far_too_much_off", 900, 0)].concat())
        .ok("settle run");
    archive("floor", &requirement("", "Floor", &second));
    shop.commit("Floor").ok(&format!("{CHECK} --baseline")).omits("proof: preserves").omits("landed promise");
    shop.ok("show 02-01").omits("proof: preserves");
    shop.ok("promises --diff main..HEAD")
        .says("0 added, 1 changed, 1 dropped")
        .says("no longer has this scenario");
    let retired = shop.json("log main..HEAD")["retired"].clone();
    assert_eq!(each(&retired, "name"), ["Too much off", "Just over"]);

    assert_eq!(shop.land().json("promises far")["promises"][0]["proof"], "proven");
    start("free", "## REMOVED Requirements\n\n### Requirement: Floor\n**Reason**: Prices may be negative\n");
    shop.sh("rm tests/cap.sh && git checkout -q main~2 -- src/price.sh").exits(0);
    shop.ok("settle run");
    shop.commit("Free").ok(CHECK);
    shop.land().ok("promises").says("Nothing is promised");
    shop.ok("show 02-01").says("retired by 03-free/03-01: Prices may be negative");
}

#[test]
fn a_title_that_two_requirements_share_links_only_with_the_requirements_name() {
    let shop = Sandbox::shop();
    let delta = requirement("ADDED", "Sales", &[("Too much", 0)])
        + &requirement("ADDED", "Coupons", &[("Too much", 0)]);
    shop.write("openspec/changes/cap/specs/price/spec.md", &delta)
        .ok("draft new --from openspec/changes/cap");
    shop.ok("draft approve");
    shop.write("src/price.sh", CAPPED).write("tests/sales.sh", &test("too_much", 150, 0));
    shop.exits(1, "settle run").says("AC-2: tests/sales.sh:1 fits AC-1 too").omits("AC-1: ");
}

#[test]
fn prove_says_which_criteria_of_a_spec_have_no_test() {
    let shop = Sandbox::shop();
    shop.write(STORIES, SPEC_KIT)
        .write("src/price.sh", CAPPED)
        .write("tests/cap.sh", &format!("# US1.1\n{}", test("cap", 150, 0)));
    shop.ok("prove")
        .omits("test_takes_a_share_off")
        .says("adds 2 criteria to a spec, and no test cites 1")
        .says("US2.1 Tax")
        .says("specs/001-cap/spec.md:11");
}

#[test]
fn a_spec_that_the_code_meets_already_is_adopted() {
    let shop = Sandbox::shop();
    shop.write(STORIES, SPEC_KIT)
        .write("src/price.sh", CAPPED)
        .write("tests/cap.sh", &format!("# 001-cap US1.1\n{}", test("cap", 150, 0)));
    shop.commit("Cap").land();
    for command in ["draft new --from specs/001-cap#US1 --template refactor", "draft approve", "settle run"] {
        shop.ok(command);
    }
    shop.commit("Adopt").land().ok("promises").says("never seen to fail").says("test_cap");
}

#[test]
fn the_files_beside_an_openspec_change_are_read_or_explained() {
    let (shop, change) = (Sandbox::shop(), "openspec/changes/cap");
    shop.write(&format!("{change}/specs/price/spec.md"), &requirement("ADDED", "Cap", &[("Too much", 0)]));
    shop.write(&format!("{change}/proposal.md"), "## Why\nPrices go below 0.\n");
    shop.exits(1, &format!("draft check {change}/proposal.md")).says("name its folder, openspec/changes/cap");

    let tasks = format!("{change}/tasks.md");
    shop.write(&tasks, "Cap it.\n").ok(&format!("draft check {change}")).says("no task was read");
    shop.write(
        &tasks,
        "## Phase 1\n\n### Task 1.1: Cap it\n- **File**: `src/price.sh`\n\n### Task 1.2: Test it\n",
    );
    let read = shop.json(&format!("draft check {change}"))["plan"]["tasks"].clone();
    assert_eq!(each(&read, "name"), ["1.1 Cap it", "1.2 Test it"]);
    assert_eq!(read[0]["files"][0], "src/price.sh");
    shop.ok(&format!("draft new --from {change}"));
    shop.ok("draft approve").says("`Scenario: Too much`");
}

#[test]
fn a_worktree_starts_from_a_spec_that_the_integration_branch_has() {
    let (shop, line) = (Sandbox::shop(), "draft new --worktree --from specs/001-cap#US1");
    shop.write(STORIES, SPEC_KIT).exits(1, line).says("commit specs/001-cap#US1 there");
    shop.commit("Specify").git("branch --force main");
    shop.replace(STORIES, "150%", "200%").exits(2, line).says("has other criteria on main");
    assert_eq!(shop.git("worktree list").lines().count(), 1);

    shop.git("checkout --quiet .");
    let made = shop.json(line);
    let apart = shop.at(made["worktree"]["dir"].as_str().unwrap());
    assert!(apart.read(made["path"].as_str().unwrap()).contains("150% is taken off"));
    apart.ok("draft approve");
    shop.fed("draft new --worktree --title Piped --from -", &plan("02-piped", "02-01", "`a`")).exits(0);
    shop.at("../repo.worktrees/02-piped").ok("draft approve");
}
