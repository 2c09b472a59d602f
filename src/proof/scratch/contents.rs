//! Decides what a scratch checkout holds: a tree's files, and copies of what the tests need beside them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use super::area::ScratchArea;
use super::listing::{FolderListing, Listed, Version, version_of, version_on_disk};
use super::relocate::{Relocation, is_environment};
use super::{cargo, dotenv};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::base::{file_names, files, limits};
use crate::model::ecosystem::{self, PYTHON};
use crate::proof::work::Work;
use crate::storage::git::{CheckoutSource, Oid, TrackedKind};

/// Why something of the user's is copied.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// It holds installed packages.
    Installed,
    /// It is an ignored file, such as a lock file, a `.env` or a generated version file.
    Ignored,
    Submodule,
    /// It lies outside the repository, and a link or a manifest leads to it.
    Outside,
}

impl Role {
    fn most_mib(self) -> u64 {
        match self {
            Self::Ignored => 64,
            Self::Outside => 2048,
            Self::Installed | Self::Submodule => u64::MAX >> 20,
        }
    }
}

/// What belongs at one path of a scratch checkout.
pub enum Wanted {
    Folder,
    Link(PathBuf),
    /// Git writes this file or link, which has this path in the repository.
    Tracked(PathBuf, Version),
    Copy(PathBuf, Version, Role),
}

/// What the user has that no tree holds. It is looked at once for all the checkouts of one run.
pub struct Originals {
    ignored: Vec<(PathBuf, Role)>,
    /// The ignored folders that are not copied, such as those of generated code, by their paths in the repository.
    pub skipped_folders: Vec<PathBuf>,
    /// The virtualenvs that a variable or a command names, wherever they are.
    virtualenvs: BTreeSet<PathBuf>,
    /// The one of those in which a manager such as Poetry runs the project.
    pub managed_virtualenv: Option<PathBuf>,
    /// The folders that hold a `Cargo.lock`, and may have been built.
    pub cargo_projects: BTreeSet<PathBuf>,
    other_worktrees: Vec<PathBuf>,
    listings: HashMap<(PathBuf, Role), FolderListing>,
}

impl Originals {
    pub fn find(work: &Work, commands: &[&str]) -> Result<Self> {
        let project = work.snapshot.project;
        let changed: BTreeSet<_> = work.paths().filter_map(|path| stem(&project.in_repo(path))).collect();
        let (dependency_folders, mut ignored) = (ecosystem::dependency_folders(), Vec::new());
        let (mut cargo_projects, mut skipped_folders) = (BTreeSet::from([project.root.clone()]), Vec::new());
        for entry in project.repo.ignored_entries()? {
            let (path, text) = (project.repo.root.join(&entry), entry.to_string_lossy());
            if path.ends_with("target") {
                cargo_projects.extend(path.parent().map(Path::to_owned));
            }
            // If some of a folder of packages is tracked, git lists the other packages one by one.
            let is_installed = text
                .rsplit('/')
                .take(if path.is_dir() { 2 } else { 0 })
                .any(|name| dependency_folders.contains(name))
                || text.ends_with(".egg-info")
                || is_environment(&path);
            // A file that is named like a changed source was probably built from it, and would carry the
            // work into the base.
            let is_built =
                !ecosystem::is_lock_file(&text) && stem(&text).is_some_and(|it| changed.contains(&it));
            if is_installed {
                ignored.push((path, Role::Installed));
            } else if path.is_file() && !is_built {
                ignored.push((path, Role::Ignored));
            } else if path.is_dir() {
                // Git lists a folder whose every file is ignored, and not those files.
                if path.join(".env").is_file() {
                    ignored.push((path.join(".env"), Role::Ignored));
                }
                // A tool makes its own cache again.
                if !path.join("CACHEDIR.TAG").exists() {
                    skipped_folders.push(entry.clone());
                }
            }
        }
        let values = std::env::vars_os().map(|(_, value)| value.to_string_lossy().into_owned());
        let mut virtualenvs = BTreeSet::new();
        for text in values.chain(commands.iter().map(|command| command.to_string())) {
            let words = pattern!(r#"[^\s:;&|='"()<>]*/[^\s:;&|='"()<>]*"#).find_iter(&text);
            let paths =
                words.map(|word| project.root.join(word.as_str())).chain(std::env::split_paths(&text));
            for path in paths.filter(|path| path.is_absolute()) {
                let found = path.ancestors().take(3).find(|dir| dir.join("pyvenv.cfg").is_file());
                virtualenvs.extend(found.and_then(|dir| dir.canonicalize().ok()));
            }
        }
        let managed_virtualenv = super::managed_python::virtualenv(&project.root, commands)?;
        virtualenvs.extend(managed_virtualenv.clone());
        let has_dotenv = ignored.iter().any(|(path, _)| dotenv::is_dotenv(path));
        let mut other_worktrees = if has_dotenv { project.repo.worktrees()? } else { Vec::new() };
        other_worktrees.retain(|other| *other != project.repo.root);
        cargo_projects.retain(|dir| dir.join("Cargo.lock").is_file());
        Ok(Self {
            ignored,
            skipped_folders,
            virtualenvs,
            managed_virtualenv,
            cargo_projects,
            other_worktrees,
            listings: HashMap::new(),
        })
    }
}

/// Returns a path without its extensions, unless its name starts with a dot.
fn stem(path: &str) -> Option<String> {
    let start = path.rfind('/').map_or(0, |slash| slash + 1);
    let end = path[start..].find('.').map_or(path.len(), |dot| start + dot);
    (end > start).then(|| path[..end].to_owned())
}

/// Everything in the scratch checkout of one tree.
pub struct Contents {
    /// The entries, by their full paths in the scratch area.
    pub wanted: HashMap<PathBuf, Wanted>,
    /// The copied folders whose originals are repositories, each with the commit that the tree has for it.
    pub repositories: Vec<(PathBuf, Option<Oid>)>,
    pub relocation: Relocation,
    pub left_out: Vec<String>,
    /// The copy of the repository's top folder.
    pub top: PathBuf,
}

struct ContentPlanner<'a> {
    contents: Contents,
    work: &'a Work<'a>,
    /// The top folder of the user's repository.
    root: &'a Path,
    area: &'a ScratchArea,
    /// What is still to be copied.
    pending: Vec<(PathBuf, Role)>,
}

impl Contents {
    pub fn plan(
        work: &Work,
        source: &CheckoutSource,
        originals: &mut Originals,
        area: &ScratchArea,
    ) -> Result<Self> {
        let (root, mut relocation) = (&work.snapshot.project.repo.root, Relocation::new(area.tree()));
        relocation.add(root);
        relocation.other_worktrees.clone_from(&originals.other_worktrees);
        let (top, wanted) = (relocation.copy_of(root), HashMap::new());
        let contents = Self { wanted, repositories: Vec::new(), relocation, left_out: Vec::new(), top };
        let mut planner = ContentPlanner { contents, work, root, area, pending: Vec::new() };
        planner.add_folder(&planner.contents.top.clone());
        planner.add_tracked(source)?;

        // A virtualenv that happens to be active is of no use to a project without Python.
        let has_python = source.files.iter().any(|file| PYTHON.has_source(&file.path.to_string_lossy()));
        let virtualenvs = originals.virtualenvs.iter().filter(|dir| has_python || dir.starts_with(root));
        planner.pending.extend(virtualenvs.map(|dir| (dir.clone(), Role::Installed)));
        for (path, role) in &originals.ignored {
            let folder = path.parent().map(|folder| planner.contents.relocation.copy_of(folder));
            if path.ends_with(".env")
                || folder.is_some_and(|folder| {
                    matches!(planner.contents.wanted.get(&folder), Some(Wanted::Folder))
                })
            {
                planner.pending.push((path.clone(), *role));
            }
        }
        let mut done = BTreeSet::new();
        while let Some((path, role)) = planner.pending.pop() {
            if done.insert(path.clone()) {
                let listing = originals.listings.entry((path.clone(), role));
                let listing = listing.or_insert_with(|| FolderListing::of(&path, role.most_mib()));
                planner.add_copy(&path, role, listing)?;
            }
        }
        cargo::plan(&mut planner.contents, area);
        Ok(planner.contents)
    }

    /// Returns a version of all the entries that do not come from the tree.
    pub fn version_of_the_copies(&self) -> Version {
        let versions = self.wanted.iter().map(|(path, wanted)| match wanted {
            Wanted::Copy(_, version, _) => version_of((path, version)),
            Wanted::Link(target) => version_of((path, target)),
            Wanted::Folder | Wanted::Tracked(..) => version_of(path),
        });
        // A sum does not depend on the order of the entries.
        versions.fold(0, Version::wrapping_add)
    }
}

impl ContentPlanner<'_> {
    /// Adds a folder and those above it. Returns false if a file or link is in the way.
    fn add_folder(&mut self, dir: &Path) -> bool {
        match self.contents.wanted.get(dir) {
            Some(wanted) => matches!(wanted, Wanted::Folder),
            None => {
                let fits =
                    dir == self.area.tree() || dir.parent().is_some_and(|above| self.add_folder(above));
                if fits {
                    self.contents.wanted.insert(dir.to_owned(), Wanted::Folder);
                }
                fits
            }
        }
    }

    fn add(&mut self, original: &Path, wanted: Wanted) {
        let copy = self.contents.relocation.copy_of(original);
        if copy.parent().is_some_and(|dir| self.add_folder(dir)) {
            self.contents.wanted.entry(copy).or_insert(wanted);
        }
    }

    fn add_tracked(&mut self, source: &CheckoutSource) -> Result<()> {
        let objects = self.work.snapshot.objects();
        let attributes = source.files.iter().filter(|file| file.path.ends_with(".gitattributes"));
        let attributes = version_of(attributes.map(|file| (&file.path, file.id)).collect::<Vec<_>>());
        for file in &source.files {
            let original = self.root.join(&file.path);
            // A filter can give another text for the same blob, as after `git lfs pull`. The user's own
            // file is then written again too.
            let theirs = original.symlink_metadata().ok().map(|about| version_on_disk(&about));
            let version = version_of((file.id, file.kind, attributes, theirs));
            let wanted = match file.kind {
                TrackedKind::Submodule => {
                    if original.join(".git").exists() {
                        self.pending.push((original.clone(), Role::Submodule));
                        self.contents.repositories.push((original.clone(), Some(file.id)));
                    }
                    Wanted::Folder
                }
                TrackedKind::Link => {
                    let target = file_names::to_path(&objects.blob(file.id)?);
                    match self.link_target(&original, &target, Role::Outside) {
                        moved if moved == target => Wanted::Tracked(file.path.clone(), version),
                        moved => Wanted::Link(moved),
                    }
                }
                TrackedKind::File | TrackedKind::Executable => {
                    if ecosystem::can_name_path_dependencies(&file.path.to_string_lossy()) {
                        self.add_path_dependencies(&original, &objects.text(file.id)?);
                    }
                    Wanted::Tracked(file.path.clone(), version)
                }
            };
            self.add(&original, wanted);
        }
        Ok(())
    }

    fn add_copy(&mut self, path: &Path, role: Role, listing: &FolderListing) -> Result<()> {
        if matches!(listing.entries.first(), Some((_, Listed::Folder))) {
            self.contents.relocation.add(path);
            self.contents.relocation.add_virtualenv(path);
        }
        for (original, listed) in &listing.entries {
            let wanted = match listed {
                Listed::Folder => Wanted::Folder,
                Listed::File(version) => Wanted::Copy(original.clone(), *version, role),
                // The file behind the link may have any name, and so would not be rewritten.
                Listed::Link(_)
                    if dotenv::is_dotenv(original)
                        && let Ok(about) = original.metadata()
                        && about.is_file() =>
                {
                    Wanted::Copy(original.clone(), version_on_disk(&about), role)
                }
                Listed::Link(target) => {
                    // A link that stands for a whole folder of packages is no reason to limit their size.
                    let role = if original == path { role } else { Role::Outside };
                    Wanted::Link(self.link_target(original, target, role))
                }
            };
            if matches!((role, listed), (Role::Outside | Role::Submodule, Listed::File(_)))
                && ecosystem::can_name_path_dependencies(&original.to_string_lossy())
            {
                self.add_path_dependencies(
                    original,
                    &limits::SOURCE.read_lossy(original)?.unwrap_or_default(),
                );
            }
            self.add(original, wanted);
        }
        for dir in &listing.repositories {
            let is_known = self.contents.repositories.iter().any(|(known, _)| known == dir);
            if !is_known && self.add_folder(&self.contents.relocation.copy_of(dir)) {
                self.contents.repositories.push((dir.clone(), None));
            }
        }
        for (path, reason) in &listing.left_out {
            self.leave_out(path, reason);
        }
        Ok(())
    }

    /// Returns the target for the copy of a link, and has what the link leads to copied as well.
    fn link_target(&mut self, link: &Path, target: &Path, role: Role) -> PathBuf {
        let folder = link.parent().unwrap_or(link);
        let spelled = files::normalised(&folder.join(target));
        let climbs = target.components().filter(|part| *part == Component::ParentDir).count();
        let is_plain = target.is_relative() && climbs < folder.components().count();
        if is_plain && role == Role::Outside && self.contents.relocation.covers(&spelled) {
            return target.to_owned();
        }
        let Ok(real) = folder.join(target).canonicalize() else {
            return self.contents.relocation.copy_of(&spelled);
        };
        let is_inside = real.starts_with(self.root);
        // A device holds nobody's work, and an interpreter finds its libraries from where it really is.
        let is_interpreter = folder.ends_with("bin") && folder.parent().is_some_and(is_environment);
        if !real.is_file() && !real.is_dir() || is_interpreter && !is_inside {
            return real;
        }
        if !is_inside {
            // A package finds those that it depends on beside itself.
            let packages = real.ancestors().find(|dir| dir.ends_with("node_modules"));
            self.add_outside(
                packages.unwrap_or(&real),
                if packages.is_some() { Role::Installed } else { role },
            );
        } else if role == Role::Installed && !self.is_in_the_work(&real) {
            self.pending.push((real.clone(), role));
        }
        self.contents.relocation.copy_of(&real)
    }

    /// Whether a path in the repository is the user's own source, which only a tree may supply.
    fn is_in_the_work(&self, path: &Path) -> bool {
        let (snapshot, path) = (&self.work.snapshot, files::relative(path, self.root).unwrap_or_default());
        !matches!(snapshot.objects().lookup(snapshot.whole, &path), Ok(None))
    }

    /// Has the folders outside the repository copied that a manifest depends on by path.
    fn add_path_dependencies(&mut self, manifest: &Path, text: &str) {
        for found in pattern!(r"(\.\./)+\w[\w./-]*").find_iter(text) {
            let path = files::normalised(&manifest.with_file_name(found.as_str()));
            if !self.contents.relocation.covers(&path) && path.exists() {
                // A package may inherit settings from the workspace around it.
                let around = path.ancestors().take_while(|dir| !self.root.starts_with(dir));
                let whole = around.filter(|dir| {
                    dir.join(".git").exists()
                        || files::names(dir)
                            .is_ok_and(|names| names.iter().any(|name| ecosystem::is_project_marker(name)))
                });
                self.add_outside(whole.last().unwrap_or(&path), Role::Outside);
            }
        }
    }

    fn add_outside(&mut self, path: &Path, role: Role) {
        if self.root.starts_with(path) || self.area.tree().starts_with(path) {
            self.leave_out(path, "it holds the repository or the scratch area");
        } else if !self.contents.relocation.covers(path) {
            self.pending.push((path.to_owned(), role));
        }
    }

    fn leave_out(&mut self, path: &Path, reason: &str) {
        let shown = path.strip_prefix(self.root).unwrap_or(path);
        self.contents.left_out.push(format!("{} ({reason})", shown.display()));
    }
}
