//! The rows of the ecosystem table.

use super::{Ecosystem, TaskRunner};

/// Every known ecosystem, in the order in which detection joins their test commands.
pub static ECOSYSTEMS: &[&Ecosystem] =
    &[&JAVASCRIPT, &PYTHON, &GO, &RUST, &PHP, &RUBY, &JAVA, &DOTNET, &C, &SWIFT, &ELIXIR];

/// The programs that start a test runner in a project of any language.
pub static TASK_RUNNERS: &[TaskRunner] = &[
    TaskRunner { program: "make", files: &["Makefile", "Makefile.*", "GNUmakefile", "*.mk"] },
    TaskRunner { program: "just", files: &["justfile", ".justfile", "*.just"] },
    TaskRunner { program: "task", files: &["Taskfile.*"] },
    TaskRunner { program: "rake", files: &["Rakefile", "Rakefile.rb", "*.rake"] },
];

/// The programs that a package's test script often starts beside its runner, and that judge only style or size.
pub const LINTERS: &[&str] = &[
    "biome",
    "dprint",
    "eclint",
    "eslint",
    "jshint",
    "knip",
    "oxfmt",
    "oxlint",
    "prettier",
    "publint",
    "semistandard",
    "size-limit",
    "standard",
    "stylelint",
    "ts-standard",
    "tslint",
    "xo",
];

const EMPTY: Ecosystem = Ecosystem {
    name: "",
    extensions: &[],
    related_extensions: &[],
    parser: None,
    allows_a_profile: false,
    reports_tests_by_class: false,
    markers: &[],
    top_level_markers: &[],
    name_patterns: &[],
    fallback_extensions: &[],
    test_globs: &[],
    build_files: &[],
    path_dependency_files: &[],
    runner_settings: &[],
    lock_files: &[],
    dependency_folders: &[],
    package_folders: &[],
    output_folders: &[],
};

const JSON_NAME: &str = r#""name"\s*:\s*"(?:[^"]*/)?([^"]+)""#;

const JAVASCRIPT_EXTENSIONS: &[&str] = &["ts", "tsx", "js", "jsx", "mjs", "cjs", "mts", "cts"];

pub static JAVASCRIPT: Ecosystem = Ecosystem {
    name: "JavaScript or TypeScript",
    extensions: JAVASCRIPT_EXTENSIONS,
    parser: Some("js-ts"),
    markers: &["package.json", "deno.json", "deno.jsonc"],
    name_patterns: &[("deno.json*", JSON_NAME)],
    fallback_extensions: JAVASCRIPT_EXTENSIONS,
    test_globs: &[
        "**/*{.,-,_}{test,spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
        "**/{test,tests,__tests__}/**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}",
        "**/{test,test-*}.{js,mjs,cjs,ts}",
        "**/spec/**/*Spec.{js,mjs,cjs,ts}",
    ],
    build_files: &[
        "package.json",
        "pnpm-workspace.yaml",
        ".npmrc",
        "tsconfig*",
        "babel.config.*",
        ".babelrc*",
        "vite.config.*",
        "vite.*.config.*",
        "vitest.*",
        "bunfig.toml",
        "deno.json",
        "deno.jsonc",
        "turbo.json",
        "turbo.jsonc",
        "nx.json",
    ],
    runner_settings: &[
        "node.config.json",
        "jest.config.*",
        "jest.*.config.*",
        "jest-*.json",
        "jest.preset.*",
        "jest-preset.*",
        "jest.setup.*",
        "setupTests.*",
        "vitest.config.*",
        "vitest.*.config.*",
        "vitest.workspace.*",
        "vitest.projects.*",
        "vitest.setup.*",
        ".mocharc*",
        "mocha.opts",
        "jasmine.json",
        "support/jasmine.*",
        "ava.config.*",
        ".taprc",
        "playwright.config.*",
    ],
    lock_files: &[
        ("pnpm-lock.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
        ("package-lock.json", "npm"),
        ("npm-shrinkwrap.json", "npm"),
    ],
    dependency_folders: &["node_modules", ".yarn"],
    package_folders: &["node_modules"],
    output_folders: &["build", "coverage", "dist", "out"],
    ..EMPTY
};

pub static PYTHON: Ecosystem = Ecosystem {
    name: "Python",
    extensions: &["py"],
    parser: Some("python"),
    markers: &[
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        "manage.py",
        "Pipfile",
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "tox.ini",
        "tox.toml",
    ],
    name_patterns: &[
        ("pyproject.toml", r#"(?ms)^\[(?:project|tool\.poetry)\].*?^name\s*=\s*["']([^"']+)"#),
        ("setup.cfg", r"(?ms)^\[metadata\].*?^name\s*=\s*(\S+)"),
        ("setup.py", r#"\bname\s*=\s*["']([^"']+)"#),
    ],
    fallback_extensions: &["py"],
    test_globs: &["**/test*.py", "**/*_test.py", "**/{test,tests}/**/*.py"],
    build_files: &["pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "hatch.toml"],
    runner_settings: &[
        "pytest.ini",
        ".pytest.ini",
        "pytest.toml",
        ".pytest.toml",
        "conftest.py",
        "tox.ini",
        "tox.toml",
        "noxfile.py",
    ],
    lock_files: &[
        ("uv.lock", "uv"),
        ("poetry.lock", "poetry"),
        ("pdm.lock", "pdm"),
        ("Pipfile.lock", "pipenv"),
    ],
    dependency_folders: &[".venv", "venv", ".tox", ".nox"],
    package_folders: &["site-packages"],
    output_folders: &["build", "dist", "__pycache__", ".pytest_cache"],
    ..EMPTY
};

pub static GO: Ecosystem = Ecosystem {
    name: "Go",
    extensions: &["go"],
    parser: Some("go"),
    markers: &["go.mod", "go.work"],
    name_patterns: &[("go.mod", r"(?m)^module\s+(?:\S*?/)*?([^/\s]+)(?:/v\d+)?\s*$")],
    test_globs: &["**/*_test.go"],
    build_files: &["go.mod", "go.work"],
    path_dependency_files: &["go.mod", "go.work"],
    lock_files: &[("go.sum", "go"), ("go.work.sum", "go")],
    dependency_folders: &["vendor"],
    ..EMPTY
};

pub static RUST: Ecosystem = Ecosystem {
    name: "Rust",
    extensions: &["rs"],
    parser: Some("rust"),
    markers: &["Cargo.toml"],
    name_patterns: &[("Cargo.toml", r#"(?ms)^\[package\].*?^name\s*=\s*["']([^"']+)"#)],
    test_globs: &["**/*.rs"],
    build_files: &["Cargo.toml", "build.rs", ".cargo/config.toml", ".cargo/config"],
    path_dependency_files: &["Cargo.toml"],
    runner_settings: &["nextest.toml"],
    lock_files: &[("Cargo.lock", "cargo")],
    output_folders: &["target"],
    ..EMPTY
};

pub static PHP: Ecosystem = Ecosystem {
    name: "PHP",
    extensions: &["php"],
    parser: Some("php"),
    reports_tests_by_class: true,
    markers: &["composer.json", "phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"],
    name_patterns: &[("composer.json", JSON_NAME)],
    test_globs: &["**/*Test.php", "tests/**/*.php"],
    build_files: &["composer.json"],
    runner_settings: &["phpunit.xml*", "phpunit.dist.xml", "Pest.php"],
    lock_files: &[("composer.lock", "composer")],
    dependency_folders: &["vendor"],
    ..EMPTY
};

pub static RUBY: Ecosystem = Ecosystem {
    name: "Ruby",
    extensions: &["rb"],
    parser: Some("ruby"),
    allows_a_profile: true,
    name_patterns: &[("*.gemspec", r#"(?:\.name\s*=|Specification\.new)[\s(]*["']([^"']+)"#)],
    markers: &["Gemfile", "Rakefile", "*.gemspec", ".rspec"],
    fallback_extensions: &["rb"],
    test_globs: &["**/*_spec.rb", "**/*_test.rb", "**/test_*.rb", "{test,spec}/**/*.rb"],
    build_files: &["Gemfile", "*.gemspec"],
    runner_settings: &[".rspec", ".rspec-local", "spec_helper.rb", "rails_helper.rb", "test_helper.rb"],
    lock_files: &[("Gemfile.lock", "bundle")],
    dependency_folders: &["vendor", ".bundle"],
    ..EMPTY
};

pub static JAVA: Ecosystem = Ecosystem {
    name: "Java",
    extensions: &["java"],
    parser: Some("java"),
    allows_a_profile: true,
    name_patterns: &[
        ("pom.xml", r"(?s)\A(?:.*?</parent>)?.*?<artifactId>\s*([^<\s]+)"),
        ("settings.gradle*", r#"rootProject\.name\s*=\s*["']([^"']+)"#),
    ],
    related_extensions: &["kt", "scala", "groovy"],
    reports_tests_by_class: true,
    markers: &["pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"],
    test_globs: &["**/src/test/**/*.{java,kt}", "**/*{Test,Tests}.{java,kt}"],
    build_files: &["pom.xml", ".mvn/maven.config", "*.gradle", "*.gradle.kts", "gradle.properties"],
    runner_settings: &["junit-platform.properties", "testng.xml"],
    lock_files: &[("gradle.lockfile", "gradle")],
    output_folders: &["build", "out", "target"],
    ..EMPTY
};

pub static DOTNET: Ecosystem = Ecosystem {
    name: "C#",
    extensions: &["cs"],
    parser: Some("csharp"),
    allows_a_profile: true,
    name_patterns: &[("*.sln*", r#"([\w.-]+?)(?:\.Tests?)?\.csproj"#)],
    reports_tests_by_class: true,
    markers: &["*.sln", "*.slnx", "*.csproj"],
    fallback_extensions: &["csproj"],
    test_globs: &["**/*{Test,Tests}.cs", "**/*{Test,Tests,test,tests}/**/*.cs"],
    build_files: &["*.sln", "*.slnx", "*.csproj", "Directory.Build.*"],
    runner_settings: &["*.runsettings", "xunit.runner.json"],
    lock_files: &[("packages.lock.json", "dotnet")],
    output_folders: &["obj", "TestResults"],
    ..EMPTY
};

pub static C: Ecosystem = Ecosystem {
    name: "C or C++",
    extensions: &["c", "cc", "cpp", "cxx", "h", "hpp"],
    top_level_markers: &["CMakeLists.txt"],
    name_patterns: &[("CMakeLists.txt", r#"(?im)^\s*project\s*\(\s*"?([\w.+-]+)"#)],
    fallback_extensions: &["c", "cc", "cpp", "cxx"],
    test_globs: &[
        "**/{test,tests,unittest,unittests}/**/*.{c,cc,cpp,cxx}",
        "**/{test*,*test,*tests,*Test,*Tests}.{c,cc,cpp,cxx}",
    ],
    build_files: &["CMakeLists.txt", "CMakePresets.json", "meson.build"],
    runner_settings: &["CTestCustom.cmake"],
    output_folders: &["build"],
    ..EMPTY
};

static SWIFT: Ecosystem =
    Ecosystem { name: "Swift", extensions: &["swift"], build_files: &["Package.swift"], ..EMPTY };

static ELIXIR: Ecosystem = Ecosystem {
    name: "Elixir",
    extensions: &["ex", "exs"],
    build_files: &["mix.exs"],
    runner_settings: &["test_helper.exs"],
    dependency_folders: &["deps"],
    ..EMPTY
};
