//! Reads the arguments of Rust macros and attributes, which the grammar leaves as bare tokens.

use std::iter::Peekable;
use std::slice::Iter;

use crate::proof::link::lower::{Lowering, RawNode, attach_markers};
use crate::proof::link::syntax::{ByteSpan, ItemHeading, NodeKind, SyntaxNode};
use crate::proof::link::words::is_one_of;

/// A longer chain of calls is cut in two, to keep the tree shallow.
const MAX_LINKS: usize = 16;
const KEYWORDS: &str = "if else match for while let mut as return";

type TokenCursor<'a, 't> = Peekable<Iter<'a, RawNode<'t>>>;

/// A list with one child for each part between commas and semicolons.
pub fn lower(lowering: &mut Lowering, raw: RawNode) -> SyntaxNode {
    let all: Vec<_> = raw.children(&mut raw.walk()).filter(|token| !token.is_extra()).collect();
    let inside = all.get(1..all.len().saturating_sub(1)).unwrap_or_default();
    let parts: Vec<_> = inside.split(|token| is_one_of(", ;", lowering.text(*token))).collect();
    let children: Vec<_> = parts.into_iter().filter_map(|part| expression(lowering, part)).collect();
    SyntaxNode::new(NodeKind::List, raw.byte_range(), children)
}

fn expression(lowering: &mut Lowering, part: &[RawNode]) -> Option<SyntaxNode> {
    let span = part.first()?.start_byte()..part.last()?.end_byte();
    let (mut operands, mut operator) = (Vec::new(), String::new());
    let mut tokens = part.iter().peekable();
    while let Some(&token) = tokens.next() {
        match lowering.text(token) {
            "#" => operands.extend(tokens.next().map(|&list| {
                let attributes = lowering.node(list).children.to_vec();
                SyntaxNode::new(NodeKind::Marker, token.start_byte()..list.end_byte(), attributes)
            })),
            "fn" => operands.extend(function(lowering, token, &mut tokens)),
            "async" | "pub" => {}
            text if token.is_named()
                || text.starts_with(char::is_alphabetic) && !is_one_of(KEYWORDS, text) =>
            {
                operands.push(chain(lowering, token, &mut tokens));
            }
            text => operator.push_str(text),
        }
    }
    let mut operands = attach_markers(operands);
    let constant_guard = operands.first().is_some_and(|first| matches!(first.kind, NodeKind::Literal(_)));
    let kind = match operator.as_str() {
        "" if operands.len() == 1 => return operands.pop(),
        "if" if constant_guard => NodeKind::If,
        signs if ["if", "match", "else", "for", "while", "=>"].iter().any(|word| signs.contains(word)) => {
            NodeKind::Branch
        }
        _ => NodeKind::Operator(operator),
    };
    Some(SyntaxNode::new(kind, span, operands))
}

/// An operand with the calls and members that follow it.
fn chain(lowering: &mut Lowering, first: RawNode, tokens: &mut TokenCursor) -> SyntaxNode {
    let mut node = if first.is_named() {
        lowering.node(first)
    } else {
        SyntaxNode::named(lowering.text(first), first.byte_range())
    };
    if let ([_], true) = (&*node.children, lowering.text(first).starts_with('(')) {
        node = node.children[0].clone();
    }
    for _ in 0..MAX_LINKS {
        let mut ahead = tokens.clone();
        let Some(&next) = ahead.next() else { break };
        let span = |last: RawNode| -> ByteSpan { first.start_byte()..last.end_byte() };
        let is_group = |token: &&RawNode| token.kind() == "token_tree";
        node = match lowering.text(next) {
            "." | "::" | "?." => {
                let Some(&name) = ahead.next() else { break };
                SyntaxNode::new(NodeKind::Member(lowering.text(name).to_owned()), span(name), [node])
            }
            "?" => SyntaxNode::call(
                SyntaxNode::new(NodeKind::Member("?".to_owned()), span(next), [node]),
                [],
                span(next),
            ),
            "!" => {
                let (NodeKind::Name(name) | NodeKind::Member(name), Some(&group)) =
                    (&node.kind, ahead.next_if(is_group))
                else {
                    break;
                };
                let callee = SyntaxNode::named(format!("{name}!"), span(next));
                SyntaxNode::call(callee, lowering.node(group).children.to_vec(), span(group))
            }
            text if text.starts_with('(') => {
                SyntaxNode::call(node, lowering.node(next).children.to_vec(), span(next))
            }
            _ => break,
        };
        *tokens = ahead;
    }
    node
}

/// A function inside a macro, as in `proptest!`.
fn function(lowering: &mut Lowering, keyword: RawNode, tokens: &mut TokenCursor) -> Option<SyntaxNode> {
    let name = *tokens.next()?;
    let body = *tokens.find(|token| lowering.text(**token).starts_with('{'))?;
    let item = ItemHeading {
        name: lowering.text(name).to_owned(),
        heading_end: name.end_byte(),
        ..ItemHeading::default()
    };
    Some(SyntaxNode::new(
        NodeKind::Function(item.into()),
        keyword.start_byte()..body.end_byte(),
        [lowering.node(body)],
    ))
}
