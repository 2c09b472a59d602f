//! Python. A test is swept like a helper, since a kept test may call it.

use super::sweep::{Declaration, Mention};
use super::{File, family, is_field};
use crate::proof::link::lower::{Raw, descendants, parts};
use crate::proof::link::words::{among, identifiers};

pub fn mentions(file: &File, root: Raw) -> Vec<Mention> {
    const TAKE_NAMES: &str = "usefixtures getfixturevalue parametrize lazy_fixture lf skipif getattr";
    let mut found = Vec::new();
    for (parent, raw) in family(root) {
        let at = raw.start_byte();
        let callee = || identifiers(file.field(raw, "function")).next_back().unwrap_or_default();
        match raw.kind() {
            "identifier" if is_field(parent, "attribute", raw) => {
                found.push((format!(".{}", file.text(raw)), at))
            }
            "identifier" if is_field(parent, "name", raw) && !parent.kind().ends_with("parameter") => {}
            "identifier" if parent.kind() == "dotted_name" && parent.parent().is_some_and(is_import) => {}
            "identifier" => found.push((file.text(raw).to_owned(), at)),
            kind if kind == "type" || kind == "call" && among(TAKE_NAMES, callee()) => {
                let strings = descendants(raw).filter(|raw| raw.kind() == "string_content");
                let words = strings.flat_map(|string| identifiers(file.text(string)));
                found.extend(words.flat_map(|word| [(word.to_owned(), at), (format!(".{word}"), at)]));
            }
            _ => {}
        }
    }
    found
}

fn is_import(raw: Raw) -> bool {
    among("import_statement import_from_statement aliased_import", raw.kind())
}

pub fn declarations<'t>(file: &File, root: Raw<'t>) -> Vec<Declaration<'t>> {
    let mut found = Vec::new();
    // The classes that hold or inherit a kept test.
    let mut running = Vec::new();
    let mut stack = vec![(root, Place::Module)];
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
                    enter(Place::Suite);
                }
            }
            "function_definition" if file.holds_kept(statement) => {}
            "function_definition" if file.is_dropped(raw) => {
                found.push(Declaration::new(statement, [name.to_owned(), format!(".{name}")]));
            }
            "function_definition" => found.extend(definition(file, statement, name, place)),
            "expression_statement" | "assignment" => {
                let assignment = raw.named_child(0).filter(|raw| raw.kind() == "assignment").unwrap_or(raw);
                let target =
                    assignment.child_by_field_name("left").filter(|left| left.kind() == "identifier");
                let is_chained =
                    assignment.child_by_field_name("right").is_some_and(|right| right.kind() == "assignment");
                let target = target.filter(|_| !is_chained);
                found.extend(target.and_then(|target| definition(file, statement, file.text(target), place)));
            }
            _ if is_import(raw) && place == Place::Module => found.extend(imports(file, raw)),
            "try_statement" if place == Place::Module => enter(Place::Attempt),
            kind if among("module block if_statement with_statement try_statement", kind)
                || kind.ends_with("_clause") =>
            {
                enter(place);
            }
            _ => {}
        }
    }
    found
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Module,
    /// In a `try`, where an import may be there to find out whether it works.
    Attempt,
    Suite,
}

/// `None` for what a runner or another file may use without this file naming it.
fn definition<'t>(file: &File, statement: Raw<'t>, name: &str, place: Place) -> Option<Declaration<'t>> {
    const HOOKS: &str = "setup teardown setUp tearDown setUpClass tearDownClass asyncSetUp asyncTearDown \
                         setUpModule tearDownModule setup_module teardown_module setup_function \
                         teardown_function setup_class teardown_class setup_method teardown_method \
                         load_tests pytestmark";
    let decorators: Vec<_> = parts(statement).into_iter().filter(|raw| raw.kind() == "decorator").collect();
    let words: Vec<_> = decorators.iter().flat_map(|raw| identifiers(file.text(*raw))).collect();
    let is_fixture = words.contains(&"fixture");
    let is_implicit = among(HOOKS, name)
        || name.starts_with("pytest_")
        || name.starts_with("__") && name.ends_with("__")
        || words.contains(&"autouse");
    let is_needed = if file.holds_dropped(statement) || is_fixture {
        (file.used_elsewhere)(name)
    } else if place == Place::Suite {
        !file.is_own_member(name)
    } else {
        // A decorator may register what nothing names, such as a route.
        (file.used_elsewhere)(name) || !decorators.is_empty() && !file.once_mentioned.contains(name)
    };
    // `@fixture(name="other")` renames it.
    let alias =
        words.windows(2).filter(|pair| is_fixture && pair[0] == "name").map(|pair| pair[1].to_owned());
    let member = (place == Place::Suite).then(|| format!(".{name}"));
    let names = alias.chain(member).chain([name.to_owned()]);
    (!is_implicit && !is_needed).then(|| Declaration::new(statement, names))
}

fn imports<'t>(file: &File, statement: Raw<'t>) -> Vec<Declaration<'t>> {
    let line = file.source.get(statement.start_byte()..).and_then(|rest| rest.lines().next());
    let is_excused = line.is_some_and(|line| line.contains("noqa"));
    let (mut found, mut all, mut stays) = (Vec::new(), Vec::new(), false);
    for imported in statement.children_by_field_name("name", &mut statement.walk()) {
        let path = file.text(imported.child_by_field_name("alias").unwrap_or(imported));
        let name = identifiers(path).next().unwrap_or(path);
        let is_plain = statement.kind() == "import_statement";
        if (is_excused || is_plain) && !file.once_mentioned.contains(name) {
            // It was imported for its effect.
            stays = true;
        } else {
            all.push(name);
            found.push(Declaration::new(imported, [name]));
        }
    }
    found.extend((!stays && !all.is_empty()).then(|| Declaration::new(statement, all)));
    found
}
