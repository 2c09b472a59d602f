//! One parsed file, with an index of the names that it defines and imports.

use std::collections::{HashMap, HashSet};

use super::languages::Language;
use super::lower::{self, Import, Lowering};
use super::syntax::{ByteSpan, CallChain, NodeKind, SyntaxNode};
use super::words::{has_word, identifiers, is_test_path};
use crate::base::error::{Error, ErrorContext, Result};

/// One parsed source file, with an index of the names that it defines and imports.
pub struct SourceUnit {
    pub file: String,
    pub source: String,
    pub language: &'static dyn Language,
    pub root: SyntaxNode,
    pub comments: Vec<ByteSpan>,
    pub imports: Vec<Import>,
    pub syntax_error: Option<usize>,
    /// The names given to parameters that hold Go's `testing.T` or its like.
    pub handles: HashSet<String>,
    /// Whether the whole file is test code.
    pub supports_tests: bool,
    definitions: HashMap<String, Vec<Definition>>,
}

/// A function, type or variable that a file defines.
#[derive(Clone)]
pub struct Definition {
    pub value: SyntaxNode,
    /// Where the name is visible.
    pub scope: ByteSpan,
    /// The type that it is a member of.
    pub owner: Option<String>,
    /// Whether it is test code. Its file may hold product code too.
    pub for_tests: bool,
}

pub fn parse(file: &str, source: &str, language: &'static dyn Language) -> Result<tree_sitter::Tree> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&language.grammar(file)).doing(|| format!("cannot load the parser for {file}"))?;
    parser.parse(source, None).ok_or_else(|| Error::new(format!("cannot parse {file}")))
}

impl SourceUnit {
    pub fn parse(file: &str, source: String, language: &'static dyn Language) -> Result<Self> {
        let tree = parse(file, &source, language)?;
        let (mut comments, mut syntax_error) = (Vec::<ByteSpan>::new(), None);
        for raw in lower::descendants(tree.root_node()) {
            if raw.is_error() || raw.is_missing() {
                syntax_error.get_or_insert(raw.start_position().row + 1);
            } else if raw.is_extra() && raw.kind().ends_with("comment") {
                let text = source.get(raw.byte_range()).unwrap_or_default();
                comments.push(raw.start_byte()..raw.start_byte() + text.trim_end().len());
            }
        }
        let mut lowering = Lowering::new(&source, language);
        let root = SyntaxNode::new(NodeKind::Sequence, 0..source.len(), lowering.children(tree.root_node()));
        let imports = lowering.imports;
        let mut unit = Self {
            supports_tests: is_test_path(file) || imports_test_library(file, &imports),
            file: file.to_owned(),
            root: root.clone(),
            handles: HashSet::new(),
            definitions: HashMap::new(),
            source,
            language,
            comments,
            imports,
            syntax_error,
        };
        let for_tests = unit.supports_tests;
        unit.index(
            &root,
            &Definition { value: root.clone(), scope: root.span.clone(), owner: None, for_tests },
        );
        Ok(unit)
    }

    /// Indexes the definitions in `node`. `place` gives the scope and owner that one directly there
    /// would have.
    fn index(&mut self, node: &SyntaxNode, place: &Definition) {
        let mut inner = None;
        match (&node.kind, &*node.children) {
            (NodeKind::Function(item) | NodeKind::Scope(item), _) => {
                let handles = item.parameters.iter().filter(|parameter| parameter.contains("testing."));
                let handles: Vec<_> = handles.filter_map(|text| identifiers(text).next()).collect();
                let for_tests = place.for_tests || !handles.is_empty() || self.language.is_test_code(item);
                self.handles.extend(handles.into_iter().map(str::to_owned));
                let owner = item.receiver.clone().or_else(|| place.owner.clone());
                let own = Definition { value: node.clone(), scope: place.scope.clone(), owner, for_tests };
                let is_type = node.function().is_none() && self.language.is_type(item);
                let owner = if is_type { identifiers(&item.name).next().map(str::to_owned) } else { None };
                inner = Some(Definition { scope: node.span.clone(), owner, ..own.clone() });
                self.definitions.entry(item.name.clone()).or_default().push(own);
            }
            (NodeKind::Bind | NodeKind::Assign | NodeKind::Pair, [target, value])
                if node.kind == NodeKind::Bind || value.function().is_some() =>
            {
                if let NodeKind::Name(name) | NodeKind::Member(name) = &target.kind {
                    let is_member = node.kind == NodeKind::Pair || target.name().is_none();
                    let owner = if is_member { Some(String::new()) } else { place.owner.clone() };
                    let definition = Definition { value: value.clone(), owner, ..place.clone() };
                    self.definitions.entry(name.clone()).or_default().push(definition);
                }
            }
            _ => {}
        }
        for child in node.children.iter() {
            self.index(child, inner.as_ref().unwrap_or(place));
        }
    }

    pub fn text(&self, span: &ByteSpan) -> &str {
        self.source.get(span.clone()).unwrap_or_default()
    }

    pub fn definitions(&self, name: &str) -> &[Definition] {
        if name.is_empty() {
            return &[];
        }
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The innermost definition of `name` that code at `offset` can see.
    pub fn visible(&self, name: &str, offset: usize) -> Option<&Definition> {
        let seen = self.definitions(name).iter().filter(|definition| definition.scope.contains(&offset));
        seen.filter(|definition| definition.owner.is_none())
            .rev()
            .min_by_key(|definition| definition.scope.len())
    }

    pub fn import(&self, local: &str) -> Option<&Import> {
        self.imports.iter().find(|import| !local.is_empty() && import.local == local)
    }

    /// The chain that ends at `node`, with a renamed import under its original name.
    pub fn chain<'a>(&'a self, node: &'a SyntaxNode) -> CallChain<'a> {
        let mut chain = CallChain::of(node);
        if let (Some(import), Some(first)) = (self.import(chain.root()), chain.links.first_mut()) {
            first.name = import.original.as_deref().unwrap_or(first.name);
            chain.origin = Some(&import.origin);
        }
        chain
    }

    /// Like [`SourceUnit::chain`], but `slow` reads as `it.skip` after `slow = it.skip`.
    pub fn unaliased<'a>(&'a self, node: &'a SyntaxNode) -> CallChain<'a> {
        const MAX_ALIASES: usize = 4;
        let mut chain = self.chain(node);
        for _ in 0..MAX_ALIASES {
            let Some(alias) = self.visible(chain.root(), node.span.start) else { break };
            let mut target = match (&alias.value.kind, &alias.value.children[..]) {
                // Of `is_supported ? it : it.skip`, only a run can tell the branch, so the plainer one is taken.
                (NodeKind::If, [_, one, other]) => {
                    std::cmp::min_by_key(self.chain(one), self.chain(other), |branch| branch.links.len())
                }
                _ => self.chain(&alias.value),
            };
            let (None, Some(last), [first, rest @ ..]) =
                (target.head, target.links.last_mut(), &*chain.links)
            else {
                break;
            };
            last.call = last.call.or(first.call);
            target.links.extend(rest);
            chain = target;
        }
        chain
    }

    /// The comments inside `span`.
    pub fn comments_in(&self, span: ByteSpan) -> impl DoubleEndedIterator<Item = &ByteSpan> {
        let before = |offset| self.comments.partition_point(|comment| comment.start < offset);
        self.comments.get(before(span.start)..before(span.end)).unwrap_or_default().iter()
    }
}

fn imports_test_library(file: &str, imports: &[Import]) -> bool {
    // Production code uses `assert` too, so the file's name has to agree.
    let named_helper = has_word(file, "helper helpers support assertions asserts matchers");
    imports.iter().any(|import| {
        has_word(&import.origin, "vitest jest chai pytest unittest phpunit")
            || ["node:test", "bun:test", "@playwright/test"].contains(&import.origin.as_str())
            || named_helper && has_word(&import.origin, "assert")
    })
}
