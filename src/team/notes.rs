//! A short note on each commit that brings a stamp. Notes are derived from history and the records,
//! and nothing reads them back.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::report::{Report, Text, count, list};
use crate::base::time::Time;
use crate::model::record::Record;
use crate::storage::git::{Oid, Repo};
use crate::team::githooks::stamps::{self, ChangedPlan, PlanLocation, StampStatus};

pub const REF: &str = "refs/notes/cadence";
/// The most slices that one note lists, since one import can stamp hundreds of plans.
const SLICES_IN_A_NOTE: usize = 8;

/// The result of writing the git notes.
#[derive(Default, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NotesUpdate {
    pub notes: usize,
    /// The number of stamps whose records this clone lacks.
    pub lacking_records: usize,
    pub changed: bool,
}

/// Derives all the notes again, and drops any others.
pub fn rebuild(repo: &Repo) -> Result<NotesUpdate> {
    let everything = ["HEAD", "--branches", "--remotes", "--tags"].map(str::to_owned);
    write(repo, &stamps::commits(repo, &everything)?, false)
}

/// Brings the notes of these commits up to date.
pub fn update(repo: &Repo, commits: &[Oid]) -> Result<NotesUpdate> {
    write(repo, commits, true)
}

fn write(repo: &Repo, commits: &[Oid], keep_others: bool) -> Result<NotesUpdate> {
    let objects = repo.objects();
    let (mut writer, mut noted, mut fresh) = (objects.writer(), NotesUpdate::default(), BTreeMap::new());
    for plans in stamps::changed_by(repo, commits)?.chunk_by(|a, b| a.commit == b.commit) {
        let text = note(repo, plans, &mut noted)?;
        fresh.extend(text.map(|text| writer.file(plans[0].commit.to_string(), text)).transpose()?);
    }
    noted.notes = fresh.len();
    if fresh.is_empty() && keep_others {
        return Ok(noted);
    }

    let lock = Lock::acquire(&repo.shared_path("notes.lock"))?;
    let old = objects.tree_of(repo.read_ref(REF)?)?;
    // `git notes` may have spread the names over folders.
    let kept = if keep_others { objects.diff(objects.empty_tree(), old)? } else { Vec::new() };
    let kept = kept.into_iter().map(|note| (note.path.replace('/', ""), note.new));
    let tree = writer.tree(objects.empty_tree(), kept.chain(fresh))?;
    noted.changed = tree != old;
    if noted.changed {
        // The commit has no parent: derived data needs no history, and `git log --all` would show it.
        let commit = writer.commit(tree, &[], &repo.author(), Time::now(), "Notes by git cadence\n")?;
        writer.sync()?;
        repo.advance(REF, &lock, |_| Ok(commit))?;
    }
    Ok(noted)
}

fn note(repo: &Repo, plans: &[ChangedPlan], noted: &mut NotesUpdate) -> Result<Option<String>> {
    let mut lines = Vec::new();
    for plan in plans.iter().filter(|plan| plan.has_new_stamp) {
        let what = match StampStatus::of_changed(repo, plan)? {
            StampStatus::None | StampStatus::Unstamped => continue,
            StampStatus::Lacking(id) => {
                noted.lacking_records += 1;
                format!("stamped with the record {}, which this clone lacks", id.short())
            }
            StampStatus::Unsound(problem) => format!("stamped, but {}", problem.message),
            StampStatus::Sound(record) => settled(&record),
        };
        let PlanLocation { prefix, slice } = &plan.place;
        let project = prefix.strip_suffix('/').map(|folder| format!(" in {folder}")).unwrap_or_default();
        lines.push(format!("{slice}{project} {what}").replace(char::is_control, " ") + "\n");
    }
    if lines.len() > SLICES_IN_A_NOTE {
        let rest = lines.split_off(SLICES_IN_A_NOTE).len();
        lines.push(format!("and {}\n", count(rest, "more slice")));
    }
    Ok((!lines.is_empty()).then(|| lines.concat()))
}

fn settled(record: &Record) -> String {
    let results = &record.summary.ac_results;
    let passed = results.iter().filter(|result| result.pass).count();
    let mut gates: Vec<_> = record.summary.bypasses().into_iter().map(|bypass| bypass.gate).collect();
    gates.sort();
    gates.dedup();
    let bypassed = if gates.is_empty() { String::new() } else { format!(", bypassing {}", list(gates)) };
    let verb = if record.proof.is_some() { "settled" } else { "imported" };
    format!("{verb}: {passed} of {} criteria pass{bypassed} (record {})", results.len(), record.id.short())
}

/// What rebuilding every note found, with the records that this clone lacks.
#[derive(Serialize)]
pub struct NotesRebuilt {
    #[serde(flatten)]
    update: NotesUpdate,
    shallow: bool,
}

impl NotesRebuilt {
    pub fn of(repo: &Repo) -> Result<Self> {
        Ok(Self { update: rebuild(repo)?, shallow: repo.is_shallow() })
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

    pub fn summary(&self) -> String {
        format!("{}; `git log --notes=cadence` shows them", count(self.update.notes, "note"))
    }
}

impl Report for NotesRebuilt {
    fn text(&self, out: &mut Text) {
        self.warn(out);
        out.good(format!(
            "{}: {}",
            if self.update.changed { "Rebuilt" } else { "Up to date" },
            self.summary()
        ));
    }
}
