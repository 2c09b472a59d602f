//! Writes what an agent is told about the loop. It is worded as facts, because a host may treat commands from
//! a hook as a prompt injection.

use crate::base::error::Result;
use crate::base::report::{abridged, escape_controls, list, short_list};
use crate::model::plan::{self, ParsedPlan, Plan, Task};
use crate::model::project::Project;
use crate::model::state::{ActiveSlice, Loop, LoopPosition};
use crate::workflow::flow_guidance::FlowGuidance;
use crate::workflow::next_step::NextSteps;
use crate::workflow::promises::Reminders;

/// The longest briefing, in bytes. Claude Code and Codex cut a hook's text at 10,000 characters.
const LIMIT: usize = 9000;

fn task_label(task: &Task) -> String {
    if task.name.is_empty() {
        task.id.to_string()
    } else {
        format!("{} ({})", task.id, abridged(&task.name, 80))
    }
}

fn tokens(project: &Project, active: &ActiveSlice, plan: &Plan, task: &Task) -> Vec<String> {
    let tested = plan.criteria.iter().filter(|each| task.done.contains(&each.id) && each.check.is_none());
    tested
        .map(|each| format!("`{}`", project.config.verification.token(active.open.slice.id, each.id)))
        .collect()
}

/// Returns the one-line briefing that goes with every prompt.
pub fn line(project: &Project, active: &ActiveSlice, reading: &ParsedPlan) -> Result<String> {
    let (position, plan) = (active.open.position(), &reading.plan);
    let mut current_task = String::new();
    if position == LoopPosition::Build
        && let Some(task) = active.open.progress().current(plan)
    {
        let tokens = match &tokens(project, active, plan, task)[..] {
            [] => String::new(),
            tokens => format!(", whose tests carry {}", short_list(tokens)),
        };
        current_task = format!(" The current task is {}{tokens}.", task_label(task));
    }
    let next = NextSteps::for_plan(project, active, reading)?.in_words();
    Ok(format!("git cadence: {} is in {position}.{current_task} {next}", active.open.slice))
}

/// The one who is briefed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BriefingReader {
    MainAgent,
    Subagent,
}

/// Returns the briefing for the start of a session or a subagent, cut to fit [`LIMIT`].
pub fn full(project: &Project, here: &Loop, reader: BriefingReader) -> Result<String> {
    compose(project, here, reader).map(|(text, _)| text)
}

/// Returns the paths of the rules for which the main agent's briefing has no room, as the loop stands now.
pub fn rules_left_out(project: &Project, here: &Loop) -> Result<Vec<String>> {
    compose(project, here, BriefingReader::MainAgent).map(|(_, left_out)| left_out)
}

/// Returns a briefing, and the paths of the rules that it only names.
fn compose(project: &Project, here: &Loop, reader: BriefingReader) -> Result<(String, Vec<String>)> {
    let next_steps = NextSteps::of(project, here)?;
    let (guidance, next) = match reader {
        BriefingReader::MainAgent => (FlowGuidance::of(project, here, &next_steps)?, next_steps.in_words()),
        BriefingReader::Subagent => {
            (None, "A subagent does the work in its brief and reports back. The main agent records the tasks and closes the slice.".into())
        }
    };
    let mut lines = vec![
        format!(
            "The project {} is run with git cadence, and its loop is in {}.",
            abridged(&project.name(), 80),
            here.position()
        ),
        next,
    ];
    if project.config.approval.human {
        lines.push("Only a person at a terminal can approve a plan or bypass a gate here.".into());
    }
    if let Some(step) = guidance.and_then(|guidance| guidance.step)
        && !step.instructions.is_empty()
    {
        lines.push(format!(
            "The instructions of the step {}, which `git cadence status` gives in full: {}",
            step.id,
            abridged(&step.instructions, 800)
        ));
    }
    let parked: Vec<_> = here.parked().map(|open| &open.slice).collect();
    if !parked.is_empty() {
        lines.push(format!("Open on other branches: {}.", short_list(&parked)));
    }
    let mut reminders = String::new();
    match &here.active {
        Some(active) => {
            lines.extend(describe_slice(project, active));
            let plan = plan::read(&active.text).plan;
            let tasks = active.open.progress().current(&plan).into_iter().chain(&plan.tasks);
            let about_its_files = Reminders::for_tasks(project, &plan, tasks)?.lines(LIMIT / 4);
            reminders.extend(about_its_files.iter().map(|line| escape_controls(line) + "\n"));
        }
        None => lines.push(
            "Work starts as a plan with acceptance criteria, and is done when `git cadence settle` passes."
                .into(),
        ),
    }
    let rules = project.rules()?;
    let room = if rules.is_empty() { LIMIT } else { LIMIT * 2 / 3 } - reminders.len().min(LIMIT / 3);
    let mut text = String::new();
    for line in lines.iter().map(|line| escape_controls(line)) {
        if text.len() + line.len() + 100 > room {
            text += "More does not fit here; `git cadence status` and the plan have it.\n";
            break;
        }
        text += &format!("{line}\n");
    }
    text += &reminders;
    let mut left_out = Vec::new();
    for (path, rule) in rules {
        let section = escape_controls(&format!("\nThe project's rules in {path}:\n{rule}\n"));
        if text.len() + section.len() + 400 <= LIMIT {
            text += &section;
        } else {
            left_out.push(path);
        }
    }
    if !left_out.is_empty() {
        let named = escape_controls(&short_list(&left_out));
        text += &format!(
            "\nThese rules apply too, and do not fit here: {}\n",
            &named[..named.floor_char_boundary(340)]
        );
    }
    Ok((text.trim_end().to_owned(), left_out))
}

/// Describes the active slice. The most important lines come first, because the end may be cut.
fn describe_slice(project: &Project, active: &ActiveSlice) -> Vec<String> {
    let (slice, plan, progress) = (&active.open.slice, plan::read(&active.text).plan, active.open.progress());
    let mut lines = vec![
        format!(
            "\nThe active slice is {slice}: {}. Its plan is {}.",
            abridged(&plan.title, 120),
            slice.plan_path()
        ),
        format!("Objective: {}", abridged(&plan.objective, 400)),
    ];
    if let Some(asked) = active.open.questions().last() {
        let answer = asked.answer.map_or("not given yet".into(), |answer| abridged(answer, 500));
        lines.push(format!("The user was asked: {} The answer: {answer}", abridged(asked.question, 300)));
    }
    let task = progress.current(&plan);
    if let Some(task) = task {
        lines.push(format!("\nThe current task is {}", task_label(task)));
        let (files, tokens) = (list(&task.files), list(tokens(project, active, &plan, task)));
        let stop = task.stop.clone().unwrap_or_default();
        let fields = [
            ("files", &files),
            ("action", &task.action),
            ("verify", &task.verify),
            ("stop if", &stop),
            ("tokens", &tokens),
        ];
        let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
        lines.extend(given.map(|(name, value)| format!("- {name}: {}", abridged(value, 500))));
    }
    lines.push(
        "\nA criterion settles when a test with its exact token, in its title, its body or the comment above it, runs, asserts, \
         passes, and fails without the change."
            .into(),
    );
    let mut criteria: Vec<_> = plan.criteria.iter().collect();
    criteria.sort_by_key(|each| task.is_none_or(|task| !task.done.contains(&each.id)));
    lines.extend(criteria.iter().map(|each| {
        let how = match &each.check {
            Some(check) => format!("{} needs no token, and is proved by `{}`", each.id, abridged(check, 120)),
            None => format!("`{}`", project.config.verification.token(slice.id, each.id)),
        };
        let clauses = format!("{}. Given {}, when {}, then {}", each.name, each.given, each.when, each.then);
        format!("- {how}: {}", abridged(clauses.trim_start_matches(". "), 300))
    }));
    lines.push(format!(
        "\nTasks: {}",
        list(plan.tasks.iter().map(|task| format!("{} {}", task.id, progress.status(task.id))))
    ));
    lines.extend(plan.boundaries.iter().map(|boundary| format!("Boundary: {}", abridged(boundary, 200))));
    lines
}
