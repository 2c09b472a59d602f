//! Phase numbers. A token names its slice by number, so two phases that shared one could prove each
//! other's criteria.

use crate::error::Result;
use crate::ids::{Phase, Slice};
use crate::project::Project;
use crate::state::State;

/// The phases of the other worktrees and of the integration branch, each with where it was seen.
fn elsewhere(project: &Project) -> Result<Vec<(Phase, String)>> {
    let mut seen = Vec::new();
    for root in project.repo.siblings()? {
        let place = format!("the worktree at {}", root.display());
        seen.extend(
            Project::phases_at(&root.join(&project.prefix))?.into_iter().map(|phase| (phase, place.clone())),
        );
    }
    let objects = project.repo.objects();
    for tip in project.integration_tips()? {
        let phases = objects.folder(objects.tree_of(Some(tip))?, &project.in_repo(Slice::PHASES))?;
        let phases = objects.entries(phases)?.into_keys().filter_map(|name| name.parse().ok());
        seen.extend(phases.map(|phase| (phase, format!("the branch {}", project.integration_branch()))));
    }
    Ok(seen)
}

pub fn next_free(project: &Project, state: &State) -> Result<u32> {
    let here =
        Project::phases_at(&project.root)?.into_iter().chain(state.slices().map(|slice| slice.phase.clone()));
    let known = here
        .chain(project.store().view()?.phases()?)
        .chain(elsewhere(project)?.into_iter().map(|(phase, _)| phase));
    Ok(known.map(|phase| phase.number()).max().unwrap_or(0).saturating_add(1))
}

/// Says who else has given this phase's number to another phase.
pub fn collision(project: &Project, phase: &Phase) -> Result<Option<String>> {
    if !project.config.phase_guard.enabled {
        return Ok(None);
    }
    let seen = elsewhere(project)?;
    // Phases that already stand side by side somewhere are history, not a collision in the making.
    let beside_ours = |place: &String| seen.iter().any(|(other, at)| other == phase && at == place);
    let rival = seen.iter().find(|(other, place)| other.number() == phase.number() && !beside_ours(place));
    Ok(rival.map(|(other, place)| format!("the phase number of {phase} is taken by {other} in {place}")))
}
