//! Reads the arguments of Rust macros and attributes, which the grammar leaves as bare tokens.

use std::iter::Peekable;
use std::slice::Iter;

use crate::proof::link::lower::{Lowering, Raw, attach_markers};
use crate::proof::link::syntax::{Item, Kind, Node, Span};
use crate::proof::link::words::among;

/// A longer chain of calls is cut in two, to keep the tree shallow.
const MAX_LINKS: usize = 16;
const KEYWORDS: &str = "if else match for while let mut as return";

type Tokens<'a, 't> = Peekable<Iter<'a, Raw<'t>>>;

/// A list with one child for each part between commas and semicolons.
pub fn lower(lowering: &mut Lowering, raw: Raw) -> Node {
    let all: Vec<_> = raw.children(&mut raw.walk()).filter(|token| !token.is_extra()).collect();
    let inside = all.get(1..all.len().saturating_sub(1)).unwrap_or_default();
    let parts: Vec<_> = inside.split(|token| among(", ;", lowering.text(*token))).collect();
    let children: Vec<_> = parts.into_iter().filter_map(|part| expression(lowering, part)).collect();
    Node::new(Kind::List, raw.byte_range(), children)
}

fn expression(lowering: &mut Lowering, part: &[Raw]) -> Option<Node> {
    let span = part.first()?.start_byte()..part.last()?.end_byte();
    let (mut operands, mut operator) = (Vec::new(), String::new());
    let mut tokens = part.iter().peekable();
    while let Some(&token) = tokens.next() {
        match lowering.text(token) {
            "#" => operands.extend(tokens.next().map(|&list| {
                let attributes = lowering.node(list).children.to_vec();
                Node::new(Kind::Marker, token.start_byte()..list.end_byte(), attributes)
            })),
            "fn" => operands.extend(function(lowering, token, &mut tokens)),
            "async" | "pub" => {}
            text if token.is_named() || text.starts_with(char::is_alphabetic) && !among(KEYWORDS, text) => {
                operands.push(chain(lowering, token, &mut tokens));
            }
            text => operator.push_str(text),
        }
    }
    let mut operands = attach_markers(operands);
    let constant_guard = operands.first().is_some_and(|first| matches!(first.kind, Kind::Literal(_)));
    let kind = match operator.as_str() {
        "" if operands.len() == 1 => return operands.pop(),
        "if" if constant_guard => Kind::If,
        signs if ["if", "match", "else", "for", "while", "=>"].iter().any(|word| signs.contains(word)) => {
            Kind::Branch
        }
        _ => Kind::Operator(operator),
    };
    Some(Node::new(kind, span, operands))
}

/// An operand with the calls and members that follow it.
fn chain(lowering: &mut Lowering, first: Raw, tokens: &mut Tokens) -> Node {
    let mut node = if first.is_named() {
        lowering.node(first)
    } else {
        Node::named(lowering.text(first), first.byte_range())
    };
    if let ([_], true) = (&*node.children, lowering.text(first).starts_with('(')) {
        node = node.children[0].clone();
    }
    for _ in 0..MAX_LINKS {
        let mut ahead = tokens.clone();
        let Some(&next) = ahead.next() else { break };
        let span = |last: Raw| -> Span { first.start_byte()..last.end_byte() };
        let is_group = |token: &&Raw| token.kind() == "token_tree";
        node = match lowering.text(next) {
            "." | "::" | "?." => {
                let Some(&name) = ahead.next() else { break };
                Node::new(Kind::Member(lowering.text(name).to_owned()), span(name), [node])
            }
            "?" => Node::call(Node::new(Kind::Member("?".to_owned()), span(next), [node]), [], span(next)),
            "!" => {
                let (Kind::Name(name) | Kind::Member(name), Some(&group)) =
                    (&node.kind, ahead.next_if(is_group))
                else {
                    break;
                };
                let callee = Node::named(format!("{name}!"), span(next));
                Node::call(callee, lowering.node(group).children.to_vec(), span(group))
            }
            text if text.starts_with('(') => {
                Node::call(node, lowering.node(next).children.to_vec(), span(next))
            }
            _ => break,
        };
        *tokens = ahead;
    }
    node
}

/// A function inside a macro, as in `proptest!`.
fn function(lowering: &mut Lowering, keyword: Raw, tokens: &mut Tokens) -> Option<Node> {
    let name = *tokens.next()?;
    let body = *tokens.find(|token| lowering.text(**token).starts_with('{'))?;
    let item = Item { name: lowering.text(name).to_owned(), heading_end: name.end_byte(), ..Item::default() };
    Some(Node::new(Kind::Function(item.into()), keyword.start_byte()..body.end_byte(), [lowering.node(body)]))
}
