//! Writes a started upload's file to landing, where the server takes files itself because the bucket is a folder.

use std::io::Write;

use fleet_model::paths::Landing;
use fleet_store::records::Tombstone;
use fleet_store::{Error, ObjectWriter, Result};

use crate::fleet::Fleet;

/// Nothing is visible in landing before `commit`, and dropping the file leaves nothing.
pub struct IncomingFile {
    landing: Landing,
    writer: Box<dyn ObjectWriter>,
}

impl IncomingFile {
    pub fn create(fleet: &Fleet, key: &str) -> Result<Self> {
        let (landing, _) = Landing::parse(key).map_err(Error::Fault)?;
        Ok(Self { landing, writer: fleet.objects().create(key)? })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.writer.write_all(bytes)?)
    }

    /// Returns false, and stores nothing, if the upload has been completed or its tenant purged. A folder keeps no
    /// earlier version of a file, so a package that has its manifest must stay as it is.
    pub fn commit(self, fleet: &Fleet) -> Result<bool> {
        let is_completed = fleet.objects().head(&self.landing.manifest())?.is_some();
        if is_completed || Tombstone::exists(fleet.registry(), &self.landing.tenant_id)? {
            return Ok(false);
        }
        self.writer.commit()?;
        Ok(true)
    }
}
