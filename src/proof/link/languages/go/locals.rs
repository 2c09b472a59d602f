//! Go's local variables, which must be read or the file does not compile.

use std::collections::{HashMap, HashSet};

use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::{Pruning, ancestors};
use crate::proof::link::lower::{Raw, descendants, parts};
use crate::proof::link::syntax::Span;
use crate::proof::link::words::among;

struct Local<'t> {
    name: Raw<'t>,
    scope: Raw<'t>,
    visible: Span,
    is_parameter: bool,
}

pub struct Locals<'a> {
    by_name: HashMap<&'a str, Vec<Local<'a>>>,
}

impl<'a> Locals<'a> {
    pub fn of(source: &'a str, root: Raw<'a>) -> Self {
        let mut by_name = HashMap::<_, Vec<Local>>::new();
        for raw in descendants(root) {
            let is_parameter = raw.kind().ends_with("parameter_declaration");
            let scope = if is_parameter {
                ancestors(raw).nth(1).and_then(|function| function.child_by_field_name("body"))
            } else if raw.kind() == "var_spec" || operator(raw).is_some_and(|token| token.kind() == ":=") {
                let is_scope = |raw: &Raw| {
                    among("block if_statement for_statement", raw.kind())
                        || raw.kind().ends_with("_case")
                        || raw.kind().ends_with("switch_statement")
                };
                ancestors(raw).find(is_scope)
            } else {
                None
            };
            let Some(scope) = scope else { continue };
            for name in targets(raw) {
                let known = by_name.entry(text(source, name)).or_default();
                // In its own scope, `:=` only assigns.
                if known.iter().all(|local| local.scope != scope) {
                    known.push(Local {
                        name,
                        scope,
                        visible: raw.end_byte()..scope.end_byte(),
                        is_parameter,
                    });
                }
            }
        }
        Self { by_name }
    }

    pub fn binds(&self, name: &str, at: usize) -> bool {
        self.resolve(name, at).is_some()
    }

    fn resolve(&self, name: &str, at: usize) -> Option<&Local<'a>> {
        let known = self.by_name.get(name)?;
        known.iter().rfind(|local| local.name.start_byte() == at || local.visible.contains(&at))
    }
}

/// One round of removing the variables that nothing reads, which may leave others unread.
pub fn drop_unused(source: &str, root: Raw, pruning: Pruning) -> Vec<Cut> {
    let locals = Locals::of(source, root);
    let local = |raw: Raw| locals.resolve(text(source, raw), raw.start_byte());
    let writes: Vec<_> =
        descendants(root).filter(|raw| raw.kind() == "var_spec" || operator(*raw).is_some()).collect();
    let written: HashSet<_> = writes.iter().flat_map(|write| targets(*write)).map(|raw| raw.id()).collect();
    let reads = descendants(root).filter(|raw| raw.kind() == "identifier" && !written.contains(&raw.id()));
    let read: HashSet<_> = reads.filter_map(local).map(|local| local.name.id()).collect();
    let is_blank = |raw: &Raw| text(source, *raw) == "_";
    let is_unused = |raw: &Raw| {
        !is_blank(raw)
            && local(*raw).is_some_and(|local| !local.is_parameter && !read.contains(&local.name.id()))
    };

    let mut cuts = Vec::new();
    for write in writes {
        let (unused, others): (Vec<_>, Vec<_>) = targets(write).into_iter().partition(is_unused);
        if unused.is_empty() {
            continue;
        }
        let statement = write.parent().filter(|parent| parent.kind() == "var_declaration").unwrap_or(write);
        let stands_alone =
            statement.parent().is_some_and(|list| among("statement_list var_spec_list", list.kind()));
        if stands_alone && others.iter().all(is_blank) && (pruning == Pruning::Thorough || !has_effect(write))
        {
            cuts.push(Cut::replace(statement, ""));
            continue;
        }
        cuts.extend(unused.into_iter().map(|name| Cut::replace(name, "_")));
        let declares = |raw: &Raw| !is_blank(raw) && local(*raw).is_some_and(|local| local.name == *raw);
        if !others.iter().any(declares) {
            cuts.extend(operator(write).map(|token| Cut::replace(token, "=")));
        }
    }
    cuts
}

fn text<'s>(source: &'s str, raw: Raw) -> &'s str {
    source.get(raw.byte_range()).unwrap_or_default()
}

/// The `=` or `:=` of a statement or clause that writes without reading.
fn operator(raw: Raw) -> Option<Raw> {
    raw.child_by_field_name("left")?;
    raw.child(1).filter(|token| among("= :=", token.kind()))
}

fn targets(raw: Raw) -> Vec<Raw> {
    let named = || raw.children_by_field_name("name", &mut raw.walk()).filter(Raw::is_named).collect();
    raw.child_by_field_name("left").map_or_else(named, parts)
}

/// Whether evaluating it calls something or receives from a channel.
fn has_effect(raw: Raw) -> bool {
    let mut closure = 0..0;
    descendants(raw).any(|raw| {
        if raw.kind() == "func_literal" && raw.start_byte() >= closure.end {
            closure = raw.byte_range();
        }
        among("call_expression <-", raw.kind()) && !closure.contains(&raw.start_byte())
    })
}
