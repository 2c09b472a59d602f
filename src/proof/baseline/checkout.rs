//! Scratch checkouts in which the project's tests can run: its sources from a tree, and its ignored
//! dependencies from the user's working tree, without a way back to the user's sources.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;

use super::mirror::{link, mirror_composer, mirror_packages};
use crate::base::error::{ErrorContext, Result};
use crate::base::files::{self, Lock};
use crate::base::ids::Slice;
use crate::base::pattern::pattern;
use crate::model::config::VerificationSettings;
use crate::model::ecosystem;
use crate::model::project::Project;
use crate::proof::link::TestCase;
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::work::Work;
use crate::storage::git::Oid;

const SITE_CUSTOMIZE: &str = include_str!("../../../hooks/baseline/sitecustomize.py");

/// The factory for the scratch checkouts of one baseline check, with what they share.
pub struct ScratchCheckouts<'a> {
    work: &'a Work<'a>,
    settings: &'a VerificationSettings,
    ignored: Vec<String>,
    submodules: Vec<String>,
    /// The folders beside the repository that its manifests depend on by path.
    sibling_folders: BTreeSet<String>,
    /// Cargo's target folder, kept between runs so that dependencies are built once. Cargo decides what
    /// is stale by modification time, so the folder is never the user's own, is locked by one baseline
    /// check at a time, and only ever builds freshly written sources.
    cargo_target: Option<(PathBuf, Lock)>,
}

/// A temporary copy of the repository at one tree, in which commands can run.
pub struct Checkout<'a> {
    checkouts: &'a ScratchCheckouts<'a>,
    /// The copy of the repository's top folder.
    top: PathBuf,
    /// The copy of the project's folder.
    dir: PathBuf,
    home: TempDir,
    pub limit_ms: u64,
}

impl<'a> ScratchCheckouts<'a> {
    pub fn new(work: &'a Work<'a>, settings: &'a VerificationSettings) -> Result<Self> {
        let repo = &work.snapshot.project.repo;
        let (ignored, submodules) = repo.outside_the_tree()?;
        let (files, mut sibling_folders) = (repo.files("")?, BTreeSet::new());
        let uses_cargo = files.iter().any(|file| file.ends_with("Cargo.toml"));
        for file in files.iter().filter(|file| ecosystem::can_name_path_dependencies(file)) {
            let text = Project::read_source(&repo.root, file)?.unwrap_or_default();
            let paths = pattern!(r"((?:\.\./)+)(\w[\w.-]*)").captures_iter(&text);
            sibling_folders.extend(
                paths
                    .filter(|path| path[1].len() / 3 == file.split('/').count())
                    .map(|path| path[2].to_owned()),
            );
        }
        let lock = uses_cargo.then(|| Lock::acquire(&repo.shared_path("cache/cargo.lock"))).transpose()?;
        let cargo_target = lock.map(|lock| (repo.shared_path("cache/cargo"), lock));
        Ok(Self { work, settings, ignored, submodules, sibling_folders, cargo_target })
    }

    /// A checkout of `tree`, or the run of the set-up command that failed in it.
    pub fn open(&'a self, tree: Oid, head: Option<Oid>) -> Result<Result<Checkout<'a>, Box<CommandRun>>> {
        let project = self.work.snapshot.project;
        let home = files::temporary_dir()?;
        let failed = || format!("could not prepare a scratch checkout in {}", home.path().display());
        // Some tools name a project after its folder.
        let top = home
            .path()
            .canonicalize()
            .doing(failed)?
            .join("tree")
            .join(project.repo.root.file_name().unwrap_or("top".as_ref()));
        let dir = top.join(&project.prefix);
        // The plans are reset to the base's, because a plan quotes its own checks and could make a
        // `grep` pass.
        let (objects, plans) = (self.work.snapshot.objects(), project.in_repo(Slice::PHASES));
        let tree =
            objects.writer().tree(tree, [(plans.clone(), objects.lookup(self.work.base.tree, &plans)?)])?;
        self.work.snapshot.scratch.check_out(tree, head, &top)?;
        fs::create_dir_all(&dir)
            .and_then(|()| fs::create_dir(home.path().join("python")))
            .and_then(|()| fs::write(home.path().join("python/sitecustomize.py"), SITE_CUSTOMIZE))
            .and_then(|()| self.populate(&project.repo.root, &top))
            .doing(failed)?;

        let checkout =
            Checkout { checkouts: self, top, dir, home, limit_ms: self.settings.test_timeout_ms.get() };
        match self.settings.setup_command.as_deref().map(|command| checkout.run(command, None)).transpose()? {
            Some(run) if !run.exited_zero() => Ok(Err(Box::new(run))),
            _ => Ok(Ok(checkout)),
        }
    }

    /// Links or copies into the checkout what git does not hold: sibling folders, submodules and
    /// dependencies.
    fn populate(&self, real: &Path, top: &Path) -> io::Result<()> {
        for name in self.sibling_folders.iter().filter(|name| !top.with_file_name(name).exists()) {
            link(real.with_file_name(name), top.with_file_name(name))?;
        }
        for submodule in &self.submodules {
            if fs::remove_dir(top.join(submodule)).is_ok() {
                link(real.join(submodule), top.join(submodule))?;
            }
        }
        // If the set-up command installs, nothing is linked, because it would write into the user's own
        // dependencies.
        let words = self.settings.setup_command.iter().flat_map(|command| command.split_whitespace());
        let links_dependencies = !words
            .into_iter()
            .any(|word| ["install", "i", "ci", "sync", "add", "venv", "develop"].contains(&word));
        for entry in &self.ignored {
            let (from, to) = (real.join(entry.trim_end_matches('/')), top.join(entry.trim_end_matches('/')));
            if to.symlink_metadata().is_ok()
                || !to.parent().is_some_and(|parent| parent.is_dir() && is_within(parent, top))
            {
                continue;
            }
            let name = from.file_name().unwrap_or_default().to_string_lossy();
            let is_environment = from.join("pyvenv.cfg").exists() || from.join("conda-meta").exists();
            match (&*name, &self.cargo_target) {
                ("target", Some((target, _))) if from.with_file_name("Cargo.toml").exists() => {
                    fs::create_dir_all(target).and_then(|()| link(target, &to))?
                }
                _ if from.is_file() => self.copy_ignored(entry, &from, &to)?,
                _ if !links_dependencies => {}
                ("node_modules", _) => mirror_packages(&from, &to, real, top)?,
                ("vendor", _) if from.join("autoload.php").exists() => mirror_composer(&from, &to)?,
                _ if ecosystem::dependency_folders().contains(&*name) => link(&from, &to)?,
                _ if is_environment || name.ends_with(".egg-info") => link(&from, &to)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Copies an ignored file, such as a lock file or a generated version file. One that is named like a
    /// changed source is left out, because it was probably built from it and would carry the work into
    /// the base.
    fn copy_ignored(&self, entry: &str, from: &Path, to: &Path) -> io::Result<()> {
        const LARGEST: u64 = 64 << 20;
        let stem = |path: &str| {
            let start = path.rfind('/').map_or(0, |slash| slash + 1);
            path[..path[start..].find('.').map_or(path.len(), |dot| start + dot)].to_owned()
        };
        let project = self.work.snapshot.project;
        let is_built = !ecosystem::is_lock_file(entry)
            && !stem(entry).is_empty()
            && self.work.paths().any(|changed| stem(&project.in_repo(changed)) == stem(entry));
        let about = from.metadata()?;
        if is_built || about.len() > LARGEST {
            return Ok(());
        }
        fs::copy(from, to)?;
        // The copy keeps its old modification time, so that `make` builds it again from the sources just
        // checked out.
        fs::File::open(to)?.set_modified(about.modified()?)
    }
}

impl Checkout<'_> {
    pub fn run(&self, command: &str, only: Option<&[TestCase]>) -> Result<CommandRun> {
        let real = &self.checkouts.work.snapshot.project.repo.root;
        let mut run_env = RunEnv::new(&self.dir, self.checkouts.settings);
        run_env.limit_ms = self.limit_ms;
        let python = self.home.path().join("python");
        run_env.python_path = Some(python.clone());
        run_env.env = vec![
            ("CADENCE_SCRATCH_PYTHON".into(), python.into()),
            ("CADENCE_REAL_ROOT".into(), real.into()),
            ("CADENCE_SCRATCH_ROOT".into(), self.top.clone().into()),
            // Without these, uv and pnpm would point the user's shared dependencies at this checkout.
            ("UV_NO_SYNC".into(), "1".into()),
            ("pnpm_config_verify_deps_before_run".into(), "false".into()),
        ];
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            run_env
                .env
                .extend(self.checkouts.cargo_target.iter().map(|(target, _)| (name.into(), target.into())));
        }
        let command = relocated(command, &real.to_string_lossy(), &self.top.to_string_lossy());
        run_env.run(&keeping_python_path(&command), only)
    }

    pub fn has(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }
}

/// Replaces the full path of the user's tree in a command, so that the command stays in the checkout.
fn relocated(command: &str, real: &str, top: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let mut moved = String::new();
    let mut rest = command;
    while let Some((before, after)) = rest.split_once(real) {
        let is_whole = !before.ends_with(|c| in_name(c) || c == '/') && !after.starts_with(in_name);
        moved.extend([before, if is_whole { top } else { real }]);
        rest = after;
    }
    moved + rest
}

/// Extends each assignment to `PYTHONPATH`, which would otherwise drop the script that redirects
/// editable installs.
fn keeping_python_path(command: &str) -> Cow<'_, str> {
    pattern!(r"(^|[;&|(\n])\s*((export|env|\w+=\S*)\s+)*PYTHONPATH=")
        .replace_all(command, "${0}$${CADENCE_SCRATCH_PYTHON}:")
}

fn is_within(path: &Path, top: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| path.starts_with(top))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_whole_path_is_relocated() {
        let command = "cd /app && /app/bin/t /app-tools/x /usr/app/y";
        assert_eq!(super::relocated(command, "/app", "/s"), "cd /s && /s/bin/t /app-tools/x /usr/app/y");
    }

    #[test]
    fn only_an_assignment_to_the_python_path_is_extended() {
        assert_eq!(
            super::keeping_python_path("grep PYTHONPATH= f && A=1 PYTHONPATH=src t"),
            "grep PYTHONPATH= f && A=1 PYTHONPATH=${CADENCE_SCRATCH_PYTHON}:src t"
        );
    }
}
