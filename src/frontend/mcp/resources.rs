//! The resources that a client can read under `cadence://`, and the prompts that it can offer.

use serde_json::{Map, Value, json};

use crate::agents::hosts::commands;
use crate::base::error::{Error, Result};
use crate::base::ids::Phase;
use crate::commands::CommandRunner;
use crate::model::project::DIR;
use crate::model::record::{Record, render, without_nulls};
use crate::workflow::Context;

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
    PHASE_RESOURCES.into_iter().map(each).collect()
}

/// Returns a resource's text and media type, or `None` if there is no such resource.
pub fn read(cx: &Context, runner: CommandRunner, uri: &str) -> Result<Option<(String, &'static str)>> {
    let Some(path) = uri.strip_prefix("cadence://") else { return Ok(None) };
    let text = match path.split('/').collect::<Vec<_>>()[..] {
        ["state"] => Some(runner(cx, &["status"])?.text.plain()),
        ["state.json"] => Some(runner(cx, &["status"])?.json.to_string()),
        ["recommendations"] => Some(runner(cx, &["recommend"])?.json.to_string()),
        [name @ ("roadmap" | "project")] => document(cx, &format!("{DIR}/{}.md", name.to_uppercase()))?,
        ["phase", phase, part] => {
            phase.parse().ok().map(|phase| phase_resource(cx, &phase, part)).transpose()?.flatten()
        }
        _ => None,
    };
    Ok(text.map(|text| {
        (text, if path.ends_with(".json") || path == "recommendations" { JSON } else { MARKDOWN })
    }))
}

fn document(cx: &Context, path: &str) -> Result<Option<String>> {
    cx.project()?.read(path)
}

fn phase_resource(cx: &Context, phase: &Phase, part: &str) -> Result<Option<String>> {
    let project = cx.project()?;
    let mut slices = project.slices_in(phase)?;
    slices.sort();
    for slice in slices.iter().rev() {
        if part == "draft" {
            return document(cx, &slice.plan_path());
        }
        if project.store().records_anywhere(slice)?.is_empty() {
            continue;
        }
        let Record { summary, proof, plan, .. } = Record::current(&project, slice)?;
        return Ok(match part {
            "summary" => Some(render(&summary, proof.as_ref(), plan.as_deref())),
            "summary.json" => Some(without_nulls(&summary)?.to_string()),
            _ => None,
        });
    }
    Ok(None)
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
    ("next", "Find out what the loop allows now", &[]),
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
