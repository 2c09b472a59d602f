//! Parses and renders a handoff's Markdown, which is frontmatter followed by sections under `##` headings.

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use crate::base::report::one_line;

pub const SUMMARY: &str = "TL;DR";
pub const STATE: &str = "State on handoff";
pub const CONTEXT: &str = "CADENCE context";

/// The sections that a person writes, each with its purpose.
const NARRATIVE: [(&str, &str); 4] = [
    (SUMMARY, "where things stand, in a few lines"),
    ("What landed this session", "what is finished"),
    ("Carry-forward gotchas", "what would trip the next person up"),
    ("Next action", "the first thing to do"),
];
const BRIEF: [&str; 5] = [SUMMARY, STATE, NARRATIVE[2].0, NARRATIVE[3].0, "Quick resume commands"];

/// One `##` section of a handoff.
#[derive(Clone)]
pub struct HandoffSection {
    pub heading: String,
    /// The whole section, including the line of its heading.
    pub text: String,
}

impl HandoffSection {
    pub fn new(heading: &str, body: &str) -> Self {
        Self { heading: heading.into(), text: format!("## {heading}\n\n{}", body.trim()) }
    }

    fn is(&self, name: &str) -> bool {
        self.heading.to_lowercase().starts_with(&name.to_lowercase())
    }

    fn is_generated(&self) -> bool {
        self.is(STATE) || self.is(CONTEXT)
    }

    /// Returns the heading without the remark that may follow a `·`.
    pub fn name(&self) -> String {
        one_line(self.heading.split('·').next().unwrap_or_default())
    }

    fn is_unfilled(&self) -> bool {
        self.text.lines().any(|line| line.contains("<!--") && line.contains("FILL IN"))
    }
}

/// A handoff's Markdown, split into its frontmatter and its sections.
#[derive(Default)]
pub struct HandoffDocument {
    pub front: Vec<(String, String)>,
    /// The text before the first section.
    pub lead: String,
    pub sections: Vec<HandoffSection>,
}

impl HandoffDocument {
    pub fn read(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (front, body) = frontmatter(&text).unwrap_or((Vec::new(), &text));
        let mut starts = Vec::new();
        for (event, range) in Parser::new(body).into_offset_iter() {
            if let (Event::Start(Tag::Heading { level: HeadingLevel::H2, .. }), true) =
                (event, body[..range.start].is_empty() || body[..range.start].ends_with('\n'))
            {
                starts.push(range.start);
            }
        }
        let ends = starts.iter().skip(1).copied().chain([body.len()]);
        let sections = starts.iter().zip(ends).map(|(&start, end)| {
            let text = body[start..end].trim_end();
            HandoffSection {
                heading: text.lines().next().unwrap_or_default().trim_matches(['#', ' ', '*']).into(),
                text: text.into(),
            }
        });
        Self {
            front,
            lead: body[..starts.first().copied().unwrap_or(body.len())].trim().into(),
            sections: sections.collect(),
        }
    }

    pub fn key(&self, name: &str) -> Option<&str> {
        self.front
            .iter()
            .find(|(key, value)| key == name && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    /// Returns the sections that a person wrote, or blank ones to fill in if there are none. Text outside any
    /// section goes into the summary, and so do lines under a generated heading that were not `copied` from
    /// an earlier handoff.
    pub fn narrative(&self, copied: &str) -> Vec<HandoffSection> {
        let is_titled = self.key("cadence_handoff").is_some() && self.lead.starts_with("# ");
        let loose = if is_titled {
            self.lead.split_once('\n').map_or("", |(_, rest)| rest.trim())
        } else {
            &self.lead
        };
        let generated = self
            .sections
            .iter()
            .filter(|section| section.is_generated())
            .flat_map(|section| section.text.lines().skip(1));
        let added = generated.filter(|line| !copied.lines().any(|old| old == *line));
        let loose = std::iter::once(loose).chain(added).collect::<Vec<_>>().join("\n");
        let loose = loose.trim();
        let mut written: Vec<_> =
            self.sections.iter().filter(|section| !section.is_generated()).cloned().collect();
        match written.iter_mut().find(|section| section.is(SUMMARY)) {
            _ if loose.is_empty() => {}
            Some(summary) => summary.text += &format!("\n\n{loose}"),
            None => written.insert(0, HandoffSection::new(SUMMARY, loose)),
        }
        if written.is_empty() {
            written.extend(NARRATIVE.map(|(heading, purpose)| {
                HandoffSection::new(heading, &format!("<!-- FILL IN: {purpose} -->"))
            }));
        }
        written
    }

    /// Orders the sections: first the summary, then the generated ones, then the rest.
    pub fn arrange(&mut self, narrative: Vec<HandoffSection>, generated: Vec<HandoffSection>) {
        let (summary, rest): (Vec<_>, Vec<_>) =
            narrative.into_iter().partition(|section| section.is(SUMMARY));
        self.sections = [summary, generated, rest].concat();
    }

    pub fn unfilled(&self) -> Vec<String> {
        self.sections
            .iter()
            .filter(|section| !section.is_generated() && section.is_unfilled())
            .map(HandoffSection::name)
            .collect()
    }

    /// Returns the text of the sections that are enough to resume from, and the names of the others. It
    /// returns `None` if that text would hold nothing that a person wrote.
    pub fn brief(&self) -> Option<(String, Vec<String>)> {
        let (kept, omitted): (Vec<_>, Vec<_>) =
            self.sections.iter().partition(|section| BRIEF.iter().any(|name| section.is(name)));
        kept.iter()
            .any(|section| !section.is_generated())
            .then(|| (join_sections(kept), omitted.into_iter().map(HandoffSection::name).collect()))
    }

    pub fn render(&self) -> String {
        let front: String =
            self.front.iter().map(|(key, value)| one_line(&format!("{key}: {value}")) + "\n").collect();
        format!("---\n{front}---\n\n{}\n\n{}", self.lead, join_sections(&self.sections))
    }
}

pub fn join_sections<'a>(sections: impl IntoIterator<Item = &'a HandoffSection>) -> String {
    sections.into_iter().map(|section| section.text.as_str()).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Splits off the frontmatter. It must have one of a handoff's keys, so that a text which opens with a
/// horizontal rule loses nothing.
fn frontmatter(text: &str) -> Option<(Vec<(String, String)>, &str)> {
    let (block, body) = text.strip_prefix("---\n")?.split_once("\n---\n")?;
    let pairs = block.lines().filter_map(|line| line.split_once(':'));
    let front: Vec<_> = pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned())).collect();
    front
        .iter()
        .any(|(key, _)| ["cadence_handoff", "generated_at"].contains(&key.as_str()))
        .then_some((front, body))
}

#[cfg(test)]
mod tests {
    use super::HandoffDocument;

    #[test]
    fn no_damage_makes_the_reader_of_handoffs_panic() {
        let handoff =
            "---\nlabel: a\n---\n# H\n\n## TL;DR · now\n\n<!-- FILL IN -->\n\n## Next action\n\nGo\n";
        for text in crate::base::mutants::of(&[handoff, include_str!("../../model/plan/templates/bugfix.md")])
        {
            let document = HandoffDocument::read(&text);
            assert!(
                document.brief().is_none_or(|(brief, _)| brief.len() <= document.render().len() + 2),
                "{text:?}"
            );
            document.unfilled();
        }
    }
}
