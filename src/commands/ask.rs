//! `ask` and `answer`: pause a slice until a person answers a question.

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text};
use crate::commands::args::text::stored_text;
use crate::model::state::{LoopEvent, OpenSlice};
use crate::workflow::Context;
use crate::workflow::slice::add_step;

#[derive(clap::Args, Debug)]
pub struct AskArgs {
    /// What the work cannot go on without
    #[arg(value_parser = stored_text)]
    question: String,
}

#[derive(clap::Args, Debug)]
pub struct AnswerArgs {
    /// It goes into the record, with the question
    #[arg(value_parser = stored_text)]
    answer: String,
}

/// The report of `ask` and `answer` gives the question, and the answer once there is one.
#[derive(Serialize)]
pub struct QuestionReport {
    #[serde(flatten)]
    slice: Slice,
    question: String,
    answer: Option<String>,
}

pub fn ask(cx: &Context, AskArgs { question }: AskArgs) -> Result<QuestionReport> {
    let asked =
        |open: &OpenSlice| open.refuse_waiting().map(|()| LoopEvent::Asked { question: question.clone() });
    Ok(QuestionReport { slice: add_step(cx, "a question", asked)?.slice, question, answer: None })
}

pub fn answer(cx: &Context, AnswerArgs { answer }: AnswerArgs) -> Result<QuestionReport> {
    let mut question = String::new();
    let open = add_step(cx, "an answer", |open| {
        let no_question = || {
            Error::new(format!("{} waits for no answer", open.slice))
                .hint("`git cadence status --all` shows the worktrees that do")
        };
        question = open.open_question().ok_or_else(no_question)?.to_owned();
        Ok(LoopEvent::Answered { answer: answer.clone() })
    })?;
    Ok(QuestionReport { slice: open.slice, question, answer: Some(answer) })
}

impl Report for QuestionReport {
    fn text(&self, out: &mut Text) {
        match self.answer {
            Some(_) => {
                out.good(format!("{} goes on. It had asked: {}", self.slice, self.question));
                out.next("status");
            }
            None => out
                .line(format!("{} waits until somebody runs `git cadence answer \"...\"` here.", self.slice)),
        }
    }
}
