//! How large each input may be. All are far above real sizes, and keep a stray file from using up the memory.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;

#[derive(Clone, Copy)]
pub struct Limit {
    of: &'static str,
    mebibytes: u64,
}

pub const DOCUMENT: Limit = Limit { of: "a plan, a config or other text", mebibytes: 2 };
pub const HOOK_PAYLOAD: Limit = Limit { of: "a hook's payload", mebibytes: 64 };
pub const STORED_FILE: Limit = Limit { of: "a file in the store", mebibytes: 64 };
pub const TEST_REPORT: Limit = Limit { of: "a test report", mebibytes: 256 };
pub const TRANSCRIPT: Limit = Limit { of: "an agent's transcript", mebibytes: 256 };
pub const OUTPUT: Limit = Limit { of: "a command's output", mebibytes: 256 };

impl Limit {
    pub fn check(self, bytes: u64, what: impl Display) -> Result<()> {
        match bytes > self.mebibytes << 20 {
            true => {
                Err(Error::new(format!("{what} is over the limit of {} MiB for {}", self.mebibytes, self.of)))
            }
            false => Ok(()),
        }
    }

    pub fn take(self, input: impl Read, what: impl Display) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(1 << 14);
        input
            .take((self.mebibytes << 20) + 1)
            .read_to_end(&mut bytes)
            .doing(|| format!("could not read {what}"))?;
        self.check(bytes.len() as u64, what).map(|()| bytes)
    }

    pub fn text(self, input: impl Read, what: impl Display) -> Result<String> {
        String::from_utf8(self.take(input, &what)?)
            .doing(|| format!("could not read {what}, which is not valid UTF-8"))
    }

    pub fn bytes(self, path: &Path, shown: impl Display) -> Result<Vec<u8>> {
        self.take(File::open(path).doing(|| format!("could not read {shown}"))?, shown)
    }

    /// A file that the user named, and that must exist.
    pub fn named(self, path: &Path, shown: impl Display) -> Result<String> {
        self.text(File::open(path).doing(|| format!("could not read {shown}"))?, shown)
    }

    pub fn read(self, path: &Path) -> Result<Option<String>> {
        files::optional(File::open(path), path)?.map(|file| self.text(file, path.display())).transpose()
    }
}
