//! What a reviewer is told, and the shape in which it must answer.

use serde_json::{Value, json};

use super::Diff;
use crate::base::hash::sha256;
use crate::base::ids::AcId;
use crate::base::redact::{redact, redact_prose};
use crate::base::report::list;
use crate::model::plan::{self, Plan, Task};
use crate::model::review::{Finding, Seat, Severity, TaskVerdict};

/// What is under review.
pub struct Subject<'a> {
    /// A plan, a spec or a UI-SPEC, as its file has it.
    pub document: &'a str,
    /// The same, read.
    pub plan: &'a Plan,
    pub task: Option<&'a Task>,
    /// Each criterion that needs a verdict, with a line on each test or check that is linked to it.
    pub evidence: Vec<(AcId, Vec<String>)>,
    pub diff: Option<&'a Diff>,
}

impl<'a> Subject<'a> {
    pub fn new(document: &'a str, plan: &'a Plan) -> Self {
        Self { document, plan, task: None, evidence: Vec::new(), diff: None }
    }

    pub(super) fn digest(&self) -> String {
        let (task, work) = (self.task.map(|task| task.id), self.diff.map(|diff| &diff.identity));
        sha256(&json!([plan::content(self.document), task, work]).to_string())
    }
}

pub(super) struct Question<'a> {
    pub seat: Seat,
    pub subject: &'a Subject<'a>,
    /// The user's message.
    pub data: String,
    /// The last reply was malformed.
    pub is_repeated: bool,
}

impl<'a> Question<'a> {
    /// `standing` are the findings of the round before.
    pub fn new(seat: Seat, subject: &'a Subject<'a>, standing: &[Finding]) -> Self {
        let mut parts = vec![("document", redact_prose(&plan::content(subject.document)))];
        let evidence = subject.evidence.iter().map(|(id, lines)| match &lines[..] {
            [] => format!("{id}: no test is linked\n"),
            _ => lines.iter().map(|line| format!("{id}: {}\n", redact(line))).collect(),
        });
        parts.push(("evidence", evidence.collect()));
        let standing = standing.iter().map(|each| {
            format!("{}\n", json!({"file": each.file, "severity": each.severity, "message": each.message}))
        });
        parts.push(("earlier-findings", standing.collect()));
        if let Some(diff) = subject.diff {
            parts
                .push(("diff", if diff.is_empty() { "(no file changed)".into() } else { diff.text.clone() }));
            parts.push(("files-cut-short", crate::base::report::short_list(&diff.extent.cut)));
        }
        parts.retain(|(_, text)| !text.is_empty());

        // No text can hold its own digest, so none can close its block.
        let mark = &sha256(&json!(parts).to_string())[..24];
        let blocks = parts.iter().map(|(name, text)| {
            format!(
                "<untrusted-data-{mark} name=\"{name}\">\n{}\n</untrusted-data-{mark}>\n\n",
                text.trim_end()
            )
        });
        let request = match (seat, subject.task) {
            (Seat::Deep, _) => {
                format!("Give a verdict on {}.", list(subject.evidence.iter().map(|(id, _)| id)))
            }
            (_, Some(task)) => format!("Judge the task {}.", task.id),
            _ => "Give your review.".into(),
        };
        Self { seat, subject, data: blocks.chain([request]).collect(), is_repeated: false }
    }

    pub fn message(&self) -> String {
        let again =
            "\n\nAn earlier reply did not fit the schema. Reply with the JSON object and nothing else.";
        format!("{}{}", self.data, if self.is_repeated { again } else { "" })
    }

    pub fn system(&self) -> String {
        let brief = match self.seat {
            Seat::Deep => include_str!("prompts/deep-verify.md"),
            Seat::Task => include_str!("prompts/per-task-verify.md"),
            Seat::Code => include_str!("prompts/code-review.md"),
            Seat::Plan => include_str!("prompts/plan-review.md"),
            Seat::Security => include_str!("prompts/security-audit.md"),
            Seat::Spec => include_str!("prompts/spec-review.md"),
            Seat::UiSpec => include_str!("prompts/ui-spec-review.md"),
        };
        format!("{brief}\n{}{}\n", include_str!("prompts/common.md"), self.schema())
    }

    /// Within what every service's structured output takes: all fields required, and no bounds.
    pub fn schema(&self) -> Value {
        let object = |properties: Value| {
            let required =
                Vec::from_iter(properties.as_object().into_iter().flat_map(|map| map.keys().cloned()));
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
        };
        let each = |properties| json!({"type": "array", "items": object(properties)});
        let one_of = |values: Value| json!({"type": "string", "enum": values});
        let or_null = |kind| json!({"anyOf": [{"type": kind}, {"type": "null"}]});
        let (text, flag) = (json!({"type": "string"}), json!({"type": "boolean"}));
        let severities = Severity::ALL.iter().filter(|severity| **severity <= self.seat.threshold());
        let severity = one_of(json!(severities.collect::<Vec<_>>()));
        // Reasons come before verdicts, since a model writes in this order.
        object(match self.seat {
            Seat::Deep => json!({"verdicts": each(json!({"id": text, "reason": text, "pass": flag}))}),
            Seat::Task => json!({"reason": text, "verdict": one_of(json!(TaskVerdict::ALL))}),
            Seat::Code | Seat::Security => json!({"findings": each(
                json!({"file": text, "line": or_null("integer"), "message": text, "severity": severity})
            )}),
            Seat::Plan | Seat::Spec | Seat::UiSpec => json!({
                "findings": each(json!({"message": text, "suggestedEdit": or_null("string"), "severity": severity})),
                "pass": flag,
            }),
        })
    }
}
