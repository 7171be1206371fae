//! Names the stages of the pipeline.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One stage of the pipeline. The stages are declared in the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    ManifestCheck,
    Profile,
    ResolveSchema,
    Validate,
    Publish,
    ConvertToParquet,
    LoadWarehouse,
}

impl Stage {
    /// The name under which the stage is stored and shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::ManifestCheck => "manifest-check",
            Self::Profile => "profile",
            Self::ResolveSchema => "resolve-schema",
            Self::Validate => "validate",
            Self::Publish => "publish",
            Self::ConvertToParquet => "convert-to-parquet",
            Self::LoadWarehouse => "load-warehouse",
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(f)
    }
}
