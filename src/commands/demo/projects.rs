//! The demo's small project, once for each test runner that it can use.

/// A demo project is the same small shop, written for one test runner.
pub struct DemoProject {
    pub runner: &'static str,
    /// A command that succeeds only if the runner is installed.
    pub probe: &'static [&'static str],
    pub scaffolding: &'static [(&'static str, &'static str)],
    pub source: &'static str,
    /// The text of the source file at the start, after the first fix, and after the planned one.
    pub code: [&'static str; 3],
    pub test: &'static str,
    /// The text of the test file, first with no assertion and then with a real one.
    pub tests: [&'static str; 2],
    /// The path and the text of the planned fix's test.
    pub planned_test: (&'static str, &'static str),
}

/// The demo uses the first project whose runner is installed, so the fastest comes first.
pub const DEMO_PROJECTS: &[DemoProject] = &[
    DemoProject {
        runner: "node --test",
        probe: &["node", "-e", "process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)"],
        scaffolding: &[("package.json", "{ \"name\": \"shop\", \"private\": true }\n")],
        source: "price.mjs",
        code: [
            "export const discounted = (cents, percent) => cents - (cents * percent) / 100;\n",
            "export const discounted = (cents, percent) => Math.max(0, cents - (cents * percent) / 100);\n",
            "export const discounted = (cents, percent) => Math.max(0, cents - (cents * Math.max(0, percent)) / 100);\n",
        ],
        test: "price.test.mjs",
        tests: [
            "import { test } from 'node:test';\nimport { discounted } from './price.mjs';\n\n\
             test('never goes below zero', () => {\n  discounted(1000, 150);\n});\n",
            "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { discounted } from './price.mjs';\n\n\
             test('never goes below zero', () => {\n  assert.equal(discounted(1000, 150), 0);\n});\n",
        ],
        planned_test: (
            "negative.test.mjs",
            "import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { discounted } from './price.mjs';\n\n\
             // 02-01/AC-1\ntest('never goes up', () => {\n  assert.equal(discounted(1000, -10), 1000);\n});\n",
        ),
    },
    DemoProject {
        runner: "pytest",
        probe: &["python3", "-m", "pytest", "--version"],
        scaffolding: &[("pytest.ini", "[pytest]\n"), (".gitignore", "__pycache__/\n.pytest_cache/\n")],
        source: "price.py",
        code: [
            "def discounted(cents: int, percent: int) -> int:\n    return cents - cents * percent // 100\n",
            "def discounted(cents: int, percent: int) -> int:\n    return max(0, cents - cents * percent // 100)\n",
            "def discounted(cents: int, percent: int) -> int:\n    return max(0, cents - cents * max(0, percent) // 100)\n",
        ],
        test: "test_price.py",
        tests: [
            "from price import discounted\n\n\ndef test_never_goes_below_zero():\n    discounted(1000, 150)\n",
            "from price import discounted\n\n\ndef test_never_goes_below_zero():\n    assert discounted(1000, 150) == 0\n",
        ],
        planned_test: (
            "test_negative.py",
            "from price import discounted\n\n\n# 02-01/AC-1\ndef test_never_goes_up():\n    assert discounted(1000, -10) == 1000\n",
        ),
    },
    DemoProject {
        runner: "cargo test",
        probe: &["cargo", "--version"],
        scaffolding: &[
            (
                "Cargo.toml",
                "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n\n[workspace]\n",
            ),
            (".gitignore", "/target\n/Cargo.lock\n"),
        ],
        source: "src/lib.rs",
        code: [
            "pub fn discounted(cents: i64, percent: i64) -> i64 {\n    cents - cents * percent / 100\n}\n",
            "pub fn discounted(cents: i64, percent: i64) -> i64 {\n    (cents - cents * percent / 100).max(0)\n}\n",
            "pub fn discounted(cents: i64, percent: i64) -> i64 {\n    (cents - cents * percent.max(0) / 100).max(0)\n}\n",
        ],
        test: "tests/price.rs",
        tests: [
            "#[test]\nfn never_goes_below_zero() {\n    shop::discounted(1000, 150);\n}\n",
            "#[test]\nfn never_goes_below_zero() {\n    assert_eq!(shop::discounted(1000, 150), 0);\n}\n",
        ],
        planned_test: (
            "tests/negative.rs",
            "// 02-01/AC-1\n#[test]\nfn never_goes_up() {\n    assert_eq!(shop::discounted(1000, -10), 1000);\n}\n",
        ),
    },
    DemoProject {
        runner: "go test",
        probe: &["go", "version"],
        scaffolding: &[("go.mod", "module shop\n\ngo 1.21\n")],
        source: "price.go",
        code: [
            "package shop\n\nfunc Discounted(cents, percent int) int {\n\treturn cents - cents*percent/100\n}\n",
            "package shop\n\nfunc Discounted(cents, percent int) int {\n\treturn max(0, cents-cents*percent/100)\n}\n",
            "package shop\n\nfunc Discounted(cents, percent int) int {\n\treturn max(0, cents-cents*max(0, percent)/100)\n}\n",
        ],
        test: "price_test.go",
        tests: [
            "package shop\n\nimport \"testing\"\n\nfunc TestNeverGoesBelowZero(t *testing.T) {\n\tDiscounted(1000, 150)\n}\n",
            "package shop\n\nimport \"testing\"\n\nfunc TestNeverGoesBelowZero(t *testing.T) {\n\
             \tif got := Discounted(1000, 150); got != 0 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n",
        ],
        planned_test: (
            "negative_test.go",
            "package shop\n\nimport \"testing\"\n\n// 02-01/AC-1\nfunc TestNeverGoesUp(t *testing.T) {\n\
             \tif got := Discounted(1000, -10); got != 1000 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n}\n",
        ),
    },
];
