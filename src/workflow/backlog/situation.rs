//! The loop's state for `inspect`, `recommend` and `context`, which still work if it is missing or damaged.

use serde::Serialize;

use crate::base::ids::{Phase, SliceId};
use crate::model::plan;
use crate::model::policy::Tier;
use crate::model::project::Project;
use crate::model::state::{Loop, LoopPosition};
use crate::workflow::next_step::NextSteps;

/// A loop overview gives the loop's state, or says that it is missing or unreadable.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoopOverview {
    pub present: bool,
    #[serde(flatten)]
    pub state: Option<LoopDetails>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state_error: Option<String>,
}

/// The loop's details are its position, the active slice and the next command to run.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoopDetails {
    pub loop_position: LoopPosition,
    pub active_phase: Option<Phase>,
    pub active_draft: Option<SliceId>,
    pub active_spec: Option<SliceId>,
    pub tier: Option<Tier>,
    /// The next command as it was released, on which scripts match.
    pub next_action: String,
    /// The same command as it is taught.
    #[serde(skip)]
    pub next_command: String,
    /// The files that the active plan's tasks declare.
    #[serde(skip)]
    pub files: Vec<String>,
}

impl LoopOverview {
    pub fn of(project: Option<&Project>) -> Self {
        let Some(project) = project else { return Self::default() };
        let read = Loop::read(project).and_then(|here| {
            let plan = here.active.as_ref().map(|active| plan::read(&active.text).plan);
            let next = NextSteps::of(project, &here)?.first();
            Ok(LoopDetails {
                loop_position: here.position(),
                active_phase: here.phase().cloned(),
                active_draft: here.active_slice().map(|slice| slice.id),
                active_spec: here.spec.as_ref().map(|spec| spec.slice.id),
                tier: plan.as_ref().map(|plan| plan.tier),
                next_action: next.released_command,
                next_command: next.command,
                files: plan.into_iter().flat_map(|plan| plan.tasks).flat_map(|task| task.files).collect(),
            })
        });
        Self { present: true, state_error: read.as_ref().err().map(|error| error.chain()), state: read.ok() }
    }

    /// Describes the loop's state in one line.
    pub fn summary(&self) -> String {
        match (&self.state, &self.state_error) {
            (
                Some(LoopDetails {
                    loop_position, active_phase: Some(phase), active_draft, active_spec, ..
                }),
                _,
            ) if let Some(id) = active_draft.or(*active_spec) => {
                format!("{loop_position}, on {phase}/{id}")
            }
            (Some(state), _) => state.loop_position.to_string(),
            (_, Some(error)) => format!("unreadable: {error}"),
            _ => "there is no project here".into(),
        }
    }
}
