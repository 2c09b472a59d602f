//! Processes that run beside this one, or after it.

use std::fs::File;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use super::{ProcessEnd, TrustedCommand, catch_interrupts, os, watch};
use crate::base::error::{ErrorContext, Result};
use crate::base::files::Lock;

static TETHERS: AtomicBool = AtomicBool::new(false);

/// From here on, shell commands end with this process, however it ends.
pub fn tether_children() {
    TETHERS.store(true, Ordering::Relaxed);
}

pub(super) fn tethers_children() -> bool {
    TETHERS.load(Ordering::Relaxed)
}

/// The leader of a process group that we started. Ids are reused, so its start time goes with it.
#[derive(Clone, Serialize, Deserialize)]
pub struct ProcessGroup {
    pub pid: u32,
    since: Option<String>,
}

impl ProcessGroup {
    fn of(pid: u32) -> Self {
        Self { pid, since: os::start_time(pid) }
    }

    /// Does nothing unless the id still belongs to the same process.
    pub fn end_group(&self) -> Result<()> {
        match self.since.is_some() && self.since == os::start_time(self.pid) {
            true => os::kill_group(self.pid).doing(|| format!("could not end the process {}", self.pid)),
            false => Ok(()),
        }
    }
}

/// A program that works while this process does something else.
pub struct Launch<'a> {
    pub argv: &'a [String],
    pub dir: &'a Path,
    pub env: &'a [(&'a str, String)],
    pub input: &'a Path,
    pub log: &'a Path,
    pub limit_ms: u64,
}

impl Launch<'_> {
    /// `ended` is called once nothing of its process group is left.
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
        std::thread::spawn(move || ended(watch(child, &name, limit_ms, &[&log])));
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

/// Starts this program again, to go on alone. It inherits the lock, which so is never free in between.
pub fn detach(words: &[&str], dir: &Path, lock: Lock, log: &Path) -> Result<ProcessGroup> {
    let failed = || "could not start a process in the background";
    let TrustedCommand(mut command) =
        TrustedCommand::new(std::env::current_exe().doing(failed)?, dir).args(words);
    let log = create(log)?;
    command.stdin(File::from(lock)).stdout(log.try_clone().doing(failed)?).stderr(log);
    Ok(ProcessGroup::of(os::spawn_group(&mut command).doing(failed)?.id()))
}

/// The id of a process whose current folder is within `dir`. Only Linux tells.
pub fn someone_in(dir: &Path) -> Option<u32> {
    let processes = cfg!(target_os = "linux").then(|| std::fs::read_dir("/proc").ok())??;
    processes.flatten().find_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        entry.path().join("cwd").read_link().ok()?.starts_with(dir).then_some(pid)
    })
}
