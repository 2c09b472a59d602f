//! The worktrees that this tool makes: where they go, their set-up, and which ones are ours.

use std::path::{Component, Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::base::redact::redact;
use crate::base::{files, process};
use crate::model::project::Project;
use crate::storage::git::Repo;

const REGISTER: &str = "worktrees";
/// A marker file, which says that we made a worktree. It is in the worktree's own git folder, since the path
/// may later be reused for somebody else's.
const MARK: &str = "made";

/// Returns the folder that holds our worktrees, creating it if necessary.
pub fn home(project: &Project) -> Result<PathBuf> {
    let main = project.repo.main_worktree()?;
    let beside = || format!("../{}.worktrees", main.file_name().unwrap_or_default().to_string_lossy());
    let mut home = main.clone();
    for part in Path::new(&project.config.worktree.dir.clone().unwrap_or_else(beside)).components() {
        match part {
            Component::ParentDir => drop(home.pop()),
            part => home.push(part),
        }
    }
    if let Ok(inner) = home.strip_prefix(&project.repo.root)
        && !project.repo.ignores(&inner.join("any").to_string_lossy())?
    {
        return Err(Error::new(format!("worktree.dir is {}, which git does not ignore", home.display()))
            .hint("add it to .gitignore, or choose a folder outside the repository"));
    }
    let made = std::fs::create_dir_all(&home).and_then(|()| home.canonicalize());
    made.doing(|| format!("could not make {}", home.display()))
        .map_err(|error| error.hint("choose another folder with `git cadence config set worktree.dir DIR`"))
}

/// Runs `worktree.setup` in a new worktree's project. `from` is the project that asked for it.
pub fn set_up(from: &Project, root: &Path, log: &Path) -> Result<()> {
    let Some(command) = from.config.worktree.setup.as_deref().filter(|text| !text.trim().is_empty()) else {
        return Ok(());
    };
    let env = [("CADENCE_SOURCE_ROOT".into(), from.root.clone().into())];
    let finished = process::shell(command, root, &env, from.config.verification.test_timeout_ms.get())?;
    files::write(log, redact(&finished.output))?;
    match finished.ending {
        ending if ending.passed() => Ok(()),
        ending => Err(Error::new(format!("worktree.setup {ending}; its output is in {}", log.display()))),
    }
}

/// A slice's worktree and branch.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SliceWorktree {
    #[serde(flatten)]
    pub slice: Slice,
    pub dir: PathBuf,
    pub branch: String,
}

impl SliceWorktree {
    fn folder(project: &Project) -> PathBuf {
        project.repo.shared_path(REGISTER).join(&sha256(&project.prefix)[..8])
    }

    fn entry(&self, project: &Project) -> PathBuf {
        Self::folder(project).join(format!("{}.json", &sha256(&self.branch)[..16]))
    }

    /// Records that we made this worktree. `inside` is the project in the new worktree.
    pub fn register(&self, inside: &Project) -> Result<()> {
        files::write(&inside.repo.own_path(MARK), "")?;
        files::save(&self.entry(inside), self)
    }

    pub fn forget(&self, project: &Project) -> Result<()> {
        let entry = self.entry(project);
        if entry.exists() { files::delete(&entry) } else { Ok(()) }
    }

    pub fn all(project: &Project) -> Result<Vec<Self>> {
        let (folder, mut all) = (Self::folder(project), Vec::<Self>::new());
        for name in files::names(&folder)?.iter().filter(|name| name.ends_with(".json")) {
            all.extend(files::load(&folder.join(name))?);
        }
        all.sort_by(|a, b| a.dir.cmp(&b.dir));
        Ok(all)
    }

    pub fn is_ours(repo: &Repo) -> bool {
        repo.own_path(MARK).exists()
    }
}
