//! Asks the configured model whether a change does what it claims.

use super::{ProofOutcome, ProofTarget};
use crate::base::error::{Error, Result};
use crate::base::globs::Globs;
use crate::base::ids::AcId;
use crate::base::report::one_line;
use crate::model::config::Config;
use crate::model::plan;
use crate::model::policy::Provider;
use crate::model::project::Project;
use crate::model::record::{ReviewFlag, ReviewFlagKind};
use crate::model::review::{ReviewKind, Reviews};
use crate::model::ruling::{GateVerdict, Problem};
use crate::proof::gates::Policy;
use crate::proof::review::{ReviewClient, ReviewSubject};
use crate::workflow::{Context, reviews};

/// Fails before any test is run, if there is no model to ask.
pub fn require_a_model(project: &Project, config: &Config) -> Result<()> {
    if config.verifier.provider == Provider::Mock {
        return Err(Error::bad_input("--review needs a model, and verifier.provider names none")
            .hint("after `git cadence init`, `git cadence activate` chooses one"));
    }
    ReviewClient::new(&project.root, config, ReviewKind::Deep).ready()
}

pub fn ask(
    cx: &Context,
    target: &ProofTarget,
    config: &Config,
    claim: Option<&str>,
    outcome: &mut ProofOutcome,
) -> Result<()> {
    let claim = claim.map_or_else(|| target.messages.join(" "), str::to_owned);
    if claim.trim().is_empty() {
        return Err(Error::bad_input("the change has no commit whose message says what it does")
            .hint("say it with `--claim TEXT`"));
    }
    let project = target.work.snapshot.project;
    let document = format!(
        "## Acceptance Criteria\n\n### AC-1: The change does what it says\nThen {}\n",
        one_line(&claim)
    );
    let (plan, diff) = (plan::read(&document).plan, reviews::diff(&target.work, &Globs::new([""; 0])?)?);
    let tests = outcome.proof.tests.iter().take(20).map(|test| {
        format!(
            "{} in {}: {}; {}\n{}",
            test.name,
            test.file,
            test.finding.words(),
            test.detail,
            test.assertion
        )
    });
    let subject = ReviewSubject {
        evidence: vec![(AcId(1), tests.collect())],
        flags: outcome.flags.clone(),
        diff: Some(&diff),
        ..ReviewSubject::new(&document, &plan)
    };
    let mut answers = Reviews::default();
    cx.consult(project, &ReviewClient::new(&project.root, config, ReviewKind::Deep), &subject, &mut answers)?;
    match answers.verdict(ReviewKind::Deep, &Policy::of_config(config)) {
        GateVerdict::Refuse(problems) | GateVerdict::Warn(problems) => {
            for problem in problems {
                if problem.criterion.is_none() {
                    outcome.flags.push(ReviewFlag::new(ReviewFlagKind::NotChecked, problem.message));
                    continue;
                }
                outcome.problems.push(Problem::new(
                    problem.message.trim_start_matches("AC-1: "),
                    "make the change do what it says",
                ));
                outcome.proof.summary = "The model finds that the change does not do what it says.".into();
            }
        }
        GateVerdict::Unchecked(why) => outcome.flags.push(ReviewFlag::new(ReviewFlagKind::NotChecked, why)),
        GateVerdict::Pass | GateVerdict::Skipped(_) | GateVerdict::Waiting => {
            outcome.notices.push("the model finds that the change does what it says".into())
        }
    }
    Ok(())
}
