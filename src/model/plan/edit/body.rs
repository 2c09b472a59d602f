//! Edits to the objective, the criteria and the tasks. Each is read back before it is returned.

use std::fmt::Display;

use super::TextPatch;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::{AcId, TaskId};
use crate::base::json::{self, JsonLayout};
use crate::base::report::one_line;
use crate::model::plan::front::FrontmatterBlock;
use crate::model::plan::lists::{self, NumberedId, distinct};
use crate::model::plan::markdown::{self, MarkdownLine, SourceLine};
use crate::model::plan::outline::{PlanItem, PlanOutline, SectionKind};
use crate::model::plan::scaffold::{BLANK_CRITERION, BLANK_TASK};
use crate::model::plan::syntax::{encode, escape_start, list};
use crate::model::plan::{Criterion, NamedTest, Plan, PlanFindings, ProofKind, Task, read};

/// A criterion to add to a plan.
#[derive(Clone, Debug)]
pub struct NewCriterion {
    pub name: Option<String>,
    pub given: Option<String>,
    pub when: Option<String>,
    pub then: String,
    pub proof: ProofKind,
    pub check: Option<String>,
    pub tests: Vec<NamedTest>,
}

/// A task to add to a plan.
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
    let editor = PlanEditor::new("set-objective", text);
    let (outline, mut plan) = (editor.outline(), read(text).plan);
    plan.objective = editor.required("the objective", objective)?;
    let line = escape_start(&encode(objective)) + "\n";
    let edited = match outline.objective.as_slice() {
        [] => editor.append(&outline, SectionKind::Objective, &line),
        old => editor.replace(old, &line),
    };
    editor.verify_round_trip(edited, &plan)
}

pub fn add_criterion(text: &str, new: &NewCriterion) -> Result<(String, AcId)> {
    let editor = PlanEditor::new("add-ac", text);
    let (outline, mut plan) = (editor.outline(), read(text).plan);
    let slot = editor.slot(&outline.criteria, BLANK_CRITERION, |id| id.0);
    let check = new.check.as_deref().map(|check| editor.required("--check", check).map(|_| check.trim()));
    let optional = |flag, text: &Option<String>| {
        text.as_ref().map_or(Ok(String::new()), |text| editor.required(flag, text))
    };
    let criterion = Criterion {
        id: slot.id,
        name: one_line(new.name.as_deref().unwrap_or_default()),
        given: optional("--given", &new.given)?,
        when: optional("--when", &new.when)?,
        then: editor.required("--then", &new.then)?,
        // White space means something to a shell, so a command is not folded.
        check: check.transpose()?.map(|check| check.replace("\r\n", "\n").replace('\r', "\n")),
        tests: new.tests.clone(),
        ..Criterion::unnamed(slot.id, new.proof)
    };
    let block = criterion_text(&criterion);
    slot.put(&mut plan.criteria, criterion);
    Ok((
        editor.verify_round_trip(editor.fill(&outline, SectionKind::Criteria, &slot, &block), &plan)?,
        slot.id,
    ))
}

/// Returns a criterion as a plan spells it.
pub fn criterion_text(criterion: &Criterion) -> String {
    let mut block = heading(criterion.id, &criterion.name);
    for (keyword, text) in [("Given", &criterion.given), ("When", &criterion.when), ("Then", &criterion.then)]
    {
        if !text.is_empty() {
            block += &format!("{keyword} {}\n", encode(text));
        }
    }
    block.extend(criterion.source.iter().map(|source| field("source", &code(&encode(&source.to_string())))));
    block.extend(
        criterion
            .tests
            .iter()
            .map(|test| field("test", &code(&encode(&format!("{}::{}", test.file, test.name))))),
    );
    block += &field("replaces", &list(&criterion.replaces));
    if !criterion.proof.is_default() {
        block += &field("proof", criterion.proof.as_str());
    }
    match &criterion.check {
        Some(check) if check.contains('\n') => {
            let fence = backticks(check, 3);
            block += &format!("- check:\n  {fence}sh\n  {}\n  {fence}\n", check.replace('\n', "\n  "));
        }
        Some(check) => block += &field("check", &code(check)),
        None => {}
    }
    block
}

pub fn add_task(text: &str, new: &NewTask) -> Result<(String, TaskId)> {
    let editor = PlanEditor::new("add-task", text);
    let (outline, mut plan) = (editor.outline(), read(text).plan);
    let slot = editor.slot(&outline.tasks, BLANK_TASK, |id| id.0);
    let is_criterion = |id| plan.criteria.iter().any(|criterion| criterion.id == id);
    let is_other_task = |id| id != slot.id && plan.tasks.iter().any(|task| task.id == id);
    let task = Task {
        id: slot.id,
        name: one_line(new.name.as_deref().unwrap_or_default()),
        files: distinct(
            new.files.iter().map(|file| lists::path(&one_line(file))).filter(|file| !file.is_empty()),
        ),
        action: editor.required("--action", &new.action)?,
        verify: editor.required("--verify", &new.verify)?,
        done: editor.known("criterion ids in --done", &new.done, is_criterion)?,
        depends: editor.known("task ids in --depends", &new.depends, is_other_task)?,
        stop: new.stop.as_deref().map(one_line).filter(|stop| !stop.is_empty()),
        class: None,
        line: 0,
    };
    let block = task_text(&task);
    slot.put(&mut plan.tasks, task);
    Ok((editor.verify_round_trip(editor.fill(&outline, SectionKind::Tasks, &slot, &block), &plan)?, slot.id))
}

/// Returns a task as a plan spells it.
pub fn task_text(task: &Task) -> String {
    let done = match &task.done[..] {
        [first, _, _, _, .., last] if task.done.iter().map(|id| id.0).eq(first.0..=last.0) => {
            format!("{first}..{last}")
        }
        done => list(done),
    };
    [
        heading(task.id, &task.name),
        field("files", &list(task.files.iter().map(|file| code(file)))),
        field("action", &encode(&task.action)),
        field("verify", &encode(&task.verify)),
        field("stop", &encode(task.stop.as_deref().unwrap_or_default())),
        field("depends", &list(&task.depends)),
        field("done", &done),
    ]
    .concat()
}

fn heading(id: impl Display, name: &str) -> String {
    // Markdown drops one closing run of `#`, so a name that ends in `#` needs an extra one.
    let spare = if name.ends_with('#') { " #" } else { "" };
    format!("### {id}: {}{spare}", encode(name)).trim_end().to_owned() + "\n"
}

fn field(key: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("- {key}: {value}\n") }
}

/// A run of backticks longer than any in `text`.
fn backticks(text: &str, least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

pub fn code(text: &str) -> String {
    let (ticks, pad) = (backticks(text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// The place for a new criterion or task.
struct ItemSlot<'a, I> {
    id: I,
    /// The position and lines of the untouched placeholder that it replaces.
    blank: Option<(usize, Vec<&'a MarkdownLine>)>,
}

impl<I> ItemSlot<'_, I> {
    fn put<T>(&self, items: &mut Vec<T>, item: T) {
        match self.blank.as_ref().and_then(|(index, _)| items.get_mut(*index)) {
            Some(blank) => *blank = item,
            None => items.push(item),
        }
    }
}

/// A plan that `command` is editing.
struct PlanEditor<'a> {
    command: &'static str,
    text: &'a str,
    source: Vec<SourceLine<'a>>,
    lines: Vec<MarkdownLine>,
}

impl<'a> PlanEditor<'a> {
    fn new(command: &'static str, text: &'a str) -> Self {
        let source = markdown::source(text);
        let body = FrontmatterBlock::find(&source).map_or(0, |block| block.closer.number);
        // A plan with findings can be edited: the edit may be what clears them.
        let lines = markdown::lines(&source[body..], &mut PlanFindings::default());
        Self { command, text, source, lines }
    }

    fn outline(&self) -> PlanOutline<'_> {
        PlanOutline::of(&self.lines, &mut PlanFindings::default())
    }

    fn refusal(&self, cause: impl Display) -> Error {
        Error::new(format!("{} refused: {cause}", self.command))
    }

    fn required(&self, what: &str, value: &str) -> Result<String> {
        Some(one_line(value))
            .filter(|value| !value.is_empty())
            .ok_or_else(|| self.refusal(format!("{what} is empty")))
    }

    fn known<I: NumberedId>(&self, what: &str, ids: &[I], exists: impl Fn(I) -> bool) -> Result<Vec<I>> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            distinct(ids.to_vec()).into_iter().partition(|&id| exists(id));
        if unknown.is_empty() {
            Ok(known)
        } else {
            Err(self.refusal(format!("unknown {what}: {}", list(unknown))))
        }
    }

    fn slot<'o, I: NumberedId>(
        &self,
        items: &[PlanItem<'o, I>],
        blank: &str,
        number: fn(I) -> u32,
    ) -> ItemSlot<'o, I> {
        let untouched = items.iter().enumerate().find_map(|(index, item)| {
            let body = item.body.iter().copied().filter(|line| line.is_content());
            let lines: Vec<_> = std::iter::once(item.head).chain(body).collect();
            let typed = lines.iter().map(|line| self.source[line.number - 1].text.trim_end());
            typed.eq(blank.lines()).then_some(ItemSlot { id: item.id, blank: Some((index, lines)) })
        });
        let highest = items.iter().map(|item| number(item.id)).max().unwrap_or(0);
        untouched.unwrap_or(ItemSlot { id: I::new(highest + 1), blank: None })
    }

    fn fill<I>(&self, outline: &PlanOutline, part: SectionKind, slot: &ItemSlot<I>, block: &str) -> String {
        match &slot.blank {
            Some((_, lines)) => self.replace(lines, block),
            None => self.append(outline, part, block),
        }
    }

    /// Puts `block` in place of the first line and drops the others. What lies between them stays.
    fn replace(&self, lines: &[&MarkdownLine], mut block: &str) -> String {
        let mut patch = TextPatch::new(self.text);
        for line in lines {
            patch.replace(self.source[line.number - 1].span.clone(), std::mem::take(&mut block));
        }
        patch.finish()
    }

    /// Adds `block` at the end of a section. A missing section is created before the sections that usually
    /// follow it.
    fn append(&self, outline: &PlanOutline, part: SectionKind, block: &str) -> String {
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
        let mut patch = TextPatch::new(self.text);
        patch.replace(at..at, &format!("{before}{heading}{block}{after}"));
        patch.finish()
    }

    /// Returns the edited text only if it parses to the expected plan.
    fn verify_round_trip(&self, edited: String, expected: &Plan) -> Result<String> {
        let meaning = |plan: &Plan| {
            let stops: Vec<_> = plan.tasks.iter().map(|task| &task.stop).collect();
            json::to_string(&(plan, stops), JsonLayout::OneLine).doing(|| "comparing the edited plan")
        };
        if meaning(&read(&edited).plan)? == meaning(expected)? {
            return Ok(edited);
        }
        let refusal = self.refusal("the text would not read back from the plan as it was given");
        Err(refusal.hint("fix what `git cadence draft check` reports, or edit the plan by hand"))
    }
}
