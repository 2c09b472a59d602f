//! `settle --background` and `wait`: run a settle in a detached process, and collect its report.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::error::{Error, Exit, Result};
use crate::base::files::Lock;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, TextLine, json_error};
use crate::base::{files, process, sandbox};
use crate::commands::args::wait::WaitLimit;
use crate::commands::{CommandOutput, CommandRunner};
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::settle::running::{is_in_background, path};

#[derive(clap::Args, Debug)]
pub struct WaitArgs {
    #[command(flatten)]
    patience: WaitLimit,
    /// What `--background` calls: be the process that is waited for
    #[arg(long, hide = true)]
    serve: bool,
}

/// The report of `settle --background` names the slice and the process that settles it.
#[derive(Serialize)]
pub struct BackgroundStart {
    #[serde(flatten)]
    slice: Slice,
    pid: u32,
    /// Whether the settle is over already, because it could not be left running.
    finished: bool,
}

/// A command's report, saved so that another process can show it.
#[derive(Serialize, Deserialize)]
struct SavedReport {
    lines: Vec<TextLine>,
    json: Value,
    exit: Exit,
}

/// The report of `wait` is that of the background settle, or says that it is still running.
pub struct WaitReport(SavedReport);

pub fn start(cx: &Context, run_command: CommandRunner) -> Result<BackgroundStart> {
    files::refuse_if_read_only()?;
    let (project, here) = cx.open()?;
    let open = &cx.building(&project, &here, "settle.run")?.open;
    open.refuse_waiting()?;
    let _start_lock = Lock::acquire(&path(&project, "start.lock"))?;
    if is_in_background(&project)? {
        return Err(
            Error::new("a settle is running here already").hint("`git cadence wait` gives its result")
        );
    }
    let lock = Lock::acquire(&path(&project, "lock"))?;
    let argv = std::env::args_os().skip(1).filter(|arg| arg != "--background");
    let argv = Vec::from_iter(argv.map(|arg| arg.to_string_lossy().into_owned()));
    files::save(&path(&project, "words.json"), &argv)?;
    files::save(&path(&project, "result.json"), &None::<SavedReport>)?;
    let slice = open.slice.clone();
    if sandbox::ends_background_processes() {
        files::write(&path(&project, "log"), "")?;
        settle_and_save(cx, &project, &argv, run_command)?;
        return Ok(BackgroundStart { slice, pid: std::process::id(), finished: true });
    }
    let started = process::detach(&["wait", "--serve"], &cx.dir, lock, &path(&project, "log"))?;
    Ok(BackgroundStart { slice, pid: started.pid, finished: false })
}

/// Runs the settle, and saves its report for `wait`.
fn settle_and_save(
    cx: &Context,
    project: &Project,
    argv: &[String],
    run_command: CommandRunner,
) -> Result<()> {
    let CommandOutput { text, json, exit } =
        run_command(cx, &Vec::from_iter(argv.iter().map(String::as_str))).unwrap_or_else(|error| {
            let mut text = Text::default();
            text.error(&error);
            CommandOutput { text, json: json_error(&error.chain(), &error.hints), exit: error.exit }
        });
    files::save(&path(project, "result.json"), &SavedReport { lines: text.lines, json, exit })
}

pub fn wait(cx: &Context, args: WaitArgs, run_command: CommandRunner) -> Result<WaitReport> {
    let project = cx.project()?;
    let argv: Vec<String> = files::load(&path(&project, "words.json"))?.ok_or_else(|| {
        Error::new("no settle was started in the background here")
            .hint("start one with `git cadence settle --background`; for a job, use `git cadence jobs wait`")
    })?;
    let report = |line: fn(&mut Text), json, exit| {
        let mut text = Text::default();
        line(&mut text);
        WaitReport(SavedReport { lines: text.lines, json, exit })
    };
    if args.serve {
        settle_and_save(cx, &project, &argv, run_command)?;
        return Ok(report(|_| {}, Value::Null, Exit::Success));
    }
    if !args.patience.until(|| Ok(!is_in_background(&project)?))? {
        let line = |out: &mut Text| out.line("The settle is still running. Wait again.");
        return Ok(report(line, json!({"running": true}), Exit::Incomplete));
    }
    let log = files::read(&path(&project, "log"))?.unwrap_or_default();
    cx.console.tell(|out| {
        out.aside(|out| {
            for line in log.lines() {
                out.line(line);
            }
        })
    });
    files::load::<Option<SavedReport>>(&path(&project, "result.json"))?.flatten().map(WaitReport).ok_or_else(
        || {
            Error::new("the settle was killed before it gave a result")
                .hint("`git cadence status` shows whether the slice is still open; if so, settle it again")
        },
    )
}

impl Report for BackgroundStart {
    fn text(&self, out: &mut Text) {
        out.line(if self.finished {
            format!("A sandbox ends a background process, so the settle of {} ran in this one, and has its result.", self.slice)
        } else {
            format!("Settling {} in the background, as the process {}.", self.slice, self.pid)
        });
        out.next("wait");
    }
}

impl Serialize for WaitReport {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.json.serialize(serializer)
    }
}

impl Report for WaitReport {
    fn text(&self, out: &mut Text) {
        out.lines.extend(self.0.lines.iter().cloned());
    }

    fn exit(&self) -> Exit {
        self.0.exit
    }
}
