//! The skills that an agent has used in this worktree, as its host reported them.

use crate::error::Result;
use crate::files;
use crate::project::Project;
use crate::time::Time;

const LOG: &str = "skills.log";

pub fn note(project: &Project, skill: &str) -> Result<()> {
    files::append(
        &project.repo.own_path(LOG),
        &format!("{} {}\n", Time::now(), skill.replace(char::is_control, " ")),
    )
}

/// Each skill once, in the order of first use. One used for an earlier slice does not count.
pub fn used_since(project: &Project, since: Option<Time>) -> Result<Vec<String>> {
    let mut used = Vec::new();
    for line in files::read(&project.repo.own_path(LOG))?.unwrap_or_default().lines() {
        if let Some((at, skill)) = line.split_once(' ')
            && at.parse::<Time>().ok() >= since
            && !used.iter().any(|known| known == skill)
        {
            used.push(skill.to_owned());
        }
    }
    Ok(used)
}
