//! Whether a commit's change to a file is a settled slice's work. Commit ids do not survive a squash
//! or a rebase, so this goes by ancestry, the file's content and authorship together.

use std::cell::OnceCell;
use std::collections::HashMap;

use similar::{ChangeTag, TextDiff};

use super::arrivals::LandedRecord;
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::globs::Globs;
use crate::model::plan;
use crate::model::project::Project;
use crate::model::record::{Record, WorkProof};
use crate::proof::gates::declared_files;
use crate::storage::git::{CommitInfo, Oid};

choice! {
    /// The confidence of an attribution. `Exact` means that the settle saw this very content.
    Certainty { Likely = "likely", Exact = "exact" }
}

/// A landed slice that a change might belong to.
pub struct CandidateSlice<'a> {
    pub arrival: &'a LandedRecord,
    pub record: &'a Record,
    /// The commits from the slice's base to its landing, each with whether it has the same author as the
    /// stamp's commit.
    commits: OnceCell<HashMap<Oid, bool>>,
    /// The files that the plan declares. They stand in for the changed files, which an imported record does
    /// not list.
    declared: OnceCell<Globs>,
    /// Whether its commit landed no other record.
    landed_alone: bool,
}

/// A lookup from a commit's change of a file to the slices that it belongs to.
pub struct Attribution<'a> {
    project: &'a Project,
    candidates: Vec<CandidateSlice<'a>>,
}

/// The slices that one change belongs to, each with the confidence of the match.
pub type Attributions<'c, 'a> = Vec<(&'c CandidateSlice<'a>, Certainty)>;

impl<'a> Attribution<'a> {
    pub fn of(project: &'a Project, arrivals: &'a [LandedRecord]) -> Self {
        let mut records_per_commit = HashMap::new();
        for each in arrivals {
            *records_per_commit.entry(each.commit).or_insert(0) += 1;
        }
        let candidates = arrivals.iter().filter_map(|arrival| {
            let record = arrival.record.as_ref().ok()?;
            let landed_alone = records_per_commit[&arrival.commit] == 1;
            Some(CandidateSlice {
                arrival,
                record,
                landed_alone,
                commits: OnceCell::new(),
                declared: OnceCell::new(),
            })
        });
        Self { project, candidates: candidates.collect() }
    }

    /// The slices whose work includes what `commit` did to `path`. A squash can hold several.
    pub fn claims(&self, commit: Oid, path: &str) -> Result<Attributions<'_, 'a>> {
        let mut claims: Attributions = Vec::new();
        for each in &self.candidates {
            // The commit belongs to the earliest landing that matches. Slices that landed later only build on
            // it.
            if claims.last().is_some_and(|(last, _)| last.arrival.commit != each.arrival.commit) {
                break;
            }
            claims.extend(self.claim(each, commit, path)?.map(|certainty| (each, certainty)));
        }
        if claims.is_empty()
            && let Some(written) = self.blob(commit, path)?
        {
            // The code may have been committed after its plan.
            let wrote = |each: &&CandidateSlice| {
                each.work().is_some_and(|work| work.changed.get(path) == Some(&Some(written)))
            };
            claims.extend(self.candidates.iter().rfind(wrote).map(|each| (each, Certainty::Exact)));
        }
        Ok(claims)
    }

    fn claim(&self, each: &CandidateSlice, commit: Oid, path: &str) -> Result<Option<Certainty>> {
        let arrived = each.arrival.commit;
        let Some(work) = each.work() else {
            // A commit that adds many summaries is bookkeeping, and not the work of those slices.
            let is_its_work = commit == arrived && each.landed_alone
                || each.declared()?.matches(path) && each.commits(self.project)?.contains_key(&commit);
            return Ok(is_its_work.then_some(Certainty::Likely));
        };
        let Some(&settled) = work.changed.get(path) else { return Ok(None) };
        Ok(match each.commits(self.project)?.get(&commit) {
            Some(_) if self.blob(arrived, path)? == settled => Some(Certainty::Exact),
            // Other changes reached the file before it landed, as in a rebase. Only the same author's commits
            // can be the slice's.
            Some(true) => Some(Certainty::Likely),
            _ => None,
        })
    }

    /// Does what [`Attribution::claims`] does for each of `lines`, which are counted from 1 in the file as
    /// `commit` wrote it.
    pub fn claims_on_lines(
        &self,
        commit: Oid,
        path: &str,
        lines: &[usize],
    ) -> Result<Vec<Attributions<'_, 'a>>> {
        let (objects, claims) = (self.project.repo.objects(), self.claims(commit, path)?);
        let written = self.blob(commit, path)?;
        // This says, for each line, whether another version of the file has it. After a squash, most such
        // versions no longer exist.
        let shared_with = |other: Option<Oid>| -> Result<Option<Vec<bool>>> {
            let (Some(other), Some(written)) = (other.filter(|id| objects.has(*id)), written) else {
                return Ok(None);
            };
            let [other, written] = [objects.blob(other)?, objects.blob(written)?];
            let [other, written] = [&other, &written].map(|bytes| String::from_utf8_lossy(bytes));
            let diff = TextDiff::from_lines(&*other, &*written);
            let tags =
                diff.iter_all_changes().map(|change| change.tag()).filter(|tag| *tag != ChangeTag::Delete);
            Ok(Some(tags.map(|tag| tag == ChangeTag::Equal).collect()))
        };
        let mut versions = Vec::new();
        for (each, _) in &claims {
            let settled = each.work().and_then(|work| *work.changed.get(path)?);
            versions.push(shared_with(settled)?);
        }
        let on_line = |line: &usize| {
            let mut matches: Attributions = Vec::new();
            for (&(each, certainty), shared) in claims.iter().zip(&versions) {
                match shared.as_ref().map(|shared| shared.get(line - 1) == Some(&true)) {
                    Some(false) => {}
                    // The first slice whose version has the line wrote it. Later slices of the same squash
                    // only found it there.
                    Some(true) if matches.is_empty() => return vec![(each, Certainty::Exact)],
                    _ if claims.len() > 1 => matches.push((each, Certainty::Likely)),
                    _ => matches.push((each, certainty)),
                }
            }
            matches
        };
        Ok(lines.iter().map(on_line).collect())
    }

    fn blob(&self, commit: Oid, path: &str) -> Result<Option<Oid>> {
        let objects = self.project.repo.objects();
        Ok(objects.lookup(objects.tree_of(Some(commit))?, &self.project.in_repo(path))?.map(|entry| entry.id))
    }
}

impl CandidateSlice<'_> {
    fn work(&self) -> Option<&WorkProof> {
        self.record.proof.as_ref()?.work.as_ref()
    }

    fn declared(&self) -> Result<&Globs> {
        get_or_try_init(&self.declared, || {
            declared_files(&plan::read(self.record.plan.as_deref().unwrap_or_default()).plan)
        })
    }

    fn commits(&self, project: &Project) -> Result<&HashMap<Oid, bool>> {
        get_or_try_init(&self.commits, || {
            let (repo, LandedRecord { commit, planned, .. }) = (&project.repo, self.arrival);
            let base = match self.work() {
                Some(work) => work.base.commit,
                None => repo.objects().commit(*planned)?.and_then(|planned| planned.parents.first().copied()),
            };
            let known = base.filter(|base| repo.objects().has(*base));
            let mut all = repo.commit_infos(known, *commit, &[])?;
            if base != known {
                // The base was rebased away, so only the time tells the slice's commits from older ones.
                let steps = self.record.proof.iter().flat_map(|proof| &proof.steps);
                let began = steps.map(|step| step.at.seconds()).min().unwrap_or(i64::MAX);
                all.retain(|each| each.id == *commit || each.at.seconds() >= began);
            }
            let stamp_author = all.first().map(|first| first.email.clone());
            Ok(all
                .into_iter()
                .map(|CommitInfo { id, email, .. }| (id, Some(email) == stamp_author))
                .collect())
        })
    }
}

fn get_or_try_init<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}
