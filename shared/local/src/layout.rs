//! Names the files and folders in a home.

pub const REGISTRY_FILE: &str = "registry.sqlite";
pub const BUCKET_FOLDER: &str = "bucket";
pub const WAREHOUSE_FOLDER: &str = "warehouse";
pub const SCRATCH_FOLDER: &str = "tmp";
pub const EVENTS_FILE: &str = "events.jsonl";
pub const MAIL_FILE: &str = "mail.jsonl";
/// This is in a home from the start of a restore until its end.
pub const RESTORING_FILE: &str = "restoring";
/// This is in a backup that is whole, and in no home.
pub const BACKUP_FILE: &str = "backup.json";
