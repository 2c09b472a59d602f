//! Works out which change is to be proved, and against which base.

use crate::base::error::{Error, Result};
use crate::base::pattern::pattern;
use crate::model::config::Config;
use crate::model::project::Project;
use crate::model::record::{Base, BaseSource};
use crate::proof::sources::Sources;
use crate::proof::work::{Snapshot, Work};
use crate::proof::{derive_base, other_branches};
use crate::storage::git::Oid;

/// The change that is to be proved.
pub struct ProofTarget<'a> {
    pub work: Work<'a>,
    /// The messages of its commits.
    pub messages: Vec<String>,
    /// Whether those commits are all of it.
    pub is_committed: bool,
    /// What the working tree holds, which may be other than the change.
    working_tree: Oid,
}

impl<'a> ProofTarget<'a> {
    /// Returns the work in the working tree, whose base is known already.
    pub fn of(work: Work<'a>) -> Result<Self> {
        let (repo, working_tree) = (&work.snapshot.project.repo, work.snapshot.whole);
        let head = repo.read_ref("HEAD")?;
        let is_committed =
            work.snapshot.code_changed_since(work.snapshot.objects().tree_of(head)?)?.is_empty();
        let messages =
            head.map(|head| repo.messages(work.base.commit, head)).transpose()?.unwrap_or_default();
        Ok(Self { work, messages, is_committed, working_tree })
    }

    /// `revision` is a commit or a range, and `base` the branch or commit that the change left.
    pub fn find(project: &'a Project, revision: Option<&str>, base: Option<&str>) -> Result<Self> {
        let (repo, snapshot) = (&project.repo, Snapshot::take(project)?);
        let Some(revision) = revision else {
            let head = repo.read_ref("HEAD")?;
            let base = match (base, head) {
                (Some(base), Some(head)) => given_base(&snapshot, base, head)?,
                (Some(base), None) => Base::at(
                    snapshot.objects(),
                    Some(derive_base::resolve(project, base)?),
                    BaseSource::Given,
                )?,
                (None, Some(head)) => nearest_base(&snapshot, head)?,
                (None, None) => Base::at(snapshot.objects(), None, BaseSource::Head)?,
            };
            return Self::of(Work::since(snapshot, base)?);
        };
        let or_head = |name: &'_ str| if name.is_empty() { "HEAD".to_owned() } else { name.to_owned() };
        let (start, end) = match revision.split_once("...").or(revision.split_once("..")) {
            Some(_) if base.is_some() => {
                return Err(Error::bad_input("a range names its own base, so it cannot go with --base"));
            }
            Some((start, end)) => (Some(or_head(start)), or_head(end)),
            None => (base.map(str::to_owned), revision.to_owned()),
        };
        let commit = repo.resolve(&end)?.ok_or_else(|| {
            Error::bad_input(format!("`{end}` is no commit of this clone"))
                .hint("give a commit such as HEAD, or a range such as main..HEAD")
        })?;
        let base = match start {
            Some(start) => given_base(&snapshot, &start, commit)?,
            None if repo.is_cut_off(commit)? => {
                return Err(Error::bad_input(format!("this shallow clone lacks the parent of {end}"))
                    .hint("run `git fetch --deepen=1`"));
            }
            None => Base::at(snapshot.objects(), repo.resolve(&format!("{commit}^"))?, BaseSource::Parent)?,
        };
        let (working_tree, tree) = (snapshot.whole, snapshot.objects().tree_of(Some(commit))?);
        let messages = repo.messages(base.commit, commit)?;
        let work = Work::since(Snapshot::of(project, snapshot.scratch, tree)?, base)?;
        Ok(Self { work, messages, is_committed: true, working_tree })
    }

    pub fn is_checked_out(&self) -> bool {
        self.work.snapshot.whole == self.working_tree
    }

    /// Whether every commit of the change calls itself a refactor.
    pub fn says_that_it_preserves(&self) -> bool {
        let says_so = pattern!(r"(?im)\Arefactor(\([^)]*\))?:|^Proof:\s*preserves\s*$");
        self.is_committed
            && !self.messages.is_empty()
            && self.messages.iter().all(|message| says_so.is_match(message))
    }

    /// Returns the files as the change leaves them.
    pub fn sources(&self, config: &Config) -> Result<Sources> {
        let snapshot = &self.work.snapshot;
        let on_disk = Sources::of(snapshot, config, &config.verification.test_globs)?;
        on_disk.undoing(
            config,
            snapshot.objects(),
            snapshot.between(snapshot.whole, self.working_tree)?.iter(),
        )
    }
}

/// A named branch may have moved on, and what it has gained since is no part of the change.
fn given_base(snapshot: &Snapshot, name: &str, end: Oid) -> Result<Base> {
    let repo = &snapshot.project.repo;
    let tip = derive_base::resolve(snapshot.project, name)?;
    let fork = repo.merge_base(end, &[tip])?;
    if fork.is_none() && repo.is_shallow() {
        return Err(Error::bad_input(format!(
            "this clone is shallow, and does not reach the merge base with {name}"
        ))
        .hint("run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`"));
    }
    let base = Base::at(snapshot.objects(), fork.or(Some(tip)), BaseSource::MergeBase)?;
    Ok(Base { branch: Some(name.to_owned()), ..base })
}

/// On a branch, the change is all that the branch adds. On the integration branch, it is what has not been pushed.
fn nearest_base(snapshot: &Snapshot, head: Oid) -> Result<Base> {
    let (project, objects) = (snapshot.project, snapshot.objects());
    let (repo, integration) = (&project.repo, project.integration_branch());
    let is_on_it = repo.branch()?.as_deref() == Some(integration);
    let tips = if is_on_it { Vec::from_iter(project.upstream_tip()?) } else { project.integration_tips()? };
    let fork = repo.merge_base(head, &tips)?;
    let is_committed = snapshot.code_changed_since(objects.tree_of(Some(head))?)?.is_empty();
    let (commit, branch) =
        match (other_branches::nearer_fork(project, Some(head), fork, head, is_committed)?, fork) {
            (Some(nearer), _) => nearer,
            (None, Some(fork)) if fork != head => {
                (fork, if is_on_it { format!("origin/{integration}") } else { integration.to_owned() })
            }
            (None, _) => return Base::at(objects, Some(head), BaseSource::Head),
        };
    Ok(Base { branch: Some(branch), ..Base::at(objects, Some(commit), BaseSource::MergeBase)? })
}
