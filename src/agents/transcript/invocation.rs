//! Classifies a shell command as a bypass, a test run, or a match for a forbidden command.

use serde_json::Value;

use crate::base::pattern::pattern;
use crate::model::ruling::{ALLOW, FORCE};
use crate::proof::shell::{Script, ShellCommand};
use crate::proof::{gates, runners};

/// A shell command, normalised so that different spellings of it compare equal.
pub struct Invocation {
    /// The program, followed by the words that are not flags.
    pub words: Vec<String>,
    /// The flags, with `-rf` split into `-r` and `-f`, and `--name=value` cut to `--name`.
    pub flags: Vec<String>,
}

impl Invocation {
    pub fn of(step: &ShellCommand) -> Self {
        let mut all: Vec<&str> = step.words.iter().skip(1).map(String::as_str).collect();
        all.insert(0, step.program());
        loop {
            match all[..] {
                ["git", "-C" | "-c" | "--git-dir" | "--work-tree", _, ..] => drop(all.drain(1..3)),
                ["git", flag, ..] if flag.starts_with('-') => drop(all.remove(1)),
                ["git", "cadence", ..] => drop(all.remove(0)),
                ["git-cadence", ..] => all[0] = "cadence",
                [python, "-m", _, ..] if python.starts_with("python") => drop(all.drain(..2)),
                _ => break,
            }
        }
        let (mut words, mut flags) = (Vec::new(), Vec::new());
        for word in all {
            match word.strip_prefix('-') {
                Some(letters) if pattern!("^[a-zA-Z]+$").is_match(letters) => {
                    flags.extend(letters.chars().map(|letter| format!("-{letter}")));
                }
                Some(_) => flags.extend(word.split('=').next().map(str::to_owned)),
                None => words.push(word.trim_start_matches("./").to_owned()),
            }
        }
        let mut call = Self { words, flags };
        if call.is_a_push_or_clean() {
            let is_forced = call.has("-f") || call.words.iter().any(|word| word.starts_with('+'));
            call.flags.retain(|flag| flag != "-f");
            if is_forced {
                call.flags.push("--force".into());
            }
        }
        call
    }

    fn is_a_push_or_clean(&self) -> bool {
        self.starts_with(&["git", "push"]) || self.starts_with(&["git", "clean"])
    }

    fn is_a_dry_run(&self) -> bool {
        self.has("--dry-run") || self.has("-n") && self.is_a_push_or_clean()
    }

    /// Returns whether this is one of this tool's commands that write the config.
    pub fn writes_config(&self) -> bool {
        let writes =
            [&["cadence", "config", "set"][..], &["cadence", "config", "edit"], &["cadence", "activate"]];
        writes.iter().any(|words| self.starts_with(words)) && !self.has("--help") && !self.has("-h")
    }

    /// Parses the commands of a script, for use as patterns in [`Invocation::matches`].
    pub fn parse_all(text: &str) -> Vec<Self> {
        let steps = Script::read(text).steps.into_iter().map(|mut step| {
            // In a pattern, a launcher on its own, such as `sudo`, is meant as the program.
            if step.words.is_empty() {
                step.words = std::mem::take(&mut step.prelude);
            }
            step
        });
        steps.filter(|step| !step.words.is_empty()).map(|step| Self::of(&step)).collect()
    }

    /// Returns whether the command starts with the pattern's words and has its flags anywhere. A dry run
    /// changes nothing, so it matches only a pattern that is a dry run too.
    pub fn matches(&self, pattern: &Self) -> bool {
        self.words.starts_with(&pattern.words)
            && pattern.flags.iter().all(|flag| self.has(flag))
            && (!self.is_a_dry_run() || pattern.is_a_dry_run())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|each| each == flag)
    }

    pub fn starts_with(&self, words: &[&str]) -> bool {
        self.words.len() >= words.len() && self.words.iter().zip(words).all(|(word, wanted)| word == wanted)
    }

    /// Returns whether this is the project's own test command, `configured`, or a well-known test runner.
    pub fn runs_tests(&self, configured: Option<&Self>) -> bool {
        // These start tests without being in the table of runners.
        let runner = pattern!(
            r"^(unittest|tox|nox|pest|ctest)( |$)|^(cargo|go|npm|pnpm|yarn|bun|deno|dotnet|make|just|mvn|mvnw|gradle|gradlew|composer)( \+\S+)?( run)? (t|test|test:\S+|nextest run)( |$)"
        );
        let runs_nothing =
            ["--help", "--version", "--list", "--no-run", "--collect-only", "--co", "--listTests"];
        let is_known = self.words.first().is_some_and(|program| runners::is_runner(program))
            || runner.is_match(&self.words.join(" "))
            || self.starts_with(&["node"]) && self.has("--test");
        let is_a_shell = |word: &String| matches!(word.as_str(), "sh" | "bash");
        if self.words.first().is_some_and(is_a_shell) && self.has("-n") {
            return false;
        }
        let script =
            |it: &Self| it.words.iter().find(|word| !is_a_shell(word))?.rsplit('/').next().map(str::to_owned);
        let is_own = |own: &Self| {
            self.matches(own)
                || script(own).is_some_and(|name| name.ends_with(".sh") && Some(name) == script(self))
        };
        (is_known || configured.is_some_and(is_own)) && !runs_nothing.iter().any(|flag| self.has(flag))
    }
}

/// Returns the flags and variables with which a command bypasses a gate or a git hook.
pub fn bypasses(step: &ShellCommand) -> Vec<String> {
    let call = Invocation::of(step);
    let bypass_variable = pattern!("^(CADENCE_ACTOR=(?i:human)|CADENCE_PROMPTER_SCRIPT=|HUSKY=0|LEFTHOOK=0)");
    let mut found: Vec<String> =
        step.prelude.iter().filter(|word| bypass_variable.is_match(word)).cloned().collect();
    if call.starts_with(&["cadence"]) && !call.has("--help") && !call.has("-h") {
        let settles = call.starts_with(&["cadence", "settle"]);
        found.extend(call.flags.iter().filter(|flag| is_bypass(flag, settles)).cloned());
        let is_mocked = pattern!("(?i)--verifier[ =]mock").is_match(&step.words.join(" "));
        if settles && is_mocked {
            found.push("--verifier mock".into());
        }
    } else if call.starts_with(&["git"]) {
        let skips = call.has("--no-verify") || call.starts_with(&["git", "commit"]) && call.has("-n");
        if skips {
            found.push("--no-verify".into());
        }
        let moves_hooks = |word: &&String| word.to_lowercase().starts_with("core.hookspath=");
        found.extend(step.words.iter().filter(moves_hooks).cloned());
    }
    found
}

/// Returns the bypasses in a call of our MCP server, whose arguments are named after the flags.
pub fn tool_bypasses(tool: &str, arguments: &Value) -> Vec<String> {
    if !tool.starts_with("cadence_") {
        return Vec::new();
    }
    let is_given = |value: &Value| {
        !value.is_null() && *value != false && value.as_array().is_none_or(|it| !it.is_empty())
    };
    let given = arguments.as_object().into_iter().flatten().filter(|(_, value)| is_given(value));
    let flag = |name: &str| format!("--{}", pattern!("[A-Z]").replace_all(name, "-$0").to_lowercase());
    given
        .map(|(name, _)| name)
        .filter(|name| is_bypass(&flag(name), tool == "cadence_settle"))
        .cloned()
        .collect()
}

/// Some flags count only in a settle, because other commands have a `--force` that bypasses no gate.
fn is_bypass(flag: &str, settles: bool) -> bool {
    let settle_flags = [FORCE, "--ac", "--ac-pass", "--pass-all"];
    flag == ALLOW
        || flag.starts_with("--allow-")
        || gates::has_flag(flag)
        || settles && settle_flags.contains(&flag)
}
