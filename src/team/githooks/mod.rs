//! The git hooks. They go into git's own hooks folder where that is safe, and otherwise into an overlay
//! folder of ours that forwards to the one in use. Neither way changes a tracked file.

mod in_place;
mod overlay;
mod script;
pub mod stamps;

use std::path::PathBuf;

use serde::Serialize;

use crate::base::choice::choice;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files::{self, Lock};
use crate::base::report::{Report, Text};
use crate::storage::git::Repo;

choice! {
    /// A git hook that this tool installs.
    Hook { PrePush = "pre-push", PostCommit = "post-commit", PostMerge = "post-merge", PostRewrite = "post-rewrite" }
}

choice! {
    /// Whether one of our hooks is installed. `Outdated` is a script of ours that differs from what this
    /// version writes.
    HookPresence { Installed = "installed", Outdated = "outdated", Missing = "missing" }
}

choice! {
    /// The state of our hooks as a whole. `Broken` hooks were installed, and have since been replaced or
    /// become outdated.
    HookStatus { Installed = "installed", Broken = "broken", Absent = "absent" }
}

/// The file that holds the path of the program that installed the hooks, for when it is not on PATH.
const PROGRAM: &str = "program";

/// The hooks as git would run them now.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookSetup {
    /// Whether every hook is present and up to date.
    pub installed: bool,
    #[serde(rename = "standing")]
    pub status: HookStatus,
    pub folder: PathBuf,
    /// The folder that our overlay forwards to, if the overlay is in use.
    pub forwards_to: Option<PathBuf>,
    pub hooks: Vec<HookState>,
}

/// The state of one of our hooks.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HookState {
    pub name: Hook,
    pub presence: HookPresence,
    /// Another hook of this name that git runs too.
    pub beside: Option<PathBuf>,
}

impl HookSetup {
    /// Inspects the hooks without changing them. [`install`] fixes any problem that this finds.
    pub fn of(repo: &Repo) -> Result<Self> {
        let folder = repo.hooks_paths()?.pop().unwrap_or_else(|| repo.default_hooks());
        let forwards_to = (folder == overlay::folder(repo)).then(|| overlay::underlying(repo)).transpose()?;
        let inspect = |&name: &Hook| match &forwards_to {
            Some(underlying) => overlay::inspect(&folder, underlying, name),
            None => in_place::inspect(&folder, name),
        };
        let hooks = Hook::ALL.iter().map(inspect).collect::<Result<Vec<_>>>()?;
        let installed = hooks.iter().all(|hook| hook.presence == HookPresence::Installed)
            && !overlay::hides_a_hook(repo)?;
        let status = if installed {
            HookStatus::Installed
        } else if were_installed(repo) {
            HookStatus::Broken
        } else {
            HookStatus::Absent
        };
        Ok(Self { installed, status, folder, forwards_to, hooks })
    }
}

pub fn were_installed(repo: &Repo) -> bool {
    repo.shared_path(PROGRAM).exists()
}

/// Installs or repairs the hooks. They serve every project and worktree of the repository.
pub fn install(repo: &Repo) -> Result<HookSetup> {
    let _held = lock(repo)?;
    let program = std::env::current_exe().doing(|| "could not find the path of this program")?;
    files::write(&repo.shared_path(PROGRAM), program.as_os_str().as_encoded_bytes())?;
    let found = HookSetup::of(repo)?;
    if found.installed && found.forwards_to.is_none() && !must_yield_to_lfs(repo)? {
        return Ok(found);
    }
    let stranded = in_place::remove(repo)?;
    // In a fresh clone, husky has yet to set `core.hooksPath`.
    let is_redirected =
        overlay::underlying(repo)? != repo.default_hooks() || repo.root.join(".husky").is_dir();
    if stranded.is_empty() && !is_redirected && in_place::is_possible(repo)? && !must_yield_to_lfs(repo)? {
        in_place::add(repo)?;
        overlay::remove(repo)?;
    } else {
        overlay::add(repo)?;
    }
    let state = HookSetup::of(repo)?;
    if !state.installed {
        let message = format!("git still takes its hooks from {}", state.folder.display());
        return Err(Error::new(message).hint(
            "`git config --show-origin core.hooksPath` shows the setting; move it to the repository's own config",
        ));
    }
    Ok(state)
}

/// Whether Git LFS needs the hooks folder to itself. pre-commit and lefthook have that folder already, and refuse to
/// work with an overlay.
fn must_yield_to_lfs(repo: &Repo) -> Result<bool> {
    Ok(in_place::meets_lfs(repo)? && !in_place::has_a_manager(repo)?)
}

/// Reinstalls the hooks if another tool has replaced one, or has added one that the overlay does not forward.
pub fn repair_if_displaced(repo: &Repo) -> Result<()> {
    let blocks_lfs = were_installed(repo) && !overlay::folder(repo).exists() && must_yield_to_lfs(repo)?;
    if blocks_lfs || in_place::is_displaced(repo)? || overlay::hides_a_hook(repo)? {
        install(repo).map(drop)
    } else {
        Ok(())
    }
}

/// Removes our hooks, and returns other tools' files that could not be restored or removed.
pub fn uninstall(repo: &Repo) -> Result<Vec<PathBuf>> {
    let _held = lock(repo)?;
    let left = [overlay::remove(repo)?, in_place::remove(repo)?].concat();
    let program = repo.shared_path(PROGRAM);
    if program.exists() {
        files::delete(&program)?;
    }
    Ok(left)
}

/// Checks that the hooks may be changed, and takes their lock.
fn lock(repo: &Repo) -> Result<Lock> {
    files::refuse_if_read_only()?;
    for folder in [repo.default_hooks(), overlay::folder(repo)] {
        script::refuse_edited(&folder)?;
    }
    Lock::acquire(&repo.shared_path("hooks.lock"))
}

impl Report for HookSetup {
    fn text(&self, out: &mut Text) {
        let folder = self.folder.display();
        match self.status {
            HookStatus::Installed => out.good(format!("The git hooks are installed in {folder}")),
            HookStatus::Broken => {
                out.bad(format!("The git hooks were installed, and need fixing in {folder}"))
            }
            HookStatus::Absent => out.line(format!("The git hooks are not installed in {folder}")),
        }
        for HookState { name, presence, beside } in &self.hooks {
            let beside = beside.as_ref().map(|path| format!("; git also runs {}", path.display()));
            out.line(format!("  {:<14}{presence}{}", name.as_str(), beside.unwrap_or_default()));
        }
        if let Some(underlying) = &self.forwards_to {
            out.line(format!(
                "core.hooksPath leads there, and each hook is handed on to {}",
                underlying.display()
            ));
        }
        if !self.installed {
            out.next("hooks install");
        }
    }
}
