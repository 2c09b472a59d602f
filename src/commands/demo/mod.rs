//! `demo` and `tutorial`: run the whole loop for real, in a temporary repository.

mod projects;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use self::projects::{DEMO_PROJECTS, DemoProject};
use crate::base::console::Prompting;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::files;
use crate::base::process::{self, TrustedCommand};
use crate::base::report::{Report, Text, Tone, list};
use crate::commands::{CommandOutput, CommandRunner};
use crate::model::project::DIR;
use crate::proof::scratch::area::IdleArea;
use crate::storage::git::git_in;
use crate::workflow::Context;

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    /// Pause between the steps, on a terminal
    #[arg(short, long)]
    interactive: bool,
    /// Leave the repository behind, to look around in
    #[arg(long)]
    keep: bool,
    /// Use the current folder, which must be empty
    #[arg(long)]
    in_place: bool,
}

#[derive(clap::Args, Debug)]
pub struct TutorialArgs {
    /// Go straight through
    #[arg(long)]
    no_pause: bool,
}

impl From<TutorialArgs> for Args {
    fn from(tutorial: TutorialArgs) -> Self {
        Self { interactive: !tutorial.no_pause, ..Self::default() }
    }
}

/// The report of `demo` lists the commands that were run and their exit codes.
#[derive(Serialize)]
pub struct DemoReport {
    runner: &'static str,
    steps: Vec<DemoStep>,
    /// The repository's path, if it was not deleted.
    kept: Option<PathBuf>,
}

#[derive(Serialize)]
struct DemoStep {
    command: String,
    exit: u8,
}

struct DemoRun<'a> {
    cx: Context<'a>,
    run_command: CommandRunner,
    pauses: bool,
    steps: Vec<DemoStep>,
}

pub fn run(cx: &Context, args: Args, run_command: CommandRunner) -> Result<DemoReport> {
    process::catch_interrupts()?;
    let sandbox = (!args.in_place).then(files::temporary_dir).transpose()?;
    let dir = match &sandbox {
        Some(sandbox) => sandbox.path().canonicalize().doing(|| "could not find the temporary folder")?,
        None => require_empty_dir(&cx.dir)?,
    };
    let works = |project: &&DemoProject| {
        TrustedCommand::new(project.probe[0], &dir).args(&project.probe[1..]).works()
    };
    let project = DEMO_PROJECTS.iter().find(works).ok_or_else(|| {
        Error::new("the demo runs real tests, and found no test runner")
            .hint(format!("install one of {}", list(DEMO_PROJECTS.iter().map(|project| project.runner))))
    })?;
    let pauses = args.interactive && cx.console.prompting() == Prompting::Available;
    let mut demo = DemoRun {
        cx: Context { dir: dir.clone(), console: cx.console },
        run_command,
        pauses,
        steps: Vec::new(),
    };
    let outcome = demo.run_steps(project);
    for area in IdleArea::of(std::slice::from_ref(&dir))? {
        cx.best_effort(area.delete());
    }
    outcome?;
    let kept = match sandbox {
        Some(sandbox) => args.keep.then(|| sandbox.keep()),
        None => Some(dir),
    };
    Ok(DemoReport { runner: project.runner, steps: demo.steps, kept })
}

/// Returns `dir` if it is empty. The demo makes branches and commits, which must not end up in somebody's
/// work.
fn require_empty_dir(dir: &Path) -> Result<PathBuf> {
    let names = files::names(dir)?;
    let has_history =
        names.iter().any(|name| name == ".git") && git_in(dir, ["rev-parse", "--verify", "HEAD"]).works();
    let obstacle = names.iter().filter(|name| *name != ".git" || has_history).max_by_key(|name| *name == DIR);
    match obstacle {
        Some(name) => {
            Err(Error::new(format!("--in-place needs an empty folder, and {} has {name}", dir.display()))
                .hint("leave the flag out"))
        }
        None => Ok(dir.to_owned()),
    }
}

impl DemoRun<'_> {
    fn run_steps(&mut self, project: &DemoProject) -> Result<()> {
        self.announce(&format!(
            "A shop whose prices go negative under a large discount, tested with {}.",
            project.runner
        ))?;
        self.git(&["init", "--quiet"])?;
        self.git(&["symbolic-ref", "HEAD", "refs/heads/main"])?;
        for (path, text) in project.scaffolding.iter().chain(&[(project.source, project.code[0])]) {
            files::write(&self.cx.dir.join(path), text)?;
        }
        self.commit("Open the shop")?;
        self.git(&["switch", "--quiet", "--create", "cap-discount"])?;

        self.announce("Cap the discount, with a test that would pass on any code. No set-up is needed to find that out.")?;
        self.write(project.source, project.code[1])?;
        self.write(project.test, project.tests[0])?;
        self.cadence(&["prove"], Exit::Failure)?;

        self.announce("Test it for real.")?;
        self.write(project.test, project.tests[1])?;
        self.cadence(&["prove"], Exit::Success)?;

        self.announce("Keep a record of that, in one command.")?;
        self.cadence(&["init", "--name", "shop", "--no-hooks"], Exit::Success)?;
        self.cadence(&["settle", "--title", "No price is below zero"], Exit::Success)?;
        self.commit("Cap the discount")?;

        self.announce(
            "Larger work is planned first, as criteria that you approve before any code is written.",
        )?;
        for command in [
            &["draft", "new", "--title", "Ignore a negative discount"][..],
            &["draft", "add-ac", "--then", "a negative discount leaves the price as it is"],
            &["draft", "approve"],
        ] {
            self.cadence(command, Exit::Success)?;
        }
        self.write(project.source, project.code[2])?;
        let (path, test) = project.planned_test;
        self.write(path, test)?;
        self.cadence(&["settle"], Exit::Success)?;

        self.announce("Commit the plan with the code. CI checks both records again, with the command that you began with.")?;
        self.commit("Ignore a negative discount")?;
        self.cadence(&["prove", "--base", "main"], Exit::Success)
    }

    fn announce(&self, heading: &str) -> Result<()> {
        if self.pauses && !self.steps.is_empty() {
            std::thread::sleep(Duration::from_millis(2500));
        }
        self.cx.console.tell(|out| out.line(format!("\n== {heading}")));
        process::interrupted()
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        self.cx.console.tell(|out| {
            out.line(format!("\n{path}:"));
            out.quote(text);
        });
        files::write(&self.cx.dir.join(path), text)
    }

    fn cadence(&mut self, words: &[&str], expected: Exit) -> Result<()> {
        let command = format!("git cadence {}", shlex::try_join(words.iter().copied()).unwrap_or_default());
        self.cx.console.tell(|out| out.toned(Tone::Faint, format!("\n$ {command}")));
        let CommandOutput { mut text, exit, .. } = (self.run_command)(&self.cx, words)?;
        // The demo reads as one transcript, so every line goes to standard output.
        text.lines.retain(|line| !line.text.starts_with("Next:"));
        for line in &mut text.lines {
            line.aside = false;
        }
        self.cx.console.show(&text);
        if exit != expected {
            return Err(Error::new(format!(
                "`{command}` exited {}, where the demo expects {}",
                exit as u8, expected as u8
            )));
        }
        self.steps.push(DemoStep { command, exit: exit as u8 });
        Ok(())
    }

    fn commit(&self, message: &str) -> Result<()> {
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--quiet", "--message", message])
    }

    /// Runs git with the user's hooks and commit signing turned off.
    fn git(&self, words: &[&str]) -> Result<()> {
        let settings = [
            "user.name=Demo",
            "user.email=demo@cadence.invalid",
            "commit.gpgSign=false",
            "core.hooksPath=/dev/null",
        ];
        git_in(&self.cx.dir, settings.iter().flat_map(|setting| ["-c", setting]))
            .args(words)
            .bytes()
            .map(drop)
    }
}

impl Report for DemoReport {
    fn text(&self, out: &mut Text) {
        out.good(
            "\nThe hollow test was refused, the honest work settled, and the pull-request check passed.",
        );
        if let Some(dir) = &self.kept {
            out.line(format!("The repository is at {}", dir.display()));
        }
        out.line("To start in a project of your own, run `git cadence prove` there.");
    }
}
