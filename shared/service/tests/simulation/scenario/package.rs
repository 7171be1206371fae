//! Makes the packages that a customer puts into landing, with or without a mistake.

use fastrand::Rng;
use fleet_model::paths::Landing;
use fleet_model::{Digest, UploadId, to_json};
use serde_json::{Value, json};

use super::names::{tenant_id, version_id};

/// Every text value begins with this and then the tenant's id, so that it can be recognized anywhere.
pub const CELL_MARKER: &str = "cell-of-";
/// Only the values of a file that overwrites the declared one contain this.
pub const REPLACED_CELL_MARKER: &str = "-never-";

const DATA_FILE: &str = "source/things.csv";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PackageKind {
    Good,
    /// The manifest lands before the file.
    ManifestFirst,
    /// The customer overwrites the file after the manifest.
    Replaced,
    /// The last row has text for its key.
    BadRow,
    /// One column has another name than in the contract.
    Drifted,
    /// The file ends inside a quoted value.
    Unreadable,
    /// The manifest is cut short, and so is not JSON.
    BadManifest,
    /// The manifest gives no delimiter.
    IncompleteManifest,
    NoManifest,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Row {
    pub key: u8,
    /// The day of the month, in April 2026.
    pub day: Option<u8>,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Package {
    pub tenant: usize,
    pub id: UploadId,
    /// The package's `received_at`, as seconds since midnight. It gives the order of the batches.
    pub received_second: u32,
    pub version: usize,
    pub kind: PackageKind,
    pub corrects: Option<UploadId>,
    pub rows: Vec<Row>,
}

/// One object that the customer puts into landing.
pub struct LandingObject {
    pub key: String,
    pub bytes: Vec<u8>,
}

/// Draws one to three rows. Keys and days come from small ranges, so that packages often overlap.
pub fn random_rows(tenant: usize, package: usize, random: &mut Rng) -> Vec<Row> {
    let first_key = random.u8(..3);
    let count = random.usize(1..=3) as u8;

    let mut rows = Vec::new();
    for key in first_key..first_key + count {
        let day = match random.u8(0..=3) {
            0 => None,
            day => Some(day),
        };
        let text = format!("{CELL_MARKER}{}-{package}-{key}", tenant_id(tenant));
        rows.push(Row { key, day, text });
    }
    rows
}

impl Package {
    pub fn landing(&self) -> Landing {
        let tenant = tenant_id(self.tenant);
        let id = &self.id;
        let minute = self.received_second / 60;
        let second = self.received_second % 60;
        let key = format!(
            "fleet/landing/company_id=c/tenant_id={tenant}/dataset=things/upload_id={id}/\
             received_at=2026-05-01T00-{minute:02}-{second:02}Z/{DATA_FILE}"
        );
        let (landing, _) = Landing::parse(&key).unwrap();
        landing
    }

    /// The text of the data file that the manifest declares.
    pub fn csv(&self) -> String {
        let has_note = self.version > 0;
        let note_header = if has_note { ",note" } else { "" };
        let note = if has_note { ",7" } else { "" };
        let text_header = if self.kind == PackageKind::Drifted { "label" } else { "text" };

        let mut csv = format!("key,day,{text_header}{note_header}\n");
        for row in &self.rows {
            let date = match row.day {
                Some(day) => format!("2026-04-{day:02}"),
                None => String::new(),
            };
            csv.push_str(&format!("{},{date},{}{note}\n", row.key, row.text));
        }
        match self.kind {
            PackageKind::BadRow => csv.push_str(&format!("{},,{note}\n", self.rows[0].text)),
            PackageKind::Unreadable => csv.push_str(&format!("9,,\"{}", self.rows[0].text)),
            _ => {}
        }
        csv
    }

    /// The package's objects, in the order in which the customer puts them.
    pub fn objects(&self) -> Vec<LandingObject> {
        let landing = self.landing();
        let csv = self.csv();
        let data = LandingObject { key: landing.file(DATA_FILE), bytes: csv.as_bytes().to_vec() };
        let manifest = LandingObject { key: landing.manifest(), bytes: self.manifest(&landing, &csv) };

        match self.kind {
            PackageKind::ManifestFirst => vec![manifest, data],
            PackageKind::Replaced => {
                let bytes = csv.replace("-of-", REPLACED_CELL_MARKER).into_bytes();
                let replacement = LandingObject { key: data.key.clone(), bytes };
                vec![data, manifest, replacement]
            }
            PackageKind::NoManifest => vec![data],
            _ => vec![data, manifest],
        }
    }

    fn manifest(&self, landing: &Landing, csv: &str) -> Vec<u8> {
        let mut manifest = json!({
            "manifest_version": "1.0",
            "company_id": landing.company_id,
            "tenant_id": landing.tenant_id,
            "dataset": landing.dataset,
            "upload_id": self.id,
            "created_at_utc": landing.received_at,
            "schema": {"version": version_id(self.version)},
            "data_file": {
                "file_name": "things.csv",
                "relative_path": DATA_FILE,
                "file_type": "csv",
                "delimiter": ",",
                "encoding": "UTF-8",
                "has_header": true,
                "sha256": Digest::of(csv.as_bytes()),
            },
        });
        if let Some(target) = &self.corrects {
            manifest["correction"] = json!({"is_correction": true, "correction_of_upload_id": target});
        }
        if self.kind == PackageKind::IncompleteManifest {
            manifest["data_file"]["delimiter"] = Value::Null;
        }

        let mut bytes = to_json(&manifest);
        if self.kind == PackageKind::BadManifest {
            bytes.truncate(bytes.len() - "}\n".len());
        }
        bytes
    }
}
