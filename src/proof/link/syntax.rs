//! The few shapes of code that decide whether a test asserts, alike in every language.

use std::ops::Range;
use std::sync::Arc;

use super::Title;

/// A range of bytes in a file's source.
pub type ByteSpan = Range<usize>;

/// A piece of code in the syntax tree that all languages share. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct SyntaxNode {
    pub kind: NodeKind,
    pub span: ByteSpan,
    pub children: Arc<[SyntaxNode]>,
}

/// The kind of a [`SyntaxNode`]. Each variant says what the node's children are.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeKind {
    /// A number, boolean or null, and whether it is truthy.
    Literal(bool),
    /// A string's literal pieces. Children: what is interpolated between them.
    Text(Vec<String>),
    Name(String),
    /// Child: the object.
    Member(String),
    /// Children: the callee, then the arguments. A macro's name ends in `!`.
    Call,
    Operator(String),
    List,
    Tuple,
    /// Children: key and value, in an object or as a named argument.
    Pair,
    /// Children: the body.
    Function(Arc<ItemHeading>),
    /// A class, `impl` or inline module. Children: its members.
    Scope(Arc<ItemHeading>),
    /// An attribute or decorator that is not yet attached to the item below. Children: its expressions.
    Marker,
    /// Children: the condition, the consequence, then any alternatives.
    If,
    /// Code that may not run: a loop, a case, a handler.
    Branch,
    /// Children: the body, then the handlers.
    Try,
    /// Introduces a variable. Children: target and value.
    Bind,
    /// An assignment to its first child, or a reference through which that can be changed.
    Assign,
    /// `return`, `break` or `continue`.
    Exit,
    Throw,
    /// Anything else. Its children run in order.
    Sequence,
}

/// The heading of a function, class or module.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ItemHeading {
    /// Its name; empty for a closure.
    pub name: String,
    /// The source of each parameter.
    pub parameters: Vec<String>,
    /// The type that a Go method belongs to.
    pub receiver: Option<String>,
    /// Where the name ends.
    pub heading_end: usize,
    pub markers: Vec<SyntaxNode>,
}

impl PartialEq for SyntaxNode {
    /// Compares the code and ignores its position.
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.children == other.children
    }
}

impl SyntaxNode {
    pub fn new(kind: NodeKind, span: ByteSpan, children: impl IntoIterator<Item = SyntaxNode>) -> Self {
        Self { kind, span, children: children.into_iter().collect() }
    }

    pub fn named(name: impl Into<String>, span: ByteSpan) -> Self {
        Self::new(NodeKind::Name(name.into()), span, [])
    }

    pub fn call(callee: SyntaxNode, arguments: impl IntoIterator<Item = SyntaxNode>, span: ByteSpan) -> Self {
        Self::new(NodeKind::Call, span, std::iter::once(callee).chain(arguments))
    }

    pub fn name(&self) -> Option<&str> {
        if let NodeKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn function(&self) -> Option<&ItemHeading> {
        if let NodeKind::Function(item) = &self.kind { Some(item) } else { None }
    }

    /// This node and all below it, in source order.
    pub fn descendants(&self) -> impl Iterator<Item = &SyntaxNode> {
        let mut stack = vec![self];
        std::iter::from_fn(move || stack.pop().inspect(|node| stack.extend(node.children.iter().rev())))
    }

    pub fn has_call(&self) -> bool {
        self.descendants().any(|node| node.kind == NodeKind::Call)
    }

    /// The value, if this is a pair with one of the `keys`.
    pub fn value_of(&self, keys: &[&str]) -> Option<&SyntaxNode> {
        let (NodeKind::Pair, [key, value]) = (&self.kind, &*self.children) else { return None };
        let key = if let NodeKind::Text(pieces) = &key.kind { pieces.first()? } else { key.name()? };
        keys.contains(&key).then_some(value)
    }

    /// The literal pieces of the string that this evaluates to.
    pub fn pieces(&self) -> Vec<String> {
        match (&self.kind, &*self.children) {
            (NodeKind::Text(pieces), _) => pieces.clone(),
            (NodeKind::Operator(operator), [left, right]) if operator == "+" || operator == "." => {
                let (mut pieces, mut right) = (left.pieces(), right.pieces().into_iter());
                if let Some(last) = pieces.last_mut() {
                    last.extend(right.next());
                }
                pieces.extend(right);
                pieces
            }
            _ => vec![String::new(); 2],
        }
    }
}

impl Title {
    pub(super) fn of(pieces: Vec<String>) -> Self {
        <[String; 1]>::try_from(pieces).map_or_else(Self::Computed, |[text]| Self::Fixed(text))
    }

    /// Cuts out the placeholders, such as `%s` and `$name`, that are filled in for each row of a table.
    pub(super) fn of_format(pieces: &[String]) -> Self {
        let mut cut = Vec::new();
        for piece in pieces {
            let mut text = String::new();
            let mut chars = piece.chars().peekable();
            while let Some(c) = chars.next() {
                if c == '%' && chars.next_if_eq(&'%').is_some() {
                    text.push(c);
                } else if c == '%' && chars.peek().is_some_and(|next| !next.is_whitespace()) {
                    while chars.next_if(|next| next.is_ascii_digit() || "+-.".contains(*next)).is_some() {}
                    chars.next_if_eq(&'#');
                    chars.next_if(|next| next.is_ascii_alphabetic() || *next == '$');
                    cut.push(std::mem::take(&mut text));
                } else if c == '$' && chars.peek().is_some_and(|next| next.is_alphanumeric() || *next == '#')
                {
                    while chars.next_if(|next| next.is_alphanumeric() || "_.#".contains(*next)).is_some() {}
                    cut.push(std::mem::take(&mut text));
                } else {
                    text.push(c);
                }
            }
            cut.push(text);
        }
        Self::of(cut)
    }
}

/// A chain of members and calls as a flat list: `a.b(x).c` becomes `a`, `b(x)`, `c`.
#[derive(Default)]
pub struct CallChain<'a> {
    /// The expression that the chain starts with, when that is not a name.
    pub head: Option<&'a SyntaxNode>,
    pub links: Vec<ChainLink<'a>>,
    /// The module that the first name was imported from.
    pub origin: Option<&'a str>,
}

/// One name in a [`CallChain`], with its arguments if it is called.
#[derive(Clone, Copy)]
pub struct ChainLink<'a> {
    /// The name; empty where the result of a call is called.
    pub name: &'a str,
    pub receiver: Option<&'a SyntaxNode>,
    /// The arguments; `None` when the name is not called.
    pub call: Option<&'a [SyntaxNode]>,
}

impl<'a> ChainLink<'a> {
    pub fn arguments(&self) -> &'a [SyntaxNode] {
        self.call.unwrap_or_default()
    }
}

impl<'a> CallChain<'a> {
    pub fn of(mut node: &'a SyntaxNode) -> Self {
        let mut chain = Self::default();
        let mut call = None;
        loop {
            match (&node.kind, &*node.children) {
                (NodeKind::Call, [callee, arguments @ ..]) => {
                    if let Some(outer) = call.replace(arguments) {
                        chain.links.push(ChainLink { name: "", receiver: Some(node), call: Some(outer) });
                    }
                    node = callee;
                }
                (NodeKind::Member(name), [object]) => {
                    chain.links.push(ChainLink { name, receiver: Some(object), call: call.take() });
                    node = object;
                }
                (NodeKind::Name(name), _) => {
                    break chain.links.push(ChainLink { name, receiver: None, call });
                }
                _ => {
                    chain.links.extend(call.map(|_| ChainLink { name: "", receiver: Some(node), call }));
                    break chain.head = Some(node);
                }
            }
        }
        chain.links.reverse();
        chain
    }

    /// The first name; empty when the chain starts with something else.
    pub fn root(&self) -> &'a str {
        match (self.head, self.links.first()) {
            (None, Some(first)) => first.name,
            _ => "",
        }
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.links.iter().map(|link| link.name).collect()
    }
}
