//! Times the commands in generated repositories, as multiples of `git rev-parse HEAD` in the same run.
//!
//! `cargo bench --bench speed -- --scale 1,10 --peer "node cadence.cjs"`

mod project;
mod texts;

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;

use self::project::Project;

#[derive(Parser)]
struct Args {
    /// Multiples of the usual size: 2,700 files, 500 test files, 300 records and 700 ledger entries
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    scale: Vec<usize>,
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

struct Row {
    name: &'static str,
    line: &'static str,
    /// At the usual size, and at ten times.
    targets: [u32; 2],
    /// What comes before each run, and is not timed.
    before: fn(&mut Project),
}

const fn row(name: &'static str, line: &'static str, targets: [u32; 2]) -> Row {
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
    row("verify coverage", "verify coverage --explain AC-1", [20, 150]),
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
            let is_ours_alone = ["baseline", "no cache"].iter().any(|word| row.name.contains(word));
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

/// The medians of the command and of git. They take turns, so that both meet the same load.
fn measure(project: &mut Project, row: &Row, seconds: f64) -> (Duration, Duration) {
    let (mut own, mut git, started) = (Vec::new(), Vec::new(), Instant::now());
    // The first turn fills the caches, and is left out.
    while own.len() < 4 || started.elapsed().as_secs_f64() < seconds {
        (row.before)(project);
        let yardstick = || time(project.git("rev-parse HEAD"), 0);
        git.push([yardstick(), yardstick()][1]);
        own.push(time(project.command(row.line), if row.name.ends_with("blocked") { 2 } else { 0 }));
    }
    let median = |times: &mut [Duration]| *times.select_nth_unstable(times.len() / 2).1;
    (median(&mut own[1..]), median(&mut git[1..]))
}

/// A run that ends otherwise than expected did not do the work, and has no time.
fn time(mut command: Command, expected: i32) -> Duration {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().expect("the program starts");
    let took = started.elapsed();
    assert_eq!(status.code(), Some(expected), "{command:?}: {:?}", command.stderr(Stdio::piped()).output());
    took
}
