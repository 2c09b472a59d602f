//! The report of the pull-request check.

use schemars::JsonSchema;
use serde::Serialize;

use super::{CheckFormat, markup};
use crate::base::error::Exit;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, count};
use crate::model::ruling::Problem;
use crate::proof::run::CommandRun;
use crate::workflow::assess::settled::SliceResult;
use crate::workflow::ruling_text;

/// What the pull-request check found.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CheckReport {
    pub ok: bool,
    mode: &'static str,
    pub results: Vec<SliceResult>,
    /// Slices that landed under CADENCE 1.65, and whose plans the change only stamps.
    pub imported: Vec<Slice>,
    /// The run of the test command, unless none was wanted or needed.
    pub test_run: Option<TestRun>,
    /// The problems that belong to no one slice.
    pub problems: Vec<Problem>,
    pub config_changes: Vec<String>,
    pub notices: Vec<String>,
    #[serde(skip)]
    format: CheckFormat,
    /// The project's folder, since annotations name files from the repository's top.
    #[serde(skip)]
    pub prefix: String,
}

/// How the one run of the test command went.
#[derive(Serialize, JsonSchema)]
pub struct TestRun {
    ran: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    passed: Option<bool>,
    #[serde(skip)]
    exit_code_only: bool,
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

    /// A slice gets two results, which are merged, only if its plan is withdrawn and its tests are touched.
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

    /// Returns what holds for the change as a whole.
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
            for remark in remarks {
                out.line(format!("  {}", remark.replace('\n', " ")));
            }
        }
        for remark in self.remarks() {
            out.line(remark);
        }
        ruling_text::problems(out, self.problems.iter());
        for notice in self.config_changes.iter().chain(&self.notices) {
            out.line(format!("note: {notice}"));
        }
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
