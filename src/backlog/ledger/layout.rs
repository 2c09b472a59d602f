//! Where an entry lives in the store. The path depends on its kind and its id alone.

use crate::base::choice::choice;
use crate::base::error::Result;
use crate::storage::store::StoreView;

choice! {
    /// One of the ledgers. Its name is its folder in the store.
    LedgerKind {
        Recommendations = "recommendations",
        Evidence = "evidence",
        Assumptions = "assumptions",
        Decisions = "decisions",
        Milestones = "milestones",
        Knowledge = "knowledge",
        Waivers = "waivers",
    }
}

impl LedgerKind {
    pub fn folder(self) -> String {
        format!("ledger/{self}")
    }

    /// What one entry is called.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Recommendations => "recommendation",
            Self::Evidence => "evidence",
            Self::Assumptions => "assumption",
            Self::Decisions => "decision",
            Self::Milestones => "milestone",
            Self::Knowledge => "knowledge note",
            Self::Waivers => "waiver",
        }
    }

    /// Returns the subcommand under which this ledger's commands are found.
    pub fn command(self) -> &'static str {
        match self {
            Self::Evidence => "recommendation evidence",
            Self::Knowledge => "knowledge",
            Self::Waivers => "findings",
            _ => self.noun(),
        }
    }

    /// Returns the prefix of new ids. A waiver has none, because it takes its finding's id.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Recommendations => "rec",
            Self::Evidence => "ev",
            Self::Assumptions => "as",
            Self::Decisions => "dec",
            Self::Milestones => "mil",
            Self::Knowledge => "kn",
            Self::Waivers => "",
        }
    }
}

pub fn path(kind: LedgerKind, id: &str) -> String {
    format!("{}/{}.json", month_folder(kind, id), escape(id))
}

/// Returns the folder for the month in an id. Grouping by month means that an add rewrites only one small
/// tree.
pub(super) fn month_folder(kind: LedgerKind, id: &str) -> String {
    let date = id.split('-').find(|part| part.len() == 8 && part.bytes().all(|byte| byte.is_ascii_digit()));
    format!("{}/{}", kind.folder(), date.map_or("undated", |date| &date[..6]))
}

/// Escapes an id for use as a file name, since an imported id can be any text.
pub fn escape(id: &str) -> String {
    let mut name = String::new();
    for byte in id.bytes() {
        match byte {
            b'-' | b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => name.push(byte.into()),
            _ => name += &format!("%{byte:02X}"),
        }
    }
    name
}

/// Every file of a ledger, by its path in the store, exactly as it is stored.
pub fn raw(view: StoreView, kind: LedgerKind) -> Result<Vec<(String, Vec<u8>)>> {
    let files = view.files_under(&kind.folder())?.into_iter().filter(|(path, _)| path.ends_with(".json"));
    files.map(|(path, blob)| Ok((path, view.objects().blob(blob)?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_follows_from_the_id_and_stays_in_its_folder() {
        for (id, expected) in [
            ("rec-20261225-003-x7k2", "202612/rec-20261225-003-x7k2.json"),
            ("mil-rec-rec-20260808-003", "202608/mil-rec-rec-20260808-003.json"),
            ("../é 1%", "undated/%2E%2E%2F%C3%A9%201%25.json"),
        ] {
            assert_eq!(path(LedgerKind::Decisions, id), format!("ledger/decisions/{expected}"));
        }
    }
}
