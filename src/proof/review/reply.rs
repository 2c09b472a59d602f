//! Reads a reviewer's text. Whatever is missing or contradictory counts against the work.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::ReviewSubject;
use crate::base::files;
use crate::base::ids::AcId;
use crate::base::redact::redact_prose;
use crate::base::report::{abridged, one_line};
use crate::model::review::{
    CriterionReview, FindingSeverity, ReviewAnswer, ReviewFinding, ReviewKind, TaskVerdict,
};

#[derive(Deserialize)]
struct CriteriaReply {
    verdicts: Vec<CriterionReply>,
}

#[derive(Deserialize)]
struct CriterionReply {
    id: String,
    pass: bool,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
struct TaskReply {
    verdict: TaskVerdict,
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
struct FindingsReply {
    pass: Option<bool>,
    findings: Vec<ReportedFinding>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReportedFinding {
    severity: FindingSeverity,
    message: String,
    file: Option<String>,
    line: Option<i64>,
    suggested_edit: Option<String>,
}

/// Parses a reply. The error says what is wrong with it.
pub fn read(kind: ReviewKind, subject: &ReviewSubject, text: &str) -> Result<ReviewAnswer, String> {
    match kind {
        ReviewKind::Deep => Ok(criteria_answer(subject, &extract_json::<CriteriaReply>(text)?.verdicts)),
        ReviewKind::Task => {
            let TaskReply { verdict, reason } = extract_json(text)?;
            let task = Some((verdict, sanitize(&reason)));
            Ok(ReviewAnswer { pass: verdict != TaskVerdict::Refuse, task, ..ReviewAnswer::default() })
        }
        _ => {
            let FindingsReply { pass, findings: found } = extract_json(text)?;
            let pass = match kind {
                ReviewKind::Code | ReviewKind::Security => true,
                _ => pass.ok_or("missing field `pass`")?,
            };
            let mut findings: Vec<_> = found.into_iter().map(|found| finding(subject, found)).collect();
            findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
            let mut seen = std::collections::BTreeSet::new();
            findings.retain(|finding| seen.insert(finding.id.clone()));
            let pass = pass && findings.iter().all(|finding| finding.severity < kind.threshold());
            Ok(ReviewAnswer { pass, findings, ..ReviewAnswer::default() })
        }
    }
}

/// Extracts the JSON object from a reply. Models without structured output think aloud first, or put the
/// object in a code fence.
fn extract_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let thought = text.trim_start().strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let text = thought.map_or(text, |(_, answer)| answer);
    let braced = text.find('{').zip(text.rfind('}')).and_then(|(start, end)| text.get(start..=end));
    let braced = braced.ok_or_else(|| format!("there is no JSON object in {:?}", abridged(text, 80)))?;
    files::from_json(braced).map_err(|error| abridged(&error.to_string(), 200))
}

fn sanitize(text: &str) -> String {
    abridged(&redact_prose(text), 2000)
}

fn criteria_answer(subject: &ReviewSubject, verdicts: &[CriterionReply]) -> ReviewAnswer {
    let id_of = |verdict: &CriterionReply| verdict.id.rsplit('/').next()?.trim().parse::<AcId>().ok();
    let judged = subject.evidence.iter().map(|&(id, _)| {
        let worst = verdicts.iter().filter(|each| id_of(each) == Some(id)).min_by_key(|each| each.pass);
        let judgement = match worst {
            Some(verdict) => CriterionReview { pass: verdict.pass, reason: sanitize(&verdict.reason) },
            None => CriterionReview { pass: false, reason: "it is missing from the reply".into() },
        };
        (id.to_string(), judgement)
    });
    let criteria: BTreeMap<_, _> = judged.collect();
    ReviewAnswer { pass: criteria.values().all(|judged| judged.pass), criteria, ..ReviewAnswer::default() }
}

fn finding(subject: &ReviewSubject, found: ReportedFinding) -> ReviewFinding {
    let changed = subject.diff.map_or(&[][..], |diff| &diff.files);
    let file = found.file.filter(|file| !file.trim().is_empty()).map(|file| {
        let spellings =
            ["", "./", "a/", "b/"].into_iter().filter_map(|start| file.trim().strip_prefix(start));
        let mut known = spellings.filter_map(|path| changed.iter().find(|each| *each == path));
        known.next().cloned().unwrap_or_else(|| sanitize(&file))
    });
    ReviewFinding {
        line: found.line.and_then(|line| usize::try_from(line).ok()).filter(|line| *line > 0),
        suggested_edit: found.suggested_edit.map(|edit| sanitize(&edit)).filter(|edit| !edit.is_empty()),
        ..ReviewFinding::new(found.severity, file, &abridged(&one_line(&found.message), 2000))
    }
}
