//! Reads what is known of the dataset that a file was sent for.

use fleet_model::Version;
use fleet_model::paths::Landing;
use fleet_store::records::{SchemaVersion, Upload, UploadStats};
use fleet_store::{Registry, Result};

use super::matcher::LastWorkbook;

pub struct History {
    pub versions: Vec<SchemaVersion>,
    /// The versions that are not tried, since the file has drifted from them.
    pub left: Vec<Version>,
    pub(super) last_workbook: Option<LastWorkbook>,
}

impl History {
    pub fn read(registry: &Registry, landing: &Landing, left: Vec<Version>) -> Result<Self> {
        let versions = registry.all(&SchemaVersion::all_of(&landing.tenant_id, Some(&landing.dataset)))?;
        Ok(Self { versions, left, last_workbook: last_workbook(registry, landing)? })
    }

    /// The sheets that had rows in the dataset's last file, if that was a workbook that was sent as `auto`.
    pub fn last_sheets(&self) -> Option<&[String]> {
        self.last_workbook.as_ref().map(|last| last.sheets.as_slice())
    }

    pub fn version(&self, number: &Version) -> Option<&SchemaVersion> {
        self.versions.iter().find(|version| version.id.schema_version == *number)
    }
}

fn last_workbook(registry: &Registry, landing: &Landing) -> Result<Option<LastWorkbook>> {
    let history = UploadStats::all_of(&landing.tenant_id, &landing.dataset);
    let Some(last) = registry.first(&history, 1, |past: &UploadStats| !past.retracted)?.pop() else {
        return Ok(None);
    };
    let upload = Upload::require(registry, &landing.tenant_id, &last.upload_id)?;
    let sheets = upload.version_choice.map(|choice| choice.sheets).filter(|sheets| !sheets.is_empty());
    Ok(sheets.map(|sheets| LastWorkbook { arrived_at: upload.created_at, sheets }))
}
