//! The port through which a client with no credentials of its own moves a file straight to or from the bucket.

use jiff::SignedDuration;

use crate::{Object, Result};

pub const UPLOAD_URLS_LAST: SignedDuration = SignedDuration::from_hours(1);

pub struct Part {
    /// Takes a PUT of exactly these bytes.
    pub url: String,
    pub offset: u64,
    pub size: u64,
}

pub trait Transfers: Send + Sync {
    /// Where the URLs lead, if not to the server itself.
    fn origin(&self) -> Result<Option<String>>;

    /// An id, if the file must come as a multipart upload.
    fn begin(&self, key: &str, size: u64) -> Result<Option<String>>;

    fn parts(&self, key: &str, size: u64, multipart_id: Option<&str>) -> Result<Vec<Part>>;

    /// Joins the parts if all have come. The caller looks at the key to see whether they had.
    fn join(&self, key: &str, size: u64, multipart_id: &str) -> Result<()>;

    /// A short-lived URL that saves the object under `name`. None if the server should send it itself.
    fn download_url(&self, object: &Object, name: &str) -> Result<Option<String>>;
}
