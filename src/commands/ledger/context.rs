//! `context`: what an agent or a reviewer should know, within a size limit.

use crate::base::error::{Error, Exit, Result};
use crate::workflow::Context;
use crate::workflow::backlog::context_packet::{ContextPacket, DEFAULT_MAX_BYTES};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Who it is for: phase, handoff, review or agent
    scope: String,
    /// The most that the output may take, as text or as JSON; 0 is no limit
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_BYTES)]
    max_bytes: usize,
}

pub fn run(cx: &Context, args: Args) -> Result<ContextPacket> {
    let scope =
        args.scope.parse().map_err(|error: Error| error.within("unknown scope").exit(Exit::BadInput))?;
    ContextPacket::of(cx, cx.project_if_any()?.as_ref(), scope, args.max_bytes)
}
