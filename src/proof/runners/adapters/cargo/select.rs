//! The lists that tell each runner's script which tests are wanted. A runner with no list runs all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::modules;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::link::{Language, TestCase, Title};
use crate::proof::runners::tree;
use crate::proof::runners::tree::Tree;

pub fn lists(tree: &Tree, only: &[TestCase]) -> Result<Vec<(&'static str, String)>> {
    // Any runner may be the one that runs a test of unknown language.
    if only.iter().any(|test| test.language.is_none()) {
        return Ok(Vec::new());
    }
    let written_in = |language| {
        let tests: Vec<_> = only.iter().filter(|test| test.language == Some(language)).collect();
        (!tests.is_empty()).then_some(tests)
    };
    let path = |test: &TestCase| tree.root.join(tree.relative(&test.file)).to_string_lossy().into_owned();
    let mut lists = Vec::new();

    if let Some(tests) = written_in(Language::JavaScript) {
        let files: BTreeSet<_> = tests.into_iter().map(path).collect();
        lists.push(("js.json", json!(files).to_string()));
    }
    if let Some(tests) = written_in(Language::Python) {
        let keys = tests.iter().map(|test| Some(json!([path(test), identifier(&test.title)?])));
        lists.extend(keys.collect::<Option<Vec<_>>>().map(|keys| ("pytest.json", json!(keys).to_string())));
    }
    if let Some(tests) = written_in(Language::Go) {
        lists.push(("go", go_packages(tree, &tests)?));
    }
    if let Some(tests) = written_in(Language::Rust) {
        let names = tests.iter().map(|test| Some(format!("{}\n", identifier(&test.title)?)));
        lists.extend(names.collect::<Option<String>>().map(|names| ("cargo-names", names)));
        lists.extend(cargo_targets(tree, &tests)?.map(|targets| ("cargo-targets", targets)));
    }
    Ok(lists)
}

/// A title that is safe as a word and as a pattern.
fn identifier(title: &Title) -> Option<&str> {
    match title {
        Title::Fixed(name) if pattern!(r"^\w+$").is_match(name) => Some(name),
        _ => None,
    }
}

/// One line for each package: a `-run` pattern, a space and the folder.
fn go_packages(tree: &Tree, tests: &[&TestCase]) -> Result<String> {
    let mut packages = BTreeMap::<_, BTreeSet<_>>::new();
    for test in tests {
        let source = tree::read(&tree.root.join(&test.file))?.unwrap_or_default();
        let top = identifier(test.suites.first().unwrap_or(&test.title));
        // A suite's method or a helper's subtest runs under a function that is not known here.
        let top = top.filter(|name| name.starts_with("Test") && source.contains(&format!("func {name}(")));
        let folder = tree.root.join(tree.relative(tree::folder(&test.file)));
        packages.entry(folder.components().as_path().to_owned()).or_default().insert(top.unwrap_or(".*"));
    }
    let line = |(folder, names): (PathBuf, BTreeSet<&str>)| {
        format!("^({})$ {}\n", Vec::from_iter(names).join("|"), folder.display())
    };
    Ok(packages.into_iter().map(line).collect())
}

/// Cargo's options for the targets that hold the tests, where the usual layout tells them.
fn cargo_targets(tree: &Tree, tests: &[&TestCase]) -> Result<Option<String>> {
    let mut options = BTreeSet::new();
    for file in tests.iter().map(|test| &test.file).collect::<BTreeSet<_>>() {
        let path = tree.root.join(file);
        let Some(package) = path.ancestors().find(|folder| folder.join("Cargo.toml").is_file()) else {
            return Ok(None);
        };
        let manifest = tree::read(&package.join("Cargo.toml"))?.unwrap_or_default();
        // Naming a target runs it even where the manifest turns it off.
        if pattern!(r"(?m)^\s*(\[\[test\]\]|(test|autotests)\s*=)").is_match(&manifest) {
            return Ok(None);
        }
        match option_for(tree, package, file)? {
            Some(option) => options.insert(option),
            None => return Ok(None),
        };
    }
    Ok(Some(Vec::from_iter(options).join(" ")))
}

fn option_for(tree: &Tree, package: &Path, file: &str) -> Result<Option<String>> {
    let mut targets = vec![("--lib".to_owned(), package.join("src/lib.rs"))];
    targets.extend(modules::roots_in(&package.join("tests"))?.into_iter().filter_map(|(name, root)| {
        pattern!(r"^\w[\w-]*$").is_match(&name).then(|| (format!("--test {name}"), root))
    }));
    let bins = modules::roots_in(&package.join("src/bin"))?.into_iter().map(|(_, root)| root);
    targets.extend(bins.chain([package.join("src/main.rs")]).map(|root| ("--bins".to_owned(), root)));
    for (option, root) in targets {
        if modules::Modules::of(tree, &root, None)?.files().any(|held| held == file) {
            return Ok(Some(option));
        }
    }
    Ok(None)
}
