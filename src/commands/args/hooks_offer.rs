//! The offer of `init` and `onboard` to install the git hooks.

use crate::base::console::Prompting;
use crate::base::error::Result;
use crate::storage::git::Repo;
use crate::team::githooks;
use crate::team::githooks::HookSetup;
use crate::workflow::Context;

#[derive(clap::Args, Debug, Default)]
pub struct HooksOffer {
    /// Install the git hooks without asking
    #[arg(long, overrides_with = "no_hooks")]
    pub hooks: bool,
    /// Leave the git hooks alone
    #[arg(long)]
    no_hooks: bool,
}

impl HooksOffer {
    /// Returns whether the user wants the hooks. With no flag and no terminal to ask at, the answer is no.
    pub fn is_accepted(&self, cx: &Context, repo: &Repo) -> Result<bool> {
        const QUESTION: &str = "Install git hooks that check stamps and publish records when you push?";
        let may_ask = !self.no_hooks && cx.console.prompting() == Prompting::Available;
        Ok(self.hooks
            || may_ask
                && !HookSetup::of(repo)?.installed
                && cx.optional(|| cx.console.confirm(QUESTION))? == Some(true))
    }
}

/// Installs the hooks if the user accepted the offer, and returns their state either way.
pub fn install_if_accepted(repo: &Repo, is_taken: bool) -> Result<HookSetup> {
    if is_taken { githooks::install(repo) } else { HookSetup::of(repo) }
}

/// Describes the hooks in one line, for the summary that `init` and `onboard` print.
pub fn summary(state: &HookSetup) -> &'static str {
    if state.installed { "installed" } else { "not installed; `git cadence doctor --fix` adds them" }
}
