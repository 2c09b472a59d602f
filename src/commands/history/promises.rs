//! `promises`: what the project guarantees today, and whether that still holds.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::log::LogFormatChoice;
use crate::base::error::{Error, Exit, Result};
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, Tone, count, list, one_line, short_list};
use crate::model::ecosystem;
use crate::model::project::Project;
use crate::model::record::cell;
use crate::proof::sources::Sources;
use crate::workflow::Context;
use crate::workflow::promises::{
    ChangedPromise, Promise, PromiseDiff, PromiseFilter, PromiseStatus, Promises, run_at_head,
};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Only the promises that rest on this file or folder, or else that have these words
    #[arg(value_name = "PATH|TEXT")]
    about: Option<String>,
    /// The rest of the text, where it is typed without quotes
    #[arg(hide = true)]
    more_words: Vec<String>,
    /// Run their tests on HEAD, and exit 1 if one is broken
    #[arg(long)]
    run: bool,
    /// Say what OLD..NEW adds, changes and drops; a revision alone is compared with HEAD
    #[arg(long, value_name = "RANGE", conflicts_with = "run")]
    diff: Option<String>,
    /// Markdown makes a specification to publish
    #[arg(long, default_value = "terminal")]
    format: LogFormatChoice,
}

/// The report of `promises` lists the landed criteria that are in force, or what a range does to them.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PromisesReport {
    /// The promises in force, in the order of their areas. For a range, they are those at its end.
    promises: Vec<Promise>,
    #[serde(flatten)]
    diff: Option<PromiseDiff>,
    /// The slices that are settled in this checkout, and whose criteria become promises when they land.
    not_landed: Vec<Slice>,
    #[serde(skip)]
    project: String,
    #[serde(skip)]
    is_filtered: bool,
    #[serde(skip)]
    format: LogFormatChoice,
    #[serde(skip)]
    unreadable: Vec<Error>,
}

pub fn run(cx: &Context, args: Args) -> Result<PromisesReport> {
    let project = cx.project()?;
    cx.mention_unimported(&project)?;
    let typed = Vec::from_iter(args.about.iter().chain(&args.more_words).cloned()).join(" ");
    let (filter, mut diff) = (filter(cx, &project, &typed), None);
    let mut found = if let Some(range) = &args.diff {
        let range = if range.contains("..") { range.clone() } else { format!("{range}..HEAD") };
        let (old, new) =
            super::range(&project, Some(&range), "give two revisions, as in `--diff v1.0..v1.1`")?;
        let (mut old, mut new) = (Promises::at(&project, old)?, Promises::at(&project, new)?);
        filter.prepare(&project, &mut old.in_force)?;
        filter.prepare(&project, &mut new.in_force)?;
        let mut all = PromiseDiff::between(&old, &new);
        all.added.retain(|each| filter.matches(each));
        all.changed.retain(|each| filter.matches(&each.before) || filter.matches(&each.after));
        all.dropped.retain(|each| filter.matches(each));
        diff = Some(all);
        new.unreadable.append(&mut old.unreadable);
        new
    } else if args.run {
        run_at_head(cx, &project, &filter)?
    } else {
        let mut found = Promises::landed(&project)?;
        found.locate(
            &project,
            &Sources::new(&project, &project.config, &found.test_globs(&project))?.for_display(&project),
            None,
        )?;
        filter.prepare(&project, &mut found.in_force)?;
        found
    };
    found.in_force.retain(|each| each.status.is_some() || filter.matches(each));
    found.in_force.sort_by(|a, b| a.area.cmp(&b.area));
    Ok(PromisesReport {
        promises: found.in_force,
        diff,
        not_landed: found.not_landed,
        project: project.name(),
        is_filtered: args.about.is_some(),
        format: args.format,
        unreadable: found.unreadable,
    })
}

fn filter(cx: &Context, project: &Project, typed: &str) -> PromiseFilter {
    if typed.is_empty() {
        return PromiseFilter::All;
    }
    let is_a_path = cx.dir.join(typed).exists() || typed.contains('*') || ecosystem::is_code(typed);
    match cx.project_path(project, Path::new(typed)) {
        Ok(path) if is_a_path && path.is_empty() => PromiseFilter::All,
        Ok(path) if is_a_path => PromiseFilter::Path(path),
        _ => PromiseFilter::words(typed),
    }
}

/// Returns what stands behind a promise, in one line for each test.
fn evidence(promise: &Promise) -> Vec<String> {
    let mut lines = Vec::from_iter(promise.tests.iter().map(|test| format!("test: {test}")));
    lines.extend(promise.check.iter().map(|check| format!("check: {check}")));
    if lines.is_empty() {
        lines.push(if promise.had_tests { "its tests are gone" } else { "no test is linked" }.to_owned());
    }
    lines.extend((!promise.replaces.is_empty()).then(|| format!("replaces {}", list(&promise.replaces))));
    lines
}

impl PromisesReport {
    fn with_status(&self, status: PromiseStatus) -> usize {
        self.promises.iter().filter(|each| each.status == Some(status)).count()
    }

    fn terminal(&self, out: &mut Text) {
        for area in self.promises.chunk_by(|a, b| a.area == b.area) {
            out.line(&area[0].area);
            for each in area {
                let (tone, status) = match each.status {
                    Some(PromiseStatus::Kept) => (Tone::Good, "kept: "),
                    Some(PromiseStatus::Broken) => (Tone::Bad, "BROKEN: "),
                    Some(PromiseStatus::NotChecked) => (Tone::Plain, "not checked: "),
                    None => (Tone::Plain, ""),
                };
                out.toned(tone, format!("  {status}{}", one_line(&each.statement())));
                out.toned(Tone::Faint, format!("    {}, {}", each.full_name(), each.proof.words()));
                for line in evidence(each) {
                    out.toned(Tone::Faint, format!("    {}", one_line(&line)));
                }
                if let Some(problem) = &each.problem
                    && (!each.tests.is_empty() || each.check.is_some())
                {
                    out.toned(tone, format!("    {}", one_line(problem)));
                }
            }
            out.line("");
        }
        if self.promises.iter().any(|each| each.status.is_some()) {
            let [kept, broken, unchecked] =
                [PromiseStatus::Kept, PromiseStatus::Broken, PromiseStatus::NotChecked]
                    .map(|it| self.with_status(it));
            out.line(format!(
                "{}: {kept} kept, {broken} broken, {unchecked} not checked.",
                count(self.promises.len(), "promise")
            ));
        } else if !self.promises.is_empty() {
            out.line(format!("{}. `--run` runs the tests.", count(self.promises.len(), "promise")));
        }
    }

    fn markdown(&self, out: &mut Text) {
        out.line(format!("# What {} promises", cell(&self.project)));
        for area in self.promises.chunk_by(|a, b| a.area == b.area) {
            out.line(format!("\n## {}", cell(&area[0].area)));
            for each in area {
                out.line(format!(
                    "\n### {}\n",
                    cell(if each.name.is_empty() { &each.title } else { &each.name })
                ));
                if !each.words.is_empty() {
                    out.line(format!("{}\n", cell(&each.words)));
                }
                out.line(format!("- `{}`, {}", each.full_name(), each.proof.words()));
                let status = each.status.map(|status| {
                    format!("{status}{}", list(each.problem.iter().map(|why| format!(": {why}"))))
                });
                for line in evidence(each).into_iter().chain(status) {
                    out.line(format!("- {}", cell(&line)));
                }
            }
        }
    }

    fn changes(&self, diff: &PromiseDiff, out: &mut Text) {
        let is_markdown = self.format == LogFormatChoice::Markdown;
        let safe = |line: String| if is_markdown { cell(&line) } else { line };
        let named = |each: &Promise| format!("{} ({})", each.statement(), each.full_name());
        out.line(if is_markdown {
            "# Changes to the promises".to_owned()
        } else {
            format!(
                "{} added, {} changed, {} dropped.",
                diff.added.len(),
                diff.changed.len(),
                diff.dropped.len()
            )
        });
        out.section(
            "Added",
            diff.added.iter().map(|each| safe(format!("{}, {}", named(each), each.proof.words()))),
        );
        let changed = |ChangedPromise { before, after }: &ChangedPromise| {
            format!("{}, in the place of: {}", named(after), named(before))
        };
        out.section("Changed", diff.changed.iter().map(changed).map(safe));
        let why = |each: &Promise| {
            each.retired.as_ref().map_or("withdrawn from its plan or with it".to_owned(), ToString::to_string)
        };
        out.section(
            "Dropped",
            diff.dropped.iter().map(|each| safe(format!("{}, {}", named(each), why(each)))),
        );
    }
}

impl Report for PromisesReport {
    fn text(&self, out: &mut Text) {
        match &self.diff {
            Some(diff) => self.changes(diff, out),
            None if self.format == LogFormatChoice::Markdown => self.markdown(out),
            None => self.terminal(out),
        }
        out.aside(|out| {
            if self.diff.is_none() && self.promises.is_empty() && self.unreadable.is_empty() {
                out.line(if self.is_filtered {
                    "No promise rests on that path or has those words."
                } else {
                    "Nothing is promised yet. A criterion becomes a promise when its slice lands, and `git cadence draft new --from TESTS` adopts existing tests."
                });
            }
            if !self.not_landed.is_empty() {
                out.line(format!("Left out until merged into the integration branch: {}.", short_list(&self.not_landed)));
            }
        });
        if let [first, rest @ ..] = &self.unreadable[..] {
            out.error(first);
            if !rest.is_empty() {
                out.warn(format!("the promises of {} are left out too", count(rest.len(), "more slice")));
            }
        }
    }

    fn exit(&self) -> Exit {
        match self.unreadable.first() {
            _ if self.with_status(PromiseStatus::Broken) > 0 => Exit::Failure,
            Some(_) => Exit::BadInput,
            None => Exit::Success,
        }
    }
}
