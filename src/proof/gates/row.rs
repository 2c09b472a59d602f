//! What the table says about one gate.

use super::{Facts, Judged, Need, Policy};
use crate::model::policy::{Gate, Profile, Tier};
use crate::model::ruling::{ALLOW_GATE, GateVerdict, Ruling};
use crate::model::state::OpenSlice;

/// A judge also sees the rulings before its own, so that one cause need not be reported twice.
type Judge = fn(&Facts, &[Ruling]) -> Judged;

/// A judge of whether a slice's steps show that a gate passed.
pub(super) type StepsJudge = fn(&OpenSlice) -> GateVerdict;

/// A moment of the loop at which gates run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// A spec is approved.
    Spec,
    /// A plan is approved.
    Approve,
    /// An agent edits files, or a task is recorded with the files that it changed.
    Edit,
    /// A task is recorded as done.
    Task,
    Settle,
}

/// What the pull-request check does with a gate.
#[derive(Clone, Copy)]
pub enum InCheck {
    /// The check gathers the gate's facts again for each slice, and has it judge them. Where flags keep
    /// it from that and the base seals the gate, it demands a recorded pass.
    RunAgain,
    /// The check runs it again in a step of its own, because there it is about the whole change or about
    /// the base's files.
    RunAgainApart,
    /// Where the base seals the gate, the check demands that the record shows a pass.
    RecordedPass(RecordedIn),
    /// The gate refuses nothing, so the check has nothing to demand.
    Nothing,
}

/// Where a record shows that a gate passed.
#[derive(Clone, Copy)]
pub enum RecordedIn {
    /// The record holds the gate's facts. They are judged again under the base's settings, since the
    /// settle may have passed under weaker ones.
    Facts,
    /// Only the settle's own ruling can show it.
    Ruling,
    /// The gate ran at an earlier step of the slice.
    Steps(StepsJudge),
}

/// One built-in gate: when it runs, what it needs, what goes past it, and what the check does with it.
pub struct Row {
    pub gate: Gate,
    pub at: &'static [Moment],
    pub needs: &'static [Need],
    pub in_check: InCheck,
    /// The lowest tier that has the gate, under the profiles auto, standard and strict.
    lowest_tiers: [Option<Tier>; 3],
    /// Whether it runs under every profile and tier, and decides for itself if it applies.
    always: bool,
    /// The setting that asks for the gate, where the profile does not.
    pub setting: Option<&'static str>,
    /// Whether it is left out of the rulings when it is skipped, as a gate that few slices meet is.
    pub(super) hidden_when_skipped: bool,
    /// The flag that goes past it.
    pub flag: Option<&'static str>,
    /// Whether `--force` goes past it too.
    pub(super) forced: bool,
    /// Whether a pass that is given by hand goes past it, for that criterion.
    pub(super) by_hand: bool,
    /// The judge. A gate has none if it is a part of the step that approves a spec or a plan.
    pub(super) judge: Option<Judge>,
}

impl Row {
    /// Every row must say these four things, so they have no default.
    pub(super) const fn new(
        gate: Gate,
        at: &'static [Moment],
        needs: &'static [Need],
        in_check: InCheck,
    ) -> Self {
        Self {
            gate,
            at,
            needs,
            in_check,
            lowest_tiers: [None; 3],
            always: false,
            setting: None,
            hidden_when_skipped: false,
            flag: None,
            forced: false,
            by_hand: false,
            judge: None,
        }
    }

    pub(super) const fn tiers(self, lowest_tiers: [Option<Tier>; 3]) -> Self {
        Self { lowest_tiers, ..self }
    }

    pub(super) const fn always(self) -> Self {
        Self { always: true, ..self }
    }

    pub(super) const fn setting(self, setting: &'static str) -> Self {
        Self { setting: Some(setting), ..self }
    }

    pub(super) const fn hidden_when_skipped(self) -> Self {
        Self { hidden_when_skipped: true, ..self }
    }

    pub(super) const fn flag(self, flag: &'static str) -> Self {
        Self { flag: Some(flag), ..self }
    }

    /// Lets `--allow-gate NAME:REASON` go past the gate, so that it needs no flag of its own.
    pub(super) const fn allow_gate(self) -> Self {
        self.flag(ALLOW_GATE)
    }

    pub(super) const fn forced(self) -> Self {
        Self { forced: true, ..self }
    }

    pub(super) const fn by_hand(self) -> Self {
        Self { by_hand: true, ..self }
    }

    pub(super) const fn judge(self, judge: Judge) -> Self {
        Self { judge: Some(judge), ..self }
    }

    pub(super) fn is_in_matrix(&self, profile: Profile, tier: Tier) -> bool {
        let [auto, standard, strict] = self.lowest_tiers;
        let lowest = match profile {
            Profile::Auto => auto,
            Profile::Standard => standard,
            Profile::Strict => strict,
        };
        lowest.is_some_and(|lowest| tier >= lowest)
    }

    pub(super) fn is_selected(&self, policy: &Policy) -> bool {
        self.always || policy.has(self.gate)
    }
}
