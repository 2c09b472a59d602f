//! Java's methods. One is altered at each of its `return`s.

use super::{ANOTHER_VALUE, CodeSyntax, HELPER, NO_EFFECT, add_helper_class, fitted, returned_past_closures};
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct JavaCode;

fn primitive_type<'t>(function: &FunctionNode<'t>) -> Option<&'t str> {
    let written = function.node.child_by_field_name("type")?;
    ["integral_type", "floating_point_type", "boolean_type"]
        .contains(&written.kind())
        .then(|| function.text(written))
}

impl CodeSyntax for JavaCode {
    fn is_function(&self, kind: &str) -> bool {
        ["method_declaration", "constructor_declaration"].contains(&kind)
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        function.field("type").is_some_and(|written| written != "void")
    }

    /// A constructor that left early would leave its final fields unset, which does not compile.
    fn describe_wrong_answer(&self, function: &FunctionNode) -> Option<String> {
        function
            .field("type")
            .map(|written| if written == "void" { NO_EFFECT } else { ANOTHER_VALUE }.to_owned())
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        let parent_call =
            function.body.named_child(0).filter(|first| first.kind() == "explicit_constructor_invocation");
        let start = parent_call.map_or(function.body.start_byte() + 1, |call| call.end_byte());
        let empty = match primitive_type(function) {
            Some("boolean") => "false".to_owned(),
            Some(number) => format!("({number}) 0"),
            None if self.gives_a_value(function) => "null".to_owned(),
            None => String::new(),
        };
        // A constant that `return` would narrow by itself is not narrowed as an argument.
        let cast = primitive_type(function).map(|written| format!("({written}) ")).unwrap_or_default();
        let (before, after) = match how {
            Alteration::Crash => return edits.insert(start, "if (true) throw new Error(\"crash\");"),
            Alteration::Skip if function.field("type").is_none() => return,
            Alteration::Skip => return edits.insert(start, format!("if (true) return {empty};")),
            Alteration::Discard => (format!(" {HELPER}.discard({cast}("), format!("), {empty})")),
            _ => (format!(" {HELPER}.alter(\"{}\", {cast}(", how.word()), "))".to_owned()),
        };
        for value in returned_past_closures(function) {
            edits.surround(value, before.clone(), after.clone());
        }
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        add_helper_class(file, include_str!("../../../../hooks/wrong-answers/Alter.java"), edits);
    }
}
