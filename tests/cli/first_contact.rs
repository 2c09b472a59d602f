//! Bare `prove` and a bare `init`, with each real runner and each tool that starts one.
//!
//! Each project gets a fix, a test of it and a test of old behaviour. It also has an older test that always fails, so
//! `prove` can pass only if it runs the new tests alone.

use crate::prove::bare;
use crate::support::*;

/// A path with its text before the change and after it. An empty text stands for no file.
type Changed<'a> = (&'a str, &'a str, &'a str);

fn changed(repo: Sandbox, files: &[Changed]) -> Sandbox {
    for (path, before, _) in files.iter().filter(|(_, before, _)| !before.is_empty()) {
        repo.write(path, before);
    }
    repo.commit("Add the shop").git("switch --quiet --create work");
    for (path, _, after) in files {
        repo.write(path, after);
    }
    repo
}

#[track_caller]
fn proves(repo: &Sandbox, command: &str, verdict: &str) {
    let report = repo.json("prove");
    assert!(report["testCommand"].as_str().unwrap().contains(command), "{report:#}");
    assert_eq!(each(&report["tests"], "finding"), ["proven", "passes-on-base"], "{report:#}");
    assert_eq!(report["verdict"], verdict, "{report:#}");
    assert!(!report.to_string().contains("unwanted"), "{report:#}");
    assert!(verdict != "pass" || report["tests"][0]["wrongAnswer"]["finding"] == "noticed", "{report:#}");
}

/// Requires that a settle learns each test's result from `runner`, and finds that the older test failed before too.
#[track_caller]
fn proves_and_settles(repo: &Sandbox, command: &str, runner: &str) {
    proves(repo, command, "pass");
    repo.ok("init").omits("cannot run");
    repo.ok("settle --title Cap").says("proven: without").says("unwanted");
    assert_eq!(repo.record("PROOF.json")["suite"]["runners"][0], runner);
}

const SCRIPT: Changed = (
    "shop.js",
    "exports.off = (percent) => 100 - percent\n",
    "exports.off = (percent) => Math.max(0, 100 - percent)\n",
);

/// `test` is one test, in which NAME, ACTUAL and EXPECTED are filled in.
fn tests_like(header: &str, test: &str) -> [String; 2] {
    let one = |name, actual, expected| {
        test.replace("NAME", name).replace("ACTUAL", actual).replace("EXPECTED", expected) + "\n"
    };
    [
        format!("{header}\n{}", one("unwanted", "off(1)", "2")),
        format!("{header}\n{}{}", one("caps", "off(150)", "0"), one("halves", "off(50)", "50")),
    ]
}

fn with_packages(files: &[(&str, &str)]) -> Sandbox {
    let repo = bare(&[files, &[(".gitignore", "node_modules\n.tap\n.turbo\n.nx\ntest-results\n")]].concat());
    let modules = std::env::var("CADENCE_TEST_NODE_MODULES").expect("a folder that holds the runners");
    // The runners are found on PATH and through NODE_PATH, which spares each test a copy of them all.
    repo.env("NODE_PATH", &modules).env("TURBO_TELEMETRY_DISABLED", "1")
}

/// `pattern` is the path of a test file, with a `*` for its name.
fn javascript(script: &str, pattern: &str, header: &str, test: &str) -> Sandbox {
    let [old, new] = tests_like(&format!("const {{ off }} = require('../shop.js')\n{header}"), test);
    let package = format!(r#"{{"name": "shop", "scripts": {{"test": "{script}"}}}}"#);
    let repo = with_packages(&[("package.json", &package), (&pattern.replace('*', "old"), &old)]);
    changed(repo, &[SCRIPT, (&pattern.replace('*', "new"), "", &new)])
}

const ASSERT: &str = "const assert = require('assert')";

#[test]
#[ignore = "needs Mocha in CADENCE_TEST_NODE_MODULES"]
fn mocha_behind_a_watcher() {
    let test = "describe('shop', () => { it('NAME', () => { assert.strictEqual(ACTUAL, EXPECTED) }) })";
    proves_and_settles(&javascript("mocha --watch", "test/*.js", ASSERT, test), "npm test", "mocha");
}

#[test]
#[ignore = "needs Jest in CADENCE_TEST_NODE_MODULES"]
fn jest_behind_a_watcher() {
    let test = "test('NAME', () => { expect(ACTUAL).toBe(EXPECTED) })";
    proves_and_settles(&javascript("jest --watchAll", "test/*.test.js", "", test), "npm test", "jest");
}

#[test]
#[ignore = "needs Jasmine in CADENCE_TEST_NODE_MODULES"]
fn jasmine() {
    let test = "describe('NAME', () => { it('holds', () => { expect(ACTUAL).toBe(EXPECTED) }) })";
    proves_and_settles(
        &javascript("jasmine spec/*Spec.js", "spec/*Spec.js", "", test),
        "npm test",
        "jasmine",
    );
}

#[test]
#[ignore = "needs AVA in CADENCE_TEST_NODE_MODULES"]
fn ava() {
    let test = "test('NAME', (t) => { t.is(ACTUAL, EXPECTED) })";
    proves_and_settles(
        &javascript("ava", "test/*.js", "const test = require('ava')", test),
        "npm test",
        "ava",
    );
}

#[test]
#[ignore = "needs tape and tap in CADENCE_TEST_NODE_MODULES"]
fn tape_and_tap() {
    let test = "test('NAME', (t) => { t.equal(ACTUAL, EXPECTED); t.end() })";
    proves_and_settles(
        &javascript("tape test/*.js", "test/*.js", "const test = require('tape')", test),
        "npm test",
        "tape",
    );
    let tap = javascript(
        "tap --disable-coverage --allow-empty-coverage",
        "test/*.js",
        "const { test } = require('tap')",
        test,
    );
    // tap imports itself from the project's own folder.
    tap.sh("ln -s \"$NODE_PATH\" node_modules").exits(0);
    proves_and_settles(&tap, "npm test", "node-tap");
}

#[test]
#[ignore = "needs Playwright's runner in CADENCE_TEST_NODE_MODULES"]
fn playwright() {
    let (header, test) = (
        "const { test, expect } = require('@playwright/test')",
        "test('NAME', () => { expect(ACTUAL).toBe(EXPECTED) })",
    );
    proves_and_settles(
        &javascript("playwright test", "tests/*.spec.js", header, test),
        "npm test",
        "playwright",
    );
}

#[test]
#[ignore = "needs Bun and Deno"]
fn bun_and_deno() {
    let source = |body| format!("export function off(percent: number): number {{\n  return {body};\n}}\n");
    let (before, after) = (source("100 - percent"), source("Math.max(0, 100 - percent)"));
    for (runner, settings, header, test) in [
        (
            "bun",
            [("bun.lock", ""), ("package.json", "{}")],
            "import { test, expect } from 'bun:test';",
            "test('NAME', () => { expect(ACTUAL).toBe(EXPECTED) });",
        ),
        (
            "deno",
            [("deno.json", r#"{"tasks": {"test": "deno test --no-check"}}"#), ("README.md", "")],
            "import assert from 'node:assert';",
            "Deno.test('NAME', () => { assert.equal(ACTUAL, EXPECTED) });",
        ),
    ] {
        let [old, new] = tests_like(&format!("import {{ off }} from './shop.ts';\n{header}"), test);
        let repo = changed(
            bare(&settings),
            &[("shop.ts", &before, &after), ("old.test.ts", &old, &old), ("new.test.ts", "", &new)],
        );
        proves_and_settles(&repo, &format!("{runner} test"), runner);
    }
}

#[test]
#[ignore = "needs Turborepo and Nx in CADENCE_TEST_NODE_MODULES"]
fn a_task_runner_hides_no_run_behind_its_cache_or_its_environment() {
    for (script, settings) in [
        ("turbo run test", ("turbo.json", r#"{"tasks": {"test": {}}}"#)),
        (
            "nx run-many --targets test --projects shop",
            ("nx.json", r#"{"targetDefaults": {"test": {"cache": true}}}"#),
        ),
    ] {
        let package = format!(
            r#"{{"name": "all", "packageManager": "npm@10.8.2", "workspaces": ["shop"], "scripts": {{"test": "{script}"}}}}"#
        );
        let header =
            format!("const {{ test }} = require('node:test'), {{ off }} = require('./shop.js')\n{ASSERT}");
        let [old, new] = tests_like(&header, "test('NAME', () => { assert.equal(ACTUAL, EXPECTED) })");
        let repo = with_packages(&[
            ("package.json", &package),
            (
                "package-lock.json",
                r#"{"lockfileVersion": 3, "packages": {"": {"name": "all"}, "shop": {"name": "shop"}}}"#,
            ),
            settings,
            ("shop/package.json", r#"{"name": "shop", "scripts": {"test": "node --test"}}"#),
            ("shop/old.test.js", &old),
        ]);
        let repo = changed(repo, &[("shop/shop.js", SCRIPT.1, SCRIPT.2), ("shop/new.test.js", "", &new)]);
        proves_and_settles(&repo, "npm test", "node");
    }
}

const MODULE: Changed = (
    "shop/__init__.py",
    "def off(percent):\n    return 100 - percent\n",
    "def off(percent):\n    return max(0, 100 - percent)\n",
);

fn python(settings: &[(&str, &str)], base_class: &str) -> Sandbox {
    let (module, class) = base_class.rsplit_once('.').unwrap();
    let header = format!("from {module} import {class}\nfrom shop import off\n\nclass Shop({class}):");
    let [old, new] =
        tests_like(&header, "    def test_NAME(self):\n        self.assertEqual(ACTUAL, EXPECTED)");
    let files = [
        ("tests/__init__.py", "\n"),
        ("tests/test_old.py", &old),
        (".gitignore", "__pycache__\n.tox\n.venv\n.pdm-python\n*.egg-info\n"),
    ];
    changed(bare(&[settings, &files].concat()), &[MODULE, ("tests/test_new.py", "", &new)])
}

#[test]
#[ignore = "needs Python, with Django"]
fn unittest_and_django() {
    proves_and_settles(&python(&[("setup.py", "\n")], "unittest.TestCase"), "-m unittest", "unittest");
    let settings = [("tox.ini", "[testenv]\ndeps = django\n"), ("tests/settings.py", "SECRET_KEY = 'a'\n")];
    proves_and_settles(
        &python(&settings, "django.test.SimpleTestCase"),
        "-m django test --settings=tests.settings",
        "unittest",
    );
}

/// The package is only in the manager's own environment, so the tests pass only there.
#[test]
#[ignore = "needs tox, Poetry, uv, Hatch and PDM, and pip's registry"]
fn behind_each_of_pythons_managers() {
    let project = "[project]\nname = \"shop\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n";
    for (settings, install, command) in [
        (
            "[tool.tox]\nlegacy_tox_ini = \"\"\"\n[testenv]\nskip_install = true\ncommands = python -m unittest\n\"\"\"\n",
            "tox -e py --notest",
            "tox -e py",
        ),
        ("[tool.poetry]\npackage-mode = false\n", "poetry install", "poetry run python -m unittest"),
        ("", "uv sync", "uv run python -m unittest"),
        (
            "[tool.hatch.envs.default]\ninstaller = \"pip\"\nskip-install = true\n",
            "hatch env create",
            "hatch run python -m unittest",
        ),
        ("[tool.pdm]\ndistribution = false\n", "pdm install", "pdm run python -m unittest"),
    ] {
        let repo = python(&[("pyproject.toml", &format!("{project}{settings}"))], "unittest.TestCase")
            .with_registries();
        let elsewhere = repo.dir.with_file_name("elsewhere").display().to_string();
        let repo = repo
            .env("HATCH_DATA_DIR", &elsewhere)
            .env("POETRY_VIRTUALENVS_PATH", &elsewhere)
            .env("PDM_CHECK_UPDATE", "false");
        let folders = format!("find . '{}' -name site-packages", repo.dir.parent().unwrap().display());
        repo.sh(&format!(
            "{install} && {folders} | while read -r folder; do echo >\"$folder/installed.py\"; done"
        ));
        repo.write("tests/__init__.py", "import installed\n").sh("git add tests/__init__.py; git add '*.lock'; git commit --quiet -m Install && git branch --force main");
        let environments =
            repo.sh(&folders).stdout.lines().filter(|path| !path.contains("git-cadence")).count();
        let report = repo.json(&format!("prove --test-command '{command}'"));
        assert_eq!(each(&report["tests"], "finding"), ["proven", "passes-on-base"], "{report:#}");
        assert_eq!(report["verdict"], "pass", "{report:#}");
        assert_eq!(
            repo.sh(&folders).stdout.lines().filter(|path| !path.contains("git-cadence")).count(),
            environments
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn a_linked_worktree_is_tested_although_an_editable_install_points_at_the_main_one() {
    let test = "import unittest, shop\n\nclass Shop(unittest.TestCase):\n    # 01-01/AC-1\n    def test_halves(self):\n        self.assertEqual(shop.off(50), 50)\n";
    let main = bare(&[
        ("setup.py", "\n"),
        ("src/shop.py", MODULE.1),
        ("tests/test_shop.py", test),
        (".gitignore", ".venv\n__pycache__\n"),
    ]);
    main.sh(
        "python3 -m venv --without-pip .venv && echo $PWD/src >$(echo .venv/lib/*/site-packages)/shop.pth",
    )
    .exits(0);
    main.ok("init");
    main.set(
        "verification.testCommand",
        &format!("{}/.venv/bin/python -m unittest discover -s tests", main.dir.display()),
    );
    main.commit("Adopt").git("worktree add --quiet -b work ../linked");
    let linked = main.at("../linked");
    crate::baseline::claim(&linked, "01-cap", &["- proof: preserves\n"]);
    linked
        .write("src/shop.py", "def off(percent):\n    return 999\n")
        .exits(1, "settle")
        .says("999 != 50")
        .says("another worktree");
}

#[test]
#[ignore = "needs RSpec, minitest and Rake"]
fn rspec_and_minitest() {
    let source = (
        "lib/shop.rb",
        "def off(percent)\n  100 - percent\nend\n",
        "def off(percent)\n  return 0 if percent > 100\n\n  100 - percent\nend\n",
    );
    let [old, new] = tests_like(
        "require 'shop'",
        "RSpec.describe 'NAME' do\n  it { expect(ACTUAL).to eq(EXPECTED) }\nend",
    );
    let repo = changed(
        bare(&[(".rspec", "\n"), ("spec/old_spec.rb", &old)]),
        &[source, ("spec/new_spec.rb", "", &new)],
    );
    proves_and_settles(&repo, "rspec", "rspec");

    let test =
        "class ShopTest < Minitest::Test\n  def test_NAME\n    assert_equal EXPECTED, ACTUAL\n  end\nend";
    let [old, new] = tests_like("require 'minitest/autorun'\nrequire 'shop'", test);
    let tasks = "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }\n";
    let repo = changed(
        bare(&[("Rakefile", tasks), ("test/old_test.rb", &old)]),
        &[source, ("test/new_test.rb", "", &new)],
    );
    proves_and_settles(&repo, "rake test", "minitest");
}

#[test]
#[ignore = "needs PHPUnit"]
fn phpunit_with_an_inherited_test() {
    let source = (
        "shop.php",
        "<?php\nfunction off($percent) { return 100 - $percent; }\n",
        "<?php\nfunction off($percent) { return max(0, 100 - $percent); }\n",
    );
    let header =
        "<?php\nrequire_once 'shop.php';\nabstract class Cases extends PHPUnit\\Framework\\TestCase {";
    let [old, new] = tests_like(header, "function test_NAME() { $this->assertSame(EXPECTED, ACTUAL); }");
    let both = format!("{old}{}}}\n", &new[header.len()..]);
    let subclass =
        ("tests/ShopTest.php", "<?php\nrequire_once 'tests/Cases.php';\nclass ShopTest extends Cases {}\n");
    let repo = bare(&[("composer.json", "{}"), subclass, (".gitignore", ".phpunit*\n")]);
    proves_and_settles(
        &changed(repo, &[source, ("tests/Cases.php", &format!("{old}}}\n"), &both)]),
        "phpunit",
        "phpunit",
    );
}

fn java(settings: &[(&str, &str)]) -> Sandbox {
    let source = |body| {
        format!(
            "package shop;\npublic class Shop {{\n    static int off(int percent) {{ return {body}; }}\n}}\n"
        )
    };
    let header = "package shop;\nimport static shop.Shop.off;\nimport org.junit.*;\npublic class CLASS {";
    let [old, new] = tests_like(
        header,
        "    @Test public void NAME() { Assert.assertEquals(\"why\", EXPECTED, ACTUAL); }",
    );
    let [old, new] = [old.replace("CLASS", "OldTest") + "}\n", new.replace("CLASS", "NewTest") + "}\n"];
    let files = [("src/test/java/shop/OldTest.java", &old[..]), (".gitignore", "target\nbuild\n.gradle\n")];
    let source = (
        "src/main/java/shop/Shop.java",
        &source("100 - percent")[..],
        &source("Math.max(0, 100 - percent)")[..],
    );
    changed(bare(&[settings, &files].concat()), &[source, ("src/test/java/shop/NewTest.java", "", &new)])
}

#[test]
#[ignore = "needs Debian's Maven, with its plug-ins and JUnit 4"]
fn maven() {
    let plugins =
        [("compiler", "3.10.1"), ("resources", "3.3.0"), ("surefire", "2.22.3")].map(|(name, version)| {
            format!(
                "<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
            )
        });
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>shop</artifactId><version>1</version>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>{}</plugins></build></project>",
        plugins.concat()
    );
    let repo = java(&[
        ("pom.xml", &pom),
        (".mvn/maven.config", "--offline -Dmaven.repo.local=/usr/share/maven-repo\n"),
    ]);
    proves_and_settles(&repo, "mvn -B test", "junit");
}

#[test]
#[ignore = "needs Gradle, and Debian's JUnit 4"]
fn gradle() {
    let build = "apply plugin: 'java'\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
    let repo = java(&[("build.gradle", build), ("gradle.properties", "org.gradle.daemon=false\n")]);
    proves(
        &repo.env("GRADLE_USER_HOME", &repo.dir.with_file_name("gradle").display().to_string()),
        "gradle cleanTest test",
        "pass",
    );
}

#[test]
#[ignore = "needs CMake"]
fn ctest_beside_a_vendored_spec() {
    let lists = "cmake_minimum_required(VERSION 3.10)\nproject(shop C)\noption(SHOP_TESTS \"Build them\" OFF)\nif(SHOP_TESTS)\nenable_testing()
file(GLOB sources tests/*.c)\nforeach(source ${sources})\nget_filename_component(name ${source} NAME_WE)
add_executable(${name} ${source} shop.c)\nadd_test(NAME runs-${name} COMMAND ${name})\nendforeach()\nendif()\n";
    let program = |check| format!("int off(int);\nint main(void) {{\n    return {check};\n}}\n");
    let repo = bare(&[
        ("CMakeLists.txt", lists),
        ("tests/unwanted.c", &program("off(1) != 2")),
        ("tests/unity/a_spec.rb", "\n"),
    ]);
    let source = (
        "shop.c",
        "int off(int percent) { return 100 - percent; }\n",
        "int off(int percent) { return percent > 100 ? 0 : 100 - percent; }\n",
    );
    let repo = changed(
        repo,
        &[
            source,
            ("tests/caps.c", "", &program("off(150) != 0")),
            ("tests/halves.c", "", &program("off(50) != 50")),
        ],
    );
    // No parser finds the functions of C, so wrong answers cannot be tried.
    proves(&repo, "-DSHOP_TESTS=ON", "review");
    repo.ok("init");
    repo.ok("settle --title Cap").says("proven: without").says("unwanted");
}

#[test]
#[ignore = "needs Mocha, AVA, Jasmine and Vitest in CADENCE_TEST_NODE_MODULES"]
fn a_runner_that_stops_at_the_first_failure_still_reaches_the_new_test() {
    for (script, header, argument) in [
        ("mocha --bail", "", ""),
        ("jasmine --fail-fast --random=false test/shop.test.js", "", ""),
        ("ava --fail-fast --serial", "const it = require('ava')", "t.pass();"),
        ("vitest run --globals --bail 1", "", ""),
    ] {
        let parameter = if argument.is_empty() { "" } else { "t" };
        let test = |percent: i32, price: i32| {
            format!(
                "it('takes {percent}', ({parameter}) => {{ {argument} assert.equal(off({percent}), {price}) }})\n"
            )
        };
        let older = format!("{ASSERT}\n{header}\nconst {{ off }} = require('../shop.js')\n{}", test(50, 50));
        let repo = with_packages(&[("package.json", &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#))]);
        changed(repo, &[SCRIPT, ("test/shop.test.js", &older, &(older.clone() + &test(150, 0)))])
            .ok("prove --strict");
    }
}
