//! `explain`: describes one concept, or previews what a settle of the active slice would refuse.

use schemars::JsonSchema;
use serde::Serialize;

use crate::base::choice::did_you_mean;
use crate::base::error::{Error, Result};
use crate::base::report::{Report, Text, list};
use crate::workflow::Context;
use crate::workflow::settle::preview::{self, SettlePreview};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// loop, gates, tiers, profiles, config, tokens, proof, reviewers or flows; or settle, for what the active slice still owes [default: list them]
    concept: Option<String>,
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

/// The report of `explain` holds the text about one concept, or the list of concepts.
#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    concept: Option<&'static str>,
    text: String,
    #[serde(flatten)]
    preview: Option<SettlePreview>,
}

const SETTLE: &str = "settle";

pub fn run(cx: &Context, args: Args) -> Result<Explanation> {
    let Some(typed) = args.concept.map(|typed| typed.trim().to_lowercase()) else {
        let rows = CONCEPTS
            .map(|(names, text)| format!("  {:<10} {}\n", names[0], text.lines().next().unwrap_or_default()));
        return Ok(Explanation {
            concept: None,
            text: format!(
                "git cadence explain CONCEPT\n\n{}  {SETTLE:<10} What the active slice still owes.",
                rows.concat()
            ),
            preview: None,
        });
    };
    if typed == SETTLE {
        let preview = preview::find(cx)?;
        return Ok(Explanation { concept: Some(SETTLE), text: preview.text(), preview: Some(preview) });
    }
    let Some((names, text)) = CONCEPTS.into_iter().find(|(names, _)| names.contains(&typed.as_str())) else {
        let advice = did_you_mean(
            &typed,
            CONCEPTS.iter().flat_map(|(names, _)| names.iter().copied()).chain([SETTLE]),
        );
        return Err(Error::new(format!("there is no concept `{typed}`{advice}"))
            .hint(format!("there are {} and {SETTLE}", list(CONCEPTS.map(|(names, _)| names[0])))));
    };
    Ok(Explanation { concept: Some(names[0]), text: text.to_owned(), preview: None })
}

impl Report for Explanation {
    fn text(&self, out: &mut Text) {
        for line in self.text.lines() {
            out.line(line);
        }
    }
}
