//! Gathers what an agent or a reviewer should know, within a size limit.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::situation::LoopOverview;
use crate::backlog::ledger::score::ScoredRecommendation;
use crate::backlog::ledger::{
    Assumption, AssumptionStatus, Decision, DecisionStatus, EntryId, EvidenceEntry, Knowledge, Ledger,
    each_text,
};
use crate::base::choice::choice;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text, count, escape_controls, list, one_line};
use crate::base::time::Time;
use crate::model::project::Project;
use crate::model::record::without_nulls;
use crate::model::state::Loop;
use crate::workflow::Context;
use crate::workflow::promises::SourceMap;

choice! {
    /// A context scope says who a packet is for, which decides how much it includes.
    ContextScope { Phase = "phase", Handoff = "handoff", Review = "review", Agent = "agent" }
}

choice! {
    /// A packet part is one section of a context packet.
    PacketPart {
        Recommendations = "recommendations",
        NeedsAttention = "needsAttention",
        Knowledge = "knowledge",
        Assumptions = "assumptions",
        Decisions = "decisions",
        Files = "files",
        SourceMap = "sourceMap",
        Promises = "promises",
    }
}

impl PacketPart {
    fn heading(self) -> &'static str {
        match self {
            Self::Recommendations => "Recommendations",
            Self::NeedsAttention => "Needs attention",
            Self::Knowledge => "Knowledge about this plan's files",
            Self::Assumptions => "Open assumptions",
            Self::Decisions => "Active decisions",
            Self::Files => "Files",
            Self::SourceMap => "What rests on this slice's files",
            Self::Promises => "Those promises, and their tests",
        }
    }

    /// A handoff's packet is stored, so it leaves out the source map, which is large and can be made again.
    fn is_in(self, scope: ContextScope) -> bool {
        match self {
            Self::NeedsAttention => scope == ContextScope::Review,
            Self::SourceMap | Self::Promises => scope != ContextScope::Handoff,
            _ => true,
        }
    }
}

/// This is a packet's size limit in bytes, unless `--max-bytes` gives another.
pub const DEFAULT_MAX_BYTES: usize = 32 * 1024;

struct PacketItem {
    part: PacketPart,
    json: Value,
    line: String,
    /// When an assumption or decision was made. These are selected newest first, but shown oldest first.
    created: Option<Time>,
}

/// A context packet holds the loop's state and the most relevant ledger entries, within a size limit.
pub struct ContextPacket {
    scope: ContextScope,
    at: Time,
    pub situation: LoopOverview,
    items: Vec<PacketItem>,
    /// How many ranked recommendations are left out because the scope takes only the best few.
    beyond_scope: usize,
    limit: usize,
    /// How many items of each part did not fit within the limit.
    omitted: BTreeMap<PacketPart, usize>,
}

impl ContextPacket {
    pub fn of(cx: &Context, project: Option<&Project>, scope: ContextScope, limit: usize) -> Result<Self> {
        let (at, situation) = (Time::now_or_override()?, LoopOverview::of(project));
        let mut packet = Self {
            scope,
            at,
            situation,
            items: Vec::new(),
            beyond_scope: 0,
            limit,
            omitted: BTreeMap::new(),
        };
        if let Some(project) = project {
            cx.reading_in(project, |ledger| packet.gather(ledger))?;
            if PacketPart::SourceMap.is_in(scope) && packet.situation.state.is_some() {
                let added = packet.add_source_map(cx, project);
                cx.best_effort(added.map_err(|error| error.within("the source map is left out")));
            }
        }
        packet.fit()?;
        packet.items.sort_by_key(|item| item.created);
        Ok(packet)
    }

    fn add(&mut self, part: PacketPart, mut json: Value, line: String) -> Result<&mut PacketItem> {
        each_text(&mut json, &mut |text| *text = one_line(text));
        Ok(self.items.push_mut(PacketItem {
            part,
            json: without_nulls(&json)?,
            line: one_line(&line),
            created: None,
        }))
    }

    /// Adds the items in order of importance, because the last ones are dropped first.
    fn gather(&mut self, ledger: &Ledger) -> Result<()> {
        let touched = self.situation.state.as_ref().map(|state| state.files.clone()).unwrap_or_default();
        for Knowledge { id, title, text, paths, .. } in Knowledge::about(ledger, &touched)? {
            let line = format!("{id} ({}): {text}", list(&paths));
            self.add(
                PacketPart::Knowledge,
                json!({"id": id, "title": title, "text": text, "paths": paths}),
                line,
            )?;
        }

        let all = ledger.recommendations()?;
        let mut ranking = ledger.rank(&all)?;
        ranking.ranked.retain(|each| self.scope != ContextScope::Agent || each.of.is_shaped());
        if self.scope != ContextScope::Review {
            ranking.needs_attention.clear();
        }
        let max_ranked = match self.scope {
            ContextScope::Phase => 7,
            ContextScope::Handoff | ContextScope::Review => 5,
            ContextScope::Agent => 3,
        };
        self.beyond_scope = ranking.ranked.len().saturating_sub(max_ranked);
        let best = ranking.ranked.iter().take(max_ranked).map(|each| (PacketPart::Recommendations, each));
        let chosen: Vec<_> = best
            .chain(ranking.needs_attention.iter().map(|each| (PacketPart::NeedsAttention, each)))
            .collect();
        for &(part, ScoredRecommendation { of, score, .. }) in &chosen {
            let json = json!({
                "id": of.id, "title": of.title, "score": score, "status": of.status, "readiness": of.readiness,
                "priority": of.priority, "suggestedBackendAction": of.suggested_backend_action,
            });
            self.add(
                part,
                json,
                format!(
                    "{} {} (score {score}, {}, {}, {})",
                    of.id, of.title, of.status, of.readiness, of.priority
                ),
            )?;
        }

        let is_chosen = |id: &EntryId| chosen.iter().any(|(_, each)| each.of.id == *id);
        self.add_reasons(ledger, &|about| about.is_some_and(is_chosen))?;
        let (evidence, mut files) = (ledger.all::<EvidenceEntry>()?, Vec::new());
        for (_, ScoredRecommendation { of, .. }) in &chosen {
            let why = |how| format!("{how} {} {}", of.id, of.title);
            let shown = evidence
                .iter()
                .filter(|each| each.recommendation_id == of.id)
                .filter_map(|each| each.path.as_ref());
            let named = of
                .affected_files
                .iter()
                .map(|path| (path, why("affected by")))
                .chain(shown.map(|path| (path, why("evidence for"))));
            for (path, why) in named {
                if !files.contains(&path) {
                    self.add(PacketPart::Files, json!({"path": path, "why": why}), format!("{path}: {why}"))?;
                    files.push(path);
                }
            }
        }
        match self.scope {
            ContextScope::Handoff | ContextScope::Review => {
                self.add_reasons(ledger, &|about| !about.is_some_and(is_chosen))
            }
            ContextScope::Phase | ContextScope::Agent => Ok(()),
        }
    }

    fn add_source_map(&mut self, cx: &Context, project: &Project) -> Result<()> {
        let Some(active) = Loop::read(project)?.active else { return Ok(()) };
        let map = SourceMap::of(project, &active)?;
        if let Some(first) = map.unreadable.first() {
            let slices = count(map.unreadable.len(), "landed slice");
            cx.console.warn(&format!("the source map leaves out {slices}: {}", first.chain()));
        }
        if !map.not_landed.is_empty() {
            cx.console.warn(&format!(
                "the source map leaves out the promises of {}, which the integration branch does not have yet",
                list(&map.not_landed)
            ));
        }
        let or_none = |names: String| if names.is_empty() { "none".to_owned() } else { names };
        for file in &map.files {
            let (promises, tests) = (or_none(list(&file.promises)), or_none(list(&file.test_files)));
            self.add(
                PacketPart::SourceMap,
                json!(file),
                format!("{}: promises: {promises}; tests: {tests}", file.path),
            )?;
        }
        for promise in &map.promises {
            let (name, statement) = (promise.full_name(), promise.statement());
            let evidence = promise.tests.iter().map(ToString::to_string).chain(promise.check.clone());
            let line = format!("{name}: {statement}; checked by: {}", or_none(list(evidence)));
            let json =
                json!({"name": name, "statement": statement, "tests": promise.tests, "check": promise.check});
            self.add(PacketPart::Promises, json, line)?;
        }
        Ok(())
    }

    /// Adds the open assumptions and active decisions whose recommendation is `wanted`, newest first.
    fn add_reasons(&mut self, ledger: &Ledger, wanted: &dyn Fn(Option<&EntryId>) -> bool) -> Result<()> {
        for Assumption { id, recommendation_id, text, status, created_at, .. } in
            ledger.all()?.into_iter().rev()
        {
            if status == AssumptionStatus::Open && wanted(Some(&recommendation_id)) {
                let json =
                    json!({"id": id, "recommendationId": recommendation_id, "text": text, "status": status});
                self.add(PacketPart::Assumptions, json, format!("{id} ({recommendation_id}): {text}"))?
                    .created = Some(created_at.at);
            }
        }
        for Decision { id, recommendation_id, title, rationale, status, decided_at, .. } in
            ledger.all()?.into_iter().rev()
        {
            if status == DecisionStatus::Active && wanted(recommendation_id.as_ref()) {
                let json = json!({"id": id, "title": title, "rationale": rationale, "recommendationId": recommendation_id, "status": status});
                self.add(PacketPart::Decisions, json, format!("{id} {title}: {rationale}"))?.created =
                    Some(decided_at.at);
            }
        }
        Ok(())
    }

    fn size(&self) -> usize {
        let text: usize = Text::of(self).lines.iter().map(|line| escape_controls(&line.text).len() + 1).sum();
        text.max(self.json().to_string().len() + 1)
    }

    /// Keeps each item, in order, for which there is still room.
    fn fit(&mut self) -> Result<()> {
        /// The most bytes that one section's heading, or its count, can add.
        const HEADING_BYTES: usize = 48;
        if self.limit == 0 || self.size() <= self.limit {
            return Ok(());
        }
        let all = std::mem::take(&mut self.items);
        for item in &all {
            *self.omitted.entry(item.part).or_default() += 1;
        }
        let empty_size = self.size();
        let mut room = self.limit.checked_sub(empty_size).ok_or_else(|| {
            Error::new(format!(
                "--max-bytes is {}, and a packet with nothing in it takes {empty_size}",
                self.limit
            ))
        })?;
        for item in all {
            let heading = if self.in_part(item.part).next().is_none() { HEADING_BYTES } else { 0 };
            let cost = heading + 3 + escape_controls(&item.line).len().max(item.json.to_string().len());
            if let Some(left) = room.checked_sub(cost) {
                room = left;
                self.omitted.entry(item.part).and_modify(|count| *count -= 1);
                self.items.push(item);
            }
        }
        self.omitted.retain(|_, count| *count > 0);
        Ok(())
    }

    fn in_part(&self, part: PacketPart) -> impl Iterator<Item = &PacketItem> {
        self.items.iter().filter(move |item| item.part == part)
    }

    fn json(&self) -> Value {
        let mut json =
            json!({"schemaVersion": 1, "generatedAt": self.at, "scope": self.scope, "loop": self.situation});
        for &part in PacketPart::ALL.iter().filter(|part| part.is_in(self.scope)) {
            json[part.as_str()] = self.in_part(part).map(|item| item.json.clone()).collect();
        }
        let total = |part| self.in_part(part).count();
        json["totals"] = json!({
            "recommendations": total(PacketPart::Recommendations),
            "assumptions": total(PacketPart::Assumptions),
            "decisions": total(PacketPart::Decisions),
            "files": total(PacketPart::Files),
            "recommendationsOmitted": self.beyond_scope + self.omitted.get(&PacketPart::Recommendations).unwrap_or(&0),
        });
        json["omitted"] = json!(self.omitted);
        json
    }

    /// Writes everything below the title.
    pub fn body(&self, out: &mut Text) {
        out.field("loop", self.situation.summary());
        if self.scope != ContextScope::Agent
            && let Some(state) = &self.situation.state
        {
            out.field("next", &state.next_command);
        }
        for &part in PacketPart::ALL {
            out.section(part.heading(), self.in_part(part).map(|item| &item.line));
        }
        if !self.omitted.is_empty() {
            let counts = list(self.omitted.iter().map(|(part, count)| format!("{part} ({count})")));
            out.line(format!(
                "\nLeft out to fit {} bytes: {counts}. `git cadence context {} --max-bytes 0` has it all.",
                self.limit, self.scope
            ));
        }
    }
}

impl Serialize for ContextPacket {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl Report for ContextPacket {
    fn text(&self, out: &mut Text) {
        out.line(format!("# Context: {}\n", self.scope));
        self.body(out);
    }
}
