//! The top-level help: commands grouped by task, the everyday ones first.

use clap::Command;

/// Each group's title, its everyday commands, and those that `--advanced` adds.
const GROUPS: &[(&str, &str, &str)] = &[
    ("Proof", "prove", ""),
    ("The loop", "status next draft done block settle undo", "progress needs-context build spec"),
    ("First steps", "quickstart demo init explain", "start tutorial agent-prompt"),
    ("Checking", "verify", "summary findings retro trace"),
    ("Looking back", "promises log show why board", ""),
    ("Coding agents and reviewers", "host activate", "mcp hook handoff resume context"),
    ("Your own process", "", "flow step checks tickets"),
    ("Parallel work", "", "ask answer todo clean dispatch workers jobs wait"),
    (
        "Set-up and sharing",
        "config doctor sync onboard",
        "hooks notes import export conflicts store completions man",
    ),
    (
        "Backlog and knowledge",
        "",
        "recommend recommendation backlog milestone decision assumption knowledge search history inspect intelligence workspace",
    ),
];

/// Gives the command its grouped help. Call it only when the help will be shown, to keep start-up short.
pub fn grouped(command: Command, advanced: bool) -> Command {
    let mut text = String::new();
    let (header, literal) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    for (title, everyday, rest) in GROUPS {
        let rest = if advanced { *rest } else { "" };
        let names = everyday.split_whitespace().chain(rest.split_whitespace());
        let rows = names.filter_map(|name| {
            Some(format!(
                "  {literal}{name:<15}{literal:#} {}\n",
                command.find_subcommand(name)?.get_about()?
            ))
        });
        let rows: String = rows.collect();
        if !rows.is_empty() {
            text += &format!("{header}{title}:{header:#}\n{rows}\n");
        }
    }
    let more = if advanced {
        ""
    } else {
        "`git cadence help --advanced` lists the rest: the backlog, handoffs, specs, flows, jobs, MCP and more.\n"
    };
    command.help_template(format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{text}{header}Options:{header:#}\n{{options}}\n\n{more}\
         New here? `git cadence demo` shows the whole loop in a throwaway repository."
    ))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_in_one_group() {
        let groups = super::GROUPS.iter().flat_map(|(_, everyday, rest)| [everyday, rest]);
        let mut listed: Vec<_> = groups.flat_map(|names| names.split_whitespace()).collect();
        let grammar = crate::frontend::cli::Cli::command();
        let mut real: Vec<_> = grammar.get_subcommands().map(clap::Command::get_name).collect();
        listed.sort();
        real.sort();
        assert_eq!(listed, real);
    }
}
