//! Finds and removes every trace of a prefix: versions, delete markers and unfinished multipart uploads.

use fleet_store::Result;
use tokio::task::JoinSet;

use super::bucket::Bucket;
use crate::errors::request_error;
use crate::sdk::block_on;

/// Each version is deleted by a request of its own. DeleteObjects would take a thousand at once, but it
/// answers 200 even when it has refused some of them.
const MAX_CONCURRENT_DELETES: usize = 32;

/// A version of an object, or a delete marker.
struct Version {
    key: String,
    id: Option<String>,
}

/// A place in the listing of versions. The default is the start.
#[derive(Default)]
struct Cursor {
    key: Option<String>,
    version_id: Option<String>,
}

struct VersionPage {
    versions: Vec<Version>,
    /// The last page has no next cursor.
    next: Option<Cursor>,
}

/// Counts the versions and delete markers under `prefix`.
pub fn count_versions(bucket: &Bucket, prefix: &str) -> Result<u64> {
    let mut count = 0;
    let mut cursor = Cursor::default();
    loop {
        let page = list_versions(bucket, prefix, cursor)?;
        count += page.versions.len() as u64;

        let Some(next) = page.next else { return Ok(count) };
        cursor = next;
    }
}

/// Removes everything under `prefix`, and returns the number of uploads, versions and delete markers removed.
pub fn erase_prefix(bucket: &Bucket, prefix: &str) -> Result<u64> {
    let mut count = abort_uploads(bucket, prefix)?;
    let mut cursor = Cursor::default();
    loop {
        let page = list_versions(bucket, prefix, cursor)?;
        count += page.versions.len() as u64;
        for versions in page.versions.chunks(MAX_CONCURRENT_DELETES) {
            block_on(delete_versions(bucket, versions))?;
        }

        let Some(next) = page.next else { return Ok(count) };
        // After a deletion the cursor would name a version that is gone, so the listing starts again.
        cursor = if page.versions.is_empty() { next } else { Cursor::default() };
    }
}

fn list_versions(bucket: &Bucket, prefix: &str, cursor: Cursor) -> Result<VersionPage> {
    let request = bucket
        .client
        .list_object_versions()
        .bucket(&bucket.name)
        .prefix(prefix)
        .set_key_marker(cursor.key)
        .set_version_id_marker(cursor.version_id);
    let response = block_on(request.send())
        .map_err(|error| request_error(format_args!("listing the versions of {prefix}"), error))?;

    let mut versions = Vec::new();
    for version in response.versions.unwrap_or_default() {
        if let Some(key) = version.key {
            versions.push(Version { key, id: version.version_id });
        }
    }
    for marker in response.delete_markers.unwrap_or_default() {
        if let Some(key) = marker.key {
            versions.push(Version { key, id: marker.version_id });
        }
    }

    let next = if response.is_truncated == Some(true) {
        Some(Cursor { key: response.next_key_marker, version_id: response.next_version_id_marker })
    } else {
        None
    };
    Ok(VersionPage { versions, next })
}

async fn delete_versions(bucket: &Bucket, versions: &[Version]) -> Result<()> {
    let mut deletions = JoinSet::new();
    for version in versions {
        let request = bucket
            .client
            .delete_object()
            .bucket(&bucket.name)
            .key(&version.key)
            .set_version_id(version.id.clone());
        deletions.spawn(request.send());
    }

    for result in deletions.join_all().await {
        result.map_err(|error| request_error("deleting a version", error))?;
    }
    Ok(())
}

/// Aborts the unfinished multipart uploads under `prefix`, and returns how many there were.
fn abort_uploads(bucket: &Bucket, prefix: &str) -> Result<u64> {
    let mut count = 0;
    // An aborted upload leaves the listing, so each round asks for the first page again.
    loop {
        let request = bucket.client.list_multipart_uploads().bucket(&bucket.name).prefix(prefix);
        let page = block_on(request.send())
            .map_err(|error| request_error(format_args!("listing the uploads to {prefix}"), error))?;

        for upload in page.uploads.unwrap_or_default() {
            let request = bucket
                .client
                .abort_multipart_upload()
                .bucket(&bucket.name)
                .set_key(upload.key)
                .set_upload_id(upload.upload_id);
            block_on(request.send()).map_err(|error| request_error("ending an upload", error))?;
            count += 1;
        }

        if page.is_truncated != Some(true) {
            return Ok(count);
        }
    }
}
