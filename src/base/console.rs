//! How a command reaches the person who ran it, without knowing which front end that is.

use std::cell::RefCell;

use crate::base::error::{Error, Result};
use crate::base::report::Text;

/// Whether the user can be asked a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prompting {
    Available,
    /// No user is present, so steps that would ask go on without an answer.
    Unavailable,
    /// No user is present, and `CADENCE_REQUIRE_TTY` forbids going on without an answer.
    Missing,
}

/// A front end's way to ask the user questions and show progress while a command runs.
pub trait Console {
    fn prompting(&self) -> Prompting;

    /// Whether standard input is a real terminal. Scripted answers do not make one.
    fn has_terminal(&self) -> bool;

    /// Returns the piped input, unless standard input is a terminal or belongs to the front end.
    fn input(&self) -> Option<Box<dyn std::io::Read>>;

    /// Asks a question and returns one line of answer. The end of the input is an error.
    fn ask(&self, question: &str) -> Result<String>;

    /// Shows text now, ahead of the command's report.
    fn show(&self, text: &Text);

    /// Shows that slow work is going on, until the value is dropped.
    fn working(&self, what: &str) -> Box<dyn std::any::Any>;

    /// Like [`Console::working`], for one of a few long steps. A log, which shows no spinner, gets a line for it.
    fn step(&self, what: &str) -> Box<dyn std::any::Any> {
        self.working(what)
    }
}

impl dyn Console + '_ {
    pub fn tell(&self, write: impl FnOnce(&mut Text)) {
        let mut text = Text::default();
        write(&mut text);
        self.show(&text);
    }

    pub fn warn(&self, message: &str) {
        self.tell(|out| out.warn(message));
    }

    /// Asks until `parse` accepts the answer, three times at most.
    pub fn choose<T>(&self, question: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        for _ in 0..3 {
            if let Some(choice) = parse(self.ask(question)?.trim()) {
                return Ok(Some(choice));
            }
        }
        Ok(None)
    }

    pub fn confirm(&self, question: &str) -> Result<bool> {
        let answer =
            self.choose(&format!("{question} [y/n]"), |answer| match answer.to_lowercase().as_str() {
                "y" | "yes" => Some(true),
                "n" | "no" => Some(false),
                _ => None,
            });
        Ok(answer? == Some(true))
    }
}

/// A console for a front end with no user present, which collects the output for that front end to pass on.
#[derive(Default)]
pub struct CapturedConsole {
    shown: RefCell<Text>,
    input: Option<String>,
}

impl CapturedConsole {
    pub fn fed(input: Option<String>) -> Self {
        Self { input, ..Self::default() }
    }

    pub fn take(&self) -> Text {
        self.shown.take()
    }
}

impl Console for CapturedConsole {
    fn prompting(&self) -> Prompting {
        if std::env::var_os("CADENCE_REQUIRE_TTY").is_some_and(|value| value == "1") {
            Prompting::Missing
        } else {
            Prompting::Unavailable
        }
    }

    fn has_terminal(&self) -> bool {
        false
    }

    fn input(&self) -> Option<Box<dyn std::io::Read>> {
        self.input.clone().map(|text| Box::new(std::io::Cursor::new(text)) as _)
    }

    fn ask(&self, question: &str) -> Result<String> {
        Err(Error::new(format!("there is nobody to ask: {question}")))
    }

    fn show(&self, text: &Text) {
        self.shown.borrow_mut().lines.extend(text.lines.iter().cloned());
    }

    fn working(&self, _: &str) -> Box<dyn std::any::Any> {
        Box::new(())
    }
}
