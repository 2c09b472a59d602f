//! Completions, man pages, the command reference, colour and progress.

use std::io::Read;
use std::process::Stdio;

use crate::support::*;

#[test]
fn the_command_reference_is_the_generated_one() {
    let made = Sandbox::new().ok("man --markdown").stdout;
    assert!(
        made == include_str!("../../docs/commands.md"),
        "run `cargo run -- man --markdown > docs/commands.md`"
    );
}

#[test]
fn every_test_that_the_guarantees_name_exists() {
    let here = Sandbox::new().at(env!("CARGO_MANIFEST_DIR"));
    let rows = include_str!("../../docs/guarantees.md")
        .split("## Limits")
        .next()
        .unwrap()
        .lines()
        .filter(|line| line.starts_with("| ") && !line.starts_with("| Guarantee"));
    let cells: Vec<_> = rows.map(|row| row.rsplit('|').nth(1).unwrap()).collect();
    assert!(cells.len() > 10);
    for cell in cells {
        assert!(cell.contains('`'), "{cell}");
        for name in cell.split('`').skip(1).step_by(2) {
            here.sh(&format!("test -f tests/cli/{name} || grep -rq 'fn {name}()' src tests"));
        }
    }
}

#[test]
fn bash_completes_both_ways_of_calling_it() {
    let shop = Sandbox::new();
    let complete = |words: &str, function: &str| {
        let script = format!(
            "eval \"$(cadence completions bash)\"; COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); {function}; echo ${{COMPREPLY[@]}}"
        );
        shop.run("bash", &format!("-c {}", shlex::try_quote(&script).unwrap())).exits(0).stdout
    };
    assert_eq!(complete("cadence draft ap", "_cadence cadence ap draft"), "approve\n");
    let registered = "$(complete -p git-cadence | grep -o '_[a-z_-]*') git-cadence p store";
    assert_eq!(complete("git-cadence store p", registered), "purge\n");
    assert_eq!(complete("git -C . cadence settle run --allow-unp", "_git_cadence"), "--allow-unproven\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        shop.ok(&format!("completions {shell}")).says("allow-unproven");
    }
}

#[test]
#[ignore = "needs man"]
fn the_installed_pages_make_git_help_work() {
    let shop = Sandbox::new();
    shop.sh(&format!("mkdir -p ../prefix/bin && cp '{BINARY}' ../prefix/bin/"));
    let installed = |line: &str| shop.sh(&format!("PATH=\"$(cd ../prefix/bin && pwd):$PATH\"; {line}"));
    installed("git cadence man --install").says("share/man/man1");
    installed("git cadence --help").says("git-cadence-prove(1)");
    installed("man git-cadence-settle").says("--allow");
}

#[test]
#[ignore = "needs man"]
fn the_pages_are_found_where_only_a_link_to_the_program_is_on_the_path() {
    // This is how `uv tool install` and npm lay a program out.
    let shop = Sandbox::new();
    shop.sh(&format!(
        "mkdir -p ../tools/bin ../local/bin && cp '{BINARY}' ../tools/bin/ && ln -s ../../tools/bin/git-cadence ../local/bin/"
    ));
    let installed = |line: &str| shop.sh(&format!("PATH=\"$(cd ../local/bin && pwd):$PATH\"; {line}"));
    installed("git cadence man --install").says("local/share/man/man1");
    installed("git cadence --help").says("git-cadence-prove(1)");
}

/// All that a command shows on a terminal.
fn seen(shop: &Sandbox, line: &str) -> String {
    let ((mut screen, terminal), mut command) = (terminal(), shop.env("TERM", "xterm").command(BINARY, line));
    let mut child =
        command.stdin(Stdio::null()).stdout(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap();
    drop(command);
    let mut bytes = Vec::new();
    // A terminal ends with an error, once nobody holds it open.
    screen.read_to_end(&mut bytes).ok();
    assert!(child.wait().unwrap().success());
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn colour_and_progress_are_for_terminals() {
    let shop = Sandbox::hosted();
    shop.built();
    let piped = shop.copy();
    for (line, progress) in [("settle run", "Trying the tests"), ("sync", "Syncing"), ("import", "Importing")]
    {
        let shown = seen(&shop, line);
        assert!(
            shown.contains(progress)
                && (line != "settle run" || shown.contains("Running") && shown.contains("\u{1b}[32m")),
            "{shown}"
        );
        piped.env("TERM", "xterm").ok(line).omits(progress).omits("\u{1b}");
    }
    assert!(!seen(&shop.env("NO_COLOR", "1"), "config set profile auto").contains('\u{1b}'));
}
