//! Makes an ordinary package in landing of each file that a sender drops in the inbox.
//!
//! The trigger `notice`s a file, and starts an execution whose key is the file's. Its first stage runs `take_in`,
//! which makes the package and starts that package's own execution.
//!
//! Invariants:
//! - Fleet never changes or removes a file in the inbox, so a tool that syncs a folder finds it as it left it.
//! - A key's record names the package of its latest contents before any of that package is written. The same
//!   contents again give the same package, and other contents give a new one.
//! - A package gets one state of the file whole, or nothing, and its manifest has the hash of that state.
//! - A file is noted as pending from before its execution starts until it has a package or is gone.

mod destination;
mod notice;
mod take_in;

use fleet_model::paths;

pub use notice::{notice, start};
pub(crate) use take_in::take_in;

pub(crate) fn has_key(key: &str) -> bool {
    key.starts_with(paths::INBOX)
}
