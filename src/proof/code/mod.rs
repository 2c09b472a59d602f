//! Reads the product code of a change: which functions it changes, how to make them answer wrongly, and what in it
//! looks like a shortcut.

mod comments;
mod languages;
pub mod suspects;
pub mod switch;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::ops::Range;

use tree_sitter::{Node, Tree};

pub use self::comments::CommentEdit;
use self::languages::{CodeSyntax, syntax_of};
use crate::base::error::Result;
use crate::proof::code_lines::string_literals;
use crate::proof::link::{self, language_of};

/// A way to change what a function does, while its callers still build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alteration {
    /// It gives another value of the same type, and no error. One that gives no value skips its effect. The type is
    /// kept, since a test that only checks for "not null" would notice null.
    Wrong,
    /// It gives yet another value, for a test that looks only at a length, a key or an upper bound.
    WrongOtherwise,
    /// It does nothing, and gives an empty value.
    Skip,
    /// It does its work, and gives an empty value.
    Discard,
    Crash,
    /// It gets its old body back, or does nothing if it is new.
    Skeleton,
}

impl Alteration {
    /// The word by which the scripts in `hooks/wrong-answers` know it.
    fn word(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::WrongOtherwise => "wrong-otherwise",
            Self::Skip | Self::Skeleton => "skip",
            Self::Discard => "discard",
            Self::Crash => "crash",
        }
    }
}

/// A changed source file in a language that has a parser.
pub struct ChangedSource {
    pub path: String,
    pub text: String,
    /// The file before the change, which is empty if it is new.
    pub before: String,
    pub functions: Vec<ChangedFunction>,
    tree: Tree,
    syntax: &'static dyn CodeSyntax,
    /// Whether anything but its inline tests has changed.
    pub changes_the_product: bool,
    /// Whether its code is as it was, apart from spacing, comments and documentation.
    pub changes_only_comments: bool,
    /// What it gains, if nothing but comments has changed outside its inline tests.
    pub comment_edit: Option<CommentEdit>,
}

/// A function that is new, or whose own code differs from the base's.
pub struct ChangedFunction {
    /// Its name, which is empty for a callback that stands outside any named function.
    pub name: String,
    pub file: String,
    pub line: usize,
    /// What [`Alteration::Wrong`] makes it do, unless no wrong answer of its type can be built.
    pub wrong_answer: Option<String>,
    /// Whether its type says that it can return an error.
    pub can_fail: bool,
    /// Whether [`Alteration::Skip`] makes it do nothing, as opposed to crashing it for want of an empty value.
    pub can_be_skipped: bool,
    /// For one that cannot be skipped, whether its wrong answer differs in all that a caller can see.
    pub is_wrong_throughout: bool,
    pub gives_a_value: bool,
    /// Whether it is new, or has other parameters than it had.
    pub has_a_new_signature: bool,
    bytes: Range<usize>,
    old_body: Option<String>,
}

impl ChangedFunction {
    pub fn is_new(&self) -> bool {
        self.old_body.is_none()
    }
}

impl fmt::Display for ChangedFunction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.name.as_str() {
            "" => write!(f, "the function at {}:{}", self.file, self.line),
            name => write!(f, "`{name}` ({}:{})", self.file, self.line),
        }
    }
}

/// A function with a body, as the parser found it.
#[derive(Clone, Copy)]
struct FunctionNode<'t> {
    node: Node<'t>,
    body: Node<'t>,
    source: &'t str,
    syntax: &'static dyn CodeSyntax,
}

impl<'t> FunctionNode<'t> {
    fn of(node: Node<'t>, source: &'t str, syntax: &'static dyn CodeSyntax) -> Option<Self> {
        if !syntax.is_function(node.kind()) {
            return None;
        }
        let body = syntax.body_of(node)?;
        Some(Self { node, body, source, syntax })
    }

    fn text(&self, node: Node) -> &'t str {
        &self.source[node.byte_range()]
    }

    fn field(&self, name: &str) -> Option<&'t str> {
        self.node.child_by_field_name(name).map(|node| self.text(node))
    }

    /// Its own name, or that of the variable, key or member that it is assigned to.
    fn name(&self) -> Option<&'t str> {
        let holder = self.node.parent().filter(|parent| {
            ["value", "right"].iter().any(|field| parent.child_by_field_name(field) == Some(self.node))
        });
        let assigned = holder.and_then(|holder| {
            ["name", "key", "property", "left"].iter().find_map(|field| holder.child_by_field_name(field))
        });
        self.field("name").or(assigned.and_then(|name| self.text(name).rsplit('.').next()))
    }

    /// Its name, after those of the classes, types and functions around it.
    fn qualified_name(&self) -> Vec<&'t str> {
        let scopes = std::iter::successors(self.node.parent(), Node::parent);
        let names =
            scopes.flat_map(|scope| ["name", "type", "trait"].map(|field| scope.child_by_field_name(field)));
        let receiver = self.field("receiver").and_then(|text| link::identifiers(text).next_back());
        names.flatten().map(|name| self.text(name)).chain(receiver).chain(self.name()).collect()
    }

    /// The nodes below `top`, without those of the functions in it for which `is_apart` holds.
    fn nodes_below(&self, top: Node<'t>, is_apart: impl Fn(&Self) -> bool) -> Vec<Node<'t>> {
        let (mut nodes, mut pending) = (Vec::new(), vec![top]);
        while let Some(node) = pending.pop() {
            if node == self.node
                || !Self::of(node, self.source, self.syntax).is_some_and(|inner| is_apart(&inner))
            {
                nodes.push(node);
                pending.extend(Vec::from_iter(node.children(&mut node.walk())).into_iter().rev());
            }
        }
        nodes
    }

    /// The nodes of its body, without those of any function in it.
    fn own_nodes(&self) -> Vec<Node<'t>> {
        self.nodes_below(self.body, |_| true)
    }

    /// Its words and signs, without comments, documentation, or the named functions in it.
    fn tokens(&self) -> Vec<&'t str> {
        tokens(self.nodes_below(self.node, |inner| inner.name().is_some()), self.source, self.syntax)
    }
}

/// The words and signs among `nodes`, without comments and documentation.
fn tokens<'t>(nodes: Vec<Node>, source: &'t str, syntax: &dyn CodeSyntax) -> Vec<&'t str> {
    // A comment such as `//go:build` is an order to the compiler.
    let is_prose = |node: Node| {
        node.is_extra() && !source[node.byte_range()].starts_with("//go:") && node.kind() != "heredoc_body"
    };
    let is_ignored = |node: &Node| {
        std::iter::successors(Some(*node), Node::parent)
            .take(4)
            .any(|each| is_prose(each) || syntax.is_documentation(each))
    };
    // Some grammars give a string children for its escapes alone.
    let leaves = nodes.into_iter().filter(|node| node.child_count() == 0 || node.kind().contains("string"));
    leaves
        .filter(|node| !is_ignored(node))
        .flat_map(|node| [syntax.indentation(node, source), &source[node.byte_range()]])
        .collect()
}

/// Lists the named functions of the product, and the nameless ones that stand in none.
fn functions<'t>(tree: &'t Tree, source: &'t str, syntax: &'static dyn CodeSyntax) -> Vec<FunctionNode<'t>> {
    let (mut found, mut named_until) = (Vec::new(), 0);
    for node in link::descendants(tree.root_node()) {
        if let Some(function) = FunctionNode::of(node, source, syntax)
            && !syntax.is_test_code(node, source)
            && (function.name().is_some() || node.start_byte() >= named_until)
        {
            named_until = named_until.max(node.end_byte());
            found.push(function);
        }
    }
    found
}

/// Returns the name of the innermost named function that holds a line, if the file's language has a parser.
pub fn function_at(path: &str, text: &str, line: usize) -> Result<Option<String>> {
    let Some((language, syntax)) = language_of(path).and_then(|it| Some((it, syntax_of(it)?))) else {
        return Ok(None);
    };
    let tree = link::parse(path, text, language)?;
    let holds = |node: Node| (node.start_position().row..=node.end_position().row).contains(&(line - 1));
    Ok(functions(&tree, text, syntax)
        .iter()
        .rev()
        .filter(|each| holds(each.node))
        .find_map(FunctionNode::name)
        .map(str::to_owned))
}

/// Returns the top-level items of a file, less its inline tests and the attributes and comments before those.
fn product_items<'t>(tree: &'t Tree, source: &str, syntax: &dyn CodeSyntax) -> Vec<Node<'t>> {
    let root = tree.root_node();
    let (mut items, mut waiting) = (Vec::new(), Vec::new());
    for item in root.children(&mut root.walk()) {
        waiting.push(item);
        if item.is_extra() || item.kind() == "attribute_item" {
            continue;
        }
        if syntax.is_test_code(item.child(0).unwrap_or(item), source) {
            waiting.clear();
        }
        items.append(&mut waiting);
    }
    items.append(&mut waiting);
    items
}

fn product_nodes<'t>(tree: &'t Tree, source: &str, syntax: &dyn CodeSyntax) -> Vec<Node<'t>> {
    product_items(tree, source, syntax).into_iter().flat_map(link::descendants).collect()
}

fn product_words<'t>(tree: &Tree, source: &'t str, syntax: &'static dyn CodeSyntax) -> Vec<&'t str> {
    let mut words = Vec::new();
    for item in product_items(tree, source, syntax) {
        let indentation = link::descendants(item).map(|node| syntax.indentation(node, source));
        words.extend(
            source[item.byte_range()].split_whitespace().chain(indentation.filter(|text| !text.is_empty())),
        );
        words.extend(string_literals(&source[item.byte_range()]).flat_map(|found| found.as_str().lines()));
    }
    words
}

/// Changes to a file's text, and the files that must be added beside it.
#[derive(Default)]
struct SourceEdits {
    replacements: Vec<(Range<usize>, String)>,
    added_files: BTreeMap<&'static str, String>,
}

impl SourceEdits {
    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.replacements.push((at..at, text.into()));
    }

    fn surround(&mut self, node: Node, before: impl Into<String>, after: impl Into<String>) {
        self.insert(node.start_byte(), before);
        self.insert(node.end_byte(), after);
    }

    /// An edit within a part that another one replaces is dropped.
    fn apply(&mut self, source: &str) -> String {
        self.replacements.sort_by_key(|(range, _)| range.start);
        let (mut text, mut done) = (String::new(), 0);
        for (range, new) in &self.replacements {
            if range.start >= done {
                text.extend([&source[done..range.start], new]);
                done = range.end;
            }
        }
        text + &source[done..]
    }
}

impl ChangedSource {
    /// Returns `None` if the file's language has no parser.
    pub fn read(path: &str, before: String, text: String) -> Result<Option<Self>> {
        let Some((language, syntax)) = language_of(path).and_then(|it| Some((it, syntax_of(it)?))) else {
            return Ok(None);
        };
        let (old_tree, tree) = (link::parse(path, &before, language)?, link::parse(path, &text, language)?);
        let mut old = HashMap::<_, Vec<_>>::new();
        for function in functions(&old_tree, &before, syntax) {
            old.entry(function.qualified_name()).or_default().push(function);
        }
        let mut changed = Vec::new();
        for function in functions(&tree, &text, syntax) {
            let namesakes = old.get(&function.qualified_name()).map_or(&[][..], Vec::as_slice);
            // Most functions are untouched, and texts are much quicker to compare than tokens.
            if namesakes.iter().any(|old| old.text(old.node) == function.text(function.node)) {
                continue;
            }
            let tokens = function.tokens();
            if namesakes.iter().all(|old| old.tokens() != tokens) {
                // Of several with one name, such as a getter and a setter, the one with the same parameters is meant.
                let same = namesakes
                    .iter()
                    .rev()
                    .max_by_key(|old| old.field("parameters") == function.field("parameters"));
                changed.push(ChangedFunction {
                    name: function.name().unwrap_or_default().trim_matches(['"', '\'', '$']).to_owned(),
                    file: path.to_owned(),
                    line: function.node.start_position().row + 1,
                    wrong_answer: syntax.describe_wrong_answer(&function),
                    can_fail: syntax.can_fail(&function),
                    can_be_skipped: syntax.can_be_skipped(&function),
                    is_wrong_throughout: syntax.is_wrong_throughout(&function),
                    gives_a_value: syntax.gives_a_value(&function),
                    has_a_new_signature: same
                        .is_none_or(|old| old.field("parameters") != function.field("parameters")),
                    bytes: function.node.byte_range(),
                    old_body: same.map(|old| old.text(old.body).to_owned()),
                });
            }
        }
        let changes_the_product =
            product_words(&old_tree, &before, syntax) != product_words(&tree, &text, syntax);
        let nodes = changed.is_empty().then(|| product_nodes(&tree, &text, syntax));
        let comment_edit = nodes
            .filter(|nodes| {
                tokens(nodes.clone(), &text, syntax)
                    == tokens(product_nodes(&old_tree, &before, syntax), &before, syntax)
            })
            .map(|nodes| CommentEdit::of(&nodes, &text, &before, syntax));
        Ok(Some(Self {
            changes_the_product,
            comment_edit,
            changes_only_comments: changed.is_empty()
                && tokens(link::descendants(old_tree.root_node()).collect(), &before, syntax)
                    == tokens(link::descendants(tree.root_node()).collect(), &text, syntax),
            path: path.to_owned(),
            text,
            before,
            functions: changed,
            tree,
            syntax,
        }))
    }

    /// The names that its code outside the tests has gained, and those of the functions with other parameters.
    pub fn new_names(&self) -> impl Iterator<Item = &str> {
        let known: HashSet<_> = link::identifiers(&self.before).collect();
        let names = link::descendants(self.tree.root_node())
            .filter(|node| node.kind().ends_with("identifier") || ["name", "constant"].contains(&node.kind()))
            .filter(move |node| {
                !known.contains(&self.text[node.byte_range()]) && !self.syntax.is_test_code(*node, &self.text)
            })
            .map(|node| &self.text[node.byte_range()]);
        let functions = self.functions.iter().filter(|function| function.has_a_new_signature);
        names.chain(functions.map(|function| function.name.as_str()))
    }

    fn node_of(&self, function: &ChangedFunction) -> Option<FunctionNode<'_>> {
        let innermost =
            self.tree.root_node().descendant_for_byte_range(function.bytes.start, function.bytes.end);
        std::iter::successors(innermost, Node::parent)
            .find_map(|node| FunctionNode::of(node, &self.text, self.syntax))
    }

    /// Returns the files to write, by path, in order to alter those of `functions` that are in this file.
    pub fn altered(&self, functions: &[&ChangedFunction], how: Alteration) -> BTreeMap<String, String> {
        let mut edits = SourceEdits::default();
        for changed in functions.iter().filter(|function| function.file == self.path) {
            let Some(function) = self.node_of(changed) else { continue };
            match (how, &changed.old_body) {
                (Alteration::Skeleton, Some(old)) => self.syntax.restore(&function, old, &mut edits),
                (Alteration::Skeleton, None) => self.syntax.alter(&function, Alteration::Skip, &mut edits),
                _ => self.syntax.alter(&function, how, &mut edits),
            }
        }
        self.edited(edits)
    }

    fn edited(&self, mut edits: SourceEdits) -> BTreeMap<String, String> {
        if edits.replacements.is_empty() {
            return BTreeMap::new();
        }
        self.syntax.add_support(self, &mut edits);
        let (text, folder) =
            (edits.apply(&self.text), self.path.rfind('/').map_or("", |slash| &self.path[..=slash]));
        let added = edits.added_files.into_iter().map(|(name, text)| (format!("{folder}{name}"), text));
        added.chain([(self.path.clone(), text)]).collect()
    }
}
