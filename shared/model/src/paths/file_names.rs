//! Names the files inside a package or a folder, by their paths relative to it.

const MAX_NAME_CHARACTERS: usize = 120;

/// File systems allow 255 bytes in a name, and some must be left for what is added to it.
const MAX_NAME_BYTES: usize = 200;

/// The sender's manifest, in a landing package.
pub const UPLOAD_MANIFEST: &str = "metadata/upload-manifest.json";
/// The folder of the sender's data file and schema file, in a landing package.
pub const SOURCE: &str = "source/";
/// Where the API puts a sender's edits, in a landing package. No data file's path has a folder of its own.
pub const SOURCE_EDITS: &str = "source/edits/edits.json";

/// The copy of the sender's edits, in a ready or a raw package.
pub const EDITS: &str = "original/edits.json";

/// The manifest of a raw package.
pub const RAW_MANIFEST: &str = "manifest.json";
/// The accepted records, in a raw package.
pub const RAW_RECORDS: &str = "data/records.jsonl";
/// The pointer to the batch's schema version, in a raw package.
pub const SCHEMA_REF: &str = "schema-ref.json";
/// The contract by which the records were made, in a raw package.
pub const RAW_CONTRACT: &str = "contract.json";
/// The file that marks a raw package as retracted.
pub const RETRACTION: &str = "retraction.json";
/// The start of the name of an amended load rule, in a raw package. The file is in no subfolder, because the
/// bucket policy lets only the `publish` stage write to those.
pub const LOAD_RULES: &str = "load-rule-";

/// The manifest of a ready package.
pub const PUBLISH_MANIFEST: &str = "publish-manifest.json";
/// The accepted records, in a ready package.
pub const READY_RECORDS: &str = "normalized/records.jsonl";

/// The validation report, in a ready or a raw package.
pub const REPORT: &str = "validation/validation-report.json";

/// The validation report, in a batch's validation folder.
pub const VALIDATION_REPORT: &str = "validation-report.json";
/// Every rejected row with its errors, in a batch's validation folder.
pub const REJECTED_ROWS: &str = "rejected-rows.jsonl";
/// A preview of the accepted rows, in a batch's validation folder.
pub const ACCEPTED_PREVIEW: &str = "accepted-preview.jsonl";
/// The workbook that shows the sender the errors, in a batch's validation folder.
pub const ERRORS_WORKBOOK: &str = "errors.xlsx";

/// The statistics of each column, in an upload's profiling folder.
pub const DATA_PROFILE: &str = "data-profile.json";
/// The proposed contract, in an upload's profiling folder.
pub const PROPOSAL: &str = "proposal.json";
/// The inferred type of each column, in an upload's profiling folder.
pub const INFERRED_SCHEMA: &str = "inferred-schema.json";
/// The file's first rows, in an upload's profiling folder.
pub const SAMPLE_PREVIEW: &str = "sample-preview.json";
/// What the profiler wants an operator to know, in an upload's profiling folder.
pub const ISSUES: &str = "issues.json";
/// The file's structure and its hash, in an upload's profiling folder.
pub const SCHEMA_FINGERPRINT: &str = "schema-fingerprint.json";

/// Why a batch failed, in its folder in `failed/`.
pub const FAILED_ERROR: &str = "error.json";
/// The message that starts a failed batch again, in its folder in `failed/`.
pub const FAILED_PAYLOAD: &str = "original-payload.json";

/// The relative path of a package's copy of the sender's file.
pub fn original(extension: &str) -> String {
    format!("original/original.{extension}")
}

/// Gives a file a path in its landing package that is safe in a key and on any disk. The manifest keeps its real name.
pub fn source_file(file_name: &str) -> String {
    let mut safe_name = String::new();
    for character in file_name.chars().take(MAX_NAME_CHARACTERS) {
        let safe = if character.is_alphanumeric() || "._-".contains(character) { character } else { '_' };
        if safe_name.len() + safe.len_utf8() > MAX_NAME_BYTES {
            break;
        }
        safe_name.push(safe);
    }
    // A package's hidden files are ignored as clutter.
    if safe_name.is_empty() || safe_name.starts_with('.') {
        safe_name.insert_str(0, "file");
    }
    format!("{SOURCE}{safe_name}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_path_is_plain_visible_and_short() {
        let cases = [
            ("orders.csv".to_owned(), "orders.csv".to_owned()),
            ("Q1 report/ny (2).xlsx".into(), "Q1_report_ny__2_.xlsx".into()),
            ("../up".into(), "file.._up".into()),
            (String::new(), "file".into()),
            ("a".repeat(300), "a".repeat(120)),
            ("売".repeat(300), "売".repeat(66)),
        ];
        for (name, expected) in cases {
            assert_eq!(source_file(&name), format!("source/{expected}"));
        }
    }
}
