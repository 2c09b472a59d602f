//! Python: pytest and unittest.

use regex::Regex;

use super::{Language, declare_item, skip_statement, truth};
use crate::base::pattern::pattern;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::assertions::CallEffect;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{IsolatedFile, TestIsolation, descendants_with_parents, is_field};
use crate::proof::link::layout::TestLayout;
use crate::proof::link::lower::{Lowering, NodeShape, RawNode, descendants, parts};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::paths::{FileList, folders, join};
use crate::proof::link::syntax::{ByteSpan, CallChain, ChainLink, NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;
use crate::proof::link::words::{identifiers, is_one_of};

/// The Python language.
pub struct Python;

impl Language for Python {
    fn ecosystem(&self) -> &'static Ecosystem {
        &ecosystem::PYTHON
    }

    fn grammar(&self, _: &str) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn shape(&self, kind: &str) -> NodeShape {
        match kind {
            "true" | "false" | "none" | "integer" | "float" | "ellipsis" => NodeShape::Literal,
            "string" => NodeShape::Text,
            "identifier" => NodeShape::Name,
            "attribute" => NodeShape::Member("object", "attribute"),
            "call" => NodeShape::Call,
            "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "not_operator"
            | "unary_operator" => NodeShape::Operator,
            "list" | "set" | "dictionary" => NodeShape::Plain(NodeKind::List),
            "tuple" => NodeShape::Plain(NodeKind::Tuple),
            "keyword_argument" => NodeShape::Plain(NodeKind::Pair),
            "function_definition" | "lambda" => NodeShape::Function,
            "class_definition" => NodeShape::Scope("name"),
            "decorator" => NodeShape::Plain(NodeKind::Marker),
            "if_statement" | "elif_clause" | "while_statement" => NodeShape::If,
            "case_clause" | "conditional_expression" => NodeShape::Plain(NodeKind::Branch),
            "try_statement" => NodeShape::Plain(NodeKind::Try),
            "assignment" => NodeShape::Bind("left", "right"),
            "augmented_assignment" | "named_expression" | "as_pattern_target" => {
                NodeShape::Plain(NodeKind::Assign)
            }
            "return_statement" | "break_statement" | "continue_statement" => NodeShape::Plain(NodeKind::Exit),
            "raise_statement" => NodeShape::Plain(NodeKind::Throw),
            "expression_statement"
            | "parenthesized_expression"
            | "await"
            | "decorated_definition"
            | "interpolation" => NodeShape::Wrapper,
            "import_statement" | "import_from_statement" => NodeShape::Ignored,
            _ => NodeShape::Plain(NodeKind::Sequence),
        }
    }

    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode> {
        let span = raw.byte_range();
        match raw.kind() {
            "assert_statement" => Some(SyntaxNode::call(
                SyntaxNode::named("assert", span.clone()),
                lowering.children(raw),
                span,
            )),
            "for_statement" => {
                let target = SyntaxNode::new(NodeKind::Assign, span.clone(), lowering.field(raw, "left"));
                Some(SyntaxNode::new(
                    NodeKind::Branch,
                    span,
                    [target].into_iter().chain(lowering.children(raw)),
                ))
            }
            "global_statement" | "nonlocal_statement" => {
                let names = SyntaxNode::new(NodeKind::Tuple, span.clone(), lowering.children(raw));
                Some(SyntaxNode::new(NodeKind::Assign, span, [names]))
            }
            "import_statement" | "import_from_statement" => {
                note_imports(lowering, raw);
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
            NodeKind::Scope(item) => (EntryRole::Suite, item),
            NodeKind::Function(item) if item.name.starts_with("test") => (EntryRole::Test, item),
            _ => return None,
        };
        if item.markers.iter().any(|marker| unit.chain(marker).names().contains(&"fixture")) {
            return None;
        }
        let skip = item.markers.iter().find(|marker| is_skip_marker(unit, marker));
        let mut declared = declare_item(role, node, item, skip.map(|marker| marker.span.clone()));
        let docstring = node.children.first().filter(|first| matches!(first.kind, NodeKind::Text(_)));
        declared.entry.headings.extend(docstring.map(|text| text.span.clone()));
        Some(declared)
    }

    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
        let skips = |node: &&SyntaxNode| match (&node.kind, &*node.children) {
            (NodeKind::Bind, [target, marks]) if target.name() == Some("pytestmark") => match marks.kind {
                NodeKind::List | NodeKind::Tuple => {
                    marks.children.iter().any(|mark| is_skip_marker(unit, mark))
                }
                _ => is_skip_marker(unit, marks),
            },
            (NodeKind::Bind, [target, value]) => {
                target.name() == Some("__test__") && value.kind == NodeKind::Literal(false)
            }
            (NodeKind::Throw, [error]) => unit.chain(error).names().contains(&"SkipTest"),
            _ => false,
        };
        body.children.iter().find(skips).map(|node| node.span.clone()).or_else(|| skip_statement(unit, body))
    }

    fn effect<'a>(&self, _: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>> {
        let last = chain.links.last()?;
        let arguments = last.call?;
        let from_pytest = chain.origin == Some("pytest") || chain.root() == "pytest";
        Some(match chain.names()[..] {
            ["assert"] => CallEffect::of_assertion("assert", arguments),
            ["self", "fail"] => CallEffect::Fails,
            ["self", "skipTest"] => CallEffect::Skips,
            [.., "raises" | "warns" | "deprecated_call" | "RaisesGroup"] if from_pytest => {
                CallEffect::Asserts
            }
            [.., "fail"] if from_pytest => CallEffect::Fails,
            ["skip" | "xfail"] | [_, "skip" | "xfail"] if from_pytest => CallEffect::Skips,
            ["expect", ..] if chain.links.len() > 1 => {
                CallEffect::of_matchers(chain.links[0].arguments().first(), &chain.links[1..])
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
        is_one_of("fnmatch_lines re_match_lines no_fnmatch_line", link.name).then_some(CallEffect::Asserts)
    }

    fn locate<'f>(&self, unit: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str> {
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
        // In `from package import name`, the name may itself be a module.
        let names = unit.imports.iter().filter(|import| import.origin == origin);
        for name in names.filter_map(|import| import.original.as_deref()) {
            let relative =
                format!("{}{path}/{name}.py", "../".repeat((origin.len() - module.len()).saturating_sub(1)));
            let rooted = folders(&unit.file).find_map(|folder| files.get(&format!("{folder}{relative}")));
            found.extend(rooted.or_else(|| files.get(&join(&unit.file, &relative))));
        }
        found
    }

    fn redefinition_replaces_test(&self) -> bool {
        true
    }

    fn neighbours<'f>(&self, unit: &SourceUnit, files: FileList<'f>) -> Vec<&'f str> {
        folders(&unit.file).filter_map(|folder| files.get(&format!("{folder}conftest.py"))).collect()
    }
}

fn note_imports(lowering: &mut Lowering, raw: RawNode) {
    let from = lowering.field_text(raw, "module_name");
    if let Some(module) = from
        && lowering.text(raw).ends_with('*')
    {
        lowering.import("", None, module);
    }
    for imported in raw.children_by_field_name("name", &mut raw.walk()) {
        let name = lowering.field_text(imported, "name").unwrap_or(lowering.text(imported));
        let local = lowering.field_text(imported, "alias").or(name.split('.').next()).unwrap_or(name);
        lowering.import(local, from.map(|_| name), from.unwrap_or(name));
    }
}

fn is_skip_marker(unit: &SourceUnit, marker: &SyntaxNode) -> bool {
    let chain = unit.unaliased(marker);
    let Some(last) = chain.links.last() else { return false };
    let condition = last.arguments().iter().find_map(|argument| match argument.kind {
        NodeKind::Pair => argument.value_of(&["condition"]),
        _ => Some(argument),
    });
    // pytest evaluates a condition given as a string.
    let is = |expected| {
        condition.is_some_and(|on| !matches!(on.kind, NodeKind::Text(_)) && truth(unit, on) == Some(expected))
    };
    match last.name {
        "skip" | "expectedFailure" => true,
        "xfail" => condition.is_none() || is(true),
        "skipif" | "skipIf" => is(true),
        "skipUnless" => is(false),
        _ => false,
    }
}

impl TestIsolation for Python {
    fn mentions(&self, file: &IsolatedFile, root: RawNode) -> Vec<Mention> {
        const TAKE_NAMES: &str = "usefixtures getfixturevalue parametrize lazy_fixture lf skipif getattr";
        let mut found = Vec::new();
        for (parent, raw) in descendants_with_parents(root) {
            let at = raw.start_byte();
            let callee = || identifiers(file.field(raw, "function")).next_back().unwrap_or_default();
            match raw.kind() {
                "identifier" if is_field(parent, "attribute", raw) => {
                    found.push((format!(".{}", file.text(raw)), at))
                }
                "identifier" if is_field(parent, "name", raw) && !parent.kind().ends_with("parameter") => {}
                "identifier" if parent.kind() == "dotted_name" && parent.parent().is_some_and(is_import) => {}
                "identifier" => found.push((file.text(raw).to_owned(), at)),
                kind if kind == "type" || kind == "call" && is_one_of(TAKE_NAMES, callee()) => {
                    let strings = descendants(raw).filter(|raw| raw.kind() == "string_content");
                    let words = strings.flat_map(|string| identifiers(file.text(string)));
                    found.extend(words.flat_map(|word| [(word.to_owned(), at), (format!(".{word}"), at)]));
                }
                _ => {}
            }
        }
        found
    }

    fn declarations<'t>(&self, file: &IsolatedFile, root: RawNode<'t>) -> Vec<Declaration<'t>> {
        let mut found = Vec::new();
        // The classes that hold or inherit a kept test.
        let mut running = Vec::new();
        let mut stack = vec![(root, BlockKind::Module)];
        while let Some((statement, place)) = stack.pop() {
            let raw = statement.child_by_field_name("definition").unwrap_or(statement);
            let mut enter = |place| stack.extend(parts(raw).into_iter().rev().map(|part| (part, place)));
            let name = file.field(raw, "name");
            match raw.kind() {
                "class_definition" => {
                    let inherits =
                        identifiers(file.field(raw, "superclasses")).any(|base| running.contains(&base));
                    let runs = inherits || file.holds_kept(statement);
                    if runs {
                        running.push(name);
                    } else {
                        found.extend(definition(file, statement, name, place));
                    }
                    if runs || file.holds_dropped(statement) {
                        enter(BlockKind::Suite);
                    }
                }
                "function_definition" if file.holds_kept(statement) => {}
                "function_definition" if file.is_dropped(raw) => {
                    found.push(Declaration::new(statement, [name.to_owned(), format!(".{name}")]));
                }
                "function_definition" => found.extend(definition(file, statement, name, place)),
                "expression_statement" | "assignment" => {
                    let assignment =
                        raw.named_child(0).filter(|raw| raw.kind() == "assignment").unwrap_or(raw);
                    let target =
                        assignment.child_by_field_name("left").filter(|left| left.kind() == "identifier");
                    let is_chained = assignment
                        .child_by_field_name("right")
                        .is_some_and(|right| right.kind() == "assignment");
                    if let Some(target) = target
                        && !is_chained
                    {
                        found.extend(definition(file, statement, file.text(target), place));
                    }
                }
                _ if is_import(raw) && place == BlockKind::Module => found.extend(imports(file, raw)),
                "try_statement" if place == BlockKind::Module => enter(BlockKind::Try),
                kind if is_one_of("module block if_statement with_statement try_statement", kind)
                    || kind.ends_with("_clause") =>
                {
                    enter(place);
                }
                _ => {}
            }
        }
        found
    }

    /// Leaves every test to the sweep, because a kept test may call another.
    fn drop_tests(&self, _: &IsolatedFile, _: RawNode) -> Vec<Cut> {
        Vec::new()
    }

    /// Leaves `pass` in a block that would be empty. The comments above the declaration stay, because
    /// they can be directives for the whole file.
    fn cut_declaration(&self, node: RawNode, is_dead: &dyn Fn(&RawNode) -> bool) -> Cut {
        let empties_block = node.parent().is_some_and(|block| {
            let statements = parts(block);
            block.kind() == "block" && statements.first() == Some(&node) && statements.iter().all(is_dead)
        });
        Cut::replace(node, if empties_block { "pass" } else { "" })
    }

    fn semicolon_is_separator(&self) -> bool {
        true
    }
}

fn is_import(raw: RawNode) -> bool {
    is_one_of("import_statement import_from_statement aliased_import", raw.kind())
}

/// The kind of block that a statement stands in.
#[derive(Clone, Copy, PartialEq)]
enum BlockKind {
    Module,
    /// In a `try`, where an import may be there to find out whether it works.
    Try,
    Suite,
}

/// The declaration for a definition; `None` if a runner or another file may use it without this file
/// naming it.
fn definition<'t>(
    file: &IsolatedFile,
    statement: RawNode<'t>,
    name: &str,
    place: BlockKind,
) -> Option<Declaration<'t>> {
    const HOOKS: &str = "setup teardown setUp tearDown setUpClass tearDownClass asyncSetUp asyncTearDown \
                         setUpModule tearDownModule setup_module teardown_module setup_function \
                         teardown_function setup_class teardown_class setup_method teardown_method \
                         load_tests pytestmark";
    let decorators: Vec<_> = parts(statement).into_iter().filter(|raw| raw.kind() == "decorator").collect();
    let words: Vec<_> = decorators.iter().flat_map(|raw| identifiers(file.text(*raw))).collect();
    let is_fixture = words.contains(&"fixture");
    let is_implicit = is_one_of(HOOKS, name)
        || name.starts_with("pytest_")
        || name.starts_with("__") && name.ends_with("__")
        || words.contains(&"autouse");
    let is_needed = if file.holds_dropped(statement) || is_fixture {
        (file.used_elsewhere)(name)
    } else if place == BlockKind::Suite {
        !file.is_own_member(name)
    } else {
        // A decorator may register what nothing names, such as a route.
        (file.used_elsewhere)(name) || !decorators.is_empty() && !file.originally_mentioned.contains(name)
    };
    // `@fixture(name="other")` renames it.
    let alias =
        words.windows(2).filter(|pair| is_fixture && pair[0] == "name").map(|pair| pair[1].to_owned());
    let member = (place == BlockKind::Suite).then(|| format!(".{name}"));
    let names = alias.chain(member).chain([name.to_owned()]);
    (!is_implicit && !is_needed).then(|| Declaration::new(statement, names))
}

fn imports<'t>(file: &IsolatedFile, statement: RawNode<'t>) -> Vec<Declaration<'t>> {
    let line = file.source.get(statement.start_byte()..).and_then(|rest| rest.lines().next());
    let is_excused = line.is_some_and(|line| line.contains("noqa"));
    let (mut found, mut all, mut stays) = (Vec::new(), Vec::new(), false);
    for imported in statement.children_by_field_name("name", &mut statement.walk()) {
        let path = file.text(imported.child_by_field_name("alias").unwrap_or(imported));
        let name = identifiers(path).next().unwrap_or(path);
        let is_plain = statement.kind() == "import_statement";
        if (is_excused || is_plain) && !file.originally_mentioned.contains(name) {
            // It was imported for its effect.
            stays = true;
        } else {
            all.push(name);
            found.push(Declaration::new(imported, [name]));
        }
    }
    if !stays && !all.is_empty() {
        found.push(Declaration::new(statement, all));
    }
    found
}

impl TestLayout for Python {
    fn is_test_file_name(&self, name: &str) -> bool {
        name == "conftest.py"
    }

    fn import_pattern(&self) -> Option<&'static Regex> {
        Some(pattern!(r"(?m)^\s*from\s+([\w.]+\s+import\s[\w, ]*)|^\s*import\s+([\w., ]+)$"))
    }
}
