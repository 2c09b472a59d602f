//! C#: xUnit, NUnit and MSTest.

use super::Language;
use super::annotated::{self, Annotations};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::isolate::TestIsolation;
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode, parts};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::FileList;
use crate::proof::link::syntax::{ByteSpan, CallChain, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{identifiers, is_one_of};

/// The C# language.
pub struct CSharp;

impl Language for CSharp {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::DOTNET
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_c_sharp::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "string_literal" => NodeShape::Text,
            _ if kind.ends_with("_literal") => NodeShape::Literal,
            "identifier" => NodeShape::Name,
            "member_access_expression" => NodeShape::Member("expression", "name"),
            "invocation_expression" => NodeShape::Call,
            "binary_expression" | "prefix_unary_expression" => NodeShape::Operator,
            "method_declaration"
            | "constructor_declaration"
            | "local_function_statement"
            | "lambda_expression" => NodeShape::Function,
            "class_declaration" | "record_declaration" => NodeShape::Scope("name"),
            "if_statement" | "conditional_expression" | "while_statement" => NodeShape::If,
            "for_statement" | "foreach_statement" | "do_statement" | "switch_section" => {
                NodeShape::Plain(NodeKind::Branch)
            }
            "try_statement" => NodeShape::Plain(NodeKind::Try),
            "assignment_expression" | "postfix_unary_expression" => NodeShape::Plain(NodeKind::Assign),
            "return_statement" | "break_statement" | "continue_statement" => NodeShape::Plain(NodeKind::Exit),
            "throw_statement" => NodeShape::Plain(NodeKind::Throw),
            "expression_statement"
            | "parenthesized_expression"
            | "await_expression"
            | "arrow_expression_clause" => NodeShape::Wrapper,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        match raw.kind() {
            "invocation_expression" => {
                let function = raw.child_by_field_name("function")?;
                let (receiver, name) = match function.kind() {
                    "identifier" | "generic_name" => (None, function),
                    _ => (
                        Some(function.child_by_field_name("expression")?),
                        function.child_by_field_name("name")?,
                    ),
                };
                let name = identifiers(lowering.text(name)).next()?;
                Some(annotated::method_call(lowering, raw, receiver.filter(|it| it.kind() != "this"), name))
            }
            "argument" => Some(lowering.node(parts(raw).pop()?)),
            "class_declaration" => {
                annotated::note_classes(
                    lowering,
                    parts(raw).into_iter().find(|part| part.kind() == "base_list")?,
                );
                None
            }
            _ => None,
        }
    }

    fn declare(
        &self,
        unit: &SourceUnit,
        node: &SyntaxNode,
        within: Option<EntryRole>,
    ) -> Option<DeclaredEntry> {
        let annotations = Annotations {
            test: pattern!(
                r"[\[,]\s*(\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|TestMethod|DataTestMethod)\b"
            ),
            skip: pattern!(
                r#"(Fact|Theory)\([^\])]*\bSkip\s*=\s*("[^"]*"|[A-Z][\w.]*)\s*\)|[\[,]\s*(Ignore|Explicit)\b\s*[(\],]"#
            ),
            expectation: pattern!(r"\bExpected(Exception|Result)\b"),
        };
        annotations.declare(unit, node, within)
    }

    fn skips_all(&self, _: &SourceUnit, _: &SyntaxNode) -> Option<ByteSpan> {
        None
    }

    fn effect<'a>(&self, _: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let last = chain.links.last()?;
        let arguments = last.call?;
        if let Some(at) = chain.links.iter().position(|link| link.name.starts_with("Should")) {
            let should = &chain.links[at];
            let matchers = &chain.links[if should.name == "Should" { at + 1 } else { at }..];
            return Some(
                should
                    .receiver
                    .map_or(CallEffect::Asserts, |subject| CallEffect::of_matchers(Some(subject), matchers)),
            );
        }
        Some(match chain.names()[..] {
            [.., class, name] if class.ends_with("Assert") => match name {
                "Pass" => CallEffect::Nothing,
                "Ignore" | "Inconclusive" | "Skip" => CallEffect::Skips,
                // The constraint may hold the only call, as in `Assert.That(1, Is.EqualTo(F()))`.
                "That" if arguments.len() > 1 => CallEffect::Asserts,
                _ => CallEffect::of_assertion(name, arguments),
            },
            ref names
                if names.iter().any(|name| is_one_of("Received DidNotReceive MustHaveHappened", name)) =>
            {
                CallEffect::Asserts
            }
            _ => return None,
        })
    }

    fn locate<'f>(&self, _: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        files.ending_in(&format!("{origin}.cs"))
    }
}

impl TestIsolation for CSharp {}

impl TestLayout for CSharp {}
