//! Slices whose plans are made from another tool's spec.

use super::Context;
use super::promises::Promises;
use super::task::{self, TaskUpdate};
use crate::base::error::{Exit, Result};
use crate::base::report::Report;
use crate::model::plan::external::{ExternalSpec, LandedPart, SpecFormat};
use crate::model::plan::{self, Criterion, Plan, PlanValidation};
use crate::model::project::Project;
use crate::model::record::plan_diff;
use crate::model::ruling::Problem;
use crate::model::state::{ActiveSlice, TaskStatus};

/// Fails on a spec with errors. Otherwise it compares the spec with what has landed, and returns the landed criteria that
/// the spec may restate or remove.
pub fn prepare(project: &Project, spec: &mut ExternalSpec) -> Result<Vec<LandedPart>> {
    PlanValidation::of_external(String::new(), spec).valid().map_err(|mut error| {
        error.hints.clear();
        error.hint("fix them in the spec, and run the command again")
    })?;
    let landed = match spec.format {
        SpecFormat::SpecKit | SpecFormat::Kiro => Vec::new(),
        SpecFormat::OpenSpec | SpecFormat::Gherkin | SpecFormat::OpenApi => landed_parts(project)?,
    };
    match spec.format {
        SpecFormat::OpenSpec => spec.learn_earlier_renames(&project.root)?,
        SpecFormat::OpenApi => spec.note_landed(&landed),
        SpecFormat::SpecKit | SpecFormat::Kiro | SpecFormat::Gherkin => {}
    }
    let objects = project.repo.objects();
    let base = objects.tree_of(project.landed_commit()?)?;
    spec.compare_with_base(&|path| objects.file(base, &project.in_repo(path)))?;
    Ok(landed)
}

fn landed_parts(project: &Project) -> Result<Vec<LandedPart>> {
    let mut promises = Promises::at(project, project.repo.read_ref("HEAD")?)?;
    if let Some(error) = promises.unreadable.pop() {
        return Err(error.within("the criteria that the spec replaces cannot be known"));
    }
    let copied = promises.in_force.into_iter().filter_map(|promise| {
        Some(LandedPart { criterion: promise.full_name(), source: promise.source?, name: promise.name })
    });
    Ok(copied.collect())
}

/// Says how a plan's spec differs from what the plan copied, if it does. A spec that cannot be read differs too.
pub fn edit_since(project: &Project, plan: &Plan) -> Option<Problem> {
    let source = plan.front.source_spec.as_ref()?;
    let remedy = "read the change, then run `git cadence draft approve` again";
    let spec = match ExternalSpec::named(&project.root, source) {
        Ok(spec) if spec.is_copied_in(plan) => return None,
        Ok(spec) => spec,
        Err(error) => {
            return Some(Problem::new(
                format!("the plan is made from {source}, and {}", error.chain()),
                remedy,
            ));
        }
    };
    let lines = |criteria: &[Criterion]| {
        let copied = criteria.iter().filter(|each| each.source.is_some());
        String::from_iter(copied.map(|each| format!("{}: {}\n", each.name, each.words())))
    };
    let diff = plan_diff(&lines(&plan.criteria), &lines(&spec.criteria_as_copied()));
    // The plan keeps only a digest of what is not a criterion, so that difference cannot be shown.
    let place = match spec.format {
        _ if !diff.is_empty() => "",
        SpecFormat::OpenApi => ", in a schema, a parameter or an example that the chosen operations use",
        _ => ", in its examples or in the text around its criteria",
    };
    Some(
        Problem::new(format!("the spec {source} no longer says what was approved{place}"), remedy)
            .showing(diff),
    )
}

/// Says how a test can cite the spec that a plan was made from, with the plan's first such criterion as the example.
pub fn how_to_cite(project: &Project, plan: &Plan) -> Option<String> {
    let spec = ExternalSpec::named(&project.root, plan.front.source_spec.as_ref()?).ok()?;
    let first = spec.criteria.first()?;
    Some(match spec.format {
        SpecFormat::SpecKit => format!("by an id such as `{}`", first.source.part),
        SpecFormat::Kiro => format!("by an id such as `Requirement {}`", first.source.part),
        SpecFormat::OpenSpec => format!(
            "with a scenario's title as its own, or in a comment such as `Scenario: {}`",
            first.criterion.name
        ),
        SpecFormat::OpenApi => {
            format!("with a criterion's title as its own, such as `{}`", first.criterion.name)
        }
        SpecFormat::Gherkin => return None,
    })
}

/// Returns a plan's text with its spec's criteria copied again, if they have changed.
pub fn copy_again(project: &Project, text: &str) -> Result<Option<String>> {
    let plan = plan::read(text).plan;
    let Some(source) = &plan.front.source_spec else { return Ok(None) };
    let mut spec = ExternalSpec::named(&project.root, source)?;
    if spec.is_copied_in(&plan) {
        return Ok(None);
    }
    let mut landed = prepare(project, &mut spec)?;
    // A slice that is reopened must not replace its own criteria.
    landed.retain(|each| {
        Some(each.criterion.slice) != plan.id
            || each.criterion.phase.as_ref().map(ToString::to_string) != plan.front.phase
    });
    Ok(Some(spec.copy_into(text, &landed)))
}

/// Records as done each task whose box is ticked in the spec, so that nobody has to say it twice. It returns whether there
/// was one.
pub fn record_ticked_tasks(cx: &Context, project: &Project, active: &ActiveSlice) -> Result<bool> {
    let (plan, progress) = (plan::read(&active.text).plan, active.open.progress());
    // The settle itself refuses a spec that cannot be read, and says why.
    let Some(Ok(spec)) =
        plan.front.source_spec.as_ref().map(|source| ExternalSpec::named(&project.root, source))
    else {
        return Ok(false);
    };
    let is_ticked = |name: &str| {
        spec.tasks.iter().any(|task| task.is_ticked && name.split(' ').next() == Some(&task.label))
    };
    let ticked = Vec::from_iter(
        plan.tasks.iter().filter(|task| !progress.status(task.id).is_outcome() && is_ticked(&task.name)),
    );
    for each in &ticked {
        let update =
            TaskUpdate::new(each.id.to_string(), TaskStatus::Done, "It is ticked in tasks.md.".into());
        let report = task::record(cx, project, &update, None)?;
        if report.exit() != Exit::Success {
            cx.console.tell(|out| report.text(out));
        }
    }
    Ok(!ticked.is_empty())
}
