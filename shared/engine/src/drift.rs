//! Decides whether a file has drifted from its approved contract. The whole rule is in this file: the
//! readers and the profiler only gather the evidence.
//!
//! A file has drifted if any of these holds:
//!
//! - **It is read differently.** Its file type, sheet, delimiter, encoding, header flag or record path is
//!   not the approved one. Records that have moved within a JSON or XML document count as a new path.
//! - **A column is new.** Names are compared without regard to case, spacing or Unicode form.
//! - **A column is missing.** A CSV file or a sheet must have every column. JSON and XML may leave out a
//!   column that is optional or has a default.
//! - **The columns are in another order**, in a CSV file or a sheet.
//! - **A column has changed its type or format.** None of its values converts, and at least
//!   `MIN_UNCONVERTED_VALUES` were refused.
//! - **The list of records is absent** rather than empty, and the load strategy is `replace`.
//!
//! Anything else that is wrong with a value makes a bad row, which is for `validate` to find.

use std::collections::HashSet;

use fleet_model::ReasonCode::SchemaDriftDetected;
use fleet_model::contract::{Column, Contract, DataType};
use fleet_model::names::{comparable, listed, quoted, shortened};
use fleet_model::structure::{Binding, rules};
use fleet_model::{Parsing, Refusal};

use crate::profile::{ColumnProfile, Profile};

/// A column in which no value converts has drifted if it has this many values. Fewer are bad rows.
const MIN_UNCONVERTED_VALUES: u64 = 10;

const MAX_LISTED_DIFFERENCES: usize = 100;
const MAX_LISTED_COLUMNS: usize = 200;
const MAX_DIFFERENCES_CHARS: usize = 20_000;

/// The refusal for a file that has drifted from `contract`, if it has.
pub fn refusal(profile: &Profile, contract: &Contract) -> Option<Refusal> {
    let differences = differences(profile, contract);
    if differences.is_empty() {
        return None;
    }

    let list = listed(differences, MAX_LISTED_DIFFERENCES, "; ");
    Some(SchemaDriftDetected.because(format!(
        "The file does not have the structure that was approved for it: {}. Restore the structure, or have the \
         new one approved (`schema.version`: send the file under a new one).",
        shortened(&list, MAX_DIFFERENCES_CHARS)
    )))
}

/// Each way in which a file has drifted from `contract`. The profile must have been made under that contract.
pub fn differences(profile: &Profile, contract: &Contract) -> Vec<String> {
    let names: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).collect();
    let has_rows = profile.rows > profile.invalid_rows;
    let file = FileOutline { parsing: &profile.source, names: &names, has_rows };
    let mut differences = structural_differences(&file, contract);

    for column in &profile.columns {
        if let Some(change) = type_change(column) {
            differences.push(change);
        }
    }

    // Some exporters leave out an empty list, which is harmless unless the file would empty the table.
    if contract.load_strategy.replaces_table()
        && let Some(missing_records) = &profile.missing_records
    {
        differences.push(missing_records.clone());
    }
    differences
}

/// Whether a file that is read by `parsing` and has these columns would fit `contract`, as far as that can
/// be told without its values.
pub fn fits(contract: &Contract, parsing: &Parsing, names: &[&str]) -> bool {
    let file = FileOutline { parsing, names, has_rows: true };
    structural_differences(&file, contract).is_empty()
}

/// Whether a file that is read by `parsing` is read as `approved` says. Only the reader can tell where its records are.
pub fn is_read_alike(parsing: &Parsing, approved: &Parsing) -> bool {
    let parsing = Parsing { record_path: approved.record_path.clone(), ..parsing.clone() };
    parsing_differences(&parsing, approved).is_empty()
}

/// Whether the profiler should try the column's type on its values. A string has no format that could
/// change, and an ignored column is never converted.
pub(crate) fn can_drift_by_type(column: &Column) -> bool {
    !column.ignore && column.data_type() != DataType::String
}

/// Whether the profiler should look for records elsewhere, given what it found at the contract's path.
/// Records that have moved are drift, and must not pass for an empty file.
pub(crate) fn records_may_have_moved(at_approved_path: &Profile) -> bool {
    at_approved_path.rows == 0 && at_approved_path.source.record_path.is_some()
}

/// Whether what the profiler found elsewhere is the moved records. A single record is not enough, since
/// nearly any document, even an error message, can be read as one.
pub(crate) fn are_moved_records(found_elsewhere: &Profile) -> bool {
    found_elsewhere.rows > 1
}

/// What is known of a file without looking at its values.
struct FileOutline<'a> {
    parsing: &'a Parsing,
    /// The names of the columns, in the file's order.
    names: &'a [&'a str],
    /// The file has at least one well-formed row.
    has_rows: bool,
}

fn structural_differences(file: &FileOutline, contract: &Contract) -> Vec<String> {
    let mut differences = match &contract.source {
        Some(approved) => parsing_differences(file.parsing, approved),
        None => Vec::new(),
    };

    // For each known column, in the file's order, `positions` gets its position in the contract.
    let binding = Binding::of(contract);
    let mut positions = Vec::new();
    let mut new_columns = Vec::new();
    for name in file.names {
        match binding.find(name) {
            Some(position) => positions.push(position),
            None => new_columns.push(quoted(name)),
        }
    }
    let missing_columns = missing_columns(file, contract, &positions);

    if !new_columns.is_empty() {
        differences.push(describe_columns(new_columns, "new"));
    }
    if !missing_columns.is_empty() {
        differences.push(describe_columns(missing_columns, "missing"));
    }
    if file.parsing.file_type.is_grid()
        && let Some(change) = order_change(contract, &positions)
    {
        differences.push(change);
    }
    differences
}

fn parsing_differences(sent: &Parsing, approved: &Parsing) -> Vec<String> {
    // The other settings of two file types cannot be compared, so the type is the only difference reported.
    if sent.file_type != approved.file_type {
        return vec![describe_setting(
            "file type",
            &sent.file_type.to_string(),
            &approved.file_type.to_string(),
        )];
    }

    // A sheet's name is compared as loosely as a column's. Every other setting must be equal.
    let mut sent = sent.clone();
    if comparable_sheet_name(&sent) == comparable_sheet_name(approved) {
        sent.sheet_name.clone_from(&approved.sheet_name);
    }

    let mut differences = Vec::new();
    for ((setting, sent_value), (_, approved_value)) in rules(&sent).into_iter().zip(rules(approved)) {
        if sent_value != approved_value {
            differences.push(describe_setting(setting, &sent_value, &approved_value));
        }
    }
    differences
}

fn comparable_sheet_name(parsing: &Parsing) -> String {
    comparable(parsing.sheet_name.as_deref().unwrap_or_default())
}

/// The quoted names of the contract's columns that the file must have, but that are not among `positions`.
fn missing_columns(file: &FileOutline, contract: &Contract, positions: &[usize]) -> Vec<String> {
    let present: HashSet<usize> = positions.iter().copied().collect();
    let mut missing = Vec::new();
    for (position, column) in contract.columns.iter().enumerate() {
        if !present.contains(&position) && must_have_column(file, contract, column) {
            missing.push(quoted(&column.source_name));
        }
    }
    missing
}

/// In a file without rows, only a header can show that a column is missing.
fn must_have_column(file: &FileOutline, contract: &Contract, column: &Column) -> bool {
    if file.parsing.file_type.is_grid() {
        let has_header = !file.names.is_empty();
        return file.has_rows || has_header;
    }
    file.has_rows && contract.requires(column) && column.default.is_none()
}

/// Names the first two neighbouring columns that the contract has the other way round.
fn order_change(contract: &Contract, positions: &[usize]) -> Option<String> {
    let swapped = positions.windows(2).find(|pair| pair[0] > pair[1])?;
    let earlier = quoted(&contract.columns[swapped[0]].source_name);
    let later = quoted(&contract.columns[swapped[1]].source_name);
    Some(format!("the column order has changed: {earlier} now comes before {later}"))
}

fn type_change(column: &ColumnProfile) -> Option<String> {
    let unconverted = column.unconverted.as_ref()?;
    if unconverted.count < MIN_UNCONVERTED_VALUES {
        return None;
    }
    Some(format!(
        "column {} has changed its type or format, and none of its values fits: the first is {} (expected {})",
        quoted(&column.name),
        unconverted.first_value,
        unconverted.expected
    ))
}

fn describe_setting(setting: &str, sent: &str, approved: &str) -> String {
    format!("the {setting} is {}, not {}", quoted(sent), quoted(approved))
}

fn describe_columns(quoted_names: Vec<String>, state: &str) -> String {
    if let [name] = quoted_names.as_slice() {
        return format!("column {name} is {state}");
    }
    format!("columns {} are {state}", listed(quoted_names, MAX_LISTED_COLUMNS, ", "))
}

#[cfg(test)]
mod tests {
    use fleet_formats::{Parallelism, SourceFile};
    use fleet_model::FileType;

    use fleet_model::contract::LoadStrategy;

    use super::*;
    use crate::profile::profile;

    const NO_DRIFT: &[&str] = &[];

    fn csv() -> Parsing {
        Parsing { delimiter: Some(",".into()), has_header: Some(true), ..Parsing::of(FileType::Csv) }
    }

    fn sheet(name: &str) -> Parsing {
        Parsing { sheet_name: Some(name.into()), ..Parsing::of(FileType::Excel) }
    }

    fn json_at(record_path: &str) -> Parsing {
        Parsing { record_path: Some(record_path.into()), ..Parsing::of(FileType::Json) }
    }

    /// The contract has a required integer "Id" and an optional text "Full name".
    fn contract(source: Parsing) -> Contract {
        let id = Column { required: true, ..Column::new("Id", "id", DataType::Integer) };
        let name = Column::new("Full name", "full_name", DataType::String);
        Contract { source: Some(source), columns: vec![id, name], ..Contract::default() }
    }

    fn drift_of_names(parsing: Parsing, names: &[&str]) -> Vec<String> {
        let file = FileOutline { parsing: &parsing, names, has_rows: true };
        structural_differences(&file, &contract(parsing.clone()))
    }

    fn drift_of_file(text: &str, parsing: &Parsing, contract: &Contract) -> Vec<String> {
        let source = SourceFile { input: &text.as_bytes(), parsing, contract: Some(contract) };
        differences(&profile(source, Parallelism::default()).unwrap(), contract)
    }

    #[test]
    fn a_file_that_is_read_differently_has_drifted() {
        let semicolons = Parsing { delimiter: Some(";".into()), ..csv() };
        let headerless = Parsing { has_header: Some(false), ..csv() };
        let stated_utf8 = Parsing { encoding: Some("utf8".into()), ..csv() };
        let cases: [(Parsing, Parsing, &[&str]); 7] = [
            (csv(), stated_utf8, NO_DRIFT),
            (csv(), semicolons, &[r#"the delimiter is ";", not ",""#]),
            (csv(), headerless, &[r#"the has_header is "false", not "true""#]),
            (csv(), json_at("/*"), &[r#"the file type is "json", not "csv""#]),
            (sheet("Stock list"), sheet("STOCKLIST"), NO_DRIFT),
            (sheet("Stock"), sheet("Data"), &[r#"the sheet name is "Data", not "Stock""#]),
            (json_at("/a/*"), json_at("/A/*"), &[r#"the record path is "/A/*", not "/a/*""#]),
        ];
        for (approved, sent, expected) in cases {
            assert_eq!(parsing_differences(&sent, &approved), expected, "{sent}");
        }
    }

    #[test]
    fn a_grid_drifts_by_names_and_order_but_not_by_spelling() {
        let cases: [(&[&str], &[&str]); 4] = [
            (&["ID", "Full  Name"], NO_DRIFT),
            (&["Id", "Name"], &[r#"column "Name" is new"#, r#"column "Full name" is missing"#]),
            (&["Id", "Full name", "A", "B"], &[r#"columns "A", "B" are new"#]),
            (&["Full name", "Id"], &[r#"the column order has changed: "Full name" now comes before "Id""#]),
        ];
        for (names, expected) in cases {
            assert_eq!(drift_of_names(csv(), names), expected, "{names:?}");
        }
    }

    #[test]
    fn json_may_reorder_fields_and_leave_out_optional_ones() {
        let cases: [(&[&str], &[&str]); 4] = [
            (&["Full name", "Id"], NO_DRIFT),
            (&["Id"], NO_DRIFT),
            (&["Full name"], &[r#"column "Id" is missing"#]),
            (&["Id", "Age"], &[r#"column "Age" is new"#]),
        ];
        for (names, expected) in cases {
            assert_eq!(drift_of_names(Parsing::of(FileType::Json), names), expected, "{names:?}");
        }
    }

    #[test]
    fn without_rows_only_a_header_shows_a_missing_column() {
        let cases: [(Parsing, &[&str], &[&str]); 3] = [
            (csv(), &["Id"], &[r#"column "Full name" is missing"#]),
            (csv(), &[], NO_DRIFT),
            (json_at("/*"), &[], NO_DRIFT),
        ];
        for (parsing, names, expected) in cases {
            let file = FileOutline { parsing: &parsing, names, has_rows: false };
            assert_eq!(structural_differences(&file, &contract(parsing.clone())), expected, "{names:?}");
        }
    }

    #[test]
    fn a_column_changes_type_when_ten_values_are_refused_and_none_converts() {
        let checked = contract(csv());
        let mut sensitive = contract(csv());
        sensitive.columns[0].sensitive = true;
        let mut ignored = contract(csv());
        ignored.columns[0].ignore = true;

        // Each case gives the contract, the refused values, the good ones after them, and the value shown.
        let cases = [
            (&checked, 9, 0, None),
            (&checked, 10, 0, Some(r#""x""#)),
            (&checked, 50, 1, None),
            (&sensitive, 10, 0, Some("***")),
            (&ignored, 10, 0, None),
        ];
        for (contract, refused, good, shown_value) in cases {
            let text = format!("Id,Full name\n{}{}", "x,Ada\n".repeat(refused), "1,Ada\n".repeat(good));
            let mut expected = Vec::new();
            if let Some(value) = shown_value {
                expected.push(format!(
                    "column \"Id\" has changed its type or format, and none of its values fits: the first \
                     is {value} (expected a whole number like 1234)"
                ));
            }
            assert_eq!(drift_of_file(&text, &csv(), contract), expected, "{refused} refused, {good} good");
        }
    }

    #[test]
    fn moved_records_are_drift_and_an_absent_list_is_drift_under_replace() {
        let moved = r#"the record path is "/b/*", not "/a/*""#;
        let absent = r#"it has nothing at "/a/*", where even a file with no records has an empty list"#;
        let cases: [(LoadStrategy, &str, &[&str]); 4] = [
            (LoadStrategy::Append, r#"{"b": [{"Id": 1}, {"Id": 2}]}"#, &[moved]),
            (LoadStrategy::Append, r#"{"message": "try later"}"#, NO_DRIFT),
            (LoadStrategy::Replace, r#"{"message": "try later"}"#, &[absent]),
            (LoadStrategy::Replace, r#"{"a": []}"#, NO_DRIFT),
        ];
        for (load_strategy, text, expected) in cases {
            let contract = Contract { load_strategy, ..contract(json_at("/a/*")) };
            assert_eq!(drift_of_file(text, &Parsing::of(FileType::Json), &contract), expected, "{text}");
        }
    }
}
