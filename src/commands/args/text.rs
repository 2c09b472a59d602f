//! Parses the free text that flags take.

use crate::base::error::{Error, Result};
use crate::base::redact::redact_prose;

/// Parses free text that must not be blank.
pub fn non_blank(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::new("it cannot be blank")),
        text => Ok(text.replace("\r\n", "\n")),
    }
}

/// Parses typed text that goes into the store, and redacts any secret in it.
pub fn stored_text(text: &str) -> Result<String> {
    match text.trim() {
        "" => Err(Error::new("it cannot be blank")),
        text => Ok(redact_prose(text)),
    }
}
