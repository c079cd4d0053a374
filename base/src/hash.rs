//! Hashes as text, for checksums and for the names of stored results.

use serde_json::Value;
use sha2::{Digest, Sha256};

/// Spells bytes in lower-case hexadecimal.
pub fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Gives the first 8 bytes of a hash, in hexadecimal.
pub fn short_hash(hasher: Sha256) -> String {
    hexadecimal(&hasher.finalize()[..8])
}

/// Gives a short name that stands for these settings.
pub fn hash_of(settings: &Value) -> String {
    short_hash(Sha256::new_with_prefix(settings.to_string()))
}
