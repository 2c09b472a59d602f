//! Java: JUnit and TestNG.

use super::annotated::{self, Annotations};
use super::{Language, skip_statement, truth};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{IsolatedFile, TestIsolation};
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode, descendants, parts};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::{FileList, ReadFile};
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{arity, identifiers};

/// The Java language.
pub struct Java;

impl Language for Java {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::JAVA
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_java::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "string_literal" => NodeShape::Text,
            "class_literal" => NodeShape::Plain(NodeKind::Sequence),
            _ if kind.ends_with("_literal") => NodeShape::Literal,
            "true" | "false" => NodeShape::Literal,
            "identifier" | "this" | "super" => NodeShape::Name,
            "field_access" => NodeShape::Member("object", "field"),
            "binary_expression" | "unary_expression" => NodeShape::Operator,
            "method_declaration" | "constructor_declaration" | "lambda_expression" => NodeShape::Function,
            "class_declaration" | "interface_declaration" | "record_declaration" => NodeShape::Scope("name"),
            "if_statement" | "ternary_expression" | "while_statement" => NodeShape::If,
            "for_statement"
            | "enhanced_for_statement"
            | "do_statement"
            | "switch_block_statement_group"
            | "switch_rule" => NodeShape::Plain(NodeKind::Branch),
            "try_statement" => NodeShape::Plain(NodeKind::Try),
            "variable_declarator" => NodeShape::Bind("name", "value"),
            "assignment_expression" | "update_expression" => NodeShape::Plain(NodeKind::Assign),
            "return_statement" | "break_statement" | "continue_statement" => NodeShape::Plain(NodeKind::Exit),
            "throw_statement" => NodeShape::Plain(NodeKind::Throw),
            "expression_statement" | "parenthesized_expression" => NodeShape::Wrapper,
            "import_declaration" => NodeShape::Ignored,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        let call = |name: &str, arguments: Vec<SyntaxNode>| {
            Some(SyntaxNode::call(SyntaxNode::named(name, raw.byte_range()), arguments, raw.byte_range()))
        };
        match raw.kind() {
            "method_invocation" => {
                let name = lowering.field_text(raw, "name")?;
                return Some(annotated::method_call(lowering, raw, raw.child_by_field_name("object"), name));
            }
            "assert_statement" => return call("assert", lowering.children(raw)),
            "throw_statement" if lowering.text(raw).contains("SkipException") => {
                return call("abort", Vec::new());
            }
            // The resources are opened first, and what follows is as in any other `try`.
            "try_with_resources_statement" => {
                let mut children = lowering.children(raw).into_iter();
                let resources = children.next()?;
                let rest = SyntaxNode::new(NodeKind::Try, raw.byte_range(), children);
                return Some(SyntaxNode::new(NodeKind::Sequence, raw.byte_range(), [resources, rest]));
            }
            "import_declaration" => annotated::note_classes(lowering, raw),
            "class_declaration" => annotated::note_classes(lowering, raw.child_by_field_name("superclass")?),
            _ => {}
        }
        None
    }

    fn declare(
        &self,
        unit: &SourceUnit,
        node: &SyntaxNode,
        within: Option<EntryRole>,
    ) -> Option<DeclaredEntry> {
        let annotations = Annotations {
            // JUnit 3 knows a test by its name alone.
            test: pattern!(
                r"@([\w.]+\.)?(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b|^public\s+void\s+test"
            ),
            skip: pattern!(r"@([\w.]+\.)?(Disabled|Ignore)\b|\benabled\s*=\s*false\b"),
            expectation: pattern!(r"\bexpected(Exceptions)?\s*=\s*\{?\s*[\w.]+\.class"),
        };
        annotations.declare(unit, node, within)
    }

    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
        skip_statement(unit, body)
    }

    fn effect<'a>(&self, unit: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let arguments = chain.links.last()?.call?;
        let condition = || {
            arguments
                .iter()
                .find(|node| !matches!(node.kind, NodeKind::Text(_)))
                .and_then(|on| truth(unit, on))
        };
        match chain.names()[..] {
            ["assert"] => Some(CallEffect::of_assertion("assert", arguments)),
            [.., "this" | "Assert" | "Assertions", "fail"] => Some(CallEffect::Fails),
            ["abort"] | ["Assumptions", "abort"] => Some(CallEffect::Skips),
            [.., "assumeTrue"] if condition() == Some(false) => Some(CallEffect::Skips),
            _ => None,
        }
    }

    fn presumed_effect<'a>(
        &self,
        _: &'a SourceUnit,
        _: &CallChain<'a>,
        link: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        let has_a_message = link.name.starts_with("assert")
            && arity(link.name).is_some_and(|count| link.arguments().len() > count);
        if has_a_message {
            // JUnit 4 takes the message first, and JUnit 5 last.
            return Some(CallEffect::Compares(link.name.to_owned(), link.arguments().iter().collect()));
        }
        link.name.starts_with("andExpect").then_some(CallEffect::Asserts)
    }

    fn locate<'f>(&self, _: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        files.ending_in(&format!("{origin}.java"))
    }
}

/// An import of a class that the base lacks would keep the other tests from building, so unused ones are dropped.
impl TestIsolation for Java {
    fn mentions(&self, file: &IsolatedFile, root: RawNode) -> Vec<Mention> {
        let code = parts(root).into_iter().filter(|item| item.kind() != "import_declaration");
        let names = code.flat_map(descendants).filter(|raw| raw.kind().ends_with("identifier"));
        names.map(|raw| (file.text(raw).to_owned(), raw.start_byte())).collect()
    }

    fn declarations<'t>(&self, file: &IsolatedFile, root: RawNode<'t>) -> Vec<Declaration<'t>> {
        let imports = parts(root)
            .into_iter()
            .filter(|item| item.kind() == "import_declaration" && !file.text(*item).contains('*'));
        imports.map(|import| Declaration::new(import, identifiers(file.text(import)).next_back())).collect()
    }
}

impl TestLayout for Java {
    fn is_test_folder(&self, folder: &str, _: ReadFile) -> Result<Option<bool>> {
        Ok(Some(!folder.contains("src/main/")))
    }
}
