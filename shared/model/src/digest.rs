//! Computes SHA-256 hashes, and spells them as manifests do.

use std::{fmt, io};

use ring::digest::{Context, SHA256};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::quoted;

const HEX_DIGITS: usize = 64;
const READ_BUFFER_BYTES: usize = 128 << 10;

/// A SHA-256 hash as 64 hexadecimal digits.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Digest(String);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = Hasher::default();
        hasher.update(bytes);
        hasher.finish()
    }

    /// The hash of a list. Each part is preceded by its length, so that no two lists give the same bytes.
    pub fn of_parts<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = Hasher::default();
        for part in parts {
            let bytes: &[u8] = part.as_ref();
            let length = bytes.len() as u64;
            hasher.update(&length.to_be_bytes());
            hasher.update(bytes);
        }
        hasher.finish()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first `digits` of the 64 digits.
    pub fn prefix(&self, digits: usize) -> &str {
        &self.0[..digits]
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() == HEX_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(Self(text.to_ascii_lowercase()));
        }
        Err(format!("{} is not a SHA-256 hash (expected 64 hexadecimal digits)", quoted(&text)))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Computes a hash piece by piece. It uses `ring`, because `ring` has vector code for the many servers that
/// lack SHA instructions.
pub struct Hasher(Context);

impl Default for Hasher {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Digest {
        Digest(hex::encode(self.0.finish()))
    }

    /// Reads `reader` to its end, and returns the hash and the number of its bytes.
    pub fn read(mut reader: impl io::Read) -> io::Result<(Digest, u64)> {
        let mut hasher = Self::default();
        let mut size = 0;
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        loop {
            let count = reader.read(&mut buffer)?;
            if count == 0 {
                return Ok((hasher.finish(), size));
            }
            hasher.update(&buffer[..count]);
            size += count as u64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH_OF_ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn a_hash_is_read_in_either_case_and_kept_in_lower_case() {
        assert_eq!(Digest::of(b"abc").as_str(), HASH_OF_ABC);
        assert_eq!(Digest::try_from(HASH_OF_ABC.to_uppercase()), Ok(Digest::of(b"abc")));
        assert!(Digest::try_from(HASH_OF_ABC[1..].to_owned()).is_err());
    }

    #[test]
    fn lists_that_are_cut_differently_have_different_hashes() {
        assert_ne!(Digest::of_parts(["ab", "c"]), Digest::of_parts(["a", "bc"]));
    }
}
