//! The words and commands that people read: which are taught, and that each can be looked up.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::*;

/// Returns the path and the text of each file under a folder of this repository, apart from files of unit tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap() {
        let entry = entry.unwrap();
        let path = format!("{folder}/{}", entry.file_name().display());
        if ["/tests", "/tests.rs", "/__pycache__"].iter().any(|end| path.ends_with(end)) {
            continue;
        }
        if entry.path().is_dir() {
            found.extend(sources(&path));
        } else {
            found.push((path, fs::read_to_string(entry.path()).unwrap()));
        }
    }
    found
}

/// Returns the string literals of Rust code. One that names the next command comes with the program's name, and one that
/// is only for JSON is left out.
fn literals(code: &str) -> Vec<String> {
    thread_local! {
        static TOKEN: Regex =
            Regex::new(r##"(?s)//[^\n]*|r#".*?"#|\br"[^"]*"|'(?:\\.|[^\\'])'|(\.next\((?:format!\()?|Suggestion::new\()?"((?:\\.|[^"\\])*)""##).unwrap();
    }
    let mut parts = code.split("mod tests {").next().unwrap().split(".released_as(");
    let first = parts.next().unwrap();
    let code = [first.to_owned(), parts.map(|part| part.split_once(')').unwrap().1).collect()].concat();
    let literal = |token: regex::Captures| {
        Some(format!("{}{}", token.get(1).map_or("", |_| "git cadence "), token.get(2)?.as_str()))
    };
    TOKEN.with(|token| token.captures_iter(&code).filter_map(literal).collect())
}

/// Returns each text that the program can show or install, with its place.
fn texts() -> Vec<(String, String)> {
    // The first lists the older spellings, and the second lets an agent run them.
    let exempt = ["src/frontend/cli/spellings.rs", "src/agents/hosts/claude_permissions.rs"];
    let mut texts = Vec::new();
    for (path, text) in [sources("src"), sources("hooks")].concat() {
        if !path.ends_with(".rs") {
            texts.push((path, text));
        } else if !exempt.contains(&path.as_str()) {
            texts.extend(literals(&text).into_iter().map(|literal| (path.clone(), literal)));
        }
    }
    let reference = Sandbox::new().ok("man --markdown").stdout;
    let help = reference.split("\n## ").filter(|section| !section.starts_with("Older spellings"));
    texts.extend(help.map(|section| ("the help".to_owned(), section.to_owned())));
    texts
}

/// Returns the lines of the texts that match, each with its place.
fn matching(texts: &[(String, String)], is_wrong: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let lines = texts.iter().flat_map(|(place, text)| text.lines().map(move |line| (place, line)));
    lines
        .filter(|(place, line)| is_wrong(place, line))
        .map(|(place, line)| format!("{place}: {line}"))
        .collect()
}

/// Returns the rows of the reference's table of older spellings, each as the older and the taught one.
fn older_spellings() -> Vec<(String, String)> {
    let reference = Sandbox::new().ok("man --markdown").stdout;
    let section = reference.split("\n## ").find(|section| section.starts_with("Older spellings")).unwrap();
    let row = Regex::new(r"(?m)^\| `([^`]+)` \| `([^`]+)` \|").unwrap();
    row.captures_iter(section).map(|cells| (cells[1].to_owned(), cells[2].to_owned())).collect()
}

#[test]
fn the_short_help_teaches_fifteen_commands_in_the_order_of_use() {
    let nowhere = Sandbox::new();
    let help = nowhere.ok("-h").stdout;
    let row = Regex::new(r"(?m)^  ([a-z]+(?: [a-z]+)?)  +[A-Z]").unwrap();
    let taught = Vec::from_iter(row.captures_iter(&help).map(|row| row[1].to_owned()));
    assert_eq!(
        taught.join(", "),
        "demo, prove, init, host install, draft new, draft approve, status, done, settle, sync, log, show, board, explain, doctor"
    );
    for command in taught {
        nowhere.ok(&format!("{command} -h")).says(&format!("Usage: git cadence {command}"));
    }
    nowhere.ok("settle --help").says("--allow <GATE").omits("--allow-").omits("--auto").omits("Commands:");
}

#[test]
fn no_text_uses_an_older_spelling() {
    let (mut commands, mut flags) = (Vec::new(), Vec::new());
    for (older, _) in older_spellings() {
        match older.split(' ').find(|word| word.starts_with("--")) {
            // `draft new` and `spec new` have no `--allow`, so this flag is still their only spelling.
            Some("--allow-phase-collision") => {
                flags.push("(settle|settled with) --allow-phase-collision".to_owned())
            }
            Some("--profile") => flags.push("init --profile".to_owned()),
            Some(flag) => flags.push(flag.to_owned()),
            None => commands.push(older.trim_end_matches(" T1").to_owned()),
        }
    }
    assert!(commands.len() >= 7 && flags.len() >= 20);
    let (commands, flags) = (commands.join("|"), flags.join("|"));
    let run =
        Regex::new(&format!(r"(git cadence|cadence\}}\}}) ({commands})\b|\bcadence_({commands})\b")).unwrap();
    let quoted = Regex::new(&format!(r"`({commands})[` ]")).unwrap();
    let flag = Regex::new(&format!(r"({flags})\b")).unwrap();
    let is_wrong = |place: &str, line: &str| {
        // A flow's file has a key `next`. A flag that stands alone is data, such as the name that a record keeps.
        run.is_match(line)
            || quoted.is_match(line) && !place.starts_with("src/model/flow/")
            || flag.is_match(line) && line.contains(' ')
    };
    let code = r#"f("run `settle run`"); out.next("next"); g("use --allow-open-tasks"); h("--allow-open-tasks"); // `next`"#;
    assert_eq!(literals(code).iter().filter(|line| is_wrong("", line)).count(), 3);
    assert_eq!(matching(&texts(), is_wrong), [""; 0]);
}

#[test]
fn no_sentence_uses_a_private_word() {
    let private = Regex::new(
        r"(?i)(^|[ `(])(mend(s|ed)?|sitting|conduction|owe[sd]|(un)?wire[sd]?|at hand|converged|assurance|AC\(s\))([ ,.:;)]|$)",
    )
    .unwrap();
    // The glossary explains the names in JSON too.
    let is_wrong = |place: &str, line: &str| {
        line.contains(' ') && private.is_match(line) && !place.ends_with("glossary.txt")
    };
    assert!(is_wrong("", "the message gives the mend"));
    assert_eq!(matching(&texts(), is_wrong), [""; 0]);
}

#[test]
fn the_text_teaches_one_spelling_and_json_keeps_the_released_one() {
    let shop = Sandbox::shop();
    shop.approved();
    for line in ["status", "progress", "quickstart"] {
        shop.ok(line).says("Next: git cadence done T1\n");
    }
    let released = "cadence build task T1 --status=DONE";
    assert_eq!(shop.json("status")["next"]["command"], released);
    assert_eq!(shop.json("next")["legalMoves"][0]["command"], released);
    assert!(shop.json("context phase").to_string().contains(released));
    shop.ok("context phase").says("cadence done T1").omits("build task");
    shop.ok("recommend").says("cadence done T1");
    assert_eq!(shop.json("recommend")["advisory"]["primary"], released);
    assert_eq!(shop.json("start")["options"][0]["command"], "cadence tutorial");
    shop.ok("start").says("git cadence demo --interactive").says("Next: git cadence status");

    shop.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST);
    let older = shop.copy();
    shop.ok("done T1").says("Next: git cadence settle\n");
    shop.ok("settle").says("The verdict is pass.");
    older.ok("build task T1 --status=DONE");
    assert_eq!(older.json("progress")["command"], "cadence settle run --auto");
    older.ok("settle run --auto").says("The verdict is pass.");
}

#[test]
fn the_command_that_a_refused_task_offers_records_it() {
    let shop = Sandbox::shop();
    shop.set("boundaryEnforcement", "block").approved().write("stray.txt", "");
    let offered = "done T1 --allow boundary-scan";
    shop.exits(1, "done T1")
        .says("boundary-scan (only files that the plan declares may change)")
        .says(&format!("`git cadence {offered}`"));
    shop.ok(offered).says("Recorded T1");
}

#[test]
fn the_flag_that_a_refused_spec_offers_approves_it() {
    let shop = Sandbox::shop();
    shop.set("specReview.provider", "anthropic").ok("spec new 01-cap 01");
    shop.write(&PLAN.replace("DRAFT", "SPEC"), &plan("01-cap", "01-01", "`a`"));
    // With no key, the provider fails before it sends anything.
    shop.exits(1, "spec approve").says("ANTHROPIC_API_KEY").says("`--allow spec-review`");
    shop.ok("spec approve --allow spec-review").says("Approved the spec");
}

#[test]
fn no_hint_leads_to_a_man_page() {
    let nowhere = Sandbox::new();
    for line in ["-h", "help", "help --advanced"] {
        nowhere.run("git", &format!("cadence {line}")).exits(0).says("doctor").omits("--help");
    }
    for line in ["", "nonsense", "--nonsense", "draft nonsense"] {
        nowhere.run("git", &format!("cadence {line}")).exits(1).says("-h").omits("--help");
    }
    // The one mention is the help of `man --install`, which makes it work.
    let is_wrong = |_: &str, line: &str| line.contains("cadence --help") && !line.contains("`--install`");
    assert_eq!(matching(&texts(), is_wrong), [""; 0]);
}

/// The types whose values are printed as terms, each with the kind of term that `explain` calls them.
#[rustfmt::skip]
const EXPLAINED: &[(&str, &str)] = &[
    ("Verdict", "verdict"),
    ("GateStatus", "result of a gate"),
    ("SummaryGateStatus", "result of a gate"),
    ("ReviewFlagKind", "flag"),
    ("BaselineFinding", "result without the work"),
    ("PromiseProof", "result without the work"),
    ("WrongAnswerFinding", "result with wrong answers"),
    ("TestResult", "result of a test"),
    ("CheckState", "state of a check at approval"),
    ("PromiseStatus", "state of a promise"),
    ("FindingSeverity", "severity of a review's finding"),
    ("AnchorTier", "link from a finding to the plan"),
    ("Evidence", "level of evidence"),
    ("AssuranceLevel", "level of assurance, in JSON"),
    ("Tier", "tier"),
    ("Profile", "profile"),
    ("Provider", "provider"),
    ("LoopPosition", "position of the loop"),
    ("SliceStage", "stage of a slice"),
    ("SliceState", "stage of a slice"),
    ("RecordOutcome", "stage of a slice"),
    ("TaskStatus", "status of a task"),
    ("PlanStatus", "status in a plan's file"),
    ("StepOutcome", "result of a flow's step"),
    ("JobState", "state of a job or of its task"),
    ("TaskState", "state of a job or of its task"),
    ("AnomalyKind", "anomaly"),
    ("RecommendationStatus", "status of a recommendation"),
    ("Readiness", "readiness of a recommendation"),
    ("Decay", "decay of a recommendation"),
    ("BacklogColumn", "column of the backlog"),
    ("MilestoneStatus", "status of a milestone"),
    ("AssumptionStatus", "status of an assumption or a decision"),
    ("DecisionStatus", "status of an assumption or a decision"),
    ("AuditFlaw", "flaw in the ledgers"),
    ("HashVerdict", "result of `summary verify`"),
    ("RuleVerdict", "result of `trace check`"),
    ("CoverageBucket", "result for an imported criterion"),
    ("SignatureStatus", "state of a signature"),
    ("DoctorStatus", "result of `doctor`"),
    ("Gate", "gate"),
    ("ReviewKind", "gate"),
];

/// The types that need no entry: their values are typed by people and listed in the help or by `config explain`, or are
/// only in JSON, or are printed as ordinary words.
const NOT_TERMS: &str = "
    AcDiscipline AdviceKind AnchorKind AnomalySeverity Approver ArchiveReason ArrowKind BaseSource BaselineMode
    BoundaryMode BypassSeverity CapabilityClass Certainty CheckFormat CiProvider CollisionMode CommitCadence
    ConfigSide ContextScope CoverageMode CoverageScheme DependencyState EditAction EvidenceKind Execution
    ExistingFailures ExportFormat FeedbackOutcome FieldKey FlowFormat FlowOrigin FrictionKind GateMoment
    GraphFormat HandoffSource Hook HookEvent HookPresence HookStatus Isolation KnowledgeStatus LedgerKind
    LogFormat LogFormatChoice LogLevel LoopEnforcement MemberStage MemberState NeedKind NextStepKind OutputStyle
    PacketPart PeriodicOutcome PlanSeverity PlanTemplate Preset Priority ProofKind RecommendationSource
    RedundancyMode Relation ReportedStatus RequirementState ResumeMode ReworkCause SchemaKind SearchSource
    SectionKind SetupStage SpecFormat StepKind TaskClass TaskVerdict TokenOwner TranscriptRule Transport
    VerifyWhen WorkerOrigin";

/// Returns the values of each enum that the source declares with `choice!`.
fn choices() -> BTreeMap<String, Vec<String>> {
    let declaration = Regex::new(r"(?ms)^choice! \{\s*(?:///[^\n]*\s*)*(\w+) \{(.*?)^\}").unwrap();
    let value = Regex::new(r#"\w = "([^"]+)""#).unwrap();
    let mut found = BTreeMap::new();
    for (_, code) in sources("src") {
        for each in declaration.captures_iter(&code) {
            found.insert(
                each[1].to_owned(),
                value.captures_iter(&each[2]).map(|it| it[1].to_owned()).collect(),
            );
        }
    }
    found
}

#[test]
fn explain_knows_every_value_of_every_type_that_is_printed_as_a_term() {
    let (nowhere, mut choices) = (Sandbox::new().at(".."), choices());
    for (name, kind) in EXPLAINED {
        let values = choices.remove(*name).unwrap_or_default();
        assert!(values.len() > 1, "{name}");
        for value in values {
            nowhere.ok(&format!("explain {value}")).says(&format!("{value} ({kind}): "));
        }
    }
    choices.retain(|name, _| !NOT_TERMS.split_whitespace().any(|each| each == name));
    assert_eq!(choices, BTreeMap::new(), "add these to glossary.txt and EXPLAINED, or to NOT_TERMS");
}

#[test]
fn explain_takes_a_word_as_the_output_spells_it() {
    let nowhere = Sandbox::new().at("..");
    nowhere.ok("explain weakly proven").says("needs something new");
    nowhere.ok("explain Criteria").says("criterion (term)");
    nowhere.ok("explain promises").says("promise (term)");
    nowhere.ok("explain mixed").says("is no failure");
    nowhere.ok("explain skipped").says("(result of a gate)").says("(result of a test)");
    nowhere.exits(1, "explain draft-reed").says("did you mean `draft-read`");
    assert_eq!(nowhere.json("explain baseline")["concept"], "proof");
    Sandbox::shop().ok("explain settle").says("settle (term)").says("No slice is active.");

    // Each word of the glossary is under one of the topics that are listed.
    let topics = nowhere.ok("explain").stdout;
    let topics = topics.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let listed: String = topics
        .filter(|topic| !["words", "settle"].contains(topic))
        .map(|topic| nowhere.ok(&format!("explain {topic}")).stdout)
        .collect();
    let glossary = nowhere.ok("explain words").stdout;
    assert!(glossary.lines().count() > 300);
    for line in glossary.lines() {
        assert!(listed.contains(line), "{line}");
    }
}

#[test]
fn doctor_speaks_plainly_and_does_not_warn_about_the_default() {
    let shop = Sandbox::new();
    shop.write("package.json", r#"{"scripts": {"test": "true"}}"#).write("a.test.js", "");
    shop.ok("init --hooks").says("reviewer      none");
    shop.set("verification.testCommand", "true").commit("Open the shop");
    let mut said = shop.ok("doctor").says("note    Model review: no model is set up").says(" 0 warnings");
    assert_eq!(said.stdout.lines().filter(|line| line.contains("model")).count(), 1, "{}", said.stdout);
    for name in each(&shop.json("doctor")["checks"], "name") {
        said = said.omits(&format!("      {name}: "));
    }
    said.omits("conduction");
    shop.ok("doctor --report").omits("conduction");
    // Scripts see what they always saw.
    shop.finds("", "verification-readiness", "warning", "").finds(
        "",
        "conduction-reachability",
        "warning",
        "",
    );

    shop.set("verifier.provider", "anthropic")
        .ok("doctor")
        .says("warning Model review: ")
        .says("ANTHROPIC_API_KEY");
}
