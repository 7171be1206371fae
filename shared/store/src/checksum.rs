//! Confirms that bytes still have the SHA-256 that Fleet took of them, at a small part of that hash's cost.

use fleet_model::{Digest, Hasher};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

/// Two hashes that were taken of the same bytes, so that a later check of the quick one can stand in for the
/// SHA-256. The quick hash finds damage, but not forgery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checksum {
    pub(crate) sha256: Digest,
    /// The quick hash: XXH3 of 128 bits, in hexadecimal.
    pub(crate) xxh3: String,
}

#[derive(Default)]
pub(crate) struct QuickHasher(Box<Xxh3Default>);

impl QuickHasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> String {
        format!("{:032x}", self.0.digest128())
    }
}

/// Finds out whether the bytes that it is given have a certain SHA-256.
pub struct HashCheck(Method);

enum Method {
    Sha256 { hasher: Box<Hasher>, expected: Digest },
    Quick { hasher: QuickHasher, expected: String },
}

impl HashCheck {
    /// The check uses the quick hash if `known` was taken of bytes with the `expected` SHA-256. Otherwise it
    /// takes the SHA-256 itself.
    pub fn new(expected: &Digest, known: Option<&Checksum>) -> Self {
        if let Some(known) = known
            && known.sha256 == *expected
        {
            return Self(Method::Quick { hasher: QuickHasher::default(), expected: known.xxh3.clone() });
        }
        Self(Method::Sha256 { hasher: Box::default(), expected: expected.clone() })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            Method::Sha256 { hasher, .. } => hasher.update(bytes),
            Method::Quick { hasher, .. } => hasher.update(bytes),
        }
    }

    /// Whether all the bytes given to `update` are the expected ones.
    pub fn passes(self) -> bool {
        match self.0 {
            Method::Sha256 { hasher, expected } => hasher.finish() == expected,
            Method::Quick { hasher, expected } => hasher.finish() == expected,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checksum_of(bytes: &[u8]) -> Checksum {
        let mut hasher = QuickHasher::default();
        hasher.update(bytes);
        Checksum { sha256: Digest::of(bytes), xxh3: hasher.finish() }
    }

    fn passes(bytes: &[u8], expected: &Digest, known: Option<&Checksum>) -> bool {
        let mut check = HashCheck::new(expected, known);
        for chunk in bytes.chunks(2) {
            check.update(chunk);
        }
        check.passes()
    }

    #[test]
    fn only_the_expected_bytes_pass_whatever_checksum_is_known() {
        let expected = Digest::of(b"right");
        for known in [None, Some(checksum_of(b"right")), Some(checksum_of(b"wrong"))] {
            assert!(passes(b"right", &expected, known.as_ref()), "{known:?}");
            assert!(!passes(b"wrong", &expected, known.as_ref()), "{known:?}");
        }
    }
}
