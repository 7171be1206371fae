//! Turns a manifest's bytes into JSON.

use serde_json::Value;

use crate::limits;

/// Reads a manifest as one JSON object, in whichever Unicode form it was saved. The error is a message for the
/// sender.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    if bytes.len() as u64 > limits::MANIFEST_BYTES {
        let limit = limits::describe(limits::MANIFEST_BYTES);
        return Err(format!("The manifest is over the limit of {limit}."));
    }

    // PowerShell and Notepad write a byte order mark, and often UTF-16. `decode` obeys such a mark.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err("The manifest is not valid UTF-8. Save it as UTF-8.".into());
    }

    match serde_json::from_str::<Value>(&text) {
        Ok(json) if json.is_object() => Ok(json),
        Ok(_) => Err("The manifest must be one JSON object.".into()),
        Err(error) => Err(format!("The manifest is not valid JSON: {error}.")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_manifest_is_one_json_object_in_any_unicode_form() {
        let cases: [(&[u8], bool); 6] = [
            (b"{}", true),
            (b"\xEF\xBB\xBF{}", true),
            (b"\xFF\xFE{\0}\0", true),
            (b"{\"a\": \"\xE5\"}", false),
            (b"[]", false),
            (b"{", false),
        ];
        for (bytes, is_accepted) in cases {
            assert_eq!(parse(bytes).is_ok(), is_accepted, "{bytes:?}");
        }
    }
}
