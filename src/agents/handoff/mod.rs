//! A handoff is what one session leaves for the next. Each is a document in the store, with the open slice's
//! steps in a file beside it.

pub mod document;

use serde::{Deserialize, Serialize};

use self::document::HandoffDocument;
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::time::Time;
use crate::model::state::OpenSlice;
use crate::storage::store::{FileVersion, StagedFiles, StoreView, refuse_newer};

pub const DIR: &str = "handoffs";

/// A handoff as it was read from the store.
pub struct Handoff {
    /// The document's path in the store.
    pub path: String,
    pub text: String,
    pub document: HandoffDocument,
    pub at: Option<Time>,
}

/// The slice that was open when a handoff was written, with its progress.
#[derive(Serialize, Deserialize)]
pub struct CarriedSlice {
    pub version: u32,
    pub open: OpenSlice,
    /// The plan as it was on disk, for a clone in which it was never committed.
    pub plan: String,
}

impl CarriedSlice {
    pub const VERSION: u32 = 1;

    pub fn path(handoff: &str) -> String {
        format!("{}.slice.json", handoff.trim_end_matches(".md"))
    }
}

impl Handoff {
    /// Returns every handoff, newest first.
    pub fn all(view: StoreView) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (path, blob) in view.files_under(DIR)?.into_iter().filter(|(path, _)| path.ends_with(".md")) {
            let text = view.objects().text(blob)?;
            let document = HandoffDocument::read(&text);
            let in_name = || path.split_once("SESSION-")?.1.get(..10)?.parse().ok();
            let at = document.key("generated_at").and_then(|at| at.parse().ok()).or_else(in_name);
            all.push(Self { path, text, document, at });
        }
        all.sort_by(|a, b| (b.at, &b.path).cmp(&(a.at, &a.path)));
        Ok(all)
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(&self.path)
    }

    /// Returns `None` for an imported handoff, which was a tracked file and so belonged to every branch.
    pub fn branch(&self) -> Option<&str> {
        self.document.key("branch")
    }

    /// Returns the handoff to resume on a branch. One written with `--no-stamp` counts only if the branch has
    /// no other.
    pub fn newest_for<'a>(all: &'a [Self], branch: &str) -> Option<&'a Self> {
        let own = || all.iter().filter(|each| each.branch() == Some(branch));
        let stamped = own().find(|each| each.document.key("stamped") != Some("false"));
        stamped.or_else(|| own().next()).or_else(|| all.iter().find(|each| each.branch().is_none()))
    }

    pub fn carried(&self, view: StoreView) -> Result<Option<CarriedSlice>> {
        let path = CarriedSlice::path(&self.path);
        let Some(blob) = view.blob_at(&path)? else { return Ok(None) };
        let (text, damaged) = (view.objects().text(blob)?, || format!("{path} in the store is damaged"));
        let FileVersion { version } = files::from_json(&text).doing(damaged)?;
        refuse_newer(version, CarriedSlice::VERSION, &path)?;
        files::from_json(&text).map(Some).doing(damaged)
    }

    /// Stages the removal of the handoff. The store's history still has it.
    pub fn remove(&self, staged: &mut StagedFiles) {
        staged.extend([(CarriedSlice::path(&self.path), None), (self.path.clone(), None)]);
    }
}

/// Returns the name under which handoffs are kept, which is `HEAD` when no branch is checked out.
pub fn branch_name(branch: Option<String>) -> String {
    branch.unwrap_or_else(|| "HEAD".into())
}
