//! Stands in for presigned URLs where the bucket is a folder: each URL is a permit to send one file to the server.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fleet_model::Digest;
use fleet_service::transfers::{Part, Transfers, UPLOAD_URL_LIFETIME};
use fleet_service::{Object, Result, random};
use jiff::Timestamp;

pub const PATH: &str = "/v1/transfers";
const TOKEN_BYTES: usize = 32;

#[derive(Clone)]
pub(crate) struct Permit {
    pub key: String,
    pub size: u64,
    until: Timestamp,
}

pub struct LocalTransfers {
    url: String,
    /// The permits are kept by the hash of their token, and only in memory.
    permits: Mutex<HashMap<Digest, Permit>>,
}

impl LocalTransfers {
    pub fn new(console_url: &str) -> Self {
        Self { url: format!("{console_url}{PATH}"), permits: Mutex::default() }
    }

    pub(crate) fn permit(&self, token: &str) -> Option<Permit> {
        self.valid_permits().get(&Digest::of(token.as_bytes())).cloned()
    }

    fn valid_permits(&self) -> MutexGuard<'_, HashMap<Digest, Permit>> {
        let mut permits = self.permits.lock().unwrap_or_else(PoisonError::into_inner);
        permits.retain(|_, permit| Timestamp::now() < permit.until);
        permits
    }
}

impl Transfers for LocalTransfers {
    fn origin(&self) -> Result<Option<String>> {
        Ok(None)
    }

    fn begin(&self, _key: &str, _size: u64) -> Result<Option<String>> {
        Ok(None)
    }

    fn parts(&self, key: &str, size: u64, _multipart_id: Option<&str>) -> Result<Vec<Part>> {
        let token = random::hex(TOKEN_BYTES);
        let permit = Permit { key: key.into(), size, until: Timestamp::now() + UPLOAD_URL_LIFETIME };
        self.valid_permits().insert(Digest::of(token.as_bytes()), permit);
        Ok(vec![Part { url: format!("{}?{token}", self.url), offset: 0, size }])
    }

    /// There is nothing to join, since `begin` never asks for a multipart upload.
    fn join(&self, _key: &str, _size: u64, _multipart_id: &str) -> Result<()> {
        Ok(())
    }

    fn download_url(&self, _object: &Object, _name: &str) -> Result<Option<String>> {
        Ok(None)
    }
}
