//! Date and time patterns such as `dd.MM.yyyy HH:mm[:ss]`, compiled once and then matched against each cell.

mod compile;
mod iso;
mod matcher;
mod token;

pub use compile::Pattern;
pub use iso::{ISO_DATE, ISO_TIME, TWELVE_HOUR_TIME, parse_iso, parse_padded_iso};
pub use matcher::Moment;
