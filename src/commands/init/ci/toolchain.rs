//! What a CI runner needs before it can run a project's tests.

use crate::base::error::Result;
use crate::model::project::Project;

#[derive(Default)]
pub struct Toolchain {
    /// The GitHub action that provides it, and that action's inputs.
    pub action: Option<(&'static str, Vec<(&'static str, String)>)>,
    /// A container that provides it, for GitLab. Each has git, and a glibc that the tool runs on.
    pub image: &'static str,
    /// Commands that the container needs first.
    pub image_setup: Option<&'static str>,
    /// Commands that fetch the project's dependencies.
    pub install: Vec<String>,
}

impl Toolchain {
    /// `language` is a name that detection gives.
    pub fn of(language: &str, project: &Project) -> Result<Option<Self>> {
        let has = |name: &str| project.root.join(name).exists();
        let when = |name: &str, command: &str| Vec::from_iter(has(name).then(|| command.to_owned()));
        Ok(Some(match language {
            "JavaScript or TypeScript" => Self {
                action: Some((
                    "actions/setup-node@v6",
                    vec![version(
                        project,
                        "node-version-file",
                        &[".nvmrc", ".node-version"],
                        ("node-version", "lts/*"),
                    )],
                )),
                image: "node:lts",
                install: if has("package.json") { javascript(project) } else { Vec::new() },
                ..Self::default()
            },
            "Python" => Self {
                action: Some((
                    "actions/setup-python@v6",
                    vec![version(
                        project,
                        "python-version-file",
                        &[".python-version"],
                        ("python-version", "3.x"),
                    )],
                )),
                image: "python:3",
                install: python(project)?,
                ..Self::default()
            },
            "Go" => Self {
                action: Some((
                    "actions/setup-go@v6",
                    vec![version(
                        project,
                        "go-version-file",
                        &["go.mod", "go.work"],
                        ("go-version", "stable"),
                    )],
                )),
                image: "golang:1",
                install: when("go.mod", "go mod download"),
                ..Self::default()
            },
            // GitHub's runners have rustup, which follows a rust-toolchain.toml by itself.
            "Rust" => Self { image: "rust:1", install: vec!["cargo fetch".into()], ..Self::default() },
            "PHP" => Self {
                action: Some(("shivammathur/setup-php@v2", vec![("php-version", "latest".into())])),
                image: "buildpack-deps:stable",
                image_setup: Some("apt-get update && apt-get install --yes composer php-mbstring php-xml"),
                install: when("composer.json", "composer install --no-interaction --no-progress"),
            },
            "Ruby" => {
                let pinned = has(".ruby-version").then_some("default");
                let inputs = vec![
                    ("ruby-version", pinned.unwrap_or("ruby").into()),
                    ("working-directory", format!("./{}", project.prefix)),
                ];
                Self {
                    action: Some(("ruby/setup-ruby@v1", inputs)),
                    image: "ruby:3",
                    install: when("Gemfile", "bundle install"),
                    ..Self::default()
                }
            }
            // Maven and Gradle fetch what they need as the tests run.
            "Java" => Self {
                action: Some((
                    "actions/setup-java@v5",
                    vec![
                        ("distribution", "temurin".into()),
                        version(project, "java-version-file", &[".java-version"], ("java-version", "21")),
                    ],
                )),
                image: if has("pom.xml") { "maven:3-eclipse-temurin-21" } else { "gradle:jdk21" },
                ..Self::default()
            },
            "C#" => Self {
                action: Some((
                    "actions/setup-dotnet@v5",
                    vec![version(
                        project,
                        "global-json-file",
                        &["global.json"],
                        ("dotnet-version", "10.0.x"),
                    )],
                )),
                image: "mcr.microsoft.com/dotnet/sdk:10.0",
                ..Self::default()
            },
            _ => return Ok(None),
        }))
    }
}

/// The nearest file of this name in the project or above it, by its path in the repository. A
/// workspace keeps its lock file and its versions at the top.
fn nearest(project: &Project, name: &str) -> Option<String> {
    let ends = project.prefix.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    ends.map(|end| format!("{}{name}", &project.prefix[..end]))
        .find(|path| project.repo.root.join(path).exists())
}

/// The input that names the project's own version file, or else a default version.
fn version(
    project: &Project,
    input: &'static str,
    files: &[&str],
    (other, default): (&'static str, &str),
) -> (&'static str, String) {
    let file = files.iter().find_map(|name| nearest(project, name));
    file.map_or_else(|| (other, default.to_owned()), |file| (input, file))
}

fn javascript(project: &Project) -> Vec<String> {
    const COREPACK: &str = "npm install --global --force corepack";
    const LOCKS: [(&str, &[&str]); 7] = [
        ("pnpm-lock.yaml", &[COREPACK, "pnpm install --frozen-lockfile"]),
        (".yarnrc.yml", &[COREPACK, "yarn install --immutable"]),
        ("yarn.lock", &[COREPACK, "yarn install --frozen-lockfile"]),
        ("bun.lock", &["npm install --global bun", "bun install --frozen-lockfile"]),
        ("bun.lockb", &["npm install --global bun", "bun install --frozen-lockfile"]),
        ("package-lock.json", &["npm ci"]),
        ("npm-shrinkwrap.json", &["npm ci"]),
    ];
    let found = LOCKS.iter().filter_map(|(lock, commands)| Some((nearest(project, lock)?, *commands)));
    let closest = found.min_by_key(|(path, _)| std::cmp::Reverse(path.matches('/').count()));
    let commands = closest.map_or(&["npm install --no-package-lock"][..], |(_, commands)| commands);
    commands.iter().map(|command| command.to_string()).collect()
}

fn python(project: &Project) -> Result<Vec<String>> {
    const MANAGED: [(&str, &str, &str); 3] = [
        ("uv.lock", "uv", "sync --locked"),
        ("poetry.lock", "poetry", "install"),
        ("Pipfile.lock", "pipenv", "sync --dev"),
    ];
    if let Some((_, manager, install)) = MANAGED.iter().find(|(lock, ..)| nearest(project, lock).is_some()) {
        return Ok(vec![format!("python3 -m pip install {manager}"), format!("{manager} {install}")]);
    }
    let has = |name: &str| project.root.join(name).exists();
    let mut wanted = String::from("pytest");
    for file in ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"] {
        wanted.extend(has(file).then(|| format!(" --requirement {file}")));
    }
    let manifest = Project::read_source(&project.root, "pyproject.toml")?.unwrap_or_default();
    if has("setup.py") || manifest.contains("[project]") || manifest.contains("[build-system]") {
        // pip passes over an extra that the project does not have.
        wanted += " --editable '.[test,tests,dev]'";
    }
    let command = project.config.verification.command().unwrap_or_default();
    Ok(match [".venv", "venv"].iter().find(|venv| command.contains(&format!("{venv}/bin/"))) {
        Some(venv) => {
            vec![format!("python3 -m venv {venv}"), format!("{venv}/bin/python -m pip install {wanted}")]
        }
        None => vec![format!("python3 -m pip install {wanted}")],
    })
}
