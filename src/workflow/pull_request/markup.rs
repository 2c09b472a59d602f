//! Renders the result of the pull-request check as Markdown, or as GitHub Actions annotations.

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
        let blocks = problems.iter().flat_map(|problem| {
            let sentence =
                format!("**Problem:** {}. Fix: {}.", cell(&problem.message), cell(&problem.remedy));
            std::iter::once(sentence).chain(problem.detail.iter().map(|detail| code("text", detail)))
        });
        blocks.collect::<Vec<_>>()
    };
    for result in &report.results {
        blocks.push(format!("### {}", cell(&result.headline())));
        if !result.per_ac.is_empty() {
            let head = ["| Criterion | Recorded | Now | On the base | Proved by |", "|---|---|---|---|---|"]
                .map(str::to_owned);
            blocks.push(
                head.into_iter()
                    .chain(result.per_ac.iter().map(criterion_row))
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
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

fn criterion_row(criterion: &CriterionResult) -> String {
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
        let location = problem
            .file
            .iter()
            .map(|file| ("file", format!("{}{file}", report.prefix)))
            .chain(problem.line.map(|line| ("line", line.to_string())));
        let properties: Vec<_> = location
            .chain([("title", title.to_owned())])
            .map(|(name, value)| format!("{name}={}", escape_property(&value)))
            .collect();
        let detail = problem.detail.as_ref().map(|detail| format!("\n{detail}")).unwrap_or_default();
        out.toned(
            Tone::Annotation,
            format!(
                "::error {}::{}",
                properties.join(","),
                escape_data(&format!("{}\nFix: {}{detail}", problem.message, problem.remedy))
            ),
        );
    };
    let annotate = |out: &mut Text, level: &str, title: &str, message: &str| {
        out.toned(
            Tone::Annotation,
            format!("::{level} title={}::{}", escape_property(title), escape_data(message)),
        )
    };
    for result in &report.results {
        let name = result.name();
        for problem in &result.problems {
            error(out, &name, problem);
        }
        for remark in result.remarks() {
            annotate(out, "warning", &name, &remark);
        }
        if result.problems.is_empty() {
            annotate(out, "notice", &name, &result.headline());
        }
    }
    for problem in &report.problems {
        error(out, "git cadence", problem);
    }
    for change in &report.config_changes {
        annotate(out, "warning", "git cadence", change);
    }
    for notice in report.remarks().chain(report.notices.iter().cloned()) {
        annotate(out, "notice", "git cadence", &notice);
    }
}

/// Escapes the text of a workflow command, which would otherwise end at the first line break.
fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
