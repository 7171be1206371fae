//! Copies a home to a folder while it is in use, and brings such a copy back.
//!
//! A backup has the home's own layout. Beside that, it has a list of its files with their hashes, and a description.
//!
//! # Invariants
//!
//! - The databases are copied as they stand at one moment when no execution is between two of its writes. People may
//!   still write then, but always to the bucket before the registry, and the bucket is copied after the registry.
//! - The description is written last, when all else has reached the disk. A folder without one is no backup.
//! - A home is marked while it is being restored, and cannot be opened until that has ended.

mod databases;
mod files;
mod inbox;
mod listing;
mod restore;
mod take;

pub use listing::Backup;
pub use restore::{Restored, restore};
pub use take::back_up;
