//! `verify phase`: the pull-request check.

use crate::base::error::{Error, Exit, Result};
use crate::commands::args::slice::SliceArgs;
use crate::workflow::Context;
use crate::workflow::pull_request::{self, CheckFormat, CheckOptions, CheckReport, ConfigSide};

#[derive(clap::Args, Debug, Default)]
pub struct Args {
    #[command(flatten)]
    slice: SliceArgs,
    /// Check each plan that changed since the merge base, and earlier slices whose tests changed
    #[arg(long)]
    pub changed: bool,
    /// The branch or commit that the change is to be merged into
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Read the tests' source, and run nothing
    #[arg(long)]
    no_test_run: bool,
    /// Also prove each criterion against the merge base
    #[arg(long)]
    pub baseline: bool,
    /// Make a plan that is not settled a notice
    #[arg(long)]
    allow_unsettled: bool,
    /// Fail on a changed file that no settled slice covers, apart from verification.exemptPaths
    #[arg(long)]
    require_plan: bool,
    /// Exit 1 on the verdict `review` too
    #[arg(long)]
    strict: bool,
    /// Whose config sets the rules [default: base]
    #[arg(long, value_name = "SIDE")]
    config_from: Option<ConfigSide>,
    /// A table for a pull request, or annotations for GitHub Actions [default: text]
    #[arg(long, conflicts_with = "json")]
    format: Option<CheckFormat>,
}

/// Exit 1 is kept for a change that fails the check, so every error here is exit 2.
pub fn run(cx: &Context, args: Args) -> Result<CheckReport> {
    check(cx, args).map_err(|error| {
        let exit = error.exit.max(Exit::BadInput);
        error.exit(exit)
    })
}

fn check(cx: &Context, args: Args) -> Result<CheckReport> {
    args.validate()?;
    let (project, here) = cx.open()?;
    let options = CheckOptions {
        slice: if args.changed { None } else { Some(args.slice.or_last(&project, &here)?) },
        base: args.base,
        run_tests: !args.no_test_run,
        baseline: args.baseline,
        allow_unsettled: args.allow_unsettled,
        require_plan: args.require_plan,
        config_from: args.config_from,
        test_command: None,
        is_strict: args.strict,
        format: args.format.unwrap_or(CheckFormat::Text),
    };
    pull_request::check(cx, &project, &here.state, &options)
}

impl Args {
    fn validate(&self) -> Result<()> {
        let named = self.slice.phase.is_some();
        let mistakes = [
            (self.changed && named, "give either a slice, or --changed with --base"),
            (self.changed && self.base.is_none(), "--changed needs --base, such as `--base origin/main`"),
            (self.baseline && self.base.is_none(), "--baseline needs --base, such as `--base origin/main`"),
            (self.baseline && self.no_test_run, "--baseline runs tests, so it cannot go with --no-test-run"),
            (self.require_plan && !self.changed, "--require-plan needs --changed"),
        ];
        mistakes.iter().find(|(made, _)| *made).map_or(Ok(()), |(_, message)| Err(Error::new(*message)))
    }
}
