//! The code that is assessed.

use std::cell::OnceCell;
use std::path::Path;

use crate::base::error::Result;
use crate::model::config::Config;
use crate::model::project::Project;
use crate::proof::command_parts;
use crate::proof::flags::existing_failures;
use crate::proof::gates::NotGathered;
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::sources::Sources;
use crate::proof::work::Work;
use crate::workflow::Context;

/// A change to a project, with the config that judges it. Its files are listed once and its test command
/// runs once, however often it is assessed.
pub struct Change<'a> {
    pub project: &'a Project,
    pub config: &'a Config,
    /// The project's folder in the worktree that holds the change, where commands run.
    pub dir: &'a Path,
    content: Content<'a>,
    sources: OnceCell<Sources>,
    suite: OnceCell<Option<CommandRun>>,
}

enum Content<'a> {
    /// The working tree, hashed and compared with a base.
    Work(&'a Work<'a>),
    /// Only the paths are known. Hashing the tree starts a process, for which a hook has no time.
    Paths(&'a [String]),
}

impl<'a> Change<'a> {
    /// Returns the change that a working tree holds against its base.
    pub fn of_work(work: &'a Work<'a>) -> Self {
        Self::new(work.snapshot.project, Content::Work(work))
    }

    /// Returns a change to some files of the working tree, with no base.
    pub fn of_paths(project: &'a Project, paths: &'a [String]) -> Self {
        Self::new(project, Content::Paths(paths))
    }

    fn new(project: &'a Project, content: Content<'a>) -> Self {
        Self {
            project,
            config: &project.config,
            dir: &project.root,
            content,
            sources: OnceCell::new(),
            suite: OnceCell::new(),
        }
    }

    /// Has another config than the project's own judge the change.
    pub fn judged_by(self, config: &'a Config) -> Self {
        Self { config, ..self }
    }

    /// Has commands run in another worktree, which holds the change.
    pub fn checked_out_in(self, dir: &'a Path) -> Self {
        Self { dir, ..self }
    }

    pub fn work(&self) -> Result<&'a Work<'a>, NotGathered> {
        match self.content {
            Content::Work(work) => Ok(work),
            Content::Paths(_) => Err(NotGathered),
        }
    }

    pub fn paths(&self) -> Vec<&'a str> {
        match self.content {
            Content::Work(work) => work.paths().collect(),
            Content::Paths(paths) => paths.iter().map(String::as_str).collect(),
        }
    }

    pub fn sources(&self) -> Result<&Sources> {
        if let Some(sources) = self.sources.get() {
            return Ok(sources);
        }
        let sources = match self.content {
            Content::Work(work) => {
                Sources::of(&work.snapshot, self.config, &self.config.verification.test_globs)?
            }
            Content::Paths(_) => {
                Sources::new(self.project, self.config, &self.config.verification.test_globs)?
            }
        };
        Ok(self.sources.get_or_init(|| sources))
    }

    /// Returns the run of the test command, if the project has one.
    /// With `concerned` files, only those parts of a command for several folders are run.
    pub(super) fn suite(&self, cx: &Context, concerned: &[&str]) -> Result<Option<&CommandRun>> {
        if let Some(suite) = self.suite.get() {
            return Ok(suite.as_ref());
        }
        let command = self.config.verification.command();
        let command = command.map(|command| command_parts::concerning(command, concerned.iter().copied()));
        let mut suite = command.map(|command| self.run(cx, &command)).transpose()?;
        if let Some(run) = suite.as_mut().filter(|run| run.failed())
            && let Content::Work(work) = self.content
            && self.dir == self.project.root
        {
            let _working = cx.console.working("Trying the failing tests without the work");
            existing_failures::mark(run, work, self.config, self.sources()?)?;
        }
        Ok(self.suite.get_or_init(|| suite).as_ref())
    }

    pub(super) fn run(&self, cx: &Context, command: &str) -> Result<CommandRun> {
        let _working = cx.console.working(&format!("Running {command}"));
        self.run_env().run(command, None)
    }

    pub fn run_env(&self) -> RunEnv<'a> {
        RunEnv::new(self.dir, &self.config.verification)
    }

    /// Hands over the run of the test command, if there has been one, and the listed files.
    pub fn into_run_and_sources(self) -> Result<(Option<CommandRun>, Sources)> {
        Ok((self.suite.into_inner().flatten(), self.sources.into_inner().ok_or(NotGathered)?))
    }
}
