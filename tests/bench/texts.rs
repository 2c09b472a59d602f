//! Files of about the sizes that a real project has.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const WHEN: &str = "2026-01-05T10:00:00.000Z";

/// Words that differ with the seed, so that they do not compress to nothing.
fn prose(seed: usize, words: usize) -> String {
    const WORDS: &str = "the a price order cart is kept shown sent when after before each every user stock rate limit list \
        page retry queue field value total tax refund rule check empty full late early small large old new";
    let (mut random, all) = (fastrand::Rng::with_seed(seed as u64), WORDS.split(' ').collect::<Vec<_>>());
    (0..words).map(|_| all[random.usize(..all.len())]).collect::<Vec<_>>().join(" ")
}

pub fn stem(phase: usize) -> String {
    format!(".cadence/phases/{phase:02}-work/{phase:02}-01")
}

pub fn source(seed: usize) -> String {
    let function = |n| {
        format!(
            "// {}\nexport function f{n}(x: number): number {{\n  return x * {seed} + {n};\n}}\n\n",
            prose(seed + n, 30)
        )
    };
    (0..20).map(function).collect()
}

/// A file of `count` tests, of some 570 bytes each. The first four have a token, with `slice` before its `AC-`.
pub fn tests(seed: usize, slice: &str, count: usize) -> String {
    let test = |n: usize| {
        let token = if n < 4 { format!("{slice}AC-{} ", n + 1) } else { String::new() };
        let checks = (0..4).map(|k| {
            format!(
                "    const r{k} = f{n}({k}); // {}\n    expect(r{k}).toBe({});\n",
                prose(seed + k, 12),
                seed * k + n
            )
        });
        format!("  it('{token}{}', () => {{\n{}  }});\n\n", prose(seed + n, 8), checks.collect::<String>())
    };
    let imports = (0..count).map(|n| format!("f{n}")).collect::<Vec<_>>().join(", ");
    let body: String = (0..count).map(test).collect();
    format!(
        "import {{ describe, expect, it }} from 'vitest';\nimport {{ {imports} }} from '../src/s{seed}';\n\ndescribe('unit {seed}', () => {{\n{body}}});\n"
    )
}

pub fn plan(phase: usize) -> String {
    let words = |part: usize, count| prose(phase * 100 + part, count);
    let criteria = (1..=4).map(|n| {
        format!(
            "### AC-{n}: {}\nGiven {}\nWhen {}\nThen {}\n\n",
            words(n, 6),
            words(n + 10, 25),
            words(n + 20, 20),
            words(n + 30, 40)
        )
    });
    let tasks = (1..=4).map(|n| {
        let files = if n < 4 {
            format!("`packages/new/src/s{phase}.ts`, `packages/new/tests/s{phase}.test.ts`")
        } else {
            format!("`packages/new/docs/s{phase}.md`")
        };
        format!(
            "### T{n}: {}\n- files: {files}\n- action: {}\n- verify: {}\n- stop: never\n- done: AC-{n}\n\n",
            words(n + 40, 5),
            words(n + 50, 70),
            words(n + 60, 15)
        )
    });
    format!(
        "---\nphase: {phase:02}-work\nid: {phase:02}-01\ntier: standard\nstatus: PENDING\n---\n\n# {phase:02}-01 — {}\n\n## Objective\n\n{}\n\n\
         ## Acceptance Criteria\n\n{}## Tasks\n\n{}## Boundaries\n\n- {}\n",
        words(0, 5),
        words(70, 80),
        criteria.collect::<String>(),
        tasks.collect::<String>(),
        words(80, 30)
    )
}

pub fn summary(phase: usize) -> String {
    let criteria = (1..=4).map(|n| json!({"id": format!("AC-{n}"), "pass": true, "evidence": "executed"}));
    let tasks =
        (1..=4).map(|n| json!({"id": format!("T{n}"), "status": "DONE", "notes": prose(phase * 10 + n, 90)}));
    let gates = ["draft-read", "structural-verifier", "build-test-must-pass", "test-coverage"]
        .map(|gate| json!({"gate": gate, "status": "ran"}));
    let mut summary = json!({
        "schemaVersion": 2, "draftId": format!("{phase:02}-01"), "completedAt": WHEN,
        "acResults": criteria.collect::<Value>(), "taskResults": tasks.collect::<Value>(), "gates": gates,
        "decisions": [], "deferred": [], "skillAudit": {"required": [], "invoked": []},
        "coverageScheme": "phase-qualified", "coverageMode": "assertion",
        "stateAtSettle": {"loopPositionBeforeSettle": "BUILD", "revision": 9, "sessionSubagentSpawns": 0},
    });
    summary.sort_all_objects();
    let hash: String = Sha256::digest(summary.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
    summary["contentHash"] = json!({"algorithm": "sha256", "value": hash});
    format!("{summary:#}\n")
}

/// In a real project's proportions, with most recommendations archived.
pub fn ledgers(scale: usize) -> [(&'static str, Value); 3] {
    let (ideas, id) = (280 * scale, |kind: &str, n: usize| {
        format!("{kind}-2026{:02}{:02}-{:03}", 1 + n % 12, 1 + n / 12 % 28, 1 + n / 336)
    });
    let recommendation = |n: usize| {
        let notes = [n, n + ideas].into_iter().filter(|note| *note < 320 * scale).map(|note| id("ev", note));
        let mut entry = json!({
            "id": id("rec", n), "title": prose(n, 10), "summary": prose(n + 1, 180), "source": "manual", "status": "candidate",
            "readiness": "needs-decision", "priority": "medium", "leverageScore": 5, "riskScore": 5, "confidence": 0.7,
            "decayState": "fresh", "affectedAreas": ["shop"], "affectedFiles": [], "evidenceIds": notes.collect::<Value>(),
            "assumptionIds": [], "decisionIds": [], "createdAt": WHEN, "updatedAt": WHEN,
        });
        if n % 10 >= 3 {
            (entry["status"], entry["archivedAt"], entry["archiveReason"]) =
                (json!("shipped"), json!(WHEN), json!("shipped"));
        }
        entry
    };
    let (archived, live): (Vec<_>, Vec<_>) =
        (0..ideas).map(recommendation).partition(|entry| entry["archivedAt"].is_string());
    let evidence = (0..320 * scale).map(|n| json!({"id": id("ev", n), "recommendationId": id("rec", n % ideas), "kind": "note", "summary": prose(n, 90), "createdAt": WHEN}));
    let decisions = (0..100 * scale).map(|n| json!({"id": id("dec", n), "title": prose(n, 10), "rationale": prose(n, 150), "status": "active", "decidedAt": WHEN}));
    [
        ("recommendations", json!({"schemaVersion": 1, "recommendations": live, "archived": archived})),
        ("evidence", json!({"schemaVersion": 1, "evidence": evidence.collect::<Value>()})),
        ("decisions", json!({"schemaVersion": 1, "decisions": decisions.collect::<Value>()})),
    ]
}
