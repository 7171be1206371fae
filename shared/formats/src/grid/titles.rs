//! Decides how many of the first lines of a file without a header are titles.
//!
//! A line of one field may be a title or a row that was cut short. It is a title only if it has a word where every
//! complete row has a figure or a date. Any other stays, and is reported as a bad row.

use super::body::has_digit;
use super::head::HeldRow;

const MAX_TITLES: usize = 15;
/// A file without a header has its titles and its width decided by this many rows.
pub const HEADERLESS_SAMPLE_ROWS: usize = 30;

/// Returns how many rows at the start of `head` are titles.
pub fn count(head: &[HeldRow]) -> usize {
    let head = &head[..head.len().min(HEADERLESS_SAMPLE_ROWS)];
    let Some(first_wide) = head.iter().position(HeldRow::has_several_values) else {
        return 0;
    };
    let below = &head[first_wide + 1..];
    if first_wide > MAX_TITLES || below.is_empty() || !are_mostly_wide(below) {
        return 0;
    }
    for row in head {
        if row.has_several_values() && !is_figure(row.first_field()) {
            return 0;
        }
    }
    head.iter().take_while(|row| is_title_line(row)).count()
}

fn is_title_line(row: &HeldRow) -> bool {
    let text = row.first_field();
    let is_code = has_digit(text) && !text.contains(' ');
    row.form.fields == Some(1) && has_word(text) && !is_code
}

pub fn are_mostly_wide(rows: &[HeldRow]) -> bool {
    let wide_rows = rows.iter().filter(|row| row.has_several_fields()).count();
    wide_rows * 2 >= rows.len()
}

fn is_figure(text: &str) -> bool {
    has_digit(text) && !has_word(text)
}

/// A word has at least three letters in a row, so the `T` and `Z` of a timestamp make none.
fn has_word(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|letters| letters.chars().count() > 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_a_title_only_beyond_doubt() {
        let cases =
            [("Sales report\n1,x\n2,y", 1), ("ABC123\n1,x\n2,y", 0), ("Sales report\nAnn,x\nBob,y", 0)];
        for (text, expected) in cases {
            assert_eq!(count(&HeldRow::from_lines(text)), expected, "{text:?}");
        }
    }
}
