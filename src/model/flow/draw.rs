//! A flow as text, as Mermaid and as SVG. The drawings hold names alone, which need no escaping.

use super::{END, FailureRoute, Flow, FlowStep, StepKind};
use crate::base::name::Name;
use crate::base::report::{list, one_line};

/// A node that a drawing can mark as the slice's current position.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlowMarker {
    Approve,
    Step(Name),
    Settle,
}

impl FlowMarker {
    pub fn name(&self) -> &str {
        match self {
            Self::Approve => "approve",
            Self::Step(id) => id.as_str(),
            Self::Settle => END,
        }
    }
}

/// A box in a drawing: a step, or one of the two ends. Its edges are indexes into the list of nodes.
struct DiagramNode<'a> {
    mark: FlowMarker,
    step: Option<&'a FlowStep>,
    next: Option<usize>,
    back: Option<(usize, String)>,
}

fn nodes(flow: &Flow) -> Vec<DiagramNode<'_>> {
    let end = flow.steps.len() + 1;
    let at = |id: Name| flow.steps.iter().position(|step| step.id == id).map_or(end, |at| at + 1);
    let back = |FailureRoute { goto, max_rounds }| {
        (at(goto), max_rounds.map_or("rejected".into(), |most| format!("fails, limit {most}")))
    };
    let steps = flow.steps.iter().map(|step| DiagramNode {
        mark: FlowMarker::Step(step.id),
        step: Some(step),
        next: Some(flow.after(step).map_or(end, |next| at(next.id))),
        back: flow.failure_route(step).map(back),
    });
    let terminal = |mark, next| DiagramNode { mark, step: None, next, back: None };
    [terminal(FlowMarker::Approve, Some(1))]
        .into_iter()
        .chain(steps)
        .chain([terminal(FlowMarker::Settle, None)])
        .collect()
}

impl DiagramNode<'_> {
    fn caption(&self) -> Option<String> {
        self.step.map(|step| match step.kind {
            kind if kind.is_run_by_gates() => format!("{kind}: {}", list(&step.gates)),
            kind => kind.to_string(),
        })
    }
}

pub fn text(flow: &Flow, here: Option<FlowMarker>) -> String {
    let nodes = nodes(flow);
    let width = nodes.iter().map(|node| node.mark.name().len()).max().unwrap_or_default();
    let mut lines = vec![
        format!("{}: {}", flow.name, one_line(&flow.description)).trim_end_matches([':', ' ']).to_owned(),
    ];
    for (at, node) in nodes.iter().enumerate() {
        let pointer = if Some(node.mark) == here { "=>" } else { "" };
        lines.push(
            format!("{pointer:2} {:width$}  {}", node.mark.name(), node.caption().unwrap_or_default())
                .trim_end()
                .into(),
        );
        let jump =
            node.next.filter(|next| *next != at + 1).map(|next| format!("then {}", nodes[next].mark.name()));
        let back = node.back.as_ref().map(|(to, when)| format!("{when}: back to {}", nodes[*to].mark.name()));
        lines.extend(jump.into_iter().chain(back).map(|edge| format!("   {:width$}    {edge}", "")));
    }
    lines.join("\n")
}

pub fn mermaid(flow: &Flow, here: Option<FlowMarker>) -> String {
    let (nodes, mut lines) = (nodes(flow), vec!["flowchart TD".to_owned()]);
    for (at, node) in nodes.iter().enumerate() {
        let (open, close) = match node.step.map(|step| step.kind) {
            None => ("([", "])"),
            Some(StepKind::Agent) => ("[", "]"),
            Some(StepKind::Approval) => ("[/", "/]"),
            Some(_) => ("{{", "}}"),
        };
        let caption = node.caption().map(|caption| format!("<br>{caption}")).unwrap_or_default();
        lines.push(format!("  n{at}{open}\"{}{caption}\"{close}", node.mark.name()));
    }
    for (at, node) in nodes.iter().enumerate() {
        lines.extend(node.next.map(|next| format!("  n{at} --> n{next}")));
        lines.extend(node.back.as_ref().map(|(to, when)| format!("  n{at} -. \"{when}\" .-> n{to}")));
    }
    let marked = nodes.iter().position(|node| Some(node.mark) == here);
    lines.extend(
        marked.map(|at| format!("  classDef current stroke:#0b57d0,stroke-width:4px\n  class n{at} current")),
    );
    lines.join("\n")
}

/// Draws one column of boxes. Each jump gets its own lane on the left, and each `onFail` edge one on the
/// right.
pub fn svg(flow: &Flow, here: Option<FlowMarker>) -> String {
    const HEIGHT: usize = 48;
    const PITCH: usize = 80;
    const LANE: usize = 16;
    const LABEL: usize = 120;
    let nodes = nodes(flow);
    let longest =
        nodes.iter().map(|node| node.caption().unwrap_or_default().len().max(node.mark.name().len() * 5 / 4));
    let width = 40 + longest.max().unwrap_or_default().max(18) * 15 / 2;
    let jumps =
        nodes.iter().enumerate().filter(|(at, node)| node.next.is_some_and(|next| next != at + 1)).count();
    let (left, top) = (LANE * (jumps + 2), |at: usize| LANE + at * PITCH);
    let (middle, right) = (left + width / 2, left + width);
    let (mut body, mut left_lane, mut right_lane) = (Vec::new(), left - LANE / 2, right + LABEL - LANE);
    let arrow =
        |class: &str, path: String| format!(r#"<path class="{class}" d="{path}" marker-end="url(#tip)"/>"#);
    for (at, node) in nodes.iter().enumerate() {
        let (y, is_here) = (top(at), Some(node.mark) == here);
        let (class, note) = if is_here { (" class=\"current\"", " (now)") } else { ("", "") };
        let round = if node.step.is_some() { 6 } else { HEIGHT / 2 };
        body.push(format!(
            r#"<rect{class} x="{left}" y="{y}" width="{width}" height="{HEIGHT}" rx="{round}"/>"#
        ));
        let baseline = y + if node.step.is_some() { 20 } else { 29 };
        body.push(format!(
            r#"<text class="name" x="{middle}" y="{baseline}">{}{note}</text>"#,
            node.mark.name()
        ));
        body.extend(
            node.caption().map(|caption| format!(r#"<text x="{middle}" y="{}">{caption}</text>"#, y + 38)),
        );
        match node.next {
            Some(next) if next == at + 1 => {
                body.push(arrow("on", format!("M{middle} {}V{}", y + HEIGHT, top(next))))
            }
            Some(next) => {
                left_lane -= LANE;
                body.push(arrow("on", format!("M{left} {}H{left_lane}V{}H{left}", y + 32, top(next) + 20)));
            }
            None => {}
        }
        if let Some((to, when)) = &node.back {
            right_lane += LANE;
            body.push(arrow("back", format!("M{right} {}H{right_lane}V{}H{right}", y + 38, top(*to) + 12)));
            body.push(format!(r#"<text x="{}" y="{}">{when}</text>"#, right + LABEL / 2, y + 33));
        }
    }
    let (across, down) = (right_lane + LANE, top(nodes.len()) - PITCH + HEIGHT + LANE);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {across} {down}" width="{across}" height="{down}" role="img">
<title>The flow {}</title>
<style>
rect {{ fill: #f6f8fa; stroke: #57606a }} .current {{ fill: #d3e3fd; stroke: #0b57d0; stroke-width: 3 }}
text {{ font: 12px monospace; text-anchor: middle; fill: #1f2328 }} .name {{ font: bold 14px monospace }}
.on, .back {{ fill: none; stroke: #57606a }} .back {{ stroke: #b3261e; stroke-dasharray: 5 3 }}
</style>
<marker id="tip" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" orient="auto"><path d="M0 0L8 4L0 8z" fill="#57606a"/></marker>
<path d="M0 0H{across}V{down}H0z" fill="#fff"/>
{}
</svg>"##,
        flow.name,
        body.join("\n")
    )
}
