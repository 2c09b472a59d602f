//! Cuts a file down to some of its tests, so that the others cannot keep it from building.
//!
//! Tests that nothing can call go first. Each language then lists what the rest declares and
//! mentions, and [`sweep`] drops every declaration that the remaining code does not reach.

pub mod cut;
pub mod sweep;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use self::cut::Cut;
use self::sweep::{Declaration, Mention};
use super::lower::{RawNode, descendants, parts};
use super::syntax::ByteSpan;
use super::{FileScan, TestCase, unit};
use crate::base::error::Result;
use crate::proof::link::language_of;

/// How much to remove of the code that the kept tests do not mention but may still need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    Careful,
    /// Also drops Rust imports that may be traits, and the calls that fill unused Go variables.
    Thorough,
}

/// What a language must tell [`isolate`] about its syntax.
pub trait TestIsolation {
    /// Cuts out the dropped tests that no other code can call. The rest are left to the sweep.
    fn drop_tests(&self, file: &IsolatedFile, _root: RawNode) -> Vec<Cut> {
        file.dropped.iter().cloned().map(Cut::blank).collect()
    }

    /// Every use of a name in the file.
    fn mentions(&self, _file: &IsolatedFile, _root: RawNode) -> Vec<Mention> {
        Vec::new()
    }

    /// The declarations that can be removed if no remaining code mentions them.
    fn declarations<'t>(&self, _file: &IsolatedFile, _root: RawNode<'t>) -> Vec<Declaration<'t>> {
        Vec::new()
    }

    /// Cuts out local variables that nothing reads, for a compiler that refuses them. It is called
    /// again until it changes nothing.
    fn drop_unused_locals(&self, _source: &str, _root: RawNode, _pruning: Pruning) -> Vec<Cut> {
        Vec::new()
    }

    /// Cuts out one unreachable declaration. `is_dead` says which other nodes are being removed.
    fn cut_declaration(&self, node: RawNode, _is_dead: &dyn Fn(&RawNode) -> bool) -> Cut {
        Cut::blank(cut::with_preamble(node))
    }

    /// Whether a `;` separates statements, and so must be removed with the statement before it.
    fn semicolon_is_separator(&self) -> bool {
        false
    }
}

/// The source with only the tests in `keep` and what they need, each on its own line number.
///
/// `used_elsewhere` says whether the other files that stay mention a name.
pub fn isolate(
    scan: &FileScan,
    keep: &[TestCase],
    used_elsewhere: &dyn Fn(&str) -> bool,
    pruning: Pruning,
) -> Result<String> {
    let is_kept =
        |test: &ByteSpan| keep.iter().any(|kept| covers(&kept.bytes, test) || covers(test, &kept.bytes));
    let (kept, dropped): (Vec<_>, Vec<_>) =
        scan.ordinary_tests().map(|test| test.bytes.clone()).partition(is_kept);
    let Some(language) = language_of(&scan.file) else {
        return Ok(cut::apply(&scan.source, dropped.into_iter().map(Cut::blank).collect()));
    };
    let parse = |source: &str| unit::parse(&scan.file, source, language);

    let tree = parse(&scan.source)?;
    let mut file = IsolatedFile {
        path: &scan.file,
        source: &scan.source,
        kept,
        dropped,
        originally_mentioned: HashSet::new(),
        used_elsewhere,
        pruning,
    };
    file.originally_mentioned =
        language.mentions(&file, tree.root_node()).into_iter().map(|(name, _)| name).collect();
    let mut source = cut::apply(file.source, language.drop_tests(&file, tree.root_node()));
    let mut tree = parse(&source)?;
    loop {
        let next = cut::apply(&source, language.drop_unused_locals(&source, tree.root_node(), pruning));
        if next == source {
            break;
        }
        tree = parse(&next)?;
        source = next;
    }

    let (file, root) = (IsolatedFile { source: &source, ..file }, tree.root_node());
    let dead = sweep::unreachable(language.declarations(&file, root), language.mentions(&file, root));
    Ok(cut::apply(&source, cut::declarations(&dead, language)))
}

/// A file that is being cut down to some of its tests.
pub struct IsolatedFile<'a> {
    pub path: &'a str,
    pub source: &'a str,
    pub kept: Vec<ByteSpan>,
    pub dropped: Vec<ByteSpan>,
    /// The names that were mentioned before anything was cut.
    pub originally_mentioned: HashSet<String>,
    pub used_elsewhere: &'a dyn Fn(&str) -> bool,
    pub pruning: Pruning,
}

impl<'a> IsolatedFile<'a> {
    pub fn text(&self, raw: RawNode) -> &'a str {
        self.source.get(raw.byte_range()).unwrap_or_default()
    }

    /// The text of a node's field; empty if there is no such field.
    pub fn field(&self, raw: RawNode, name: &str) -> &'a str {
        raw.child_by_field_name(name).map_or("", |child| self.text(child))
    }

    pub fn holds_kept(&self, raw: RawNode) -> bool {
        self.kept.iter().any(|test| covers(&raw.byte_range(), test))
    }

    pub fn holds_dropped(&self, raw: RawNode) -> bool {
        self.dropped.iter().any(|test| covers(&raw.byte_range(), test))
    }

    /// Whether a function is a dropped test. Only its start is compared, because a test's extent
    /// includes its markers.
    pub fn is_dropped(&self, function: RawNode) -> bool {
        self.dropped.iter().any(|test| test.contains(&function.start_byte()))
    }

    pub fn dropped_nodes<'t>(&self, root: RawNode<'t>) -> impl Iterator<Item = RawNode<'t>> {
        self.dropped.iter().filter_map(move |test| root.descendant_for_byte_range(test.start, test.end))
    }

    /// Whether only this file uses a member. One that the file never mentioned is there for a framework
    /// or a base class.
    pub fn is_own_member(&self, name: &str) -> bool {
        self.originally_mentioned.contains(&format!(".{name}")) && !(self.used_elsewhere)(name)
    }
}

pub fn covers(outer: &ByteSpan, inner: &ByteSpan) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

pub fn ancestors(raw: RawNode) -> impl Iterator<Item = RawNode> {
    std::iter::successors(raw.parent(), RawNode::parent)
}

/// Whether `raw` is the `field` of `parent`.
pub fn is_field(parent: RawNode, field: &str, raw: RawNode) -> bool {
    parent.child_by_field_name(field) == Some(raw)
}

/// Every node below `root`, with its parent, which is slow to look up afterwards.
pub fn descendants_with_parents(root: RawNode) -> impl Iterator<Item = (RawNode, RawNode)> {
    descendants(root).flat_map(|parent| parts(parent).into_iter().map(move |child| (parent, child)))
}
