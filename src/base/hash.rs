//! Digests of text.

use sha2::{Digest, Sha256};

/// Returns the SHA-256 digest in lower-case hexadecimal.
pub fn sha256(text: &(impl AsRef<[u8]> + ?Sized)) -> String {
    fn hex_digest(bytes: &[u8]) -> String {
        Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
    }
    hex_digest(text.as_ref())
}
