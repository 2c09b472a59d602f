//! File helpers. Errors name the path, and writes replace a file atomically.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::json::{self, JsonLayout};
use crate::base::{fault, file_names, folders, limits, process};

const TEMPORARY_PREFIX: &str = ".cadence-";

/// Turns "no such file" into `None`.
pub fn optional<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some).doing(|| format!("could not read {}", path.display())),
    }
}

pub fn read(path: &Path) -> Result<Option<String>> {
    limits::OTHER_FILE.read(path)
}

/// Returns the place of a project's file, unless a link leads from there out of the repository. What is read may be
/// shown to an agent, stored or published, and anybody who can open a pull request can add a link.
pub fn in_repository(root: &Path, path: &str) -> Result<PathBuf> {
    let place = file_names::below(root, path);
    // Resolving a path takes a system call for each folder from the top of the disk, and few paths hold a link.
    let is_plain = |part: &Path| {
        let is_no_link = |about: Option<fs::Metadata>| about.is_none_or(|about| !about.is_symlink());
        optional(part.symlink_metadata(), part).is_ok_and(is_no_link)
    };
    if Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        && place.ancestors().take_while(|part| *part != root).all(is_plain)
    {
        return Ok(place);
    }
    let Some(real) = place.ancestors().find_map(|each| each.canonicalize().ok()) else { return Ok(place) };
    let is_below =
        |top: &Path| real.starts_with(top) || top.canonicalize().is_ok_and(|top| real.starts_with(top));
    if !root.exists()
        || is_below(root)
        || root.ancestors().find(|dir| dir.join(".git").exists()).is_some_and(is_below)
    {
        return Ok(place);
    }
    Err(Error::new(format!("{} leads out of the repository, to {}", place.display(), real.display()))
        .hint("put a copy in the link's place, or remove the link"))
}

/// Lists the names in a folder, sorted. A missing folder counts as empty.
pub fn names(dir: &Path) -> Result<Vec<String>> {
    let listed = fs::read_dir(dir).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    });
    let mut names: Vec<String> = optional(listed, dir)?.unwrap_or_default();
    names.sort();
    Ok(names)
}

/// Writes by an atomic rename, keeping the file's permissions and any link that leads to it.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    write_bytes(path, content.as_ref())
}

fn write_bytes(path: &Path, content: &[u8]) -> Result<()> {
    let target = optional(path.canonicalize(), path)?.unwrap_or_else(|| path.to_owned());
    let replace = || -> io::Result<()> {
        let mut file = temporary_file_beside(&target)?;
        // The lock tells this file from one that a killed process left.
        file.as_file().lock()?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(content)?;
        file.as_file().sync_all()?;
        fault::point();
        file.persist(&target)?;
        fault::point();
        Ok(())
    };
    process::uninterrupted(replace)?.doing(|| format!("could not write {}", path.display()))
}

/// Creates a temporary file next to `path`. It is opened with `File` so that a new file gets the user's
/// umask, not the private mode of a temporary file.
fn temporary_file_beside(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(create_parent(path)?, |path| File::create_new(path))
}

/// Deletes the temporary files that a killed [`write`] left beside `path`. An empty one may belong to a write
/// that has only just begun, and stays.
pub fn remove_abandoned_beside(path: &Path) -> Result<()> {
    let Some(dir) = path.parent() else { return Ok(()) };
    for name in names(dir)? {
        let is_temporary =
            |random: &str| random.len() == 6 && random.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let file = dir.join(&name);
        if name.strip_prefix(TEMPORARY_PREFIX).is_some_and(is_temporary)
            && file.symlink_metadata().is_ok_and(|about| about.is_file() && about.len() > 0)
            && !Lock::is_held(&file)?
        {
            optional(fs::remove_file(&file), &file)?;
        }
    }
    Ok(())
}

/// Appends in one write, so that parallel writers do not interleave.
pub fn append(path: &Path, content: &str) -> Result<()> {
    create_parent(path)
        .and_then(|_| File::options().create(true).append(true).open(path))
        .and_then(|mut file| file.write_all(content.as_bytes()))
        .doing(|| format!("could not append to {}", path.display()))
}

pub fn delete(path: &Path) -> Result<()> {
    fault::point();
    fs::remove_file(path).doing(|| format!("could not remove {}", path.display()))
}

/// Deletes a file, and its folder if that leaves it empty.
pub fn remove(path: &Path) -> Result<()> {
    delete(path)?;
    match path.parent() {
        Some(dir) if names(dir)?.is_empty() => {
            fs::remove_dir(dir).doing(|| format!("could not remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Creates a temporary folder that other users cannot read, since it may get copies of private files.
pub fn temporary_dir() -> Result<tempfile::TempDir> {
    let made = tempfile::Builder::new().prefix("cadence-").tempdir();
    let made = made.and_then(|dir| folders::make_private(dir.path()).map(|_| dir));
    made.doing(|| format!("could not make a folder in {}", std::env::temp_dir().display()))
}

fn create_parent(path: &Path) -> io::Result<&Path> {
    let dir = path.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(dir).map(|()| dir)
}

/// An operating-system lock. It ends with the process, so a kill leaves nothing stale.
pub struct Lock {
    _held: File,
}

impl Lock {
    pub fn acquire(path: &Path) -> Result<Self> {
        Self::take(path, File::lock)
    }

    /// Takes a shared lock, which blocks no other sharer and lets [`Lock::is_shared`] see that work is under
    /// way.
    pub fn share(path: &Path) -> Result<Self> {
        Self::take(path, File::lock_shared)
    }

    /// Like [`Lock::acquire`], but returns `None` where that would wait.
    pub fn acquire_if_free(path: &Path) -> Result<Option<Self>> {
        let failed = || format!("could not lock {}", path.display());
        let file = File::options().create(true).append(true).open(path).doing(failed)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _held: file })),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(error)) => Err(error).doing(failed),
        }
    }

    fn take(path: &Path, lock: fn(&File) -> io::Result<()>) -> Result<Self> {
        create_parent(path)
            .and_then(|_| File::options().create(true).read(true).append(true).open(path))
            .and_then(|file| lock(&file).map(|()| Self { _held: file }))
            .doing(|| format!("could not lock {}", path.display()))
    }

    pub fn is_held(path: &Path) -> Result<bool> {
        Self::blocks(path, File::try_lock_shared)
    }

    pub fn is_shared(path: &Path) -> Result<bool> {
        Self::blocks(path, File::try_lock)
    }

    fn blocks(path: &Path, attempt: fn(&File) -> Result<(), fs::TryLockError>) -> Result<bool> {
        match optional(File::open(path), path)?.map(|file| attempt(&file)) {
            None | Some(Ok(())) => Ok(false),
            Some(Err(fs::TryLockError::WouldBlock)) => Ok(true),
            Some(Err(error)) => Err(error).doing(|| format!("could not test {}", path.display())),
        }
    }
}

impl From<Lock> for File {
    fn from(lock: Lock) -> Self {
        lock._held
    }
}

/// Reads one of this tool's own JSON files, if it exists.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parse = |text: String| from_json(&text).doing(|| format!("{} is damaged", path.display()));
    read(path)?.map(parse).transpose()
}

pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, json(value)?)
}

pub fn remove_folder(dir: &Path) -> Result<()> {
    folders::remove(dir).doing(|| format!("could not remove {}", dir.display()))
}

/// Encodes JSON in the style of every stored file: a two-space indent and a final newline.
pub fn json(value: &impl Serialize) -> Result<String> {
    Ok(json::to_string(value, JsonLayout::indented()).doing(|| "could not encode JSON")? + "\n")
}

/// Encodes JSON for a user's file, with the indent and line ends of its previous text, `before`.
pub fn json_like(value: &impl Serialize, before: &str) -> Result<String> {
    let indent = before.lines().nth(1).map(|line| &line[..line.len() - line.trim_start().len()]);
    let indent = indent.filter(|indent| !indent.is_empty()).unwrap_or("  ");
    let end = if before.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |line: &str| {
        let content = line.trim_start();
        format!("{}{content}{end}", indent.repeat((line.len() - content.len()) / 2))
    };
    Ok(json(value)?.lines().map(line).collect())
}

/// Parses JSON, ignoring the byte-order mark that some editors add and JSON does not allow. Half of an emoji
/// becomes U+FFFD.
pub fn from_json<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    // Stored blobs are parsed as bytes, and a second kind of reader would double each type's code.
    serde_json::from_slice(json::without_lone_surrogates(text.trim_start_matches('\u{feff}')).as_bytes())
}

/// Returns the value cached at `path` if it was stored under `key`; otherwise computes and caches it.
pub fn cached<T: Serialize + DeserializeOwned>(
    path: &Path,
    key: &str,
    compute: impl FnOnce() -> Result<T>,
) -> Result<T> {
    if let Some(bytes) = read_cache(path)
        && let Ok((cached_key, value)) = serde_json::from_slice::<(String, T)>(&bytes)
        && cached_key == key
    {
        return Ok(value);
    }
    let value = compute()?;
    write_cache(
        path,
        json::to_string(&(key, &value), JsonLayout::OneLine).doing(|| "could not encode JSON")?,
    );
    Ok(value)
}

/// Reads a cache file. One that cannot be read counts as missing.
pub fn read_cache(path: &Path) -> Option<Vec<u8>> {
    limits::OTHER_FILE.read_raw(path).ok().flatten()
}

/// Writes a cache file without flushing it, and ignores any failure. A cache that is missing, or that a
/// crash cut short, gives the same answers, only slower.
pub fn write_cache(path: &Path, content: impl AsRef<[u8]>) {
    fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
        let mut file = temporary_file_beside(path)?;
        file.write_all(content)?;
        Ok(file.persist(path).map(drop)?)
    }
    replace(path, content.as_ref()).ok();
}

/// Fails if this process may not write. Call it before every change to the store, the loop state, the
/// project's files or the git hooks.
pub fn refuse_if_read_only() -> Result<()> {
    if crate::base::worker::started_this_process() {
        return Err(Error::new("a job's worker runs this, so nothing is written")
            .hint("change the task's files and end; the job checks and records the work"));
    }
    match std::env::var_os("CADENCE_READ_ONLY") {
        Some(value) if !value.is_empty() => {
            Err(Error::new("CADENCE_READ_ONLY is set, so nothing is written")
                .hint("unset it to make changes"))
        }
        _ => Ok(()),
    }
}

/// Removes `.` and, where possible, `..` from a path, without following links.
pub fn normalised(path: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match (part, whole.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_) | Component::RootDir)) => drop(whole.pop()),
            _ => whole.push(part),
        }
    }
    whole
}

/// Returns `path` relative to `root`, with `/` between its segments, or `None` if it is not below `root`.
pub fn relative(path: &Path, root: &Path) -> Option<String> {
    Some(Vec::from_iter(path.strip_prefix(root).ok()?.iter().map(|each| each.to_string_lossy())).join("/"))
}
