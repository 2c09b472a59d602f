//! Keeps Cargo's build output between checkouts, without letting an old build pass for a new one.
//!
//! Cargo builds again whatever has a newer source, and every file
//! that differs between two checkouts is written anew. What is left to do is the cases that Cargo misses.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::area::ScratchArea;
use super::contents::{Contents, Role, Wanted};
use super::listing::version_of;
use crate::base::folders;

/// Returns Cargo's target folder, which is never the user's own.
pub fn target(area: &ScratchArea) -> PathBuf {
    area.own_path("cargo")
}

/// Whether a file is Rust source that belongs to no installed package.
pub fn is_own_source(path: &Path, role: Option<Role>) -> bool {
    role != Some(Role::Installed) && path.extension().is_some_and(|extension| extension == "rs")
}

/// Adds a `target` link beside each outermost manifest, and has every Rust source written anew if anything but
/// the text of a Rust source differs. A macro can read a file or list a folder without Cargo knowing.
pub fn plan(contents: &mut Contents, area: &ScratchArea) {
    let (mut others, mut manifests) = (version_of(&contents.repositories), Vec::new());
    for (path, wanted) in &contents.wanted {
        let (version, role) = match wanted {
            Wanted::Tracked(_, version) => (version, None),
            Wanted::Copy(_, version, role) if *role != Role::Installed => (version, Some(*role)),
            _ => continue,
        };
        // A sum does not depend on the order of the entries.
        others =
            others.wrapping_add(version_of((path, if is_own_source(path, role) { &0 } else { version })));
        if role.is_none() && path.ends_with("Cargo.toml") {
            manifests.push(path.clone());
        }
    }
    for (path, wanted) in &mut contents.wanted {
        match wanted {
            Wanted::Tracked(_, version) if is_own_source(path, None) => *version ^= others,
            Wanted::Copy(_, version, role) if is_own_source(path, Some(*role)) => *version ^= others,
            _ => {}
        }
    }
    // Windows lets few users make a link. `CARGO_TARGET_DIR` is all that Cargo itself needs.
    for manifest in if cfg!(unix) { &manifests[..] } else { &[] } {
        let mut above = manifest.ancestors().skip(2);
        if !above.any(|dir| contents.wanted.contains_key(&dir.join("Cargo.toml"))) {
            contents.wanted.entry(manifest.with_file_name("target")).or_insert(Wanted::Link(target(area)));
        }
    }
}

/// Deletes from the target folder all that Cargo does not check, such as a program that another tree built
/// and a test could start by its path. Cargo puts back the programs that are still current.
pub fn discard_unchecked_output(dir: &Path) -> io::Result<()> {
    const CHECKED: [&str; 6] =
        [".fingerprint", ".rustc_info.json", "CACHEDIR.TAG", "build", "deps", "incremental"];
    fs::create_dir_all(dir)?;
    for entry in fs::read_dir(dir)? {
        let (entry, is_profile) =
            (entry?, |dir: PathBuf| dir.join(".fingerprint").is_dir() || dir.join("build").is_dir());
        if CHECKED.iter().any(|name| entry.file_name() == *name) {
            continue;
        }
        // With `--target`, the folders of the profiles lie one level down.
        let holds_builds = entry.file_type()?.is_dir()
            && (is_profile(entry.path())
                || ["debug", "release"].iter().any(|name| is_profile(entry.path().join(name))));
        if holds_builds {
            discard_unchecked_output(&entry.path())?;
        } else {
            folders::remove(&entry.path())?;
        }
    }
    Ok(())
}
