//! Finding a project's test command, and telling one that cannot run here from a change that is wrong.

use crate::baseline::claim;
use crate::prove::bare;
use crate::runners::adopted;
use crate::support::*;
use crate::test_material::{AFTER, BEFORE, IGNORED, MANIFEST, NEW_TEST, OLDER_TEST};

#[test]
fn a_back_end_and_a_front_end_each_get_a_command_and_a_change_runs_its_own() {
    let web = [
        ("web/package.json", r#"{"scripts": {"test": "exit 1"}}"#),
        ("web/a.test.js", "\n"),
        ("examples/a/go.mod", "\n"),
        ("examples/a/a_test.go", "\n"),
    ];
    let repo =
        adopted(&[&[("api/Cargo.toml", MANIFEST.1), ("api/src/lib.rs", BEFORE), IGNORED], &web[..]].concat());
    repo.ok("config get verification.testCommand")
        .says("(cd api && cargo test) && (cd web && npm test)")
        .omits("examples");
    repo.write("api/src/lib.rs", AFTER)
        .write("api/tests/cap.rs", "#[test]\nfn caps() { assert_eq!(shop::off(150), 0); }\n");
    assert_eq!(repo.json("prove")["verdict"], "pass");
    repo.ok("settle --title Cap");
    assert_eq!(repo.record("PROOF.json")["suite"]["command"], "(cd api && cargo test)");
}

#[test]
fn init_names_the_project_after_its_manifest() {
    for (manifest, text) in [
        MANIFEST,
        ("pyproject.toml", "[build-system]\nrequires = []\n[project]\nname = 'shop'\n"),
        ("go.mod", "module example.test/team/shop/v2\n"),
        ("composer.json", r#"{"name": "team/shop"}"#),
        ("a.gemspec", "Gem::Specification.new do |spec|\n  spec.name = 'shop'\nend\n"),
        (
            "pom.xml",
            "<project><parent><artifactId>all</artifactId></parent><artifactId>shop</artifactId></project>",
        ),
        ("CMakeLists.txt", "project(shop C)\n"),
    ] {
        assert_eq!(bare(&[(manifest, text)]).json("init --dry-run")["config"]["name"], "shop", "{manifest}");
    }
}

#[test]
fn a_missing_runner_cannot_run_and_is_not_called_a_failing_test() {
    let repo = bare(&[("package.json", r#"{"scripts": {"test": "no-such-runner"}}"#), ("a.test.js", "\n")]);
    let repo = repo.with_program("npm", "#!/bin/sh\nsh -c no-such-runner\nexit 1\n");
    repo.ok("init").says("cannot run here, because no-such-runner is not installed");
    repo.commit("Adopt").exits(1, "doctor").says("no-such-runner is not installed");
    claim(&repo, "01-cap", &[""]);
    repo.write("a.test.js", "test('01-01/AC-1', () => { expect(f()).toBe(1) })\n")
        .exits(1, "settle")
        .says("cannot run here")
        .omits("make it pass");
}

/// No test framework for .NET can be had without NuGet, so a stand-in writes the report.

#[test]
fn dotnet_is_asked_for_a_report_and_for_the_wanted_tests() {
    let report = r#"<TestRun><Results><UnitTestResult testId="a" outcome="$outcome"/></Results><TestDefinitions><UnitTest id="a"><TestMethod className="Shop.Tests.Prices, Shop" name="Caps"/></UnitTest></TestDefinitions></TestRun>"#;
    let script = format!(
        "#!/bin/sh\n[ \"$4 $5\" = '--filter FullyQualifiedName~.Caps' ] || exit 9\noutcome=Failed
grep -q '=> Math.Max' Shop/Shop.cs && outcome=Passed\ncat >\"${{3#*=}}.trx\" <<END\n{report}\nEND\n[ $outcome = Passed ]\n"
    );
    let repo = bare(&[
        ("Shop.sln", "\n"),
        ("Shop/Shop.cs", "class Shop { public static int Off(int percent) => 100 - percent; }\n"),
    ]);
    let repo = repo.with_program("dotnet", &script);
    repo.replace("Shop/Shop.cs", "100 - percent", "Math.Max(0, 100 - percent)");
    repo.write("Shop.Tests/Prices.cs", "namespace Shop.Tests;\npublic class Prices {\n    [Fact]\n    public void Caps() => Assert.Equal(0, Shop.Off(150));\n}\n");
    let report = repo.json("prove");
    assert_eq!(
        (&report["verdict"], &report["tests"][0]["name"]),
        (&"pass".into(), &"Prices > Caps".into()),
        "{report:#}"
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_declared_dependency_that_is_not_installed_is_no_fault_of_the_change() {
    for (module, exit) in [("not_installed", 2), ("absent.part", 2), ("never_declared", 1)] {
        let repo = bare(&[
            ("pyproject.toml", "[project]\ndependencies = ['not-installed>=1', 'python-absent']\n"),
            ("shop.py", ""),
        ]);
        repo.write("shop.py", &format!("import {module}\nLIMIT = 1\n"))
            .write("test_shop.py", "import shop\ndef test_limit():\n    assert shop.LIMIT == 1\n")
            .exits(exit, "prove")
            .says(&module[..6]);
    }
}

#[test]
fn an_option_that_turns_the_tests_off_is_not_turned_on() {
    let lists = "option(SHOP_NO_TESTS \"\" OFF)\noption(SHOP_BUILD_TESTS \"\" OFF)\nenable_testing()\n";
    let repo = bare(&[("CMakeLists.txt", lists), ("tests/test_a.c", "\n")]);
    repo.ok("init --dry-run").says("-DSHOP_BUILD_TESTS=ON").omits("SHOP_NO_TESTS");
}

#[test]
#[ignore = "needs pytest and setuptools"]
fn a_python_extension_is_built_again_on_each_side() {
    let source = |limit: i32| {
        format!("#include <Python.h>\nstatic PyModuleDef module = {{PyModuleDef_HEAD_INIT, \"fast\"}};
PyMODINIT_FUNC PyInit_fast(void) {{ PyObject *m = PyModule_Create(&module); PyModule_AddIntConstant(m, \"LIMIT\", {limit}); return m; }}\n")
    };
    let setup = "from setuptools import Extension, setup\nsetup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])\n";
    let repo = bare(&[("setup.py", setup), ("fast.c", &source(1)), (".gitignore", "*.so\nbuild\n")]);
    repo.write("fast.c", &source(2)).sh("python3 setup.py -q build_ext --inplace");
    repo.write("test_fast.py", "import fast\ndef test_limit():\n    assert fast.LIMIT == 2\n");
    assert_eq!(each(&repo.json("prove")["tests"], "finding"), ["proven"]);
}

#[test]
fn a_suite_that_stops_in_the_same_way_without_the_change_is_no_fault_of_the_change() {
    let lacking = format!("{}[dependencies]\nabsent = {{ path = \"absent\" }}\n", MANIFEST.1);
    for (manifest, exit, says) in
        [(lacking.as_str(), 2, "with the change and without it"), (MANIFEST.1, 1, "fail: ")]
    {
        let repo = bare(&[("Cargo.toml", manifest), IGNORED, ("src/lib.rs", BEFORE), OLDER_TEST]);
        repo.write("Cargo.toml", &lacking).write("src/lib.rs", AFTER).write("tests/new.rs", NEW_TEST);
        repo.exits(exit, "prove").says(says);
    }
}

#[test]
fn a_base_that_needs_a_dependency_which_is_gone_gives_only_a_weak_proof() {
    let caller = "pub fn off(percent: i32) -> i32 { floor(100 - percent) }\n";
    let needs_it = format!("use tables::floor;\n{caller}");
    let repo = bare(&[MANIFEST, IGNORED, ("src/lib.rs", &needs_it), OLDER_TEST]);
    repo.replace("Cargo.toml", "0.1.0", "0.2.0")
        .write("src/lib.rs", &format!("{caller}fn floor(n: i32) -> i32 {{ n.max(0) }}\n"));
    repo.write("tests/new.rs", "#[test]\nfn tenth() { assert_eq!(shop::off(10), 90); }\n");
    repo.ok("prove").says("review").says("the base cannot run its own tests either");
}

#[test]
#[ignore = "needs PHPUnit"]
fn a_fatal_error_of_php_is_named() {
    let class = |body: &str| format!("<?php\nabstract class Price {{ {body} }}\n");
    let repo = bare(&[
        ("composer.json", "{}"),
        ("src/Price.php", &class("abstract function off(): string;")),
        ("tests/.keep", ""),
    ]);
    let test = "<?php\nrequire 'src/Price.php';\nclass Free extends Price { function off(): int { return 0; } }
class PriceTest extends PHPUnit\\Framework\\TestCase {\n  function testFree() { $this->assertSame(0, (new Free)->off()); }\n}\n";
    repo.write("src/Price.php", &class("abstract function off(): int;")).write("tests/PriceTest.php", test);
    repo.ok("prove").says("does not build or import (Fatal error:");
}

#[test]
fn a_test_program_that_ctest_does_not_know_is_run_and_a_link_does_not_choose_pytest() {
    let program =
        "add_executable(SHOP_TESTS a.c)\nset_target_properties(SHOP_TESTS PROPERTIES OUTPUT_NAME all)\n";
    bare(&[
        ("CMakeLists.txt", "add_subdirectory(test)\n"),
        ("test/CMakeLists.txt", program),
        ("test/a.c", "\n"),
    ])
    .ok("init --dry-run")
    .says("--parallel 4 && build/test/all");
    bare(&[("setup.py", "'''See http://doc.pytest.org/'''\n"), ("test_a.py", "class A(TestCase): pass\n")])
        .ok("init --dry-run")
        .says("-m unittest discover");
}

#[test]
#[ignore = "needs Python"]
fn unittest_stands_in_for_a_declared_pytest_that_is_not_installed() {
    let case = "import unittest\nclass Shop(unittest.TestCase):\n    def test_a(self): pass\n";
    for (tests, command) in [(case, "-m unittest"), (&format!("{case}def test_b(): pass\n"), "-m pytest")] {
        let repo = bare(&[
            ("requirements.txt", "pytest\n"),
            ("tests/test_shop.py", tests),
            (".gitignore", ".venv\n"),
        ]);
        repo.sh("python3 -m venv --without-pip .venv");
        let path = "PATH=.venv/bin:$(dirname \"$(command -v git-cadence)\"):/usr/bin:/bin";
        repo.sh(&format!("{path} git cadence init --dry-run")).says(command);
    }
}
