//! Plans: reading, checking and editing a DRAFT.md. Text in, values out.

mod check;
mod coherence;
mod criterion;
pub mod edit;
pub mod external;
mod fields;
mod front;
mod lists;
mod markdown;
mod meaning;
mod outline;
mod scaffold;
pub mod spec;
mod syntax;
mod task;
#[cfg(test)]
mod tests;
mod validate;

use schemars::JsonSchema;
use serde::Serialize;
pub use validate::PlanValidation;

pub use self::coherence::coherence;
pub use self::edit::content;
use self::external::SpecPart;
use self::front::ParsedFrontmatter;
pub use self::meaning::says_the_same;
use self::outline::PlanOutline;
pub use self::scaffold::{for_a_change, from_text, scaffold, with_body, without_blanks};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::ids::{AcId, CriterionRef, Slice, SliceId, TaskId};
use crate::base::name::Name;
use crate::base::report::{list, one_line};
use crate::model::policy::{BoundaryMode, Profile, RedundancyMode, TaskClass, Tier};

choice! {
    /// The frontmatter's `status`, of which only `SETTLED` and `ABANDONED` have an effect.
    PlanStatus {
        Pending = "PENDING",
        Approved = "APPROVED",
        InProgress = "IN_PROGRESS",
        Done = "DONE",
        Settled = "SETTLED",
        Abandoned = "ABANDONED",
    }
}

choice! {
    /// The result that a criterion's tests must have on the code before the work.
    ProofKind { Changes = "changes", Preserves = "preserves" }
}

choice! {
    /// A built-in starting point for a new plan.
    PlanTemplate { Bugfix = "bugfix", Feature = "feature", Refactor = "refactor" }
}

choice! {
    /// The weight of a finding about a plan: only an error makes the plan invalid.
    PlanSeverity { Warning = "warning", Error = "error" }
}

/// The content of a DRAFT.md. Its JSON holds no line numbers.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub id: Option<SliceId>,
    pub title: String,
    pub tier: Tier,
    pub objective: String,
    #[serde(rename = "acceptanceCriteria")]
    pub criteria: Vec<Criterion>,
    pub tasks: Vec<Task>,
    pub boundaries: Vec<String>,
    #[serde(skip)]
    pub front: Frontmatter,
}

/// The frontmatter, apart from `id` and `tier`.
#[derive(Clone, Debug)]
pub struct Frontmatter {
    pub phase: Option<String>,
    pub status: PlanStatus,
    /// The stamp: a full commit id in lower-case hex.
    pub record: Option<String>,
    pub retired: Vec<RetiredCriterion>,
    /// The criteria of other slices that this one ends, with nothing in their place.
    pub retires: Vec<EndedCriterion>,
    /// The path of the other tool's spec that the plan was made from, with `#` and the chosen parts after it.
    pub source_spec: Option<String>,
    /// A digest of that spec's text, which binds an approval to it.
    pub source_digest: Option<String>,
    pub profile: Option<Profile>,
    pub boundary: Option<BoundaryMode>,
    pub redundancy: Option<RedundancyMode>,
    pub required_skills: Vec<String>,
    pub flow: Option<Name>,
    /// The key of the slice's ticket in the project's tracker.
    pub ticket: Option<String>,
    pub id_line: usize,
    pub phase_line: usize,
}

/// A `retired: AC-2 <reason>` line: the criterion's tests may go.
#[derive(Clone, Debug, Serialize)]
pub struct RetiredCriterion {
    pub id: AcId,
    pub reason: String,
}

/// A `retires: 06-01/AC-3 <reason>` line.
#[derive(Clone, Debug, PartialEq)]
pub struct EndedCriterion {
    pub criterion: CriterionRef,
    pub reason: String,
}

/// One acceptance criterion of a plan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Criterion {
    pub id: AcId,
    pub name: String,
    pub given: String,
    pub when: String,
    pub then: String,
    #[serde(skip_serializing_if = "ProofKind::is_default")]
    pub proof: ProofKind,
    /// A shell command that proves the criterion by its exit code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// The tests that the plan links to it by name, which need no token.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<NamedTest>,
    /// The criteria of other slices that it retires and takes the place of.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<CriterionRef>,
    /// The part of another tool's spec that it repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SpecPart>,
    #[serde(skip)]
    pub line: usize,
}

/// The value of a `- test: FILE::NAME` line.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct NamedTest {
    pub file: String,
    /// The test's title, which may have those of its suites before it.
    pub name: String,
}

impl std::str::FromStr for NamedTest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // JavaScript's runners print a test as `file > name`. Prose may hold that sign too, but not after a path.
        let as_printed = text.split_once(" > ").filter(|(file, _)| {
            let file = file.trim();
            file.contains('.') && !file.contains(char::is_whitespace) && !file.contains("::")
        });
        match as_printed
            .or(text.split_once("::"))
            .map(|(file, name)| (lists::path(file.trim()), one_line(name)))
        {
            Some((file, name)) if !file.is_empty() && !name.is_empty() => Ok(Self { file, name }),
            _ => Err(Error::new(
                "`test` takes a file and a test's name, as in `tests/test_price.py::test_cap`",
            )),
        }
    }
}

impl Criterion {
    /// Returns a criterion with no words, which stands for a test of a change that has no plan.
    pub fn unnamed(id: AcId, proof: ProofKind) -> Self {
        let [name, given, when, then] = Default::default();
        let (check, tests, replaces, source, line) = Default::default();
        Self { id, name, given, when, then, proof, check, tests, replaces, source, line }
    }

    /// Returns its clauses as one sentence.
    pub fn words(&self) -> String {
        if self.given.is_empty() && self.when.is_empty() {
            return self.then.clone();
        }
        let clauses = [
            ("Given", &self.given),
            (if self.given.is_empty() { "When" } else { "when" }, &self.when),
            ("then", &self.then),
        ]
        .into_iter();
        list(
            clauses
                .filter(|(_, text)| !text.is_empty())
                .map(|(word, text)| format!("{word} {}", text.trim_end_matches(','))),
        )
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        [&self.name, &self.given, &self.when, &self.then]
            == [&other.name, &other.given, &other.when, &other.then]
    }
}

impl ProofKind {
    fn is_default(&self) -> bool {
        *self == Self::Changes
    }
}

/// One task of a plan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Task {
    pub id: TaskId,
    pub name: String,
    /// Paths or globs relative to the project, with `/` between segments.
    pub files: Vec<String>,
    pub action: String,
    pub verify: String,
    pub done: Vec<AcId>,
    pub depends: Vec<TaskId>,
    #[serde(skip)]
    pub stop: Option<String>,
    #[serde(skip)]
    pub class: Option<TaskClass>,
    #[serde(skip)]
    pub line: usize,
}

impl Task {
    /// The class that the task's size suggests, whatever it declares.
    pub fn computed_class(&self) -> TaskClass {
        match (self.files.len(), self.depends.len()) {
            (4.., _) | (_, 2..) => TaskClass::Complex,
            (..=1, _) => TaskClass::Mechanical,
            _ => TaskClass::Standard,
        }
    }
}

/// One error or warning about a plan's text.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PlanFinding {
    pub severity: PlanSeverity,
    /// The file, where a spec of another tool was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line number, counted from 1.
    pub line: usize,
    pub message: String,
}

impl PlanFinding {
    fn new(severity: PlanSeverity, line: usize, message: impl Into<String>) -> Self {
        Self { severity, file: None, line, message: message.into() }
    }
}

/// A plan as far as it could be read, with its findings in line order.
#[derive(Clone, Debug)]
pub struct ParsedPlan {
    pub plan: Plan,
    pub findings: Vec<PlanFinding>,
}

impl ParsedPlan {
    pub fn errors(&self) -> impl Iterator<Item = &PlanFinding> {
        self.findings.iter().filter(|finding| finding.severity == PlanSeverity::Error)
    }
}

/// Counts the errors that stand in the way of an approval, which drops the optional parts that nobody has filled in.
pub fn errors_to_fix(text: &str) -> usize {
    read(&without_blanks(text, true)).errors().count()
}

/// Reads as much as it can. Whatever it cannot read becomes a finding.
pub fn read(text: &str) -> ParsedPlan {
    let mut findings = PlanFindings::default();
    let source = markdown::source(text);
    let ParsedFrontmatter { id, tier, front, body } = ParsedFrontmatter::read(&source, &mut findings);
    let lines = markdown::lines(&source[body..], &mut findings);
    let outline = PlanOutline::of(&lines, &mut findings);
    let known = task::KnownIds::of(&outline);
    let plan = Plan {
        id,
        title: outline.title().or_else(|| id.map(|id| id.to_string())).unwrap_or_default(),
        tier,
        objective: outline.objective(),
        criteria: outline.criteria.iter().map(|item| criterion::read(item, &mut findings)).collect(),
        tasks: outline.tasks.iter().map(|item| task::read(item, &known, &front, &mut findings)).collect(),
        boundaries: outline.boundaries(),
        front,
    };
    check::leftovers(&source, &lines, &mut findings);
    check::plan(&plan, &outline, &mut findings);
    findings.0.sort_by_key(|finding| finding.line);
    ParsedPlan { plan, findings: findings.0 }
}

/// The findings that are collected while a plan is parsed.
#[derive(Default)]
struct PlanFindings(Vec<PlanFinding>);

impl PlanFindings {
    fn add(&mut self, severity: PlanSeverity, line: usize, message: impl Into<String>) {
        self.0.push(PlanFinding::new(severity, line, message));
    }

    fn error(&mut self, line: usize, message: impl Into<String>) {
        self.add(PlanSeverity::Error, line, message);
    }

    fn warn(&mut self, line: usize, message: impl Into<String>) {
        self.add(PlanSeverity::Warning, line, message);
    }
}

impl Plan {
    /// Lists the criteria of other slices that the plan ends, each with the criterion that replaces it, if one does.
    pub fn ended_criteria(&self) -> impl Iterator<Item = (&CriterionRef, Option<&Criterion>)> {
        let replaced =
            self.criteria.iter().flat_map(|new| new.replaces.iter().map(move |old| (old, Some(new))));
        replaced.chain(self.front.retires.iter().map(|each| (&each.criterion, None)))
    }

    /// The task that a user named. `slice` is for the error's message.
    pub fn find_task(&self, slice: &Slice, typed: &str) -> Result<&Task> {
        let id = typed.parse::<TaskId>().ok();
        self.tasks.iter().find(|task| Some(task.id) == id).ok_or_else(|| {
            Error::bad_input(format!("{slice} has no task `{typed}`")).hint(if self.tasks.is_empty() {
                "its plan has no tasks, so go on to `git cadence settle`, or `git cadence ask QUESTION`"
                    .into()
            } else {
                format!("its tasks are {}", list(self.tasks.iter().map(|task| task.id)))
            })
        })
    }
}
