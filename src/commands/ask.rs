//! `ask` and `answer`: a slice waits for a person.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::commands::args::text::said;
use crate::model::state::{LoopEvent, OpenSlice};
use crate::workflow::Context;
use crate::workflow::slice::note;

#[derive(clap::Args, Debug)]
pub struct Question {
    /// What the work cannot go on without
    #[arg(value_parser = said)]
    question: String,
}

#[derive(clap::Args, Debug)]
pub struct Answer {
    /// It goes into the record, with the question
    #[arg(value_parser = said)]
    answer: String,
}

#[derive(Serialize)]
pub struct Exchange {
    #[serde(flatten)]
    slice: Slice,
    question: String,
    answer: Option<String>,
}

pub fn ask(cx: &Context, Question { question }: Question) -> Result<Exchange> {
    let asked =
        |open: &OpenSlice| open.refuse_waiting().map(|()| LoopEvent::Asked { question: question.clone() });
    Ok(Exchange { slice: note(cx, "a question", asked)?.slice, question, answer: None })
}

pub fn answer(cx: &Context, Answer { answer }: Answer) -> Result<Exchange> {
    let mut question = String::new();
    let open = note(cx, "an answer", |open| {
        let unasked = || {
            Error::new(format!("{} waits for no answer", open.slice))
                .hint("`git cadence status --all` shows the worktrees that do")
        };
        question = open.waiting().ok_or_else(unasked)?.to_owned();
        Ok(LoopEvent::Answered { answer: answer.clone() })
    })?;
    Ok(Exchange { slice: open.slice, question, answer: Some(answer) })
}

impl Report for Exchange {
    fn text(&self, out: &mut Text) {
        match self.answer {
            Some(_) => {
                out.good(format!("{} goes on. It had asked: {}", self.slice, self.question));
                out.next("next");
            }
            None => out
                .line(format!("{} waits until somebody runs `git cadence answer \"...\"` here.", self.slice)),
        }
    }
}
