//! Completions, man pages and the command reference, all from the one grammar.

use std::path::{Path, PathBuf};

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use serde::Serialize;

use super::grammar::Cli;
use super::help;
use super::spellings::{OLDER, TAUGHT};
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::process::find_program;
use crate::base::report::{Report, Text, count};
use crate::workflow::Context;

// The arguments of `completions`.
#[derive(clap::Args, Debug)]
pub struct CompletionsArgs {
    shell: Shell,
}

// The arguments of `man`.
#[derive(clap::Args, Debug)]
pub struct ManArgs {
    /// Write every page where `man` finds it, so that `git cadence --help` works
    #[arg(long, group = "where")]
    install: bool,
    /// Write every page into this folder
    #[arg(long, group = "where")]
    dir: Option<PathBuf>,
    /// Print the reference of all commands as Markdown
    #[arg(long, group = "where")]
    markdown: bool,
}

/// The report of `completions` and `man`: the text itself, or the pages that were written.
#[derive(Serialize)]
#[serde(untagged)]
pub enum ManualReport {
    Printed { text: String },
    Written { dir: PathBuf, pages: Vec<String> },
}

pub fn completions(CompletionsArgs { shell }: CompletionsArgs) -> ManualReport {
    let mut script = Vec::new();
    for name in ["cadence", "git-cadence"] {
        clap_complete::generate(shell, &mut Cli::command().name(name), name, &mut script);
        // In bash and zsh, one completion function serves both names.
        if matches!(shell, Shell::Bash | Shell::Zsh) {
            break;
        }
    }
    let mut text = bstr::ByteVec::into_string_lossy(script);
    match shell {
        Shell::Bash => text += include_str!("../../../hooks/completion/git.bash"),
        Shell::Zsh => {
            text = text.replacen("#compdef cadence", "#compdef cadence git-cadence", 1)
                + include_str!("../../../hooks/completion/git.zsh")
        }
        _ => {}
    }
    ManualReport::Printed { text }
}

/// Returns every command that is not hidden, each before its subcommands.
fn commands() -> Vec<Command> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let (mut pending, mut all) = (vec![root], Vec::new());
    while let Some(command) = pending.pop() {
        let subcommands: Vec<_> =
            command.get_subcommands().filter(|each| !each.is_hide_set()).cloned().collect();
        pending.extend(subcommands.into_iter().rev());
        all.push(command);
    }
    all
}

fn page(command: Command) -> Result<(String, String)> {
    let (man, mut roff) = (clap_mangen::Man::new(command), Vec::new());
    man.render(&mut roff).doing(|| "could not make a man page")?;
    Ok((man.get_filename(), bstr::ByteVec::into_string_lossy(roff)))
}

/// Returns the folder that `man` derives from the entry of `PATH` which holds this program. uv and npm put a link
/// there and keep the program itself where `man` never looks, so its own path serves only if `PATH` lacks it.
fn install_dir() -> Result<PathBuf> {
    let program = match find_program("git-cadence") {
        Some(on_path) => on_path,
        None => std::env::current_exe().doing(|| "could not find this program's path")?,
    };
    Ok(program.ancestors().nth(2).unwrap_or(Path::new("/")).join("share/man/man1"))
}

pub fn man(cx: &Context, args: ManArgs) -> Result<ManualReport> {
    let dir = if args.install { Some(install_dir()?) } else { args.dir.map(|dir| cx.dir.join(dir)) };
    let Some(dir) = dir else {
        let text =
            if args.markdown { reference() } else { page(Cli::command().disable_help_subcommand(true))?.1 };
        return Ok(ManualReport::Printed { text });
    };
    let write =
        |command| page(command).and_then(|(name, roff)| files::write(&dir.join(&name), roff).map(|()| name));
    Ok(ManualReport::Written { pages: commands().into_iter().map(write).collect::<Result<_>>()?, dir })
}

/// Returns the start of the reference: the everyday commands, and the older spellings.
fn overview(grammar: &Command) -> String {
    let mut text = String::from(
        "# Commands\n\n`git cadence man --markdown` writes this page. Every command also takes `--json` and `-h`.\n\n\
         ## Everyday commands\n\n`git cadence -h` lists these, in the order in which you meet them.\n\n\
         | Command | What it does |\n|---|---|\n",
    );
    for name in TAUGHT.iter().flat_map(|(_, names)| *names) {
        text += &format!("| [`{name}`](#{}) | {} |\n", name.replace(' ', "-"), help::about(grammar, name));
    }
    text += "\n## Older spellings\n\n\
        These keep working, with their flags, exit codes and JSON. The help and the messages use the second column. Where JSON\n\
        suggests a command, it keeps the older spelling, because scripts match on it.\n\n\
        | Older spelling | Write instead | How the older one differs |\n|---|---|---|\n";
    for (older, taught, difference) in OLDER {
        text += &format!("| `{older}` | `{taught}` | {difference} |\n");
    }
    text
}

fn reference() -> String {
    let commands = commands();
    let mut text = overview(&commands[0]);
    let cell = |text: String| text.replace('|', "\\|").replace('\n', " ");
    for command in commands.iter().skip(1).filter(|command| !command.is_subcommand_required_set()) {
        let name = command.get_bin_name().unwrap_or_default().trim_start_matches("git cadence ");
        text += &format!("\n## {name}\n\n{}.\n", command.get_about().unwrap_or_default());
        let own = |arg: &&Arg| !arg.is_hide_set() && !arg.is_global_set() && arg.get_id() != "help";
        let rows = command.get_arguments().filter(own).map(|arg| {
            let takes_values = arg.get_action().takes_values();
            let values = if takes_values && !arg.is_hide_possible_values_set() {
                arg.get_possible_values()
            } else {
                Vec::new()
            };
            let choices: Vec<_> = values.iter().map(|value| value.get_name()).collect();
            let default = arg.get_default_values().first().filter(|value| takes_values && !value.is_empty());
            let notes = [
                arg.get_help().map(ToString::to_string),
                (!choices.is_empty()).then(|| format!("({})", choices.join(", "))),
                default.map(|value| format!("[default: {}]", value.display())),
                (arg.is_required_set() && !arg.is_positional()).then(|| "[required]".into()),
            ];
            format!("| `{arg}` | {} |\n", cell(notes.into_iter().flatten().collect::<Vec<_>>().join(" ")))
        });
        let rows: String = rows.collect();
        if !rows.is_empty() {
            text += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
        }
    }
    text
}

impl Report for ManualReport {
    fn text(&self, out: &mut Text) {
        match self {
            Self::Printed { text } => {
                for line in text.lines() {
                    out.line(line);
                }
            }
            Self::Written { dir, pages } => {
                out.good(format!("Wrote {} to {}", count(pages.len(), "page"), dir.display()))
            }
        }
    }
}
