//! The methods and properties of C#. One is altered at each of its `return`s.

use tree_sitter::Node;

use super::{ANOTHER_VALUE, CodeSyntax, HELPER, NO_EFFECT, add_helper_class, fitted, returned_past_closures};
use crate::base::pattern::pattern;
use crate::proof::code::{Alteration, ChangedSource, FunctionNode, SourceEdits};

pub struct CSharpCode;

/// The type of the value that a function's `return`s give, if they give one.
fn value_type<'t>(function: &FunctionNode<'t>) -> Option<&'t str> {
    let heading = &function.source[function.node.start_byte()..function.body.start_byte()];
    let written = match function.field("name") {
        Some("get") => function.text(function.node.parent()?.parent()?.child_by_field_name("type")?),
        _ => function.field("returns").or(function.field("type"))?,
    };
    if pattern!(r"\basync\b").is_match(heading) {
        return written.split_once('<')?.1.strip_suffix('>');
    }
    (written != "void").then_some(written)
}

/// Whether the compiler would refuse a function that leaves early, or whose value passes through a generic method.
fn is_restricted(function: &FunctionNode) -> bool {
    function.node.kind() == "constructor_declaration"
        || function.own_nodes().iter().any(|node| node.kind() == "yield_statement")
        || value_type(function).is_some_and(|written| pattern!(r"^ref |Span<|\*").is_match(written))
}

impl CodeSyntax for CSharpCode {
    fn is_function(&self, kind: &str) -> bool {
        ["method", "constructor", "accessor", "property", "operator"]
            .contains(&kind.trim_end_matches("_declaration"))
            && kind.ends_with("_declaration")
            || kind == "local_function_statement"
    }

    fn body_of<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        let of_a_property = || {
            function.child_by_field_name("value").filter(|value| value.kind() == "arrow_expression_clause")
        };
        function.child_by_field_name("body").or_else(of_a_property)
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        value_type(function).is_some()
    }

    fn describe_wrong_answer(&self, function: &FunctionNode) -> Option<String> {
        (!is_restricted(function))
            .then(|| if self.gives_a_value(function) { ANOTHER_VALUE } else { NO_EFFECT }.to_owned())
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) =
            fitted(function, how).filter(|how| *how == Alteration::Crash || !is_restricted(function))
        else {
            return;
        };
        let (body, written) = (function.body, value_type(function));
        let expression = (body.kind() == "arrow_expression_clause").then(|| body.named_child(0)).flatten();
        let must_set_outputs =
            function.field("parameters").is_some_and(|list| pattern!(r"\bout ").is_match(list));
        let (crash, start) = ("throw new System.Exception(\"crash\")", body.start_byte() + 1);
        match (how, expression) {
            (Alteration::Crash | Alteration::Skip, Some(expression)) => {
                let empty = written
                    .map_or("System.GC.KeepAlive(null)".to_owned(), |written| format!("default({written})"));
                let is_a_crash = how == Alteration::Crash || must_set_outputs;
                edits
                    .replacements
                    .push((expression.byte_range(), if is_a_crash { crash.to_owned() } else { empty }));
            }
            (Alteration::Skip, None) if !must_set_outputs => {
                let empty = written.map(|written| format!(" default({written})")).unwrap_or_default();
                edits.insert(start, format!("if (true) return{empty};"));
            }
            (Alteration::Crash | Alteration::Skip, None) => {
                edits.insert(start, format!("if (true) {crash};"))
            }
            _ => {
                let call = format!(" {HELPER}.Alter<{}>(\"{}\", ", written.unwrap_or_default(), how.word());
                let values = expression
                    .map_or_else(|| returned_past_closures(function), |expression| vec![expression]);
                for value in values.into_iter().filter(|value| value.kind() != "throw_expression") {
                    edits.surround(value, call.clone(), ")");
                }
            }
        }
    }

    fn add_support(&self, file: &ChangedSource, edits: &mut SourceEdits) {
        // Many projects take a warning, such as one about unreachable code, for an error.
        let start = file.text.len() - file.text.trim_start_matches('\u{feff}').len();
        edits.replacements.insert(0, (start..start, "#pragma warning disable\n".into()));
        add_helper_class(file, include_str!("../../../../hooks/wrong-answers/Alter.cs"), edits);
    }
}
