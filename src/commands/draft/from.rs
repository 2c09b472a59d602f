//! What `draft new --from` can make a plan of: a whole plan, another tool's spec, or tests that exist already.

use std::path::Path;

use crate::base::error::{Error, ErrorContext, Result};
use crate::base::ids::{AcId, Slice};
use crate::base::pattern::pattern;
use crate::base::report::one_line;
use crate::base::{files, limits};
use crate::model::plan::external::{ExternalSpec, LandedPart, may_describe_an_api, split_selection};
use crate::model::plan::{self, Criterion, NamedTest, PlanSeverity, PlanValidation, ProofKind};
use crate::model::policy::Tier;
use crate::model::project::Project;
use crate::proof::link::{TestCase, Title};
use crate::proof::sources::Sources;
use crate::workflow::promises::Promises;
use crate::workflow::{Context, source_spec};

/// Another tool's spec, as far as the user chose it.
pub struct FoundSpec {
    pub spec: ExternalSpec,
    /// Its path in the project, with the chosen parts. It is `None` for a spec outside the project.
    source: Option<String>,
}

/// Reads the spec at a path that the user typed in `dir`. It returns `None` for a plan, and for anything else.
pub fn find_spec(dir: &Path, project_root: Option<&Path>, typed: &str) -> Result<Option<FoundSpec>> {
    let (typed_path, chosen) = split_selection(dir, typed);
    let path = files::normalised(&dir.join(typed_path));
    if path.is_file() && !may_describe_an_api(typed_path) {
        let text = limits::DOCUMENT.named(&path, typed_path)?;
        let plan = plan::read(&text).plan;
        if plan.id.is_some() || !plan.criteria.is_empty() || pattern!(r"(?im)^#+\s*AC-?\d").is_match(&text) {
            return Ok(None);
        }
    }
    // A spec's folders say what it is, so its path is taken from the highest place that is known.
    let roots = project_root.into_iter().chain([dir]).chain(path.ancestors().nth(2));
    let Some((root, inner)) = roots.into_iter().find_map(|root| Some((root, files::relative(&path, root)?)))
    else {
        return Ok(None);
    };
    let Some(mut spec) = ExternalSpec::load(root, &inner)? else {
        if let Some(found) = pattern!(r"^(.+)/(proposal|design|tasks|plan|research)\.md$").captures(&inner)
            && path.is_file()
            && ExternalSpec::load(root, &found[1])?.is_some()
        {
            let folder = Path::new(typed_path).parent().filter(|folder| !folder.as_os_str().is_empty());
            return Err(Error::new(format!("{typed_path} goes with a spec, and has no criteria of its own"))
                .hint(format!("name its folder, {}", folder.unwrap_or(Path::new(".")).display())));
        }
        return Ok(None);
    };
    spec.select(chosen)?;
    let source = chosen.map_or(inner.clone(), |chosen| format!("{inner}#{}", one_line(chosen)));
    Ok(Some(FoundSpec { spec, source: (project_root == Some(root)).then_some(source) }))
}

/// The material of a plan that has nothing left to fill in.
pub enum PlanOrigin {
    Text(String),
    Spec {
        spec: Box<ExternalSpec>,
        source: String,
        landed: Vec<LandedPart>,
    },
    /// The tests to adopt as promises, and the path that holds them.
    Tests(Vec<TestCase>, String),
}

impl PlanOrigin {
    /// With `preserves`, a spec is taken to describe what the code does already.
    pub fn read(cx: &Context, project: &Project, typed: &Path, preserves: bool) -> Result<Self> {
        if typed == Path::new("-") {
            let input = cx.console.input();
            let input = input.ok_or_else(|| {
                Error::new("--from - reads the plan from standard input, and nothing is piped in")
            })?;
            let bytes = limits::DOCUMENT.take(input, "standard input")?;
            return String::from_utf8(bytes).doing(|| "standard input is not UTF-8 text").map(Self::Text);
        }
        if let Some(FoundSpec { mut spec, source }) =
            find_spec(&cx.dir, Some(&project.root), &typed.to_string_lossy())?
        {
            let source = source.ok_or_else(|| {
                Error::bad_input(format!(
                    "{} is outside the project, so an approval cannot be bound to it",
                    typed.display()
                ))
                .hint("copy the spec into the project")
            })?;
            let landed = source_spec::prepare(project, &mut spec)?;
            for warning in PlanValidation::of_external(String::new(), &spec).shown(PlanSeverity::Warning) {
                cx.console.warn(&warning);
            }
            if preserves {
                for each in &mut spec.criteria {
                    each.criterion.proof = ProofKind::Preserves;
                }
            }
            return Ok(Self::Spec { spec: Box::new(spec), source, landed });
        }
        let path = files::normalised(&cx.dir.join(typed));
        if let Some(inner) = files::relative(&path, &project.root)
            && (path.is_dir() || !inner.to_lowercase().ends_with(".md"))
            && let Some(tests) = tests_to_adopt(project, &inner)?
        {
            return Ok(Self::Tests(tests, inner));
        }
        if path.is_dir() {
            return Err(Error::bad_input(format!(
                "the folder {} holds no spec, and no file that verification.testGlobs matches",
                typed.display()
            )));
        }
        let text = limits::DOCUMENT.named(&cx.dir.join(typed), typed.display())?;
        if pattern!(r"(?i)\.(ya?ml|json)$").is_match(&typed.to_string_lossy()) {
            return Err(Error::bad_input(format!(
                "{} is not an OpenAPI description: it has no `openapi` or `swagger` key",
                typed.display()
            )));
        }
        Ok(Self::Text(text))
    }

    /// Reads a spec or tests again in a new worktree, because a plan stays bound to those that its own worktree has. It
    /// returns `None` where the first reading holds.
    pub fn reread(
        &self,
        cx: &Context,
        home: &Project,
        inside: &Project,
        preserves: bool,
    ) -> Result<Option<Self>> {
        let path = match self {
            Self::Spec { source: path, .. } | Self::Tests(_, path) if home.root != inside.root => path,
            _ => return Ok(None),
        };
        let branch = home.integration_branch();
        let hint = format!("the worktree starts from {branch}; commit {path} there, or leave --worktree out");
        let there = Self::read(&cx.at(Some(&inside.root))?, inside, Path::new(path), preserves)
            .map_err(|error| error.within(&format!("on {branch}")).hint(&hint))?;
        if let (Self::Spec { spec: ours, .. }, Self::Spec { spec: theirs, .. }) = (self, &there)
            && ours
                .criteria_as_copied()
                .iter()
                .map(Criterion::words)
                .ne(theirs.criteria_as_copied().iter().map(Criterion::words))
        {
            return Err(
                Error::bad_input(format!("{path} has other criteria on {branch} than here")).hint(hint)
            );
        }
        Ok(Some(there))
    }

    pub fn title(&self) -> Option<String> {
        let title = match self {
            Self::Text(text) => plan::read(text).plan.title,
            Self::Spec { spec, .. } => spec.title.clone(),
            Self::Tests(_, path) => {
                format!("Adopt the tests of {}", if path.is_empty() { "the project" } else { path })
            }
        };
        Some(title).filter(|title| !title.is_empty())
    }

    pub fn plan_text(&self, slice: &Slice, title: &str, tier: Tier) -> String {
        match self {
            Self::Text(text) => plan::from_text(slice, title, tier, text),
            Self::Spec { spec, source, landed } => spec.plan_text(slice, title, tier, source, landed),
            Self::Tests(tests, _) => {
                let criteria = tests.iter().zip(1..).map(|(test, number)| Criterion {
                    name: as_words(test),
                    tests: vec![NamedTest { file: test.file.clone(), name: one_line(&test.name()) }],
                    ..Criterion::unnamed(AcId(number), ProofKind::Preserves)
                });
                let blocks: String =
                    criteria.map(|each| format!("\n{}", plan::edit::criterion_text(&each))).collect();
                plan::with_body(slice, title, tier, &format!("## Acceptance Criteria\n{blocks}"))
            }
        }
    }
}

/// Returns the tests at or below `path` that assert, run, and belong to no promise yet. It returns `None` if no test file
/// is there.
fn tests_to_adopt(project: &Project, path: &str) -> Result<Option<Vec<TestCase>>> {
    let sources = Sources::new(project, &project.config, &project.config.verification.test_globs)?;
    let files = Vec::from_iter(sources.test_files().filter(|file| Path::new(file).starts_with(path)));
    if files.is_empty() {
        return Ok(None);
    }
    let mut promises = Promises::landed(project)?;
    promises.locate(project, &sources, None)?;
    let is_taken = |test: &TestCase| {
        promises.in_force.iter().flat_map(|each| &each.linked).any(|linked| linked.test == *test)
    };
    let mut tests: Vec<TestCase> = Vec::new();
    for file in files {
        let scan = sources.scanning(|scanner| scanner.scan_file(file))?;
        for test in
            scan.iter().flat_map(|scan| scan.ordinary_tests()).filter(|test| test.counts() && !is_taken(test))
        {
            // A subtest goes with its parent, and one name links all the tests that have it.
            let is_covered = |known: &TestCase| {
                known.file == test.file
                    && (known.bytes.contains(&test.bytes.start) || known.name() == test.name())
            };
            if !tests.iter().any(is_covered) {
                tests.push(test.clone());
            }
        }
    }
    if tests.is_empty() {
        return Err(Error::new(format!(
            "{path} has no test to adopt: each is skipped, asserts nothing, or belongs to a promise already"
        )));
    }
    Ok(Some(tests))
}

/// Turns a name such as `TestPrice > test_half_off` into `Price: half off`.
fn as_words(test: &TestCase) -> String {
    let words = |title: &Title| {
        let title = title.to_string();
        if title.contains(' ') {
            return title;
        }
        let spaced = pattern!(r"([a-z0-9])([A-Z])").replace_all(&title, "$1 $2").replace('_', " ");
        one_line(&pattern!(r"(?i)^tests?\b|\btests?$").replace_all(&spaced, ""))
    };
    let parts =
        Vec::from_iter(test.suites.iter().chain([&test.title]).map(words).filter(|part| !part.is_empty()));
    if parts.is_empty() { test.name() } else { parts.join(": ") }
}
