//! The state and the report of an audit.

use fleet_store::records::Tenant;
use fleet_store::{Error, Result};
use serde::Serialize;

use crate::fleet::Fleet;

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub uploads: u64,
    pub raw_packages: u64,
    pub files_hashed: u64,
    /// Uploads and batches that are waiting or on their way. They are no mismatch.
    pub unfinished: u64,
    pub mismatches: Vec<String>,
}

pub(super) struct Verifier<'a> {
    pub fleet: &'a Fleet,
    pub tenant: &'a Tenant,
    pub found: &'a mut Verified,
}

impl Verifier<'_> {
    pub fn mismatch(&mut self, description: String) {
        self.found.mismatches.push(format!("{}: {description}", self.tenant.tenant_id));
    }

    /// A fault in the stored data is a finding, and gives None. Only an outage ends the audit.
    pub fn note_fault<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Error::Fault(fault)) => {
                self.mismatch(fault);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
