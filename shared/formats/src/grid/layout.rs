//! The columns of a grid's table: how many there are, and what each is called.

use fleet_model::contract::Contract;
use fleet_model::structure::Binding;

use super::head::HeadRow;
use super::kind::{GridKind, column_letters};
use crate::reader_limits::MAX_NUMBERED_COLUMNS;

#[derive(Clone)]
pub struct Layout {
    /// The header's names, made distinct. A name is empty where the header gives none.
    pub header: Vec<String>,
    /// The number of the column that is called `column_1` if it has no name.
    pub margin: usize,
    /// No value may lie at or beyond this column.
    pub width: usize,
    /// A CSV record must have at least this many fields.
    min_fields: usize,
}

impl Layout {
    /// `fields` counts the header's fields if it is a CSV record, which may end with unnamed ones.
    pub fn with_header(header: Vec<String>, fields: Option<usize>, contract: Option<&Contract>) -> Self {
        let width = match fields {
            Some(fields) => fields.min(MAX_NUMBERED_COLUMNS),
            None => header.len(),
        };
        let margin = pinned_margin(&header, contract);
        let min_fields = header.len();
        Self { header, margin, width: width.max(1), min_fields }
    }

    /// `rows` are the table's first rows.
    pub fn without_header(rows: &[HeadRow], contract: Option<&Contract>) -> Self {
        let margin = pinned_margin(&[], contract);
        let contract_fields = contract.map(|contract| margin + contract.columns.len());
        let Some(fields) = fields_without_header(rows, contract_fields) else {
            return Self { header: Vec::new(), margin, width: MAX_NUMBERED_COLUMNS, min_fields: 0 };
        };
        let fields = fields.min(MAX_NUMBERED_COLUMNS);
        Self { header: Vec::new(), margin, width: fields.max(1), min_fields: fields }
    }

    /// Returns why a row does not fit the table, if it is too wide or too short.
    #[inline]
    pub fn width_fault(&self, last_column: usize, fields: Option<usize>, kind: GridKind) -> Option<String> {
        if last_column >= self.width {
            let at = kind.column_label(last_column);
            let end = kind.column_label(self.width - 1);
            return Some(format!("it has a value in {at}, but the table ends at {end}"));
        }
        if let Some(fields) = fields
            && fields < self.min_fields
        {
            return Some(format!("it has {fields} of the table's {} fields", self.min_fields));
        }
        None
    }

    /// Returns the name that the header gives the column, if it gives one.
    pub fn header_name(&self, column: usize) -> Option<&str> {
        let name = self.header.get(column)?;
        if name.is_empty() { None } else { Some(name.as_str()) }
    }

    /// Returns the header's name for the column, or else makes one up by counting from `margin`.
    pub fn column_name(&self, column: usize, margin: usize) -> String {
        if let Some(name) = self.header_name(column) {
            return name.to_owned();
        }
        let mut name = match column.checked_sub(margin) {
            Some(offset) => format!("column_{}", offset + 1),
            None => format!("unnamed column {}", column_letters(column)),
        };
        while self.header.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        name
    }

    /// Whether the column is one of the contract's, whose names `binding` holds.
    pub fn is_bound(&self, column: usize, binding: Option<&Binding>) -> bool {
        let Some(binding) = binding else {
            return false;
        };
        column >= self.margin && binding.find(&self.column_name(column, self.margin)).is_some()
    }
}

/// Returns how many fields the records of a CSV file have when no header says so, or `None` for a worksheet.
///
/// The first record decides, unless it seems to be a short one: shorter than the contract expects while
/// another record is not, or, with no contract, shorter than most records.
fn fields_without_header(rows: &[HeadRow], contract_fields: Option<usize>) -> Option<usize> {
    let first = rows.first()?.fields?;
    let widths: Vec<usize> = rows.iter().filter_map(|row| row.fields).collect();

    let Some(expected) = contract_fields else {
        return Some(first.max(most_frequent(&widths)));
    };
    let is_first_short = first < expected && widths.iter().any(|&width| width >= expected);
    Some(if is_first_short { expected } else { first })
}

/// Returns the width that occurs most often. Of several that do, it returns the greatest.
fn most_frequent(widths: &[usize]) -> usize {
    let mut best_width = 0;
    let mut best_count = 0;
    for &width in widths {
        let count = widths.iter().filter(|&&other| other == width).count();
        if count > best_count || (count == best_count && width > best_width) {
            best_width = width;
            best_count = count;
        }
    }
    best_width
}

/// Whether `name` starts like the name that a column gets where the header gives it none. A header's own
/// `column_name` matches too.
pub fn is_generated_name(name: &str) -> bool {
    name.starts_with("column_") || name.starts_with("unnamed ")
}

/// Returns the margin that numbers the unnamed columns as they were numbered when the contract was made.
fn pinned_margin(header: &[String], contract: Option<&Contract>) -> usize {
    let Some(contract) = contract else {
        return 0;
    };
    let Some(first_named) = header.iter().position(|name| !name.is_empty()) else {
        return contract.source.as_ref().and_then(|source| source.left_margin).unwrap_or(0);
    };

    // The contract's leading `column_1`, `column_2` and so on lie just left of the first named column.
    let mut leading_unnamed = 0;
    for column in &contract.columns {
        if column.source_name != format!("column_{}", leading_unnamed + 1) {
            break;
        }
        leading_unnamed += 1;
    }
    first_named.saturating_sub(leading_unnamed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_header_the_first_record_sets_the_width_unless_it_is_short() {
        let cases = [
            ("1,2,3\n1,2\n1,2", None, 3),
            ("1,2\n1,2,3\n1,2,3", None, 3),
            ("1,2\n1,2,3", None, 3),
            ("1,2\n1,2\n1,2,3", None, 2),
            ("1,2\n1,2\n1,2,3", Some(3), 3),
            ("1,2\n1,2", Some(3), 2),
        ];
        for (text, contract_fields, expected) in cases {
            let rows = HeadRow::from_lines(text);
            assert_eq!(fields_without_header(&rows, contract_fields), Some(expected), "{text:?}");
        }
    }

    #[test]
    fn an_unnamed_column_is_numbered_from_the_margin_and_takes_no_name_of_the_headers() {
        let header = ["", "", "", "Column_2"].map(str::to_owned).to_vec();
        let layout = Layout::with_header(header, None, None);
        let margin = 1;
        for (column, expected) in
            [(0, "unnamed column A"), (1, "column_1"), (2, "column_2_"), (3, "Column_2")]
        {
            assert_eq!(layout.column_name(column, margin), expected);
        }
    }
}
