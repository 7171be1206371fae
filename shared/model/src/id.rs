//! Defines the ids. Each is checked once, where it enters, and is safe to put in a key from then on.

use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::names::{file_name_of, is_plain_name, quoted};

const MAX_ID_BYTES: usize = 64;
const MAX_MODEL_NAME_BYTES: usize = 50;
const MAX_VERSION_NUMBER_DIGITS: usize = 9;
/// How many digits of a hash go into an id that is derived from other ids.
const HASH_DIGITS: usize = 32;

/// How much of a file's name, and of a hash, goes into the id of an upload from the inbox.
const MAX_LABEL_BYTES: usize = 40;
const INBOX_HASH_DIGITS: usize = 12;

/// The error for text that is not a valid id or version.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{found} is not {what} (expected {expected})")]
pub struct BadId {
    found: String,
    what: &'static str,
    expected: &'static str,
}

const ID_RULE: &str = "1 to 64 letters, digits, `.`, `_` or `-`, starting with a letter or digit";

fn is_id(text: &str) -> bool {
    text.len() <= MAX_ID_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// A model's name is that of views in every warehouse. `off` is how a command says that there is no model.
fn is_model_name(text: &str) -> bool {
    text.len() <= MAX_MODEL_NAME_BYTES && is_plain_name(text) && text != "off"
}

fn is_version(text: &str) -> bool {
    let number_count = text.split('.').count();
    (2..=3).contains(&number_count) && text.split('.').all(is_version_number)
}

fn is_version_number(text: &str) -> bool {
    let has_leading_zero = text.starts_with('0') && text != "0";
    (1..=MAX_VERSION_NUMBER_DIGITS).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_digit())
        && !has_leading_zero
}

/// Declares a type of id, which holds only text that `$check` accepts.
///
/// `$what` and `$rule` complete the message of a [`BadId`]. `$pattern` states the same rule for the JSON Schema.
/// The short form gives the rule that all ids but versions share.
macro_rules! id {
    ($name:ident, $what:literal) => {
        id!($name, $what, is_id, ID_RULE, "^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$");
    };
    ($name:ident, $what:literal, $check:ident, $rule:expr, $pattern:literal) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = BadId;

            fn try_from(text: String) -> Result<Self, BadId> {
                if $check(&text) {
                    return Ok(Self(text));
                }
                Err(BadId { found: quoted(&text), what: $what, expected: $rule })
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                text.to_owned().try_into()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "pattern": $pattern })
            }
        }
    };
}

id!(CompanyId, "a company id");
id!(TenantId, "a tenant id");
id!(Dataset, "a dataset name");
id!(UploadId, "an upload id");
id!(BatchId, "a batch id");
id!(SourceType, "a source type");
id!(TemplateName, "a template name");
id!(
    ModelName,
    "a model name",
    is_model_name,
    "up to 50 of a-z, 0-9 and `_`, starting with a letter, and not `off`",
    "^[a-z][a-z0-9_]{0,49}$"
);
id!(
    Version,
    "a schema version",
    is_version,
    "two or three dotted numbers without leading zeros, such as 1.0.0",
    r"^(0|[1-9][0-9]{0,8})(\.(0|[1-9][0-9]{0,8})){1,2}$"
);

/// This stands in for a name that could not be read.
impl Default for ModelName {
    fn default() -> Self {
        Self("model".into())
    }
}

impl SourceType {
    /// The source of every batch that began as a customer's upload.
    pub fn fleet() -> Self {
        Self("fleet".into())
    }
}

impl UploadId {
    /// The id of the record that takes an accepted upload through the stages again, under this revision of its
    /// contract.
    pub fn of_rerun(upload: &Self, revision: u32) -> Self {
        let hash = Digest::of(upload.0.as_bytes());
        Self(format!("revision-{revision}-{}", hash.prefix(HASH_DIGITS)))
    }

    /// The id of the `count`th file that an inbox key has held. People recognize it by the file's name, and
    /// the later of two files under one name sorts last.
    pub fn of_inbox_file(key: &str, count: u32, sha256: &Digest) -> Self {
        let hash = Digest::of_parts([key, sha256.as_str()]);
        let plain =
            file_name_of(key).replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        let label = plain.trim_start_matches(['.', '_', '-']);
        let label = if label.is_empty() { "file" } else { &label[..label.len().min(MAX_LABEL_BYTES)] };
        Self(format!("{label}-{count:04}-{}", hash.prefix(INBOX_HASH_DIGITS)))
    }

    /// The `count` that [`Self::of_inbox_file`] was given, if it made this id of this key and hash.
    pub fn inbox_count(&self, key: &str, sha256: &Digest) -> Option<u32> {
        let count = self.0.rsplit('-').nth(1)?.parse().ok()?;
        (Self::of_inbox_file(key, count, sha256) == *self).then_some(count)
    }
}

impl BatchId {
    /// The id of an upload's batch. It is derived and not drawn at random, so a retry names the same batch.
    pub fn of(tenant: &TenantId, upload: &UploadId, received: Date) -> Self {
        let hash = Digest::of_parts([tenant.as_str(), upload.as_str()]);
        Self(format!("batch_{}_{}", received.strftime("%Y%m%d"), hash.prefix(HASH_DIGITS)))
    }
}

impl Version {
    /// The minor version that follows the highest of `versions`, or 1.0.0 if there are none.
    pub fn next_minor<'a>(versions: impl IntoIterator<Item = &'a Self>) -> Result<Self, BadId> {
        match versions.into_iter().map(Self::major_and_minor).max() {
            Some((major, minor)) => format!("{major}.{}.0", minor + 1).parse(),
            None => "1.0.0".parse(),
        }
    }

    /// Versions sort by these as people expect, with 1.10 after 1.9.
    pub fn numbers(&self) -> Vec<u32> {
        self.0.split('.').map(|number| number.parse().unwrap_or_default()).collect()
    }

    fn major_and_minor(&self) -> (u32, u32) {
        let mut numbers = self.numbers().into_iter();
        (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default())
    }

    /// The version as it is spelled inside a name, such as `1_0_0`.
    pub fn underscored(&self) -> String {
        self.0.replace('.', "_")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_cannot_change_a_path() {
        for bad in ["", ".hidden", "a/b", "a=b", "a b", "å", &"x".repeat(65)] {
            assert!(bad.parse::<TenantId>().is_err(), "{bad}");
        }
        assert!("Tenant-4.5_6".parse::<TenantId>().is_ok());
    }

    #[test]
    fn a_version_is_not_a_date_or_a_counter() {
        for bad in ["2026-06-02", "001", "latest", "1", "1.02", "1.0.0.0", "1..0"] {
            assert!(bad.parse::<Version>().is_err(), "{bad}");
        }
        assert!("10.0".parse::<Version>().is_ok());
    }

    #[test]
    fn the_next_minor_version_follows_the_highest_by_number() {
        let cases: [(&[&str], &str); 4] = [
            (&[], "1.0.0"),
            (&["1.0"], "1.1.0"),
            (&["1.9.0", "1.10.3"], "1.11.0"),
            (&["2.0.0", "1.7.0"], "2.1.0"),
        ];
        for (known, expected) in cases {
            let known: Vec<Version> = known.iter().map(|version| version.parse().unwrap()).collect();
            assert_eq!(Version::next_minor(&known).unwrap().as_str(), expected);
        }
    }

    #[test]
    fn any_name_in_the_inbox_gives_an_id() {
        let long = "x".repeat(900);
        let cases = [
            ("in/May sales (2).csv", "May_sales__2_.csv"),
            ("売上", "file"),
            ("_é.csv", "csv"),
            (&long, &long[..40]),
        ];
        for (key, label) in cases {
            let id = UploadId::of_inbox_file(key, u32::MAX, &Digest::of(b""));
            assert!(is_id(id.as_str()) && id.as_str().starts_with(&format!("{label}-")), "{id}");
        }
    }
}
