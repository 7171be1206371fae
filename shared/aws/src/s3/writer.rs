//! Writes an object of unknown size: as a plain put if it fits in one part, and otherwise as a multipart
//! upload.

use std::io::{self, Cursor, Write};

use fleet_model::limits;
use fleet_store::{Body, Mode, Object, ObjectInput, ObjectWriter, Result};

use super::bucket::{Bucket, ObjectFields};
use super::multipart::MultipartUpload;
use crate::errors::request_error;
use crate::sdk::block_on;

const PART_BYTES: usize = 8 << 20;

// S3 takes at most 10,000 parts, and each part but the last must have at least 5 MiB.
const _: () = assert!(PART_BYTES >= 5 << 20 && limits::OUTPUT_BYTES < 10_000 * PART_BYTES as u64);

pub struct Writer {
    bucket: Bucket,
    key: String,
    /// The bytes of the part that is being filled.
    buffer: Vec<u8>,
    bytes_written: u64,
    /// The upload begins only when the object outgrows its first part.
    upload: Option<MultipartUpload>,
}

impl Writer {
    pub fn new(bucket: Bucket, key: &str) -> Self {
        Self { bucket, key: key.into(), buffer: Vec::new(), bytes_written: 0, upload: None }
    }

    fn upload_full_buffer(&mut self) -> Result<()> {
        let upload = match self.upload.take() {
            Some(upload) => upload,
            None => MultipartUpload::begin(&self.bucket, &self.key)?,
        };
        let upload = self.upload.insert(upload);

        let part = std::mem::replace(&mut self.buffer, Vec::with_capacity(PART_BYTES));
        upload.upload_part(part)
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == PART_BYTES {
            self.upload_full_buffer()?;
        }

        let count = bytes.len().min(PART_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        self.bytes_written += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl ObjectWriter for Writer {
    fn commit(self: Box<Self>) -> Result<Object> {
        let Self { bucket, key, buffer, bytes_written, upload } = *self;
        if let Some(mut upload) = upload {
            upload.upload_part(buffer)?;
            return upload.complete(Mode::Overwrite, bytes_written);
        }

        let request = bucket.client.put_object().bucket(&bucket.name).key(&key).body(buffer.into());
        let response =
            block_on(request.send()).map_err(|error| request_error(format_args!("writing {key}"), error))?;
        let fields = ObjectFields {
            etag: response.e_tag,
            version_id: response.version_id,
            size: Some(bytes_written as i64),
            modified: None,
        };
        Ok(fields.into_object(&key))
    }

    fn take_back(self: Box<Self>) -> Result<Body> {
        if self.upload.is_none() {
            return Ok(Body::Stream(Box::new(Cursor::new(self.buffer))));
        }
        let bucket = self.bucket.clone();
        let object = self.commit()?;
        Ok(ObjectInput { objects: &bucket, object: &object }.body()?)
    }
}
