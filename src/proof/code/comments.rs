//! Tells documentation from other comments, in a file whose product code is as it was.

use tree_sitter::Node;

use super::languages::CodeSyntax;
use crate::base::pattern::pattern;

/// What a change adds to a file in which it changes nothing of the product but comments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommentEdit {
    /// Each new comment is documentation, or a directive for a tool such as a linter.
    Documentation,
    Remarks,
}

impl CommentEdit {
    /// `nodes` are those of `text` outside its inline tests, and `before` is the file without the change.
    pub(super) fn of(nodes: &[Node], text: &str, before: &str, syntax: &dyn CodeSyntax) -> Self {
        let marks_documentation = pattern!(
            r"^(///|//!|/\*\*)|^(#|//|/\*)\s*(pragma|noqa|nolint|type:|pylint:|rubocop:|eslint-|@ts-|(istanbul|c8|v8) ignore)"
        );
        let mut new_comments = nodes
            .iter()
            .filter(|node| node.is_extra() || syntax.is_documentation(**node))
            .filter(|node| !before.contains(text[node.byte_range()].trim_end()))
            .peekable();
        let is_documentation = |node: &Node| {
            syntax.is_documentation(*node)
                || syntax.is_a_plain_doc_comment(*node)
                || marks_documentation.is_match(&text[node.byte_range()])
        };
        if new_comments.peek().is_some() && new_comments.all(is_documentation) {
            Self::Documentation
        } else {
            Self::Remarks
        }
    }
}
