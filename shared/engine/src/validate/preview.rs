//! Makes the preview of the accepted records from their first lines.

use fleet_formats::json::scan::Scanner;
use fleet_formats::json::write_string;
use fleet_formats::{Error, Label, Result};
use fleet_model::contract::Contract;

use crate::MASK;
use crate::record_labels::{MAX_RECORD_NESTING, record_labels};

const MAX_PREVIEW_ROWS: usize = 20;
/// No further record is added to a preview of this size.
const FULL_PREVIEW_BYTES: usize = 1 << 20;

/// More lines are kept than a preview has, since some may prove to be repeats.
const MAX_KEPT_LINES: usize = 1000;

/// The first lines of a file.
#[derive(Default)]
pub struct FirstLines {
    bytes: Vec<u8>,
    count: usize,
}

impl FirstLines {
    /// Takes whole lines, as far as it has room for them.
    pub fn add(&mut self, mut lines: &[u8]) {
        while self.count < MAX_KEPT_LINES
            && self.bytes.len() < FULL_PREVIEW_BYTES
            && let Some(line_break) = memchr::memchr(b'\n', lines)
        {
            let (line, rest) = lines.split_at(line_break + 1);
            self.bytes.extend_from_slice(line);
            self.count += 1;
            lines = rest;
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// Returns the first few records, with the values of their sensitive columns masked.
pub fn masked(records: &FirstLines, contract: &Contract) -> Result<Vec<u8>> {
    let labels = record_labels(contract.fields().iter().map(|field| field.name.as_str()));
    let mut preview = Vec::new();
    for line in String::from_utf8_lossy(&records.bytes).lines().take(MAX_PREVIEW_ROWS) {
        if write_masked(line, contract, &labels, &mut preview).is_none() {
            return Err(Error::Fault("a record does not have the columns of its contract".into()));
        }
    }
    Ok(preview)
}

fn write_masked(record: &str, contract: &Contract, labels: &[Label], out: &mut Vec<u8>) -> Option<()> {
    let is_complete = true;
    let mut scanner = Scanner::new(record, is_complete);
    let mut columns = contract.published();
    for label in labels {
        let is_sensitive = columns.next().is_some_and(|column| column.sensitive);
        if !scanner.take_label(label) {
            return None;
        }
        let json = scanner.value(MAX_RECORD_NESTING).ok()?;
        label.write(out);
        if is_sensitive && json != "null" {
            write_string(MASK, out);
        } else {
            out.extend_from_slice(json.as_bytes());
        }
    }
    out.extend_from_slice(b"}\n");
    Some(())
}
