//! Tells a note below a table from a record that is merely sparse. A record that is taken for a note is lost, so
//! every doubt is settled for the record.

use super::body::{Body, has_digit};
use super::class::Class;
use super::head::{HeldCell, HeldRow};

/// The words with which a note opens, before a colon.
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
/// The words with which a report's footer says when it was made.
const FOOTER_WORDS: [&str; 6] = ["generated", "printed", "exported", "created", "prepared", "downloaded"];
/// The words with which a bank statement labels its balance.
const BALANCE_WORDS: [&str; 4] = ["balance", "saldo", "solde", "kontostand"];
/// These tell a statement's last balance from a record such as `Balance transfer`.
const CLOSING_WORDS: [&str; 5] = ["closing", "ending", "end", "final", "forward"];
/// A text of this many words is a sentence, if no value in its column is half as long.
const MIN_SENTENCE_WORDS: usize = 7;
/// A text that ends with a full stop or has a footnote's mark needs only this many, and more than any value.
const MIN_PHRASE_WORDS: usize = 3;
const MAX_FOOTNOTE_MARK_BYTES: usize = 3;
/// In a table of up to this many columns, a line of two fields may be a record that lacks its end.
const MAX_NARROW_WIDTH: usize = 4;

/// How much a row looks like a note. The variants are in rising order.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Likeness {
    Record,
    /// The row has one value, as both a note and a sparse record may.
    Sparse,
    /// The row reads as a note.
    Note,
    /// The row says that it is a note, and needs no blank row above it.
    Marked,
}

/// `width` is how many columns the table has.
pub fn likeness(row: &HeldRow, body: &Body, width: usize) -> Likeness {
    if row.form.malformed.is_some() {
        return Likeness::Record;
    }
    let has_values = body.contrast(row).values > 0;
    let cells: Vec<&HeldCell> = row.values().collect();
    let is_note = match cells.as_slice() {
        [_] if has_values => false,
        [cell] if width > 1 => return likeness_of_lone(cell, row, body, width),
        [label, amount] if width > 2 && is_balance(label, amount, body) => return Likeness::Marked,
        [label, _] if label.text.trim_end().ends_with(':') => width > 2,
        [mark, text] if is_footnote_mark(mark.text.trim()) => width > 3 && is_phrase(text, body),
        // A CSV note may have commas of its own.
        [first, ..] => !has_values && (opens_as_note(first.text.trim()) || is_footnote(first, body)),
        [] => false,
    };
    if is_note { Likeness::Note } else { Likeness::Record }
}

/// Whether the row is a line of two fields, without the numbers or dates of a wide table. Below a heading such as
/// `Notes:`, that is a label with its text.
pub fn is_short_pair(row: &HeldRow, body: &Body, width: usize) -> bool {
    let is_pair = row.form.fields == Some(2) && row.form.malformed.is_none();
    is_pair && width > MAX_NARROW_WIDTH && body.contrast(row).values == 0
}

fn likeness_of_lone(cell: &HeldCell, row: &HeldRow, body: &Body, width: usize) -> Likeness {
    let text = cell.text.trim();
    let is_numbered = text.split(' ').next().is_some_and(|mark| is_footnote_mark(mark) && has_digit(mark));
    if opens_as_note(text) || is_footnote(cell, body) || (is_numbered && is_sentence(cell, body)) {
        return Likeness::Marked;
    }

    // A whole record may have ended up in one field, by being quoted or by having another delimiter.
    let most_pieces = [',', ';', '\t', '|'].map(|delimiter| text.split(delimiter).count()).into_iter().max();
    if most_pieces >= Some(width) && cell.word_count() <= 2 * width && !text.contains(", ") {
        return Likeness::Record;
    }
    let is_lone_line = row.form.fields == Some(1) && cell.word_count() > 1;
    let is_labelled = text.ends_with(':') || text.contains(": ");
    let ends_sentence = text.ends_with('.') && is_phrase(cell, body);
    let is_word_among_values = body.contrast(row).names > 0 && cell.word_count() > 1;
    if is_sentence(cell, body) || ends_sentence || is_labelled || is_lone_line || is_word_among_values {
        return Likeness::Note;
    }
    Likeness::Sparse
}

fn is_sentence(cell: &HeldCell, body: &Body) -> bool {
    cell.word_count() >= MIN_SENTENCE_WORDS.max(2 * most_words_above(cell, body))
}

fn is_phrase(cell: &HeldCell, body: &Body) -> bool {
    cell.word_count() > MIN_PHRASE_WORDS.max(most_words_above(cell, body))
}

fn most_words_above(cell: &HeldCell, body: &Body) -> usize {
    body.column(cell.column).map_or(0, |column| column.most_words)
}

/// Whether the text starts like `Source: …`, `Printed on 3 May` or `© …`.
fn opens_as_note(text: &str) -> bool {
    let is_labelled =
        text.split_once(':').is_some_and(|(label, _)| is_one_of(&OPENING_WORDS, label.trim_end()));

    let mut words = text.split([' ', ':']);
    let is_footer = is_one_of(&FOOTER_WORDS, words.next().unwrap_or(""))
        && is_one_of(&["on", "by", "at", ""], words.next().unwrap_or("?"))
        && (has_digit(text) || text.contains(':'));
    is_labelled || is_footer || text.starts_with('©')
}

/// Whether a row of two values is such as `Closing balance` with its amount, and has no date as the records do.
fn is_balance(label: &HeldCell, amount: &HeldCell, body: &Body) -> bool {
    let has_word =
        |words: &[&str]| label.text.split(|c: char| !c.is_alphabetic()).any(|it| is_one_of(words, it));
    let is_among_dates = body.column(label.column).is_some_and(|column| column.class == Class::Date);
    let is_closing = has_word(&CLOSING_WORDS) && body.has_dates();
    amount.class == Class::Figure && has_word(&BALANCE_WORDS) && (is_among_dates || is_closing)
}

fn is_one_of(words: &[&str], word: &str) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether the cell is a phrase that starts like `* …`, `(a) …` or `[1] …`.
fn is_footnote(cell: &HeldCell, body: &Body) -> bool {
    let text = cell.text.trim_start();
    let inside = text.strip_prefix(['(', '[']).and_then(|rest| rest.split_once([')', ']']));
    let has_mark =
        text.starts_with(['*', '†', '‡', '#']) || inside.is_some_and(|(mark, _)| is_footnote_mark(mark));
    has_mark && is_phrase(cell, body)
}

/// Whether the text is a short number or sign, or one letter.
fn is_footnote_mark(text: &str) -> bool {
    text.len() <= MAX_FOOTNOTE_MARK_BYTES && text.chars().filter(|c| c.is_alphabetic()).count() <= 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparse_record_is_no_note() {
        let body = Body::of(&HeldRow::from_lines("North Bank,Ulm,1,5.5\nDale,Hof,2,6"));
        let cases = [
            ("Lind,,3,", Likeness::Record),
            ("Lind,Ulm,,", Likeness::Record),
            ("Cy,starts on the first of May,,", Likeness::Record),
            ("Lind;Ulm;3;4.5", Likeness::Record),
            ("Lind,,,", Likeness::Sparse),
            ("Lind", Likeness::Sparse),
            ("The Old Bank of Ulm,,,", Likeness::Sparse),
            ("Created by Hand,,,", Likeness::Sparse),
            ("All figures were rounded to whole units,,,", Likeness::Note),
            ("Rows exported:,,2,", Likeness::Note),
            ("End of report", Likeness::Note),
            ("Source: the ledger, the tills", Likeness::Note),
            ("Source: the ledger,,,", Likeness::Marked),
            ("Printed on 3 May,,,", Likeness::Marked),
            ("(a) These figures may still change,,,", Likeness::Marked),
            ("1 The figures of the south were rounded,,,", Likeness::Marked),
        ];
        for (line, expected) in cases {
            assert_eq!(likeness(&HeldRow::from_lines(line)[0], &body, 4), expected, "{line}");
        }
    }

    #[test]
    fn a_balance_is_a_note_only_where_no_record_could_be() {
        let body = Body::of(&HeldRow::from_lines("2026-05-01,Ulm,Rent,1,5.5\n2026-05-02,Hof,Fee,2,6"));
        let cases = [
            ("Closing balance,,,,11.5", Likeness::Marked),
            ("not yet known,,,,11.5", Likeness::Record),
            (",,Balance transfer,,11.5", Likeness::Record),
            ("Closing balance,Ulm,,,11.5", Likeness::Record),
            (",,Closing balance,,11.5", Likeness::Marked),
            ("2026-05-03,,Closing balance,,11.5", Likeness::Record),
        ];
        for (line, expected) in cases {
            assert_eq!(likeness(&HeldRow::from_lines(line)[0], &body, 5), expected, "{line}");
        }
    }
}
