//! The friction that settles noted, summed up over all of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Summary;
use crate::base::choice::choice;
use crate::base::error::Result;
use crate::base::files;
use crate::base::ids::Phase;
use crate::storage::store::StoreView;

pub const FILE: &str = "RETRO.json";

choice! { FrictionKind { Bypasses = "bypasses", RoughTasks = "roughTaskStatuses", Findings = "findingCategories" } }

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Digest {
    bypasses: Vec<Bypass>,
    rough_tasks: Vec<Task>,
    findings: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Bypass {
    gate: String,
}

#[derive(Deserialize)]
struct Task {
    status: String,
}

impl Digest {
    fn friction(self) -> Vec<(FrictionKind, String)> {
        let found = self.findings.into_iter().filter(|(_, found)| holds_anything(found));
        let bypasses = self.bypasses.into_iter().map(|each| (FrictionKind::Bypasses, each.gate));
        let tasks = self.rough_tasks.into_iter().map(|each| (FrictionKind::RoughTasks, each.status));
        bypasses.chain(tasks).chain(found.map(|(name, _)| (FrictionKind::Findings, name))).collect()
    }
}

fn holds_anything(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => fields.values().any(holds_anything),
        _ => false,
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rollup {
    /// Like the next, it counts slices. The names are those of CADENCE 1.65.
    pub total_phases: usize,
    pub phases_with_friction: usize,
    #[serde(flatten)]
    pub buckets: BTreeMap<FrictionKind, Tallies>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tallies {
    /// Seen in two phases or more, the most frequent first.
    pub recurring: Vec<Friction>,
    pub one_off: Vec<Friction>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Friction {
    pub key: String,
    pub count: usize,
    pub phase_ids: BTreeSet<Phase>,
}

/// `None` when no record has a digest. Of a slice that settled twice, the later record counts.
pub fn rollup(view: StoreView, mut skipped: impl FnMut(String)) -> Result<Option<Rollup>> {
    let mut latest = BTreeMap::new();
    for (slice, record) in view.all_records()? {
        let Some(text) = record.file(FILE)? else { continue };
        let is_later = match latest.get(&slice) {
            Some((earlier, _)) => Summary::of(earlier)?.completed_at < Summary::of(&record)?.completed_at,
            None => true,
        };
        latest.extend(is_later.then_some((slice, (record, text))));
    }
    let (mut total_phases, mut phases_with_friction, mut seen) = (0, 0, BTreeMap::<_, BTreeSet<_>>::new());
    for (slice, (record, text)) in latest {
        match files::from_json::<Digest>(&text).map(Digest::friction) {
            Err(error) => {
                skipped(format!("{slice} is left out: {}:{FILE} is not valid: {error}", record.id.short()))
            }
            Ok(friction) => {
                total_phases += 1;
                phases_with_friction += usize::from(!friction.is_empty());
                friction
                    .into_iter()
                    .for_each(|key| _ = seen.entry(key).or_default().insert(slice.phase.clone()));
            }
        }
    }
    let tallies = |&bucket: &FrictionKind| {
        let own = seen.iter().filter(|((each, _), _)| *each == bucket);
        let mut all: Vec<_> = own
            .map(|((_, key), phases)| Friction {
                key: key.clone(),
                count: phases.len(),
                phase_ids: phases.clone(),
            })
            .collect();
        all.sort_by_cached_key(|each| (std::cmp::Reverse(each.count), each.key.to_lowercase()));
        let (recurring, one_off) = all.into_iter().partition(|each| each.count > 1);
        (bucket, Tallies { recurring, one_off })
    };
    Ok((total_phases > 0).then(|| Rollup {
        total_phases,
        phases_with_friction,
        buckets: FrictionKind::ALL.iter().map(tallies).collect(),
    }))
}
