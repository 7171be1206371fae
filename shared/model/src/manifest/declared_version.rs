//! Defines what a sender may give as a file's version.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::{BadId, Version};

const AUTO: &str = "auto";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeclaredVersion {
    /// Fleet takes the version that the file matches, or opens a new one.
    Auto,
    Fixed(Version),
}

impl DeclaredVersion {
    pub fn fixed(&self) -> Option<&Version> {
        match self {
            Self::Auto => None,
            Self::Fixed(version) => Some(version),
        }
    }

    pub fn as_str(&self) -> &str {
        self.fixed().map_or(AUTO, Version::as_str)
    }
}

impl FromStr for DeclaredVersion {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        if text == AUTO { Ok(Self::Auto) } else { text.parse().map(Self::Fixed) }
    }
}

impl TryFrom<String> for DeclaredVersion {
    type Error = BadId;

    fn try_from(text: String) -> Result<Self, BadId> {
        text.parse()
    }
}

impl From<DeclaredVersion> for String {
    fn from(version: DeclaredVersion) -> Self {
        version.as_str().into()
    }
}

impl fmt::Display for DeclaredVersion {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl JsonSchema for DeclaredVersion {
    fn schema_name() -> Cow<'static, str> {
        "DeclaredVersion".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<Version>(), {"const": AUTO}]})
    }
}
