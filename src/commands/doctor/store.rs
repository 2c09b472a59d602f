//! Checks of this clone's store, and of the stamps that lead into it.

use super::{DoctorEnv, DoctorFinding, DoctorStatus, Fix, remote};
use crate::base::error::Result;
use crate::base::files::{self, Lock};
use crate::base::ids::Slice;
use crate::base::report::count;
use crate::model::plan::Frontmatter;
use crate::model::project::Project;
use crate::model::record::Record;
use crate::model::state;
use crate::storage::git::FileChange;
use crate::storage::store::{Attachment, FETCH, REF, StorePath, damage_in};
use crate::team::notes;

/// Returns every file of the store, including those of other projects.
fn store_files(project: &Project) -> Result<Vec<FileChange>> {
    let objects = project.repo.objects();
    objects.diff(objects.empty_tree(), objects.tree_of(project.store().tip()?)?)
}

pub fn integrity(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    if let broken @ [_, ..] = &broken_refs(project)?[..] {
        let restore = Fix::new("restore-store", "restore the last intact state of those refs", |env| {
            restore(env.project()?)
        });
        let finding = DoctorFinding::error(
            "refs name objects that this clone lacks, as after `git prune` beside a write",
            "run `git cadence doctor --fix`",
        );
        return Ok(finding.if_any(broken, "").fixed_by(restore));
    }
    Ok(check_contents(project).unwrap_or_else(|error| {
        let error = error.hint(format!(
            "`git log --first-parent {REF}` shows its history, and `git update-ref {REF} COMMIT` goes back"
        ));
        DoctorFinding::of_error(DoctorStatus::Error, &error)
    }))
}

/// Lists our refs that are not whole. Any of them also makes the user's own `git fetch` and `git gc` fail.
fn broken_refs(project: &Project) -> Result<Vec<String>> {
    let (repo, mut broken) = (&project.repo, Vec::new());
    let mut refs = repo.refs_under(state::REFS)?;
    for name in [REF, notes::REF] {
        refs.extend(repo.read_ref(name)?.map(|tip| (name.to_owned(), tip)));
    }
    for (name, tip) in refs {
        if !repo.is_whole(tip)? {
            broken.push(name);
        }
    }
    Ok(broken)
}

fn restore(project: &Project) -> Result<()> {
    files::refuse_if_read_only()?;
    for name in broken_refs(project)? {
        match name.as_str() {
            REF => project.store().restore()?,
            // No command can write to a loop or to notes that it cannot read, so any lock will do.
            _ => {
                project.repo.restore(&name, &[], &Lock::acquire(&project.repo.shared_path("notes.lock"))?)?
            }
        }
    }
    Ok(())
}

fn check_contents(project: &Project) -> Result<DoctorFinding> {
    let (store, objects) = (project.store(), project.repo.objects());
    let Some(tip) = store.tip()? else { return Ok(DoctorFinding::ok("this clone has no store yet")) };
    store.validate(REF, tip, &[])?;
    let mut unreadable = Vec::new();
    for FileChange { path, new, .. } in store_files(project)? {
        let bytes = new.map(|entry| objects.blob(entry.id)).transpose()?.unwrap_or_default();
        let what = match StorePath::of(&path) {
            // The claims are read in full below.
            StorePath::Claim => continue,
            StorePath::Entry { .. } => "is not a ledger entry",
            _ => "is damaged",
        };
        unreadable.extend(damage_in(&path, &bytes).map(|error| format!("{path} {what}: {error}")));
    }
    let records = store.view()?.all_records()?;
    unreadable.extend(
        records
            .iter()
            .filter_map(|(slice, record)| Some(format!("{slice}: {}", Record::read(record).err()?.chain()))),
    );
    unreadable.extend(store.claims()?.damage()?);
    unreadable.extend(store.unsound_fetched()?);
    Ok(DoctorFinding::warning(
        "the store holds files that cannot be read",
        format!("`git log {REF} --glob=refs/cadence-remotes -- PATH` shows who wrote one; a later git cadence may read it"),
    )
    .if_any(unreadable, format!("the store is intact, with {}", count(records.len(), "record"))))
}

/// Returns the slice, the stamp and the text of each stamped plan in the working tree.
fn stamped_plans(project: &Project) -> Result<Vec<(Slice, String, String)>> {
    let mut found = Vec::new();
    for slice in project.slices()? {
        let text = project.plan_text(&slice)?;
        found.extend(Frontmatter::read(&text).record.map(|stamp| (slice, stamp, text)));
    }
    Ok(found)
}

/// A record that is here only as a loose commit counts as missing, since `git gc` will delete it.
pub fn stamp_records(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let (plans, views, mut missing) = (stamped_plans(project)?, project.store().views()?, Vec::new());
    for (slice, stamp, _) in &plans {
        let mut held = project.root.join(Attachment::path(slice)).exists()
            && project.store().stamped(slice, stamp).is_ok();
        for view in &views {
            held = held || view.holds(slice, stamp.parse()?)?;
        }
        if !held {
            let purged = project.store().replacement(stamp.parse()?)?;
            let purged = purged.map(|new| {
                format!(", which a purge replaced with {new}; merge the commit that stamps it anew")
            });
            missing.push(format!("{} names {stamp}{}", slice.plan_path(), purged.unwrap_or_default()));
        }
    }
    let remedy = format!(
        "run `{FETCH}`; if a record was never published, run `git cadence sync` where it was settled"
    );
    Ok(DoctorFinding::error(
        "plans are stamped with records that no store in this clone holds for them",
        remedy,
    )
    .fixed_by(remote::fetch_fix(env)?)
    .if_any(missing, format!("{}, each with its record", count(plans.len(), "stamp"))))
}

pub fn stamp_soundness(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let (mut unsound, mut read_error) = (Vec::new(), None);
    for (slice, stamp, text) in stamped_plans(project)? {
        match project
            .store()
            .stamped(&slice, &stamp)
            .and_then(|stored| Record::read(&stored)?.stamp_problem(&slice, &text))
        {
            Ok(problem) => unsound
                .extend(problem.map(|problem| format!("{slice}: {}; {}", problem.message, problem.remedy))),
            Err(error) => read_error = read_error.or(Some(error)),
        }
    }
    if let Some(error) = read_error
        && unsound.is_empty()
    {
        return Err(error);
    }
    Ok(DoctorFinding::warning("records do not fit the plans that name them", "do as each line says")
        .if_any(unsound, "every stamp's record fits its plan"))
}

/// Finds the writes that lost in a merge and wait for somebody to pick one.
pub fn conflicts(env: &DoctorEnv) -> Result<DoctorFinding> {
    let project = env.project()?;
    let mut waiting = Vec::new();
    for FileChange { path, new, .. } in store_files(project)? {
        let has_conflict = match (StorePath::of(&path), new) {
            (StorePath::Entry { .. }, Some(entry)) => {
                serde_json::from_slice::<serde_json::Value>(&project.repo.objects().blob(entry.id)?)
                    .is_ok_and(|entry| entry.get("_conflicts").is_some())
            }
            (place, _) => !place.is_record() && path.contains(".conflict-"),
        };
        if has_conflict {
            waiting.push(path);
        }
    }
    Ok(DoctorFinding::warning(
        "two clones edited the same thing, and the earlier edit is kept until somebody chooses",
        format!(
            "for a ledger entry run `git cadence conflicts`; `git show {REF}:PATH` prints any other file"
        ),
    )
    .if_any(waiting, "no merge has left a conflict"))
}
