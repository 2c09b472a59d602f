//! Rust: the built-in harness, and the attributes and macros that build on it.

mod conditions;
mod isolate;
pub mod overlay;
mod token_tree;
use super::{BuildCondition, Language, declare_item};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::assertions::{CallEffect, HelperCall};
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode, parts};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::{FileList, folders};
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, ItemHeading, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{identifiers, is_named_like_assertion, is_one_of};
use crate::proof::link::{Title, unit};

/// The Rust language.
pub struct Rust;

/// The top-level items that exist only for tests, each with its attributes and doc comments.
pub fn rust_test_items(source: &str) -> Vec<ByteSpan> {
    // Parsing fails only if the built-in grammar does, which scanning the file reports.
    let Ok(tree) = unit::parse("tests.rs", source, &Rust) else { return Vec::new() };
    let mut lowering = Lowering::new(source, &Rust);
    let (mut items, mut start, mut for_tests) = (Vec::new(), None, false);
    for raw in tree.root_node().named_children(&mut tree.walk()) {
        if raw.kind() == "attribute_item" {
            start.get_or_insert(raw.start_byte());
            for_tests |= lowering.node(raw).children.iter().any(marks_test_code);
        } else if raw.child_by_field_name("outer").is_some() {
            start.get_or_insert(raw.start_byte());
        } else if !raw.is_extra() {
            if let Some(start) = start.take()
                && for_tests
            {
                items.push(start..raw.end_byte());
            }
            for_tests = false;
        }
    }
    items
}

impl Language for Rust {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::RUST
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "boolean_literal" | "integer_literal" | "float_literal" | "char_literal" => NodeShape::Literal,
            "string_literal" | "raw_string_literal" => NodeShape::Text,
            "identifier" | "self" | "super" | "crate" | "metavariable" | "primitive_type" => NodeShape::Name,
            "field_expression" => NodeShape::Member("value", "field"),
            "scoped_identifier" => NodeShape::Member("path", "name"),
            "call_expression" => NodeShape::Call,
            "binary_expression" | "unary_expression" => NodeShape::Operator,
            "array_expression" | "tuple_expression" => NodeShape::Plain(NodeKind::List),
            "function_item" | "closure_expression" => NodeShape::Function,
            "mod_item" | "trait_item" => NodeShape::Scope("name"),
            "impl_item" => NodeShape::Scope("type"),
            "attribute_item" => NodeShape::Plain(NodeKind::Marker),
            "if_expression" | "while_expression" => NodeShape::If,
            "for_expression" | "loop_expression" | "match_arm" | "async_block" => {
                NodeShape::Plain(NodeKind::Branch)
            }
            "let_declaration" => NodeShape::Bind("pattern", "value"),
            "assignment_expression" | "compound_assignment_expr" => NodeShape::Plain(NodeKind::Assign),
            "return_expression" | "break_expression" | "continue_expression" => {
                NodeShape::Plain(NodeKind::Exit)
            }
            "expression_statement"
            | "parenthesized_expression"
            | "await_expression"
            | "inner_attribute_item" => NodeShape::Wrapper,
            "use_declaration" => NodeShape::Ignored,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        let span = raw.byte_range();
        match raw.kind() {
            "token_tree" | "token_repetition" => Some(token_tree::lower(lowering, raw)),
            "generic_function" => lowering.field(raw, "function"),
            "try_expression" => {
                let callee = SyntaxNode::new(
                    NodeKind::Member("?".to_owned()),
                    span.clone(),
                    [lowering.node(raw.named_child(0)?)],
                );
                Some(SyntaxNode::call(callee, [], span))
            }
            "attribute" => {
                let path = lowering.node(raw.named_child(0)?);
                let arguments = lowering.field(raw, "arguments").map(|list| list.children.to_vec());
                Some(SyntaxNode::call(path, arguments.unwrap_or_default(), span))
            }
            "macro_invocation" => {
                let name = identifiers(lowering.field_text(raw, "macro")?).next_back()?;
                let arguments = lowering.node(parts(raw).pop()?).children.to_vec();
                Some(SyntaxNode::call(SyntaxNode::named(format!("{name}!"), span.clone()), arguments, span))
            }
            "macro_definition" => {
                let item = ItemHeading {
                    name: format!("{}!", lowering.field_text(raw, "name")?),
                    ..ItemHeading::default()
                };
                let rules = parts(raw).into_iter().filter_map(|rule| lowering.field(rule, "right"));
                Some(SyntaxNode::new(NodeKind::Function(item.into()), span, rules))
            }
            "let_declaration" if parts(raw).first()?.kind() == "mutable_specifier" => {
                Some(SyntaxNode::new(NodeKind::Assign, span, lowering.children(raw).into_iter().skip(1)))
            }
            "let_declaration" => {
                let otherwise =
                    SyntaxNode::new(NodeKind::Branch, span.clone(), [lowering.field(raw, "alternative")?]);
                Some(SyntaxNode::new(
                    NodeKind::Sequence,
                    span,
                    lowering.field(raw, "value").into_iter().chain([otherwise]),
                ))
            }
            "use_declaration" | "mod_item" => {
                let path = lowering.field_text(raw, "argument").or(lowering.field_text(raw, "name"))?;
                for segment in identifiers(path) {
                    lowering.import("", None, segment);
                }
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
        let (role, item) = match &node.kind {
            _ if within == Some(EntryRole::Test) => return None,
            NodeKind::Scope(item) if !self.is_type(item) => (EntryRole::Suite, item),
            NodeKind::Function(item) if is_test(item) => (EntryRole::Test, item),
            NodeKind::Call => return generated_test(unit, node),
            _ => return None,
        };
        let skip = item.markers.iter().find(|marker| skips(marker)).map(|marker| bracketed(unit, marker));
        let mut declared = declare_item(role, node, item, skip);
        let names = || item.markers.iter().flat_map(SyntaxNode::descendants).filter_map(SyntaxNode::name);
        // `#[test_case(1 => 2)]` compares the function's result.
        let compares = |marker: &SyntaxNode| {
            attribute(marker).0 == "test_case" && unit.text(&marker.span).contains("=>")
        };
        // A property, as in `quickcheck!`, fails by what it returns.
        let heading = unit.text(&(item.heading_end..node.span.end)).split('{').next().unwrap_or_default();
        declared.entry.asserts = pattern!(r"(?s)^\(\s*\w.*->\s*(bool|TestResult)\s*$").is_match(heading)
            || names().any(|name| name == "should_panic")
            || item.markers.iter().any(|marker| compares(marker) || attribute(marker).0 == "quickcheck");
        Some(declared)
    }

    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
        let inner = body.children.iter().find(|node| attribute(node).0 == "cfg" && skips(node));
        inner.map(|marker| bracketed(unit, marker))
    }

    fn effect<'a>(&self, _: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let unwraps = |link: &&ChainLink| {
            link.call.is_some() && is_one_of("unwrap expect unwrap_err expect_err ?", link.name)
        };
        if let Some(receiver) = chain.links.iter().rfind(unwraps).and_then(|link| link.receiver) {
            return Some(CallEffect::Compares("unwrap".to_owned(), vec![receiver]));
        }
        is_one_of("panic! unreachable! bail!", chain.root()).then_some(CallEffect::Fails)
    }

    fn presumed_effect<'a>(
        &self,
        _: &'a SourceUnit,
        _: &CallChain<'a>,
        link: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        match (link.name, link.arguments()) {
            ("Err", _) => Some(CallEffect::Throws),
            // These are the cases of a trybuild test.
            ("compile_fail" | "pass", [SyntaxNode { kind: NodeKind::Text(_), .. }]) => {
                Some(CallEffect::Asserts)
            }
            ("ensure!", arguments) => Some(CallEffect::of_assertion("assert", arguments)),
            // Only `expect![..].assert_eq(..)` asserts.
            ("expect!", _) => Some(CallEffect::Nothing),
            (name, [_]) if link.receiver.is_some() && is_named_like_assertion(name) => {
                Some(CallEffect::Asserts)
            }
            _ => None,
        }
    }

    /// A path's segments are noted one by one, and each may be a module of this crate.
    fn locate<'f>(&self, unit: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        let tails = [format!("/{origin}.rs"), format!("/{origin}/mod.rs")];
        let fits = |file: &&str| tails.iter().any(|tail| file.ends_with(tail));
        files.starting_with(crate_folder(unit, files)).filter(fits).collect()
    }

    /// The crate's own code, which `use super::*` reaches, and its parent modules among the tests.
    fn neighbours<'f>(&self, unit: &SourceUnit, files: FileList<'f>) -> Vec<&'f str> {
        let parents = folders(&unit.file).flat_map(|folder| {
            let beside = format!("{}.rs", folder.trim_end_matches('/'));
            [format!("{folder}mod.rs"), format!("{folder}main.rs"), format!("{folder}lib.rs"), beside]
        });
        let library = format!("{}src/lib.rs", crate_folder(unit, files));
        parents.chain([library]).filter_map(|file| files.get(&file)).collect()
    }

    fn may_define(&self, source: &str, name: &str) -> bool {
        let opening = name
            .strip_suffix('!')
            .map_or_else(|| format!("fn {name}"), |name| format!("macro_rules! {name}"));
        source.contains(&opening)
    }

    /// A module path is converted like a receiver, so `a::f()` can mean a free function while `a.f()`
    /// cannot.
    fn fits_free_function(&self, unit: &SourceUnit, call: &HelperCall) -> bool {
        call.receiver.as_deref().is_none_or(|root| {
            let after = unit.source.get(call.offset + root.len()..).unwrap_or_default();
            after.starts_with("::") && !root.starts_with(char::is_uppercase)
        })
    }

    fn build_conditions(&self, source: &str) -> Vec<BuildCondition> {
        conditions::find(source)
    }

    fn mixes_tests_with_code(&self) -> bool {
        true
    }

    fn is_test_code(&self, item: &ItemHeading) -> bool {
        item.markers.iter().any(marks_test_code) || is_one_of("test tests", &item.name)
    }

    fn is_type(&self, item: &ItemHeading) -> bool {
        !item.name.starts_with(|c: char| c.is_lowercase() || c == '_')
    }
}

fn crate_folder<'u>(unit: &'u SourceUnit, files: FileList) -> &'u str {
    folders(&unit.file).find(|folder| files.get(&format!("{folder}Cargo.toml")).is_some()).unwrap_or_default()
}

/// The last segment of an attribute's path, and its arguments.
fn attribute(marker: &SyntaxNode) -> (&str, &[SyntaxNode]) {
    CallChain::of(marker).links.last().map_or(("", &[]), |last| (last.name, last.arguments()))
}

/// An attribute's span with its `#[` and `]`.
fn bracketed(unit: &SourceUnit, marker: &SyntaxNode) -> ByteSpan {
    let start = unit.text(&(0..marker.span.start)).rfind('#').unwrap_or(marker.span.start);
    let closed = unit.text(&(marker.span.end..marker.span.end + 1)) == "]";
    start..marker.span.end + usize::from(closed)
}

fn is_test(item: &ItemHeading) -> bool {
    item.markers.iter().any(is_test_attribute)
}

fn is_test_attribute(marker: &SyntaxNode) -> bool {
    let (name, _) = attribute(marker);
    is_one_of("test rstest test_case test_matrix quickcheck proptest", name) || name.ends_with("_test")
}

fn marks_test_code(marker: &SyntaxNode) -> bool {
    match attribute(marker) {
        ("cfg", [when]) => cfg_value(when, false) == Some(false) && cfg_value(when, true) != Some(false),
        _ => is_test_attribute(marker),
    }
}

fn skips(marker: &SyntaxNode) -> bool {
    match attribute(marker) {
        ("ignore", _) => true,
        ("cfg", [when]) => cfg_value(when, true) == Some(false),
        ("cfg_attr", [when, then @ ..]) => {
            cfg_value(when, true) == Some(true)
                && then.iter().flat_map(SyntaxNode::descendants).any(|node| node.name() == Some("ignore"))
        }
        _ => false,
    }
}

/// The value of a `cfg` predicate, when it depends on nothing but whether tests are being built.
fn cfg_value(predicate: &SyntaxNode, testing: bool) -> Option<bool> {
    if let NodeKind::Literal(value) = predicate.kind {
        return Some(value);
    }
    let (name, operands) = attribute(predicate);
    let values: Vec<_> = operands.iter().map(|operand| cfg_value(operand, testing)).collect();
    match name {
        "test" => Some(testing),
        "FALSE" => Some(false),
        "not" => values.first()?.map(|value| !value),
        "any" | "all" => {
            let decisive = name == "any";
            values
                .contains(&Some(decisive))
                .then_some(decisive)
                .or((!values.contains(&None)).then_some(!decisive))
        }
        _ => None,
    }
}

/// A use of a macro of this file that expands to tests, named by its first argument.
fn generated_test(unit: &SourceUnit, node: &SyntaxNode) -> Option<DeclaredEntry> {
    let [callee, arguments @ ..] = &*node.children else { return None };
    let rules = &unit.definitions(callee.name().filter(|name| name.ends_with('!'))?).first()?.value;
    let template = rules.descendants().find(|part| part.function().is_some_and(is_test))?;
    let mut declared = Rust.declare(unit, template, None)?;
    // In `case!(name: ...)` the label is the test's name too, unless one use of the macro makes many
    // tests.
    let rule = unit.text(&(rules.span.start..template.span.start)).rsplit("=>").next().unwrap_or_default();
    let label = |first: &SyntaxNode| {
        let found = pattern!(r"^(\w+)\s*(:[^:]|=)").captures(unit.text(&first.span))?;
        if rule.contains("$(") { None } else { Some(found.get(1)?.as_str()) }
    };
    let name = arguments.first().and_then(|first| first.name().or_else(|| label(first)));
    declared.entry.title =
        name.map_or_else(|| Title::of(node.pieces()), |name| Title::Fixed(name.to_owned()));
    declared.entry.span = node.span.clone();
    declared.entry.headings.clear();
    Some(declared)
}
