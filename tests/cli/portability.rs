//! Conditions that are usual on other systems, and can be made on this one.

use crate::prove::bare;
use crate::support::*;

/// Reaches the repository and the temporary folder through a link, as macOS does through `/var`. The cache
/// cannot be written, so scratch checkouts go into that temporary folder too.
fn behind_a_link(repo: &Sandbox) -> Sandbox {
    repo.sh("mkdir ../private && ln -s private ../var && ln -s repo ../linked && touch ../no-cache");
    let home = repo.dir.parent().unwrap().display();
    repo.at("../linked")
        .env("PWD", &format!("{home}/linked"))
        .env("TMPDIR", &format!("{home}/var/"))
        .env("XDG_CACHE_HOME", &format!("{home}/no-cache"))
}

fn is_proven_behind_a_link(before: &[(&str, &str)], change: &[(&str, &str)]) {
    let repo = behind_a_link(&bare(before));
    for (path, text) in change {
        repo.write(path, text);
    }
    repo.ok("prove").says("pass: The change is proven by 1 test.");
    repo.sh("ls ../private").says("git-cadence-");
}

#[test]
fn a_slice_settles_and_is_checked_behind_a_link() {
    let shop = behind_a_link(&Sandbox::shop());
    shop.settled().ok(CHECK).says("still holds");
}

#[test]
fn a_rust_change_is_proven_behind_a_link() {
    is_proven_behind_a_link(
        &[
            ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
            ("src/lib.rs", "pub fn off(percent: i32) -> i32 {\n    100 - percent\n}\n"),
        ],
        &[
            ("src/lib.rs", "pub fn off(percent: i32) -> i32 {\n    (100 - percent).max(0)\n}\n"),
            ("tests/shop.rs", "#[test]\nfn caps() {\n    assert_eq!(shop::off(150), 0);\n}\n"),
        ],
    );
}

#[test]
#[ignore = "needs pytest and node"]
fn python_and_javascript_changes_are_proven_behind_a_link() {
    is_proven_behind_a_link(
        &[("pytest.ini", "[pytest]\n"), ("price.py", "def off(percent):\n    return 100 - percent\n")],
        &[
            ("price.py", "def off(percent):\n    return max(0, 100 - percent)\n"),
            ("test_price.py", "from price import off\n\ndef test_caps():\n    assert off(150) == 0\n"),
        ],
    );
    let test = "const assert = require('node:assert');\nconst { test } = require('node:test');\n\
                const { off } = require('./price.js');\n\n\
                test('caps', () => {\n  assert.strictEqual(off(150), 0);\n});\n";
    is_proven_behind_a_link(
        &[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("price.js", "exports.off = (percent) => 100 - percent;\n"),
        ],
        &[("price.js", "exports.off = (percent) => Math.max(0, 100 - percent);\n"), ("price.test.js", test)],
    );
}

#[test]
fn no_two_files_of_this_package_differ_only_in_case() {
    let top = env!("CARGO_MANIFEST_DIR");
    let listed = Sandbox::new().at(top).run("find", "src hooks docs tests fixtures").exits(0).stdout;
    let mut names: Vec<_> = listed.lines().map(str::to_lowercase).collect();
    names.sort();
    assert!(names.len() > 100);
    assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
}
