//! One slice's page.

use maud::{Markup, html};

use super::decisions;
use super::layout::{badges, command_to_run, need_text, section, sentence, tag, timestamp, toned_tag};
use super::site::BoardSite;
use crate::base::error::Result;
use crate::base::ids::Slice;
use crate::base::report::{Tone, count, list};
use crate::model::record::{Amendment, ReviewFlag};
use crate::model::ruling::{GateStatus, Problem};
use crate::workflow::history::account::{AttemptAccount, CriterionAccount, GateRow};
use crate::workflow::history::slice_details::{QuestionDetails, SliceDetails, TaskDetails};
use crate::workflow::history::stage::{SliceHeadline, SliceStage};

pub fn page(site: &BoardSite, slice: &Slice) -> Result<Markup> {
    let details = site.details(slice)?;
    let (account, last) = (&details.account, details.account.attempt.as_ref());
    let flags = last.map_or(&[][..], |last| &last.flags);
    // An abandoned attempt has no flags, so nothing else would name its bypasses.
    let unflagged_bypasses = if flags.is_empty() { account.bypasses() } else { &[] };
    let notes = details.notices.iter().filter(|notice| flags.iter().all(|flag| flag.message != **notice));
    let refusals = last.iter().flat_map(|last| last.refusals());
    Ok(html! {
        (heading(&details))
        @if !details.needs.is_empty() {
            h2 { "Needs a person" }
            ul.rows.needs {
                @for need in &details.needs {
                    li { p.prose { (need_text(need)) } (command_to_run(&need.command, details.worktree.as_deref())) }
                }
            }
        }
        (section("Why it was refused", refusals.flat_map(|gate| gate.problems.iter().map(move |it| problem(gate, it)))))
        (section("Flags", flags.iter().map(flag)))
        (section("Bypasses", unflagged_bypasses.iter().map(sentence)))
        (section("Criteria", account.criteria.iter().map(|each| criterion(each, last))))
        (section("Tasks", details.tasks.iter().map(task)))
        (section("Questions", details.questions.iter().filter_map(answered)))
        (section("Flow", details.flow.iter().map(sentence)))
        (section("Gates", last.map(gates).unwrap_or_default()))
        (section("Findings", details.findings.iter().map(sentence)))
        (section("Notes for the reviewer", notes.map(sentence)))
        (section("Amendments", details.amendments.iter().map(amendment)))
        (section("Attempts", details.attempts.iter().rev().map(attempt)))
        (section("Recommendations", details.reasons.recommendations.iter().map(|each| site.recommendation_link(&each.id))))
        (section("Decisions", details.reasons.decisions.iter().map(decisions::link)))
        h2 { "Sources" }
        @if !details.files.is_empty() {
            details { summary { (count(details.files.len(), "changed file")) } pre { (details.files.join("\n")) } }
        }
        details {
            summary { @if details.stage == SliceStage::Spec { "The spec" } @else { "The plan" } }
            pre { (details.plan) }
        }
    })
}

fn heading(details: &SliceDetails) -> Markup {
    let account = &details.account;
    html! {
        p.faint.id {
            (account.slice)
            @if let Some(key) = &account.ticket { " · ticket " (key) }
            @if let Some(path) = &details.worktree { " · in the worktree " (path.display()) }
        }
        h1 { (account.title) " " (badges(details.headline)) }
        @if let Some(problem) = &details.problem { p.notice { (sentence(problem)) } }
        p.prose { (account.objective) }
        @match &account.attempt {
            Some(last) => p.faint {
                "Last attempt, " (timestamp(&last.at)) " · " (account.proof())
                @if let Some(words) = last.evidence_words() { " · " (sentence(words)) }
            },
            None => p.faint { "Nothing is proved until " code { "git cadence settle" } " has judged its plan." },
        }
    }
}

fn problem(gate: &GateRow, each: &Problem) -> Markup {
    html! {
        p.prose { (toned_tag(&gate.gate, "bad")) " " (sentence(&each.message)) }
        @if let Some(detail) = &each.detail { pre { (detail) } }
        p.prose { b { "Fix" } " " (sentence(&each.remedy)) }
    }
}

fn flag(each: &ReviewFlag) -> Markup {
    html! {
        p.prose { (toned_tag(&each.kind, "warn")) " " (sentence(&each.message)) }
        @if let Some(file) = &each.file { p.faint.id { (file) @if let Some(line) = each.line { ":" (line) } } }
        @if let Some(detail) = &each.detail { pre { (detail) } }
    }
}

fn criterion(each: &CriterionAccount, attempt: Option<&AttemptAccount>) -> Markup {
    let mut flag_kinds =
        Vec::from_iter(attempt.iter().flat_map(|it| it.flags_on(each)).map(|it| it.kind.to_string()));
    flag_kinds.sort();
    flag_kinds.dedup();
    let words = each.verdict_words();
    let is_unproven_pass = words == "pass" && each.tone() != Tone::Good;
    html! {
        h3 {
            @if is_unproven_pass { (toned_tag(words, "plain")) } @else { (tag(words)) }
            " " (each.id) " " (each.name)
            @for kind in flag_kinds { " " (toned_tag(kind, "warn")) }
        }
        div.pair {
            div { @for (word, clause) in each.clauses() { p.prose { b { (word) } " " (clause) } } }
            div {
                @for line in each.succession() { p.prose { (line) } }
                @for test in &each.tests {
                    p { @if each.retired.is_some() { "Its test was" } @else { (tag(test.result)) } " " code { (test.name) } " " span.faint {
                        (test.file.as_deref().unwrap_or_default()) @if let Some(line) = test.line { ":" (line) }
                        @if !test.counts && !test.by_name { " (it does not count)" }
                    } }
                }
                @if !each.assertions.is_empty() { pre aria-label="Assertions" { (each.assertions.join("\n")) } }
                @if let Some(check) = &each.check { p { "Check " code { (check.command) } " " (check.ending) } }
                @if let Some(evidence) = each.evidence { p { b { "Evidence" } " " (evidence) } }
                @if let Some(baseline) = &each.baseline { p { b { "On the base" } " " (sentence(baseline)) } }
                @if each.wrong_answer.is_some() {
                    p { b { "Wrong answers" } " " (sentence(&each.wrong_answer_lines().join("; "))) }
                }
                @if let Some(note) = each.note_words() { p.prose { b { "Note" } " " (note) } }
            }
        }
    }
}

fn task(each: &TaskDetails) -> Markup {
    html! {
        (tag(&each.status)) " " (each.id) " " (each.name) " " span.faint.id { (list(&each.files)) }
        @if !each.notes.is_empty() { p.prose.faint { (each.notes) } }
    }
}

/// The question that has no answer yet is among the needs.
fn answered(each: &QuestionDetails) -> Option<Markup> {
    let answer = each.answer.as_ref()?;
    Some(html! { p.prose { (each.question) } p.prose { b { "Answer" } " " (answer) } })
}

/// Gives a row to each gate that has something to say, and one to all that simply passed.
fn gates(attempt: &AttemptAccount) -> Vec<Markup> {
    let (passed, others): (Vec<_>, Vec<_>) =
        attempt.gates.iter().partition(|each| each.status == GateStatus::Passed && each.detail.is_empty());
    let row = |each: &GateRow| {
        html! { (tag(each.status.words())) " " (each.gate) " " span.faint { (sentence(&each.detail)) } }
    };
    let mut rows: Vec<_> = others.into_iter().map(row).collect();
    if !passed.is_empty() {
        rows.push(html! { (tag(GateStatus::Passed)) " " (list(passed.iter().map(|each| &each.gate))) });
    }
    rows
}

fn amendment(each: &Amendment) -> Markup {
    html! {
        p { (sentence(each)) }
        pre {
            @for line in each.diff.lines().skip(2) {
                @match line.chars().next() {
                    Some('+') => ins { (line) "\n" },
                    Some('-') => del { (line) "\n" },
                    _ => span { (line) "\n" },
                }
            }
        }
    }
}

fn attempt(each: &AttemptAccount) -> Markup {
    html! {
        (badges(SliceHeadline::of_attempt(each))) " " (timestamp(&each.at)) @if let Some(by) = &each.by { " by " (by) }
        span.faint.id.end { (each.record.short()) }
        @if let Some(reason) = &each.reason { p.prose { (reason) } }
        @for refusal in each.refusals() { p { (refusal.gate) ": " span.faint { (sentence(&refusal.detail)) } } }
    }
}
