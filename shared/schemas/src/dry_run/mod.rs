//! Gives a file the verdict that the stages would give it under a contract, with nothing published or recorded.

mod changed_rows;
mod combined_rows;
mod files;
mod uploads;
mod verdict;

pub use combined_rows::forecast_table;
pub use files::{on_content, on_file, on_package, settle};
pub use uploads::{UploadDryRun, on_parked_uploads, on_recent_uploads};
pub use verdict::DryRun;
