//! PHP. A test method is swept like a helper, since a kept test may depend on it.

use super::cut::Cut;
use super::sweep::{Declaration, Mention};
use super::{File, ancestors, family, is_field};
use crate::proof::link::lower::{Raw, descendants, parts};
use crate::proof::link::words::{among, identifiers};

/// Pest's tests, each with the `describe` blocks that hold no kept test.
pub fn drop_tests(file: &File, root: Raw) -> Vec<Cut> {
    let statement = |call| {
        let around = ancestors(call).take_while(|raw| !file.holds_kept(*raw));
        around.filter(|raw| raw.kind() == "expression_statement").last()
    };
    let calls = file.dropped_nodes(root).filter(|raw| raw.kind().ends_with("call_expression"));
    calls
        .map(|call| statement(call).map_or(Cut::replace(call, "null"), |raw| Cut::replace(raw, "")))
        .collect()
}

pub fn mentions(file: &File, root: Raw) -> Vec<Mention> {
    let mut found = Vec::new();
    for (parent, raw) in family(root) {
        let (text, at) = (file.text(raw), raw.start_byte());
        match raw.kind() {
            "name"
                if parent.kind() == "variable_name"
                    || parent.kind() == "namespace_name" && parent.named_child(0) != Some(raw) => {}
            "name"
                if is_field(parent, "name", raw)
                    && among("method_declaration class_declaration", parent.kind()) => {}
            "name" if is_field(parent, "name", raw) => found.extend(both(text, at)),
            "name" => found.push((text.to_owned(), at)),
            // Providers, dependencies and callables are named by strings.
            "string_content" if !text.contains(' ') => found.extend(both(text, at)),
            _ => {}
        }
    }
    for comment in descendants(root).filter(|raw| raw.kind() == "comment") {
        // An annotation counts for as long as the code below it stays.
        let at = comment.next_named_sibling().unwrap_or(comment).start_byte();
        let tags = file.text(comment).split('@').skip(1).filter_map(|rest| rest.lines().next());
        found.extend(tags.flat_map(identifiers).flat_map(|name| both(name, at)));
    }
    found
}

fn both(name: &str, at: usize) -> [Mention; 2] {
    [(name.to_owned(), at), (format!(".{name}"), at)]
}

pub fn declarations<'t>(file: &File, root: Raw<'t>) -> Vec<Declaration<'t>> {
    let mut found = Vec::new();
    // The classes that hold or inherit a kept test.
    let mut running = Vec::new();
    let namespaces = parts(root).into_iter().filter(|raw| raw.kind() == "namespace_definition");
    let bodies = namespaces.filter_map(|namespace| namespace.child_by_field_name("body"));
    for item in bodies.chain([root]).flat_map(parts) {
        let name = file.field(item, "name");
        match item.kind() {
            "namespace_use_declaration" => {
                let clauses = descendants(item).filter(|raw| raw.kind() == "namespace_use_clause");
                let local = |clause| identifiers(file.text(clause)).next_back();
                let clauses: Vec<_> = clauses.map(|clause| Declaration::new(clause, local(clause))).collect();
                found.push(Declaration::new(item, clauses.iter().flat_map(|clause| &clause.names)));
                found.extend(clauses);
            }
            "class_declaration"
            | "trait_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "function_definition" => {
                let bases = parts(item).into_iter().filter(|raw| raw.kind() == "base_clause");
                let inherits =
                    bases.flat_map(|raw| identifiers(file.text(raw))).any(|base| running.contains(&base));
                // PHPUnit expects the class that the file is named after.
                let is_expected =
                    file.path.rsplit('/').next().and_then(|file| file.strip_suffix(".php")) == Some(name);
                if inherits || file.holds_kept(item) {
                    running.push(name);
                } else if !is_expected && !(file.used_elsewhere)(name) {
                    found.push(Declaration::new(item, [name]));
                }
                if file.holds_kept(item) || file.holds_dropped(item) {
                    let members = item.child_by_field_name("body").into_iter().flat_map(parts);
                    found.extend(members.filter_map(|member| method(file, member)));
                }
            }
            "const_declaration" => {
                let names: Vec<_> =
                    parts(item).into_iter().filter_map(|raw| identifiers(file.text(raw)).next()).collect();
                if !names.iter().any(|name| (file.used_elsewhere)(name)) {
                    found.push(Declaration::new(item, names));
                }
            }
            _ => {}
        }
    }
    found
}

fn method<'t>(file: &File, member: Raw<'t>) -> Option<Declaration<'t>> {
    const HOOKS: &str = "setUp tearDown setUpBeforeClass tearDownAfterClass __construct";
    let name = file.field(member, "name");
    let is_helper = !file.holds_kept(member) && !among(HOOKS, name) && file.is_own_member(name);
    (member.kind() == "method_declaration" && (file.is_dropped(member) || is_helper))
        .then(|| Declaration::new(member, [format!(".{name}")]))
}
