//! What an agent's host has reported in this worktree. It stays in the git directory.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::ids::TaskId;
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::state::OpenSlice;

const SKILLS: &str = "skills.log";
const SUBAGENTS: &str = "subagents.log";

fn line(text: &str) -> String {
    format!("{}\n", text.replace(char::is_control, " "))
}

fn note(project: &Project, log: &str, what: &str) -> Result<()> {
    files::append(&project.repo.own_path(log), &line(&format!("{} {what}", Time::now())))
}

/// Each entry once, in the order of its first time. What came before the slice does not count.
fn during(project: &Project, log: &str, open: &OpenSlice) -> Result<Vec<String>> {
    let (since, mut seen) = (open.steps.first().map(|step| step.at), BTreeSet::new());
    let text = files::read(&project.repo.own_path(log))?.unwrap_or_default();
    let entries = text.lines().filter_map(|line| line.split_once(' '));
    let fresh = entries.filter(|(at, what)| at.parse::<Time>().ok() >= since && seen.insert(*what));
    Ok(fresh.map(|(_, what)| what.to_owned()).collect())
}

pub fn note_skill(project: &Project, skill: &str) -> Result<()> {
    note(project, SKILLS, skill)
}

pub fn skills(project: &Project, open: &OpenSlice) -> Result<Vec<String>> {
    during(project, SKILLS, open)
}

/// How many have ended.
pub fn subagents(project: &Project, open: &OpenSlice) -> Result<usize> {
    during(project, SUBAGENTS, open).map(|ids| ids.len())
}

/// A subagent at work. Its file has the tasks that were done when it began, then each file that it edits.
pub struct Subagent<'a> {
    project: &'a Project,
    id: &'a str,
}

impl<'a> Subagent<'a> {
    pub fn new(project: &'a Project, id: &'a str) -> Self {
        Self { project, id }
    }

    /// The id is the host's, and so no safe name for a file.
    fn path(&self) -> PathBuf {
        self.project.repo.own_path(&format!("subagents/{}", &sha256(&self.project.in_repo(self.id))[..32]))
    }

    pub fn begin(&self, done: impl Iterator<Item = TaskId>) -> Result<()> {
        files::append(&self.path(), &done.map(|task| format!("done {task}\n")).collect::<String>())
    }

    pub fn touch(&self, paths: &[String]) -> Result<()> {
        if !self.path().exists() {
            return Ok(());
        }
        files::append(
            &self.path(),
            &paths.iter().map(|path| line(&format!("edit {path}"))).collect::<String>(),
        )
    }

    /// The tasks that were done when it began, and the files that it edited.
    pub fn end(&self) -> Result<(Vec<TaskId>, BTreeSet<String>)> {
        note(self.project, SUBAGENTS, self.id)?;
        let Some(text) = files::read(&self.path())? else { return Ok(Default::default()) };
        files::delete(&self.path())?;
        let after = |word| text.lines().filter_map(move |line| line.strip_prefix(word));
        Ok((
            after("done ").filter_map(|id| id.parse().ok()).collect(),
            after("edit ").map(str::to_owned).collect(),
        ))
    }
}
