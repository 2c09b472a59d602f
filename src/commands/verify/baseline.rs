//! The baseline gate alone, on the active slice.

use serde::Serialize;

use crate::base::error::{Exit, Result};
use crate::base::ids::{AcId, Slice};
use crate::base::report::{Report, Text};
use crate::model::policy::{BaselineMode, Gate};
use crate::model::record::{Base, Baseline};
use crate::model::ruling::{Ruling, any_refuses};
use crate::proof::gates::{self, Waivers};
use crate::workflow::gather::Site;
use crate::workflow::{Context, ruling_text};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// The code before the work [default: derived from the branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
}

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
}

pub fn run(cx: &Context, args: Args) -> Result<BaselineReport> {
    let (project, here) = cx.open()?;
    let site = Site::new(
        &project,
        here.active.as_ref().ok_or_else(|| here.nothing_active())?,
        args.base.as_deref(),
    )?;
    let suite = site.run_suite(cx)?;
    let mut facts = site.facts()?;
    // It was asked for, so it answers in full whatever the config says of it.
    facts.policy.baseline = BaselineMode::Require;
    site.observe(cx, &mut facts, suite.as_ref())?;
    let found = site.try_base(cx, &facts)?;
    facts.baselines = Some(found.clone());

    let judge = |gate| gates::judge(&facts, &Waivers::default(), |each| each == gate);
    let mut gates = judge(Gate::Baseline);
    let ok = !any_refuses(&gates);
    if !ok {
        gates.splice(0..0, judge(Gate::BuildTestMustPass));
    }
    gates.iter_mut().filter(|ruling| ruling.refuses()).for_each(|ruling| ruling.note = None);
    let criteria = found.into_iter().map(|(id, baseline)| CriterionBaseline { id, baseline }).collect();
    Ok(BaselineReport { ok, slice: facts.slice.clone(), base: site.work.base.clone(), criteria, gates })
}

impl Report for BaselineReport {
    fn text(&self, out: &mut Text) {
        out.line(format!("{}, against {}", self.slice, self.base));
        self.criteria.iter().for_each(|each| out.line(format!("  {:<5} {}", each.id, each.baseline)));
        ruling_text::refusals(out, &self.gates);
    }

    fn exit(&self) -> Exit {
        if self.ok { Exit::Success } else { Exit::Failure }
    }
}
