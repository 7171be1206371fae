//! Counts the records of a file by the values of some of their fields, in memory that does not grow with the file.

use std::collections::BTreeMap;
use std::io::{self, BufRead};

use fleet_formats::json::scan::Scanner;
use fleet_model::contract::DELETED;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::MAX_RECORD_NESTING;

/// This many groups are told apart.
pub const MAX_GROUPS: usize = 20_000;

/// Which records are counted, and by what.
#[derive(Clone, Copy, Serialize)]
pub enum GroupBy<'a> {
    /// Every record, by these fields.
    Partition(&'a [String]),
    /// The deletes alone, by the fields of their key.
    DeletedKey(&'a [String]),
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordGroups {
    /// The number of records, by a hash of their group's values.
    pub rows: BTreeMap<u64, u64>,
    /// The records of the groups that came after the first [`MAX_GROUPS`].
    pub other_rows: u64,
}

impl GroupBy<'_> {
    pub fn count(self, records: impl BufRead) -> io::Result<RecordGroups> {
        let mut groups = RecordGroups::default();
        for line in records.lines() {
            let Some(values) = self.values_in(&line?)? else { continue };
            let hash = hash_of(&values);
            if groups.rows.len() < MAX_GROUPS || groups.rows.contains_key(&hash) {
                *groups.rows.entry(hash).or_default() += 1;
            } else {
                groups.other_rows += 1;
            }
        }
        Ok(groups)
    }

    /// The values, as JSON, of the group that has this hash.
    pub fn values_of(self, records: impl BufRead, hash: u64) -> io::Result<Vec<String>> {
        for line in records.lines() {
            if let Some(values) = self.values_in(&line?)?
                && hash_of(&values) == hash
            {
                return Ok(values);
            }
        }
        Ok(Vec::new())
    }

    /// Returns `None` for a record that is not counted. A field that the record lacks is null.
    fn values_in(self, record: &str) -> io::Result<Option<Vec<String>>> {
        let is_complete = true;
        let Ok(Some(members)) = Scanner::new(record, is_complete).members(MAX_RECORD_NESTING) else {
            return Err(io::Error::other("a record is not a JSON object"));
        };
        let json_of =
            |field: &str| members.iter().find(|(name, _)| name == field).map_or("null", |(_, json)| json);
        let fields = match self {
            Self::DeletedKey(_) if json_of(DELETED) != "true" => return Ok(None),
            Self::Partition(fields) | Self::DeletedKey(fields) => fields,
        };
        Ok(Some(fields.iter().map(|field| json_of(field).to_owned()).collect()))
    }
}

/// Values that a curated column takes for equal have the same hash, even if their contracts give them other types.
fn hash_of(values: &[String]) -> u64 {
    let plain: Vec<&str> = values.iter().map(|json| plain_value(json)).collect();
    xxh3_64(plain.join("\n").as_bytes())
}

fn plain_value(json: &str) -> &str {
    if let Some(text) = json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return text.trim_end_matches(' ').trim_end_matches("T00:00:00Z");
    }
    let is_decimal = json.contains('.') && !json.contains(['e', 'E']);
    if is_decimal { json.trim_end_matches('0').trim_end_matches('.') } else { json }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RECORDS: &str = r#"{"shop":"a","_fleet_deleted":true}
{"shop":"a  ","_fleet_deleted":false}
{"shop":null,"_fleet_deleted":false}
{"other":1}
{"shop":"b","_fleet_deleted":true}
"#;

    fn described(by: GroupBy) -> Vec<String> {
        let describe =
            |(hash, rows)| format!("{} {rows}", by.values_of(RECORDS.as_bytes(), hash).unwrap().concat());
        let mut groups: Vec<String> =
            by.count(RECORDS.as_bytes()).unwrap().rows.into_iter().map(describe).collect();
        groups.sort();
        groups
    }

    #[test]
    fn records_are_grouped_as_the_warehouse_compares_them() {
        let shop = ["shop".to_owned()];
        assert_eq!(described(GroupBy::Partition(&shop)), [r#""a" 2"#, r#""b" 1"#, "null 2"]);
        assert_eq!(described(GroupBy::DeletedKey(&shop)), [r#""a" 1"#, r#""b" 1"#]);
    }

    #[test]
    fn a_value_keeps_its_group_when_its_type_is_widened() {
        let hash = |json: &str| hash_of(&[json.to_owned()]);
        for (before, after) in
            [("10", r#""10""#), ("10", "10.00"), (r#""2026-03-01""#, r#""2026-03-01T00:00:00Z""#)]
        {
            assert_eq!(hash(before), hash(after), "{before}");
        }
        assert_ne!(hash("10"), hash("1"));
    }

    #[test]
    fn groups_beyond_the_limit_are_counted_together() {
        let records: String = (0..MAX_GROUPS + 5).chain([0]).map(|n| format!("{{\"n\":{n}}}\n")).collect();
        let groups = GroupBy::Partition(&["n".to_owned()]).count(records.as_bytes()).unwrap();
        assert_eq!((groups.rows.values().sum::<u64>(), groups.other_rows), (MAX_GROUPS as u64 + 1, 5));
    }
}
