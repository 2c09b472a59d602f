//! Processes that run in the background, or that outlive this one.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;

use serde::{Deserialize, Serialize};

use super::{ProcessEnd, TrustedCommand, catch_interrupts, os, wait_within_limits};
use crate::base::error::{ErrorContext, Result};
use crate::base::files::Lock;

/// A process group that we started. The leader's start time is stored too, because process ids are reused.
#[derive(Clone, Serialize, Deserialize)]
pub struct ProcessGroup {
    pub pid: u32,
    since: Option<String>,
}

impl ProcessGroup {
    fn of(pid: u32) -> Self {
        Self { pid, since: os::start_time(pid) }
    }

    /// Kills the group, unless its id now belongs to another process.
    pub fn end_group(&self) -> Result<()> {
        if self.since.is_none() || self.since != os::start_time(self.pid) {
            return Ok(());
        }
        os::kill_group(self.pid).doing(|| format!("could not end the process {}", self.pid))
    }
}

/// A program to run in the background, with its input, log file and time limit.
pub struct Launch<'a> {
    pub argv: &'a [String],
    pub dir: &'a Path,
    pub env: &'a [(&'a str, String)],
    pub input: &'a Path,
    pub log: &'a Path,
    pub limit_ms: u64,
}

impl Launch<'_> {
    /// Starts the program, and calls `ended` once every process of its group has gone.
    pub fn start(self, ended: impl FnOnce(Result<ProcessEnd>) + Send + 'static) -> Result<ProcessGroup> {
        let name = self.argv.first().cloned().unwrap_or_default();
        let failed = || format!("could not run `{name}`");
        let (TrustedCommand(mut command), log) =
            (TrustedCommand::tethered(self.argv, Some(self.input), self.dir)?, create(self.log)?);
        command.envs(self.env.iter().cloned());
        command.stdout(log.try_clone().doing(failed)?).stderr(log.try_clone().doing(failed)?);
        catch_interrupts()?;
        let child = os::spawn_group(&mut command).doing(failed)?;
        let (started, limit_ms) = (ProcessGroup::of(child.id()), self.limit_ms);
        std::thread::spawn(move || ended(wait_within_limits(child, &name, limit_ms, &[&log])));
        Ok(started)
    }
}

fn create(log: &Path) -> Result<File> {
    File::create(log).doing(|| format!("could not write {}", log.display()))
}

/// Opens an address in the user's browser, and does not wait for it.
pub fn browse(url: &str, dir: &Path) -> Result<()> {
    let usual = cfg_select! { target_os = "macos" => "open", windows => "explorer", _ => "xdg-open" };
    let program = std::env::var("BROWSER").ok().filter(|name| !name.is_empty()).unwrap_or(usual.into());
    let TrustedCommand(mut command) = TrustedCommand::new(&program, dir).args([url]);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child =
        os::spawn_group(&mut command).doing(|| format!("could not open a browser with `{program}`"))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

/// Starts this program again as a detached process. The child inherits the lock, so it is never free in
/// between.
pub fn detach(words: &[&str], dir: &Path, lock: Lock, log: &Path) -> Result<ProcessGroup> {
    let failed = || "could not start a process in the background";
    let TrustedCommand(mut command) =
        TrustedCommand::new(std::env::current_exe().doing(failed)?, dir).args(words);
    let log = create(log)?;
    command.stdin(File::from(lock)).stdout(log.try_clone().doing(failed)?).stderr(log);
    Ok(ProcessGroup::of(os::spawn_group(&mut command).doing(failed)?.id()))
}

/// Finds a process whose current folder is within `dir`. On systems other than Linux it finds none.
pub fn someone_in(dir: &Path) -> Option<u32> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let processes = std::fs::read_dir("/proc").ok()?;
    processes.flatten().find_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        entry.path().join("cwd").read_link().ok()?.starts_with(dir).then_some(pid)
    })
}
