//! The command line: parses arguments, calls a command, and prints its report.

mod grammar;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use clap::error::ErrorKind;
use serde_json::json;

use self::grammar::{Cli, Rendered};
use self::terminal::Terminal;
use crate::commands::Context;
use crate::console::Console;
use crate::error::{Doing, Error, Exit, Result};
use crate::report::Text;

pub fn run() -> ExitCode {
    let exit = match Cli::try_parse() {
        Ok(cli) => {
            let terminal = Terminal::new(cli.json);
            execute(cli, &terminal).unwrap_or_else(|error| fail(&terminal, &error))
        }
        Err(error) => misuse(&error),
    };
    ExitCode::from(exit as u8)
}

fn execute(cli: Cli, terminal: &Terminal) -> Result<Exit> {
    let dir = std::env::current_dir()
        .and_then(|dir| dir.canonicalize())
        .doing(|| "could not find the current folder")?;
    let Rendered { text, json, exit } = cli.command.run(&Context { dir, console: terminal }, cli.json)?;
    terminal.show(&text);
    json.iter().for_each(|json| terminal.json(json));
    terminal.finish().map(|()| exit)
}

/// Runs a command line in this process, for the demo.
fn engine(cx: &Context, words: &[&str]) -> Result<(Text, Exit)> {
    let cli =
        Cli::try_parse_from([&["cadence"], words].concat()).doing(|| "the demo gave a wrong command")?;
    cli.command.run(cx, false).map(|rendered| (rendered.text, rendered.exit))
}

fn fail(terminal: &Terminal, error: &Error) -> Exit {
    let mut text = Text::default();
    text.aside(|out| {
        out.bad(format!("error: {}", error.chain()));
        error.hints.iter().for_each(|hint| out.line(format!("hint: {hint}")));
    });
    terminal.show(&text);
    terminal.json(&as_json(&error.chain(), &error.hints));
    error.exit
}

fn as_json(message: &str, hints: &[String]) -> String {
    json!({"ok": false, "error": {"message": message, "hints": hints}}).to_string()
}

fn misuse(error: &clap::Error) -> Exit {
    // With nowhere to print, the exit code is all that can be said.
    error.print().ok();
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        return Exit::Success;
    }
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let message = error.to_string();
    let first = message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Terminal::new(words.iter().any(|word| word == "--json")).json(&as_json(first, &[]));
    // CI reads exit 1 from the pull-request check as a verdict on the change.
    if words.array_windows().any(|[a, b]| a == "verify" && b == "phase") {
        Exit::BadInput
    } else {
        Exit::Failure
    }
}
