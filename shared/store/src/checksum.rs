//! Confirms that bytes still have the SHA-256 that Fleet took of them, at a small part of its cost.

use fleet_model::{Digest, Hasher};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

/// Two hashes that were taken of the same bytes. The quick one finds damage, though not forgery.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checksum {
    pub(crate) sha256: Digest,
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
    Full(Box<Hasher>, Digest),
    Quick(QuickHasher, String),
}

impl HashCheck {
    pub fn new(expected: &Digest, known: Option<&Checksum>) -> Self {
        Self(match known.filter(|known| known.sha256 == *expected) {
            Some(known) => Method::Quick(QuickHasher::default(), known.xxh3.clone()),
            None => Method::Full(Box::default(), expected.clone()),
        })
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            Method::Full(hasher, _) => hasher.update(bytes),
            Method::Quick(hasher, _) => hasher.update(bytes),
        }
    }

    pub fn passes(self) -> bool {
        match self.0 {
            Method::Full(hasher, expected) => hasher.finish() == expected,
            Method::Quick(hasher, expected) => hasher.finish() == expected,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_expected_bytes_pass_whatever_checksum_is_known() {
        let checksum = |bytes: &[u8]| {
            let mut quick = QuickHasher::default();
            quick.update(bytes);
            Some(Checksum { sha256: Digest::of(bytes), xxh3: quick.finish() })
        };
        for known in [None, checksum(b"right"), checksum(b"wrong")] {
            let passes = |bytes: &[u8]| {
                let mut check = HashCheck::new(&Digest::of(b"right"), known.as_ref());
                bytes.chunks(2).for_each(|piece| check.update(piece));
                check.passes()
            };
            assert_eq!((passes(b"right"), passes(b"wrong")), (true, false), "{known:?}");
        }
    }
}
