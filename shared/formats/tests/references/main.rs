//! Holds each of Fleet's own readers to a reference crate, on generated files.

mod csv_files;
mod json_files;
mod json_text;
mod support;
mod workbooks;
