//! A record is what one settle attempt leaves in the store: a summary, a proof and the plan.

mod amendments;
mod base;
mod baseline;
mod hash;
mod imported;
mod imported_bypasses;
pub mod index;
mod markdown;
mod proof;
mod renumbered;
pub mod retro;
mod review_flag;
mod reviews;
mod run_log;
mod soundness;
mod stamp;
pub mod streak;
pub mod summary;
#[cfg(test)]
mod tests;
mod verdict;
mod write;
mod wrong_answer;

pub use amendments::{Amendment, changed_criteria, plan_diff};
pub use base::{Base, BaseSource};
pub use baseline::{Baseline, BaselineFinding};
pub use hash::{HashVerdict, rehash};
pub use imported::is_settled_by_import;
pub use markdown::{cell, code, flag_item, render};
pub use proof::*;
pub use renumbered::Renumberings;
pub use review_flag::{ReviewFlag, ReviewFlagKind};
pub use run_log::{RunLog, Runner};
use serde::Serialize;
use serde_json::Value;
pub use soundness::resettle_hint;
pub use stamp::{attach, follow_stamp, require_own, stamp_in};
pub use summary::Summary;
pub use verdict::{Verdict, criterion_flags, gate_flags};
pub use write::RecordBuilder;
pub use wrong_answer::{PinnedFunction, WrongAnswer, WrongAnswerFinding};

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::stored;
use crate::storage::git::Oid;
use crate::storage::store::{FETCH, StoredRecord};

pub const SUMMARY: &str = "SUMMARY.json";
pub const PLAN: &str = "DRAFT.md";

/// The parsed files of one attempt to settle or abandon a slice.
pub struct Record {
    pub id: Oid,
    pub summary: Summary,
    pub proof: Option<Proof>,
    /// The plan that was settled, without its bookkeeping lines.
    pub plan: Option<String>,
}

impl Summary {
    pub fn of(record: &StoredRecord) -> Result<Self> {
        let place = format!("{}:{SUMMARY}", record.id);
        let text = record.file(SUMMARY)?;
        let text =
            text.ok_or_else(|| Error::new(format!("{} is not a record: it has no {SUMMARY}", record.id)))?;
        Self::parse(&text, &place)
    }

    /// Parses a summary, which `place` names in errors. An imported one may start with an editor's byte order
    /// mark.
    pub fn parse(text: &str, place: &str) -> Result<Self> {
        let summary: Self = stored::explain(files::from_json(text), || format!("{place} is not valid"))?;
        crate::storage::store::refuse_newer(summary.schema_version, 2, place)?;
        Ok(summary)
    }

    /// Whether the summary is that of a successful settle. Only such a summary has `stateAtSettle`, and
    /// version 1 wrote no other kind.
    pub fn is_settled(&self) -> bool {
        self.state_at_settle.is_some() || self.schema_version == 1
    }
}

impl Record {
    pub fn read(stored: &StoredRecord) -> Result<Self> {
        let record = Self {
            id: stored.id,
            summary: Summary::of(stored)?,
            proof: Proof::of(stored)?,
            plan: stored.file(PLAN)?,
        };
        Ok(record.with_verdict())
    }

    pub fn outcome(&self) -> RecordOutcome {
        match &self.proof {
            Some(proof) => proof.outcome,
            None if self.summary.is_settled() => RecordOutcome::Settled,
            None => RecordOutcome::Refused,
        }
    }

    /// The record that counts for a slice: the stamped one, else the newest that closed the slice, else the
    /// newest refused attempt.
    pub fn current(project: &Project, slice: &Slice) -> Result<Self> {
        let text = project.read(&slice.plan_path())?;
        if let Some(stamp) = text.as_deref().and_then(|text| Frontmatter::read(text).record) {
            return Self::read(&project.store().stamped(slice, &stamp)?);
        }
        let records =
            project.store().records_anywhere(slice)?.iter().map(Self::read).collect::<Result<Vec<_>>>()?;
        let newest = records.into_iter().max_by_key(|each| {
            let (_, at, fits, id) = each.precedence(text.as_deref());
            (each.outcome() != RecordOutcome::Refused, at, fits, id)
        });
        newest.ok_or_else(|| {
            Error::new(format!("{slice} has no record"))
                .hint("settle it with `git cadence settle`")
                .hint(format!("if it was settled in another clone, fetch the store: {FETCH}"))
        })
    }
}

/// Encodes a value without its null fields, because an optional field in SUMMARY.json is absent and never
/// null.
pub fn without_nulls(value: &impl Serialize) -> Result<Value> {
    fn prune(json: &mut Value) {
        match json {
            Value::Array(items) => {
                for item in items {
                    prune(item);
                }
            }
            Value::Object(map) => {
                map.retain(|_, value| !value.is_null());
                for value in map.values_mut() {
                    prune(value);
                }
            }
            _ => {}
        }
    }
    let mut json = serde_json::to_value(value).doing(|| "could not encode JSON")?;
    prune(&mut json);
    Ok(json)
}
