//! Python's functions. One is altered by a decorator, which leaves its own text as it is.

use tree_sitter::Node;

use super::{CodeSyntax, fitted, returned};
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct PythonCode;

impl CodeSyntax for PythonCode {
    fn is_function(&self, kind: &str) -> bool {
        kind == "function_definition"
    }

    fn is_documentation(&self, node: Node) -> bool {
        node.kind() == "expression_statement" && node.child(0).is_some_and(|only| only.kind() == "string")
    }

    fn indentation<'t>(&self, node: Node, source: &'t str) -> &'t str {
        let start = node.start_byte();
        let before = source.get(start - node.start_position().column..start).unwrap_or_default();
        let mut starting_here =
            std::iter::successors(Some(node), Node::parent).take_while(|each| each.start_byte() == start);
        let is_a_statement = |each: Node| each.parent().is_some_and(|parent| parent.kind() == "block");
        if before.trim().is_empty() && starting_here.any(is_a_statement) { before } else { "" }
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        // A constructor's value is the object that it fills in.
        function.name() == Some("__init__") || returned(function).iter().any(|value| value.kind() != "none")
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        let start = function.node.start_byte();
        let indent =
            function.source[..start].rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        edits.insert(start, format!("@_cadence_alter(\"{}\")\n{indent}", how.word()));
    }

    /// The documentation stays, since its examples may be the tests.
    fn restore(&self, function: &FunctionNode, old_body: &str, edits: &mut SourceEdits) {
        let body = function.body;
        let code = body
            .named_children(&mut body.walk())
            .find(|node| !node.is_extra() && !self.is_documentation(*node));
        edits.replacements.push((code.unwrap_or(body).start_byte()..body.end_byte(), old_body.to_owned()));
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        // Only the module's documentation and its `__future__` imports must come first.
        let root = file.tree.root_node();
        let first = root.named_children(&mut root.walk()).find(|node| {
            !node.is_extra() && !self.is_documentation(*node) && node.kind() != "future_import_statement"
        });
        let at = first.map_or(0, |node| node.start_byte());
        let script = include_str!("../../../../hooks/wrong-answers/alter.py");
        edits.replacements.insert(0, (at..at, format!("{script}\n\n")));
    }
}
