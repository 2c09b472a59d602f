//! `recommendation add` and `recommendation edit`, which set the same fields.

use crate::backlog::ledger::{Decay, EvidenceKind, LedgerKind, Priority, Readiness, Recommendation, Score};
use crate::base::error::{Error, Result};
use crate::commands::args::expiry::Expiry;
use crate::commands::args::text::non_blank;
use crate::commands::ledger::{EntryArgs, project_paths, push_unique, split_items};
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::backlog::access::ChangedEntry;
use crate::workflow::backlog::recommendations;

#[derive(clap::Args, Debug, Default, PartialEq)]
pub struct RecommendationFieldArgs {
    /// A new one is medium
    #[arg(long)]
    priority: Option<Priority>,
    /// A new one is a raw-idea
    #[arg(long)]
    readiness: Option<Readiness>,
    /// The areas that it affects, with commas between them
    #[arg(long, value_name = "AREAS")]
    area: Vec<String>,
    /// The files or globs that it would change, with commas between them
    #[arg(long, alias = "files", value_name = "FILES")]
    file: Vec<String>,
    /// How much it would gain, from 0 to 10; a new one has 5
    #[arg(long, value_name = "N", value_parser = |text: &str| Score::parse(text, 10.0))]
    leverage: Option<Score>,
    /// How much could go wrong, from 0 to 10; a new one has 5
    #[arg(long, value_name = "N", value_parser = |text: &str| Score::parse(text, 10.0))]
    risk: Option<Score>,
    /// From 0 to 1; a new one has 0.7 with evidence, and else 0.4
    #[arg(long, value_name = "N", value_parser = |text: &str| Score::parse(text, 1.0))]
    confidence: Option<Score>,
    /// The group in which `milestone propose` puts it
    #[arg(long, value_name = "NAME")]
    milestone: Option<String>,
    /// The scouting session that found it
    #[arg(long, value_name = "ID")]
    scout_id: Option<String>,
    /// Tie it to an outside tracker, as in github:123
    #[arg(long, value_name = "PROVIDER:KEY", value_parser = parse_link)]
    link: Vec<String>,
}

pub(super) fn parse_link(text: &str) -> Result<String> {
    match text.split_once(':').map(|(provider, key)| (provider.trim().to_lowercase(), key.trim())) {
        Some((provider, key))
            if [&provider[..], key]
                .iter()
                .all(|part| !part.is_empty() && !part.contains(char::is_whitespace)) =>
        {
            Ok(format!("{provider}:{key}"))
        }
        _ => Err(Error::new("give a provider and a key, as in github:123 or jira:SHOP-7")),
    }
}

fn set_if_given<T: Clone>(field: &mut T, given: &Option<T>) {
    if let Some(value) = given {
        field.clone_from(value);
    }
}

impl RecommendationFieldArgs {
    /// Sets the fields that were given. An empty value clears a list or an optional field.
    fn apply(&self, cx: &Context, project: &Project, to: &mut Recommendation) {
        let optional = |given: &Option<String>| given.as_deref().map(|text| non_blank(text).ok());
        set_if_given(&mut to.priority, &self.priority.map(Into::into));
        set_if_given(&mut to.readiness, &self.readiness);
        if !self.area.is_empty() {
            to.affected_areas = split_items(&self.area);
        }
        if !self.file.is_empty() {
            to.affected_files = project_paths(project, &cx.dir, &self.file);
        }
        set_if_given(&mut to.leverage_score, &self.leverage);
        set_if_given(&mut to.risk_score, &self.risk);
        set_if_given(&mut to.confidence, &self.confidence);
        set_if_given(&mut to.suggested_milestone_id, &optional(&self.milestone));
        set_if_given(&mut to.scout_id, &optional(&self.scout_id));
        for link in &self.link {
            push_unique(&mut to.links, link.clone());
        }
    }
}

#[derive(clap::Args, Debug)]
pub struct RecommendationAddArgs {
    /// What might be done, in a line
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    title: String,
    /// What and why
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    summary: String,
    /// A note of what shows the need
    #[arg(long, value_name = "NOTE", value_parser = non_blank, allow_hyphen_values = true)]
    evidence: Option<String>,
    /// When that evidence expires: a date, or a number of days such as 90d
    #[arg(long, value_name = "WHEN", requires = "evidence")]
    expires: Option<Expiry>,
    #[command(flatten)]
    details: RecommendationFieldArgs,
}

pub fn add(cx: &Context, args: RecommendationAddArgs) -> Result<ChangedEntry<Recommendation>> {
    cx.revising("recommendation add", |revision| {
        let id = revision.new_id(LedgerKind::Recommendations)?;
        let mut new = Recommendation::new(id, args.title.clone(), args.summary.clone(), &revision.time());
        if let Some(note) = &args.evidence {
            new.confidence = Score::of(0.7);
            recommendations::attach(
                revision,
                &mut new,
                EvidenceKind::Note,
                note,
                args.expires.clone().and_then(|expiry| expiry.0),
            )?;
        }
        args.details.apply(cx, revision.project, &mut new);
        ChangedEntry::added(revision, new)
    })
}

#[derive(clap::Args, Debug)]
pub struct RecommendationEditArgs {
    #[command(flatten)]
    target: EntryArgs,
    #[command(flatten)]
    changes: RecommendationChangeArgs,
}

#[derive(clap::Args, Debug, Default, PartialEq)]
struct RecommendationChangeArgs {
    /// What might be done, in a line
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    title: Option<String>,
    /// What and why
    #[arg(long, value_parser = non_blank, allow_hyphen_values = true)]
    summary: Option<String>,
    #[command(flatten)]
    details: RecommendationFieldArgs,
    /// Take a tracker link off
    #[arg(long, value_name = "PROVIDER:KEY", value_parser = parse_link)]
    unlink: Vec<String>,
    /// Set its decay by hand; fresh says that it still holds, whatever was rejected or rescinded so far
    #[arg(long, value_name = "STATE")]
    decay: Option<Decay>,
}

pub fn edit(
    cx: &Context,
    RecommendationEditArgs { target, changes }: RecommendationEditArgs,
) -> Result<ChangedEntry<Recommendation>> {
    if changes == RecommendationChangeArgs::default() {
        return Err(Error::new("there is nothing to change")
            .hint("`git cadence recommendation edit -h` lists the fields"));
    }
    cx.amend_entry("edit", &target.id, |revision, entry: &mut Recommendation| {
        let before = entry.clone();
        set_if_given(&mut entry.title, &changes.title);
        set_if_given(&mut entry.summary, &changes.summary);
        set_if_given(&mut entry.decay_state, &changes.decay);
        changes.details.apply(cx, revision.project, entry);
        if let Some(absent) = changes.unlink.iter().find(|link| !entry.links.contains(link)) {
            return Err(Error::new(format!("{} has no link {absent}", entry.id)));
        }
        entry.links.retain(|link| !changes.unlink.contains(link));
        if changes.decay == Some(Decay::Fresh) {
            entry.revalidated = revision.doubts()?.of(&entry.id).map(|(_, id)| id.clone()).collect();
            entry.updated_at = revision.time();
        }
        Ok(if *entry == before { "was that way already." } else { "is changed." }.into())
    })
}
