//! Finds and removes every trace of a prefix: versions, delete markers and unfinished multipart uploads.

use fleet_store::Result;
use tokio::task::JoinSet;

use super::Bucket;
use crate::sdk::{block_on, failed};

/// DeleteObjects would take a thousand at once, but answers 200 when it has refused some.
const AT_ONCE: usize = 32;

impl Bucket {
    /// Gives each page of keys with their version ids.
    fn each_page(
        &self,
        prefix: &str,
        mut visit: impl FnMut(Vec<(String, Option<String>)>) -> Result<bool>,
    ) -> Result<()> {
        let (mut key, mut version) = (None, None);
        loop {
            let request = self.client.list_object_versions().bucket(&self.name).prefix(prefix);
            let page = block_on(request.set_key_marker(key).set_version_id_marker(version).send());
            let page =
                page.map_err(|error| failed(format_args!("listing the versions of {prefix}"), error))?;
            let versions = page.versions.into_iter().flatten().map(|found| (found.key, found.version_id));
            let markers =
                page.delete_markers.into_iter().flatten().map(|found| (found.key, found.version_id));
            let starts_over =
                visit(versions.chain(markers).filter_map(|(key, version)| Some((key?, version))).collect())?;
            if page.is_truncated != Some(true) {
                return Ok(());
            }
            (key, version) =
                if starts_over { (None, None) } else { (page.next_key_marker, page.next_version_id_marker) };
        }
    }

    pub(super) fn versions_under(&self, prefix: &str) -> Result<u64> {
        let mut count = 0;
        self.each_page(prefix, |page| {
            count += page.len() as u64;
            Ok(false)
        })?;
        Ok(count)
    }

    pub(super) fn erase_under(&self, prefix: &str) -> Result<u64> {
        let mut count = self.abort_uploads(prefix)?;
        self.each_page(prefix, |page| {
            count += page.len() as u64;
            page.chunks(AT_ONCE).try_for_each(|some| block_on(self.delete_versions(some)))?;
            // The marker would name a version that is gone.
            Ok(!page.is_empty())
        })?;
        Ok(count)
    }

    async fn delete_versions(&self, versions: &[(String, Option<String>)]) -> Result<()> {
        let delete = |(key, version): &(String, Option<String>)| {
            self.client.delete_object().bucket(&self.name).key(key).set_version_id(version.clone()).send()
        };
        let results = versions.iter().map(delete).collect::<JoinSet<_>>().join_all().await;
        results
            .into_iter()
            .try_for_each(|result| result.map(drop).map_err(|error| failed("deleting a version", error)))
    }

    fn abort_uploads(&self, prefix: &str) -> Result<u64> {
        let mut count = 0;
        loop {
            let page =
                block_on(self.client.list_multipart_uploads().bucket(&self.name).prefix(prefix).send());
            let page =
                page.map_err(|error| failed(format_args!("listing the uploads to {prefix}"), error))?;
            for upload in page.uploads.into_iter().flatten() {
                let request = self.client.abort_multipart_upload().bucket(&self.name).set_key(upload.key);
                block_on(request.set_upload_id(upload.upload_id).send())
                    .map_err(|error| failed("ending an upload", error))?;
                count += 1;
            }
            if page.is_truncated != Some(true) {
                return Ok(count);
            }
        }
    }
}
