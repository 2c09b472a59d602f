//! `summary verify`: checks one record's summary against its hash.

use serde::Serialize;

use super::Args;
use crate::base::error::{Exit, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::model::record::{HashVerdict, RecordOutcome};
use crate::storage::git::Oid;
use crate::workflow::Context;

/// The report of `summary verify` says whether a summary matches its hash.
#[derive(Serialize)]
pub struct SummaryVerifyReport {
    #[serde(flatten)]
    slice: Slice,
    record: Oid,
    outcome: RecordOutcome,
    verdict: HashVerdict,
}

pub fn run(cx: &Context, args: Args) -> Result<SummaryVerifyReport> {
    let (slice, record) = super::find_record(cx, &args)?;
    Ok(SummaryVerifyReport {
        slice,
        record: record.id,
        outcome: record.outcome(),
        verdict: record.summary.verify()?,
    })
}

impl Report for SummaryVerifyReport {
    fn text(&self, out: &mut Text) {
        let subject =
            format!("the summary of {} ({}, record {})", self.slice, self.outcome, self.record.short());
        match self.verdict {
            HashVerdict::Match => out.good(format!("MATCH: {subject} agrees with its hash")),
            HashVerdict::NoHash => out.line(format!("NO_HASH: {subject} has no hash to check")),
            HashVerdict::Mismatch => out.bad(format!("MISMATCH: {subject} was changed after it was hashed")),
        }
    }

    fn exit(&self) -> Exit {
        if self.verdict == HashVerdict::Mismatch { Exit::Failure } else { Exit::Success }
    }
}
