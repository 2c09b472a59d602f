//! This program as a shim: started under the name of a runner, it adjusts the call and passes it on.

use std::env::{self, consts::EXE_SUFFIX};
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::adapters::RUNNERS;
use super::setup::{is_private_folder, quotable, users_paths};
use super::tree;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::process::{self, ForwardedCall};

/// Counts the shims that have started one another.
pub const DEPTH: &str = "CADENCE_SHIM_DEPTH";

/// One name under which this program stands in a run's `bin` folder.
pub struct Shim {
    pub name: &'static str,
    pub kind: ShimKind,
    /// Handles a call during the run, and returns its exit code.
    pub handle: fn(ShimCall) -> Result<i32>,
}

#[derive(PartialEq)]
pub enum ShimKind {
    /// It comes before the program of the same name on `PATH`.
    Program,
    /// A build tool is told to start each test binary through it, as `NAME BINARY ARGS...`.
    Wrapper,
}

/// A call that reached a shim during its own run, and not from inside a test.
pub struct ShimCall {
    pub name: &'static str,
    /// The run's private folder.
    pub home: PathBuf,
    /// The same call, made to the real program or to the test binary.
    pub real: ForwardedCall,
}

impl Shim {
    pub const fn program(name: &'static str, handle: fn(ShimCall) -> Result<i32>) -> Self {
        Self { name, kind: ShimKind::Program, handle }
    }

    pub const fn wrapper(name: &'static str, handle: fn(ShimCall) -> Result<i32>) -> Self {
        Self { name, kind: ShimKind::Wrapper, handle }
    }

    pub fn path_in(&self, home: &Path) -> PathBuf {
        home.join("bin").join(format!("{}{EXE_SUFFIX}", self.name))
    }

    fn run(&self, started_as: &str, mut args: Vec<OsString>) -> Result<i32> {
        let mut real = match self.kind {
            ShimKind::Wrapper if args.is_empty() => return Err(Error::new("no test binary was given")),
            ShimKind::Wrapper => ForwardedCall::new(args.remove(0).into(), args),
            ShimKind::Program => {
                ForwardedCall::new(find_real(self.name).ok_or_else(|| Error::new("not found"))?, args)
            }
        };
        // A version manager's own shim may search `PATH` and find this one again.
        const MOST_DEPTH: u32 = 8;
        let depth = env::var(DEPTH).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0) + 1;
        real.set(DEPTH, depth.to_string());
        if depth >= MOST_DEPTH {
            real.set("PATH", env::join_paths(users_paths("PATH")).doing(|| "cannot shorten PATH")?);
        }

        let has_a_folder = started_as.contains(std::path::is_separator);
        let own_path = process::find_program(if has_a_folder { started_as } else { self.name });
        let home = own_path.as_deref().and_then(|path| path.ancestors().nth(2));
        match home.filter(|home| is_private_folder(home)) {
            Some(home) if self.kind == ShimKind::Wrapper || is_current(home) => {
                (self.handle)(ShimCall { name: self.name, home: home.to_owned(), real })
            }
            _ => real.hand_over(),
        }
    }
}

impl ShimCall {
    /// Whether a process belongs to this run, and was not started by one of its tests.
    pub fn is_current(&self) -> bool {
        is_current(&self.home)
    }

    /// Keeps the runners that the tests themselves start from being recorded.
    pub fn claim(&mut self) {
        self.real.set("CADENCE_RUN", "nested");
    }

    /// Puts our options back before the user's, if the test command has replaced the variable.
    pub fn restore_options(&mut self, name: &'static str, ours: &str) {
        let theirs = env::var_os(name).unwrap_or_default();
        if !theirs.to_string_lossy().contains(&quotable(&self.home)) {
            self.real.set(name, OsString::from_iter([ours.into(), " ".into(), theirs]));
        }
    }

    /// Returns a list of wanted tests, which exists only while some are to run alone.
    pub fn selection(&self, name: &str) -> Result<Option<String>> {
        tree::read(&self.home.join("only").join(name))
    }

    /// Makes a folder for this call's logs, in one that the private folder has.
    pub fn new_folder(&self, parent: impl AsRef<Path>, prefix: &str) -> Result<PathBuf> {
        let made = tempfile::Builder::new().prefix(prefix).tempdir_in(self.home.join(parent));
        Ok(made.doing(|| format!("cannot make a folder in {}", self.home.display()))?.keep())
    }
}

fn is_current(home: &Path) -> bool {
    env::var_os("CADENCE_RUN").as_deref() == home.file_name()
}

pub fn all() -> impl Iterator<Item = &'static Shim> {
    RUNNERS.iter().flat_map(|runner| runner.shims())
}

/// Finds a program on the user's own `PATH`.
pub fn find_real(name: &str) -> Option<PathBuf> {
    which::which_in(name, env::join_paths(users_paths("PATH")).ok(), ".").ok()
}

/// The file of this program. It is asked for at the start, since Linux gives a useless answer once an upgrade
/// has replaced the file.
pub static OWN_FILE: LazyLock<io::Result<PathBuf>> = LazyLock::new(|| {
    let file = env::current_exe()?;
    // A unit test is a program of its own, one folder below the one that `cargo test` builds beside it.
    Ok(if cfg!(test) { file.with_file_name(format!("../git-cadence{EXE_SUFFIX}")) } else { file })
});

/// If this process was started as a shim, does that job and returns the exit code.
pub fn run_if_started_as_one() -> Option<Result<i32>> {
    LazyLock::force(&OWN_FILE);
    let mut args = env::args_os();
    let started_as = args.next()?.into_string().ok()?;
    let name = Path::new(&started_as).file_stem()?;
    let shim = all().find(|shim| name.eq_ignore_ascii_case(shim.name))?;
    Some(shim.run(&started_as, args.collect()).doing(|| shim.name))
}

pub fn create(path: &Path) -> Result<File> {
    File::options().create(true).append(true).open(path).doing(|| format!("cannot write {}", path.display()))
}

pub fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text).doing(|| format!("cannot write {}", path.display()))
}

/// The folder that the shim was started in, spelt as [`tree::RunFolder::root`] is.
pub fn current_folder() -> Result<PathBuf> {
    env::current_dir().and_then(|dir| dir.canonicalize()).doing(|| "cannot find the current folder")
}

/// Returns those of `texts` that a test binary holds.
pub fn texts_in<'a>(binary: &Path, texts: &[&'a str]) -> Result<Vec<&'a str>> {
    let failed = || format!("cannot read {}", binary.display());
    let (searcher, mut found) = (aho_corasick::AhoCorasick::new(texts).doing(failed)?, Vec::new());
    for hit in searcher.stream_find_iter(File::open(binary).doing(failed)?) {
        let text = texts[hit.doing(failed)?.pattern()];
        found.extend((!found.contains(&text)).then_some(text));
        if found.len() == texts.len() {
            break;
        }
    }
    Ok(found)
}
