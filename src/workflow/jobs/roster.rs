//! The workers that a clone knows, and which of them may run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Usd;
use crate::agents::hosts::Host;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::hash::sha256;
use crate::base::pattern::pattern;
use crate::base::process;
use crate::base::report::list;
use crate::model::project::Project;
use crate::model::stored;

choice! {
    /// The place where a worker is defined.
    WorkerOrigin { Preset = "preset", Repository = "repository", Local = "local" }
}

/// A program to which a job hands its tasks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub argv: Vec<String>,
    pub origin: WorkerOrigin,
}

impl Worker {
    pub fn command_line(&self) -> String {
        shlex::try_join(self.argv.iter().map(String::as_str)).unwrap_or_else(|_| self.argv.join(" "))
    }

    /// Returns the command line, with the allowance added if this is a preset that can limit its own cost.
    pub fn argv_within(&self, allowance: Option<Usd>) -> Vec<String> {
        let mut argv = self.argv.clone();
        if self.origin == WorkerOrigin::Preset
            && let Some(amount) = allowance
            && let Some(host) = Host::ALL.iter().find(|host| host.as_str() == self.name)
            && let Some(flag) = host.adapter().worker_preset().and_then(|preset| preset.budget_flag)
        {
            argv.extend([flag.to_owned(), f64::from(amount).to_string()]);
        }
        argv
    }

    pub fn refuse_unsafe(&self, allowed: bool) -> Result<()> {
        if allowed {
            return Ok(());
        }
        let flags = pattern!(
            r"(?i)--(allow-)?dangerously-[\w-]+|danger-full-access|bypassPermissions|--yolo\b|--no-sandbox\b"
        );
        match flags.find(&self.argv.join(" ")) {
            Some(flag) => {
                Err(Error::new(format!("{} turns off the safeguards of {}", flag.as_str(), self.name)).hint(
                    "a worktree is no sandbox; if you mean it, add --allow-unsafe after the worker's name",
                ))
            }
            None => Ok(()),
        }
    }

    /// Hashes the command line and the project's files that it names, so that a change to either needs a new
    /// acceptance.
    fn digest(&self, project: &Project) -> Result<String> {
        let mut all = vec![self.name.clone(), self.command_line()];
        for word in self.argv.iter().flat_map(|word| word.split_whitespace().chain([word.as_str()])) {
            let is_in_repo =
                project.root.join(word).canonicalize().is_ok_and(|real| real.starts_with(&project.repo.root));
            if is_in_repo {
                all.extend(Project::read_source(&project.root, word)?);
            }
        }
        Ok(sha256(&all.join("\0")))
    }
}

/// The clone's own workers, its default, and the repository's workers that the user accepted. It is stored in
/// the git directory, where no commit can change it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkerRegistry {
    pub default: Option<String>,
    workers: BTreeMap<String, Vec<String>>,
    accepted: BTreeSet<String>,
}

impl WorkerRegistry {
    const FILE: &str = "workers.json";

    pub fn read(project: &Project) -> Result<Self> {
        Ok(stored::load(&project.repo.shared_path(Self::FILE))?.unwrap_or_default())
    }

    pub fn change(project: &Project, edit: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        files::refuse_if_read_only()?;
        let _lock = Lock::acquire(&project.repo.shared_path("workers.lock"))?;
        let mut registry = Self::read(project)?;
        edit(&mut registry)?;
        files::save(&project.repo.shared_path(Self::FILE), &registry).map(|()| registry)
    }

    pub fn add(&mut self, worker: Worker) {
        self.workers.insert(worker.name, worker.argv);
    }

    pub fn accept(&mut self, project: &Project, worker: &Worker) -> Result<()> {
        self.accepted.insert(worker.digest(project)?);
        Ok(())
    }

    /// Returns every worker. Where names clash, the clone's own wins over the repository's, and that over a
    /// preset.
    pub fn all(&self, project: &Project) -> Vec<Worker> {
        let presets = Host::ALL.iter().filter_map(|host| {
            let argv = host.adapter().worker_preset()?.command.split(' ').map(str::to_owned).collect();
            Some((host.to_string(), argv))
        });
        let sources = [
            (WorkerOrigin::Preset, presets.collect()),
            (WorkerOrigin::Repository, project.config.jobs.workers.clone().unwrap_or_default()),
            (WorkerOrigin::Local, self.workers.clone()),
        ];
        let mut all = BTreeMap::new();
        for (origin, workers) in sources {
            all.extend(workers.into_iter().map(|(name, argv)| (name.clone(), Worker { name, argv, origin })));
        }
        all.into_values().collect()
    }

    pub fn find(&self, project: &Project, name: Option<&str>) -> Result<Worker> {
        let all = self.all(project);
        let known = format!(
            "there are {}; `git cadence workers add NAME -- ARGV...` adds one",
            list(all.iter().map(|each| &each.name))
        );
        let Some(name) = name.or(self.default.as_deref()) else {
            return Err(Error::new("no worker is chosen")
                .hint("name one, or run `git cadence workers set-default NAME`")
                .hint(known));
        };
        let found = all.into_iter().find(|each| each.name == name);
        found.ok_or_else(|| Error::bad_input(format!("there is no worker `{name}`")).hint(known))
    }

    /// Refuses a worker that has not been accepted, or whose program is missing.
    pub fn check_runnable(&self, project: &Project, worker: &Worker) -> Result<()> {
        let name = &worker.name;
        if worker.origin == WorkerOrigin::Repository && !self.accepted.contains(&worker.digest(project)?) {
            let word = shlex::try_quote(name).unwrap_or_default();
            return Err(Error::new(format!(
                "the worker {name} comes from the repository, and is not accepted as it stands"
            ))
            .hint(format!(
                "read `{}`, then run `git cadence workers accept {word}`",
                worker.command_line()
            )));
        }
        let program =
            worker.argv.first().ok_or_else(|| Error::new(format!("the worker {name} has no command")))?;
        let is_found = if program.contains(std::path::is_separator) {
            project.root.join(program).is_file()
        } else {
            process::find_program(program).is_some()
        };
        if !is_found {
            return Err(Error::new(format!("the worker {name} needs `{program}`, which was not found")));
        }
        Ok(())
    }
}
