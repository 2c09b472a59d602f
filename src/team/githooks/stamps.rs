//! Reading plans and their stamps from commits, for every project of the repository and whatever is checked
//! out.

use std::collections::BTreeSet;

use crate::base::error::{ErrorContext, Result};
use crate::base::ids::Slice;
use crate::model::config;
use crate::model::plan::{Frontmatter, PlanStatus};
use crate::model::project::Project;
use crate::model::record::{Record, stamp_in};
use crate::model::ruling::Problem;
use crate::storage::git::{Oid, Repo};
use crate::storage::store::Store;

const PLANS: &str = "**/.cadence/phases/*/*-DRAFT.md";

/// A plan's place in the repository.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlanLocation {
    /// The project's folder: empty, or ending in `/`.
    pub prefix: String,
    pub slice: Slice,
}

impl PlanLocation {
    fn of(path: &str) -> Option<Self> {
        let (prefix, plan) = path.split_at(path.rfind(Slice::PHASES)?);
        if !prefix.is_empty() && !prefix.ends_with('/') {
            return None;
        }
        let slice = Slice::of_plan_path(plan)?;
        Some(Self { prefix: prefix.to_owned(), slice })
    }

    pub fn path(&self) -> String {
        format!("{}{}", self.prefix, self.slice.plan_path())
    }
}

/// The commits among `revisions` that may change a plan.
pub fn commits(repo: &Repo, revisions: &[String]) -> Result<Vec<Oid>> {
    repo.commits_matching(revisions, PLANS)
}

/// The folders of the projects that have plans in a commit, as [`PlanLocation::prefix`] has them.
pub fn projects_in(repo: &Repo, commit: Oid) -> Result<BTreeSet<String>> {
    Ok(repo
        .paths_matching(commit, PLANS)?
        .iter()
        .filter_map(|path| Some(PlanLocation::of(path)?.prefix))
        .collect())
}

/// A plan that a commit itself changed, so that it differs from every parent's.
pub struct ChangedPlan {
    pub commit: Oid,
    pub place: PlanLocation,
    pub has_new_stamp: bool,
    pub blob: Oid,
}

pub fn changed_by(repo: &Repo, commits: &[Oid]) -> Result<Vec<ChangedPlan>> {
    let (objects, mut changed) = (repo.objects(), Vec::new());
    for (commit, changes) in repo.own_changes(commits, "")? {
        // What the oldest commit of a shallow clone changed is unknown.
        if repo.is_cut_off(commit)? {
            continue;
        }
        let plans: Vec<_> =
            changes.iter().filter_map(|change| Some((PlanLocation::of(&change.path)?, change))).collect();
        // The old stamps come from all the changed plans, so that a stamp which has only moved does not count as
        // new.
        let earlier = plans.iter().flat_map(|(_, change)| &change.old).map(|old| stamp_in(objects, *old));
        let earlier: BTreeSet<_> = earlier.collect::<Result<_>>()?;
        for (place, change) in plans {
            let Some(entry) = change.new else { continue };
            let stamp = stamp_in(objects, change.new)?;
            let has_new_stamp = stamp.is_some() && !earlier.contains(&stamp);
            changed.push(ChangedPlan { commit, place, has_new_stamp, blob: entry.id });
        }
    }
    Ok(changed)
}

/// The project at `prefix`, with the config that `commit` has for it.
pub fn project_in(repo: &Repo, commit: Oid, prefix: &str) -> Result<Project> {
    let (objects, path) = (repo.objects(), format!("{prefix}{}", config::PATH));
    let text = objects.file(objects.tree_of(Some(commit))?, &path)?;
    let loaded = config::load(text.as_deref()).doing(|| format!("in {}:{path}", commit.short()))?;
    let mut project = Project::at(Repo::open(&repo.root)?, &repo.root.join(prefix));
    project.config = loaded.config;
    Ok(project)
}

/// The state of a committed plan's stamp, checked against its record.
pub enum StampStatus {
    /// The plan is missing, open or abandoned.
    None,
    /// The plan says SETTLED, but has neither a stamp nor an imported record.
    Unstamped,
    /// The stamp names a record that this clone lacks.
    Lacking(Oid),
    /// The record cannot be read, or does not match the plan.
    Unsound(Problem),
    Sound(Box<Record>),
}

impl StampStatus {
    pub fn of(repo: &Repo, commit: Oid, place: &PlanLocation) -> Result<Self> {
        let objects = repo.objects();
        let Some(text) = objects.file(objects.tree_of(Some(commit))?, &place.path())? else {
            return Ok(Self::None);
        };
        Self::of_text(repo, commit, place, &text, true)
    }

    /// Like [`StampStatus::of`], but reads the commit's folders only if the store lacks the record.
    pub fn of_changed(repo: &Repo, plan: &ChangedPlan) -> Result<Self> {
        Self::of_text(repo, plan.commit, &plan.place, &repo.objects().text(plan.blob)?, false)
    }

    fn of_text(
        repo: &Repo,
        commit: Oid,
        place: &PlanLocation,
        text: &str,
        checks_attachment: bool,
    ) -> Result<Self> {
        let front = Frontmatter::read(text);
        let id = match (front.status, front.record) {
            (PlanStatus::Settled, None) => return Self::unstamped(repo, commit, place),
            (PlanStatus::Abandoned, _) | (_, None) => return Ok(Self::None),
            (_, Some(stamp)) => stamp.parse()?,
        };
        let judge = || -> Result<Self> {
            let store = Store::new(repo, None);
            let mut stored = store.record(&place.slice, id)?;
            if checks_attachment || stored.is_none() {
                stored = store.attached_at(commit, &place.prefix, &place.slice, id)?.or(stored);
            }
            let Some(stored) = stored else { return Ok(Self::Lacking(id)) };
            let record = Record::read(&stored)?;
            // An imported record has no proof to check, so it is accepted as it is.
            let problem =
                if record.proof.is_some() { record.stamp_problem(&place.slice, text)? } else { None };
            Ok(problem.map_or(Self::Sound(Box::new(record)), Self::Unsound))
        };
        Ok(judge().unwrap_or_else(|error| {
            let remedy = error
                .hints
                .first()
                .map_or("restore the `record:` line that the settle wrote", String::as_str);
            Self::Unsound(Problem::new(error.chain(), remedy))
        }))
    }

    /// Checks a settled plan that has no stamp. CADENCE 1.65 wrote none, so an imported record counts
    /// instead.
    fn unstamped(repo: &Repo, commit: Oid, place: &PlanLocation) -> Result<Self> {
        let project = project_in(repo, commit, &place.prefix)?;
        for stored in project.store().records_anywhere(&place.slice)? {
            let record = Record::read(&stored)?;
            if record.proof.is_none() {
                return Ok(Self::Sound(Box::new(record)));
            }
        }
        Ok(Self::Unstamped)
    }
}
