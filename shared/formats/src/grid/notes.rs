//! Tells a note below a table from a record that is merely sparse.

use super::body::Body;
use super::class::Class;
use super::head::{HeldCell, HeldRow};

/// The words with which a note opens, in lower case.
const OPENING_WORDS: [&str; 12] = [
    "source",
    "sources",
    "note",
    "notes",
    "footnote",
    "footnotes",
    "nb",
    "quelle",
    "fuente",
    "fonte",
    "bron",
    "kilde",
];
/// A text is prose if it has more words than this, and more than any value in its column.
const MAX_VALUE_WORDS: usize = 3;
/// The words with which a report's footer says where it comes from.
const FOOTER_WORDS: [&str; 6] = ["generated", "printed", "exported", "created", "prepared", "downloaded"];
/// A lone text of this many words is a sentence, if no value in its column is half as long.
const MIN_SENTENCE_WORDS: usize = 8;
const MAX_FOOTNOTE_MARK_BYTES: usize = 3;

/// How much a row looks like a note. The variants are in rising order.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Likeness {
    /// The row has a value such as only records have.
    Record,
    /// The row has no such value, and is about as full as a record.
    Unclear,
    /// The row is nearly empty, as both a note and a sparse record are.
    Sparse,
    /// The row reads as a note, or could not be a record.
    Note,
    /// The row says that it is a note, and needs no blank row above it.
    Marked,
}

/// `width` is how many columns the table has.
pub fn likeness(row: &HeldRow, body: &Body, width: usize) -> Likeness {
    let first = row.first_value();
    let value_count = row.value_count();
    let has_prose = row.values().any(|cell| is_prose(cell, body));
    let is_labelled = first.ends_with(':') && value_count <= 2;
    let is_footnote = value_count == 2 && first.len() <= MAX_FOOTNOTE_MARK_BYTES && has_prose && width > 3;

    let contrast = body.contrast(row);
    if row.form.malformed.is_some() || (contrast.values > 0 && !is_labelled && !is_footnote) {
        return Likeness::Record;
    }
    let is_sentence = value_count == 1 && width > 2 && row.values().all(|cell| is_sentence(cell, body));
    if opens_as_note(first) || (has_footnote_mark(first) && has_prose) || is_sentence {
        return if value_count == 1 && width > 1 { Likeness::Marked } else { Likeness::Note };
    }

    let is_sparse = value_count <= (width / 3).max(1) && width > 1;
    let may_be_note = is_sparse || is_footnote || (is_labelled && width > 2);
    if !may_be_note {
        return if body.typed_columns() > 0 { Likeness::Unclear } else { Likeness::Record };
    }
    let is_lone_line = row.form.fields == Some(1) && row.cells[0].class != Class::Figure;
    if has_prose || is_labelled || is_lone_line || contrast.names > 0 || first.contains(": ") {
        return Likeness::Note;
    }
    Likeness::Sparse
}

fn is_prose(cell: &HeldCell, body: &Body) -> bool {
    cell.word_count() > most_words_above(cell, body).max(MAX_VALUE_WORDS)
}

fn is_sentence(cell: &HeldCell, body: &Body) -> bool {
    cell.word_count() >= MIN_SENTENCE_WORDS.max(2 * most_words_above(cell, body))
}

fn most_words_above(cell: &HeldCell, body: &Body) -> usize {
    body.column(cell.column).map_or(0, |column| column.most_words)
}

/// Whether the text starts like `Source: …`, `Printed on …` or `© …`.
fn opens_as_note(text: &str) -> bool {
    let opening = text.split_once(':').map(|(opening, _)| opening.trim_end());
    let is_known = |opening: &str| OPENING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(opening));
    let words: Vec<String> = text.split([' ', ':']).take(2).map(str::to_ascii_lowercase).collect();
    let is_footer = matches!(&words[..], [first, next] if FOOTER_WORDS.contains(&&**first) && ["on", "by", "at", ""].contains(&&**next));
    is_footer || opening.is_some_and(is_known) || text.starts_with('©')
}

/// Whether the text starts like `* …`, `(a) …` or `[1] …`.
fn has_footnote_mark(text: &str) -> bool {
    let inside = text.strip_prefix(['(', '[']).and_then(|rest| rest.split_once([')', ']']));
    text.starts_with(['*', '†', '‡', '#'])
        || inside.is_some_and(|(mark, _)| mark.len() <= MAX_FOOTNOTE_MARK_BYTES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_record_is_no_note() {
        let body = Body::of(&HeldRow::from_lines("Bank of the North,Ulm,1,5.5\nDale,Hof,2,6"));
        let cases = [
            ("Lind,,3,", Likeness::Record),
            ("Lind,Ulm,,", Likeness::Unclear),
            ("Lind,,,", Likeness::Sparse),
            ("Bank of the South,,,", Likeness::Sparse),
            ("All figures were rounded to whole units,,,", Likeness::Note),
            ("1 The figures of the south were rounded to whole units,,,", Likeness::Marked),
            ("Printed on 3 May,,,", Likeness::Marked),
            ("Printed Circuits,,,", Likeness::Sparse),
            ("Rows exported:,,2,", Likeness::Note),
            ("End", Likeness::Note),
            ("Source: the ledger,,,", Likeness::Marked),
            ("(a) These figures may still change,,,", Likeness::Marked),
        ];
        for (line, expected) in cases {
            assert_eq!(likeness(&HeldRow::from_lines(line)[0], &body, 4), expected, "{line}");
        }
    }
}
