//! JavaScript and TypeScript.

use super::cut::Cut;
use super::sweep::{Declaration, Mention};
use super::{File, ancestors, family, is_field};
use crate::proof::link::lower::{Raw, descendants, parts};
use crate::proof::link::words::among;

/// A test takes with it the suites and loops that hold no kept test.
pub fn drop_tests(file: &File, root: Raw) -> Vec<Cut> {
    let cut = |test| {
        let outermost = ancestors(test)
            .take_while(|raw| !file.holds_kept(*raw) && !raw.kind().ends_with("_declaration"))
            .take_while(|raw| !among("assignment_expression method_definition", raw.kind()))
            .filter(|raw| among("expression_statement for_statement for_in_statement", raw.kind()))
            .last();
        match outermost {
            Some(statement) if statement.parent().is_some_and(is_block) => Cut::replace(statement, ""),
            Some(statement) => Cut::replace(statement, "{}"),
            None => Cut::replace(test, "null"),
        }
    };
    file.dropped_nodes(root).map(cut).collect()
}

fn is_block(raw: Raw) -> bool {
    among("program statement_block", raw.kind())
}

pub fn mentions(file: &File, root: Raw) -> Vec<Mention> {
    let mention = |(parent, raw): (Raw, Raw)| {
        let name = match raw.kind() {
            _ if parent.kind() == "variable_declarator" && is_field(parent, "name", raw) => return None,
            _ if parent.kind() == "import_specifier" => return None,
            "identifier" | "type_identifier" => file.text(raw),
            "shorthand_property_identifier" | "shorthand_property_identifier_pattern" => file.text(raw),
            _ => return None,
        };
        Some((name.to_owned(), raw.start_byte()))
    };
    // JSX compiles to calls of a factory that the source does not name.
    let factories = descendants(root)
        .filter(|raw| among("jsx_element jsx_self_closing_element", raw.kind()))
        .flat_map(|raw| ["React", "h", "jsx", "Fragment"].map(|name| (name.to_owned(), raw.start_byte())));
    family(root).filter_map(mention).chain(factories).collect()
}

pub fn declarations<'t>(file: &File, root: Raw<'t>) -> Vec<Declaration<'t>> {
    let mut found = Vec::new();
    for block in descendants(root).filter(|raw| *raw == root || is_block(*raw) && file.holds_kept(*raw)) {
        for statement in parts(block).into_iter().filter(|statement| !file.holds_kept(*statement)) {
            let mut own = Vec::new();
            let exported = statement.child_by_field_name("declaration");
            let names = declare(file, exported.unwrap_or(statement), &mut own);
            let is_default = statement.child(1).is_some_and(|word| word.kind() == "default");
            if exported.is_some() && (is_default || names.iter().any(|name| (file.used_elsewhere)(name))) {
                continue;
            }
            own.extend((!names.is_empty()).then(|| Declaration::new(statement, names)));
            found.extend(own.into_iter().map(|declaration| declaration.within(block)));
        }
    }
    found
}

/// The names that `raw` binds. Its parts that can go one by one are added to `found`.
fn declare<'t>(file: &File, raw: Raw<'t>, found: &mut Vec<Declaration<'t>>) -> Vec<String> {
    const NAMED: &str = "function_declaration generator_function_declaration function_signature \
                         class_declaration abstract_class_declaration interface_declaration \
                         type_alias_declaration enum_declaration";
    let bound = |pattern| {
        let is_name = |raw: &Raw| among("identifier shorthand_property_identifier_pattern", raw.kind());
        descendants(pattern).filter(is_name).map(|raw| file.text(raw).to_owned()).collect::<Vec<_>>()
    };
    let mut names = Vec::new();
    match raw.kind() {
        "import_statement" => return raw.named_child(0).map_or(names, |clause| declare(file, clause, found)),
        "import_clause" | "named_imports" | "lexical_declaration" | "variable_declaration" => {
            for part in parts(raw) {
                let own = declare(file, part, found);
                names.extend(own.clone());
                found.push(Declaration::new(part, own));
            }
        }
        "variable_declarator" => {
            let Some(pattern) = raw.child_by_field_name("name") else { return names };
            // Taking a property out of the pattern would put it into the rest.
            if pattern.kind() == "object_pattern" && !file.text(pattern).contains("...") {
                found.extend(parts(pattern).into_iter().map(|part| Declaration::new(part, bound(part))));
            }
            return bound(pattern);
        }
        "import_specifier" => names.extend(bound(raw).pop()),
        "identifier" | "namespace_import" | "import_require_clause" => return bound(raw),
        kind if among(NAMED, kind) => names.push(file.field(raw, "name").to_owned()),
        _ => {}
    }
    names
}
