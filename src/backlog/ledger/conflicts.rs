//! The fields that two clones changed differently, and picking one of the writes.

use serde::Serialize;
use serde_json::Value;

use super::{EntryFields, Ledger, LedgerKind};
use crate::base::error::Result;
use crate::storage::store::merge::entry::{CONFLICTS, STATUS};

/// A field of a ledger entry that two clones set differently.
#[derive(Serialize)]
pub struct FieldConflict {
    pub id: String,
    pub kind: LedgerKind,
    /// The field's name, dotted if it is nested.
    pub field: String,
    /// The write that readers see. Like each rival, it is an object of the fields that it set.
    pub current: EntryFields,
    pub rivals: Vec<EntryFields>,
}

impl Ledger<'_> {
    pub fn conflicts(&self) -> Result<Vec<FieldConflict>> {
        let mut found = Vec::new();
        for &kind in LedgerKind::ALL {
            found.extend(
                self.read::<EntryFields>(kind)?.iter().flat_map(|entry| FieldConflict::all_in(kind, entry)),
            );
        }
        Ok(found)
    }
}

impl FieldConflict {
    pub fn all_in(kind: LedgerKind, entry: &EntryFields) -> Vec<Self> {
        let contested = entry.get(CONFLICTS).and_then(Value::as_object).into_iter().flatten();
        let conflict = |(field, rivals): (&String, &Value)| {
            let (parents, names) = field_location(field);
            let holder = parents.iter().try_fold(entry, |within, name| within.get(*name)?.as_object());
            let current =
                names.iter().filter_map(|name| Some(((*name).to_owned(), holder?.get(*name)?.clone())));
            Self {
                id: entry.get("id").and_then(Value::as_str).unwrap_or_default().to_owned(),
                kind,
                field: field.clone(),
                current: current.collect(),
                rivals: rivals
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_object)
                    .cloned()
                    .collect(),
            }
        };
        contested.map(conflict).collect()
    }

    /// Resolves the conflict in favour of `write`, and discards the other writes.
    pub fn resolve(&self, entry: &mut EntryFields, write: &EntryFields) {
        if let Some(Value::Object(contested)) = entry.get_mut(CONFLICTS) {
            contested.shift_remove(&self.field);
            if contested.is_empty() {
                entry.shift_remove(CONFLICTS);
            }
        }
        let (parents, names) = field_location(&self.field);
        let holder = parents.iter().try_fold(entry, |within, name| {
            within.entry(*name).or_insert(EntryFields::new().into()).as_object_mut()
        });
        if let Some(holder) = holder {
            holder.retain(|name, _| write.contains_key(name) || !names.contains(&name.as_str()));
            holder.extend(write.clone());
        }
    }
}

/// Returns the names of the objects that enclose a conflicting field, and the fields that change together
/// with it.
fn field_location(field: &str) -> (Vec<&str>, Vec<&str>) {
    match field.rsplit_once('.') {
        Some((parents, name)) => (parents.split('.').collect(), vec![name]),
        None if field == STATUS[0] => (Vec::new(), STATUS.to_vec()),
        None => (Vec::new(), vec![field]),
    }
}
