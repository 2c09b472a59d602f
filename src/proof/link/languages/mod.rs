//! The languages that have a parser: the [`Language`] trait, and the table of its implementations.

mod annotated;
mod csharp;
mod go;
mod java;
mod javascript;
mod php;
mod python;
mod ruby;
mod rust;

use std::fmt;

use super::Title;
use super::assertions::{CallEffect, HelperCall};
use super::discover::DeclaredEntry;
use super::lower::{Lowering, NodeShape, RawNode};
use super::outline::{EntryRole, OutlineEntry};
use super::paths::FileList;
use super::syntax::{ByteSpan, CallChain, ChainLink, ItemHeading, NodeKind, SyntaxNode};
use super::unit::SourceUnit;
use crate::model::ecosystem::{self, Ecosystem};
use crate::proof::link::isolate::TestIsolation;
use crate::proof::link::layout::TestLayout;

/// Every language that has a parser. Each also has a `parser` id in its row of the ecosystem table.
static LANGUAGES: &[&dyn Language] = &[
    &javascript::JavaScript,
    &python::Python,
    &go::Go,
    &rust::Rust,
    &php::Php,
    &ruby::Ruby,
    &java::Java,
    &csharp::CSharp,
];

/// A condition under which a part of a file is built, such as `#[cfg(windows)]`.
pub struct BuildCondition {
    pub text: String,
    pub governs: ByteSpan,
}

/// A programming language with a tree-sitter grammar, and the test frameworks that are written in it.
pub trait Language: TestIsolation + TestLayout + Sync {
    /// The row of the ecosystem table that gives this language's id and file extensions.
    fn ecosystem(&self) -> &'static Ecosystem;

    /// The tree-sitter grammar for `file`.
    fn grammar(&self, file: &str) -> tree_sitter::Language;

    /// The rule for converting nodes of this kind.
    fn shape(&self, kind: &str) -> NodeShape;

    /// Notes imports, and lowers the nodes that no [`NodeShape`] fits.
    fn lower(&self, lowering: &mut Lowering, raw: RawNode) -> Option<SyntaxNode>;

    /// The test or suite that `node` declares, if any.
    fn declare(
        &self,
        unit: &SourceUnit,
        node: &SyntaxNode,
        within: Option<EntryRole>,
    ) -> Option<DeclaredEntry>;

    /// The marker that skips everything in `body`, which is a file or a suite.
    fn skips_all(&self, unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan>;

    /// The effect of a framework's own call. With `None`, the chain is searched for helpers.
    fn effect<'a>(&self, unit: &'a SourceUnit, chain: &CallChain<'a>) -> Option<CallEffect<'a>>;

    /// The effect of a call whose definition is not found, if the language knows more than the name
    /// suggests.
    fn presumed_effect<'a>(
        &self,
        _: &'a SourceUnit,
        _: &CallChain<'a>,
        _: &ChainLink<'a>,
    ) -> Option<CallEffect<'a>> {
        None
    }

    /// The project's files that an import names.
    fn locate<'f>(&self, unit: &SourceUnit, origin: &str, files: FileList<'f>) -> Vec<&'f str>;

    /// The files whose definitions `unit` can use without an import.
    fn neighbours<'f>(&self, _: &SourceUnit, _: FileList<'f>) -> Vec<&'f str> {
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
    fn fits_free_function(&self, _: &SourceUnit, call: &HelperCall) -> bool {
        call.receiver.is_none()
    }

    /// Whether tests can be declared inside a function that is neither a test nor a suite.
    fn nests_tests_in_functions(&self) -> bool {
        false
    }

    /// The conditions in a file that leave tests out of some builds.
    fn build_conditions(&self, _source: &str) -> Vec<BuildCondition> {
        Vec::new()
    }

    /// Whether a file with tests can hold production code too.
    fn mixes_tests_with_code(&self) -> bool {
        false
    }

    /// Whether `catch (name)` catches every error, because the name is a variable and not a type.
    fn has_untyped_catch(&self) -> bool {
        false
    }

    /// Whether a second test of the same name replaces the first, so that the first never runs.
    fn redefinition_replaces_test(&self) -> bool {
        false
    }

    /// Whether an item exists only for tests, wherever it stands.
    fn is_test_code(&self, _: &ItemHeading) -> bool {
        false
    }

    /// Whether a scope's functions are methods.
    fn is_type(&self, _: &ItemHeading) -> bool {
        true
    }
}

impl dyn Language {
    /// The name by which reports and messages refer to this language's parser.
    pub fn id(&self) -> &'static str {
        self.ecosystem().parser.unwrap_or_default()
    }
}

impl PartialEq for dyn Language {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for dyn Language {}

impl fmt::Debug for dyn Language {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.id())
    }
}

/// The language that parses `file`, going by its extension.
pub fn language_of(file: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| ecosystem::has_extension(file, language.ecosystem().extensions))
}

/// A test or suite that is a named function, class or module.
fn declare_item(
    role: EntryRole,
    node: &SyntaxNode,
    item: &ItemHeading,
    skip: Option<ByteSpan>,
) -> DeclaredEntry {
    let mut entry = OutlineEntry::new(role, Title::Fixed(item.name.clone()), node.span.clone());
    entry.headings.push(node.span.start..item.heading_end);
    DeclaredEntry { entry: OutlineEntry { skip, ..entry }, body: Some(node.clone()) }
}

/// A test or suite that is a call with a title and a body.
fn declare_call(
    role: EntryRole,
    node: &SyntaxNode,
    title: Title,
    heading: ByteSpan,
    body: Option<&SyntaxNode>,
) -> DeclaredEntry {
    let mut entry = OutlineEntry::new(role, title, node.span.clone());
    entry.headings.push(heading);
    DeclaredEntry { entry, body: body.cloned() }
}

/// The statements that stand directly in a file, class or function.
fn statements(body: &SyntaxNode) -> &[SyntaxNode] {
    match &*body.children {
        [block] if body.function().is_some() && block.kind == NodeKind::Sequence => &block.children,
        children => children,
    }
}

/// A skip that stands directly in `body`, or in its method that prepares each test.
fn skip_statement(unit: &SourceUnit, body: &SyntaxNode) -> Option<ByteSpan> {
    let is_set_up = |node: &&SyntaxNode| {
        node.function()
            .is_some_and(|item| ["setUp", "setUpClass", "setup_method"].contains(&item.name.as_str()))
    };
    let set_up = statements(body).iter().filter(is_set_up).flat_map(statements);
    let skips = |node: &&SyntaxNode| {
        node.kind == NodeKind::Call
            && matches!(unit.language.effect(unit, &unit.chain(node)), Some(CallEffect::Skips))
    };
    statements(body).iter().chain(set_up).find(skips).map(|node| node.span.clone())
}

/// The value of `node` as a condition, if that is always the same.
fn truth(unit: &SourceUnit, node: &SyntaxNode) -> Option<bool> {
    super::constant::Constants::none(&unit.source).truth(node)
}

#[cfg(test)]
pub(super) use self::rust::overlay::overlay_rust;
#[cfg(test)]
pub(super) use self::rust::rust_test_items;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_languages_are_exactly_the_ecosystems_that_name_a_parser() {
        for each in ecosystem::ECOSYSTEMS {
            let languages = LANGUAGES.iter().filter(|language| language.ecosystem() == *each).count();
            assert_eq!(languages, usize::from(each.parser.is_some()), "{}", each.name);
        }
    }
}
