//! Notes the rows of a grid that are labelled as totals, and so may be no records.

use std::sync::LazyLock;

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
const LABEL_CELLS: usize = 3;
const MAX_LABEL_BYTES: usize = 80;
const MAX_PATTERNS: usize = 8;

/// A cell that labels its row as a total.
#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    pub column: usize,
    /// A regular expression for this label, and for those that differ from it only where a group is named.
    pub pattern: String,
    /// The label cannot be a record's name, since it has only the word for a total, or a colon after that.
    pub is_bare: bool,
}

/// The first of some labelled rows that follow each other.
#[derive(Debug, Clone)]
pub struct RunStart {
    pub label: Label,
    pub text: String,
    /// How many rows came before it.
    pub ordinal: u64,
}

#[derive(Debug, Clone, Default)]
pub struct TotalSigns {
    bare_rows: RowTally,
    /// The first few different labels, of all the labelled rows but the last.
    pub earlier_labels: Vec<Label>,
    /// The last label, and how many rows came before its row.
    pub last_label: Option<(Label, u64)>,
    /// Where the run of labelled rows starts that ends with `last_label`.
    pub last_run: Option<RunStart>,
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
            let labelled = cells.find_map(|(column, _, text)| Some((Label::of(column, text)?, text)));
            if let Some((label, text)) = labelled {
                if label.is_bare {
                    signs.bare_rows.add(row.place.row);
                }
                signs.start_run(RunStart { label: label.clone(), text: text.trim().to_owned(), ordinal });
                signs.set_last_label(label, ordinal);
            } else if wants_all_labels {
                signs.add_other_row(row);
            }
        }
        let last_row = chunk.row_count().checked_sub(1).map(|index| chunk.row(index));
        signs.last_rows_first_column = last_row.and_then(|row| row.cells().next()).map(|(column, ..)| column);
        signs
    }

    /// Does nothing if `start` only continues the last run.
    fn start_run(&mut self, start: RunStart) {
        if self.last_label.as_ref().is_none_or(|(_, last)| last + 1 < start.ordinal) {
            self.last_run = Some(start);
        }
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
        if let Some(start) = later.last_run {
            self.start_run(start);
        }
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
            "Read as data, though it has only a label (`skip_rows` can leave it out, if it heads a group)";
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

/// Whether the text has the first or the last three bytes of a total's word. This rules out most cells quickly.
#[inline]
fn has_end_of_total_word(text: &str) -> bool {
    static STARTS: LazyLock<Vec<u32>> =
        LazyLock::new(|| TOTAL_WORDS.into_iter().chain(QUALIFIERS).map(first_bytes).collect());
    static ENDS: LazyLock<Vec<u32>> = LazyLock::new(|| TOTAL_WORDS.map(last_bytes).to_vec());
    STARTS.contains(&first_bytes(text)) || ENDS.contains(&last_bytes(text))
}

fn first_bytes(text: &str) -> u32 {
    text.as_bytes().first_chunk().map_or(0, in_one_case)
}

fn last_bytes(text: &str) -> u32 {
    text.as_bytes().last_chunk().map_or(0, in_one_case)
}

/// Packs the bytes into a number that is the same for upper and lower case.
fn in_one_case(bytes: &[u8; 3]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | 0x20_2020
}

impl Label {
    #[inline]
    fn of(column: usize, text: &str) -> Option<Self> {
        let text = text.trim_ascii_start().trim_end_matches([':', ' ', ')']);
        if text.len() > MAX_LABEL_BYTES || !has_end_of_total_word(text) {
            return None;
        }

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
            // A name may start with the word, but has no colon after it.
            if rest[first_word.len()..].starts_with(':') {
                return label(format!("{qualifier}{word}:.*"), true);
            }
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
            ("Total: drinks", Some("total:.*")),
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
