//! Multipart uploads, whose parts go up while the next are made, and multipart copies.

use std::collections::VecDeque;
use std::io::{self, Write};

use aws_sdk_s3::types::{CompletedMultipartUpload, CompletedPart};
use fleet_model::limits;
use fleet_store::{Error, Mode, Object, ObjectWriter, Result};
use tokio::task::JoinHandle;

use super::{Bucket, if_none_match, object};
use crate::sdk::{RUNTIME, block_on, failed};

const PART_BYTES: usize = 8 << 20;
const PARTS_IN_FLIGHT: usize = 3;
const COPIES_IN_FLIGHT: usize = 16;

// S3 takes at most 10,000 parts, of at least 5 MiB.
const _: () = assert!(PART_BYTES >= 5 << 20 && limits::OUTPUT_BYTES < 10_000 * PART_BYTES as u64);

/// Dropping it before `complete` aborts it.
struct Multipart {
    bucket: Bucket,
    key: String,
    id: String,
    in_flight: VecDeque<JoinHandle<Result<Option<String>>>>,
    parts: Vec<CompletedPart>,
    is_complete: bool,
}

impl Multipart {
    fn begin(bucket: &Bucket, key: &str) -> Result<Self> {
        let created = block_on(bucket.client.create_multipart_upload().bucket(&bucket.name).key(key).send());
        let id = created
            .map_err(|error| failed(format_args!("writing {key}"), error))?
            .upload_id
            .unwrap_or_default();
        Ok(Self {
            bucket: bucket.clone(),
            key: key.into(),
            id,
            in_flight: VecDeque::new(),
            parts: Vec::new(),
            is_complete: false,
        })
    }

    fn next_number(&self) -> i32 {
        (self.parts.len() + self.in_flight.len() + 1) as i32
    }

    fn wait_until(&mut self, in_flight: usize) -> Result<()> {
        while let Some(task) =
            (self.in_flight.len() > in_flight).then(|| self.in_flight.pop_front()).flatten()
        {
            let etag = block_on(task).map_err(|error| Error::Outage(error.to_string()))??;
            self.parts.push(
                CompletedPart::builder().part_number(self.parts.len() as i32 + 1).set_e_tag(etag).build(),
            );
        }
        Ok(())
    }

    fn upload(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.wait_until(PARTS_IN_FLIGHT - 1)?;
        let (request, key) = (self.bucket.client.upload_part().bucket(&self.bucket.name), self.key.clone());
        let request =
            request.key(&key).upload_id(&self.id).part_number(self.next_number()).body(bytes.into());
        self.in_flight.push_back(RUNTIME.spawn(async move {
            request
                .send()
                .await
                .map(|part| part.e_tag)
                .map_err(|error| failed(format_args!("writing {key}"), error))
        }));
        Ok(())
    }

    fn complete(mut self, mode: Mode, size: u64) -> Result<Object> {
        self.wait_until(0)?;
        let parts =
            CompletedMultipartUpload::builder().set_parts(Some(std::mem::take(&mut self.parts))).build();
        let request = self.bucket.client.complete_multipart_upload().bucket(&self.bucket.name).key(&self.key);
        let done = block_on(
            request.upload_id(&self.id).multipart_upload(parts).set_if_none_match(if_none_match(mode)).send(),
        );
        let done = done.map_err(|error| failed(format_args!("writing {}", self.key), error))?;
        self.is_complete = true;
        Ok(object(&self.key, done.e_tag, done.version_id, Some(size as i64), None))
    }
}

impl Drop for Multipart {
    fn drop(&mut self) {
        if !self.is_complete {
            self.in_flight.iter().for_each(JoinHandle::abort);
            let request =
                self.bucket.client.abort_multipart_upload().bucket(&self.bucket.name).key(&self.key);
            // If this fails too, the bucket's lifecycle rule removes the parts.
            block_on(request.upload_id(&self.id).send()).ok();
        }
    }
}

pub fn copy(bucket: &Bucket, from: &Object, to: &str, mode: Mode) -> Result<()> {
    let mut multipart = Multipart::begin(bucket, to)?;
    for start in (0..from.size).step_by(bucket.copy_part_bytes as usize) {
        multipart.wait_until(COPIES_IN_FLIGHT - 1)?;
        let (range, key) =
            (format!("bytes={start}-{}", (start + bucket.copy_part_bytes).min(from.size) - 1), to.to_owned());
        let request = bucket.client.upload_part_copy().bucket(&bucket.name).key(to).upload_id(&multipart.id);
        let request = request.part_number(multipart.next_number()).copy_source(bucket.copy_source(from));
        let request = request.copy_source_if_match(&from.etag).copy_source_range(range);
        multipart.in_flight.push_back(RUNTIME.spawn(async move {
            let part =
                request.send().await.map_err(|error| failed(format_args!("copying to {key}"), error))?;
            Ok(part.copy_part_result.and_then(|result| result.e_tag))
        }));
    }
    multipart.complete(mode, from.size).map(drop)
}

/// An object that fits in one part is a plain put.
pub struct Writer {
    bucket: Bucket,
    key: String,
    buffer: Vec<u8>,
    size: u64,
    multipart: Option<Multipart>,
}

impl Writer {
    pub fn new(bucket: Bucket, key: &str) -> Self {
        Self { bucket, key: key.into(), buffer: Vec::new(), size: 0, multipart: None }
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.buffer.len() == PART_BYTES {
            let multipart =
                self.multipart.take().map_or_else(|| Multipart::begin(&self.bucket, &self.key), Ok)?;
            self.multipart
                .insert(multipart)
                .upload(std::mem::replace(&mut self.buffer, Vec::with_capacity(PART_BYTES)))?;
        }
        let count = bytes.len().min(PART_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..count]);
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl ObjectWriter for Writer {
    fn commit(self: Box<Self>) -> Result<Object> {
        let Self { bucket, key, buffer, size, multipart } = *self;
        if let Some(mut multipart) = multipart {
            multipart.upload(buffer)?;
            return multipart.complete(Mode::Overwrite, size);
        }
        let put =
            block_on(bucket.client.put_object().bucket(&bucket.name).key(&key).body(buffer.into()).send());
        let put = put.map_err(|error| failed(format_args!("writing {key}"), error))?;
        Ok(object(&key, put.e_tag, put.version_id, Some(size as i64), None))
    }
}
