//! The specs of other tools: Spec Kit, OpenSpec, Kiro, Gherkin and OpenAPI.
//!
//! Such a spec is never written to. A plan copies its criteria and tasks, and keeps its path and a digest of its text.

mod as_plan;
mod blocks;
mod files;
pub mod gherkin;
mod kiro;
mod mentions;
mod open_api;
mod open_spec;
mod spec_kit;
mod tasks;
#[cfg(test)]
mod tests;

use std::fmt;
use std::str::FromStr;

pub use self::as_plan::LandedPart;
use self::blocks::SpecDocument;
pub use self::files::{is_spec_file, living_spec_of, split_selection};
pub use self::mentions::{SpecMention, mentions, title_key};
pub use self::open_api::may_describe_an_api;
use super::{Criterion, PlanFinding, PlanSeverity, ProofKind};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::hash::sha256;
use crate::base::ids::{AcId, serde_as_text};
use crate::base::report::{one_line, short_list};

choice! {
    /// A tool whose specs can be read.
    SpecFormat { SpecKit = "spec-kit", OpenSpec = "openspec", Kiro = "kiro", Gherkin = "gherkin", OpenApi = "openapi" }
}

impl SpecFormat {
    pub fn words(self) -> &'static str {
        match self {
            Self::SpecKit => "a Spec Kit spec",
            Self::OpenSpec => "an OpenSpec spec",
            Self::Kiro => "a Kiro spec",
            Self::Gherkin => "Gherkin",
            Self::OpenApi => "an OpenAPI description",
        }
    }
}

/// A place in a spec, written `SPEC#PART`. It holds no folder that archiving would change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SpecPart {
    /// The name of the spec's folder, which in OpenSpec is the capability, or the path of a feature file.
    pub spec: String,
    /// An id such as `US1.2` or `3.4`, or the name of a requirement or scenario.
    pub part: String,
}

impl FromStr for SpecPart {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (spec, part) =
            text.split_once('#').ok_or_else(|| Error::new(format!("`{text}` is not SPEC#PART")))?;
        Ok(Self { spec: spec.to_owned(), part: part.to_owned() })
    }
}

impl fmt::Display for SpecPart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}#{}", self.spec, self.part)
    }
}

serde_as_text!(SpecPart);

impl SpecPart {
    /// Whether two names differ only in case, spacing and punctuation.
    fn is_like(&self, other: &Self) -> bool {
        self.spec == other.spec && title_key(&self.part) == title_key(&other.part)
    }
}

/// What a spec says that the work does to a criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecDelta {
    Added,
    /// It restates a requirement that the system has already, and may or may not change this part of it.
    Modified,
    /// It describes the system as it is.
    Current,
}

/// One criterion of a spec.
#[derive(Clone, Debug)]
pub struct SpecCriterion {
    pub source: SpecPart,
    /// The story or requirement that it belongs to, by which it can be chosen and by which tasks cite it.
    group: String,
    /// Its words. The id and the proof are set when a plan is made.
    pub criterion: Criterion,
    pub delta: SpecDelta,
    pub file: String,
    /// Its whole text without layout, examples included.
    pub text: String,
    /// Whether it is read only if it is chosen by its id.
    is_optional: bool,
    /// If there are any, only these names choose it. In a path such as `/pets/{id}`, the punctuation matters.
    exact_names: Vec<String>,
    /// What is wrong with it, which is reported only if it is chosen.
    findings: Vec<PlanFinding>,
}

impl SpecCriterion {
    fn new(document: &SpecDocument, group: &str, part: &str, line: usize, clauses: [String; 3]) -> Self {
        let text = clauses.join(" ");
        let [given, when, then] = clauses;
        Self {
            source: SpecPart { spec: document.name.clone(), part: part.to_owned() },
            group: group.to_owned(),
            criterion: Criterion {
                given,
                when,
                then,
                line,
                ..Criterion::unnamed(AcId(0), ProofKind::Changes)
            },
            delta: SpecDelta::Added,
            file: document.path.clone(),
            text,
            is_optional: false,
            exact_names: Vec::new(),
            findings: Vec::new(),
        }
    }

    fn named(mut self, name: impl Into<String>) -> Self {
        self.criterion.name = name.into();
        self
    }

    fn is_chosen_by(&self, typed: &str) -> bool {
        if !self.exact_names.is_empty() {
            let typed = one_line(typed).to_lowercase();
            return self.exact_names.iter().any(|name| name.to_lowercase() == typed);
        }
        let typed = part_key(typed);
        [&self.group, &self.source.part, &self.criterion.name, &self.source.spec]
            .iter()
            .any(|name| part_key(name) == typed)
    }
}

/// Reduces the ways to type a part, such as `User Story 1` and `us1`, to one. Dots stay, since `1.1` is not `11`.
fn part_key(typed: &str) -> String {
    let key: String = typed.to_lowercase().chars().filter(|c| c.is_alphanumeric() || *c == '.').collect();
    let mut prefixes = ["userstory", "story", "us", "requirements", "requirement", "req"].iter();
    let number = prefixes
        .find_map(|prefix| key.strip_prefix(prefix).filter(|rest| rest.starts_with(char::is_numeric)));
    number.unwrap_or(&key).to_owned()
}

/// One check box of a `tasks.md`.
#[derive(Clone, Debug)]
pub struct SpecTask {
    /// The spec's own id for it, such as `T008` or `2.1`.
    pub label: String,
    text: String,
    files: Vec<String>,
    /// The stories, requirements or criteria that it cites.
    cites: Vec<String>,
    pub is_ticked: bool,
}

impl SpecTask {
    fn serves(&self, criterion: &SpecCriterion) -> bool {
        self.cites.iter().any(|cited| criterion.is_chosen_by(cited))
    }
}

/// A requirement that an OpenSpec change takes away.
#[derive(Clone, Debug)]
struct RemovedRequirement {
    source: SpecPart,
    reason: String,
}

/// What was read from a spec's file or folder.
#[derive(Clone, Debug)]
pub struct ExternalSpec {
    pub format: SpecFormat,
    pub title: String,
    objective: String,
    pub criteria: Vec<SpecCriterion>,
    pub tasks: Vec<SpecTask>,
    removed: Vec<RemovedRequirement>,
    /// Each renamed requirement's old name and new name.
    renamed: Vec<(SpecPart, SpecPart)>,
    /// The requirements that have a scenario which is not chosen, and which must not be taken to be gone.
    partly_chosen: Vec<SpecPart>,
    pub findings: Vec<PlanFinding>,
    /// The text without its layout, in pieces, each with the story or requirement that it is part of.
    sections: Vec<(SpecPart, String)>,
}

impl ExternalSpec {
    /// Reads one file. It returns `None` if the file is in none of the formats.
    pub fn of_text(path: &str, text: &str) -> Option<Self> {
        if gherkin::is_feature_file(path) {
            return Some(gherkin::read(path, text));
        }
        if may_describe_an_api(path) {
            return open_api::read(path, text);
        }
        let document = SpecDocument::new(path, text);
        let mut spec =
            [open_spec::read, spec_kit::read, kiro::read].iter().find_map(|read| read(&document))?;
        spec.findings.extend(document.findings);
        spec.findings.sort_by_key(|finding| finding.line);
        Some(spec)
    }

    fn empty(format: SpecFormat, title: String) -> Self {
        let (objective, criteria, tasks, removed, renamed, partly_chosen, findings, sections) =
            Default::default();
        Self {
            format,
            title,
            objective,
            criteria,
            tasks,
            removed,
            renamed,
            partly_chosen,
            findings,
            sections,
        }
    }

    fn report(&mut self, severity: PlanSeverity, file: &str, line: usize, message: impl Into<String>) {
        self.findings
            .push(PlanFinding { file: Some(file.to_owned()), ..PlanFinding::new(severity, line, message) });
    }

    /// Adds another file of the same folder.
    fn absorb(&mut self, other: Self) {
        self.criteria.extend(other.criteria);
        self.removed.extend(other.removed);
        self.renamed.extend(other.renamed);
        self.findings.extend(other.findings);
        self.sections.extend(other.sections);
    }

    /// Keeps the parts that `chosen` lists with commas between them, or without a list all but the optional ones.
    pub fn select(&mut self, chosen: Option<&str>) -> Result<()> {
        match chosen {
            // A file that could not be parsed has no parts, and its own error says more than that.
            Some(_) if self.criteria.is_empty() && self.has_errors() => {}
            Some(chosen) => self.keep_parts(chosen)?,
            None => self.criteria.retain(|each| !each.is_optional),
        }
        for finding in self.criteria.iter_mut().flat_map(|each| std::mem::take(&mut each.findings)) {
            if self.findings.iter().all(|known| known.message != finding.message) {
                self.findings.push(finding);
            }
        }
        Ok(())
    }

    fn has_errors(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == PlanSeverity::Error)
    }

    fn keep_parts(&mut self, chosen: &str) -> Result<()> {
        let is_removed =
            |each: &RemovedRequirement, typed: &str| part_key(&each.source.part) == part_key(typed);
        let exists = |typed: &str| {
            self.criteria.iter().any(|each| each.is_chosen_by(typed))
                || self.removed.iter().any(|each| is_removed(each, typed))
        };
        // A requirement's name may hold a comma of its own.
        let parts: Vec<_> = if exists(chosen) { vec![chosen] } else { chosen.split(',').collect() };
        if let Some(unknown) = parts.iter().find(|typed| !exists(typed)) {
            let mut groups = Vec::from_iter(self.criteria.iter().map(|each| &each.group));
            groups.dedup();
            return Err(Error::bad_input(format!("the spec has no part `{}`", unknown.trim()))
                .hint(format!("it has {}", short_list(&groups))));
        }
        let others = self.criteria.extract_if(.., |each| !parts.iter().any(|typed| each.is_chosen_by(typed)));
        self.partly_chosen = others.map(|each| each.source).collect();
        self.removed.retain(|each| parts.iter().any(|typed| is_removed(each, typed)));
        self.tasks.retain(|task| self.criteria.iter().any(|criterion| task.serves(criterion)));
        self.sections.retain(|(section, _)| {
            let is_its_own = |each: &SpecCriterion| match self.format {
                SpecFormat::OpenApi => each.source == *section,
                _ => each.source.spec == section.spec && each.group == section.part,
            };
            self.criteria.iter().any(is_its_own) || self.removed.iter().any(|each| each.source == *section)
        });
        self.findings.retain(|finding| finding.severity == PlanSeverity::Error);
        if let [first, rest @ ..] = &self.criteria[..]
            && rest.iter().all(|other| other.group == first.group)
        {
            self.title = format!("{}: {}", self.title, first.group);
        }
        Ok(())
    }

    /// Returns a digest of the chosen text, which layout and the ticking of tasks do not change.
    pub fn digest(&self) -> String {
        let mut texts = Vec::from_iter(self.sections.iter().map(|(_, text)| text.as_str()));
        // The order of an API's operations and responses means nothing.
        if self.format == SpecFormat::OpenApi {
            texts.sort_unstable();
        }
        sha256(&texts.join("\n"))[..16].to_owned()
    }
}
