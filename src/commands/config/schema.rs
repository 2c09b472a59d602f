//! `config schema`: prints the JSON Schema of the config, a flow or a proof.

use serde::Serialize;
use serde_json::Value;

use crate::base::choice::choice;
use crate::base::report::{Report, Text};
use crate::model::config::keys;
use crate::model::flow;
use crate::model::record::Proof;

choice! {
    /// A schema kind names the file format whose schema is printed.
    SchemaKind { Config = "config", Flow = "flow", Proof = "proof" }
}

#[derive(clap::Args, Debug)]
pub struct Args {
    /// Whose schema
    #[arg(default_value = "config")]
    of: SchemaKind,
}

/// The report of `config schema` is the JSON Schema itself.
#[derive(Serialize)]
pub struct SchemaReport(Value);

pub fn run(args: Args) -> SchemaReport {
    SchemaReport(match args.of {
        SchemaKind::Config => keys::schema(),
        SchemaKind::Flow => schemars::schema_for!(flow::FlowFile).to_value(),
        SchemaKind::Proof => schemars::schema_for!(Proof).to_value(),
    })
}

impl Report for SchemaReport {
    fn text(&self, out: &mut Text) {
        out.line(format!("{:#}", self.0));
    }
}
