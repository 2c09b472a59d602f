//! Walks one function to learn whether it can fail and whether it skips itself.

use std::collections::HashSet;

use super::constant::Constants;
use super::syntax::{Chain, Kind, Link, Node, Span};
use super::unit::Unit;
use super::words::{among, arity, has_word, identifiers, sounds_asserting};

/// What a call does for the test that makes it.
pub enum Effect<'a> {
    /// It can fail, whatever its arguments are.
    Asserts,
    /// It can fail unless its operands are constant. The name says what it expects of them.
    Compares(String, Vec<&'a Node>),
    /// It fails the test whenever it is reached.
    Fails,
    /// Like `Fails`, but stubs do this too.
    Throws,
    Skips,
    Nothing,
}

impl<'a> Effect<'a> {
    /// The effect of an assertion function such as `assertEqual`.
    pub fn of_assertion(name: &str, arguments: &'a [Node]) -> Self {
        if among("fail Fail FailNow Failf unreachable", name) {
            return Self::Fails;
        }
        let operand =
            |node: &'a Node| if node.kind == Kind::Pair { node.children.last() } else { Some(node) };
        match arity(name).and_then(|count| arguments.get(..count)) {
            Some(operands) => Self::Compares(name.to_owned(), operands.iter().filter_map(operand).collect()),
            None => Self::Asserts,
        }
    }

    /// The effect of `expect(subject)` followed by `matchers`.
    pub fn of_matchers(subject: Option<&'a Node>, matchers: &[Link<'a>]) -> Self {
        // Some of chai's matchers are properties, such as `.to.be.empty`.
        let is_matcher = |link: &Link| {
            link.call.is_some()
                || !link.name.starts_with("to") && !among("not be resolves rejects", link.name)
        };
        match subject {
            Some(subject) if matchers.iter().any(is_matcher) => {
                let name = matchers.iter().map(|link| link.name).collect::<Vec<_>>().join(" ");
                let expected = matchers.iter().flat_map(Link::arguments);
                Self::Compares(name, std::iter::once(subject).chain(expected).collect())
            }
            _ => Self::Nothing,
        }
    }
}

/// How sure it is that a piece of code runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Reach {
    Always,
    /// In a callback, which other code may call.
    Deferred,
    Conditional,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    Continues,
    MayExit,
    Exits,
}

/// A use of a function that may turn out to be an asserting helper.
pub struct Call {
    pub name: String,
    /// The name that the receiver starts with: `None` for a plain call, empty for an unnamed receiver.
    pub receiver: Option<String>,
    pub offset: usize,
    pub reach: Reach,
    /// Whether it asserts if its definition is nowhere to be found.
    pub presumed: bool,
}

impl Call {
    pub fn is_on_self(&self) -> bool {
        self.receiver.as_deref().is_some_and(|root| among("self Self this $this static cls", root))
    }
}

#[derive(Default)]
pub struct Findings {
    pub asserts: bool,
    pub skip: Option<Span>,
    pub calls: Vec<Call>,
}

/// Judges `body`, a function or a name for one, leaving out the `subtests` inside it.
pub fn judge(unit: &Unit, body: &Node, reach: Reach, subtests: &HashSet<Span>) -> Findings {
    let constants = Constants::within(&unit.source, body);
    let mut judge = Judge { unit, constants, subtests, muffled: false, findings: Findings::default() };
    if body.function().is_some() {
        judge.sequence(&body.children, reach);
    } else {
        judge.visit(body, reach);
    }
    judge.findings
}

struct Judge<'a> {
    unit: &'a Unit,
    constants: Constants<'a>,
    subtests: &'a HashSet<Span>,
    /// A failed assertion here is caught and dropped.
    muffled: bool,
    findings: Findings,
}

impl<'a> Judge<'a> {
    fn sequence(&mut self, nodes: &'a [Node], reach: Reach) -> Flow {
        let mut flow = Flow::Continues;
        for node in nodes {
            flow = flow.max(self.visit(node, if flow == Flow::MayExit { Reach::Conditional } else { reach }));
            if flow == Flow::Exits {
                break;
            }
        }
        flow
    }

    /// Visits alternatives, of which any or none may run.
    fn branches(&mut self, nodes: &'a [Node]) -> Flow {
        let flows = nodes.iter().map(|node| self.visit(node, Reach::Conditional));
        flows.fold(Flow::Continues, Flow::max).min(Flow::MayExit)
    }

    fn visit(&mut self, node: &'a Node, reach: Reach) -> Flow {
        match (&node.kind, &*node.children) {
            (Kind::Call, _) if self.subtests.contains(&node.span) => {}
            (Kind::Call | Kind::Member(_) | Kind::Name(_), _) => self.chain(node, reach),
            // A named function runs only where its name is used.
            (Kind::Function(item), _) if self.is_plain_definition(node) && item.markers.is_empty() => {}
            (Kind::Bind, [_, value]) if value.function().is_some() => {}
            (Kind::Function(_), body) => _ = self.sequence(body, reach.max(Reach::Deferred)),
            (Kind::Bind, [_, value]) => return self.visit(value, reach),
            (Kind::If, [condition, consequence, alternatives @ ..]) => {
                self.visit(condition, reach);
                return match self.constants.truth(condition) {
                    Some(true) => self.visit(consequence, reach),
                    Some(false) => self.sequence(alternatives, reach),
                    None if self.constants.holds(condition) => {
                        self.sequence(&node.children[1..], reach).min(Flow::Continues)
                    }
                    None => self.branches(&node.children[1..]),
                };
            }
            (Kind::Operator(operator), [left, right]) if among("&& and || or ??", operator) => {
                self.visit(left, reach);
                match self.constants.truth(left) {
                    None => _ = self.visit(right, Reach::Conditional),
                    Some(truth) if truth == among("&& and", operator) => _ = self.visit(right, reach),
                    Some(_) => {}
                }
            }
            (Kind::Branch, children) => {
                return self.sequence(children, Reach::Conditional).min(Flow::MayExit);
            }
            (Kind::Try, [body, handlers @ ..]) => {
                // What follows a call is reached only if that call does not throw.
                let first_call = body.children.iter().position(Node::has_call);
                let (sure, rest) =
                    body.children.split_at(first_call.map_or(body.children.len(), |at| at + 1));
                let outer = self.muffled;
                self.muffled |= handlers.iter().any(|handler| self.swallows(handler));
                let mut flow = self.sequence(sure, reach);
                if flow != Flow::Exits {
                    flow = flow.max(self.sequence(rest, Reach::Conditional));
                }
                self.muffled = outer;
                return flow.min(Flow::MayExit).max(self.branches(handlers));
            }
            (Kind::Exit, children) => {
                self.sequence(children, reach);
                return Flow::Exits;
            }
            (Kind::Throw, thrown) => {
                let skips = thrown.iter().any(|error| self.unit.chain(error).names().contains(&"SkipTest"));
                self.apply(if skips { Effect::Skips } else { Effect::Throws }, node, reach);
            }
            (_, children) => return self.sequence(children, reach),
        }
        Flow::Continues
    }

    /// Whether a handler catches a failed assertion, and at most prints it.
    fn swallows(&self, handler: &Node) -> bool {
        const WIDE: &str = "AssertionError BaseException Exception Throwable AssertionFailedError";
        let header = self.unit.source[handler.span.clone()].split(['{', ':']).next().unwrap_or_default();
        let catches = match identifiers(header).collect::<Vec<_>>()[..] {
            ["catch"] | ["except"] => true,
            ["catch", _] if self.unit.language.has_untyped_catch() => true,
            ["catch" | "except", ref kinds @ ..] => kinds.iter().any(|kind| among(WIDE, kind)),
            _ => false,
        };
        let reacts = |node: &Node| match node.kind {
            Kind::Call => !among("print console logging logger log echo", Chain::of(node).root()),
            Kind::Throw | Kind::Bind => true,
            _ => false,
        };
        catches && !handler.descendants().any(reacts)
    }

    fn is_plain_definition(&self, node: &Node) -> bool {
        let definitions = node.function().map_or(&[][..], |item| self.unit.definitions(&item.name));
        definitions.iter().any(|definition| definition.value.span == node.span && definition.owner.is_none())
    }

    fn chain(&mut self, node: &'a Node, reach: Reach) {
        let written = Chain::of(node);
        // After `eq = self.assertEqual`, a call to `eq` is one to that method.
        let alias = self.unit.visible(written.root(), node.span.start).filter(|alias| {
            node.kind == Kind::Call && matches!(alias.value.kind, Kind::Member(_)) && !alias.value.has_call()
        });
        let (chain, written) = match alias {
            Some(_) if written.links.len() == 1 => (self.unit.unaliased(node), self.unit.unaliased(node)),
            _ => (self.unit.chain(node), written),
        };
        match self.unit.language.effect(self.unit, &chain) {
            Some(effect) => self.apply(effect, node, reach),
            None => self.note_calls(&chain, &written, node, reach),
        }
        let own = Chain::of(node);
        for part in own.head.into_iter().chain(own.links.iter().flat_map(Link::arguments)) {
            // A function given as an argument is a callback even if it has a name.
            match part.function() {
                Some(_) => self.sequence(&part.children, reach.max(Reach::Deferred)),
                None => self.visit(part, reach),
            };
        }
    }

    /// `written` is `chain` with an import under the name that this file gives it.
    fn note_calls(&mut self, chain: &Chain<'a>, written: &Chain, node: &Node, reach: Reach) {
        if self.muffled {
            return;
        }
        for (index, (link, typed)) in chain.links.iter().zip(&written.links).enumerate() {
            // A name that is not called here may be handed to something that calls it.
            if link.call.is_none() && index + 1 < chain.links.len() {
                continue;
            }
            let presumed = link.call.is_some()
                && match self.unit.language.presume(self.unit, chain, link) {
                    Some(effect) => self.can_fail(&effect, reach),
                    None if sounds_asserting(link.name) => {
                        self.can_fail(&Effect::of_assertion(link.name, link.arguments()), reach)
                    }
                    None => false,
                };
            let receiver = link.receiver.map(|_| written.root().to_owned());
            let name = typed.name.to_owned();
            self.findings.calls.push(Call { name, receiver, offset: node.span.start, reach, presumed });
        }
    }

    fn apply(&mut self, effect: Effect, node: &Node, reach: Reach) {
        if matches!(effect, Effect::Skips) && reach == Reach::Always {
            self.findings.skip.get_or_insert(node.span.clone());
        }
        self.findings.asserts |= self.can_fail(&effect, reach);
    }

    fn can_fail(&self, effect: &Effect, reach: Reach) -> bool {
        let (name, operands) = match effect {
            Effect::Asserts | Effect::Compares(..) if self.muffled => return false,
            Effect::Asserts => return true,
            Effect::Fails => return reach > Reach::Always,
            Effect::Throws => return reach == Reach::Conditional,
            Effect::Skips | Effect::Nothing => return false,
            Effect::Compares(name, operands) => (name, operands),
        };
        let outcome = match operands[..] {
            [only] => self.constants.truth(only),
            [left, right] => self.constants.equal(left, right),
            _ => None,
        };
        let negated = has_word(name, "not ne no false falsy null none nil undefined empty zero");
        match outcome {
            // One that always fails is a way to write `fail()`.
            Some(outcome) => outcome == negated && reach > Reach::Always,
            None => !operands.iter().all(|operand| self.constants.holds(operand)),
        }
    }
}
