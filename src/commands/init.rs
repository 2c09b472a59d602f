//! Sets a project up: works out what to write, then writes it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};

use super::Context;
use super::config::detect::surveying;
use super::draft::new;
use crate::config::detect::{self, Detected};
use crate::config::{self, Config, FIND_A_COMMAND};
use crate::error::{Error, Exit, Result};
use crate::files;
use crate::git::Repo;
use crate::ids::Slice;
use crate::policy::{BaselineMode, Evidence, Gate, Profile, Provider, Tier, choice};
use crate::project::{DIR, Project};
use crate::record::without_nulls;
use crate::report::{Report, Text, list};

choice! { Preset { Solo = "solo", Team = "team", Production = "production" } }

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    /// The project's name [default: that of package.json, or of the folder]
    #[arg(long)]
    name: Option<String>,
    /// solo, team or production [default: team]
    #[arg(long)]
    preset: Option<String>,
    /// An older name for --preset
    #[arg(long, value_name = "PRESET", conflicts_with = "preset")]
    profile: Option<String>,
    /// strict, standard or auto [default: standard from 20 commits on, else auto]
    #[arg(long, value_name = "PROFILE")]
    gate_profile: Option<String>,
    /// mock, anthropic, local or host-cli; it is stored, and this version asks none
    #[arg(long, value_name = "PROVIDER")]
    verifier_provider: Option<String>,
    /// Make this folder the project, and not the nearest one with a manifest or the repository's top
    #[arg(long)]
    here: bool,
    /// Also draft a slice that can be approved and settled as it is
    #[arg(long)]
    demo: bool,
    /// Show what would be written, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Leave the coding agent's settings alone, as this version always does
    #[arg(long)]
    skip_host_wire: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup {
    dry_run: bool,
    already_initialized: bool,
    root: PathBuf,
    preset: Preset,
    detected: Detected,
    config: Value,
    files: Vec<String>,
    warnings: Vec<String>,
}

const RULES: &str = ".cadence/PROJECT.md";
const RULES_TEXT: &str = "\
What this project is for, and what a plan for it must respect.

<!-- A line that forbids a path stops any plan whose tasks name it: the words DO NOT, then edit,
change, modify or touch, then the path in backticks. -->
";

pub fn run(cx: &Context, args: Args) -> Result<Setup> {
    if args.profile.is_some() {
        cx.console
            .warn("--profile is deprecated; it means --preset, and the gates' profile is --gate-profile");
    }
    let preset: Option<Preset> = parse("--preset", args.preset.as_ref().or(args.profile.as_ref()))?;
    let profile: Option<Profile> = parse("--gate-profile", args.gate_profile.as_ref())?;
    let provider: Option<Provider> = parse("--verifier-provider", args.verifier_provider.as_ref())?;

    let repo = Repo::open(&cx.dir)?;
    let root = if args.here { cx.dir.clone() } else { nearest_top(&repo, &cx.dir)? };
    let mut project = Project::at(repo, &root);
    let already_initialized = root.join(config::PATH).exists();
    if already_initialized && !args.dry_run {
        return Err(Error::bad_input(format!("{} is already initialized: it has {}", root.display(), config::PATH))
            .hint("change it with `git cadence config set`; for a further project in a subfolder, use `git cadence init --here`"));
    }

    let (detected, package) = surveying(&project, |survey| Ok((detect::detect(survey)?, survey.package()?)))?;
    let package_name = package["name"].as_str().and_then(|name| name.rsplit('/').next()).map(str::to_owned);
    let name = args.name.or(package_name).unwrap_or_else(|| project.name());
    let profile = match profile {
        Some(profile) => profile,
        None if project.repo.count_commits(20)? == 20 => Profile::Standard,
        None => Profile::Auto,
    };
    let file = config_file(&project, &name, preset, profile, provider, &detected)?;
    project.config = config::from_json(&file)?.config;

    let mut writes = vec![(config::PATH, files::json(&file)?)];
    if !root.join(RULES).exists() {
        writes.push((RULES, format!("# {}\n\n{RULES_TEXT}", name.replace(char::is_control, " "))));
    }
    let demo = Slice::new("01-demo".parse()?, 1);
    let files =
        writes.iter().map(|(path, _)| path.to_string()).chain(args.demo.then(|| demo.plan_path())).collect();
    if !args.dry_run {
        writes.iter().try_for_each(|(path, text)| project.write(path, text))?;
        if args.demo {
            seed(&project, &demo)?;
        }
    }
    let warnings = warnings(&project, &detected)?;
    Ok(Setup {
        dry_run: args.dry_run,
        already_initialized,
        root,
        preset: preset.unwrap_or(Preset::Team),
        detected,
        config: file,
        files,
        warnings,
    })
}

/// These values are read here and not by clap, since a wrong one exits 2.
fn parse<T: std::str::FromStr<Err = Error>>(flag: &str, typed: Option<&String>) -> Result<Option<T>> {
    typed
        .map(|text| text.parse())
        .transpose()
        .map_err(|error| Error::new(format!("{flag}: {error}")).exit(Exit::BadInput))
}

/// The nearest folder that is a project or looks like the top of one.
fn nearest_top(repo: &Repo, dir: &Path) -> Result<PathBuf> {
    for each in dir.ancestors().take_while(|each| each.starts_with(&repo.root)) {
        if files::names(each)?.iter().any(|name| name == DIR || detect::is_marker(name)) {
            return Ok(each.to_owned());
        }
    }
    Ok(repo.root.clone())
}

fn config_file(
    project: &Project,
    name: &str,
    preset: Option<Preset>,
    profile: Profile,
    provider: Option<Provider>,
    detected: &Detected,
) -> Result<Value> {
    let floor = match preset {
        Some(Preset::Solo) => Evidence::Assertion,
        // `executed` needs each test's result, so without them it would refuse all honest work.
        None if detected.is_exit_code_only() => Evidence::Assertion,
        _ => Evidence::Executed,
    };
    let enforcement = match preset {
        Some(Preset::Solo) => Some("reminder"),
        Some(Preset::Production) => Some("strict"),
        _ => None,
    };
    let production = preset == Some(Preset::Production);
    let key: String = project
        .prefix
        .trim_end_matches('/')
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
        .collect();
    let key = (!key.is_empty()).then(|| if key.starts_with('-') { format!("p{key}") } else { key });
    let branch = Some(integration_branch(&project.repo)?)
        .filter(|branch| *branch != Config::default().phase_guard.integration_ref);
    without_nulls(&json!({
        "schemaVersion": 1,
        "name": name,
        "project": key,
        "profile": profile,
        "loopEnforcement": enforcement,
        "gates": {"evidenceFloor": floor, "sealed": production.then_some([Gate::TestCoverage, Gate::BuildTestMustPass])},
        "verification": {
            "testCommand": detected.test_command,
            "testGlobs": detected.test_globs,
            "testReports": Some(&detected.test_reports).filter(|reports| !reports.is_empty()),
            "coverageScheme": "phase-qualified",
            "baseline": if detected.is_exit_code_only() { BaselineMode::Warn } else { BaselineMode::Require },
        },
        "phaseGuard": branch.map(|branch| json!({"integrationRef": branch})),
        "hooks": production.then(|| json!({"preToolUseBuildGate": true})),
        "verifier": provider.filter(|provider| *provider != Provider::Mock).map(|provider| json!({"provider": provider})),
    }))
}

fn integration_branch(repo: &Repo) -> Result<String> {
    if let Some(branch) = repo.default_branch()? {
        return Ok(branch);
    }
    for name in ["main", "master", "trunk", "develop"] {
        if repo
            .read_ref(&format!("refs/heads/{name}"))?
            .or(repo.read_ref(&format!("refs/remotes/origin/{name}"))?)
            .is_some()
        {
            return Ok(name.to_owned());
        }
    }
    Ok(repo.branch()?.unwrap_or_else(|| "main".into()))
}

fn warnings(project: &Project, detected: &Detected) -> Result<Vec<String>> {
    let mut warnings = match detected.test_command {
        Some(_) => super::config::doctor::conflicts(&project.config),
        None => {
            vec![format!("no test command was found, so no test can prove a criterion yet; {FIND_A_COMMAND}")]
        }
    };
    if detected.is_exit_code_only() {
        warnings.push(
            "each test's result will not be known, so the baseline only warns; once it is (see verification.testReports), set \
             verification.baseline to require and gates.evidenceFloor to executed"
                .into(),
        );
    }
    if project.repo.ignores(&project.in_repo(&Slice::new("01-any".parse()?, 1).plan_path()))? {
        warnings.push(format!(
            "git ignores the plans in {DIR}/, so no pull request would carry one; take it out of .gitignore"
        ));
    }
    Ok(warnings)
}

fn seed(project: &Project, slice: &Slice) -> Result<()> {
    const PLAN: &str = include_str!("demo/seed.md");
    let args = new::Args {
        phase: Some(slice.phase.clone()),
        num: Some(slice.id.num.to_string()),
        title: String::new(),
        tier: Tier::QuickFix,
        template: None,
        allow_phase_collision: false,
    };
    new::create(project, &args, |_| PLAN.to_owned()).map(drop)
}

impl Report for Setup {
    fn text(&self, out: &mut Text) {
        self.warnings.iter().for_each(|warning| out.warn(warning));
        match (self.dry_run, self.already_initialized) {
            (false, _) => out.good(format!("Initialized {}", self.root.display())),
            (true, false) => out.line(format!("Dry run in {}. Nothing was written.", self.root.display())),
            (true, true) => out.line(format!(
                "Dry run in {}, which is already initialized. Nothing was written.",
                self.root.display()
            )),
        }
        let languages = if self.detected.languages.is_empty() {
            "none that is known".to_owned()
        } else {
            list(&self.detected.languages)
        };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        out.line(format!("  name          {}", text(&self.config["name"])));
        out.line(format!(
            "  preset        {}, with the {} profile",
            self.preset,
            text(&self.config["profile"])
        ));
        out.line(format!("  language      {languages}"));
        out.line(format!("  test command  {}", self.detected.test_command.as_deref().unwrap_or("none")));
        out.line(format!("  test files    {}", self.detected.test_globs.join("  ")));
        out.line(format!(
            "  {} {}",
            if self.dry_run { "would write  " } else { "wrote        " },
            list(&self.files)
        ));
        match self.files.last() {
            _ if self.dry_run => {}
            Some(last) if Slice::of_plan_path(last).is_some() => {
                out.next("draft approve, then `git cadence done T1` and `git cadence settle run`")
            }
            _ => out.next("draft new --title \"...\""),
        }
    }
}
