//! What a command's words amount to: a bypass, a test run, or something forbidden.

use serde_json::Value;

use crate::base::pattern::pattern;
use crate::model::ruling::FORCE;
use crate::proof::gates;
use crate::proof::shell::{Script, ShellCommand};

/// A command with the many ways of spelling it taken out.
pub struct Invocation {
    /// The program, and the words that are no flags.
    pub words: Vec<String>,
    /// `-rf` is `-r` and `-f`, and `--name=value` is `--name`.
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
            call.flags.extend(is_forced.then(|| "--force".into()));
        }
        call
    }

    fn is_a_push_or_clean(&self) -> bool {
        self.starts_with(&["git", "push"]) || self.starts_with(&["git", "clean"])
    }

    fn is_a_dry_run(&self) -> bool {
        self.has("--dry-run") || self.has("-n") && self.is_a_push_or_clean()
    }

    /// Whether it is one of this tool's commands that write the config.
    pub fn configures(&self) -> bool {
        let writes =
            [&["cadence", "config", "set"][..], &["cadence", "config", "edit"], &["cadence", "activate"]];
        writes.iter().any(|words| self.starts_with(words)) && !self.has("--help") && !self.has("-h")
    }

    /// The commands of a script, as patterns for [`Invocation::fits`].
    pub fn all_in(text: &str) -> Vec<Self> {
        let steps = Script::read(text).steps.into_iter().map(|mut step| {
            // A launcher alone, such as `sudo`, is meant as the program.
            if step.words.is_empty() {
                step.words = std::mem::take(&mut step.prelude);
            }
            step
        });
        steps.filter(|step| !step.words.is_empty()).map(|step| Self::of(&step)).collect()
    }

    /// It starts with the pattern's words, and has its flags anywhere. A dry run does nothing.
    pub fn fits(&self, pattern: &Self) -> bool {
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

    /// `configured` is the project's own test command. Any well-known runner counts too.
    pub fn runs_tests(&self, configured: Option<&Self>) -> bool {
        let runner = pattern!(
            r"^(pytest|unittest|tox|nox|vitest|jest|mocha|phpunit|pest|rspec|ctest)( |$)|^(cargo|go|npm|pnpm|yarn|bun|deno|dotnet|make|just|mvn|mvnw|gradle|gradlew|composer)( \+\S+)?( run)? (t|test|test:\S+|nextest run)( |$)"
        );
        let only_looks =
            ["--help", "--version", "--list", "--no-run", "--collect-only", "--co", "--listTests"];
        let is_known =
            runner.is_match(&self.words.join(" ")) || self.starts_with(&["node"]) && self.has("--test");
        let is_a_shell = |word: &String| matches!(word.as_str(), "sh" | "bash");
        if self.words.first().is_some_and(is_a_shell) && self.has("-n") {
            return false;
        }
        let script =
            |it: &Self| it.words.iter().find(|word| !is_a_shell(word))?.rsplit('/').next().map(str::to_owned);
        let is_own = |own: &Self| {
            self.fits(own)
                || script(own).is_some_and(|name| name.ends_with(".sh") && Some(name) == script(self))
        };
        (is_known || configured.is_some_and(is_own)) && !only_looks.iter().any(|flag| self.has(flag))
    }
}

/// The ways in which a command goes around a gate or a git hook.
pub fn bypasses(step: &ShellCommand) -> Vec<String> {
    let call = Invocation::of(step);
    let poses = pattern!("^(CADENCE_ACTOR=(?i:human)|CADENCE_PROMPTER_SCRIPT=|HUSKY=0|LEFTHOOK=0)");
    let mut found: Vec<String> = step.prelude.iter().filter(|word| poses.is_match(word)).cloned().collect();
    if call.starts_with(&["cadence"]) && !call.has("--help") && !call.has("-h") {
        let settles = call.starts_with(&["cadence", "settle"]);
        found.extend(call.flags.iter().filter(|flag| is_bypass(flag, settles)).cloned());
        let is_mocked = pattern!("(?i)--verifier[ =]mock").is_match(&step.words.join(" "));
        found.extend((settles && is_mocked).then(|| "--verifier mock".into()));
    } else if call.starts_with(&["git"]) {
        let skips = call.has("--no-verify") || call.starts_with(&["git", "commit"]) && call.has("-n");
        found.extend(skips.then(|| "--no-verify".into()));
        let moves_hooks = |word: &&String| word.to_lowercase().starts_with("core.hookspath=");
        found.extend(step.words.iter().filter(moves_hooks).cloned());
    }
    found
}

/// The same for a call of our MCP server, whose arguments are named after the flags.
pub fn tool_bypasses(tool: &str, arguments: &Value) -> Vec<String> {
    let is_given = |value: &Value| {
        !value.is_null() && *value != false && value.as_array().is_none_or(|it| !it.is_empty())
    };
    let given = arguments.as_object().into_iter().flatten().filter(|(_, value)| is_given(value));
    let flag = |name: &str| format!("--{}", pattern!("[A-Z]").replace_all(name, "-$0").to_lowercase());
    let names = given.map(|(name, _)| name).filter(|_| tool.starts_with("cadence_"));
    names.filter(|name| is_bypass(&flag(name), tool == "cadence_settle")).cloned().collect()
}

/// Other commands have a `--force` that goes past no gate.
fn is_bypass(flag: &str, settles: bool) -> bool {
    let of_a_settle = [FORCE, "--ac", "--ac-pass", "--pass-all"];
    flag.starts_with("--allow-") || gates::has_flag(flag) || settles && of_a_settle.contains(&flag)
}
