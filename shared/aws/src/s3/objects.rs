//! Implements the `Objects` port on an S3 bucket.

use fleet_store::{Body, Copied, Mode, Object, ObjectWriter, Objects, Page, Result};

use super::bucket::{Bucket, ObjectFields, if_none_match};
use super::copy::copy_object;
use super::download::Download;
use super::erase;
use super::writer::Writer;
use crate::errors::{NOT_FOUND, PRECONDITION_FAILED, http_status, request_error};
use crate::sdk::block_on;

impl Objects for Bucket {
    fn url(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.name)
    }

    fn head(&self, key: &str) -> Result<Option<Object>> {
        head_version(self, key, None)
    }

    fn holds(&self, object: &Object) -> Result<bool> {
        let stored = head_version(self, &object.key, object.version.clone())?;
        Ok(stored.is_some_and(|stored| stored.etag == object.etag))
    }

    fn open(&self, object: &Object) -> Result<Option<Body>> {
        let request = self.client.get_object().bucket(&self.name);
        let Some(download) = Download::start(request, object)? else { return Ok(None) };
        Ok(Some(Body::Stream(Box::new(download))))
    }

    fn put(&self, key: &str, bytes: &[u8], mode: Mode) -> Result<bool> {
        let request = self
            .client
            .put_object()
            .bucket(&self.name)
            .key(key)
            .body(bytes.to_vec().into())
            .set_if_none_match(if_none_match(mode));
        match block_on(request.send()) {
            Ok(_) => Ok(true),
            Err(error) if http_status(&error) == Some(PRECONDITION_FAILED) => Ok(false),
            Err(error) => Err(request_error(format_args!("writing {key}"), error)),
        }
    }

    fn create(&self, key: &str) -> Result<Box<dyn ObjectWriter>> {
        Ok(Box::new(Writer::new(self.clone(), key)))
    }

    fn copy(&self, from: &Object, to: &str, mode: Mode) -> Result<Copied> {
        // The target is checked first, so that a repeated call does not copy gigabytes only to be refused.
        if is_target_taken(self, to, mode)? {
            return Ok(Copied::TargetExists);
        }
        let Err(error) = copy_object(self, from, to, mode) else { return Ok(Copied::Done) };

        // S3 gives the same status for a failed condition on the target and on the source, so both are looked
        // at.
        if is_target_taken(self, to, mode)? {
            return Ok(Copied::TargetExists);
        }
        if !self.holds(from)? {
            return Ok(Copied::SourceGone);
        }
        Err(error)
    }

    fn list(&self, prefix: &str, after: Option<&str>) -> Result<Page<Object>> {
        let request = self
            .client
            .list_objects_v2()
            .bucket(&self.name)
            .prefix(prefix)
            .set_start_after(after.map(str::to_owned));

        let mut token = None;
        loop {
            let page = block_on(request.clone().set_continuation_token(token).send())
                .map_err(|error| request_error(format_args!("listing {prefix}"), error))?;
            let items = listed_objects(page.contents.unwrap_or_default());

            token = page.next_continuation_token;
            if token.is_none() {
                return Ok(Page { items, next: None });
            }
            // Among many deleted keys S3 may return an empty page. That gives the caller no key to continue
            // from, so the loop follows S3's own token until a page has an object.
            if let Some(last) = items.last() {
                let next = Some(last.key.clone());
                return Ok(Page { items, next });
            }
        }
    }

    fn delete(&self, key: &str) -> Result<()> {
        let request = self.client.delete_object().bucket(&self.name).key(key);
        block_on(request.send()).map_err(|error| request_error(format_args!("deleting {key}"), error))?;
        Ok(())
    }

    fn count_versions(&self, prefix: &str) -> Result<u64> {
        erase::count_versions(self, prefix)
    }

    fn erase(&self, prefix: &str) -> Result<u64> {
        erase::erase_prefix(self, prefix)
    }
}

/// Looks up the given version of a key, or the current one if `version` is `None`.
fn head_version(bucket: &Bucket, key: &str, version: Option<String>) -> Result<Option<Object>> {
    let request = bucket.client.head_object().bucket(&bucket.name).key(key).set_version_id(version);
    let head = match block_on(request.send()) {
        Ok(head) => head,
        Err(error) if http_status(&error) == Some(NOT_FOUND) => return Ok(None),
        Err(error) => return Err(request_error(format_args!("looking at {key}"), error)),
    };

    let fields = ObjectFields {
        etag: head.e_tag,
        version_id: head.version_id,
        size: head.content_length,
        modified: head.last_modified,
    };
    Ok(Some(fields.into_object(key)))
}

fn is_target_taken(bucket: &Bucket, key: &str, mode: Mode) -> Result<bool> {
    match mode {
        Mode::Overwrite => Ok(false),
        Mode::CreateOnly => Ok(bucket.head(key)?.is_some()),
    }
}

fn listed_objects(entries: Vec<aws_sdk_s3::types::Object>) -> Vec<Object> {
    let mut objects = Vec::new();
    for entry in entries {
        let Some(key) = entry.key else { continue };
        let fields = ObjectFields {
            etag: entry.e_tag,
            version_id: None,
            size: entry.size,
            modified: entry.last_modified,
        };
        objects.push(fields.into_object(&key));
    }
    objects
}
