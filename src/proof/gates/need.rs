//! The kinds of fact that a gate can ask for.

use super::{Facts, Interview};
use crate::model::review::ReviewKind;

/// A kind of fact that a gate needs before it can pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// The slice's plan. A change that has none skips the gate.
    Plan,
    /// The steps that were taken on the slice, such as its approval.
    Steps,
    /// The outcome of each task.
    Tasks,
    /// The tests that are linked to each criterion.
    Links,
    /// Where the slice stands in its flow.
    Flow,
    /// Whether another phase has the slice's number.
    Collision,
    /// The changed files that no task declares.
    ChangedFiles,
    /// The skills that the agent used.
    Skills,
    /// Whether a person can be asked for verdicts.
    Terminal,
    /// What the change does to the tests of slices that settled before it.
    LandedCriteria,
    /// The runs of the commands in `gates.custom`.
    ProjectGates,
    /// The runs of the test command and of each criterion's check.
    TestRun,
    /// The runs of the linked tests on the code before the work, and against wrong answers.
    Baseline,
    /// What a reviewer should look at in the work. No gate refuses on it.
    Flags,
    /// A reviewer's answer.
    Review(ReviewKind),
    /// A person's verdict on each criterion.
    Answers,
}

impl Need {
    /// The facts that reading files and objects gives, in the order in which they are gathered.
    pub const QUICK: [Self; 9] = [
        Self::Steps,
        Self::Tasks,
        Self::Links,
        Self::Flow,
        Self::Collision,
        Self::ChangedFiles,
        Self::Skills,
        Self::Terminal,
        Self::LandedCriteria,
    ];

    /// The facts that take a command or a model, cheapest first. [`Need::Answers`] comes after them all,
    /// since a person's time costs most.
    pub const SLOW: [Self; 8] = [
        Self::ProjectGates,
        Self::TestRun,
        Self::Baseline,
        Self::Flags,
        Self::Review(ReviewKind::Task),
        Self::Review(ReviewKind::Deep),
        Self::Review(ReviewKind::Code),
        Self::Review(ReviewKind::Security),
    ];

    pub fn is_slow(self) -> bool {
        self == Self::Answers || Self::SLOW.contains(&self)
    }
}

impl Facts<'_> {
    /// Whether a kind of fact has been gathered.
    pub fn has(&self, need: Need) -> bool {
        match need {
            Need::Plan => self.planned.is_some(),
            Need::Steps => self.steps.is_gathered(),
            Need::Tasks => self.tasks.is_gathered(),
            Need::Links => self.links.is_gathered(),
            Need::Flow => self.flow.is_gathered(),
            Need::Collision => self.collision.is_gathered(),
            Need::ChangedFiles => self.undeclared.is_gathered(),
            Need::Skills => self.skills.is_gathered(),
            Need::Terminal => self.interview.is_gathered(),
            Need::LandedCriteria => self.landed.is_gathered(),
            Need::ProjectGates => !self.project_gates.iter().any(|run| run.is_pending()),
            Need::TestRun => self.runs.is_gathered(),
            Need::Baseline => self.proof.is_gathered(),
            Need::Flags => self.work_flags.is_gathered(),
            Need::Review(kind) => self.reviews.rounds.contains_key(&kind),
            Need::Answers => self.interview.get().is_ok_and(|state| !matches!(state, Interview::Waiting)),
        }
    }
}
