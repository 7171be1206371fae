//! Notes the rows of a grid that are labelled as totals, and so may be no records.

use fleet_formats::{Issue, Kind, Row, RowChunk, RowTally};

/// The words that label a total, in lower case.
const TOTAL_WORDS: [&str; 22] = [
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
    "ИТОГО",
    "ВСЕГО",
    "Всего",
];
/// The labels of the statistics that may stand beside a total. They are skipped only if it adds up without them.
const STATISTICS: [&str; 8] = ["max", "min", "maximum", "minimum", "average", "avg", "mean", "median"];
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
    bare_rows: RowTally,
    /// The first few different labels, of all the labelled rows but the last.
    pub earlier_labels: Vec<Label>,
    /// The last label, and how many rows came before its row.
    pub last_label: Option<(Label, u64)>,
    /// The labels of statistics, such as an average.
    pub statistics: Vec<Label>,
    /// The column of the first value in the last row.
    pub last_rows_first_column: Option<usize>,
    /// The rows that have a text in their first column and nothing else, as the heading of a group has.
    lone_labels: RowTally,
}

impl TotalSigns {
    /// Under a contract only the bare labels are of interest, for a warning.
    pub fn of(chunk: &RowChunk, wants_all_labels: bool) -> Self {
        let mut signs = Self::default();
        let cells_looked_at = if wants_all_labels { LABEL_CELLS } else { 1 };
        for (ordinal, row) in (chunk.rows_before()..).zip(chunk.rows()) {
            let mut cells = row.cells().take(cells_looked_at).filter(|&(_, kind, _)| kind == Kind::Text);
            if let Some(label) = cells.find_map(|(column, _, text)| Label::of(column, text)) {
                if label.is_bare {
                    signs.bare_rows.add(row.place.row);
                }
                signs.set_last_label(label, ordinal);
            } else if wants_all_labels {
                signs.add_other_row(row);
            }
        }
        let last_row = chunk.row_count().checked_sub(1).map(|index| chunk.row(index));
        signs.last_rows_first_column = last_row.and_then(|row| row.cells().next()).map(|(column, ..)| column);
        signs
    }

    fn set_last_label(&mut self, label: Label, ordinal: u64) {
        if let Some((earlier, _)) = self.last_label.replace((label, ordinal)) {
            add_new(&mut self.earlier_labels, &earlier);
        }
    }

    fn add_other_row(&mut self, row: Row) {
        let mut cells = row.cells();
        let Some((column, Kind::Text, text)) = cells.next() else { return };
        if let Some(word) =
            STATISTICS.iter().find(|word| word.eq_ignore_ascii_case(text.trim_end_matches(':')))
        {
            add_new(&mut self.statistics, &Label { column, pattern: format!("{word}:?"), is_bare: true });
        }
        if cells.next().is_none() && row.fault.is_none() && text.contains(char::is_alphabetic) {
            self.lone_labels.add(row.place.row);
        }
    }

    /// Adds the signs of the rows that come next.
    pub fn append(&mut self, later: Self) {
        self.bare_rows.append(later.bare_rows);
        if let Some((label, ordinal)) = later.last_label {
            self.set_last_label(label, ordinal);
        }
        for label in &later.earlier_labels {
            add_new(&mut self.earlier_labels, label);
        }
        for label in &later.statistics {
            add_new(&mut self.statistics, label);
        }
        self.lone_labels.append(later.lone_labels);
        self.last_rows_first_column = later.last_rows_first_column.or(self.last_rows_first_column);
    }

    pub fn report(&self, columns: usize, issues: &mut Vec<Issue>) {
        let what = "Read as data, though it looks like a total (`total_row` or `skip_rows` can leave it out)";
        self.bare_rows.report("totals_row", what, issues);
        let what =
            "Read as data, though it has only a label (if that heads a group, `skip_rows` can leave it out)";
        if columns > 2 {
            self.lone_labels.report("label_rows", what, issues);
        }
    }
}

pub fn is_bare_label(text: &str) -> bool {
    Label::of(0, text).is_some_and(|label| label.is_bare)
}

fn add_new(labels: &mut Vec<Label>, label: &Label) {
    if labels.len() < MAX_PATTERNS && !labels.contains(label) {
        labels.push(label.clone());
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

        let text = text.trim_ascii_start().trim_end_matches([':', ' ', ')']);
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
        let last_word = rest.rsplit([' ', '-', '(']).next()?;
        label(format!(r".*\b{}[:)]?", known(last_word)?), false)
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
            ("North subtotal", Some(r".*\bsubtotal[:)]?")),
            ("Wales (Total)", Some(r".*\btotal[:)]?")),
            ("Totally Bikes", None),
            ("A total loss", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Label::of(0, text).map(|label| label.pattern).as_deref(), expected, "{text}");
        }
    }
}
