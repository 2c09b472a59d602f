use super::Context;
use super::moves::{Moves, Suggestion};
use crate::error::Result;
use crate::report::{Report, Text};

pub fn run(cx: &Context) -> Result<Suggestion> {
    Ok(Moves::of(&cx.open()?.1).first())
}

impl Report for Suggestion {
    fn text(&self, out: &mut Text) {
        out.line(format!("Next: git {}", self.command));
        out.line(format!("Reason: {}", self.reason));
    }
}
