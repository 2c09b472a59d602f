//! Validates an agent's output against its step's JSON Schema.

use boon::{Compiler, ErrorKind, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use super::schema_depth;
use crate::base::error::{Error, Result};
use crate::base::report::one_line;

/// The compiled JSON Schema of a step's output.
pub struct OutputSchema(Schemas, SchemaIndex);

impl OutputSchema {
    pub fn new(schema: &Value) -> Result<Self> {
        const ADDRESS: &str = "step:///output";
        schema_depth::check(schema)?;
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        // The loader knows no URL scheme, so a `$ref` can reach neither a file nor a host.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        let invalid = |error| Error::new(one_line(&format!("{error:#}").replace(ADDRESS, "output")));
        compiler.add_resource(ADDRESS, schema.clone()).map_err(invalid)?;
        let index = compiler.compile(ADDRESS, &mut schemas).map_err(invalid)?;
        match schemas.validate(&Value::Null, index) {
            Err(error) if has_ref_cycle(&error) => {
                Err(Error::new("a `$ref` leads back to itself, so nothing can fit"))
            }
            _ => Ok(Self(schemas, index)),
        }
    }

    /// Every way in which `value` does not fit, each with its place.
    pub fn errors(&self, value: &Value) -> Vec<String> {
        // The check recurses through a chain of references at each level of the value.
        const MOST_LEVELS: usize = 32;
        if levels(value) > MOST_LEVELS {
            return vec![format!("output: it is nested over {MOST_LEVELS} levels deep")];
        }
        self.0.validate(value, self.1).err().map(|error| leaf_messages(&error)).unwrap_or_default()
    }
}

fn levels(value: &Value) -> usize {
    1 + schema_depth::children(value).map(levels).max().unwrap_or(0)
}

fn has_ref_cycle(error: &ValidationError) -> bool {
    matches!(error.kind, ErrorKind::RefCycle { .. }) || error.causes.iter().any(has_ref_cycle)
}

fn leaf_messages(error: &ValidationError) -> Vec<String> {
    let causes = error.causes.iter().flat_map(leaf_messages);
    let own = format!("output{}: {}", error.instance_location, error.kind);
    match error.kind {
        _ if error.causes.is_empty() => vec![own],
        ErrorKind::Group | ErrorKind::Schema { .. } | ErrorKind::Reference { .. } | ErrorKind::AllOf => {
            causes.collect()
        }
        // These causes are alternatives, of which only one needs fixing, so they share one message.
        _ => vec![format!("{own} ({})", causes.collect::<Vec<_>>().join("; "))],
    }
}
