//! The `--format` flag of the ledger commands.

use crate::base::choice::choice;

choice! { OutputStyle { Terminal = "terminal", Json = "json" } }

#[derive(clap::Args, Debug)]
pub struct FormatArgs {
    /// JSON is indented, unlike that of --json [default: terminal]
    // The front end reads it.
    #[arg(long = "format", id = "format", value_name = "FORMAT")]
    _style: Option<OutputStyle>,
}
