//! A criterion's tests must notice when the changed functions answer wrongly.

use super::{Facts, Judged};
use crate::model::policy::BaselineMode;
use crate::model::record::WrongAnswerFinding;
use crate::model::ruling::{GateVerdict, Problem, Ruling};

pub fn judge(facts: &Facts, _: &[Ruling]) -> Judged {
    if facts.policy.baseline == BaselineMode::Off {
        return Ok(GateVerdict::Skipped("verification.baseline is off".into()));
    }
    if facts.policy.wrong_answers == BaselineMode::Off {
        return Ok(GateVerdict::Skipped("verification.wrongAnswers is off".into()));
    }
    let (mut problems, mut unchecked) = (Vec::new(), Vec::new());
    for (criterion, links) in facts.passing()? {
        let Some(answer) = facts.proof.get()?.wrong_answers.get(&criterion.id) else { continue };
        let remedy = match answer.finding {
            WrongAnswerFinding::Unnoticed | WrongAnswerFinding::PassesOnSkeleton => answer.remedy(),
            WrongAnswerFinding::NotChecked => {
                unchecked.push(format!("{}: {}", criterion.id, answer.detail));
                continue;
            }
            _ => continue,
        };
        let problem = Problem::of(criterion.id, answer.to_string(), remedy);
        problems.push(match links.counting().next() {
            Some(linked) => problem.at(&linked.test.file, linked.line()),
            None => problem,
        });
    }
    Ok(match GateVerdict::unless(problems) {
        GateVerdict::Pass if !unchecked.is_empty() => GateVerdict::Unchecked(unchecked.join("; ")),
        verdict if facts.policy.wrong_answers == BaselineMode::Warn => verdict.only_warning(),
        verdict => verdict,
    })
}
