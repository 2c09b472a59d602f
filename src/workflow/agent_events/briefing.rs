//! What an agent is told about the loop. It is worded as facts, since a host may take orders from a
//! hook for an injection.

use crate::base::error::Result;
use crate::base::report::{abridged, inert, list, short_list};
use crate::model::plan::{self, ParsedPlan, Plan, Task};
use crate::model::project::Project;
use crate::model::state::{ActiveSlice, Loop, LoopPosition};
use crate::workflow::flow_guidance::Guidance;
use crate::workflow::next_step::NextSteps;

/// In bytes. Both hosts cut a hook's text at 10,000 characters.
const LIMIT: usize = 9000;

fn named(task: &Task) -> String {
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

/// For every prompt.
pub fn line(project: &Project, active: &ActiveSlice, reading: &ParsedPlan) -> Result<String> {
    let (position, plan) = (active.open.position(), &reading.plan);
    let task = active.open.progress().current(plan).filter(|_| position == LoopPosition::Build).map(|task| {
        let tokens = match &tokens(project, active, plan, task)[..] {
            [] => String::new(),
            tokens => format!(", whose tests carry {}", short_list(tokens)),
        };
        format!(" The current task is {}{tokens}.", named(task))
    });
    let next = NextSteps::given(project, active, reading)?.first().command;
    Ok(format!(
        "git cadence: {} is in {position}.{} The next step is `git {next}`.",
        active.open.slice,
        task.unwrap_or_default()
    ))
}

pub fn full(project: &Project, here: &Loop) -> Result<String> {
    let moves = NextSteps::of(project, here)?;
    let (guidance, next) = (Guidance::of(project, here, &moves)?, moves.first());
    let mut lines = vec![
        format!(
            "The project {} is run with git cadence, and its loop is in {}.",
            abridged(&project.name(), 80),
            here.position()
        ),
        format!("The next step is `git {}`. {}", next.command, abridged(&next.reason, 200)),
    ];
    if project.config.approval.human {
        lines.push("Only a person at a terminal can approve a plan or bypass a gate here.".into());
    }
    lines.extend(
        guidance.and_then(|guidance| guidance.step).filter(|step| !step.instructions.is_empty()).map(
            |step| {
                format!(
                    "The instructions of the step {}, which `git cadence next` gives in full: {}",
                    step.id,
                    abridged(&step.instructions, 800)
                )
            },
        ),
    );
    let parked: Vec<_> = here.parked().map(|open| &open.slice).collect();
    lines.extend((!parked.is_empty()).then(|| format!("Open on other branches: {}.", short_list(&parked))));
    match &here.active {
        Some(active) => lines.extend(slice(project, active)),
        None => lines.push("Work starts as a plan with acceptance criteria, and is done when `git cadence settle run` passes.".into()),
    }
    let rules = project.rules()?;
    let room = if rules.is_empty() { LIMIT } else { LIMIT * 2 / 3 };
    let mut text = String::new();
    for line in lines.iter().map(|line| inert(line)) {
        if text.len() + line.len() + 100 > room {
            text += "More does not fit here; `git cadence status` and the plan have it.\n";
            break;
        }
        text += &format!("{line}\n");
    }
    let mut left_out = Vec::new();
    for (path, rule) in rules {
        let section = inert(&format!("\nThe project's rules in {path}:\n{rule}\n"));
        match text.len() + section.len() + 400 <= LIMIT {
            true => text += &section,
            false => left_out.push(path),
        }
    }
    if !left_out.is_empty() {
        let named = inert(&short_list(&left_out));
        text += &format!(
            "\nThese rules apply too, and do not fit here: {}\n",
            &named[..named.floor_char_boundary(340)]
        );
    }
    Ok(text.trim_end().to_owned())
}

/// What matters most comes first, since the end may be cut.
fn slice(project: &Project, active: &ActiveSlice) -> Vec<String> {
    let (slice, plan, progress) = (&active.open.slice, plan::read(&active.text).plan, active.open.progress());
    let mut lines = vec![
        format!(
            "\nThe active slice is {slice}: {}. Its plan is {}.",
            abridged(&plan.title, 120),
            slice.plan_path()
        ),
        format!("Objective: {}", abridged(&plan.objective, 400)),
    ];
    lines.extend(active.open.questions().last().map(|asked| {
        let answer = asked.answer.map_or("not given yet".into(), |answer| abridged(answer, 500));
        format!("The user was asked: {} The answer: {answer}", abridged(asked.question, 300))
    }));
    let task = progress.current(&plan);
    if let Some(task) = task {
        lines.push(format!("\nThe current task is {}", named(task)));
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
