//! Prepares the text between the values of a line in `records.jsonl`.

use fleet_formats::Label;
use fleet_formats::json::write_string;
use fleet_model::limits;

/// A record may nest deeper than its file did, because a repeated XML element becomes an array as well as an
/// object.
pub const MAX_RECORD_NESTING: usize = 3 * limits::NESTING;

/// The text that precedes each value of a record: `{"name":` for the first, and `,"name":` for the others.
pub fn record_labels<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Label> {
    let mut labels = Vec::new();
    for name in names {
        let opening = if labels.is_empty() { b'{' } else { b',' };
        let mut bytes = vec![opening];
        write_string(name, &mut bytes);
        bytes.push(b':');

        let mut label = Label::default();
        label.set(&bytes);
        labels.push(label);
    }
    labels
}
