//! Importing and exporting ledgers. 1.65 keeps a whole ledger in one file, and the store keeps a file for
//! each entry.
//!
//! Each imported file leaves a receipt with its entries as they were then, so that a later import can tell
//! which side has changed an entry since. An empty file beside the receipt names the commit that was checked
//! out, so that a newer ledger file can be told from an older one.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{ImportPlan, ImportRemark, LegacyFiles};
use crate::backlog::ledger::{self, LedgerKind};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::time::Time;
use crate::storage::store::StoreView;
use crate::storage::store::merge::entry::{self, EntryFields, EntrySide};

pub const DIR: &str = ".cadence/intelligence";
const AT: &str = ".at-";
const ARCHIVE: &str = "archived";
const ARCHIVED_AT: &str = "archivedAt";

pub fn path(kind: LedgerKind) -> String {
    format!("{DIR}/{kind}.json")
}

fn receipt(kind: LedgerKind, text: &str) -> String {
    format!("imports/{kind}/{}.json", &sha256(text)[..16])
}

pub fn receipt_of(source: &LegacyFiles, kind: LedgerKind) -> Result<String> {
    source.text(&path(kind)).map(|text| receipt(kind, &text))
}

fn text<'a>(fields: &'a EntryFields, name: &str) -> Option<&'a str> {
    fields.get(name)?.as_str()
}

fn created(fields: &EntryFields) -> Option<&str> {
    text(fields, "createdAt").or(text(fields, "decidedAt"))
}

fn updated(fields: &EntryFields) -> Option<Time> {
    text(fields, "updatedAt")?.parse().ok()
}

/// Adds the entries that are new or that changed in their file. Returns how many there are.
pub fn take(
    source: &LegacyFiles,
    view: StoreView,
    paths: &[String],
    import: &mut ImportPlan,
) -> Result<usize> {
    let mut new = 0;
    for &kind in LedgerKind::ALL.iter().filter(|kind| paths.contains(&path(**kind))) {
        let (path, faults) = (path(kind), import.faults.len());
        match source.text(&path).and_then(|text| Ok((read(kind, &text, import)?, text))) {
            Ok((entries, text)) => new += take_entries(source, view, kind, entries, &text, import)?,
            Err(error) => import.faults.push(ImportRemark::new(&path, error.chain())),
        }
        if import.faults.len() == faults {
            import.held.insert(path);
        }
    }
    Ok(new)
}

/// Parses a ledger file into its entries by id.
fn read(kind: LedgerKind, content: &str, import: &mut ImportPlan) -> Result<BTreeMap<String, EntryFields>> {
    let (path, mut entries) = (path(kind), BTreeMap::new());
    let mut file: EntryFields = files::from_json(content).doing(|| "it is not a JSON object")?;
    if file.shift_remove("schemaVersion") != Some(json!(1)) {
        return Err(Error::new("its schemaVersion is not 1"));
    }
    for (list, items) in file {
        let is_archive = kind == LedgerKind::Recommendations && list == ARCHIVE;
        let items = match items {
            Value::Array(items) if is_archive || list == kind.as_str() => items,
            _ => {
                import
                    .faults
                    .push(ImportRemark::new(&path, format!("`{list}` is not one of its lists of entries")));
                continue;
            }
        };
        for (index, item) in items.into_iter().enumerate() {
            let id = item["id"].as_str().filter(|id| !id.is_empty()).map(str::to_owned);
            let (Some(id), Value::Object(mut fields)) = (id, item) else {
                import.faults.push(ImportRemark::new(&path, format!("{list}[{index}] has no id")));
                continue;
            };
            if kind == LedgerKind::Recommendations {
                let done = reconcile_archived_at(&mut fields, is_archive);
                import.notes.extend(done.map(|done| ImportRemark::new(&path, format!("{id} {done}"))));
            }
            if *entries.entry(id.clone()).or_insert_with(|| fields.clone()) != fields {
                let reason = format!("{list}[{index}] has the id of an earlier entry, {id}: give it another");
                import.faults.push(ImportRemark::new(&path, reason));
            }
        }
    }
    Ok(entries)
}

/// Makes `archivedAt` agree with the list that a recommendation is in, and returns a note of any change. In
/// 1.65 the list decides whether it is archived, and here the field does. The list wins, since that is what
/// users saw.
fn reconcile_archived_at(fields: &mut EntryFields, is_archived: bool) -> Option<String> {
    if !is_archived {
        let at = fields.shift_remove(ARCHIVED_AT)?;
        return Some(format!("is in the live list, so its {ARCHIVED_AT}, {at}, was dropped"));
    }
    if text(fields, ARCHIVED_AT).is_some() {
        return None;
    }
    let at = text(fields, "updatedAt").or(created(fields)).unwrap_or("1970-01-01T00:00:00.000Z").to_owned();
    fields.insert(ARCHIVED_AT.to_owned(), at.as_str().into());
    Some(format!("is in the archive with no {ARCHIVED_AT}, and was given that of its last change, {at}"))
}

fn take_entries(
    source: &LegacyFiles,
    view: StoreView,
    kind: LedgerKind,
    entries: BTreeMap<String, EntryFields>,
    content: &str,
    import: &mut ImportPlan,
) -> Result<usize> {
    let stored: BTreeMap<_, _> = ledger::raw(view, kind)?.into_iter().collect();
    let (imported, receipt) = (imported_before(source, view, kind, content)?, receipt(kind, content));
    let (file, mut taken, mut new) = (path(kind), Vec::new(), 0);
    for (id, fields) in entries {
        let (place, before) = (ledger::path(kind, &id), imported.get(&id).map_or(&[][..], Vec::as_slice));
        let ours = stored.get(&place).map(|bytes| parse(&place, bytes)).transpose()?;
        let write = match ours {
            _ if before.iter().any(|each| each.fields == fields) => None,
            None => Some(fields.clone()),
            Some(ours) if ours == fields => None,
            Some(ours) if created(&ours) != created(&fields) => {
                let reason =
                    format!("the store has another {} with the id {id}: give this one another", kind.noun());
                import.faults.push(ImportRemark::new(&file, reason));
                continue;
            }
            Some(ours) => {
                let merged = merge(&ours, &fields, before);
                if !merged.contested.is_empty() {
                    let names = crate::base::report::list(&merged.contested);
                    let reason = format!(
                        "{id} differs from the store's in {names}; `git cadence conflicts` shows both"
                    );
                    import.notes.push(ImportRemark::new(&file, reason));
                }
                Some(merged.fields).filter(|merged| *merged != ours)
            }
        };
        if let Some(write) = write {
            import.batch.files.insert(place, files::json(&write)?.into_bytes());
            new += 1;
        }
        taken.push(fields);
    }
    if view.blob_at(&receipt)?.is_none() {
        let head = source.project.repo.read_ref("HEAD")?;
        import.batch.files.extend(head.map(|head| (format!("{receipt}{AT}{head}"), Vec::new())));
        import.batch.files.insert(receipt, files::json(&taken)?.into_bytes());
    }
    Ok(new)
}

/// An entry as an earlier import took it.
struct ImportedVersion {
    fields: EntryFields,
    /// Whether the file now being imported is known to be newer than the file that this version came from.
    is_earlier: bool,
}

/// Merges an imported entry with the store's. The base is the newest version imported before, unless the
/// file's may be older still, as on a stale branch. Without a base, every difference is kept as a conflict.
fn merge(ours: &EntryFields, theirs: &EntryFields, before: &[ImportedVersion]) -> entry::MergedEntry {
    let newest = before.iter().map(|each| updated(&each.fields)).max().flatten();
    let is_later =
        |than: &ImportedVersion| updated(theirs) > newest || updated(theirs) == newest && than.is_earlier;
    let candidates: Vec<_> = before.iter().filter(|each| updated(&each.fields) == newest).collect();
    let base = match candidates[..] {
        [only] => Some(only),
        _ => candidates.iter().copied().find(|each| each.fields == *ours),
    };
    let sides = [EntrySide { fields: theirs, written: 0 }, EntrySide { fields: ours, written: 1 }];
    entry::merge(base.filter(|base| is_later(base)).map_or(&EntryFields::new(), |base| &base.fields), sides)
}

/// Returns, by id, each distinct version in which an entry was imported before. `content` is the ledger
/// file's current text.
fn imported_before(
    source: &LegacyFiles,
    view: StoreView,
    kind: LedgerKind,
    content: &str,
) -> Result<BTreeMap<String, Vec<ImportedVersion>>> {
    let (mut all, receipts) =
        (BTreeMap::<_, Vec<ImportedVersion>>::new(), view.files_under(&format!("imports/{kind}"))?);
    for (receipt, blob) in receipts.iter().filter(|(path, _)| path.ends_with(".json")) {
        let mut heads = receipts
            .iter()
            .filter_map(|(name, _)| name.strip_prefix(receipt.as_str())?.strip_prefix(AT)?.parse().ok())
            .peekable();
        let mut is_earlier = heads.peek().is_none();
        for head in heads {
            is_earlier |= source.has_changed_since(head, &path(kind), content)?;
        }
        for fields in parse::<Vec<EntryFields>>(receipt, &view.objects().blob(*blob)?)? {
            let versions = all.entry(text(&fields, "id").unwrap_or_default().to_owned()).or_default();
            match versions.iter_mut().find(|known| known.fields == fields) {
                Some(known) => known.is_earlier |= is_earlier,
                None => versions.push(ImportedVersion { fields, is_earlier }),
            }
        }
    }
    Ok(all)
}

fn parse<T: serde::de::DeserializeOwned>(path: &str, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).doing(|| format!("{path} in the store is damaged"))
}

/// Returns a ledger as one file, oldest entry first, and the number of its entries.
pub fn export(view: StoreView, kind: LedgerKind) -> Result<(String, usize)> {
    let stored = ledger::raw(view, kind)?;
    let mut entries =
        stored.iter().map(|(path, bytes)| parse(path, bytes)).collect::<Result<Vec<EntryFields>>>()?;
    entries.sort_by(|a, b| (created(a), text(a, "id")).cmp(&(created(b), text(b, "id"))));
    let has_archive = kind == LedgerKind::Recommendations;
    let (archived, live): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|fields| has_archive && fields.contains_key(ARCHIVED_AT));
    let mut file = json!({"schemaVersion": 1, kind.as_str(): live});
    if has_archive {
        file[ARCHIVE] = json!(archived);
    }
    Ok((files::json(&file)?, stored.len()))
}
