//! The ledgers: what might be done, why, and in which order. Every kind of entry is stored, read,
//! changed and moved through its statuses by the same code.

pub mod audit;
pub mod backlog;
mod cache;
pub mod conflicts;
mod decay;
pub mod digest;
mod entries;
pub mod graph;
mod id;
pub mod landing;
pub mod layout;
pub mod milestone;
mod moves;
pub mod premortem;
mod read;
mod recommendation;
mod revise;
mod routing;
pub mod score;
pub mod waves;

pub use entries::*;
pub use id::EntryId;
pub use layout::{LedgerKind, path, raw};
pub use milestone::{Milestone, MilestoneStatus};
pub use moves::{Lifecycle, Transition};
pub use read::Ledger;
pub use recommendation::*;
pub use revise::{Revision, each_text, revise};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::time::VerbatimTime;
pub use crate::storage::store::merge::entry::EntryFields;

/// An entry of any ledger.
pub trait LedgerEntry: Clone + Send + Serialize + DeserializeOwned {
    const KIND: LedgerKind;

    fn id(&self) -> &EntryId;

    fn created(&self) -> &VerbatimTime;

    /// Returns the text that represents the entry in a list.
    fn title(&self) -> &str;

    /// Returns the entry's `updatedAt`, if its kind has one.
    fn updated(&mut self) -> Option<&mut VerbatimTime> {
        None
    }
}

/// Declares a stored struct that preserves the fields which this version does not know.
macro_rules! stored {
    ($($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $field:ident: $kind:ty),+ $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$each])* pub $field: $kind,)+
            #[serde(flatten)]
            pub unknown: $crate::backlog::ledger::EntryFields,
        }
    )+};
}
use stored;

/// Implements [`LedgerEntry`] from the names of a struct's fields.
macro_rules! entry {
    ($name:ident in $kind:ident, titled $title:ident, created $created:ident $(, updated $updated:ident)?) => {
        impl $crate::backlog::ledger::LedgerEntry for $name {
            const KIND: $crate::backlog::ledger::LedgerKind = $crate::backlog::ledger::LedgerKind::$kind;

            fn id(&self) -> &$crate::backlog::ledger::EntryId {
                &self.id
            }

            fn created(&self) -> &$crate::base::time::VerbatimTime {
                &self.$created
            }

            fn title(&self) -> &str {
                &self.$title
            }

            $(fn updated(&mut self) -> Option<&mut $crate::base::time::VerbatimTime> {
                Some(&mut self.$updated)
            })?
        }
    };
}
use entry;
