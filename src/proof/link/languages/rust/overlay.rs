//! Where Rust keeps its tests, and how a file's inline tests are laid over an older version of its
//! product code.

use super::{Rust, rust_test_items};
use crate::base::error::Result;
use crate::proof::link::isolate::covers;
use crate::proof::link::isolate::cut::with_preamble;
use crate::proof::link::layout::{ModuleDeclaration, TestLayout, TestPlacement};
use crate::proof::link::lower::{RawNode, parts};
use crate::proof::link::paths::{ReadFile, folder};
use crate::proof::link::syntax::ByteSpan;
use crate::proof::link::unit;
use crate::proof::link::words::is_one_of;

impl TestLayout for Rust {
    fn is_test_folder(&self, folder: &str, read: ReadFile) -> Result<Option<bool>> {
        let parent = parent_module(&format!("{folder}mod.rs"), read)?;
        Ok(Some(parent.is_none_or(|(_, for_tests)| for_tests)))
    }

    fn test_placement(&self, path: &str, _: bool, read: ReadFile) -> Result<Option<TestPlacement>> {
        let is_test_module = parent_module(path, read)?.is_some_and(|(_, for_tests)| for_tests);
        Ok(Some(if is_test_module { TestPlacement::WholeFile } else { TestPlacement::Inline }))
    }

    fn overlay_inline_tests(&self, base: Option<&str>, work: &str, isolated: Option<&str>) -> Option<String> {
        let work = isolated.unwrap_or(work);
        if base.is_none() && rust_test_items(work).is_empty() {
            return None;
        }
        Some(overlay_rust(base, work))
    }

    fn declare_new_file(&self, path: &str, read: ReadFile) -> Result<Option<ModuleDeclaration>> {
        let text = format!("\n#[cfg(test)]\nmod {};\n", module_of(path).1);
        Ok(parent_module(path, read)?.map(|(parent, _)| ModuleDeclaration { parent, text }))
    }
}

/// The file that declares `path` as its module, and whether it does so only for tests.
fn parent_module(path: &str, read: ReadFile) -> Result<Option<(String, bool)>> {
    let (dir, module) = module_of(path);
    let declared = format!("mod {module};");
    for parent in [
        format!("{dir}lib.rs"),
        format!("{dir}main.rs"),
        format!("{dir}mod.rs"),
        format!("{}.rs", dir.trim_end_matches('/')),
    ] {
        if let Some(source) = read(&parent)?
            && let Some(at) = source.find(&declared)
        {
            return Ok(Some((parent, rust_test_items(&source).iter().any(|item| item.contains(&at)))));
        }
    }
    Ok(None)
}

/// The folder in which a file's parent module looks for it, and the name of its module.
fn module_of(path: &str) -> (&str, &str) {
    let module = path.strip_suffix("/mod.rs").unwrap_or(path.trim_end_matches(".rs"));
    module.split_at(folder(module).len())
}

/// `base` with its test-only items replaced by those of `work`, module by inline module.
pub fn overlay_rust(base: Option<&str>, work: &str) -> String {
    let base = base.unwrap_or_default();
    let newline =
        if base.contains("\r\n") || base.is_empty() && work.contains("\r\n") { "\r\n" } else { "\n" };
    let mut theirs = modules(work);
    let mut edits: Vec<_> = rust_test_items(base).into_iter().map(|item| (item, String::new())).collect();
    for (name, body) in modules(base) {
        let twin = theirs.iter().position(|(other, _)| *other == name).map(|index| theirs.remove(index).1);
        let inner = overlay_rust(Some(&base[body.clone()]), twin.map_or("", |body| &work[body]));
        edits.push((body, inner));
    }
    edits.sort_by_key(|(span, _)| span.start);
    let mut text = base.to_owned();
    for (span, replacement) in edits.into_iter().rev() {
        text.replace_range(span, &replacement);
    }

    // A macro is visible only below its definition, and the tests of any module may use it.
    let items = rust_test_items(work).into_iter().map(|item| &work[item]);
    let (macros, others): (Vec<_>, Vec<_>) = items.partition(|item| defines_macros(item));
    for (at, items) in [(text.len(), others), (first_item(&text), macros)] {
        let mut lines: String = items.into_iter().flat_map(|item| [item, newline]).collect();
        if !lines.is_empty() && at > 0 && !text[..at].ends_with('\n') {
            lines.insert_str(0, newline);
        }
        text.insert_str(at, &lines);
    }
    text
}

fn defines_macros(item: &str) -> bool {
    let heading = item.split_once('{').map_or(item, |(heading, _)| heading);
    heading.contains("macro_rules!") || heading.contains("#[macro_use")
}

/// Parses Rust source. That fails only if the built-in grammar does, which scanning the file reports.
fn parse(source: &str) -> Option<tree_sitter::Tree> {
    unit::parse("lib.rs", source, &Rust).ok()
}

/// Where the inner attributes and documentation end.
fn first_item(source: &str) -> usize {
    let Some(tree) = parse(source) else { return source.len() };
    let is_item = |raw: &RawNode| !is_one_of("shebang inner_attribute_item", raw.kind());
    parts(tree.root_node()).into_iter().find(is_item).map_or(source.len(), |item| with_preamble(item).start)
}

/// The name and the inside of each top-level inline module that is not test-only.
fn modules(source: &str) -> Vec<(&str, ByteSpan)> {
    let Some(tree) = parse(source) else { return Vec::new() };
    inline_modules(source, tree.root_node(), &rust_test_items(source))
        .map(|(name, body)| (name, inside(body)))
        .collect()
}

fn inline_modules<'s, 't>(
    source: &'s str,
    parent: RawNode<'t>,
    tests: &[ByteSpan],
) -> impl Iterator<Item = (&'s str, RawNode<'t>)> {
    let is_production = |item: &RawNode| {
        item.kind() == "mod_item" && !tests.iter().any(|test| covers(test, &item.byte_range()))
    };
    parts(parent).into_iter().filter(is_production).filter_map(|item| {
        let body = item.child_by_field_name("body").filter(|body| source.get(inside(*body)).is_some())?;
        Some((source.get(item.child_by_field_name("name")?.byte_range())?, body))
    })
}

/// What stands between a body's braces.
fn inside(body: RawNode) -> ByteSpan {
    body.start_byte() + 1..body.end_byte().saturating_sub(1)
}

/// The test-only items of a file, those within its inline modules too.
pub fn test_items(source: &str, root: RawNode) -> Vec<ByteSpan> {
    let mut found = Vec::new();
    let mut stack = vec![(root, 0..source.len())];
    while let Some((parent, span)) = stack.pop() {
        let items = rust_test_items(&source[span.clone()]);
        found.extend(items.into_iter().map(|item| span.start + item.start..span.start + item.end));
        stack.extend(inline_modules(source, parent, &found).map(|(_, body)| (body, inside(body))));
    }
    found
}
