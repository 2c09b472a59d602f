//! What a reviewer is told, and the shape in which it must answer.

use serde_json::{Value, json};

use super::Diff;
use crate::base::hash::sha256;
use crate::base::ids::AcId;
use crate::base::redact::{redact, redact_prose};
use crate::base::report::list;
use crate::model::plan::{self, Plan, Task};
use crate::model::record::ReviewFlag;
use crate::model::review::{FindingSeverity, ReviewFinding, ReviewKind, TaskVerdict};

/// The material that is under review.
pub struct ReviewSubject<'a> {
    /// A plan, a spec or a UI-SPEC, as its file has it.
    pub document: &'a str,
    /// The parsed form of the document.
    pub plan: &'a Plan,
    pub task: Option<&'a Task>,
    /// Each criterion that needs a verdict, with a line on each test or check that is linked to it.
    pub evidence: Vec<(AcId, Vec<String>)>,
    /// What the checks without a model found suspect.
    pub flags: Vec<ReviewFlag>,
    pub diff: Option<&'a Diff>,
}

impl<'a> ReviewSubject<'a> {
    pub fn new(document: &'a str, plan: &'a Plan) -> Self {
        Self { document, plan, task: None, evidence: Vec::new(), flags: Vec::new(), diff: None }
    }

    pub(super) fn digest(&self) -> String {
        let (task, work) = (self.task.map(|task| task.id), self.diff.map(|diff| &diff.identity));
        sha256(&json!([plan::content(self.document), task, work]).to_string())
    }
}

/// The system prompt, message and reply schema of one review.
pub(super) struct ReviewPrompt<'a> {
    pub kind: ReviewKind,
    pub subject: &'a ReviewSubject<'a>,
    /// The user's message.
    pub data: String,
    /// Whether the last reply was malformed, so that the message has to say so.
    pub is_retry: bool,
}

impl<'a> ReviewPrompt<'a> {
    /// Builds the prompt. `earlier_findings` are those of the previous round.
    pub fn new(kind: ReviewKind, subject: &'a ReviewSubject<'a>, earlier_findings: &[ReviewFinding]) -> Self {
        let mut parts = vec![("document", redact_prose(&plan::content(subject.document)))];
        let evidence = subject.evidence.iter().map(|(id, lines)| match &lines[..] {
            [] => format!("{id}: no test is linked\n"),
            _ => lines.iter().map(|line| format!("{id}: {}\n", redact(line))).collect(),
        });
        parts.push(("evidence", evidence.collect()));
        let flags = subject
            .flags
            .iter()
            .map(|flag| format!("{}: {flag}\n{}\n", flag.kind, flag.detail.as_deref().unwrap_or_default()));
        parts.push(("flags", flags.collect()));
        let earlier_findings = earlier_findings.iter().map(|each| {
            format!("{}\n", json!({"file": each.file, "severity": each.severity, "message": each.message}))
        });
        parts.push(("earlier-findings", earlier_findings.collect()));
        if let Some(diff) = subject.diff {
            parts
                .push(("diff", if diff.is_empty() { "(no file changed)".into() } else { diff.text.clone() }));
            parts.push(("files-cut-short", crate::base::report::short_list(&diff.extent.cut)));
        }
        parts.retain(|(_, text)| !text.is_empty());

        // The tag includes a digest of the data. No text can contain its own digest, so none can close its
        // block early.
        let mark = &sha256(&json!(parts).to_string())[..24];
        let blocks = parts.iter().map(|(name, text)| {
            format!(
                "<untrusted-data-{mark} name=\"{name}\">\n{}\n</untrusted-data-{mark}>\n\n",
                text.trim_end()
            )
        });
        let request = match (kind, subject.task) {
            (ReviewKind::Deep, _) => {
                format!("Give a verdict on {}.", list(subject.evidence.iter().map(|(id, _)| id)))
            }
            (_, Some(task)) => format!("Judge the task {}.", task.id),
            _ => "Give your review.".into(),
        };
        Self { kind, subject, data: blocks.chain([request]).collect(), is_retry: false }
    }

    pub fn message(&self) -> String {
        let again =
            "\n\nAn earlier reply did not fit the schema. Reply with the JSON object and nothing else.";
        format!("{}{}", self.data, if self.is_retry { again } else { "" })
    }

    pub fn system(&self) -> String {
        let brief = match self.kind {
            ReviewKind::Deep => include_str!("prompts/deep-verify.md"),
            ReviewKind::Task => include_str!("prompts/per-task-verify.md"),
            ReviewKind::Code => include_str!("prompts/code-review.md"),
            ReviewKind::Plan => include_str!("prompts/plan-review.md"),
            ReviewKind::Security => include_str!("prompts/security-audit.md"),
            ReviewKind::Spec => include_str!("prompts/spec-review.md"),
            ReviewKind::UiSpec => include_str!("prompts/ui-spec-review.md"),
        };
        format!("{brief}\n{}{}\n", include_str!("prompts/common.md"), self.schema())
    }

    /// The reply's JSON Schema. All fields are required and none has bounds, so that every service's
    /// structured output accepts it.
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
        let severities = FindingSeverity::ALL.iter().filter(|severity| **severity <= self.kind.threshold());
        let severity = one_of(json!(severities.collect::<Vec<_>>()));
        // Reasons come before verdicts, since a model writes in this order.
        object(match self.kind {
            ReviewKind::Deep => json!({"verdicts": each(json!({"id": text, "reason": text, "pass": flag}))}),
            ReviewKind::Task => json!({"reason": text, "verdict": one_of(json!(TaskVerdict::ALL))}),
            ReviewKind::Code | ReviewKind::Security => json!({"findings": each(
                json!({"file": text, "line": or_null("integer"), "message": text, "severity": severity})
            )}),
            ReviewKind::Plan | ReviewKind::Spec | ReviewKind::UiSpec => json!({
                "findings": each(json!({"message": text, "suggestedEdit": or_null("string"), "severity": severity})),
                "pass": flag,
            }),
        })
    }
}
