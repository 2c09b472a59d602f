//! File names as text. A name that is not UTF-8 is written with escapes, as in `caf\xE8.txt`, so that two
//! names never become one and each can be turned back.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use bstr::{ByteSlice, ByteVec};

const ESCAPE: &str = r"\x";

/// Converts a name, or a path with `/` between its segments, to text.
pub fn to_text(path: &[u8]) -> String {
    let plain = |bytes| str::from_utf8(bytes).ok().filter(|text| !text.contains(ESCAPE)).map(str::to_owned);
    plain(path).unwrap_or_else(|| {
        let segments =
            path.split_str("/").map(|name| plain(name).unwrap_or_else(|| name.escape_bytes().to_string()));
        segments.collect::<Vec<_>>().join("/")
    })
}

/// Reverses [`to_text`].
pub fn to_bytes(text: &str) -> Cow<'_, [u8]> {
    if !text.contains(ESCAPE) {
        return text.as_bytes().into();
    }
    let segments = text
        .split('/')
        .map(|name| if name.contains(ESCAPE) { Vec::unescape_bytes(name) } else { name.into() });
    bstr::join("/", segments).into()
}

/// Converts a path as git stores it to one of the operating system's.
pub fn to_path(bytes: &[u8]) -> PathBuf {
    bytes.to_path_lossy().into_owned()
}

/// Returns the place on disk of a path below `root` that is given as text.
pub fn below(root: &Path, text: &str) -> PathBuf {
    root.join(to_path(&to_bytes(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_has_a_text_of_its_own() {
        let names: [&[u8]; 5] =
            [b"a b/caf\xe8.txt", b"a b/caf\xe9.txt", br"a b/caf\xE8.txt", "é\\n".as_bytes(), b"\xff \\"];
        for name in names {
            assert_eq!(to_bytes(&to_text(name)), name);
        }
        assert_eq!([to_text(names[0]), to_text(names[3])], [r"a b/caf\xE8.txt", "é\\n"]);
    }
}
