//! PHP: PHPUnit and Pest.

use super::{Language, declare_call, declare_item, skip_statement, truth};
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::Title;
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{
    IsolatedFile, TestIsolation, ancestors, descendants_with_parents, is_field,
};
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode, descendants, parts};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::{FileList, folders};
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{identifiers, is_one_of};

/// The PHP language.
pub struct Php;

impl Language for Php {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::PHP
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_php::LANGUAGE_PHP.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "boolean" | "null" | "integer" | "float" => NodeShape::Literal,
            "string" | "encapsed_string" => NodeShape::Text,
            "name" | "variable_name" | "relative_scope" => NodeShape::Name,
            "member_access_expression" | "nullsafe_member_access_expression" => {
                NodeShape::Member("object", "name")
            }
            "function_call_expression" => NodeShape::Call,
            "member_call_expression" | "nullsafe_member_call_expression" => NodeShape::MethodCall("object"),
            "scoped_call_expression" => NodeShape::MethodCall("scope"),
            "binary_expression" | "unary_op_expression" => NodeShape::Operator,
            "array_creation_expression" => NodeShape::Plain(NodeKind::List),
            "function_definition" | "method_declaration" | "anonymous_function" | "arrow_function" => {
                NodeShape::Function
            }
            "class_declaration" | "trait_declaration" => NodeShape::Scope("name"),
            "if_statement" | "else_if_clause" | "while_statement" | "conditional_expression" => NodeShape::If,
            "for_statement" | "foreach_statement" | "do_statement" | "case_statement"
            | "default_statement" | "match_block" => NodeShape::Plain(NodeKind::Branch),
            "try_statement" => NodeShape::Plain(NodeKind::Try),
            "assignment_expression" => NodeShape::Bind("left", "right"),
            "augmented_assignment_expression" | "update_expression" | "by_ref" => {
                NodeShape::Plain(NodeKind::Assign)
            }
            "return_statement" | "break_statement" | "continue_statement" => NodeShape::Plain(NodeKind::Exit),
            "throw_expression" => NodeShape::Plain(NodeKind::Throw),
            "expression_statement" | "parenthesized_expression" | "array_element_initializer" => {
                NodeShape::Wrapper
            }
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        let span = raw.byte_range();
        let last_name = |raw| identifiers(lowering.text(raw)).next_back();
        match raw.kind() {
            "qualified_name" => Some(SyntaxNode::named(last_name(raw)?, span)),
            "argument" => Some(lowering.node(parts(raw).pop()?)),
            "attribute" => Some(SyntaxNode::named(last_name(raw.named_child(0)?)?, span)),
            "class_declaration" | "namespace_use_clause" | "use_declaration" => {
                let bases = parts(raw).into_iter().filter(|part| {
                    is_one_of("base_clause qualified_name", part.kind()) || raw.kind() == "use_declaration"
                });
                let names: Vec<_> = bases.filter_map(last_name).collect();
                for name in names {
                    lowering.import("", None, name);
                }
                None
            }
            // `use (&$count)` is outside the body, but lets the body change the variable.
            "anonymous_function" => {
                let captures =
                    parts(raw).into_iter().find(|part| part.kind() == "anonymous_function_use_clause")?;
                let body = [lowering.node(captures)].into_iter().chain(lowering.field(raw, "body"));
                Some(SyntaxNode::new(NodeKind::Function(Default::default()), span, body))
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
            NodeKind::Scope(item) => Some(declare_item(EntryRole::Suite, node, item, None)),
            NodeKind::Function(item) if within.is_some() && !item.name.is_empty() => {
                let above = unit.comments_in(0..node.span.start).next_back();
                let doc = above.filter(|doc| unit.text(&(doc.end..node.span.start)).trim().is_empty());
                let is_test = item.name.starts_with("test")
                    || item.markers.iter().any(|marker| marker.name() == Some("Test"))
                    || doc.is_some_and(|doc| {
                        unit.text(doc).split([' ', '*', '\r', '\n']).any(|tag| tag == "@test")
                    });
                let hidden = identifiers(unit.text(&(node.span.start..item.heading_end)))
                    .any(|word| is_one_of("private protected", word));
                (is_test && !hidden).then(|| declare_item(EntryRole::Test, node, item, None))
            }
            NodeKind::Call => pest(unit, node),
            _ => None,
        }
    }

    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
        skip_statement(unit, body)
    }

    fn effect<'a>(&self, _: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let [first, rest @ ..] = &chain.links[..] else { return None };
        match chain.names()[..] {
            ["expect", ..] => Some(CallEffect::of_matchers(first.arguments().first(), rest)),
            [_, "markTestSkipped" | "markTestIncomplete"] => Some(CallEffect::Skips),
            [_, "expectNotToPerformAssertions"] => Some(CallEffect::Nothing),
            ["$this" | "self" | "static" | "Assert", "fail"] => Some(CallEffect::Fails),
            _ => None,
        }
    }

    fn presumed_effect<'a>(
        &self,
        _: &'a SourceUnit,
        _: &CallChain<'a>,
        link: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        (link.name == "expects").then_some(CallEffect::Asserts)
    }

    /// Autoloading keeps each class in a file of its name.
    fn locate<'f>(&self, _: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        files.ending_in(&format!("{origin}.php"))
    }

    fn neighbours<'f>(&self, unit: &SourceUnit, files: FileList<'f>) -> Vec<&'f str> {
        let loaded = folders(&unit.file)
            .flat_map(|folder| ["Pest", "Helpers"].map(|name| format!("{folder}{name}.php")));
        loaded.filter_map(|file| files.get(&file)).collect()
    }

    fn nests_tests_in_functions(&self) -> bool {
        true
    }
}

fn pest(unit: &SourceUnit, node: &SyntaxNode) -> Option<DeclaredEntry> {
    let chain = CallChain::of(node);
    let [first, modifiers @ ..] = &chain.links[..] else { return None };
    let [name, body @ ..] = first.arguments() else { return None };
    let role = match chain.root() {
        "it" | "test" | "todo" => EntryRole::Test,
        "describe" => EntryRole::Suite,
        _ => return None,
    };
    let mut declared = declare_call(role, node, Title::of(name.pieces()), name.span.clone(), body.first());
    let skips = |link: &&ChainLink| {
        is_one_of("skip todo", link.name)
            && link.arguments().first().is_none_or(|on| truth(unit, on) == Some(true))
    };
    let marker = modifiers.iter().find(skips).and_then(|link| link.receiver).map(|before| {
        let rest = unit.text(&(before.span.end..node.span.end));
        node.span.end - rest.trim_start().len()..node.span.end
    });
    declared.entry.skip = marker.or_else(|| (first.name == "todo").then(|| node.span.clone()));
    declared.entry.asserts = modifiers.iter().any(|link| {
        is_one_of("throws throwsIf throwsUnless expect", link.name) || link.name.starts_with("assert")
    });
    Some(declared)
}

impl TestIsolation for Php {
    /// Removes Pest's tests, with the `describe` blocks that hold no kept test. A test method is left to
    /// the sweep, because a kept test may depend on it.
    fn drop_tests(&self, file: &IsolatedFile, root: RawNode) -> Vec<Cut> {
        let statement = |call| {
            let around = ancestors(call).take_while(|raw| !file.holds_kept(*raw));
            around.filter(|raw| raw.kind() == "expression_statement").last()
        };
        let calls = file.dropped_nodes(root).filter(|raw| raw.kind().ends_with("call_expression"));
        calls
            .map(|call| statement(call).map_or(Cut::replace(call, "null"), |raw| Cut::replace(raw, "")))
            .collect()
    }

    fn mentions(&self, file: &IsolatedFile, root: RawNode) -> Vec<Mention> {
        let mut found = Vec::new();
        for (parent, raw) in descendants_with_parents(root) {
            let (text, at) = (file.text(raw), raw.start_byte());
            match raw.kind() {
                "name"
                    if parent.kind() == "variable_name"
                        || parent.kind() == "namespace_name" && parent.named_child(0) != Some(raw) => {}
                "name"
                    if is_field(parent, "name", raw)
                        && is_one_of("method_declaration class_declaration", parent.kind()) => {}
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

    fn declarations<'t>(&self, file: &IsolatedFile, root: RawNode<'t>) -> Vec<Declaration<'t>> {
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

/// Mentions a name both as a plain name and as a member.
fn both(name: &str, at: usize) -> [Mention; 2] {
    [(name.to_owned(), at), (format!(".{name}"), at)]
}

fn method<'t>(file: &IsolatedFile, member: RawNode<'t>) -> Option<Declaration<'t>> {
    const HOOKS: &str = "setUp tearDown setUpBeforeClass tearDownAfterClass __construct";
    let name = file.field(member, "name");
    let is_helper = !file.holds_kept(member) && !is_one_of(HOOKS, name) && file.is_own_member(name);
    (member.kind() == "method_declaration" && (file.is_dropped(member) || is_helper))
        .then(|| Declaration::new(member, [format!(".{name}")]))
}

impl TestLayout for Php {}
