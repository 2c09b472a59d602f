//! What a pass over all the records needs of each summary. A record never changes, so the answers are
//! cached, and only the records that came since are read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{HashVerdict, SUMMARY, Summary};
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::storage::git::{FileChange, Oid};
use crate::storage::store::StoreView;

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordBrief {
    /// `None` unless it is a settle's.
    pub settled_at: Option<String>,
    pub by_a_model: bool,
    pub verdict: HashVerdict,
}

/// The error says why the summary cannot be read.
pub type IndexEntry = (Slice, Oid, Result<RecordBrief, String>);

#[derive(Serialize, Deserialize)]
struct Kept {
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
        verdict: summary.verify()?,
    })
}

/// The entries of this clone's own store, and of any of `others`. Only the former are kept.
pub fn of(project: &Project, own: StoreView, others: &[StoreView]) -> Result<Vec<IndexEntry>> {
    let (objects, tree) = (own.objects(), own.records_id()?);
    let path = project.repo.shared_path(&format!("cache/{}", project.in_repo("records")));
    let kept = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Kept>(&bytes).ok());
    let kept = kept.filter(|kept| kept.version == VERSION && objects.has(kept.tree));
    let mut kept =
        kept.unwrap_or(Kept { version: VERSION.into(), tree: objects.empty_tree(), entries: Vec::new() });
    if kept.tree != tree {
        let (gone, added) = changes(own, kept.tree, tree)?;
        kept.entries.retain(|(slice, id, _)| gone.get(id) != Some(slice));
        kept.entries.extend(added);
        kept.tree = tree;
        serde_json::to_vec(&kept).into_iter().for_each(|bytes| files::keep(&path, bytes));
    }
    for other in others {
        kept.entries.extend(changes(*other, tree, other.records_id()?)?.1);
    }
    Ok(kept.entries)
}

/// The records that went or changed between two trees, and those that came.
fn changes(view: StoreView, old: Oid, new: Oid) -> Result<(BTreeMap<Oid, Slice>, Vec<IndexEntry>)> {
    let (mut gone, mut added) = (BTreeMap::new(), Vec::new());
    for FileChange { path, old, new } in view.objects().diff(old, new)? {
        let [phase, slice, record, SUMMARY] = path.split('/').collect::<Vec<_>>()[..] else { continue };
        // Other names are a later version's.
        let (Ok(phase), Ok(id), Ok(record)) = (phase.parse(), slice.parse(), record.parse()) else {
            continue;
        };
        let slice = Slice { phase, id };
        gone.extend(old.map(|_| (record, slice.clone())));
        if let Some(file) = new {
            let read = Summary::parse(&view.objects().text(file.id)?, &format!("{record}:{SUMMARY}"));
            added.push((
                slice,
                record,
                read.and_then(|summary| brief(&summary)).map_err(|error| error.chain()),
            ));
        }
    }
    Ok((gone, added))
}
