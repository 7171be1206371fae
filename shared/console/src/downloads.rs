//! Sends one of an upload's files to a customer or an operator.

use axum::body::Body;
use fleet_service::customer;
use fleet_service::downloads::{self, Content};
use tokio_util::io::ReaderStream;

use crate::call::Call;
use crate::problem::Problem;
use crate::response::{Answer, attachment, see_other};

const CHUNK_BYTES: usize = 256 << 10;

pub fn download(call: &Call) -> Answer {
    let upload = match call.customer() {
        Some(tenant) => customer::upload(call.fleet(), tenant, &call.id("upload")?)?,
        None => call.target()?.as_upload().cloned(),
    };
    let upload = upload.ok_or_else(Problem::not_found)?;
    let name: String = call.id("name")?;
    let file = downloads::download(
        call.fleet(),
        &*call.console.transfers,
        &upload,
        &name,
        call.grant()?,
        &call.actor(),
    )?;

    Ok(match file.content {
        Content::Url(url) => see_other(&url),
        Content::Bytes(bytes) => attachment(&file.name, bytes),
        Content::File(opened) => {
            let stream = ReaderStream::with_capacity(tokio::fs::File::from_std(opened), CHUNK_BYTES);
            attachment(&file.name, Body::from_stream(stream))
        }
    })
}
