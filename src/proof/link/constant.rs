//! Decides which expressions have a value that no code under test can change.

use std::collections::HashMap;

use super::syntax::{CallChain, NodeKind, SyntaxNode};
use super::words::is_one_of;

/// The functions whose result depends on their arguments alone.
const PURE: &str = "Some Ok Err vec! format! matches! len str int bool String Boolean Number count strlen \
                    Equal BeTrue BeFalse BeNil";

/// The locals of one function that are bound to a scalar constant and never change.
pub struct Constants<'a> {
    source: &'a str,
    locals: HashMap<&'a str, &'a SyntaxNode>,
}

impl<'a> Constants<'a> {
    /// Constants for code outside a function, where no local is known.
    pub fn none(source: &'a str) -> Self {
        Self { source, locals: HashMap::new() }
    }

    pub fn within(source: &'a str, function: &'a SyntaxNode) -> Self {
        let plain = Self::none(source);
        let mut writes: HashMap<&str, Option<&SyntaxNode>> = HashMap::new();
        for node in function.descendants() {
            let (target, value) = match (&node.kind, &*node.children) {
                (NodeKind::Bind, [target, value]) if target.name().is_some() => (target, Some(value)),
                (NodeKind::Bind | NodeKind::Assign, [target, ..]) => (target, None),
                (NodeKind::Operator(operator), [target]) if operator == "&" => (target, None),
                _ => continue,
            };
            let is_scalar = |value: &&SyntaxNode| {
                !value.has_call()
                    && value.descendants().all(|part| part.kind != NodeKind::List)
                    && plain.is_constant(value)
            };
            for name in target.descendants().filter_map(SyntaxNode::name) {
                writes.entry(name).and_modify(|known| *known = None).or_insert(value.filter(is_scalar));
            }
        }
        let mut locals: HashMap<_, _> =
            writes.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        // A parameter is never constant, because it holds the caller's value until it is assigned.
        for parameter in
            function.descendants().filter_map(SyntaxNode::function).flat_map(|item| &item.parameters)
        {
            locals.retain(|name, _| parameter.split([' ', ':', '=']).all(|word| word != *name));
        }
        Self { source, locals }
    }

    fn value<'n>(&'n self, node: &'n SyntaxNode) -> &'n SyntaxNode {
        node.name().and_then(|name| self.locals.get(name).copied()).unwrap_or(node)
    }

    /// Whether `node` is constant.
    pub fn is_constant(&self, node: &SyntaxNode) -> bool {
        let node = self.value(node);
        let all = |nodes: &[SyntaxNode]| nodes.iter().all(|child| self.is_constant(child));
        match (&node.kind, &*node.children) {
            (NodeKind::Literal(_), _) => true,
            (NodeKind::Name(name), _) => name == "None",
            (NodeKind::Text(_) | NodeKind::List | NodeKind::Tuple, children) => all(children),
            (NodeKind::Pair, [_, value]) => self.is_constant(value),
            (NodeKind::Operator(_), children) => all(children) || self.truth(node).is_some(),
            (NodeKind::Call, [callee, arguments @ ..]) => {
                callee.name().is_some_and(|name| is_one_of(PURE, name)) && all(arguments)
            }
            _ => false,
        }
    }

    /// The value of `node` as a condition, if that is always the same.
    pub fn truth(&self, node: &SyntaxNode) -> Option<bool> {
        let node = self.value(node);
        match (&node.kind, &*node.children) {
            (NodeKind::Literal(truthy), _) => Some(*truthy),
            (NodeKind::Text(pieces), []) => Some(pieces.iter().any(|piece| !piece.is_empty())),
            (NodeKind::Tuple, [_, ..]) => Some(true),
            (NodeKind::Operator(operator), [operand]) if is_one_of("! not", operator) => {
                self.truth(operand).map(|t| !t)
            }
            (NodeKind::Operator(operator), [left, right]) => match operator.as_str() {
                "||" | "or" => self.decided_by(true, left, right),
                "&&" | "and" => self.decided_by(false, left, right),
                "==" | "===" | "is" => self.equal(left, right),
                "!=" | "!==" | "isnot" | "is not" => self.equal(left, right).map(|equal| !equal),
                _ => None,
            },
            _ => None,
        }
    }

    fn decided_by(&self, decisive: bool, left: &SyntaxNode, right: &SyntaxNode) -> Option<bool> {
        match (self.truth(left), self.truth(right)) {
            (Some(value), _) | (_, Some(value)) if value == decisive => Some(decisive),
            (left, right) => left.and(right),
        }
    }

    /// Whether the two are equal, if their source alone shows it.
    pub fn equal(&self, left: &SyntaxNode, right: &SyntaxNode) -> Option<bool> {
        let (left, right) = (self.value(left), self.value(right));
        let same = self.source.get(left.span.clone()) == self.source.get(right.span.clone());
        let is_literal = |node: &SyntaxNode| {
            matches!((&node.kind, &*node.children), (NodeKind::Literal(_) | NodeKind::Text(_), []))
        };
        if is_literal(left) && is_literal(right) {
            return Some(same);
        }
        let is_variable = |node: &SyntaxNode| CallChain::of(node).head.is_none() && !node.has_call();
        (same && left == right && is_variable(left)).then_some(true)
    }
}
