use crate::base::error::Result;
use crate::model::config::keys;
use crate::model::project::Project;
use crate::workflow::Context;
use crate::workflow::config::edit::{ConfigChange, store};

#[derive(clap::Args, Debug)]
pub struct Args {
    /// A dotted key, such as verification.testCommand
    key: String,
    /// JSON, or else text; `null` takes the key out of the file
    #[arg(allow_hyphen_values = true)]
    value: String,
}

/// It works on the file as JSON, so that it keeps the file short and can mend an invalid one.
pub fn run(cx: &Context, args: Args) -> Result<ConfigChange> {
    store(&Project::locate(&cx.dir)?, &keys::find(&args.key)?, &args.value)
}
