//! The code that a change is measured against.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::stored::Open;
use crate::storage::git::{Objects, Oid};

choice! {
    /// The rule by which a base was chosen.
    BaseSource {
        Given = "--base",
        MergeBase = "merge-base",
        Opening = "draft-new",
        Previous = "previous-slice",
        OtherBranch = "other-branch",
        Head = "head",
        Parent = "parent",
    }
}

/// The code before a slice's work.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Base {
    pub source: Open<BaseSource>,
    /// The base commit, which is absent before the repository's first commit.
    pub commit: Option<Oid>,
    /// The branch that the work left, where that is not the integration branch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The commit's tree, unless earlier work had to be added to it.
    pub tree: Oid,
    /// Settled slices whose changes `tree` includes, although `commit` lacks them.
    pub includes: Vec<Slice>,
    /// Why `tree` may lack earlier work. A test that fails on it then proves nothing.
    pub doubt: Option<String>,
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(commit) = self.commit else { return f.write_str("the empty tree, before the first commit") };
        let source = match &self.source {
            Open::Known(BaseSource::Given) => "given with --base",
            Open::Known(BaseSource::MergeBase | BaseSource::OtherBranch) => "the merge base",
            Open::Known(BaseSource::Opening) => "HEAD when the slice was started",
            Open::Known(BaseSource::Previous) => "the previous slice's commit",
            Open::Known(BaseSource::Head) => "HEAD",
            Open::Known(BaseSource::Parent) => "the commit's parent",
            Open::Unknown(name) => name,
        };
        write!(f, "{}, {source}", commit.short())?;
        if let Some(branch) = &self.branch {
            write!(f, " with {branch}")?;
        }
        for slice in &self.includes {
            write!(f, ", with the work of {slice}")?;
        }
        Ok(())
    }
}

impl Base {
    pub fn at(objects: Objects, commit: Option<Oid>, source: BaseSource) -> Result<Self> {
        Ok(Self {
            source: source.into(),
            commit,
            branch: None,
            tree: objects.tree_of(commit)?,
            includes: Vec::new(),
            doubt: None,
        })
    }
}
