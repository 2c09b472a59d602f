//! PHP's functions. One is altered at each of its `return`s.

use super::{CodeSyntax, bare_returns, fitted, returned};
use crate::proof::code::{Alteration, FunctionNode, SourceEdits};

pub struct PhpCode;

/// Returns an empty value that the function's declared type allows.
fn empty_value(function: &FunctionNode) -> &'static str {
    let values = returned(function);
    if !values.is_empty() && values.iter().all(|value| function.text(*value) == "$this") {
        return "$this";
    }
    match function.field("return_type").unwrap_or("?").to_lowercase().as_str() {
        "void" => "",
        "int" | "float" => "0",
        "bool" => "false",
        "string" => "''",
        "array" | "iterable" => "[]",
        "self" | "static" => "$this",
        _ => "null",
    }
}

impl CodeSyntax for PhpCode {
    fn is_function(&self, kind: &str) -> bool {
        ["function_definition", "method_declaration", "anonymous_function"].contains(&kind)
    }

    fn gives_a_value(&self, function: &FunctionNode) -> bool {
        !returned(function).is_empty()
    }

    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits) {
        let Some(how) = fitted(function, how) else { return };
        let (start, empty) = (function.body.start_byte() + 1, empty_value(function));
        let script = include_str!("../../../../hooks/wrong-answers/alter.php").lines().skip(2);
        let (before, after) = match how {
            Alteration::Skip => return edits.insert(start, format!("if (true) return {empty};")),
            Alteration::Crash => return edits.insert(start, "if (true) throw new \\Error('crash');"),
            Alteration::Discard => (" [(".to_owned(), format!("), {empty}][1]")),
            _ => (format!(" {}('{}', (", script.collect::<Vec<_>>().join(" "), how.word()), "))".to_owned()),
        };
        for exit in bare_returns(function) {
            edits.replacements.push((exit.byte_range(), format!("return{before}null{after};")));
        }
        for value in returned(function) {
            // What is yielded may have a key before it.
            let is_yielded = value.kind() == "array_element_initializer";
            let value = if is_yielded {
                value.named_children(&mut value.walk()).last().unwrap_or(value)
            } else {
                value
            };
            edits.surround(value, before.clone(), after.clone());
        }
    }
}
