//! `start`: shows a menu of ways to begin, and runs the one that is picked.

use serde::Serialize;

use super::quickstart::{self, SetupStage};
use crate::base::console::Prompting;
use crate::base::error::{Error, Exit, Result};
use crate::base::report::{Report, Text};
use crate::commands::CommandRunner;
use crate::model::state::LoopPosition;
use crate::workflow::Context;
use crate::workflow::next_step::Suggestion;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Take this number of the menu
    #[arg(long, value_name = "N")]
    pick: Option<String>,
    /// Run it without asking
    #[arg(long, short)]
    yes: bool,
}

const DEMO: &str = "demo --interactive";

const OPTIONS: [(&str, &str); 6] = [
    (DEMO, "See the loop, in a throwaway repository"),
    ("init", "Set this project up"),
    ("host install claude", "Set up Claude Code"),
    ("host install codex", "Set up Codex"),
    ("mcp install", "Add the MCP server"),
    ("doctor", "Check the set-up"),
];

/// The report of `start` is the menu, and what came of the user's choice.
#[derive(Serialize)]
pub struct StartMenu {
    initialized: bool,
    recommended: Suggestion,
    options: Vec<MenuOption>,
    #[serde(skip)]
    outcome: MenuOutcome,
}

#[derive(Serialize)]
struct MenuOption {
    number: usize,
    label: &'static str,
    /// The command as it was released, on which scripts match.
    command: String,
    #[serde(skip)]
    words: &'static str,
}

enum MenuOutcome {
    Shown,
    NotRun(Option<&'static str>),
    Ran(Text, Exit),
}

/// With `is_json`, it returns the menu and runs nothing.
pub fn run(cx: &Context, args: Args, is_json: bool, run_command: CommandRunner) -> Result<StartMenu> {
    let state = quickstart::run(cx);
    let recommended = match (state.status, state.loop_position) {
        (SetupStage::Uninitialized, _) => {
            Suggestion::new("demo", "It shows the loop, and touches nothing of yours.")
                .released_as("tutorial")
        }
        (SetupStage::Unreadable, _) => state.next,
        (_, Some(LoopPosition::Idle)) => {
            Suggestion::new("draft new --title \"...\" --template bugfix", "No slice is open.")
        }
        _ => Suggestion::new("status", "A slice is open.").released_as("progress"),
    };
    let options = (1..).zip(OPTIONS).map(|(number, (words, label))| MenuOption {
        number,
        label,
        command: format!("cadence {}", if words == DEMO { "tutorial" } else { words }),
        words,
    });
    let initialized = state.status != SetupStage::Uninitialized;
    let menu =
        StartMenu { initialized, recommended, options: options.collect(), outcome: MenuOutcome::Shown };
    let may_ask = cx.console.prompting() == Prompting::Available;
    let option_numbered = |typed: &str| {
        OPTIONS.get(typed.trim().parse::<usize>().ok()?.checked_sub(1)?).map(|(words, _)| *words)
    };
    let picked = match &args.pick {
        _ if is_json => return Ok(menu),
        Some(typed) => Some(option_numbered(typed).ok_or_else(|| {
            Error::new(format!("--pick takes a number from 1 to {}, and not `{typed}`", OPTIONS.len()))
        })?),
        None if may_ask => {
            cx.console.show(&Text::of(&menu));
            let parse_answer = |answer: &str| {
                if ["", "q", "Q"].contains(&answer) { Some(None) } else { option_numbered(answer).map(Some) }
            };
            cx.console.choose("\nWhich one? A number, or q:", parse_answer)?.flatten()
        }
        None => return Ok(menu),
    };
    let outcome = match picked {
        Some(words)
            if args.yes || may_ask && cx.console.confirm(&format!("Run `git cadence {words}`?"))? =>
        {
            let ran = run_command(cx, &Vec::from_iter(words.split(' ')))?;
            MenuOutcome::Ran(ran.text, ran.exit)
        }
        picked => MenuOutcome::NotRun(picked),
    };
    Ok(StartMenu { outcome, ..menu })
}

impl Report for StartMenu {
    fn text(&self, out: &mut Text) {
        match &self.outcome {
            MenuOutcome::Ran(text, _) => out.lines.extend(text.lines.iter().cloned()),
            MenuOutcome::NotRun(picked) => {
                if let Some(words) = picked {
                    out.line(format!("When you are ready: git cadence {words}"));
                }
            }
            MenuOutcome::Shown => {
                self.recommended.text(out);
                out.line("");
                for MenuOption { number, label, words, .. } in &self.options {
                    let done = if self.initialized && *words == "init" { "  (done)" } else { "" };
                    out.line(format!("  {number}. {label:<42} git cadence {words}{done}"));
                }
            }
        }
    }

    fn exit(&self) -> Exit {
        if let MenuOutcome::Ran(_, exit) = self.outcome { exit } else { Exit::Success }
    }
}
