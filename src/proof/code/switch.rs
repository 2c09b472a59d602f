//! Puts every wrong answer into one version of the code, behind a switch that is read while the tests run. A compiled
//! language then needs one build for them all.

use std::collections::BTreeMap;

use super::languages::fitted;
use super::{Alteration, ChangedFunction, ChangedSource, SourceEdits};

impl Alteration {
    /// The alterations that change a function's value after it has done its work.
    pub(super) const OF_THE_VALUE: [Self; 3] = [Self::Wrong, Self::WrongOtherwise, Self::Discard];

    /// The letter that stands for it in the switch.
    pub(super) fn letter(self) -> char {
        match self {
            Self::Wrong => 'w',
            Self::WrongOtherwise => 'o',
            Self::Skip | Self::Skeleton => 's',
            Self::Discard => 'd',
            Self::Crash => 'c',
        }
    }
}

/// Returns the files to write, by path, so that each changed function obeys the switch in `folder`. There are none if
/// some function cannot.
pub fn switched(files: &[ChangedSource], folder: &str) -> Option<BTreeMap<String, String>> {
    let (mut texts, mut number) = (BTreeMap::new(), 0);
    for file in files {
        let mut edits = SourceEdits::default();
        for changed in &file.functions {
            if !file.syntax.add_switch(&file.node_of(changed)?, number, folder, &mut edits) {
                return None;
            }
            number += 1;
        }
        texts.extend(file.edited(edits));
    }
    Some(texts)
}

/// Returns the setting of the switch that alters `functions`. It has a letter for each changed function, in order.
pub fn setting(files: &[ChangedSource], functions: &[&ChangedFunction], how: Alteration) -> String {
    let letter = |file: &ChangedSource, changed: &ChangedFunction| {
        functions.iter().find(|function| std::ptr::eq(**function, changed))?;
        Some(fitted(&file.node_of(changed)?, how)?.letter())
    };
    let letters = files.iter().flat_map(|file| file.functions.iter().map(move |each| letter(file, each)));
    letters.map(|letter| letter.unwrap_or('-')).collect()
}
