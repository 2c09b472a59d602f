//! Which slices a change concerns, and whether each one's record is really its own.

use std::collections::BTreeSet;

use super::report::{SliceResult, State};
use crate::commands::draft::check::Checked;
use crate::error::Result;
use crate::evidence::base::stamp_in;
use crate::evidence::link;
use crate::evidence::sources::Sources;
use crate::evidence::work::Work;
use crate::gates::Problem;
use crate::git::Change;
use crate::ids::Slice;
use crate::plan::{self, Frontmatter, Plan, Status};
use crate::policy::CoverageScheme;
use crate::record::{Record, WorkProof, again};
use crate::report::short_list;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The change brings its stamp.
    Proposed,
    /// It landed before, and the change touches its tests or its plan.
    Earlier,
    /// It was asked for by name.
    Named,
}

/// A slice whose record is sound, so that its tests are worth checking.
pub struct Target {
    pub slice: Slice,
    pub role: Role,
    /// The merge base has a stamp for it, this one or one that this replaces.
    pub has_landed: bool,
    pub plan: Plan,
    pub record: Record,
}

impl Target {
    pub fn work(&self) -> Option<&WorkProof> {
        self.record.proof.as_ref()?.work.as_ref()
    }

    pub fn recorded_globs(&self) -> &[String] {
        self.work().map_or(&[], |work| &work.test_globs)
    }

    pub fn changed(&self, path: &str) -> bool {
        self.work().is_some_and(|work| work.changed.contains_key(path))
    }
}

pub struct Finder<'a> {
    pub work: &'a Work<'a>,
    pub allow_unsettled: bool,
    pub targets: &'a mut Vec<Target>,
    /// The slices about which there is no more to find out.
    pub results: &'a mut Vec<SliceResult>,
}

impl Finder<'_> {
    pub fn add_changed_plans(&mut self) -> Result<()> {
        let snapshot = &self.work.snapshot;
        for Change { path, old, new } in snapshot.between(self.work.base.tree, snapshot.whole)? {
            let Some(name) = Slice::plan_name(&path) else { continue };
            let landed = stamp_in(snapshot.objects(), old)?;
            match (Slice::of_plan_path(&path), new) {
                (slice, None) => self.results.push(self.deleted(name, slice.zip(landed))?),
                (Some(slice), Some(_))
                    if landed.is_some() && landed == stamp_in(snapshot.objects(), new)? =>
                {
                    self.add(slice, Role::Earlier)?
                }
                (Some(slice), Some(_)) => self.add(slice, Role::Proposed)?,
                (None, Some(_)) => {
                    let problem = Problem::new(
                        format!("{path} is not named as a plan"),
                        "name it like .cadence/phases/12-retry/12-01-DRAFT.md",
                    );
                    self.results.push(SliceResult {
                        problems: vec![problem.at(&path, None)],
                        ..SliceResult::named(name, State::Unsettled)
                    });
                }
            }
        }
        Ok(())
    }

    /// Deleting a plan lets its tests go, so the reviewer is told whether its code goes too.
    fn deleted(&self, name: &str, landed: Option<(Slice, String)>) -> Result<SliceResult> {
        let mut result = SliceResult::named(name, State::Deleted);
        let Some((slice, stamp)) = landed else { return Ok(result) };
        // The verdict does not rest on this record, so a clone that lacks it only hears less.
        let Ok(stored) = self.work.snapshot.project.store().stamped(&slice, &stamp) else {
            result.notices.push(
                "it was settled; its record is not in this clone, so whether its code remains is unknown"
                    .into(),
            );
            return Ok(result);
        };
        let changed = Record::read(&stored)?
            .proof
            .and_then(|proof| proof.work)
            .map(|work| work.changed)
            .unwrap_or_default();
        let kept: Vec<_> =
            changed.keys().filter(|path| !self.work.paths().any(|changed| changed == *path)).collect();
        result.notices.push(match &kept[..] {
            [] => "it was settled, and is reverted: every file that it changed changes again".into(),
            kept => format!(
                "it was settled, and is not reverted whole: its changes to {} remain",
                short_list(kept)
            ),
        });
        Ok(result)
    }

    /// The landed slices whose tokens stood in a test file that the change touches.
    pub fn add_touched_slices(&mut self, before: &Sources) -> Result<()> {
        let project = self.work.snapshot.project;
        let (mut ids, mut with_bare_tokens) = (BTreeSet::new(), BTreeSet::new());
        for path in self.work.paths().filter(|path| before.is_test_file(path)) {
            for (_, token) in link::tokens(&before.read(path)?.unwrap_or_default()) {
                ids.extend(token.slice);
                with_bare_tokens.extend(token.slice.is_none().then_some(path));
            }
        }
        if ids.is_empty() && with_bare_tokens.is_empty() {
            return Ok(());
        }
        for slice in project
            .slices()?
            .into_iter()
            .filter(|slice| ids.contains(&slice.id) || !with_bare_tokens.is_empty())
        {
            let seen = self.targets.iter().any(|target| target.slice == slice)
                || self.results.iter().any(|result| result.name() == slice.to_string());
            let Some(stamp) = Frontmatter::read(&project.plan_text(&slice)?).record.filter(|_| !seen) else {
                continue;
            };
            // A bare token does not name its slice, so each record is asked where its tests were.
            let rests_on_them = || -> Result<bool> {
                let record = Record::read(&project.store().stamped(&slice, &stamp)?)?;
                let mut tests = record
                    .proof
                    .iter()
                    .flat_map(|proof| &proof.criteria)
                    .flat_map(|criterion| &criterion.tests);
                Ok(record.summary.coverage_scheme == Some(CoverageScheme::Bare)
                    && tests
                        .any(|test| test.file.as_deref().is_some_and(|file| with_bare_tokens.contains(file))))
            };
            if ids.contains(&slice.id) || rests_on_them()? {
                self.add(slice, Role::Earlier)?;
            }
        }
        Ok(())
    }

    pub fn add(&mut self, slice: Slice, role: Role) -> Result<()> {
        let (project, path) = (self.work.snapshot.project, slice.plan_path());
        let text = project.plan_text(&slice)?;
        let front = Frontmatter::read(&text);
        let result = |state| SliceResult::named(&slice.to_string(), state);
        let stamp = match (front.status, front.record) {
            (Status::Abandoned, _) => {
                self.results.push(result(State::Abandoned));
                return Ok(());
            }
            (_, Some(stamp)) => stamp,
            (status, None) => {
                let problem = match status {
                    Status::Settled => Some(Problem::new(
                        "the plan says SETTLED, and has no valid `record:` line",
                        "set its status back to PENDING, and settle it",
                    )),
                    _ if self.allow_unsettled => None,
                    _ => Some(Problem::new(
                        "the plan is not settled",
                        "run `git cadence settle run` and commit the plan, or pass --allow-unsettled",
                    )),
                };
                let problems = problem.into_iter().map(|problem| problem.at(&path, None)).collect();
                self.results.push(SliceResult { problems, ..result(State::Unsettled) });
                return Ok(());
            }
        };
        let record = Record::read(&project.store().stamped(&slice, &stamp)?)?;
        let invalid = if role == Role::Proposed {
            Checked::of_slice(project, &slice, &text)?.valid().err()
        } else {
            None
        };
        match record
            .unsound(&slice, &text)?
            .or(invalid.map(|error| Problem::new(error.to_string(), again(&slice))))
        {
            Some(problem) => self.results.push(SliceResult {
                record: Some(record.id),
                problems: vec![problem.at(&path, None)],
                ..result(State::Settled)
            }),
            None => {
                let objects = self.work.snapshot.objects();
                let has_landed =
                    stamp_in(objects, objects.lookup(self.work.base.tree, &project.in_repo(&path))?)?
                        .is_some();
                self.targets.push(Target { slice, role, has_landed, plan: plan::read(&text).plan, record });
            }
        }
        Ok(())
    }
}
