//! `dispatch plan`: groups the tasks into waves and advises who should do each one. It starts nothing.

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::ids::TaskId;
use crate::base::report::{Report, Text};
use crate::model::plan::{PlanValidation, Task};
use crate::model::policy::TaskClass;
use crate::model::project::Project;
use crate::model::state::{Execution, Isolation};
use crate::workflow::Context;
use crate::workflow::jobs::{WorkerBrief, waves};

/// The report of `dispatch plan` gives the unfinished tasks in waves, or a message if there are none.
#[derive(Default, Serialize)]
pub struct DispatchPlan {
    waves: Vec<DispatchWave>,
    #[serde(skip_serializing_if = "Option::is_none")]
    signals: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<&'static str>,
}

#[derive(Serialize)]
struct DispatchWave {
    wave: usize,
    tasks: Vec<DispatchAdvice>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct DispatchAdvice {
    id: TaskId,
    name: String,
    packet: String,
    recommended_isolation: Isolation,
    execution: Execution,
    model_class: TaskClass,
    model: String,
    reasons: Vec<String>,
}

pub fn run(cx: &Context) -> Result<DispatchPlan> {
    let (project, here) = cx.open()?;
    let empty_plan = |message| Ok(DispatchPlan { message: Some(message), ..DispatchPlan::default() });
    let Ok(active) = here.building() else {
        return empty_plan("nothing to plan: no approved plan is active");
    };
    let plan = PlanValidation::of_slice(&project, &active.open.slice, &active.text)?.valid()?.plan;
    let progress = active.open.progress();
    let mut planned = Vec::new();
    for (tasks, wave) in waves(&plan, |task| !progress.status(task).is_done()).into_iter().zip(1..) {
        let mechanical = tasks.iter().filter(|task| class(task) == TaskClass::Mechanical).count();
        let advice = tasks.into_iter().map(|task| {
            Ok(advise(&project, task, &WorkerBrief::new(&project, &active.open, &plan, task)?, mechanical))
        });
        planned.push(DispatchWave { wave, tasks: advice.collect::<Result<_>>()? });
    }
    if planned.is_empty() {
        return empty_plan("nothing to dispatch: every task is done");
    }
    Ok(DispatchPlan { waves: planned, signals: Some(json!({"contextUtilization": null})), message: None })
}

fn class(task: &Task) -> TaskClass {
    task.class.unwrap_or_else(|| task.computed_class())
}

/// Advises how to run a task. `mechanical` is the number of mechanical tasks in the task's wave.
fn advise(project: &Project, task: &Task, packet: &WorkerBrief, mechanical: usize) -> DispatchAdvice {
    const MAX_BYTES_PER_FILE: u64 = 500_000;
    let (policy, models, model_class) =
        (&project.config.subagent_policy, &project.config.model_per_class, class(task));
    let isolation = if task.files.is_empty() { Isolation::Shared } else { Isolation::Worktree };
    let mut advice = format!("**Isolation:** {isolation}\n");
    let files = task.files.iter().filter_map(|file| project.root.join(file).metadata().ok());
    let bytes: u64 = files
        .filter(|metadata| metadata.is_file())
        .map(|metadata| metadata.len().min(MAX_BYTES_PER_FILE))
        .sum();
    let estimated_tokens = packet.with(&advice).chars().count() as u64 / 4 + bytes / 4;
    let (batch, large) = (policy.mechanical_batch_min, policy.large_task_tokens);
    let mut reasons = Vec::new();
    if model_class == TaskClass::Mechanical && mechanical >= batch.get() as usize {
        reasons.push(format!(
            "mechanicalBatchMin: its wave has {mechanical} mechanical tasks, and {batch} make a batch"
        ));
    }
    if estimated_tokens > large.get().into() {
        reasons.push(format!("largeTaskTokens: it weighs about {estimated_tokens} tokens, above {large}"));
    }
    let model = match model_class {
        TaskClass::Mechanical => &models.mechanical,
        TaskClass::Standard => &models.standard,
        TaskClass::Complex => &models.complex,
    };
    let execution = if reasons.is_empty() { Execution::Inline } else { Execution::Dispatch };
    advice += &format!("**Execution:** {execution}\n");
    if execution == Execution::Dispatch {
        advice += &format!("**Model:** {model} ({model_class})\n");
    }
    DispatchAdvice {
        id: task.id,
        name: task.name.clone(),
        packet: packet.with(&advice),
        recommended_isolation: isolation,
        execution,
        model_class,
        model: model.clone(),
        reasons,
    }
}

impl Report for DispatchPlan {
    fn text(&self, out: &mut Text) {
        if let Some(message) = &self.message {
            out.line(message);
        }
        for DispatchWave { wave, tasks } in &self.waves {
            out.line(format!("Wave {wave}"));
            for task in tasks {
                out.line(
                    format!("  {:<5} {:<9} {:<11} {}", task.id, task.execution, task.model_class, task.name)
                        .trim_end(),
                );
                for reason in &task.reasons {
                    out.line(format!("        {reason}"));
                }
            }
        }
        if !self.waves.is_empty() {
            out.line(
                "\n--json gives each task's instructions, and `git cadence jobs start` hands them to a worker.",
            );
        }
    }
}
