//! Finds out which upload a refused manifest was meant to correct.
//!
//! The sender may go on to correct the refused upload. That correction must replace the rows that the refused
//! one was aimed at, so the target is worth knowing even when the manifest cannot be used.

use serde_json::Value;

use crate::UploadId;

const TARGET_FIELD: &str = "correction_of_upload_id";
/// The quotes that a broken manifest may have around a value, those of a word processor included.
const QUOTES: [char; 4] = ['"', '\'', '“', '”'];

/// The upload that the manifest names as its target, whatever else is wrong with it.
pub fn named_target(bytes: &[u8]) -> Option<UploadId> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if let Ok(json) = serde_json::from_str::<Value>(&text)
        && denies_being_correction(&json)
    {
        return None;
    }

    // The text is searched, since the manifest may not be JSON at all.
    let (_, after_field) = text.split_once(TARGET_FIELD)?;
    let (_, after_colon) = after_field.split_once(':')?;
    let after_quote = after_colon.trim_start().strip_prefix(QUOTES)?;
    let id = after_quote.split(QUOTES).next()?;
    id.trim().parse().ok()
}

/// Whether the manifest may have been meant as a correction. Only readable JSON can rule that out.
pub fn may_be_correction(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let Ok(json) = serde_json::from_str::<Value>(&text) else {
        return true;
    };
    if json["correction"].is_null() {
        return false;
    }

    let names_target = !json["correction"][TARGET_FIELD].is_null();
    names_target || !denies_being_correction(&json)
}

fn denies_being_correction(json: &Value) -> bool {
    json["correction"]["is_correction"].as_bool() == Some(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_is_found_in_a_manifest_that_cannot_be_used() {
        let cases = [
            (r#"{"correction": {"is_correction": true, "correction_of_upload_id": "may-1"}}"#, Some("may-1")),
            (r#"{"correction": {"correction_of_upload_id" : "may-1",}, "data_fi"#, Some("may-1")),
            ("{'correction': {'correction_of_upload_id': 'may-1'}}", Some("may-1")),
            (r#"{"correction": {"is_correction": false, "correction_of_upload_id": "may-1"}}"#, None),
            (r#"{"correction": {"correction_of_upload_id": null}, "dataset": "a"}"#, None),
            ("{", None),
        ];
        for (text, expected) in cases {
            let target = named_target(text.as_bytes());
            assert_eq!(target.as_ref().map(UploadId::as_str), expected, "{text}");
        }
    }

    #[test]
    fn only_a_manifest_that_denies_it_plainly_is_no_correction() {
        let cases = [
            (r#"{"dataset": "a"}"#, false),
            (r#"{"correction": {"is_correction": false, "correction_of_upload_id": null}}"#, false),
            (r#"{"correction": {"is_correction": false, "correction_of_upload_id": "may-1"}}"#, true),
            (r#"{"correction": {"is_correction": true, "corrects": "may-1"}}"#, true),
            (r#"{"dataset": "#, true),
        ];
        for (text, expected) in cases {
            assert_eq!(may_be_correction(text.as_bytes()), expected, "{text}");
        }
    }
}
