//! Real repositories in temporary folders, and the real binary run in them with a sealed environment.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-cadence");
pub const STORE: &str = "refs/cadence/store";
/// The plan that [`Sandbox::drafted`] writes.
pub const PLAN: &str = ".cadence/phases/01-cap/01-01-DRAFT.md";
pub const CHECK: &str = "verify phase --changed --base main";

/// The shop's source once its discount is capped, and a test that fails before that.
pub const CAPPED: &str = "discounted() { echo $(($2 > 100 ? 0 : $1 - $1 * $2 / 100)); }\n";
pub const CAP_TEST: &str = "# 01-01/AC-1\ntest_cap() {\n    assert_is \"$(discounted 1000 150)\" 0\n}\n";

pub fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(path)
}

/// The two ends of a pseudo-terminal: the person's, and the program's.
pub fn terminal() -> (fs::File, fs::File) {
    use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
    let person = fs::File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap());
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    let path = ptsname(&person, Vec::new()).unwrap();
    (person, fs::File::options().read(true).write(true).open(path.to_str().unwrap()).unwrap())
}

/// A plan with one criterion and one task.
pub fn plan(phase: &str, id: &str, files: &str) -> String {
    format!(
        "---\nphase: {phase}\nid: {id}\ntier: standard\nstatus: PENDING\n---\n\n# {id} — Cap\n\n\
         ## Objective\n\nNo price is negative.\n\n## Acceptance Criteria\n\n\
         ### AC-1: The discount is capped\nGiven a price\nWhen 150% is taken off\nThen it is 0\n\n\
         ## Tasks\n\n### T1: Cap it\n- files: {files}\n- action: cap it\n- verify: run the tests\n- stop: then\n- done: AC-1\n"
    )
}

/// A folder to run commands in. Its copies share one temporary home.
#[derive(Clone)]
pub struct Sandbox {
    home: Arc<TempDir>,
    pub dir: PathBuf,
    env: Vec<(String, String)>,
}

impl Sandbox {
    /// A repository with no commit, on `main`.
    pub fn new() -> Self {
        Self::with("")
    }

    /// The same, with more flags for `git init`.
    pub fn with(flags: &str) -> Self {
        let home = Arc::new(TempDir::new().unwrap());
        fs::write(home.path().join("gitconfig"), "[user]\nname = Tester\nemail = tester@example.invalid\n")
            .unwrap();
        let top = Self { dir: home.path().canonicalize().unwrap(), home, env: Vec::new() };
        top.git(&format!("init --quiet --initial-branch main {flags} repo"));
        top.at("repo")
    }

    /// The shop of `fixtures/shop`, committed on `main`, with the branch `work` checked out.
    pub fn shop() -> Self {
        let shop = Self::new();
        shop.stock().commit("Open the shop").git("switch --quiet --create work");
        shop
    }

    /// The shop, with `main` on a bare `origin`.
    pub fn hosted() -> Self {
        let shop = Self::shop();
        shop.sh("git init -q --bare -b main ../origin.git && git remote add origin ../origin.git && git push -q origin main");
        shop
    }

    /// A fresh clone of that `origin`, on a new branch. Both are called `name`.
    pub fn cloned(&self, name: &str) -> Self {
        self.git(&format!("clone --quiet --no-local ../origin.git ../{name}"));
        let clone = self.at(&format!("../{name}"));
        clone.git(&format!("switch --quiet --create {name}"));
        clone
    }

    /// The same folder in a copy of the whole temporary home, remote and all.
    pub fn copy(&self) -> Self {
        let (home, from) = (Arc::new(TempDir::new().unwrap()), self.home.path().canonicalize().unwrap());
        self.sh(&format!("cp -a '{}/.' '{}'", from.display(), home.path().display()));
        let dir = home.path().canonicalize().unwrap().join(self.dir.strip_prefix(from).unwrap());
        Self { home, dir, env: self.env.clone() }
    }

    pub fn executable(&self, path: &str, text: &str) -> &Self {
        self.write(path, text).sh(&format!("chmod +x '{path}'"));
        self
    }

    /// Commits to the store with git alone, as another version or a careless hand might.
    pub fn put_in_store(&self, path: &str, text: &str) -> &Self {
        self.write(".git/put", text).sh(&format!(
            "export GIT_INDEX_FILE=.git/put-index
             git read-tree {STORE}
             git update-index --add --cacheinfo 100644,$(git hash-object -w .git/put),'{path}'
             git update-ref {STORE} $(git commit-tree -p {STORE} -m Put $(git write-tree))"
        ));
        self
    }

    pub fn stock(&self) -> &Self {
        let text = |path: &str| fs::read_to_string(fixture("shop").join(path)).unwrap();
        for path in ["run-tests.sh", "src/price.sh", "tests/price.sh"] {
            self.write(path, &text(path));
        }
        self.write(".gitignore", "out/\n").write(".cadence/config.json", &text("config.json"))
    }

    pub fn drafted(&self) -> &Self {
        self.ok("draft new 01-cap 01");
        self.write(PLAN, &plan("01-cap", "01-01", "`src/price.sh`, `tests/cap.sh`"))
    }

    pub fn approved(&self) -> &Self {
        self.drafted().ok("draft approve");
        self
    }

    /// The honest work of the plan that is approved already.
    pub fn work(&self) -> &Self {
        self.write("src/price.sh", CAPPED).write("tests/cap.sh", CAP_TEST).ok("done T1");
        self
    }

    pub fn built(&self) -> &Self {
        self.approved().work()
    }

    /// Settled, and committed.
    pub fn settled(&self) -> &Self {
        self.built().ok("settle run");
        self.commit("Cap the discount")
    }

    /// Another folder, by a path from this one.
    pub fn at(&self, path: &str) -> Self {
        Self { dir: self.dir.join(path), ..self.clone() }
    }

    pub fn env(&self, name: &str, value: &str) -> Self {
        let mut changed = self.clone();
        changed.env.push((name.into(), value.into()));
        changed
    }

    /// With a stand-in for a program first on PATH.
    pub fn with_program(&self, name: &str, script: &str) -> Self {
        self.executable(&format!("../bin/{name}"), script);
        let folders = [&self.dir.join("../bin"), Path::new(BINARY).parent().unwrap()]
            .map(|folder| folder.display().to_string());
        self.env("PATH", &format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()))
    }

    /// With the machine's settings for reaching pip's and npm's registries.
    pub fn with_registries(&self) -> Self {
        let is_setting =
            |name: &str| ["PIP_", "NPM_CONFIG_"].iter().any(|start| name.to_uppercase().starts_with(start));
        let settings = std::env::vars().filter(|(name, _)| is_setting(name));
        Self { env: self.env.iter().cloned().chain(settings).collect(), ..self.clone() }
    }

    /// With a person at hand who gives these answers, one a line.
    pub fn answering(&self, answers: &str) -> Self {
        self.env("CADENCE_PROMPTER_SCRIPT", answers)
    }

    pub fn write(&self, path: &str, text: &str) -> &Self {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} lacks {old:?}:\n{text}");
        self.write(path, &text.replace(old, new))
    }

    pub fn has(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }

    #[track_caller]
    pub fn set(&self, key: &str, value: &str) -> &Self {
        self.ok(&format!("config set {key} {}", shlex::try_quote(value).unwrap()));
        self
    }

    #[track_caller]
    pub fn commit(&self, message: &str) -> &Self {
        self.git("add --all");
        self.git(&format!("commit --quiet --allow-empty --message '{message}'"));
        self
    }

    /// The record that a plan is stamped with.
    #[track_caller]
    pub fn stamp(&self, plan: &str) -> String {
        self.read(plan).lines().find_map(|line| line.strip_prefix("record: ")).expect("a stamp").to_owned()
    }

    /// A JSON file of the record that [`PLAN`] is stamped with, as git reads it.
    #[track_caller]
    pub fn record(&self, file: &str) -> Value {
        serde_json::from_str(&self.git(&format!("show {}:{file}", self.stamp(PLAN)))).unwrap()
    }

    /// The flags of that record's bypasses.
    #[track_caller]
    pub fn bypass_flags(&self) -> Vec<String> {
        let proof = self.record("PROOF.json");
        proof["bypasses"]
            .as_array()
            .unwrap()
            .iter()
            .map(|each| each["flag"].as_str().unwrap().into())
            .collect()
    }

    /// Stamps [`PLAN`] with a copy of its record in which one file says something else.
    #[track_caller]
    pub fn forge(&self, file: &str, old: &str, new: &str) -> &Self {
        let stamp = self.stamp(PLAN);
        self.write("../forged", &self.git(&format!("show {stamp}:{file}"))).replace("../forged", old, new);
        let forged = self.sh(&format!(
            "export GIT_INDEX_FILE=../forged-index
             git read-tree {stamp}
             git update-index --cacheinfo 100644,$(git hash-object -w ../forged),{file}
             git commit-tree -m Record $(git write-tree)"
        ));
        self.replace(PLAN, &stamp, forged.stdout.trim())
    }

    pub fn command(&self, program: &str, line: &str) -> Command {
        const KEPT: [&str; 8] = [
            "HOME",
            "CARGO_HOME",
            "RUSTUP_HOME",
            "RUSTUP_TOOLCHAIN",
            "GOROOT",
            "PYENV_ROOT",
            "PYENV_VERSION",
            "TMPDIR",
        ];
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::iter::once(Path::new(BINARY).parent().unwrap().to_owned())
            .chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .args(shlex::split(line).unwrap())
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| KEPT.contains(&name.as_str())))
            .env("PATH", std::env::join_paths(path).unwrap())
            .env("GIT_CONFIG_GLOBAL", self.home.path().join("gitconfig"))
            .env("XDG_CACHE_HOME", self.home.path().join("cache"))
            // Go would follow XDG_CACHE_HOME, and build its standard library for every test.
            .env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go-build"))
            .env("GIT_CEILING_DIRECTORIES", self.home.path().parent().unwrap())
            .envs([
                ("GIT_CONFIG_NOSYSTEM", "1"),
                ("GOPROXY", "off"),
                ("GOTOOLCHAIN", "local"),
                ("CARGO_NET_OFFLINE", "true"),
            ])
            .envs(self.env.iter().cloned());
        command
    }

    pub fn run(&self, program: &str, line: &str) -> Ran {
        Self::finish(line, self.command(program, line))
    }

    /// The binary, with this on standard input.
    pub fn fed(&self, line: &str, input: &str) -> Ran {
        let (mut command, mut file) = (self.command(BINARY, line), tempfile::tempfile().unwrap());
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        command.stdin(file);
        Self::finish(line, command)
    }

    /// The binary, on a real terminal at which this has been typed.
    pub fn at_a_terminal(&self, line: &str, typed: &str) -> Ran {
        let ((mut keyboard, terminal), mut command) = (terminal(), self.command(BINARY, line));
        command.stdin(terminal);
        keyboard.write_all(typed.as_bytes()).unwrap();
        Self::finish(line, command)
    }

    pub fn finish(line: &str, mut command: Command) -> Ran {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            line: line.into(),
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Git's output, after it succeeded.
    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.run("git", line).exits(0).stdout.trim_end().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> Ran {
        self.run("sh", &format!("-c {}", shlex::try_quote(script).unwrap())).exits(0)
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ran {
        self.exits(0, line)
    }

    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Ran {
        self.run(BINARY, line).exits(code)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.ok(&format!("{line} --json")).json()
    }

    /// The id of what a command adds.
    #[track_caller]
    pub fn add(&self, line: &str) -> String {
        self.json(line)["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn recommend(&self, title: &str, flags: &str) -> String {
        self.add(&format!("recommendation add --title '{title}' --summary 'About {title}' {flags}"))
    }

    #[track_caller]
    pub fn recommendation(&self, id: &str) -> Value {
        self.json(&format!("recommendation show {id}"))["recommendation"].take()
    }
}

/// One text field of each item in a JSON array.
#[track_caller]
pub fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

#[derive(Debug)]
pub struct Ran {
    line: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    fn require(self, holds: bool, expected: &str) -> Self {
        assert!(
            holds,
            "`{}` should {expected}; it exited {:?}:\n{}{}",
            self.line, self.code, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code);
        self.require(holds, &format!("exit {code}"))
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.require(holds, &format!("say {text:?}"))
    }

    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.require(holds, &format!("not say {text:?}"))
    }

    /// All of standard output, as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}
