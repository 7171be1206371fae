//! Names the ways in which a data file may be compressed. `fleet_formats` unpacks it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Compression {
    Gzip,
    Zstd,
    Zip,
}

crate::display_as_stored!(Compression);

impl Compression {
    /// The compression that a manifest calls `name`, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        let all = [Self::Gzip, Self::Zstd, Self::Zip];
        all.into_iter().find(|compression| compression.to_string().eq_ignore_ascii_case(name))
    }

    /// The extension of a file that had the extension `inner` before it was compressed.
    pub fn extension_around(self, inner: &str) -> String {
        match self {
            Self::Gzip => format!("{inner}.gz"),
            Self::Zstd => format!("{inner}.zst"),
            Self::Zip => "zip".into(),
        }
    }
}
