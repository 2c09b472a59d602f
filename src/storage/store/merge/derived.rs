//! The ledger's derived lists. Each is the inverse of a field of other entries, so a merge that is
//! right entry by entry can still leave it wrong.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::entry::EntryFields;
use crate::base::error::Result;
use crate::base::files;
use crate::storage::git::{FileChange, Objects, Oid, TreeEdit, Writer};

/// A derived list: entries of the kind `of` list, in their field `list`, the entries of the kind `from` whose
/// field `link` names them.
struct InverseLink {
    of: &'static str,
    list: &'static str,
    from: &'static str,
    link: &'static str,
}

const INVERSES: [InverseLink; 3] = [
    InverseLink {
        of: "recommendations",
        list: "assumptionIds",
        from: "assumptions",
        link: "recommendationId",
    },
    InverseLink { of: "recommendations", list: "decisionIds", from: "decisions", link: "recommendationId" },
    InverseLink { of: "decisions", list: "supersedes", from: "decisions", link: "supersededBy" },
];

/// The ledgers that [`recompute_lists`] needs to be given.
pub const KINDS: [&str; 3] = ["recommendations", "assumptions", "decisions"];

/// Recomputes the derived lists of entries that are keyed by their paths from `ledger/` on. Returns the paths
/// of the entries that changed.
pub fn recompute_lists(entries: &mut BTreeMap<String, EntryFields>) -> BTreeSet<String> {
    let is_of = |path: &str, kind| path.split('/').nth(1) == Some(kind);
    let mut changed = BTreeSet::new();
    for InverseLink { of, list, from, link } in INVERSES {
        let mut linked: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for (_, fields) in entries.iter().filter(|(path, _)| is_of(path, from)) {
            if let (Some(target), Some(id)) = (text(fields, link), text(fields, "id")) {
                linked.entry(target.to_owned()).or_default().insert(id.to_owned());
            }
        }
        for (path, fields) in entries.iter_mut().filter(|(path, _)| is_of(path, of)) {
            let ids = text(fields, "id").and_then(|id| linked.remove(id)).unwrap_or_default();
            // An archived entry keeps its lists as they were.
            if !fields.contains_key("archivedAt") && set_list(fields, list, ids) {
                changed.insert(path.clone());
            }
        }
    }
    changed
}

/// Returns `tree` with the derived lists of one project's ledger recomputed.
pub(super) fn recompute(objects: Objects, writer: &mut Writer, tree: Oid, project: &str) -> Result<Oid> {
    let mut all = BTreeMap::new();
    for kind in KINDS {
        all.extend(entries(objects, objects.folder(tree, project)?, &format!("ledger/{kind}"))?);
    }
    let changed = recompute_lists(&mut all);
    let write = |path: String| writer.file(format!("{project}{path}"), files::json(&all[&path])?);
    let edits = changed.into_iter().map(write).collect::<Result<Vec<TreeEdit>>>()?;
    writer.tree(tree, edits)
}

/// Makes a list hold exactly `ids`, keeping its existing order. Returns whether the list changed.
fn set_list(fields: &mut EntryFields, list: &str, mut ids: BTreeSet<String>) -> bool {
    let old = fields.get(list).and_then(Value::as_array).cloned().unwrap_or_default();
    let mut new: Vec<_> =
        old.iter().filter(|id| id.as_str().is_some_and(|id| ids.remove(id))).cloned().collect();
    new.extend(ids.into_iter().map(Value::from));
    let changes = new != old;
    if changes {
        fields.insert(list.to_owned(), new.into());
    }
    changes
}

fn text<'a>(fields: &'a EntryFields, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str()
}

/// Reads the entries under a folder, by path. Other files are skipped, since a merge must not fail on them.
fn entries(objects: Objects, tree: Oid, folder: &str) -> Result<Vec<(String, EntryFields)>> {
    let mut found = Vec::new();
    for FileChange { path, new, .. } in objects.diff(objects.empty_tree(), objects.folder(tree, folder)?)? {
        if path.ends_with(".json")
            && let Some(fields) = super::fields_of(objects, new)?
        {
            found.push((format!("{folder}/{path}"), fields));
        }
    }
    Ok(found)
}
