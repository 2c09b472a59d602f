//! PHP: PHPUnit and Pest.

use super::{Language, declare_call, declare_item, skip_statement, truth};
use crate::model::ecosystem;
use crate::model::ecosystem::Ecosystem;
use crate::proof::link::Title;
use crate::proof::link::assertions::Effect;
use crate::proof::link::discover::Declared;
use crate::proof::link::helpers::{Files, folders};
use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{File, Isolation, ancestors, family, is_field};
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, Raw, Shape, descendants, parts};
use crate::proof::link::outline::Role;
use crate::proof::link::syntax::{Chain, Kind, Link, Node, Span};
use crate::proof::link::unit::Unit;
use crate::proof::link::words::{among, identifiers};

pub struct Php;

impl Language for Php {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::PHP
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_php::LANGUAGE_PHP.into()
    }

    fn shape(&self, kind: &str) -> Shape {
        match kind {
            "boolean" | "null" | "integer" | "float" => Shape::Literal,
            "string" | "encapsed_string" => Shape::Text,
            "name" | "variable_name" | "relative_scope" => Shape::Name,
            "member_access_expression" | "nullsafe_member_access_expression" => {
                Shape::Member("object", "name")
            }
            "function_call_expression" => Shape::Call,
            "member_call_expression" | "nullsafe_member_call_expression" => Shape::MethodCall("object"),
            "scoped_call_expression" => Shape::MethodCall("scope"),
            "binary_expression" | "unary_op_expression" => Shape::Operator,
            "array_creation_expression" => Shape::Plain(Kind::List),
            "function_definition" | "method_declaration" | "anonymous_function" | "arrow_function" => {
                Shape::Function
            }
            "class_declaration" | "trait_declaration" => Shape::Scope("name"),
            "if_statement" | "else_if_clause" | "while_statement" | "conditional_expression" => Shape::If,
            "for_statement" | "foreach_statement" | "do_statement" | "case_statement"
            | "default_statement" | "match_block" => Shape::Plain(Kind::Branch),
            "try_statement" => Shape::Plain(Kind::Try),
            "assignment_expression" => Shape::Bind("left", "right"),
            "augmented_assignment_expression" | "update_expression" | "by_ref" => Shape::Plain(Kind::Assign),
            "return_statement" | "break_statement" | "continue_statement" => Shape::Plain(Kind::Exit),
            "throw_expression" => Shape::Plain(Kind::Throw),
            "expression_statement" | "parenthesized_expression" | "array_element_initializer" => {
                Shape::Wrapper
            }
            _ => Shape::Plain(Kind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: Raw) -> Option<Node> {
        let span = raw.byte_range();
        let last_name = |raw| identifiers(lowering.text(raw)).next_back();
        match raw.kind() {
            "qualified_name" => Some(Node::named(last_name(raw)?, span)),
            "argument" => Some(lowering.node(parts(raw).pop()?)),
            "attribute" => Some(Node::named(last_name(raw.named_child(0)?)?, span)),
            "class_declaration" | "namespace_use_clause" | "use_declaration" => {
                let bases = parts(raw).into_iter().filter(|part| {
                    among("base_clause qualified_name", part.kind()) || raw.kind() == "use_declaration"
                });
                let names: Vec<_> = bases.filter_map(last_name).collect();
                names.into_iter().for_each(|name| lowering.import("", None, name));
                None
            }
            // `use (&$count)` is outside the body, but lets the body change the variable.
            "anonymous_function" => {
                let captures =
                    parts(raw).into_iter().find(|part| part.kind() == "anonymous_function_use_clause")?;
                let body = [lowering.node(captures)].into_iter().chain(lowering.field(raw, "body"));
                Some(Node::new(Kind::Function(Default::default()), span, body))
            }
            _ => None,
        }
    }

    fn declare(&self, unit: &Unit, node: &Node, within: Option<Role>) -> Option<Declared> {
        match &node.kind {
            _ if within == Some(Role::Test) => None,
            Kind::Scope(item) => Some(declare_item(Role::Suite, node, item, None)),
            Kind::Function(item) if within.is_some() && !item.name.is_empty() => {
                let above = unit.comments_in(0..node.span.start).next_back();
                let doc = above.filter(|doc| unit.text(&(doc.end..node.span.start)).trim().is_empty());
                let is_test = item.name.starts_with("test")
                    || item.markers.iter().any(|marker| marker.name() == Some("Test"))
                    || doc.is_some_and(|doc| {
                        unit.text(doc).split([' ', '*', '\r', '\n']).any(|tag| tag == "@test")
                    });
                let hidden = identifiers(unit.text(&(node.span.start..item.heading_end)))
                    .any(|word| among("private protected", word));
                (is_test && !hidden).then(|| declare_item(Role::Test, node, item, None))
            }
            Kind::Call => pest(unit, node),
            _ => None,
        }
    }

    fn skips_all(&self, unit: &Unit, body: &Node) -> Option<Span> {
        skip_statement(unit, body)
    }

    fn effect<'a>(&self, _: &'a Unit, chain: &Chain<'a>) -> Option<Effect<'a>> {
        let [first, rest @ ..] = &chain.links[..] else { return None };
        match chain.names()[..] {
            ["expect", ..] => Some(Effect::of_matchers(first.arguments().first(), rest)),
            [_, "markTestSkipped" | "markTestIncomplete"] => Some(Effect::Skips),
            [_, "expectNotToPerformAssertions"] => Some(Effect::Nothing),
            ["$this" | "self" | "static" | "Assert", "fail"] => Some(Effect::Fails),
            _ => None,
        }
    }

    fn presume<'a>(&self, _: &'a Unit, _: &Chain<'a>, link: &Link<'a>) -> Option<Effect<'a>> {
        (link.name == "expects").then_some(Effect::Asserts)
    }

    /// Autoloading keeps each class in a file of its name.
    fn locate<'f>(&self, _: &Unit, origin: &str, files: Files<'f>) -> Vec<&'f str> {
        files.ending_in(&format!("{origin}.php"))
    }

    fn neighbours<'f>(&self, unit: &Unit, files: Files<'f>) -> Vec<&'f str> {
        let loaded = folders(&unit.file)
            .flat_map(|folder| ["Pest", "Helpers"].map(|name| format!("{folder}{name}.php")));
        loaded.filter_map(|file| files.get(&file)).collect()
    }

    fn nests_tests_in_functions(&self) -> bool {
        true
    }
}

fn pest(unit: &Unit, node: &Node) -> Option<Declared> {
    let chain = Chain::of(node);
    let [first, modifiers @ ..] = &chain.links[..] else { return None };
    let [name, body @ ..] = first.arguments() else { return None };
    let role = match chain.root() {
        "it" | "test" | "todo" => Role::Test,
        "describe" => Role::Suite,
        _ => return None,
    };
    let mut declared = declare_call(role, node, Title::of(name.pieces()), name.span.clone(), body.first());
    let skips = |link: &&Link| {
        among("skip todo", link.name)
            && link.arguments().first().is_none_or(|on| truth(unit, on) == Some(true))
    };
    let marker = modifiers.iter().find(skips).and_then(|link| link.receiver).map(|before| {
        let rest = unit.text(&(before.span.end..node.span.end));
        node.span.end - rest.trim_start().len()..node.span.end
    });
    declared.entry.skip = marker.or_else(|| (first.name == "todo").then(|| node.span.clone()));
    declared.entry.asserts = modifiers.iter().any(|link| {
        among("throws throwsIf throwsUnless expect", link.name) || link.name.starts_with("assert")
    });
    Some(declared)
}

impl Isolation for Php {
    /// Pest's tests, each with the `describe` blocks that hold no kept test.
    fn drop_tests(&self, file: &File, root: Raw) -> Vec<Cut> {
        let statement = |call| {
            let around = ancestors(call).take_while(|raw| !file.holds_kept(*raw));
            around.filter(|raw| raw.kind() == "expression_statement").last()
        };
        let calls = file.dropped_nodes(root).filter(|raw| raw.kind().ends_with("call_expression"));
        calls
            .map(|call| statement(call).map_or(Cut::replace(call, "null"), |raw| Cut::replace(raw, "")))
            .collect()
    }

    fn mentions(&self, file: &File, root: Raw) -> Vec<Mention> {
        let mut found = Vec::new();
        for (parent, raw) in family(root) {
            let (text, at) = (file.text(raw), raw.start_byte());
            match raw.kind() {
                "name"
                    if parent.kind() == "variable_name"
                        || parent.kind() == "namespace_name" && parent.named_child(0) != Some(raw) => {}
                "name"
                    if is_field(parent, "name", raw)
                        && among("method_declaration class_declaration", parent.kind()) => {}
                "name" if is_field(parent, "name", raw) => found.extend(both(text, at)),
                "name" => found.push((text.to_owned(), at)),
                // Providers, dependencies and callables are named by strings.
                "string_content" if !text.contains(' ') => found.extend(both(text, at)),
                _ => {}
            }
        }
        for comment in descendants(root).filter(|raw| raw.kind() == "comment") {
            // An annotation counts for as long as the code below it stays.
            let at = comment.next_named_sibling().unwrap_or(comment).start_byte();
            let tags = file.text(comment).split('@').skip(1).filter_map(|rest| rest.lines().next());
            found.extend(tags.flat_map(identifiers).flat_map(|name| both(name, at)));
        }
        found
    }

    fn declarations<'t>(&self, file: &File, root: Raw<'t>) -> Vec<Declaration<'t>> {
        let mut found = Vec::new();
        // The classes that hold or inherit a kept test.
        let mut running = Vec::new();
        let namespaces = parts(root).into_iter().filter(|raw| raw.kind() == "namespace_definition");
        let bodies = namespaces.filter_map(|namespace| namespace.child_by_field_name("body"));
        for item in bodies.chain([root]).flat_map(parts) {
            let name = file.field(item, "name");
            match item.kind() {
                "namespace_use_declaration" => {
                    let clauses = descendants(item).filter(|raw| raw.kind() == "namespace_use_clause");
                    let local = |clause| identifiers(file.text(clause)).next_back();
                    let clauses: Vec<_> =
                        clauses.map(|clause| Declaration::new(clause, local(clause))).collect();
                    found.push(Declaration::new(item, clauses.iter().flat_map(|clause| &clause.names)));
                    found.extend(clauses);
                }
                "class_declaration"
                | "trait_declaration"
                | "interface_declaration"
                | "enum_declaration"
                | "function_definition" => {
                    let bases = parts(item).into_iter().filter(|raw| raw.kind() == "base_clause");
                    let inherits =
                        bases.flat_map(|raw| identifiers(file.text(raw))).any(|base| running.contains(&base));
                    // PHPUnit expects the class that the file is named after.
                    let is_expected =
                        file.path.rsplit('/').next().and_then(|file| file.strip_suffix(".php")) == Some(name);
                    if inherits || file.holds_kept(item) {
                        running.push(name);
                    } else if !is_expected && !(file.used_elsewhere)(name) {
                        found.push(Declaration::new(item, [name]));
                    }
                    if file.holds_kept(item) || file.holds_dropped(item) {
                        let members = item.child_by_field_name("body").into_iter().flat_map(parts);
                        found.extend(members.filter_map(|member| method(file, member)));
                    }
                }
                "const_declaration" => {
                    let names: Vec<_> = parts(item)
                        .into_iter()
                        .filter_map(|raw| identifiers(file.text(raw)).next())
                        .collect();
                    if !names.iter().any(|name| (file.used_elsewhere)(name)) {
                        found.push(Declaration::new(item, names));
                    }
                }
                _ => {}
            }
        }
        found
    }
}

fn both(name: &str, at: usize) -> [Mention; 2] {
    [(name.to_owned(), at), (format!(".{name}"), at)]
}

fn method<'t>(file: &File, member: Raw<'t>) -> Option<Declaration<'t>> {
    const HOOKS: &str = "setUp tearDown setUpBeforeClass tearDownAfterClass __construct";
    let name = file.field(member, "name");
    let is_helper = !file.holds_kept(member) && !among(HOOKS, name) && file.is_own_member(name);
    (member.kind() == "method_declaration" && (file.is_dropped(member) || is_helper))
        .then(|| Declaration::new(member, [format!(".{name}")]))
}

impl TestLayout for Php {}
