//! Finds the declarations that the rest of a file does not reach, cycles among them included.

use std::collections::HashMap;

use crate::proof::link::lower::RawNode;
use crate::proof::link::syntax::ByteSpan;

/// A use of a name, with its offset. A member is spelled `.name`, and a Go package `name.`.
pub type Mention = (String, usize);

/// A piece of code that can be removed unless one of its names is mentioned. Declarations may nest.
pub struct Declaration<'t> {
    pub node: RawNode<'t>,
    pub names: Vec<String>,
    /// The part of the file in which a mention keeps it.
    pub scope: ByteSpan,
}

impl<'t> Declaration<'t> {
    pub fn new(node: RawNode<'t>, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { node, names: names.into_iter().map(Into::into).collect(), scope: 0..usize::MAX }
    }

    pub fn within(self, scope: RawNode) -> Self {
        Self { scope: scope.byte_range(), ..self }
    }
}

pub fn unreachable(mut declarations: Vec<Declaration>, mut pending: Vec<Mention>) -> Vec<RawNode> {
    declarations.sort_by_key(|declaration| declaration.node.byte_range().len());
    let spans: Vec<_> = declarations.iter().map(|declaration| declaration.node.byte_range()).collect();
    let mut named = HashMap::<&str, Vec<usize>>::new();
    for (index, declaration) in declarations.iter().enumerate() {
        for name in &declaration.names {
            named.entry(name).or_default().push(index);
        }
    }
    let mut live = vec![false; spans.len()];
    // A mention inside a declaration counts only once that declaration is known to be reachable.
    let mut waiting = vec![Vec::new(); spans.len()];
    while let Some((name, at)) = pending.pop() {
        let Some(targets) = named.get(name.as_str()) else { continue };
        if let Some(holder) = (0..spans.len()).find(|&index| !live[index] && spans[index].contains(&at)) {
            waiting[holder].push((name, at));
            continue;
        }
        for &target in targets.iter().filter(|&&target| declarations[target].scope.contains(&at)) {
            live[target] = true;
            pending.append(&mut waiting[target]);
        }
    }
    declarations.iter().zip(live).filter(|(_, live)| !live).map(|(dead, _)| dead.node).collect()
}
