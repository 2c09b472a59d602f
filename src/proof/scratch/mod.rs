//! Scratch checkouts, in which the project's tests run on other versions of its code.
//!
//! A checkout is a copy through and through. No link, variable or script in it leads back to the
//! user's files, so no command that runs there needs to be judged safe.

pub mod area;
mod cargo;
mod cargo_dependencies;
mod contents;
mod dotenv;
mod listing;
mod managed_python;
mod missing;
mod relocate;
mod update;
mod variables;

use std::path::PathBuf;

use self::area::ScratchArea;
use self::contents::{Contents, Originals};
use self::variables::ScratchVariables;
use crate::base::error::{ErrorContext, Result};
use crate::base::ids::Slice;
use crate::base::report::short_list;
use crate::model::config::VerificationSettings;
use crate::proof::link::TestCase;
use crate::proof::run::{CommandRun, RunEnv};
use crate::proof::work::Work;
use crate::storage::git::{CheckoutSource, Oid, Repo};

/// A scratch area that is turned into a checkout of one tree after another.
pub struct ScratchCheckouts<'a> {
    work: &'a Work<'a>,
    settings: &'a VerificationSettings,
    area: ScratchArea,
    originals: Originals,
    left_out: Vec<String>,
}

/// The scratch area while it holds one tree, in which commands can run.
#[derive(Clone)]
pub struct Checkout<'a> {
    settings: &'a VerificationSettings,
    /// The copy of the project's folder.
    dir: PathBuf,
    variables: ScratchVariables<'a>,
    pub limit_ms: u64,
}

impl<'a> ScratchCheckouts<'a> {
    /// `checks` are the commands that will run besides those of `settings`.
    pub fn new(work: &'a Work<'a>, settings: &'a VerificationSettings, checks: &[&str]) -> Result<Self> {
        let configured = [settings.command(), settings.setup_command.as_deref()];
        let commands: Vec<_> = configured.into_iter().flatten().chain(checks.iter().copied()).collect();
        let area = ScratchArea::acquire(&work.snapshot.project.repo.root)?;
        let originals = Originals::find(work, &commands)?;
        cargo_dependencies::copy_builds(&originals.cargo_projects, &cargo::target(&area))?;
        Ok(Self { work, settings, area, originals, left_out: Vec::new() })
    }

    /// Lists what the checkouts so far have lacked although a test may need it, each with the reason. An ignored
    /// folder is listed only if `output`, which a failed command printed, says that it is missing.
    pub fn lacking(&self, output: &str) -> Option<String> {
        let missed = missing::missed_in(
            output,
            &self.work.snapshot.project.repo.root,
            &self.originals.skipped_folders,
        );
        let missed = missed.iter().map(|folder| format!("{}/ (git ignores it)", folder.display()));
        let lacking = Vec::from_iter(missed.chain(self.left_out.iter().cloned()));
        (!lacking.is_empty()).then(|| short_list(&lacking))
    }

    /// A path beside the checkouts, which stays the same from one command to the next.
    pub fn own_path(&self, name: &str) -> PathBuf {
        self.area.own_path(name)
    }

    /// Returns a value that changes whenever anything in a checkout of `tree` would.
    pub fn digest(&mut self, tree: Oid) -> Result<(Oid, u64)> {
        let (tree, _, contents) = self.plan(tree)?;
        Ok((tree, contents.version_of_the_copies()))
    }

    fn plan(&mut self, tree: Oid) -> Result<(Oid, CheckoutSource<'a>, Contents)> {
        let (snapshot, project) = (&self.work.snapshot, self.work.snapshot.project);
        // The plans are reset to the base's, because a plan quotes its own checks and could make a
        // `grep` pass.
        let (objects, plans) = (snapshot.objects(), project.in_repo(Slice::PHASES));
        let tree =
            objects.writer().tree(tree, [(plans.clone(), objects.lookup(self.work.base.tree, &plans)?)])?;
        let source = snapshot.scratch.checkout_source(tree)?;
        let mut contents = Contents::plan(self.work, &source, &mut self.originals, &self.area)?;
        self.left_out.append(&mut contents.left_out);
        self.left_out.sort();
        self.left_out.dedup();
        Ok((tree, source, contents))
    }

    /// Returns a checkout of `tree`, or the run of the set-up command that failed in it.
    pub fn open(&mut self, tree: Oid, head: Option<Oid>) -> Result<Result<Checkout<'_>, Box<CommandRun>>> {
        let (project, (_, source, contents)) = (self.work.snapshot.project, self.plan(tree)?);
        update::apply(&self.area, &contents, &source)?;

        let top = contents.relocation.copy_of(&project.repo.root);
        source.make_repository(&top, head)?;
        for (original, commit) in &contents.repositories {
            Repo::make_copy_a_repository(original, &contents.relocation.copy_of(original), *commit)?;
        }
        let dir = top.join(&project.prefix);
        std::fs::create_dir_all(&dir).doing(|| format!("could not make {}", dir.display()))?;

        let virtualenv = self.originals.managed_virtualenv.as_deref();
        let variables =
            ScratchVariables::new(&self.area, contents.relocation, &project.repo.root, virtualenv);
        let limit_ms = self.settings.test_timeout_ms.get();
        let checkout = Checkout { settings: self.settings, dir, variables, limit_ms };
        match self.settings.setup_command.as_deref().map(|command| checkout.run(command, None)).transpose()? {
            Some(run) if !run.exited_zero() => Ok(Err(Box::new(run))),
            _ => Ok(Ok(checkout)),
        }
    }
}

impl Checkout<'_> {
    pub fn run(&self, command: &str, only: Option<&[TestCase]>) -> Result<CommandRun> {
        let adjust = |variables: &mut _| self.variables.adjust(variables);
        let run_env = RunEnv {
            limit_ms: self.limit_ms,
            adjust: Some(&adjust),
            ..RunEnv::new(&self.dir, self.settings)
        };
        run_env.run(&self.variables.command(command), only)
    }

    /// Returns the same checkout, in which commands get one more variable.
    pub fn with_variable(&self, name: &'static str, value: String) -> Self {
        let mut checkout = self.clone();
        checkout.variables.added.push((name, value.into()));
        checkout
    }

    pub fn has(&self, path: &str) -> bool {
        self.dir.join(path).exists()
    }
}
