//! Makes ids and secrets that nobody can guess.

/// Gives `byte_count` random bytes, of at most 32, as hexadecimal digits.
pub fn hex(byte_count: usize) -> String {
    ::hex::encode(&fleet_outbound::random_bytes()[..byte_count])
}
