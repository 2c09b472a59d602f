//! `settle --title`: writes a short plan for a change that is finished already, so that it can be settled at once.

use crate::base::error::{Error, Exit, Result};
use crate::base::ids::Slice;
use crate::commands::CommandRunner;
use crate::model::plan::{self, NamedTest, ProofKind};
use crate::model::project::Project;
use crate::model::record::BaselineFinding;
use crate::proof::work::Work;
use crate::workflow::prove::{self, ProofTarget, ProveOptions};
use crate::workflow::pull_request::CheckFormat;
use crate::workflow::slice::{self, SliceRequest};
use crate::workflow::{Context, ruling_text};

/// Leaves an approved slice whose one task is done. Nothing is written for a change that no test proves.
pub fn open_a_slice(
    cx: &Context,
    project: &Project,
    title: &str,
    base: Option<&str>,
    run_command: CommandRunner,
) -> Result<()> {
    cx.entitled(project, "approving a plan")?;
    // The base is the one that the slice will get, which does not depend on its number.
    let any = slice::open(project, &Slice::new("00-any".parse()?, 1))?;
    let target = ProofTarget::of(Work::of(project, &any, base)?)?;
    let options = ProveOptions {
        revision: None,
        base: None,
        test_command: None,
        preserves: false,
        asks_a_model: false,
        claim: None,
        format: CheckFormat::Text,
        is_strict: false,
    };
    let (outcome, _) = prove::by_its_tests(cx, &target, project.config.clone(), &options)?;
    let evidence: Vec<_> =
        outcome.proof.tests.iter().filter(|test| test.can_be_linked && test.is_evidence()).collect();
    if evidence.is_empty() || !outcome.problems.is_empty() {
        cx.console.tell(|out| out.aside(|out| ruling_text::problems(out, outcome.problems.iter())));
        for notice in &outcome.notices {
            cx.console.warn(notice);
        }
        let why = if outcome.proof.tests.iter().any(|test| test.is_evidence()) && evidence.is_empty() {
            "A plan cannot name the tests that prove the change."
        } else {
            &outcome.proof.summary
        };
        return Err(Error::new(format!("nothing was settled. {why}")).hint(format!(
            "the base is {}; `git cadence prove` shows what each test does",
            target.work.base
        )));
    }
    let is_a_refactor = evidence.iter().any(|test| test.finding == BaselineFinding::Preserved);
    let proof = if is_a_refactor { ProofKind::Preserves } else { ProofKind::Changes };
    let kept =
        evidence.into_iter().filter(|test| !is_a_refactor || test.finding == BaselineFinding::Preserved);
    let mut tests: Vec<_> =
        kept.map(|test| NamedTest { file: test.file.clone(), name: test.name.clone() }).collect();
    tests.dedup();
    let files: Vec<_> = target.work.paths().collect();
    slice::create(project, &SliceRequest::default(), title, |slice| {
        Ok(plan::for_a_change(slice, title, proof, &tests, &files))
    })?;

    for words in [&["draft", "approve"][..], &["done", "T1"]] {
        let output = run_command(cx, words)?;
        if output.exit != Exit::Success {
            cx.console.show(&output.text);
            return Err(Error::new(format!(
                "the plan was written, and `git cadence {}` refused it",
                words.join(" ")
            ))
            .hint("the slice is open; `git cadence status` says how to go on"));
        }
    }
    Ok(())
}
