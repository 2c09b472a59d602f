//! Claims: which slice a number was given to. A claim is written once and released at most once,
//! so two clones never change one in different ways.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Store, StoreUpdate, StoreView};
use crate::base::actor::Actor;
use crate::base::error::{Error, ErrorContext, Result};
use crate::base::files;
use crate::base::hash::sha256;
use crate::base::ids::Slice;
use crate::base::time::Time;
use crate::storage::git::Oid;

const DIR: &str = "claims";

/// A stored statement that a slice has taken its number.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    #[serde(flatten)]
    pub slice: Slice,
    /// The time of the slice's first step, which distinguishes it from another slice of the same name.
    pub drafted_at: Option<Time>,
    pub by: Actor,
    /// Whether the claim was published before the slice was started.
    pub reserved: bool,
    pub moved_from: Option<Slice>,
    pub released: bool,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
    #[serde(skip)]
    pub path: String,
}

impl Claim {
    pub fn new(slice: Slice, drafted_at: Option<Time>, by: Actor) -> Self {
        let nonce = sha256(&format!("{slice} {by} {:?} {}", Time::now(), std::process::id()));
        let path = format!("{DIR}/{}/{}.json", slice.phase.number(), &nonce[..16]);
        let unknown = serde_json::Map::new();
        Self { slice, drafted_at, by, reserved: false, moved_from: None, released: false, unknown, path }
    }

    pub fn release(self) -> Self {
        Self { released: true, ..self }
    }

    fn parse(text: &str, number: u32, path: String) -> Result<Self> {
        let claim: Self = serde_json::from_str(text).doing(|| format!("{path} is not a claim"))?;
        if [claim.slice.phase.number(), claim.slice.id.phase] != [number; 2] {
            return Err(Error::new(format!("{path} is for {}, which has another number", claim.slice)));
        }
        Ok(Self { path, ..claim })
    }
}

/// Whether a slice has claims among `claims`, and has given all of them up.
pub fn is_released(claims: &[Claim], slice: &Slice) -> bool {
    let mut own = claims.iter().filter(|claim| claim.slice == *slice).peekable();
    own.peek().is_some() && own.all(|claim| claim.released)
}

/// The claims in this clone's store and in the fetched ones.
pub struct Claims<'a>(Vec<StoreView<'a>>);

impl Store<'_> {
    pub fn claims(&self) -> Result<Claims<'_>> {
        self.views().map(Claims)
    }

    pub fn put_claims(&self, claims: &[Claim], subject: String, actor: &Actor) -> Result<()> {
        let mut writer = self.repo.objects().writer();
        let edits = claims.iter().map(|claim| writer.file(&claim.path, files::json(claim)?));
        let edits = edits.collect::<Result<_>>()?;
        self.commit(writer, &StoreUpdate { subject, actor, operation: None, edits, adopts: Vec::new() })
    }
}

impl StoreView<'_> {
    /// Returns the tree id of the claims, which changes whenever one of them does.
    pub fn claims_id(self) -> Result<Oid> {
        self.objects.folder(self.tree, DIR)
    }

    /// Lists the slices that have this phase number and a record.
    pub fn recorded_slices(self, number: u32) -> Result<Vec<Slice>> {
        let mut slices = Vec::new();
        for phase in self.phases()?.into_iter().filter(|phase| phase.number() == number) {
            let names = self.objects.entries(self.objects.folder(self.records_id()?, &phase.to_string())?)?;
            let ids = names.into_keys().filter_map(|name| name.parse().ok());
            slices.extend(ids.map(|id| Slice { phase: phase.clone(), id }));
        }
        Ok(slices)
    }
}

impl Claims<'_> {
    pub fn numbers(&self) -> Result<BTreeSet<u32>> {
        let mut numbers = BTreeSet::new();
        for view in &self.0 {
            let names = view.objects.entries(view.objects.folder(view.tree, DIR)?)?.into_keys();
            numbers.extend(names.filter_map(|name| name.parse::<u32>().ok()));
        }
        Ok(numbers)
    }

    /// Returns a number's claims, oldest slice first. A claim counts as released if any store has released
    /// it.
    ///
    /// A damaged claim must not stop everybody from drafting, so it is skipped here and reported by
    /// [`Claims::damage`].
    pub fn of(&self, number: u32) -> Result<Vec<Claim>> {
        let mut by_path = BTreeMap::new();
        for claim in self.read(number)?.into_iter().flatten() {
            if claim.released || !by_path.contains_key(&claim.path) {
                by_path.insert(claim.path.clone(), claim);
            }
        }
        let mut claims: Vec<_> = by_path.into_values().collect();
        claims.sort_by_key(|claim| claim.drafted_at);
        Ok(claims)
    }

    /// Returns the claims that slices took when they were renumbered.
    pub fn moves(&self) -> Result<Vec<Claim>> {
        let mut moves = Vec::new();
        for number in self.numbers()? {
            moves.extend(self.of(number)?.into_iter().filter(|claim| claim.moved_from.is_some()));
        }
        Ok(moves)
    }

    /// What is wrong with each claim that cannot be read.
    pub fn damage(&self) -> Result<BTreeSet<String>> {
        let mut damage = BTreeSet::new();
        for number in self.numbers()? {
            damage.extend(self.read(number)?.into_iter().filter_map(Result::err).map(|error| error.chain()));
        }
        Ok(damage)
    }

    fn read(&self, number: u32) -> Result<Vec<Result<Claim>>> {
        let (dir, mut claims) = (format!("{DIR}/{number}"), Vec::new());
        for StoreView { objects, tree, .. } in &self.0 {
            for (name, entry) in objects.entries(objects.folder(*tree, &dir)?)? {
                if entry.is_file() && name.ends_with(".json") {
                    claims.push(Claim::parse(&objects.text(entry.id)?, number, format!("{dir}/{name}")));
                }
            }
        }
        Ok(claims)
    }
}
