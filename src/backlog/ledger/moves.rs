//! How an entry goes from one status to another.

use std::fmt::Display;
use std::str::FromStr;

use super::LedgerEntry;
use crate::base::error::{Error, Result};
use crate::base::report::list;

/// An allowed change of a ledger entry's status.
pub struct Transition<S: 'static> {
    /// The subcommand that makes the change, without the ledger's name before it or the id after it.
    pub verb: &'static str,
    pub from: &'static [S],
    pub to: S,
}

/// A ledger entry that has a status, and a table of the transitions that it allows.
pub trait Lifecycle: LedgerEntry {
    type Status: Copy + Ord + Display + FromStr<Err = Error> + 'static;
    const MOVES: &'static [Transition<Self::Status>];

    fn status(&self) -> Self::Status;

    fn set_status(&mut self, status: Self::Status);

    fn make(&mut self, wanted: &Transition<Self::Status>) -> Result<()> {
        if !wanted.from.contains(&self.status()) {
            return Err(self.refusal(wanted.verb));
        }
        self.set_status(wanted.to);
        Ok(())
    }

    /// Builds the error for a transition that is not allowed, with a hint that lists those that are.
    fn refusal(&self, verb: &str) -> Error {
        let (kind, id, status) = (Self::KIND, self.id(), self.status());
        let action = verb.split(' ').next().unwrap_or(verb);
        let open = Self::MOVES.iter().filter(|each| each.from.contains(&status) && each.to != status);
        let allowed = list(open.map(|each| format!("`{} {}`", kind.command(), each.verb)));
        Error::new(format!("cannot {action} {} in status {status}", kind.noun())).hint(
            match allowed.as_str() {
                "" => format!("{id} is {status}, which is final; to take the idea up again, add it anew"),
                _ => format!("{id} allows {allowed}"),
            },
        )
    }
}

/// Implements [`Lifecycle`] for a struct with a `status` field, and makes each transition a constant.
macro_rules! lifecycle {
    ($name:ident, $status:ident { $($constant:ident $verb:literal: $($from:ident)|+ => $to:ident),+ $(,)? }) => {
        impl $name {
            $(pub const $constant: $crate::backlog::ledger::Transition<$status> =
                $crate::backlog::ledger::Transition { verb: $verb, from: &[$($status::$from),+], to: $status::$to };)+
        }

        impl $crate::backlog::ledger::Lifecycle for $name {
            type Status = $status;
            const MOVES: &'static [$crate::backlog::ledger::Transition<$status>] = &[$(Self::$constant),+];

            fn status(&self) -> $status {
                self.status
            }

            fn set_status(&mut self, status: $status) {
                self.status = status;
            }
        }
    };
}
pub(super) use lifecycle;
