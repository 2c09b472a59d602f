//! Decides which expressions have a value that no code under test can change.

use std::collections::HashMap;

use super::syntax::{Chain, Kind, Node};
use super::words::among;

/// Calls whose result depends on their arguments alone.
const PURE: &str = "Some Ok Err vec! format! matches! len str int bool String Boolean Number count strlen \
                    Equal BeTrue BeFalse BeNil";

/// The locals of one function that are bound to a scalar constant and never change.
pub struct Constants<'a> {
    source: &'a str,
    locals: HashMap<&'a str, &'a Node>,
}

impl<'a> Constants<'a> {
    pub fn none(source: &'a str) -> Self {
        Self { source, locals: HashMap::new() }
    }

    pub fn within(source: &'a str, function: &'a Node) -> Self {
        let plain = Self::none(source);
        let mut writes: HashMap<&str, Option<&Node>> = HashMap::new();
        for node in function.descendants() {
            let (target, value) = match (&node.kind, &*node.children) {
                (Kind::Bind, [target, value]) if target.name().is_some() => (target, Some(value)),
                (Kind::Bind | Kind::Assign, [target, ..]) => (target, None),
                (Kind::Operator(operator), [target]) if operator == "&" => (target, None),
                _ => continue,
            };
            let is_scalar = |value: &&Node| {
                !value.has_call()
                    && value.descendants().all(|part| part.kind != Kind::List)
                    && plain.holds(value)
            };
            for name in target.descendants().filter_map(Node::name) {
                writes.entry(name).and_modify(|known| *known = None).or_insert(value.filter(is_scalar));
            }
        }
        let mut locals: HashMap<_, _> =
            writes.into_iter().filter_map(|(name, value)| Some((name, value?))).collect();
        // A parameter has another value before it is bound again.
        for parameter in function.descendants().filter_map(Node::function).flat_map(|item| &item.parameters) {
            locals.retain(|name, _| parameter.split([' ', ':', '=']).all(|word| word != *name));
        }
        Self { source, locals }
    }

    fn value<'n>(&'n self, node: &'n Node) -> &'n Node {
        node.name().and_then(|name| self.locals.get(name).copied()).unwrap_or(node)
    }

    /// Whether `node` is constant.
    pub fn holds(&self, node: &Node) -> bool {
        let node = self.value(node);
        let all = |nodes: &[Node]| nodes.iter().all(|child| self.holds(child));
        match (&node.kind, &*node.children) {
            (Kind::Literal(_), _) => true,
            (Kind::Name(name), _) => name == "None",
            (Kind::Text(_) | Kind::List | Kind::Tuple, children) => all(children),
            (Kind::Pair, [_, value]) => self.holds(value),
            (Kind::Operator(_), children) => all(children) || self.truth(node).is_some(),
            (Kind::Call, [callee, arguments @ ..]) => {
                callee.name().is_some_and(|name| among(PURE, name)) && all(arguments)
            }
            _ => false,
        }
    }

    /// What `node` is as a condition, if that is always the same.
    pub fn truth(&self, node: &Node) -> Option<bool> {
        let node = self.value(node);
        match (&node.kind, &*node.children) {
            (Kind::Literal(truthy), _) => Some(*truthy),
            (Kind::Text(pieces), []) => Some(pieces.iter().any(|piece| !piece.is_empty())),
            (Kind::Tuple, [_, ..]) => Some(true),
            (Kind::Operator(operator), [operand]) if among("! not", operator) => {
                self.truth(operand).map(|t| !t)
            }
            (Kind::Operator(operator), [left, right]) => match operator.as_str() {
                "||" | "or" => self.decided_by(true, left, right),
                "&&" | "and" => self.decided_by(false, left, right),
                "==" | "===" | "is" => self.equal(left, right),
                "!=" | "!==" | "isnot" | "is not" => self.equal(left, right).map(|equal| !equal),
                _ => None,
            },
            _ => None,
        }
    }

    fn decided_by(&self, decisive: bool, left: &Node, right: &Node) -> Option<bool> {
        match (self.truth(left), self.truth(right)) {
            (Some(value), _) | (_, Some(value)) if value == decisive => Some(decisive),
            (left, right) => left.and(right),
        }
    }

    /// Whether the two are equal, if their source alone shows it.
    pub fn equal(&self, left: &Node, right: &Node) -> Option<bool> {
        let (left, right) = (self.value(left), self.value(right));
        let same = self.source.get(left.span.clone()) == self.source.get(right.span.clone());
        let is_literal =
            |node: &Node| matches!((&node.kind, &*node.children), (Kind::Literal(_) | Kind::Text(_), []));
        if is_literal(left) && is_literal(right) {
            return Some(same);
        }
        let is_variable = |node: &Node| Chain::of(node).head.is_none() && !node.has_call();
        (same && left == right && is_variable(left)).then_some(true)
    }
}
