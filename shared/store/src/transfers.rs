//! The port through which a client with no credentials of its own moves a file straight to or from the bucket.

use jiff::SignedDuration;

use crate::{Object, Result};

/// How long the URL of a [`Part`] stays valid.
pub const UPLOAD_URL_LIFETIME: SignedDuration = SignedDuration::from_hours(1);

/// A range of a file's bytes, and where the client sends them.
pub struct Part {
    /// The URL that accepts a PUT of exactly these bytes.
    pub url: String,
    pub offset: u64,
    pub size: u64,
}

pub trait Transfers: Send + Sync {
    /// Returns the origin of the URLs that this port gives out, or `None` if they lead to the server itself.
    fn origin(&self) -> Result<Option<String>>;

    /// Begins the upload of a file. Returns the id of a multipart upload, if the file must come as one.
    fn begin(&self, key: &str, size: u64) -> Result<Option<String>>;

    /// Divides the file into parts, each with its URL. `multipart_id` is what `begin` returned.
    fn parts(&self, key: &str, size: u64, multipart_id: Option<&str>) -> Result<Vec<Part>>;

    /// Joins the parts into the object if all of them have arrived. A missing part is no error, so the caller
    /// must look whether the object now exists.
    fn join(&self, key: &str, size: u64, multipart_id: &str) -> Result<()>;

    /// Returns a short-lived URL from which a browser saves the object as `name`, or `None` if the server should
    /// send the object itself.
    fn download_url(&self, object: &Object, name: &str) -> Result<Option<String>>;
}
