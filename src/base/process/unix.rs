//! Process groups and signals on Unix.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub const SHELL: [&str; 2] = ["/bin/sh", "-c"];
pub const ENDING_SIGNALS: &[i32] = &[SIGINT, SIGTERM, SIGHUP];

pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.process_group(0).spawn()
}

pub fn replace_this_process(command: &mut Command) -> io::Result<i32> {
    Err(command.exec())
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}

/// Makes `link` another name under which `program` can be started.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(program, link)
}

pub fn kill_group(leader: u32) -> io::Result<()> {
    signal_group(leader, Signal::KILL)
}

/// Sends a group the signal that this process received, or else SIGTERM, and waits for it to end. Runners such
/// as pytest clean up on SIGINT alone, so Ctrl-C must reach them as what it is.
pub fn ask_group_to_end(
    leader: u32,
    tether: Option<ChildStdin>,
    received: Option<i32>,
    grace: Duration,
) -> io::Result<()> {
    // The shell of `tethered` would keep the group from ever being empty, so one outside it takes over. A line
    // releases either of them, unless it has gone already.
    let mut command = Command::new(SHELL[0]);
    command.args([SHELL[1], r#"read -r _ || kill -s KILL -- "-$0""#, &leader.to_string()]);
    let mut guard = spawn_group(command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()))?;
    let release = |pipe: Option<ChildStdin>| pipe.map(|mut pipe| pipe.write_all(b"\n"));
    release(tether);
    signal_group(leader, received.and_then(Signal::from_named_raw).unwrap_or(Signal::TERM))?;
    let started = Instant::now();
    while test_kill_process_group(pid(leader)?).is_ok() && started.elapsed() < grace {
        std::thread::sleep(super::POLL);
    }
    release(guard.stdin.take());
    guard.wait().map(drop)
}

fn pid(id: u32) -> io::Result<Pid> {
    Ok(id.try_into().ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?)
}

fn signal_group(leader: u32, signal: Signal) -> io::Result<()> {
    match kill_process_group(pid(leader)?, signal) {
        // These errors mean that the group is empty or, on macOS, holds only zombies.
        Ok(()) | Err(Errno::SRCH | Errno::PERM) => Ok(()),
        Err(errno) => Err(errno.into()),
    }
}

/// Builds a command whose whole process group ends when this process does, even by SIGKILL: a shell in that
/// group waits for our end of a pipe to close.
pub fn tethered(argv: &[impl AsRef<OsStr>], input: Option<&Path>) -> io::Result<Command> {
    const SCRIPT: &str =
        r#"exec 3<&0 <"$1"; shift; ( (read -r _ <&3 || kill -s KILL 0) & ) >/dev/null 2>&1; exec "$@" 3<&-"#;
    let mut command = Command::new(SHELL[0]);
    command.args([SHELL[1], SCRIPT, "sh"]).arg(input.unwrap_or(Path::new("/dev/null"))).args(argv);
    command.stdin(Stdio::piped());
    Ok(command)
}

#[cfg(target_os = "linux")]
pub fn start_time(pid: u32) -> Option<String> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    // The start time is the 22nd field. Counting starts after the second, the program's name, which may
    // contain spaces.
    Some(format!("{}/{}", boot.trim(), stat.rsplit_once(')')?.1.split_whitespace().nth(19)?))
}

#[cfg(not(target_os = "linux"))]
pub fn start_time(pid: u32) -> Option<String> {
    let ps = super::TrustedCommand::new("ps", Path::new("/")).env("LC_ALL", "C").env("TZ", "UTC");
    ps.args(["-o", "lstart=", "-p", &pid.to_string()]).text().ok()
}
