//! Finds a member's project on this machine: at its path, or else in the copy that was fetched from its URL.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::time::Time;
use crate::model::project::{DIR, Project};
use crate::model::workspace::MemberEntry;
use crate::storage::git::Repo;

pub const FETCH_MEMBERS: &str = "git cadence workspace members --fetch";

/// One member of a project's workspace.
pub struct WorkspaceMember<'a> {
    home: &'a Project,
    pub entry: MemberEntry,
    opened: OnceCell<Result<MemberCheckout, MemberProblem>>,
}

/// A member's project, as this machine has it.
pub struct MemberCheckout {
    pub project: Project,
    /// The time of the last fetch, if this is our own copy and not somebody's clone.
    pub fetched_at: Option<Time>,
}

/// The reason why a member gives no answers.
#[derive(Clone)]
pub enum MemberProblem {
    Absent(String),
    Unreadable(String),
}

impl<'a> WorkspaceMember<'a> {
    pub(super) fn new(home: &'a Project, entry: MemberEntry) -> Self {
        Self { home, entry, opened: OnceCell::new() }
    }

    pub fn open(&self) -> Result<&MemberCheckout, &MemberProblem> {
        let open = || match self.find() {
            Ok(Some(checkout)) => Ok(checkout),
            Ok(None) => Err(MemberProblem::Absent(self.absence())),
            Err(error) => Err(MemberProblem::Unreadable(error.chain())),
        };
        self.opened.get_or_init(open).as_ref()
    }

    fn find(&self) -> Result<Option<MemberCheckout>> {
        if let Some(root) = self.local_folder()? {
            return Ok(Some(MemberCheckout {
                project: MemberCheckout::project_at(&root)?,
                fetched_at: None,
            }));
        }
        let Some(copy) = self.copy_folder() else { return Ok(None) };
        let Some(fetched_at) = files::load(&MemberCheckout::fetch_time_file(&copy))? else { return Ok(None) };
        let project = MemberCheckout::project_at(&files::in_repository(&copy, &self.entry.folder)?)?;
        Ok(Some(MemberCheckout { project, fetched_at: Some(fetched_at) }))
    }

    /// Returns the folder that already holds the member, so that there is nothing to fetch. A linked worktree seldom
    /// has the neighbours that its clone has, so a path is tried from the main worktree too.
    pub fn local_folder(&self) -> Result<Option<PathBuf>> {
        let (home, entry) = (self.home, &self.entry);
        if let Some(path) = &entry.path {
            let from = |root: PathBuf| Some(files::normalised(&root.join(path))).filter(|dir| is_filled(dir));
            if let Some(found) = from(home.root.clone()) {
                return Ok(Some(found));
            }
            if let Some(found) = from(home.repo.main_worktree()?.join(&home.prefix)) {
                return Ok(Some(found));
            }
        }
        // One file can serve every member, and then each finds itself in it.
        let is_home = entry.url.as_ref().is_some_and(|url| home.repo.has_remote_at(url.as_str()))
            && entry.folder == home.prefix.trim_end_matches('/');
        Ok(is_home.then(|| home.root.clone()))
    }

    /// Returns the place for our copy of the member, if it has a URL. No text of the entry is a part of that path.
    pub fn copy_folder(&self) -> Option<PathBuf> {
        let key = sha256(&format!("{}\n{}", self.entry.url.as_ref()?.as_str(), self.entry.folder));
        Some(self.home.repo.shared_path("members").join(&key[..16]))
    }

    fn absence(&self) -> String {
        let not_there = self.entry.path.iter().map(|path| format!("no clone is at {path}"));
        let not_fetched = self.entry.url.iter().map(|url| format!("`{FETCH_MEMBERS}` fetches it from {url}"));
        Vec::from_iter(not_there.chain(not_fetched)).join("; ")
    }
}

/// Whether anything is there. A submodule that was never checked out is an empty folder.
fn is_filled(path: &Path) -> bool {
    path.exists() && !path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

impl MemberCheckout {
    /// Returns the file that says when a copy was fetched. A copy without it is unfinished.
    pub fn fetch_time_file(copy: &Path) -> PathBuf {
        copy.join(".git/cadence/fetched-at")
    }

    /// Opens the project whose folder is `dir` itself, since a project above it would be another one.
    pub fn project_at(dir: &Path) -> Result<Project> {
        if !dir.join(DIR).is_dir() {
            return Err(Error::new(format!("{} has no {DIR}/", dir.display())));
        }
        let root = dir.canonicalize().doing(|| format!("could not read {}", dir.display()))?;
        // Committed files can pose as a git directory, whose config could name programs. None can be called `.git`.
        let top = root.ancestors().find(|each| each.join(".git").exists());
        let top = top.ok_or_else(|| Error::new(format!("{} is not in a git repository", root.display())))?;
        let mut project = Project::at(Repo::open_top(top)?, &root);
        // `load_config` would also let the member's config decide what this process logs.
        project.config = project.read_config()?.config;
        Ok(project)
    }
}
