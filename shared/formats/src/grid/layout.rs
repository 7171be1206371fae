//! A grid's table once it is settled: its columns and their names, and which rows do not belong to it.

use std::ops::Range;

use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::comparable;
use fleet_model::structure::Binding;

use super::body::Body;
use super::head::HeldRow;
use super::header::trimmed_name;
use super::kind::{GridKind, column_letters};
use super::titles::HEADERLESS_SAMPLE_ROWS;
use crate::chunk::Row;
use crate::error::Result;
use crate::reader_limits::MAX_NUMBERED_COLUMNS;
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::text_pattern::TextPattern;

/// A worksheet's first file may have this many columns without a name to the right of its header.
const MAX_UNNAMED_COLUMNS: usize = 30;

#[derive(Default)]
pub struct Layout {
    /// The header's names, made distinct. A name is empty where the header gives none.
    pub header: Vec<String>,
    pub header_height: usize,
    /// The number of the column that is called `column_1` if it has no name.
    pub margin: usize,
    /// No value may lie at or beyond this column.
    pub width: usize,
    /// A CSV record with more fields than this is suspect, even if they are empty.
    pub usual_fields: usize,
    pub body: Body,
    pub skips_notes: bool,
    /// A CSV record must have at least this many fields.
    min_fields: usize,
    /// The header was found without a contract's names to go by.
    is_guessed: bool,
    /// Set if all the first records have one number of fields, and it is not the header's.
    disagreement: Option<Disagreement>,
    /// The cells of each row of the header, if a repeat of it is to be skipped.
    repeatable_rows: Vec<Vec<(usize, String)>>,
    total_label: Option<RowLabel>,
    /// The labels of `skip_rows`, which the grid needs only for the rows below a total.
    skipped_labels: Vec<RowLabel>,
}

struct Disagreement {
    header_row: u64,
    header_fields: usize,
    record_fields: usize,
}

struct RowLabel {
    column: usize,
    pattern: TextPattern,
}

impl Layout {
    /// `names` are those of the rows `header`, and `rows` are the first below it.
    pub fn with_header(
        names: Vec<String>,
        header: &[HeldRow],
        rows: &[HeldRow],
        kind: GridKind,
        source: SourceFile,
    ) -> Self {
        let margin = pinned_margin(&names, source.contract);
        let header_fields = header.iter().filter_map(|row| row.form.fields).max();
        let width = match (kind, source.contract) {
            (GridKind::Delimited, _) => header_fields.unwrap_or(0),
            (GridKind::Worksheet, Some(contract)) => names.len().max(end_of_unnamed(contract, margin)),
            (GridKind::Worksheet, None) => names.len() + MAX_UNNAMED_COLUMNS,
        };
        let width = width.clamp(1, MAX_NUMBERED_COLUMNS);

        let mut layout =
            Self { min_fields: names.len(), header: names, ..Self::of_rows(rows, margin, width) };
        layout.is_guessed = source.contract.is_none();
        layout.header_height = header.len();
        layout.usual_fields = layout.usual_fields.max(header_fields.unwrap_or(0));
        if let (Some(row), Some(header_fields)) = (header.last(), header_fields)
            && let Some(record_fields) = common_fields(rows)
        {
            layout.disagreement = Some(Disagreement { header_row: row.number, header_fields, record_fields });
        }
        layout
    }

    /// `rows` are the table's first rows.
    pub fn without_header(rows: &[HeldRow], source: SourceFile) -> Self {
        let margin = pinned_margin(&[], source.contract);
        let contract_fields = source.contract.map(|contract| margin + contract.columns.len());
        let sample = &rows[..rows.len().min(HEADERLESS_SAMPLE_ROWS)];
        let Some(fields) = fields_without_header(sample, contract_fields) else {
            return Self::of_rows(rows, margin, MAX_NUMBERED_COLUMNS);
        };
        let fields = fields.min(MAX_NUMBERED_COLUMNS);
        Self { min_fields: fields, ..Self::of_rows(rows, margin, fields.max(1)) }
    }

    /// Surplus fields are harmless as far as every row has them.
    fn of_rows(rows: &[HeldRow], margin: usize, width: usize) -> Self {
        let field_counts = rows.iter().filter_map(|row| row.form.fields);
        let usual_fields = field_counts.filter(|&fields| fields >= width).min().unwrap_or(width);
        Self { margin, width, usual_fields, body: Body::of(rows), ..Self::default() }
    }

    /// Takes the rules for the rows that are no records.
    pub fn set_rules(&mut self, header: &[HeldRow], parsing: &Parsing) -> Result<()> {
        self.skips_notes = parsing.skip_notes;

        // In a table of one column, a value may well equal the column's name.
        for row in header.iter().filter(|row| parsing.skip_repeated_header && row.has_several_values()) {
            let cells = row.cells.iter().map(|cell| (cell.column, trimmed_name(&cell.text).to_owned()));
            self.repeatable_rows.push(cells.collect());
        }

        if let Some(total) = &parsing.total_row {
            self.total_label = self.row_label(&total.column, &total.pattern)?;
            for rule in &parsing.skip_rows {
                self.skipped_labels.extend(self.row_label(&rule.column, &rule.pattern)?);
            }
        }
        Ok(())
    }

    /// Returns `None` if the table has no column of that name.
    fn row_label(&self, column_name: &str, pattern: &str) -> Result<Option<RowLabel>> {
        let name = comparable(column_name);
        let has_name = |&column: &usize| comparable(&self.column_name(column, self.margin)) == name;
        let Some(column) = (0..self.width).find(has_name) else { return Ok(None) };
        Ok(Some(RowLabel { column, pattern: TextPattern::of_contract(pattern)? }))
    }

    /// Returns how many columns the header names, or else the records fill.
    pub fn named_width(&self) -> usize {
        self.header.iter().filter(|name| !name.is_empty()).count().max(self.body.width())
    }

    #[inline]
    pub fn repeats_header(&self, row: Row) -> bool {
        self.repeatable_rows.iter().any(|names| {
            // Nearly every record differs in the last byte of its first cell, which spares it the trimming.
            let first_cell = row.cells().next().map(|(_, _, text)| text.trim_ascii_end().as_bytes().last());
            let cells = row.cells().map(|(column, _, text)| (column, trimmed_name(text)));
            first_cell == Some(names[0].1.as_bytes().last())
                && cells.eq(names.iter().map(|(column, name)| (*column, name.as_str())))
        })
    }

    /// Whether the row has the total's label, and some value beside it.
    #[inline]
    pub fn is_total(&self, row: Row) -> bool {
        let Some(label) = &self.total_label else { return false };
        let text = row.cells().find(|&(column, ..)| column == label.column).map_or("", |(_, _, text)| text);
        label.pattern.is_match(text.trim()) && row.cells().any(|(column, ..)| column != label.column)
    }

    /// Whether `skip_rows` leaves the row out, so that it may follow the total.
    pub fn is_skipped(&self, row: &HeldRow) -> bool {
        let has_label = |label: &RowLabel| {
            label.pattern.is_match(row.value_in(label.column).map_or("", |cell| cell.text.trim()))
        };
        row.form.malformed.is_none() && self.skipped_labels.iter().any(has_label)
    }

    /// Whether the row is worth a closer look, as the first of the notes.
    #[inline]
    pub fn may_start_notes(&self, row: Row, follows_blank: bool) -> bool {
        let is_sparse = match row.cell_count() {
            1 => self.body.rows > 0,
            2 => self.body.width() > 2,
            _ => false,
        };
        self.skips_notes && (follows_blank || is_sparse)
    }

    /// Returns why a row does not fit the table, if it is too wide or too short.
    #[inline]
    pub fn width_fault(&self, last_column: usize, fields: Option<usize>, kind: GridKind) -> Option<String> {
        if last_column < self.width && fields.is_none_or(|fields| fields >= self.min_fields) {
            return None;
        }
        Some(self.describe_misfit(last_column, fields, kind))
    }

    #[cold]
    fn describe_misfit(&self, last_column: usize, fields: Option<usize>, kind: GridKind) -> String {
        if let Some(Disagreement { header_row, header_fields, record_fields }) = self.disagreement
            && fields == Some(record_fields)
        {
            return format!(
                "the header in row {header_row} has {header_fields} field(s), but this row and the others have \
                 {record_fields}; mend the header, or say which row it is (`header_row`, `--header-row`)"
            );
        }
        if last_column >= self.width {
            let at = kind.column_label(last_column);
            let end = kind.column_label(self.width - 1);
            let advice = if self.is_guessed {
                " (`header_row`, or `--header-row`, can name another header)"
            } else {
                ""
            };
            return format!("it has a value in {at}, but the table ends at {end}{advice}");
        }
        format!("it has {} of the table's {} fields", fields.unwrap_or(0), self.min_fields)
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

    /// Returns the columns from the first to the last that has a name, a value, or a place in the contract.
    pub fn used_columns(&self, rows: &RowSink, contract: Option<&Contract>) -> Range<usize> {
        let binding = contract.map(Binding::of);
        let contract_end = contract.map_or(0, |contract| self.margin + contract.columns.len());
        let added_columns = rows.names().len();
        let end = self.width.min(added_columns.max(contract_end));

        let is_bound = |column: usize| {
            let name = self.column_name(column, self.margin);
            column >= self.margin && binding.as_ref().is_some_and(|binding| binding.find(&name).is_some())
        };
        let mut used = (0..end).filter(|&column| {
            let has_values = column < added_columns && rows.is_filled(column);
            self.header_name(column).is_some() || has_values || is_bound(column)
        });
        match used.next() {
            Some(first) => first..used.next_back().unwrap_or(first) + 1,
            None => 0..0,
        }
    }
}

/// Returns the number of fields that all of `rows` have, if there are several and they agree.
fn common_fields(rows: &[HeldRow]) -> Option<usize> {
    let fields = rows.get(1)?.form.fields;
    if rows.iter().all(|row| row.form.fields == fields) { fields } else { None }
}

/// Returns the column after the last that the contract knows by its position alone.
fn end_of_unnamed(contract: &Contract, margin: usize) -> usize {
    let positions = contract.columns.iter().filter_map(|column| {
        column
            .source_name
            .strip_prefix("column_")?
            .parse::<u16>()
            .ok()
            .map(|position| margin + usize::from(position))
    });
    positions.max().unwrap_or(0)
}

/// Returns how many fields the records of a CSV file have when no header says so, or `None` for a worksheet.
///
/// The first record decides, unless it seems to be a short one: shorter than the contract expects while
/// another record is not, or, where no contract has room for it, shorter than most records. One of those must
/// fill its last field, or a contract that is made from the file would have no column there.
fn fields_without_header(rows: &[HeldRow], contract_fields: Option<usize>) -> Option<usize> {
    let first = rows.first()?.form.fields?;
    let widths: Vec<usize> = rows.iter().filter_map(|row| row.form.fields).collect();

    let Some(expected) = contract_fields.filter(|&expected| expected >= first) else {
        let usual_width = most_frequent(&widths);
        let fills_usual_width = |row: &HeldRow| {
            let is_sound = row.form.malformed.is_none() && !row.form.has_loose_quote;
            is_sound && row.form.fields == Some(usual_width) && row.value_in(usual_width - 1).is_some()
        };
        return Some(if rows.iter().any(fills_usual_width) { first.max(usual_width) } else { first });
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
            ("1,2\n1,2,3,\n1,2,,", None, 2),
            ("1,2,3\n1,2,,\n1,2,,", None, 3),
            ("1,2,3\n1,2,,\n1,2,,", Some(2), 3),
            ("1,2,3\n1,2,,\n1,2,,", Some(3), 3),
        ];
        for (text, contract_fields, expected) in cases {
            let rows = HeldRow::from_lines(text);
            assert_eq!(fields_without_header(&rows, contract_fields), Some(expected), "{text:?}");
        }
    }

    #[test]
    fn an_unnamed_column_is_numbered_from_the_margin_and_takes_no_name_of_the_headers() {
        let header = ["", "", "", "Column_2"].map(str::to_owned).to_vec();
        let layout = Layout { header, ..Layout::default() };
        let margin = 1;
        for (column, expected) in
            [(0, "unnamed column A"), (1, "column_1"), (2, "column_2_"), (3, "Column_2")]
        {
            assert_eq!(layout.column_name(column, margin), expected);
        }
    }
}
