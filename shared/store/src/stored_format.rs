//! How a record is written as the body of an item, and how the item gets its revision.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Item, Key, Result};

/// The version of the stored records. A release opens every format up to its own, and refuses a later one.
pub const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    format: u32,
    record: T,
}

pub(crate) fn encode<R: Serialize>(record: &R) -> String {
    let stored = Stored { format: FORMAT, record };
    serde_json::to_string(&stored).expect("records have only string keys")
}

pub(crate) fn decode<R: DeserializeOwned>(item: &Item) -> Result<R> {
    // The record stays unparsed at first, so that one of a later format is not taken for a damaged one.
    let stored: Stored<&RawValue> =
        serde_json::from_str(&item.body).map_err(|error| damaged_item(&item.key, error))?;
    if stored.format > FORMAT {
        let message = format!("the registry has format {}, which needs a newer Fleet", stored.format);
        return Err(Error::Fault(message));
    }

    serde_json::from_str(stored.record.get()).map_err(|error| damaged_item(&item.key, error))
}

fn damaged_item(key: &Key, error: serde_json::Error) -> Error {
    Error::Fault(format!("the registry's item {} {} cannot be read: {error}", key.partition, key.sort))
}

/// A revision is a hash of the body, so that two different states of an item never share one. A counter would
/// start again when the item is deleted or is written unread, and so let a stale transaction commit.
/// The hash is cut to 62 bits, which every backend can hold.
pub(crate) fn revision_of(body: &str) -> u64 {
    xxh3_64(body.as_bytes()) >> 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item_with(body: &str) -> Item {
        Item { key: Key::new("partition", "sort"), revision: revision_of(body), body: body.into() }
    }

    #[test]
    fn a_record_is_stored_with_its_format() {
        let body = encode(&7_u32);
        assert_eq!(body, r#"{"format":1,"record":7}"#);
        assert_eq!(decode::<u32>(&item_with(&body)).unwrap(), 7);
    }

    #[test]
    fn a_later_format_is_told_apart_from_damage() {
        let cases = [
            (r#"{"format":2,"record":"seven"}"#, "the registry has format 2, which needs a newer Fleet"),
            (r#"{"format":1,"record":"seven"}"#, "the registry's item partition sort cannot be read: "),
            (r#"{"format":1,"#, "the registry's item partition sort cannot be read: "),
        ];
        for (body, expected) in cases {
            let Err(Error::Fault(message)) = decode::<u32>(&item_with(body)) else {
                panic!("{body} is not a fault");
            };
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
