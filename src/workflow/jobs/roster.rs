//! The workers that a clone knows, and which of them may run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Usd;
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::files::{self, Lock};
use crate::base::hash::sha256;
use crate::base::pattern::pattern;
use crate::base::process;
use crate::base::report::list;
use crate::model::project::Project;

const PRESETS: [(&str, &str); 2] = [
    ("claude", "claude -p --output-format json --permission-mode acceptEdits --no-session-persistence"),
    ("codex", "codex exec --sandbox workspace-write --ephemeral -"),
];

choice! { WorkerOrigin { Preset = "preset", Repository = "repository", Local = "local" } }

#[derive(Clone, Serialize, Deserialize)]
pub struct Worker {
    pub name: String,
    pub argv: Vec<String>,
    pub origin: WorkerOrigin,
}

impl Worker {
    pub fn line(&self) -> String {
        shlex::try_join(self.argv.iter().map(String::as_str)).unwrap_or_else(|_| self.argv.join(" "))
    }

    /// Claude Code can hold itself to an allowance.
    pub fn argv_within(&self, allowance: Option<Usd>) -> Vec<String> {
        let allowance = allowance.filter(|_| self.origin == WorkerOrigin::Preset && self.name == "claude");
        let flag = allowance.map(|amount| ["--max-budget-usd".to_owned(), f64::from(amount).to_string()]);
        self.argv.iter().cloned().chain(flag.into_iter().flatten()).collect()
    }

    pub fn refuse_unsafe(&self, allowed: bool) -> Result<()> {
        let flags = pattern!(
            r"(?i)--(allow-)?dangerously-[\w-]+|danger-full-access|bypassPermissions|--yolo\b|--no-sandbox\b"
        );
        match flags.find(&self.argv.join(" ")).filter(|_| !allowed) {
            Some(flag) => {
                Err(Error::new(format!("{} turns off the safeguards of {}", flag.as_str(), self.name)).hint(
                    "a worktree is no sandbox; if you mean it, add --allow-unsafe after the worker's name",
                ))
            }
            None => Ok(()),
        }
    }

    /// Of its words, and of the project's files that they name.
    fn digest(&self, project: &Project) -> Result<String> {
        let mut all = vec![self.name.clone(), self.line()];
        for word in self.argv.iter().flat_map(|word| word.split_whitespace().chain([word.as_str()])) {
            let is_own =
                project.root.join(word).canonicalize().is_ok_and(|real| real.starts_with(&project.repo.root));
            all.extend(is_own.then(|| Project::read_source(&project.root, word)).transpose()?.flatten());
        }
        Ok(sha256(&all.join("\0")))
    }
}

/// It is kept in the git folder, where no commit can reach it.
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
        Ok(files::load(&project.repo.shared_path(Self::FILE))?.unwrap_or_default())
    }

    pub fn change(project: &Project, edit: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        files::refuse_if_read_only()?;
        let _alone = Lock::acquire(&project.repo.shared_path("workers.lock"))?;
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

    /// A name means the clone's own worker, else the repository's, else a preset.
    pub fn all(&self, project: &Project) -> Vec<Worker> {
        let presets =
            PRESETS.map(|(name, line)| (name.to_owned(), line.split(' ').map(str::to_owned).collect()));
        let sources = [
            (WorkerOrigin::Preset, presets.into()),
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

    /// Refuses a worker that may not run, or could not.
    pub fn vet(&self, project: &Project, worker: &Worker) -> Result<()> {
        let name = &worker.name;
        if worker.origin == WorkerOrigin::Repository && !self.accepted.contains(&worker.digest(project)?) {
            let word = shlex::try_quote(name).unwrap_or_default();
            return Err(Error::new(format!(
                "the worker {name} comes from the repository, and is not accepted as it stands"
            ))
            .hint(format!("read `{}`, then run `git cadence workers accept {word}`", worker.line())));
        }
        let program =
            worker.argv.first().ok_or_else(|| Error::new(format!("the worker {name} has no command")))?;
        let is_there = match program.contains(std::path::is_separator) {
            true => project.root.join(program).is_file(),
            false => process::find_program(program).is_some(),
        };
        match is_there {
            true => Ok(()),
            false => Err(Error::new(format!("the worker {name} needs `{program}`, which was not found"))),
        }
    }
}
