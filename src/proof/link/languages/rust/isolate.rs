//! Isolates Rust tests. They may share a file with product code, which must stay whole.

use super::Rust;
use super::overlay::test_items;
use crate::proof::link::isolate::cut::{Cut, with_preamble};
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{
    IsolatedFile, Pruning, TestIsolation, covers, descendants_with_parents, is_field,
};
use crate::proof::link::lower::{RawNode, descendants, parts};
use crate::proof::link::words::{identifiers, is_one_of};

/// The mention that any method call makes, because the call may need a trait to be imported.
const METHOD_CALL: &str = ".()";

impl TestIsolation for Rust {
    fn drop_tests(&self, file: &IsolatedFile, root: RawNode) -> Vec<Cut> {
        let cut = |test: &std::ops::Range<usize>| {
            let first = root.named_descendant_for_byte_range(test.start, test.start + 1);
            let first = first.filter(|raw| raw.kind() == "attribute_item");
            let start = first.map_or(test.start, |attribute| with_preamble(attribute).start);
            let has_semicolon = file.source.get(test.end..).is_some_and(|rest| rest.starts_with(';'));
            Cut::blank(start..test.end + usize::from(has_semicolon))
        };
        file.dropped.iter().map(cut).collect()
    }

    fn mentions(&self, file: &IsolatedFile, root: RawNode) -> Vec<Mention> {
        let mut found = Vec::new();
        for (parent, raw) in descendants_with_parents(root) {
            let (text, at) = (file.text(raw), raw.start_byte());
            match raw.kind() {
                "identifier" | "type_identifier" | "field_identifier" => {
                    if parent.kind().ends_with("_item") && is_field(parent, "name", raw) {
                        continue;
                    }
                    let before = file.source.get(..at).unwrap_or_default().trim_end();
                    let after = file.source.get(raw.end_byte()..).unwrap_or_default();
                    let is_member =
                        file.source.get(..at).is_some_and(|all| all.ends_with('.') && !all.ends_with(".."));
                    let owner = before.strip_suffix("::").and_then(|path| identifiers(path).next_back());
                    let is_associated =
                        owner.is_some_and(is_camel_case) && text.starts_with(char::is_lowercase);
                    if is_associated || is_member && (after.starts_with('(') || after.starts_with("::")) {
                        found.push((METHOD_CALL.to_owned(), at));
                    }
                    found.push((if is_member { format!(".{text}") } else { text.to_owned() }, at));
                    // rstest reads a parameter `_name` as the fixture `name`.
                    found.extend(text.strip_prefix('_').map(|name| (name.to_owned(), at)));
                }
                "string_content" => {
                    let captures = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
                    // Attributes name functions by path, as in `#[serde(default = "zero")]`.
                    let is_argument = file.source.get(..at).is_some_and(|before| before.ends_with(" = \""));
                    let path = Some(text).filter(|text| is_argument && !text.contains(' '));
                    found
                        .extend(captures.chain(path).flat_map(identifiers).map(|name| (name.to_owned(), at)));
                }
                _ => {}
            }
        }
        found
    }

    fn declarations<'t>(&self, file: &IsolatedFile, root: RawNode<'t>) -> Vec<Declaration<'t>> {
        let is_test_file = file.path.split('/').any(|segment| is_one_of("tests tests.rs test.rs", segment))
            || file.path.ends_with("_test.rs")
            || file.path.ends_with("_tests.rs");
        let regions = if is_test_file { vec![root.byte_range()] } else { test_items(file.source, root) };
        let mut items = Vec::new();
        let mut modules = vec![root];
        while let Some(module) = modules.pop() {
            for item in parts(module) {
                if item.kind() == "mod_item" {
                    modules.extend(item.child_by_field_name("body"));
                }
                if regions.iter().any(|region| covers(region, &item.byte_range())) {
                    items.push((module, item));
                }
            }
        }

        let mut found = Vec::new();
        for &(module, item) in &items {
            if item.kind() == "use_declaration" {
                let tree = item.child_by_field_name("argument");
                let names = tree.and_then(|tree| imported(file, tree, item, module, &mut found));
                found.extend(names.map(|names| scoped(Declaration::new(item, names), item, module)));
            } else {
                found.extend(
                    definition(file, item).map(|names| scoped(Declaration::new(item, names), item, module)),
                );
            }
        }
        // An `impl` is removed together with its type, or else with its trait, if that is declared here.
        for &(_, item) in items.iter().filter(|(_, item)| item.kind() == "impl_item") {
            let owner = ["type", "trait"].into_iter().find_map(|field| {
                let name = identifiers(file.field(item, field)).next()?;
                found.iter().find(|owner| {
                    owner.node.kind().ends_with("_item") && file.field(owner.node, "name") == name
                })
            });
            let own = owner.map(|owner| Declaration {
                node: item,
                names: owner.names.clone(),
                scope: owner.scope.clone(),
            });
            found.extend(own);
        }
        found
    }
}

fn is_camel_case(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

fn is_public(item: RawNode) -> bool {
    item.child(0).is_some_and(|first| first.kind() == "visibility_modifier")
}

fn scoped<'t>(declaration: Declaration<'t>, item: RawNode, module: RawNode) -> Declaration<'t> {
    if is_public(item) || item.kind() == "macro_definition" {
        declaration
    } else {
        declaration.within(module)
    }
}

/// The names whose mention keeps an item; `None` if the item must stay in any case.
fn definition(file: &IsolatedFile, item: RawNode) -> Option<Vec<String>> {
    const INERT: &str =
        "allow expect cfg cfg_attr derive doc inline must_use track_caller fixture rstest repr serde";
    let name = file.text(item.child_by_field_name("name")?);
    let span = with_preamble(item);
    let preamble = file.source.get(span.start..item.start_byte())?;
    // An attribute such as `#[ctor]` or `#[macro_use]` makes it act without being named.
    let mut attributes = preamble.split("#[").skip(1).filter_map(|rest| identifiers(rest).next());
    let is_marked = attributes.any(|attribute| !is_one_of(INERT, attribute));
    let is_shared = is_public(item) || item.kind() == "macro_definition";
    let stays = file.kept.iter().any(|test| test.start < span.end && span.start < test.end)
        || is_one_of("_ main", name)
        || item.kind() == "extern_crate_declaration"
        || is_marked && !file.originally_mentioned.contains(name)
        || is_shared && (file.used_elsewhere)(name)
        || item.kind() == "mod_item" && !file.holds_dropped(item);
    let mut names = vec![name.to_owned()];
    if item.kind() == "trait_item" {
        let methods = descendants(item).filter(|raw| raw.kind().starts_with("function_"));
        names.extend(
            methods.map(|raw| file.field(raw, "name")).flat_map(|name| [name.to_owned(), format!(".{name}")]),
        );
    }
    (!stays).then_some(names)
}

/// The names whose mention keeps a `use` tree; `None` if it must stay. Its branches are added to
/// `found`.
fn imported<'t>(
    file: &IsolatedFile,
    tree: RawNode<'t>,
    item: RawNode,
    module: RawNode,
    found: &mut Vec<Declaration<'t>>,
) -> Option<Vec<String>> {
    let list = Some(tree.child_by_field_name("list").unwrap_or(tree)).filter(|raw| raw.kind() == "use_list");
    if let Some(list) = list {
        let mut all = Some(Vec::new());
        for branch in parts(list) {
            let names = imported(file, branch, item, module, found);
            found.extend(names.clone().map(|names| scoped(Declaration::new(branch, names), item, module)));
            all = all.zip(names).map(|(all, names)| [all, names].concat());
        }
        return all;
    }
    let name = match tree.kind() {
        "use_wildcard" => return None,
        "self" => identifiers(file.field(tree.parent()?.parent()?, "path")).next_back()?,
        _ => identifiers(file.text(tree)).next_back()?,
    };
    let may_be_trait = name == "_" || is_camel_case(name);
    let is_standard = is_one_of("std core alloc", identifiers(file.field(item, "argument")).next()?);
    // Modules in other files reach even a private import through `super`.
    let has_children = || {
        descendants(module).any(|raw| raw.kind() == "mod_item" && raw.child_by_field_name("body").is_none())
    };
    let is_shared = || is_public(item) || module.parent().is_none() && has_children();
    if may_be_trait && is_standard || (file.used_elsewhere)(name) && is_shared() {
        return None;
    }
    let by_method = (may_be_trait && file.pruning == Pruning::Careful).then_some(METHOD_CALL);
    Some(Some(name).filter(|name| *name != "_").into_iter().chain(by_method).map(str::to_owned).collect())
}
