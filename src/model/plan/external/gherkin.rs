//! Gherkin, in any of its languages. A scenario is both a criterion and its own test.

use std::ops::RangeInclusive;

use gherkin::{Background, Feature, GherkinEnv, Step, StepType};

use super::{ExternalSpec, SpecCriterion, SpecDelta, SpecFormat, SpecPart};
use crate::base::ids::AcId;
use crate::base::pattern::pattern;
use crate::base::report::{abridged, one_line};
use crate::model::ecosystem;
use crate::model::plan::{Criterion, NamedTest, PlanSeverity, ProofKind};

/// The name of a scenario that has none. The script for Cucumber knows it too.
const UNNAMED: &str = "(unnamed)";

pub fn is_feature_file(path: &str) -> bool {
    ecosystem::has_extension(path, &["feature"])
}

/// A feature file that could be parsed.
pub struct FeatureFile {
    pub name: String,
    /// The lines of the feature's tags and heading.
    pub heading: RangeInclusive<usize>,
    pub scenarios: Vec<FeatureScenario>,
}

/// One scenario or scenario outline.
pub struct FeatureScenario {
    pub name: String,
    /// Its lines, from its tags to its last step or example.
    pub lines: RangeInclusive<usize>,
    pub has_steps: bool,
    /// Its Given, When and Then, with the steps of the backgrounds that apply to it.
    clauses: [String; 3],
}

/// The place at which a file stops being Gherkin.
pub struct GherkinError {
    pub line: usize,
}

impl FeatureFile {
    /// Returns `None` for a file that has only comments, which runners accept too.
    pub fn parse(text: &str) -> Result<Option<Self>, GherkinError> {
        let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().map(str::trim).collect();
        let is_empty = |line: &str| line.is_empty() || line.starts_with('#');
        if lines.iter().all(|line| is_empty(line)) {
            return Ok(None);
        }
        // The parser looks for the language in the first line alone, and runners in any comment above the feature.
        let comments = lines.iter().take_while(|line| is_empty(line));
        let mut languages = comments.filter_map(|line| pattern!(r"^#\s*language\s*:\s*(\S+)").captures(line));
        let language = languages.next().map_or("en".to_owned(), |found| found[1].to_owned());
        let env = GherkinEnv::new(&language).map_err(|_| GherkinError { line: 1 })?;
        let plain: String =
            lines.iter().map(|line| if is_empty(line) { "\n".into() } else { format!("{line}\n") }).collect();
        let feature = Feature::parse(&plain, env).map_err(|error| {
            let line =
                pattern!(r"\d+").find(&error.to_string()).and_then(|number| number.as_str().parse().ok());
            GherkinError { line: line.unwrap_or(1).min(lines.len()) }
        })?;

        // The parser's own line numbers go wrong after a doc string, and its offsets do not.
        let line_at = |offset: usize| {
            let start = offset + plain[offset..].len() - plain[offset..].trim_start().len();
            plain[..start].matches('\n').count() + 1
        };
        let with_tags = |line: usize| {
            let above =
                lines[..line - 1].iter().rev().take_while(|each| each.starts_with('@') || is_empty(each));
            above
                .enumerate()
                .filter(|(_, each)| !is_empty(each))
                .last()
                .map_or(line, |(distance, _)| line - 1 - distance)
        };
        let in_rules = feature
            .rules
            .iter()
            .flat_map(|rule| rule.scenarios.iter().map(|each| (each, rule.background.as_ref())));
        let all = Vec::from_iter(feature.scenarios.iter().map(|each| (each, None)).chain(in_rules));
        let starts = all
            .iter()
            .map(|(each, _)| each.span.start)
            .chain(feature.rules.iter().map(|rule| rule.span.start));
        let starts = Vec::from_iter(starts.map(|offset| with_tags(line_at(offset))));
        let scenarios = all.iter().zip(&starts).map(|((scenario, of_rule), &first)| {
            let next = starts.iter().copied().filter(|start| *start > first).min().unwrap_or(lines.len() + 1);
            let last = (first..next).rev().find(|line| !is_empty(lines[line - 1])).unwrap_or(first);
            let before = feature.background.iter().chain(*of_rule).flat_map(|each: &Background| &each.steps);
            FeatureScenario {
                name: Some(one_line(&scenario.name))
                    .filter(|name| !name.is_empty())
                    .unwrap_or(UNNAMED.into()),
                lines: first..=last,
                has_steps: !scenario.steps.is_empty(),
                clauses: clauses(before.chain(&scenario.steps)),
            }
        });
        let line = lines
            .iter()
            .position(|line| !is_empty(line) && !line.starts_with('@'))
            .map_or(1, |index| index + 1);
        Ok(Some(Self {
            name: one_line(&feature.name),
            heading: with_tags(line)..=line,
            scenarios: scenarios.collect(),
        }))
    }
}

/// Sorts steps into Given, When and Then. They keep their order, so a When after a Then stays with the Then.
fn clauses<'s>(steps: impl Iterator<Item = &'s Step>) -> [String; 3] {
    let (mut clauses, mut reached) = (<[Vec<&str>; 3]>::default(), 0);
    for step in steps {
        reached = reached.max(match step.ty {
            StepType::Given => 0,
            StepType::When => 1,
            StepType::Then => 2,
        });
        clauses[reached].push(step.value.trim_end_matches(':'));
    }
    clauses.map(|steps| steps.join(", "))
}

pub(super) fn read(path: &str, text: &str) -> ExternalSpec {
    let mut spec = ExternalSpec::empty(SpecFormat::Gherkin, String::new());
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let feature = match FeatureFile::parse(text) {
        Ok(Some(feature)) => feature,
        Ok(None) => return spec,
        Err(GherkinError { line }) => {
            let words = abridged(lines.get(line - 1).unwrap_or(&""), 60);
            spec.report(
                PlanSeverity::Error,
                path,
                line,
                format!("`{words}` is not understood as Gherkin, so no scenario of this file is read"),
            );
            return spec;
        }
    };
    spec.title = feature.name;
    // Comments are left out, so that a token can be added without a new approval.
    let text_of = |is_meant: &dyn Fn(usize) -> bool| -> String {
        let meant = lines
            .iter()
            .zip(1..)
            .filter(|(line, number)| is_meant(*number) && !line.trim_start().starts_with('#'));
        meant.flat_map(|(line, _)| line.split_whitespace()).collect()
    };
    let shared = text_of(&|line| feature.scenarios.iter().all(|each| !each.lines.contains(&line)));
    for scenario in &feature.scenarios {
        let (name, line) = (scenario.name.clone(), *scenario.lines.start());
        let source = SpecPart { spec: path.to_owned(), part: name.clone() };
        let text = shared.clone() + &text_of(&|line| scenario.lines.contains(&line));
        let ([given, when, then], tests) =
            (scenario.clauses.clone(), vec![NamedTest { file: path.to_owned(), name: name.clone() }]);
        spec.sections.push((source.clone(), text.clone()));
        spec.criteria.push(SpecCriterion {
            source,
            group: name.clone(),
            criterion: Criterion {
                name,
                given,
                when,
                then,
                tests,
                line,
                ..Criterion::unnamed(AcId(0), ProofKind::Changes)
            },
            // A feature file mostly has older scenarios beside the new ones.
            delta: SpecDelta::Modified,
            file: path.to_owned(),
            text,
            is_optional: false,
            exact_names: Vec::new(),
            findings: Vec::new(),
        });
    }
    spec
}
