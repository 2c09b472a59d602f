use std::collections::BTreeMap;

use serde::Serialize;

use crate::commands::Context;
use crate::error::{Exit, Result};
use crate::ids::Slice;
use crate::plan::Frontmatter;
use crate::project::Project;
use crate::record::{HashVerdict, Summary};
use crate::report::{Report, Text};
use crate::store::StoredRecord;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AllVerified {
    checked: usize,
    matched: usize,
    no_hash: usize,
    failed: usize,
    results: Vec<Checked>,
}

#[derive(Serialize)]
struct Checked {
    #[serde(flatten)]
    slice: Slice,
    verdict: Option<HashVerdict>,
    /// Why there is no verdict.
    error: Option<String>,
}

/// One record a slice: the stamped one, or else the newest that settled it.
pub fn run(cx: &Context) -> Result<AllVerified> {
    let (project, _) = cx.open()?;
    let mut records: BTreeMap<Slice, Vec<StoredRecord>> =
        project.slices()?.into_iter().map(|slice| (slice, Vec::new())).collect();
    for view in project.store().views()? {
        for (slice, record) in view.all_records()? {
            records.entry(slice).or_default().push(record);
        }
    }
    let mut results = Vec::new();
    for (slice, stored) in records {
        match verdict(&project, &slice, &stored) {
            Ok(None) => {}
            Ok(verdict) => results.push(Checked { slice, verdict, error: None }),
            Err(error) => results.push(Checked {
                slice,
                verdict: None,
                error: Some([vec![error.chain()], error.hints].concat().join("; ")),
            }),
        }
    }
    let with = |verdict| results.iter().filter(|each| each.verdict == Some(verdict)).count();
    let (checked, matched, no_hash) = (results.len(), with(HashVerdict::Match), with(HashVerdict::NoHash));
    Ok(AllVerified { checked, matched, no_hash, failed: checked - matched - no_hash, results })
}

fn verdict(project: &Project, slice: &Slice, stored: &[StoredRecord]) -> Result<Option<HashVerdict>> {
    if let Some(stamp) = project.read(&slice.plan_path())?.and_then(|text| Frontmatter::read(&text).record) {
        return Summary::of(&project.store().stamped(slice, &stamp)?)?.verify().map(Some);
    }
    let summaries = stored.iter().map(Summary::of).collect::<Result<Vec<_>>>()?;
    let newest =
        summaries.iter().filter(|summary| summary.is_settled()).max_by_key(|summary| &summary.completed_at);
    newest.map(Summary::verify).transpose()
}

impl Report for AllVerified {
    fn text(&self, out: &mut Text) {
        for Checked { slice, verdict, error } in &self.results {
            verdict
                .iter()
                .filter(|verdict| **verdict != HashVerdict::Match)
                .for_each(|verdict| out.line(format!("{slice}: {verdict}")));
            error.iter().for_each(|error| out.aside(|out| out.bad(format!("{slice}: FAILURE: {error}"))));
        }
        if self.checked == 0 {
            return out.warn("no slice has a settled record, so nothing was checked");
        }
        out.line(format!(
            "{} checked: {} MATCH, {} NO_HASH, {} failed",
            self.checked, self.matched, self.no_hash, self.failed
        ));
    }

    fn exit(&self) -> Exit {
        if self.failed == 0 { Exit::Success } else { Exit::Failure }
    }
}
