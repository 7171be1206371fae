//! Presigned URLs, each good for one key and one length.

use std::time::Duration;

use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::types::{CompletedMultipartUpload, CompletedPart};
use fleet_store::transfers::{Part, Transfers, UPLOAD_URLS_LAST};
use fleet_store::{Error, Object, Result};

use super::Bucket;
use crate::sdk::{block_on, failed, status};

/// The largest file is 160 of these, so one page lists them all.
const PART_BYTES: u64 = 32 << 20;

fn lasting(duration: Duration) -> Result<PresigningConfig> {
    PresigningConfig::expires_in(duration).map_err(|error| Error::Fault(error.to_string()))
}

impl Transfers for Bucket {
    fn origin(&self) -> Result<Option<String>> {
        let url = self.parts("origin", 0, None)?.remove(0).url;
        Ok(Some(url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/")))
    }

    fn begin(&self, key: &str, size: u64) -> Result<Option<String>> {
        if size <= PART_BYTES {
            return Ok(None);
        }
        let created = block_on(self.client.create_multipart_upload().bucket(&self.name).key(key).send());
        Ok(created.map_err(|error| failed(format_args!("beginning {key}"), error))?.upload_id)
    }

    fn parts(&self, key: &str, size: u64, multipart_id: Option<&str>) -> Result<Vec<Part>> {
        let config = lasting(UPLOAD_URLS_LAST.unsigned_abs())?;
        let Some(id) = multipart_id else {
            let request = self.client.put_object().bucket(&self.name).key(key).content_length(size as i64);
            let signed =
                block_on(request.presigned(config)).map_err(|error| failed("signing a URL", error))?;
            return Ok(vec![Part { url: signed.uri().into(), offset: 0, size }]);
        };
        let part = |(number, offset): (i32, u64)| {
            let size = PART_BYTES.min(size - offset);
            let request =
                self.client.upload_part().bucket(&self.name).key(key).upload_id(id).part_number(number);
            let signed = block_on(request.content_length(size as i64).presigned(config.clone()));
            Ok(Part {
                url: signed.map_err(|error| failed("signing a URL", error))?.uri().into(),
                offset,
                size,
            })
        };
        (1..).zip((0..size).step_by(PART_BYTES as usize)).map(part).collect()
    }

    fn join(&self, key: &str, size: u64, multipart_id: &str) -> Result<()> {
        let listed = match block_on(
            self.client.list_parts().bucket(&self.name).key(key).upload_id(multipart_id).send(),
        ) {
            Ok(listed) => listed.parts.unwrap_or_default(),
            // An earlier request has joined them.
            Err(error) if status(&error) == Some(404) => return Ok(()),
            Err(error) => return Err(failed(format_args!("listing the parts of {key}"), error)),
        };
        if listed.iter().filter_map(|part| part.size).sum::<i64>() != size as i64 {
            return Ok(());
        }
        let parts = listed.into_iter().map(|part| {
            CompletedPart::builder().set_part_number(part.part_number).set_e_tag(part.e_tag).build()
        });
        let request =
            self.client.complete_multipart_upload().bucket(&self.name).key(key).upload_id(multipart_id);
        match block_on(
            request
                .multipart_upload(
                    CompletedMultipartUpload::builder().set_parts(Some(parts.collect())).build(),
                )
                .send(),
        ) {
            Err(error) if status(&error) != Some(404) => {
                Err(failed(format_args!("joining the parts of {key}"), error))
            }
            _ => Ok(()),
        }
    }

    fn download_url(&self, object: &Object, name: &str) -> Result<Option<String>> {
        let request = self
            .client
            .get_object()
            .bucket(&self.name)
            .key(&object.key)
            .response_content_type("application/octet-stream");
        let request = request.response_content_disposition(format!("attachment; filename=\"{name}\""));
        let signed = block_on(request.presigned(lasting(Duration::from_secs(60))?));
        Ok(Some(signed.map_err(|error| failed("signing a URL", error))?.uri().into()))
    }
}
