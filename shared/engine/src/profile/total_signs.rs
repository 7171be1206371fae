//! Notes the rows of a grid that are labelled as totals, and so may be no records.

use fleet_formats::{Issue, Kind, RowChunk, RowTally};

/// The words that label a total, in lower case.
const TOTAL_WORDS: [&str; 20] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sum",
    "summe",
    "gesamt",
    "insgesamt",
    "gesamtsumme",
    "zwischensumme",
    "totaal",
    "totale",
    "totalt",
    "totaux",
    "totales",
    "razem",
    "合计",
    "合計",
    "Итого",
    "Всего",
];
/// These may stand before such a word.
const QUALIFIERS: [&str; 4] = ["grand ", "sub ", "sub-", "overall "];
/// A label is among a row's first values.
const LABEL_CELLS: usize = 2;
const MAX_LABEL_BYTES: usize = 80;
const MAX_PATTERNS: usize = 8;

/// A cell that labels its row as a total.
#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    pub column: usize,
    /// A regular expression for this label, and for those that differ from it only where a group is named.
    pub pattern: String,
    /// The label says no more than that the row is a total.
    pub is_bare: bool,
}

#[derive(Debug, Clone, Default)]
pub struct TotalSigns {
    pub labelled_rows: u64,
    bare_rows: RowTally,
    /// The first few different labels.
    pub labels: Vec<Label>,
    /// The last label, and how many rows came before its row.
    pub last_label: Option<(Label, u64)>,
    /// The column of the first value in the last row.
    pub last_rows_first_column: Option<usize>,
}

impl TotalSigns {
    /// Under a contract only the bare labels are of interest, for a warning.
    pub fn of(chunk: &RowChunk, wants_all_labels: bool) -> Self {
        let mut signs = Self::default();
        let cells_looked_at = if wants_all_labels { LABEL_CELLS } else { 1 };
        for (ordinal, row) in (chunk.rows_before()..).zip(chunk.rows()) {
            let mut cells = row.cells().take(cells_looked_at).filter(|&(_, kind, _)| kind == Kind::Text);
            if let Some(label) = cells.find_map(|(column, _, text)| Label::of(column, text)) {
                signs.labelled_rows += 1;
                if label.is_bare {
                    signs.bare_rows.add(row.place.row);
                }
                signs.add_label(&label);
                signs.last_label = Some((label, ordinal));
            }
        }
        let last_row = chunk.row_count().checked_sub(1).map(|index| chunk.row(index));
        signs.last_rows_first_column = last_row.and_then(|row| row.cells().next()).map(|(column, ..)| column);
        signs
    }

    fn add_label(&mut self, label: &Label) {
        if self.labels.len() < MAX_PATTERNS && !self.labels.contains(label) {
            self.labels.push(label.clone());
        }
    }

    /// Adds the signs of the rows that come next.
    pub fn append(&mut self, later: Self) {
        self.labelled_rows += later.labelled_rows;
        self.bare_rows.append(later.bare_rows);
        for label in &later.labels {
            self.add_label(label);
        }
        self.last_label = later.last_label.or(self.last_label.take());
        self.last_rows_first_column = later.last_rows_first_column.or(self.last_rows_first_column);
    }

    pub fn report(&self, issues: &mut Vec<Issue>) {
        let what = "Read as data, though it looks like a total (`total_row` or `skip_rows` can leave it out)";
        self.bare_rows.report("totals_row", what, issues);
    }
}

impl Label {
    #[inline]
    fn of(column: usize, text: &str) -> Option<Self> {
        // Most cells are told from a label by their ends alone.
        let ends_with_digit = text.as_bytes().last().is_some_and(u8::is_ascii_digit);
        let starts_like_label =
            text.as_bytes().first().is_some_and(|byte| b"tsgoizr".contains(&(byte | 0x20)));
        if text.len() > MAX_LABEL_BYTES || (ends_with_digit && !starts_like_label) {
            return None;
        }

        let text = text.trim_ascii_start().trim_end_matches([':', ' ']);
        let qualifier = QUALIFIERS.into_iter().find(|qualifier| {
            text.get(..qualifier.len()).is_some_and(|start| start.eq_ignore_ascii_case(qualifier))
        });
        let qualifier = qualifier.unwrap_or("");
        let rest = &text[qualifier.len()..];
        let known = |word: &str| TOTAL_WORDS.into_iter().find(|known| known.eq_ignore_ascii_case(word));

        let label = |pattern: String, is_bare: bool| Some(Self { column, pattern, is_bare });
        let Some((first_word, _)) = rest.split_once([' ', ':', ',']) else {
            return label(format!("{qualifier}{}:?", known(rest)?), true);
        };
        if let Some(word) = known(first_word) {
            return label(format!(r"{qualifier}{word}\b.*"), false);
        }
        let last_word = rest.rsplit([' ', '-']).next()?;
        label(format!(r".*\b{}:?", known(last_word)?), false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_has_a_word_for_a_total_at_one_of_its_ends() {
        let cases = [
            (" TOTAL: ", Some("total:?")),
            ("Grand Total", Some("grand total:?")),
            ("Total for May 2026", Some(r"total\b.*")),
            ("North subtotal", Some(r".*\bsubtotal:?")),
            ("Totally Bikes", None),
            ("A total loss", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Label::of(0, text).map(|label| label.pattern).as_deref(), expected, "{text}");
        }
    }
}
