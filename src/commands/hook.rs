//! Events that a coding agent's host reports.

use serde::{Deserialize, Serialize};

use super::Context;
use crate::error::{Doing, Error, Result};
use crate::report::{Report, Text};
use crate::telemetry;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// `skill-invoke`, with {"skill": "NAME"} on standard input
    event: String,
}

#[derive(Serialize, Deserialize)]
pub struct SkillUse {
    skill: String,
}

pub fn run(cx: &Context, args: Args, payload: impl std::io::Read) -> Result<SkillUse> {
    if args.event != "skill-invoke" {
        return Err(Error::bad_input(format!("`{}` is not a hook event", args.event))
            .hint("the one event is skill-invoke"));
    }
    let used: SkillUse =
        serde_json::from_reader(payload).doing(|| r#"standard input must hold {"skill": "NAME"}"#)?;
    let project = cx.project()?;
    if project.config.telemetry.skill_invocations {
        telemetry::note_skill(&project, &used.skill)?;
    }
    Ok(used)
}

/// A host would put any output into the agent's context.
impl Report for SkillUse {
    fn text(&self, _: &mut Text) {}
}
