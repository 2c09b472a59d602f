//! `demo` and `tutorial`: one real turn of the loop, in a repository made for it.

mod projects;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use self::projects::{DemoProject, KITS};
use crate::base::console::Prompting;
use crate::base::error::{Error, ErrorContext, Exit, Result};
use crate::base::files;
use crate::base::process::{self, TrustedCommand};
use crate::base::report::{Report, Text, Tone, list};
use crate::commands::{CommandOutput, CommandRunner};
use crate::model::project::DIR;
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
pub struct Tutorial {
    /// Go straight through
    #[arg(long)]
    no_pause: bool,
}

impl From<Tutorial> for Args {
    fn from(tutorial: Tutorial) -> Self {
        Self { interactive: !tutorial.no_pause, ..Self::default() }
    }
}

#[derive(Serialize)]
pub struct Demonstration {
    runner: &'static str,
    steps: Vec<DemoStep>,
    /// Where the repository was left.
    kept: Option<PathBuf>,
}

#[derive(Serialize)]
struct DemoStep {
    command: String,
    exit: u8,
}

struct DemoRun<'a> {
    cx: Context<'a>,
    engine: CommandRunner,
    pauses: bool,
    steps: Vec<DemoStep>,
}

pub fn run(cx: &Context, args: Args, engine: CommandRunner) -> Result<Demonstration> {
    process::catch_interrupts()?;
    let sandbox = (!args.in_place).then(files::temporary_dir).transpose()?;
    let dir = match &sandbox {
        Some(sandbox) => sandbox.path().canonicalize().doing(|| "could not find the temporary folder")?,
        None => vacant(&cx.dir)?,
    };
    let works = |kit: &&DemoProject| TrustedCommand::new(kit.probe[0], &dir).args(&kit.probe[1..]).works();
    let kit = KITS.iter().find(works).ok_or_else(|| {
        Error::new("the demo runs real tests, and found no test runner")
            .hint(format!("install one of {}", list(KITS.iter().map(|kit| kit.runner))))
    })?;
    let pauses = args.interactive && cx.console.prompting() == Prompting::Available;
    let mut stage =
        DemoRun { cx: Context { dir: dir.clone(), console: cx.console }, engine, pauses, steps: Vec::new() };
    stage.play(kit)?;
    let kept = match sandbox {
        Some(sandbox) => args.keep.then(|| sandbox.keep()),
        None => Some(dir),
    };
    Ok(Demonstration { runner: kit.runner, steps: stage.steps, kept })
}

/// The demo makes branches and commits, which it must not do among somebody's work.
fn vacant(dir: &Path) -> Result<PathBuf> {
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
    fn play(&mut self, kit: &DemoProject) -> Result<()> {
        self.beat(&format!(
            "A shop whose prices go negative under a large discount, tested with {}.",
            kit.runner
        ))?;
        self.git(&["init", "--quiet"])?;
        self.git(&["symbolic-ref", "HEAD", "refs/heads/main"])?;
        for (path, text) in kit.scaffolding.iter().chain(&[(kit.source, kit.code[0])]) {
            files::write(&self.cx.dir.join(path), text)?;
        }
        self.cadence(&["init", "--name", "shop", "--no-hooks"], Exit::Success)?;
        self.commit("Open the shop")?;
        self.git(&["switch", "--quiet", "--create", "cap-discount"])?;

        self.beat("Plan the fix as a criterion and a task, and approve it.")?;
        let files = format!("{},{}", kit.source, kit.test);
        for command in [
            &["draft", "new", "--title", "Cap the discount"][..],
            &["draft", "set-objective", "--text", "No price is below zero."],
            &[
                "draft",
                "add-ac",
                "--given",
                "a price of 1000",
                "--when",
                "150% is taken off",
                "--then",
                "the price is 0",
            ],
            &[
                "draft",
                "add-task",
                "--files",
                &files,
                "--action",
                "cap the discount",
                "--verify",
                "run the tests",
                "--done",
                "AC-1",
                "--stop",
                "when they pass",
            ],
            &["draft", "approve"],
        ] {
            self.cadence(command, Exit::Success)?;
        }

        self.beat("Claim that it is done, with a test that asserts nothing.")?;
        self.write(kit.test, kit.tests[0])?;
        self.cadence(&["done", "T1"], Exit::Success)?;
        self.cadence(&["settle", "run"], Exit::Failure)?;

        self.beat("Do the work, and test it for real.")?;
        self.write(kit.source, kit.code[1])?;
        self.write(kit.test, kit.tests[1])?;
        self.cadence(&["settle", "run"], Exit::Success)?;

        self.beat("Commit the plan with the code, and check it as a pull request would be checked.")?;
        self.commit("Cap the discount")?;
        self.cadence(&["verify", "phase", "--changed", "--base", "main"], Exit::Success)
    }

    fn beat(&self, words: &str) -> Result<()> {
        if self.pauses && !self.steps.is_empty() {
            std::thread::sleep(Duration::from_millis(2500));
        }
        self.cx.console.tell(|out| out.line(format!("\n== {words}")));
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
        let CommandOutput { mut text, exit, .. } = (self.engine)(&self.cx, words)?;
        // It is all one story, so it all goes to standard output.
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

    /// The user's hooks and signing key have no business here.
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

impl Report for Demonstration {
    fn text(&self, out: &mut Text) {
        out.good(
            "\nThe false claim was refused, the honest work settled, and the pull-request check passed.",
        );
        if let Some(dir) = &self.kept {
            out.line(format!("The repository is at {}", dir.display()));
        }
        out.line("To start in a project of your own, run `git cadence init` there.");
    }
}
