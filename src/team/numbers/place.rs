//! The places where plans can be seen without the network: worktrees and branches.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::{Phase, Slice};
use crate::model::project::Project;
use crate::storage::git::{Objects, Oid};

/// The kind of place in which plans are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberSourceKind {
    Here,
    /// The branch on which slices land.
    Integration,
    Sibling,
    Branch,
}

/// A `.cadence/phases` folder.
enum PhasesFolder<'a> {
    OnDisk(PathBuf),
    InTree(Objects<'a>, Oid),
}

/// A worktree or a commit, and the phases that it has.
pub struct NumberSource<'a> {
    pub kind: NumberSourceKind,
    /// A description that follows a slice's name in messages, such as "on origin/main".
    pub description: String,
    pub tip: Option<Oid>,
    pub phases: BTreeSet<Phase>,
    folder: PhasesFolder<'a>,
}

impl<'a> NumberSource<'a> {
    fn new(
        kind: NumberSourceKind,
        description: String,
        tip: Option<Oid>,
        folder: PhasesFolder<'a>,
    ) -> Result<Self> {
        let mut place = Self { kind, description, tip, phases: BTreeSet::new(), folder };
        place.phases = place.names("")?.iter().filter_map(|name| name.parse().ok()).collect();
        Ok(place)
    }

    pub fn here(project: &Project) -> Result<Self> {
        Self::new(
            NumberSourceKind::Here,
            "in this worktree".into(),
            None,
            PhasesFolder::OnDisk(project.root.join(Slice::PHASES)),
        )
    }

    pub fn commit(project: &'a Project, kind: NumberSourceKind, name: &str, tip: Oid) -> Result<Self> {
        let objects = project.repo.objects();
        let tree = objects.folder(objects.tree_of(Some(tip))?, &project.in_repo(Slice::PHASES))?;
        Self::new(kind, format!("on {name}"), Some(tip), PhasesFolder::InTree(objects, tree))
    }

    /// Returns this worktree, the integration branch and the other worktrees. If `origin` has the integration
    /// branch, the local one counts as an ordinary branch, since what is only there has not landed.
    pub fn near(project: &'a Project) -> Result<Vec<Self>> {
        let (branch, mut places) = (project.integration_branch(), vec![Self::here(project)?]);
        let upstream = project.upstream_tip()?;
        if let Some(tip) = upstream {
            places.push(Self::commit(
                project,
                NumberSourceKind::Integration,
                &format!("origin/{branch}"),
                tip,
            )?);
        }
        if let Some(tip) = project.repo.read_ref(&format!("refs/heads/{branch}"))? {
            let kind =
                if upstream.is_some() { NumberSourceKind::Branch } else { NumberSourceKind::Integration };
            places.push(Self::commit(project, kind, branch, tip)?);
        }
        for root in project.repo.siblings()? {
            let folder = PhasesFolder::OnDisk(root.join(project.in_repo(Slice::PHASES)));
            places.push(Self::new(
                NumberSourceKind::Sibling,
                format!("in the worktree at {}", root.display()),
                None,
                folder,
            )?);
        }
        Ok(places)
    }

    /// Returns the local and remote-tracking branches. Of several that have identical plans, only the first
    /// is included.
    pub fn branches(project: &'a Project) -> Result<Vec<Self>> {
        let (objects, mut seen, mut places) = (project.repo.objects(), BTreeSet::new(), Vec::new());
        for prefix in ["refs/heads/", "refs/remotes/"] {
            for (name, tip) in project.repo.refs_under(prefix)? {
                // A branch that points at no commit has no plans, and reporting it is the job of `git fsck`.
                let Ok(Some(commit)) = objects.commit(tip) else { continue };
                if seen.insert(objects.folder(commit.tree, &project.in_repo(Slice::PHASES))?) {
                    places.push(Self::commit(project, NumberSourceKind::Branch, &name[prefix.len()..], tip)?);
                }
            }
        }
        Ok(places)
    }

    fn names(&self, dir: &str) -> Result<Vec<String>> {
        match &self.folder {
            PhasesFolder::OnDisk(root) => files::names(&root.join(dir)),
            PhasesFolder::InTree(objects, tree) => {
                Ok(objects.entries(objects.folder(*tree, dir)?)?.into_keys().collect())
            }
        }
    }

    pub fn phases_numbered(&self, number: u32) -> impl Iterator<Item = &Phase> {
        self.phases.iter().filter(move |phase| phase.number() == number)
    }

    pub fn slices(&self, phase: &Phase) -> Result<Vec<Slice>> {
        let names = self.names(&phase.to_string())?;
        let paths = names.iter().map(|name| format!("{}/{phase}/{name}", Slice::PHASES));
        Ok(paths.filter_map(|path| Slice::of_plan_path(&path)).collect())
    }

    pub fn plan(&self, slice: &Slice) -> Result<Option<String>> {
        let path = &slice.plan_path()[Slice::PHASES.len() + 1..];
        match &self.folder {
            PhasesFolder::OnDisk(root) => Project::read_source(root, path),
            PhasesFolder::InTree(objects, tree) => objects.file(*tree, path),
        }
    }

    /// Whether the summary with which CADENCE 1.65 closes a slice lies beside its plan.
    pub fn has_summary(&self, slice: &Slice) -> Result<bool> {
        let start = format!("{}-SUMMARY.", slice.id);
        Ok(self.names(&slice.phase.to_string())?.iter().any(|name| name.starts_with(&start)))
    }
}
