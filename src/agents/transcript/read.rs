//! Reads a transcript with one JSON event on each line. Each host's adapter interprets its own events.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{ActionKind, AgentAction, Transcript};
use crate::agents::hosts::Host;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::pattern::pattern;
use crate::base::redact::redact;
use crate::base::report::abridged;

/// How one host's transcripts are recognised and read.
pub struct TranscriptFormat {
    /// The command line that prints such a transcript.
    pub command: &'static str,
    /// Returns whether an event, given with its `type`, shows that this host wrote the transcript. Where several
    /// hosts recognise a transcript, the last in the table wins, since others imitate Claude Code's events.
    pub recognises: fn(&str, &Value) -> bool,
    /// Reads an event, given its `type`. It returns `None` if the event lacks a field that it must have.
    pub read_event: fn(&str, &Value, &mut TranscriptBuilder) -> Option<()>,
    /// Whether the next command starts where a `cd` left the shell, as long as that is within the project.
    pub shell_keeps_folder: bool,
    /// A path outside the project that contains one of these is the host's own notes, and is not an edit.
    pub scratch_folders: &'static [&'static str],
}

/// Returns each event with the number of its line. A line that is not JSON gives null.
fn events(text: &str) -> impl Iterator<Item = (usize, Value)> {
    let lines =
        (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, text)| !text.trim().is_empty());
    lines.flat_map(|(line, text)| match files::from_json(text).unwrap_or_default() {
        // With `verbose` set, Claude Code's `--output-format json` prints all its events as one list.
        Value::Array(all) if !all.is_empty() => Vec::from_iter(all.into_iter().map(|event| (line, event))),
        event => vec![(line, event)],
    })
}

impl Transcript {
    pub fn read(text: &str) -> Result<Self> {
        let writer_of = |(_, event): (usize, Value)| {
            let kind = event["type"].as_str()?;
            Host::ALL.iter().rposition(|host| (host.adapter().transcript_format().recognises)(kind, &event))
        };
        let mut builder = TranscriptBuilder::default();
        builder.transcript.host = events(text).filter_map(writer_of).max().map(|index| Host::ALL[index]);
        for (line, event) in events(text) {
            builder.transcript.last_line = line;
            if builder.read_event(&event).is_none() {
                builder.transcript.unreadable_lines.push(line);
            }
            builder.events += 1;
        }
        // A single truncated line is a run that had barely begun, and not a file of the wrong kind.
        let is_truncated = |text: &str| files::from_json::<Value>(text).is_err_and(|error| error.is_eof());
        if builder.transcript.host.is_none()
            && builder.events > 0
            && !(builder.events == 1 && is_truncated(text))
        {
            let titles = Host::alternatives(|host| host.adapter().title());
            let commands =
                Host::alternatives(|host| format!("`{}`", host.adapter().transcript_format().command));
            return Err(Error::bad_input(format!("no line of it is an event of {titles}"))
                .hint(format!("keep the output of {commands}")));
        }
        Ok(builder.transcript)
    }
}

/// A transcript that is being read, to which a host's adapter adds what each event says.
#[derive(Default)]
pub struct TranscriptBuilder {
    transcript: Transcript,
    /// The number of events before the current one.
    events: usize,
    /// The index of each action, by the host's id for it.
    indexes: HashMap<String, usize>,
    /// The actions whose result says nothing about how they ended.
    hidden: HashSet<usize>,
}

impl TranscriptBuilder {
    /// Returns `None` for a malformed event.
    fn read_event(&mut self, event: &Value) -> Option<()> {
        let (kind, host) = (event["type"].as_str()?, self.transcript.host?);
        if self.transcript.folder.is_none() {
            self.transcript.folder = event["cwd"].as_str().map(str::to_owned);
        }
        if self.transcript.model.is_none() {
            let mut names = [event, &event["message"], &event["data"]].into_iter().map(|part| &part["model"]);
            self.transcript.model = names.find_map(Value::as_str).map(|name| abridged(&redact(name), 100));
        }
        (host.adapter().transcript_format().read_event)(kind, event, self)
    }

    fn note_blind_spot(&mut self, reason: &'static str) {
        self.transcript.blind_spots.push((self.transcript.last_line, reason));
    }

    /// Passes over an event that the adapter does not know. Hosts add events often, so only one whose name
    /// suggests an action makes the verdict unknown.
    pub fn skip_event(&mut self, kind: &str) {
        if pattern!(r"(?i)tool|call|command|exec|edit|patch|file_change|^item\.|^assistant$").is_match(kind) {
            self.note_blind_spot("this event is not known, and may stand for an edit or a command");
        }
    }

    /// Records whether the transcript would be complete if it ended with the current event.
    pub fn set_complete(&mut self, is_complete: bool) {
        self.transcript.is_complete = is_complete;
    }

    /// Records the event that ends a run. `is_finished` is false if an error or a limit ended it.
    pub fn end_run(&mut self, is_finished: bool) {
        self.set_complete(true);
        if self.events == 0 {
            self.note_blind_spot("the transcript holds the run's result, and none of its steps");
        } else if !is_finished {
            self.note_blind_spot("an error or a limit ended the run");
        }
    }

    /// Adds an action at the current line. An action without an `id` is never seen to finish.
    pub fn start_action(&mut self, id: Option<&str>, kind: ActionKind) {
        if let Some(id) = id {
            self.indexes.insert(id.to_owned(), self.transcript.actions.len());
        }
        let line = self.transcript.last_line;
        self.transcript.actions.push(AgentAction {
            line,
            kind,
            succeeded: None,
            was_denied: false,
            refusals: Vec::new(),
        });
    }

    /// Says that the latest action's result will not tell how it ended.
    pub fn hide_outcome(&mut self) {
        self.hidden.extend(self.transcript.actions.len().checked_sub(1));
    }

    fn action(&self, id: &str) -> Option<&AgentAction> {
        self.indexes.get(id).map(|&index| &self.transcript.actions[index])
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.action(id).is_some_and(|action| action.succeeded.is_none())
    }

    pub fn is_a_command(&self, id: &str) -> bool {
        self.action(id).is_some_and(|action| matches!(action.kind, ActionKind::Shell(..)))
    }

    pub fn finish_action(&mut self, id: &str, succeeded: bool) {
        if let Some(index) = self.indexes.get(id).filter(|index| !self.hidden.contains(index)) {
            self.transcript.actions[*index].succeeded.get_or_insert(succeeded);
        }
    }

    pub fn note_output(&mut self, id: &str, output: &str) {
        let is_refusal = pattern!("(?i)read-only file system|permission denied|operation not permitted");
        if let Some(&index) = self.indexes.get(id) {
            let lines = output.lines().filter(|line| is_refusal.is_match(line));
            self.transcript.actions[index].refusals.extend(lines.map(str::to_owned));
        }
    }

    pub fn deny_action(&mut self, id: &str) {
        if let Some(&index) = self.indexes.get(id) {
            let action = &mut self.transcript.actions[index];
            (action.succeeded, action.was_denied) = (Some(false), true);
        }
    }
}
