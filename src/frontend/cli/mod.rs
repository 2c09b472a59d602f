//! The command line: parses arguments, calls a command, and prints its report.

mod agents;
mod grammar;
mod help;
mod history;
mod ledgers;
mod manual;
mod parallel;
mod process;
mod spellings;
mod terminal;

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser};

use self::grammar::{Cli, Command, Output, Rendered};
use self::terminal::Terminal;
use crate::base::console::Console;
use crate::base::diagnostics::LogLevel;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::report::Text;
use crate::base::{diagnostics, sandbox};
use crate::commands::CommandOutput;
use crate::workflow::{Context, outbox};

pub fn run() -> ExitCode {
    if let Some(ended) = crate::proof::runners::run_if_started_as_a_shim() {
        // A shell gives this code for a program that it cannot start.
        const CANNOT_START: i32 = 127;
        std::process::exit(ended.unwrap_or_else(|error| {
            report_error(&Terminal::new(false), &error);
            CANNOT_START
        }));
    }
    let mut words: Vec<_> = std::env::args_os().collect();
    let mut grammar = Cli::command();
    if words
        .iter()
        .skip(1)
        .all(|word| ["help", "-h", "--help", "--advanced", "--json"].iter().any(|each| word == each))
    {
        let advanced = words.extract_if(.., |word| word == "--advanced").count() > 0;
        grammar = help::grouped(grammar, advanced);
        if advanced && words.len() == 1 {
            words.push("-h".into());
        }
    }
    let parsed = grammar
        .try_get_matches_from(words)
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches)));
    let exit = match parsed {
        Ok((cli, matches)) => {
            let always_json = matches!(&cli.command, Command::Process(command) if command.is_an_adapter());
            let output = if cli.json || always_json {
                Output::Json
            } else if has_format_json(&matches) {
                Output::IndentedJson
            } else {
                Output::Text
            };
            let terminal = Terminal::new(output != Output::Text);
            execute(cli, output, &terminal).unwrap_or_else(|error| report_error(&terminal, &error))
        }
        Err(error) => report_usage_error(&error),
    };
    ExitCode::from(exit as u8)
}

/// Each command has its own `--format`, and `json` means the same in all of them.
fn has_format_json(matches: &ArgMatches) -> bool {
    let mut given = matches.try_get_raw("format").ok().flatten().into_iter().flatten();
    given.any(|value| value.eq_ignore_ascii_case("json"))
        || matches.subcommand().is_some_and(|(_, inner)| has_format_json(inner))
}

fn execute(cli: Cli, output: Output, terminal: &Terminal) -> Result<Exit> {
    let dir = std::env::current_dir()
        .and_then(|dir| dir.canonicalize())
        .doing(|| "could not find the current folder")?;
    if let Err(error) = diagnostics::configure(LogLevel::Silent, None) {
        (terminal as &dyn Console).warn(&error.chain());
    }
    let cx = Context { dir, console: terminal };
    outbox::take_in(&cx);
    let Rendered { text, json, exit, server } = cli.command.run(&cx, output).map_err(sandbox::explain)?;
    terminal.show(&text);
    terminal.json(&json);
    // The process is about to end, and freeing a large report piece by piece takes milliseconds.
    std::mem::forget((text, json));
    terminal.finish()?;
    server.map_or(Ok(()), |server| server.run(&cx)).map(|()| exit)
}

/// Runs a command line in this process, for the demo, the menu and the MCP server.
fn run_in_process(cx: &Context, words: &[&str]) -> Result<CommandOutput> {
    let cli = Cli::try_parse_from([&["cadence"], words].concat())
        .map_err(|error| Error::new(usage_error_summary(&error)))?;
    outbox::take_in(cx);
    let Rendered { text, json, exit, .. } = cli.command.run(cx, Output::Json).map_err(sandbox::explain)?;
    let mut bytes = Vec::new();
    let written = json(&mut BufWriter::new(&mut bytes));
    let json = written.and_then(|()| serde_json::from_slice(&bytes)).doing(|| "could not encode JSON")?;
    Ok(CommandOutput { text, json, exit })
}

fn report_error(terminal: &Terminal, error: &Error) -> Exit {
    let mut text = Text::default();
    text.error(error);
    terminal.show(&text);
    terminal.json_error(&error.chain(), &error.hints);
    error.exit
}

/// Returns clap's message without the usage text that follows it.
fn usage_error_summary(error: &clap::Error) -> String {
    error.to_string().split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

/// Prints what clap has to say, with `-h` in its closing advice. Git answers `git cadence --help` with a man page,
/// which few ways of installing bring.
fn print_usage(error: &clap::Error) -> std::io::Result<()> {
    let message = error.render().ansi().to_string();
    match message.rsplit_once("For more information, try ") {
        Some((problem, _)) if error.use_stderr() => {
            writeln!(anstream::stderr(), "{problem}For more information, try '-h'.")
        }
        _ => error.print(),
    }
}

fn report_usage_error(error: &clap::Error) -> Exit {
    // With nowhere to print, the exit code is all that can be said.
    print_usage(error).ok();
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        return Exit::Success;
    }
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    Terminal::new(words.iter().any(|word| word == "--json")).json_error(&usage_error_summary(error), &[]);
    // For these commands exit 1 is a verdict on the change, so a usage error exits 2.
    if words.first().is_some_and(|word| word == "prove")
        || words.array_windows().any(|[a, b]| a == "verify" && b == "phase" || a == "trace" && b == "check")
    {
        Exit::BadInput
    } else {
        Exit::Failure
    }
}
