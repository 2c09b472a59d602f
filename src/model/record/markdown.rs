//! Renders a record as Markdown for a pull request. Text from users is escaped, so that it cannot act as
//! markup.

use super::summary::{Summary, SummaryGateStatus};
use super::{CriterionProof, Proof, RecordOutcome, ReviewFlag, ReviewFlagKind, Verdict};
use crate::model::flow::step_attempts;
use crate::model::state::LoopEvent;

/// Text on one line, with everything escaped that Markdown or HTML could act on.
pub fn cell(text: &str) -> String {
    let mut escaped = String::new();
    let chars: Vec<char> = crate::base::report::one_line(text).chars().collect();
    for (at, &c) in chars.iter().enumerate() {
        let letter = |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // An underscore inside a word is not markup, and test names are full of them.
            '_' if letter(at.checked_sub(1)) && letter(Some(at + 1)) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A fenced block that its content cannot close.
pub fn code(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// A flag as an item of a list, with its lines of code below it.
pub fn flag_item(flag: &ReviewFlag) -> String {
    let detail = flag.detail.as_ref().map(|detail| format!("\n\n{}\n", code("diff", detail)));
    format!("- {}{}", cell(&flag.message), detail.unwrap_or_default())
}

pub fn render(summary: &Summary, proof: Option<&Proof>, plan: Option<&str>) -> String {
    let title = plan
        .map(|plan| format!(": {}", cell(&crate::model::plan::read(plan).plan.title)))
        .unwrap_or_default();
    let mut blocks = vec![format!("# {}{title}", cell(&summary.draft_id)), heading(summary, proof)];
    let mut section = |name: &str, lines: Vec<String>| {
        if !lines.is_empty() {
            blocks.push(format!("## {name}\n\n{}", lines.join("\n")));
        }
    };
    let bullets =
        |items: &mut dyn Iterator<Item = String>| items.map(|item| format!("- {}", cell(&item))).collect();
    let noted = |head: String, note: Option<&str>| {
        note.filter(|note| !note.is_empty()).map_or(head.clone(), |note| format!("{head}: {note}"))
    };

    section("Acceptance criteria", criteria(summary, proof));
    section(
        "Tasks",
        bullets(
            &mut summary
                .task_results
                .iter()
                .map(|task| noted(format!("{} {}", task.id, task.status), Some(&task.notes))),
        ),
    );
    let verdicts = summary.deep_verify.iter().flatten().map(|(id, each)| {
        let by = each.model.as_ref().unwrap_or(&each.provider);
        noted(format!("{id} {} by {by}", if each.pass { "passed" } else { "failed" }), Some(&each.reason))
    });
    section("Deep verification", bullets(&mut verdicts.into_iter()));
    let reviewed = summary
        .code_review
        .iter()
        .flatten()
        .flat_map(|(file, found)| found.iter().map(move |each| (file.as_str(), each)));
    let audited = summary.security_audit.iter().flatten().map(|each| ("security audit", each));
    section(
        "Findings",
        bullets(
            &mut reviewed
                .chain(audited)
                .map(|(place, each)| format!("{place} ({}): {}", each.severity, each.message)),
        ),
    );

    if let Some(proof) = proof {
        section(
            "Gates",
            bullets(&mut proof.shown_gates().map(|ruling| {
                noted(format!("{} {}", ruling.gate, ruling.status.words()), Some(&ruling.detail()))
            })),
        );
        if let Some(flow) = &proof.opening.flow {
            let mut taken = step_attempts(&proof.steps)
                .map(|(step, attempt)| format!("{} {attempt} ({})", step.at, step.by));
            section(&format!("Flow {}", flow.name), bullets(&mut taken));
        }
        section("Bypasses", bullets(&mut proof.bypasses.iter().map(ToString::to_string)));
        let mut exchanges = proof.steps.iter().filter_map(|step| match &step.event {
            LoopEvent::Asked { question } => Some(format!("{} asked: {question}", step.by)),
            LoopEvent::Answered { answer } => Some(format!("{} answered: {answer}", step.by)),
            _ => None,
        });
        section("Questions", bullets(&mut exchanges));
        let notes = proof.traces.iter().filter(|trace| trace.is_note);
        let flags = proof.flags.iter().filter(|flag| flag.kind != ReviewFlagKind::Bypass);
        section("For the reviewer", flags.chain(notes).map(flag_item).collect());
        let amendments = proof
            .amendments
            .iter()
            .map(|each| format!("{}\n\n{}\n", cell(&each.to_string()), code("diff", &each.diff)));
        section("Amendments", amendments.collect());
    } else {
        let gates = summary.gates.iter().flatten().map(|gate| {
            let why =
                if gate.status == SummaryGateStatus::Refused { &gate.reason } else { &gate.skip_reason };
            noted(format!("{} {}", gate.gate, gate.status), why.as_deref())
        });
        section("Gates", bullets(&mut gates.into_iter()));
        section("Bypasses", bullets(&mut summary.bypasses().iter().map(ToString::to_string)));
    }
    section(
        "Decisions",
        bullets(
            &mut summary.decisions.iter().map(|each| noted(each.title.clone(), each.rationale.as_deref())),
        ),
    );
    section("Deferred", bullets(&mut summary.deferred.iter().map(|each| each.title.clone())));
    blocks.join("\n\n").trim_end().to_owned() + "\n"
}

fn heading(summary: &Summary, proof: Option<&Proof>) -> String {
    let verb = match proof.map(|proof| proof.outcome) {
        Some(RecordOutcome::Abandoned) => "Abandoned",
        _ if summary.is_settled() => "Settled",
        _ => "Refused",
    };
    let by = proof.map(|proof| format!(" by {}", proof.by)).unwrap_or_default();
    let mut sentences = vec![format!("{verb} at {}{by}.", summary.completed_at)];
    sentences.extend(
        proof.and_then(|proof| Some(format!("Verdict: {}.", proof.verdict?.with_count(proof.flags.len())))),
    );
    sentences.extend(summary.assurance_level(proof).map(|level| format!("Evidence: {}.", level.meaning())));
    if let Some(proof) = proof {
        sentences.extend(
            proof
                .approval
                .iter()
                .map(|each| format!("Approved by {} ({}).", each.approver.description(), each.by)),
        );
        sentences
            .extend(proof.supersedes.map(|record| format!("It replaces the record {}.", record.short())));
        sentences.extend(proof.work.as_ref().map(|work| format!("Base: {}.", work.base)));
        if proof.suite.as_ref().is_some_and(|suite| suite.runners.is_empty()) {
            sentences.push("Only the suite's exit code is known, and not each test's result.".into());
        }
        sentences.extend(proof.reason.as_ref().map(|reason| format!("Reason: {reason}")));
    }
    cell(&sentences.join(" "))
}

fn criteria(summary: &Summary, proof: Option<&Proof>) -> Vec<String> {
    if summary.ac_results.is_empty() {
        return Vec::new();
    }
    let rows = summary.ac_results.iter().map(|result| {
        let proved = proof.and_then(|proof| proof.criterion(result.id.parse().ok()?));
        let name = format!("{} {}", result.id, proved.map_or("", |proved| &proved.name));
        let note = result.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
        let mut flags = proof.iter().flat_map(|proof| &proof.flags);
        let is_flagged =
            flags.any(|flag| flag.criterion.is_some() && flag.criterion == result.id.parse().ok());
        let verdict = format!("{}{note}", Verdict::of(!result.pass, is_flagged).as_str().to_uppercase());
        let evidence = result.evidence.map(|level| level.to_string()).unwrap_or_default();
        let baseline = proved.and_then(|proved| proved.baseline.as_ref()).map(ToString::to_string);
        let wrong_answer = proved.and_then(|proved| proved.wrong_answer.as_ref()).map(ToString::to_string);
        let baseline = Vec::from_iter(baseline.into_iter().chain(wrong_answer)).join("; ");
        let tests = proved.map(proved_by).unwrap_or_default();
        format!("| {} | {} | {evidence} | {} | {tests} |", cell(&name), cell(&verdict), cell(&baseline))
    });
    let head = ["| Criterion | Verdict | Evidence | On the base | Proved by |", "|---|---|---|---|---|"];
    head.map(str::to_owned).into_iter().chain(rows).collect()
}

fn proved_by(criterion: &CriterionProof) -> String {
    let tests = criterion.tests.iter().map(ToString::to_string);
    let check = criterion.check.iter().map(|check| format!("check: {} ({})", check.command, check.ending));
    tests.chain(check).map(|line| cell(&line)).collect::<Vec<_>>().join("<br>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_break_out_of_a_cell_or_a_fence() {
        assert_eq!(cell("a|b\n<i>[x](y) test_one _z_"), r"a\|b &lt;i&gt;\[x\](y) test_one \_z\_");
        assert_eq!(code("diff", "+```\n"), "````diff\n+```\n````");
    }
}
