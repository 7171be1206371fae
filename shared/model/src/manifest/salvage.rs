//! Finds what a refused manifest meant to correct, so that a correction of it ends the right rows.

use serde_json::Value;

use crate::UploadId;

const FIELD: &str = "correction_of_upload_id";

/// The upload that the manifest names as its target, whatever else is wrong with it.
pub fn named_target(bytes: &[u8]) -> Option<UploadId> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if serde_json::from_str::<Value>(&text).is_ok_and(|json| json["correction"]["is_correction"] == false) {
        return None;
    }
    // The text is searched, since the manifest may not be JSON at all.
    let (_, after_field) = text.split_once(FIELD)?;
    let (_, value) = after_field.split_once(':')?;
    let is_quote = |c: char| "\"'“”".contains(c);
    let id = value.trim_start().strip_prefix(is_quote)?.split(is_quote).next()?;
    id.trim().parse().ok()
}

/// Whether the manifest leaves it open that it was meant as a correction.
pub fn may_be_correction(bytes: &[u8]) -> bool {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let Ok(json) = serde_json::from_str::<Value>(&text) else { return true };
    let correction = &json["correction"];
    !correction.is_null() && (correction["is_correction"] != false || !correction[FIELD].is_null())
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
        for (text, target) in cases {
            assert_eq!(named_target(text.as_bytes()).as_ref().map(UploadId::as_str), target, "{text}");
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
        for (text, is_open) in cases {
            assert_eq!(may_be_correction(text.as_bytes()), is_open, "{text}");
        }
    }
}
