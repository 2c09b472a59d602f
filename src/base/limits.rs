//! How large each input may be. All are far above real sizes, and keep a stray file from using up the memory.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;

/// The largest size allowed for one kind of input.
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
pub const SOURCE: Limit = Limit { of: "a file of the project", mebibytes: 256 };
pub const OTHER_FILE: Limit = Limit { of: "a log, a cache or a settings file", mebibytes: 256 };
pub const OUTPUT: Limit = Limit { of: "a command's output", mebibytes: 256 };

impl Limit {
    pub fn check(self, bytes: u64, what: impl Display) -> Result<()> {
        self.check_size(bytes, &what)
    }

    fn check_size(self, bytes: u64, what: &dyn Display) -> Result<()> {
        if bytes > self.mebibytes << 20 {
            return Err(Error::new(format!(
                "{what} is over the limit of {} MiB for {}",
                self.mebibytes, self.of
            )));
        }
        Ok(())
    }

    pub fn take(self, mut input: impl Read, what: impl Display) -> Result<Vec<u8>> {
        self.read_bytes(&mut input, &what)
    }

    fn read_bytes(self, input: &mut dyn Read, what: &dyn Display) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(1 << 14);
        input
            .take((self.mebibytes << 20) + 1)
            .read_to_end(&mut bytes)
            .doing(|| format!("could not read {what}"))?;
        self.check(bytes.len() as u64, what).map(|()| bytes)
    }

    pub fn text(self, mut input: impl Read, what: impl Display) -> Result<String> {
        self.read_text(&mut input, &what)
    }

    fn read_text(self, input: &mut dyn Read, what: &dyn Display) -> Result<String> {
        String::from_utf8(self.read_bytes(input, what)?)
            .doing(|| format!("could not read {what}, which is not valid UTF-8"))
    }

    pub fn bytes(self, path: &Path, shown: impl Display) -> Result<Vec<u8>> {
        self.take(File::open(path).doing(|| format!("could not read {shown}"))?, shown)
    }

    /// Reads a file that the user named, so a missing one is an error, and a pipe is not.
    pub fn named(self, path: &Path, shown: impl Display) -> Result<String> {
        self.text(File::open(path).doing(|| format!("could not read {shown}"))?, shown)
    }

    /// Reads a text file, if it exists.
    pub fn read(self, path: &Path) -> Result<Option<String>> {
        open_regular(path)?.map(|file| self.text(file, path.display())).transpose()
    }

    /// Reads a file that need not be text, if it exists.
    pub fn read_raw(self, path: &Path) -> Result<Option<Vec<u8>>> {
        open_regular(path)?.map(|file| self.take(file, path.display())).transpose()
    }

    /// Reads a text file that need not be valid UTF-8, if it exists.
    pub fn read_lossy(self, path: &Path) -> Result<Option<String>> {
        Ok(self.read_raw(path)?.map(bstr::ByteVec::into_string_lossy))
    }
}

/// Opens a file that the user did not name. A pipe would wait for a writer, and a device may never end.
fn open_regular(path: &Path) -> Result<Option<File>> {
    match files::optional(path.metadata(), path)? {
        Some(about) if about.is_file() => files::optional(File::open(path), path),
        Some(_) => Err(Error::new(format!("{} is not a regular file", path.display()))
            .hint("put a plain file in its place, or remove it")),
        None => Ok(None),
    }
}
