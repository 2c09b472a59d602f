//! Reads a transcript with one JSON event on each line. Each host's adapter interprets its own events.

use std::collections::HashMap;

use serde_json::Value;

use super::{ActionKind, AgentAction, Transcript};
use crate::agents::hosts::Host;
use crate::base::error::{Error, Result};
use crate::base::files;

/// How one host's transcripts are recognised and read.
pub struct TranscriptFormat {
    /// The command line that prints such a transcript.
    pub command: &'static str,
    /// The words that follow "The output of" in the help.
    pub help: &'static str,
    /// Returns whether an event with this `type` is one of the host's.
    pub recognises: fn(&str) -> bool,
    /// Reads an event, given its `type`. It returns `None` if the event lacks a field that it must have.
    pub read_event: fn(&str, &Value, &mut TranscriptBuilder) -> Option<()>,
    /// Whether the next command starts where a `cd` left the shell, as long as that is within the project.
    pub shell_keeps_folder: bool,
    /// A path outside the project that contains one of these is the host's own notes, and is not an edit.
    pub scratch_folders: &'static [&'static str],
}

impl Transcript {
    pub fn read(text: &str) -> Result<Self> {
        let (mut builder, mut events) = (TranscriptBuilder::default(), 0);
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        for (line, text) in lines.filter(|(_, text)| !text.trim().is_empty()) {
            builder.transcript.last_line = line;
            match files::from_json::<Value>(text) {
                Ok(event) if builder.read_event(&event).is_some() => {}
                _ => builder.transcript.unreadable_lines.push(line),
            }
            events += 1;
        }
        // A single truncated line is a run that had barely begun, and not a file of the wrong kind.
        let is_truncated = |text: &str| files::from_json::<Value>(text).is_err_and(|error| error.is_eof());
        if builder.transcript.host.is_none() && events > 0 && !(events == 1 && is_truncated(text)) {
            let titles = Host::alternatives(|host| host.adapter().title());
            let commands: Vec<_> =
                Host::adapters().map(|adapter| adapter.transcript_format().command).collect();
            return Err(Error::bad_input(format!("no line of it is an event of {titles}"))
                .hint(format!("keep the output of `{}`", commands.join("`, or of `"))));
        }
        Ok(builder.transcript)
    }
}

/// A transcript that is being read, to which a host's adapter adds what each event says.
#[derive(Default)]
pub struct TranscriptBuilder {
    transcript: Transcript,
    /// The index of each action that has not finished, by the host's id for it.
    running: HashMap<String, usize>,
}

impl TranscriptBuilder {
    /// Returns `None` for a malformed event. An event that no host recognises is skipped.
    fn read_event(&mut self, event: &Value) -> Option<()> {
        let kind = event["type"].as_str()?;
        // The host of the earlier events is asked first, since two hosts may use the same `type`.
        let mut hosts = self.transcript.host.into_iter().chain(Host::ALL.iter().copied());
        let Some(host) = hosts.find(|host| (host.adapter().transcript_format().recognises)(kind)) else {
            return Some(());
        };
        self.transcript.host.get_or_insert(host);
        if self.transcript.folder.is_none() {
            self.transcript.folder = event["cwd"].as_str().map(str::to_owned);
        }
        (host.adapter().transcript_format().read_event)(kind, event, self)
    }

    /// Records whether the transcript would be complete if it ended with the current event.
    pub fn set_complete(&mut self, is_complete: bool) {
        self.transcript.is_complete = is_complete;
    }

    /// Adds an action at the current line. An action without an `id` is never seen to finish.
    pub fn start_action(&mut self, id: Option<&str>, kind: ActionKind) {
        if let Some(id) = id {
            self.running.insert(id.to_owned(), self.transcript.actions.len());
        }
        self.transcript.actions.push(AgentAction { line: self.transcript.last_line, kind, succeeded: None });
    }

    pub fn is_running(&self, id: &str) -> bool {
        self.running.contains_key(id)
    }

    pub fn finish_action(&mut self, id: &str, succeeded: bool) {
        if let Some(index) = self.running.remove(id) {
            self.transcript.actions[index].succeeded = Some(succeeded);
        }
    }
}
