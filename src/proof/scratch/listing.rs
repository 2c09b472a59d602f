//! Lists a file or folder of the user's that a scratch checkout needs a copy of.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A hash of the facts that tell one version of a file from another.
pub type Version = u64;

pub fn version_of(facts: impl Hash) -> Version {
    let mut hasher = DefaultHasher::new();
    facts.hash(&mut hasher);
    hasher.finish()
}

/// Returns a version that changes whenever the file is written. A program can set the modification time back,
/// as `cp -p` does, but not the time of the last change to the file's metadata.
pub fn version_on_disk(about: &fs::Metadata) -> Version {
    #[cfg(unix)]
    let metadata = {
        use std::os::unix::fs::MetadataExt;
        (about.ino(), about.ctime(), about.ctime_nsec())
    };
    #[cfg(not(unix))]
    let metadata = about.created().ok();
    version_of((about.len(), about.modified().ok(), metadata))
}

/// What is at one path of the user's.
pub enum Listed {
    Folder,
    File(Version),
    Link(PathBuf),
}

/// A path and everything below it, parents first. Devices, pipes and sockets are skipped.
#[derive(Default)]
pub struct FolderListing {
    pub entries: Vec<(PathBuf, Listed)>,
    /// The folders that are git repositories. Their `.git` is not listed, because it may point at the user's
    /// own git directory.
    pub repositories: Vec<PathBuf>,
    /// What had to be left out, each with the reason.
    pub left_out: Vec<(PathBuf, String)>,
    pub bytes: u64,
}

impl FolderListing {
    /// Lists `path`, or nothing if it holds more than `most_mib`.
    pub fn of(path: &Path, most_mib: u64) -> Self {
        let (mut listing, mut pending) = (Self::default(), vec![path.to_owned()]);
        while let Some(next) = pending.pop() {
            match listing.add(&next, next == path, &mut pending) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    listing.left_out.push((next, error.to_string()));
                }
                _ => {}
            }
            if listing.bytes > most_mib << 20 {
                let left_out = vec![(path.to_owned(), format!("over {most_mib} MiB"))];
                return Self { left_out, ..Self::default() };
            }
        }
        listing
    }

    fn add(&mut self, path: &Path, is_top: bool, pending: &mut Vec<PathBuf>) -> io::Result<()> {
        let about = path.symlink_metadata()?;
        let listed = if about.is_symlink() {
            Listed::Link(path.read_link()?)
        } else if about.is_file() {
            self.bytes += about.len();
            Listed::File(version_on_disk(&about))
        } else if about.is_dir() {
            let names: Vec<_> =
                fs::read_dir(path)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<_>>()?;
            let has = |wanted: &str| names.iter().any(|name| name == wanted);
            // Such a folder holds build output, except that uv marks a virtualenv in this way too.
            if has("CACHEDIR.TAG") && !has("pyvenv.cfg") && !is_top || is_package_cache(path) {
                return Ok(());
            }
            if has(".git") {
                self.repositories.push(path.to_owned());
            }
            pending.extend(names.iter().filter(|name| *name != ".git").map(|name| path.join(name)));
            Listed::Folder
        } else {
            return Ok(());
        };
        self.entries.push((path.to_owned(), listed));
        Ok(())
    }
}

/// Whether this is where JavaScript tools keep what they built from the user's own sources.
fn is_package_cache(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    (name == ".cache" || name.starts_with(".vite"))
        && dir.parent().is_some_and(|up| up.ends_with("node_modules"))
}
