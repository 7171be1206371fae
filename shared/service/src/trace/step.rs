//! What a trace says of one row, and how that is laid out for a person.

use fleet_formats::Place;
use fleet_model::names::{comparable, quoted};
use fleet_model::{BatchId, Dataset, UploadId, Version};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

/// One row that a batch gave the table. Another source's batch has no upload, and so no file.
#[derive(Debug, Serialize)]
pub struct Step {
    pub upload_id: Option<UploadId>,
    pub file_name: Option<String>,
    pub sheet: Option<String>,
    /// The sheet's row, or the line on which the record starts.
    pub row: Option<u64>,
    /// The record's number in a JSON or XML file.
    pub record: Option<u64>,
    pub received_at_utc: Option<Timestamp>,
    pub dataset: Dataset,
    pub schema_version: Version,
    pub revision: Option<u32>,
    #[serde(rename = "_batch_id")]
    pub batch_id: BatchId,
    #[serde(rename = "_row")]
    pub batch_row: u64,
    pub current: bool,
    pub standing: Standing,
    /// Whether the row deletes its key.
    pub deletes: bool,
    /// The row's filled cells as the file has them, by the file's own names.
    pub sent: Option<Map<String, Value>>,
    /// The cells that the sender changed afterwards, with their new values.
    pub edited: Map<String, Value>,
    pub loaded: Map<String, Value>,
    /// Each loaded column that comes straight from a cell, with the name that the file has for it.
    #[serde(skip)]
    pub sources: Vec<(String, String)>,
    /// Where the sender's file is kept.
    pub original_path: Option<String>,
    /// Why the file has not been read, if it has not.
    pub unread: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Current,
    /// Its batch counts, but another row has won.
    Replaced,
    /// A correction, or the same file under a later revision, has taken its batch's place.
    Superseded,
    Retracted,
}

fleet_model::display_as_stored!(Standing);

/// One column of a step, as a table shows it.
pub struct Line<'a> {
    /// The column's name in the file, unless it is derived.
    pub source_name: Option<&'a str>,
    pub sent: Option<&'a str>,
    pub edited: Option<&'a str>,
    /// Its name in the table and its value there, unless it is not loaded.
    pub loaded: Option<(&'a str, &'a Value)>,
}

impl Step {
    /// Puts each loaded value beside the cell that it came from. The cells that were not loaded come last.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let mut unpaired: Vec<(String, &String, &Value)> =
            self.sent.iter().flatten().map(|(name, value)| (comparable(name), name, value)).collect();
        let edited = |name: &str| self.edited.get(name).and_then(Value::as_str);
        let mut lines = Vec::new();
        for (name, value) in &self.loaded {
            let source = self.sources.iter().find(|(target, _)| target == name).map(|(_, source)| source);
            let wanted = source.map(|source| comparable(source));
            let index = unpaired.iter().position(|(name, ..)| Some(name) == wanted.as_ref());
            let cell = index.map(|index| unpaired.remove(index));
            let source_name = cell.as_ref().map(|(_, name, _)| *name).or(source).map(String::as_str);
            let sent = cell.and_then(|(.., value)| value.as_str());
            lines.push(Line {
                source_name,
                sent,
                edited: source_name.and_then(edited),
                loaded: Some((name, value)),
            });
        }
        for (_, name, value) in unpaired {
            lines.push(Line {
                source_name: Some(name),
                sent: value.as_str(),
                edited: edited(name),
                loaded: None,
            });
        }
        lines
    }

    /// Where the row is in its file, such as `sheet "May", row 14`.
    pub fn place(&self) -> Option<String> {
        let place = Place { row: self.row?, record: self.record };
        Some(match &self.sheet {
            Some(sheet) => format!("sheet {}, {place}", quoted(sheet)),
            None => place.to_string(),
        })
    }
}
