//! Compares the records of two files by their values. Equal records need not have equal text: a spreadsheet drops a
//! decimal's zeros when it saves a file again, and another version may order the columns otherwise, or add an empty one.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use fleet_model::{Digest, Hasher};
use serde_json::value::RawValue;

const RECORDS_IN_FINGERPRINT: usize = 10;

/// A hash that is equal for two files with the same records, and seldom for others. It needs only their number and
/// the first of them.
pub(crate) fn fingerprint(count: u64, first_records: &[u8]) -> Digest {
    let mut hasher = Hasher::default();
    hasher.update(&count.to_le_bytes());
    for record in first_records.split_inclusive(|&byte| byte == b'\n').take(RECORDS_IN_FINGERPRINT) {
        hasher.update(&canonical(record));
    }
    hasher.finish()
}

/// Takes that hash of a file that has `count` records.
pub fn fingerprint_of_file(count: u64, mut records: impl BufRead) -> io::Result<Digest> {
    let mut first_records = Vec::new();
    for _ in 0..RECORDS_IN_FINGERPRINT {
        records.read_until(b'\n', &mut first_records)?;
    }
    Ok(fingerprint(count, &first_records))
}

/// Reads both files of records as far as their first difference.
pub fn are_equal(mut one: impl BufRead, mut other: impl BufRead) -> io::Result<bool> {
    let mut own_line = Vec::new();
    let mut other_line = Vec::new();
    loop {
        own_line.clear();
        other_line.clear();
        if one.read_until(b'\n', &mut own_line)? + other.read_until(b'\n', &mut other_line)? == 0 {
            return Ok(true);
        }
        if own_line != other_line && canonical(&own_line) != canonical(&other_line) {
            return Ok(false);
        }
    }
}

/// Spells a record with its fields in order of name, and without those that are null.
fn canonical(record: &[u8]) -> Vec<u8> {
    let plain = without_trailing_zeros(record);
    let Ok(mut fields) = serde_json::from_slice::<BTreeMap<&str, &RawValue>>(&plain) else { return plain };
    fields.retain(|_, value| value.get() != "null");
    serde_json::to_vec(&fields).unwrap_or_default()
}

/// Spells each number of a JSON record without the zeros at the end of its fraction.
fn without_trailing_zeros(record: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(record.len());
    let mut is_in_text = false;
    let mut is_escaped = false;
    let mut is_in_fraction = false;
    for &byte in record {
        if is_in_fraction && !byte.is_ascii_digit() {
            while plain.pop_if(|last| *last == b'0').is_some() {}
            plain.pop_if(|last| *last == b'.');
            is_in_fraction = false;
        }
        plain.push(byte);
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_text = !is_in_text,
            b'.' => is_in_fraction = !is_in_text,
            _ => {}
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trailing_zeros_empty_fields_and_the_order_of_fields_make_no_difference() {
        let cases = [
            (r#"{"a":310.40,"b":10.00}"#, r#"{"a":310.4,"b":10}"#, true),
            (r#"{"a":"\"","b":1.50}"#, r#"{"a":"\"","b":1.5}"#, true),
            (r#"{"a":1,"b":2}"#, r#"{"b":2,"c":null,"a":1}"#, true),
            (r#"{"a":1,"b":2}"#, r#"{"b":1,"a":2}"#, false),
            (r#"{"a":100}"#, r#"{"a":1}"#, false),
            (r#"{"a":1.05}"#, r#"{"a":1.5}"#, false),
            (r#"{"a":1.5e10}"#, r#"{"a":1.5e1}"#, false),
            (r#"{"a":"1.50"}"#, r#"{"a":"1.5"}"#, false),
            (r#"{"a":"\" 1.50 "}"#, r#"{"a":"\" 1.5 "}"#, false),
            ("{}\n{}", "{}", false),
        ];
        for (one, other, expected) in cases {
            let one = format!("{one}\n");
            let other = format!("{other}\n");
            assert_eq!(are_equal(one.as_bytes(), other.as_bytes()).unwrap(), expected, "{one}");
            assert_eq!(fingerprint(1, one.as_bytes()) == fingerprint(1, other.as_bytes()), expected, "{one}");
        }
    }
}
