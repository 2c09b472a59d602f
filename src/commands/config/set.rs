//! `config set`: changes one key.

use crate::base::error::Result;
use crate::model::config::keys;
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::config::edit::{ConfigChange, set_value};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A dotted key, such as verification.testCommand
    key: String,
    /// JSON, or else text; `null` takes the key out of the file
    #[arg(allow_hyphen_values = true)]
    value: String,
}

/// Edits the file as plain JSON without loading the config, so that no defaults are written out and an
/// invalid file can be fixed.
pub fn run(cx: &Context, args: Args) -> Result<ConfigChange> {
    set_value(&Project::locate(&cx.dir)?, &keys::find(&args.key)?, &args.value)
}
