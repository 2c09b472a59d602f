//! The top-level help. The short one teaches the everyday commands, and `--advanced` lists all of them by task.

use clap::Command;

use super::spellings::TAUGHT;

/// Every top-level command that is not an older spelling, under the headings of `--advanced`.
#[rustfmt::skip]
const ALL: &[(&str, &[&str])] = &[
    ("Try it", &["demo", "prove"]),
    ("Set up", &["init", "onboard", "config", "hooks", "import", "export", "completions", "man"]),
    ("Plan, build and settle", &["spec", "draft", "status", "done", "block", "needs-context", "settle", "undo"]),
    ("Share and check", &["sync", "verify", "conflicts", "notes", "store"]),
    ("Look back", &["log", "show", "board", "promises", "why", "summary", "retro"]),
    ("Coding agents and reviewers", &["host", "agent-prompt", "mcp", "hook", "handoff", "resume", "context", "trace", "activate", "findings"]),
    ("Your own process", &["flow", "step", "checks", "tickets"]),
    ("Parallel work", &["ask", "answer", "todo", "dispatch", "workers", "jobs", "wait", "clean"]),
    ("Backlog and knowledge", &["recommendation", "recommend", "backlog", "milestone", "decision", "assumption", "knowledge", "search", "history", "inspect", "intelligence", "workspace"]),
    ("Get help", &["explain", "doctor"]),
];

/// These are written out because clap's own list offers `--help`, which git turns into a call of `man`.
const OPTIONS: [(&str, &str); 3] = [
    ("--json", "Print one JSON value on standard output"),
    ("-h", "Print help, for any command"),
    ("-V, --version", "Print the version"),
];

/// Gives the command its grouped help. Call it only when the help will be shown, to keep start-up short.
pub fn grouped(command: Command, advanced: bool) -> Command {
    let (header, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let heading = |title: &str| format!("\n{header}{title}:{header:#}\n");
    let row = |name: &str, about: &str| format!("  {literal}{name:<15}{literal:#} {about}\n");
    // Subcommands such as `draft new` exist only once the grammar is built.
    let mut built = command.clone();
    built.build();
    let mut text = String::new();
    for (title, names) in if advanced { ALL } else { TAUGHT } {
        text += &heading(title);
        for name in *names {
            text += &row(name, &about(&built, name));
        }
    }
    text += &heading("Options");
    text.extend(OPTIONS.map(|(name, about)| row(name, about)));
    if !advanced {
        text += "\n`git cadence help --advanced` lists the rest: CI checks, the backlog, specs, flows, jobs, MCP and more.";
    }
    command.help_template(format!("{{about-with-newline}}\n{{usage-heading}} {{usage}}\n{text}"))
}

/// Returns the summary of a command such as `draft new`, from the built grammar.
pub fn about(grammar: &Command, name: &str) -> String {
    let command = name.split(' ').try_fold(grammar, |command, word| command.find_subcommand(word));
    command.and_then(Command::get_about).map(ToString::to_string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let mut listed: Vec<_> = super::ALL.iter().flat_map(|(_, names)| names.iter().copied()).collect();
        let grammar = crate::frontend::cli::Cli::command();
        let shown = grammar.get_subcommands().filter(|command| !command.is_hide_set());
        let mut real: Vec<_> = shown.map(clap::Command::get_name).collect();
        listed.sort();
        real.sort();
        assert_eq!(listed, real);
    }
}
