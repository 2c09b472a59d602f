//! Two slices that were given one number, and which of them must move.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use super::holder::Holder;
use super::survey::NumberSurvey;
use crate::base::error::Result;
use crate::base::ids::Phase;
use crate::model::project::Project;
use crate::model::state::Loop;
use crate::storage::git::Oid;

/// Its `Display` names both slices and the one that must move.
#[derive(Clone, Debug, Serialize)]
pub struct Collision {
    pub keeps: Holder,
    pub moves: Holder,
}

/// The collisions that a slice of this clone is part of, unless that slice has landed. It uses no
/// network: the stores and the integration branch count as they were last fetched.
pub fn collisions(project: &Project) -> Result<Vec<Collision>> {
    let state = Loop::read(project)?.state;
    let survey = NumberSurvey::new(project, &state)?;
    survey.collisions(&survey.in_flight()?)
}

/// The collisions of a change, which brings plans with these numbers to `tip`.
pub struct MergeCollisions {
    /// Slices in the working tree that must move first. Finding them needs no store.
    pub failing: Vec<Collision>,
    /// Neither side of these has landed, so the first to do so keeps the number.
    pub looming: Vec<Collision>,
}

impl MergeCollisions {
    pub fn check(project: &Project, name: &str, tip: Oid, numbers: &BTreeSet<u32>) -> Result<Self> {
        let mut failing = NumberSurvey::against(project, name, tip)?.collisions(numbers)?;
        failing.retain(|collision| collision.moves.here);
        let is_news =
            |each: &Collision| !failing.iter().any(|known| known.moves.slice() == each.moves.slice());
        let mut looming = NumberSurvey::new(project, &Loop::read(project)?.state)?.collisions(numbers)?;
        looming.retain(|each| (each.keeps.here || each.moves.here) && is_news(each));
        Ok(Self { failing, looming })
    }
}

/// Why a slice of this phase must move before it can settle, if one must.
pub fn collision(project: &Project, phase: &Phase) -> Result<Option<String>> {
    if !project.config.phase_guard.enabled {
        return Ok(None);
    }
    let state = Loop::read(project)?.state;
    let found = among(&NumberSurvey::new(project, &state)?.holders(phase.number())?);
    Ok(found.iter().find(|each| each.moves.here && each.moves.phase == *phase).map(Collision::to_string))
}

impl NumberSurvey<'_> {
    fn collisions(&self, numbers: &BTreeSet<u32>) -> Result<Vec<Collision>> {
        let mut found = Vec::new();
        for &number in numbers {
            found.extend(among(&self.holders(number)?));
        }
        found.retain(|each| [&each.keeps, &each.moves].iter().any(|side| side.marks.local && !side.landed));
        Ok(found)
    }
}

/// One collision for each slice that must move. `holders` are in order of rank.
pub(super) fn among(holders: &[Holder]) -> Vec<Collision> {
    let (mut kept, mut found): (Vec<&Holder>, _) = (Vec::new(), Vec::new());
    for holder in holders {
        let rivals = || kept.iter().filter(|other| other.clashes_with(holder));
        // A rival with the very same id is the one that matters most, so it is the one named.
        match rivals().find(|other| other.id == holder.id).or_else(|| rivals().next()) {
            Some(keeps) if !holder.landed && holder.id.is_some() => {
                found.push(Collision { keeps: (*keeps).clone(), moves: holder.clone() })
            }
            _ => kept.push(holder),
        }
    }
    found
}

impl Collision {
    /// Whether a token would count for both.
    pub fn shares_tokens(&self) -> bool {
        self.keeps.id == self.moves.id
    }

    pub fn remedy(&self) -> String {
        let args = self.moves.slice().map(|slice| slice.args()).unwrap_or_default();
        let place = if self.moves.here { "" } else { "where that slice is checked out, " };
        format!("{place}run `git cadence draft renumber {args}`")
    }
}

impl fmt::Display for Collision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { keeps, moves } = self;
        match moves.id.filter(|_| self.shares_tokens()) {
            Some(id) => write!(f, "{moves} must move: its id {id} is taken by {keeps}"),
            None => write!(f, "{moves} must move: its phase number is taken by {keeps}"),
        }
    }
}
