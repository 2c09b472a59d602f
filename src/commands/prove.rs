//! `prove`: shows whether a change's tests depend on it.

use std::path::Path;

use crate::base::error::{Exit, Result};
use crate::base::files;
use crate::workflow::Context;
use crate::workflow::prove::{ProveOptions, ProveReport, prove};
use crate::workflow::pull_request::CheckFormat;

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A commit, or a range such as main..HEAD [default: the working tree]
    revision: Option<String>,
    /// The branch or commit that the change left [default: the nearest one that cannot hold the change]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The shell command that runs the tests [default: that of the config, or a detected one]
    #[arg(long, value_name = "COMMAND", value_parser = crate::commands::args::text::non_blank)]
    test_command: Option<String>,
    /// Say that the change is a refactor, whose tests must pass with it and without it
    #[arg(long)]
    preserves: bool,
    /// Also ask the model of verifier.provider whether the change does what it says
    #[arg(long)]
    review: bool,
    /// What the change does, for the model [default: its commit messages]
    #[arg(long, value_name = "TEXT", requires = "review", allow_hyphen_values = true)]
    claim: Option<String>,
    /// Exit 1 on the verdict `review` too
    #[arg(long)]
    strict: bool,
    /// A report for a pull request, or annotations and a job summary for GitHub Actions [default: text]
    #[arg(long, conflicts_with = "json")]
    format: Option<CheckFormat>,
}

/// Exit 1 is kept for a change that fails, so every error here is exit 2.
pub fn run(cx: &Context, args: Args) -> Result<ProveReport> {
    let Args { revision, base, test_command, preserves, review, claim, strict, format } = args;
    let format = format.unwrap_or(CheckFormat::Text);
    let options = ProveOptions {
        revision,
        base,
        test_command,
        preserves,
        asks_a_model: review,
        claim,
        format,
        is_strict: strict,
    };
    let report = prove(cx, &options).map_err(|error| {
        let exit = error.exit.max(Exit::BadInput);
        error.exit(exit)
    })?;
    if let Some(summary) = std::env::var_os("GITHUB_STEP_SUMMARY")
        && format == CheckFormat::Github
    {
        cx.best_effort(files::append(Path::new(&summary), &(report.markdown() + "\n")));
    }
    Ok(report)
}
