//! Blanks out code without moving what remains.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::iter::successors;

use crate::proof::link::Language;
use crate::proof::link::lower::RawNode;
use crate::proof::link::syntax::ByteSpan;

/// A stretch of source to blank out.
pub struct Cut {
    pub span: ByteSpan,
    /// The text that must take its place to keep the file valid.
    pub filler: &'static str,
}

impl Cut {
    pub fn blank(span: ByteSpan) -> Self {
        Self { span, filler: "" }
    }

    pub fn replace(raw: RawNode, filler: &'static str) -> Self {
        Self { span: raw.byte_range(), filler }
    }
}

/// Blanks out the cuts. Line numbers stay the same, and so do byte offsets unless a filler is longer
/// than its cut.
pub fn apply(source: &str, mut cuts: Vec<Cut>) -> String {
    cuts.sort_by_key(|cut| (cut.span.start, Reverse(cut.span.end)));
    let (mut text, mut done) = (String::with_capacity(source.len()), 0);
    for Cut { span, filler } in cuts {
        let start = span.start.max(done);
        let (Some(before), Some(gone)) = (source.get(done..start), source.get(start..span.end)) else {
            continue;
        };
        let filler = if start == span.start { filler } else { "" };
        text.extend([before, filler]);
        let mut covered = filler.len();
        for byte in gone.bytes() {
            match byte {
                b'\r' | b'\n' => text.push(byte.into()),
                _ if covered > 0 => covered -= 1,
                _ => text.push(' '),
            }
        }
        done = span.end;
    }
    text + source.get(done..).unwrap_or_default()
}

/// Cuts out the `dead` nodes along with the separators and markers that would dangle.
pub fn declarations(dead: &[RawNode], language: &dyn Language) -> Vec<Cut> {
    let ids: HashSet<_> = dead.iter().map(RawNode::id).collect();
    let is_dead = |raw: &RawNode| ids.contains(&raw.id());
    let mut cuts = Vec::new();
    for &node in dead {
        cuts.push(language.cut_declaration(node, &is_dead));
        let after = || successors(node.next_sibling(), RawNode::next_sibling).filter(|raw| !raw.is_extra());
        let next = after().next().filter(|next| match next.kind() {
            "," => true,
            ";" => language.semicolon_is_separator(),
            _ => false,
        });
        let previous = successors(node.prev_sibling(), RawNode::prev_sibling).find(|raw| !raw.is_extra());
        let previous = previous.filter(|comma| {
            comma.kind() == "," && after().filter(RawNode::is_named).all(|raw| is_dead(&raw))
        });
        cuts.extend(next.into_iter().chain(previous).map(|separator| Cut::replace(separator, "")));
    }
    cuts
}

/// A node's extent with the attributes, documentation and directives that stand above it.
pub fn with_preamble(node: RawNode) -> ByteSpan {
    let mut start = node.start_byte();
    let mut below = node;
    for above in successors(node.prev_named_sibling(), RawNode::prev_named_sibling) {
        let is_attached = above.kind() == "comment"
            && above.end_position().row + 1 == below.start_position().row
            && above.start_position().column == node.start_position().column;
        if is_attached || above.kind() == "attribute_item" || above.child_by_field_name("outer").is_some() {
            start = above.start_byte();
        } else if !above.is_extra() || above.kind() == "comment" {
            break;
        }
        below = above;
    }
    start..node.end_byte()
}
