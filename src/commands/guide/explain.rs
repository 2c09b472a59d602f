use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::policy::nearest;
use crate::report::{Report, Text, list};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// loop, gates, tiers, profiles, config, tokens, proof or reviewers [default: list them]
    concept: Option<String>,
}

/// Each by its names. A text's first line sums it up.
const CONCEPTS: [(&[&str], &str); 8] = [
    (&["loop"], include_str!("concepts/loop.md")),
    (&["gates", "gate"], include_str!("concepts/gates.md")),
    (&["tiers", "tier"], include_str!("concepts/tiers.md")),
    (&["profiles", "profile"], include_str!("concepts/profiles.md")),
    (&["config", "configuration"], include_str!("concepts/config.md")),
    (&["tokens", "token"], include_str!("concepts/tokens.md")),
    (&["proof", "baseline"], include_str!("concepts/proof.md")),
    (&["reviewers", "reviewer", "providers", "provider"], include_str!("concepts/reviewers.md")),
];

#[derive(Serialize, JsonSchema)]
pub struct Explained {
    concept: Option<&'static str>,
    text: String,
}

pub fn run(args: Args) -> Result<Explained> {
    let Some(typed) = args.concept.map(|typed| typed.trim().to_lowercase()) else {
        let rows = CONCEPTS
            .map(|(names, text)| format!("  {:<10} {}\n", names[0], text.lines().next().unwrap_or_default()));
        return Ok(Explained {
            concept: None,
            text: format!("git cadence explain CONCEPT\n\n{}", rows.concat()),
        });
    };
    let Some((names, text)) = CONCEPTS.into_iter().find(|(names, _)| names.contains(&typed.as_str())) else {
        let meant = nearest(&typed, CONCEPTS.iter().flat_map(|(names, _)| names.iter().copied()));
        let meant = meant.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
        return Err(Error::new(format!("there is no concept `{typed}`{meant}"))
            .hint(format!("there are {}", list(CONCEPTS.map(|(names, _)| names[0])))));
    };
    Ok(Explained { concept: Some(names[0]), text: text.to_owned() })
}

impl Report for Explained {
    fn text(&self, out: &mut Text) {
        self.text.lines().for_each(|line| out.line(line));
    }
}
