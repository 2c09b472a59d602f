//! Works out how a project runs its tests, from the files that it holds.

use serde::Serialize;
use serde_json::Value;

use crate::base::error::{ErrorContext, Result};
use crate::base::files;

/// The project's files, and the two questions about it that need the disk.
pub struct ProjectFiles<'a> {
    pub files: &'a [String],
    pub read: &'a dyn Fn(&str) -> Result<Option<String>>,
    /// Whether a shell command works on this machine.
    pub works: &'a dyn Fn(&str) -> bool,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Detected {
    pub languages: Vec<&'static str>,
    pub test_command: Option<String>,
    pub test_globs: Vec<&'static str>,
    pub test_reports: Vec<&'static str>,
    /// Whether the command will tell each test's outcome, and not only an exit code.
    pub per_test_results: bool,
}

impl Detected {
    pub fn is_exit_code_only(&self) -> bool {
        self.test_command.is_some() && !self.per_test_results
    }
}

struct Ecosystem {
    name: &'static str,
    /// Files at the top of a project. One that starts with `.` is an ending.
    markers: &'static [&'static str],
    sources: &'static [&'static str],
    globs: &'static [&'static str],
    runner: fn(&ProjectFiles) -> Result<Runner>,
}

#[derive(Default)]
struct Runner {
    command: String,
    reports: &'static [&'static str],
    exit_code_only: bool,
}

const ECOSYSTEMS: &[Ecosystem] = &[
    Ecosystem {
        name: "JavaScript or TypeScript",
        markers: &["package.json"],
        sources: &[".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"],
        globs: &[
            "**/*{.,-,_}{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
            "**/{test,tests,__tests__}/**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
            "**/{test,test-*}.{js,mjs,cjs,ts}",
        ],
        runner: javascript,
    },
    Ecosystem {
        name: "Python",
        markers: &[
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "requirements.txt",
            "Pipfile",
            "pytest.ini",
            "tox.ini",
        ],
        sources: &[".py"],
        globs: &["**/test*.py", "**/*_test.py"],
        runner: python,
    },
    Ecosystem {
        name: "Go",
        markers: &["go.mod", "go.work"],
        sources: &[],
        globs: &["**/*_test.go"],
        runner: go,
    },
    Ecosystem { name: "Rust", markers: &["Cargo.toml"], sources: &[], globs: &["**/*.rs"], runner: rust },
    Ecosystem {
        name: "PHP",
        markers: &["composer.json", "phpunit.xml", "phpunit.xml.dist"],
        sources: &[],
        globs: &["**/*Test.php", "tests/**/*.php"],
        runner: php,
    },
    Ecosystem {
        name: "Ruby",
        markers: &["Gemfile", "Rakefile", ".gemspec", ".rspec"],
        sources: &[".rb"],
        globs: &["**/*_spec.rb", "**/*_test.rb", "**/test_*.rb"],
        runner: ruby,
    },
    Ecosystem {
        name: "Java",
        markers: &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
        sources: &[],
        globs: &["**/src/test/**/*.java", "**/*{Test,Tests}.java"],
        runner: java,
    },
    Ecosystem {
        name: "C#",
        markers: &[".sln", ".slnx", ".csproj"],
        sources: &[".csproj"],
        globs: &["**/*{Test,Tests}.cs", "**/*{Test,Tests,test,tests}/**/*.cs"],
        runner: |_| Ok(Runner::exit_code_only("dotnet test")),
    },
];

impl Ecosystem {
    fn is_marked_by(&self, name: &str) -> bool {
        self.markers.iter().any(|marker| name == *marker || marker.starts_with('.') && name.ends_with(marker))
    }
}

/// Whether a file of this name marks the top of a project.
pub fn is_marker(name: &str) -> bool {
    ECOSYSTEMS.iter().any(|ecosystem| ecosystem.is_marked_by(name))
}

pub fn detect(survey: &ProjectFiles) -> Result<Detected> {
    let top = || survey.files.iter().filter(|file| !file.contains('/'));
    let mut found: Vec<_> =
        ECOSYSTEMS.iter().filter(|each| top().any(|name| each.is_marked_by(name))).collect();
    if found.is_empty() {
        let share = |each: &Ecosystem| each.sources.iter().map(|ending| survey.count(ending)).sum::<usize>();
        found.extend(ECOSYSTEMS.iter().filter(|each| share(each) > 0).max_by_key(|each| share(each)));
    }
    // A manifest that is there only for tooling must not add a runner that fails for want of tests.
    let mut tested = Vec::new();
    for &each in &found {
        let globs = crate::base::globs::Globs::new(each.globs)?;
        tested.extend(survey.files.iter().any(|file| globs.matches(file)).then_some(each));
    }
    if tested.is_empty() {
        let manifest_only = |each: &&Ecosystem| {
            !each.sources.is_empty() && each.sources.iter().all(|ending| survey.count(ending) == 0)
        };
        tested.extend(found.iter().copied().min_by_key(manifest_only));
    }

    let runners = tested.iter().map(|each| (each.runner)(survey)).collect::<Result<Vec<_>>>()?;
    let commands: Vec<_> = runners.iter().map(|runner| runner.command.as_str()).collect();
    let searched = if found.is_empty() { ECOSYSTEMS.iter().collect() } else { found };
    Ok(Detected {
        languages: tested.iter().map(|each| each.name).collect(),
        test_command: (!commands.is_empty()).then(|| commands.join(" && ")),
        test_globs: searched.iter().flat_map(|each| each.globs).copied().collect(),
        test_reports: runners.iter().flat_map(|runner| runner.reports).copied().collect(),
        per_test_results: !runners.is_empty() && runners.iter().all(|runner| !runner.exit_code_only),
    })
}

impl ProjectFiles<'_> {
    fn has(&self, file: &str) -> bool {
        self.files.iter().any(|each| each == file)
    }

    fn count(&self, ending: &str) -> usize {
        self.files.iter().filter(|file| file.ends_with(ending)).count()
    }

    fn mentions(&self, file: &str, word: &str) -> Result<bool> {
        Ok((self.read)(file)?.is_some_and(|text| text.contains(word)))
    }

    /// `package.json`, or null where there is none.
    pub fn package(&self) -> Result<Value> {
        self.manifest("package.json")
    }

    fn manifest(&self, file: &str) -> Result<Value> {
        let Some(text) = (self.read)(file)? else { return Ok(Value::Null) };
        files::from_json(&text).doing(|| format!("{file} is not valid JSON"))
    }
}

impl Runner {
    fn read_directly(command: impl Into<String>) -> Self {
        Self { command: command.into(), ..Self::default() }
    }

    fn exit_code_only(command: impl Into<String>) -> Self {
        Self { exit_code_only: true, ..Self::read_directly(command) }
    }
}

fn javascript(survey: &ProjectFiles) -> Result<Runner> {
    const LOCKS: [(&str, &str); 4] =
        [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun"), ("bun.lockb", "bun")];
    let package = survey.package()?;
    let declared = package["packageManager"].as_str().and_then(|manager| manager.split('@').next());
    let manager = LOCKS.iter().find(|(lock, manager)| survey.has(lock) || declared == Some(manager));
    let manager = manager.map_or("npm", |(_, manager)| manager);
    let mut members = Vec::new();
    if !package["workspaces"].is_null() || survey.has("pnpm-workspace.yaml") {
        for file in survey.files.iter().filter(|file| file.ends_with("/package.json")) {
            // One that is not JSON is a template or a fixture, and no member.
            members.extend(survey.manifest(file).ok().filter(|member| test_script(member).is_some()));
        }
    }
    let run = |command: &str| match members.iter().chain([&package]).any(has_known_runner) {
        true => Runner::read_directly(command),
        false => Runner::exit_code_only(command),
    };
    Ok(match (test_script(&package), manager) {
        // `bun test` is Bun's own runner, whatever the script says.
        (Some(_), "bun") => run("bun run test"),
        (Some(_), _) => run(&format!("{manager} test")),
        (None, "npm") if !members.is_empty() => run("npm test --workspaces --if-present"),
        (None, "pnpm") if !members.is_empty() => run("pnpm --recursive test"),
        _ if uses(&package, "vitest") => Runner::read_directly("npx --no vitest run"),
        _ if uses(&package, "jest") => Runner::read_directly("npx --no jest"),
        _ if uses(&package, "mocha") => Runner::exit_code_only("npx --no mocha"),
        (None, "bun") => Runner::exit_code_only("bun test"),
        _ => Runner::read_directly("node --test"),
    })
}

fn uses(package: &Value, name: &str) -> bool {
    ["dependencies", "devDependencies"].iter().any(|group| package[group][name].is_string())
}

fn test_script(package: &Value) -> Option<&str> {
    package["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))
}

fn has_known_runner(package: &Value) -> bool {
    let reached = scripts_reached(&package["scripts"], test_script(package).unwrap_or_default());
    reached.iter().any(|word| ["--test", "vitest", "jest", "react-scripts"].contains(word))
        || uses(package, "vitest")
        || uses(package, "jest")
}

/// The words of a script and of the scripts that it names.
fn scripts_reached<'a>(scripts: &'a Value, first: &'a str) -> Vec<&'a str> {
    let mut words: Vec<&str> = first.split_whitespace().collect();
    let mut next = 0;
    while let Some(word) = words.get(next) {
        let fresh: Vec<_> = scripts[word]
            .as_str()
            .unwrap_or_default()
            .split_whitespace()
            .filter(|w| !words.contains(w))
            .collect();
        words.extend(fresh);
        next += 1;
    }
    words
}

fn python(survey: &ProjectFiles) -> Result<Runner> {
    const MANAGED: [(&str, &str); 3] =
        [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("Pipfile.lock", "pipenv")];
    if let Some((_, manager)) = MANAGED.iter().find(|(lock, _)| survey.has(lock)) {
        return Ok(Runner::read_directly(format!("{manager} run python -m pytest")));
    }
    // `-m` puts the project's folder on the import path, which a bare `pytest` does not.
    let candidates = [
        ".venv/bin/python -m pytest",
        "venv/bin/python -m pytest",
        "python3 -m pytest",
        "python -m pytest",
        "pytest",
    ];
    let working = candidates.into_iter().find(|command| (survey.works)(&format!("{command} --version")));
    Ok(Runner::read_directly(working.unwrap_or("python3 -m pytest")))
}

fn go(survey: &ProjectFiles) -> Result<Runner> {
    Ok(Runner::read_directly(if survey.has("go.mod") { "go test ./..." } else { "go test work" }))
}

fn rust(survey: &ProjectFiles) -> Result<Runner> {
    let workspace = survey.mentions("Cargo.toml", "[workspace")?;
    Ok(Runner::read_directly(if workspace { "cargo test --workspace" } else { "cargo test" }))
}

fn php(survey: &ProjectFiles) -> Result<Runner> {
    let program = if survey.mentions("composer.json", "pestphp/pest")? { "pest" } else { "phpunit" };
    let configured =
        ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"].iter().any(|file| survey.has(file));
    let folder = if configured { "" } else { " tests" };
    // `vendor` is ignored already, so the report does not show up as a change.
    let command = format!("vendor/bin/{program} --log-junit vendor/.junit.xml{folder}");
    Ok(Runner { reports: &["vendor/.junit.xml"], ..Runner::read_directly(command) })
}

fn ruby(survey: &ProjectFiles) -> Result<Runner> {
    let bundled = if survey.has("Gemfile") { "bundle exec " } else { "" };
    let rspec =
        survey.has(".rspec") || survey.count("_spec.rb") > 0 || survey.mentions("Gemfile", "rspec")?;
    Ok(Runner::exit_code_only(match () {
        () if rspec => format!("{bundled}rspec"),
        () if survey.has("bin/rails") => "bin/rails test".to_owned(),
        () if survey.has("Rakefile") => format!("{bundled}rake test"),
        () => format!(
            r#"{bundled}ruby -Ilib -Itest -e 'Dir["test/**/*.rb"].each {{ |f| require "./#{{f}}" }}'"#
        ),
    }))
}

fn java(survey: &ProjectFiles) -> Result<Runner> {
    let wrapped = |wrapper: &str, plain: &str| {
        if survey.has(wrapper) { format!("./{wrapper}") } else { plain.to_owned() }
    };
    Ok(if survey.has("pom.xml") {
        let command = format!("{} -B test", wrapped("mvnw", "mvn"));
        Runner { reports: &["**/target/surefire-reports/TEST-*.xml"], ..Runner::read_directly(command) }
    } else {
        // Without these, Gradle skips tests that it finds up to date and writes no new report.
        let command = format!("{} cleanTest test --no-build-cache", wrapped("gradlew", "gradle"));
        Runner { reports: &["**/build/test-results/test/*.xml"], ..Runner::read_directly(command) }
    })
}
