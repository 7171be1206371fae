//! Makes the records of uploads again from the bucket, for a registry that has lost them.
//!
//! Invariants:
//! - What was decided stays decided. A batch in raw is not judged again, and a refusal in quarantine is not lifted,
//!   since its sender may have sent the file again under another id.
//! - A hold leaves no trace in the bucket, and quarantine may expire. So an upload that may have had a verdict is not
//!   loaded until an operator releases it.
//! - Each upload is taken back by one transaction, and only if the registry lacks it. So all can be run again.

mod inbox_file;
mod published;
mod unpublished;

pub use inbox_file::take_inbox_files;
pub use published::{LostBatch, take_published};
pub use unpublished::{Found, take_unpublished};
