//! `inspect --history`: where change concentrates, and how much of it no settled slice covers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::report::{Report, Text, count};
use crate::model::project::{DIR, Project};
use crate::storage::git::{Churn, Oid, Repo};
use crate::workflow::Context;
use crate::workflow::history::arrivals;
use crate::workflow::history::attribution::Attribution;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Show where change concentrates, and how much of it no settled slice covers
    #[arg(long)]
    pub history: bool,
    /// How many of the latest commits to read, merges aside
    #[arg(long, requires = "history", default_value = "500", value_name = "N")]
    recent: std::num::NonZeroUsize,
    /// How many files and folders to list
    #[arg(long, requires = "history", default_value = "15", value_name = "N")]
    top: usize,
}

/// The report of `inspect --history` lists the files and folders that change most.
#[derive(Serialize)]
pub struct HotspotsReport {
    /// Whether `init` has been run.
    initialised: bool,
    /// Whether the clone is shallow, in which case older commits and the oldest one that it has are left out.
    shallow: bool,
    total: ChangeCounts,
    folders: Vec<Hotspot>,
    files: Vec<Hotspot>,
}

#[derive(Serialize)]
struct Hotspot {
    path: String,
    #[serde(flatten)]
    counts: ChangeCounts,
}

/// These counts describe the changes to some files, where a change is what one commit did to one file.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct ChangeCounts {
    commits: usize,
    changes: u64,
    lines: u64,
    uncovered_changes: u64,
    uncovered_lines: u64,
    #[serde(skip)]
    seen: BTreeSet<Oid>,
}

impl ChangeCounts {
    fn add(&mut self, churn: &Churn, is_covered: bool) {
        self.commits += usize::from(self.seen.insert(churn.commit));
        self.changes += 1;
        self.lines += churn.lines;
        if !is_covered {
            self.uncovered_changes += 1;
            self.uncovered_lines += churn.lines;
        }
    }

    /// Formats the uncovered share, rounded so that 0% means none at all and 100% means all.
    fn uncovered_percent(&self) -> String {
        let share = self.uncovered_changes * 100 / self.changes.max(1);
        format!("{}%", share.max(u64::from(self.uncovered_changes > 0)))
    }
}

pub fn run(cx: &Context, args: Args) -> Result<HotspotsReport> {
    let found = cx.project_if_any()?;
    let initialised = found.is_some();
    let uninitialised = || {
        Repo::open(&cx.dir).map(|repo| (repo.root.clone(), repo)).map(|(root, repo)| Project::at(repo, &root))
    };
    let project = found.map_or_else(uninitialised, Ok)?;
    cx.mention_shallow(&project);
    cx.mention_unimported(&project)?;
    let (mut total, mut folders, mut files) = (ChangeCounts::default(), BTreeMap::new(), BTreeMap::new());
    if let Some(head) = super::head(&project)? {
        let recent = project.repo.commit_infos(
            None,
            head,
            &["--no-merges".into(), format!("--max-count={}", args.recent)],
        )?;
        let mut commits = Vec::new();
        for commit in recent {
            if !project.repo.is_cut_off(commit.id)? {
                commits.push(commit.id);
            }
        }
        let arrivals = arrivals::up_to(&project, head)?;
        if let Some(error) = arrivals::first_missing_record(&arrivals) {
            return Err(error);
        }
        let attribution = Attribution::of(&project, &arrivals);
        for churn in project.repo.churn(&commits)? {
            // Only the project's own `.cadence/` is bookkeeping. A nested folder of that name is ordinary content.
            let path = churn.path.strip_prefix(&project.prefix);
            let Some(path) = path.filter(|path| !Path::new(path).starts_with(DIR)) else {
                continue;
            };
            let is_covered = !attribution.claims(churn.commit, path)?.is_empty();
            let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let counters = [
                folders.entry(format!("{folder}/")).or_default(),
                files.entry(path.into()).or_default(),
                &mut total,
            ];
            for counts in counters {
                counts.add(&churn, is_covered);
            }
        }
    }
    let top = |all: BTreeMap<String, ChangeCounts>| {
        let mut spots: Vec<_> = all.into_iter().map(|(path, counts)| Hotspot { path, counts }).collect();
        spots.sort_by_key(|spot| std::cmp::Reverse((spot.counts.commits, spot.counts.lines)));
        spots.truncate(args.top);
        spots
    };
    Ok(HotspotsReport {
        initialised,
        shallow: project.repo.is_shallow(),
        total,
        folders: top(folders),
        files: top(files),
    })
}

impl Report for HotspotsReport {
    fn text(&self, out: &mut Text) {
        let total = &self.total;
        if total.changes == 0 {
            return out.line(if self.shallow {
                "This clone is too shallow to show any change."
            } else {
                "No commit has changed any code yet."
            });
        }
        out.line(format!(
            "{} made {} to files, of {}. Outside any settled slice: {} ({}), of {}.",
            count(total.commits, "commit"),
            count(total.changes as usize, "change"),
            count(total.lines as usize, "line"),
            count(total.uncovered_changes as usize, "change"),
            total.uncovered_percent(),
            count(total.uncovered_lines as usize, "line"),
        ));
        for (kind, spots) in [("folder", &self.folders), ("file", &self.files)] {
            out.line(format!("\ncommits     lines  uncovered  {kind}"));
            for Hotspot { path, counts } in spots {
                let path = path.replace('\n', "\\n");
                out.line(format!(
                    "{:>7}  {:>8}  {:>9}  {path}",
                    counts.commits,
                    counts.lines,
                    counts.uncovered_percent()
                ));
            }
        }
        if !self.initialised {
            out.line("");
            out.next("init");
        }
    }
}
