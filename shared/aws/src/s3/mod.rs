//! S3 as the bucket.

mod download;
mod erase;
mod multipart;
mod presigned;

use aws_sdk_s3::Client;
use aws_sdk_s3::config::{RequestChecksumCalculation, ResponseChecksumValidation};
use aws_sdk_s3::primitives::DateTime;
use fleet_store::{Body, Copied, Mode, Object, ObjectWriter, Objects, Page, Result};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::sdk::{CONFIG, block_on, failed, status};

const IN_KEY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone)]
pub struct Bucket {
    client: Client,
    name: String,
    /// A larger object is copied in parts of this size, side by side. One request takes at most 5 GB.
    pub copy_part_bytes: u64,
}

fn object(
    key: &str,
    etag: Option<String>,
    version: Option<String>,
    size: Option<i64>,
    modified: Option<DateTime>,
) -> Object {
    Object {
        key: key.into(),
        etag: etag.unwrap_or_default(),
        // Without versioning, "null" names whatever was written last.
        version: version.filter(|version| version != "null"),
        size: size.unwrap_or_default() as u64,
        modified: modified
            .map_or_else(Timestamp::now, |time| Timestamp::from_second(time.secs()).unwrap_or_default()),
    }
}

fn if_none_match(mode: Mode) -> Option<String> {
    (mode == Mode::CreateOnly).then(|| "*".into())
}

impl Bucket {
    pub fn new(name: &str) -> Self {
        // Fleet hashes whole files itself, and each request's signature covers its body.
        let config = aws_sdk_s3::config::Builder::from(&*CONFIG)
            .force_path_style(CONFIG.endpoint_url().is_some())
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
        Self { client: Client::from_conf(config.build()), name: name.into(), copy_part_bytes: 512 << 20 }
    }

    fn head_version(&self, key: &str, version: Option<String>) -> Result<Option<Object>> {
        match block_on(self.client.head_object().bucket(&self.name).key(key).set_version_id(version).send()) {
            Ok(head) => {
                Ok(Some(object(key, head.e_tag, head.version_id, head.content_length, head.last_modified)))
            }
            Err(error) if status(&error) == Some(404) => Ok(None),
            Err(error) => Err(failed(format_args!("looking at {key}"), error)),
        }
    }

    fn copy_source(&self, from: &Object) -> String {
        let version =
            from.version.iter().map(|version| format!("?versionId={}", utf8_percent_encode(version, IN_KEY)));
        format!("{}/{}{}", self.name, utf8_percent_encode(&from.key, IN_KEY), version.collect::<String>())
    }
}

impl Objects for Bucket {
    fn url(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.name)
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        self.head_version(key, None)
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        Ok(self.head_version(&object.key, object.version.clone())?.is_some_and(|now| now.etag == object.etag))
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        let download = download::Download::start(self.client.get_object().bucket(&self.name), object)?;
        Ok(download.map(|download| Body::Stream(Box::new(download))))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        let request = self.client.put_object().bucket(&self.name).key(key).body(bytes.to_vec().into());
        match block_on(request.set_if_none_match(if_none_match(mode)).send()) {
            Ok(_) => Ok(true),
            Err(error) if status(&error) == Some(412) => Ok(false),
            Err(error) => Err(failed(format_args!("writing {key}"), error)),
        }
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        Ok(Box::new(multipart::Writer::new(self.clone(), key)))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        let exists = || Ok::<_, fleet_store::Error>(mode == Mode::CreateOnly && self.head(to)?.is_some());
        // Asked first, so that a repeat does not copy gigabytes only to be told so.
        if exists()? {
            return Ok(Copied::TargetExists);
        }
        let copied = if from.size > self.copy_part_bytes {
            multipart::copy(self, from, to, mode)
        } else {
            let request =
                self.client.copy_object().bucket(&self.name).key(to).copy_source(self.copy_source(from));
            // The sender's tags, metadata and content type stay behind.
            let request = request.metadata_directive("REPLACE".into()).tagging_directive("REPLACE".into());
            let request = request.copy_source_if_match(&from.etag).set_if_none_match(if_none_match(mode));
            block_on(request.send()).map(drop).map_err(|error| failed(format_args!("copying to {to}"), error))
        };
        match copied {
            Ok(()) => Ok(Copied::Done),
            Err(_) if exists()? => Ok(Copied::TargetExists),
            Err(_) if !self.holds(from)? => Ok(Copied::SourceGone),
            Err(error) => Err(error),
        }
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        let request = self
            .client
            .list_objects_v2()
            .bucket(&self.name)
            .prefix(prefix)
            .set_start_after(after.map(str::to_owned));
        let mut token = None;
        // Among many deleted keys a page may be empty, and then gives no key to go on from.
        loop {
            let page = block_on(request.clone().set_continuation_token(token).send());
            let page = page.map_err(|error| failed(format_args!("listing {prefix}"), error))?;
            let listed = page.contents.into_iter().flatten();
            let items: Vec<Object> = listed
                .filter_map(|o| Some(object(&o.key?, o.e_tag, None, o.size, o.last_modified)))
                .collect();
            token = page.next_continuation_token;
            if token.is_none() || !items.is_empty() {
                return Ok(Page { next: token.and(items.last()).map(|last| last.key.clone()), items });
            }
        }
    }

    fn delete(&self, key: &str) -> Result<()> {
        let deleted = block_on(self.client.delete_object().bucket(&self.name).key(key).send());
        deleted.map(drop).map_err(|error| failed(format_args!("deleting {key}"), error))
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        self.versions_under(prefix)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        self.erase_under(prefix)
    }
}
