//! Derives a slice's base, which is the code before its work. It is derived at each run, so that it stays
//! correct after a rebase.

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::Slice;
use crate::base::{files, limits};
use crate::model::plan::{self, Frontmatter, ProofKind};
use crate::model::project::Project;
use crate::model::record::{Base, BaseSource, Proof, Record, stamp_in};
use crate::model::state::{Blobs, OpenSlice};
use crate::proof::later_slices::{self, CommittedStamp};
use crate::proof::other_branches;
use crate::proof::work::{Snapshot, Work};
use crate::storage::git::{FileChange, Objects, Oid, Repo, TreeEntry};

impl<'a> Work<'a> {
    /// Returns the slice's work in the working tree. `given` is the user's `--base`, which overrides the
    /// derived base.
    pub fn of(project: &'a Project, open: &OpenSlice, given: Option<&str>) -> Result<Self> {
        let snapshot = Snapshot::take(project)?;
        let base = match given {
            Some(revision) => {
                Base::at(snapshot.objects(), Some(resolve(project, revision)?), BaseSource::Given)?
            }
            None => derive(&snapshot, open)?,
        };
        Self::since(snapshot, base)
    }

    /// Returns the slice's work as it would be if the working tree held `tree`.
    pub fn proposed(project: &'a Project, open: &OpenSlice, tree: Oid) -> Result<Self> {
        let snapshot = Snapshot::of(project, project.repo.scratch()?, tree)?;
        let base = derive(&snapshot, open)?;
        Self::since(snapshot, base)
    }

    /// Narrows the work to one of several slices on a branch: what changed since the commit that stamped the
    /// previous slice. It returns `None` if no such commit follows this base, or if the new base is in doubt.
    pub fn after_previous_slice(&self, open: &OpenSlice) -> Result<Option<Self>> {
        let project = self.snapshot.project;
        let Some(head) = project.repo.read_ref("HEAD")? else { return Ok(None) };
        let Some(previous) = earlier_stamps(project, open, self.base.commit, head)?.commit else {
            return Ok(None);
        };
        let snapshot = Snapshot::take(project)?;
        let base = merged_base(&snapshot, open, previous, self.base.commit, head)?;
        base.doubt.is_none().then(|| Self::since(snapshot, base)).transpose()
    }

    /// Saves copies of the changed files that no commit holds yet. If the next slice edits them before they
    /// are committed, its base can be built only from these copies.
    pub fn keep_for_the_next_slice(&self) -> Result<()> {
        const MAX_BYTES: usize = 1 << 20;
        let (repo, objects) = (&self.snapshot.project.repo, self.snapshot.objects());
        let dir = repo.writable_own_path(UNCOMMITTED_DIR);
        if self.base.includes.is_empty() {
            files::optional(std::fs::remove_dir_all(&dir), &dir)?;
        }
        let committed = objects.tree_of(repo.read_ref("HEAD")?)?;
        for entry in self.snapshot.code_changed_since(committed)?.iter().filter_map(|change| change.new) {
            if entry.is_file()
                && let content = objects.blob(entry.id)?
                && content.len() <= MAX_BYTES
            {
                let written = std::fs::create_dir_all(&dir)
                    .and_then(|()| std::fs::write(dir.join(entry.id.to_string()), content));
                written.doing(|| format!("could not write in {}", dir.display()))?;
            }
        }
        Ok(())
    }
}

/// The folder that holds copies of settled files which were not committed, each named by its blob id.
pub const UNCOMMITTED_DIR: &str = "uncommitted";

/// Resolves a revision that the user gave. If it is unknown, the error says how to fetch it.
pub fn resolve(project: &Project, revision: &str) -> Result<Oid> {
    if let Some(commit) = project.repo.resolve(revision)? {
        return Ok(commit);
    }
    let branch = revision.strip_prefix("origin/").unwrap_or(revision);
    let fetch = format!("+refs/heads/{branch}:refs/remotes/origin/{branch}");
    let (fetch, integration) = (shlex::try_quote(&fetch).unwrap_or_default(), project.integration_branch());
    let hint = if project.repo.resolve(&format!("origin/{branch}"))?.is_some() {
        format!("use origin/{branch}")
    } else if project.repo.is_shallow() {
        format!("the clone is shallow; run `git fetch --unshallow origin {fetch}` and use origin/{branch}")
    } else if revision.parse::<Oid>().is_ok() {
        format!("fetch it: `git fetch origin {revision}`")
    } else {
        format!("check its spelling, or run `git fetch origin {fetch}` and use origin/{branch}")
    };
    let mut error = Error::bad_input(format!("the base `{revision}` is unknown to this clone"));
    if integration != branch {
        error = error.hint(format!("this project's integration branch is {integration}"));
    }
    Err(error.hint(hint))
}

fn derive(snapshot: &Snapshot, open: &OpenSlice) -> Result<Base> {
    let (project, objects) = (snapshot.project, snapshot.objects());
    let head = project.repo.read_ref("HEAD")?;
    let mut base = Base::at(objects, None, BaseSource::Opening)?;
    let mut without_own_commit = newly_stamped(project, objects, objects.tree_of(head)?, snapshot.whole)?;
    let mut committed = Vec::new();
    if let Some(head) = head {
        let (mut start, mut source) = starting_point(project, open, head)?;
        let mut branch = None;
        if let Some((fork, name)) =
            other_branches::nearer_fork(project, open.opening.head, start, head, false)?
        {
            (start, source, branch) = (Some(fork), BaseSource::OtherBranch, Some(name));
        }
        let earlier = earlier_stamps(project, open, start, head)?;
        without_own_commit.extend(earlier.bundled);
        base = match earlier.commit {
            Some(previous) => merged_base(snapshot, open, previous, start, head)?,
            None => Base { branch, ..Base::at(objects, start, source)? },
        };
        committed = earlier.all;
    }
    if project.repo.ignores(&project.in_repo(&open.slice.plan_path()))? {
        without_own_commit.extend(settled_since(project, open, base.commit)?);
    }
    include_settled(snapshot, open, &without_own_commit, &mut base)?;
    // The later files may not build without this slice's work, and a criterion that preserves must pass on the base.
    let criteria = open.approved_plan().map(|text| plan::read(text).plan.criteria).unwrap_or_default();
    if criteria.iter().all(|criterion| criterion.proof == ProofKind::Changes) {
        later_slices::include(snapshot, &committed, &mut base)?;
    }
    Ok(base)
}

/// Returns a base that includes both the previous slice's commit and the starting point. After a newer main
/// was merged in, neither descends from the other, so they are merged.
fn merged_base(
    snapshot: &Snapshot,
    open: &OpenSlice,
    previous: Oid,
    start: Option<Oid>,
    head: Oid,
) -> Result<Base> {
    let (repo, objects) = (&snapshot.project.repo, snapshot.objects());
    let descends_from = |later, earlier| Ok::<_, Error>(repo.merge_base(later, &[earlier])? == Some(earlier));
    let base = Base::at(objects, Some(previous), BaseSource::Previous)?;
    let Some(start) = start else { return Ok(base) };
    if descends_from(previous, start)? {
        return Ok(base);
    }
    if let Some(tree) = snapshot.scratch.merge(previous, start)? {
        return Ok(Base { tree, ..base });
    }
    // The user may have resolved the conflict before this slice began.
    if let Some(opened) = open.opening.head
        && objects.has(opened)
        && descends_from(head, opened)?
        && descends_from(opened, previous)?
        && descends_from(opened, start)?
    {
        return Base::at(objects, Some(opened), BaseSource::Opening);
    }
    let (previous, start) = (previous.short(), start.short());
    let doubt = format!("the previous slice's commit {previous} conflicts with the merge base {start}");
    Ok(Base { doubt: Some(doubt), ..base })
}

/// Finds where the slice's branch left the integration branch. On that branch itself, or without one, it
/// returns where HEAD was when the slice was started.
fn starting_point(project: &Project, open: &OpenSlice, head: Oid) -> Result<(Option<Oid>, BaseSource)> {
    let repo = &project.repo;
    if repo.branch()?.as_deref() != Some(project.integration_branch())
        && let Some(fork) = repo.merge_base(head, &project.integration_tips()?)?
    {
        return Ok((Some(fork), BaseSource::MergeBase));
    }
    let Some(opened) = open.opening.head else { return Ok((None, BaseSource::Opening)) };
    let known = repo.objects().commit(opened)?.map(|_| opened);
    if repo.merge_base(head, known.as_slice())? == Some(opened) {
        // Commits that were pulled since then are not this slice's work, provided that other people wrote
        // them all.
        let pulled = repo.merge_base(head, project.upstream_tip()?.as_slice())?;
        return Ok(match pulled {
            Some(pulled)
                if repo.merge_base(pulled, &[opened])? == Some(opened)
                    && repo.are_all_by_others(opened, pulled)? =>
            {
                (Some(pulled), BaseSource::MergeBase)
            }
            _ => (Some(opened), BaseSource::Opening),
        });
    }
    // The commit at which the slice was started has been amended or rebased away.
    let anchors: Vec<_> = known.into_iter().chain(project.upstream_tip()?).collect();
    match (repo.merge_base(head, &anchors)?, known) {
        (Some(fork), _) => Ok((Some(fork), BaseSource::MergeBase)),
        (None, Some(opened)) => Ok((Some(opened), BaseSource::Opening)),
        (None, None) => Err(Error::bad_input(format!(
            "{} was started at {}, which this clone lacks",
            open.slice,
            opened.short()
        ))
        .hint("name the code before its work with `--base REV`")),
    }
}

/// The other slices that a branch stamped before this one.
#[derive(Default)]
struct EarlierStamps {
    /// The newest commit that adds the stamp of such a slice.
    commit: Option<Oid>,
    /// The slices that were stamped later, by the commit that also adds this slice's plan and so may hold its
    /// work.
    bundled: Vec<(Slice, String)>,
    /// Every stamp that the branch adds, newest first. A reopened slice has some of its own among them.
    all: Vec<CommittedStamp>,
}

fn earlier_stamps(
    project: &Project,
    open: &OpenSlice,
    since: Option<Oid>,
    head: Oid,
) -> Result<EarlierStamps> {
    let (objects, own) = (project.repo.objects(), &open.slice);
    let has_plan = |tree| objects.lookup(tree, &project.in_repo(&own.plan_path())).map(|plan| plan.is_some());
    let mut earlier = EarlierStamps::default();
    for id in project.repo.commits_touching(since, head, &project.in_repo(Slice::PHASES))? {
        let Some(commit) = objects.commit(id)? else { continue };
        // A shallow clone lacks the parent of its oldest commit.
        let parent = commit.parents.first().map(|parent| objects.commit(*parent)).transpose()?.flatten();
        let before = parent.map_or(objects.empty_tree(), |parent| parent.tree);
        let stamped = newly_stamped(project, objects, before, commit.tree)?;
        earlier.all.extend(stamped.iter().cloned().map(|(slice, stamp)| CommittedStamp {
            is_own: is_own(open, &slice, &stamp),
            slice,
            stamp,
            tree: commit.tree,
        }));
        if stamped.iter().any(|(slice, stamp)| is_own(open, slice, stamp)) {
            (earlier.commit, earlier.bundled) = (None, Vec::new());
        } else if has_plan(commit.tree)? && are_imported(project, &stamped)? {
            // An import can stamp old plans at any moment, so its commit does not show where this work began.
        } else if earlier.commit.is_none() && !stamped.is_empty() {
            if has_plan(commit.tree)?
                && !has_plan(before)?
                && settled_before(project, open, &stamped)?.len() == stamped.len()
            {
                earlier.bundled = stamped;
            } else {
                earlier.commit = Some(id);
            }
        }
    }
    Ok(earlier)
}

/// Whether a stamp belongs to the open slice. After a renumbering, only the record links the slice to its old
/// name.
fn is_own(open: &OpenSlice, slice: &Slice, stamp: &str) -> bool {
    *slice == open.slice || stamp.parse().is_ok_and(|record| open.refers_to_record(record))
}

fn are_imported(project: &Project, stamped: &[(Slice, String)]) -> Result<bool> {
    for (slice, stamp) in stamped {
        match project.store().record(slice, stamp.parse()?)? {
            Some(record) if record.file(Proof::FILE)?.is_none() => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// Lists the slices that were settled between two trees, for the first time or again, with their stamps.
fn newly_stamped(project: &Project, objects: Objects, old: Oid, new: Oid) -> Result<Vec<(Slice, String)>> {
    let phases = |tree| objects.folder(tree, &project.in_repo(Slice::PHASES));
    let mut stamped = Vec::new();
    for FileChange { path, old, new } in objects.diff(phases(old)?, phases(new)?)? {
        if let Some(slice) = Slice::of_plan_path(&format!("{}/{path}", Slice::PHASES))
            && let Some(stamp) = stamp_in(objects, new)?
            && !is_the_same_settle(project, stamp_in(objects, old)?, &stamp)?
        {
            stamped.push((slice, stamp));
        }
    }
    Ok(stamped)
}

/// A purge gives a record a new id, and no work comes with that.
fn is_the_same_settle(project: &Project, old: Option<String>, new: &str) -> Result<bool> {
    let Some(old) = old else { return Ok(false) };
    let replacement = old.parse().ok().map(|old| project.store().replacement(old)).transpose()?.flatten();
    Ok(old == new || replacement.is_some_and(|id| id.to_string() == new))
}

/// Lists the slices that settled on this branch, on `base` or later. Where git ignores the plans, no commit shows them.
fn settled_since(project: &Project, open: &OpenSlice, base: Option<Oid>) -> Result<Vec<(Slice, String)>> {
    let (repo, mut stamped) = (&project.repo, Vec::new());
    let branch = repo.branch()?;
    for slice in project.slices()?.into_iter().filter(|slice| *slice != open.slice) {
        let Some(stamp) = Frontmatter::read(&project.plan_text(&slice)?).record else { continue };
        let Some(record) = project.store().record(&slice, stamp.parse()?)? else { continue };
        let Some(work) = Proof::of(&record)?.and_then(|proof| proof.work) else { continue };
        let is_later = |then: Oid| {
            Ok::<_, Error>(repo.objects().has(then) && repo.merge_base(then, base.as_slice())? == base)
        };
        if work.branch == branch && work.base.commit.map_or(Ok(base.is_none()), is_later)? {
            stamped.push((slice, stamp));
        }
    }
    Ok(stamped)
}

/// Returns the changes of the slices in `stamped` that settled before this slice began, oldest first.
fn settled_before(
    project: &Project,
    open: &OpenSlice,
    stamped: &[(Slice, String)],
) -> Result<Vec<(Slice, Blobs)>> {
    let began = open.steps.first().map(|step| step.at.to_string()).unwrap_or_default();
    let mut earlier = Vec::new();
    for (slice, stamp) in stamped {
        let Record { summary, proof, .. } = Record::read(&project.store().stamped(slice, stamp)?)?;
        if let Some(work) = proof.and_then(|proof| proof.work)
            && !is_own(open, slice, stamp)
            && summary.completed_at <= began
        {
            earlier.push((summary.completed_at, slice.clone(), work.changed));
        }
    }
    earlier.sort();
    Ok(earlier.into_iter().map(|(_, slice, changed)| (slice, changed)).collect())
}

/// Adds the work of earlier slices that have no commit of their own. Otherwise a test of their work
/// would seem to prove this slice's.
fn include_settled(
    snapshot: &Snapshot,
    open: &OpenSlice,
    stamped: &[(Slice, String)],
    base: &mut Base,
) -> Result<()> {
    let (project, objects) = (snapshot.project, snapshot.objects());
    let mut writer = objects.writer();
    for (slice, changed) in settled_before(project, open, stamped)? {
        let mut edits = Vec::new();
        for (path, blob) in changed {
            let repo_path = project.in_repo(&path);
            let now = objects.lookup(snapshot.whole, &repo_path)?;
            let Some(blob) = blob.filter(|blob| now.is_none_or(|now| now.id != *blob)) else {
                edits.push((repo_path, blob.and(now)));
                continue;
            };
            for dir in [Repo::own_path, Repo::writable_own_path].map(|at| at(&project.repo, UNCOMMITTED_DIR))
            {
                if let Some(content) = limits::SOURCE.read_raw(&dir.join(blob.to_string()))? {
                    writer.file(&repo_path, content)?;
                    break;
                }
            }
            if objects.has(blob) {
                edits.push((
                    repo_path,
                    Some(
                        now.filter(|now| now.is_file())
                            .map_or(TreeEntry::file(blob), |now| now.holding(blob)),
                    ),
                ));
            } else {
                base.doubt =
                    Some(format!("{slice} has no commit of its own, and its version of {path} is gone"));
            }
        }
        base.tree = writer.tree(base.tree, edits)?;
        base.includes.push(slice);
    }
    Ok(())
}
