//! The folder that the tests ran in, and paths as seen from it.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use super::classes::ClassCache;
use crate::base::error::{ErrorContext, Result};
use crate::base::limits;
use crate::model::ecosystem;

/// The folder that a command ran in.
#[derive(Debug)]
pub struct RunFolder {
    /// Its path with symbolic links resolved, since most runners report real paths.
    pub root: PathBuf,
    pub classes: ClassCache,
}

impl RunFolder {
    pub fn new(dir: &Path) -> Result<Self> {
        Ok(Self {
            root: dir.canonicalize().doing(|| format!("cannot open {}", dir.display()))?,
            classes: ClassCache::default(),
        })
    }

    /// Makes a path relative to the folder. One that is outside stays absolute, so that it equals no
    /// test's file.
    pub fn relative(&self, path: impl AsRef<Path>) -> String {
        let path = self.root.join(path);
        let path = path.canonicalize().unwrap_or_else(|_| normalize(&path));
        let text = path.strip_prefix(&self.root).unwrap_or(&path).to_string_lossy();
        text.replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// The full path of a project's file, spelt as a runner sees it.
    pub fn absolute(&self, file: &str) -> String {
        self.root.join(self.relative(file)).to_string_lossy().into_owned()
    }

    /// Every file that could be the project's own source.
    pub fn sources(&self) -> Result<Vec<String>> {
        let is_foreign = |dir: &Path| dir.join("CACHEDIR.TAG").exists() || dir.join("pyvenv.cfg").exists();
        let files = walk(&self.root, usize::MAX, &is_foreign)?;
        Ok(files.iter().map(|file| self.relative(file)).collect())
    }
}

fn normalize(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut clean, part| {
        if part != Component::ParentDir || !clean.pop() {
            clean.push(part);
        }
        clean
    })
}

/// The folder of a relative file; empty at the top.
pub fn folder(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn is_below(file: &str, top: &str) -> bool {
    Path::new(file).starts_with(top)
}

fn is_absent(error: &io::Error) -> bool {
    // A name from a runner's output may be invalid as a path, which also means that there is no such
    // file.
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::InvalidInput | io::ErrorKind::NotADirectory
    )
}

/// A file's text, or `None` if there is no such file. Invalid UTF-8 is replaced, because tests can print
/// any bytes.
pub fn read(path: &Path) -> Result<Option<String>> {
    match path.metadata() {
        Err(error) if is_absent(&error) => Ok(None),
        _ => limits::TEST_REPORT.read_lossy(path),
    }
}

/// A folder's entries in order of name; none where there is no such folder.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(dir) {
        Err(error) if is_absent(&error) => return Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
    };
    let mut paths: Vec<_> = entries.doing(|| format!("cannot list {}", dir.display()))?;
    paths.sort();
    Ok(paths)
}

/// The files at most `depth` levels down. Links to folders are not followed, as they can loop.
pub fn walk(dir: &Path, depth: usize, skip: &dyn Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in list(dir)? {
        if path.is_file() {
            files.push(path);
        } else if depth > 1 && !(path.is_symlink() || is_never_source(&path) || skip(&path)) {
            files.extend(walk(&path, depth - 1, skip)?);
        }
    }
    Ok(files)
}

fn is_never_source(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    name == ".git" || ecosystem::is_installed_package(&name)
}
