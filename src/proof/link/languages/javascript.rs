//! JavaScript and TypeScript: node:test, Jest, Vitest, Mocha, AVA, tape, Bun, Deno and Playwright.

use regex::Regex;

use super::{Language, declare_call, skip_statement, truth};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::Title;
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{
    IsolatedFile, TestIsolation, ancestors, descendants_with_parents, is_field,
};
use crate::proof::link::layout::{TestLayout, TestPlacement};
use crate::proof::link::lower::{Lowering, NodeShape, RawNode, descendants, parts};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::{FileList, ReadFile, join};
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{arity, has_word, is_one_of};

const TESTS: &str = "it test specify fit xit xtest xspecify";
const SUITES: &str = "describe suite context fdescribe xdescribe xcontext";
const SKIPS: &str = "skip todo failing fails fail fixme ignore xit xtest xspecify xdescribe xcontext";
const MODIFIERS: &str =
    "only concurrent sequential serial parallel shuffle each for skipIf runIf todoIf if prop";
/// The packages that are themselves the function which declares a test.
const RUNNERS: &str = "node:test ava tape tap";
/// The names that a test's context goes by.
const CONTEXTS: &str = "t tt st t2 ctx context this";

/// The JavaScript and TypeScript languages.
pub struct JavaScript;

impl Language for JavaScript {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::JAVASCRIPT
    }

    fn grammar(&self, file: &str) -> tree_sitter::Language {
        match file.rsplit('.').next() {
            Some("tsx") => tree_sitter_typescript::LANGUAGE_TSX,
            Some("ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            _ => tree_sitter_javascript::LANGUAGE,
        }
        .into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "true" | "false" | "null" | "undefined" | "number" | "regex" => NodeShape::Literal,
            "string" | "template_string" => NodeShape::Text,
            "identifier" | "this" | "property_identifier" | "shorthand_property_identifier" => {
                NodeShape::Name
            }
            "member_expression" => NodeShape::Member("object", "property"),
            "call_expression" => NodeShape::Call,
            "binary_expression" | "unary_expression" => NodeShape::Operator,
            "array" | "object" => NodeShape::Plain(NodeKind::List),
            "pair" => NodeShape::Plain(NodeKind::Pair),
            "arrow_function"
            | "function_expression"
            | "function_declaration"
            | "method_definition"
            | "generator_function"
            | "generator_function_declaration" => NodeShape::Function,
            "class" | "class_declaration" => NodeShape::Scope("name"),
            "if_statement" | "ternary_expression" | "while_statement" => NodeShape::If,
            "for_statement" | "for_in_statement" | "do_statement" | "switch_case" | "switch_default" => {
                NodeShape::Plain(NodeKind::Branch)
            }
            "try_statement" => NodeShape::Plain(NodeKind::Try),
            "variable_declarator" => NodeShape::Bind("name", "value"),
            "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
                NodeShape::Plain(NodeKind::Assign)
            }
            "return_statement" | "break_statement" | "continue_statement" => NodeShape::Plain(NodeKind::Exit),
            "throw_statement" => NodeShape::Plain(NodeKind::Throw),
            "expression_statement"
            | "parenthesized_expression"
            | "await_expression"
            | "non_null_expression"
            | "template_substitution" => NodeShape::Wrapper,
            "import_statement" | "type_annotation" | "interface_declaration" => NodeShape::Ignored,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        match raw.kind() {
            "as_expression" | "satisfies_expression" => return Some(lowering.node(raw.named_child(0)?)),
            "export_statement" => lowering.import("", None, lowering.field_text(raw, "source")?),
            "import_statement" => {
                note_names(lowering, raw.named_child(0)?, lowering.field_text(raw, "source")?)
            }
            "variable_declarator" => {
                let origin = match lowering.field_text(raw, "value")? {
                    "assert" | "assert.strict" | "chai.assert" => "assert",
                    value => value.strip_prefix("require(")?.split_once(')')?.0,
                };
                note_names(lowering, raw.child_by_field_name("name")?, origin);
            }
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
        if node.kind != NodeKind::Call {
            return None;
        }
        let (chain, role) = [SourceUnit::unaliased, SourceUnit::chain]
            .into_iter()
            .map(|read| read(unit, node))
            .find_map(|chain| role(unit, &chain, node, within).map(|role| (chain, role)))?;
        let arguments = node.children.get(1..)?;
        let first = arguments.first()?;
        let options = || {
            arguments.iter().filter(|node| node.kind == NodeKind::List).flat_map(|node| node.children.iter())
        };
        let is_function = |node: &&SyntaxNode| node.function().is_some();
        let body = (arguments.iter().find(is_function))
            .or_else(|| {
                options().find_map(|option| option.value_of(&["fn"]).or(Some(option).filter(is_function)))
            })
            .or_else(|| {
                arguments[1..].iter().rfind(|node| {
                    matches!(node.kind, NodeKind::Name(_) | NodeKind::Member(_) | NodeKind::Call)
                })
            });
        let has_title = matches!(first.kind, NodeKind::Text(_));
        // Inside a test, Playwright's `test.skip(condition, "why")` declares nothing.
        if body.is_none() && (!has_title || within == Some(EntryRole::Test) && chain.root() == "test") {
            return None;
        }

        let named = if first.kind == NodeKind::List {
            options().find_map(|option| option.value_of(&["name"]))
        } else {
            None
        };
        let title = match first.function() {
            Some(item) if !item.name.is_empty() => Title::Fixed(item.name.clone()),
            _ if chain.links.iter().any(|link| is_one_of("each for", link.name)) => {
                Title::of_format(&first.pieces())
            }
            _ => Title::of(named.unwrap_or(first).pieces()),
        };
        let heading =
            if first.function().is_some() { node.span.start..first.span.start } else { first.span.clone() };
        let mut declared = declare_call(role, node, title, heading, body);
        let is_set = |option: &&SyntaxNode| {
            option
                .value_of(&["skip", "todo", "ignore", "fails"])
                .is_some_and(|on| truth(unit, on) == Some(true))
        };
        let callee = node.children.first()?.span.clone();
        let marked =
            body.is_none() && role == EntryRole::Test || chain.links.iter().any(|link| skips(unit, link));
        declared.entry.skip = marked.then_some(callee).or_else(|| Some(options().find(is_set)?.span.clone()));
        Some(declared)
    }

    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
        skip_statement(unit, body)
    }

    fn effect<'a>(&self, unit: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let (names, last) = (chain.names(), chain.links.last()?);
        let is_expect = |link: &ChainLink| is_one_of("expect expectTypeOf", link.name);
        if let Some(at) = chain.links.iter().position(is_expect) {
            let (expect, rest) = (&chain.links[at], &chain.links[at + 1..]);
            return Some(match (expect.call, rest) {
                // This is supertest's `.expect(200)`.
                (Some(_), _) if at > 0 && !is_one_of("t ctx context chai", names[at - 1]) => {
                    CallEffect::Asserts
                }
                (Some([]), [_, ..]) if expect.name == "expectTypeOf" => CallEffect::Asserts,
                (Some(arguments), _) => CallEffect::of_matchers(arguments.first(), rest),
                (None, [form, rest @ ..]) if is_one_of("soft poll element", form.name) => {
                    CallEffect::of_matchers(form.arguments().first(), rest)
                }
                (None, [form]) if is_one_of("fail unreachable", form.name) => CallEffect::Fails,
                (None, _) => CallEffect::Nothing,
            });
        }
        if let Some(at) = chain.links.iter().position(|link| link.name == "should") {
            let should = &chain.links[at];
            return Some(match should.receiver {
                Some(subject) if should.call.is_none() => {
                    CallEffect::of_matchers(Some(subject), &chain.links[at + 1..])
                }
                _ if last.arguments().is_empty() && names.len() < 3 => CallEffect::Nothing,
                _ => CallEffect::Asserts,
            });
        }
        let arguments = last.call?;
        let from_assert = chain.origin.or(required(unit, chain)).is_some_and(is_assert_library);
        let always = || arguments.first().is_none_or(|reason| truth(unit, reason) == Some(true));
        Some(match names[..] {
            [context, "skip" | "todo"] if is_one_of(CONTEXTS, context) && always() => CallEffect::Skips,
            ["test", "skip" | "fixme" | "fail"]
                if arguments.first().is_none_or(|on| on.kind == NodeKind::Literal(true)) =>
            {
                CallEffect::Skips
            }
            ["skip" | "pending"] if always() && unit.definitions(last.name).is_empty() => CallEffect::Skips,
            [_] if from_assert && !is_assertion_name(last.name) => {
                CallEffect::of_assertion("assert", arguments)
            }
            [.., "assert", name] | ["assert", "strict", name] => CallEffect::of_assertion(name, arguments),
            _ if from_assert => CallEffect::of_assertion(last.name, arguments),
            [context, name] if is_context(unit, context) && context != "this" && is_assertion_name(name) => {
                match name {
                    "is" | "not" => {
                        CallEffect::of_assertion(if name == "is" { "equal" } else { "notEqual" }, arguments)
                    }
                    _ => CallEffect::of_assertion(name, arguments),
                }
            }
            _ => return None,
        })
    }

    fn presumed_effect<'a>(
        &self,
        _: &'a SourceUnit,
        _: &CallChain<'a>,
        link: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        const QUERIES: &str = "Role Text LabelText PlaceholderText AltText Title DisplayValue TestId";
        let query = link.name.split_once("By").filter(|(verb, _)| is_one_of("get getAll find findAll", verb));
        let is_locator = link.receiver.is_some_and(|receiver| CallChain::of(receiver).root() == "page");
        match link.name {
            _ if query.is_some_and(|(_, by)| is_one_of(QUERIES, by)) && !is_locator => {
                Some(CallEffect::Asserts)
            }
            "fail" if link.receiver.is_none() => Some(CallEffect::Fails),
            "done" | "reject" if link.receiver.is_none() && !link.arguments().is_empty() => {
                Some(CallEffect::Throws)
            }
            // Playwright's `check()` ticks a checkbox and asserts nothing.
            "check" if link.receiver.is_some() && link.arguments().is_empty() => Some(CallEffect::Nothing),
            _ => None,
        }
    }

    fn locate<'f>(&self, unit: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
        let extensions = self.ecosystem().extensions;
        // TypeScript imports a file by the name that it will be compiled to.
        let stem = origin
            .rsplit_once('.')
            .filter(|(_, end)| extensions.contains(end))
            .map_or(origin, |(stem, _)| stem);
        let mut forms = ["", "/index"]
            .into_iter()
            .flat_map(|index| extensions.iter().map(move |end| format!("{stem}{index}.{end}")));
        if origin.starts_with('.') {
            return forms.find_map(|form| files.get(&join(&unit.file, &form))).into_iter().collect();
        }
        let aliased = |form: String| {
            Some(files.ending_in(["@/", "~/", "#"].iter().find_map(|at| form.strip_prefix(at))?))
        };
        forms.filter_map(aliased).find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn has_untyped_catch(&self) -> bool {
        true
    }

    fn nests_tests_in_functions(&self) -> bool {
        true
    }
}

/// Notes each name that an import clause or a destructured `require` brings in.
fn note_names(lowering: &mut Lowering, pattern: RawNode, origin: &str) {
    let mut read_until = 0;
    for part in descendants(pattern) {
        let text = |field| lowering.field_text(part, field);
        let (local, original) = match part.kind() {
            _ if part.start_byte() < read_until => continue,
            "import_specifier" => (text("alias").or(text("name")), text("name")),
            "pair_pattern" => (text("value"), text("key")),
            "shorthand_property_identifier_pattern" | "identifier" => (Some(lowering.text(part)), None),
            _ => continue,
        };
        read_until = part.end_byte();
        lowering.import(local.unwrap_or_default(), original, origin);
    }
}

fn role(
    unit: &SourceUnit,
    chain: &CallChain,
    node: &SyntaxNode,
    within: Option<EntryRole>,
) -> Option<EntryRole> {
    let names = chain.names();
    let is_context = |name: &str| {
        let has_body =
            node.children.last().is_some_and(|last| last.function().is_some() || last.name().is_some());
        has_body
            && node.children.len() > 2
            && (within == Some(EntryRole::Test) || unit.import(name).is_some() || name == "t")
    };
    let is_runner = chain.origin.is_some_and(|origin| is_one_of(RUNNERS, origin));
    let requires_a_runner = required(unit, chain).is_some_and(|module| is_one_of(RUNNERS, module));
    let (role, modifiers) = match names[..] {
        _ if chain.head.is_some() => return None,
        [_, "describe" | "suite", ref rest @ ..] if names[0] == "test" || chain.origin.is_some() => {
            (EntryRole::Suite, rest)
        }
        ["require", name, ref rest @ ..] if requires_a_runner && is_one_of(SUITES, name) => {
            (EntryRole::Suite, rest)
        }
        ["require", name, ref rest @ ..]
            if requires_a_runner && (name.is_empty() || is_one_of(TESTS, name)) =>
        {
            (EntryRole::Test, rest)
        }
        ["Deno", "test", ref rest @ ..] => (EntryRole::Test, rest),
        [context, "test" | "it", ref rest @ ..] if is_context(context) => (EntryRole::Test, rest),
        ["t", "step"] if is_context("t") => (EntryRole::Test, &[][..]),
        [name, ref rest @ ..] if is_one_of(SUITES, name) => (EntryRole::Suite, rest),
        [name, ref rest @ ..]
            if is_one_of(TESTS, name) || is_runner && is_one_of("tape ava nodeTest", name) =>
        {
            (EntryRole::Test, rest)
        }
        _ => return None,
    };
    let known = |name: &&str| name.is_empty() || is_one_of(MODIFIERS, name) || is_one_of(SKIPS, name);
    let awaits_title = names.last().is_some_and(|name| is_one_of("each for skipIf runIf todoIf if", name));
    let is_alias_call = node.children.first().is_some_and(|callee| callee.name().is_some());
    (modifiers.iter().all(known) && (!awaits_title || is_alias_call)).then_some(role)
}

/// Returns the module of a chain that starts with its own `require`, as `require('assert').ok(x)` does.
fn required<'a>(unit: &'a SourceUnit, chain: &CallChain) -> Option<&'a str> {
    match &chain.links[..] {
        [first, _, ..] if chain.root() == "require" => {
            Some(unit.text(&first.arguments().first()?.span).trim_matches(['"', '\'']))
        }
        _ => None,
    }
}

fn skips(unit: &SourceUnit, link: &ChainLink) -> bool {
    let condition = link.arguments().first().and_then(|condition| truth(unit, condition));
    match link.name {
        "skipIf" | "todoIf" => condition == Some(true),
        "runIf" | "if" => condition == Some(false),
        name => is_one_of(SKIPS, name),
    }
}

/// Whether a name stands for a test's context. Under the runners that assert through it, any short parameter may.
fn is_context(unit: &SourceUnit, name: &str) -> bool {
    is_one_of(CONTEXTS, name)
        || pattern!(r"^(\w?t\d?|test|sub|child|subtest)$").is_match(name)
            && unit.definitions(name).is_empty()
            && unit.imports.iter().any(|import| is_one_of("ava tape tap", &import.origin))
}

fn is_assert_library(origin: &str) -> bool {
    is_one_of("assert assert/strict node:assert node:assert/strict power-assert uvu/assert", origin)
}

fn is_assertion_name(name: &str) -> bool {
    arity(name).is_some() && !is_one_of("set list string values error", name)
        || has_word(name, "throws throw rejects reject resolves snapshot fail error has type loose")
}

impl TestIsolation for JavaScript {
    /// Also removes the suites and loops around a dropped test, if they hold no kept test.
    fn drop_tests(&self, file: &IsolatedFile, root: RawNode) -> Vec<Cut> {
        let cut = |test| {
            let outermost = ancestors(test)
                .take_while(|raw| !file.holds_kept(*raw) && !raw.kind().ends_with("_declaration"))
                .take_while(|raw| !is_one_of("assignment_expression method_definition", raw.kind()))
                .filter(|raw| is_one_of("expression_statement for_statement for_in_statement", raw.kind()))
                .last();
            match outermost {
                Some(statement) if statement.parent().is_some_and(is_block) => Cut::replace(statement, ""),
                Some(statement) => Cut::replace(statement, "{}"),
                None => Cut::replace(test, "null"),
            }
        };
        file.dropped_nodes(root).map(cut).collect()
    }

    fn mentions(&self, file: &IsolatedFile, root: RawNode) -> Vec<Mention> {
        let mention = |(parent, raw): (RawNode, RawNode)| {
            let name = match raw.kind() {
                _ if parent.kind() == "variable_declarator" && is_field(parent, "name", raw) => return None,
                _ if parent.kind() == "import_specifier" => return None,
                "identifier" | "type_identifier" => file.text(raw),
                "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => file.text(raw),
                _ => return None,
            };
            Some((name.to_owned(), raw.start_byte()))
        };
        // JSX compiles to calls of a factory that the source does not name.
        let factories = descendants(root)
            .filter(|raw| is_one_of("jsx_element jsx_self_closing_element", raw.kind()))
            .flat_map(|raw| {
                ["React", "h", "jsx", "Fragment"].map(|name| (name.to_owned(), raw.start_byte()))
            });
        descendants_with_parents(root).filter_map(mention).chain(factories).collect()
    }

    fn declarations<'t>(&self, file: &IsolatedFile, root: RawNode<'t>) -> Vec<Declaration<'t>> {
        let mut found = Vec::new();
        for block in descendants(root).filter(|raw| *raw == root || is_block(*raw) && file.holds_kept(*raw)) {
            for statement in parts(block).into_iter().filter(|statement| !file.holds_kept(*statement)) {
                let mut own = Vec::new();
                let exported = statement.child_by_field_name("declaration");
                let names = declare(file, exported.unwrap_or(statement), &mut own);
                let is_default = statement.child(1).is_some_and(|word| word.kind() == "default");
                if exported.is_some() && (is_default || names.iter().any(|name| (file.used_elsewhere)(name)))
                {
                    continue;
                }
                if !names.is_empty() {
                    own.push(Declaration::new(statement, names));
                }
                found.extend(own.into_iter().map(|declaration| declaration.within(block)));
            }
        }
        found
    }

    /// Keeps the comments above the declaration, because they can be directives for the whole file.
    fn cut_declaration(&self, node: RawNode, _: &dyn Fn(&RawNode) -> bool) -> Cut {
        Cut::replace(node, "")
    }
}

fn is_block(raw: RawNode) -> bool {
    is_one_of("program statement_block", raw.kind())
}

/// The names that `raw` binds. Those of its parts that can be removed separately are added to `found`.
fn declare<'t>(file: &IsolatedFile, raw: RawNode<'t>, found: &mut Vec<Declaration<'t>>) -> Vec<String> {
    const NAMED: &str = "function_declaration generator_function_declaration function_signature \
                         class_declaration abstract_class_declaration interface_declaration \
                         type_alias_declaration enum_declaration";
    let bound = |pattern| {
        let is_name =
            |raw: &RawNode| is_one_of("identifier shorthand_property_identifier_pattern", raw.kind());
        descendants(pattern).filter(is_name).map(|raw| file.text(raw).to_owned()).collect::<Vec<_>>()
    };
    let mut names = Vec::new();
    match raw.kind() {
        "import_statement" => return raw.named_child(0).map_or(names, |clause| declare(file, clause, found)),
        "import_clause" | "named_imports" | "lexical_declaration" | "variable_declaration" => {
            for part in parts(raw) {
                let own = declare(file, part, found);
                names.extend(own.clone());
                found.push(Declaration::new(part, own));
            }
        }
        "variable_declarator" => {
            let Some(pattern) = raw.child_by_field_name("name") else { return names };
            // Taking a property out of the pattern would put it into the rest.
            if pattern.kind() == "object_pattern" && !file.text(pattern).contains("...") {
                found.extend(parts(pattern).into_iter().map(|part| Declaration::new(part, bound(part))));
            }
            return bound(pattern);
        }
        "import_specifier" => names.extend(bound(raw).pop()),
        "identifier" | "namespace_import" | "import_require_clause" => return bound(raw),
        kind if is_one_of(NAMED, kind) => names.push(file.field(raw, "name").to_owned()),
        _ => {}
    }
    names
}

impl TestLayout for JavaScript {
    fn import_pattern(&self) -> Option<&'static Regex> {
        Some(pattern!(r#"(?:from|import|require)[\s(]*['"]([.@~#]/[^'"]+|\.\.[^'"]+)['"]"#))
    }

    fn test_placement(&self, path: &str, is_linked: bool, read: ReadFile) -> Result<Option<TestPlacement>> {
        let is_inline = is_linked && read(path)?.is_some_and(|text| in_source_tests(&text).is_some());
        Ok(is_inline.then_some(TestPlacement::Inline))
    }

    /// Always takes all the tests, because isolation would remove the product code as unused.
    fn overlay_inline_tests(&self, base: Option<&str>, work: &str, _: Option<&str>) -> Option<String> {
        let base = base.unwrap_or_default();
        let product = &base[..in_source_tests(base).unwrap_or(base.len())];
        let tests = &work[in_source_tests(work).unwrap_or(work.len())..];
        Some(format!("{product}\n{tests}"))
    }
}

/// Where Vitest's in-source tests start. By convention they end the file.
fn in_source_tests(text: &str) -> Option<usize> {
    pattern!(r"(?m)^if\s*\(\s*import\.meta\.vitest").find(text).map(|found| found.start())
}
