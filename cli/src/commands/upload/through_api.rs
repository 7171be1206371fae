//! Sends files through the customer's API, whose server works out how each is read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::answers::Answers;
use super::options::Upload;
use crate::exit::{Exit, Resting};
use crate::files::LocalFile;
use crate::remote::Remote;
use crate::{print, terminal};

/// With `--wait`, each file has its verdict before the next is sent.
pub fn send(upload: &Upload, url: &str, files: &[PathBuf], answers: &mut Answers) -> Result<()> {
    let remote = Remote::new(url)?;
    let global = answers.global;
    for path in files {
        let (status, exit) = send_file(upload, &remote, path)?;
        answers.add(path, exit, &status, || print::remote_status::one(global, &status));
    }
    Ok(())
}

fn send_file(upload: &Upload, remote: &Remote, path: &Path) -> Result<(Value, Exit)> {
    let mut request = json!({
        "dataset": upload.dataset,
        "schema_version": upload.version,
        "received_at": upload.received_at,
        "corrects": upload.corrects,
        "correction_reason": upload.reason,
        "previous_version": upload.previous_version,
        "change_description": upload.change_description,
    });
    upload.reading.add_to_request(&mut request);
    let id = upload.upload_id();
    let status = remote.upload(&LocalFile::open(path)?, &id, request)?;
    if !upload.wait {
        return Ok((status, Exit::Done));
    }

    let _bar = terminal::progress("");
    let status = remote.await_rest(&id, status)?;
    let exit = Exit::of_upload(Resting {
        status: status["customer_status"]
            .as_str()
            .unwrap_or_default()
            .parse()
            .context("the API gave no status")?,
        is_held: status["held"] == true,
        has_failed: status["failed"] == true,
    });
    Ok((status, exit))
}
