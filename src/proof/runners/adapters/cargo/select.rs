//! Works out which cargo targets hold some tests, so that the others need not be built.

use std::collections::BTreeSet;
use std::path::Path;

use super::modules;
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::proof::link::TestCase;
use crate::proof::runners::tree;
use crate::proof::runners::tree::RunFolder;

/// Cargo's options for the targets that hold the tests, where the usual layout tells them.
pub fn target_options(tree: &RunFolder, tests: &[&TestCase]) -> Result<Option<String>> {
    let mut options = BTreeSet::new();
    for file in tests.iter().map(|test| &test.file).collect::<BTreeSet<_>>() {
        let path = tree.root.join(file);
        let Some(package) = path.ancestors().find(|folder| folder.join("Cargo.toml").is_file()) else {
            return Ok(None);
        };
        let manifest = tree::read(&package.join("Cargo.toml"))?.unwrap_or_default();
        // Naming a target runs it even where the manifest turns it off, so such a package is not
        // narrowed.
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

fn option_for(tree: &RunFolder, package: &Path, file: &str) -> Result<Option<String>> {
    let mut targets = vec![("--lib".to_owned(), package.join("src/lib.rs"))];
    targets.extend(modules::roots_in(&package.join("tests"))?.into_iter().filter_map(|(name, root)| {
        pattern!(r"^\w[\w-]*$").is_match(&name).then(|| (format!("--test {name}"), root))
    }));
    let bins = modules::roots_in(&package.join("src/bin"))?.into_iter().map(|(_, root)| root);
    targets.extend(bins.chain([package.join("src/main.rs")]).map(|root| ("--bins".to_owned(), root)));
    for (option, root) in targets {
        if modules::CrateModules::of(tree, &root, None)?.files().any(|held| held == file) {
            return Ok(Some(option));
        }
    }
    Ok(None)
}
