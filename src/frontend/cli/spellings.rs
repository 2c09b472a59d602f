//! The commands that are taught, and the older spellings that keep working.

/// The everyday commands in the order in which a user meets them, under the headings of the short help.
pub const TAUGHT: &[(&str, &[&str])] = &[
    ("Try it", &["demo", "prove"]),
    ("Set up", &["init", "host install"]),
    ("Plan, build and settle", &["draft new", "draft approve", "status", "done", "settle", "sync"]),
    ("Look back", &["log", "show", "board"]),
    ("Get help", &["explain", "doctor"]),
];

/// Each released spelling that no help or message uses, the one that is taught in its place, and how they differ.
#[rustfmt::skip]
pub const OLDER: &[(&str, &str, &str)] = &[
    ("build task T1", "done T1", ""),
    ("settle run", "settle", ""),
    ("settle --auto", "settle", ""),
    ("next", "status", "lists up to three commands"),
    ("progress", "status", "shows only the next command"),
    ("quickstart", "status", "also works outside a project, and never fails"),
    ("start", "status", "offers a menu of first steps; `--pick N --yes` runs one"),
    ("tutorial", "demo --interactive", "`--no-pause` goes straight through"),
    ("init --profile solo", "init --preset solo", ""),
    ("spec approve --allow-spec-review-failure", "spec approve --allow spec-review", ""),
    ("spec approve --allow-ui-spec-review-failure", "spec approve --allow ui-spec-review", ""),
    ("draft approve --allow-auto-complex", "draft approve --allow soft-cap", ""),
    ("draft approve --allow-plan-review-failure", "draft approve --allow plan-review", ""),
    ("done T1 --allow-boundary-breach", "done T1 --allow boundary-scan", ""),
    ("done T1 --allow-open-todos", "done T1 --allow structural-verifier", ""),
    ("done T1 --allow-per-task-failure", "done T1 --allow per-task-verify", ""),
    ("settle --allow-auto-complex", "settle --allow soft-cap", ""),
    ("settle --allow-boundary-scan-failure", "settle --allow boundary-scan", ""),
    ("settle --allow-code-review-failure", "settle --allow code-review", ""),
    ("settle --allow-failing-build", "settle --allow build-test-must-pass", ""),
    ("settle --allow-gate NAME:why", "settle --allow NAME:why", "is for a gate of `gates.custom`, and `landed-criteria`"),
    ("settle --allow-missing-coverage", "settle --allow test-coverage", ""),
    ("settle --allow-open-tasks", "settle --allow structural-verifier", ""),
    ("settle --allow-phase-collision", "settle --allow phase-collision", ""),
    ("settle --allow-security-audit-failure", "settle --allow security-audit", ""),
    ("settle --allow-skill-audit-miss", "settle --allow skill-audit", ""),
    ("settle --allow-stale-draft", "settle --allow draft-read", ""),
    ("settle --allow-unproven AC-1:why", "settle --allow baseline:AC-1:why", "also goes past `wrong-answer`"),
    ("settle --allow-verifier-failure", "settle --allow deep-verify", ""),
    ("settle --evidence-floor-bypass AC-1:why", "settle --allow evidence-floor:AC-1:why", ""),
];

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory, Parser};

    use super::*;
    use crate::frontend::cli::Cli;

    #[test]
    fn both_spellings_of_each_row_parse() {
        for line in OLDER.iter().flat_map(|(older, taught, _)| [older, taught]) {
            assert!(Cli::try_parse_from(format!("cadence {line}").split(' ')).is_ok(), "{line}");
        }
    }

    fn collect_hidden(command: &Command, found: &mut Vec<String>) {
        let flags = command.get_arguments().filter(|arg| arg.is_hide_set());
        found.extend(flags.filter_map(|arg| Some(format!("--{}", arg.get_long()?))));
        for subcommand in command.get_subcommands() {
            if subcommand.is_hide_set() {
                found.push(subcommand.get_name().to_owned());
            } else {
                collect_hidden(subcommand, found);
            }
        }
    }

    #[test]
    fn all_that_the_help_hides_is_an_older_spelling_or_is_not_for_people() {
        let (mut grammar, mut hidden) = (Cli::command().disable_help_subcommand(true), Vec::new());
        grammar.build();
        collect_hidden(&grammar, &mut hidden);
        hidden.retain(|name| !OLDER.iter().any(|(older, ..)| older.split(' ').any(|word| word == name)));
        hidden.sort();
        hidden.dedup();
        // The help names the first in its last line. Hooks and background processes pass the others.
        assert_eq!(hidden, ["--advanced", "--cadence", "--serve", "supervise"]);
    }
}
