//! Starts the program that a shim stands in for, with this process's variables, streams and process group.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::Command;

use super::os;
use crate::base::error::{ErrorContext, Result};

/// A call that is passed on to another program, after its arguments and variables have been adjusted.
/// Every way to run it returns the exit code as a shell would report it.
#[derive(Clone)]
pub struct ForwardedCall {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    env: Vec<(&'static str, OsString)>,
}

impl ForwardedCall {
    pub fn new(program: PathBuf, args: Vec<OsString>) -> Self {
        Self { program, args, env: Vec::new() }
    }

    pub fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.env.push((name, value.into()));
    }

    /// The arguments, for matching against options. One that is not UTF-8 reads as an ordinary word.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.args.iter().map(|arg| arg.to_str().unwrap_or("?"))
    }

    /// Whether an argument starts with one of `options`, so that `--filter=x` counts as `--filter`.
    pub fn has_option(&self, options: &[&str]) -> bool {
        self.words().any(|word| options.iter().any(|option| word.starts_with(option)))
    }

    pub fn insert(&mut self, at: usize, args: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.args.splice(at..at, args.into_iter().map(|arg| arg.as_ref().to_owned()));
    }

    pub fn append(&mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.insert(self.args.len(), args);
    }

    /// Has the program take this process's place, where the system can do that.
    pub fn hand_over(self) -> Result<i32> {
        os::replace_this_process(&mut self.command()).doing(|| self.failed())
    }

    pub fn run(&self) -> Result<i32> {
        self.command().status().map(os::exit_code).doing(|| self.failed())
    }

    /// Runs the program with both its output streams sent to `log` alone.
    pub fn run_into(&self, log: File) -> Result<i32> {
        let status = log.try_clone().and_then(|copy| self.command().stdout(log).stderr(copy).status());
        status.map(os::exit_code).doing(|| self.failed())
    }

    /// Runs the program, and passes each of its output streams on as well as adding it to `log`.
    pub fn run_copying(&self, log: &File) -> Result<i32> {
        let run = || {
            let ((stdout, to_stdout), (stderr, to_stderr)) = (io::pipe()?, io::pipe()?);
            let mut child = self.command().stdout(to_stdout).stderr(to_stderr).spawn()?;
            let (mut out, mut err) = (Ok(()), Ok(()));
            std::thread::scope(|scope| {
                scope.spawn(|| err = copy_lines(stderr, log, |line| io::stderr().write_all(line)));
                out = copy_lines(stdout, log, |line| io::stdout().write_all(line));
            });
            out.and(err).and(child.wait())
        };
        run().map(os::exit_code).doing(|| self.failed())
    }

    /// Runs the program with both its output streams added to `log`, and prints what `shown` makes of each line.
    pub fn run_filtered(&self, log: &File, shown: impl Fn(&[u8]) -> Vec<u8>) -> Result<i32> {
        let run = || {
            let (output, to_output) = io::pipe()?;
            let mut child = self.command().stdout(to_output.try_clone()?).stderr(to_output).spawn()?;
            copy_lines(output, log, |line| io::stdout().write_all(&shown(line))).and(child.wait())
        };
        run().map(os::exit_code).doing(|| self.failed())
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).envs(self.env.iter().cloned());
        command
    }

    fn failed(&self) -> String {
        format!("could not run {}", self.program.display())
    }
}

/// Each line reaches the log at once, because a time limit may end this process at any moment.
fn copy_lines(from: impl Read, mut log: &File, show: impl Fn(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let (mut from, mut line) = (BufReader::new(from), Vec::new());
    while from.read_until(b'\n', &mut line)? > 0 {
        log.write_all(&line)?;
        show(&line)?;
        line.clear();
    }
    Ok(())
}
