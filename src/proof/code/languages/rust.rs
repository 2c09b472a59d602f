//! Rust's functions. One is altered by running its body in a closure, and changing the value by its written type.

use tree_sitter::Node;

use super::rust_values::RustValues;
use super::{CodeSyntax, NO_EFFECT, SWITCH_FOLDER, fitted};
use crate::base::pattern::pattern;
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct RustCode;

fn has_modifier(function: &FunctionNode, word: &str) -> bool {
    let modifiers =
        function.node.children(&mut function.node.walk()).find(|node| node.kind() == "function_modifiers");
    modifiers.is_some_and(|node| function.text(node).contains(word))
}

/// Returns what the function gives when it only has an effect, as a builder's method gives `self`.
fn value_without_effect(function: &FunctionNode) -> Option<&'static str> {
    let Some(written) = function.field("return_type") else { return Some("()") };
    let receiver =
        function.field("parameters").and_then(|list| pattern!(r"^\(\s*(&mut |mut )?self\b").captures(list));
    match (receiver.map(|found| found.get(1).is_some_and(|word| word.as_str() == "&mut ")), written) {
        (_, "()") => Some("()"),
        (Some(true), "&mut Self") | (Some(false), "Self") => Some("self"),
        _ if pattern!(r"^(\w+::)*Result(<\(\)\s*[,>]|$)").is_match(written) => Some("Ok(())"),
        _ => None,
    }
}

/// Returns an expression that turns the function's value, `v`, into a wrong one.
fn wrong_value(function: &FunctionNode, how: Alteration) -> Option<String> {
    let written = function.node.child_by_field_name("return_type")?;
    // A constant function can call no closure, and a closure's type cannot be written with `impl`.
    if has_modifier(function, "const") || function.text(written).contains("impl ") {
        return None;
    }
    let values = RustValues { function: *function, is_first: how == Alteration::Wrong };
    if how == Alteration::Discard { values.empty(written) } else { values.wrong(written, 0) }
}

fn empty_value(function: &FunctionNode) -> Option<String> {
    let empty = value_without_effect(function).map(str::to_owned);
    match function.node.child_by_field_name("return_type") {
        // A constant function cannot call `Default::default`.
        Some(written) if empty.is_none() && !has_modifier(function, "const") => {
            RustValues { function: *function, is_first: true }.empty(written)
        }
        _ => empty,
    }
}

/// Returns the expression that leaves a function before it has done anything, for a skip or a crash.
fn leave(function: &FunctionNode, how: Alteration) -> String {
    match (how, empty_value(function)) {
        (Alteration::Skip, Some(empty)) => format!("return {empty}"),
        _ => "panic!()".to_owned(),
    }
}

/// Returns the code before and after a function's body that puts its value into `v`, however it returns.
fn keeping_the_value(function: &FunctionNode) -> (String, &'static str) {
    let written = function.field("return_type").unwrap_or("()");
    if has_modifier(function, "async") {
        return (format!("let v: {written} = async move "), ".await;");
    }
    // A closure that is known to be called once may return what it borrowed.
    let once = "fn once<R, F: FnOnce() -> R>(body: F) -> R { body() }";
    (format!("{once} let v = once(move || -> {written} "), ");")
}

impl CodeSyntax for RustCode {
    fn is_function(&self, kind: &str) -> bool {
        kind == "function_item"
    }

    fn is_test_code(&self, node: Node, source: &str) -> bool {
        let is_marked = |item: Node| {
            let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
            let mut attributes = before.take_while(|node| node.kind() == "attribute_item" || node.is_extra());
            attributes.any(|node| {
                pattern!(r"^#\[(cfg\((all\()?|(\w+::)*)test\b").is_match(&source[node.byte_range()])
            })
        };
        std::iter::successors(Some(node), Node::parent)
            .filter(|item| item.kind().ends_with("_item") || item.kind() == "use_declaration")
            .any(is_marked)
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        value_without_effect(function).is_none()
    }

    fn describe_wrong_answer(&self, function: &FunctionNode) -> Option<String> {
        if !self.gives_a_value(function) {
            return Some(NO_EFFECT.to_owned());
        }
        wrong_value(function, Alteration::Wrong)?;
        let written = function.field("return_type")?;
        Some(format!(
            "return another `{written}` (a number plus 1, a text with other letters, the opposite boolean)"
        ))
    }

    fn can_be_skipped(&self, function: &FunctionNode) -> bool {
        empty_value(function).is_some()
    }

    fn is_wrong_throughout(&self, function: &FunctionNode) -> bool {
        let values = RustValues { function: *function, is_first: true };
        let written = function.node.child_by_field_name("return_type");
        // What a function does to its arguments stays right.
        wrong_value(function, Alteration::Wrong).is_some()
            && !function.field("parameters").is_some_and(|list| pattern!(r"&('\w+ )?mut ").is_match(list))
            && written.is_some_and(|written| values.changes_every_part(written, 0))
    }

    fn can_fail(&self, function: &FunctionNode) -> bool {
        function.field("return_type").is_some_and(|written| written.contains("Result"))
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        edits.insert(function.node.start_byte(), "#[allow(warnings)] ");
        if matches!(how, Alteration::Skip | Alteration::Crash) {
            edits.surround(function.body, format!("{{ if true {{ {}; }} ", leave(function, how)), " }");
        } else if let Some(wrong) = wrong_value(function, how) {
            let (before, after) = keeping_the_value(function);
            edits.surround(function.body, format!("{{ {before}"), format!("{after} {wrong} }}"));
        }
    }

    fn add_switch(
        &self,
        function: &FunctionNode,
        number: usize,
        folder: &str,
        edits: &mut SourceEdits,
    ) -> bool {
        if has_modifier(function, "const") {
            return false;
        }
        // It all goes on one line, because results and panics are placed by their lines.
        let script = include_str!("../../../../hooks/wrong-answers/switch.rs").lines();
        let script = Vec::from_iter(script.filter(|line| !line.starts_with("//"))).join(" ");
        let script = script.replace(SWITCH_FOLDER, &format!("{folder:?}"));
        let arm = |how: Alteration, code: String| format!("b'{}' => {code}, ", how.letter());
        let exits = [Alteration::Skip, Alteration::Crash].map(|how| arm(how, leave(function, how))).concat();
        let start = format!("{{ {script} match cadence_switch({number}) {{ {exits}_ => {{}} }} ");
        let values = Alteration::OF_THE_VALUE.map(|how| Some(arm(how, wrong_value(function, how)?)));
        let values: String = values.into_iter().flatten().collect();
        edits.insert(function.node.start_byte(), "#[allow(warnings)] ");
        if values.is_empty() || !self.gives_a_value(function) {
            edits.surround(function.body, start, " }");
        } else {
            let (before, after) = keeping_the_value(function);
            let end = format!("{after} match cadence_switch({number}) {{ {values}_ => v }} }}");
            edits.surround(function.body, start + &before, end);
        }
        true
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        // `allow` cannot lift what a crate forbids.
        for found in pattern!(r"#!\[(forbid)\(").captures_iter(&file.text).filter_map(|found| found.get(1)) {
            edits.replacements.push((found.range(), "deny".into()));
        }
    }
}
