//! The arguments that say which slice a command is about.

use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Result};
use crate::base::ids::{Phase, Slice, SliceId};
use crate::base::report::list;
use crate::model::project::Project;
use crate::model::record::Renumberings;
use crate::model::state::Loop;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct SliceArgs {
    /// The phase (12-retry, or just 12) or the slice's id (12-01) [default: the current slice]
    pub phase: Option<String>,
    /// The slice's number in that phase
    pub num: Option<String>,
}

impl SliceArgs {
    /// Returns the slice that was named, or else the active one.
    pub fn or_active(&self, project: &Project, here: &Loop) -> Result<Slice> {
        self.named(project, here)?
            .or_else(|| here.active_slice().cloned())
            .ok_or_else(|| here.nothing_active())
    }

    /// Returns the slice that was named, or else the one that was closed last, or else the active one.
    pub fn or_last(&self, project: &Project, here: &Loop) -> Result<Slice> {
        self.named(project, here)?
            .or_else(|| here.state.last.clone())
            .or_else(|| here.active_slice().cloned())
            .ok_or_else(|| {
                Error::new("no slice has been settled in this worktree")
                    .hint("name one by its phase and number, such as `12-retry 01`")
            })
    }

    /// Returns the slice for a command that only reads: the named one, or else the active one, or else the
    /// one closed last. A named slice is also found if only its records remain.
    pub fn or_current(&self, project: &Project, here: &Loop) -> Result<Slice> {
        let Some(typed) = &self.phase else {
            return here.active_slice().cloned().map_or_else(|| self.or_last(project, here), Ok);
        };
        self.or_last(project, here).or_else(|error| {
            let view = project.store().view()?;
            let is_match = |slice: &Slice| {
                self.num.is_none()
                    && (*typed == slice.phase.to_string()
                        || typed.parse().is_ok_and(|id: SliceId| id == slice.id))
            };
            let mut found: Vec<_> = Renumberings::read(project)?
                .rename(view.all_records()?)?
                .into_iter()
                .map(|(slice, _)| slice)
                .filter(is_match)
                .collect();
            found.dedup();
            <[Slice; 1]>::try_from(found).map(|[only]| only).map_err(|_| error)
        })
    }

    /// Resolves the arguments to a slice, or returns `None` if there were none.
    pub fn named(&self, project: &Project, here: &Loop) -> Result<Option<Slice>> {
        let Some(typed) = &self.phase else { return Ok(None) };
        let (typed, num) = match typed.trim_end_matches('/').split_once('/') {
            Some((phase, id)) if self.num.is_none() => (phase, Some(id)),
            _ => (typed.trim_end_matches('/'), self.num.as_deref()),
        };
        let phase: Phase = typed.parse()?;
        let mut phases = Project::phases_at(&project.root)?;
        phases.extend(here.state.slices().map(|slice| slice.phase.clone()));

        // A phase folder with exactly this name takes precedence over reading the name as an id or a number.
        let is_folder = phases.contains(&phase);
        let as_id = if !is_folder && num.is_none() { typed.parse::<SliceId>().ok() } else { None };
        let by_number = !is_folder && (as_id.is_some() || typed.parse::<u32>().is_ok());
        let num = num.map(|num| number(&phase, num)).transpose()?.or(as_id.map(|id| id.num));
        if !by_number && let Some(num) = num {
            return Ok(Some(Slice::new(phase, num)));
        }

        let is_match =
            |each: &Phase| if by_number { each.number() == phase.number() } else { *each == phase };
        let mut found: Vec<Slice> =
            here.state.slices().filter(|slice| is_match(&slice.phase)).cloned().collect();
        for each in phases.iter().filter(|each| is_match(each)) {
            found.extend(project.slices_in(each)?);
        }
        let has_the_number = |slice: &Slice| num.is_none_or(|num| slice.id.num == num);
        found.retain(has_the_number);
        if found.is_empty() {
            let specs = here.state.specs.iter().map(|spec| spec.slice.clone());
            found.extend(specs.filter(|slice| is_match(&slice.phase) && has_the_number(slice)));
        }
        found.sort();
        found.dedup();
        match (&found[..], here.active_slice()) {
            ([only], _) => Ok(Some(only.clone())),
            (_, Some(active)) if found.contains(active) => Ok(Some(active.clone())),
            ([], _) => {
                let names: Vec<_> = phases.iter().map(Phase::to_string).collect();
                let suggestion = did_you_mean(typed, names.iter().map(String::as_str));
                Err(Error::new(format!("no plan in {} belongs to `{typed}`{suggestion}", Slice::PHASES)))
            }
            _ => Err(Error::new(format!("`{typed}` could mean {}", list(&found)))
                .hint("give the phase's full name and the number")),
        }
    }
}

/// Parses a slice's number from `1`, `01` or the slice's whole id.
pub fn number(phase: &Phase, typed: &str) -> Result<u32> {
    let id = typed.parse::<SliceId>().or_else(|_| format!("{}-{typed}", phase.number()).parse());
    let id = id.ok().filter(|id: &SliceId| id.phase == phase.number());
    id.map(|id| id.num)
        .ok_or_else(|| Error::new(format!("`{typed}` is not the number of a slice in {phase}, such as 01")))
}
