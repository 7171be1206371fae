//! Stands in for presigned URLs where the bucket is a folder: the server takes each file itself.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use fleet_model::{Digest, paths};
use fleet_store::records::Tombstone;
use fleet_store::transfers::{Part, Transfers, UPLOAD_URLS_LAST};
use fleet_store::{Object, ObjectWriter, Result};
use jiff::Timestamp;

use crate::Console;
use crate::body::{blocking, read_piece};
use crate::call::Answer;
use crate::credentials::random_hex;
use crate::problem::Problem;

pub const PATH: &str = "/v1/transfers";

#[derive(Clone)]
struct Permit {
    key: String,
    size: u64,
    until: Timestamp,
}

pub struct Direct {
    url: String,
    permits: Mutex<HashMap<Digest, Permit>>,
}

impl Direct {
    pub fn new(console_url: &str) -> Self {
        Self { url: format!("{console_url}{PATH}"), permits: Mutex::default() }
    }

    fn valid_permits(&self) -> MutexGuard<'_, HashMap<Digest, Permit>> {
        let mut permits = self.permits.lock().unwrap_or_else(PoisonError::into_inner);
        permits.retain(|_, permit| Timestamp::now() < permit.until);
        permits
    }
}

impl Transfers for Direct {
    fn origin(&self) -> Result<Option<String>> {
        Ok(None)
    }

    fn begin(&self, _key: &str, _size: u64) -> Result<Option<String>> {
        Ok(None)
    }

    fn parts(&self, key: &str, size: u64, _multipart_id: Option<&str>) -> Result<Vec<Part>> {
        let (token, permit) =
            (random_hex(32), Permit { key: key.into(), size, until: Timestamp::now() + UPLOAD_URLS_LAST });
        self.valid_permits().insert(Digest::of(token.as_bytes()), permit);
        Ok(vec![Part { url: format!("{}?{token}", self.url), offset: 0, size }])
    }

    /// `begin` never asks for parts.
    fn join(&self, _key: &str, _size: u64, _multipart_id: &str) -> Result<()> {
        Ok(())
    }

    fn download_url(&self, _object: &Object, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}

fn refused() -> Problem {
    Problem::new(StatusCode::FORBIDDEN, "This URL is not valid, or is no longer.")
}

pub async fn receive(console: Arc<Console>, request: Request) -> Answer {
    let direct = console.direct.as_ref().ok_or_else(Problem::not_found)?;
    let token = Digest::of(request.uri().query().unwrap_or_default().as_bytes());
    let permit = direct.valid_permits().get(&token).cloned();
    let Permit { key, size, .. } = permit.ok_or_else(refused)?;
    let wrong_size = || Problem::invalid(format!("The file was declared to have {size} bytes."));
    let objects = console.pipeline.services.objects.clone();
    let target = key.clone();
    let mut writer = blocking(move || Ok(objects.create(&target)?)).await?;
    let mut body = request.into_body();
    let mut written = 0;
    while let Some(piece) = read_piece(&mut body).await? {
        written += piece.len() as u64;
        if written > size {
            return Err(wrong_size());
        }
        writer = blocking(move || Ok(writer.write_all(&piece).map(|()| writer)?)).await?;
    }
    if written < size {
        return Err(wrong_size());
    }
    blocking(move || commit(&console, &key, writer)).await
}

fn commit(console: &Console, key: &str, writer: Box<dyn ObjectWriter>) -> Answer {
    let services = &console.pipeline.services;
    // A folder keeps no earlier version, so a package with its manifest must stay as it is.
    let (landing, _) = paths::Landing::parse(key).map_err(Problem::invalid)?;
    if services.objects.head(&landing.manifest())?.is_some()
        || Tombstone::exists(&services.registry, &landing.tenant_id)?
    {
        return Err(refused());
    }
    writer.commit()?;
    Ok(StatusCode::OK.into_response())
}
