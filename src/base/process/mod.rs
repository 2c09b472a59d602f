//! The one place that starts child processes. It owns their time limits and their cleanup.

mod background;
mod cancellation;
mod forward;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod os;
mod signals;

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::background::{Launch, ProcessGroup, browse, detach, someone_in};
pub use self::cancellation::{Cancellation, side_by_side};
pub use self::forward::ForwardedCall;
pub use self::os::link_program;
pub use self::signals::{catch_interrupts, interrupt, interrupted, resume, uninterrupted};
use super::diagnostics::LogLevel;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::{diagnostics, limits};

/// What git exports to its hooks. A test that inherited these would act on the user's repository.
pub const REPOSITORY_VARIABLES: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// A program's output, or its error message if it failed.
pub type ProgramReply<T> = Result<T, String>;

/// A builder for a short run of a program that we trust, such as git.
pub struct TrustedCommand(Command);

impl TrustedCommand {
    pub fn new(program: impl AsRef<OsStr>, dir: &Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(dir).stdin(Stdio::null());
        Self(command).without(REPOSITORY_VARIABLES)
    }

    fn tethered(argv: &[impl AsRef<OsStr>], input: Option<&Path>, dir: &Path) -> Result<Self> {
        let mut command = os::tethered(argv, input).doing(|| "could not set a program up")?;
        command.current_dir(dir);
        Ok(Self(command).without(REPOSITORY_VARIABLES))
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn input(mut self, text: impl AsRef<[u8]>) -> Result<Self> {
        let mut file = temporary_file()?;
        file.write_all(text.as_ref())
            .and_then(|()| file.rewind())
            .doing(|| "could not write a program's input")?;
        self.0.stdin(file);
        Ok(self)
    }

    /// Gives the program this process's standard input, so that it can tell whether there is a terminal to ask at.
    pub fn with_our_input(mut self) -> Self {
        self.0.stdin(Stdio::inherit());
        self
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        for name in names {
            self.0.env_remove(name);
        }
        self
    }

    /// Whether the program exists and exits 0.
    pub fn works(mut self) -> bool {
        self.0.output().is_ok_and(|output| output.status.success())
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let output = self.output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    /// Runs the program and returns its standard output, without trailing white space.
    pub fn text(self) -> Result<String> {
        self.bytes().map(|bytes| trimmed(&bytes))
    }

    /// Like [`TrustedCommand::text`], but exit code 1 means "no" and gives `None`.
    pub fn answer(mut self) -> Result<Option<String>> {
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(trimmed(&output.stdout))),
            Some(1) => Ok(None),
            _ => Err(self.failure(&output)),
        }
    }

    /// Runs a program whose failure is an expected outcome, such as a fetch from a remote that is down.
    pub fn reply(mut self) -> Result<ProgramReply<String>> {
        let output = self.output()?;
        Ok(match (output.status.success(), trimmed(&output.stderr)) {
            (true, _) => Ok(trimmed(&output.stdout)),
            (false, said) if said.is_empty() => Err(output.status.to_string()),
            (false, said) => Err(said),
        })
    }

    /// Like [`TrustedCommand::reply`], with a time limit. Standard error is mixed into the answer.
    pub fn reply_within(self, limit: Duration) -> Result<ProgramReply<String>> {
        let shown = self.shown();
        let FinishedProcess { ending, output, .. } =
            run_captured(self.0, &shown, limit.as_millis().try_into().unwrap_or(u64::MAX))?;
        Ok(match (ending, output.trim_end().to_owned()) {
            (ProcessEnd::Exited(0), answer) => Ok(answer),
            (ProcessEnd::Exited(_), said) if !said.is_empty() => Err(said),
            _ => Err(format!("`{shown}` {ending}")),
        })
    }

    /// Runs the program with `input`, and captures standard output and standard error separately.
    pub fn exchange(self, input: &str, limit_ms: u64) -> Result<ProcessOutput> {
        let (Self(mut command), stdout, stderr) = (self.input(input)?, temporary_file()?, temporary_file()?);
        let name = command.get_program().to_string_lossy().into_owned();
        let copy = |file: &File| file.try_clone().doing(|| format!("could not run `{name}`"));
        command.stdout(copy(&stdout)?).stderr(copy(&stderr)?);
        let ending = run_in_group(command, &name, limit_ms, &[&stdout, &stderr])?;
        Ok(ProcessOutput { ending, stdout: read_back(stdout)?, stderr: read_back(stderr)? })
    }

    fn output(&mut self) -> Result<Output> {
        diagnostics::note(LogLevel::Trace, "process", || self.shown());
        let output = self.0.output().doing(|| format!("could not start `{}`", self.shown()));
        interrupted().and(output)
    }

    fn failure(&self, output: &Output) -> Error {
        Error::new(format!("`{}` failed ({}): {}", self.shown(), output.status, trimmed(&output.stderr)))
    }

    fn shown(&self) -> String {
        let words = std::iter::once(self.0.get_program()).chain(self.0.get_args());
        words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
    }
}

fn trimmed(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ProcessEnd {
    Exited(i32),
    Killed,
    TimedOutAfterMs(u64),
}

impl ProcessEnd {
    pub fn passed(self) -> bool {
        self == Self::Exited(0)
    }
}

impl std::fmt::Display for ProcessEnd {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited {code}"),
            Self::Killed => f.write_str("was killed by a signal"),
            Self::TimedOutAfterMs(limit) => write!(f, "timed out after {limit} ms"),
        }
    }
}

/// The result of a command whose two output streams were captured together.
pub struct FinishedProcess {
    pub ending: ProcessEnd,
    /// Standard output and standard error, in the order they were written.
    pub output: String,
    pub took: Duration,
}

/// The result of a command whose two output streams were captured separately.
pub struct ProcessOutput {
    pub ending: ProcessEnd,
    pub stdout: String,
    pub stderr: String,
}

/// Finds a program by its path, or by its name on `PATH`. Relative entries of `PATH` are skipped, since they
/// would let the current folder supply the program.
pub fn find_program(name: &str) -> Option<PathBuf> {
    if name.contains(std::path::is_separator) {
        return std::path::absolute(name).ok().filter(|path| path.is_file());
    }
    let dirs = std::env::var_os("PATH")?;
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&dirs).map(|dir| dir.join(&file)).find(|path| path.is_absolute() && path.is_file())
}

/// Identifies this build of the program, for the key of a cache. Two builds of one version may give different results.
pub fn own_build() -> String {
    let built = std::env::current_exe().and_then(|program| program.metadata()?.modified()).ok();
    format!("{} {built:?}", env!("CARGO_PKG_VERSION"))
}

/// Runs a user's shell command in its own process group, none of which outlives this call or this
/// process, even if that is killed.
pub fn shell(
    script: &str,
    dir: &Path,
    env: &[(OsString, OsString)],
    limit_ms: u64,
) -> Result<FinishedProcess> {
    let TrustedCommand(mut command) =
        TrustedCommand::tethered(&[os::SHELL[0], os::SHELL[1], script], None, dir)?;
    command
        .envs(env.iter().filter(|(name, _)| !REPOSITORY_VARIABLES.iter().any(|each| name == each)).cloned());
    run_captured(command, script, limit_ms)
}

/// Gives the terminal to the user's editor, which is a shell command, until it ends.
pub fn edit(editor: &str, file: &Path, dir: &Path) -> Result<()> {
    let script = format!("{editor} \"$@\"");
    let TrustedCommand(mut command) =
        TrustedCommand::new("sh", dir).args(["-c", &script, editor]).args([file]);
    let status = command.stdin(Stdio::inherit()).status().doing(|| format!("could not start `{editor}`"))?;
    if status.success() {
        Ok(())
    } else {
        Err(Error::new(format!("the editor `{editor}` failed ({status})")))
    }
}

/// Creates a temporary file for a child's input or output. A pipe would not do, because it stays open as long
/// as any daemon that the child started holds it.
fn temporary_file() -> Result<File> {
    tempfile::tempfile().doing(|| format!("could not make a file in {}", std::env::temp_dir().display()))
}

fn read_back(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()
        .and_then(|()| file.read_to_end(&mut bytes))
        .doing(|| "could not read a program's output")?;
    // A byte that is not UTF-8 becomes `?`, since U+FFFD would make binary output three times as large.
    let mut text = String::with_capacity(bytes.len());
    text.extend(
        bytes
            .utf8_chunks()
            .flat_map(|chunk| [chunk.valid(), if chunk.invalid().is_empty() { "" } else { "?" }]),
    );
    Ok(text)
}

fn run_captured(mut command: Command, script: &str, limit_ms: u64) -> Result<FinishedProcess> {
    let (log, started) = (temporary_file()?, Instant::now());
    let copy = || log.try_clone().doing(|| format!("could not run `{script}`"));
    command.stdout(copy()?).stderr(copy()?);
    let ending = run_in_group(command, script, limit_ms, &[&log])?;
    Ok(FinishedProcess { ending, output: read_back(log)?, took: started.elapsed() })
}

const POLL: Duration = Duration::from_millis(20);
/// How long a command that is stopped has to clean up, as by removing its containers, before it is killed.
const GRACE: Duration = Duration::from_secs(5);

fn run_in_group(mut command: Command, script: &str, limit_ms: u64, outputs: &[&File]) -> Result<ProcessEnd> {
    catch_interrupts()?;
    let child = os::spawn_group(&mut command).doing(|| format!("could not run `{script}`"))?;
    wait_within_limits(child, script, limit_ms, outputs)
}

fn wait_within_limits(
    mut child: Child,
    script: &str,
    limit_ms: u64,
    outputs: &[&File],
) -> Result<ProcessEnd> {
    let failed = || format!("could not run `{script}`");
    // `Child::wait` closes standard input, which would kill a tethered child, so the pipe is taken out first.
    let (started, leader, tether) = (Instant::now(), child.id(), child.stdin.take());
    let (sender, exited) = mpsc::channel();
    std::thread::spawn(move || sender.send(Child::wait(&mut child)));

    let within_limit = || {
        let sizes = outputs.iter().map(|file| file.metadata().map_or(0, |found| found.len()));
        let checked = limits::OUTPUT.check(sizes.sum(), format_args!("what `{script}` printed"));
        checked.map_err(|error| error.hint("it was ended; have it print less, or send its logs to a file"))
    };
    let status: Option<std::io::Result<ExitStatus>> = loop {
        match exited.recv_timeout(POLL) {
            Ok(status) => break Some(status),
            Err(RecvTimeoutError::Timeout)
                if interrupted().and_then(|()| within_limit()).is_ok()
                    && started.elapsed() < Duration::from_millis(limit_ms) => {}
            Err(_) => break None,
        }
    };
    let not_ended = || format!("could not end the processes of `{script}`");
    if status.is_none() {
        os::ask_group_to_end(leader, tether, signals::received(), GRACE).doing(not_ended)?;
    }
    os::kill_group(leader).doing(not_ended)?;
    interrupted()?;
    within_limit()?;
    let ending = match status.transpose().doing(failed)? {
        Some(status) => status.code().map_or(ProcessEnd::Killed, ProcessEnd::Exited),
        None => ProcessEnd::TimedOutAfterMs(limit_ms),
    };
    diagnostics::note(LogLevel::Debug, "process", || format!("`{script}` {ending}"));
    Ok(ending)
}

/// Does blocking work on a thread, so that Ctrl-C need not wait for it.
pub fn interruptibly<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (sender, done) = mpsc::channel();
    std::thread::spawn(move || sender.send(work()).is_ok());
    loop {
        match done.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => interrupted()?,
            result => return result.doing(|| "a thread ended without a result"),
        }
    }
}
