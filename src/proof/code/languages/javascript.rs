//! The functions of JavaScript and TypeScript. One is altered at each of its `return`s.

use tree_sitter::Node;

use super::{CodeSyntax, bare_returns, fitted, returned};
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct JavaScriptCode;

/// An expression for `undefined` whose type is `any`, so that the types which other files infer still fit.
const NOTHING: &str = "Object().nothing";

impl CodeSyntax for JavaScriptCode {
    fn is_function(&self, kind: &str) -> bool {
        kind.starts_with("generator_function")
            || ["function_declaration", "function_expression", "arrow_function", "method_definition"]
                .contains(&kind)
    }

    fn is_test_code(&self, node: Node, source: &str) -> bool {
        let mut around = std::iter::successors(node.parent(), Node::parent);
        around.any(|outer| {
            outer
                .child_by_field_name("condition")
                .is_some_and(|test| source[test.byte_range()].contains("import.meta.vitest"))
        })
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        function.body.kind() != "statement_block" || !returned(function).is_empty()
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        let (body, is_block) = (function.body, function.body.kind() == "statement_block");
        let call = format!(" cadenceAlter('{}', (", how.word());
        match how {
            Alteration::Crash if is_block => {
                edits.insert(body.start_byte() + 1, "if (Object) throw new Error('crash');")
            }
            Alteration::Crash => edits.surround(body, format!("({NOTHING}.crash, "), ")"),
            Alteration::Skip if is_block => {
                // A derived class's constructor must not return before it has called its parent's.
                let parent_call = body
                    .named_children(&mut body.walk())
                    .find(|each| function.text(*each).starts_with("super("));
                let at = parent_call.map_or(body.start_byte() + 1, |call| call.end_byte());
                edits.insert(at, format!(";if (Object) return {NOTHING};"));
            }
            Alteration::Skip => edits.surround(body, format!("Object ? {NOTHING} : ("), ")"),
            _ if is_block => {
                for value in returned(function) {
                    edits.surround(value, call.clone(), "))");
                }
                let nothing = format!("return{call}{NOTHING}));");
                edits
                    .replacements
                    .extend(bare_returns(function).iter().map(|exit| (exit.byte_range(), nothing.clone())));
                // Reaching the end of the body is an answer too.
                let mut end = format!(";{nothing}");
                if how == Alteration::Wrong {
                    edits.insert(body.start_byte() + 1, "try {");
                    end += &format!("}} catch (error) {{ return {NOTHING}; }}");
                }
                edits.insert(body.end_byte() - 1, end);
            }
            _ => edits.surround(body, call, "))"),
        }
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        let after_shebang =
            if file.text.starts_with("#!") { file.text.find('\n').map_or(0, |end| end + 1) } else { 0 };
        // The added code is not the project's, so its linter and type checker must not stop the run.
        edits
            .replacements
            .insert(0, (after_shebang..after_shebang, "/* eslint-disable */\n// @ts-nocheck\n".into()));
        edits.insert(file.text.len(), include_str!("../../../../hooks/wrong-answers/alter.js"));
    }
}
