//! Makes a scratch area hold exactly the contents of one checkout, and writes only what differs.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;

use super::area::ScratchArea;
use super::contents::{Contents, Role, Wanted};
use super::listing::{Version, version_of, version_on_disk};
use super::relocate::{Relocation, records_full_paths};
use super::{cargo, dotenv};
use crate::base::error::{ErrorContext, Result};
use crate::base::{files, folders, limits, process};
use crate::storage::git::CheckoutSource;

/// The file that lists a receipt for each file of the last checkout.
const RECEIPTS: &str = "receipts";

/// Proof that a file was written from one version of its original, and has not been touched since.
type Receipt = Version;

fn receipt(path: &Path, original: Version, copy: &fs::Metadata) -> Receipt {
    version_of((path, original, version_on_disk(copy)))
}

pub fn apply(area: &ScratchArea, contents: &Contents, source: &CheckoutSource) -> Result<()> {
    let (tree, receipts_path) = (area.tree(), area.own_path(RECEIPTS));
    let failed = || format!("could not prepare the scratch checkout in {}", tree.display());
    let stored = files::optional(fs::read(&receipts_path), &receipts_path)?.unwrap_or_default();
    let receipts = stored.as_chunks().0.iter().map(|bytes| Receipt::from_le_bytes(*bytes)).collect();
    wait_for_a_later_file_time(area).doing(failed)?;
    let mut kept = match prune(&tree, contents, &receipts) {
        Ok(kept) => kept,
        Err(_) => set_aside(area, &tree).map(|()| Vec::new()).doing(failed)?,
    };
    let target = cargo::target(area);
    cargo::discard_unchecked_output(&target).or_else(|_| set_aside(area, &target)).doing(failed)?;

    let is_there: HashMap<&Path, _> = kept.iter().copied().collect();
    let mut missing: Vec<_> =
        contents.wanted.iter().filter(|(path, _)| !is_there.contains_key(path.as_path())).collect();
    missing.sort_unstable_by_key(|(path, _)| path.as_os_str().len());
    let mut tracked = Vec::new();
    for (path, wanted) in &missing {
        match wanted {
            Wanted::Folder => {
                fs::create_dir_all(path).doing(|| format!("could not make {}", path.display()))?
            }
            Wanted::Tracked(in_repository, _) => tracked.push(in_repository.as_path()),
            Wanted::Link(_) | Wanted::Copy(..) => {}
        }
    }
    source.write_files(&tracked, &contents.top)?;
    let written = missing.par_iter().map(|(path, wanted)| {
        process::interrupted()?;
        Ok((path.as_path(), write(path, wanted, &contents.relocation)?))
    });
    kept.extend(written.collect::<Result<Vec<_>>>()?);

    let stored: Vec<u8> =
        kept.iter().filter_map(|(_, receipt)| *receipt).flat_map(Receipt::to_le_bytes).collect();
    fs::write(&receipts_path, stored).and_then(|()| wait_for_a_later_file_time(area)).doing(failed)
}

/// Deletes everything below `dir` that is not wanted as it is, and returns what is left. So nothing that an
/// earlier command built, installed or changed reaches the next one.
fn prune<'c>(
    dir: &Path,
    contents: &'c Contents,
    receipts: &HashSet<Receipt>,
) -> io::Result<Vec<(&'c Path, Option<Receipt>)>> {
    let about = match dir.symlink_metadata() {
        Ok(about) if about.is_dir() => about,
        _ => return folders::remove(dir).map(|()| Vec::new()),
    };
    folders::make_writable(dir, &about)?;
    let (mut kept, mut below) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(dir)? {
        let (path, about) = entry.and_then(|entry| Ok((entry.path(), entry.metadata()?)))?;
        match contents.wanted.get_key_value(&path) {
            Some((path, Wanted::Folder)) if about.is_dir() => {
                kept.push((path.as_path(), None));
                below.push(path);
            }
            Some((path, Wanted::Link(target))) if path.read_link().is_ok_and(|now| now == *target) => {
                kept.push((path, None));
            }
            Some((path, Wanted::Tracked(_, version) | Wanted::Copy(_, version, _)))
                if let receipt = receipt(path, *version, &about)
                    && receipts.contains(&receipt) =>
            {
                kept.push((path, Some(receipt)));
            }
            _ => folders::remove(&path)?,
        }
    }
    let below: io::Result<Vec<_>> = below.par_iter().map(|dir| prune(dir, contents, receipts)).collect();
    kept.extend(below?.into_iter().flatten());
    Ok(kept)
}

/// Moves a folder out of the way that holds files which cannot be deleted, such as those that a container
/// wrote as root. `clean` names it.
fn set_aside(area: &ScratchArea, dir: &Path) -> io::Result<()> {
    let aside = tempfile::Builder::new().prefix("undeletable-").tempdir_in(area.own_path(""))?.keep();
    fs::rename(dir, aside.join("files"))
}

/// Writes a link or a copy. Returns the receipt of a file, also of one that git has just written.
fn write(path: &Path, wanted: &Wanted, relocation: &Relocation) -> Result<Option<Receipt>> {
    let failed = || format!("could not write {}", path.display());
    let version = match wanted {
        Wanted::Folder => return Ok(None),
        Wanted::Link(target) => return link(target, path).map(|()| None).doing(failed),
        Wanted::Tracked(_, version) => version,
        Wanted::Copy(original, version, role) => match copy(original, path, *role, relocation) {
            // The user's tools may delete a file meanwhile, and the user's own tests cannot read this one either.
            Err(_) if File::open(original).is_err() => return Ok(None),
            copied => copied
                .map(|()| version)
                .doing(|| format!("could not copy {} to {}", original.display(), path.display()))?,
        },
    };
    Ok(Some(receipt(path, *version, &path.symlink_metadata().doing(failed)?)))
}

fn copy(original: &Path, path: &Path, role: Role, relocation: &Relocation) -> io::Result<()> {
    /// The first day of 2000, which every file system and archive format can hold.
    const LONG_AGO: Duration = Duration::from_secs(946_684_800);
    let about = original.metadata()?;
    // A program in a folder of scripts is not text, and is copied as it is.
    if records_full_paths(original)
        && let Ok(Some(text)) = limits::DOCUMENT.read(original)
        && let moved = if dotenv::is_dotenv(original) {
            dotenv::relocated(original, &text, relocation)
        } else {
            relocation.in_script(&text)
        }
        && moved != text
    {
        fs::write(path, moved)?;
        return fs::set_permissions(path, about.permissions());
    }
    // This clones the file where the file system can.
    fs::copy(original, path)?;
    let modified = match role {
        _ if cargo::is_own_source(path, Some(role)) => SystemTime::now(),
        // It may have been built from other sources, so `make` must find it older than these.
        Role::Ignored => SystemTime::UNIX_EPOCH + LONG_AGO,
        // Python's bytecode, and a submodule's own build, stay valid only if the times do.
        Role::Installed | Role::Submodule | Role::Outside => about.modified()?,
    };
    File::options().read(true).write(cfg!(windows)).open(path)?.set_modified(modified)
}

fn link(target: &Path, path: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, path),
        _ => if path.with_file_name(target).is_file() {
            std::os::windows::fs::symlink_file(target, path)
        } else {
            std::os::windows::fs::symlink_dir(target, path)
        },
    }
}

/// Waits until the file system's clock has moved on, which takes up to two seconds on some. Only then is
/// every later write told apart from the earlier ones by its time.
fn wait_for_a_later_file_time(area: &ScratchArea) -> io::Result<()> {
    let path = area.own_path("clock");
    let now = || fs::write(&path, "tick").and_then(|()| path.metadata()?.modified());
    let start = now()?;
    for _ in 0..1000 {
        if now()? != start {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    Err(io::Error::other("the file system does not record when a file was written"))
}
