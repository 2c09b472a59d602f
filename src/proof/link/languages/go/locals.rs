//! Go's local variables, which must be read or the file does not compile.

use std::collections::{HashMap, HashSet};

use crate::proof::link::isolate::cut::Cut;
use crate::proof::link::isolate::{Pruning, ancestors};
use crate::proof::link::lower::{RawNode, descendants, parts};
use crate::proof::link::syntax::ByteSpan;
use crate::proof::link::words::is_one_of;

struct GoLocal<'t> {
    name: RawNode<'t>,
    scope: RawNode<'t>,
    visible: ByteSpan,
    is_parameter: bool,
}

/// The local variables and parameters of one Go file, by name.
pub struct GoLocals<'a> {
    by_name: HashMap<&'a str, Vec<GoLocal<'a>>>,
}

impl<'a> GoLocals<'a> {
    pub fn of(source: &'a str, root: RawNode<'a>) -> Self {
        let mut by_name = HashMap::<_, Vec<GoLocal>>::new();
        for raw in descendants(root) {
            let is_parameter = raw.kind().ends_with("parameter_declaration");
            let scope = if is_parameter {
                ancestors(raw).nth(1).and_then(|function| function.child_by_field_name("body"))
            } else if raw.kind() == "var_spec" || operator(raw).is_some_and(|token| token.kind() == ":=") {
                let is_scope = |raw: &RawNode| {
                    is_one_of("block if_statement for_statement", raw.kind())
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
                // `:=` only assigns to a variable that the same scope has declared already.
                if known.iter().all(|local| local.scope != scope) {
                    known.push(GoLocal {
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

    fn resolve(&self, name: &str, at: usize) -> Option<&GoLocal<'a>> {
        let known = self.by_name.get(name)?;
        known.iter().rfind(|local| local.name.start_byte() == at || local.visible.contains(&at))
    }
}

/// One round of removing the variables that nothing reads, which may leave others unread.
pub fn drop_unused(source: &str, root: RawNode, pruning: Pruning) -> Vec<Cut> {
    let locals = GoLocals::of(source, root);
    let local = |raw: RawNode| locals.resolve(text(source, raw), raw.start_byte());
    let writes: Vec<_> =
        descendants(root).filter(|raw| raw.kind() == "var_spec" || operator(*raw).is_some()).collect();
    let written: HashSet<_> = writes.iter().flat_map(|write| targets(*write)).map(|raw| raw.id()).collect();
    let reads = descendants(root).filter(|raw| raw.kind() == "identifier" && !written.contains(&raw.id()));
    let read: HashSet<_> = reads.filter_map(local).map(|local| local.name.id()).collect();
    let is_blank = |raw: &RawNode| text(source, *raw) == "_";
    let is_unused = |raw: &RawNode| {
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
            statement.parent().is_some_and(|list| is_one_of("statement_list var_spec_list", list.kind()));
        if stands_alone && others.iter().all(is_blank) && (pruning == Pruning::Thorough || !has_effect(write))
        {
            cuts.push(Cut::replace(statement, ""));
            continue;
        }
        cuts.extend(unused.into_iter().map(|name| Cut::replace(name, "_")));
        let declares = |raw: &RawNode| !is_blank(raw) && local(*raw).is_some_and(|local| local.name == *raw);
        if !others.iter().any(declares) {
            cuts.extend(operator(write).map(|token| Cut::replace(token, "=")));
        }
    }
    cuts
}

fn text<'s>(source: &'s str, raw: RawNode) -> &'s str {
    source.get(raw.byte_range()).unwrap_or_default()
}

/// The `=` or `:=` of a statement or clause that writes without reading.
fn operator(raw: RawNode) -> Option<RawNode> {
    raw.child_by_field_name("left")?;
    raw.child(1).filter(|token| is_one_of("= :=", token.kind()))
}

fn targets(raw: RawNode) -> Vec<RawNode> {
    let named = || raw.children_by_field_name("name", &mut raw.walk()).filter(RawNode::is_named).collect();
    raw.child_by_field_name("left").map_or_else(named, parts)
}

/// Whether evaluating it calls something or receives from a channel.
fn has_effect(raw: RawNode) -> bool {
    let mut closure = 0..0;
    descendants(raw).any(|raw| {
        if raw.kind() == "func_literal" && raw.start_byte() >= closure.end {
            closure = raw.byte_range();
        }
        is_one_of("call_expression <-", raw.kind()) && !closure.contains(&raw.start_byte())
    })
}
