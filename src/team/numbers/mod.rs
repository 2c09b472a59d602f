//! Phase numbers. A token names its slice by number, so two slices that shared one could prove each
//! other's criteria.

mod claim;
mod collision;
mod holder;
mod moving;
mod place;
mod rename;
mod reserve;
mod survey;
mod tokens;

pub use claim::{Wanted, claim, drafted_at, own_claims, release, renew};
pub use collision::{Collision, Merging, collision, collisions};
pub use moving::Move;
pub use reserve::reserve;
pub use tokens::Owner;
