//! The gates that ask a model.

use super::{Facts, Judged, Policy};
use crate::base::report::{count, short_list};
use crate::model::policy::Provider;
use crate::model::review::{
    FindingWaiver, ReviewAnswer, ReviewConclusion, ReviewFinding, ReviewKind, ReviewRound, Reviews,
    TaskVerdict,
};
use crate::model::ruling::{GateVerdict, Problem, Ruling, WAIVED, Waiver};

pub fn per_task(facts: &Facts, _: &[Ruling]) -> Judged {
    Ok(facts.reviews.verdict(ReviewKind::Task, &facts.policy))
}

pub fn code(facts: &Facts, _: &[Ruling]) -> Judged {
    Ok(facts.reviews.verdict(ReviewKind::Code, &facts.policy))
}

pub fn security(facts: &Facts, _: &[Ruling]) -> Judged {
    Ok(facts.reviews.verdict(ReviewKind::Security, &facts.policy))
}

pub fn deep_verify(facts: &Facts, _: &[Ruling]) -> Judged {
    let verdict = facts.reviews.verdict(ReviewKind::Deep, &facts.policy);
    let Some(provider) = facts.reviews.passed_over else { return Ok(verdict) };
    let unasked =
        Problem::new(format!("the config's provider, {provider}, was not asked"), "leave --verifier out");
    Ok(match verdict {
        GateVerdict::Waiting => GateVerdict::Waiting,
        GateVerdict::Refuse(problems) => GateVerdict::unless(problems.into_iter().chain([unasked])),
        _ => GateVerdict::unless([unasked]),
    })
}

impl Reviews {
    /// Judges this step's round of one review.
    pub fn verdict(&self, kind: ReviewKind, policy: &Policy) -> GateVerdict {
        let Some(round) = self.rounds.get(&kind) else { return GateVerdict::Waiting };
        let answer = match &round.conclusion {
            ReviewConclusion::Answered(answer) => answer,
            ReviewConclusion::NothingChanged => return GateVerdict::Unchecked("no file has changed".into()),
            ReviewConclusion::Failed { message, hints } => {
                let remedy = match &hints[..] {
                    [] => format!("try again, or choose another model in {}", kind.key()),
                    hints => hints.join("; "),
                };
                let message = format!("the {} provider failed: {message}", round.provider);
                return GateVerdict::unless([Problem::new(message, remedy)]);
            }
        };
        let unseen = round.diff.iter().flat_map(|extent| extent.unseen()).collect::<Vec<_>>();
        if round.provider == Provider::Mock
            && let Some(objection) = self.earlier.open_objection(kind, round.task)
        {
            let message = format!(
                "{} refused this in an earlier round, and the mock cannot take that back",
                objection.reviewer()
            );
            return GateVerdict::unless([Problem::new(
                message,
                format!("set {}.provider to a model again", kind.key()),
            )]);
        }
        if let Some(cut) = round.prompt_cut
            && answer.pass
        {
            return GateVerdict::Unchecked(format!(
                "{} refused nothing, but {}",
                round.reviewer(),
                cut.explanation()
            ));
        }
        match &answer.task {
            _ if !answer.pass => GateVerdict::Refuse(self.objections(round, answer, policy)),
            Some((TaskVerdict::Concerns, reason)) => GateVerdict::Warn(vec![Problem::new(
                format!("{} has concerns: {reason}", round.reviewer()),
                "look into them before you settle",
            )]),
            _ if round.provider == Provider::Mock => GateVerdict::Unchecked(format!(
                "no model was asked, since {}.provider names none; `git cadence activate` chooses one",
                kind.key()
            )),
            _ if !unseen.is_empty() => GateVerdict::Unchecked(format!(
                "{} found no fault, but did not see all of {}; raise verifier.diffCapBytes, or split the slice",
                round.reviewer(),
                short_list(&unseen)
            )),
            _ => GateVerdict::Pass,
        }
    }

    fn objections(&self, round: &ReviewRound, answer: &ReviewAnswer, policy: &Policy) -> Vec<Problem> {
        let (kind, who, most) = (round.kind, round.reviewer(), policy.max_attempts);
        let remedy = match self.attempts(kind) {
            Some(attempts) if attempts >= most => format!(
                "{kind} still refuses after {}, so ask a person, who can have it fixed or go past it{}",
                count(attempts, "round"),
                if answer.findings.is_empty() {
                    ""
                } else {
                    "; `git cadence findings waive` accepts one finding for a time"
                }
            ),
            Some(attempts) => format!("fix it, and run this again (round {attempts} of {most})"),
            None => "fix it, and run this again".to_owned(),
        };
        let remedy = match round.prompt_cut {
            Some(cut) => format!("{}; if the reviewer still objects then, {remedy}", cut.explanation()),
            None => remedy,
        };
        if let Some((_, reason)) = &answer.task {
            return vec![Problem::new(format!("{who} refuses the task: {reason}"), remedy)];
        }
        let failed = answer.criteria.iter().filter(|(_, judged)| !judged.pass).filter_map(|(id, judged)| {
            Some(Problem::of(id.parse().ok()?, format!("{who} fails it: {}", judged.reason), &remedy))
        });
        // A reviewer may fail a plan for lesser findings alone.
        let gravest =
            answer.findings.iter().map(|finding| finding.severity).max().min(Some(kind.threshold()));
        let found = answer.findings.iter().filter(|finding| Some(finding.severity) >= gravest);
        let problem = |finding: &ReviewFinding| Problem {
            waiver: self.waived.get(&finding.id).map(|FindingWaiver { reason, by, expires_at }| Waiver {
                flag: WAIVED.into(),
                reason: Some(format!("{reason}; waived by {by} until {}", expires_at.at.date())),
            }),
            ..Problem::new(finding.to_string(), &remedy)
                .at(finding.file.as_deref().unwrap_or_default(), finding.line)
                .showing(finding.suggested_edit.clone().unwrap_or_default())
        };
        let mut problems: Vec<_> = failed.chain(found.map(problem)).collect();
        problems.sort_by_key(|problem| problem.criterion);
        if problems.is_empty() {
            problems.push(Problem::new(format!("{who} fails it, and gives no finding"), remedy));
        }
        problems
    }
}
