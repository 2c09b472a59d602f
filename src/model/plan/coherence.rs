//! Checks a plan against the "DO NOT edit" rules in PROJECT.md.

use globset::GlobBuilder;

use super::lists::{looks_like_path, path};
use super::markdown::{self, MarkdownLine};
use super::syntax::{code_span, is_list_item, without_markers};
use super::{Plan, PlanFinding, PlanFindings};

const VERBS: [&str; 4] = ["edit", "change", "modify", "touch"];

/// An error for each task file that a "DO NOT edit" sentence of PROJECT.md names.
pub fn coherence(plan: &Plan, project_md: &str) -> Vec<PlanFinding> {
    // Markdown errors in PROJECT.md are not findings about the plan, so they are dropped.
    let mut lines = markdown::lines(&markdown::source(project_md), &mut PlanFindings::default());
    lines.retain(MarkdownLine::is_content);
    let rules = prohibitions(&lines);
    let mut findings = PlanFindings::default();
    for task in &plan.tasks {
        for file in &task.files {
            if let Some((line, rule)) = rules.iter().find(|(_, rule)| covers(rule, file)) {
                let message = format!(
                    "PROJECT_FORBIDDEN: {} lists `{file}`, but PROJECT.md line {line} forbids changing `{rule}`: \
                     take it out of the task, or lift the rule there",
                    task.id
                );
                findings.error(task.line, message);
            }
        }
    }
    findings.0
}

fn covers(rule: &str, file: &str) -> bool {
    // A rule that is no valid glob can still match as a plain path.
    let glob = || GlobBuilder::new(rule).literal_separator(true).build();
    rule == file
        || rule.ends_with('/') && file.starts_with(rule)
        || rule.contains('*') && glob().is_ok_and(|glob| glob.compile_matcher().is_match(file))
}

/// Each forbidden path, with its line.
fn prohibitions(lines: &[MarkdownLine]) -> Vec<(usize, String)> {
    let mut rules = Vec::new();
    let mut in_list = false;
    for paragraph in lines.chunk_by(|_, next| !next.starts_block) {
        let [first, ..] = paragraph else { continue };
        let text = paragraph.iter().map(|line| without_markers(&line.text)).collect::<Vec<_>>().join(" ");
        let mut targets = prohibited_texts(&text);
        in_list &= is_list_item(&first.text);
        let introduces_list = targets.last().is_some_and(|target| target.is_empty());
        if in_list {
            targets.push(text.as_str());
        }
        in_list |= introduces_list;
        for typed in targets.into_iter().flat_map(paths) {
            let line = paragraph.iter().find(|line| line.text.contains(typed)).unwrap_or(first);
            rules.push((line.number, path(typed)));
        }
    }
    rules
}

/// The text after each "do not" and its verbs.
fn prohibited_texts(text: &str) -> Vec<&str> {
    let lower = text.to_ascii_lowercase();
    let found = lower.match_indices("do not").filter_map(|(at, words)| {
        let (mut rest, mut target) = (&text[at + words.len()..], None);
        loop {
            let words = rest.trim_start_matches([' ', '*', '_', ',']);
            let (word, after) =
                words.split_at(words.find(|c: char| !c.is_alphabetic()).unwrap_or(words.len()));
            if VERBS.iter().any(|verb| word.eq_ignore_ascii_case(verb)) && !after.starts_with(['.', '/']) {
                target = Some(after.trim_start_matches(['*', '_', ':']).trim_start());
            } else if word != "or" {
                return target;
            }
            rest = after;
        }
    });
    found.collect()
}

/// The paths that `text` starts with, up to the first word of prose.
fn paths(mut text: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    loop {
        text = text.trim_start_matches([' ', ',']);
        if let Some((span, rest)) = code_span(text) {
            paths.push(span);
            text = rest;
            continue;
        }
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let name = word.strip_suffix("**").filter(|name| !name.ends_with('/')).unwrap_or(word);
        let name = name.trim_end_matches(['.', ',', ';', '!', '`']);
        let last = rest.is_empty() || word.ends_with(['.', ';', '!', '`']);
        let is_path = looks_like_path(name) || last && !name.is_empty();
        if is_path {
            paths.push(name);
        }
        if last || !(is_path || ["and", "or", "nor"].contains(&word)) {
            return paths;
        }
        text = rest;
    }
}
