//! Entries of every kind: adding, listing, moving, merging and looking back.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::*;

#[test]
fn sixty_four_parallel_adds_in_four_worktrees_all_survive() {
    let shop = Sandbox::shop();
    let worktrees = [0, 1, 2, 3].map(|n| {
        shop.git(&format!("worktree add --quiet ../w{n}"));
        shop.at(&format!("../w{n}"))
    });
    let ids: BTreeSet<_> = std::thread::scope(|scope| {
        let add = |n: usize| {
            let place = &worktrees[n % 4];
            scope.spawn(move || place.recommend(&format!("Idea {n}"), ""))
        };
        Vec::from_iter((0..64).map(add)).into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(ids.iter().map(|id| id.split('-').nth(2)).collect::<BTreeSet<_>>().len(), 64);
    let listed = shop.json("recommendation list");
    assert_eq!(BTreeSet::from_iter(each(&listed, "id")), ids);
    assert_eq!(shop.git("status --porcelain"), "");

    let cache = ".git/cadence/cache/ledger/recommendations";
    assert_eq!(shop.json("recommendation list"), listed);
    shop.replace(cache, "\"title\": ", "\"title\"? ");
    assert_eq!(shop.json("recommendation list"), listed);
}

#[test]
fn offline_clones_add_on_one_day_and_edit_one_entry() {
    let shop = Sandbox::hosted();
    let other = shop.cloned("other");
    let ids = [shop.recommend("Ours", "--evidence seen"), other.recommend("Theirs", "--evidence seen")];
    let exchange = || [&shop, &other, &shop].map(|clone| clone.ok("sync").stderr).concat();
    assert_eq!(exchange(), "");
    assert_eq!(each(&shop.json("recommendation list"), "id"), ids);

    let id = &ids[0];
    shop.ok(&format!("recommendation edit {id} --title Early --risk 2"));
    shop.ok(&format!("recommendation promote {id} --status shipped --ref v1"));
    other.ok(&format!("recommendation edit {id} --title Late --leverage 9"));
    other.ok(&format!("recommendation promote {id} --status deferred"));
    assert!(exchange().contains("both sides changed status, title"));
    shop.ok("conflicts").says("current  \"Late\"").says("rival 1  \"Early\"");
    shop.exits(1, &format!("conflicts resolve {id} --pick rival")).says("status, title");
    shop.ok(&format!("conflicts resolve {id} status --pick rival"));
    shop.ok(&format!("conflicts resolve {id} --pick current"));
    exchange();
    other.ok("conflicts").says("no conflicts");
    let merged = other.recommendation(id);
    let fields = ["title", "riskScore", "leverageScore", "status", "shippedRef", "archiveReason"]
        .map(|name| &merged[name]);
    assert_eq!(json!(fields), json!(["Late", 2, 9, "shipped", "v1", "shipped"]));

    let history = other.json(&format!("history {id}"));
    let subjects = each(&history["events"], "subject");
    assert!(subjects[0].starts_with("recommendation add") && subjects[7].ends_with("title"), "{subjects:?}");
    other.ok(&format!("history {id}")).says("by human:Tester").says("riskScore: 5 -> 2");
}

#[test]
fn lists_filter_sort_and_page() {
    let shop = Sandbox::shop();
    shop.ok("recommendation list").says("No recommendations recorded.");
    shop.recommend("beta", "--priority high --link GitHub:7");
    shop.recommend("Alpha (two)", "--priority low --confidence 0.9");
    let last = shop.recommend("gamma", "--priority critical");
    shop.ok(&format!("recommendation promote {last} --status accepted"));
    for (flags, expected) in [
        ("", &["beta", "Alpha (two)", "gamma"][..]),
        ("--sort-by title", &["Alpha (two)", "beta", "gamma"]),
        ("--sort-by priority:desc --offset 1 --limit 1", &["beta"]),
        ("--sort-by confidence --reverse --limit 1", &["Alpha (two)"]),
        ("--filter-status accepted", &["gamma"]),
        ("--filter-text 'ALPHA ('", &["Alpha (two)"]),
        ("--filter-text-exact 'about BETA'", &["beta"]),
        ("--filter-text-exact bet", &[]),
        ("--filter-regex '^a(?!bout)'", &[]),
        ("--filter-regex '^a(?!bout)' --filter-regex-flags iu", &["Alpha (two)"]),
        ("--filter-link github:7", &["beta"]),
        ("--archived", &[]),
    ] {
        assert_eq!(
            each(&shop.ok(&format!("recommendation list --format json {flags}")).json(), "title"),
            expected,
            "{flags}"
        );
    }
    for (flags, said) in [
        ("--sort-by size", "created, updated"),
        ("--sort-by title:up", "asc, desc"),
        ("--filter-status done", "candidate"),
        ("--filter-regex '('", "not valid"),
        ("--filter-regex a --filter-regex-flags ii", "`i`"),
        ("--filter-regex-flags i", "needs --filter-regex"),
        ("--filter-text a --filter-regex a", "cannot be used with"),
    ] {
        shop.exits(1, &format!("recommendation list {flags}")).says(said);
    }
}

#[test]
fn a_refused_move_names_those_that_are_allowed_and_writes_nothing() {
    let shop = Sandbox::shop();
    let id = shop.recommend("Cap", "");
    let assumption = shop.add(&format!("assumption add --rec {} --text 'Prices are whole'", &id[..16]));
    shop.ok(&format!("assumption validate {assumption}"));
    shop.ok(&format!("recommendation promote {id} --status deferred"));
    shop.write(".cadence/phases/01-cap/notes", "").recommend("Other", "");
    let before = shop.git(&format!("rev-parse {STORE}"));
    for (line, said) in [
        (format!("assumption reject {assumption}"), "allows `assumption reopen`"),
        (
            format!("recommendation convert {id} --to-phase 01-cap"),
            "`recommendation promote --status accepted`",
        ),
        (format!("recommendation convert {id} --to-phase 02-none"), "phase 02-none not found"),
        (format!("recommendation promote {id} --status settle-pending"), "comes from"),
        (format!("recommendation unarchive {id}"), "is not archived"),
        (format!("recommendation edit {id} --risk 11"), "from 0 to 10"),
        ("recommendation archive rec-".into(), "could mean"),
        (
            "recommendation evidence add rec-1 --note x".into(),
            "evidence add refused: recommendation rec-1 not found",
        ),
    ] {
        shop.exits(1, &line).says(said);
    }
    let read_only = shop.env("CADENCE_READ_ONLY", "0");
    for line in [
        "decision add --title a --rationale b",
        "draft new",
        "handoff",
        "config set name x",
        "hooks install",
        "milestone propose",
    ] {
        read_only.exits(1, line).says("CADENCE_READ_ONLY");
    }
    read_only.ok("recommend");
    assert_eq!(shop.git(&format!("rev-parse {STORE}")), before);
}

#[test]
fn decisions_supersede_one_another_and_never_in_a_cycle() {
    let shop = Sandbox::shop();
    let [a, b, c] =
        ["A", "B", "C"].map(|title| shop.add(&format!("decision add --title {title} --rationale why")));
    shop.ok(&format!("decision supersede {a} --by {b}"));
    shop.ok(&format!("decision supersede {b} --by {c}"));
    shop.exits(1, &format!("decision supersede {c} --by {a}")).says(&format!("{c} -> {a} -> {b} -> {c}"));
    shop.exits(1, &format!("decision supersede {c} --by {c}")).says("cycle");
    let graph = shop.json(&format!("decision graph {b}"));
    assert_eq!(
        [&graph["ancestors"][0]["decision"]["id"], &graph["descendants"][0]["decision"]["id"]],
        [&a, &c]
    );
    shop.ok(&format!("decision reactivate {a}"));
    assert_eq!(shop.json(&format!("decision show {b}"))["decision"]["supersedes"], json!([]));
    shop.ok("decision list --filter-status active").says(&format!("{a}  active  —  A"));
}

#[test]
fn decay_follows_age_assumptions_decisions_and_duplicates() {
    let shop = Sandbox::shop().env("CADENCE_NOW", "2026-01-01");
    let (id, twin) = (shop.recommend("Cap", ""), shop.recommend("Twin", ""));
    let on = |day: &str| shop.env("CADENCE_NOW", day);
    let decay = |place: &Sandbox| place.recommendation(&id)["decayState"].take();
    assert_eq!(
        ["2026-01-30", "2026-01-31", "2026-04-01"].map(|day| decay(&on(day))),
        ["fresh", "aging", "stale"]
    );
    let scores = |flags| on("2026-04-01").json(&format!("recommend {flags}"))["ranked"][0]["raw"].take();
    assert_eq!([scores(""), scores("--no-decay")], [0.9, 10.9]);

    let decision = shop.add(&format!("decision add --rec {id} --title Do --rationale why"));
    shop.ok(&format!("decision rescind {decision}"));
    assert_eq!(decay(&shop), "needs-revalidation");
    for _ in 0..2 {
        shop.ok(&format!("recommendation edit {id} --decay fresh"));
        assert_eq!(decay(&shop), "fresh");
        shop.ok(&format!("decision reactivate {decision}"));
        shop.ok(&format!("decision rescind {decision}"));
        assert_eq!(decay(&shop), "needs-revalidation");
    }
    shop.ok(&format!("decision reactivate {decision}"));
    let assumption = shop.add(&format!("assumption add --rec {id} --text Whole"));
    shop.ok(&format!("assumption reject {assumption}"));
    shop.ok(&format!("recommendation relate {twin} duplicates {id}"));
    assert_eq!(
        BTreeSet::from_iter(each(&shop.json("recommend")["needsAttention"], "decayState")),
        ["contradicted".into(), "superseded".into()].into()
    );
    shop.ok(&format!("assumption reopen {assumption}"));
    assert_eq!(decay(&shop), "fresh");
}

#[test]
fn no_secret_enters_the_store_and_unknown_fields_stay() {
    let (shop, secret) = (Sandbox::shop(), format!("ghp_{}", "a1B2".repeat(9)));
    let id = shop.recommend(
        &secret,
        &format!("--evidence {secret} --area {secret} --milestone {secret} --readiness ready-for-milestone"),
    );
    let path = shop.git(&format!("ls-tree -r --name-only {STORE} ledger/recommendations"));
    shop.put_in_store(
        &path,
        &shop.git(&format!("show {STORE}:{path}")).replacen('{', r#"{"later": [1.50],"#, 1),
    );
    for line in [
        format!("assumption add --rec {id} --text {secret}"),
        format!("decision add --title {secret} --rationale {secret}"),
        format!("knowledge add --path src --text '{} {secret}'", "x".repeat(40)),
        format!("recommendation promote {id} --status shipped --ref {secret}"),
    ] {
        shop.ok(&line).says("[REDACTED]").omits(&secret[..12]);
    }
    shop.write("../notes.md", &secret).ok(&format!("handoff {secret} --file ../notes.md"));
    assert!(!shop.git(&format!("log --patch {STORE}")).contains(&secret[..12]));
    assert_eq!(shop.recommendation(&id)["later"], json!([1.5]));
}

#[test]
fn a_recommendation_follows_its_slice_until_it_ships() {
    let shop = Sandbox::hosted();
    let id = shop.recommend("Cap", "");
    let status = || shop.recommendation(&id)["status"].take();
    shop.ok(&format!("draft new --from-rec {id}")).says("01-cap/01-01-DRAFT.md");
    shop.ok(&format!("recommendation edit {id} --priority high"));
    shop.ok("undo");
    assert_eq!(status(), "candidate");
    shop.ok(&format!("recommendation promote {id} --status accepted"));
    shop.ok(&format!("draft new --from-rec {id}"));
    shop.ok("undo");
    assert_eq!(status(), "accepted");
    shop.ok(&format!("draft new --from-rec {id}"));
    assert_eq!(status(), "converted");
    shop.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`")).ok("draft approve");
    shop.work().ok("settle run").says("is now settle-pending");
    shop.commit("Cap").ok("sync").omits("Shipped");
    shop.ok("progress").says("1 recommendation settled and not shipped");
    shop.exits(1, &format!("draft new --from-rec {id}")).says("cannot convert");
    shop.finds("--offline", "recommendation-shipped-drift", "warning", &id);

    shop.sh("git switch -q main && git merge -q --squash work && git commit -qm Squash && git commit -q --allow-empty -m Later && git push -q origin main");
    shop.ok(&format!("recommendation show {id}")).says("settle-pending (landed)");
    let other = shop.cloned("other");
    other.ok("sync --dry-run").says("Would ship");
    other.ok("sync").says(&format!("Shipped {id}"));
    shop.ok("sync").omits("both sides");
    assert_eq!(
        (status(), shop.recommendation(&id)["shippedRef"].take()),
        (json!("shipped"), json!(shop.git("rev-parse main~1")))
    );
}

#[test]
fn abandoning_frees_a_recommendation_and_a_ship_ref_ships_it() {
    let shop = Sandbox::shop();
    let id = shop.recommend("Cap", "");
    shop.set("recommendations.autoArchive", "false").ok(&format!("draft new 07-first --from-rec {id}"));
    shop.ok("draft abandon --reason later").says("is now accepted");
    shop.built().ok(&format!("recommendation convert {id} --to-phase 01-cap"));
    shop.ok("settle run --ship-ref 'PR 7'");
    assert_eq!(each(&shop.json("recommendation list --filter-converted-to 01-cap"), "shippedRef"), ["PR 7"]);
    assert_eq!(shop.git(&format!("log -1 --format=%s {STORE} -- ledger")), "Settle 01-cap/01-01");
}

#[test]
fn context_has_the_knowledge_for_the_plan_and_keeps_to_its_size() {
    let shop = Sandbox::shop().env("CADENCE_NOW", "2026-01-01");
    let note = shop.add("knowledge add --path 'src/*.{sh,py}' --text 'Prices are cents' --expires 30d");
    shop.ok("knowledge add --path docs --text 'Not this'");
    let id = shop.recommend("Cap", "--file src/price.sh");
    for n in 0..12 {
        drop(shop.add(&format!("decision add --title D{n} --rationale '{}'", "é\"".repeat(60))))
    }
    shop.ok("context agent").omits("cents");
    shop.drafted().ok("context agent").says("Prices are cents").omits("Not this");
    shop.ok("context phase").says(&id).omits("D11");

    for (limit, flag) in [(1000, ""), (1000, "--json"), (2500, ""), (2500, "--json")] {
        let packet = shop.ok(&format!("context handoff --max-bytes {limit} {flag}")).says("cents");
        assert!(packet.stdout.len() <= limit, "{}", packet.stdout);
    }
    let cut = shop.json("context handoff --max-bytes 2500");
    assert_eq!(
        cut["omitted"]["decisions"].as_u64().unwrap() + cut["totals"]["decisions"].as_u64().unwrap(),
        12
    );
    shop.ok("context handoff --max-bytes 2500").says("Left out to fit 2500 bytes");
    shop.exits(1, "context handoff --max-bytes 10").says("takes");
    shop.exits(2, "context all").says("phase, handoff");

    let later = shop.env("CADENCE_NOW", "2026-02-01");
    later.ok("context agent").omits("cents");
    later.exits(1, "intelligence audit").says(&format!("{note} expired on 2026-01-31"));
    later.ok(&format!("knowledge renew {note} --expires never"));
    later.ok("intelligence audit").says("Audit clean");
}

#[test]
fn the_audit_finds_real_damage_and_reconcile_mends_the_lists() {
    let shop = Sandbox::shop();
    assert_eq!(
        [shop.json("intelligence audit"), shop.json("intelligence stats"), shop.json("retro")],
        [json!(null), json!(null), json!(null)]
    );
    let id = shop.recommend("Cap", "--evidence seen");
    shop.ok(&format!("recommendation archive {}", shop.recommend("Old", "--evidence seen")));
    shop.ok("intelligence audit").says("Audit clean");

    let entry = |kind: &str, fields: serde_json::Value| {
        shop.put_in_store(
            &format!("ledger/{kind}/undated/{}.json", fields["id"].as_str().unwrap()),
            &fields.to_string(),
        );
    };
    entry(
        "assumptions",
        json!({"id": "as", "recommendationId": id, "text": "t", "status": "open", "createdAt": "2026-01-01"}),
    );
    entry(
        "evidence",
        json!({"id": "ev", "recommendationId": "gone", "kind": "note", "summary": "s", "createdAt": "2026-01-01"}),
    );
    entry("decisions", json!({"id": "dec"}));
    let kinds = each(&shop.exits(1, "intelligence audit --json").json()["findings"], "kind");
    assert_eq!(kinds, ["orphan-evidence", "unreadable-entry"]);
    shop.ok("intelligence audit --filter-kind orphan-decision");
    shop.ok("decision list").says("dec.json cannot be read");
    shop.finds("", "orphaned-evidence", "warning", "ev names gone");
    shop.ok("intelligence reconcile").says("Repaired the links of 1");
    shop.ok("intelligence reconcile").says("right already");
    assert_eq!(
        shop.json("intelligence stats")["perRec"][0]["assumptionsByStatus"],
        json!({"open": 1, "validated": 0, "rejected": 0})
    );
}

#[test]
fn recurring_friction_becomes_evidence_once() {
    let shop = Sandbox::shop();
    let id = shop.recommend("Mend", "--file src/TestCoverage.rs");
    for phase in ["01-a", "02-b"] {
        shop.ok(&format!("draft new {phase} 01"));
        let number = &phase[..2];
        shop.write(
            &format!(".cadence/phases/{phase}/{number}-01-DRAFT.md"),
            &plan(phase, &format!("{number}-01"), "`a`"),
        );
        for line in [
            "draft approve",
            "done T1",
            "settle run --force --evidence-floor-bypass AC-1:no --allow-unproven AC-1:no",
        ] {
            shop.ok(line);
        }
    }
    shop.ok("retro")
        .says("Of 2 records with a retrospective, 2 had friction")
        .says("test-coverage in 2 phases");
    shop.ok("retro feedback")
        .says(&format!("wrote evidence: [bypasses] \"test-coverage\" -> recommendation {id}"));
    assert!(!each(&shop.json("retro feedback"), "outcome").contains(&"wrote".into()));
    assert_eq!(shop.json("recommend")["ranked"][0]["terms"][7], json!({"label": "friction 1", "value": 1.5}));
}

#[test]
fn search_looks_in_ledgers_plans_records_and_handoffs() {
    let shop = Sandbox::shop();
    shop.recommend("The discount is\ncapped", "");
    shop.settled().write("../notes.md", "Now the DISCOUNT is capped.").ok("handoff --file ../notes.md");
    let sources = |flags| each(&shop.json(&format!("search discount is capped {flags}"))["hits"], "source");
    assert_eq!(sources(""), ["ledgers", "plans", "records", "handoffs"]);
    assert_eq!(sources("--in plans"), ["plans"]);
    shop.ok("search 'a.*b('").says("Nothing was found");
}

#[test]
fn the_strategic_reports_work_before_init_and_outside_git() {
    let empty = Sandbox::new();
    for place in [empty.at(".."), empty] {
        assert_eq!(place.json("recommend")["advisory"]["kind"], "empty");
        assert_eq!(place.json("context review")["loop"], json!({"present": false}));
        assert_eq!(each(&place.json("inspect")["flags"], "code"), ["docs-missing"]);
    }
    let shop = Sandbox::hosted();
    shop.commit("More").ok("inspect").says("1 ahead of origin/main");
}
