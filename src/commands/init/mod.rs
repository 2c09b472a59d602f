//! Sets a project up. Everything is worked out before anything is written.

mod ci;
mod scaffold;

use std::path::{Path, PathBuf};

use serde::Serialize;

use self::ci::Ci;
use self::scaffold::Setup;
use super::Context;
use super::config::detect::surveying;
use super::hooks::install::{Offer, in_brief};
use crate::config;
use crate::config::detect::{self, Detected};
use crate::error::{Error, Result};
use crate::files;
use crate::git::Repo;
use crate::githooks::State;
use crate::project::{DIR, Project};
use crate::report::{Report, Text};

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    #[command(flatten)]
    scaffold: scaffold::Args,
    /// Make this folder the project, and not the nearest one with a manifest or the repository's top
    #[arg(long)]
    here: bool,
    #[command(flatten)]
    hooks: Offer,
    #[command(flatten)]
    ci: ci::Args,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave the coding agent's settings alone, as this version always does
    #[arg(long)]
    skip_host_wire: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Initialized {
    dry_run: bool,
    already_initialized: bool,
    /// Absent when only a CI job is added.
    #[serde(flatten)]
    setup: Option<Setup>,
    hooks: Option<State>,
    ci: Option<Ci>,
}

/// What the project's files say about it.
struct Found {
    detected: Detected,
    package_name: Option<String>,
}

pub fn run(cx: &Context, args: Args) -> Result<Initialized> {
    let repo = Repo::open(&cx.dir)?;
    let root = if args.here { cx.dir.clone() } else { nearest_top(&repo, &cx.dir)? };
    let mut project = Project::at(repo, &root);
    let (dry_run, already_initialized) = (args.dry_run, root.join(config::PATH).exists());
    let only_ci = already_initialized && args.ci.ci.is_some() && args.scaffold == scaffold::Args::default();
    if already_initialized && !only_ci && !dry_run {
        return Err(Error::bad_input(format!("{} is already initialized: it has {}", root.display(), config::PATH))
            .hint("change it with `git cadence config set`; for a further project in a subfolder, use `git cadence init --here`")
            .hint("`git cadence onboard` makes a clone ready, and `git cadence init --ci` adds a CI job"));
    }

    let found = survey(&project)?;
    let languages = found.detected.languages.clone();
    let setup = if only_ci {
        project.load_config()?.iter().for_each(|mistake| cx.console.warn(mistake));
        None
    } else {
        Some(scaffold::plan(cx, &mut project, args.scaffold, found)?)
    };
    let ci = Ci::plan(&project, &languages, &args.ci, dry_run)?;
    let mut hooks = None;
    if !dry_run {
        setup.iter().try_for_each(|setup| setup.write(&project))?;
        ci.iter().try_for_each(|ci| ci.write(&project))?;
        hooks = (!only_ci || args.hooks.hooks).then(|| args.hooks.make(cx, &project.repo)).transpose()?;
    }
    Ok(Initialized { dry_run, already_initialized, setup, hooks, ci })
}

/// The nearest folder that is a project or looks like the top of one.
fn nearest_top(repo: &Repo, dir: &Path) -> Result<PathBuf> {
    for each in dir.ancestors().take_while(|each| each.starts_with(&repo.root)) {
        if files::names(each)?.iter().any(|name| name == DIR || detect::is_marker(name)) {
            return Ok(each.to_owned());
        }
    }
    Ok(repo.root.clone())
}

fn survey(project: &Project) -> Result<Found> {
    surveying(project, |survey| {
        let package_name =
            survey.package()?["name"].as_str().and_then(|name| name.rsplit('/').next()).map(str::to_owned);
        Ok(Found { detected: detect::detect(survey)?, package_name })
    })
}

impl Report for Initialized {
    fn text(&self, out: &mut Text) {
        self.setup.iter().for_each(|setup| setup.text(out, self.dry_run, self.already_initialized));
        self.hooks.iter().for_each(|hooks| out.line(format!("  git hooks     {}", in_brief(hooks))));
        self.ci.iter().for_each(|ci| ci.text(out, self.dry_run));
        self.setup.iter().filter(|_| !self.dry_run).for_each(|setup| out.next(setup.next()));
    }
}
