//! A SPEC.md: a plan's objective and criteria, agreed before there are tasks.

use super::front::ParsedFrontmatter;
use super::markdown::{self, LineKind, SourceLine};
use super::outline::{self, SectionKind};
use super::scaffold::{BLANK_CRITERION, BLANK_TASK};
use super::syntax::{encode, escape_start, list};
use super::{PlanFinding, PlanFindings, check, criterion};

/// The content that a new spec starts with.
#[derive(Default)]
pub struct SpecOutline {
    pub objective: Option<String>,
    /// The names of the criteria.
    pub criteria: Vec<String>,
    pub constraints: Vec<String>,
    pub questions: Vec<String>,
}

fn head(phase: &str, id: &str, title: &str) -> String {
    format!("---\nphase: {}\nid: {id}\nstatus: PENDING\n---\n\n# {id} — {}\n\n", encode(phase), encode(title))
}

pub fn scaffold(phase: &str, id: &str, title: &str, outline: &SpecOutline) -> String {
    let objective = outline.objective.as_deref().map(|text| escape_start(&encode(text)));
    let clauses = BLANK_CRITERION.split_once('\n').map_or("", |(_, clauses)| clauses);
    let named = (1..)
        .zip(&outline.criteria)
        .map(|(number, name)| format!("### AC-{number}: {}\n{clauses}\n", encode(name)));
    let criteria = if outline.criteria.is_empty() { format!("{BLANK_CRITERION}\n") } else { named.collect() };
    let bullets = |items: &[String], purpose: &str| match items {
        [] => format!("<!-- One bullet for each {purpose}. -->\n"),
        _ => items.iter().map(|item| format!("- {}\n", encode(item))).collect(),
    };
    format!(
        "{}## Objective\n\n{}\n\n## Acceptance Criteria\n\n{criteria}## Constraints\n\n{}\n## Open Questions\n\n{}",
        head(phase, id, title),
        objective.as_deref().unwrap_or("[fill in: what this achieves, in one sentence]"),
        bullets(&outline.constraints, "limit that the work must keep to"),
        bullets(&outline.questions, "thing that is not decided yet"),
    )
}

pub fn ui_scaffold(phase: &str, id: &str, title: &str) -> String {
    head(phase, id, title) + &include_str!("templates/ui-spec.md").replace('\r', "")
}

/// A parsed SPEC.md.
pub struct Spec {
    pub title: String,
    pub findings: Vec<PlanFinding>,
    /// This and the next two fields are the sections of a plan that is seeded from the spec.
    objective: String,
    criteria: String,
    task: String,
}

impl Spec {
    pub fn read(text: &str) -> Self {
        let (mut findings, source) = (PlanFindings::default(), markdown::source(text));
        let header = ParsedFrontmatter::read(&source, &mut findings);
        let lines = markdown::lines(&source[header.body..], &mut findings);
        let outline = outline::PlanOutline::of(&lines, &mut findings);
        let criteria: Vec<_> =
            outline.criteria.iter().map(|item| criterion::read(item, &mut findings)).collect();
        check::leftovers(&source, &lines, &mut findings);
        check::duplicates(criteria.iter().map(|each| (each.id, each.line)), &mut findings);
        if outline.objective().is_empty() {
            findings.error(
                outline.line_of(SectionKind::Objective),
                "no objective: say what this is for under `## Objective`",
            );
        }
        if criteria.is_empty() {
            findings.error(outline.line_of(SectionKind::Criteria), check::NO_CRITERIA);
        }
        findings.0.sort_by_key(|finding| finding.line);

        let body = |part| {
            let ends = outline.sections.iter().skip(1).map(|next| next.line - 1).chain([source.len()]);
            let own = outline.sections.iter().zip(ends).filter(|(section, _)| section.part == Some(part));
            joined(own.flat_map(|(section, end)| &source[section.line..end]))
        };
        Self {
            title: outline.title().unwrap_or_default(),
            objective: body(SectionKind::Objective),
            criteria: body(SectionKind::Criteria),
            task: BLANK_TASK.replace("AC-1", &list(criteria.iter().map(|each| each.id))),
            findings: findings.0,
        }
    }

    /// The body of a new plan that starts from this spec. `ui` is the text of the slice's UI-SPEC.
    pub fn seed(&self, ui: Option<&str>) -> String {
        let Self { objective, criteria, task, .. } = self;
        let contract =
            ui.map(|text| format!("## UI Contract\n\n{}\n\n", ui_contract(text))).unwrap_or_default();
        format!(
            "## Objective\n\n{objective}\n\n## Acceptance Criteria\n\n{criteria}\n\n{contract}## Tasks\n\n{task}"
        )
    }
}

fn joined<'a>(lines: impl Iterator<Item = &'a SourceLine<'a>>) -> String {
    lines.map(|line| line.text).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// A UI-SPEC's placeholders and conflict markers.
pub fn ui_findings(text: &str) -> Vec<PlanFinding> {
    let (mut findings, source) = (PlanFindings::default(), markdown::source(text));
    let header = ParsedFrontmatter::read(&source, &mut findings);
    let lines = markdown::lines(&source[header.body..], &mut findings);
    check::leftovers(&source, &lines, &mut findings);
    findings.0
}

/// Each heading's level and words, and whether anything is written under it.
fn headings(text: &str) -> Vec<(usize, String, bool)> {
    let (mut findings, source) = (PlanFindings::default(), markdown::source(text));
    let body = &source[ParsedFrontmatter::read(&source, &mut findings).body..];
    let lines = markdown::lines(body, &mut findings);
    let headings = lines.iter().enumerate().filter_map(|(at, line)| {
        let LineKind::Heading(level) = line.kind else { return None };
        let mut under = lines[at + 1..]
            .iter()
            .take_while(|next| !matches!(next.kind, LineKind::Heading(own) if own <= level));
        Some((
            level,
            line.text.clone(),
            under.any(|next| matches!(next.kind, LineKind::Text | LineKind::Code)),
        ))
    });
    headings.collect()
}

fn has_section(headings: &[(usize, String, bool)], word: &str) -> bool {
    headings.iter().any(|(level, name, filled)| *level > 1 && *filled && name.to_lowercase().contains(word))
}

/// Lists what a spec leaves unsaid, even though it is valid.
pub fn gaps(text: &str) -> Vec<String> {
    let gap = "the spec has no constraint: list one under `## Constraints`, or write that there is none";
    if has_section(&headings(text), "constraint") { Vec::new() } else { vec![gap.to_owned()] }
}

pub fn ui_gaps(text: &str) -> Vec<String> {
    let all = headings(text);
    let start =
        all.iter().position(|(level, name, _)| *level > 1 && name.to_lowercase().contains("components"));
    let within: Vec<_> = start
        .into_iter()
        .flat_map(|at| {
            let above = all[at].0;
            all[at + 1..].iter().take_while(move |(level, ..)| *level > above).cloned()
        })
        .collect();
    let top = within.first().map(|(level, ..)| *level);
    let components = within.chunk_by(|_, (level, ..)| Some(*level) > top);
    let bare = components.filter(|parts| !has_section(&parts[1..], "layout"));
    let mut gaps: Vec<_> =
        bare.map(|parts| format!("{} has nothing under `#### Layout & Tokens`", parts[0].1)).collect();
    if within.is_empty() {
        gaps.push("no component is named under `## Components`".into());
    }
    if !has_section(&all, "responsive") {
        gaps.push("nothing stands under `## Responsive & Interaction`".into());
    }
    gaps
}

/// A UI-SPEC's sections with each heading one level deeper, and without its title and its precedents.
fn ui_contract(text: &str) -> String {
    let (mut findings, source) = (PlanFindings::default(), markdown::source(text));
    let body = &source[ParsedFrontmatter::read(&source, &mut findings).body..];
    let lines = markdown::lines(body, &mut findings);
    let (mut kept, mut skipped_from) = (Vec::new(), None);
    for line in body {
        match lines.iter().find(|each| each.number == line.number).map(|each| (each.kind, &each.text)) {
            Some((LineKind::Heading(1), _)) => {}
            Some((LineKind::Heading(level), words)) if skipped_from.is_none_or(|above| level <= above) => {
                skipped_from = words.to_lowercase().starts_with("precedent").then_some(level);
                if skipped_from.is_none() {
                    kept.push(format!("{} {words}", "#".repeat(level + 1)));
                }
            }
            _ if skipped_from.is_none() => kept.push(line.text.to_owned()),
            _ => {}
        }
    }
    kept.join("\n").trim().to_owned()
}
