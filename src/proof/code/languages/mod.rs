//! What each parsed language's functions look like, and how one is altered.

mod csharp;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;
mod rust_values;

use tree_sitter::Node;

use super::{Alteration, ChangedSource, FunctionNode, SourceEdits};
use crate::proof::link::Language;

const ANOTHER_VALUE: &str = "return another value of the same type (a number plus 1, a text with other letters, the opposite boolean)";
const NO_EFFECT: &str = "do nothing at all";

/// The functions of one language's product code.
pub(super) trait CodeSyntax: Sync {
    /// Whether nodes of this kind are functions, closures included.
    fn is_function(&self, kind: &str) -> bool;

    /// The body of a function, unless it is only declared.
    fn body_of<'t>(&self, function: Node<'t>) -> Option<Node<'t>> {
        function.child_by_field_name("body")
    }

    /// Whether a node of a product file exists only for tests.
    fn is_test_code(&self, _node: Node, _source: &str) -> bool {
        false
    }

    /// Whether a node is documentation that the grammar does not take for a comment.
    fn is_documentation(&self, _node: Node) -> bool {
        false
    }

    /// Whether a comment with no special mark is documentation because of where it stands.
    fn is_a_plain_doc_comment(&self, _comment: Node) -> bool {
        false
    }

    /// The indentation before a node that starts a statement, in a language where that has a meaning.
    fn indentation<'t>(&self, _node: Node, _source: &'t str) -> &'t str {
        ""
    }

    /// Whether a function gives a value, as opposed to only having an effect.
    fn gives_a_value(&self, function: &FunctionNode) -> bool;

    /// Says what [`Alteration::Wrong`] makes a function do, unless no wrong answer of its type can be built.
    fn describe_wrong_answer(&self, function: &FunctionNode) -> Option<String> {
        Some(if self.gives_a_value(function) { ANOTHER_VALUE } else { NO_EFFECT }.to_owned())
    }

    /// Whether a function can be made to do nothing. One for whose type no empty value can be written crashes instead.
    fn can_be_skipped(&self, _function: &FunctionNode) -> bool {
        true
    }

    /// Whether a wrong answer differs from the right one in all that a caller can see. This is only asked about a
    /// function that cannot be skipped.
    fn is_wrong_throughout(&self, _function: &FunctionNode) -> bool {
        false
    }

    /// Whether a function's type says that it can return an error.
    fn can_fail(&self, _function: &FunctionNode) -> bool {
        false
    }

    /// Adds the edits that alter a function. `how` is never [`Alteration::Skeleton`].
    fn alter(&self, function: &FunctionNode, how: Alteration, edits: &mut SourceEdits);

    /// Adds the edits that have a function obey its letter of the [switch](super::switch) in `folder`. Returns false
    /// if it cannot, or if its language has no build to save.
    fn add_switch(
        &self,
        _function: &FunctionNode,
        _number: usize,
        _folder: &str,
        _edits: &mut SourceEdits,
    ) -> bool {
        false
    }

    fn restore(&self, function: &FunctionNode, old_body: &str, edits: &mut SourceEdits) {
        edits.replacements.push((function.body.byte_range(), old_body.to_owned()));
    }

    /// Adds what the altered functions of a file need, once.
    fn add_support(&self, _file: &ChangedSource, _edits: &mut SourceEdits) {}
}

pub(super) fn syntax_of(language: &'static dyn Language) -> Option<&'static dyn CodeSyntax> {
    Some(match language.id() {
        "csharp" => &csharp::CSharpCode,
        "java" => &java::JavaCode,
        "ruby" => &ruby::RubyCode,
        "go" => &go::GoCode,
        "js-ts" => &javascript::JavaScriptCode,
        "php" => &php::PhpCode,
        "python" => &python::PythonCode,
        "rust" => &rust::RustCode,
        _ => return None,
    })
}

/// A function without a value has only its effect to get wrong.
pub(super) fn fitted(function: &FunctionNode, how: Alteration) -> Option<Alteration> {
    match how {
        _ if function.syntax.gives_a_value(function) => Some(how),
        Alteration::Wrong | Alteration::WrongOtherwise => Some(Alteration::Skip),
        Alteration::Discard => None,
        _ => Some(how),
    }
}

/// The values of a function's own `return` statements and `yield` expressions.
fn returned<'t>(function: &FunctionNode<'t>) -> Vec<Node<'t>> {
    let exits = function.own_nodes().into_iter();
    let exits = exits.filter(|node| matches!(node.kind(), "return_statement" | "yield_expression" | "yield"));
    exits.filter_map(|exit| exit.named_children(&mut exit.walk()).find(|child| !child.is_extra())).collect()
}

/// A function's own `return` statements that have no value. Where it gives one elsewhere, these answer "nothing".
fn bare_returns<'t>(function: &FunctionNode<'t>) -> Vec<Node<'t>> {
    let is_bare = |exit: &Node| exit.named_children(&mut exit.walk()).all(|child| child.is_extra());
    function
        .own_nodes()
        .into_iter()
        .filter(|node| node.kind() == "return_statement" && is_bare(node))
        .collect()
}

/// The values of [`returned`] that are not those of a closure, for a language whose closures are not altered.
fn returned_past_closures<'t>(function: &FunctionNode<'t>) -> Vec<Node<'t>> {
    let is_own = |value: &Node| {
        let mut around =
            std::iter::successors(value.parent(), Node::parent).take_while(|node| *node != function.node);
        !around.any(|node| matches!(node.kind(), "lambda_expression" | "anonymous_method_expression"))
    };
    returned(function).into_iter().filter(is_own).collect()
}

/// Stands for the switch's folder, with its quotes, in the scripts that read the switch.
const SWITCH_FOLDER: &str = "\"SWITCH_FOLDER\"";

/// Stands for the name of the class that is added to a file. It differs for each file, since they share a namespace.
const HELPER: &str = "CadenceAlter";

/// Appends the class in `script` to a file, and gives it a name that no other file's has.
fn add_helper_class(file: &ChangedSource, script: &str, edits: &mut SourceEdits) {
    edits.insert(file.text.len(), script);
    let name = format!("{HELPER}{}", &crate::base::hash::sha256(&file.path)[..8]);
    for (_, text) in &mut edits.replacements {
        *text = text.replace(HELPER, &name);
    }
}
