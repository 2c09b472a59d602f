//! Finds the `cfg` attributes that decide whether a part of a file is built.

use super::Rust;
use crate::base::pattern::pattern;
use crate::proof::link::languages::BuildCondition;
use crate::proof::link::lower::{RawNode, descendants};
use crate::proof::link::unit;

pub fn find(source: &str) -> Vec<BuildCondition> {
    // Parsing fails only if the built-in grammar does, which scanning the file reports.
    let Ok(tree) = unit::parse("tests.rs", source, &Rust) else { return Vec::new() };
    let condition = |attribute: RawNode| {
        let governed = match attribute.kind() {
            "inner_attribute_item" => attribute.parent()?,
            "attribute_item" => std::iter::successors(Some(attribute), RawNode::next_named_sibling)
                .find(|node| node.kind() != "attribute_item" && !node.is_extra())?,
            _ => return None,
        };
        let text = &source[attribute.byte_range()];
        // Every test is built under `cfg(test)`, so one that moves out of such a module is still the same test.
        let is_a_condition = pattern!(r"^#!?\[\s*cfg\s*\(").is_match(text)
            && !pattern!(r"cfg\s*\(\s*test\s*\)").is_match(text);
        is_a_condition.then(|| BuildCondition { text: text.to_owned(), governs: governed.byte_range() })
    };
    descendants(tree.root_node()).filter_map(condition).collect()
}
