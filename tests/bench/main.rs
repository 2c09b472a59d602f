//! Times the commands in a real repository or in generated ones, as multiples of `git rev-parse HEAD` in the same run.
//!
//! `cargo bench --bench speed -- --scale 1,10 --peer "node cadence.cjs"`

mod past;
mod project;
mod proof;
mod texts;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;

use self::project::Project;

#[derive(Parser)]
struct Args {
    /// Multiples of the usual size: 2,700 files, 500 test files, 300 records and 700 ledger entries
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    scale: Vec<usize>,
    /// A real project that has a `.cadence/`, to time in the place of generated ones. It is cloned, and not changed
    #[arg(long, value_name = "DIR", requires = "work")]
    repo: Option<PathBuf>,
    /// With --repo, time the proof of this commit instead. The project needs no `.cadence/` for that
    #[arg(long, value_name = "REV", group = "work", requires_all = ["repo", "suite"])]
    commit: Option<String>,
    /// With --commit, the project's own test command, which is the yardstick
    #[arg(long, value_name = "CMD")]
    suite: Option<String>,
    /// With --commit, a command that judges the commit when it is HEAD, such as a mutation tester
    #[arg(long, value_name = "CMD")]
    judge: Option<String>,
    /// With --commit, the number of turns from which a median is taken
    #[arg(long, default_value = "5")]
    turns: std::num::NonZeroUsize,
    /// With --repo, the criterion to explain, such as 12-01/AC-1
    #[arg(long, value_name = "AC", group = "work", requires_all = ["repo", "line"])]
    criterion: Option<String>,
    /// With --repo, the line to ask `why` about
    #[arg(long, value_name = "FILE:LINE")]
    line: Option<String>,
    /// Another tool with the commands of CADENCE 1.65, to time in a repository of its own
    #[arg(long, value_name = "CMD")]
    peer: Option<String>,
    /// Only the rows whose names hold this
    #[arg(long, default_value = "")]
    only: String,
    /// The seconds to spend on each figure
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// Make the repositories here and leave them, for a profiler
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// What cargo passes
    #[arg(long, hide = true)]
    bench: bool,
}

struct Row<'a> {
    name: &'static str,
    line: &'a str,
    /// At the usual size, and at ten times.
    targets: [u32; 2],
    /// What comes before each run, and is not timed.
    before: fn(&mut Project),
}

const fn row<'a>(name: &'static str, line: &'a str, targets: [u32; 2]) -> Row<'a> {
    Row { name, line, targets, before: |_| {} }
}

const ROWS: &[Row] = &[
    row("status", "status", [3, 3]),
    row("next", "next", [3, 3]),
    row("progress", "progress", [3, 3]),
    row("edit hook, allowed", "host hook claude < allowed.json", [3, 3]),
    row("edit hook, blocked", "host hook claude < blocked.json", [3, 3]),
    row("recommendation list", "recommendation list", [7, 60]),
    row("summary verify-all", "summary verify-all", [10, 70]),
    Row {
        before: |project| project.forget(),
        ..row("summary verify-all, no cache", "summary verify-all", [10, 70])
    },
    row("verify coverage", "verify coverage --explain 290-01/AC-1", [20, 150]),
    row("log", "log", [40, 400]),
    row("why", "why packages/p0/src/d0/f1.ts:3", [60, 600]),
    row("promises", "promises", [100, 1000]),
    row(
        "verify phase, 9 slices",
        "verify phase --changed --base main --no-test-run --allow-unsettled",
        [50, 200],
    ),
    row("recommendation add", "recommendation add --title More --summary More", [15, 20]),
    Row {
        before: |project| project.ready_to_settle("off"),
        ..row("settle", "settle run --auto", [100, 400])
    },
    Row {
        before: |project| project.ready_to_settle("warn"),
        ..row("settle, with the baseline", "settle run --auto", [100, 400])
    },
];

fn main() {
    let args = Args::parse();
    let temporary = tempfile::tempdir().expect("a temporary folder");
    let home = args.keep.clone().unwrap_or_else(|| temporary.path().to_owned());
    if let (Some(repo), Some(commit), Some(suite)) = (&args.repo, &args.commit, &args.suite) {
        return proof::time_a_proof(&args, repo, commit, suite, &home);
    }
    if let Some(repo) = &args.repo {
        return time_a_real_project(&args, repo, &home);
    }
    let rows = || ROWS.iter().filter(|row| row.name.contains(&args.only));
    for &scale in &args.scale {
        let started = Instant::now();
        let mut loose = Project::generate(home.join(format!("loose-{scale}")), scale, None);
        let mut packed = loose.packed(home.join(format!("packed-{scale}")));
        let mut peer = args
            .peer
            .as_deref()
            .map(|peer| Project::generate(home.join(format!("peer-{scale}")), scale, Some(peer)));
        println!("\nScale {scale}, generated in {:.0?}.\n", started.elapsed());
        println!(
            "| Work | Target | Loose | Packed | Packed, ms | git, ms | Peer |\n|---|---|---|---|---|---|---|"
        );
        let memory = packed.peak_memory("status");
        for row in rows() {
            let ratio = |(own, git): (Duration, Duration)| format!("{:.1}", own.div_duration_f64(git));
            let (first, second) =
                (measure(&mut loose, row, args.seconds), measure(&mut packed, row, args.seconds));
            let is_ours_alone =
                ["baseline", "no cache", "log", "why", "promises"].iter().any(|word| row.name.contains(word));
            let other =
                peer.as_mut().filter(|_| !is_ours_alone).map(|peer| ratio(measure(peer, row, args.seconds)));
            let target =
                [1, 10].iter().position(|known| *known == scale).map(|at| row.targets[at].to_string());
            let [own, git] = [second.0, second.1].map(|time| time.as_secs_f64() * 1e3);
            let (target, other) = (target.unwrap_or_default(), other.unwrap_or_default());
            println!(
                "| {} | {target} | {} | {} | {own:.1} | {git:.2} | {other} |",
                row.name,
                ratio(first),
                ratio(second)
            );
        }
        println!(
            "\nPeak memory of status: {}.",
            memory.map_or("not measured, for want of GNU time".into(), |kb| format!("{:.1} MB", kb / 1e3))
        );
    }
}

fn time_a_real_project(args: &Args, repo: &Path, home: &Path) {
    let explain = format!("verify coverage --explain {}", args.criterion.as_deref().unwrap_or_default());
    let why = format!("why {}", args.line.as_deref().unwrap_or_default());
    let uncached =
        |name, line, target| Row { before: |project| project.forget(), ..row(name, line, [target; 2]) };
    // Each row says whether the peer has its command.
    let rows = [
        (row("status", "status", [3; 2]), true),
        (row("verify coverage", &explain, [20; 2]), true),
        (uncached("verify coverage, no cache", &explain, 20), false),
        (
            uncached("verify phase, 30 commits", "verify phase --changed --base HEAD~30 --no-test-run", 150),
            true,
        ),
        (row("log", "log", [40; 2]), false),
        (uncached("log, no cache", "log", 40), false),
        (row("why", &why, [60; 2]), false),
        (uncached("why, no cache", &why, 60), false),
        (row("promises", "promises", [100; 2]), false),
    ];
    let mut own = Project::cloned(repo, home.join("real"), None);
    let mut peer = args.peer.as_deref().map(|peer| Project::cloned(repo, home.join("peer"), Some(peer)));
    println!("| Work | Target | Times git | ms | git, ms | Peer |\n|---|---|---|---|---|---|");
    for (row, has_a_peer) in rows.iter().filter(|(row, _)| row.name.contains(&args.only)) {
        let (took, git) = measure(&mut own, row, args.seconds);
        let other =
            if *has_a_peer { peer.as_mut().map(|peer| measure(peer, row, args.seconds)) } else { None };
        let [ms, git_ms] = [took, git].map(|time| time.as_secs_f64() * 1e3);
        let other = other.map(|(took, git)| format!("{:.1}", took.div_duration_f64(git))).unwrap_or_default();
        println!(
            "| {} | {} | {:.1} | {ms:.1} | {git_ms:.2} | {other} |",
            row.name,
            row.targets[0],
            ms / git_ms
        );
    }
}

/// The medians of the command and of git. They take turns, so that both meet the same load.
fn measure(project: &mut Project, row: &Row, seconds: f64) -> (Duration, Duration) {
    let (mut own, mut git, started) = (Vec::new(), Vec::new(), Instant::now());
    // The first turn fills the caches, and is left out.
    while own.len() < 4 || started.elapsed().as_secs_f64() < seconds {
        (row.before)(project);
        let yardstick = || time(project.git("rev-parse HEAD"), &[0]);
        git.push([yardstick(), yardstick()][1]);
        let expected: &[i32] = match row.name {
            "edit hook, blocked" => &[2],
            // A real project may have drifted, and finding that is the work.
            "verify phase, 30 commits" => &[0, 1],
            _ => &[0],
        };
        own.push(time(project.command(row.line), expected));
    }
    (median(&mut own[1..]), median(&mut git[1..]))
}

fn median(times: &mut [Duration]) -> Duration {
    *times.select_nth_unstable(times.len() / 2).1
}

/// A run that ends otherwise than expected did not do the work, and has no time.
fn time(mut command: Command, expected: &[i32]) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().expect("the program starts");
    let took = started.elapsed();
    assert!(
        status.code().is_some_and(|code| expected.contains(&code)),
        "{command:?}: {:?}",
        command.stderr(Stdio::piped()).output()
    );
    took
}
