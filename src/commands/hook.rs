//! `hook` takes an agent's event in a host-neutral form, for a host that has no adapter.

use crate::base::error::{Error, Exit, Result};
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::agent_events::{HookEvent, HookOutcome, HookPayload, handle, read_payload};

// The arguments of `hook`.
#[derive(clap::Args, Debug)]
pub struct Args {
    /// session-start, user-prompt, pre-tool-edit, post-tool-edit, session-stop, subagent-start, subagent-result
    /// or skill-invoke. Standard input may hold JSON with files, skill, agentId and stopHookActive
    event: String,
}

pub fn run(cx: &Context, args: Args) -> Result<HookOutcome> {
    let event: HookEvent =
        args.event.parse().map_err(|error: Error| error.within("unknown hook event").exit(Exit::BadInput))?;
    let payload: HookPayload = read_payload(cx)?;
    if event == HookEvent::PreToolEdit && payload.files.is_empty() {
        cx.console.warn(r#"the payload has no "files", so nothing was checked"#);
    }
    Project::locate(&cx.dir)?;
    handle(cx, event, payload)
}
