//! Reads the project, and words what the terminal view shows.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::base::console::CapturedConsole;
use crate::base::error::{ErrorContext, Result};
use crate::base::files;
use crate::base::ids::Slice;
use crate::base::report::{Report, Text, Tone, abridged, count, list, one_line};
use crate::commands::jobs::watch::JobStatus;
use crate::commands::overview::WorktreeOverview;
use crate::frontend::board::layout::timestamp;
use crate::frontend::board::now_summary::{NowNeed, NowSummary};
use crate::frontend::board::record_cache::RecordCache;
use crate::frontend::board::site::BoardSite;
use crate::model::project::Project;
use crate::model::record::Verdict;
use crate::model::state::LoopPosition;
use crate::proof::runners::without_colour;
use crate::workflow::Context;
use crate::workflow::history::stage::SliceStage;
use crate::workflow::jobs::JobFolder;

/// One row of the Now view.
pub struct NowRow {
    pub text: String,
    pub style: RowStyle,
    pub subject: RowSubject,
}

/// How a row is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowStyle {
    Heading,
    Toned(Tone),
}

/// What a row is about, which decides what the keys open.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct RowSubject {
    pub slice: Option<Slice>,
    /// The worktree whose job belongs to the row. Without one, it is the current worktree.
    pub worktree: Option<PathBuf>,
    pub is_a_job: bool,
}

/// Opens the project anew for each read, as the server does for each page.
pub struct BoardReader {
    dir: PathBuf,
    records: RecordCache,
}

impl BoardReader {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir, records: RecordCache::default() }
    }

    /// Warnings are dropped here, since they would be printed over the view. They were given once before it opened.
    fn project(&self) -> Result<Project> {
        Context { dir: self.dir.clone(), console: &CapturedConsole::default() }.project()
    }

    pub fn with_site<T>(&mut self, read: impl FnOnce(&BoardSite) -> Result<T>) -> Result<T> {
        read(&BoardSite::read(&self.project()?, &mut self.records, false)?)
    }

    pub fn now(&mut self) -> Result<Vec<NowRow>> {
        self.with_site(|site| Ok(NowRows::of(site, &NowSummary::of(site)?)))
    }

    /// Returns what `show` prints of a slice.
    pub fn proof(&mut self, which: &Slice) -> Result<Text> {
        self.with_site(|site| Ok(Text::of(&site.details(which)?)))
    }

    /// Returns the status and the events of a worktree's latest job, and the end of each worker's output.
    pub fn job_log(&self, worktree: Option<&Path>) -> Result<Text> {
        let project = self.project()?;
        let folder = JobFolder::find(&project.in_worktree(worktree.unwrap_or(&project.root))?, None)?;
        let (job, mut text) = (folder.read()?, Text::default());
        JobStatus::of(&job).text(&mut text);
        text.line("\nEvents");
        for event in folder.events()? {
            text.line(format!("{} {event}", event.at));
        }
        for task in job.tasks.iter().map(|task| &task.outcome) {
            if let Some(output) = task.log.as_deref().map(tail).transpose()?.flatten() {
                text.line(format!("\nThe last output of {}", task.id));
                text.quote(&without_colour(&output));
            }
        }
        Ok(text)
    }
}

/// Reads the last lines of a log, which may be far too large to read every second.
fn tail(path: &Path) -> Result<Option<String>> {
    const BYTES: u64 = 16 * 1024;
    let Some(mut file) = files::optional(File::open(path), path)? else { return Ok(None) };
    let failed = || format!("could not read {}", path.display());
    let (start, mut bytes) = (file.metadata().doing(failed)?.len().saturating_sub(BYTES), Vec::new());
    file.seek(SeekFrom::Start(start)).and_then(|_| file.take(BYTES).read_to_end(&mut bytes)).doing(failed)?;
    let cut_mark = if start > 0 { "…" } else { "" };
    Ok(Some(format!("{cut_mark}{}", String::from_utf8_lossy(&bytes))))
}

/// The rows of the Now view, while they are written.
#[derive(Default)]
struct NowRows {
    rows: Vec<NowRow>,
    /// What the next rows are about.
    subject: RowSubject,
}

impl NowRows {
    fn of(site: &BoardSite, summary: &NowSummary) -> Vec<NowRow> {
        let mut out = Self::default();
        for notice in &site.notices {
            out.row(Tone::Bad, 0, notice);
        }
        out.needs(summary);
        if site.slices.is_empty() {
            out.row(Tone::Faint, 1, "No work has been planned yet. `git cadence draft new` starts a plan.");
        }
        out.heading("Worktrees");
        for worktree in &summary.worktrees {
            out.worktree(summary, worktree);
        }
        if !summary.latest.is_empty() {
            out.heading("Latest attempts");
        }
        for attempt in &summary.latest {
            out.subject.slice = Some(attempt.slice.clone());
            let (tone, at) =
                (attempt.headline.verdict.map_or(Tone::Plain, Verdict::tone), timestamp(&attempt.at));
            out.row(tone, 1, &format!("{} {}: {}, {at}", attempt.slice, attempt.title, attempt.headline));
        }
        out.rows
    }

    fn heading(&mut self, text: &str) {
        self.subject = RowSubject::default();
        self.rows.push(NowRow {
            text: text.into(),
            style: RowStyle::Heading,
            subject: RowSubject::default(),
        });
    }

    fn row(&mut self, tone: Tone, depth: usize, text: &str) {
        let text = "  ".repeat(depth) + &one_line(text);
        self.rows.push(NowRow { text, style: RowStyle::Toned(tone), subject: self.subject.clone() });
    }

    fn needs(&mut self, summary: &NowSummary) {
        self.heading("Needs a person");
        if summary.needs.is_empty() {
            self.row(Tone::Faint, 1, "Nothing waits for you.");
        }
        for NowNeed { need, worktree, .. } in &summary.needs {
            self.subject =
                RowSubject { slice: need.slice.clone(), worktree: worktree.clone(), is_a_job: false };
            self.row(Tone::Bad, 1, &need.text);
            for gate in summary.gates_behind(need) {
                self.row(Tone::Plain, 2, &format!("{}: {}", gate.gate, gate.detail));
            }
            let place = worktree.as_ref().map(|path| format!(" (in {})", path.display())).unwrap_or_default();
            self.row(Tone::Faint, 2, &format!("{}{place}", need.command));
        }
    }

    fn worktree(&mut self, summary: &NowSummary, worktree: &WorktreeOverview) {
        self.subject = RowSubject::of(worktree);
        let branch = worktree.branch.as_deref().unwrap_or("detached");
        let position = worktree.loop_position.map_or("unknown", LoopPosition::as_str);
        let settling = if worktree.settling { ", settling" } else { "" };
        self.row(Tone::Plain, 1, &format!("{branch}: {position}{settling} ({})", worktree.path.display()));
        for open in &worktree.slices {
            self.subject.slice = Some(open.slice.clone());
            let title = open.title.as_deref().unwrap_or_default();
            let parked = if open.parked { "parked, " } else { "" };
            let progress = format!("{} of {} done", open.tasks_done, count(open.tasks, "task"));
            self.row(Tone::Plain, 2, &format!("{} {title}: {}, {parked}{progress}", open.slice, open.stage));
            if let Some(attempt) = summary.refusal_of(&open.slice) {
                self.row(
                    Tone::Bad,
                    3,
                    &format!("refused by {}, {}", list(&attempt.refused_by), timestamp(&attempt.at)),
                );
            }
        }
        if let Some(slice) = &worktree.spec {
            self.subject.slice = Some(slice.clone());
            self.row(Tone::Plain, 2, &format!("{slice}: {}", SliceStage::Spec));
        } else if worktree.slices.is_empty() {
            self.row(Tone::Faint, 2, "No slice is open here.");
        }
        if let Some(job) = &worktree.unfinished {
            (self.subject.slice, self.subject.is_a_job) = (Some(job.slice.clone()), true);
            self.row(Tone::Plain, 2, &format!("Job {}: {}", job.id, job.state));
            for task in job.tasks.iter().map(|task| &task.outcome) {
                let reason = abridged(task.reason.as_deref().unwrap_or_default(), 200);
                self.row(Tone::Plain, 3, &format!("{} {} {reason}", task.id, task.state));
            }
        }
    }
}

impl RowSubject {
    fn of(worktree: &WorktreeOverview) -> Self {
        let slice = worktree.slices.first().map(|open| open.slice.clone());
        Self { slice, worktree: Some(worktree.path.clone()), is_a_job: false }
    }
}
