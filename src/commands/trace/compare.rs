//! `trace check` with many transcripts: their verdicts, summed by host and model.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::{Args, RunChecker, TraceReport, tone};
use crate::agents::hosts::Host;
use crate::agents::transcript::judge::{RuleVerdict, TranscriptRule};
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::files;
use crate::base::ids::SliceId;
use crate::base::report::{Report, Text, count, list};
use crate::workflow::Context;

/// The report of `trace check` on many transcripts.
#[derive(Serialize)]
pub struct RunComparison {
    id: SliceId,
    groups: Vec<RunGroup>,
    runs: Vec<ComparedRun>,
    /// Why each transcript that is in no group could not be read.
    unreadable: Vec<String>,
}

#[derive(Serialize)]
struct ComparedRun {
    transcript: String,
    #[serde(flatten)]
    report: TraceReport,
}

/// The runs of one host with one model.
#[derive(Serialize)]
struct RunGroup {
    host: Option<Host>,
    model: Option<String>,
    runs: usize,
    verdicts: VerdictCounts,
    rules: BTreeMap<TranscriptRule, VerdictCounts>,
}

#[derive(Default, Serialize)]
struct VerdictCounts {
    conforms: usize,
    contradicted: usize,
    unknown: usize,
}

impl VerdictCounts {
    fn add(&mut self, verdict: RuleVerdict) {
        match verdict {
            RuleVerdict::Conforms => self.conforms += 1,
            RuleVerdict::Contradicted => self.contradicted += 1,
            RuleVerdict::Unknown => self.unknown += 1,
        }
    }
}

/// A transcript's file, with the model that the user named for it.
struct TranscriptFile {
    path: PathBuf,
    model: Option<String>,
}

/// Expands folders, and splits `MODEL=PATH`. A file that is named twice is one run.
fn transcript_files(dir: &Path, args: &Args) -> Result<Vec<TranscriptFile>> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    for typed in args.transcript.iter().chain(&args.transcripts) {
        let (model, path) = match typed.to_str().and_then(|text| text.split_once('=')) {
            Some((model, path)) if !dir.join(typed).exists() => (Some(model.to_owned()), PathBuf::from(path)),
            _ => (None, typed.clone()),
        };
        let mut paths = vec![path.clone()];
        if dir.join(&path).is_dir() {
            paths = transcripts_below(dir, &path)?;
            if paths.is_empty() {
                let shown = if args.redact { "a folder".into() } else { path.display().to_string() };
                return Err(Error::bad_input(format!("{shown} has no .jsonl, .ndjson or .json file")));
            }
        }
        paths.retain(|path| seen.insert(files::normalised(&dir.join(path))));
        found.extend(paths.into_iter().map(|path| TranscriptFile { path, model: model.clone() }));
    }
    Ok(found)
}

/// Lists the transcripts in a folder and in its subfolders, with paths that begin as the folder was typed.
fn transcripts_below(dir: &Path, typed: &Path) -> Result<Vec<PathBuf>> {
    let (top, mut found) = (dir.join(typed), Vec::new());
    for entry in WalkDir::new(&top).follow_links(true).sort_by_file_name() {
        let entry = entry.doing(|| "could not list the transcripts")?;
        let ending = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_dir()
            && ["json", "jsonl", "ndjson"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        {
            found.push(typed.join(entry.path().strip_prefix(&top).unwrap_or(entry.path())));
        }
    }
    Ok(found)
}

pub(super) fn compare(cx: &Context, checker: &RunChecker, args: &Args) -> Result<RunComparison> {
    let (mut runs, mut unreadable, mut hidden_models) = (Vec::new(), Vec::new(), Vec::new());
    for (number, TranscriptFile { path, model }) in (1..).zip(transcript_files(&cx.dir, args)?) {
        let shown = if args.redact { format!("transcript {number}") } else { path.display().to_string() };
        let mut report = match checker.check(cx, &path, &shown) {
            Ok(report) => report,
            Err(error) if error.exit == Exit::Interrupted => return Err(error),
            Err(error) => {
                unreadable.push(error.chain());
                continue;
            }
        };
        report.model = model.or(report.model);
        if args.redact
            && let Some(name) = &mut report.model
        {
            // A model's name may be private, so only the fact that two runs share one is kept.
            if !hidden_models.contains(name) {
                hidden_models.push(name.clone());
            }
            *name = format!("model {}", 1 + hidden_models.iter().take_while(|each| *each != name).count());
        }
        runs.push(ComparedRun { transcript: shown, report });
    }
    Ok(RunComparison { id: checker.slice.id, groups: groups(&runs), runs, unreadable })
}

fn groups(runs: &[ComparedRun]) -> Vec<RunGroup> {
    let mut groups = BTreeMap::new();
    for ComparedRun { report, .. } in runs {
        let group = groups.entry((report.host, &report.model)).or_insert_with(|| RunGroup {
            host: report.host,
            model: report.model.clone(),
            runs: 0,
            verdicts: VerdictCounts::default(),
            rules: BTreeMap::new(),
        });
        group.runs += 1;
        group.verdicts.add(report.verdict);
        for rule in &report.rules {
            group.rules.entry(rule.rule).or_default().add(rule.verdict);
        }
    }
    groups.into_values().collect()
}

impl RunGroup {
    fn cells(&self) -> Vec<String> {
        let VerdictCounts { conforms, contradicted, unknown } = self.verdicts;
        let broken = self.rules.iter().filter(|(_, counts)| counts.contradicted > 0);
        let mut cells = vec![
            self.host.map_or("unknown", Host::as_str).to_owned(),
            self.model.as_deref().unwrap_or("not named").to_owned(),
        ];
        cells.extend([self.runs, conforms, contradicted, unknown].map(|number| number.to_string()));
        cells.push(list(broken.map(|(rule, counts)| format!("{rule} {}", counts.contradicted))));
        cells
    }
}

impl Report for RunComparison {
    fn text(&self, out: &mut Text) {
        out.line(format!("{} against the plan of {}\n", count(self.runs.len(), "run"), self.id));
        out.table(
            &["host", "model", "runs", "conforms", "contradicted", "unknown", "rules contradicted"],
            self.groups.iter().map(RunGroup::cells).collect(),
        );
        let others =
            Vec::from_iter(self.runs.iter().filter(|run| run.report.verdict != RuleVerdict::Conforms));
        if !others.is_empty() {
            out.line("");
        }
        for ComparedRun { transcript, report } in others {
            let rules =
                report.rules.iter().filter(|rule| rule.verdict == report.verdict).map(|rule| rule.rule);
            out.toned(tone(report.verdict), format!("{transcript}: {} ({})", report.verdict, list(rules)));
        }
        for problem in &self.unreadable {
            out.aside(|out| out.bad(format!("error: {problem}")));
        }
    }

    fn exit(&self) -> Exit {
        match self.runs.iter().map(|run| &run.report).max_by_key(|report| report.verdict) {
            Some(worst) if self.unreadable.is_empty() || worst.verdict == RuleVerdict::Contradicted => {
                worst.exit()
            }
            _ => Exit::BadInput,
        }
    }
}
