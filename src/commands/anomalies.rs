//! `status anomalies` lists the local anomaly log, and can follow it.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::base::console::Prompting;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::report::{Report, Text};
use crate::base::time::Time;
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::anomaly::{AnomalyKind, LoggedAnomaly};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Leave out what happened before this date or time (ISO 8601)
    #[arg(long)]
    since: Option<Time>,
    /// Show one type alone
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<AnomalyKind>,
    /// How many to show at most
    #[arg(long, default_value_t = 20)]
    limit: usize,
    /// Put the newest last
    #[arg(long)]
    tail: bool,
    /// Keep showing new ones, until Ctrl-C
    #[arg(long, requires = "tail", conflicts_with = "json")]
    follow: bool,
}

/// The logged anomalies that match the flags.
#[derive(Serialize)]
pub struct Anomalies {
    events: Vec<LoggedAnomaly>,
    #[serde(skip)]
    shown_already: bool,
}

pub fn run(cx: &Context, args: Args) -> Result<Anomalies> {
    let project = cx.project()?;
    let (mut events, mut lines) = read(cx, &project, &args, 0)?;
    events.drain(..events.len().saturating_sub(args.limit));
    if !args.tail {
        events.reverse();
    }
    if !args.follow {
        return Ok(Anomalies { events, shown_already: false });
    }
    if cx.console.prompting() != Prompting::Available
        && std::env::var_os("CADENCE_FORCE_FOLLOW").is_none_or(|value| value != "1")
    {
        return Err(Error::new("--follow needs a terminal (TTY)")
            .hint("set CADENCE_FORCE_FOLLOW=1 to follow without one"));
    }
    let limit = std::env::var("CADENCE_FOLLOW_STOP_AFTER_MS")
        .ok()
        .map(|text| text.parse().map(Duration::from_millis));
    let limit = limit.transpose().doing(|| "CADENCE_FOLLOW_STOP_AFTER_MS is not a number")?;
    let started = Instant::now();
    loop {
        cx.console.tell(|out| show(out, &events));
        if limit.is_some_and(|limit| started.elapsed() >= limit) {
            return Ok(Anomalies { events, shown_already: true });
        }
        std::thread::sleep(Duration::from_millis(100));
        (events, lines) = read(cx, &project, &args, lines)?;
    }
}

/// The wanted events after the first `skip` lines, and how many whole lines the log has.
fn read(cx: &Context, project: &Project, args: &Args, skip: usize) -> Result<(Vec<LoggedAnomaly>, usize)> {
    let path = project.anomaly_log();
    let log = files::read(&path)?.unwrap_or_default();
    let lines: Vec<_> = log.split_inclusive('\n').filter(|line| line.ends_with('\n')).collect();
    let mut events = Vec::new();
    for (number, line) in (1..).zip(&lines).skip(skip) {
        match serde_json::from_str::<LoggedAnomaly>(line) {
            Ok(event) if Some(event.ts) >= args.since && args.kind.is_none_or(|kind| event.kind == kind) => {
                events.push(event)
            }
            Ok(_) => {}
            Err(error) => cx.console.warn(&format!("{}:{number} is not an event: {error}", path.display())),
        }
    }
    Ok((events, lines.len()))
}

fn show(out: &mut Text, events: &[LoggedAnomaly]) {
    for event in events {
        out.line(format!("{} [{}] {}: {}", event.ts, event.severity, event.kind, event.message));
    }
}

impl Report for Anomalies {
    fn text(&self, out: &mut Text) {
        match &self.events[..] {
            _ if self.shown_already => {}
            [] => out.line("No anomalies."),
            events => show(out, events),
        }
    }
}
