//! A hook as a file: writing ours, and telling it from anybody else's.

use std::fs;
#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use bstr::ByteSlice;

use super::Presence;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::hash::sha256;

/// In every script of ours.
const MARK: &str = "# Written by git cadence;";
/// Runs the other hook, which the part before it has found, and then ours.
pub const CHAIN: &str = include_str!("../../../hooks/git/chain.sh");

/// A checkout may have given the parts CRLF line ends.
pub fn compose(parts: &[&str], name: &str) -> String {
    let script = parts.concat().replace("@HOOK@", name).replace('\r', "");
    format!("{script}{}", seal(&script))
}

/// The last line, by which a person's edit is told from another version of ours.
fn seal(script: &str) -> String {
    format!("# {}\n", &sha256(script)[..16])
}

/// Installing and uninstalling both replace our scripts, and so would lose what was added to one.
pub fn refuse_edited(folder: &Path) -> Result<()> {
    for path in files::names(folder)?.iter().map(|name| folder.join(name)).filter(|path| path.is_file()) {
        let Some(bytes) = read(&path)?.filter(|bytes| bytes.contains_str(MARK)) else { continue };
        let text = bytes.to_str_lossy();
        let (script, last) = text.split_at(text.trim_end().rfind('\n').map_or(0, |end| end + 1));
        if last != seal(script) {
            return Err(Error::new(format!("{} is a hook of git cadence, and somebody has edited it", path.display()))
                .hint("put the added lines in a hook of your own in its place, and run `git cadence hooks install`, which keeps both"));
        }
    }
    Ok(())
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    files::optional(fs::read(path), path)
}

pub fn holds(path: &Path, mark: &str) -> Result<bool> {
    Ok(read(path)?.is_some_and(|bytes| bytes.contains_str(mark)))
}

pub fn is_ours(path: &Path) -> Result<bool> {
    holds(path, MARK)
}

pub fn presence(path: &Path, script: &str) -> Result<Presence> {
    Ok(match read(path)? {
        Some(bytes) if bytes == script.as_bytes() && is_executable(path) => Presence::Installed,
        Some(bytes) if bytes.contains_str(MARK) => Presence::Outdated,
        _ => Presence::Missing,
    })
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return fs::metadata(path).is_ok_and(|file| file.permissions().mode() & 0o111 != 0);
    #[cfg(not(unix))]
    path.is_file()
}

pub fn write(path: &Path, script: &str) -> Result<()> {
    files::write(path, script)?;
    #[cfg(unix)]
    fs::set_permissions(path, fs::Permissions::from_mode(0o755))
        .doing(|| format!("could not make {} executable", path.display()))?;
    Ok(())
}
