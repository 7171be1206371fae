//! What a validation is given.

use fleet_formats::{Input, Parallelism, SourceFile};
use fleet_model::Parsing;
use fleet_model::contract::Contract;

/// A file, and all that it is held to.
#[derive(Clone, Copy)]
pub struct Validation<'a> {
    pub input: &'a dyn Input,
    /// The name that the sender gave the file.
    pub file_name: &'a str,
    pub parsing: &'a Parsing,
    pub contract: &'a Contract,
    /// The manifest's `row_count`.
    pub declared_rows: Option<u64>,
    pub parallelism: Parallelism,
}

impl Validation<'_> {
    pub(crate) fn source(&self) -> SourceFile<'_> {
        SourceFile { input: self.input, parsing: self.parsing, contract: Some(self.contract) }
    }
}
