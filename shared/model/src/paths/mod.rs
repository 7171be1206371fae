//! Spells every key in the bucket, so that no other module has to know the bucket's layout.
//!
//! A key begins with a zone, such as `fleet/landing` or `raw`, and goes on with `name=value/` folders. The
//! values are checked ids, so none of them can add a folder or leave its tenant's part of a zone.

mod batch;
mod file_names;
mod inbox;
mod landing;
mod quarantine;
mod schema_key;
mod segments;
mod zones;

pub use batch::Batch;
pub use file_names::{
    ACCEPTED_PREVIEW, DATA_PROFILE, EDITS, ERRORS_WORKBOOK, FAILED_ERROR, FAILED_PAYLOAD, INFERRED_SCHEMA,
    ISSUES, LOAD_RULES, PROPOSAL, PUBLISH_MANIFEST, RAW_CONTRACT, RAW_MANIFEST, RAW_RECORDS, READY_RECORDS,
    REJECTED_ROWS, REPORT, RETRACTION, SAMPLE_PREVIEW, SCHEMA_FINGERPRINT, SCHEMA_REF, SOURCE, SOURCE_EDITS,
    UPLOAD_MANIFEST, VALIDATION_REPORT, original, source_file,
};
pub use inbox::InboxKey;
pub use landing::{Landing, parse_received_at};
pub use quarantine::Quarantine;
pub use schema_key::SchemaKey;
pub use zones::{
    CURATED, INBOX, INBOX_ZONE, LANDING, LANDING_ZONE, RAW, RAW_ZONE, SCHEMAS, SCHEMAS_ZONE, ZONES, receipt,
    template, tenant_of, tenant_zone,
};
