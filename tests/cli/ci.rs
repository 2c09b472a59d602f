//! The CI jobs that `init --ci` writes, with their shell steps run as a runner would run them.

use crate::support::*;

const GITHUB: &str = ".github/workflows/cadence-verify.yml";
const GITLAB: &str = ".gitlab/cadence-verify.yml";

/// A project of each kind, and what its job must hold.
const PROJECTS: [(&[&str], &[&str]); 10] = [
    (
        &["package.json", "package-lock.json", ".nvmrc"],
        &["setup-node@v7", "npm ci", "node-version-file: 'a b/.nvmrc'"],
    ),
    (&["package.json", "../pnpm-lock.yaml"], &["corepack", "pnpm install --frozen-lockfile", "lts/*"]),
    (&["pyproject.toml", "uv.lock"], &["setup-python@v7", "uv sync --locked"]),
    (&["requirements.txt", "Pipfile.lock"], &["pipenv sync --dev"]),
    (&["go.mod"], &["setup-go@v7", "go-version-file: 'a b/go.mod'", "go mod download"]),
    (&["Cargo.toml"], &["cargo fetch"]),
    (&["composer.json"], &["setup-php", "composer install"]),
    (&["Gemfile"], &["setup-ruby", "bundle install"]),
    (&["pom.xml"], &["setup-java@v6"]),
    (&["a.csproj"], &["setup-dotnet@v6"]),
];

/// Each of [`PROJECTS`] in a subfolder, with its workflow's path from there.
fn each_project(mut check: impl FnMut(&Sandbox, &str, &[&str])) {
    for (files, expected) in PROJECTS {
        let repo = Sandbox::new();
        for file in files {
            repo.write(&format!("a b/{file}"), "{}");
        }
        let project = repo.at("a b");
        project.ok("init --here --ci --ci-source https://example.invalid/tool.git#v1").omits("no toolchain");
        check(&project, "../.github/workflows/cadence-verify-a-b.yml", expected);
    }
}

/// The literal blocks of a YAML file, which are its scripts.
fn scripts(yaml: &str) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines: Vec<_> = yaml.lines().collect();
    let starts = lines.iter().enumerate().filter(|(_, line)| line.ends_with(" |"));
    let block = |(at, head): (usize, &&str)| {
        let body = lines[at + 1..].iter().take_while(|line| indent(line) > indent(head));
        body.map(|line| format!("{}\n", line.trim_start())).collect()
    };
    starts.map(block).collect()
}

impl Sandbox {
    /// A settled branch on a bare remote, and a shallow checkout of its merge into `main`.
    fn pull_request(&self, settle: &str) -> Self {
        self.commit("Add the job").git("init --quiet --bare --initial-branch main ../up/shop.git");
        self.git("remote add origin ../up/shop.git");
        self.git("push --quiet origin HEAD:main");
        self.built().ok(settle);
        self.commit("Cap the discount").sh(
            "git switch -q --detach origin/main && git commit -q --allow-empty -m Meanwhile &&
             git push -q origin HEAD:main && git merge -q --no-ff -m Merge work &&
             git push -q origin HEAD:refs/pull/1/merge && git switch -q work &&
             git init -q ../runner && cd ../runner && git remote add origin \"file://$PWD/../up/shop.git\" &&
             git fetch -q --depth 1 origin refs/pull/1/merge && git switch -q --detach FETCH_HEAD",
        );
        let (runner, temp) = (self.at("../runner"), self.dir.parent().unwrap().to_str().unwrap());
        assert!(runner.has(".git/shallow"));
        runner.env("RUNNER_TEMP", temp).env("TMPDIR", temp).env("GITHUB_PATH", &format!("{temp}/path"))
    }

    fn steps(&self, scripts: &[String]) -> Ran {
        self.run("sh", &format!("-ec {}", shlex::try_quote(&scripts.concat()).unwrap()))
    }
}

#[test]
fn the_workflow_checks_a_shallow_clone_once_the_store_is_published() {
    let shop = Sandbox::shop();
    shop.set("store.remoteRef", "refs/heads/records").ok("init --ci --ci-source preinstalled");
    let steps = scripts(&shop.read(GITHUB));
    assert!(!steps.concat().contains("${{"), "an expression is spliced into a script");
    let runner =
        shop.pull_request("settle run").env("CADENCE_SOURCE", "preinstalled").env("BASE", "origin/main");
    runner.steps(&steps).exits(2).says("which this clone lacks");
    shop.ok("sync");
    runner.steps(&steps).exits(0).says("::notice title=01-cap/01-01::01-cap/01-01: still holds");
    assert!(runner.has(&format!("{}/git-cadence", runner.read("../path").lines().next().unwrap())));

    // A merge queue names its base by commit.
    let queue = runner.env("BASE", &runner.git("rev-parse HEAD^"));
    queue.git("restore --source HEAD^ src");
    queue.commit("Lose the work").steps(&steps).exits(1).says("::error");

    // The token reaches git for this one step, and is stored nowhere.
    let yaml = shop.read(GITHUB);
    let helper = yaml.lines().find_map(|line| line.trim().strip_prefix("GIT_CONFIG_VALUE_0: ")).unwrap();
    let ask =
        format!("printf 'protocol=https\\nhost=h\\n' | git -c credential.helper={helper} credential fill");
    runner.env("FETCH_TOKEN", "made-up").sh(&ask).says("password=made-up");
}

#[test]
fn the_gitlab_job_checks_a_fork_by_its_attached_record() {
    let shop = Sandbox::shop();
    shop.ok("init --ci=gitlab --ci-source preinstalled").says("glab api");
    assert!(shop.read(".gitlab-ci.yml").contains(&format!("- local: {GITLAB}")));
    let mut runner = shop.pull_request("settle run --attach");
    let fork = format!("file://{}/../fork/shop.git", shop.dir.display());
    runner.git(&format!("remote set-url origin {fork}"));
    for (name, value) in [
        ("CADENCE_SOURCE", "preinstalled"),
        ("CI_REPOSITORY_URL", &fork),
        ("CI_PROJECT_PATH", "fork/shop"),
        ("CI_MERGE_REQUEST_PROJECT_PATH", "up/shop"),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
    ] {
        runner = runner.env(name, value);
    }
    runner
        .steps(&scripts(&shop.read(GITLAB)))
        .exits(0)
        .says("01-cap/01-01: still holds")
        .omits("uncommitted");
}

#[test]
fn the_tool_is_built_from_the_source_that_is_set() {
    let shop = Sandbox::shop();
    shop.ok("init --ci").says("CADENCE_SOURCE");
    let package = "name = \"git-cadence\"\nversion = \"1.0.0\"\n";
    shop.write("tool/Cargo.toml", &format!("[package]\n{package}edition = \"2021\"\n"))
        .write("tool/Cargo.lock", &format!("version = 3\n\n[[package]]\n{package}"))
        .write("tool/src/main.rs", "fn main() { println!(\"first\") }");
    let pinned = format!("file://{}#{}", shop.dir.display(), shop.commit("First").git("rev-parse HEAD"));
    shop.replace("tool/src/main.rs", "first", "second").commit("Second");

    let temp = shop.dir.parent().unwrap().to_str().unwrap();
    let runner = shop
        .env("RUNNER_TEMP", temp)
        .env("TMPDIR", temp)
        .env("GITHUB_PATH", "../path")
        .env("CARGO_HOME", &format!("{temp}/cargo"))
        .env("CARGO_NET_OFFLINE", "false");
    let install = [scripts(&shop.read(GITHUB)).remove(0), "../git-cadence/bin/git-cadence".into()];
    runner.env("CADENCE_SOURCE", "").steps(&install).exits(2).says("set CADENCE_SOURCE");
    for (source, built) in [(&pinned[..], "first\n"), ("./tool", "second\n")] {
        assert_eq!(runner.env("CADENCE_SOURCE", source).steps(&install).exits(0).stdout, built);
    }
}

/// Writes a release for this machine to `folder`, beside the repository. Its program prints `word`.
/// Returns the URL of its checksums.
fn release(repo: &Sandbox, folder: &str, word: &str) -> String {
    let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
    let archive = format!("git-cadence-{}-{system}.tar.gz", std::env::consts::ARCH);
    let release = repo.at(&format!("../{folder}"));
    release.executable("git-cadence", &format!("#!/bin/sh\necho {word}\n"));
    release.sh(&format!("tar -czf {archive} git-cadence && shasum -a 256 {archive} > SHA256SUMS"));
    format!("file://{}/SHA256SUMS", release.dir.canonicalize().unwrap().display())
}

/// A runner on which cargo only says how it was called.
fn without_cargo(repo: &Sandbox) -> Sandbox {
    let temp = repo.dir.parent().unwrap().to_str().unwrap();
    repo.executable("../bin/cargo", "#!/bin/sh\necho cargo \"$@\"\nexit 9\n")
        .env("PATH", &format!("{temp}/bin:/usr/bin:/bin"))
        .env("RUNNER_TEMP", temp)
        .env("TMPDIR", temp)
        .env("GITHUB_PATH", &format!("{temp}/path"))
}

#[test]
fn a_release_is_installed_only_if_it_matches_its_checksum() {
    let shop = Sandbox::shop();
    let url = release(&shop, "release", "prebuilt");
    let pin = shop.sh("shasum -a 256 ../release/SHA256SUMS").stdout[..64].to_owned();
    shop.ok(&format!("init --ci --ci-source '{url}#{pin}'"));
    shop.ok(&format!("init --ci=gitlab --ci-source {url}"));
    let jobs = [(GITHUB, "../git-cadence/bin/git-cadence"), (GITLAB, ".git-cadence/bin/git-cadence")]
        .map(|(job, program)| [scripts(&shop.read(job)).remove(0), program.into()]);
    let runner = without_cargo(&shop);
    let install = |source: &str, code: i32, text: &str| {
        for steps in &jobs {
            runner.env("CADENCE_SOURCE", source).steps(steps).exits(code).says(text).omits("cargo install");
        }
    };
    install(&url, 0, "prebuilt");
    install(&format!("{url}#{pin}"), 0, "prebuilt");
    install(&url.replace("/release/", "/absent/"), 2, "could not download");

    // Only the pin notices when the archive and its checksum are replaced together.
    release(&shop, "release", "replaced");
    install(&url, 0, "replaced");
    install(&format!("{url}#{pin}"), 2, "does not have the checksum");

    shop.sh("echo damage >> \"$(ls ../release/*.tar.gz)\"");
    install(&url, 2, "does not match its checksum");
    shop.write("../release/SHA256SUMS", "");
    install(&url, 2, "the release has no git-cadence-");
}

#[test]
fn the_action_takes_its_own_release_and_builds_only_when_asked() {
    let repo = Sandbox::new();
    let action = concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/action");
    let install = scripts(&repo.at(action).read("action.yml")).remove(0);
    let steps = [install, "\"$(tail -n 1 \"$GITHUB_PATH\")/git-cadence\"".into()];
    let runner = without_cargo(&repo)
        .env("GITHUB_ACTION_PATH", action)
        .env("GITHUB_SERVER_URL", &format!("file://{}", repo.dir.parent().unwrap().display()))
        .env("ACTION_REPOSITORY", "some/tool");
    runner.steps(&steps).exits(2).says("set the input 'source' to 'build'").omits("cargo install");
    runner.env("CADENCE_SOURCE", "build").steps(&steps).exits(9).says(env!("CARGO_MANIFEST_DIR"));

    release(&repo, concat!("some/tool/releases/download/v", env!("CARGO_PKG_VERSION")), "its-own");
    runner.steps(&steps).exits(0).says("its-own");
    repo.executable("../bin/git-cadence", "#!/bin/sh\n");
    runner.steps(&steps).exits(0).omits("Installing");
    runner.env("CADENCE_SOURCE", &release(&repo, "other", "named")).steps(&steps).exits(0).says("named");
}

#[test]
fn a_changed_job_is_replaced_only_when_forced() {
    let shop = Sandbox::shop();
    let config = shop.read(".cadence/config.json");
    shop.ok("init --ci --dry-run").says("Would write");
    assert!(!shop.has(GITHUB));
    let recipe = shop.json("init --ci")["ci"]["protection"].as_str().unwrap().to_owned();
    let ruleset = shop.sh(&format!("gh() {{ cat; }}\n{recipe}")).json();
    assert_eq!(ruleset["conditions"]["ref_name"]["include"][0], "refs/heads/main");
    assert_eq!(ruleset["rules"][0]["parameters"]["required_status_checks"][0]["context"], "cadence-verify");

    shop.replace(GITHUB, "\n", "\r\n").ok("init --ci").says("stays as it is");
    shop.replace(GITHUB, "ubuntu-latest", "mine").exits(2, "init --ci").says("--force");
    assert!(shop.read(GITHUB).contains("mine"));
    shop.ok("init --ci --force");
    assert!(!shop.read(GITHUB).contains("mine"));

    shop.write(".gitlab-ci.yml", "mine: {}\n").ok("init --ci gitlab").says(&format!("- local: {GITLAB}"));
    assert_eq!(
        (shop.read(".gitlab-ci.yml"), shop.read(".cadence/config.json")),
        ("mine: {}\n".into(), config)
    );
    shop.exits(2, "init --ci --name other").says("already initialized");
    let refused = [
        ("'https://h/${{ github.token }}'", "read as code"),
        ("https://me:secret@h/tool.git", "holds a password"),
        ("git@h:tool.git", "ssh://"),
    ];
    for (source, why) in refused {
        shop.exits(2, &format!("init --ci --force --ci-source {source}")).says(why);
    }
}

#[test]
fn a_job_with_older_actions_is_kept_with_a_warning() {
    let shop = Sandbox::shop();
    shop.ok("init --ci");
    let current = shop.read(GITHUB);
    shop.replace(GITHUB, "checkout@v7", "checkout@v6").replace(GITHUB, "cache@v6", "cache@v5");
    shop.ok("init --ci").says("other versions of its actions").says("stays as it is");
    assert!(shop.read(GITHUB).contains("checkout@v6"));
    shop.ok("init --ci --force");
    assert_eq!(shop.read(GITHUB), current);
}

#[test]
fn the_job_sets_up_the_projects_toolchain() {
    each_project(|project, path, expected| {
        let yaml = project.read(path);
        for text in expected.iter().chain(&["working-directory: './a b/'"]) {
            assert!(yaml.contains(text), "{text} is not in\n{yaml}");
        }
    });
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_every_workflow() {
    each_project(|project, path, _| drop(project.run("actionlint", path).exits(0)));
    let shop = Sandbox::shop();
    shop.ok("init --ci");
    shop.run("actionlint", GITHUB).exits(0);
    for own in ["release", "test"] {
        shop.run("actionlint", &format!("'{}/.github/workflows/{own}.yml'", env!("CARGO_MANIFEST_DIR")))
            .exits(0);
    }
}
