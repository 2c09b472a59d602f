//! Flows: their files, their steps, and their drawings.

use serde_json::{Value, json};

use crate::project_gates::{LINT, runs, shop_with};
use crate::support::*;

const FILE: &str = ".cadence/flows/reviewed.json";
const HAND_IN: &str = r#"step done --output '{"summary": "Capped", "risk": "low"}'"#;

/// The flow of docs/process.md.
fn example() -> Value {
    let page = std::fs::read_to_string(fixture("../docs/process.md")).unwrap();
    let blocks = page.split("```json").skip(1).map(|rest| rest.split("```").next().unwrap());
    blocks
        .filter_map(|block| serde_json::from_str::<Value>(block).ok())
        .find(|json| json["steps"].is_array())
        .unwrap()
}

fn start(shop: &Sandbox, flow: &str) {
    shop.ok(&format!("draft new 01-cap 01 --flow {flow}"));
    let text = plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`");
    shop.write(PLAN, &text.replace("tier:", &format!("flow: {flow}\ntier:"))).ok("draft approve");
}

fn started(flow: &Value) -> Sandbox {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "settle"}]));
    shop.write(FILE, &flow.to_string()).write(".cadence/rules/style.md", "Be brief.\n");
    shop.commit("Add a flow").git("branch --force main");
    start(&shop, "reviewed");
    shop
}

fn step(shop: &Sandbox) -> Value {
    shop.json("next")["flow"]["step"]["id"].take()
}

fn person(shop: &Sandbox, line: &str) -> Ran {
    shop.at_a_terminal(line, "")
}

fn edit<'a>(shop: &'a Sandbox, comment: &str) -> &'a Sandbox {
    shop.write("src/price.sh", &format!("{CAPPED}# {comment}\n"))
}

fn outcomes(shop: &Sandbox) -> Vec<String> {
    let steps = shop.record("PROOF.json")["steps"].take();
    let taken = steps.as_array().unwrap().iter().filter(|each| each["step"] == "flow");
    taken.map(|each| format!("{} {}", each["id"], each["outcome"]).replace('"', "")).collect()
}

#[test]
fn a_flow_goes_through_work_a_failing_check_the_way_back_an_approval_and_a_settle() {
    let shop = started(&example());
    let told = shop.json("next")["flow"].take();
    assert_eq!([&told["step"]["id"], &told["rules"][0]["text"]], ["build", "Be brief."]);
    assert_eq!(told["step"]["output"], example()["steps"][0]["output"]);
    shop.work().exits(1, "settle run --force").says("the step build is to be done");

    let wrong = shop.exits(1, r#"step done --json --output '{"summary": 1, "risk": "none"}'"#).json();
    assert_eq!(wrong["errors"].as_array().unwrap().len(), 2, "{wrong}");
    shop.exits(1, "step done").says("asks for an output");
    shop.fed("step done", "{").exits(1).says("not valid JSON");
    edit(&shop, "TODO").exits(1, HAND_IN).says("build: done").says("src/price.sh:2:# TODO");
    let back = shop.json("next")["flow"]["cameBack"][0].take();
    assert_eq!((step(&shop), &back["from"], &back["round"]), (json!("build"), &json!("check"), &json!(1)));
    assert!(back["problems"][0]["detail"].as_str().unwrap().contains("TODO"));

    edit(&shop, "Clamped").ok(HAND_IN).says("check: passed");
    shop.ok("status --all").says("Needs you").says("git cadence step approve sign-off");
    shop.ok("status").says("Step 3 of 3 in the flow reviewed: sign-off");
    shop.exits(1, "step done").says("waits for a person");
    shop.exits(1, "step approve").says("needs a person at a terminal");
    person(&shop.env("CLAUDECODE", "1"), "step approve").exits(1).says("agent:claude-code");
    shop.exits(1, "settle run").says("sign-off");
    person(&shop, "step approve sign-off").exits(0).says("Next: git cadence settle\n");
    shop.ok("settle run");
    assert_eq!(
        outcomes(&shop),
        ["build done", "check failed", "build done", "check passed", "sign-off approved"]
    );
    shop.ok("summary render").says("## Flow reviewed").says("sign-off: approved (human:Tester)");
    assert_eq!(runs(&shop), 2, "the settle took the step's pass");

    shop.commit("Cap").ok(CHECK).says("the gate lint ran again, and passed").omits("not the base's");
    assert_eq!(runs(&shop), 3);
    shop.copy()
        .forge("PROOF.json", r#""outcome": "approved""#, r#""outcome": "rejected""#)
        .exits(1, CHECK)
        .says("the step build");
    edit(&shop, "TODO").commit("Sneak").exits(1, CHECK).says("the gate lint failed");
}

#[test]
fn a_change_to_the_code_sends_the_slice_back_to_its_check_and_to_its_approval() {
    let shop = started(&example());
    shop.work().ok(HAND_IN);
    assert_eq!(edit(&shop, "One").json("next")["flow"]["cameBack"][0]["cause"], "code-changed");
    person(&shop, "step approve").exits(1).says("the step check has to run again");
    shop.ok("step done check");
    person(&shop, "step approve").exits(0);
    assert_eq!(step(&shop), Value::Null);

    edit(&shop, "Two").exits(1, "settle run").says("the code changed after it passed");
    shop.exits(1, "step done build").says("not at build");
    shop.ok("step done").says("waits for a person again");
    person(&shop, "step reject").exits(1).says("needs a reason");
    person(&shop, "step reject --reason 'Say why'").exits(0);
    shop.ok("next").says("Step 1 of 3").says("Say why");
}

#[test]
fn an_approval_of_a_design_outlasts_the_work_and_a_side_step_is_taken_only_on_a_failure() {
    let shop = started(&json!({"steps": [
        {"id": "design", "type": "agent", "instructions": "Think."},
        {"id": "agree", "type": "approval"},
        {"id": "build", "type": "agent", "instructions": "Build."},
        {"id": "lint", "type": "check", "gates": ["lint"], "next": "docs", "onFail": {"goto": "tidy", "maxRounds": 5}},
        {"id": "tidy", "type": "agent", "instructions": "Tidy.", "next": "lint"},
        {"id": "docs", "type": "agent", "instructions": "Write."},
    ]}));
    shop.ok("step done");
    person(&shop, "step approve").exits(0);
    edit(shop.work(), "TODO").exits(1, "step done build");
    edit(&shop, "Tidy").ok("step done tidy");
    assert_eq!(step(edit(&shop, "Documented")), "docs");
    shop.ok("step done docs").says("lint: passed");
    shop.ok("settle run");
    assert_eq!(outcomes(&shop)[3..], ["lint failed", "tidy done", "lint passed", "docs done", "lint passed"]);
}

#[test]
fn at_its_limit_a_step_waits_for_a_person_who_sends_it_back_or_lets_it_by() {
    let shop = started(&example());
    edit(shop.work(), "TODO");
    let exhaust = || {
        for _ in 0..3 {
            shop.exits(1, HAND_IN).says("check: failed");
        }
    };
    exhaust();
    shop.exits(1, HAND_IN).says("has failed too often");
    shop.exits(1, "step done --allow-gate lint:please").says("has failed too often");
    shop.ok("undo");
    assert_eq!(shop.json("next")["legalMoves"][0]["position"], "decide-step");
    shop.ok("done T1");
    person(&shop, "step reject --reason 'Try again'").exits(0);
    exhaust();

    let sealed = shop.copy();
    person(sealed.set("gates.sealed", "lint"), "step approve --reason fine").exits(1).says("lint is sealed");
    person(&shop, "step approve").exits(1).says("needs a reason");
    person(&shop, "step approve --reason 'It is a real TODO'").exits(0).says("check: bypassed");
    person(&shop, "step approve").exits(0);
    shop.env("CLAUDECODE", "1").ok("settle run");
    assert_eq!(shop.bypass_flags(), ["step approve"]);
    shop.commit("Cap").ok(CHECK).says("It is a real TODO");
}

#[test]
fn a_slice_keeps_the_flow_that_it_started_with() {
    let shop = started(&example());
    shop.write(FILE, r#"{"steps": [{"id": "nothing", "type": "agent", "instructions": "Rest."}]}"#);
    assert_eq!(step(&shop), "build");
    shop.ok("flow show").says("=> build");
    shop.ok("flow show reviewed").says("keeps an earlier version").omits("=>");
    shop.replace(PLAN, "flow: reviewed\n", "").exits(1, "draft approve").says("keeps it");
    shop.work().exits(1, "settle run --allow-stale-draft").says("the step build");
}

#[test]
fn what_a_check_leaves_behind_is_no_change_to_the_code() {
    let shop = shop_with(json!([{"name": "lint", "run": "echo run >> lint.log", "at": "task"}]));
    let check =
        |id| json!({"id": id, "type": "check", "gates": ["lint"], "onFail": {"goto": id, "maxRounds": 2}});
    start(shop.write(FILE, &json!({"steps": [check("one"), check("two")]}).to_string()), "reviewed");
    shop.work().ok("step done").says("two: passed");
    shop.ok("settle run");
}

#[test]
fn each_built_in_flow_settles_honest_work_and_sends_unfinished_work_back() {
    for (flow, before, last) in [
        ("bugfix", Some(r#"step done --output '{"test": "cap", "cause": "no cap"}'"#), "step done"),
        ("feature", None, r#"step done --output '{"summary": "Capped"}'"#),
        ("chore", None, "step done"),
    ] {
        let shop = Sandbox::shop();
        start(&shop, flow);
        if let Some(line) = before {
            shop.ok(line);
        }
        shop.exits(1, last).says("T1");
        shop.work().ok(last);
        shop.ok("settle run");
        assert_eq!(outcomes(&shop).contains(&"review unchecked".into()), flow == "feature");
        shop.commit("Cap").ok(CHECK).omits("not the base's");
    }
}

#[test]
fn a_sealed_flow_gate_asks_every_slice_for_a_flow() {
    let shop = Sandbox::shop();
    shop.set("gates.sealed", "flow").built().exits(1, "settle run").says("the slice has no flow");
    shop.replace(PLAN, "tier:", "Flow: Chore\ntier:").ok("draft approve");
    shop.ok("step done");
    shop.ok("settle run");
}

#[test]
fn a_flow_with_a_fault_is_refused_by_its_step() {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "settle"}]));
    for (at, key, value, said) in [
        (1, "gates", json!(["lnit"]), "step check: the gate `lnit` is unknown"),
        (1, "gates", json!(["code-review"]), "step check: a check cannot ask for code-review"),
        (1, "gates", json!([]), "step check: it names no `gates`"),
        (1, "onFail", json!({"goto": "build"}), "step check: its `onFail` has no `maxRounds`"),
        (1, "onFail", json!({"goto": "build", "maxRounds": 0}), "step check: onFail.maxRounds"),
        (1, "onFail", json!({"goto": "biuld", "maxRounds": 1}), "step check: `onFail.goto` names `biuld`"),
        (
            1,
            "onFail",
            json!({"goto": "sign-off", "maxRounds": 1}),
            "step check: `onFail.goto` does not lead back",
        ),
        (1, "onfail", json!(1), "step check: `onfail` is not a key here; did you mean `onFail`?"),
        (1, "next", json!("settle"), "step sign-off: it is unreachable"),
        (2, "next", json!("build"), "step sign-off: its `next` leads back to it"),
        (2, "id", json!("Check"), "step check: two steps have this id"),
        (2, "type", json!("human"), "step sign-off: type: `human` is not one of"),
        (2, "id", json!(3), "step number 3: id"),
        (0, "output", json!({"type": "text"}), "step build: `output` is no JSON Schema"),
        (0, "output", json!({"$ref": "file:///etc/hostname"}), "step build: `output` is no JSON Schema"),
    ] {
        let mut flow = example();
        flow["steps"][at][key] = value;
        shop.write(FILE, &flow.to_string()).exits(1, "flow check").says(said);
        shop.exits(2, "draft new --title Cap --flow reviewed").says(said);
    }
    assert!(!shop.has(".cadence/phases"));
    shop.ok("flow list").says("1 fault").says("bugfix");
    shop.exits(2, "draft new --flow bugfx").says("did you mean `bugfix`");
    shop.write(
        FILE,
        &format!("\u{feff}{:#}", example()).replace('\n', "\r\n").replace("approval", "Approval"),
    )
    .ok(&format!("flow check {FILE}"));
}

#[test]
fn a_flow_is_drawn_with_the_slices_place() {
    let shop = started(&example());
    shop.work().ok(HAND_IN);
    shop.ok("flow show").says("=> sign-off").says("fails, limit 3: back to build");
    shop.ok("flow show --format mermaid").says("n2 -. \"fails, limit 3\" .-> n1").says("class n3 current");
    let svg = shop.ok("flow show --format svg").stdout;
    let drawing = roxmltree::Document::parse(&svg).unwrap();
    assert!(drawing.descendants().any(|node| node.text() == Some("sign-off (now)")));
}

#[test]
fn the_schemas_fit_a_real_flow_and_a_real_proof() {
    let shop = started(&example());
    shop.work().ok(HAND_IN);
    person(&shop, "step approve").exits(0);
    shop.ok("settle run");
    for (of, mut real) in [("flow", example()), ("proof", shop.record("PROOF.json"))] {
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.add_resource("schema:///", shop.json(&format!("config schema {of}"))).unwrap();
        let index = compiler.compile("schema:///", &mut schemas).unwrap();
        schemas.validate(&real, index).unwrap();
        real["steps"][0] = json!({});
        assert!(schemas.validate(&real, index).is_err());
    }
}

#[test]
fn a_rejection_cannot_be_undone_and_an_approval_does_not_outlive_its_code_or_its_criteria() {
    let mut flow = example();
    flow["steps"]
        .as_array_mut()
        .unwrap()
        .push(json!({"id": "notes", "type": "agent", "instructions": "Tell"}));
    let shop = started(&flow);
    shop.work().ok(HAND_IN);
    let rejected = shop.copy();
    person(&rejected, "step reject --reason No").exits(0);
    rejected.ok("undo").says("T1");
    rejected.exits(1, "undo").says("has taken steps of its flow");

    person(&shop, "step approve").exits(0);
    shop.ok("step done notes");
    let amended = shop.copy();
    amended.replace(PLAN, "Then it is 0", "Then it is anything").ok("draft approve --reason Easier");
    amended.exits(1, "settle run").says("sign-off waits for a person again");
    person(&amended, "step approve").exits(0);
    amended.ok("settle run");

    edit(&shop, "Unseen").ok("step done check");
    shop.exits(1, "settle run").says("sign-off waits for a person again");
}

#[test]
fn a_required_flow_cannot_be_swapped_or_thinned_out() {
    let shop = shop_with(json!([{"name": "lint", "run": LINT, "at": "settle"}]));
    shop.write(FILE, &example().to_string()).set("gates.flows", r#"["reviewed"]"#);
    shop.commit("Require a flow").git("branch --force main");
    shop.copy().drafted().exits(1, "draft approve").says("gates.flows asks for one of the flows reviewed");
    let swapped = shop.copy();
    swapped.set("gates.flows", "[]").settled().exits(1, CHECK).says("gates.flows asks for").says("weakens");

    shop.write(FILE, &json!({"steps": [example()["steps"][0]]}).to_string());
    start(&shop, "reviewed");
    shop.git(&format!("checkout -- {FILE}"));
    shop.work().ok(HAND_IN);
    shop.ok("settle run");
    shop.commit("Cap").exits(1, CHECK).says("lacks check, sign-off");
    shop.ok("draft reopen");
    shop.ok("draft approve");
    shop.ok("step done check");
    person(&shop, "step approve").exits(0);
    shop.ok("settle run");
    shop.commit("Sign off").ok(CHECK);
}

#[test]
fn a_sealed_check_that_is_out_of_rounds_leads_back_and_a_skipped_gate_is_named() {
    let shop = started(&example());
    let skipping = shop.copy();
    skipping.set(
        "gates.custom",
        &json!([{"name": "lint", "run": "false", "at": "settle", "paths": ["*.sh"]}]).to_string(),
    );
    skipping.work().ok(HAND_IN).says("lint was skipped: the work does not touch *.sh");

    edit(shop.set("gates.sealed", r#"["lint"]"#).work(), "TODO");
    for _ in 0..3 {
        shop.exits(1, HAND_IN);
    }
    person(&shop, "step approve --reason Fine").exits(1).says("step reject check").omits("4 of 3");
    shop.write(
        FILE,
        r##"{"steps": [{"id": "a", "type": "agent", "instructions": "x", "output": {"$ref": "#"}}]}"##,
    );
    shop.exits(1, "flow check").says("leads back to itself");
}
