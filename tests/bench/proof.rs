//! Times the proof of a real commit, as a multiple of its project's own warm test run.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::project::{Project, succeed};
use crate::{Args, median, time};

/// A clone in which a commit's changes are uncommitted work.
struct Work<'a> {
    project: Project,
    /// The folder for scratch checkouts, which is empty at first.
    cache: &'a Path,
    changed_files: Vec<String>,
    edits: usize,
}

impl<'a> Work<'a> {
    fn of(project: Project, commit: &str, cache: &'a Path) -> Self {
        succeed(project.git(&format!("checkout --quiet -B main {commit}~")));
        succeed(project.git("remote remove origin"));
        succeed(project.command("init"));
        project.commit();
        succeed(project.git("switch --quiet --create work"));
        succeed(project.git(&format!("cherry-pick --no-commit {commit}")));
        let listed = project.git("diff --cached --name-only --diff-filter=d").output().expect("git starts");
        let changed_files = String::from_utf8_lossy(&listed.stdout).lines().map(str::to_owned).collect();
        Self { project, cache, changed_files, edits: 0 }
    }

    fn tool(&self, line: &str) -> Command {
        let mut command = self.project.command(line);
        command.env("XDG_CACHE_HOME", self.cache);
        command
    }

    /// Adds a comment to each changed source, so that no earlier build or run can stand for the next.
    fn edit(&mut self) {
        self.edits += 1;
        for file in &self.changed_files {
            let marker = match Path::new(file).extension().and_then(|it| it.to_str()) {
                Some("py" | "rb") => "#",
                Some("go" | "rs" | "js" | "ts" | "java" | "cs") => "//",
                _ => continue,
            };
            // The process id keeps a compiler's cache from knowing the text from an earlier benchmark.
            let comment = format!("{marker} Edit {} of {}.\n", self.edits, std::process::id());
            let opened = OpenOptions::new().append(true).open(self.project.dir.join(file));
            opened.and_then(|mut file| file.write_all(comment.as_bytes())).expect("the file is edited");
        }
    }

    fn settle_again(&self) -> Duration {
        let phases = fs::read_dir(self.project.dir.join(".cadence/phases")).expect("a slice was settled");
        let phase = phases.flatten().find(|entry| entry.path().is_dir()).expect("it has a phase").file_name();
        succeed(self.tool(&format!("draft reopen {} 01", phase.display())));
        time(self.tool("settle"), &[0])
    }
}

pub fn time_a_proof(args: &Args, repo: &Path, commit: &str, suite: &str, home: &Path) {
    let cache = home.join("cache");
    let mut work = Work::of(Project::fresh_clone(repo, home.join("proof"), None), commit, &cache);
    let shell = |project: &Project, line: &str| {
        let mut command = project.program(&["sh".into(), "-c".into(), line.into()], "");
        // Go keeps its builds there too, and a user's own runs would have warmed them.
        command.env("XDG_CACHE_HOME", &cache);
        command
    };
    succeed(shell(&work.project, suite));
    let first = time(work.tool("settle --title 'The change works'"), &[0]);

    let mut turns: [Vec<Duration>; 3] = Default::default();
    for _ in 0..args.turns.get() {
        let [warm, unchanged, edited] = &mut turns;
        unchanged.push(work.settle_again());
        work.edit();
        // A user has run the tests before asking for a proof, so the build in their own folder is warm.
        succeed(shell(&work.project, suite));
        warm.push(time(shell(&work.project, suite), &[0]));
        edited.push(work.settle_again());
    }
    let [warm, unchanged, edited] = turns.map(|mut times| median(&mut times));
    let mut rows = vec![
        ("the suite", warm),
        ("the first settle, with --title", first),
        ("a second settle", unchanged),
        ("a second settle, after an edit", edited),
    ];
    if let Some(judge) = &args.judge {
        let clone = Project::fresh_clone(repo, home.join("judge"), None);
        succeed(clone.git(&format!("checkout --quiet {commit}")));
        // Finding a weak test is the judge's work, and may be its reason to exit with 1.
        rows.push((judge, time(shell(&clone, judge), &[0, 1])));
    }
    println!("| Work | Seconds | Times the suite |\n|---|---|---|");
    for (name, took) in rows {
        println!("| {name} | {:.2} | {:.2} |", took.as_secs_f64(), took.div_duration_f64(warm));
    }
}
