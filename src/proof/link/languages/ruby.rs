//! Ruby: RSpec and minitest.

use regex::Regex;

use super::{Language, declare_call, declare_item, truth};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::Title;
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::isolate::TestIsolation;
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::FileList;
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, ItemHeading, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{identifiers, is_one_of};

const TESTS: &str = "it specify example scenario test its";
const SUITES: &str = "describe context feature shared_examples shared_examples_for";

/// The Ruby language.
pub struct Ruby;

impl Language for Ruby {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::RUBY
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_ruby::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "true" | "false" | "nil" | "integer" | "float" | "simple_symbol" => NodeShape::Literal,
            "string" => NodeShape::Text,
            "identifier" | "constant" | "instance_variable" | "self" | "hash_key_symbol" => NodeShape::Name,
            "scope_resolution" => NodeShape::Member("scope", "name"),
            "binary" | "unary" => NodeShape::Operator,
            "array" | "hash" => NodeShape::Plain(NodeKind::List),
            "pair" => NodeShape::Plain(NodeKind::Pair),
            "method" | "singleton_method" | "lambda" | "block" | "do_block" => NodeShape::Function,
            "class" | "module" => NodeShape::Scope("name"),
            "if" | "elsif" | "conditional" | "while" => NodeShape::If,
            "for" | "until" | "when" | "in_clause" | "rescue" | "while_modifier" | "until_modifier" => {
                NodeShape::Plain(NodeKind::Branch)
            }
            "assignment" => NodeShape::Bind("left", "right"),
            "operator_assignment" => NodeShape::Plain(NodeKind::Assign),
            "return" | "break" | "next" => NodeShape::Plain(NodeKind::Exit),
            "parenthesized_statements" | "interpolation" => NodeShape::Wrapper,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        let span = raw.byte_range();
        match raw.kind() {
            "call" => {
                let name = lowering.field_text(raw, "method").unwrap_or("call");
                if name.starts_with("require") {
                    lowering.import(
                        "",
                        None,
                        lowering.field_text(raw, "arguments")?.trim_matches(['(', ')']),
                    );
                }
                let callee = match lowering.field(raw, "receiver") {
                    Some(receiver) => {
                        SyntaxNode::new(NodeKind::Member(name.to_owned()), span.clone(), [receiver])
                    }
                    None => SyntaxNode::named(name, span.start..span.start + name.len()),
                };
                let arguments = lowering.contents(raw, "arguments");
                Some(SyntaxNode::call(
                    callee,
                    arguments.into_iter().chain(lowering.field(raw, "block")),
                    span,
                ))
            }
            kind @ ("if_modifier" | "unless_modifier" | "unless") => {
                let mut condition = lowering.field(raw, "condition")?;
                if kind != "if_modifier" {
                    condition =
                        SyntaxNode::new(NodeKind::Operator("!".into()), condition.span.clone(), [condition]);
                }
                let branches = ["body", "consequence", "alternative"].map(|field| lowering.field(raw, field));
                Some(SyntaxNode::new(
                    NodeKind::If,
                    span,
                    [condition].into_iter().chain(branches.into_iter().flatten()),
                ))
            }
            // A string can be changed in place, so a variable that holds one is no constant.
            "assignment" if raw.child_by_field_name("right")?.kind() == "string" => {
                Some(SyntaxNode::new(NodeKind::Assign, span, lowering.children(raw)))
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
        match &node.kind {
            _ if within == Some(EntryRole::Test) => None,
            NodeKind::Scope(item) if unit.text(&node.span).starts_with("class") => {
                Some(declare_item(EntryRole::Suite, node, item, None))
            }
            NodeKind::Function(item) if item.name.starts_with("test_") => {
                Some(declare_item(EntryRole::Test, node, item, None))
            }
            NodeKind::Call => example(unit, node),
            _ => None,
        }
    }

    fn skips_all(&self, _: &SourceUnit, _: &SyntaxNode) -> Option<ByteSpan> {
        None
    }

    fn effect<'a>(&self, unit: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let (first, last) = (chain.links.first()?, chain.links.last()?);
        let is_shadowed = !unit.definitions(first.name).is_empty();
        match chain.names()[..] {
            ["skip" | "pending" | "omit"] if !is_shadowed => return Some(CallEffect::Skips),
            ["flunk"] => return Some(CallEffect::Fails),
            ["raise" | "fail"] => return Some(CallEffect::Throws),
            ["expect"] => return Some(CallEffect::Nothing),
            _ => {}
        }
        let is_expectation = is_one_of("to not_to to_not", last.name)
            && pattern!("^(expect|is_expected|are_expected)").is_match(first.name)
            || pattern!("^(should(_not)?$|should_(not_)?receive|must_|wont_)").is_match(last.name);
        if !is_expectation {
            return None;
        }
        // The subject is inside `expect(..)` or `_(..)`, or else is the receiver itself.
        let subject =
            if is_one_of("expect _ value", first.name) { first.arguments().first() } else { last.receiver };
        let mut operands = Vec::from_iter(subject);
        for argument in last.arguments() {
            match &CallChain::of(argument).links[..] {
                [matcher] if is_one_of("eq eql equal be be_truthy be_falsey be_nil", matcher.name) => {
                    operands.extend(matcher.arguments())
                }
                _ => operands.push(argument),
            }
        }
        Some(if subject.is_some() {
            CallEffect::Compares(last.name.to_owned(), operands)
        } else {
            CallEffect::Asserts
        })
    }

    fn presumed_effect<'a>(
        &self,
        _: &'a SourceUnit,
        _: &CallChain<'a>,
        link: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        match link.name {
            "expects" => Some(CallEffect::Asserts),
            name if name.starts_with("refute") => Some(CallEffect::of_assertion(name, link.arguments())),
            "require_relative" => Some(CallEffect::Nothing),
            _ => None,
        }
    }

    fn locate<'f>(&self, _: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        files.ending_in(&format!("{}.rb", origin.trim_start_matches(['.', '/']).trim_end_matches(".rb")))
    }

    fn neighbours<'f>(&self, _: &SourceUnit, files: FileList<'f>) -> Vec<&'f str> {
        let loaded = ["spec/support/", "test/support/", "spec/spec_helper.rb", "test/test_helper.rb"];
        loaded
            .into_iter()
            .flat_map(|start| files.starting_with(start))
            .filter(|file| file.ends_with(".rb"))
            .collect()
    }

    fn nests_tests_in_functions(&self) -> bool {
        true
    }

    /// A method of a class or a module is called with no receiver, as any other is.
    fn is_type(&self, _: &ItemHeading) -> bool {
        false
    }
}

/// A test or a suite that is a call with a block.
fn example(unit: &SourceUnit, node: &SyntaxNode) -> Option<DeclaredEntry> {
    let ([name] | ["RSpec", name]) = CallChain::of(node).names()[..] else {
        return None;
    };
    let arguments = node.children.get(1..)?;
    let body = arguments.last().filter(|last| last.function().is_some());
    let first = arguments.first().filter(|first| first.function().is_none());
    let has_title = first.is_some_and(|first| matches!(first.kind, NodeKind::Text(_)));
    let is_among = |list| {
        is_one_of(list, name) || name.strip_prefix(['x', 'f']).is_some_and(|plain| is_one_of(list, plain))
    };
    let role = match body {
        Some(_) if is_among(SUITES) => EntryRole::Suite,
        Some(_) if name == "should" && has_title => EntryRole::Test,
        _ if is_among(TESTS) && (body.is_some() || has_title) => EntryRole::Test,
        _ => return None,
    };
    let title = match first.and_then(|first| identifiers(unit.text(&first.span)).next_back()) {
        Some(constant) if !has_title => Title::Fixed(constant.to_owned()),
        _ => Title::of(first.map_or(vec![String::new(); 2], SyntaxNode::pieces)),
    };
    let heading = node.span.start..body.map_or(node.span.end, |body| body.span.start);
    let is_skip = |option: &&SyntaxNode| {
        is_one_of(":skip :pending", unit.text(&option.span))
            || option.value_of(&["skip", "pending"]).is_some_and(|on| truth(unit, on) == Some(true))
    };
    let mut declared = declare_call(role, node, title, heading.clone(), body);
    let is_switched_off = name.starts_with('x') || body.is_none();
    declared.entry.skip =
        is_switched_off.then_some(heading).or_else(|| Some(arguments.iter().find(is_skip)?.span.clone()));
    Some(declared)
}

impl TestIsolation for Ruby {}

impl TestLayout for Ruby {
    fn import_pattern(&self) -> Option<&'static Regex> {
        Some(pattern!(r#"(?:require(?:_relative)?|autoload[ (]*:\w+,)[ (]*['"]([^'"]+)"#))
    }
}
