//! The meaning of every word that the output uses.
//!
//! In `glossary.txt`, a line `[topic] kind` starts a section, and each line `name: meaning` below it is a term of that
//! kind. The gates are not in that file, because each says itself what it demands.

use crate::model::policy::Gate;

/// One meaning of a word. A word such as `skipped` has several.
pub struct Term {
    pub name: &'static str,
    /// The topic of `explain` that lists it.
    pub topic: &'static str,
    /// What sort of thing it is, such as a flag.
    pub kind: &'static str,
    pub meaning: String,
}

/// Other forms of a term's name, apart from its plural in `s`.
const OTHER_FORMS: [(&str, &str); 14] = [
    ("not-landed-yet", "landed"),
    ("counted-as-the-product", "product"),
    ("the-new-names-alone", "new-names"),
    ("ac-1", "criterion"),
    ("t1", "task"),
    ("linked", "linked-test"),
    ("team", "preset"),
    ("criteria", "criterion"),
    ("ac", "criterion"),
    ("acceptance-criterion", "criterion"),
    ("seal", "sealed"),
    ("bypasses", "bypass"),
    ("stamped", "stamp"),
    ("drifted", "drift"),
];

pub fn terms() -> Vec<Term> {
    let gate = |gate: &Gate| {
        let (first, rest) = gate.demand().split_at(1);
        let meaning = format!("{}{rest}.", first.to_uppercase());
        Term { name: gate.as_str(), topic: "gates", kind: "gate", meaning }
    };
    let mut terms: Vec<_> = Gate::ALL.iter().map(gate).collect();
    let (mut topic, mut kind) = ("", "");
    for line in include_str!("glossary.txt").lines() {
        if let Some(heading) = line.strip_prefix('[').and_then(|line| line.split_once("] ")) {
            (topic, kind) = heading;
        } else if let Some((name, meaning)) = line.split_once(": ") {
            terms.push(Term { name, topic, kind, meaning: meaning.to_owned() });
        }
    }
    terms
}

/// Returns the form in which names are compared: in lower case, with `-` between their words.
pub fn normalized(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

impl Term {
    /// Whether `typed`, which must be normalized, is the term's name or another form of it.
    pub fn is_called(&self, typed: &str) -> bool {
        let name = normalized(self.name);
        typed == name || typed.strip_suffix('s') == Some(&name) || OTHER_FORMS.contains(&(typed, &name))
    }

    pub fn definition(&self) -> String {
        format!("{} ({}): {}", self.name, self.kind, self.meaning)
    }
}

/// Lists terms in two columns, under a heading for each kind.
pub fn table(terms: &[&Term]) -> String {
    let section = |terms: &[&Term]| {
        let width = terms.iter().map(|term| term.name.len()).max().unwrap_or_default();
        let rows = terms.iter().map(|term| format!("\n  {:width$}  {}", term.name, term.meaning));
        format!("Each {}:{}", terms[0].kind, String::from_iter(rows))
    };
    Vec::from_iter(terms.chunk_by(|a, b| a.kind == b.kind).map(section)).join("\n\n")
}
