//! Renders the result of the pull-request check as Markdown, or as GitHub Actions annotations.

use super::report::CheckReport;
use crate::base::report::{Text, Tone};
use crate::model::record::{ReviewFlag, Verdict, cell, code, flag_item};
use crate::model::ruling::Problem;
use crate::workflow::assess::settled::CriterionResult;

pub fn markdown(report: &CheckReport, out: &mut Text) {
    let mut blocks = vec![format!("## git cadence: {}", report.verdict.with_count(report.flags.len()))];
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
                    .chain(
                        result
                            .per_ac
                            .iter()
                            .map(|criterion| criterion_row(criterion, result.is_flagged(criterion.id))),
                    )
                    .collect::<Vec<_>>()
                    .join("\n"),
            );
        }
        blocks.extend(problems(&result.problems));
        blocks.extend(flags(&result.flags));
        blocks.extend(bullets(
            result.remarks().into_iter().chain(result.tree_remark().map(str::to_owned)).collect(),
        ));
    }
    blocks.push("### The change as a whole".into());
    blocks.extend(problems(&report.problems));
    blocks.extend(flags(report.own_flags()));
    blocks.extend(bullets(report.remarks().chain(report.notes().cloned()).collect()));
    blocks.pop_if(|last| last.starts_with("### The change"));
    out.line(blocks.join("\n\n"));
}

fn flags(flags: &[ReviewFlag]) -> Option<String> {
    (!flags.is_empty()).then(|| {
        format!("**To review:**\n\n{}", Vec::from_iter(flags.iter().map(flag_item)).join("\n").trim_end())
    })
}

fn criterion_row(criterion: &CriterionResult, is_flagged: bool) -> String {
    let evidence = criterion.recorded_evidence.map(|level| format!(", {level}")).unwrap_or_default();
    let now = match criterion {
        CriterionResult { drift: true, .. } => "**drifted**",
        CriterionResult { indeterminate: true, .. } => "not checked",
        CriterionResult { currently_covered: true, .. } if is_flagged => "**to review**",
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
    let verdict = Verdict::of(!criterion.recorded_pass, is_flagged).as_str().to_uppercase();
    format!(
        "| {} {} | {verdict}{evidence} | {now} | {baseline} | {} |",
        criterion.id,
        cell(&criterion.name),
        tests.join("<br>")
    )
}

pub fn github(report: &CheckReport, out: &mut Text) {
    let mut annotate = |level: &str,
                        title: &str,
                        (file, line): (Option<&String>, Option<usize>),
                        message: &str| {
        let file = file.map(|file| ("file", format!("{}{file}", report.prefix)));
        let properties = file
            .into_iter()
            .chain(line.map(|line| ("line", line.to_string())))
            .chain([("title", title.to_owned())]);
        let properties: Vec<_> =
            properties.map(|(name, value)| format!("{name}={}", escape_property(&value))).collect();
        out.toned(Tone::Annotation, format!("::{level} {}::{}", properties.join(","), escape_data(message)));
    };
    let below =
        |detail: &Option<String>| detail.as_ref().map(|detail| format!("\n{detail}")).unwrap_or_default();
    let of_slices = report.results.iter().map(|result| {
        let headline = result.problems.is_empty().then(|| result.headline());
        (result.name(), &result.problems, &result.flags[..], result.remarks(), Vec::from_iter(headline))
    });
    let verdict = format!("The verdict is {}.", report.verdict.with_count(report.flags.len()));
    let notices = report.remarks().chain(report.notes().cloned()).chain([verdict]).collect();
    let of_the_change = ("git cadence".to_owned(), &report.problems, report.own_flags(), Vec::new(), notices);
    for (title, problems, flags, warnings, notices) in of_slices.chain([of_the_change]) {
        for problem in problems {
            let message = format!("{}\nFix: {}{}", problem.message, problem.remedy, below(&problem.detail));
            annotate("error", &title, (problem.file.as_ref(), problem.line), &message);
        }
        for flag in flags {
            annotate(
                "warning",
                &title,
                (flag.file.as_ref(), flag.line),
                &format!("{flag}{}", below(&flag.detail)),
            );
        }
        for warning in warnings {
            annotate("warning", &title, (None, None), &warning);
        }
        for notice in notices {
            annotate("notice", &title, (None, None), &notice);
        }
    }
}

/// Escapes the text of a workflow command, which would otherwise end at the first line break.
fn escape_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
