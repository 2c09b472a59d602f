//! A record is filed under the name that its slice had then. After `draft renumber`, the claims say what it is called now.

use super::{Proof, Record};
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::model::project::Project;
use crate::storage::store::StoredRecord;
use crate::storage::store::claims::Claim;

/// The claims of the slices that were renumbered.
pub struct Renumberings(Vec<Claim>);

impl Renumberings {
    pub fn read(project: &Project) -> Result<Self> {
        project.store().claims()?.moves().map(Self)
    }

    /// Returns the name that the slice of a record has now. Another slice may still have the old name, and the time of
    /// `draft new` tells the two apart.
    pub fn current_name(&self, filed_under: &Slice, record: &StoredRecord) -> Result<Slice> {
        let mut name = filed_under;
        if self.0.iter().any(|claim| claim.moved_from.as_ref() == Some(name)) {
            let Some(proof) = Proof::of(record)? else { return Ok(name.clone()) };
            let began = proof.steps.first().map(|step| step.at);
            let mut moves = Vec::from_iter(
                self.0.iter().filter(|claim| claim.drafted_at.is_none_or(|at| Some(at) == began)),
            );
            while let Some(at) = moves.iter().position(|claim| claim.moved_from.as_ref() == Some(name)) {
                name = &moves.remove(at).slice;
            }
        }
        Ok(name.clone())
    }

    /// Gives each of `records` the current name of its slice.
    pub fn rename<'a>(
        &self,
        records: Vec<(Slice, StoredRecord<'a>)>,
    ) -> Result<Vec<(Slice, StoredRecord<'a>)>> {
        records.into_iter().map(|(slice, record)| Ok((self.current_name(&slice, &record)?, record))).collect()
    }
}

impl Record {
    /// Returns every attempt of a slice, those under its earlier names included, in no particular order.
    pub fn attempts_of(project: &Project, slice: &Slice) -> Result<Vec<Self>> {
        let store = project.store();
        let (claims, mut names, mut moves) = (store.claims()?, vec![slice.clone()], Vec::new());
        let mut index = 0;
        while let Some(name) = names.get(index).cloned() {
            for claim in claims.of(name.phase.number())?.into_iter().filter(|claim| claim.slice == name) {
                // A released claim shows that a slice of this name may have moved on, which only all the claims can tell.
                if moves.is_empty() && (claim.released || claim.moved_from.is_some()) {
                    moves = Renumberings::read(project)?.0;
                }
                names.extend(claim.moved_from.filter(|from| !names.contains(from)));
            }
            index += 1;
        }
        let (moves, mut records) = (Renumberings(moves), Vec::new());
        for name in &names {
            for stored in store.records_anywhere(name)? {
                if moves.current_name(name, &stored)? == *slice {
                    records.push(Self::read(&stored)?);
                }
            }
        }
        Ok(records)
    }
}
