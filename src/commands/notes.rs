//! `notes rebuild`: derives every git note again from history.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::report::{Report, Text, count};
use crate::storage::git::Repo;
use crate::team::notes::{self, NotesUpdate};
use crate::workflow::Context;

#[derive(clap::Args, Debug)]
pub struct Args {}

/// The report of `notes rebuild` counts the notes and the records that this clone lacks.
#[derive(Serialize)]
pub struct Rebuilt {
    #[serde(flatten)]
    update: NotesUpdate,
    shallow: bool,
}

pub fn run(cx: &Context, _: Args) -> Result<Rebuilt> {
    Rebuilt::of(&Repo::open(&cx.dir)?)
}

impl Rebuilt {
    pub fn of(repo: &Repo) -> Result<Self> {
        Ok(Self { update: notes::rebuild(repo)?, shallow: repo.is_shallow() })
    }

    pub fn warn(&self, out: &mut Text) {
        if self.shallow {
            out.warn(
                "this clone is shallow, so older commits have no note; `git fetch --unshallow` brings them",
            );
        }
        if self.update.lacking_records > 0 {
            out.warn(format!(
                "this clone lacks the record of {}; run `git cadence sync` where it was settled, and then \
                 `git cadence onboard` here",
                count(self.update.lacking_records, "stamp")
            ));
        }
    }

    pub fn in_brief(&self) -> String {
        format!("{}; `git log --notes=cadence` shows them", count(self.update.notes, "note"))
    }
}

impl Report for Rebuilt {
    fn text(&self, out: &mut Text) {
        self.warn(out);
        out.good(format!(
            "{}: {}",
            if self.update.changed { "Rebuilt" } else { "Up to date" },
            self.in_brief()
        ));
    }
}
