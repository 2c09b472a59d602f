//! Gherkin scenarios as tests, under the three runners that report them.

use crate::runners::adopted;
use crate::support::*;

const FEATURE: &str = "features/price.feature";
const OLDER: &str = "# language: de\nFunktionalität: Rabatt\n  Grundlage:\n    Angenommen ein Preis von 100\n\n  Szenario: Die Hälfte\n    Dann kosten 50 Prozent weniger 50\n";
const NEWER: &str = "\n  @neu\n  Szenariogrundriss: Zu viel (<rabatt>)\n    Dann kosten <rabatt> Prozent weniger 0\n\n    Beispiele:\n      | rabatt |\n      | 100 |\n      | 150 |\n";

const PYTHON: (&str, &str) = ("shop.py", "def price(p, off):\n    return (p - p * off // 100)\n");
const IGNORED: (&str, &str) = (".gitignore", "__pycache__/\nnode_modules\n");

/// `files` start with the product, in which `cap` turns `return (` into code that caps the discount. They end with the steps.
fn journey(files: &[(&str, &str)], cap: &str) {
    let repo = adopted(&[files, &[(FEATURE, OLDER), IGNORED]].concat());
    if repo.has("package.json") {
        let packages = std::env::var("CADENCE_TEST_NODE_MODULES").unwrap();
        repo.sh(&format!("ln -s '{packages}' node_modules")).exits(0);
    }
    let product = files[0].0;
    repo.write(FEATURE, &format!("{OLDER}{NEWER}")).replace(product, "return (", cap);
    repo.ok("prove").says("pass: The change is proven by 1 test").says("Zu viel (<rabatt>)");

    // A scenario that passes without the work proves nothing.
    let hollow = repo.copy();
    hollow.replace(FEATURE, "| 150 |", "| 100 |").exits(1, "prove").says("passes without it too");

    for command in ["draft new --from 'features/price.feature#Zu viel (<rabatt>)'", "draft approve"] {
        repo.ok(command);
    }
    repo.ok("settle run").says("pass");
    assert_eq!(repo.json("show")["criteria"][0]["wrongAnswer"]["finding"], "noticed");
    repo.commit("Cap").land().ok("promises --run").says("1 kept");

    // A scenario without its steps no longer runs, although its own file is as it was.
    let (file, steps) = files[files.len() - 1];
    repo.sh(&format!("rm {file}")).exits(0);
    for command in [CHECK, "prove"] {
        repo.exits(1, command).says("1 criterion no longer holds");
    }
    if steps.contains("scenarios(") {
        repo.write(file, &steps.replace("scenarios(", "# scenarios("))
            .exits(1, CHECK)
            .says("1 criterion no longer holds");
    }
    repo.write(file, &format!("{steps}\nunused = 1\n")).ok(CHECK).says("promises were tried");
    repo.write(file, steps);

    repo.replace(product, "max(0", "max(1").replace(FEATURE, "weniger 0", "weniger 1");
    repo.exits(1, CHECK).says("as it was, fails");
    // The edited scenario takes the place of the one that landed.
    for command in ["draft new --from features/price.feature", "draft approve", "settle run"] {
        repo.ok(command);
    }
    repo.commit("A cent").ok("promises --diff main").says("1 added, 1 changed");
}

#[test]
#[ignore = "needs pytest-bdd"]
fn under_pytest_bdd() {
    let steps = "from pytest_bdd import given, parsers, scenarios, then\nfrom shop import price\n\nscenarios('../features')\n\n\n\
        @given(parsers.parse('ein Preis von {p:d}'), target_fixture='p')\ndef _(p):\n    return p\n\n\n\
        @then(parsers.parse('kosten {off:d} Prozent weniger {want:d}'))\ndef _(p, off, want):\n    assert price(p, off) == want\n";
    journey(
        &[PYTHON, ("pyproject.toml", "[project]\nname = 'shop'\n"), ("tests/test_price.py", steps)],
        "return max(0, ",
    );
}

#[test]
#[ignore = "needs behave"]
fn under_behave() {
    let steps = "from behave import given, then\nfrom shop import price\n\n\n@given('ein Preis von {p:d}')\ndef _(context, p):\n    context.p = p\n\n\n\
        @then('kosten {off:d} Prozent weniger {want:d}')\ndef _(context, off, want):\n    assert price(context.p, off) == want\n";
    journey(&[PYTHON, ("features/steps/price.py", steps)], "return max(0, ");
}

#[test]
#[ignore = "needs Cucumber for JavaScript"]
fn under_cucumber() {
    let steps = "const assert = require('node:assert');\nconst { Given, Then } = require('@cucumber/cucumber');\nconst { price } = require('../../shop.js');\n\
        Given('ein Preis von {int}', function (p) { this.p = p; });\n\
        Then('kosten {int} Prozent weniger {int}', function (off, want) { assert.equal(price(this.p, off), want); });\n";
    let package = r#"{"scripts": {"test": "cucumber-js"}, "devDependencies": {"@cucumber/cucumber": "*"}}"#;
    let product = "exports.price = function (p, off) {\n  return (p - p * off / 100);\n};\n";
    journey(
        &[("shop.js", product), ("package.json", package), ("features/step_definitions/price.js", steps)],
        "return Math.max(0, ",
    );
}
