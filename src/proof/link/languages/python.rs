//! Python: pytest and unittest.

use super::{Dialect, declare_item, skip_statement, truth};
use crate::proof::link::Language;
use crate::proof::link::assertions::Effect;
use crate::proof::link::discover::Declared;
use crate::proof::link::helpers::{Files, folders, join};
use crate::proof::link::lower::{Lowering, Raw, Shape};
use crate::proof::link::outline::Role;
use crate::proof::link::syntax::{Chain, Kind, Link, Node, Span};
use crate::proof::link::unit::Unit;
use crate::proof::link::words::among;

pub struct Python;

impl Dialect for Python {
    fn language(&self) -> Language {
        Language::Python
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> Shape {
        match kind {
            "true" | "false" | "none" | "integer" | "float" | "ellipsis" => Shape::Literal,
            "string" => Shape::Text,
            "identifier" => Shape::Name,
            "attribute" => Shape::Member("object", "attribute"),
            "call" => Shape::Call,
            "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "not_operator"
            | "unary_operator" => Shape::Operator,
            "list" | "set" | "dictionary" => Shape::Plain(Kind::List),
            "tuple" => Shape::Plain(Kind::Tuple),
            "keyword_argument" => Shape::Plain(Kind::Pair),
            "function_definition" | "lambda" => Shape::Function,
            "class_definition" => Shape::Scope("name"),
            "decorator" => Shape::Plain(Kind::Marker),
            "if_statement" | "elif_clause" | "while_statement" => Shape::If,
            "case_clause" | "conditional_expression" => Shape::Plain(Kind::Branch),
            "try_statement" => Shape::Plain(Kind::Try),
            "assignment" => Shape::Bind("left", "right"),
            "augmented_assignment" | "named_expression" | "as_pattern_target" => Shape::Plain(Kind::Assign),
            "return_statement" | "break_statement" | "continue_statement" => Shape::Plain(Kind::Exit),
            "raise_statement" => Shape::Plain(Kind::Throw),
            "expression_statement"
            | "parenthesized_expression"
            | "await"
            | "decorated_definition"
            | "interpolation" => Shape::Wrapper,
            "import_statement" | "import_from_statement" => Shape::Ignored,
            _ => Shape::Plain(Kind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: Raw) -> Option<Node> {
        let span = raw.byte_range();
        match raw.kind() {
            "assert_statement" => {
                Some(Node::call(Node::named("assert", span.clone()), lowering.children(raw), span))
            }
            "for_statement" => {
                let target = Node::new(Kind::Assign, span.clone(), lowering.field(raw, "left"));
                Some(Node::new(Kind::Branch, span, [target].into_iter().chain(lowering.children(raw))))
            }
            "global_statement" | "nonlocal_statement" => {
                let names = Node::new(Kind::Tuple, span.clone(), lowering.children(raw));
                Some(Node::new(Kind::Assign, span, [names]))
            }
            "import_statement" | "import_from_statement" => {
                note_imports(lowering, raw);
                None
            }
            _ => None,
        }
    }

    fn declare(&self, unit: &Unit, node: &Node, within: Option<Role>) -> Option<Declared> {
        let (role, item) = match &node.kind {
            _ if within == Some(Role::Test) => return None,
            Kind::Scope(item) => (Role::Suite, item),
            Kind::Function(item) if item.name.starts_with("test") => (Role::Test, item),
            _ => return None,
        };
        if item.markers.iter().any(|marker| unit.chain(marker).names().contains(&"fixture")) {
            return None;
        }
        let skip = item.markers.iter().find(|marker| is_skip_marker(unit, marker));
        let mut declared = declare_item(role, node, item, skip.map(|marker| marker.span.clone()));
        let docstring = node.children.first().filter(|first| matches!(first.kind, Kind::Text(_)));
        declared.entry.headings.extend(docstring.map(|text| text.span.clone()));
        Some(declared)
    }

    fn skips_all(&self, unit: &Unit, body: &Node) -> Option<Span> {
        let skips = |node: &&Node| match (&node.kind, &*node.children) {
            (Kind::Bind, [target, marks]) if target.name() == Some("pytestmark") => match marks.kind {
                Kind::List | Kind::Tuple => marks.children.iter().any(|mark| is_skip_marker(unit, mark)),
                _ => is_skip_marker(unit, marks),
            },
            (Kind::Bind, [target, value]) => {
                target.name() == Some("__test__") && value.kind == Kind::Literal(false)
            }
            (Kind::Throw, [error]) => unit.chain(error).names().contains(&"SkipTest"),
            _ => false,
        };
        body.children.iter().find(skips).map(|node| node.span.clone()).or_else(|| skip_statement(unit, body))
    }

    fn effect<'a>(&self, _: &'a Unit, chain: &Chain<'a>) -> Option<Effect<'a>> {
        let last = chain.links.last()?;
        let arguments = last.call?;
        let from_pytest = chain.origin == Some("pytest") || chain.root() == "pytest";
        Some(match chain.names()[..] {
            ["assert"] => Effect::of_assertion("assert", arguments),
            ["self", "fail"] => Effect::Fails,
            ["self", "skipTest"] => Effect::Skips,
            [.., "raises" | "warns" | "deprecated_call" | "RaisesGroup"] if from_pytest => Effect::Asserts,
            [.., "fail"] if from_pytest => Effect::Fails,
            ["skip" | "xfail"] | [_, "skip" | "xfail"] if from_pytest => Effect::Skips,
            ["expect", ..] if chain.links.len() > 1 => {
                Effect::of_matchers(chain.links[0].arguments().first(), &chain.links[1..])
            }
            _ => return None,
        })
    }

    fn presume<'a>(&self, _: &'a Unit, _: &Chain<'a>, link: &Link<'a>) -> Option<Effect<'a>> {
        among("fnmatch_lines re_match_lines no_fnmatch_line", link.name).then_some(Effect::Asserts)
    }

    fn locate<'f>(&self, unit: &Unit, origin: &str, files: Files<'f>) -> Vec<&'f str> {
        let module = origin.trim_start_matches('.');
        let path = module.replace('.', "/");
        let forms = [format!("{path}.py"), format!("{path}/__init__.py")];
        let mut found: Vec<_> = match origin.len() - module.len() {
            0 => {
                let roots =
                    folders(&unit.file).flat_map(|folder| [folder.to_owned(), format!("{folder}src/")]);
                roots
                    .flat_map(|root| forms.clone().map(|form| files.get(&(root.clone() + &form))))
                    .flatten()
                    .collect()
            }
            dots => {
                let up = "../".repeat(dots - 1);
                forms.iter().filter_map(|form| files.get(&join(&unit.file, &format!("{up}{form}")))).collect()
            }
        };
        found.truncate(1);
        // `from package import module`
        let names = unit.imports.iter().filter(|import| import.origin == origin);
        for name in names.filter_map(|import| import.original.as_deref()) {
            let relative =
                format!("{}{path}/{name}.py", "../".repeat((origin.len() - module.len()).saturating_sub(1)));
            let rooted = folders(&unit.file).find_map(|folder| files.get(&format!("{folder}{relative}")));
            found.extend(rooted.or_else(|| files.get(&join(&unit.file, &relative))));
        }
        found
    }

    fn neighbours<'f>(&self, unit: &Unit, files: Files<'f>) -> Vec<&'f str> {
        folders(&unit.file).filter_map(|folder| files.get(&format!("{folder}conftest.py"))).collect()
    }
}

fn note_imports(lowering: &mut Lowering, raw: Raw) {
    let from = lowering.field_text(raw, "module_name");
    if let Some(module) = from.filter(|_| lowering.text(raw).ends_with('*')) {
        lowering.import("", None, module);
    }
    for imported in raw.children_by_field_name("name", &mut raw.walk()) {
        let name = lowering.field_text(imported, "name").unwrap_or(lowering.text(imported));
        let local = lowering.field_text(imported, "alias").or(name.split('.').next()).unwrap_or(name);
        lowering.import(local, from.map(|_| name), from.unwrap_or(name));
    }
}

fn is_skip_marker(unit: &Unit, marker: &Node) -> bool {
    let chain = unit.unaliased(marker);
    let Some(last) = chain.links.last() else { return false };
    let condition = last.arguments().iter().find_map(|argument| match argument.kind {
        Kind::Pair => argument.value_of(&["condition"]),
        _ => Some(argument),
    });
    // pytest evaluates a condition given as a string.
    let is = |expected| {
        condition.is_some_and(|on| !matches!(on.kind, Kind::Text(_)) && truth(unit, on) == Some(expected))
    };
    match last.name {
        "skip" | "expectedFailure" => true,
        "xfail" => condition.is_none() || is(true),
        "skipif" | "skipIf" => is(true),
        "skipUnless" => is(false),
        _ => false,
    }
}
