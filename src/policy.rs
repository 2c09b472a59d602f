//! The named choices that the config, plans, flags and records share.

/// Declares an enum with one spelling for each value, used in JSON, flags, plans and messages.
/// Text is read without regard to case, and `-`, `_` and a space are alike.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, schemars::JsonSchema)]
        pub enum $name {
            $($(#[$each])* #[schemars(rename = $text)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::policy::pick(text, Self::ALL, Self::as_str)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        $crate::ids::serde_as_text!($name);
    };
}
pub(crate) use choice;

use crate::error::{Error, Result};

pub fn pick<T: Copy>(text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let fold = |c: u8| if matches!(c, b'_' | b' ') { b'-' } else { c.to_ascii_lowercase() };
    let same = |value: &T| name(*value).bytes().map(fold).eq(text.trim().bytes().map(fold));
    all.iter().copied().find(same).ok_or_else(|| {
        let names: Vec<_> = all.iter().copied().map(name).collect();
        Error::new(format!("`{text}` is not one of {}", names.join(", ")))
    })
}

/// The candidate that `typed` most likely meant, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored =
        candidates.into_iter().map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name));
    scored.min().filter(|(distance, name)| *distance <= (name.len() / 4).clamp(1, 3)).map(|(_, name)| name)
}

choice! {
    /// How many gates a project wants.
    Profile { Strict = "strict", Standard = "standard", Auto = "auto" }
}

choice! {
    /// How large a slice is. With the profile, it selects the gates.
    Tier { QuickFix = "quick-fix", Standard = "standard", Complex = "complex" }
}

choice! {
    BoundaryMode { Warn = "warn", Block = "block" }
}

choice! {
    RedundancyMode { Off = "off", Warn = "warn", Block = "block" }
}

choice! {
    /// How demanding a task is.
    TaskClass { Mechanical = "mechanical", Standard = "standard", Complex = "complex" }
}

choice! {
    CoverageMode { Mention = "mention", Assertion = "assertion" }
}

choice! {
    CoverageScheme { Bare = "bare", PhaseQualified = "phase-qualified" }
}
