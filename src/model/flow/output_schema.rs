//! Holds what an agent hands in to its step's JSON Schema.

use boon::{Compiler, ErrorKind, SchemaIndex, Schemas, SchemeUrlLoader, ValidationError};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::report::one_line;

pub struct OutputSchema(Schemas, SchemaIndex);

impl OutputSchema {
    pub fn new(schema: &Value) -> Result<Self> {
        const ADDRESS: &str = "step:///output";
        let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
        // With no scheme, a `$ref` reaches no file and no host.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.enable_format_assertions();
        let unsound = |error| Error::new(one_line(&format!("{error:#}").replace(ADDRESS, "output")));
        compiler.add_resource(ADDRESS, schema.clone()).map_err(unsound)?;
        let index = compiler.compile(ADDRESS, &mut schemas).map_err(unsound)?;
        match schemas.validate(&Value::Null, index) {
            Err(error) if goes_round(&error) => {
                Err(Error::new("a `$ref` leads back to itself, so nothing can fit"))
            }
            _ => Ok(Self(schemas, index)),
        }
    }

    /// Every way in which `value` does not fit, each with its place.
    pub fn errors(&self, value: &Value) -> Vec<String> {
        self.0.validate(value, self.1).err().map(|error| leaves(&error)).unwrap_or_default()
    }
}

fn goes_round(error: &ValidationError) -> bool {
    matches!(error.kind, ErrorKind::RefCycle { .. }) || error.causes.iter().any(goes_round)
}

fn leaves(error: &ValidationError) -> Vec<String> {
    let causes = error.causes.iter().flat_map(leaves);
    let own = format!("output{}: {}", error.instance_location, error.kind);
    match error.kind {
        _ if error.causes.is_empty() => vec![own],
        ErrorKind::Group | ErrorKind::Schema { .. } | ErrorKind::Reference { .. } | ErrorKind::AllOf => {
            causes.collect()
        }
        // These are alternatives, and not each a thing to mend.
        _ => vec![format!("{own} ({})", causes.collect::<Vec<_>>().join("; "))],
    }
}
