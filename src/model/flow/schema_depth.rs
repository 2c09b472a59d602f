//! Refuses a JSON Schema whose references would make checking a value overflow the stack, or take for ever.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::error::{Error, Result};

/// The most schemas that may lead from one to the next for a single value.
const MOST_DEPTH: usize = 32;
/// The most schemas that may apply to a single value, counting each as often as it is reached.
const MOST_STEPS: usize = 100_000;
/// The most references that are not followed here, such as those to an anchor.
const MOST_UNFOLLOWED: usize = 16;
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

#[derive(Clone, Copy, Default)]
struct SchemaCost {
    depth: usize,
    steps: usize,
}

pub fn check(root: &Value) -> Result<()> {
    let (mut nodes, mut pending) = (Vec::new(), vec![root]);
    while let Some(node) = pending.pop() {
        pending.extend(children(node));
        nodes.push(node);
    }
    // An inner `$id` changes what the pointers below it mean.
    let has_inner_id = nodes.iter().skip(1).any(|node| node["$id"].is_string());
    let references = nodes.iter().flat_map(|node| REFERENCES.iter().filter_map(|key| node[key].as_str()));
    if references.filter(|text| has_inner_id || target(root, text).is_none()).count() > MOST_UNFOLLOWED {
        return Err(Error::new(format!(
            "it has over {MOST_UNFOLLOWED} references by `$id` or anchor; write them as `#/$defs/NAME`"
        )));
    }
    let mut known = HashMap::new();
    for node in nodes {
        cost(root, node, 0, &mut known)?;
    }
    Ok(())
}

/// The items of an array, or the values of an object.
pub fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node.as_array()
        .into_iter()
        .flatten()
        .chain(node.as_object().into_iter().flat_map(|object| object.values()))
}

fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#').filter(|pointer| !pointer.contains('%'))?)
}

/// Follows the keywords that apply another schema to the same value.
fn cost(
    root: &Value,
    node: &Value,
    above: usize,
    known: &mut HashMap<*const Value, SchemaCost>,
) -> Result<SchemaCost> {
    let too_deep = || {
        Error::new(format!(
            "its `$ref`s form a chain of over {MOST_DEPTH} schemas; refer to the last directly"
        ))
    };
    if let Some(found) = known.get(&std::ptr::from_ref(node)) {
        return Ok(*found);
    }
    if above > MOST_DEPTH {
        return Err(too_deep());
    }
    // A reference that leads back here adds nothing, and is refused when the schema is compiled.
    known.insert(node, SchemaCost::default());
    let referred = REFERENCES.iter().filter_map(|key| target(root, node[key].as_str()?));
    let listed = ["allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies"]
        .into_iter()
        .flat_map(|key| children(&node[key]));
    let single = ["not", "if", "then", "else"].into_iter().filter_map(|key| node.get(key));
    let mut total = SchemaCost { depth: 1, steps: 1 };
    for next in referred.chain(listed).chain(single) {
        let SchemaCost { depth, steps } = cost(root, next, above + 1, known)?;
        total = SchemaCost { depth: total.depth.max(depth + 1), steps: total.steps + steps };
    }
    if total.depth > MOST_DEPTH {
        return Err(too_deep());
    }
    if total.steps > MOST_STEPS {
        return Err(Error::new(format!("its `$ref`s apply over {MOST_STEPS} schemas to one value")));
    }
    known.insert(node, total);
    Ok(total)
}
