//! Edits to the objective, the criteria and the tasks. Each is read back before it is returned.

use std::fmt::Display;

use super::Patch;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::{AcId, TaskId};
use crate::model::plan::front::Block;
use crate::model::plan::lists::{self, Numbered, distinct};
use crate::model::plan::markdown::{self, Line, Source};
use crate::model::plan::outline::{Item, Outline, Part};
use crate::model::plan::scaffold::{BLANK_CRITERION, BLANK_TASK};
use crate::model::plan::syntax::{encode, escape_start, fold, list};
use crate::model::plan::{Criterion, Findings, Plan, ProofKind, Task, read};

#[derive(Clone, Debug)]
pub struct NewCriterion {
    pub name: Option<String>,
    pub given: String,
    pub when: String,
    pub then: String,
    pub proof: ProofKind,
    pub check: Option<String>,
}

#[derive(Clone, Debug)]
pub struct NewTask {
    pub name: Option<String>,
    pub files: Vec<String>,
    pub action: String,
    pub verify: String,
    pub done: Vec<AcId>,
    pub depends: Vec<TaskId>,
    pub stop: Option<String>,
}

pub fn set_objective(text: &str, objective: &str) -> Result<String> {
    let page = Page::new("set-objective", text);
    let (outline, mut plan) = (page.outline(), read(text).plan);
    plan.objective = page.required("the objective", objective)?;
    let line = escape_start(&encode(objective)) + "\n";
    let edited = match outline.objective.as_slice() {
        [] => page.append(&outline, Part::Objective, &line),
        old => page.replace(old, &line),
    };
    page.confirm(edited, &plan)
}

pub fn add_criterion(text: &str, new: &NewCriterion) -> Result<(String, AcId)> {
    let page = Page::new("add-ac", text);
    let (outline, mut plan) = (page.outline(), read(text).plan);
    let slot = page.slot(&outline.criteria, BLANK_CRITERION, |id| id.0);
    let check = new.check.as_deref().map(|check| page.required("--check", check).map(|_| check.trim()));
    let criterion = Criterion {
        id: slot.id,
        name: fold(new.name.as_deref().unwrap_or_default()),
        given: page.required("--given", &new.given)?,
        when: page.required("--when", &new.when)?,
        then: page.required("--then", &new.then)?,
        proof: new.proof,
        // White space means something to a shell, so a command is not folded.
        check: check.transpose()?.map(|check| check.replace("\r\n", "\n").replace('\r', "\n")),
        line: 0,
    };
    let mut block = heading(criterion.id, &criterion.name);
    block +=
        &format!("Given {}\nWhen {}\nThen {}\n", encode(&new.given), encode(&new.when), encode(&new.then));
    if !new.proof.is_default() {
        block += &field("proof", new.proof.as_str());
    }
    match &criterion.check {
        Some(check) if check.contains('\n') => {
            let fence = ticks(check, 3);
            block += &format!("- check:\n  {fence}sh\n  {}\n  {fence}\n", check.replace('\n', "\n  "));
        }
        Some(check) => block += &field("check", &code(check)),
        None => {}
    }
    slot.put(&mut plan.criteria, criterion);
    Ok((page.confirm(page.fill(&outline, Part::Criteria, &slot, &block), &plan)?, slot.id))
}

pub fn add_task(text: &str, new: &NewTask) -> Result<(String, TaskId)> {
    let page = Page::new("add-task", text);
    let (outline, mut plan) = (page.outline(), read(text).plan);
    let slot = page.slot(&outline.tasks, BLANK_TASK, |id| id.0);
    let is_criterion = |id| plan.criteria.iter().any(|criterion| criterion.id == id);
    let is_other_task = |id| id != slot.id && plan.tasks.iter().any(|task| task.id == id);
    let task = Task {
        id: slot.id,
        name: fold(new.name.as_deref().unwrap_or_default()),
        files: distinct(
            new.files.iter().map(|file| lists::path(&fold(file))).filter(|file| !file.is_empty()),
        ),
        action: page.required("--action", &new.action)?,
        verify: page.required("--verify", &new.verify)?,
        done: page.known("AC id(s) in --done", &new.done, is_criterion)?,
        depends: page.known("task id(s) in --depends", &new.depends, is_other_task)?,
        stop: new.stop.as_deref().map(fold).filter(|stop| !stop.is_empty()),
        class: None,
        line: 0,
    };
    let block = [
        heading(task.id, &task.name),
        field("files", &list(task.files.iter().map(|file| code(file)))),
        field("action", &encode(&task.action)),
        field("verify", &encode(&task.verify)),
        field("stop", &encode(task.stop.as_deref().unwrap_or_default())),
        field("depends", &list(&task.depends)),
        field("done", &list(&task.done)),
    ];
    slot.put(&mut plan.tasks, task);
    Ok((page.confirm(page.fill(&outline, Part::Tasks, &slot, &block.concat()), &plan)?, slot.id))
}

fn heading(id: impl Display, name: &str) -> String {
    // Markdown drops one closing run of `#`, so a name that ends in its own needs a spare.
    let spare = if name.ends_with('#') { " #" } else { "" };
    format!("### {id}: {}{spare}", encode(name)).trim_end().to_owned() + "\n"
}

fn field(key: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("- {key}: {value}\n") }
}

/// A run of backticks longer than any in `text`.
fn ticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let (ticks, pad) = (ticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Where a new criterion or task goes.
struct Slot<'a, I> {
    id: I,
    /// The position and lines of the untouched placeholder that it replaces.
    blank: Option<(usize, Vec<&'a Line>)>,
}

impl<I> Slot<'_, I> {
    fn put<T>(&self, items: &mut Vec<T>, item: T) {
        match self.blank.as_ref().and_then(|(index, _)| items.get_mut(*index)) {
            Some(blank) => *blank = item,
            None => items.push(item),
        }
    }
}

/// A plan that `command` is editing.
struct Page<'a> {
    command: &'static str,
    text: &'a str,
    source: Vec<Source<'a>>,
    lines: Vec<Line>,
}

impl<'a> Page<'a> {
    fn new(command: &'static str, text: &'a str) -> Self {
        let source = markdown::source(text);
        let body = Block::find(&source).map_or(0, |block| block.closer.number);
        // A plan with findings can be edited: the edit may be what clears them.
        let lines = markdown::lines(&source[body..], &mut Findings::default());
        Self { command, text, source, lines }
    }

    fn outline(&self) -> Outline<'_> {
        Outline::of(&self.lines, &mut Findings::default())
    }

    fn refusal(&self, cause: impl Display) -> Error {
        Error::new(format!("{} refused: {cause}", self.command))
    }

    fn required(&self, what: &str, value: &str) -> Result<String> {
        Some(fold(value))
            .filter(|value| !value.is_empty())
            .ok_or_else(|| self.refusal(format!("{what} is empty")))
    }

    fn known<I: Numbered>(&self, what: &str, ids: &[I], exists: impl Fn(I) -> bool) -> Result<Vec<I>> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            distinct(ids.to_vec()).into_iter().partition(|&id| exists(id));
        if unknown.is_empty() {
            Ok(known)
        } else {
            Err(self.refusal(format!("unknown {what}: {}", list(unknown))))
        }
    }

    fn slot<'o, I: Numbered>(&self, items: &[Item<'o, I>], blank: &str, number: fn(I) -> u32) -> Slot<'o, I> {
        let untouched = items.iter().enumerate().find_map(|(index, item)| {
            let body = item.body.iter().copied().filter(|line| line.is_content());
            let lines: Vec<_> = std::iter::once(item.head).chain(body).collect();
            let typed = lines.iter().map(|line| self.source[line.number - 1].text.trim_end());
            typed.eq(blank.lines()).then_some(Slot { id: item.id, blank: Some((index, lines)) })
        });
        let highest = items.iter().map(|item| number(item.id)).max().unwrap_or(0);
        untouched.unwrap_or(Slot { id: I::new(highest + 1), blank: None })
    }

    fn fill<I>(&self, outline: &Outline, part: Part, slot: &Slot<I>, block: &str) -> String {
        match &slot.blank {
            Some((_, lines)) => self.replace(lines, block),
            None => self.append(outline, part, block),
        }
    }

    /// Puts `block` in place of the first line and drops the others. What lies between them stays.
    fn replace(&self, lines: &[&Line], mut block: &str) -> String {
        let mut patch = Patch::new(self.text);
        for line in lines {
            patch.replace(self.source[line.number - 1].span.clone(), std::mem::take(&mut block));
        }
        patch.finish()
    }

    /// Ends a section with `block`. A missing section goes before those that usually follow it.
    fn append(&self, outline: &Outline, part: Part, block: &str) -> String {
        let sections = &outline.sections;
        let (next, heading) = match sections.iter().rposition(|section| section.part == Some(part)) {
            Some(index) => (sections.get(index + 1), String::new()),
            None => (sections.iter().find(|section| section.part > Some(part)), format!("## {part}\n\n")),
        };
        let above = &self.source[..next.map_or(self.source.len(), |section| section.line - 1)];
        let last = above.iter().rfind(|line| !line.text.trim().is_empty());
        let at = last.or(above.last()).map_or(self.text.len(), |line| line.span.end);
        let before = if self.text[..at].ends_with(['\r', '\n']) { "\n" } else { "\n\n" };
        let after =
            if at == self.text.len() || self.text[at..].starts_with(['\r', '\n']) { "" } else { "\n" };
        let mut patch = Patch::new(self.text);
        patch.replace(at..at, &format!("{before}{heading}{block}{after}"));
        patch.finish()
    }

    fn confirm(&self, edited: String, expected: &Plan) -> Result<String> {
        let meaning = |plan: &Plan| {
            let stops: Vec<_> = plan.tasks.iter().map(|task| &task.stop).collect();
            serde_json::to_string(&(plan, stops)).doing(|| "comparing the edited plan")
        };
        if meaning(&read(&edited).plan)? == meaning(expected)? {
            return Ok(edited);
        }
        let refusal = self.refusal("the text would not read back from the plan as it was given");
        Err(refusal.hint("mend what `git cadence draft check` reports, or edit the plan by hand"))
    }
}
