//! Makes a plan of a spec, and keeps the plan in step with it.

use super::{ExternalSpec, SpecCriterion, SpecDelta, SpecFormat, SpecPart, living_spec_of, title_key};
use crate::base::error::Result;
use crate::base::ids::{AcId, CriterionRef, Slice, TaskId};
use crate::base::report::abridged;
use crate::model::plan::edit::{criterion_text, replace_copied_criteria, set_key, task_text};
use crate::model::plan::syntax::{encode, escape_start};
use crate::model::plan::{self, Criterion, Plan, ProofKind, Task};
use crate::model::policy::Tier;

/// A landed criterion that was copied from a spec.
pub struct LandedPart {
    pub criterion: CriterionRef,
    pub source: SpecPart,
    pub name: String,
}

impl ExternalSpec {
    /// Returns the criteria, numbered in order, with the proof that their spec asks for by itself.
    fn numbered(&self) -> Vec<Criterion> {
        let numbered = self.criteria.iter().zip(1..).map(|(each, number)| Criterion {
            id: AcId(number),
            source: Some(each.source.clone()),
            proof: if each.delta == SpecDelta::Current { ProofKind::Preserves } else { each.criterion.proof },
            ..each.criterion.clone()
        });
        numbered.collect()
    }

    /// Returns the tasks. One that cites nothing serves every criterion, and the last takes those that none cites.
    fn planned_tasks(&self) -> Vec<Task> {
        let ids = || (1..).map(AcId).zip(&self.criteria);
        let own_numbers: Option<Vec<TaskId>> =
            self.tasks.iter().map(|task| task.label.parse().ok()).collect();
        let own_numbers = own_numbers.filter(|ids| ids.is_sorted_by(|a, b| a < b));
        let mut tasks = Vec::new();
        for (index, task) in self.tasks.iter().enumerate() {
            let is_general = self.criteria.iter().all(|criterion| !task.serves(criterion));
            tasks.push(Task {
                id: own_numbers.as_ref().map_or(TaskId(index as u32 + 1), |ids| ids[index]),
                name: format!("{} {}", task.label, abridged(&task.text, 70)),
                files: task.files.clone(),
                action: if task.text.chars().count() > 70 { task.text.clone() } else { String::new() },
                verify: "run the tests".into(),
                done: ids().filter(|(_, each)| is_general || task.serves(each)).map(|(id, _)| id).collect(),
                depends: Vec::new(),
                stop: None,
                class: None,
                line: 0,
            });
        }
        let left = Vec::from_iter(
            ids().map(|(id, _)| id).filter(|id| tasks.iter().all(|task| !task.done.contains(id))),
        );
        if let Some(last) = tasks.last_mut() {
            last.done.extend(left);
            last.done.sort();
        }
        tasks
    }

    /// Returns what a plan of the spec would hold.
    pub fn as_plan(&self) -> Plan {
        let (title, objective) = (self.title.clone(), self.objective.clone());
        Plan {
            title,
            objective,
            criteria: self.numbered(),
            tasks: self.planned_tasks(),
            ..plan::read("").plan
        }
    }

    /// Marks the criteria that have landed before as restatements. An API description does not say which of its parts are
    /// new, and it is often written long before the code.
    pub fn note_landed(&mut self, landed: &[LandedPart]) {
        for each in &mut self.criteria {
            if landed.iter().any(|old| old.source == each.source) {
                each.delta = SpecDelta::Modified;
            }
        }
    }

    /// Marks the criteria that restate what the system does already as `preserves`. `read_base` gives a file as it was
    /// before the work.
    pub fn compare_with_base(&mut self, read_base: &dyn Fn(&str) -> Result<Option<String>>) -> Result<()> {
        for of_a_file in self.criteria.chunk_by_mut(|a, b| a.file == b.file) {
            let living = living_spec_of(&of_a_file[0].file);
            let Some(old) = read_base(&living)?.and_then(|text| Self::of_text(&living, &text)) else {
                continue;
            };
            for each in of_a_file.iter_mut().filter(|each| each.delta == SpecDelta::Modified) {
                if old.criteria.iter().any(|old| old.text == each.text) {
                    each.criterion.proof = ProofKind::Preserves;
                }
            }
        }
        Ok(())
    }

    /// Returns the text of a new plan. `source` is the spec's path with the chosen parts.
    pub fn plan_text(
        &self,
        slice: &Slice,
        title: &str,
        tier: Tier,
        source: &str,
        landed: &[LandedPart],
    ) -> String {
        let (mut criteria, mut body) = (self.numbered(), String::new());
        let retires = self.link_to_landed(&mut criteria, landed);
        if !self.objective.is_empty() {
            body += &format!("## Objective\n\n{}\n\n", escape_start(&encode(&self.objective)));
        }
        body += "## Acceptance Criteria\n\n<!-- These are copied from the spec. Edit the spec, and `git cadence draft approve` copies them again. -->\n\n";
        body.extend(criteria.iter().map(|criterion| criterion_text(criterion) + "\n"));
        if !self.tasks.is_empty() {
            body += "## Tasks\n\n";
            body.extend(self.planned_tasks().iter().map(|task| task_text(task) + "\n"));
        }
        let text = plan::with_body(slice, title, tier, &(body.trim_end().to_owned() + "\n"));
        let quote = if source.contains('"') { '\'' } else { '"' };
        let text = set_key(&text, "sourceSpec", &[format!("{quote}{source}{quote}")]);
        set_key(&set_key(&text, "sourceDigest", &[self.digest()]), "retires", &retires)
    }

    /// Has each criterion replace the landed one that it restates. It returns the `retires` values for the landed criteria
    /// of removed requirements, and for those that a restated requirement no longer has.
    fn link_to_landed(&self, criteria: &mut [Criterion], landed: &[LandedPart]) -> Vec<String> {
        let mut retires = Vec::new();
        for old in landed {
            let mut names = vec![&old.source];
            while let Some((_, new)) = self
                .renamed
                .iter()
                .find(|(from, to)| names.iter().any(|name| name.is_like(from)) && !names.contains(&to))
            {
                names.push(new);
            }
            let is_its_name = |source: &SpecPart| names.iter().any(|name| name.is_like(source));
            let is_restated =
                |each: &SpecCriterion| each.delta != SpecDelta::Added && is_its_name(&each.source);
            let mut restated = self
                .criteria
                .iter()
                .zip(criteria.iter_mut())
                .filter(|(each, _)| is_restated(each))
                .map(|(_, it)| it)
                .collect::<Vec<_>>();
            let is_known = |name: &str| {
                landed
                    .iter()
                    .any(|each| each.source == old.source && title_key(&each.name) == title_key(name))
            };
            // A scenario under a new title takes the place of one whose title is gone.
            let successor = restated
                .iter()
                .position(|new| title_key(&new.name) == title_key(&old.name))
                .or_else(|| restated.iter().position(|new| !is_known(&new.name) && new.replaces.is_empty()));
            if let Some(index) = successor {
                if !restated[index].replaces.contains(&old.criterion) {
                    restated[index].replaces.push(old.criterion.clone());
                }
            } else if let Some(removed) = self.removed.iter().find(|each| is_its_name(&each.source)) {
                let reason = Some(removed.reason.as_str()).filter(|reason| !reason.is_empty());
                retires.push(format!("{} {}", old.criterion, reason.unwrap_or("its requirement is removed")));
            } else if !restated.is_empty()
                && self.format == SpecFormat::OpenSpec
                && !self.partly_chosen.iter().any(is_its_name)
            {
                retires.push(format!("{} its requirement no longer has this scenario", old.criterion));
            }
        }
        retires
    }

    /// Returns the criteria as a plan reads them, which may split a clause in another place.
    pub fn criteria_as_copied(&self) -> Vec<Criterion> {
        let blocks: String = self.numbered().iter().map(criterion_text).collect();
        plan::read(&format!("## Acceptance Criteria\n{blocks}")).plan.criteria
    }

    /// Whether a plan says what the spec says now.
    pub fn is_copied_in(&self, plan: &Plan) -> bool {
        let fresh = self.criteria_as_copied();
        let copied = Vec::from_iter(plan.criteria.iter().filter(|each| each.source.is_some()));
        let is_copied = |new: &Criterion| {
            copied.iter().any(|old| {
                old.source == new.source
                    && title_key(&format!("{}{}", old.name, old.words()))
                        == title_key(&format!("{}{}", new.name, new.words()))
                    && new.tests.iter().all(|test| old.tests.contains(test))
            })
        };
        plan.front.source_digest == Some(self.digest())
            && copied.len() == fresh.len()
            && fresh.iter().all(is_copied)
    }

    /// Returns a plan with the spec's criteria copied again. A criterion keeps its id and the fields that were added to
    /// it, even if its position in the spec has shifted.
    pub fn copy_into(&self, text: &str, landed: &[LandedPart]) -> String {
        let plan = plan::read(text).plan;
        let (mut criteria, mut unmatched) =
            (self.numbered(), Vec::from_iter(plan.criteria.iter().filter(|each| each.source.is_some())));
        let same_words =
            |old: &Criterion, new: &Criterion| title_key(&old.words()) == title_key(&new.words());
        let same_place = |old: &Criterion, new: &Criterion| old.source == new.source && old.name == new.name;
        let mut matches = vec![None; criteria.len()];
        // The surest matches are made first: the same words in the same place, then the words alone, then the place alone.
        for (by_words, by_place) in [(true, true), (true, false), (false, true)] {
            let is_like =
                |old, new| (!by_words || same_words(old, new)) && (!by_place || same_place(old, new));
            for (new, slot) in criteria.iter().zip(&mut matches).filter(|(_, slot)| slot.is_none()) {
                *slot = unmatched.iter().position(|old| is_like(old, new)).map(|at| unmatched.remove(at));
            }
        }
        let (mut highest, mut added) =
            (plan.criteria.iter().map(|each| each.id.0).max().unwrap_or(0), Vec::new());
        for (new, old) in criteria.iter_mut().zip(matches) {
            let Some(old) = old else {
                highest += 1;
                new.id = AcId(highest);
                added.push(new.id);
                continue;
            };
            (new.id, new.check, new.replaces) = (old.id, old.check.clone(), old.replaces.clone());
            if same_words(old, new) {
                new.proof = old.proof;
            }
            if new.tests.is_empty() {
                new.tests.clone_from(&old.tests);
            }
        }
        let retires = self.link_to_landed(&mut criteria, landed);
        let done_of = |task: &Task| {
            let kept = task.done.iter().filter(|id| unmatched.iter().all(|gone| gone.id != **id));
            let is_last = plan.tasks.last().is_some_and(|last| last.id == task.id);
            kept.chain(if is_last { &added[..] } else { &[] }).copied().collect()
        };
        let mut text =
            set_key(&replace_copied_criteria(text, &criteria, &done_of), "sourceDigest", &[self.digest()]);
        if self.format == SpecFormat::OpenSpec {
            text = set_key(&text, "retires", &retires);
        }
        text
    }
}
