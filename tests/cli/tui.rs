//! `board --tui` in a real pseudo-terminal, whose output a terminal emulator turns into a screen.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::faults::eventually;
use crate::support::*;

const ESCAPE: &str = "\u{1b}";

struct Window {
    board: Child,
    keyboard: File,
    /// The program's end, kept to read its modes.
    terminal: File,
    emulator: Arc<Mutex<vt100::Parser>>,
    output: Arc<Mutex<Vec<u8>>>,
}

impl Window {
    fn open(shop: &Sandbox, rows: u16, columns: u16) -> Self {
        let ((keyboard, terminal), mut command) =
            (terminal(), shop.env("TERM", "xterm").command(BINARY, "board --tui"));
        set_size(&keyboard, rows, columns);
        let end = || terminal.try_clone().unwrap();
        command.stdin(end()).stdout(end()).stderr(end());
        // SAFETY: these are two plain system calls. They make this the program's own terminal, so that it learns of resizes.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(std::os::fd::BorrowedFd::borrow_raw(0))?)
            });
        }
        let (emulator, output) = (Arc::new(Mutex::new(vt100::Parser::new(rows, columns, 0))), Arc::default());
        let mut screen = keyboard.try_clone().unwrap();
        let window = Self { board: command.spawn().unwrap(), keyboard, terminal, emulator, output };
        let (emulator, output) = (Arc::clone(&window.emulator), Arc::clone(&window.output));
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut bytes) {
                output.lock().unwrap().extend(&bytes[..length]);
                emulator.lock().unwrap().process(&bytes[..length]);
            }
        });
        window
    }

    fn contents(&self) -> String {
        self.emulator.lock().unwrap().screen().contents()
    }

    #[track_caller]
    fn shows(&self, text: &str) -> &Self {
        let started = Instant::now();
        while !self.contents().contains(text) {
            assert!(started.elapsed() < Duration::from_secs(120), "no {text:?} in:\n{}", self.contents());
            std::thread::sleep(Duration::from_millis(20));
        }
        self
    }

    fn press(&self, keys: &str) -> &Self {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
        self
    }

    fn resize(&self, rows: u16, columns: u16) -> &Self {
        self.emulator.lock().unwrap().screen_mut().set_size(rows, columns);
        set_size(&self.keyboard, rows, columns);
        self
    }

    /// Crossterm holds back keys that arrive in the same instant as a resize, until another key follows. So this
    /// presses one that does nothing while it waits.
    #[track_caller]
    fn shows_after_a_resize(&self, text: &str) -> &Self {
        eventually(text, || self.press("x").contents().contains(text));
        self
    }

    fn is_raw(&self) -> bool {
        !tcgetattr(&self.terminal).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO)
    }

    /// Waits for the program to exit with this code, and to give the terminal back as it was.
    #[track_caller]
    fn ends_with(&mut self, code: i32) {
        assert_eq!(self.board.wait().unwrap().code(), Some(code), "{}", self.contents());
        assert!(!self.is_raw());
        eventually("the first screen, with its cursor", || {
            let emulator = self.emulator.lock().unwrap();
            !emulator.screen().alternate_screen() && !emulator.screen().hide_cursor()
        });
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        self.board.kill().and_then(|()| self.board.wait()).unwrap();
    }
}

fn set_size(terminal: &File, rows: u16, columns: u16) {
    tcsetwinsize(terminal, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

#[test]
fn the_view_follows_the_loop_and_a_key_opens_the_proof() {
    let shop = Sandbox::shop();
    let mut window = Window::open(&shop, 40, 120);
    window
        .shows("Nothing waits for you.")
        .shows("work: IDLE")
        .press("p")
        .shows("This row is about no slice.");
    assert!(window.is_raw());
    window.press("l").shows("this worktree has no job").press(ESCAPE).shows("git cadence: Now");
    shop.drafted();
    window.shows("01-cap/01-01 waits for approval");
    shop.ok("draft approve");
    shop.exits(1, "settle run");
    window.shows("01-cap/01-01 Cap: refused, 0 of 1 task done").shows("refused by");
    shop.work().ok("settle run");
    window.shows("01-cap/01-01 Cap: settled").shows("No slice is open here.");

    window.press("Gk").shows(">   01-cap/01-01 Cap: settled").press("\r").shows("git cadence: Proof");
    window.shows("AC-1 The discount is capped (pass").shows("test_cap (passed)");
    window.resize(8, 50).press("G").shows_after_a_resize("- settled at").press("g").shows("- stage: settled");
    window.press(ESCAPE).shows("git cadence: Now").resize(40, 120).shows("Latest attempts");

    let config = shop.read(".cadence/config.json");
    shop.write(".cadence/config.json", "{");
    window.shows("config.json is not valid JSON");
    shop.write(".cadence/config.json", &config);
    window.shows("work: IDLE").press("q");
    window.ends_with(0);
}

#[test]
fn a_running_jobs_log_is_followed_and_its_escape_sequences_stay_text() {
    let shop = Sandbox::shop();
    let home = shop.dir.parent().unwrap().display();
    let script = format!(
        "seq 1 90; printf 'first \\033]0;taken\\007\\n'\n\
         while [ -d {home} ] && [ ! -e {home}/go ]; do sleep 0.1; done\n\
         printf '\\033[31msecond\\033[0m\\n'\nwhile [ -d {home} ]; do sleep 0.1; done\n"
    );
    shop.drafted().replace(PLAN, "— Cap", "— Cap \u{1b}]0;taken\u{7}").ok("draft approve");
    shop.write("../worker.sh", &script).ok(&format!("workers add sh -- sh {home}/worker.sh"));
    shop.ok("jobs start --worker sh --background");

    let mut window = Window::open(&shop, 24, 100);
    window.shows("Job 1: running").shows("T1 running").shows(r"Cap \u{1b}]0;taken");
    window.press("l").shows("git cadence: Job log").shows(r"first \u{1b}]0;taken\u{7}");
    shop.write("../go", "");
    window.shows("| second").press("g").shows("Job 1 for 01-cap/01-01, with sh: running");
    shop.ok("jobs stop");
    window.shows("with sh: stopped").press("\u{3}");
    window.ends_with(0);
    assert!(!String::from_utf8_lossy(&window.output.lock().unwrap()).contains("\u{1b}]"));
}

#[test]
fn a_signal_gives_the_terminal_back_even_from_a_tiny_window() {
    let shop = Sandbox::shop();
    let mut window = Window::open(shop.approved(), 2, 2);
    eventually("raw mode", || window.is_raw());
    window.press("jp ").resize(24, 80).shows_after_a_resize("git cadence: Proof");
    kill_process(Pid::from_child(&window.board), Signal::TERM).unwrap();
    window.ends_with(130);
}

#[test]
fn without_a_terminal_it_gives_json_or_says_what_is_missing() {
    let shop = Sandbox::shop();
    shop.approved().exits(1, "settle run");
    shop.ok("block T1 --notes 'No time'");
    shop.exits(1, "board --tui").says("needs a terminal").omits(ESCAPE);
    shop.at_a_terminal("board --tui", "").exits(1).says("needs a terminal");
    shop.exits(1, "board --tui --out site").says("cannot be used with");
    let now = shop.json("board --tui");
    assert!(now["needs"][0]["text"].as_str().unwrap().contains("No time"), "{now}");
    assert_eq!(now["worktrees"], shop.json("status --all")["worktrees"]);
    assert_eq!(each(&now["latest"], "outcome"), ["refused"]);
}
