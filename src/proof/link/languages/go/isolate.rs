//! Isolates Go tests. The compiler refuses an unused import, so those must go too. A top-level test is
//! removed like any other function that nothing mentions.

use super::locals::GoLocals;
use super::{Go, locals};
use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::sweep::{Declaration, Mention};
use crate::proof::link::isolate::{
    IsolatedFile, Pruning, TestIsolation, ancestors, descendants_with_parents, is_field,
};
use crate::proof::link::lower::{RawNode, descendants, parts};
use crate::proof::link::words::{identifiers, is_one_of};

impl TestIsolation for Go {
    fn drop_tests(&self, file: &IsolatedFile, root: RawNode) -> Vec<Cut> {
        let only_feeds_subtests = |raw: &RawNode| match raw.kind() {
            "statement_list" => parts(*raw).into_iter().all(|statement| {
                statement.kind() == "short_var_declaration" || file.holds_dropped(statement)
            }),
            kind => is_one_of("expression_statement block for_statement", kind),
        };
        let cut = |call| {
            let around = ancestors(call).take_while(|raw| !file.holds_kept(*raw) && only_feeds_subtests(raw));
            let statement = around.filter(|raw| raw.kind().ends_with("_statement")).last();
            statement.map_or(Cut::replace(call, "true"), |statement| Cut::replace(statement, ""))
        };
        file.dropped_nodes(root).filter(|raw| raw.kind() == "call_expression").map(cut).collect()
    }

    fn mentions(&self, file: &IsolatedFile, root: RawNode) -> Vec<Mention> {
        let locals = GoLocals::of(file.source, root);
        let mut found = Vec::new();
        for (parent, raw) in descendants_with_parents(root) {
            let (name, at) = (file.text(raw), raw.start_byte());
            match raw.kind() {
                "package_identifier" if parent.kind() == "qualified_type" => {
                    found.push((format!("{name}."), at))
                }
                "field_identifier" | "type_identifier" if is_field(parent, "field", raw) => {
                    found.push((format!(".{name}"), at))
                }
                "identifier" | "type_identifier"
                    if !is_field(parent, "name", raw) && !locals.binds(name, at) =>
                {
                    found.push((name.to_owned(), at));
                    if is_field(parent, "operand", raw) {
                        found.push((format!("{name}."), at));
                    }
                }
                _ => {}
            }
        }
        found
    }

    fn declarations<'t>(&self, file: &IsolatedFile, root: RawNode<'t>) -> Vec<Declaration<'t>> {
        let items = parts(root);
        let receiver = |item: RawNode| {
            let mut types = descendants(item.child_by_field_name("receiver")?);
            types.find(|raw| raw.kind() == "type_identifier").map(|raw| file.text(raw))
        };
        let suites: Vec<_> =
            items.iter().filter(|item| file.holds_kept(**item)).filter_map(|item| receiver(*item)).collect();
        let declared: Vec<_> = items.iter().flat_map(|item| names(file, *item)).collect();
        let is_private =
            |name: &&str| !is_one_of("_ init main TestMain", name) && !(file.used_elsewhere)(name);
        let mut found = imports(file, &items, &declared);
        for &item in
            items.iter().filter(|item| item.kind() != "import_declaration" && !file.holds_kept(**item))
        {
            let name = file.field(item, "name");
            match receiver(item) {
                Some(_) if file.is_dropped(item) => found.push(Declaration::new(item, [format!(".{name}")])),
                // Any other method may be there to satisfy an interface.
                Some(owner) if declared.contains(&owner) && is_private(&owner) => {
                    found.push(Declaration::new(item, [owner]))
                }
                Some(_) => {}
                // A testify suite's methods run through the test that names its type.
                None if file.is_dropped(item)
                    && identifiers(file.text(item)).any(|word| suites.contains(&word)) => {}
                None => {
                    // Constants are removed only as a whole group, because `iota` counts them.
                    let singly = specs(item).into_iter().filter(|spec| spec.kind() != "const_spec");
                    for part in singly.chain([item]) {
                        let names = names(file, part);
                        if !names.is_empty() && names.iter().all(is_private) {
                            found.push(Declaration::new(part, names));
                        }
                    }
                }
            }
        }
        found
    }

    fn drop_unused_locals(&self, source: &str, root: RawNode, pruning: Pruning) -> Vec<Cut> {
        locals::drop_unused(source, root, pruning)
    }

    fn semicolon_is_separator(&self) -> bool {
        true
    }
}

/// The entries of an `import`, `const`, `var` or `type` declaration.
fn specs(item: RawNode) -> Vec<RawNode> {
    let entries = parts(item)
        .into_iter()
        .flat_map(|raw| if raw.kind().ends_with("_spec_list") { parts(raw) } else { vec![raw] });
    entries.filter(|raw| raw.kind().ends_with("_spec") || raw.kind() == "type_alias").collect()
}

fn names<'f>(file: &IsolatedFile<'f>, item: RawNode) -> Vec<&'f str> {
    if is_one_of("import_declaration method_declaration", item.kind()) {
        return Vec::new();
    }
    let own = |raw: RawNode| {
        raw.children_by_field_name("name", &mut raw.walk())
            .filter(RawNode::is_named)
            .map(|name| file.text(name))
            .collect::<Vec<_>>()
    };
    specs(item).into_iter().chain([item]).flat_map(own).collect()
}

fn imports<'t>(file: &IsolatedFile, items: &[RawNode<'t>], declared: &[&str]) -> Vec<Declaration<'t>> {
    let groups: Vec<_> = items.iter().copied().filter(|item| item.kind() == "import_declaration").collect();
    let claimed: Vec<_> =
        groups.iter().flat_map(|group| specs(*group)).filter_map(|spec| qualifier(file, spec)).collect();
    let foreign = file
        .originally_mentioned
        .iter()
        .filter(|name| !claimed.contains(name) && !declared.contains(&name.trim_end_matches('.')));
    let mut found = Vec::new();
    for group in groups {
        let (mut all, mut stays) = (Vec::new(), false);
        for spec in specs(group) {
            let names: Vec<_> = match (file.field(spec, "name"), qualifier(file, spec)) {
                ("_", _) => {
                    stays = true;
                    continue;
                }
                (".", _) => {
                    foreign.clone().filter(|name| name.starts_with(char::is_uppercase)).cloned().collect()
                }
                (_, Some(name)) => vec![name],
                // The path does not give the package's name, so any qualifier that no other import
                // explains keeps it.
                (_, None) => foreign.clone().filter(|name| name.ends_with('.')).cloned().collect(),
            };
            all.extend(names.clone());
            found.push(Declaration::new(spec, names));
        }
        if !stays {
            found.push(Declaration::new(group, all));
        }
    }
    found
}

/// The likeliest name of an imported package among those that the whole file used.
fn qualifier(file: &IsolatedFile, spec: RawNode) -> Option<String> {
    let segments = file.field(spec, "path").trim_matches(['"', '`']).rsplit('/').take(2);
    let guesses = segments.flat_map(|segment| {
        let joined = [segment, segment.trim_start_matches("go-")].map(|name| name.replace('-', ""));
        joined.into_iter().chain(identifiers(segment).rev().map(str::to_owned))
    });
    let mut names =
        std::iter::once(file.field(spec, "name").to_owned()).chain(guesses).map(|name| name + ".");
    names.find(|name| file.originally_mentioned.contains(name))
}
