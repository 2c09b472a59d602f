//! `flow list`, `flow check` and `flow show`.

use serde::Serialize;

use crate::base::choice::choice;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::Slice;
use crate::base::name::Name;
use crate::base::report::{Report, Text, count, one_line};
use crate::model::flow::draw::{self, FlowMarker};
use crate::model::flow::{self, Flow, FlowError, FlowListing, FlowOrigin};
use crate::model::project::Project;
use crate::workflow::{Context, next_step};

choice! {
    /// A flow format is a notation in which `flow show` can draw.
    FlowFormat { Text = "text", Mermaid = "mermaid", Svg = "svg", Json = "json" }
}

#[derive(clap::Args, Debug)]
pub struct FlowCheckArgs {
    /// Names or files [default: every flow]
    flows: Vec<String>,
}

#[derive(clap::Args, Debug)]
pub struct FlowShowArgs {
    /// A name or a file [default: the active slice's, as it was when the slice began]
    flow: Option<String>,
    /// How to draw it
    #[arg(long, default_value = "text")]
    format: FlowFormat,
}

/// The report of `flow list` and `flow check` gives each flow and its errors.
#[derive(Serialize)]
pub struct FlowList {
    ok: bool,
    flows: Vec<FlowRow>,
    #[serde(skip)]
    is_check: bool,
}

#[derive(Serialize)]
struct FlowRow {
    name: String,
    origin: FlowOrigin,
    path: Option<String>,
    description: String,
    steps: Vec<Name>,
    faults: Vec<FlowError>,
}

impl FlowList {
    fn new(entries: Vec<FlowListing>, is_check: bool) -> Self {
        let listed = entries.into_iter().map(|FlowListing { name, origin, path, flow }| {
            let ((description, steps), faults) = match flow {
                Ok(flow) => ((flow.description, flow.steps.iter().map(|step| step.id).collect()), Vec::new()),
                Err(faults) => (Default::default(), faults),
            };
            FlowRow { name, origin, path, description, steps, faults }
        });
        let flows: Vec<_> = listed.collect();
        Self { ok: flows.iter().all(|each| each.faults.is_empty()), flows, is_check }
    }
}

fn find_flow(cx: &Context, project: &Project, typed: &str) -> Result<FlowListing> {
    if !typed.contains(['.', '/', std::path::MAIN_SEPARATOR]) {
        return flow::find(project, typed.parse()?);
    }
    let path = cx.dir.join(typed);
    Ok(FlowListing::of_file(project, &path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy()))
}

pub fn list(cx: &Context) -> Result<FlowList> {
    Ok(FlowList::new(flow::all(&cx.project()?)?, false))
}

pub fn check(cx: &Context, FlowCheckArgs { flows }: FlowCheckArgs) -> Result<FlowList> {
    let project = cx.project()?;
    let entries = if flows.is_empty() {
        flow::all(&project)
    } else {
        flows.iter().map(|typed| find_flow(cx, &project, typed)).collect()
    };
    Ok(FlowList::new(entries?, true))
}

impl Report for FlowList {
    fn text(&self, out: &mut Text) {
        let width = self.flows.iter().map(|each| each.name.len()).max().unwrap_or_default();
        for FlowRow { name, origin, path, description, steps, faults } in &self.flows {
            match (self.is_check, faults.len()) {
                (true, 0) => out.good(format!("{name}: {}, no fault", count(steps.len(), "step"))),
                (true, found) => {
                    out.bad(format!("{}: {}", path.as_ref().unwrap_or(name), count(found, "fault")));
                    for fault in faults {
                        out.line(format!("  {fault}"));
                    }
                }
                (false, 0) => {
                    out.line(format!("{name:width$}  {origin:8}  {}", one_line(description)).trim_end())
                }
                (false, found) => out.bad(format!(
                    "{name:width$}  {origin:8}  {}; see `git cadence flow check`",
                    count(found, "fault")
                )),
            }
        }
    }

    fn exit(&self) -> Exit {
        if self.ok || !self.is_check { Exit::Success } else { Exit::Failure }
    }
}

/// The report of `flow show` gives a flow and its diagram.
#[derive(Serialize)]
pub struct FlowDrawing {
    flow: Flow,
    /// The active slice, if this is its flow.
    slice: Option<Slice>,
    /// The step that the slice is at, or `approve` or `settle`.
    position: Option<String>,
    drawing: String,
}

pub fn show(cx: &Context, args: FlowShowArgs) -> Result<FlowDrawing> {
    let (project, here) = cx.open()?;
    let active_flow =
        here.active.as_ref().and_then(|active| Some((&active.open, active.open.opening.flow.as_ref()?)));
    let flow = match (&args.flow, active_flow) {
        (Some(typed), _) => find_flow(cx, &project, typed)?.into_flow()?,
        (None, Some((_, flow))) => flow.clone(),
        (None, None) => {
            return Err(
                Error::new("no slice with a flow is active").hint("name one of `git cadence flow list`")
            );
        }
    };
    if let Some((open, _)) =
        active_flow.filter(|(_, slice_flow)| slice_flow.name == flow.name && **slice_flow != flow)
    {
        cx.console.warn(&format!(
            "{} keeps an earlier version of this flow; `git cadence flow show` draws that",
            open.slice
        ));
    }
    let open = active_flow.filter(|(_, slice_flow)| **slice_flow == flow).map(|(open, _)| open);
    let mark = open.map(|open| next_step::flow_position(&project, open)).transpose()?.map(|flow_position| {
        flow_position.map_or(FlowMarker::Approve, |flow_position| {
            flow_position.step.map_or(FlowMarker::Settle, |(id, _)| FlowMarker::Step(id))
        })
    });
    let drawing = match args.format {
        FlowFormat::Text | FlowFormat::Json => draw::text(&flow, mark),
        FlowFormat::Mermaid => draw::mermaid(&flow, mark),
        FlowFormat::Svg => draw::svg(&flow, mark),
    };
    Ok(FlowDrawing {
        slice: open.map(|open| open.slice.clone()),
        position: mark.map(|mark| mark.name().into()),
        flow,
        drawing,
    })
}

impl Report for FlowDrawing {
    fn text(&self, out: &mut Text) {
        for line in self.drawing.lines() {
            out.line(line);
        }
    }
}
