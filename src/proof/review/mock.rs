//! A few fixed rules in place of a model. They can refuse, but finding nothing is no pass.

use serde_json::{Value, json};

use super::question::ReviewPrompt;
use super::{Reply, ReviewSubject, Reviewer};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::plan::spec;
use crate::model::review::ReviewKind;

/// A reviewer that applies fixed rules, and asks no model.
pub struct MockReviewer;

impl Reviewer for MockReviewer {
    fn ask(&self, ReviewPrompt { kind, subject, .. }: &ReviewPrompt) -> Result<Reply> {
        let reply = match kind {
            ReviewKind::Deep => {
                let verdicts = subject.evidence.iter().map(|(id, tests)| {
                    let reason = if tests.is_empty() { "no test is linked" } else { "a test is linked" };
                    json!({"id": id, "pass": !tests.is_empty(), "reason": reason})
                });
                json!({"verdicts": verdicts.collect::<Value>()})
            }
            ReviewKind::Task => task_verdict(subject),
            ReviewKind::Code => {
                added_line_findings(subject, "high", "a call of console.log was left in", |line| {
                    line.contains("console.log(")
                })
            }
            ReviewKind::Security => {
                added_line_findings(subject, "critical", "a credential is written in the source", |line| {
                    pattern!(r#"(?i)authorization["']?\s*[:=,]\s*["'`]?(?:bearer|basic|token)\s+[\w.~+/=-]{6,}|\beyJ[\w-]+\.[\w-]+\.[\w-]+"#)
                    .is_match(line)
                })
            }
            ReviewKind::Plan => gap_findings(incomplete_criteria(subject)),
            ReviewKind::Spec => {
                gap_findings([incomplete_criteria(subject), spec::gaps(subject.document)].concat())
            }
            ReviewKind::UiSpec => gap_findings(spec::ui_gaps(subject.document)),
        };
        Ok(Reply { text: reply.to_string(), ..Reply::default() })
    }
}

fn task_verdict(subject: &ReviewSubject) -> Value {
    let (verdict, reason) = match subject.diff {
        _ if subject.task.is_some_and(|task| task.files.is_empty()) => {
            ("refuse", "the task declares no files")
        }
        Some(diff) if !diff.is_empty() => ("pass", "files have changed"),
        _ => ("concerns", "no file has changed"),
    };
    json!({"verdict": verdict, "reason": reason})
}

fn added_line_findings(
    subject: &ReviewSubject,
    severity: &str,
    message: &str,
    offends: fn(&str) -> bool,
) -> Value {
    let lines = subject.diff.into_iter().flat_map(|diff| &diff.added).filter(|added| offends(&added.text));
    let findings = lines.map(
        |added| json!({"file": added.file, "line": added.line, "severity": severity, "message": message}),
    );
    json!({"findings": findings.collect::<Value>()})
}

fn incomplete_criteria(subject: &ReviewSubject) -> Vec<String> {
    let criteria = subject.plan.criteria.iter();
    let partial =
        criteria.filter(|each| [&each.given, &each.when, &each.then].iter().any(|text| text.is_empty()));
    partial.map(|each| format!("{} lacks a Given, a When or a Then", each.id)).collect()
}

fn gap_findings(gaps: Vec<String>) -> Value {
    let findings = gaps.iter().map(|message| json!({"severity": "high", "message": message}));
    json!({"pass": gaps.is_empty(), "findings": findings.collect::<Value>()})
}
