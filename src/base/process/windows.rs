//! Process groups and signals on Windows.

use std::ffi::OsStr;
use std::io;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::Duration;

pub const SHELL: [&str; 2] = ["cmd", "/C"];
pub const ENDING_SIGNALS: &[i32] = signal_hook::consts::TERM_SIGNALS;

pub fn spawn_group(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// Runs the command to its end, because Windows cannot replace a process.
pub fn replace_this_process(command: &mut Command) -> io::Result<i32> {
    command.status().map(exit_code)
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// Makes `link` another name under which `program` can be started. A symbolic link would need a privilege,
/// and a hard link cannot lead to another drive.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    std::fs::hard_link(program, link).or_else(|_| std::fs::copy(program, link).map(drop))
}

pub fn kill_group(leader: u32) -> io::Result<()> {
    Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output().map(drop)
}

/// Does nothing, because Ctrl-C reaches every process of the console, and there is no gentler way than
/// [`kill_group`] to end one.
pub fn ask_group_to_end(_: u32, _: Option<ChildStdin>, _: Option<i32>, _: Duration) -> io::Result<()> {
    Ok(())
}

/// Builds a plain command: on Windows, nothing ends the child when this process is killed.
pub fn tethered(argv: &[impl AsRef<OsStr>], input: Option<&Path>) -> io::Result<Command> {
    let (program, args) = argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    match args {
        // The shell does not undo the usual escaping of quotes. With `/S` it takes off the outer pair, and no other.
        [_, script] if program.as_ref() == SHELL[0] => {
            command.raw_arg(format!("/S /C \"{}\"", script.as_ref().display()))
        }
        _ => command.args(args),
    };
    command.stdin(input.map(std::fs::File::open).transpose()?.map_or(Stdio::null(), Stdio::from));
    Ok(command)
}

pub fn start_time(_: u32) -> Option<String> {
    None
}
