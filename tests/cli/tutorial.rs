//! The tutorial's commands run as they are written, and print what the tutorial and the README show.
//!
//! An `sh` block of the tutorial must succeed. A `console` block holds one command after `$ `, and then all that it
//! prints, apart from its progress. With `INSTA_UPDATE=always`, outputs that differ are written into the pages.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use crate::support::*;

/// A fenced block of a page. `place` is where its text lies in the page, without the fences.
struct FencedBlock {
    language: String,
    text: String,
    place: Range<usize>,
}

struct ManualPage {
    path: PathBuf,
    text: String,
}

impl ManualPage {
    fn read(name: &str) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    fn blocks(&self) -> Vec<FencedBlock> {
        let mut blocks = Vec::new();
        for (event, whole) in Parser::new(&self.text).into_offset_iter() {
            if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event {
                let fenced = &self.text[whole.clone()];
                let place =
                    whole.start + fenced.find('\n').unwrap() + 1..whole.start + fenced.rfind("```").unwrap();
                blocks.push(FencedBlock {
                    language: language.to_string(),
                    text: self.text[place.clone()].into(),
                    place,
                });
            }
        }
        blocks
    }

    /// Requires that the page's `console` blocks are these sessions, in this order.
    fn shows(mut self, sessions: &[String]) {
        let mut blocks = self.blocks();
        blocks.retain(|block| block.language == "console");
        assert_eq!(blocks.len(), sessions.len(), "{}", self.path.display());
        let is_update = std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always");
        // Going backwards keeps the places of the remaining blocks valid.
        for (block, session) in blocks.into_iter().zip(sessions).rev() {
            if without_ids(&block.text) != without_ids(session) {
                assert!(
                    is_update,
                    "{} shows:\n{}\nThe real output is:\n{session}\nINSTA_UPDATE=always writes that into the page.",
                    self.path.display(),
                    block.text
                );
                self.text.replace_range(block.place, session);
                fs::write(&self.path, &self.text).unwrap();
            }
        }
    }
}

/// The ids of commits and records depend on the time, so they differ in every run.
fn without_ids(text: &str) -> String {
    Regex::new(r"\b[0-9a-f]{12}\b").unwrap().replace_all(text, "<id>").into_owned()
}

/// Runs the tutorial as a reader would, and returns each `console` block's exit code and real text.
fn follow(tutorial: &ManualPage) -> Vec<(i32, String)> {
    let home = Sandbox::new().at("..");
    let (mut here, mut sessions) = (home.clone(), Vec::new());
    let progress = Regex::new(r"(?m)^\[\d+/\d+\] .*\n").unwrap();
    for FencedBlock { language, text, .. } in tutorial.blocks() {
        match language.as_str() {
            "sh" => {
                // The next block starts in the folder in which this one ends.
                let printed = here.sh(&format!("set -e\n{text}echo\npwd")).stdout;
                here = home.at(printed.lines().last().unwrap());
            }
            "console" => {
                let command = text.lines().next().unwrap().strip_prefix("$ ").unwrap();
                let script = format!("{command} 2>&1");
                let ran = here.run("sh", &format!("-c {}", shlex::try_quote(&script).unwrap()));
                let shown = progress.replace_all(&ran.stdout, "");
                sessions.push((ran.code.unwrap(), format!("$ {command}\n{shown}")));
            }
            other => panic!("the tutorial has a `{other}` block, which this test does not run"),
        }
    }
    sessions
}

#[test]
#[ignore = "needs python3"]
fn the_tutorial_runs_and_prints_what_it_and_the_readme_show() {
    let tutorial = ManualPage::read("docs/tutorial.md");
    let (codes, sessions): (Vec<_>, Vec<_>) = follow(&tutorial).into_iter().unzip();

    // The prose relies on these outcomes, so an update may not change them: the hollow test, the lazy test and the
    // broken promise fail, and everything else succeeds.
    assert_eq!(codes, [1, 0, 0, 0, 1, 0, 0, 1], "{}", sessions.join("\n"));
    tutorial.shows(&sessions);
    ManualPage::read("README.md").shows(&sessions[..1]);
}

#[test]
fn the_readme_shows_the_change_that_the_tutorial_proves_first() {
    let steps = ManualPage::read("docs/tutorial.md").blocks();
    let (before, after) = (&steps[0].text, &steps[1].text);
    let diff =
        ManualPage::read("README.md").blocks().into_iter().find(|block| block.language == "diff").unwrap();
    for line in diff.text.lines().filter(|line| !line.is_empty()) {
        let (sign, code) = line.split_at(1);
        let is_in = |step: &str| step.lines().any(|line| line == code);
        assert_eq!((is_in(before), is_in(after)), (sign != "+", sign != "-"), "{line}");
    }
}
