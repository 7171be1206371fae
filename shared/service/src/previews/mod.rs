//! Shows a customer how a file that has been transferred would be read, before it counts, and takes their confirmation.
//!
//! A request only records a job, since reading a file can outlast it. The table's stream, or the embedded server, then
//! runs the job.
//!
//! Invariants:
//! - A preview writes no manifest, so no stage sees the file and nothing is loaded.
//! - Only the latest preview can be confirmed. The upload then has the bytes, the reading and the edits that it showed.

mod cautions;
mod confirmation;
mod earlier_uploads;
pub mod jobs;
mod look;
mod report;
mod requests;

pub use confirmation::{Confirmation, confirm};
pub use report::{Fit, Look, Preview, PreviewState};
pub(crate) use requests::{describe, enqueue};
pub use requests::{latest, request};
