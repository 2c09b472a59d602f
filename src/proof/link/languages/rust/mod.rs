//! Rust: the built-in harness, and the attributes and macros that build on it.

mod isolate;
pub mod overlay;
mod token_tree;
use super::{Language, declare_item};
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::model::ecosystem::Ecosystem;
use crate::proof::link::assertions::{Call, Effect};
use crate::proof::link::discover::Declared;
use crate::proof::link::helpers::{Files, folders};
use crate::proof::link::lower::{Lowering, Raw, Shape, parts};
use crate::proof::link::outline::Role;
use crate::proof::link::syntax::{Chain, Item, Kind, Link, Node, Span};
use crate::proof::link::unit::Unit;
use crate::proof::link::words::{among, identifiers, sounds_asserting};
use crate::proof::link::{Title, unit};

pub struct Rust;

/// The top-level items that exist only for tests, each with its attributes and doc comments.
pub fn rust_test_items(source: &str) -> Vec<Span> {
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
            items.extend(start.take().filter(|_| for_tests).map(|start| start..raw.end_byte()));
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

    fn shape(&self, kind: &str) -> Shape {
        match kind {
            "boolean_literal" | "integer_literal" | "float_literal" | "char_literal" => Shape::Literal,
            "string_literal" | "raw_string_literal" => Shape::Text,
            "identifier" | "self" | "super" | "crate" | "metavariable" | "primitive_type" => Shape::Name,
            "field_expression" => Shape::Member("value", "field"),
            "scoped_identifier" => Shape::Member("path", "name"),
            "call_expression" => Shape::Call,
            "binary_expression" | "unary_expression" => Shape::Operator,
            "array_expression" | "tuple_expression" => Shape::Plain(Kind::List),
            "function_item" | "closure_expression" => Shape::Function,
            "mod_item" | "trait_item" => Shape::Scope("name"),
            "impl_item" => Shape::Scope("type"),
            "attribute_item" => Shape::Plain(Kind::Marker),
            "if_expression" | "while_expression" => Shape::If,
            "for_expression" | "loop_expression" | "match_arm" | "async_block" => Shape::Plain(Kind::Branch),
            "let_declaration" => Shape::Bind("pattern", "value"),
            "assignment_expression" | "compound_assignment_expr" => Shape::Plain(Kind::Assign),
            "return_expression" | "break_expression" | "continue_expression" => Shape::Plain(Kind::Exit),
            "expression_statement"
            | "parenthesized_expression"
            | "await_expression"
            | "inner_attribute_item" => Shape::Wrapper,
            "use_declaration" => Shape::Ignored,
            _ => Shape::Plain(Kind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: Raw) -> Option<Node> {
        let span = raw.byte_range();
        match raw.kind() {
            "token_tree" | "token_repetition" => Some(token_tree::lower(lowering, raw)),
            "generic_function" => lowering.field(raw, "function"),
            "try_expression" => {
                let callee = Node::new(
                    Kind::Member("?".to_owned()),
                    span.clone(),
                    [lowering.node(raw.named_child(0)?)],
                );
                Some(Node::call(callee, [], span))
            }
            "attribute" => {
                let path = lowering.node(raw.named_child(0)?);
                let arguments = lowering.field(raw, "arguments").map(|list| list.children.to_vec());
                Some(Node::call(path, arguments.unwrap_or_default(), span))
            }
            "macro_invocation" => {
                let name = identifiers(lowering.field_text(raw, "macro")?).next_back()?;
                let arguments = lowering.node(parts(raw).pop()?).children.to_vec();
                Some(Node::call(Node::named(format!("{name}!"), span.clone()), arguments, span))
            }
            "macro_definition" => {
                let item =
                    Item { name: format!("{}!", lowering.field_text(raw, "name")?), ..Item::default() };
                let rules = parts(raw).into_iter().filter_map(|rule| lowering.field(rule, "right"));
                Some(Node::new(Kind::Function(item.into()), span, rules))
            }
            "let_declaration" if parts(raw).first()?.kind() == "mutable_specifier" => {
                Some(Node::new(Kind::Assign, span, lowering.children(raw).into_iter().skip(1)))
            }
            "let_declaration" => {
                let otherwise = Node::new(Kind::Branch, span.clone(), [lowering.field(raw, "alternative")?]);
                Some(Node::new(
                    Kind::Sequence,
                    span,
                    lowering.field(raw, "value").into_iter().chain([otherwise]),
                ))
            }
            "use_declaration" | "mod_item" => {
                let path = lowering.field_text(raw, "argument").or(lowering.field_text(raw, "name"))?;
                identifiers(path).for_each(|segment| lowering.import("", None, segment));
                None
            }
            _ => None,
        }
    }

    fn declare(&self, unit: &Unit, node: &Node, within: Option<Role>) -> Option<Declared> {
        let (role, item) = match &node.kind {
            _ if within == Some(Role::Test) => return None,
            Kind::Scope(item) if !self.is_type(item) => (Role::Suite, item),
            Kind::Function(item) if is_test(item) => (Role::Test, item),
            Kind::Call => return generated_test(unit, node),
            _ => return None,
        };
        let skip = item.markers.iter().find(|marker| skips(marker)).map(|marker| bracketed(unit, marker));
        let mut declared = declare_item(role, node, item, skip);
        let names = || item.markers.iter().flat_map(Node::descendants).filter_map(Node::name);
        // `#[test_case(1 => 2)]` compares the function's result.
        let compares =
            |marker: &Node| attribute(marker).0 == "test_case" && unit.text(&marker.span).contains("=>");
        declared.entry.asserts = names().any(|name| name == "should_panic")
            || item.markers.iter().any(|marker| compares(marker) || attribute(marker).0 == "quickcheck");
        Some(declared)
    }

    fn skips_all(&self, unit: &Unit, body: &Node) -> Option<Span> {
        let inner = body.children.iter().find(|node| attribute(node).0 == "cfg" && skips(node));
        inner.map(|marker| bracketed(unit, marker))
    }

    fn effect<'a>(&self, _: &'a Unit, chain: &Chain<'a>) -> Option<Effect<'a>> {
        let unwraps =
            |link: &&Link| link.call.is_some() && among("unwrap expect unwrap_err expect_err ?", link.name);
        if let Some(receiver) = chain.links.iter().rfind(unwraps).and_then(|link| link.receiver) {
            return Some(Effect::Compares("unwrap".to_owned(), vec![receiver]));
        }
        among("panic! unreachable! bail!", chain.root()).then_some(Effect::Fails)
    }

    fn presume<'a>(&self, _: &'a Unit, _: &Chain<'a>, link: &Link<'a>) -> Option<Effect<'a>> {
        match (link.name, link.arguments()) {
            ("Err", _) => Some(Effect::Throws),
            // trybuild's cases
            ("compile_fail" | "pass", [Node { kind: Kind::Text(_), .. }]) => Some(Effect::Asserts),
            ("ensure!", arguments) => Some(Effect::of_assertion("assert", arguments)),
            // Only `expect![..].assert_eq(..)` asserts.
            ("expect!", _) => Some(Effect::Nothing),
            (name, [_]) if link.receiver.is_some() && sounds_asserting(name) => Some(Effect::Asserts),
            _ => None,
        }
    }

    /// A path's segments are noted one by one, and each may be a module of this crate.
    fn locate<'f>(&self, unit: &Unit, origin: &str, files: Files<'f>) -> Vec<&'f str> {
        let tails = [format!("/{origin}.rs"), format!("/{origin}/mod.rs")];
        let fits = |file: &&str| tails.iter().any(|tail| file.ends_with(tail));
        files.starting_with(crate_folder(unit, files)).filter(fits).collect()
    }

    /// The crate's own code, which `use super::*` reaches, and its parent modules among the tests.
    fn neighbours<'f>(&self, unit: &Unit, files: Files<'f>) -> Vec<&'f str> {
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

    /// A path through modules is lowered like a receiver.
    fn fits_free_function(&self, unit: &Unit, call: &Call) -> bool {
        call.receiver.as_deref().is_none_or(|root| {
            let after = unit.source.get(call.offset + root.len()..).unwrap_or_default();
            after.starts_with("::") && !root.starts_with(char::is_uppercase)
        })
    }

    fn mixes_tests_with_code(&self) -> bool {
        true
    }

    fn is_test_code(&self, item: &Item) -> bool {
        item.markers.iter().any(marks_test_code) || among("test tests", &item.name)
    }

    fn is_type(&self, item: &Item) -> bool {
        !item.name.starts_with(|c: char| c.is_lowercase() || c == '_')
    }
}

fn crate_folder<'u>(unit: &'u Unit, files: Files) -> &'u str {
    folders(&unit.file).find(|folder| files.get(&format!("{folder}Cargo.toml")).is_some()).unwrap_or_default()
}

/// The last segment of an attribute's path, and its arguments.
fn attribute(marker: &Node) -> (&str, &[Node]) {
    Chain::of(marker).links.last().map_or(("", &[]), |last| (last.name, last.arguments()))
}

/// An attribute's span with its `#[` and `]`.
fn bracketed(unit: &Unit, marker: &Node) -> Span {
    let start = unit.text(&(0..marker.span.start)).rfind('#').unwrap_or(marker.span.start);
    let closed = unit.text(&(marker.span.end..marker.span.end + 1)) == "]";
    start..marker.span.end + usize::from(closed)
}

fn is_test(item: &Item) -> bool {
    item.markers.iter().any(is_test_attribute)
}

fn is_test_attribute(marker: &Node) -> bool {
    let (name, _) = attribute(marker);
    among("test rstest test_case test_matrix quickcheck proptest", name) || name.ends_with("_test")
}

fn marks_test_code(marker: &Node) -> bool {
    match attribute(marker) {
        ("cfg", [when]) => holds(when, false) == Some(false) && holds(when, true) != Some(false),
        _ => is_test_attribute(marker),
    }
}

fn skips(marker: &Node) -> bool {
    match attribute(marker) {
        ("ignore", _) => true,
        ("cfg", [when]) => holds(when, true) == Some(false),
        ("cfg_attr", [when, then @ ..]) => {
            holds(when, true) == Some(true)
                && then.iter().flat_map(Node::descendants).any(|node| node.name() == Some("ignore"))
        }
        _ => false,
    }
}

/// The value of a `cfg` predicate, when it depends on nothing but whether tests are being built.
fn holds(predicate: &Node, testing: bool) -> Option<bool> {
    if let Kind::Literal(value) = predicate.kind {
        return Some(value);
    }
    let (name, operands) = attribute(predicate);
    let values: Vec<_> = operands.iter().map(|operand| holds(operand, testing)).collect();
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
fn generated_test(unit: &Unit, node: &Node) -> Option<Declared> {
    let [callee, arguments @ ..] = &*node.children else { return None };
    let rules = &unit.definitions(callee.name().filter(|name| name.ends_with('!'))?).first()?.value;
    let template = rules.descendants().find(|part| part.function().is_some_and(is_test))?;
    let mut declared = Rust.declare(unit, template, None)?;
    // In `case!(name: input => output)` the name leads too, unless one use makes many tests.
    let rule = unit.text(&(rules.span.start..template.span.start)).rsplit("=>").next().unwrap_or_default();
    let label = |first: &Node| {
        let found = pattern!(r"^(\w+)\s*(:[^:]|=)").captures(unit.text(&first.span))?;
        Some(found.get(1)?.as_str()).filter(|_| !rule.contains("$("))
    };
    let name = arguments.first().and_then(|first| first.name().or_else(|| label(first)));
    declared.entry.title =
        name.map_or_else(|| Title::of(node.pieces()), |name| Title::Fixed(name.to_owned()));
    declared.entry.span = node.span.clone();
    declared.entry.headings.clear();
    Some(declared)
}
