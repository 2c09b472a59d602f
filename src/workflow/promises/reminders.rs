//! What somebody who is about to change some files should know about them.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Promises, find_subjects};
use crate::backlog::ledger::{Knowledge, Ledger};
use crate::base::error::Result;
use crate::base::report::{abridged, list};
use crate::model::plan::{Plan, Task};
use crate::model::project::Project;

/// The promises that rest on some files and the knowledge notes about them, each as one line.
#[derive(Default, Serialize, JsonSchema)]
pub struct Reminders {
    promises: Vec<String>,
    knowledge: Vec<String>,
}

impl Reminders {
    /// The number of characters of a note that are shown.
    pub const NOTE_LENGTH: usize = 400;

    /// Collects those for the files of `tasks`. What concerns an earlier task comes first.
    pub fn for_tasks<'t>(
        project: &Project,
        plan: &Plan,
        tasks: impl IntoIterator<Item = &'t Task>,
    ) -> Result<Self> {
        let files = Vec::from_iter(tasks.into_iter().flat_map(|task| task.files.iter().cloned()));
        if files.is_empty() {
            return Ok(Self::default());
        }
        let mut promises = Promises::landed(project)?.in_force;
        promises.retain(|promise| {
            !plan
                .ended_criteria()
                .any(|(old, _)| old.may_mean(&promise.slice) && old.criterion == promise.criterion)
        });
        find_subjects(project, &mut promises)?;
        // A newer promise is likelier to be about the code as it is.
        let ranked = promises
            .iter()
            .rev()
            .filter_map(|each| Some((files.iter().position(|file| each.rests_on(file))?, each)));
        let mut ranked = Vec::from_iter(ranked);
        ranked.sort_by_key(|(rank, _)| *rank);
        let notes = Knowledge::about(&Ledger::open(project)?, &files)?;
        Ok(Self {
            promises: ranked
                .iter()
                .map(|(_, each)| format!("{}: {}", each.full_name(), abridged(&each.statement(), 240)))
                .collect(),
            knowledge: notes
                .iter()
                .map(|note| format!("{}: {}", list(&note.paths), abridged(&note.text, Self::NOTE_LENGTH)))
                .collect(),
        })
    }

    /// Returns lines that take about `room` bytes at most. Each kind has half of it, and what the other leaves.
    pub fn lines(&self, room: usize) -> Vec<String> {
        let size = |lines: &[String]| lines.iter().map(|line| line.len() + 3).sum::<usize>();
        let for_notes = size(&self.knowledge).min((room / 2).max(room.saturating_sub(size(&self.promises))));
        let kinds = [
            (
                &self.promises,
                room - for_notes,
                "These promises rest on the files of this work, and must hold unless a criterion replaces them:",
                "promises PATH",
            ),
            (
                &self.knowledge,
                for_notes,
                "These notes are about the files of this work:",
                "knowledge list --path PATH",
            ),
        ];
        let mut lines = Vec::new();
        for (all, room, heading, command) in kinds.into_iter().filter(|(all, ..)| !all.is_empty()) {
            let fitting = (1..=all.len()).take_while(|length| size(&all[..*length]) <= room).count();
            lines.push(heading.to_owned());
            lines.extend(all[..fitting].iter().map(|line| format!("- {line}")));
            if fitting < all.len() {
                lines.push(format!("- `git cadence {command}` lists {} more.", all.len() - fitting));
            }
        }
        lines
    }
}
