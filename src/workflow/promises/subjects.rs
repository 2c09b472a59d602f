//! Finds the code that an adopted promise is about. Its slice changed none, so its tests have to tell.

use std::collections::{BTreeSet, HashMap};

use super::{Promise, PromiseProof};
use crate::base::error::Result;
use crate::base::pattern::pattern;
use crate::model::ecosystem;
use crate::model::project::Project;
use crate::proof::link::is_test_path;
use crate::proof::sides::split;

/// The product's code files, each under the name by which it is imported.
pub(super) struct ModuleIndex(HashMap<String, Vec<String>>);

/// Adds to each promise that was never seen to fail the files that its tests import, or are named after.
pub fn find_subjects<'p>(
    project: &Project,
    promises: impl IntoIterator<Item = &'p mut Promise>,
) -> Result<()> {
    let adopted =
        Vec::from_iter(promises.into_iter().filter(|each| each.proof == PromiseProof::NeverSeenToFail));
    if adopted.is_empty() {
        return Ok(());
    }
    let (index, mut known) = (ModuleIndex::at_head(project)?, HashMap::new());
    for promise in adopted {
        for file in promise.tests.iter().map(|test| &test.file).filter(|file| !file.is_empty()) {
            if !known.contains_key(file) {
                let text = Project::read_source(&project.root, file)?.unwrap_or_default();
                known.insert(file.clone(), index.subjects_of(file, &text));
            }
            promise.subjects.extend(known[file].iter().cloned());
        }
    }
    Ok(())
}

impl ModuleIndex {
    /// The last commit is read, since listing the working tree starts a process, for which a hook has no time.
    fn at_head(project: &Project) -> Result<Self> {
        let objects = project.repo.objects();
        let tree = objects.folder(objects.tree_of(project.repo.read_ref("HEAD")?)?, &project.prefix)?;
        let files = objects.files_under(tree, "")?.into_iter();
        Ok(Self::of(files.map(|(path, _)| path.trim_start_matches('/').to_owned())))
    }

    pub fn of(files: impl Iterator<Item = String>) -> Self {
        let mut index = HashMap::<_, Vec<_>>::new();
        for file in files.filter(|file| ecosystem::is_code(file) && !is_test_path(file)) {
            let stem = split(&file).1.split('.').next().unwrap_or_default();
            for name in BTreeSet::from([split(module_of(&file)).1, stem]) {
                index.entry(name.to_owned()).or_default().push(file.clone());
            }
        }
        Self(index)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &String> {
        self.0.get(name).into_iter().flatten()
    }

    pub fn subjects_of(&self, test_file: &str, text: &str) -> BTreeSet<String> {
        let mut found =
            BTreeSet::from_iter(imports(text).iter().flat_map(|import| self.resolve(test_file, import)));
        let (folder, name) = split(test_file);
        let stem = pattern!(r"^test_|(_test|_spec|Tests?)?\..*").replace_all(name, "");
        // A test needs no import for the code beside it, or for what its runner loads.
        let imports_nothing = found.is_empty();
        found.extend(self.named(&stem).filter(|file| imports_nothing || split(file).0 == folder));
        found.into_iter().cloned().collect()
    }

    /// An import may end in names from within its module, so the longest start of it that is a file counts.
    fn resolve(&self, test_file: &str, import: &[&str]) -> Vec<&String> {
        for length in (1..=import.len()).rev() {
            let path = import[..length].join("/");
            // Rust, PHP and Go begin an import with the name of the package, which is no folder.
            let inner = import[1..length].join("/");
            let fits = |file: &&String| {
                let module = module_of(file);
                let below_the_top = pattern!(r"^(.*/)?(src|lib|app)/").replace(module, "");
                ecosystem::of(file).map(std::ptr::from_ref)
                    == ecosystem::of(test_file).map(std::ptr::from_ref)
                    && (ends_with(module, &path) || ends_with(&inner, &below_the_top))
            };
            let found = Vec::from_iter(self.named(import[length - 1]).filter(fits));
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }
}

fn ends_with(path: &str, segments: &str) -> bool {
    path.strip_suffix(segments).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
}

/// Returns the path by which a file is imported, which is its folder's if it stands for the folder.
fn module_of(file: &str) -> &str {
    let end = pattern!(r"(/(__init__|index|mod)\.\w+|/[^/]*\.go|\.\w+)$").find(file);
    &file[..end.map_or(file.len(), |end| end.start())]
}

/// Returns each import of a file as the segments of its path.
fn imports(text: &str) -> Vec<Vec<&str>> {
    let segments = |path| Vec::from_iter(pattern!(r"[\w-]+").find_iter(path).map(|found| found.as_str()));
    let mut all = Vec::new();
    let lists = pattern!(r"(?m)^\s*(?:from ([\w.]+) import (\([^)]*|.*)|use ([\w:\\]+)\{([^;]*))");
    for [module, names] in lists.captures_iter(text).map(|found| found.extract().1) {
        all.extend(segments(names).into_iter().map(|name| [segments(module), vec![name]].concat()));
    }
    let paths = pattern!(
        r#"(?m)^\s*(?:import|use|using)(?: static)? ([\w.:\\]+)(?:[;,*]| as |\s*$)|(?:from|import|require\w*|^\s*(?:\w+ )?)[ (]*["']([\w@~./-]+)["'][\s;)]*$|^\s*(?:\.|source) +(\S+)"#
    );
    all.extend(paths.captures_iter(text).map(|found| segments(found.extract::<1>().1[0])));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_is_about_the_files_that_it_imports() {
        let files = "shop/__init__.py shop/tax.py shop/fee.py web/cart.ts web/ui/index.ts src/till/mod.rs pay/card.go \
            pay/cash.go bank/wire.go lib/shop/tip.rb src/main/java/a/Sum.java";
        let index = ModuleIndex::of(files.split(' ').map(str::to_owned));
        for (file, text, expected) in [
            ("tests/test_fee.py", "import os\nfrom shop.tax import (\n    rate,\n)\n", "shop/tax.py"),
            ("tests/test_a.py", "from shop import fee\nimport shop.tax as t\n", "shop/fee.py shop/tax.py"),
            ("tests/test_fee.py", "import subprocess\n", "shop/fee.py"),
            (
                "a.test.ts",
                "import { a } from './web/cart.js';\nconst b = require('./web/ui');\n",
                "web/cart.ts web/ui/index.ts",
            ),
            ("tests/a.rs", "use shop::till::{open, close};\n", "src/till/mod.rs"),
            ("pay/card_test.go", "import (\n\t\"x.org/shop/bank\"\n)\n", "bank/wire.go pay/card.go"),
            ("spec/a_spec.rb", "require 'shop/tip'\n", "lib/shop/tip.rb"),
            ("src/test/java/BTest.java", "import a.Sum;\n", "src/main/java/a/Sum.java"),
        ] {
            assert_eq!(Vec::from_iter(index.subjects_of(file, text)).join(" "), expected, "{text}");
        }
    }
}
