//! Sorts a plan's lines into sections, criteria and tasks, and reports those that fit nowhere.

use std::collections::BTreeSet;

use super::markdown::{Kind, Line};
use super::syntax::{self, DASHES, Head, Id, Keyed, decode, unmarked};
use super::{Findings, PlanSeverity};
use crate::base::choice::{choice, nearest};
use crate::base::ids::{AcId, SliceId, TaskId};

choice! {
    /// The sections that are read, in their usual order.
    Part { Objective = "Objective", Criteria = "Acceptance Criteria", Tasks = "Tasks", Boundaries = "Boundaries" }
}

impl Part {
    fn named(heading: &str) -> Option<Self> {
        match section_name(heading).as_str() {
            "objective" | "objectives" => Some(Self::Objective),
            "acceptance criteria" | "acceptance criterion" | "criteria" | "acs" => Some(Self::Criteria),
            "tasks" | "task" | "task list" => Some(Self::Tasks),
            "boundaries" | "boundary" => Some(Self::Boundaries),
            _ => None,
        }
    }

    fn home_of(id: Id) -> Self {
        match id {
            Id::Criterion(_) => Self::Criteria,
            Id::Task(_) => Self::Tasks,
        }
    }
}

/// A heading's words, without numbers, symbols or a remark in brackets.
fn section_name(heading: &str) -> String {
    let name = heading.split(" (").next().unwrap_or(heading).to_lowercase();
    name.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub struct Section {
    pub part: Option<Part>,
    pub line: usize,
    level: usize,
}

pub struct Item<'a, I> {
    pub id: I,
    pub name: &'a str,
    pub head: &'a Line,
    pub body: Vec<&'a Line>,
}

/// What the next line belongs to.
#[derive(Clone, Copy, Default)]
enum Owner<'a> {
    #[default]
    Section,
    Item(Id, &'a Line),
    /// A heading without an id, among the criteria or tasks.
    Unnumbered(&'a Line),
    /// Something already reported, whose body would only repeat the finding.
    Reported,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub sections: Vec<Section>,
    pub objective: Vec<&'a Line>,
    pub criteria: Vec<Item<'a, AcId>>,
    pub tasks: Vec<Item<'a, TaskId>>,
    title: Option<&'a str>,
    boundaries: Vec<&'a Line>,
    owner: Owner<'a>,
}

impl<'a> Outline<'a> {
    pub fn of(lines: &'a [Line], findings: &mut Findings) -> Self {
        let headings = lines.iter().filter(|line| matches!(line.kind, Kind::Heading(_)));
        let headed: BTreeSet<_> = headings.filter_map(|line| Some(Head::of(&line.text)?.id)).collect();
        let mut outline = Self::default();
        let mut strays = Vec::new();
        for line in lines {
            if outline.is_title(line) {
                outline.title = Some(&line.text);
                continue;
            }
            let head = if line.is_content() { Head::of(&line.text) } else { None };
            match head {
                Some(head) if outline.starts_item(line, &head, &headed) => outline.open(line, &head),
                Some(head) => {
                    strays.push((line, head, outline.part()));
                    if line.kind == Kind::Text {
                        outline.take(line, findings);
                    } else {
                        outline.owner = Owner::Reported;
                    }
                }
                None if outline.starts_section(line, findings) => {}
                None => outline.take(line, findings),
            }
        }
        for (line, head, part) in strays {
            outline.report_stray(line, &head, part, findings);
        }
        outline
    }

    fn part(&self) -> Option<Part> {
        self.sections.last()?.part
    }

    fn is_title(&self, line: &Line) -> bool {
        let is_first = line.kind == Kind::Heading(1) && self.title.is_none() && self.sections.is_empty();
        is_first && (line.text.starts_with(char::is_numeric) || Part::named(&line.text).is_none())
    }

    fn starts_item(&self, line: &Line, head: &Head, headed: &BTreeSet<Id>) -> bool {
        if self.part() != Some(Part::home_of(head.id)) || !head.suffix.is_empty() {
            return false;
        }
        let nested = matches!(self.owner, Owner::Item(_, above) if line.indent > above.indent);
        let labelled = head.set_off && !line.text.starts_with('|');
        line.kind != Kind::Text || labelled && !nested && !headed.contains(&head.id)
    }

    fn open(&mut self, line: &'a Line, head: &Head<'a>) {
        let name = head.name;
        match head.id {
            Id::Criterion(id) => self.criteria.push(Item { id, name, head: line, body: Vec::new() }),
            Id::Task(id) => self.tasks.push(Item { id, name, head: line, body: Vec::new() }),
        }
        self.owner = Owner::Item(head.id, line);
    }

    fn starts_section(&mut self, line: &'a Line, findings: &mut Findings) -> bool {
        let level = match line.kind {
            Kind::Heading(level) => level,
            Kind::Text if line.text.starts_with("**") && Part::named(&line.text).is_some() => 2,
            _ => return false,
        };
        let part = Part::named(&line.text);
        if part.is_none() {
            if self.sections.last().is_some_and(|open| open.part.is_some() && level > open.level) {
                return false;
            }
            if let Some(meant) =
                nearest(&section_name(&line.text), Part::ALL.iter().map(|part| part.as_str()))
            {
                let message = format!("the section `{}` is not read: did you mean `## {meant}`?", line.text);
                findings.warn(line.number, message);
            }
        }
        self.sections.push(Section { part, line: line.number, level });
        self.owner = Owner::Section;
        true
    }

    fn take(&mut self, line: &'a Line, findings: &mut Findings) {
        let subheading = matches!(line.kind, Kind::Heading(_));
        match (self.part(), self.owner) {
            (_, Owner::Item(id, head)) if !subheading || belongs_under(line, head) => {
                match (id, self.criteria.as_mut_slice(), self.tasks.as_mut_slice()) {
                    (Id::Criterion(_), [.., Item { body, .. }], _)
                    | (Id::Task(_), _, [.., Item { body, .. }]) => body.push(line),
                    _ => {}
                }
            }
            (Some(Part::Criteria | Part::Tasks), _) if subheading => self.owner = Owner::Unnumbered(line),
            (_, Owner::Reported) => {}
            _ if !line.is_content() => {}
            (Some(Part::Objective), _) => self.objective.push(line),
            (Some(Part::Boundaries), _) if !subheading => self.boundaries.push(line),
            (part, _) => self.report_unnumbered(line, part, findings),
        }
    }

    fn report_unnumbered(&mut self, line: &Line, part: Option<Part>, findings: &mut Findings) {
        let structural = syntax::structural(&line.text);
        let (noun, example) = match part {
            _ if Head::of(&line.text).is_some() => return,
            Some(Part::Criteria) => ("criterion", "`### AC-<number>: <name>`"),
            Some(Part::Tasks) => ("task", "`### T<number>: <name>`"),
            _ => match Keyed::of(&line.text).filter(|_| structural && line.opens).map(|keyed| keyed.key) {
                Some("Given") => ("criterion", "`### AC-<number>: <name>` in `## Acceptance Criteria`"),
                Some("files") => ("task", "`### T<number>: <name>` in `## Tasks`"),
                _ => return,
            },
        };
        let start = match self.owner {
            Owner::Unnumbered(heading) => heading,
            _ if structural || syntax::bulleted(&line.text) => line,
            _ => return,
        };
        let severity = if structural && part.is_some() { PlanSeverity::Error } else { PlanSeverity::Warning };
        let message = format!("this looks like a {noun} but has no id, so it is not read: head it {example}");
        findings.add(severity, start.number, message);
        self.owner = Owner::Reported;
    }

    /// A line that starts with an id but was not read as an item. A remark on a known item is fine.
    fn report_stray(&self, line: &Line, head: &Head, part: Option<Part>, findings: &mut Findings) {
        let Head { id, suffix, .. } = *head;
        let known = suffix.is_empty()
            && match id {
                Id::Criterion(id) => self.criteria.iter().any(|item| item.id == id),
                Id::Task(id) => self.tasks.iter().any(|item| item.id == id),
            };
        let (noun, home, heading) = (id.noun(), Part::home_of(id), line.kind != Kind::Text);
        let at_home = part == Some(home);
        let redefines = at_home && line.indent == 0 && line.text.contains(&format!("{id}:"));
        let remark = if known { !redefines } else { !(head.set_off || line.opens) };
        if remark && !heading {
            return;
        }
        let message = if !suffix.is_empty() {
            format!("`{id}{suffix}` is not a {noun} id, so it is not read: give it a whole number of its own")
        } else if known {
            format!(
                "{id} is defined elsewhere, and this is only a remark: if it is a new {noun}, renumber it"
            )
        } else if at_home {
            format!("{id} is not read as a {noun} in this form: write it as `### {id}: <name>`")
        } else {
            format!("{id} is not read outside `## {home}`: move it there, or correct the section's heading")
        };
        let may_be_wrapped_text = line.indent > 0 && !line.opens;
        let among_items = at_home || head.set_off && matches!(part, Some(Part::Criteria | Part::Tasks));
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
        let entries = self.boundaries.chunk_by(|_, next| !next.opens);
        let joined =
            |lines: &[&Line]| lines.iter().map(|line| unmarked(&line.text)).collect::<Vec<_>>().join(" ");
        entries.map(|lines| decode(&joined(lines))).collect()
    }

    /// Where to report that a section lacks something.
    pub fn line_of(&self, part: Part) -> usize {
        self.sections.iter().find(|section| section.part == Some(part)).map_or(1, |section| section.line)
    }
}

fn belongs_under(subheading: &Line, head: &Line) -> bool {
    matches!((subheading.kind, head.kind), (Kind::Heading(inner), Kind::Heading(outer)) if inner > outer)
}
