//! Defines the rules that say where a file's table lies, and how its rows are reshaped.
//!
//! The doc comments on these types and their fields are published in `docs/schemas/contract.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The name of the column that `xsi_type` makes, or its last part if the element is nested.
pub const XSI_TYPE: &str = "xsi:type";

/// The table's last row, which holds totals. It is left out, and the file is refused unless it adds up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TotalRow {
    /// The source name of the column that holds the row's label.
    pub column: String,
    /// A regular expression that the whole label must match.
    pub pattern: String,
    /// The source names of the columns whose totals are checked.
    pub sums: Vec<String>,
}

/// Rows that are left out, such as subtotals.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkipRule {
    /// The source name of the column that is looked at.
    pub column: String,
    /// A regular expression that the whole cell must match.
    pub pattern: String,
}

/// Makes a row of each cell in some of the file's columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unpivot {
    /// A regular expression that the whole name of such a column must match.
    pub columns: String,
    /// The source name of the new column that holds their names.
    pub names_to: String,
    /// The source name of the new column that holds their values.
    pub values_to: String,
}

/// What becomes of a CSV row that shows signs of a misplaced delimiter.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuspectRows {
    Reject,
    Allow,
}

/// How a JSON document holds its table, if not as an array of objects.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RecordForm {
    /// Each record is an array. The columns' names are at `names_path`, or else there are none.
    Arrays,
    /// Each record is an array, and the first array holds the columns' names.
    ArraysWithHeader,
    /// An object has one list of values for each column.
    Columns,
    /// An object has one record under each key.
    Keyed,
}

/// XML elements that each give a field's name and its value, such as `<field name="city">Porto</field>`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedFields {
    pub element: String,
    /// The attribute or child element that holds the name.
    pub name: String,
    /// The attribute or child element that holds the value. Unless set, the element's own text does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

/// A rule that was worked out from the file, and not stated by its sender.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Guess {
    SheetName,
    Delimiter,
    Encoding,
    HasHeader,
}
