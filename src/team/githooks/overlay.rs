//! Installing hooks in an overlay folder of ours, which forwards every hook to the folder that git used
//! before.
//!
//! `core.hooksPath` is set in a file that the config includes last, by its absolute path. So the
//! user's own setting is never edited, husky can set it again, and in a repository that has been
//! moved git finds no such file and runs the user's hooks as before.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::script::{self, CHAIN, is_executable, is_ours};
use super::{Hook, HookState};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::storage::git::{Repo, settings};

const CONFIG: &str = "hooks.config";
const LFS_KEY: &str = "forGitLfs";

/// The other hooks that git looks for by name.
const FORWARDED: &str = "applypatch-msg commit-msg p4-changelist p4-post-changelist p4-pre-submit \
    p4-prepare-changelist post-applypatch post-checkout post-receive post-update \
    pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-rebase pre-receive prepare-commit-msg \
    proc-receive sendemail-validate update";
/// The hooks that are forwarded only if they exist. The first two run so often that git would slow down, and
/// the mere presence of the third changes what git does.
const ON_DEMAND: [&str; 3] = ["post-index-change", "reference-transaction", "push-to-checkout"];

pub fn folder(repo: &Repo) -> PathBuf {
    repo.shared_path("hooks")
}

/// The folder that git would use without ours.
pub fn underlying(repo: &Repo) -> Result<PathBuf> {
    let theirs = repo.hooks_paths()?.into_iter().rfind(|path| !path.ends_with("cadence/hooks"));
    Ok(theirs.unwrap_or_else(|| repo.default_hooks()))
}

fn script(name: &str) -> String {
    let body =
        if name.parse::<Hook>().is_ok() { CHAIN } else { include_str!("../../../hooks/git/forward.sh") };
    script::compose(&[include_str!("../../../hooks/git/overlay.sh"), body], name)
}

pub fn inspect(folder: &Path, underlying: &Path, name: Hook) -> Result<HookState> {
    let presence = script::presence(&folder.join(name.as_str()), &script(name.as_str()))?;
    Ok(HookState {
        name,
        presence,
        beside: Some(underlying.join(name.as_str())).filter(|path| is_executable(path)),
    })
}

/// Whether the user's folder has gained a hook that the overlay does not forward, or Git LFS would put its hooks in
/// a folder that is no longer forwarded to.
pub fn hides_a_hook(repo: &Repo) -> Result<bool> {
    if !repo.shared_path(CONFIG).exists() {
        return Ok(false);
    }
    let (folder, underlying) = (folder(repo), underlying(repo)?);
    let written = script::read(&repo.shared_path(CONFIG))?.unwrap_or_default();
    Ok(ON_DEMAND.iter().any(|name| underlying.join(name).exists() && !folder.join(name).exists())
        || written.contains_str(LFS_KEY) && !written.ends_with(&note_for_lfs(repo, &underlying)))
}

/// Returns the config that has Git LFS keep its hooks in the user's folder.
///
/// It refuses a folder in which any other script has the name of one of its hooks, and it has no setting for a
/// folder of its own. But it reads `git config --list` line by line, so it takes the second line of this value for
/// the last `core.hooksPath`, which git does not.
fn note_for_lfs(repo: &Repo, underlying: &Path) -> Vec<u8> {
    let in_worktree = underlying.strip_prefix(&repo.root).ok().filter(|path| !path.starts_with(".git"));
    let mut value = OsString::from("\ncore.hookspath=");
    value.push(in_worktree.unwrap_or(underlying));
    [b"[cadence]\n\t", LFS_KEY.as_bytes(), b" = ", &settings::quoted(Path::new(&value)), b"\n"].concat()
}

pub fn add(repo: &Repo) -> Result<()> {
    let (folder, underlying, config) = (folder(repo), underlying(repo)?, repo.shared_path(CONFIG));
    let names = Hook::ALL.iter().map(|hook| hook.as_str()).chain(FORWARDED.split(' '));
    for name in names.chain(ON_DEMAND.into_iter().filter(|name| underlying.join(name).exists())) {
        let path = folder.join(name);
        if path.exists() && !is_ours(&path)? {
            return Err(Error::new(format!("another program has written {}", path.display()))
                .hint(format!("move it to {}, and install the hooks again", underlying.display())));
        }
        script::write(&path, &script(name))?;
    }
    files::write(
        &config,
        [b"[core]\n\thooksPath = ", &settings::quoted(&folder)[..], b"\n", &note_for_lfs(repo, &underlying)]
            .concat(),
    )?;
    repo.include_last(Some(&config))
}

/// Returns the files that others have put in our folder.
pub fn remove(repo: &Repo) -> Result<Vec<PathBuf>> {
    let (folder, config) = (folder(repo), repo.shared_path(CONFIG));
    repo.include_last(None)?;
    if config.exists() {
        files::delete(&config)?;
    }
    let mut left = Vec::new();
    for path in files::names(&folder)?.iter().map(|name| folder.join(name)) {
        if path.is_file() && is_ours(&path)? { files::remove(&path)? } else { left.push(path) }
    }
    Ok(left)
}
