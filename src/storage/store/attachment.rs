//! A record as one text file beside its plan, for a clone that cannot reach the store.
//!
//! Each line of each file is prefixed with `|`. A line that a checkout or an editor might change (it contains
//! a CR, ends in a space or has no line end) is written as a JSON string instead. So the attachment's own
//! line ends and trailing spaces do not matter, and the record's bytes come back exactly.

use std::collections::BTreeMap;

use serde_json::Value;

use super::refuse_newer;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::storage::git::Oid;
use crate::storage::git::remote::is_safe_name;

const VERSION: u32 = 1;
const TITLE: &str = "git cadence record, version ";
const FILE: &str = "=== ";

/// A record in the form of one text file that is committed beside its plan.
#[derive(Debug, PartialEq, Eq)]
pub struct Attachment {
    pub id: Oid,
    /// The time of the record's commit, which is needed to rebuild its id.
    pub at: Time,
    pub files: BTreeMap<String, String>,
}

impl Attachment {
    const SUFFIX: &str = "-RECORD.txt";

    /// Returns the path of a slice's attachment, relative to the project.
    pub fn path(slice: &Slice) -> String {
        format!("{}/{slice}{}", Slice::PHASES, Self::SUFFIX)
    }

    /// The slice whose attachment has this path within the phases' folder.
    pub fn slice_of(path: &str) -> Option<Slice> {
        let (phase, id) = path.strip_suffix(Self::SUFFIX)?.split_once('/')?;
        Some(Slice { phase: phase.parse().ok()?, id: id.parse().ok()? })
    }

    pub fn render(&self) -> String {
        let mut text = format!("{TITLE}{VERSION}\nid: {}\ntime: {}\n", self.id, self.at);
        for (name, content) in &self.files {
            text.extend(["\n", FILE, name, "\n"]);
            for line in content.split_inclusive('\n') {
                let is_plain = |line: &&str| {
                    line.trim_end() == *line && !line.contains(|c: char| c.is_control() && c != '\t')
                };
                match line.strip_suffix('\n').filter(is_plain) {
                    Some("") => text.push_str("|\n"),
                    Some(plain) => text.extend(["| ", plain, "\n"]),
                    None => text.extend([Value::from(line).to_string().as_str(), "\n"]),
                }
            }
        }
        text
    }

    /// Parses an attachment; `place` names the file in errors. The caller must check that the files match the
    /// id.
    pub fn parse(text: &str, place: &str) -> Result<Self> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
        let mut lines = (1..).zip(lines).filter(|(_, line)| !line.is_empty());
        let mut field = |name: &str| {
            let value = lines.next().and_then(|(_, line)| line.strip_prefix(name));
            value.ok_or_else(|| Error::new(format!("{place} lacks its `{}` line", name.trim_end())))
        };
        let damaged = || format!("the head of {place} is damaged");
        refuse_newer(field(TITLE)?.parse::<u32>().doing(damaged)?, VERSION, place)?;
        let id = field("id: ")?.parse::<Oid>().doing(damaged)?;
        let at = field("time: ")?.parse::<Time>().doing(damaged)?;

        let mut files: Vec<(String, String)> = Vec::new();
        for (number, line) in lines {
            if let Some(name) = line.strip_prefix(FILE).filter(|name| is_safe_name(name)) {
                files.push((name.to_owned(), String::new()));
                continue;
            }
            let content = match line.strip_prefix('|') {
                Some(rest) => Some(format!("{}\n", rest.strip_prefix(' ').unwrap_or(rest))),
                None => serde_json::from_str(line).ok(),
            };
            let stray = || Error::new(format!("{place}:{number} is not a line of a record"));
            let ((_, file), content) = files.last_mut().zip(content).ok_or_else(stray)?;
            file.push_str(&content);
        }
        // With two files of one name, a reviewer would see content that the record does not have.
        let (listed, files) = (files.len(), BTreeMap::from_iter(files));
        if files.len() < listed {
            return Err(Error::new(format!("{place} holds two files of one name")));
        }
        Ok(Self { id, at, files })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_come_back_whatever_a_checkout_does_to_the_file() {
        let files = [
            ("A.md", "# Plan\n\n  indented\n=== B\n| bar\n\"quoted\"\nhard break  \n\ttab\t\n"),
            ("B", "dos\r\nmac\r\u{1b}[1m\nwide\u{3000}\nno line end"),
            ("C", ""),
        ];
        let attachment = Attachment {
            id: "df07bdbb47d4a67cc1913a209fbcda14935aeee7".parse().unwrap(),
            at: "2026-01-02T03:04:05Z".parse().unwrap(),
            files: files.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect(),
        };
        let text = attachment.render();
        assert!(text.contains("\n=== A.md\n| # Plan\n|\n|   indented\n"), "{text}");
        assert!(text.lines().all(|line| line == line.trim_end()) && !text.contains('\r'));
        for saved in [&text, &text.replace('\n', " \r\n"), &format!("\u{feff}{}", text.trim_end())] {
            assert_eq!(Attachment::parse(saved, "f").unwrap(), attachment);
        }
        for (old, new, expected) in [
            ("=== C", "=== ../C", "is not a line of a record"),
            ("=== C", "=== B", "two files of one name"),
            ("| # Plan", "<<<<<<< HEAD", "f:6 is not a line"),
            ("version 1", "version 2", "format version 2"),
            ("id: ", "", "lacks its `id:` line"),
        ] {
            let error = Attachment::parse(&text.replace(old, new), "f").unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn any_text_survives_and_no_damage_is_a_panic() {
        let attach = |text: &str| Attachment {
            id: "df07bdbb47d4a67cc1913a209fbcda14935aeee7".parse().unwrap(),
            at: "2026-01-02T03:04:05Z".parse().unwrap(),
            files: [("A.md".to_owned(), text.to_owned())].into(),
        };
        for text in crate::base::mutants::of(&[&attach("a\r\n\n=== B\n").render()]) {
            assert_eq!(Attachment::parse(&attach(&text).render(), "f").unwrap(), attach(&text));
            Attachment::parse(&text, "f").ok();
        }
    }
}
