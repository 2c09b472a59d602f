//! Digests of text.

use sha2::{Digest, Sha256};

pub fn sha256(text: &(impl AsRef<[u8]> + ?Sized)) -> String {
    Sha256::digest(text.as_ref()).iter().map(|byte| format!("{byte:02x}")).collect()
}
