//! Prints a first prompt to give to a coding agent.

use serde::Serialize;

use crate::base::report::{Report, Text};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// What you want built
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
}

/// An agent prompt is the text that starts a coding agent on a goal.
#[derive(Serialize)]
pub struct AgentPrompt {
    goal: Option<String>,
    prompt: String,
}

pub fn run(args: Args) -> AgentPrompt {
    let goal = args.goal.filter(|goal| !goal.trim().is_empty());
    let template = include_str!("../../../hooks/agents/first-prompt.md").replace('\r', "");
    AgentPrompt { prompt: template.replace("{{goal}}", goal.as_deref().unwrap_or("<your goal>")), goal }
}

impl Report for AgentPrompt {
    fn text(&self, out: &mut Text) {
        out.line(self.prompt.trim_end());
    }
}
