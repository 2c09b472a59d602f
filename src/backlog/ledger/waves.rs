//! Which recommendations can be worked on at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::backlog::BacklogColumn;
use super::graph::DependencyGraph;
use super::{EntryId, Readiness, Recommendation};
use crate::base::globs::GlobSegments;

/// A schedule of recommendations in waves, where the members of one wave can be worked on in parallel.
#[derive(Default)]
pub struct WaveSchedule<'a> {
    /// The waves in order. No two members of one share a file, and each comes after everything that it waits
    /// for.
    pub waves: Vec<Vec<&'a Recommendation>>,
    /// The recommendations that name no files, each with the first wave that its dependencies allow.
    pub unassessed: Vec<(&'a Recommendation, usize)>,
    /// The recommendations that wait for something which is in no wave.
    pub blocked: Vec<&'a Recommendation>,
    /// The waves in which each path or glob is in use.
    in_use: BTreeMap<GlobSegments<'a>, Vec<usize>>,
}

impl<'a> WaveSchedule<'a> {
    /// Schedules `wanted`. If two need the same file, the one that is listed earlier goes first.
    pub fn of(graph: &DependencyGraph<'a>, wanted: &[&'a Recommendation]) -> Self {
        let (mut plan, mut wave_of) = (Self::default(), HashMap::new());
        let has_started =
            |each| matches!(graph.column(each), Some(BacklogColumn::Underway | BacklogColumn::Settled));
        let blockers: Vec<_> = wanted
            .iter()
            .map(|each| if has_started(each) { Vec::new() } else { graph.blockers(&each.id) })
            .collect();
        let mut waiting_for: HashMap<&EntryId, Vec<usize>> = HashMap::new();
        for (index, ids) in blockers.iter().enumerate() {
            for id in ids {
                waiting_for.entry(id).or_default().push(index);
            }
        }

        let mut free: BTreeSet<_> = (0..wanted.len()).filter(|index| blockers[*index].is_empty()).collect();
        while let Some(index) = free.pop_first() {
            let each = wanted[index];
            if each.readiness == Readiness::Blocked && !has_started(each) {
                continue;
            }
            let earliest = blockers[index].iter().map(|id| wave_of[id] + 1).max().unwrap_or(0);
            wave_of.insert(&each.id, plan.place(each, earliest));
            let next = waiting_for.get(&each.id).into_iter().flatten();
            free.extend(next.filter(|next| blockers[**next].iter().all(|id| wave_of.contains_key(id))));
        }
        plan.blocked = wanted.iter().copied().filter(|each| !wave_of.contains_key(&each.id)).collect();
        plan
    }

    fn place(&mut self, each: &'a Recommendation, earliest: usize) -> usize {
        if each.affected_files.is_empty() {
            self.unassessed.push((each, earliest));
            return earliest;
        }
        let ours: Vec<_> = each.affected_files.iter().map(|path| GlobSegments::of(path)).collect();
        let mut is_busy = vec![false; self.waves.len()];
        for (_, waves) in self.in_use.iter().filter(|(theirs, _)| ours.iter().any(|own| own.meets(theirs))) {
            for wave in waves {
                is_busy[*wave] = true;
            }
        }
        let wave = earliest + is_busy.iter().skip(earliest).take_while(|busy| **busy).count();
        for own in ours {
            self.in_use.entry(own).or_default().push(wave);
        }
        self.waves.resize_with(self.waves.len().max(wave + 1), Vec::new);
        self.waves[wave].push(each);
        wave
    }
}
