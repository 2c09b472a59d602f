//! The resources that a client can read under `cadence://`, and the prompts that it can offer.

use serde_json::{Map, Value, json};

use crate::agents::hosts::commands;
use crate::base::error::{Error, Result};
use crate::base::ids::Phase;
use crate::commands::CommandRunner;
use crate::model::project::{DIR, Project};
use crate::model::record::{Record, render, without_nulls};
use crate::workflow::Context;
use crate::workflow::jobs::{JobFolder, JobId};

const MARKDOWN: &str = "text/markdown";
const JSON: &str = "application/json";

const FIXED_RESOURCES: [(&str, &str, &str); 5] = [
    ("state", MARKDOWN, "Where the loop stands"),
    ("state.json", JSON, "Where the loop stands, as `status --json` has it"),
    ("roadmap", MARKDOWN, "The project's ROADMAP.md"),
    ("project", MARKDOWN, "The project's PROJECT.md"),
    ("recommendations", JSON, "The open recommendations, ranked"),
];

const PHASE_RESOURCES: [(&str, &str, &str); 3] = [
    ("draft", MARKDOWN, "The plan of a phase's last slice"),
    ("summary", MARKDOWN, "The record of a phase's last slice that has one"),
    ("summary.json", JSON, "The same, as SUMMARY.json"),
];

pub fn fixed() -> Value {
    let each = |(name, kind, about)| json!({"uri": format!("cadence://{name}"), "name": name, "description": about, "mimeType": kind});
    FIXED_RESOURCES.into_iter().map(each).collect()
}

pub fn templates() -> Value {
    let each = |(name, kind, about)| json!({"uriTemplate": format!("cadence://phase/{{phase}}/{name}"), "name": format!("phase-{name}"), "description": about, "mimeType": kind});
    let job = json!({"uriTemplate": "cadence://job/{job}", "name": "job", "mimeType": JSON,
        "description": "A job's status and events, by its number or as `latest`"});
    PHASE_RESOURCES.into_iter().map(each).chain([job]).collect()
}

/// What a URI names. It need not exist yet, so a client can subscribe to a job before it starts.
#[derive(Clone)]
pub enum McpResource {
    State,
    StateJson,
    Recommendations,
    /// A file of `.cadence/`, by its name.
    Document(&'static str),
    Draft(Phase),
    Summary(Phase),
    SummaryJson(Phase),
    /// A job. Without an id, it is the unfinished job, or else the latest.
    Job(Option<JobId>),
}

impl McpResource {
    pub fn at(uri: &str) -> Option<Self> {
        Some(match uri.strip_prefix("cadence://")?.split('/').collect::<Vec<_>>()[..] {
            ["state"] => Self::State,
            ["state.json"] => Self::StateJson,
            ["recommendations"] => Self::Recommendations,
            ["roadmap"] => Self::Document("ROADMAP.md"),
            ["project"] => Self::Document("PROJECT.md"),
            ["phase", phase, "draft"] => Self::Draft(phase.parse().ok()?),
            ["phase", phase, "summary"] => Self::Summary(phase.parse().ok()?),
            ["phase", phase, "summary.json"] => Self::SummaryJson(phase.parse().ok()?),
            ["job", "latest"] => Self::Job(None),
            ["job", number] => Self::Job(Some(JobId(number.parse().ok()?))),
            _ => return None,
        })
    }

    pub fn media_type(&self) -> &'static str {
        match self {
            Self::StateJson | Self::Recommendations | Self::SummaryJson(_) | Self::Job(_) => JSON,
            Self::State | Self::Document(_) | Self::Draft(_) | Self::Summary(_) => MARKDOWN,
        }
    }

    /// Returns the resource's text, or `None` if it does not exist.
    pub fn content(&self, cx: &Context, runner: CommandRunner) -> Result<Option<String>> {
        Ok(match self {
            Self::State => Some(runner(cx, &["status"])?.text.plain()),
            Self::StateJson => Some(runner(cx, &["status"])?.json.to_string()),
            Self::Recommendations => Some(runner(cx, &["recommend"])?.json.to_string()),
            Self::Document(name) => cx.project()?.read(&format!("{DIR}/{name}"))?,
            Self::Draft(phase) => last_plan(&cx.project()?, phase)?,
            Self::Summary(phase) => last_record(&cx.project()?, phase)?
                .map(|record| render(&record.summary, record.proof.as_ref(), record.plan.as_deref())),
            Self::SummaryJson(phase) => match last_record(&cx.project()?, phase)? {
                Some(record) => Some(without_nulls(&record.summary)?.to_string()),
                None => None,
            },
            Self::Job(id) => job(cx, runner, *id)?,
        })
    }

    /// Like [`Self::content`], but without the time of the read, which would make every read differ.
    pub fn comparable_content(&self, cx: &Context, runner: CommandRunner) -> Result<Option<String>> {
        if !matches!(self, Self::Recommendations) {
            return self.content(cx, runner);
        }
        let mut json = runner(cx, &["recommend"])?.json;
        json["generatedAt"].take();
        Ok(Some(json.to_string()))
    }
}

fn last_plan(project: &Project, phase: &Phase) -> Result<Option<String>> {
    project.slices_in(phase)?.iter().max().map_or(Ok(None), |slice| project.read(&slice.plan_path()))
}

fn last_record(project: &Project, phase: &Phase) -> Result<Option<Record>> {
    let mut slices = project.slices_in(phase)?;
    slices.sort();
    for slice in slices.iter().rev() {
        if !project.store().records_anywhere(slice)?.is_empty() {
            return Record::current(project, slice).map(Some);
        }
    }
    Ok(None)
}

/// Returns what `jobs status` says, with the events and the cursor of `jobs log`.
fn job(cx: &Context, runner: CommandRunner, id: Option<JobId>) -> Result<Option<String>> {
    let project = cx.project()?;
    if !JobFolder::all(&project)?.iter().any(|folder| id.is_none_or(|id| id == folder.id)) {
        return Ok(None);
    }
    let id = JobFolder::find(&project, id.map(|id| id.0))?.id.to_string();
    let mut status = runner(cx, &["jobs", "status", &id])?.json;
    let mut log = runner(cx, &["jobs", "log", &id])?.json;
    for key in ["events", "cursor"] {
        status[key] = log[key].take();
    }
    Ok(Some(status.to_string()))
}

/// A prompt's name, description and arguments. Each argument has a name, whether it is required, and a
/// description.
type McpPrompt = (&'static str, &'static str, &'static [(&'static str, bool, &'static str)]);

const PROMPTS: [McpPrompt; 4] = [
    (
        "scout",
        "Explore a vague problem, and keep the best ideas as recommendations",
        &[("topic", false, "What to explore")],
    ),
    ("next", "Find out what to do next", &[]),
    (
        "draft",
        "Start a slice, and write its plan",
        &[("phase", true, "The phase, such as 12-retry"), ("num", true, "The slice's number in it")],
    ),
    ("settle", "Prove the open slice's criteria, and record it", &[]),
];

pub fn prompts() -> Value {
    let each = |(name, about, arguments): McpPrompt| {
        let arguments = arguments
            .iter()
            .map(|(name, required, about)| json!({"name": name, "required": required, "description": about}));
        json!({"name": format!("cadence_{name}"), "description": about, "arguments": arguments.collect::<Value>()})
    };
    PROMPTS.into_iter().map(each).collect()
}

pub fn prompt(name: &str, given: &Map<String, Value>) -> Result<String> {
    let known = PROMPTS.into_iter().find(|(own, ..)| name.strip_prefix("cadence_") == Some(own));
    let (own, _, arguments) = known.ok_or_else(|| Error::new(format!("there is no prompt `{name}`")))?;
    let mut text = format!(
        "{}\n\nWhere this server has a tool for a command, such as cadence_draft_new for `git cadence draft new`, call the tool.\n",
        commands::prompt_text(own)
    );
    for (argument, required, _) in arguments {
        match given.get(*argument) {
            Some(value) => text += &format!("\nThe {argument}: {value}"),
            None if *required => return Err(Error::new(format!("{name} needs the argument `{argument}`"))),
            None => {}
        }
    }
    Ok(text)
}
