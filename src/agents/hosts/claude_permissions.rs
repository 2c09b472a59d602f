//! The rules with which Claude Code runs the loop's everyday commands without asking. Approving and bypassing
//! are not among them.

use serde_json::{Value, json};

use super::settings::SettingsObject;

/// The commands that are allowed with any arguments.
#[rustfmt::skip]
const WITH_ARGUMENTS: [&str; 24] = [
    "status", "next", "progress", "promises", "show", "log", "why", "draft new", "draft check", "done", "block",
    "needs-context", "ask", "wait", "verify coverage", "build task", "answer", "explain", "handoff", "resume",
    "draft add-ac", "draft add-task", "draft set-objective", "draft reopen",
];
/// The commands that are allowed only as they stand, since their flags can bypass a gate or name a program.
const AS_THEY_STAND: [&str; 5] = ["prove", "prove --json", "settle", "settle run", "settle run --auto"];
/// The flags that are asked about wherever they stand. Such a rule wins over one that allows.
const ASKED_FLAGS: [&str; 2] = ["--allow", "--force"];
/// The rule that earlier versions wrote for bypasses, which misses `--allow GATE`.
const SUPERSEDED_RULE: &str = "Bash(git cadence * --allow-*)";

fn rule(words: &str) -> Value {
    json!(format!("Bash(git cadence {words})"))
}

fn asking_about(flag: &str) -> Value {
    rule(&format!("* {flag}*"))
}

fn rules() -> [(&'static str, Vec<Value>); 2] {
    let allowed =
        WITH_ARGUMENTS.iter().map(|words| rule(&format!("{words} *"))).chain(AS_THEY_STAND.map(rule));
    [("allow", allowed.collect()), ("ask", ASKED_FLAGS.map(asking_about).into())]
}

pub fn add(file: &mut SettingsObject) -> Result<(), String> {
    let lists = file.entry("permissions").or_insert(json!({}));
    let lists = lists.as_object_mut().ok_or("`permissions` must be an object")?;
    for (name, mut ours) in rules() {
        let list = lists.entry(name).or_insert(json!([]));
        let list = list.as_array_mut().ok_or(format!("`permissions.{name}` must be a list"))?;
        if name == "ask" {
            list.retain(|rule| rule != SUPERSEDED_RULE);
        }
        ours.retain(|rule| !list.contains(rule));
        list.extend(ours);
    }
    Ok(())
}

/// Removes the rules, if they are all there. A few of them alone are the user's own.
pub fn remove(file: &mut SettingsObject) -> Result<(), String> {
    let has = |name: &str, rule: &Value| {
        let list = file.get("permissions").and_then(|lists| lists[name].as_array());
        list.is_some_and(|list| list.contains(rule))
    };
    let (current, superseded) = (asking_about(ASKED_FLAGS[0]), json!(SUPERSEDED_RULE));
    let is_complete = rules().iter().all(|(name, ours)| {
        ours.iter().all(|rule| has(name, rule) || *rule == current && has(name, &superseded))
    });
    // Adding checks the shape of the settings, and replaces the superseded rule.
    let mut with_ours = file.clone();
    add(&mut with_ours)?;
    if is_complete {
        *file = with_ours;
    }
    if is_complete && let Some(lists) = file.get_mut("permissions").and_then(Value::as_object_mut) {
        for (name, ours) in rules() {
            if let Some(list) = lists.get_mut(name).and_then(Value::as_array_mut) {
                list.retain(|rule| !ours.contains(rule));
                if list.is_empty() {
                    lists.shift_remove(name);
                }
            }
        }
        if lists.is_empty() {
            file.shift_remove("permissions");
        }
    }
    Ok(())
}
