//! An error means that a command could not do its job. A gate's refusal is not one: it belongs in
//! the command's report.

use std::error::Error as StdError;

/// A result whose error is this crate's [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Every exit code that the tool has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Exit {
    Success = 0,
    /// A refusal, a usage mistake or an unreadable file.
    Failure = 1,
    /// The input names something that is missing, invalid or already there.
    BadInput = 2,
    /// The thing that was checked exists but is unfinished.
    Incomplete = 3,
    Interrupted = 130,
}

/// An error with its cause, hints for the user, and the exit code that it leads to.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    #[source]
    cause: Option<Box<dyn StdError + Send + Sync>>,
    pub hints: Vec<String>,
    pub exit: Exit,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), cause: None, hints: Vec::new(), exit: Exit::Failure }
    }

    pub fn bad_input(message: impl Into<String>) -> Self {
        Self::new(message).exit(Exit::BadInput)
    }

    /// Adds a hint that tells the user what to do next.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// Prefixes the message with what was being done.
    pub fn within(mut self, doing: &str) -> Self {
        self.message = format!("{doing}: {}", self.message);
        self
    }

    pub fn exit(mut self, exit: Exit) -> Self {
        self.exit = exit;
        self
    }

    /// Returns the message followed by each of its causes.
    pub fn chain(&self) -> String {
        let first: &dyn StdError = self;
        let links = std::iter::successors(Some(first), |&error| error.source());
        links.map(ToString::to_string).collect::<Vec<_>>().join(": ")
    }

    /// This is kept out of line because [`ErrorContext::doing`] is instantiated at every call site.
    #[cold]
    #[inline(never)]
    fn caused_by(cause: Box<dyn StdError + Send + Sync>, message: String) -> Self {
        Self { cause: Some(cause), ..Self::new(message) }
    }
}

/// An extension of `Result` that says what was being done when a call failed, and keeps its error as the
/// cause.
pub trait ErrorContext<T> {
    fn doing<M: Into<String>>(self, what: impl FnOnce() -> M) -> Result<T>;
}

impl<T, E: Into<Box<dyn StdError + Send + Sync>>> ErrorContext<T> for Result<T, E> {
    fn doing<M: Into<String>>(self, what: impl FnOnce() -> M) -> Result<T> {
        match self {
            Ok(value) => Ok(value),
            Err(cause) => Err(Error::caused_by(cause.into(), what().into())),
        }
    }
}
