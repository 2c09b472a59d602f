//! The `- key: value` lines of a criterion or a task.

use std::str::FromStr;

use super::Findings;
use super::markdown::{Kind, Line};
use super::syntax::{self, Keyed, bulleted, decode, unmarked};
use crate::base::choice::{choice, nearest};
use crate::base::error::Error;

choice! {
    Key {
        Files = "files",
        Action = "action",
        Verify = "verify",
        Done = "done",
        Depends = "depends",
        Stop = "stop",
        Class = "class",
        Proof = "proof",
        Check = "check",
    }
}

impl Key {
    pub fn named(typed: &str) -> Option<Self> {
        match typed.to_ascii_lowercase().as_str() {
            "file" => Some(Self::Files),
            "depends on" | "depends-on" | "depends_on" | "dependson" | "dependencies" => Some(Self::Depends),
            typed => Self::ALL.iter().copied().find(|key| key.as_str() == typed),
        }
    }
}

pub struct Field<'a> {
    /// None for one that was reported, and is kept only to own the lines under it.
    key: Option<Key>,
    pub line: &'a Line,
    first: &'a str,
    more: Vec<&'a Line>,
}

impl Field<'_> {
    /// The value as typed, with `between` before each item of a nested list.
    pub fn joined(&self, between: &str) -> String {
        let mut value = self.first.to_owned();
        for line in self.more.iter().filter(|line| line.kind == Kind::Text) {
            value.push_str(if bulleted(&line.text) && !value.is_empty() { between } else { " " });
            value.push_str(if bulleted(&line.text) { unmarked(&line.text) } else { &line.text });
        }
        value.trim().to_owned()
    }

    pub fn fenced(&self) -> String {
        let code = self.more.iter().filter(|line| line.kind == Kind::Code);
        code.map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n").trim().to_owned()
    }

    fn continues_at(&self, line: &Line) -> bool {
        let awaited = self.first.is_empty() && self.more.iter().all(|line| line.kind != Kind::Code);
        line.kind == Kind::Text && (line.indent > self.line.indent || !line.opens || awaited)
    }
}

pub struct Fields<'a> {
    fields: Vec<Field<'a>>,
    /// The lines that are part of no field.
    pub prose: Vec<&'a Line>,
}

impl<'a> Fields<'a> {
    /// `is_prose` picks out lines that end a field, whatever their indentation.
    pub fn read(
        body: &[&'a Line],
        keys: &[Key],
        is_prose: fn(&Line) -> bool,
        findings: &mut Findings,
    ) -> Self {
        let keyed = |line: &'a Line| Keyed::of(&line.text).filter(|keyed| keyed.colon && line.is_content());
        let known = |typed: &str| Key::named(typed).filter(|key| keys.contains(key));
        let margin = body.iter().filter(|line| line.is_content()).map(|line| line.indent).min();
        let outer = |line: &Line| Some(line.indent) == margin;
        let outer_keys: Vec<_> =
            body.iter().filter(|line| outer(line)).filter_map(|line| known(keyed(line)?.key)).collect();
        let names = || keys.iter().map(|key| key.as_str());

        let mut read = Self { fields: Vec::new(), prose: Vec::new() };
        let mut open = false;
        for &line in body {
            if line.is_content() && is_prose(line) {
                open = false;
            } else if let Some(Keyed { key: typed, value, .. }) = keyed(line) {
                let mut key = known(typed);
                let meant = nearest(typed, names());
                // Deeper in, a key that the item has elsewhere is just a word in wrapped text.
                let is_field = match key {
                    Some(key) => outer(line) || !outer_keys.contains(&key),
                    None => (outer(line) || !open) && (bulleted(&line.text) || meant.is_some()),
                };
                if is_field {
                    if key.is_none() {
                        let advice = meant.map_or_else(
                            || format!("the fields here are {}", syntax::list(names())),
                            |meant| format!("did you mean `{meant}`?"),
                        );
                        findings.warn(line.number, format!("unknown field `{typed}` is not read: {advice}"));
                    } else if key.take_if(|key| read.get(*key).is_some()).is_some() {
                        let message = format!(
                            "`{typed}` is repeated, and only the first is read: merge them, or start a new item with its own `###` heading and id"
                        );
                        findings.warn(line.number, message);
                    }
                    read.fields.push(Field { key, line, first: value, more: Vec::new() });
                    open = true;
                    continue;
                }
            }
            match read.fields.last_mut() {
                Some(field) if open && (!line.is_content() || field.continues_at(line)) => {
                    field.more.push(line)
                }
                _ if line.is_content() => {
                    open = false;
                    read.prose.push(line);
                }
                _ => {}
            }
        }
        read
    }

    pub fn get(&self, key: Key) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == Some(key))
    }

    pub fn text(&self, key: Key) -> String {
        let Some(field) = self.get(key) else { return String::new() };
        let value = field.joined(" ");
        decode(&if value.is_empty() { field.fenced() } else { value })
    }

    pub fn choice<T: FromStr<Err = Error>>(&self, key: Key, findings: &mut Findings) -> Option<T> {
        let line = self.get(key)?.line.number;
        let parsed = syntax::bare(&self.text(key)).parse();
        parsed.map_err(|error| findings.error(line, format!("correct `{key}`: {error}"))).ok()
    }
}
