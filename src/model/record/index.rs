//! An index of all the records' summaries. A record never changes, so the entries are cached, and only the
//! records that were added since are read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{HashVerdict, SUMMARY, Summary};
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::json::{self, JsonLayout};
use crate::model::project::Project;
use crate::storage::git::{FileChange, Oid};
use crate::storage::store::StoreView;

/// The few facts about a record that the index keeps.
#[derive(Clone, Serialize, Deserialize)]
pub struct RecordBrief {
    /// The time of the settle, or `None` for a record that did not settle its slice.
    pub settled_at: Option<String>,
    pub by_a_model: bool,
    pub has_a_failed_criterion: bool,
    pub verdict: HashVerdict,
}

/// A record's slice and id, with its facts or the reason that its summary cannot be read.
pub type IndexEntry = (Slice, Oid, Result<RecordBrief, String>);

/// The cache file. It is rebuilt if another version wrote it, or if it cannot be read.
#[derive(Serialize, Deserialize)]
struct IndexCache {
    version: String,
    tree: Oid,
    entries: Vec<IndexEntry>,
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn brief(summary: &Summary) -> Result<RecordBrief> {
    let mut reviewers = summary.assurance.iter().flat_map(|each| &each.verifier_rollup);
    Ok(RecordBrief {
        settled_at: summary.is_settled().then(|| summary.completed_at.clone()),
        by_a_model: reviewers.any(|each| each.provider != "mock"),
        has_a_failed_criterion: summary.ac_results.iter().any(|result| !result.pass),
        verdict: summary.verify()?,
    })
}

/// The entries of this clone's own store and of the stores in `others`. Only the clone's own are cached.
pub fn of(project: &Project, own: StoreView, others: &[StoreView]) -> Result<Vec<IndexEntry>> {
    let (objects, tree) = (own.objects(), own.records_id()?);
    let path = project.repo.shared_path(&format!("cache/{}", project.in_repo("records")));
    let cache = files::read_cache(&path).and_then(|bytes| serde_json::from_slice::<IndexCache>(&bytes).ok());
    let cache = cache.filter(|cache| cache.version == VERSION && objects.has(cache.tree));
    let mut cache = cache.unwrap_or(IndexCache {
        version: VERSION.into(),
        tree: objects.empty_tree(),
        entries: Vec::new(),
    });
    if cache.tree != tree {
        let (removed, added) = changes(own, cache.tree, tree)?;
        cache.entries.retain(|(slice, id, _)| removed.get(id) != Some(slice));
        cache.entries.extend(added);
        cache.tree = tree;
        if let Ok(bytes) = json::to_string(&cache, JsonLayout::OneLine) {
            files::write_cache(&path, bytes);
        }
    }
    for other in others {
        cache.entries.extend(changes(*other, tree, other.records_id()?)?.1);
    }
    Ok(cache.entries)
}

/// Compares two trees, and returns the records that were removed or changed, and the entries of the new ones.
fn changes(view: StoreView, old: Oid, new: Oid) -> Result<(BTreeMap<Oid, Slice>, Vec<IndexEntry>)> {
    let (mut removed, mut added) = (BTreeMap::new(), Vec::new());
    for FileChange { path, old, new } in view.objects().diff(old, new)? {
        let [phase, slice, record, SUMMARY] = path.split('/').collect::<Vec<_>>()[..] else { continue };
        // A name that does not parse was written by a later version, and is skipped.
        let (Ok(phase), Ok(id), Ok(record)) = (phase.parse(), slice.parse(), record.parse()) else {
            continue;
        };
        let slice = Slice { phase, id };
        if old.is_some() {
            removed.insert(record, slice.clone());
        }
        if let Some(file) = new {
            let read = Summary::parse(&view.objects().text(file.id)?, &format!("{record}:{SUMMARY}"));
            added.push((
                slice,
                record,
                read.and_then(|summary| brief(&summary)).map_err(|error| error.chain()),
            ));
        }
    }
    Ok((removed, added))
}
