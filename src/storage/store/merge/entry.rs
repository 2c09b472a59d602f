//! The three-way merge of one ledger entry. It does no I/O.

use serde_json::{Map, Value};

use crate::base::time::Time;

/// A ledger entry as a raw JSON object.
pub type EntryFields = Map<String, Value>;

/// The field that keeps, for each conflicting field, the writes that lost. Each is an object of the fields
/// that it set, so an empty one is a removal.
pub const CONFLICTS: &str = "_conflicts";
const UPDATED: &str = "updatedAt";
/// The status field, and the fields that make sense only with it and so are merged as one.
pub const STATUS: [&str; 9] = [
    "status",
    "convertedToPhaseId",
    "shippedRef",
    "archivedAt",
    "archiveReason",
    "supersededBy",
    "closedRef",
    "settledSlice",
    "settledRecord",
];

/// One side's version of the entry.
#[derive(Clone, Copy)]
pub struct EntrySide<'a> {
    pub fields: &'a EntryFields,
    /// The commit time in seconds, which breaks a tie in `updatedAt`.
    pub written: i64,
}

/// The result of merging two versions of an entry.
#[derive(Debug, PartialEq)]
pub struct MergedEntry {
    pub fields: EntryFields,
    /// The fields that both sides set differently, dotted where they are nested.
    pub contested: Vec<String>,
}

/// Merges two versions of an entry. An entry that both sides added has an empty `base`. Swapping the sides
/// gives the same bytes.
pub fn merge(base: &EntryFields, mut sides: [EntrySide; 2]) -> MergedEntry {
    sides.sort_by_cached_key(|side| {
        let updated = side.fields.get(UPDATED).and_then(Value::as_str).and_then(|at| at.parse::<Time>().ok());
        (updated, side.written, Value::from(side.fields.clone()).to_string())
    });
    let [early, late] = sides.map(|side| side.fields);

    let mut rivals = Vec::new();
    let [was, early_status, late_status] = [base, early, late].map(|fields| select_fields(fields, &STATUS));
    let status = if late_status == was { &early_status } else { &late_status };
    if early_status != was && early_status != *status {
        rivals.push((STATUS[0].to_owned(), early_status.clone()));
    }
    let mut fields = EntryFields::new();
    for name in field_names(early, late) {
        let value = match name.as_str() {
            UPDATED => late.get(name).or(early.get(name)).cloned(),
            _ if STATUS.contains(&name.as_str()) => status.get(name).cloned(),
            _ => merge_field(name, name, [base, early, late], &mut rivals),
        };
        fields.extend(value.map(|value| (name.clone(), value)));
    }
    let contested = rivals.iter().map(|(path, _)| path.clone()).collect();
    record_conflicts(&mut fields, rivals);
    MergedEntry { fields, contested }
}

fn select_fields(fields: &EntryFields, names: &[&str]) -> EntryFields {
    names.iter().filter_map(|name| Some(((*name).to_owned(), fields.get(*name)?.clone()))).collect()
}

fn field_names<'a>(early: &'a EntryFields, late: &'a EntryFields) -> impl Iterator<Item = &'a String> {
    late.keys().chain(early.keys().filter(|name| !late.contains_key(*name)))
}

/// Merges one field, given the base, the earlier and the later side. `None` means that the field is left out.
fn merge_field(
    name: &str,
    path: &str,
    sides: [&EntryFields; 3],
    rivals: &mut Vec<(String, EntryFields)>,
) -> Option<Value> {
    let [base, early, late] = sides.map(|fields| fields.get(name));
    if early == late || early == base {
        return late.cloned();
    }
    if late == base {
        return early.cloned();
    }
    // A list or an object that one side dropped counts as emptied, so the other's additions stay.
    let both = |is: fn(&Value) -> bool| [early, late].into_iter().flatten().all(is);
    if both(Value::is_array) {
        let items =
            [base, early, late].map(|list| list.and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
        return Some(merge_list(items).into());
    }
    if both(Value::is_object) {
        let empty = EntryFields::new();
        let inner = [base, early, late].map(|object| object.and_then(Value::as_object).unwrap_or(&empty));
        let merged = field_names(inner[1], inner[2]).filter_map(|name| {
            Some((name.clone(), merge_field(name, &format!("{path}.{name}"), inner, rivals)?))
        });
        return Some(Value::Object(merged.collect()));
    }
    rivals.push((path.to_owned(), select_fields(sides[1], &[name])));
    late.cloned()
}

/// Merges a list: first the base's items that neither side removed, in order, then the additions, sorted.
fn merge_list([base, early, late]: [&[Value]; 3]) -> Vec<Value> {
    let mut added: Vec<_> = early.iter().chain(late).filter(|item| !base.contains(item)).collect();
    added.sort_by_cached_key(|item| {
        let mut item = (*item).clone();
        item.sort_all_objects();
        item.as_str().map_or_else(|| item.to_string(), str::to_owned)
    });
    added.dedup();
    let kept = base.iter().filter(|item| early.contains(item) && late.contains(item));
    kept.chain(added).cloned().collect()
}

/// Adds the losing writes to the conflicts that are still unresolved.
fn record_conflicts(fields: &mut EntryFields, rivals: Vec<(String, EntryFields)>) {
    let mut all = match fields.shift_remove(CONFLICTS) {
        Some(Value::Object(all)) => all,
        Some(other) => EntryFields::from_iter([(CONFLICTS.to_owned(), other)]),
        None => EntryFields::new(),
    };
    for (path, rival) in rivals {
        let slot = all.entry(path).or_insert(Value::Array(Vec::new()));
        let mut known = match slot.take() {
            Value::Array(known) => known,
            other => vec![other],
        };
        let rival = Value::Object(rival);
        if !known.contains(&rival) {
            known.push(rival);
        }
        *slot = known.into();
    }
    all.retain(|_, rivals| rivals.as_array().is_none_or(|rivals| !rivals.is_empty()));
    if !all.is_empty() {
        fields.insert(CONFLICTS.to_owned(), all.into());
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// `second` was committed after `first`. Both orders must give the same bytes.
    fn merged(base: Value, first: Value, second: Value) -> Value {
        let side = |value, written| EntrySide { fields: Value::as_object(value).unwrap(), written };
        let (base, first, second) = (base.as_object().unwrap(), side(&first, 1), side(&second, 2));
        let [one, other] =
            [[first, second], [second, first]].map(|sides| Value::from(merge(base, sides).fields));
        assert_eq!(one.to_string(), other.to_string());
        one
    }

    #[test]
    fn whoever_merges_gets_the_same_and_no_new_value_is_lost() {
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let base = json!({"title": "t", "status": "s", "shippedRef": "r", "list": ["a", "b"], "deep": {"x": "x", "list": []}});
            let mut written = Vec::new();
            let mut edit = |side: &str| {
                let mut entry = base.clone();
                for place in ["/title", "/status", "/shippedRef", "/list", "/deep/x", "/deep/list"] {
                    let (value, word) = (entry.pointer_mut(place).unwrap(), json!(format!("{side}{place}")));
                    match (random.u8(..4), value) {
                        (0, Value::Array(items)) => drop(items.pop()),
                        (1, value) => {
                            written.push(word.clone());
                            match value {
                                Value::Array(items) => items.push(word),
                                _ => *value = word,
                            }
                        }
                        _ => {}
                    }
                }
                if random.u8(..6) == 0 {
                    entry.as_object_mut().unwrap().retain(|name, value| name != "title" || *value != "t");
                }
                entry
            };
            let (first, second) = (edit("1"), edit("2"));
            let both = merged(base.clone(), first.clone(), second).to_string();
            assert!(written.iter().all(|word| both.contains(&word.to_string())), "seed {seed}: {both}");
            assert_eq!(merged(base.clone(), first.clone(), base.clone()), first, "seed {seed}");
            assert_eq!(merged(base, first.clone(), first.clone()), first, "seed {seed}");
        }
    }

    #[test]
    fn edits_of_different_fields_all_stay() {
        assert_eq!(
            merged(
                json!({"title": "a", "gone": 1, "areas": ["z", "m", "k"], "preMortem": {"risks": []}}),
                json!({"title": "b", "gone": 1, "areas": ["z", "k", "y", "b"], "preMortem": {"risks": ["2"]}}),
                json!({"title": "a", "new": null, "areas": ["b", "m", "k", "z", "c"], "preMortem": {"risks": ["1"]}}),
            ),
            json!({"title": "b", "new": null, "areas": ["z", "k", "b", "c", "y"], "preMortem": {"risks": ["1", "2"]}})
        );
    }

    #[test]
    fn the_later_write_of_a_field_wins_and_its_rival_stays() {
        // As text, and by its commit, the first would be the earlier one.
        let (later, earlier) = ("2026-01-01T09:00:00Z", "2026-01-01T10:00:00+02:00");
        assert_eq!(
            merged(
                json!({"title": "a", "note": "a", "x": {"y": 0}}),
                json!({"title": "b", "note": "b", "x": {"y": 1}, "updatedAt": later}),
                json!({"title": "c", "x": {"y": 2}, "updatedAt": earlier}),
            ),
            json!({"title": "b", "note": "b", "x": {"y": 1}, "updatedAt": later,
                   "_conflicts": {"title": [{"title": "c"}], "note": [{}], "x.y": [{"y": 2}]}})
        );
    }

    #[test]
    fn a_status_moves_with_its_companions() {
        let (open, deferred) = (json!({"status": "accepted"}), json!({"status": "deferred"}));
        let shipped =
            json!({"status": "shipped", "shippedRef": "v2", "archivedAt": "t", "archiveReason": "shipped"});
        assert_eq!(
            merged(open, shipped.clone(), deferred),
            json!({"status": "deferred", "_conflicts": {"status": [shipped]}})
        );
        assert_eq!(
            merged(
                json!({"status": "superseded", "supersededBy": "d2"}),
                json!({"status": "active"}),
                json!({"status": "superseded", "supersededBy": "d2", "title": "b"})
            ),
            json!({"status": "active", "title": "b"})
        );
    }

    #[test]
    fn a_pick_stands_beside_a_newer_conflict() {
        let rival = json!([{"title": "b"}]);
        assert_eq!(
            merged(
                json!({"title": "a", "_conflicts": {"title": rival}}),
                json!({"title": "b"}),
                json!({"title": "a", "_conflicts": {"title": rival, "text": [{}]}})
            ),
            json!({"title": "b", "_conflicts": {"text": [{}]}})
        );
    }
}
