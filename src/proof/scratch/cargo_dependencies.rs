//! Gives a new scratch area copies of the dependencies that the user's Cargo has built already.
//!
//! Only packages from a registry or from git are copied, since their source is the same in every checkout. Cargo
//! checks each copy as it checks its own output, and builds whatever is missing or out of date.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::listing::{FolderListing, Listed};
use crate::base::diagnostics::{self, LogLevel};
use crate::base::error::{ErrorContext, Result};
use crate::base::pattern::pattern;
use crate::base::{files, folders, limits, process};

/// The most that is copied. An old target folder holds many builds that nothing uses any more.
const MOST_MIB: u64 = 4096;

#[derive(Deserialize)]
struct CargoLock {
    #[serde(default)]
    package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    /// A package that is known by its path has none.
    source: Option<String>,
}

/// Fills `target` from the builds of `projects`, unless it has builds already. One build of a package cannot be
/// relied on to link with another's dependants.
pub fn copy_builds(projects: &BTreeSet<PathBuf>, target: &Path) -> Result<()> {
    let (to, unfinished) = (target.join("debug"), target.with_extension("unfinished"));
    if projects.is_empty() || to.exists() {
        return Ok(());
    }
    let failed = || format!("could not copy the built dependencies to {}", to.display());
    folders::remove(&unfinished).doing(failed)?;
    let copied = projects.iter().map(|project| copy_project(project, &unfinished));
    match copied.collect::<Result<Vec<()>>>() {
        Ok(_) if unfinished.exists() => {
            fs::create_dir_all(target).and_then(|()| fs::rename(&unfinished, &to)).doing(failed)
        }
        Ok(_) => Ok(()),
        // The user's own Cargo may be changing the files. Building them again gives the same answer.
        Err(error) => {
            diagnostics::note(LogLevel::Warn, "scratch", || error.chain());
            folders::remove(&unfinished).doing(failed).and(process::interrupted())
        }
    }
}

fn copy_project(project: &Path, to: &Path) -> Result<()> {
    let path = project.join("Cargo.lock");
    let lock: CargoLock = toml::from_str(&limits::SOURCE.read_lossy(&path)?.unwrap_or_default())
        .doing(|| format!("could not read {}", path.display()))?;
    let is_a_dependency = |name: &str| {
        let mut namesakes = lock.package.iter().filter(|package| package.name == name).peekable();
        namesakes.peek().is_some() && namesakes.all(|package| package.source.is_some())
    };
    let from = project.join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("debug");

    // Each step of a build has a hash, which ends the names of all its files.
    let mut outputs = HashMap::<_, Vec<_>>::new();
    for folder in ["deps", "build"].map(|name| from.join(name)) {
        for name in files::names(&folder)? {
            if let Some(found) = pattern!(r"-([0-9a-f]{16})(\.|$)").captures(&name) {
                outputs.entry(found[1].to_owned()).or_default().push(folder.join(&name));
            }
        }
    }
    let fingerprints = from.join(".fingerprint");
    let mut steps = files::names(&fingerprints)?;
    steps.sort_by_cached_key(|name| fingerprints.join(name).metadata().and_then(|it| it.modified()).ok());
    let mut bytes = 0;
    for name in steps.iter().rev() {
        let Some((_, hash)) = name.rsplit_once('-').filter(|(package, _)| is_a_dependency(package)) else {
            continue;
        };
        let paths = [fingerprints.join(name)].into_iter().chain(outputs.remove(hash).unwrap_or_default());
        let listings = Vec::from_iter(paths.map(|path| FolderListing::of(&path, MOST_MIB)));
        bytes += listings.iter().map(|listing| listing.bytes).sum::<u64>();
        if bytes > MOST_MIB << 20 {
            break;
        }
        if listings.iter().all(can_be_moved) {
            for (path, listed) in listings.iter().flat_map(|listing| &listing.entries) {
                process::interrupted()?;
                let copy = to.join(path.strip_prefix(&from).unwrap_or(path));
                copy_entry(path, listed, &copy).doing(|| format!("could not copy {}", path.display()))?;
            }
        }
    }
    Ok(())
}

/// A link, or what another build tool has written down, could lead a later build back to the user's own folder.
fn can_be_moved(listing: &FolderListing) -> bool {
    let leads_back = |(path, listed): &(PathBuf, Listed)| {
        matches!(listed, Listed::Link(_))
            || ["Makefile", "CMakeCache.txt", "build.ninja"].iter().any(|name| path.ends_with(name))
    };
    listing.left_out.is_empty() && listing.repositories.is_empty() && !listing.entries.iter().any(leads_back)
}

/// The copy keeps its time, by which Cargo tells whether it is older than what it was built from.
fn copy_entry(path: &Path, listed: &Listed, copy: &Path) -> io::Result<()> {
    if matches!(listed, Listed::Folder) {
        return fs::create_dir_all(copy);
    }
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    fs::copy(path, copy)?;
    File::options().read(true).write(cfg!(windows)).open(copy)?.set_modified(path.metadata()?.modified()?)
}
