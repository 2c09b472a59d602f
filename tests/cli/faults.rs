//! Kills, crowds, full disks and closed pipes.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group, test_kill_process};

use crate::support::*;

/// A write, and what must hold whenever it is cut short.
struct Operation {
    line: &'static str,
    prepare: fn() -> Sandbox,
    /// Asserts that it is whole or absent, and says which.
    is_whole: fn(&Sandbox) -> bool,
}

const SETTLE: Operation = Operation {
    line: "settle run",
    prepare: || {
        let shop = Sandbox::shop();
        let id = shop.set("verification.baseline", "off").recommend("Cap", "");
        shop.built().ok(&format!("recommendation convert {id} --to-phase 01-cap"));
        shop
    },
    is_whole: |shop| {
        let status = shop.json("status");
        let signs = [
            status["loopPosition"] == "IDLE",
            shop.read(PLAN).contains("record: "),
            shop.git(&format!("ls-tree -r {STORE}")).contains("PROOF.json"),
            shop.json("recommendation list").to_string().contains("settle-pending"),
        ];
        assert!(
            signs == [true; 4] || signs == [false; 4] && status["tasks"][0]["status"] == "DONE",
            "{signs:?}"
        );
        signs[0]
    },
};

const ADD: Operation = Operation {
    line: "recommendation add --title Added --summary S --evidence Seen",
    prepare: Sandbox::shop,
    is_whole: |shop| {
        let files = shop.git(&format!("ls-tree -r --name-only {STORE}"));
        assert_eq!(
            files.contains("ledger/evidence"),
            shop.ok("recommendation list").stdout.contains("Added")
        );
        files.contains("ledger/evidence")
    },
};

const SYNC: Operation = Operation {
    line: "sync",
    prepare: || {
        let shop = Sandbox::hosted();
        let other = shop.cloned("other");
        other.git("remote set-url origin ../origin.git");
        other.recommend("Theirs", "");
        other.ok("sync");
        shop
    },
    is_whole: |shop| {
        let remote = shop.at("../origin.git");
        remote.git("fsck --strict --no-dangling");
        assert!(remote.git(&format!("log {STORE}")).contains("Theirs"));
        remote.git(&format!("log {STORE}")).contains("Earlier")
            && shop.ok("recommendation list").stdout.contains("Theirs")
    },
};

const IMPORT: Operation = Operation {
    line: "import --remove-files",
    prepare: || crate::import::old_files(&Sandbox::shop()).clone(),
    is_whole: |shop| {
        let files = shop.git(&format!("ls-tree -r --name-only {STORE}"));
        let stored = ["records/", "rec-20260301-001", "handoffs/"].map(|part| files.contains(part));
        let left = shop
            .sh("find .cadence -name '*SUMMARY*' -o -name 'recommendations.json' -o -name 'SESSION*'")
            .stdout;
        assert!(
            stored == [true; 3] || stored == [false; 3] && left.lines().count() >= 4,
            "{stored:?} {left}"
        );
        left.is_empty() && shop.read(PLAN).contains("record: ")
    },
};

const PURGE: Operation = Operation {
    line: "store purge --yes --secret-file ../secret",
    prepare: || {
        let shop = Sandbox::hosted();
        shop.recommend("open-sesame", "");
        shop.write("../secret", "open-sesame").ok("sync");
        shop
    },
    is_whole: |shop| {
        shop.ok("sync");
        let held = [shop, &shop.at("../origin.git")]
            .map(|each| each.git(&format!("log -p {STORE}")).contains("open-sesame"));
        assert_eq!(held[0], held[1]);
        !held[0]
    },
};

impl Operation {
    /// With a write that was acknowledged before, and a temporary folder of its own.
    fn ready(&self) -> Sandbox {
        let shop = (self.prepare)();
        shop.recommend("Earlier", "");
        shop.sh("mkdir ../tmp");
        shop
    }

    #[track_caller]
    fn recover(&self, shop: &Sandbox) {
        shop.git("fsck --strict --no-dangling");
        // Any command finishes a settle that had reached the store, and may be the one that meets the lock.
        run_past_a_stale_lock(shop, "status");
        if !(self.is_whole)(shop) {
            run_past_a_stale_lock(shop, self.line);
            assert!((self.is_whole)(shop), "{}", self.line);
        }
        shop.ok("recommendation list").says("Earlier");
    }
}

/// Runs a command that must work, unless git itself was killed while it held a lock. The error must then say
/// which, and the command must work once that is gone.
#[track_caller]
fn run_past_a_stale_lock(shop: &Sandbox, line: &str) {
    let ran = shop.run(BINARY, line);
    if ran.code != Some(0) {
        let locks = shop.sh("find .. -name '*.lock' -not -path '*/.git/cadence/*.lock'").stdout;
        let [lock] = locks.lines().collect::<Vec<_>>()[..] else { panic!("{ran:?} with the locks {locks}") };
        ran.says(lock.rsplit(".git/").next().unwrap());
        shop.sh(&format!("rm '{lock}'"));
        shop.ok(line);
    }
}

fn with_own_tmp(shop: &Sandbox) -> Sandbox {
    shop.env("TMPDIR", shop.dir.parent().unwrap().join("tmp").to_str().unwrap())
}

fn start(shop: &Sandbox, line: &str) -> Child {
    let mut command = with_own_tmp(shop).command(BINARY, line);
    command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
#[cfg(debug_assertions)]
fn a_kill_between_any_two_writes_leaves_each_operation_whole_or_absent() {
    for operation in [SETTLE, ADD, SYNC, IMPORT, PURGE] {
        let ready = operation.ready();
        let is_killed = |point: &usize| {
            let shop = ready.copy();
            let ran =
                with_own_tmp(&shop).env("CADENCE_FAULT", &point.to_string()).run(BINARY, operation.line);
            operation.recover(&shop);
            ran.code.is_none()
        };
        assert!((1..).take_while(is_killed).count() >= 3, "{}", operation.line);
    }
}

#[test]
#[ignore = "takes a minute"]
fn two_hundred_kills_at_random_lose_nothing() {
    let mut random = fastrand::Rng::with_seed(7);
    for operation in [SETTLE, ADD, SYNC, IMPORT] {
        let (ready, mut kills) = (operation.ready(), 0);
        let (trial, started) = (ready.copy(), Instant::now());
        trial.ok(operation.line);
        let mut span = started.elapsed();
        while kills < 50 {
            let shop = ready.copy();
            let mut child = start(&shop, operation.line);
            std::thread::sleep(span.mul_f64(random.f64()));
            // The group has the git that it started, too.
            kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
            let status = child.wait().unwrap();
            if status.code().is_some() {
                assert!(status.success() && (operation.is_whole)(&shop), "{}", operation.line);
                span = span.mul_f64(0.9);
                continue;
            }
            operation.recover(&shop);
            kills += 1;
        }
    }
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(120), "{what} never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Whether the process whose id is in the file is still at work. One that nobody has reaped is not.
pub fn is_alive(shop: &Sandbox, file: &str) -> bool {
    let pid = shop.read(file).trim().to_owned();
    test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_ok()
        && !shop.run("ps", &format!("-o stat= -p {pid}")).stdout.trim().starts_with('Z')
}

/// A settle that was started as users start it, and whose test command hangs if `hangs_if` succeeds.
fn hanging_settle(hangs_if: &str, on_signal: &str, limit_ms: &str) -> (Sandbox, Child) {
    let shop = Sandbox::shop();
    let home = shop.dir.parent().unwrap().display().to_string();
    let hang = format!(
        "trap '{on_signal}' INT TERM HUP; echo $$ >{home}/new; mv {home}/new {home}/pid; while :; do sleep 0.1; done"
    );
    shop.write("hang.sh", &hang.replace("HOME", &home)).commit("Hang").git("branch --force main");
    shop.set("verification.testCommand", &format!("if {hangs_if}; then sh hang.sh; fi; sh run-tests.sh"));
    shop.set("verification.testTimeoutMs", limit_ms).built().sh("mkdir ../tmp");
    let mut command = with_own_tmp(&shop).command("git", "cadence settle run");
    let settle = command.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    eventually("the hang", || shop.has("../pid"));
    (shop, settle)
}

const CLEAN_UP: &str = "sleep 0.5; touch HOME/cleaned; exit 1";

#[test]
fn ctrl_c_in_the_tests_or_the_baseline_lets_them_clean_up_and_leaves_no_child() {
    let on_the_base = "! grep -q '> 100' src/price.sh";
    for (hangs_if, signal) in [("true", Signal::INT), (on_the_base, Signal::INT), ("true", Signal::TERM)] {
        let (shop, mut settle) = hanging_settle(hangs_if, CLEAN_UP, "600000");
        kill_process_group(Pid::from_child(&settle), signal).unwrap();
        assert!(!settle.wait().unwrap().success());
        assert!(shop.has("../cleaned"));
        eventually("the end of the test", || !is_alive(&shop, "../pid"));
        assert_eq!(shop.sh("ls -A ../tmp").stdout, "");
        assert_eq!(shop.json("status")["loopPosition"], "BUILD");
    }
}

#[test]
fn a_test_that_times_out_can_clean_up() {
    let (shop, mut settle) = hanging_settle("true", CLEAN_UP, "2000");
    assert_eq!(settle.wait().unwrap().code(), Some(1));
    assert!(shop.has("../cleaned"));
}

#[test]
fn a_test_that_ignores_signals_ends_with_the_settle_however_that_ends() {
    for signals in [&[Signal::INT][..], &[Signal::INT, Signal::INT], &[Signal::KILL]] {
        let (shop, mut settle) = hanging_settle("true", "", "600000");
        for (index, signal) in signals.iter().enumerate() {
            std::thread::sleep(Duration::from_secs(index as u64));
            kill_process_group(Pid::from_child(&settle), *signal).unwrap();
        }
        assert!(!settle.wait().unwrap().success());
        eventually("the end of the test", || !is_alive(&shop, "../pid"));
    }
}

#[test]
fn no_temporary_file_stays_among_the_plans() {
    let (ready, temporary) = (IMPORT.ready(), "find .cadence -name '.cadence-*'");
    for _ in 0..5 {
        let shop = ready.copy();
        let (mut import, dir) = (start(&shop, IMPORT.line), shop.dir.join(PLAN).with_file_name(""));
        let is_writing = || {
            std::fs::read_dir(&dir)
                .unwrap()
                .any(|each| each.unwrap().file_name().to_string_lossy().starts_with('.'))
        };
        while import.try_wait().unwrap().is_none() {
            if is_writing() {
                kill_process_group(Pid::from_child(&import), Signal::INT).unwrap();
                import.wait().unwrap();
            }
        }
        assert_eq!(shop.sh(temporary).stdout, "");
    }
    // A kill cannot be put off, so the next write in that folder removes what it left.
    let shop = Sandbox::shop();
    shop.built().write(".cadence/phases/01-cap/.cadence-a1B2c3", "half a plan").ok("settle run");
    assert_eq!(shop.sh(temporary).stdout, "");
}

#[test]
fn thirty_two_writers_in_four_worktrees_beside_gc_lose_nothing_and_leave_few_loose_objects() {
    let shop = Sandbox::shop();
    let places: Vec<_> = (0..4)
        .map(|n| shop.git(&format!("worktree add --quiet ../w{n}")))
        .zip(0..)
        .map(|(_, n)| shop.at(&format!("../w{n}")))
        .collect();
    let write = |round: usize| {
        std::thread::scope(|scope| {
            let writers = (0..32).map(|n| {
                let place = &places[n % 4];
                scope.spawn(move || {
                    (0..4)
                        .map(|k| place.recommend(&format!("w{n}-{k}"), "--evidence seen"))
                        .collect::<Vec<_>>()
                })
            });
            let writers: Vec<_> = writers.collect();
            while round == 0 && !writers.iter().all(|writer| writer.is_finished()) {
                // Either may find a ref locked, and give up.
                for line in ["gc --quiet", "pack-refs --all"] {
                    shop.run("git", line);
                }
            }
            writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect::<Vec<_>>()
        })
    };
    let mut acknowledged = [write(0), write(1)].concat();
    let mut listed = each(&shop.json("recommendation list"), "id");
    acknowledged.sort();
    listed.sort();
    assert_eq!((listed.len(), &listed), (256, &acknowledged));
    shop.git("fsck --strict --no-dangling");
    let loose: usize = shop.git("count-objects").split(' ').next().unwrap().parse().unwrap();
    assert!(loose < 720, "{loose}");
}

#[test]
fn a_disk_that_takes_nothing_more_gives_a_clear_error_and_loses_nothing() {
    for operation in [SETTLE, ADD, IMPORT] {
        let ready = operation.ready();
        // A limit on the size of files fails each write as a full disk does, and needs no mount.
        for blocks in [0, 1, 2] {
            let shop = ready.copy();
            let script = format!("trap '' XFSZ; ulimit -f {blocks}; git-cadence {}", operation.line);
            let ran = shop.run("sh", &format!("-c {}", shlex::try_quote(&script).unwrap()));
            if blocks == 0 || ran.code != Some(0) {
                ran.exits(1).says("File too large").omits("panicked");
            }
            operation.recover(&shop);
        }
    }
    if std::path::Path::new("/dev/full").exists() {
        Sandbox::shop().sh("! git-cadence status > /dev/full").says("could not write the output");
    }
}

#[test]
fn a_read_only_repository_can_be_read_and_refuses_writes() {
    let shop = SETTLE.ready();
    shop.sh(&format!("rm -rf .git/cadence/cache; cp '{BINARY}' ../tool; git config --global safe.directory '*'; chmod -R a+rX,a-w ..; chmod a+w ../tmp; mkdir -m 777 out"));
    let run = |line: &str| {
        let mut command = with_own_tmp(&shop)
            .env("HOME", shop.dir.to_str().unwrap())
            .command(shop.dir.join("../tool").to_str().unwrap(), line);
        // Root may write anywhere.
        if rustix::process::geteuid().is_root() {
            command.uid(65534).gid(65534);
        }
        Sandbox::finish(line, command)
    };
    run("status").exits(0).says("BUILD");
    run("recommendation list").exits(0).says("Earlier");
    // The cache folder cannot be written to either, as in an agent's sandbox.
    run("verify baseline").exits(0).says("proven");
    for line in [SETTLE.line, ADD.line, "undo"] {
        run(line).exits(1).says("Permission denied").says(".git/");
    }
    shop.sh("chmod -R u+w ..; rm -r out");
    assert!(!(SETTLE.is_whole)(&shop));
    SETTLE.recover(&shop);
}

#[test]
fn a_closed_output_pipe_is_no_error() {
    let shop = Sandbox::shop();
    for line in [ADD.line, "recommendation list --json", "man", "--help"] {
        let ((reader, writer), mut command) = (std::io::pipe().unwrap(), shop.command(BINARY, line));
        drop(reader);
        command.stdout(writer);
        assert_eq!(Sandbox::finish(line, command).exits(0).stderr, "");
    }
    shop.ok("recommendation list").says("Added");
}
