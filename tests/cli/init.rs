use serde_json::json;

use crate::support::*;

const CONFIG: &str = ".cadence/config.json";

#[test]
fn each_ecosystem_gets_its_test_command_and_globs() {
    const VITEST: &str = r#"{"scripts": {"test": "vitest run"}}"#;
    type Files = &'static [(&'static str, &'static str)];
    let cases: &[(Files, &str, &str)] = &[
        (&[("package.json", VITEST)], "src/a.test.ts", "npm test"),
        (&[("package.json", VITEST), ("pnpm-lock.yaml", "")], "test/a.js", "pnpm test"),
        (&[("package.json", VITEST), ("yarn.lock", "")], "src/a.spec.tsx", "yarn test"),
        (&[("package.json", "{}"), ("bun.lock", "")], "a.test.ts", "bun test"),
        (
            &[("pyproject.toml", ""), ("uv.lock", ""), (".venv/pyvenv.cfg", "")],
            "tests/test_a.py",
            "uv run python -m pytest",
        ),
        (&[("go.mod", "")], "a/a_test.go", "go test ./..."),
        (&[("Cargo.toml", "[workspace]")], "a/src/lib.rs", "cargo test --workspace"),
        (&[("composer.json", "{}")], "tests/ATest.php", "phpunit"),
        (&[("Gemfile", "gem 'rspec'")], "spec/a_spec.rb", "rspec"),
        (&[("pom.xml", "")], "src/test/java/ATest.java", "mvn -B test"),
        (&[("Shop.sln", "")], "Shop.Tests/Price.cs", "dotnet test"),
    ];
    for (files, test, command) in cases {
        let project = Sandbox::new().with_program("uv", "#!/bin/sh\n");
        files.iter().fold(project.write(test, ""), |project, (path, text)| project.write(path, text));
        let settings = project.json("init")["config"]["verification"].clone();
        assert!(settings["testCommand"].as_str().unwrap().contains(command), "{settings}");
        assert_eq!(settings["baseline"], "require", "{command}");
        project.ok("config doctor").omits("no file matches");
    }
}

#[test]
fn a_dry_run_writes_nothing_and_a_second_init_is_refused() {
    let project = Sandbox::new();
    let planned = project.json("init --dry-run --skip-host-wire --name Shop");
    assert!(!project.has(".cadence"));
    assert_eq!(project.json("init --skip-host-wire --name Shop")["config"], planned["config"]);
    let written = project.read(CONFIG);
    project.exits(2, "init --name Other").says("already initialized");
    assert_eq!(project.read(CONFIG), written);
    project.ok("status").says("Shop: IDLE");
}

#[test]
fn the_flags_shape_the_config() {
    let project = Sandbox::new();
    project.exits(2, "init --preset huge").says("solo, team, production");
    let flags = "--preset production --gate-profile strict --verifier-provider local";
    let config = project.json(&format!("init {flags}"))["config"].clone();
    assert_eq!(
        config["gates"]["sealed"],
        json!(["test-coverage", "build-test-must-pass", "baseline", "wrong-answer"])
    );
    assert_eq!([&config["profile"], &config["verifier"]["provider"]], ["strict", "local"]);
}

#[test]
fn the_demo_slice_settles_as_it_is() {
    let project = Sandbox::new();
    project.write("README.md", "# Empty\n").commit("Start");
    for line in ["init --demo", "draft approve", "done T1", "settle run"] {
        project.ok(line);
    }
    project.ok("summary verify-all").says("1 checked: 1 MATCH");
}

#[test]
fn outside_a_project_the_way_forward_is_named() {
    let project = Sandbox::new();
    project.exits(1, "status").says("git cadence init");
    project.at("..").exits(1, "init").says("git init");
}

#[test]
fn a_project_without_tests_settles_nothing_until_its_command_is_found() {
    let project = Sandbox::new();
    project.commit("Start").ok("init").says("git cadence config detect");
    project.exits(1, "config detect").says("no test command was found");
    project.drafted().ok("draft approve");
    project.write("tests/test_a.py", "# 01-01/AC-1\ndef test_a():\n    assert f()\n").ok("done T1");
    project.exits(1, "settle run").says("no test command is set").says("git cadence config detect");
    project.write("go.mod", "").ok("config detect").says("go test ./...");
    project.ok("config get verification.testGlobs").says("_test.go");
}
