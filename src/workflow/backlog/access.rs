//! Reads and changes the ledgers, with the warnings that the user should see.

use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::ledger;
use crate::backlog::ledger::{Ledger, LedgerEntry, Revision};
use crate::base::error::Result;
use crate::base::report::{Report, Text, abridged, one_line};
use crate::model::project::Project;
use crate::team::legacy;
use crate::workflow::Context;
use crate::workflow::history::reasons::ReasonIndex;

impl Context<'_> {
    pub fn reading<T>(&self, read: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        self.reading_in(&self.project()?, read)
    }

    /// Reads the ledgers, and warns of anything that the answer leaves out: unimported, damaged or unfetched
    /// entries.
    pub fn reading_in<T>(&self, project: &Project, read: impl FnOnce(&Ledger) -> Result<T>) -> Result<T> {
        let ledger = Ledger::open(project)?;
        self.mention_old_ledgers(project)?;
        let answer = read(&ledger)?;
        for notice in ledger.omissions()? {
            self.console.warn(&notice);
        }
        Ok(answer)
    }

    /// Reads the ledgers for what they say about slices. An empty backlog is no surprise there, so only damage is
    /// warned of.
    pub fn reasons(&self, project: &Project) -> Result<ReasonIndex> {
        let ledger = Ledger::open(project)?;
        self.mention_old_ledgers(project)?;
        let reasons = ReasonIndex::read(&ledger)?;
        for notice in ledger.damage_notices() {
            self.console.warn(&notice);
        }
        Ok(reasons)
    }

    /// Changes the ledgers in one commit. Any error is prefixed with the name of `command`.
    pub fn revising<T>(&self, command: &str, change: impl FnMut(&mut Revision) -> Result<T>) -> Result<T> {
        self.revising_in(&self.project()?, command, change)
    }

    pub fn revising_in<T>(
        &self,
        project: &Project,
        command: &str,
        mut change: impl FnMut(&mut Revision) -> Result<T>,
    ) -> Result<T> {
        self.mention_old_ledgers(project)?;
        let revised = ledger::revise(project, |revision| Ok((change(revision)?, revision.has_redacted)));
        let (outcome, has_redacted) = revised.map_err(|error| error.within(&format!("{command} refused")))?;
        if has_redacted {
            self.console.warn("what looks like a secret was stored as [REDACTED]");
        }
        Ok(outcome)
    }

    fn mention_old_ledgers(&self, project: &Project) -> Result<()> {
        if [legacy::ledgers::DIR, legacy::handoffs::DIR].iter().any(|dir| project.root.join(dir).exists()) {
            // Listing every phase would take longer than most of these commands do.
            if let Some(notice) = legacy::quick_notice(project)? {
                self.console.warn(&notice);
            }
        }
        Ok(())
    }

    /// Changes one entry. `change` returns the outcome as the rest of a sentence that starts with the entry's
    /// id.
    pub fn amend_entry<E: LedgerEntry>(
        &self,
        verb: &str,
        typed: &str,
        change: impl Fn(&mut Revision, &mut E) -> Result<String>,
    ) -> Result<ChangedEntry<E>> {
        self.revising(&format!("{} {verb}", E::KIND.command()), |revision| {
            let mut entry: E = revision.find(typed)?;
            let outcome = change(revision, &mut entry)?;
            revision.put(&mut entry)?;
            revision.subject = format!("{} {verb} {}", E::KIND.command(), one_line(&entry.id().0));
            Ok(ChangedEntry { lines: vec![format!("{} {}", entry.id(), revision.redacted(&outcome))], entry })
        })
    }
}

/// A changed entry is a ledger entry as a command left it.
#[derive(Serialize, JsonSchema)]
pub struct ChangedEntry<E> {
    #[serde(flatten)]
    pub entry: E,
    #[serde(skip)]
    pub lines: Vec<String>,
}

impl<E: LedgerEntry> ChangedEntry<E> {
    pub fn added(revision: &mut Revision, mut entry: E) -> Result<Self> {
        revision.put(&mut entry)?;
        revision.subject =
            format!("{} add {}: {}", E::KIND.command(), entry.id(), abridged(entry.title(), 50));
        Ok(Self { lines: vec![format!("Added {}: {}", entry.id(), one_line(entry.title()))], entry })
    }
}

impl<E: Serialize> Report for ChangedEntry<E> {
    fn text(&self, out: &mut Text) {
        let Some((first, rest)) = self.lines.split_first() else { return };
        out.good(first);
        for line in rest {
            out.line(line);
        }
    }
}
