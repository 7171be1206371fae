//! Gives a file the verdict that the stages would give it under a contract, with nothing published or recorded.

mod changed_rows;
mod files;
mod merged_rows;
mod uploads;
mod verdict;

pub use files::{on_content, on_file, on_package};
pub use merged_rows::merged_rows;
pub use uploads::{UploadDryRun, on_parked_uploads, on_recent_uploads};
pub use verdict::DryRun;
