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
pub use id::Id;
pub use layout::{Kind, path, raw};
pub use milestone::{Milestone, MilestoneStatus};
pub use moves::{Lifecycle, Move};
pub use read::Ledger;
pub use recommendation::*;
pub use revise::{Revision, each_text, revise};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::time::Written;
pub use crate::storage::store::merge::entry::Fields;

pub trait Entry: Clone + Send + Serialize + DeserializeOwned {
    const KIND: Kind;

    fn id(&self) -> &Id;

    fn created(&self) -> &Written;

    /// What stands for it in a list.
    fn title(&self) -> &str;

    /// Its `updatedAt`, if its kind has one.
    fn updated(&mut self) -> Option<&mut Written> {
        None
    }
}

/// Declares a stored shape. Fields that this version does not know survive.
macro_rules! stored {
    ($($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $field:ident: $kind:ty),+ $(,)? })+) => {$(
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$each])* pub $field: $kind,)+
            #[serde(flatten)]
            pub unknown: $crate::backlog::ledger::Fields,
        }
    )+};
}
use stored;

/// Implements [`Entry`] from the names of a shape's fields.
macro_rules! entry {
    ($name:ident in $kind:ident, titled $title:ident, created $created:ident $(, updated $updated:ident)?) => {
        impl $crate::backlog::ledger::Entry for $name {
            const KIND: $crate::backlog::ledger::Kind = $crate::backlog::ledger::Kind::$kind;

            fn id(&self) -> &$crate::backlog::ledger::Id {
                &self.id
            }

            fn created(&self) -> &$crate::base::time::Written {
                &self.$created
            }

            fn title(&self) -> &str {
                &self.$title
            }

            $(fn updated(&mut self) -> Option<&mut $crate::base::time::Written> {
                Some(&mut self.$updated)
            })?
        }
    };
}
use entry;
