//! A slice's base is the code before its work. It is derived at each run, so that a rebase does
//! not strand it.

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::model::record::{Base, BaseSource, Proof, Record, stamp_in};
use crate::model::state::{Blobs, OpenSlice};
use crate::proof::work::{Snapshot, Work};
use crate::storage::git::{FileChange, Objects, Oid, TreeEntry};

impl<'a> Work<'a> {
    /// `given` is the user's `--base`.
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

    /// As it would be if the working tree held `tree`.
    pub fn proposed(project: &'a Project, open: &OpenSlice, tree: Oid) -> Result<Self> {
        let snapshot = Snapshot::of(project, project.repo.scratch()?, tree)?;
        let base = derive(&snapshot, open)?;
        Self::since(snapshot, base)
    }

    /// The same work as one slice of several saw it: since the commit, after this base, that stamped
    /// the slice before it.
    pub fn after_previous_slice(&self, open: &OpenSlice) -> Result<Option<Self>> {
        let project = self.snapshot.project;
        let Some(head) = project.repo.read_ref("HEAD")? else { return Ok(None) };
        let Some(previous) = earlier_stamps(project, open, self.base.commit, head)?.commit else {
            return Ok(None);
        };
        let snapshot = Snapshot::take(project)?;
        let base = after_both(&snapshot, open, previous, self.base.commit, head)?;
        base.doubt.is_none().then(|| Self::since(snapshot, base)).transpose()
    }

    /// Sets aside the changed files that no commit holds yet. If the next slice edits them before
    /// they are committed, this is the only copy from which its base can be made.
    pub fn keep_for_the_next_slice(&self) -> Result<()> {
        const LARGEST: usize = 1 << 20;
        let (repo, objects) = (&self.snapshot.project.repo, self.snapshot.objects());
        let dir = repo.own_path(KEPT);
        if self.base.includes.is_empty() {
            files::optional(std::fs::remove_dir_all(&dir), &dir)?;
        }
        let committed = objects.tree_of(repo.read_ref("HEAD")?)?;
        for entry in self.snapshot.code_changed_since(committed)?.iter().filter_map(|change| change.new) {
            if entry.is_file()
                && let content = objects.blob(entry.id)?
                && content.len() <= LARGEST
            {
                let written = std::fs::create_dir_all(&dir)
                    .and_then(|()| std::fs::write(dir.join(entry.id.to_string()), content));
                written.doing(|| format!("could not write in {}", dir.display()))?;
            }
        }
        Ok(())
    }
}

const KEPT: &str = "uncommitted";

/// The commit that a user's revision names, or how to get it.
pub fn resolve(project: &Project, revision: &str) -> Result<Oid> {
    if let Some(commit) = project.repo.resolve(revision)? {
        return Ok(commit);
    }
    let branch = revision.strip_prefix("origin/").unwrap_or(revision);
    let fetch = format!("+refs/heads/{branch}:refs/remotes/origin/{branch}");
    let (fetch, usual) = (shlex::try_quote(&fetch).unwrap_or_default(), project.integration_branch());
    let hint = if project.repo.resolve(&format!("origin/{branch}"))?.is_some() {
        format!("use origin/{branch}")
    } else if project.repo.is_shallow() {
        format!("the clone is shallow; run `git fetch --unshallow origin {fetch}` and use origin/{branch}")
    } else if revision.parse::<Oid>().is_ok() {
        format!("fetch it: `git fetch origin {revision}`")
    } else {
        format!("check its spelling, or run `git fetch origin {fetch}` and use origin/{branch}")
    };
    let other = (usual != branch).then(|| format!("this project's integration branch is {usual}"));
    let error = Error::bad_input(format!("the base `{revision}` is unknown to this clone"));
    Err(other.into_iter().chain([hint]).fold(error, Error::hint))
}

fn derive(snapshot: &Snapshot, open: &OpenSlice) -> Result<Base> {
    let (project, objects) = (snapshot.project, snapshot.objects());
    let head = project.repo.read_ref("HEAD")?;
    let mut base = Base::at(objects, None, BaseSource::Opening)?;
    let mut apart = newly_stamped(project, objects, objects.tree_of(head)?, snapshot.whole)?;
    if let Some(head) = head {
        let (start, source) = starting_point(project, open, head)?;
        let earlier = earlier_stamps(project, open, start, head)?;
        apart.extend(earlier.bundled);
        base = match earlier.commit {
            Some(previous) => after_both(snapshot, open, previous, start, head)?,
            None => Base::at(objects, start, source)?,
        };
    }
    include_settled(snapshot, open, &apart, &mut base)?;
    Ok(base)
}

/// After a newer main was merged in, neither the previous slice's commit nor the starting point is
/// the later one: the base is both.
fn after_both(
    snapshot: &Snapshot,
    open: &OpenSlice,
    previous: Oid,
    start: Option<Oid>,
    head: Oid,
) -> Result<Base> {
    let (repo, objects) = (&snapshot.project.repo, snapshot.objects());
    let reaches = |later, earlier| Ok::<_, Error>(repo.merge_base(later, &[earlier])? == Some(earlier));
    let base = Base::at(objects, Some(previous), BaseSource::Previous)?;
    let Some(start) = start else { return Ok(base) };
    if reaches(previous, start)? {
        return Ok(base);
    }
    if let Some(tree) = snapshot.scratch.merge(previous, start)? {
        return Ok(Base { tree, ..base });
    }
    // The user may have resolved the conflict before this slice began.
    if let Some(opened) = open.opening.head
        && objects.has(opened)
        && reaches(head, opened)?
        && reaches(opened, previous)?
        && reaches(opened, start)?
    {
        return Base::at(objects, Some(opened), BaseSource::Opening);
    }
    let (previous, start) = (previous.short(), start.short());
    let doubt = format!("the previous slice's commit {previous} conflicts with the merge base {start}");
    Ok(Base { doubt: Some(doubt), ..base })
}

/// Where the slice's branch left the integration branch. On that branch itself, or without one,
/// where HEAD was when the slice was started.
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
        // What was pulled since, and is all other people's, is no work of this slice.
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
    // That commit was amended or rebased away.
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
struct Earlier {
    /// The newest commit that first stamps one.
    commit: Option<Oid>,
    /// Those stamped since, by the commit that also adds this slice's plan, and so may hold its work.
    bundled: Vec<(Slice, String)>,
}

fn earlier_stamps(project: &Project, open: &OpenSlice, since: Option<Oid>, head: Oid) -> Result<Earlier> {
    let (objects, own) = (project.repo.objects(), &open.slice);
    let has_plan = |tree| objects.lookup(tree, &project.in_repo(&own.plan_path())).map(|plan| plan.is_some());
    let mut earlier = Earlier::default();
    for id in project.repo.commits_touching(since, head, &project.in_repo(Slice::PHASES))? {
        let Some(commit) = objects.commit(id)? else { continue };
        // The parent of a shallow clone's oldest commit is not here.
        let parent = commit.parents.first().map(|parent| objects.commit(*parent)).transpose()?.flatten();
        let before = parent.map_or(objects.empty_tree(), |parent| parent.tree);
        let stamped = newly_stamped(project, objects, before, commit.tree)?;
        if stamped.iter().any(|(slice, stamp)| is_own(open, slice, stamp)) {
            earlier = Earlier::default();
        } else if has_plan(commit.tree)? && are_imported(project, &stamped)? {
            // Moving over stamps old plans at any moment, so it says nothing of where this work began.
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

/// A slice that was renumbered knows its old name only by the record that it had.
fn is_own(open: &OpenSlice, slice: &Slice, stamp: &str) -> bool {
    *slice == open.slice || stamp.parse().is_ok_and(|record| open.names(record))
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

/// The slices that have a stamp in `new` and had none in `old`, with their stamps.
fn newly_stamped(project: &Project, objects: Objects, old: Oid, new: Oid) -> Result<Vec<(Slice, String)>> {
    let phases = |tree| objects.folder(tree, &project.in_repo(Slice::PHASES));
    let mut stamped = Vec::new();
    for FileChange { path, old, new } in objects.diff(phases(old)?, phases(new)?)? {
        if let Some(slice) = Slice::of_plan_path(&format!("{}/{path}", Slice::PHASES))
            && let Some(stamp) = stamp_in(objects, new)?
            && stamp_in(objects, old)?.is_none()
        {
            stamped.push((slice, stamp));
        }
    }
    Ok(stamped)
}

/// The changes of those among `stamped` that settled before this slice began, oldest first.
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
            let place = project.in_repo(&path);
            let now = objects.lookup(snapshot.whole, &place)?;
            let Some(blob) = blob.filter(|blob| now.is_none_or(|now| now.id != *blob)) else {
                edits.push((place, blob.and(now)));
                continue;
            };
            let kept = project.repo.own_path(KEPT).join(blob.to_string());
            if let Some(content) = files::optional(std::fs::read(&kept), &kept)? {
                writer.file(&place, content)?;
            }
            if objects.has(blob) {
                edits.push((
                    place,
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
