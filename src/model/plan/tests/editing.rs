use super::*;
use crate::base::ids::Slice;
use crate::model::plan::edit::*;

const RECORD: &str = "0123456789abcdef0123456789abcdef01234567";

fn criterion(text: &str) -> NewCriterion {
    let text = || text.to_owned();
    let proof = ProofKind::Preserves;
    NewCriterion {
        name: Some(text()),
        given: Some(text()),
        when: Some(text()),
        then: text(),
        proof,
        check: Some(text()),
        tests: Vec::new(),
    }
}

fn task(text: &str) -> NewTask {
    let (text, files, done) = (|| text.to_owned(), vec!["src/__init__.py".to_owned()], vec![AcId(1)]);
    NewTask {
        name: Some(text()),
        files,
        action: text(),
        verify: text(),
        done,
        depends: vec![],
        stop: Some(text()),
    }
}

fn new_plan(template: Option<PlanTemplate>) -> String {
    scaffold(&Slice::new("12-retry".parse().unwrap(), 1), "Retry <!--\n## now", Tier::QuickFix, template)
}

#[test]
fn a_scaffold_is_refused_only_for_its_placeholders() {
    for template in PlanTemplate::ALL.iter().copied().map(Some).chain([None]) {
        let text = new_plan(template);
        assert!(text.contains("12-01/AC-1"));
        assert_eq!(errors(&text).len(), text.lines().filter(|line| line.contains("[fill in:")).count());
        let filled = text.replace("[fill in: ", "`").replace(']', "`");
        let ParsedPlan { plan, findings } = read(&filled);
        assert!(findings.is_empty(), "{findings:?}");
        assert_eq!(plan.title, "Retry <!-- ## now");
        assert_eq!(plan.criteria.len(), 1);
    }
}

#[test]
fn three_edits_complete_the_plain_scaffold_whatever_their_text() {
    let values = [
        "plain",
        "a\n\n## Tasks\n### T9: b",
        "## Heading #",
        "```\nfence",
        "~~~",
        "<!-- open",
        "a <!-- b --> `<!--`",
        "- done: AC-9",
        "When x\nThen y",
        "**Tasks**",
        "--flag *a* _b_",
        "<<<<<<< HEAD",
        "1. ```",
        "\\* C:\\",
    ];
    for value in values {
        let text = set_objective(&new_plan(None), value).expect(value);
        let (text, ac) = add_criterion(&text, &criterion(value)).expect(value);
        let (text, id) = add_task(&text, &task(value)).expect(value);
        let ParsedPlan { plan, findings } = read(&text);
        assert_eq!((ac, id, plan.criteria.len(), plan.tasks.len()), (AcId(1), TaskId(1), 1, 1));
        assert!(findings.is_empty(), "{value:?}: {findings:?}");
        for read_back in [&plan.objective, &plan.criteria[0].given, &plan.tasks[0].action] {
            assert_eq!(*read_back, crate::base::report::one_line(value));
        }
        assert_eq!(plan.criteria[0].check.as_deref(), Some(value));
    }
}

#[test]
fn edits_keep_the_other_bytes_and_the_line_ends() {
    let block = "### AC-3: x\nGiven x\nWhen x\nThen x\n- proof: preserves\n- check: `x`\n\n## Tasks";
    for end in ["\n", "\r\n", "\r"] {
        let typed = |text: &str| format!("\u{feff}{}", text.replace('\n', end));
        let text = typed(CLEAN);
        assert_eq!(
            add_criterion(&text, &criterion("x")).unwrap(),
            (typed(&variant("## Tasks", block)), AcId(3))
        );
        let objective = variant("Apply a percentage discount to a cart.", "x");
        assert_eq!(set_objective(&text, "x").unwrap(), typed(&objective));
        let settled = stamp(&text, PlanStatus::Settled, Some(RECORD)).unwrap();
        assert_eq!(settled, typed(&variant("PENDING", &format!("SETTLED\nrecord: {RECORD}"))));
        assert_eq!(stamp(&settled, PlanStatus::Pending, None).unwrap(), text);
        let retired = retire(&retire(&text, AcId(2), "old").unwrap(), AcId(2), "gone\n--- #4").unwrap();
        assert_eq!(retired, typed(&variant("PENDING", "PENDING\nretired: AC-2 gone --- #4")));
        assert_eq!(Frontmatter::read(&retired).retired[0].reason, "gone --- #4");
        assert_eq!([content(&settled), content(&retired)], [CLEAN; 2]);
    }
}

#[test]
fn missing_sections_and_frontmatter_are_created() {
    let (text, _) = add_criterion("---\nid: 01-01\n---", &criterion("x")).unwrap();
    let text = set_objective(&add_task(&text, &task("x")).unwrap().0, "x").unwrap();
    let sections: Vec<_> = text.lines().filter(|line| line.starts_with("## ")).collect();
    assert_eq!(sections, ["## Objective", "## Acceptance Criteria", "## Tasks"]);
    assert!(read(&text).findings.is_empty());
    assert_eq!(stamp("x", PlanStatus::Abandoned, None).unwrap(), "---\nstatus: ABANDONED\n---\nx");
}

#[test]
fn a_bad_edit_is_refused() {
    let refusal = |text: &str, new| add_task(text, &new).unwrap_err().to_string();
    let unknown = refusal(CLEAN, NewTask { done: vec![AcId(9)], ..task("x") });
    assert_eq!(unknown, "add-task refused: unknown criterion ids in --done: AC-9");
    assert!(refusal(CLEAN, NewTask { depends: vec![TaskId(3)], ..task("x") }).ends_with("--depends: T3"));
    assert!(refusal(CLEAN, task(" ")).ends_with("--action is empty"));
    assert!(refusal(&variant("### T2", "```\n### T2"), task("x")).contains("would not read back"));
    assert!(retire(CLEAN, AcId(9), "x").is_err());
    assert!(stamp(CLEAN, PlanStatus::Settled, Some("abc")).is_err());
}

#[test]
fn mangled_plans_cause_no_panic_and_keep_their_content() {
    let pieces = "\n|\r\n|\r|---\n|```|~~~|<!--|-->|### |AC-|T1|é|—|\u{a0}|\u{feff}|\t|  |- |**|_|`|(|)|..|:|\"|#|\
        99999999999|status: |record: x\n|retired:\n|Given | when |- check:|- files: |> |do not edit ";
    let pieces: Vec<_> = pieces.split('|').collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text = CLEAN.to_owned();
        for _ in 0..random.usize(1..25) {
            let reach = if random.u8(..4) == 0 { text.len().min(80) } else { text.len() };
            let start = text.floor_char_boundary(random.usize(..=reach));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        let ParsedPlan { plan, findings } = read(&text);
        let lines = 1..=markdown::source(&text).len();
        assert!(findings.iter().chain(&coherence(&plan, &text)).all(|finding| lines.contains(&finding.line)));

        let expected = content(&text);
        let crlf = expected.replace('\n', "\r\n");
        let stamped = stamp(&crlf, PlanStatus::Settled, Some(RECORD)).expect(&text);
        assert_eq!(Frontmatter::read(&stamped).record.as_deref(), Some(RECORD), "{text:?}");
        let others = [stamp(&text, PlanStatus::Abandoned, None), retire(&text, AcId(1), "why")];
        for same in others.into_iter().flatten().chain([crlf, stamped]) {
            assert_eq!(content(&same), expected, "{text:?}");
        }
        if let Ok((edited, _)) = add_criterion(&text, &criterion("x")) {
            assert_eq!(read(&edited).plan.criteria.len(), plan.criteria.len() + 1);
        }
        if let Ok((edited, _)) = add_task(&text, &task("x")) {
            assert_eq!(read(&edited).plan.tasks.len(), plan.tasks.len() + 1);
        }
        if let Ok(edited) = set_objective(&text, "x") {
            assert_eq!(read(&edited).plan.objective, "x");
        }
    }
}
