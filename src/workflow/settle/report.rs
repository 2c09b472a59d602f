//! The report of a settle.

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger::landing::MovedRecommendation;
use crate::base::error::{Exit, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, Tone, count};
use crate::model::project::Project;
use crate::model::record::summary::{AcResult, AssuranceLevel};
use crate::model::record::{Base, Bypass, CriterionProof, Record, ReviewFlag, TestResult, Verdict};
use crate::model::review::ReviewRound;
use crate::model::ruling::{GateStatus, Ruling, any_refuses};
use crate::proof::gates::Facts;
use crate::storage::git::Oid;
use crate::storage::store::{AttachedSignatures, Attachment};
use crate::team::githooks;
use crate::workflow::{reviews, ruling_text};

/// What a settle found, and the record that it wrote.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settlement {
    pub ok: bool,
    verdict: Verdict,
    /// What a person should look at.
    flags: Vec<ReviewFlag>,
    #[serde(flatten)]
    slice: Slice,
    /// The record. A refused attempt has one too, unless it was stopped before it began.
    record: Option<Oid>,
    /// The file beside the plan that holds the record too.
    attached: Option<String>,
    /// The file beside the plan that holds its signatures.
    #[serde(skip_serializing_if = "Option::is_none")]
    attached_signatures: Option<String>,
    base: Option<Base>,
    ac_results: Vec<AcResult>,
    criteria: Vec<CriterionProof>,
    assurance: Option<AssuranceLevel>,
    pub gates: Vec<Ruling>,
    reviews: Vec<ReviewRound>,
    bypasses: Vec<Bypass>,
    traces: Vec<ReviewFlag>,
    pub(super) recommendations: Vec<MovedRecommendation>,
    notices: Vec<String>,
    /// Whether there is a remote, and no hook to publish the record there.
    #[serde(skip)]
    needs_sync: bool,
    #[serde(skip)]
    pub(super) is_strict: bool,
}

impl Settlement {
    pub(super) fn new(
        slice: &Slice,
        facts: &Facts,
        record: Option<Record>,
        gates: Vec<Ruling>,
        mut notices: Vec<String>,
    ) -> Self {
        if facts.suite().is_some_and(|run| run.exited_zero() && run.log.runners.is_empty()) {
            notices.push(
                "the runner gave no result for each test, so only the suite's exit code is known; have it write JUnit XML or TAP, \
                 and name the files in verification.testReports; one that this run did not write is not read"
                    .into(),
            );
        }
        let (id, summary, proof) =
            record.map(|record| (Some(record.id), record.summary, record.proof)).unwrap_or_default();
        let verdict = proof.as_ref().and_then(|proof| proof.verdict).unwrap_or(Verdict::Fail);
        let (base, criteria, bypasses, traces, flags) = proof
            .map(|proof| {
                (proof.work.map(|work| work.base), proof.criteria, proof.bypasses, proof.traces, proof.flags)
            })
            .unwrap_or_default();
        Self {
            ok: !any_refuses(&gates),
            verdict,
            flags,
            slice: slice.clone(),
            record: id,
            attached: None,
            attached_signatures: None,
            base,
            ac_results: summary.ac_results,
            assurance: summary.assurance.map(|assurance| assurance.overall),
            criteria,
            gates,
            reviews: facts.reviews.rounds.values().cloned().collect(),
            bypasses,
            traces,
            recommendations: Vec::new(),
            notices,
            needs_sync: false,
            is_strict: false,
        }
    }

    /// Notes how the record will reach other clones.
    pub(super) fn note_how_it_travels(&mut self, project: &Project) -> Result<()> {
        let path = Attachment::path(&self.slice);
        if self.ok && project.root.join(&path).exists() {
            if project.repo.ignores(&project.in_repo(&path))? {
                self.notices
                    .push(format!("git ignores the attached record; add it with `git add --force {path}`"));
            }
            self.attached = Some(path);
            self.attached_signatures =
                Some(AttachedSignatures::path(&self.slice)).filter(|path| project.root.join(path).exists());
        }
        self.needs_sync = self.attached.is_none()
            && !project.repo.remotes().is_empty()
            && !githooks::were_installed(&project.repo);
        Ok(())
    }

    fn refusal(&self, out: &mut Text) {
        let problems = self.gates.iter().flat_map(Ruling::obstacles).count();
        out.bad(format!(
            "Settle refused {}: {}. The verdict is fail.",
            self.slice,
            count(problems, "problem")
        ));
        ruling_text::refusals(out, &self.gates);
        out.line("");
        if let Some(base) = &self.base
            && self.criteria.iter().any(|each| each.baseline.is_some())
        {
            out.line(format!("The base is {base}."));
        }
        let kept = self.record.map(|record| format!(" The attempt is recorded as {}.", record.short()));
        out.line(format!("The loop stays in BUILD.{}", kept.unwrap_or_default()));
        out.line("If it cannot be done as planned, say so with `git cadence ask QUESTION`, or for one task with `git cadence block TASK --notes WHY`.");
    }
}

impl Report for Settlement {
    fn text(&self, out: &mut Text) {
        for notice in &self.notices {
            out.warn(notice);
        }
        if !self.ok {
            return out.aside(|out| self.refusal(out));
        }
        // The flags below tell of each bypass, with who asked for it and why.
        ruling_text::caveats(out, self.gates.iter().filter(|ruling| ruling.status != GateStatus::Bypassed));
        out.toned(
            self.verdict.tone(),
            format!("Settled {}. The verdict is {}.", self.slice, self.verdict.with_count(self.flags.len())),
        );
        let criteria = || self.ac_results.iter().zip(&self.criteria);
        let plain = criteria().filter(|(result, _)| result.pass && result.note.is_none());
        let baselines = plain.filter_map(|(_, each)| Some((each.id, each.baseline.as_ref()?)));
        let preserved = ruling_text::preserved_together(baselines, &self.flags);
        if !preserved.is_empty() {
            out.line(format!(
                "  {} REVIEW  preserved: their tests pass with the work and without it",
                ruling_text::ranges(&preserved)
            ));
        }
        for (result, criterion) in criteria().filter(|(_, each)| !preserved.contains(&each.id)) {
            let verdict =
                Verdict::of(!result.pass, self.flags.iter().any(|flag| flag.criterion == Some(criterion.id)));
            let (tone, word) =
                (if result.pass { Tone::Plain } else { Tone::Bad }, verdict.as_str().to_uppercase());
            let mut parts: Vec<_> = result.evidence.iter().map(ToString::to_string).collect();
            let passed = criterion
                .tests
                .iter()
                .filter(|test| test.counts && test.result == TestResult::Passed)
                .count();
            if passed > 0 {
                parts.push(format!("{} passed", count(passed, "test")));
            }
            parts.extend(criterion.check.iter().map(|check| format!("its check {}", check.ending)));
            parts.extend(result.note.iter().map(|note| format!("note: {note}")));
            out.toned(tone, format!("  {:<5} {word}  {}", result.id, parts.join(", ")));
            ruling_text::proof(
                out,
                criterion.baseline.as_ref(),
                criterion.wrong_answer.as_ref(),
                &self.flags,
            );
        }
        ruling_text::unpinned(
            out,
            self.criteria.iter().filter_map(|criterion| criterion.wrong_answer.as_ref()),
        );
        reviews::passes(out, &self.reviews);
        ruling_text::flags(out, &self.flags);
        for note in self.traces.iter().filter(|trace| trace.is_note) {
            out.toned(Tone::Faint, format!("  noted for the reviewer: {note}"));
        }
        if let (Some(record), Some(base)) = (self.record, &self.base) {
            out.line(format!("Record {}. The base is {base}.", record.short()));
        }
        if self.ac_results.iter().any(|result| !result.pass) {
            out.line("The pull-request check fails a record that holds a failed criterion; `git cadence draft reopen` takes the slice up again.");
        }
        for moved in &self.recommendations {
            out.line(moved);
        }
        let attached = String::from_iter(
            self.attached.iter().chain(&self.attached_signatures).map(|path| format!(" and {path}")),
        );
        out.line(format!("Next: commit {}{attached} with the code.", self.slice.plan_path()));
        if self.needs_sync {
            out.line("A push does not carry the record, so publish it with `git cadence sync`.");
        }
    }

    fn exit(&self) -> Exit {
        // A slice that settles with a criterion failed by hand has always exited 0.
        if self.ok && (!self.is_strict || self.verdict == Verdict::Pass) {
            Exit::Success
        } else {
            Exit::Failure
        }
    }
}
