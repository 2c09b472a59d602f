//! Walks one function to learn whether it can fail and whether it skips itself.

use std::collections::HashSet;

use super::constant::Constants;
use super::syntax::{ByteSpan, CallChain, ChainLink, NodeKind, SyntaxNode};
use super::unit::SourceUnit;
use super::words::{arity, has_word, identifiers, is_named_like_assertion, is_one_of};

/// What a call does to the outcome of the test that makes it.
pub enum CallEffect<'a> {
    /// It can fail, whatever its arguments are.
    Asserts,
    /// It can fail unless its operands are constant. The name says what it expects of them.
    Compares(String, Vec<&'a SyntaxNode>),
    /// It fails the test whenever it is reached.
    Fails,
    /// It throws. Unfinished stubs do that too, so it counts as an assertion only under a condition.
    Throws,
    Skips,
    Nothing,
}

impl<'a> CallEffect<'a> {
    /// The effect of an assertion function such as `assertEqual`.
    pub fn of_assertion(name: &str, arguments: &'a [SyntaxNode]) -> Self {
        if is_one_of("fail Fail FailNow Failf unreachable", name) {
            return Self::Fails;
        }
        let operand = |node: &'a SyntaxNode| {
            if node.kind == NodeKind::Pair { node.children.last() } else { Some(node) }
        };
        match arity(name).and_then(|count| arguments.get(..count)) {
            Some(operands) => Self::Compares(name.to_owned(), operands.iter().filter_map(operand).collect()),
            None => Self::Asserts,
        }
    }

    /// The effect of `expect(subject)` followed by `matchers`.
    pub fn of_matchers(subject: Option<&'a SyntaxNode>, matchers: &[ChainLink<'a>]) -> Self {
        // Some of chai's matchers are properties, such as `.to.be.empty`.
        let is_matcher = |link: &ChainLink| {
            link.call.is_some()
                || !link.name.starts_with("to") && !is_one_of("not be resolves rejects", link.name)
        };
        match subject {
            Some(subject) if matchers.iter().any(is_matcher) => {
                let name = matchers.iter().map(|link| link.name).collect::<Vec<_>>().join(" ");
                let expected = matchers.iter().flat_map(ChainLink::arguments);
                Self::Compares(name, std::iter::once(subject).chain(expected).collect())
            }
            _ => Self::Nothing,
        }
    }
}

/// How certain it is that a piece of code runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reachability {
    Always,
    /// It is in a callback, which other code may call.
    Deferred,
    Conditional,
}

/// Whether a statement leaves the block that it is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BlockExit {
    Continues,
    MayExit,
    Exits,
}

/// A use of a function that may turn out to be an asserting helper.
pub struct HelperCall {
    pub name: String,
    /// The name that the receiver starts with: `None` for a plain call, empty for an unnamed receiver.
    pub receiver: Option<String>,
    pub offset: usize,
    pub reach: Reachability,
    /// Whether the call counts as an assertion if its definition cannot be found.
    pub asserts_if_unknown: bool,
}

impl HelperCall {
    pub fn is_on_self(&self) -> bool {
        self.receiver.as_deref().is_some_and(|root| is_one_of("self Self this $this static cls", root))
    }
}

/// What one function's own code shows: whether it asserts or skips, and which helpers it calls.
#[derive(Default)]
pub struct BodyAnalysis {
    pub asserts: bool,
    pub skip: Option<ByteSpan>,
    pub calls: Vec<HelperCall>,
}

/// Analyses `body`, which is a function or the name of one, leaving out the `subtests` inside it.
pub fn analyze_body(
    unit: &SourceUnit,
    body: &SyntaxNode,
    reach: Reachability,
    subtests: &HashSet<ByteSpan>,
) -> BodyAnalysis {
    let constants = Constants::within(&unit.source, body);
    let mut analyzer =
        BodyAnalyzer { unit, constants, subtests, failures_caught: false, findings: BodyAnalysis::default() };
    if body.function().is_some() {
        analyzer.sequence(&body.children, reach);
    } else {
        analyzer.visit(body, reach);
    }
    analyzer.findings
}

struct BodyAnalyzer<'a> {
    unit: &'a SourceUnit,
    constants: Constants<'a>,
    subtests: &'a HashSet<ByteSpan>,
    /// Whether the current code is in a `try` whose handler swallows a failed assertion.
    failures_caught: bool,
    findings: BodyAnalysis,
}

impl<'a> BodyAnalyzer<'a> {
    fn sequence(&mut self, nodes: &'a [SyntaxNode], reach: Reachability) -> BlockExit {
        let mut flow = BlockExit::Continues;
        for node in nodes {
            flow = flow.max(
                self.visit(node, if flow == BlockExit::MayExit { Reachability::Conditional } else { reach }),
            );
            if flow == BlockExit::Exits {
                break;
            }
        }
        flow
    }

    /// Visits alternatives, of which any or none may run.
    fn branches(&mut self, nodes: &'a [SyntaxNode]) -> BlockExit {
        let flows = nodes.iter().map(|node| self.visit(node, Reachability::Conditional));
        flows.fold(BlockExit::Continues, BlockExit::max).min(BlockExit::MayExit)
    }

    fn visit(&mut self, node: &'a SyntaxNode, reach: Reachability) -> BlockExit {
        match (&node.kind, &*node.children) {
            (NodeKind::Call, _) if self.subtests.contains(&node.span) => {}
            (NodeKind::Call | NodeKind::Member(_) | NodeKind::Name(_), _) => self.chain(node, reach),
            // A named function runs only where its name is used.
            (NodeKind::Function(item), _) if self.is_plain_definition(node) && item.markers.is_empty() => {}
            (NodeKind::Bind, [_, value]) if value.function().is_some() => {}
            (NodeKind::Function(_), body) => _ = self.sequence(body, reach.max(Reachability::Deferred)),
            (NodeKind::Bind, [_, value]) => return self.visit(value, reach),
            (NodeKind::If, [condition, consequence, alternatives @ ..]) => {
                self.visit(condition, reach);
                return match self.constants.truth(condition) {
                    Some(true) => self.visit(consequence, reach),
                    Some(false) => self.sequence(alternatives, reach),
                    None if self.constants.is_constant(condition) => {
                        self.sequence(&node.children[1..], reach).min(BlockExit::Continues)
                    }
                    None => self.branches(&node.children[1..]),
                };
            }
            (NodeKind::Operator(operator), [left, right]) if is_one_of("&& and || or ??", operator) => {
                self.visit(left, reach);
                match self.constants.truth(left) {
                    None => _ = self.visit(right, Reachability::Conditional),
                    Some(truth) if truth == is_one_of("&& and", operator) => _ = self.visit(right, reach),
                    Some(_) => {}
                }
            }
            (NodeKind::Branch, children) => {
                return self.sequence(children, Reachability::Conditional).min(BlockExit::MayExit);
            }
            (NodeKind::Try, [body, handlers @ ..]) => {
                // What follows a call is reached only if that call does not throw.
                let first_call = body.children.iter().position(SyntaxNode::has_call);
                let (sure, rest) =
                    body.children.split_at(first_call.map_or(body.children.len(), |at| at + 1));
                let outer = self.failures_caught;
                self.failures_caught |= handlers.iter().any(|handler| self.swallows(handler));
                let mut flow = self.sequence(sure, reach);
                if flow != BlockExit::Exits {
                    flow = flow.max(self.sequence(rest, Reachability::Conditional));
                }
                self.failures_caught = outer;
                return flow.min(BlockExit::MayExit).max(self.branches(handlers));
            }
            (NodeKind::Exit, children) => {
                self.sequence(children, reach);
                return BlockExit::Exits;
            }
            (NodeKind::Throw, thrown) => {
                let skips = thrown.iter().any(|error| self.unit.chain(error).names().contains(&"SkipTest"));
                self.apply(if skips { CallEffect::Skips } else { CallEffect::Throws }, node, reach);
            }
            (_, children) => return self.sequence(children, reach),
        }
        BlockExit::Continues
    }

    /// Whether a handler catches a failed assertion, and at most prints it.
    fn swallows(&self, handler: &SyntaxNode) -> bool {
        const WIDE: &str = "AssertionError BaseException Exception Throwable AssertionFailedError";
        let header = self.unit.source[handler.span.clone()].split(['{', ':']).next().unwrap_or_default();
        let catches = match identifiers(header).collect::<Vec<_>>()[..] {
            ["catch"] | ["except"] => true,
            ["catch", _] if self.unit.language.has_untyped_catch() => true,
            ["catch" | "except", ref kinds @ ..] => kinds.iter().any(|kind| is_one_of(WIDE, kind)),
            _ => false,
        };
        let reacts = |node: &SyntaxNode| match node.kind {
            NodeKind::Call => !is_one_of("print console logging logger log echo", CallChain::of(node).root()),
            NodeKind::Throw | NodeKind::Bind => true,
            _ => false,
        };
        catches && !handler.descendants().any(reacts)
    }

    fn is_plain_definition(&self, node: &SyntaxNode) -> bool {
        let definitions = node.function().map_or(&[][..], |item| self.unit.definitions(&item.name));
        definitions.iter().any(|definition| definition.value.span == node.span && definition.owner.is_none())
    }

    fn chain(&mut self, node: &'a SyntaxNode, reach: Reachability) {
        let written = CallChain::of(node);
        // After `eq = self.assertEqual`, a call to `eq` is one to that method.
        let alias = self.unit.visible(written.root(), node.span.start).filter(|alias| {
            node.kind == NodeKind::Call
                && matches!(alias.value.kind, NodeKind::Member(_))
                && !alias.value.has_call()
        });
        let (chain, written) = match alias {
            Some(_) if written.links.len() == 1 => (self.unit.unaliased(node), self.unit.unaliased(node)),
            _ => (self.unit.chain(node), written),
        };
        match self.unit.language.effect(self.unit, &chain) {
            Some(effect) => self.apply(effect, node, reach),
            None => self.note_calls(&chain, &written, node, reach),
        }
        let own = CallChain::of(node);
        for part in own.head.into_iter().chain(own.links.iter().flat_map(ChainLink::arguments)) {
            // A function given as an argument is a callback even if it has a name.
            match part.function() {
                Some(_) => self.sequence(&part.children, reach.max(Reachability::Deferred)),
                None => self.visit(part, reach),
            };
        }
    }

    /// Notes the calls in a chain as possible helpers. `written` is the same chain with imports under
    /// their local names.
    fn note_calls(
        &mut self,
        chain: &CallChain<'a>,
        written: &CallChain,
        node: &SyntaxNode,
        reach: Reachability,
    ) {
        if self.failures_caught {
            return;
        }
        for (index, (link, typed)) in chain.links.iter().zip(&written.links).enumerate() {
            // A name that is not called here may be handed to something that calls it.
            if link.call.is_none() && index + 1 < chain.links.len() {
                continue;
            }
            let asserts_if_unknown = link.call.is_some()
                && match self.unit.language.presumed_effect(self.unit, chain, link) {
                    Some(effect) => self.can_fail(&effect, reach),
                    None if is_named_like_assertion(link.name) => {
                        self.can_fail(&CallEffect::of_assertion(link.name, link.arguments()), reach)
                    }
                    None => false,
                };
            let receiver = link.receiver.map(|_| written.root().to_owned());
            let name = typed.name.to_owned();
            self.findings.calls.push(HelperCall {
                name,
                receiver,
                offset: node.span.start,
                reach,
                asserts_if_unknown,
            });
        }
    }

    fn apply(&mut self, effect: CallEffect, node: &SyntaxNode, reach: Reachability) {
        if matches!(effect, CallEffect::Skips) && reach == Reachability::Always {
            self.findings.skip.get_or_insert(node.span.clone());
        }
        self.findings.asserts |= self.can_fail(&effect, reach);
    }

    fn can_fail(&self, effect: &CallEffect, reach: Reachability) -> bool {
        let (name, operands) = match effect {
            CallEffect::Asserts | CallEffect::Compares(..) if self.failures_caught => return false,
            CallEffect::Asserts => return true,
            CallEffect::Fails => return reach > Reachability::Always,
            CallEffect::Throws => return reach == Reachability::Conditional,
            CallEffect::Skips | CallEffect::Nothing => return false,
            CallEffect::Compares(name, operands) => (name, operands),
        };
        let outcome = match operands[..] {
            [only] => self.constants.truth(only),
            [left, right] => self.constants.equal(left, right),
            _ => None,
        };
        let negated = has_word(name, "not ne no false falsy null none nil undefined empty zero");
        match outcome {
            // A comparison that always fails is a way to write `fail()`, so it counts only where it may
            // not be reached.
            Some(outcome) => outcome == negated && reach > Reachability::Always,
            None => !operands.iter().all(|operand| self.constants.is_constant(operand)),
        }
    }
}
