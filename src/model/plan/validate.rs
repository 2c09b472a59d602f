//! What makes a plan valid, for `draft check`, approve and settle alike.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::error::{Error, Exit, Result};
use crate::base::globs::Globs;
use crate::base::ids::Slice;
use crate::base::redact;
use crate::base::report::{Report, Text, count};
use crate::model::plan::external::{ExternalSpec, SpecFormat};
use crate::model::plan::{self, ParsedPlan, Plan, PlanFinding, PlanSeverity};
use crate::model::policy::Tier;
use crate::model::project::{DIR, Project};
use crate::model::retirement;

/// The result of checking a plan: its content and its findings.
#[derive(Serialize, JsonSchema)]
pub struct PlanValidation {
    ok: bool,
    /// Whether the plan is valid, and none of its warnings is one for which a settle will refuse it.
    #[serde(rename = "canSettle")]
    can_settle: bool,
    pub plan: Plan,
    pub findings: Vec<PlanFinding>,
    /// The tool whose spec was read, if it was not a plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<SpecFormat>,
    #[serde(skip)]
    path: String,
    #[serde(skip)]
    exit: Exit,
}

impl PlanValidation {
    pub fn of_slice(project: &Project, slice: &Slice, text: &str) -> Result<Self> {
        Self::new(slice.plan_path(), text, Some(&project.root), Some(slice))
    }

    pub fn new(path: String, text: &str, root: Option<&Path>, slice: Option<&Slice>) -> Result<Self> {
        let ParsedPlan { plan, mut findings } = plan::read(&plan::without_blanks(text, true));
        findings.extend(slice.into_iter().flat_map(|slice| path_mismatches(&plan, slice)));
        for task in &plan.tasks {
            let invalid = Globs::new(&task.files).err();
            findings.extend(invalid.map(|error| PlanFinding {
                severity: PlanSeverity::Error,
                file: None,
                line: task.line,
                message: error.chain(),
            }));
            let is_folder =
                |file: &&String| !file.ends_with('/') && root.is_some_and(|root| root.join(file).is_dir());
            findings.extend(task.files.iter().filter(is_folder).map(|folder| PlanFinding {
                severity: PlanSeverity::Warning,
                file: None,
                line: task.line,
                message: format!("`{folder}` is a folder, and covers no file in it: write `{folder}/**`"),
            }));
        }
        findings.extend(redact::secrets(text).into_iter().map(|(line, _)| PlanFinding {
            severity: PlanSeverity::Warning,
file: None,
            line,
            message: "this looks like a secret, and the store keeps an approved plan word for word: take it out".into(),
        }));
        let unreadable = findings.iter().any(|finding| finding.severity == PlanSeverity::Error);
        let rules =
            root.map(|root| Project::read_source(root, &format!("{DIR}/PROJECT.md"))).transpose()?.flatten();
        let forbidden = plan::coherence(&plan, &rules.unwrap_or_default());
        let exit = if unreadable {
            Exit::Failure
        } else if forbidden.is_empty() {
            Exit::Success
        } else {
            Exit::BadInput
        };
        findings.extend(forbidden);
        findings.sort_by_key(|finding| finding.line);
        let is_worked_on = |id| plan.tasks.is_empty() || plan.tasks.iter().any(|task| task.done.contains(id));
        let can_be_verified =
            plan.tier == Tier::QuickFix || plan.tasks.iter().all(|task| !task.verify.is_empty());
        let ok = exit == Exit::Success;
        let can_settle =
            ok && can_be_verified && plan.criteria.iter().all(|criterion| is_worked_on(&criterion.id));
        Ok(Self { ok, can_settle, plan, findings, format: None, path, exit })
    }

    /// Adds an error for each criterion that the plan ends and that an approval could not find. A settled plan's record
    /// says which were meant.
    pub fn with_ends_checked(mut self, project: &Project, slice: &Slice) -> Result<Self> {
        if self.plan.front.record.is_some() {
            return Ok(self);
        }
        for end in retirement::resolve_each(project, slice, &self.plan)?.into_iter().filter_map(Result::err) {
            let message = format!("{}; {}", end.message, end.remedy);
            self.findings.push(PlanFinding {
                severity: PlanSeverity::Error,
                file: None,
                line: end.line,
                message,
            });
            (self.ok, self.can_settle, self.exit) = (false, false, Exit::Failure);
        }
        self.findings.sort_by_key(|finding| finding.line);
        Ok(self)
    }

    /// Checks another tool's spec, and gives the plan that would be made of it.
    pub fn of_external(path: String, spec: &ExternalSpec) -> Self {
        let (plan, findings) = (spec.as_plan(), spec.findings.clone());
        let ok = findings.iter().all(|finding| finding.severity != PlanSeverity::Error);
        let exit = if ok { Exit::Success } else { Exit::Failure };
        Self { ok, can_settle: ok, plan, findings, format: Some(spec.format), path, exit }
    }

    /// Turns a plan with errors into an error that lists them all.
    pub fn valid(self) -> Result<Self> {
        if self.ok {
            return Ok(self);
        }
        let errors: Vec<_> = self.shown(PlanSeverity::Error).collect();
        let message = format!("the plan has {}\n  {}", count(errors.len(), "error"), errors.join("\n  "));
        Err(Error::new(message).hint("fix them in the plan, and run this command again").exit(self.exit))
    }

    pub fn shown(&self, severity: PlanSeverity) -> impl Iterator<Item = String> {
        let findings = self.findings.iter().filter(move |finding| finding.severity == severity);
        findings.map(|finding| {
            format!("{}:{}: {}", finding.file.as_ref().unwrap_or(&self.path), finding.line, finding.message)
        })
    }
}

/// Finds where the frontmatter disagrees with the plan's path. Tokens use the id, so a wrong id is an error.
fn path_mismatches(plan: &Plan, slice: &Slice) -> Vec<PlanFinding> {
    let id = plan.id.filter(|id| *id != slice.id).map(|id| PlanFinding {
        severity: PlanSeverity::Error,
        file: None,
        line: plan.front.id_line,
        message: format!("the id is {id}, and the file's name says {0}; write `id: {0}`", slice.id),
    });
    let phase = plan.front.phase.as_ref().filter(|phase| **phase != slice.phase.to_string()).map(|phase| {
        PlanFinding {
            severity: PlanSeverity::Warning,
            file: None,
            line: plan.front.phase_line,
            message: format!("the phase is {phase}, and the folder is {0}; write `phase: {0}`", slice.phase),
        }
    });
    id.into_iter().chain(phase).collect()
}

impl Report for PlanValidation {
    fn text(&self, out: &mut Text) {
        for line in self.shown(PlanSeverity::Warning) {
            out.warn(line);
        }
        out.aside(|out| {
            for line in self.shown(PlanSeverity::Error) {
                out.bad(format!("error: {line}"));
            }
        });
        if self.ok && !self.can_settle {
            out.bad("The plan can be approved, but it cannot settle until you fix what the warnings say a settle refuses.");
        } else if self.ok {
            let criteria = self.plan.criteria.len();
            let noun = if criteria == 1 { "criterion" } else { "criteria" };
            out.good(format!("coherence: OK ({criteria} {noun}, {})", count(self.plan.tasks.len(), "task")));
            if let Some(format) = self.format {
                let path = shlex::try_quote(&self.path).unwrap_or_default();
                out.line(format!(
                    "It was read as {}. `git cadence draft new --from {path}` makes a slice of it.",
                    format.words()
                ));
            }
        }
    }

    fn exit(&self) -> Exit {
        self.exit
    }
}
