use serde_json::{Value, json};

use super::*;

const AC2: &str = "### AC-2: A bad percentage is rejected";
const CLAUSES: &str = "Given a cart worth 200\nWhen a 10% discount is applied\nThen the total is 180";
const FILES: &str = "`shop/cart.py`, `tests/test_cart.py`";
const THEN: &str = "Then the total is 180";

fn json(text: &str) -> Value {
    serde_json::to_value(read(text).plan).unwrap()
}

fn reports(text: &str, severity: PlanSeverity, line: usize, words: &str) -> bool {
    let findings = read(text).findings;
    findings.iter().any(|it| it.severity == severity && it.line == line && it.message.contains(words))
}

#[test]
fn the_clean_plan_is_read() {
    let plan = json(CLEAN);
    assert_eq!((&plan["id"], &plan["title"]), (&json!("01-01"), &json!("Café discount")));
    assert_eq!(plan["objective"], "Apply a percentage discount to a cart.");
    assert_eq!(plan["boundaries"], json!(["DO NOT change tax rules"]));
    assert_eq!(
        plan["acceptanceCriteria"][0],
        json!({"id": "AC-1", "name": "A discount lowers the total", "given": "a cart worth 200",
            "when": "a 10% discount is applied", "then": "the total is 180"})
    );
    assert_eq!(
        plan["tasks"][1],
        json!({"id": "T2", "name": "Check the range", "files": ["shop/limits.py"],
            "action": "reject values outside 0 to 100", "verify": "run the limit tests",
            "done": ["AC-1", "AC-2"], "depends": ["T1"]})
    );
    assert!(read(CLEAN).findings.is_empty());
}

#[test]
fn other_ways_to_type_it_give_the_same_plan() {
    let ways: &[(&str, &[&str])] = &[
        ("\n", &["\r", "\n\n", " \t\n"]),
        (" ", &["\u{a0}"]),
        ("---\nphase", &["\n\n---\nphase", "---\n# a comment\nowner: me\ntags:\n  - a\nphase"]),
        ("id: 01-01", &["ID: '01-01' # why", "id : 1-1", "id:01-01"]),
        ("# 01-01 — ", &["# 01-01: ", "# ", "# 01-01 "]),
        ("## Tasks", &["## 3. Tasks", "## ✅ Tasks:", "## TASKS ##", "Tasks\n-----", "##Tasks", "**Tasks**"]),
        ("## Tasks", &["# Tasks", "### Tasks", "## Tasks (2)", "---\n\n## Tasks\n\nIn order.\n\n### Core"]),
        ("### ", &["#### ", "## ", "###", "    ### ", "###\t", "- ", "1. ", "- [ ] ", "", "### 🔹 "]),
        (
            "### AC-2:",
            &["### AC 2.", "### AC-02", "### [AC-2]", "### **AC-2**:", "### Criterion 2:", "### AC-2)"],
        ),
        ("### T2:", &["### Task 2:", "**T2:**", "### `T2` -", "## Tasks\n### T2:"]),
        (AC2, &["**AC-2: A bad percentage is rejected**", "AC-2: A bad percentage is rejected\n---"]),
        (AC2, &["### AC-2: A bad percentage is rejected ###", "### AC-2\nA bad percentage is rejected"]),
        (
            CLAUSES,
            &[
                "Given a cart worth 200, when a 10% discount is applied, then the total is 180",
                "**Given** a cart worth 200 **When** a 10% discount is applied **Then** the total is 180",
                "given a cart worth 200\nwhen a 10% discount is applied\nthen the total is 180",
                "> GIVEN a cart worth 200\n> WHEN a 10% discount is applied\n> THEN the total is 180",
                "1. Given a cart\n   worth 200\n2. When a 10% discount is applied\n3. Then the total is 180",
            ],
        ),
        ("Given ", &["Given: ", "**Given:** ", "_Given_ ", "- **Given**: ", "#### Given\n", "Given:\n- "]),
        (THEN, &["Then the total <!-- net --> is 180", "Then the total is 180\n---\n- proof: changes"]),
        ("\n- ", &["\n+ ", "\n• ", "\n1. ", "\n", "\n\t- ", "\n  - ", "\n-\t", "\n- [x] "]),
        ("- files:", &["- **files:**", "- **Files**:", "- FILES:", "- `files`:", "- file:", "- files :"]),
        (FILES, &["`./shop/cart.py` and `tests\\test_cart.py`", "shop/cart.py tests/test_cart.py"]),
        (
            FILES,
            &[
                "`shop/cart.py` (new, see `total`),\n  tests/test_cart.py",
                "`shop/cart.py, tests/test_cart.py`",
            ],
        ),
        (FILES, &["[\"shop/cart.py\", \"tests/test_cart.py\"]", "\n- shop/cart.py\n- tests/test_cart.py"]),
        (
            "AC-1, AC-2",
            &["AC-1 and AC-2", "AC-1–AC-2", "AC-1 to AC-2", "AC-1 through 2", "AC-1-2", "AC-1..2"],
        ),
        ("AC-1, AC-2", &["[ac1, `AC-2`]", "\n  - AC-1\n  - AC-2", "AC-1 (not AC-7), 01-01/AC-2", "1, 2"]),
        ("- depends: T1", &["- Depends on: task 1", "- depends:\n  - T1"]),
        ("- done: AC-1\n", &["- done: AC-1\n- depends: none\n", "- done: AC-1\n\nA note on AC-2.\n"]),
        (
            "## Boundaries",
            &["<!--\n### T9: Not yet\n\n-->\n## Boundaries", "~~~\n### T9: x\n~~~\n## Boundaries"],
        ),
        ("change tax", &["change\n  tax"]),
    ];
    let mut texts = fixtures("same");
    assert_eq!(texts.len(), 18);
    for (from, tos) in ways {
        texts.extend(tos.iter().map(|to| (format!("{from:?} as {to:?}"), variant(from, to))));
    }
    texts.retain(|(_, text)| json(text) != json(CLEAN) || !read(text).findings.is_empty());
    let wrong: Vec<_> = texts.iter().map(|(name, text)| (name, read(text).findings)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_refused_fixtures_name_cause_and_line() {
    let expected =
        ["conflict marker", "cycle T1 -> T2 -> T1", "21: duplicate id AC-1", "no acceptance", "39: `done`"];
    let refused = fixtures("refused");
    assert_eq!(refused.len(), expected.len());
    for ((name, text), words) in refused.iter().zip(expected) {
        assert!(errors(text).iter().any(|error| error.contains(words)), "{name}: {:?}", errors(text));
    }
}

#[test]
fn what_cannot_be_read_is_an_error() {
    let cases = [
        ("---\nphase", "phase", 1, "no frontmatter"),
        ("id: 01-01\n", "", 1, "no id"),
        ("id: 01-01", "id: 1.1-01", 3, "not a slice id"),
        ("tier: standard", "tier: huge", 4, "quick-fix"),
        ("tier: standard", "id: 01-02", 4, "set twice"),
        ("tier: standard", "record: abc123", 4, "40 or 64"),
        ("tier: standard", "retired: AC-1", 4, "needs a reason"),
        ("tier: standard", "standard", 4, "key: value"),
        ("### AC-2:", "### AC-1a:", 21, "`AC-1a`"),
        ("### AC-2:", "- AC-1.1:", 21, "`AC-1.1`"),
        ("### AC-2:", "###", 21, "has no id"),
        ("### AC-2:", "| AC-2 |", 21, "write it as `### AC-2"),
        ("### AC-2:", "AC-2", 21, "write it as `### AC-2"),
        ("### AC-2:", "## Notes\n### AC-2:", 22, "outside `## Acceptance Criteria`"),
        ("### AC-2:", "```\n### AC-2:", 21, "never closed"),
        ("### AC-2:", "<!--\n### AC-2:", 21, "never closed"),
        ("### AC-2:", "```sh\n### AC-3: x\n```sh\n```\n### AC-2:", 21, "runs into the next"),
        ("### AC-2:", "<!--\n### AC-3: x\n<!-- y -->\n### AC-2:", 21, "runs into the next"),
        ("### AC-2:", "### AC-3:\n### AC-2:", 21, "no text"),
        ("### T2:", "- [ ] AC-3: late\n### T2:", 34, "outside"),
        ("## Tasks", "## Taks", 28, "outside `## Tasks`"),
        (THEN, "Then the total is [fill in: a sum] or so", 19, "placeholder"),
        (THEN, "Then _(outcome)_", 19, "placeholder"),
        (THEN, "Then x\n- proof: keeps", 20, "preserves"),
        (THEN, "Then x\n- check: `a` and `b`", 20, "one command"),
        (THEN, "Then x\n- check:", 20, "one command"),
        ("depends: T1", "depends: T2", 34, "T2 -> T2"),
        ("depends: T1", "depends: T7", 38, "T7"),
        ("depends: T1", "class: huge", 38, "mechanical"),
        ("AC-1, AC-2", "AC-2..AC-1", 39, "backwards"),
        ("AC-1, AC-2", "AC-1b", 39, "`AC-1b`"),
    ];
    for (from, to, line, words) in cases {
        let text = variant(from, to);
        assert!(reports(&text, PlanSeverity::Error, line, words), "{to:?}: {:?}", errors(&text));
    }
}

#[test]
fn what_is_doubtful_is_a_warning() {
    let cases = [
        ("tier:", "teir:", 4, "did you mean `tier`"),
        ("## Objective", "## Objectve", 10, "did you mean `## Objective`"),
        (THEN, "", 16, "lacks Then"),
        (THEN, "Then x\nGiven y", 20, "second Given"),
        (THEN, "Then x\n- [ ] The docs say so", 20, "part of the Then above"),
        ("AC-1, AC-2", "AC-1, AC-2\n- [ ] Write the docs", 40, "no field of T2"),
        ("AC-1, AC-2", "AC-1, AC-2\n\n3. Write the docs", 41, "no field of T2"),
        ("AC-1, AC-2", "AC-1, AC-2\n\n**Write the docs**\n- files: a.md", 42, "its own `###` heading"),
        ("status: PENDING", "status: SETTLED", 1, "no `record:` line"),
        (THEN, "Then x\n- prof: preserves", 20, "did you mean `proof`"),
        (THEN, "Then x\n\n**AC-2: Another**", 21, "defined elsewhere"),
        ("AC-1, AC-2", "AC-1", 21, "refuse it as pending"),
        (FILES, "none", 28, "no files"),
        (FILES, "`shop/`", 29, "`shop/**`"),
        (FILES, "my cart.py", 29, "in backticks"),
        ("- verify: run the cart", "- verfy: run the cart", 31, "did you mean `verify`"),
        ("- verify: run the cart tests\n", "", 28, "quick-fix"),
        ("never round", "never round (see\n  T1b) — or up", 31, "`T1b`"),
        ("depends: T1", "action: more", 38, "repeated"),
        ("depends: T1", "depends: the first", 38, "names no task"),
        ("depends: T1", "class: complex", 34, "CLASS_MISMATCH"),
        ("## Boundaries", "## Notes\n- AC-3: later\n## Boundaries", 42, "outside"),
    ];
    for (from, to, line, words) in cases {
        let text = variant(from, to);
        assert!(reports(&text, PlanSeverity::Warning, line, words), "{to:?}: {:?}", read(&text).findings);
        assert_eq!(errors(&text), [""; 0], "{to:?}");
    }
}

#[test]
fn values_stay_as_typed() {
    let cases = [
        ("Then `Vec<T>` has <id> on the TODO list", "then", "`Vec<T>` has <id> on the TODO list"),
        ("Then `[fill in: x]` shows", "then", "`[fill in: x]` shows"),
        ("Then a\n- And: b\n`t9` holds", "then", "a And: b `t9` holds"),
        ("Then a\nAnd b\n- But c\nwhen d", "then", "a And b But c when d"),
        ("Then a\n- check: `grep  -c 'a*b' __x__`", "check", "grep  -c 'a*b' __x__"),
        ("- check: make lint\nThen a", "check", "make lint"),
        ("Then a\n- check:\n\n```sh\nif a\n  then b\nfi\n```", "check", "if a\n  then b\nfi"),
        ("Then a\n- **Proof:** `preserves`", "proof", "preserves"),
    ];
    for (typed, key, value) in cases {
        let text = variant(THEN, typed);
        assert_eq!(json(&text)["acceptanceCriteria"][0][key], value);
        assert_eq!(errors(&text), [""; 0]);
    }
    assert_eq!(errors(&variant(FILES, "\n  - t9.py\n  - `ac7/x.rs`")), [""; 0]);
    assert_eq!(read(&variant("Café discount", "AC-3 audio")).plan.title, "AC-3 audio");
    let files = ["src/__init__.py", "**/*.rs", "a/{b,c}.ts", "(shop)/[id].tsx", "Makefile"];
    assert_eq!(read(&variant(FILES, &files.join(", "))).plan.tasks[0].files, files);
}

#[test]
fn frontmatter_is_read_leniently() {
    let record = "AB".repeat(20);
    let text = format!("---\ntier: ?\nstatus: settled\nrecord: {record}\nrequiredSkills:\n- a\n- \"b\"\n---");
    let front = Frontmatter::read(&text);
    assert_eq!((front.status, front.record), (PlanStatus::Settled, Some(record.to_lowercase())));
    assert_eq!(front.required_skills, ["a", "b"]);
}

#[test]
fn the_project_can_forbid_a_file() {
    let plan = read(CLEAN).plan;
    let forbidding = [
        "# P\r\n- DO NOT edit `shop/limits.py`\r\n- More\r\n",
        "\nPlease **do not** touch ./shop/limits.py. It is generated.",
        "Do not edit or modify `a.py`,\nor `shop/limits.py` by hand",
        "DO NOT change:\n- `shop/lim*`\n",
    ];
    for project in forbidding {
        let [finding] = &coherence(&plan, project)[..] else { panic!("{project:?}") };
        assert_eq!((finding.severity, finding.line), (PlanSeverity::Error, 34));
        assert!(finding.message.starts_with("PROJECT_FORBIDDEN:") && finding.message.contains("md line 2"));
    }
    let allowing = [
        "DO NOT edit shop/limits.pyc.",
        "DO NOT edit `a.py`; use `shop/limits.py`.",
        "<!-- DO NOT edit `shop/limits.py` -->",
    ];
    for project in allowing {
        assert!(coherence(&plan, project).is_empty(), "{project}");
    }
}

#[test]
fn no_damage_makes_a_reader_of_markdown_panic() {
    let handoff = "---\nlabel: a\n---\n# H\n\n## TL;DR · now\n\n<!-- FILL IN -->\n\n## Next action\n\nGo\n";
    for text in crate::base::mutants::of(&[
        CLEAN,
        include_str!("../templates/ui-spec.md"),
        include_str!("../templates/bugfix.md"),
        handoff,
    ]) {
        let plan = read(&text).plan;
        assert_eq!(content(&content(&text)), content(&text), "{text:?}");
        spec::Spec::read(&text).seed(Some(&text));
        assert!(spec::gaps(&text).len() <= 1 && spec::ui_gaps(&text).iter().all(|gap| !gap.is_empty()));
        // The hook's short cut must agree with the gate.
        for files in plan.tasks.iter().map(|task| &task.files) {
            let Ok(globs) = crate::base::globs::Globs::new(files) else { continue };
            for path in files
                .iter()
                .flat_map(|file| [file.clone(), file.replace(['*', '{', '}'], ""), file.replace('*', "a")])
            {
                assert_eq!(
                    crate::base::globs::any_matches(files, &path).unwrap(),
                    globs.matches(&path),
                    "{files:?} {path}"
                );
            }
        }
    }
}
