//! Asks deep-verify about a proposed slice again, where the base's config says so. A record's own review could be forged.

use crate::base::error::Result;
use crate::model::config::VerifyWhen;
use crate::model::policy::Gate;
use crate::model::record::{ReviewFlag, ReviewFlagKind};
use crate::model::ruling::GateStatus;
use crate::proof::gates::GateSet;
use crate::workflow::assess::settled::{Recheck, SettledSlice, SliceResult};
use crate::workflow::assess::{Choices, Effort, Request};

/// `on_the_change` are the flags that belong to no one slice.
pub fn ask<'a>(
    recheck: &Recheck<'a>,
    target: &'a SettledSlice,
    on_the_change: &[ReviewFlag],
    result: &mut SliceResult,
) -> Result<()> {
    let (config, flags) = (recheck.change.config, [&result.flags, on_the_change].concat());
    let is_wanted = match config.verifier.when {
        VerifyWhen::Profile => false,
        VerifyWhen::Review => !flags.is_empty(),
        VerifyWhen::Always => true,
    };
    if !is_wanted || recheck.effort == Effort::ReadOnly || !result.problems.is_empty() {
        return Ok(());
    }
    let choices =
        Choices { waivers: target.waivers(config), asks_again_with: Some(flags), ..Choices::default() };
    let only = [Gate::DeepVerify.into()];
    let request = Request { choices, ..Request::new(GateSet::Only(&only), Effort::Complete) };
    for ruling in recheck.assess(target, &request)?.rulings {
        let rejections: Vec<_> =
            ruling.obstacles().filter(|problem| problem.criterion.is_some()).cloned().collect();
        if ruling.status == GateStatus::Passed {
            result.notices.push("deep-verify was asked again, and passed every criterion".into());
        } else if rejections.is_empty() {
            // A pull request from a fork has no key, and a provider can be down. Neither shows the work to be wrong.
            let message = format!("deep-verify did not pass it here: {}", ruling.detail());
            result.flag(ReviewFlag::new(ReviewFlagKind::NotChecked, message));
        }
        for problem in rejections {
            let criterion = target.plan.criteria.iter().find(|each| Some(each.id) == problem.criterion);
            result.problems.push(problem.at(&target.slice.plan_path(), criterion.map(|each| each.line)));
        }
    }
    Ok(())
}
