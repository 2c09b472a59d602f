//! A menu of the ways to begin, which runs the one that is picked.

use serde::Serialize;

use super::quickstart::{self, SetupStage, suggest};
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

const ROUTES: [(&str, &str); 6] = [
    ("tutorial", "See the loop, in a throwaway repository"),
    ("init", "Set this project up"),
    ("host install claude", "Wire Claude Code"),
    ("host install codex", "Wire Codex"),
    ("mcp install", "Add the MCP server"),
    ("doctor", "Check the set-up"),
];

#[derive(Serialize)]
pub struct Menu {
    initialized: bool,
    recommended: Suggestion,
    options: Vec<Route>,
    #[serde(skip)]
    ending: MenuOutcome,
}

#[derive(Serialize)]
struct Route {
    number: usize,
    label: &'static str,
    command: String,
}

enum MenuOutcome {
    Shown,
    Left(Option<&'static str>),
    Ran(Text, Exit),
}

/// `is_json` asks for the menu alone.
pub fn run(cx: &Context, args: Args, is_json: bool, engine: CommandRunner) -> Result<Menu> {
    let here = quickstart::run(cx);
    let recommended = match (here.status, here.loop_position) {
        (SetupStage::Uninitialized, _) => {
            suggest("tutorial", "It shows the loop, and touches nothing of yours.")
        }
        (SetupStage::Unreadable, _) => here.next,
        (_, Some(LoopPosition::Idle)) => {
            suggest("draft new --title \"...\" --template bugfix", "No slice is open.")
        }
        _ => suggest("progress", "A slice is open."),
    };
    let options = (1..).zip(ROUTES).map(|(number, (words, label))| Route {
        number,
        label,
        command: format!("cadence {words}"),
    });
    let initialized = here.status != SetupStage::Uninitialized;
    let menu = Menu { initialized, recommended, options: options.collect(), ending: MenuOutcome::Shown };
    let may_ask = cx.console.prompting() == Prompting::Available;
    let route = |typed: &str| {
        ROUTES.get(typed.trim().parse::<usize>().ok()?.checked_sub(1)?).map(|(words, _)| *words)
    };
    let picked = match &args.pick {
        _ if is_json => return Ok(menu),
        Some(typed) => Some(route(typed).ok_or_else(|| {
            Error::new(format!("--pick takes a number from 1 to {}, and not `{typed}`", ROUTES.len()))
        })?),
        None if may_ask => {
            cx.console.show(&Text::of(&menu));
            let understand = |answer: &str| {
                if ["", "q", "Q"].contains(&answer) { Some(None) } else { route(answer).map(Some) }
            };
            cx.console.choose("\nWhich one? A number, or q:", understand)?.flatten()
        }
        None => return Ok(menu),
    };
    let ending = match picked {
        Some(words)
            if args.yes || may_ask && cx.console.confirm(&format!("Run `git cadence {words}`?"))? =>
        {
            let ran = engine(cx, &Vec::from_iter(words.split(' ')))?;
            MenuOutcome::Ran(ran.text, ran.exit)
        }
        picked => MenuOutcome::Left(picked),
    };
    Ok(Menu { ending, ..menu })
}

impl Report for Menu {
    fn text(&self, out: &mut Text) {
        match &self.ending {
            MenuOutcome::Ran(text, _) => out.lines.extend(text.lines.iter().cloned()),
            MenuOutcome::Left(picked) => {
                if let Some(words) = picked {
                    out.line(format!("When you are ready: git cadence {words}"));
                }
            }
            MenuOutcome::Shown => {
                self.recommended.text(out);
                out.line("");
                for Route { number, label, command } in &self.options {
                    let done = if self.initialized && command == "cadence init" { "  (done)" } else { "" };
                    out.line(format!("  {number}. {label:<42} git {command}{done}"));
                }
            }
        }
    }

    fn exit(&self) -> Exit {
        if let MenuOutcome::Ran(_, exit) = self.ending { exit } else { Exit::Success }
    }
}
