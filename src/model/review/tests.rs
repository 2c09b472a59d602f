use super::ReviewKind::{Code, Deep, Security, Task};
use super::*;
use crate::base::ids::{AcId, TaskId};
use crate::model::plan;
use crate::model::policy::Provider;
use crate::model::test_values::*;

fn pass() -> ReviewRound {
    round(Code, true)
}

fn objection() -> ReviewRound {
    round(Code, false)
}

fn by_mock(round: ReviewRound) -> ReviewRound {
    ReviewRound { provider: Provider::Mock.into(), ..round }
}

fn outage() -> ReviewRound {
    ReviewRound {
        conclusion: ReviewConclusion::Failed { message: "HTTP 500".into(), hints: Vec::new() },
        ..pass()
    }
}

fn history(rounds: impl IntoIterator<Item = ReviewRound>) -> ReviewRounds {
    ReviewRounds(rounds.into_iter().map(|round| (time(), round)).collect())
}

#[test]
fn a_round_counts_only_if_a_model_answered_and_saw_every_file_but_lock_files() {
    let with_cut = |file: &str| ReviewRound {
        diff: Some(DiffExtent { files: 2, bytes: 9, cut: vec![file.into()] }),
        ..pass()
    };
    assert!(pass().counts_as_review());
    assert!(with_cut("Cargo.lock").counts_as_review());
    assert!(!with_cut("src/cart.rs").counts_as_review());
    assert!(!by_mock(pass()).counts_as_review());
    assert!(!outage().counts_as_review());
    assert!(!ReviewRound { conclusion: ReviewConclusion::NothingChanged, ..pass() }.counts_as_review());
}

#[test]
fn a_criterion_is_confirmed_only_by_a_models_pass_of_that_criterion() {
    let verdict = |id: &str, pass| (id.to_owned(), CriterionReview { pass, reason: String::new() });
    let answer = ReviewAnswer {
        criteria: [verdict("AC-1", true), verdict("AC-2", false)].into(),
        ..ReviewAnswer::default()
    };
    let round = ReviewRound { conclusion: ReviewConclusion::Answered(answer), ..round(Deep, false) };
    assert_eq!([1, 2, 3].map(|id| round.confirms(AcId(id))), [true, false, false]);
    assert!(!by_mock(round).confirms(AcId(1)));
}

#[test]
fn a_models_objection_stands_until_a_model_passes_the_same_review() {
    let stands_after = |later| history([objection(), later]).open_objection(Code, None).is_some();
    assert!(!stands_after(pass()));
    assert!(stands_after(by_mock(pass())));
    assert!(stands_after(outage()));
    assert!(stands_after(round(Security, true)));
}

#[test]
fn the_mocks_objection_does_not_stand() {
    assert_eq!(history([by_mock(objection())]).open_objection(Code, None), None);
}

#[test]
fn the_pass_of_one_task_does_not_clear_the_objection_to_another() {
    let of_task = |id, pass| ReviewRound { task: Some(TaskId(id)), ..round(Task, pass) };
    let rounds = history([of_task(1, false), of_task(2, true)]);
    assert_eq!([1, 2].map(|id| rounds.open_objection(Task, Some(TaskId(id))).is_some()), [true, false]);
}

#[test]
fn a_pass_does_not_reset_the_count_of_objections_and_an_outage_does_not_raise_it() {
    assert_eq!(
        history([objection(), pass(), outage(), objection(), round(Security, false)]).objections(Code),
        2
    );
}

#[test]
fn the_mocks_rounds_are_counted_only_until_a_model_answers() {
    assert_eq!(history([by_mock(objection()), outage()]).objections(Code), 1);
    assert_eq!(history([by_mock(objection()), pass()]).objections(Code), 0);
}

#[test]
fn a_pass_is_suspect_if_it_follows_an_objection_to_the_same_content() {
    let suspect = |rounds: &[ReviewRound]| history(rounds.to_vec()).passes_on_retry().count();
    assert_eq!(suspect(&[objection(), pass()]), 1);
    assert_eq!(suspect(&[objection(), outage(), pass(), pass()]), 1);
    assert_eq!(suspect(&[objection(), ReviewRound { subject: "second version".into(), ..pass() }]), 0);
    assert_eq!(suspect(&[objection(), round(Security, true)]), 0);
    assert_eq!(suspect(&[objection(), by_mock(pass())]), 0);
}

#[test]
fn attempts_include_the_current_objection_of_a_review_whose_rounds_are_limited() {
    let attempts = |kind, pass| {
        let (rounds, earlier) = ([(kind, round(kind, pass))].into(), history([round(kind, false)]));
        Reviews { rounds, earlier, ..Reviews::default() }.attempts(kind)
    };
    assert_eq!(attempts(Code, false), Some(2));
    assert_eq!(attempts(Code, true), None);
    assert_eq!(attempts(Security, false), None);
}

#[test]
fn a_findings_id_depends_on_its_file_and_words_and_not_on_severity_or_spacing() {
    let id = |severity, file: &str, message| ReviewFinding::new(severity, Some(file.into()), message).id;
    let first = id(FindingSeverity::High, "a.py", "it can overflow");
    assert_eq!(id(FindingSeverity::Low, "a.py", "it  can\noverflow"), first);
    assert_ne!(id(FindingSeverity::High, "b.py", "it can overflow"), first);
    assert_ne!(id(FindingSeverity::High, "a.py", "it can underflow"), first);
}

#[test]
fn a_finding_is_anchored_to_the_best_criterion_or_boundary_that_covers_its_file() {
    let anchor = |text: &str, file, tests_passed| {
        let found = FindingAnchor::of(&plan::read(text).plan, file, tests_passed).unwrap();
        format!("{}: {}", found.tier, found.r#ref.unwrap_or_default())
    };
    assert_eq!(anchor(PLAN, "shop/limits.py", true), "executable: AC-1");
    assert_eq!(anchor(PLAN, "shop/limits.py", false), "structured: AC-1");
    assert_eq!(anchor(&plan_with("Given a cart worth 200", ""), "shop/limits.py", false), "structured: AC-2");
    assert_eq!(anchor(&plan_with("tax rules", "tax.py"), "tax.py", true), "declared: DO NOT change tax.py");
    assert_eq!(anchor(PLAN, "tax.py", true), "undeclared: ");
}
