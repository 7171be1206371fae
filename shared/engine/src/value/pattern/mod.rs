//! Date and time patterns such as `dd.MM.yyyy HH:mm[:ss]`, compiled once and then matched against each cell.

mod compile;
mod counted;
mod iso;
mod matcher;
mod token;
mod zone_names;

pub use compile::Pattern;
pub use counted::CountedFormat;
pub use iso::{ISO_DATE, ISO_TIME, TWELVE_HOUR_TIME, parse_iso, parse_padded_iso};
pub use matcher::Moment;
