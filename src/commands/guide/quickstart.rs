//! `quickstart`: says how far the project is set up and what to try. It only reads, and never fails.

use serde::Serialize;

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::report::{Report, Text};
use crate::model::state::{Loop, LoopPosition};
use crate::workflow::Context;
use crate::workflow::next_step::{NextSteps, Suggestion};

choice! {
    /// A setup stage says whether there is a project here and whether it can be read.
    SetupStage { Uninitialized = "uninitialized", Initialized = "initialized", Unreadable = "unreadable" }
}

/// The report of `quickstart` gives the project's state and the commands to try.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QuickstartReport {
    pub status: SetupStage,
    pub loop_position: Option<LoopPosition>,
    pub next: Suggestion,
    commands: Vec<Suggestion>,
}

pub fn run(cx: &Context) -> QuickstartReport {
    let read_state = || -> Result<_> {
        let Some(project) = cx.project_if_any()? else { return Ok(None) };
        let here = Loop::read(&project)?;
        Ok(Some((here.position(), NextSteps::of(&project, &here)?.first())))
    };
    let (status, loop_position, next) = match read_state() {
        Ok(Some((position, next))) => (SetupStage::Initialized, Some(position), next),
        Ok(None) => (
            SetupStage::Uninitialized,
            None,
            Suggestion::new("init", "This sets the project up, in a git repository."),
        ),
        Err(error) => (SetupStage::Unreadable, None, Suggestion::new("doctor", error.chain())),
    };
    let commands = vec![
        Suggestion::new("demo", "see the whole loop, in a throwaway repository").released_as("tutorial"),
        Suggestion::new("init", "set a project up"),
        Suggestion::new("host install claude", "set up Claude Code; `codex` and others work too"),
        Suggestion::new("explain", "read about the loop, the gates and the tokens"),
        Suggestion::new("config explain", "see which gates your config selects"),
        Suggestion::new("status", "get the next step, at any time").released_as("progress"),
        Suggestion::new("doctor", "find what is wrong"),
    ];
    QuickstartReport { status, loop_position, next, commands }
}

impl Report for QuickstartReport {
    fn text(&self, out: &mut Text) {
        out.line(match (self.status, self.loop_position) {
            (_, Some(position)) => format!("The project is set up, and its loop is in {position}."),
            (SetupStage::Unreadable, _) => "The project cannot be read.".into(),
            _ => "There is no git cadence project here yet.".into(),
        });
        self.next.text(out);
        out.line("");
        for suggestion in &self.commands {
            out.line(format!("  git {:<28} {}", suggestion.command, suggestion.reason));
        }
    }
}
