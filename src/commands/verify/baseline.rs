//! The baseline and wrong-answer gates alone, on the active slice.

use serde::Serialize;

use crate::base::error::{Exit, Result};
use crate::base::ids::{AcId, Slice};
use crate::base::report::{Report, Text};
use crate::model::policy::{BaselineMode, Gate};
use crate::model::record::{Base, Baseline, WrongAnswer};
use crate::model::ruling::{Ruling, any_refuses};
use crate::proof::gates::{self, GateSet, Waivers};
use crate::workflow::assess::{ActiveWork, Assessment, Choices, Effort, Request, assess};
use crate::workflow::{Context, ruling_text};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The code before the work [default: derived from the branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

/// What each criterion's tests did on the code before the work.
#[derive(Serialize)]
pub struct BaselineReport {
    ok: bool,
    #[serde(flatten)]
    slice: Slice,
    base: Base,
    criteria: Vec<CriterionBaseline>,
    gates: Vec<Ruling>,
}

#[derive(Serialize)]
struct CriterionBaseline {
    id: AcId,
    #[serde(flatten)]
    baseline: Baseline,
    #[serde(rename = "wrongAnswer")]
    wrong_answer: Option<WrongAnswer>,
}

pub fn run(cx: &Context, args: Args) -> Result<BaselineReport> {
    let (project, here) = cx.open()?;
    let active = here.active.as_ref().ok_or_else(|| here.nothing_active())?;
    let work = ActiveWork::load(&project, active, args.base.as_deref())?;
    let (change, only) = (work.change(), [Gate::Baseline.into(), Gate::WrongAnswer.into()]);
    // The user asked for it, so it answers in full whatever the config says of it.
    let choices = Choices { baseline: Some(BaselineMode::Require), ..Choices::default() };
    let request = Request { choices, ..Request::new(GateSet::Only(&only), Effort::Complete) };
    let Assessment { facts, rulings: mut gates, notices } = assess(cx, &change, work.subject(), &request)?;
    for notice in &notices {
        cx.console.warn(notice);
    }

    let ok = !any_refuses(&gates);
    if !ok {
        // Tests that fail with the work are the usual reason that nothing could be proved.
        gates.splice(
            0..0,
            gates::judge(GateSet::Only(&[Gate::BuildTestMustPass.into()]), &facts, &Waivers::default()),
        );
    }
    // This command has no bypasses to offer.
    for ruling in gates.iter_mut().filter(|ruling| ruling.refuses()) {
        ruling.note = None;
    }
    let criteria = facts.proof.get()?.baselines.iter().map(|(&id, baseline)| CriterionBaseline {
        id,
        baseline: baseline.clone(),
        wrong_answer: facts.wrong_answer(id).cloned(),
    });
    Ok(BaselineReport {
        ok,
        slice: active.open.slice.clone(),
        base: work.work.base.clone(),
        criteria: criteria.collect(),
        gates,
    })
}

impl Report for BaselineReport {
    fn text(&self, out: &mut Text) {
        out.line(format!("{}, against {}", self.slice, self.base));
        for each in &self.criteria {
            out.line(format!("  {:<5} {}", each.id, each.baseline));
            ruling_text::proof(out, None, each.wrong_answer.as_ref(), &[]);
        }
        ruling_text::unpinned(out, self.criteria.iter().filter_map(|each| each.wrong_answer.as_ref()));
        ruling_text::refusals(out, &self.gates);
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
