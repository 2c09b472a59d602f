//! The only code that prints, and that reads a person's answers.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::base::console::{Console, Prompting};
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::json::{self, JsonLayout, JsonWriter};
use crate::base::report::{Text, Tone, escape_ci_commands, escape_controls};

/// A function that writes a report as JSON.
pub type WriteJson = dyn Fn(&mut JsonWriter) -> serde_json::Result<()>;

/// The console of the command line, on the standard streams of this process.
pub struct Terminal {
    /// Whether standard output is reserved for one JSON value.
    json: bool,
    /// The answers from `CADENCE_PROMPTER_SCRIPT` that have not been used yet.
    script: Option<RefCell<VecDeque<String>>>,
    write_error: RefCell<Option<io::Error>>,
    started: Instant,
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        let script = std::env::var("CADENCE_PROMPTER_SCRIPT").ok();
        let script = script
            .map(|script| RefCell::new(script.split('\n').map(|line| line.trim().to_owned()).collect()));
        Self { json, script, write_error: RefCell::default(), started: Instant::now() }
    }

    pub fn json(&self, write: &WriteJson) {
        if self.json {
            let mut stdout = io::stdout().lock();
            let mut out = BufWriter::with_capacity(1 << 16, &mut stdout as &mut dyn Write);
            self.record_error(
                write(&mut out)
                    .map_err(io::Error::from)
                    .and_then(|()| writeln!(out))
                    .and_then(|()| out.flush()),
            );
        }
    }

    pub fn json_error(&self, message: &str, hints: &[String]) {
        let error = crate::base::report::json_error(message, hints);
        self.json(&move |out| json::write(out, &error, JsonLayout::OneLine));
    }

    /// Keeps a write error for `finish`. A closed pipe is not one, since its reader has all that it wanted,
    /// but a full disk is.
    fn record_error(&self, written: io::Result<()>) {
        if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
            self.write_error.replace(Some(error));
        }
    }

    pub fn finish(&self) -> Result<()> {
        self.write_error.take().map_or(Ok(()), Err).doing(|| "could not write the output")
    }
}

impl Console for Terminal {
    fn prompting(&self) -> Prompting {
        let is_on = |name| std::env::var_os(name).is_some_and(|value| value == "1");
        match (io::stdin().is_terminal(), is_on("CADENCE_REQUIRE_TTY")) {
            _ if self.script.is_some() => Prompting::Available,
            (true, true) => Prompting::Available,
            (false, true) => Prompting::Missing,
            (true, false) if !is_on("CADENCE_NONINTERACTIVE") => Prompting::Available,
            (_, false) => Prompting::Unavailable,
        }
    }

    fn has_terminal(&self) -> bool {
        io::stdin().is_terminal()
    }

    fn input(&self) -> Option<Box<dyn io::Read>> {
        (!self.has_terminal()).then(|| Box::new(io::stdin()) as _)
    }

    fn ask(&self, question: &str) -> Result<String> {
        self.record_error(write!(io::stderr(), "{} ", escape_controls(question)));
        if let Some(script) = &self.script {
            self.record_error(writeln!(io::stderr()));
            return script
                .borrow_mut()
                .pop_front()
                .ok_or_else(|| Error::new("CADENCE_PROMPTER_SCRIPT has too few answers"));
        }
        let answer = crate::base::process::interruptibly(|| io::stdin().lines().next())?;
        let answer = answer.ok_or_else(|| Error::new("the input ended before there was an answer"))?;
        answer.doing(|| "could not read an answer")
    }

    fn show(&self, text: &Text) {
        for run in text.lines.chunk_by(|a, b| a.aside == b.aside) {
            let painted = run.iter().map(|line| {
                let style = match line.tone {
                    Tone::Annotation => return escape_controls(&line.text) + "\n",
                    Tone::Plain => Style::new(),
                    Tone::Good => AnsiColor::Green.on_default(),
                    Tone::Bad => AnsiColor::Red.on_default().bold(),
                    Tone::Faint => Style::new().dimmed(),
                };
                format!("{style}{}{style:#}\n", escape_ci_commands(escape_controls(&line.text)))
            });
            let painted: String = painted.collect();
            if run.iter().any(|line| line.aside) {
                self.record_error(anstream::stderr().write_all(painted.as_bytes()));
            } else if !self.json {
                self.record_error(anstream::stdout().write_all(painted.as_bytes()));
            }
        }
    }

    fn step(&self, what: &str) -> Box<dyn Any> {
        if !io::stderr().is_terminal() {
            let line = format!("{what} (at {:.1} s)", self.started.elapsed().as_secs_f64());
            self.record_error(writeln!(io::stderr(), "{}", escape_ci_commands(escape_controls(&line))));
        }
        self.working(what)
    }

    fn working(&self, what: &str) -> Box<dyn Any> {
        let style =
            ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
        let spinner = ProgressBar::new_spinner()
            .with_style(style)
            .with_message(escape_controls(what))
            .with_finish(ProgressFinish::AndClear);
        if !spinner.is_hidden() {
            spinner.tick();
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Box::new(spinner)
    }
}
