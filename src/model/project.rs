//! A project is a folder with a `.cadence/` in it, inside a git worktree.

use std::path::{Path, PathBuf};

use crate::base::actor::Actor;
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice};
use crate::base::report::short_list;
use crate::base::{files, limits};
use crate::model::config::{self, Config};
use crate::storage::git::{Oid, Repo};
use crate::storage::store::Store;

pub const DIR: &str = ".cadence";
pub const ANOMALIES: &str = "anomalies.log";
const RULES: &str = ".cadence/rules";

/// A folder with a `.cadence/` in it, together with its repository and its config.
pub struct Project {
    pub repo: Repo,
    pub root: PathBuf,
    /// The path from the repository's top to `root`. It is empty, or ends in `/`.
    pub prefix: String,
    pub config: Config,
}

impl Project {
    /// The nearest project at or above `dir`, with the default config until [`Project::load_config`].
    pub fn locate(dir: &Path) -> Result<Self> {
        let repo = Repo::open(dir)?;
        match Self::nearest(&repo, dir) {
            Some(root) => Ok(Self::at(repo, root)),
            None => {
                for root in dir.ancestors() {
                    Self::refuse_sparse(&repo, root)?;
                }
                let (tracked, config) = (repo.tracked("")?, format!("/{}", config::PATH));
                let hint =
                    match &Vec::from_iter(tracked.iter().filter_map(|path| path.strip_suffix(&config)))[..] {
                        [] => "set the project up with `git cadence init`, or switch to a branch that has it"
                            .into(),
                        projects => {
                            format!("run this in one of the repository's projects: {}", short_list(projects))
                        }
                    };
                Err(Error::new(format!("there is no {DIR}/ in {} or above it", dir.display())).hint(hint))
            }
        }
    }

    /// Refuses a project at `root` that is committed, and that a sparse checkout leaves out.
    pub fn refuse_sparse(repo: &Repo, root: &Path) -> Result<()> {
        let Ok(inner) = root.strip_prefix(&repo.root) else { return Ok(()) };
        let (objects, folder) = (repo.objects(), inner.join(DIR).to_string_lossy().into_owned());
        if !root.join(DIR).exists()
            && objects.lookup(objects.tree_of(repo.read_ref("HEAD")?)?, &folder)?.is_some()
            && repo.is_sparse()?
        {
            return Err(Error::new(format!("the sparse checkout leaves {folder}/ out"))
                .hint(format!("at the repository's top, run `git sparse-checkout add {folder}`")));
        }
        Ok(())
    }

    pub fn nearest<'a>(repo: &Repo, dir: &'a Path) -> Option<&'a Path> {
        dir.ancestors().take_while(|each| each.starts_with(&repo.root)).find(|each| each.join(DIR).is_dir())
    }

    pub fn at(repo: Repo, root: &Path) -> Self {
        let segments = root.strip_prefix(&repo.root).into_iter().flat_map(Path::iter);
        let prefix = segments.map(|segment| format!("{}/", segment.to_string_lossy())).collect();
        Self { repo, root: root.to_owned(), prefix, config: Config::default() }
    }

    /// Loads the config, and returns a message for each mistyped key or name in it.
    pub fn load_config(&mut self) -> Result<Vec<String>> {
        let loaded = self.read_config()?;
        let mistakes = loaded.mistakes();
        self.config = loaded.config;
        // The front end has already reported any invalid logging variable, so the error is dropped here.
        crate::base::diagnostics::configure(self.config.logging.level, self.config.logging.format).ok();
        Ok(mistakes)
    }

    pub fn read_config(&self) -> Result<config::LoadedConfig> {
        config::load(self.read(config::PATH)?.as_deref())
    }

    /// Returns a value that is the same for this project in every worktree of this clone, and for no other project.
    pub fn identity(&self) -> PathBuf {
        self.repo.shared_path(&self.prefix)
    }

    /// This project in each other worktree that has it, read with this one's config.
    pub fn siblings(&self) -> Result<Vec<Self>> {
        let roots = self.repo.siblings()?.into_iter().map(|root| root.join(&self.prefix));
        roots.filter(|root| root.join(DIR).is_dir()).map(|root| self.in_worktree(&root)).collect()
    }

    /// This project, with its config, in the worktree that holds `dir`.
    pub fn in_worktree(&self, dir: &Path) -> Result<Self> {
        let repo = Repo::open(dir)?;
        let root = repo.root.join(&self.prefix);
        Ok(Self { config: self.config.clone(), ..Self::at(repo, &root) })
    }

    /// The file that this clone's anomalies are appended to.
    pub fn anomaly_log(&self) -> PathBuf {
        self.repo.writable_own_path(&self.in_repo(ANOMALIES))
    }

    pub fn name(&self) -> String {
        let folder = || self.root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.config.name.clone().unwrap_or_else(folder)
    }

    pub fn actor(&self) -> Result<Actor> {
        let actor = Actor::detect(&self.repo.author().name)?;
        Ok(if self.repo.uses_outbox() { actor.in_a_sandbox() } else { actor })
    }

    pub fn store(&self) -> Store<'_> {
        Store::new(&self.repo, self.config.project.as_deref())
            .with_record_sources(&self.root, self.config.store.remote_ref.as_deref())
    }

    /// Reads one of the tool's own documents, such as a plan, by its path in the project.
    pub fn read(&self, path: &str) -> Result<Option<String>> {
        limits::DOCUMENT.read(&files::in_repository(&self.root, path)?)
    }

    /// The rules for agents, each by its path, in the order of their names.
    pub fn rules(&self) -> Result<Vec<(String, String)>> {
        let mut rules = Vec::new();
        for name in
            files::names(&self.root.join(RULES))?.iter().filter(|name| name.to_lowercase().ends_with(".md"))
        {
            let path = format!("{RULES}/{name}");
            let text = self.read(&path).unwrap_or_else(|error| Some(error.chain())).unwrap_or_default();
            let text = text.trim_start_matches('\u{feff}').trim().lines().collect::<Vec<_>>().join("\n");
            if !text.is_empty() {
                rules.push((path, text));
            }
        }
        Ok(rules)
    }

    /// Reads one of the user's source files, which need not be valid UTF-8.
    pub fn read_source(root: &Path, path: &str) -> Result<Option<String>> {
        let path = files::in_repository(root, path)?;
        if path.is_dir() { Ok(None) } else { limits::SOURCE.read_lossy(&path) }
    }

    pub fn write(&self, path: &str, content: &str) -> Result<()> {
        files::refuse_if_read_only()?;
        limits::DOCUMENT.check(content.len() as u64, format_args!("with this change, {path}"))?;
        let path = files::in_repository(&self.root, path)?;
        files::remove_abandoned_beside(&path)?;
        files::write(&path, content)
    }

    pub fn plan_text(&self, slice: &Slice) -> Result<String> {
        self.read(&slice.plan_path())?.ok_or_else(|| {
            Error::new(format!("there is no plan at {}", slice.plan_path()))
                .hint("`git cadence status` shows the open slices, and `git cadence draft new` starts one")
        })
    }

    /// A path in the project as the repository's trees name it.
    pub fn in_repo(&self, path: &str) -> String {
        format!("{}{path}", self.prefix)
    }

    /// The phase folders of the project at `root`, which may be in another worktree.
    pub fn phases_at(root: &Path) -> Result<Vec<Phase>> {
        Ok(files::names(&root.join(Slice::PHASES))?.iter().filter_map(|name| name.parse().ok()).collect())
    }

    /// Returns the latest three phases and then the first, for a command that cannot afford to list them all. The
    /// folder's modification time keys the cache, since it changes whenever the names in the folder do.
    pub fn outer_phases(&self) -> Result<Vec<Phase>> {
        let dir = self.root.join(Slice::PHASES);
        let Some(seen) = files::optional(dir.metadata(), &dir)? else { return Ok(Vec::new()) };
        let cache = self.repo.own_path(&format!("cache/{}", self.in_repo("outer-phases")));
        files::cached(&cache, &format!("{} {:?}", seen.len(), seen.modified().ok()), || {
            let mut phases = Self::phases_at(&self.root)?;
            phases.sort();
            let first = if phases.len() > 3 { phases.first() } else { None };
            Ok(phases.iter().rev().take(3).chain(first).cloned().collect())
        })
    }

    pub fn slices_in(&self, phase: &Phase) -> Result<Vec<Slice>> {
        let dir = format!("{}/{phase}", Slice::PHASES);
        let names = files::names(&self.root.join(&dir))?;
        Ok(names.iter().filter_map(|name| Slice::of_plan_path(&format!("{dir}/{name}"))).collect())
    }

    /// Every slice whose plan is in the working tree.
    pub fn slices(&self) -> Result<Vec<Slice>> {
        let mut phases = Self::phases_at(&self.root)?;
        phases.sort();
        Ok(phases.iter().map(|phase| self.slices_in(phase)).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The integration branch's name, without the remote that the config may have put before it.
    pub fn integration_branch(&self) -> &str {
        let name = &self.config.phase_guard.integration_ref;
        name.strip_prefix("origin/").unwrap_or(name)
    }

    /// The tip of the integration branch on `origin`, as of the last fetch.
    pub fn upstream_tip(&self) -> Result<Option<Oid>> {
        self.repo.read_ref(&format!("refs/remotes/origin/{}", self.integration_branch()))
    }

    /// Returns the commit at which HEAD left the integration branch.
    pub fn fork(&self) -> Result<Option<Oid>> {
        let Some(head) = self.repo.read_ref("HEAD")? else { return Ok(None) };
        self.repo.merge_base(head, &self.integration_tips()?)
    }

    /// Returns the newest commit of HEAD that has landed. With no integration branch, all of them have.
    pub fn landed_commit(&self) -> Result<Option<Oid>> {
        self.fork()?.map_or_else(|| self.repo.read_ref("HEAD"), |fork| Ok(Some(fork)))
    }

    /// The tips of the integration branch on `origin` and in this clone, where they exist.
    pub fn integration_tips(&self) -> Result<Vec<Oid>> {
        let local = self.repo.read_ref(&format!("refs/heads/{}", self.integration_branch()))?;
        Ok(self.upstream_tip()?.into_iter().chain(local).collect())
    }
}
