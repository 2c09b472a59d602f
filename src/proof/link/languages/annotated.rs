//! What Java and C# share: a test is a method of a class, and annotations before it say so.

use regex::Regex;

use super::declare_item;
use crate::proof::link::discover::DeclaredEntry;
use crate::proof::link::lower::{Lowering, RawNode};
use crate::proof::link::outline::EntryRole;
use crate::proof::link::syntax::{NodeKind, SyntaxNode};
use crate::proof::link::unit::SourceUnit;

/// Patterns for what stands before the name of a class or method.
pub struct Annotations {
    pub test: &'static Regex,
    pub skip: &'static Regex,
    /// An annotation by which the framework itself checks the outcome.
    pub expectation: &'static Regex,
}

impl Annotations {
    pub fn declare(
        &self,
        unit: &SourceUnit,
        node: &SyntaxNode,
        within: Option<EntryRole>,
    ) -> Option<DeclaredEntry> {
        let (role, item) = match (&node.kind, within) {
            (_, Some(EntryRole::Test)) => return None,
            (NodeKind::Scope(item), _) => (EntryRole::Suite, item),
            (NodeKind::Function(item), Some(_)) => (EntryRole::Test, item),
            _ => return None,
        };
        let start = node.span.start;
        let find = |pattern: &Regex| {
            let found = pattern
                .find_iter(unit.text(&(start..item.heading_end)))
                .map(|found| start + found.start()..start + found.end());
            found
                .into_iter()
                .find(|span| unit.comments_in(start..span.end).all(|comment| !comment.contains(&span.start)))
        };
        if role == EntryRole::Test {
            find(self.test)?;
        }
        let mut declared = declare_item(role, node, item, find(self.skip));
        declared.entry.asserts = find(self.expectation).is_some();
        Some(declared)
    }
}

/// Lowers a call of `receiver.name`. One with no receiver is a call on `this`, where helpers are looked for first.
pub fn method_call(
    lowering: &mut Lowering,
    call: RawNode,
    receiver: Option<RawNode>,
    name: &str,
) -> SyntaxNode {
    let span = call.byte_range();
    let receiver = match receiver {
        Some(receiver) => {
            // A class of the same package needs no import.
            let text = lowering.text(receiver);
            if receiver.kind() == "identifier" && text.starts_with(char::is_uppercase) {
                lowering.import("", None, text);
            }
            lowering.node(receiver)
        }
        None => SyntaxNode::named("this", span.clone()),
    };
    let callee = SyntaxNode::new(NodeKind::Member(name.to_owned()), span.clone(), [receiver]);
    SyntaxNode::call(callee, lowering.contents(call, "arguments"), span)
}

/// Notes the classes that `list` names as places in which helpers may be defined.
pub fn note_classes(lowering: &mut Lowering, list: RawNode) {
    for name in crate::proof::link::identifiers(lowering.text(list))
        .filter(|name| name.starts_with(char::is_uppercase))
    {
        lowering.import("", None, name);
    }
}
