//! What every step is given: the folder that it runs in and the console that it talks to.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::base::actor::Approver;
use crate::base::console::Console;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::model::plan::Plan;
use crate::model::policy::{Gate, Tier};
use crate::model::project::Project;
use crate::model::state::{ActiveSlice, Loop, LoopPosition, TaskProgress};
use crate::proof::gates::{self, Policy};
use crate::storage::git::Repo;
use crate::team::legacy;
use crate::workflow::anomaly::{self, Anomaly, AnomalyKind};
use crate::workflow::notify;

pub struct Context<'a> {
    /// Where the command was run.
    pub dir: PathBuf,
    pub console: &'a dyn Console,
}

impl Context<'_> {
    /// As if the command had been run in `dir`.
    pub fn at(&self, dir: Option<&Path>) -> Result<Self> {
        let dir = self.dir.join(dir.unwrap_or(Path::new(".")));
        Ok(Self {
            dir: dir.canonicalize().doing(|| format!("could not find {}", dir.display()))?,
            console: self.console,
        })
    }

    /// For a question whose step can be left out, as when scripted answers have run out.
    pub fn optional<T>(&self, ask: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        match ask() {
            Err(error) if error.exit != Exit::Interrupted => {
                self.console.warn(&format!("{error}, so this step is left out"));
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }

    /// The nearest project, with its config.
    pub fn project(&self) -> Result<Project> {
        self.configured(Project::locate(&self.dir)?)
    }

    pub fn configured(&self, mut project: Project) -> Result<Project> {
        project.load_config()?.iter().for_each(|mistake| self.console.warn(mistake));
        Ok(project)
    }

    /// For a report that has something to say before `init`, and outside a repository.
    pub fn project_if_any(&self) -> Result<Option<Project>> {
        let found =
            Repo::discover(&self.dir)?.and_then(|repo| Some((Project::nearest(&repo, &self.dir)?, repo)));
        found.map(|(root, repo)| self.configured(Project::at(repo, root))).transpose()
    }

    pub fn open(&self) -> Result<(Project, Loop)> {
        let project = self.project()?;
        let here = Loop::read(&project)?;
        Ok((project, here))
    }

    /// For a command whose answer leaves the files of 1.65 out.
    pub fn mention_unimported(&self, project: &Project) -> Result<()> {
        legacy::notice(project).map(|notice| notice.iter().for_each(|notice| self.console.warn(notice)))
    }

    /// For what follows a step that is already stored, and so must not fail it.
    pub fn best_effort(&self, result: Result<()>) {
        if let Err(error) = result {
            self.console.warn(&error.chain());
        }
    }

    /// Logs them all, and sends those that the slice's gates call for.
    pub fn log(&self, project: &Project, policy: Option<&Policy>, mut anomalies: Vec<Anomaly>) {
        if anomalies.is_empty() {
            return;
        }
        self.best_effort(anomaly::append(&project.anomaly_log(), &anomalies));
        let by_default =
            || gates::matrix(project.config.profile, Tier::Standard).contains(&Gate::AnomalyNotify);
        let sends_all = policy.map_or_else(by_default, |policy| policy.has(Gate::AnomalyNotify));
        anomalies.retain(|anomaly| sends_all || anomaly.is_urgent());
        self.best_effort(notify::send(project, self.console, &anomalies));
    }

    pub fn approver(&self, project: &Project) -> Result<Approver> {
        Ok(project.actor()?.as_approver(self.console.has_terminal()))
    }

    pub fn policy(&self, project: &Project, plan: &Plan, progress: &TaskProgress) -> Result<Policy> {
        let attended = self.approver(project)? == Approver::Person;
        Ok(Policy { attended, ..Policy::new(&project.config, plan, progress) })
    }

    /// Who is at hand for a step that `approval.human` keeps for a person.
    pub fn entitled(&self, project: &Project, step: &str) -> Result<Approver> {
        let approver = self.approver(project)?;
        if approver == Approver::Person || !project.config.approval.human {
            return Ok(approver);
        }
        Err(self.not_a_person(project, &format!("approval.human is on, so {step}"))?)
    }

    pub fn not_a_person(&self, project: &Project, step: &str) -> Result<Error> {
        let hint = match self.console.has_terminal() {
            true => format!(
                "this shell says that it is {}; if it is yours, set CADENCE_ACTOR=human:NAME",
                project.actor()?
            ),
            false => "ask the user to run this command in their own terminal".into(),
        };
        Ok(Error::new(format!("{step} needs a person at a terminal (TTY)")).hint(hint))
    }

    /// The slice in BUILD. Asking for one when there is none is worth a line in the log.
    pub fn building<'l>(&self, project: &Project, here: &'l Loop, source: &str) -> Result<&'l ActiveSlice> {
        here.building().inspect_err(|error| {
            let context =
                json!({"expected": LoopPosition::Build, "actual": here.position(), "source": source});
            self.log(
                project,
                None,
                vec![Anomaly::new(AnomalyKind::LoopViolation, error.to_string(), context)],
            );
        })
    }
}
