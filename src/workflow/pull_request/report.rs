use std::ops::Not;

use schemars::JsonSchema;
use serde::Serialize;

use super::{CheckFormat, markup};
use crate::base::choice::choice;
use crate::base::error::Exit;
use crate::base::ids::{AcId, Slice};
use crate::base::report::{Report, Text, count, short_list};
use crate::model::policy::Evidence;
use crate::model::record::{Baseline, Bypass};
use crate::model::ruling::{Problem, Ruling};
use crate::proof::run::CommandRun;
use crate::storage::git::Oid;
use crate::workflow::ruling_text;

choice! { SliceState { Settled = "settled", Unsettled = "unsettled", Abandoned = "abandoned", Deleted = "deleted" } }

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckReport {
    pub ok: bool,
    mode: &'static str,
    pub results: Vec<SliceResult>,
    /// Slices that landed under CADENCE 1.65, and whose plans the change only stamps.
    pub imported: Vec<Slice>,
    /// `None` when no run was wanted or needed.
    pub test_run: Option<TestRun>,
    /// Those that belong to no one slice.
    pub problems: Vec<Problem>,
    pub config_changes: Vec<String>,
    pub notices: Vec<String>,
    #[serde(skip)]
    format: CheckFormat,
    /// Annotations name files from the repository's top.
    #[serde(skip)]
    pub prefix: String,
}

#[derive(Serialize, JsonSchema)]
pub struct TestRun {
    ran: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    passed: Option<bool>,
    #[serde(skip)]
    exit_code_only: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SliceResult {
    pub phase: String,
    pub id: String,
    pub state: SliceState,
    /// It landed before this change.
    pub earlier: bool,
    pub record: Option<Oid>,
    pub per_ac: Vec<CriterionResult>,
    pub drift_count: usize,
    /// Its coverage cannot be judged, and `note` says why.
    #[serde(skip_serializing_if = "<&bool>::not")]
    pub indeterminate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    pub problems: Vec<Problem>,
    pub bypasses: Vec<Bypass>,
    /// The project's own gates, as they ran here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<Ruling>,
    pub for_review: Vec<String>,
    pub notices: Vec<String>,
    pub tested_tree_checked_out: Option<bool>,
    pub changed_since_settle: Vec<String>,
    pub reviews_stale: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CriterionResult {
    pub id: AcId,
    pub name: String,
    pub recorded_pass: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_evidence: Option<Evidence>,
    pub currently_covered: bool,
    pub drift: bool,
    /// It was not judged: failed, retired, or in need of a run.
    #[serde(skip_serializing_if = "<&bool>::not")]
    pub indeterminate: bool,
    pub proved_by: Vec<String>,
    pub baseline: Option<Baseline>,
    /// Otherwise `baseline` is what the record says.
    pub baseline_run_again: bool,
}

impl CheckReport {
    pub(super) fn new(changed: bool, format: CheckFormat, prefix: String) -> Self {
        let mode = if changed { "changed" } else { "single" };
        Self {
            ok: true,
            mode,
            results: Vec::new(),
            imported: Vec::new(),
            test_run: None,
            problems: Vec::new(),
            config_changes: Vec::new(),
            notices: Vec::new(),
            format,
            prefix,
        }
    }

    /// A slice is heard of twice only if its plan is withdrawn and its tests are touched.
    pub(super) fn add(&mut self, mut result: SliceResult) {
        let name = result.name();
        if let Some(withdrawn) = self.results.extract_if(.., |each| each.name() == name).next() {
            result.state = withdrawn.state;
            result.notices.extend(withdrawn.notices);
            for problem in &mut result.problems {
                problem.remedy =
                    format!("revert its code too, or keep its plan as it was and {}", problem.remedy);
            }
        }
        self.results.push(result);
    }

    pub(super) fn finish(mut self) -> Self {
        self.results.sort_by_key(SliceResult::name);
        self.ok = self.problems.is_empty() && self.results.iter().all(|result| result.problems.is_empty());
        self
    }

    /// What holds for the change as a whole.
    pub(super) fn remarks(&self) -> impl Iterator<Item = String> {
        let imported = (!self.imported.is_empty()).then(|| {
            let plans = count(self.imported.len(), "plan");
            format!("imported: {plans} that CADENCE 1.65 settled before this change, taken as history")
        });
        let empty = (self.results.is_empty() && imported.is_none() && self.test_run.is_none()).then(|| {
            "nothing to verify: no plan, and no test of a settled slice, has changed, so no test was run"
                .to_owned()
        });
        let run = self.test_run.as_ref().map(|run| match run.passed {
            None => "test command: none is set, so no test was run",
            Some(false) => "test command: FAILED",
            Some(true) if run.exit_code_only => "test command: passed, and only its exit code is known",
            Some(true) => "test command: passed",
        });
        empty.into_iter().chain(imported).chain(run.map(str::to_owned))
    }
}

impl TestRun {
    pub(super) fn of(run: Option<&CommandRun>) -> Self {
        Self {
            ran: run.is_some(),
            passed: run.map(|run| !run.failed()),
            exit_code_only: run.is_some_and(|run| run.log.runners.is_empty()),
        }
    }
}

impl SliceResult {
    /// `name` is `<phase>/<id>`, as a path spelt it.
    pub(super) fn named(name: &str, state: SliceState) -> Self {
        let (phase, id) = name.rsplit_once('/').unwrap_or(("", name));
        Self {
            phase: phase.into(),
            id: id.into(),
            state,
            earlier: false,
            record: None,
            per_ac: Vec::new(),
            drift_count: 0,
            indeterminate: false,
            note: None,
            problems: Vec::new(),
            bypasses: Vec::new(),
            gates: Vec::new(),
            for_review: Vec::new(),
            notices: Vec::new(),
            tested_tree_checked_out: None,
            changed_since_settle: Vec::new(),
            reviews_stale: false,
        }
    }

    pub(super) fn name(&self) -> String {
        format!("{}/{}", self.phase, self.id)
    }

    pub(super) fn headline(&self) -> String {
        let verdict = match (self.state, self.drift_count) {
            (SliceState::Deleted, _) => "its plan is deleted".to_owned(),
            (SliceState::Abandoned, _) => "abandoned".to_owned(),
            (SliceState::Unsettled, _) => "not settled".to_owned(),
            (SliceState::Settled, 0) if self.problems.is_empty() && self.indeterminate => {
                "coverage NOT VERIFIED".to_owned()
            }
            (SliceState::Settled, 0) if self.problems.is_empty() => "no drift".to_owned(),
            (SliceState::Settled, 0) => "FAILED".to_owned(),
            (SliceState::Settled, drifted) => format!("{drifted} AC(s) drifted"),
        };
        format!("{}: {verdict}", self.name())
    }

    /// All that is no failure, and still worth a reviewer's eye.
    pub(super) fn remarks(&self) -> Vec<String> {
        let bypasses = self.bypasses.iter().map(|bypass| format!("bypass: {bypass}"));
        let earlier = self.earlier.then(|| {
            "it settled earlier, and this change touches its tests, how they run, or its plan".to_owned()
        });
        let stale = self.reviews_stale.then(|| {
            format!(
                "changed since it settled, so its reviews are stale: {}",
                short_list(&self.changed_since_settle)
            )
        });
        earlier
            .into_iter()
            .chain(self.note.map(str::to_owned))
            .chain(bypasses)
            .chain(self.for_review.iter().chain(&self.notices).cloned())
            .chain(stale)
            .collect()
    }

    pub(super) fn tree_remark(&self) -> Option<&'static str> {
        self.tested_tree_checked_out.map(|same| {
            if same {
                "the tested tree is the one checked out"
            } else if self.changed_since_settle.is_empty() {
                "the tested tree is not the one checked out, though the slice's own files are as it settled them"
            } else {
                "the tested tree is not the one checked out"
            }
        })
    }
}

impl Report for CheckReport {
    fn text(&self, out: &mut Text) {
        match self.format {
            CheckFormat::Markdown => return markup::markdown(self, out),
            CheckFormat::Github => return markup::github(self, out),
            CheckFormat::Text | CheckFormat::Json => {}
        }
        for result in &self.results {
            if result.problems.is_empty() {
                out.good(result.headline())
            } else {
                out.bad(result.headline())
            }
            ruling_text::problems(out, result.problems.iter());
            let tried = result.per_ac.iter().filter(|each| each.baseline_run_again && !each.drift);
            let tried = tried.filter_map(|each| Some(format!("{} {}", each.id, each.baseline.as_ref()?)));
            let remarks = tried.chain(result.remarks()).chain(result.tree_remark().map(str::to_owned));
            remarks.for_each(|remark| out.line(format!("  {}", remark.replace('\n', " "))));
        }
        self.remarks().for_each(|remark| out.line(remark));
        ruling_text::problems(out, self.problems.iter());
        self.config_changes
            .iter()
            .chain(&self.notices)
            .for_each(|notice| out.line(format!("note: {notice}")));
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
