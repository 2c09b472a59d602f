//! Moving over from CADENCE 1.65, and back.

use serde_json::{Value, json};

use crate::support::*;

pub const SUMMARY: &str = ".cadence/phases/01-cap/01-01-SUMMARY.json";
const PROGRESS: &str = ".cadence/phases/01-cap/01-01-PROGRESS.json";
const SNAPSHOT: &str = ".cadence/phases/01-cap/01-01-refused-2026-03-01T08-00-00-000Z-SUMMARY-snapshot.json";
const IDEAS: &str = ".cadence/intelligence/recommendations.json";
const HANDOFF: &str = ".cadence/handoff/SESSION-2026-03-01-cap.md";
const IDEA: &str = "ledger/recommendations/202603/rec-20260301-001.json";
const UNIMPORTED: &str = "not imported";

pub fn summary(id: &str, more: Value) -> String {
    let mut summary = json!({
        "schemaVersion": 2, "draftId": id, "completedAt": "2026-03-01T09:00:00.000Z",
        "acResults": [{"id": "AC-1", "pass": true, "evidence": "executed"}],
        "taskResults": [{"id": "T1", "status": "DONE", "notes": "é"}],
        "decisions": [], "deferred": [], "skillAudit": {"required": [], "invoked": []},
        "coverageScheme": "phase-qualified", "unknownToUs": 1.50,
        "stateAtSettle": {"loopPositionBeforeSettle": "BUILD", "revision": 3, "sessionSubagentSpawns": 0},
    });
    let fields = summary.as_object_mut().unwrap();
    fields.extend(more.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    format!("{summary:#}\n")
}

fn idea(number: u32, title: &str) -> Value {
    let at = format!("2026-03-01T00:00:0{number}.000Z");
    json!({"id": format!("rec-20260301-00{number}"), "title": title, "status": "candidate",
           "assumptionIds": [], "decisionIds": [], "createdAt": at, "updatedAt": at})
}

fn with(mut entry: Value, name: &str, value: &str) -> Value {
    entry[name] = value.into();
    entry
}

fn ideas(live: &[Value], archived: &[Value]) -> String {
    format!("{:#}\n", json!({"schemaVersion": 1, "recommendations": live, "archived": archived}))
}

fn progress(key: &str) -> String {
    let entry =
        json!({"status": "DONE", "notes": "", "touchedFiles": [], "updatedAt": "2026-03-01T08:30:00.000Z"});
    format!("{:#}\n", json!({"draftId": "01-01", "tasks": {key: entry}}))
}

fn old_plan() -> String {
    plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`")
}

/// What 1.65 leaves after it settled the shop's one slice.
pub fn old_files(shop: &Sandbox) -> &Sandbox {
    let refused = json!({"stateAtSettle": null, "acResults": [], "completedAt": "2026-03-01T08:00:00.000Z"});
    let archived = with(idea(2, "Two"), "archivedAt", "2026-03-02T00:00:00.000Z");
    shop.write("src/price.sh", CAPPED)
        .write("tests/cap.sh", CAP_TEST)
        .write(PLAN, &old_plan())
        .write(SUMMARY, &summary("01-01", json!({})))
        .write(SNAPSHOT, &summary("01-01", refused))
        .write(PROGRESS, &progress("T1"))
        .write(IDEAS, &ideas(&[idea(1, "One")], &[archived]))
        .write(HANDOFF, "# Handoff\n\nCarry on.\n")
}

/// Those files, landed on `main`, with `work` checked out.
fn old_shop(change: impl FnOnce(&Sandbox)) -> Sandbox {
    let shop = Sandbox::new();
    change(old_files(shop.stock()));
    shop.commit("Work with 1.65").git("switch --quiet --create work");
    shop
}

fn stored(shop: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&shop.git(&format!("show {STORE}:{path}"))).unwrap()
}

#[test]
fn an_import_is_one_commit_that_changes_no_file_and_happens_once() {
    let shop = old_shop(|_| ());
    shop.ok("status").says("4 files of CADENCE 1.65 are not imported");
    shop.exits(1, "summary verify 01-cap 01").says(UNIMPORTED).says("git cadence import");
    shop.exits(1, "summary verify-all").says("1 checked: 0 MATCH, 0 NO_HASH, 1 failed").says(UNIMPORTED);
    shop.exits(1, "verify phase 01-cap 01").says("if CADENCE 1.65 settled it");

    shop.ok("import").says("Imported 2 records, 2 ledger entries and 1 handoff.");
    assert_eq!(shop.git("status --porcelain"), "");
    assert_eq!(shop.git(&format!("rev-list --count --first-parent {STORE}")), "2");
    assert_eq!(stored(&shop, IDEA), idea(1, "One"));
    let nonce = &shop.sh(&format!("sha256sum {HANDOFF} || shasum -a 256 {HANDOFF}")).stdout[..8];
    shop.git(&format!("show {STORE}:handoffs/SESSION-2026-03-01-cap-{nonce}.md"));
    let record = shop.json("summary verify 01-cap 01")["record"].as_str().unwrap().to_owned();
    assert_eq!(shop.git(&format!("ls-tree --name-only {record}")), "DRAFT.md\nPROGRESS.json\nSUMMARY.json");
    assert_eq!(
        shop.git(&format!("rev-parse {record}:SUMMARY.json")),
        shop.git(&format!("rev-parse :{SUMMARY}"))
    );
    shop.git("fsck --strict");

    let tip = shop.git(&format!("rev-parse {STORE}"));
    shop.ok("import").says("Nothing new");
    assert_eq!(shop.git(&format!("rev-parse {STORE}")), tip);
    shop.ok("status").omits(UNIMPORTED);
    shop.ok("summary verify-all").says("1 checked: 0 MATCH, 1 NO_HASH, 0 failed");
    shop.write(HANDOFF, "# Handoff\n\nEdited.\n").ok("status").says("1 file of CADENCE 1.65 is not imported");
}

#[test]
fn status_sees_a_summary_that_arrives_after_it_last_looked() {
    let shop = Sandbox::new();
    shop.stock().write(PLAN, &old_plan()).ok("status").omits(UNIMPORTED);
    let later = ".cadence/phases/02-tax/02-01-SUMMARY.json";
    shop.write(later, &summary("02-01", json!({}))).ok("status").says(UNIMPORTED).says(later);
}

#[test]
fn an_unstamped_plan_with_an_imported_record_is_settled_until_it_is_reopened() {
    let shop = old_shop(|_| ());
    shop.ok("import");
    shop.ok("verify phase 01-cap 01").says("still holds").says("holds no proof");
    shop.exits(1, "draft approve").says("no slice is active");
    shop.exits(1, "draft approve 01-cap 01").says("draft reopen");
    shop.write("tests/cap.sh", "# gone\n").exits(1, CHECK).says("1 criterion no longer holds");
    shop.ok("draft retire 01-cap 01 AC-1 --reason obsolete");
    shop.ok(CHECK).says("AC-1 is retired");
    shop.git("checkout .");

    shop.ok("draft reopen 01-cap 01");
    shop.exits(1, "verify phase 01-cap 01").says("not settled");
    shop.ok("import --remove-files");
    assert_eq!(shop.read(PLAN), old_plan());
    shop.ok("draft approve");
}

#[test]
fn two_clones_get_the_same_records_and_merge_without_a_conflict() {
    let shop = old_shop(|_| ());
    shop.git("clone --quiet --bare . ../hub");
    shop.git("remote add origin ../hub");
    shop.git("clone --quiet --config core.autocrlf=true ../hub ../other");
    let other = shop.at("../other").env("GIT_AUTHOR_NAME", "Other").env("TZ", "Asia/Tokyo");
    assert!(other.read(SUMMARY).contains("\r\n"));
    let tree = |clone: &Sandbox| clone.git(&format!("rev-parse {STORE}^{{tree}}"));
    for clone in [&shop, &other] {
        clone.ok("import --remove-files");
    }
    let imported = tree(&shop);
    assert_eq!((tree(&other), other.stamp(PLAN)), (imported.clone(), shop.stamp(PLAN)));
    for clone in [&shop, &other, &shop] {
        clone.ok("sync");
        assert_eq!(tree(clone), imported);
    }
}

#[test]
fn the_change_that_removes_the_files_passes_whatever_the_records_say() {
    let bad = json!({
        "acResults": [{"id": "AC-1", "pass": false}], "draftId": "other", "completedAt": "yesterday",
        "contentHash": {"algorithm": "sha256", "value": "0"},
    });
    let notes = ".cadence/phases/01-cap/01-01-FINDINGS.md";
    let shop = old_shop(|shop| {
        shop.write(SUMMARY, &format!("\u{feff}{}", summary("01-01", bad))).write(notes, "Mine.\n");
        shop.replace(PLAN, "PENDING", "DONE").replace(PLAN, "Then it is 0\n", "");
    });
    shop.ok("import --remove-files")
        .says("does not match its hash")
        .says("Stamped 1 plan and removed 5 files")
        .says(notes);
    assert_eq!(shop.git("ls-files --deleted").lines().count(), 5);
    assert!(shop.has(notes) && shop.read(PLAN).contains("status: SETTLED"));
    shop.commit("Move over").ok(&format!("{CHECK} --baseline --require-plan")).says("imported: 1 plan");

    // A removal that was cut short is finished, and makes no second record.
    shop.git(&format!("checkout main -- {SUMMARY}"));
    shop.ok("import --remove-files").says("Nothing new").says("removed 1 file");
    shop.replace(PLAN, "150%", "15%").exits(1, CHECK).says("the plan differs");
}

#[test]
fn an_import_lets_no_new_work_past_the_check() {
    let shop = Sandbox::shop();
    old_files(&shop).write("tests/cap.sh", "# none\n").ok("import --remove-files");
    shop.commit("Claim it").exits(1, CHECK).says("1 criterion no longer holds");
    shop.write("tests/cap.sh", CAP_TEST).ok(CHECK).says("still holds").says("holds no proof");

    // Nor does it hide a test that goes in the same change, or a plan rewritten before it.
    let shop = old_shop(|_| ());
    shop.write("tests/cap.sh", "# none\n").ok("import --remove-files");
    shop.exits(1, CHECK).says("1 criterion no longer holds");
    let shop = old_shop(|_| ());
    shop.replace(PLAN, "## Tasks", "### AC-2: More\nGiven a\nWhen b\nThen c\n\n## Tasks")
        .ok("import --remove-files");
    shop.exits(1, CHECK).says("no verdict");
}

#[test]
fn what_cannot_be_taken_is_listed_and_stays() {
    let (decisions, link) = (".cadence/intelligence/decisions.json", ".cadence/handoff/SESSION-link.md");
    let shop = old_shop(|shop| {
        let live = [idea(1, "One"), idea(1, "Twin"), json!(7), with(idea(3, "Live"), "archivedAt", "then")];
        shop.write(SUMMARY, "<<<<<<< HEAD\n").write(IDEAS, &ideas(&live, &[idea(2, "Put away")]));
        shop.write(decisions, r#"{"schemaVersion": 2, "decisions": []}"#);
        shop.sh(&format!("ln -s ../../run-tests.sh {link}"));
    });
    let ran = shop.exits(1, "import --remove-files").says("01-01-SUMMARY.json: it is not valid");
    let ran =
        ran.says("recommendations[1] has the id of an earlier entry").says("recommendations[2] has no id");
    ran.says("schemaVersion is not 1").says("not a regular file").says("was dropped").says("was given");
    assert!([SUMMARY, PROGRESS, IDEAS, decisions, link].iter().all(|path| shop.has(path)));
    assert!(!shop.has(HANDOFF) && shop.read(PLAN) == old_plan());
    assert_eq!(stored(&shop, &IDEA.replace("001", "002"))["archivedAt"], idea(2, "")["updatedAt"]);
    assert_eq!(stored(&shop, &IDEA.replace("001", "003")), idea(3, "Live"));
    shop.ok("status").says(UNIMPORTED);
}

#[test]
fn a_ledger_that_changed_since_is_imported_again_and_an_old_one_undoes_nothing() {
    let shop = old_shop(|_| ());
    shop.ok("import");
    let later = |title, day| with(idea(1, title), "updatedAt", &format!("2026-04-0{day}T00:00:00.000Z"));
    shop.write(IDEAS, &ideas(&[later("Renamed", 5), idea(3, "New")], &[])).ok("status").says(UNIMPORTED);
    assert_eq!(shop.json("import")["ledgerEntries"], 2);
    assert_eq!(stored(&shop, IDEA), later("Renamed", 5));

    shop.git("checkout .");
    shop.ok("import").says("Nothing new");
    shop.write(IDEAS, &ideas(&[later("Stale", 2)], &[]))
        .ok("import")
        .says("`git cadence conflicts` shows both");
    let merged = stored(&shop, IDEA);
    assert_eq!(
        (&merged["title"], &merged["_conflicts"]["title"]),
        (&json!("Renamed"), &json!([{"title": "Stale"}]))
    );

    let namesake = with(idea(1, "Another"), "createdAt", "2026-03-01T12:00:00.000Z");
    shop.write(IDEAS, &ideas(&[namesake], &[]))
        .exits(1, "import --remove-files")
        .says("another recommendation");
    assert!(shop.has(IDEAS) && stored(&shop, IDEA) == merged);
}

#[test]
fn a_loop_in_flight_goes_on_and_settles() {
    let shop = old_shop(|shop| {
        shop.sh("mkdir .cadence/phases/00-old; rm -r .cadence/phases/01-cap tests/cap.sh");
        shop.stock().write(".cadence/phases/00-old/00-01-DRAFT.md", &plan("00-old", "00-01", "`a`"));
        shop.write(".cadence/phases/00-old/00-01-SUMMARY.json", &summary("00-01", json!({})));
    });
    let state = json!({"loopPosition": "BUILD", "activePhase": "01-cap", "activeDraft": "01-01", "draftReadAt": null});
    shop.write(".cadence/state.json", &state.to_string()).write(PLAN, &old_plan());
    shop.write(PROGRESS, &progress("01-01/T1")).write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    shop.commit("Begin").ok("import --remove-files").says("The loop is in BUILD").says(PROGRESS);
    shop.commit("Move over").ok("import").says("Nothing new");
    assert_eq!(shop.json("status")["tasks"][0]["status"], "DONE");

    shop.ok("export ../out");
    assert_eq!(shop.read(&format!("../out/{PROGRESS}")), progress("T1"));
    assert!(shop.read("../out/.cadence/state.json").contains(r#""loopPosition": "BUILD""#));
    shop.ok("settle run");
    assert_eq!(shop.record("PROOF.json")["work"]["base"]["commit"], shop.git("rev-parse main"));
    shop.ok("import").says("Nothing new");
    shop.ok("status").says("IDLE").omits(UNIMPORTED);
}

#[test]
fn an_export_returns_the_files_that_were_imported() {
    let shop = old_shop(|_| ());
    shop.sh("cp -R .cadence ../before");
    shop.ok("import --remove-files");
    shop.ok("export ../out").says("Exported 2 records, 2 ledger entries and 1 handoff");
    shop.sh("diff -r -x state.json ../before ../out/.cadence");
    shop.exits(2, "export ../out").says("exists already");
    shop.exits(2, "export .").says("exists already");

    shop.write(HANDOFF, "# Another of that name\n").ok("import --remove-files");
    shop.ok("export ../two");
    assert_eq!(
        shop.sh("ls ../two/.cadence/handoff/SESSION-2026-03-01-cap-????????.md").stdout.lines().count(),
        2
    );
}

#[test]
fn a_settle_of_our_own_keeps_its_hash_through_an_export_and_an_import() {
    let shop = Sandbox::shop();
    shop.settled().ok("export ../out");
    let out = shop.at("../out");
    out.git("init --quiet");
    out.ok("import").says("01-01-PROOF.json");
    out.ok("summary verify-all").says("1 checked: 1 MATCH");
    assert_eq!(out.json("summary render 01-cap 01")["proof"], Value::Null);
}

#[test]
fn the_audit_sorts_criteria_by_the_files_that_attest_them() {
    let shop = Sandbox::shop();
    let test = |token: &str| format!("# {token}\ntest_it() {{\n    assert_is \"$(discounted 1 0)\" 1\n}}\n");
    shop.write("tests/own.sh", &test("AC-1")).write("tests/both.sh", &test("AC-1"));
    shop.write("tests/idle.sh", "# AC-1\ntest_idle() {\n    true\n}\n")
        .write("tests/theirs.sh", &test("09-01/AC-1"));
    let declared =
        ["`tests/{own,both}.sh`", "`tests/both.sh`", "`tests/idle.sh`, `tests/theirs.sh`", "`tests/*.sh`"];
    for (number, files) in (1..).zip(declared) {
        let (phase, id) = (format!("0{number}-old"), format!("0{number}-01"));
        shop.write(&format!(".cadence/phases/{phase}/{id}-DRAFT.md"), &plan(&phase, &id, files));
        let summary = summary(&id, json!({"coverageScheme": null}));
        shop.write(&format!(".cadence/phases/{phase}/{id}-SUMMARY.json"), &summary);
    }
    shop.ok("verify historical-coverage-audit").says("Unreadable: 4").says(UNIMPORTED);
    shop.ok("import");
    let audit = shop.json("verify historical-coverage-audit");
    let buckets: Vec<_> =
        (0..4).map(|index| audit["perPhase"][index]["perAc"][0]["bucket"].clone()).collect();
    assert_eq!(
        buckets,
        ["self-attested", "self-attested-shared", "not-found-in-declared-files", "unreachable"]
    );
    assert_eq!(audit["perPhase"][0]["declaredTestFiles"], json!(["tests/both.sh", "tests/own.sh"]));
    assert_eq!(audit["bucketTotals"]["unreachable"], 1);
    shop.ok("verify phase 01-old 01 --no-test-run").says(": not checked").omits("still holds");
}

#[test]
#[ignore = "needs a 1.65 project in CADENCE_TEST_CORPUS"]
fn the_corpus_goes_in_and_comes_out_whole() {
    let corpus = std::env::var("CADENCE_TEST_CORPUS").expect("CADENCE_TEST_CORPUS");
    let repo = Sandbox::new();
    repo.env("CORPUS", &corpus).sh("tar xzf \"$CORPUS\" && cp -R .cadence ../before");
    repo.commit("Work with 1.65").git("switch --quiet --create work");
    let totals = "301 checked: 64 MATCH, 237 NO_HASH, 0 failed\n";
    repo.ok("import").says("Imported 310 records, 736 ledger entries");
    assert!(repo.ok("summary verify-all").stdout.ends_with(totals));
    assert_eq!(repo.git("status --porcelain"), "");
    repo.ok("why LICENSE:1").says("No settled slice covers");
    repo.ok("import --remove-files").says("Nothing new").says("Stamped 301 plans");
    assert!(repo.ok("summary verify-all").stdout.ends_with(totals));
    repo.commit("Move over").ok(CHECK).says("imported: 301 plans");
    repo.ok("verify historical-coverage-audit").says("Audited 255 records").says("Unreadable: 0");

    let length = |line: &str| repo.json(line).as_array().unwrap().len();
    assert_eq!([length("recommendation list"), length("recommendation list --archived")], [81, 192]);
    assert_eq!(
        each(&repo.exits(1, "intelligence audit --json").json()["findings"], "decisionId"),
        ["dec-20260711-001"]
    );
    repo.ok("retro").says("Of 111 records with a retrospective, 22 had friction").omits("evidence-floor:");
    repo.ok("intelligence reconcile").says("right already");

    repo.ok("export ../out");
    repo.sh("diff -r -x '*-DRAFT.md' ../before/phases ../out/.cadence/phases");
    let mut entries = 0;
    for kind in ["recommendations", "evidence", "decisions", "milestones"] {
        let [before, after] = ["../before", "../out/.cadence"].map(|dir| {
            let mut file: Value =
                serde_json::from_str(&repo.read(&format!("{dir}/intelligence/{kind}.json"))).unwrap();
            for list in file.as_object_mut().unwrap().values_mut().filter_map(Value::as_array_mut) {
                list.sort_by_key(|entry| entry["id"].to_string());
            }
            file
        });
        assert!(before == after, "{kind} differs");
        entries +=
            after.as_object().unwrap().values().filter_map(Value::as_array).map(Vec::len).sum::<usize>();
    }
    assert_eq!(entries, 736);
}

#[test]
fn an_older_checkout_rolls_no_entry_back() {
    const DECISIONS: &str = ".cadence/intelligence/decisions.json";
    let decision = json!({"id": "dec", "title": "old", "decidedAt": "2026-03-01T00:00:00.000Z"});
    let shop = old_shop(|shop| {
        _ = shop.write(DECISIONS, &json!({"schemaVersion": 1, "decisions": [decision]}).to_string())
    });
    let title = || stored(&shop, "ledger/decisions/undated/dec.json")["title"].take();
    shop.replace(DECISIONS, "old", "new").commit("Decide again").ok("import");
    shop.replace(DECISIONS, "new", "newer").commit("And again").ok("import").omits("_conflicts");
    assert_eq!(title(), "newer");
    shop.git("switch --quiet main");
    shop.ok("import").says("`git cadence conflicts` shows both");
    assert_eq!(title(), "newer");
}

#[test]
fn the_move_passes_the_check_where_summaries_were_always_ignored() {
    let shop = old_shop(|shop| _ = shop.write(".gitignore", "out/\n*-SUMMARY.*\n").write("tests/cap.sh", ""));
    shop.ok("import --remove-files");
    shop.commit("Move over").ok(CHECK).says("imported: 1 plan");
}
