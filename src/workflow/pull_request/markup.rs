//! The check's result for a pull request: Markdown, or GitHub Actions annotations.

use super::report::CheckReport;
use crate::base::report::{Text, Tone};
use crate::model::record::{cell, code};
use crate::model::ruling::Problem;
use crate::workflow::assess::settled::CriterionResult;

pub fn markdown(report: &CheckReport, out: &mut Text) {
    let mut blocks = vec![format!("## git cadence: {}", if report.ok { "passed" } else { "failed" })];
    let bullets = |items: Vec<String>| {
        (!items.is_empty())
            .then(|| items.iter().map(|item| format!("- {}", cell(item))).collect::<Vec<_>>().join("\n"))
    };
    let problems = |problems: &[Problem]| {
        let told = problems.iter().flat_map(|problem| {
            let sentence =
                format!("**Problem:** {}. Fix: {}.", cell(&problem.message), cell(&problem.remedy));
            std::iter::once(sentence).chain(problem.detail.iter().map(|detail| code("text", detail)))
        });
        told.collect::<Vec<_>>()
    };
    for result in &report.results {
        blocks.push(format!("### {}", cell(&result.headline())));
        if !result.per_ac.is_empty() {
            let head = ["| Criterion | Recorded | Now | On the base | Proved by |", "|---|---|---|---|---|"]
                .map(str::to_owned);
            blocks.push(head.into_iter().chain(result.per_ac.iter().map(row)).collect::<Vec<_>>().join("\n"));
        }
        blocks.extend(problems(&result.problems));
        blocks.extend(bullets(
            result.remarks().into_iter().chain(result.tree_remark().map(str::to_owned)).collect(),
        ));
    }
    blocks.push("### The change as a whole".into());
    blocks.extend(problems(&report.problems));
    blocks.extend(bullets(
        report.remarks().chain(report.config_changes.iter().chain(&report.notices).cloned()).collect(),
    ));
    blocks.pop_if(|last| last.starts_with("### The change"));
    out.line(blocks.join("\n\n"));
}

fn row(criterion: &CriterionResult) -> String {
    let evidence = criterion.recorded_evidence.map(|level| format!(", {level}")).unwrap_or_default();
    let now = match criterion {
        CriterionResult { drift: true, .. } => "**drifted**",
        CriterionResult { indeterminate: true, .. } => "not checked",
        CriterionResult { currently_covered: true, .. } => "holds",
        _ => "no test",
    };
    let source = if criterion.baseline_run_again { "" } else { " (recorded)" };
    let baseline = criterion
        .baseline
        .as_ref()
        .map(|baseline| format!("{}{source}", baseline.finding))
        .unwrap_or_default();
    let tests: Vec<_> = criterion.proved_by.iter().map(|test| cell(test)).collect();
    let verdict = if criterion.recorded_pass { "PASS" } else { "FAIL" };
    format!(
        "| {} {} | {verdict}{evidence} | {now} | {baseline} | {} |",
        criterion.id,
        cell(&criterion.name),
        tests.join("<br>")
    )
}

pub fn github(report: &CheckReport, out: &mut Text) {
    let error = |out: &mut Text, title: &str, problem: &Problem| {
        let place = problem
            .file
            .iter()
            .map(|file| ("file", format!("{}{file}", report.prefix)))
            .chain(problem.line.map(|line| ("line", line.to_string())));
        let properties: Vec<_> = place
            .chain([("title", title.to_owned())])
            .map(|(name, value)| format!("{name}={}", property(&value)))
            .collect();
        let detail = problem.detail.as_ref().map(|detail| format!("\n{detail}")).unwrap_or_default();
        out.toned(
            Tone::Annotation,
            format!(
                "::error {}::{}",
                properties.join(","),
                data(&format!("{}\nFix: {}{detail}", problem.message, problem.remedy))
            ),
        );
    };
    let say = |out: &mut Text, level: &str, title: &str, message: &str| {
        out.toned(Tone::Annotation, format!("::{level} title={}::{}", property(title), data(message)))
    };
    for result in &report.results {
        let name = result.name();
        result.problems.iter().for_each(|problem| error(out, &name, problem));
        result.remarks().iter().for_each(|remark| say(out, "warning", &name, remark));
        if result.problems.is_empty() {
            say(out, "notice", &name, &result.headline());
        }
    }
    report.problems.iter().for_each(|problem| error(out, "git cadence", problem));
    report.config_changes.iter().for_each(|change| say(out, "warning", "git cadence", change));
    report
        .remarks()
        .chain(report.notices.iter().cloned())
        .for_each(|notice| say(out, "notice", "git cadence", &notice));
}

/// A workflow command ends at the line's end, so no text may hold one.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
