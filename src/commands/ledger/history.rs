//! `history`: who changed what in an entry, and when.

use serde::Serialize;
use serde_json::Value;

use super::ShowEntryArgs;
use crate::backlog::ledger::{self, EntryFields, Ledger, LedgerKind};
use crate::base::error::{ErrorContext, Result};
use crate::base::report::{Report, Text, Tone};
use crate::storage::git::Oid;
use crate::storage::store::history::StoreWrite;
use crate::storage::store::merge::entry::CONFLICTS;
use crate::workflow::Context;

/// The report of `history` lists the writes to one ledger entry.
#[derive(Serialize)]
pub struct EntryHistory {
    id: String,
    kind: LedgerKind,
    /// The writes, oldest first.
    events: Vec<HistoryEvent>,
}

#[derive(Serialize)]
struct HistoryEvent {
    #[serde(flatten)]
    write: StoreWrite,
    action: &'static str,
    changes: Vec<FieldChange>,
}

#[derive(Serialize)]
struct FieldChange {
    field: String,
    from: Option<Value>,
    to: Option<Value>,
}

pub fn run(cx: &Context, args: ShowEntryArgs) -> Result<EntryHistory> {
    cx.reading(|ledger| {
        let (store, typed) = (ledger.project.store(), args.target.id.trim());
        let (kind, writes) = match ledger.locate(LedgerKind::ALL, typed) {
            Ok((kind, path, _)) => (kind, store.history(&path)?),
            // The entry may have been removed, which only ever happens to a proposed milestone.
            Err(error) => {
                let is_milestone = typed.starts_with(LedgerKind::Milestones.prefix());
                let writes = is_milestone
                    .then(|| store.history(&ledger::path(LedgerKind::Milestones, typed)))
                    .transpose()?;
                (LedgerKind::Milestones, writes.filter(|writes| !writes.is_empty()).ok_or(error)?)
            }
        };
        let events = writes.into_iter().map(|write| event(ledger, write)).collect::<Result<Vec<_>>>()?;
        let named = events.iter().flat_map(|event| &event.changes).find(|change| change.field == "id");
        let id = named.and_then(|change| change.to.as_ref()?.as_str()).unwrap_or(typed).to_owned();
        Ok(EntryHistory { id, kind, events })
    })
}

fn event(ledger: &Ledger, write: StoreWrite) -> Result<HistoryEvent> {
    let read = |blob: Oid| -> Result<EntryFields> {
        serde_json::from_slice(&ledger.view.objects().blob(blob)?)
            .doing(|| format!("the version {blob} is not an entry"))
    };
    let [old, new] = write.versions.map(|blob| blob.map(read).transpose().map(Option::unwrap_or_default));
    let action = match write.versions {
        [None, _] => "created",
        [_, None] => "removed",
        _ => "changed",
    };
    Ok(HistoryEvent { changes: changes("", &old?, &new?), action, write })
}

/// Lists the fields that differ. The names of nested fields are joined with dots, after `prefix`.
fn changes(prefix: &str, old: &EntryFields, new: &EntryFields) -> Vec<FieldChange> {
    let mut found = Vec::new();
    for name in new.keys().chain(old.keys().filter(|name| !new.contains_key(*name))) {
        match (format!("{prefix}{name}"), old.get(name), new.get(name)) {
            (field, from, to) if ["updatedAt", CONFLICTS].contains(&field.as_str()) || from == to => {}
            (field, Some(Value::Object(old)), Some(Value::Object(new))) => {
                found.extend(changes(&(field + "."), old, new))
            }
            (field, from, to) => found.push(FieldChange { field, from: from.cloned(), to: to.cloned() }),
        }
    }
    found
}

impl Report for EntryHistory {
    fn text(&self, out: &mut Text) {
        let shown = |value: &Option<Value>| value.as_ref().map_or("(none)".into(), Value::to_string);
        for HistoryEvent { write, action, changes } in &self.events {
            out.line(format!("{}  {action} by {}", write.at, write.actor.as_ref().unwrap_or(&write.author)));
            out.toned(Tone::Faint, format!("    {} {}", write.commit.short(), write.subject));
            if write.versions.iter().all(Option::is_some) {
                for FieldChange { field, from, to } in changes {
                    out.line(format!("    {field}: {} -> {}", shown(from), shown(to)));
                }
            }
        }
    }
}
