//! Go's functions. One is altered by naming its results, and changing them in a deferred call.

use serde_json::json;
use tree_sitter::Node;

use super::{CodeSyntax, SWITCH_FOLDER, fitted};
use crate::base::pattern::pattern;
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct GoCode;

/// Returns the type of each result, with its name if it has one.
fn results<'t>(function: &FunctionNode<'t>) -> Vec<(Option<&'t str>, &'t str)> {
    let Some(list) = function.node.child_by_field_name("result") else { return Vec::new() };
    if list.kind() != "parameter_list" {
        return vec![(None, function.text(list))];
    }
    let mut results = Vec::new();
    for group in list.named_children(&mut list.walk()) {
        let Some(kind) = group.child_by_field_name("type").map(|kind| function.text(kind)) else { continue };
        let names: Vec<_> = group.children_by_field_name("name", &mut group.walk()).collect();
        results
            .extend(names.iter().map(|name| (Some(function.text(*name)).filter(|name| *name != "_"), kind)));
        results.extend(names.is_empty().then_some((None, kind)));
    }
    results
}

/// Gives each result a name, and returns the arguments that point to them, each after a comma.
fn name_the_results(function: &FunctionNode, edits: &mut SourceEdits) -> String {
    let (mut declared, mut pointers) = (String::new(), String::new());
    for (index, (name, kind)) in results(function).into_iter().enumerate() {
        let name = name.map_or(format!("cadenceResult{index}"), str::to_owned);
        declared += &format!("{name} {kind}, ");
        pointers += &format!(", &{name}");
    }
    if let Some(list) = function.node.child_by_field_name("result") {
        edits.replacements.push((list.byte_range(), format!("({declared})")));
    }
    pointers
}

/// Returns the statement that alters a function when it comes first in the body.
fn statement(how: Alteration, pointers: &str) -> String {
    match how {
        Alteration::Skip => "return".to_owned(),
        Alteration::Crash => "panic(\"crash\")".to_owned(),
        _ => format!("defer cadenceAlter(\"{}\"{pointers})", how.word()),
    }
}

impl CodeSyntax for GoCode {
    fn is_function(&self, kind: &str) -> bool {
        ["function_declaration", "method_declaration", "func_literal"].contains(&kind)
    }

    fn is_a_plain_doc_comment(&self, comment: Node) -> bool {
        comment.parent().is_some_and(|parent| parent.kind() == "source_file")
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        results(function).iter().any(|(_, kind)| *kind != "error")
    }

    fn can_fail(&self, function: &FunctionNode) -> bool {
        results(function).iter().any(|(_, kind)| *kind == "error")
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        // The body stays, because Go refuses an import that nothing uses.
        let first = format!("if true {{ {} }};", statement(how, &name_the_results(function, edits)));
        edits.insert(function.body.start_byte() + 1, first);
    }

    fn add_switch(
        &self,
        function: &FunctionNode,
        number: usize,
        folder: &str,
        edits: &mut SourceEdits,
    ) -> bool {
        let pointers = name_the_results(function, edits);
        let all = Alteration::OF_THE_VALUE.into_iter().chain([Alteration::Skip, Alteration::Crash]);
        let cases: String =
            all.map(|how| format!("case '{}': {}; ", how.letter(), statement(how, &pointers))).collect();
        edits.insert(function.body.start_byte() + 1, format!("switch cadenceSwitch({number}) {{ {cases}}};"));
        let script = include_str!("../../../../hooks/wrong-answers/switch.go");
        edits
            .added_files
            .insert("cadence_switch.go", script.replace(SWITCH_FOLDER, &json!(folder).to_string()));
        true
    }

    fn restore(&self, function: &FunctionNode, old_body: &str, edits: &mut SourceEdits) {
        let leave = if results(function).is_empty() { "return" } else { "" };
        edits.insert(function.body.start_byte() + 1, format!("if true {{ {old_body}; {leave} }};"));
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        let package =
            pattern!(r"(?m)^\u{feff}?package\s+\w+").find(&file.text).map_or("", |found| found.as_str());
        let script = include_str!("../../../../hooks/wrong-answers/alter.go");
        edits.added_files.insert("cadence_alter.go", script.to_owned());
        for script in edits.added_files.values_mut() {
            *script = script.replacen("package alter", package.trim_start_matches('\u{feff}'), 1);
        }
    }
}
