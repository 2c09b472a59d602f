//! Ruby's methods. One is altered by running its body in a lambda, out of which its `return`s lead.

use super::{CodeSyntax, fitted};
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct RubyCode;

/// Where a method's `end` stands. A heredoc's text may lie between its body and that.
fn closing_word(function: &FunctionNode) -> Option<usize> {
    let last = function.node.children(&mut function.node.walk()).last()?;
    (last.kind() == "end").then(|| last.start_byte())
}

impl CodeSyntax for RubyCode {
    fn is_function(&self, kind: &str) -> bool {
        ["method", "singleton_method"].contains(&kind)
    }

    /// Every method gives its last value, and Ruby itself drops that of these.
    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        let name = function.node.child_by_field_name("name");
        name.is_some_and(|name| {
            name.kind() != "setter"
                && !["initialize", "[]=", "included", "extended", "inherited", "prepended"]
                    .contains(&function.text(name))
        })
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        let (start, end) = (function.body.start_byte(), closing_word(function));
        let first = match how {
            Alteration::Skip => "return nil if ::Object; ",
            Alteration::Crash => "::Kernel.raise 'crash' if ::Object; ",
            _ => "",
        };
        // These stand outside the lambda, since the method's `ensure` clause is inside it and must not run.
        let call = if first.is_empty() {
            format!("::CadenceAlter.call('{}', ", how.word())
        } else {
            format!("({first}")
        };
        edits.insert(start, format!("{call}-> do "));
        edits.insert(
            end.unwrap_or(function.body.end_byte()),
            if end.is_some() { "end.call); " } else { " end.call)" },
        );
    }

    fn restore(&self, function: &FunctionNode, old_body: &str, edits: &mut SourceEdits) {
        let whole = function.body.start_byte()..closing_word(function).unwrap_or(function.body.end_byte());
        edits.replacements.push((whole, format!("{old_body}\n")));
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        // Comments such as `frozen_string_literal` count only before any code.
        let root = file.tree.root_node();
        let at = root
            .named_children(&mut root.walk())
            .find(|node| !node.is_extra())
            .map_or(0, |node| node.start_byte());
        edits
            .replacements
            .insert(0, (at..at, include_str!("../../../../hooks/wrong-answers/alter.rb").into()));
    }
}
