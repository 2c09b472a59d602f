//! Logs of what an agent's host has reported in this worktree. They stay in the git directory.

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

fn log_line(text: &str) -> String {
    format!("{}\n", text.replace(char::is_control, " "))
}

fn append_entry(project: &Project, log: &str, what: &str) -> Result<()> {
    files::append(&project.repo.own_path(log), &log_line(&format!("{} {what}", Time::now())))
}

/// Returns each distinct entry of a log, in order of first appearance. Entries from before the slice was
/// opened do not count.
fn entries_since_opened(project: &Project, log: &str, open: &OpenSlice) -> Result<Vec<String>> {
    let (since, mut seen) = (open.steps.first().map(|step| step.at), BTreeSet::new());
    let text = files::read(&project.repo.own_path(log))?.unwrap_or_default();
    let entries = text.lines().filter_map(|line| line.split_once(' '));
    let recent = entries.filter(|(at, what)| at.parse::<Time>().ok() >= since && seen.insert(*what));
    Ok(recent.map(|(_, what)| what.to_owned()).collect())
}

pub fn record_skill(project: &Project, skill: &str) -> Result<()> {
    append_entry(project, SKILLS, skill)
}

pub fn skills(project: &Project, open: &OpenSlice) -> Result<Vec<String>> {
    entries_since_opened(project, SKILLS, open)
}

/// Returns how many subagents have finished since the slice was opened.
pub fn subagents(project: &Project, open: &OpenSlice) -> Result<usize> {
    entries_since_opened(project, SUBAGENTS, open).map(|ids| ids.len())
}

/// A running subagent, whose log lists the tasks that were done when it began and then each file that it
/// edits.
pub struct Subagent<'a> {
    project: &'a Project,
    id: &'a str,
}

impl<'a> Subagent<'a> {
    pub fn new(project: &'a Project, id: &'a str) -> Self {
        Self { project, id }
    }

    /// The id is hashed because it comes from the host, and so is not a safe file name.
    fn path(&self) -> PathBuf {
        self.project.repo.own_path(&format!("subagents/{}", &sha256(&self.project.in_repo(self.id))[..32]))
    }

    pub fn begin(&self, done: impl Iterator<Item = TaskId>) -> Result<()> {
        files::append(&self.path(), &done.map(|task| format!("done {task}\n")).collect::<String>())
    }

    pub fn record_edits(&self, paths: &[String]) -> Result<()> {
        if !self.path().exists() {
            return Ok(());
        }
        files::append(
            &self.path(),
            &paths.iter().map(|path| log_line(&format!("edit {path}"))).collect::<String>(),
        )
    }

    /// Closes the log, and returns the tasks that were done when the subagent began and the files that it
    /// edited.
    pub fn end(&self) -> Result<(Vec<TaskId>, BTreeSet<String>)> {
        append_entry(self.project, SUBAGENTS, self.id)?;
        let Some(text) = files::read(&self.path())? else { return Ok(Default::default()) };
        files::delete(&self.path())?;
        let after = |word| text.lines().filter_map(move |line| line.strip_prefix(word));
        Ok((
            after("done ").filter_map(|id| id.parse().ok()).collect(),
            after("edit ").map(str::to_owned).collect(),
        ))
    }
}
