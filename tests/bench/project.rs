//! A repository to time commands in. A generated one has a long past on `main`, nine settled slices on a branch, and one in BUILD.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;

use crate::{past, texts};

#[derive(Clone)]
pub struct Project {
    pub dir: PathBuf,
    tool: Vec<String>,
    is_peer: bool,
    /// The last phase that was opened.
    phase: usize,
    /// Its slice is in BUILD, with one task to go.
    is_open: bool,
}

#[track_caller]
pub fn succeed(mut command: Command) -> String {
    let output = command.output().expect("the program starts");
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{command:?}: {}{said}", String::from_utf8_lossy(&output.stdout));
    said
}

impl Project {
    fn new(dir: PathBuf, peer: Option<&str>) -> Self {
        let tool = peer.map_or(vec![env!("CARGO_BIN_EXE_git-cadence").into()], |peer| {
            shlex::split(peer).expect("shell words")
        });
        Self { dir, tool, is_peer: peer.is_some(), phase: 0, is_open: false }
    }

    pub fn fresh_clone(repo: &Path, dir: PathBuf, peer: Option<&str>) -> Self {
        let mut clone = Command::new("git");
        clone.args(["clone", "--quiet", "--no-local"]).args([repo, &dir]);
        succeed(clone);
        Self::new(dir, peer)
    }

    /// A packed clone of a real project. The files of CADENCE 1.65 are imported, and left where they are.
    pub fn cloned(repo: &Path, dir: PathBuf, peer: Option<&str>) -> Self {
        let project = Self::fresh_clone(repo, dir, peer);
        if project.is_peer {
            succeed(project.command("onboard"));
        } else {
            succeed(project.command("sync --fetch-only"));
            succeed(project.command("import"));
        }
        succeed(project.git("gc --quiet"));
        succeed(project.git("status --short"));
        project
    }

    pub fn generate(dir: PathBuf, scale: usize, peer: Option<&str>) -> Self {
        let mut project = Self { phase: 300 * scale, ..Self::new(dir, peer) };
        project.write(".gitignore", ".cadence/state.json\n.cadence/STATE.md\n");
        succeed(project.git("init --quiet --initial-branch main"));
        // Nothing is packed but on request.
        project.write(
            ".git/config",
            "[core]\nrepositoryformatversion = 0\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
        );
        project.lay_the_past(scale);
        project.configure("off");
        if project.is_peer {
            succeed(project.command("onboard"));
        }
        if !project.is_peer {
            let started = Instant::now();
            succeed(project.command("import"));
            println!("\nImported {} records in {:.1?}.", 300 * scale, started.elapsed());
        }
        project.commit();
        succeed(project.git("switch --quiet --create work"));
        for _ in 0..9 {
            project.ready_to_settle("off");
            succeed(project.command("settle run --auto"));
        }
        project.commit();
        project.build();
        project.commit();
        project.is_open = true;
        project
    }

    pub fn packed(&self, dir: PathBuf) -> Self {
        let mut copy = Command::new("cp");
        copy.arg("-a").args([&self.dir, &dir]);
        succeed(copy);
        let packed = Self { dir, ..self.clone() };
        succeed(packed.git("gc --quiet"));
        succeed(packed.git("status --short"));
        packed
    }

    fn lay_the_past(&self, scale: usize) {
        self.write(".git/past", &past::commits(scale));
        // Without the limit, git would pack the objects at once.
        let mut import = self.git("-c fastimport.unpackLimit=999999999 fast-import --quiet");
        import.stdin(File::open(self.dir.join(".git/past")).expect("it was just written"));
        succeed(import);
        succeed(self.git("reset --quiet --hard"));
    }

    /// The test command does nothing, so all the time is the tool's own.
    fn configure(&self, baseline: &str) {
        let mut config = json!({
            "profile": "auto",
            "boundaryEnforcement": "block",
            "gates": {"evidenceFloor": "assertion"},
            "verification": {"testCommand": "true", "testGlobs": ["packages/**/*.test.ts"], "coverageScheme": "phase-qualified"},
        });
        if !self.is_peer {
            config["verification"]["baseline"] = json!(baseline);
        }
        self.write(".cadence/config.json", &format!("{config:#}\n"));
    }

    /// Opens the next slice, and writes its code and its tests.
    fn build(&mut self) {
        self.phase += 1;
        let phase = self.phase;
        succeed(self.command(&format!("draft new {phase:02}-work 01")));
        self.write(&format!("{}-DRAFT.md", texts::stem(phase)), &texts::plan(phase));
        succeed(self.command(&format!("draft approve {phase:02}-work 01")));
        self.write(&format!("packages/new/src/s{phase}.ts"), &texts::source(phase));
        self.write(
            &format!("packages/new/tests/s{phase}.test.ts"),
            &texts::tests(phase, &format!("{phase:02}-01/"), 12),
        );
        if self.is_peer {
            // Its boundary holds the earlier slices of the branch against this one.
            succeed(self.command("config set boundaryEnforcement warn"));
        }
        for task in 1..=3 {
            succeed(self.command(&format!("done T{task}")));
        }
        succeed(self.command("config set boundaryEnforcement block"));
    }

    pub fn ready_to_settle(&mut self, baseline: &str) {
        if !std::mem::take(&mut self.is_open) {
            self.commit();
            self.build();
        }
        self.configure(baseline);
        if self.is_peer {
            succeed(self.command("config set boundaryEnforcement warn"));
        }
        succeed(self.command("done T4"));
    }

    pub fn forget(&self) {
        let cache = self.dir.join(".git/cadence/cache");
        assert!(!cache.exists() || fs::remove_dir_all(cache).is_ok());
    }

    pub fn commit(&self) {
        succeed(self.git("add --all"));
        succeed(self.git("commit --quiet --allow-empty --message Work"));
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.dir.join(path);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, text))
            .expect("the file is written");
    }

    pub fn program(&self, words: &[String], line: &str) -> Command {
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .args(shlex::split(line).expect("shell words"))
            .current_dir(&self.dir)
            .stdin(Stdio::null());
        let identity = ["AUTHOR", "COMMITTER"].map(|role| {
            [(format!("GIT_{role}_NAME"), "Bench"), (format!("GIT_{role}_EMAIL"), "bench@example.invalid")]
        });
        // Cargo's library path would slow the start of both programs.
        command.envs(identity.concat()).env_remove("LD_LIBRARY_PATH");
        command
    }

    pub fn git(&self, line: &str) -> Command {
        static GIT: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
            let dirs = std::env::var_os("PATH").unwrap_or_default();
            let found = std::env::split_paths(&dirs).map(|dir| dir.join("git")).find(|path| path.is_file());
            // With its full path, starting git costs no search, as starting the tool does not.
            found.map_or("git".into(), |path| path.display().to_string())
        });
        self.program(std::slice::from_ref(&GIT), line)
    }

    /// A line may end in `< allowed.json` or `< blocked.json`, which stand for a hook's payload.
    pub fn command(&self, line: &str) -> Command {
        // The other tool passes over a plan that is not settled without being told to.
        let line = if self.is_peer { line.trim_end_matches(" --allow-unsettled") } else { line };
        let Some((line, name)) = line.split_once(" < ") else { return self.program(&self.tool, line) };
        let file = if name == "allowed.json" {
            format!("packages/new/docs/s{}.md", self.phase)
        } else {
            "packages/p0/src/d0/f0.ts".into()
        };
        let path = self.dir.join(&file);
        let payload = json!({
            "hook_event_name": "PreToolUse", "cwd": self.dir, "tool_name": "Write", "files": [file],
            "tool_input": {"file_path": path, "content": texts::source(0)},
        });
        self.write(&format!(".git/{name}"), &payload.to_string());
        let mut command = self.program(&self.tool, if self.is_peer { "hook pre-tool-edit" } else { line });
        command.stdin(File::open(self.dir.join(".git").join(name)).expect("it was just written"));
        command
    }

    /// In kilobytes, once the caches are warm.
    pub fn peak_memory(&self, line: &str) -> Option<f64> {
        succeed(self.command(line));
        let timed = [vec!["time".into(), "-f".into(), "%M".into()], self.tool.clone()].concat();
        String::from_utf8_lossy(&self.program(&timed, line).output().ok()?.stderr).trim().parse().ok()
    }
}
