//! `explain`: describes a topic or a word, or previews what a settle of the active slice would refuse.

use schemars::JsonSchema;
use serde::Serialize;

use super::glossary::{self, Term};
use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text};
use crate::workflow::Context;
use crate::workflow::settle::preview::{self, SettlePreview};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A topic such as loop or gates; any word of the output; or settle, for what the active slice still needs [default: list the topics]
    concept: Option<String>,
    /// The rest of a term that is typed without quotes
    #[arg(hide = true)]
    more: Vec<String>,
}

/// The names and the text of each concept. The first line of a text is its summary.
const CONCEPTS: [(&[&str], &str); 9] = [
    (&["loop"], include_str!("concepts/loop.md")),
    (&["gates", "gate"], include_str!("concepts/gates.md")),
    (&["tiers", "tier"], include_str!("concepts/tiers.md")),
    (&["profiles", "profile"], include_str!("concepts/profiles.md")),
    (&["config", "configuration"], include_str!("concepts/config.md")),
    (&["tokens", "token"], include_str!("concepts/tokens.md")),
    (&["proof", "baseline"], include_str!("concepts/proof.md")),
    (&["reviewers", "reviewer", "providers", "provider"], include_str!("concepts/reviewers.md")),
    (&["flows", "flow", "steps", "step"], include_str!("concepts/flows.md")),
];

/// The names and the summary of each topic that is only a list of the glossary's terms.
const LISTS: [(&[&str], &str); 9] = [
    (&["terms", "term"], "The words of this tool, such as slice, settle and promise."),
    (&["verdicts", "verdict"], "The one word in which every judgement of a change ends."),
    (&["flags"], "The things that a person should look at, although no gate refuses them."),
    (&["findings"], "What trying the tests, or a model's review, can find."),
    (&["levels", "level", "evidence", "assurance"], "How strong the evidence is, and how much is demanded."),
    (&["stages", "stage", "statuses", "status"], "Where a slice, a task, a step or a job stands."),
    (&["anomalies"], "The events that are logged when something goes around a gate."),
    (
        &["backlog", "readiness", "decay"],
        "The states of recommendations, milestones, assumptions and decisions.",
    ),
    (&["results"], "The results of `doctor`, and of the commands that check records and runs."),
];

/// The report of `explain` holds the text about one concept, or the list of concepts.
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    concept: Option<&'static str>,
    text: String,
    #[serde(flatten)]
    preview: Option<SettlePreview>,
}

const SETTLE: &str = "settle";
const WORDS: &str = "words";

pub fn run(cx: &Context, args: Args) -> Result<Explanation> {
    let Some(first) = args.concept else {
        return Ok(Explanation { concept: None, text: topics(), preview: None });
    };
    let typed = glossary::normalized(&[vec![first], args.more].concat().join(" "));
    let terms = glossary::terms();
    if typed == WORDS {
        let text = glossary::table(&Vec::from_iter(&terms));
        return Ok(Explanation { concept: Some(WORDS), text, preview: None });
    }
    let meanings = Vec::from_iter(terms.iter().filter(|term| term.is_called(&typed)));
    let definitions = Vec::from_iter(meanings.iter().map(|term| term.definition())).join("\n");
    if typed == SETTLE {
        let preview = preview::find(cx)?;
        let text = if preview.has_a_slice() {
            preview.text()
        } else {
            format!("{definitions}\n\n{}", preview.text())
        };
        return Ok(Explanation { concept: Some(SETTLE), text, preview: Some(preview) });
    }
    match CONCEPTS.iter().chain(&LISTS).find(|(names, _)| names.contains(&typed.as_str())) {
        Some((names, text)) => {
            let listed = glossary::table(&Vec::from_iter(terms.iter().filter(|term| term.topic == names[0])));
            let mut parts = vec![text.trim_end(), &definitions, &listed];
            parts.retain(|part| !part.is_empty());
            Ok(Explanation { concept: Some(names[0]), text: parts.join("\n\n"), preview: None })
        }
        None => {
            let term = meanings.first().ok_or_else(|| unknown(&typed, &terms))?;
            Ok(Explanation { concept: Some(term.name), text: definitions, preview: None })
        }
    }
}

fn topics() -> String {
    let summaries = CONCEPTS
        .iter()
        .chain(&LISTS)
        .map(|(names, text)| (names[0], text.lines().next().unwrap_or_default()));
    let others =
        [(WORDS, "The whole glossary."), (SETTLE, "What the active slice still needs before it can settle.")];
    let rows = summaries.chain(others).map(|(name, summary)| format!("  {name:<10} {summary}\n"));
    format!(
        "git cadence explain TOPIC\n\n{}\nAny word of the output works too, as in `git cadence explain draft-read`.",
        String::from_iter(rows)
    )
}

fn unknown(typed: &str, terms: &[Term]) -> Error {
    let topics = CONCEPTS.iter().chain(&LISTS).flat_map(|(names, _)| names.iter().copied());
    let advice = did_you_mean(typed, topics.chain([WORDS]).chain(terms.iter().map(|term| term.name)));
    Error::new(format!("there is no topic or word `{typed}`{advice}"))
        .hint("`git cadence explain` lists the topics, and `git cadence explain words` lists every word")
}

impl Report for Explanation {
    fn text(&self, out: &mut Text) {
        for line in self.text.lines() {
            out.line(line);
        }
    }
}
