//! Says how customers' names are compared, shown in messages, and turned into names that a warehouse accepts.

mod comparison;
mod files;
mod message_text;
mod warehouse;

pub use comparison::comparable;
pub use files::{FilePattern, file_name_of, is_clutter, plain_extension};
pub use message_text::{grouped, listed, printable, quoted, shortened, without_settings};
pub use warehouse::{folded, is_plain_name};
