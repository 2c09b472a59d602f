//! `summary render`: prints a record as Markdown.

use serde::Serialize;
use serde_json::Value;

use super::Args;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::model::record::{self, HashVerdict, Proof};
use crate::storage::git::Oid;
use crate::workflow::Context;

/// The report of `summary render` gives a record's summary, its proof and the Markdown made from them.
#[derive(Serialize)]
pub struct RenderedSummary {
    #[serde(flatten)]
    slice: Slice,
    record: Oid,
    summary: Value,
    proof: Option<Proof>,
    markdown: String,
}

pub fn run(cx: &Context, args: Args) -> Result<RenderedSummary> {
    let (slice, record) = super::find_record(cx, &args)?;
    if record.summary.verify()? == HashVerdict::Mismatch {
        cx.console.warn(&format!(
            "the summary in {} does not match its hash, so it was changed after the settle",
            record.id
        ));
    }
    let markdown = record::render(&record.summary, record.proof.as_ref(), record.plan.as_deref());
    Ok(RenderedSummary {
        slice,
        record: record.id,
        summary: record::without_nulls(&record.summary)?,
        proof: record.proof,
        markdown,
    })
}

impl Report for RenderedSummary {
    fn text(&self, out: &mut Text) {
        out.line(self.markdown.trim_end());
    }
}
