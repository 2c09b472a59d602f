//! Asks a person for a verdict on each criterion.

use std::collections::BTreeMap;

use crate::base::console::{Console, Prompting};
use crate::base::error::{Error, Result};
use crate::base::redact::redact_prose;
use crate::model::record::Summary;
use crate::proof::gates::{Facts, HandVerdict, Interview};

const FLAG: &str = "--interactive";

/// Returns the interview that a record shows.
pub(super) fn recorded(summary: &Summary) -> Interview {
    let Some(answers) = &summary.interactive_verify else { return Interview::Missed };
    let answers = answers.iter().filter_map(|(id, answer)| {
        Some((
            id.parse().ok()?,
            HandVerdict { pass: answer.verdict == "pass", note: answer.note.clone(), flag: FLAG },
        ))
    });
    Interview::Held(answers.collect())
}

/// Says whether a person will be asked.
pub(super) fn prospect(prompting: Prompting, declined: bool) -> Interview {
    match prompting {
        Prompting::Unavailable => Interview::Unattended,
        Prompting::Available if !declined => Interview::Waiting,
        Prompting::Available | Prompting::Missing => Interview::Missed,
    }
}

pub(super) fn hold(console: &dyn Console, facts: &mut Facts) -> Result<()> {
    let mut answers = BTreeMap::new();
    for (criterion, links) in
        facts.claimed()?.into_iter().filter(|(criterion, _)| !facts.by_hand.contains_key(&criterion.id))
    {
        let id = criterion.id;
        console.tell(|out| {
            out.aside(|out| {
                out.line(format!("\n{id}: {}", criterion.name));
                out.line(format!(
                    "  Given {}\n  When {}\n  Then {}",
                    criterion.given, criterion.when, criterion.then
                ));
                out.line(format!("  Evidence: {}", facts.evidence(criterion, links)));
            });
        });
        let answer = console.choose(&format!("{id}: pass, fail or skip?"), |answer| {
            match answer.to_lowercase().as_str() {
                "p" | "pass" => Some(Some(true)),
                "f" | "fail" => Some(Some(false)),
                "s" | "skip" => Some(None),
                _ => None,
            }
        })?;
        if let Some(pass) =
            answer.ok_or_else(|| Error::new(format!("{id} got no answer of pass, fail or skip")))?
        {
            let note = Some(redact_prose(console.ask("A note, or nothing:")?.trim()))
                .filter(|note| !note.is_empty());
            answers.insert(id, HandVerdict { pass, note, flag: FLAG });
        }
    }
    facts.by_hand.extend(answers.clone());
    facts.interview.set(Interview::Held(answers));
    Ok(())
}
