//! The source of randomness for secrets and tokens.

/// Returns bytes that nobody can guess, from the operating system.
pub fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
