//! Sorts a plan's lines into sections, criteria and tasks, and reports those that fit nowhere.

use std::collections::BTreeSet;

use super::markdown::{LineKind, MarkdownLine};
use super::syntax::{self, DASHES, ItemHeader, ItemId, KeyedLine, decode, without_markers};
use super::{PlanFindings, PlanSeverity};
use crate::base::choice::{choice, nearest};
use crate::base::ids::{AcId, SliceId, TaskId};

choice! {
    /// The sections that are read, in their usual order.
    SectionKind { Objective = "Objective", Criteria = "Acceptance Criteria", Tasks = "Tasks", Boundaries = "Boundaries" }
}

impl SectionKind {
    fn named(heading: &str) -> Option<Self> {
        match section_name(heading).as_str() {
            "objective" | "objectives" => Some(Self::Objective),
            "acceptance criteria" | "acceptance criterion" | "criteria" | "acs" => Some(Self::Criteria),
            "tasks" | "task" | "task list" => Some(Self::Tasks),
            "boundaries" | "boundary" => Some(Self::Boundaries),
            _ => None,
        }
    }

    fn for_item(id: ItemId) -> Self {
        match id {
            ItemId::Criterion(_) => Self::Criteria,
            ItemId::Task(_) => Self::Tasks,
        }
    }
}

/// A heading's words, without numbers, symbols or a remark in brackets.
fn section_name(heading: &str) -> String {
    let name = heading.split(" (").next().unwrap_or(heading).to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A section heading, which may be one that is not read.
pub struct PlanSection {
    pub part: Option<SectionKind>,
    pub line: usize,
    level: usize,
}

/// The lines of one criterion or task, before they are parsed.
pub struct PlanItem<'a, I> {
    pub id: I,
    pub name: &'a str,
    pub head: &'a MarkdownLine,
    pub body: Vec<&'a MarkdownLine>,
}

/// The element that the next line belongs to.
#[derive(Clone, Copy, Default)]
enum LineOwner<'a> {
    #[default]
    Section,
    Item(ItemId, &'a MarkdownLine),
    /// A heading without an id, among the criteria or tasks.
    Unnumbered(&'a MarkdownLine),
    /// An element that was already reported, and whose body would only repeat the finding.
    Reported,
}

/// A plan's lines, sorted into sections, criteria and tasks.
#[derive(Default)]
pub struct PlanOutline<'a> {
    pub sections: Vec<PlanSection>,
    pub objective: Vec<&'a MarkdownLine>,
    pub criteria: Vec<PlanItem<'a, AcId>>,
    pub tasks: Vec<PlanItem<'a, TaskId>>,
    title: Option<&'a str>,
    boundaries: Vec<&'a MarkdownLine>,
    owner: LineOwner<'a>,
}

impl<'a> PlanOutline<'a> {
    pub fn of(lines: &'a [MarkdownLine], findings: &mut PlanFindings) -> Self {
        let headings = lines.iter().filter(|line| matches!(line.kind, LineKind::Heading(_)));
        let ids_with_heading: BTreeSet<_> =
            headings.filter_map(|line| Some(ItemHeader::of(&line.text)?.id)).collect();
        let mut outline = Self::default();
        let mut strays = Vec::new();
        for line in lines {
            if outline.is_title(line) {
                outline.title = Some(&line.text);
                continue;
            }
            let head = if line.is_content() { ItemHeader::of(&line.text) } else { None };
            match head {
                Some(head) if outline.starts_item(line, &head, &ids_with_heading) => {
                    outline.start_item(line, &head)
                }
                Some(head) => {
                    strays.push((line, head, outline.part()));
                    if line.kind == LineKind::Text {
                        outline.add_line(line, findings);
                    } else {
                        outline.owner = LineOwner::Reported;
                    }
                }
                None if outline.starts_section(line, findings) => {}
                None => outline.add_line(line, findings),
            }
        }
        for (line, head, part) in strays {
            outline.report_stray(line, &head, part, findings);
        }
        outline
    }

    fn part(&self) -> Option<SectionKind> {
        self.sections.last()?.part
    }

    fn is_title(&self, line: &MarkdownLine) -> bool {
        let is_first = line.kind == LineKind::Heading(1) && self.title.is_none() && self.sections.is_empty();
        is_first && (line.text.starts_with(char::is_numeric) || SectionKind::named(&line.text).is_none())
    }

    fn starts_item(
        &self,
        line: &MarkdownLine,
        head: &ItemHeader,
        ids_with_heading: &BTreeSet<ItemId>,
    ) -> bool {
        if self.part() != Some(SectionKind::for_item(head.id)) || !head.suffix.is_empty() {
            return false;
        }
        let nested = matches!(self.owner, LineOwner::Item(_, above) if line.indent > above.indent);
        let labelled = head.is_separated && !line.text.starts_with('|');
        line.kind != LineKind::Text || labelled && !nested && !ids_with_heading.contains(&head.id)
    }

    fn start_item(&mut self, line: &'a MarkdownLine, head: &ItemHeader<'a>) {
        let name = head.name;
        match head.id {
            ItemId::Criterion(id) => self.criteria.push(PlanItem { id, name, head: line, body: Vec::new() }),
            ItemId::Task(id) => self.tasks.push(PlanItem { id, name, head: line, body: Vec::new() }),
        }
        self.owner = LineOwner::Item(head.id, line);
    }

    fn starts_section(&mut self, line: &'a MarkdownLine, findings: &mut PlanFindings) -> bool {
        let level = match line.kind {
            LineKind::Heading(level) => level,
            LineKind::Text if line.text.starts_with("**") && SectionKind::named(&line.text).is_some() => 2,
            _ => return false,
        };
        let part = SectionKind::named(&line.text);
        if part.is_none() {
            if self.sections.last().is_some_and(|open| open.part.is_some() && level > open.level) {
                return false;
            }
            if let Some(meant) =
                nearest(&section_name(&line.text), SectionKind::ALL.iter().map(|part| part.as_str()))
            {
                let message = format!("the section `{}` is not read: did you mean `## {meant}`?", line.text);
                findings.warn(line.number, message);
            }
        }
        self.sections.push(PlanSection { part, line: line.number, level });
        self.owner = LineOwner::Section;
        true
    }

    fn add_line(&mut self, line: &'a MarkdownLine, findings: &mut PlanFindings) {
        let subheading = matches!(line.kind, LineKind::Heading(_));
        match (self.part(), self.owner) {
            (_, LineOwner::Item(id, head)) if !subheading || belongs_under(line, head) => {
                match (id, self.criteria.as_mut_slice(), self.tasks.as_mut_slice()) {
                    (ItemId::Criterion(_), [.., PlanItem { body, .. }], _)
                    | (ItemId::Task(_), _, [.., PlanItem { body, .. }]) => body.push(line),
                    _ => {}
                }
            }
            (Some(SectionKind::Criteria | SectionKind::Tasks), _) if subheading => {
                self.owner = LineOwner::Unnumbered(line)
            }
            (_, LineOwner::Reported) => {}
            _ if !line.is_content() => {}
            (Some(SectionKind::Objective), _) => self.objective.push(line),
            (Some(SectionKind::Boundaries), _) if !subheading => self.boundaries.push(line),
            (part, _) => self.report_unnumbered(line, part, findings),
        }
    }

    fn report_unnumbered(
        &mut self,
        line: &MarkdownLine,
        part: Option<SectionKind>,
        findings: &mut PlanFindings,
    ) {
        let is_clause_or_field = syntax::is_clause_or_field(&line.text);
        let (noun, example) = match part {
            _ if ItemHeader::of(&line.text).is_some() => return,
            Some(SectionKind::Criteria) => ("criterion", "`### AC-<number>: <name>`"),
            Some(SectionKind::Tasks) => ("task", "`### T<number>: <name>`"),
            _ if !(is_clause_or_field && line.starts_block) => return,
            _ => match KeyedLine::of(&line.text).map(|keyed| keyed.key) {
                Some("Given") => ("criterion", "`### AC-<number>: <name>` in `## Acceptance Criteria`"),
                Some("files") => ("task", "`### T<number>: <name>` in `## Tasks`"),
                _ => return,
            },
        };
        let start = match self.owner {
            LineOwner::Unnumbered(heading) => heading,
            _ if is_clause_or_field || syntax::is_list_item(&line.text) => line,
            _ => return,
        };
        let severity =
            if is_clause_or_field && part.is_some() { PlanSeverity::Error } else { PlanSeverity::Warning };
        let message = format!("this looks like a {noun} but has no id, so it is not read: head it {example}");
        findings.add(severity, start.number, message);
        self.owner = LineOwner::Reported;
    }

    /// Reports a line that starts with an id but was not read as an item. A remark about a known item is
    /// allowed.
    fn report_stray(
        &self,
        line: &MarkdownLine,
        head: &ItemHeader,
        part: Option<SectionKind>,
        findings: &mut PlanFindings,
    ) {
        let ItemHeader { id, suffix, .. } = *head;
        let known = suffix.is_empty()
            && match id {
                ItemId::Criterion(id) => self.criteria.iter().any(|item| item.id == id),
                ItemId::Task(id) => self.tasks.iter().any(|item| item.id == id),
            };
        let (noun, expected_section, heading) =
            (id.noun(), SectionKind::for_item(id), line.kind != LineKind::Text);
        let in_expected_section = part == Some(expected_section);
        let redefines = in_expected_section && line.indent == 0 && line.text.contains(&format!("{id}:"));
        let remark = if known { !redefines } else { !(head.is_separated || line.starts_block) };
        if remark && !heading {
            return;
        }
        let message = if !suffix.is_empty() {
            format!("`{id}{suffix}` is not a {noun} id, so it is not read: give it a whole number of its own")
        } else if known {
            format!(
                "{id} is defined elsewhere, and this is only a remark: if it is a new {noun}, renumber it"
            )
        } else if in_expected_section {
            format!("{id} is not read as a {noun} in this form: write it as `### {id}: <name>`")
        } else {
            format!(
                "{id} is not read outside `## {expected_section}`: move it there, or correct the section's heading"
            )
        };
        let may_be_wrapped_text = line.indent > 0 && !line.starts_block;
        let among_items = in_expected_section
            || head.is_separated && matches!(part, Some(SectionKind::Criteria | SectionKind::Tasks));
        let meant = heading || among_items && !may_be_wrapped_text;
        findings.add(
            if meant && !known { PlanSeverity::Error } else { PlanSeverity::Warning },
            line.number,
            message,
        );
    }

    /// The first heading, without the slice's id in front.
    pub fn title(&self) -> Option<String> {
        let title = self.title?;
        let (first, rest) = title.split_once(' ').unwrap_or((title, ""));
        let title = if first.trim_end_matches(':').parse::<SliceId>().is_ok() {
            rest.trim_start().trim_start_matches(DASHES)
        } else {
            rest.strip_prefix('—').unwrap_or(title)
        };
        Some(decode(title)).filter(|title| !title.is_empty())
    }

    pub fn objective(&self) -> String {
        let lines = self.objective.iter().map(|line| syntax::unescape_start(&line.text));
        decode(&lines.collect::<Vec<_>>().join(" "))
    }

    pub fn boundaries(&self) -> Vec<String> {
        let entries = self.boundaries.chunk_by(|_, next| !next.starts_block);
        let joined = |lines: &[&MarkdownLine]| {
            lines.iter().map(|line| without_markers(&line.text)).collect::<Vec<_>>().join(" ")
        };
        entries.map(|lines| decode(&joined(lines))).collect()
    }

    /// The line at which to report that a section lacks something.
    pub fn line_of(&self, part: SectionKind) -> usize {
        self.sections.iter().find(|section| section.part == Some(part)).map_or(1, |section| section.line)
    }
}

fn belongs_under(subheading: &MarkdownLine, head: &MarkdownLine) -> bool {
    matches!((subheading.kind, head.kind), (LineKind::Heading(inner), LineKind::Heading(outer)) if inner > outer)
}
