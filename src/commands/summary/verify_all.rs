use std::collections::BTreeMap;

use serde::Serialize;

use crate::commands::Context;
use crate::error::{Error, Exit, Result};
use crate::ids::Slice;
use crate::legacy;
use crate::plan::Frontmatter;
use crate::project::Project;
use crate::record::{HashVerdict, SUMMARY, Summary};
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
    #[serde(skip)]
    unfetched: Option<String>,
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
    let unimported = legacy::unimported(&project)?;
    legacy::notice_of(&unimported).iter().for_each(|notice| cx.console.warn(notice));
    let waiting = unimported.iter().filter_map(|path| legacy::records::split(path));
    let waiting: Vec<_> = waiting.filter(|(_, name)| *name == SUMMARY).map(|(slice, _)| slice).collect();
    for slice in &waiting {
        records.entry(slice.clone()).or_default();
    }
    let mut results = Vec::new();
    for (slice, stored) in records {
        let found = match waiting.contains(&slice) {
            true => Err(Error::new("its summary is not imported")),
            false => verdict(&project, &slice, &stored),
        };
        match found {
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
    let unfetched = project.store().unfetched()?;
    Ok(AllVerified { checked, matched, no_hash, failed: checked - matched - no_hash, results, unfetched })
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
            out.warn("no slice has a settled record, so nothing was checked");
            return self.unfetched.iter().for_each(|hint| out.warn(hint));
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
