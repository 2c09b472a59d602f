//! What differs between languages: their grammar, and how their frameworks spell things.

pub mod go;
pub mod javascript;
pub mod php;
pub mod python;
pub mod rust;

pub use rust::rust_test_items;

use super::assertions::{Call, Effect};
use super::discover::Declared;
use super::helpers::Files;
use super::lower::{Lowering, Raw, Shape};
use super::outline::{Entry, Role};
use super::syntax::{Chain, Item, Kind, Link, Node, Span};
use super::unit::Unit;
use super::{Language, Title};

pub trait Dialect: Sync {
    fn language(&self) -> Language;

    fn grammar(&self, file: &str) -> tree_sitter::Language;

    fn shape(&self, kind: &str) -> Shape;

    /// Notes imports, and lowers the nodes that no [`Shape`] fits.
    fn lower(&self, lowering: &mut Lowering, raw: Raw) -> Option<Node>;

    /// The test or suite that `node` declares, if any.
    fn declare(&self, unit: &Unit, node: &Node, within: Option<Role>) -> Option<Declared>;

    /// The marker that skips everything in `body`, which is a file or a suite.
    fn skips_all(&self, unit: &Unit, body: &Node) -> Option<Span>;

    /// The effect of a framework's own call. With `None`, the chain is searched for helpers.
    fn effect<'a>(&self, unit: &'a Unit, chain: &Chain<'a>) -> Option<Effect<'a>>;

    /// The effect of a call whose definition is not found, where more than its name tells.
    fn presume<'a>(&self, _: &'a Unit, _: &Chain<'a>, _: &Link<'a>) -> Option<Effect<'a>> {
        None
    }

    /// The project's files that an import names.
    fn locate<'f>(&self, unit: &Unit, origin: &str, files: Files<'f>) -> Vec<&'f str>;

    /// The files whose definitions `unit` can use without an import.
    fn neighbours<'f>(&self, _: &Unit, _: Files<'f>) -> Vec<&'f str> {
        Vec::new()
    }

    /// Whether a file is worth parsing for a definition of `name`.
    fn may_define(&self, source: &str, name: &str) -> bool {
        source.contains(name)
    }

    /// Whether a file can pass on the names that it imports.
    fn relays_imports(&self) -> bool {
        true
    }

    /// Whether `call` can mean a function that belongs to no type.
    fn fits_free_function(&self, _: &Unit, call: &Call) -> bool {
        call.receiver.is_none()
    }

    /// Whether tests can be declared inside a function that is neither a test nor a suite.
    fn nests_tests_in_functions(&self) -> bool {
        false
    }

    /// Whether a file with tests can hold production code too.
    fn mixes_tests_with_code(&self) -> bool {
        false
    }

    /// Whether an item exists only for tests, wherever it stands.
    fn is_test_code(&self, _: &Item) -> bool {
        false
    }

    /// Whether a scope's functions are methods.
    fn is_type(&self, _: &Item) -> bool {
        true
    }
}

pub fn of(file: &str) -> Option<&'static dyn Dialect> {
    Some(match file.rsplit_once('.')?.1 {
        "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" => &javascript::JavaScript,
        "py" => &python::Python,
        "go" => &go::Go,
        "rs" => &rust::Rust,
        "php" => &php::Php,
        _ => return None,
    })
}

/// A test or suite that is a named function, class or module.
fn declare_item(role: Role, node: &Node, item: &Item, skip: Option<Span>) -> Declared {
    let mut entry = Entry::new(role, Title::Fixed(item.name.clone()), node.span.clone());
    entry.headings.push(node.span.start..item.heading_end);
    Declared { entry: Entry { skip, ..entry }, body: Some(node.clone()) }
}

/// A test or suite that is a call with a title and a body.
fn declare_call(role: Role, node: &Node, title: Title, heading: Span, body: Option<&Node>) -> Declared {
    let mut entry = Entry::new(role, title, node.span.clone());
    entry.headings.push(heading);
    Declared { entry, body: body.cloned() }
}

/// The statements that stand directly in a file, class or function.
fn statements(body: &Node) -> &[Node] {
    match &*body.children {
        [block] if body.function().is_some() && block.kind == Kind::Sequence => &block.children,
        children => children,
    }
}

/// A skip that stands directly in `body`, or in its method that prepares each test.
fn skip_statement(unit: &Unit, body: &Node) -> Option<Span> {
    let is_set_up = |node: &&Node| {
        node.function()
            .is_some_and(|item| ["setUp", "setUpClass", "setup_method"].contains(&item.name.as_str()))
    };
    let set_up = statements(body).iter().filter(is_set_up).flat_map(statements);
    let skips = |node: &&Node| {
        node.kind == Kind::Call && matches!(unit.dialect.effect(unit, &unit.chain(node)), Some(Effect::Skips))
    };
    statements(body).iter().chain(set_up).find(skips).map(|node| node.span.clone())
}

/// What `node` is as a condition, if that is always the same.
fn truth(unit: &Unit, node: &Node) -> Option<bool> {
    super::constant::Constants::none(&unit.source).truth(node)
}
