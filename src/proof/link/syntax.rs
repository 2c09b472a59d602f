//! The few shapes of code that decide whether a test asserts, alike in every language.

use std::ops::Range;
use std::sync::Arc;

use super::Title;
use crate::proof::link::lower::descendants;

pub type Span = Range<usize>;

/// Cheap to clone.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
    pub children: Arc<[Node]>,
}

/// Each variant says what its node's children are.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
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
    Function(Arc<Item>),
    /// A class, `impl` or inline module. Children: its members.
    Scope(Arc<Item>),
    /// An attribute or decorator on its way to the item below. Children: its expressions.
    Marker,
    /// Children: the condition, the consequence, then any alternatives.
    If,
    /// Code that may not run: a loop, a case, a handler.
    Branch,
    /// Children: the body, then the handlers.
    Try,
    /// Introduces a variable. Children: target and value.
    Bind,
    /// Changes, or lets others change, its first child.
    Assign,
    /// `return`, `break` or `continue`.
    Exit,
    Throw,
    /// Anything else. Its children run in order.
    Sequence,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// Empty for a closure.
    pub name: String,
    /// The source of each parameter.
    pub parameters: Vec<String>,
    /// The type that a Go method belongs to.
    pub receiver: Option<String>,
    /// Where the name ends.
    pub heading_end: usize,
    pub markers: Vec<Node>,
}

impl PartialEq for Node {
    /// The same code, wherever it stands.
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.children == other.children
    }
}

impl Node {
    pub fn new(kind: Kind, span: Span, children: impl IntoIterator<Item = Node>) -> Self {
        Self { kind, span, children: children.into_iter().collect() }
    }

    pub fn named(name: impl Into<String>, span: Span) -> Self {
        Self::new(Kind::Name(name.into()), span, [])
    }

    pub fn call(callee: Node, arguments: impl IntoIterator<Item = Node>, span: Span) -> Self {
        Self::new(Kind::Call, span, std::iter::once(callee).chain(arguments))
    }

    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn function(&self) -> Option<&Item> {
        if let Kind::Function(item) = &self.kind { Some(item) } else { None }
    }

    /// This node and all below it, in source order.
    pub fn descendants(&self) -> impl Iterator<Item = &Node> {
        let mut stack = vec![self];
        std::iter::from_fn(move || stack.pop().inspect(|node| stack.extend(node.children.iter().rev())))
    }

    pub fn has_call(&self) -> bool {
        self.descendants().any(|node| node.kind == Kind::Call)
    }

    /// The value, if this is a pair with one of the `keys`.
    pub fn value_of(&self, keys: &[&str]) -> Option<&Node> {
        let (Kind::Pair, [key, value]) = (&self.kind, &*self.children) else { return None };
        let key = if let Kind::Text(pieces) = &key.kind { pieces.first()? } else { key.name()? };
        keys.contains(&key).then_some(value)
    }

    /// The literal pieces of the string that this evaluates to.
    pub fn pieces(&self) -> Vec<String> {
        match (&self.kind, &*self.children) {
            (Kind::Text(pieces), _) => pieces.clone(),
            (Kind::Operator(operator), [left, right]) if operator == "+" || operator == "." => {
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

/// `a.b(x).c` as the flat list `a`, `b(x)`, `c`.
#[derive(Default)]
pub struct Chain<'a> {
    /// What the first link hangs on, when that is not a name.
    pub head: Option<&'a Node>,
    pub links: Vec<Link<'a>>,
    /// The module that the first name was imported from.
    pub origin: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub struct Link<'a> {
    /// Empty where the result of a call is called.
    pub name: &'a str,
    pub receiver: Option<&'a Node>,
    /// `None` when it is not called.
    pub call: Option<&'a [Node]>,
}

impl<'a> Link<'a> {
    pub fn arguments(&self) -> &'a [Node] {
        self.call.unwrap_or_default()
    }
}

impl<'a> Chain<'a> {
    pub fn of(mut node: &'a Node) -> Self {
        let mut chain = Self::default();
        let mut call = None;
        loop {
            match (&node.kind, &*node.children) {
                (Kind::Call, [callee, arguments @ ..]) => {
                    if let Some(outer) = call.replace(arguments) {
                        chain.links.push(Link { name: "", receiver: Some(node), call: Some(outer) });
                    }
                    node = callee;
                }
                (Kind::Member(name), [object]) => {
                    chain.links.push(Link { name, receiver: Some(object), call: call.take() });
                    node = object;
                }
                (Kind::Name(name), _) => break chain.links.push(Link { name, receiver: None, call }),
                _ => {
                    chain.links.extend(call.map(|_| Link { name: "", receiver: Some(node), call }));
                    break chain.head = Some(node);
                }
            }
        }
        chain.links.reverse();
        chain
    }

    /// The first name; empty when the chain starts with something else.
    pub fn root(&self) -> &'a str {
        self.links.first().filter(|_| self.head.is_none()).map_or("", |link| link.name)
    }

    pub fn names(&self) -> Vec<&'a str> {
        self.links.iter().map(|link| link.name).collect()
    }
}
