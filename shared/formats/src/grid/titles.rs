//! Decides how many of a grid's first rows are titles above the table.
//!
//! A title is a row with one value above a wider table. Skipping a real header or real rows would lose them,
//! so every doubt is settled against a title.

use fleet_model::contract::Contract;
use fleet_model::structure::Binding;

use super::head::{HeadCell, HeadRow};
use crate::chunk::Kind;
use crate::source::SourceFile;

const MAX_TITLES: usize = 15;

/// Returns how many rows at the start of `head` are titles.
pub fn count(head: &[HeadRow], source: SourceFile) -> usize {
    // Only the rows above the first that has several values can be titles.
    let Some(candidates) = head.iter().position(HeadRow::has_several_values) else {
        return 0;
    };
    if candidates == 0 || candidates > MAX_TITLES {
        return 0;
    }

    if !source.has_header() {
        return count_above_data(head, candidates);
    }
    if let Some(contract) = source.contract
        && let Some(header) = find_contract_header(&head[..=candidates], contract)
    {
        return header;
    }
    count_above_header(head, candidates)
}

/// Returns the index of the last of `rows` that holds only names of the contract's columns.
fn find_contract_header(rows: &[HeadRow], contract: &Contract) -> Option<usize> {
    let binding = Binding::of(contract);
    rows.iter().rposition(|row| row.cells.iter().all(|cell| binding.find(&cell.text).is_some()))
}

fn count_above_header(head: &[HeadRow], candidates: usize) -> usize {
    let first_wide = &head[candidates];
    let below = &head[candidates + 1..];
    let is_table = are_mostly_wide(below) && (!below.is_empty() || first_wide.cells.len() > 2);
    if !is_table {
        return 0;
    }
    if may_be_header(&head[candidates - 1], first_wide) {
        return candidates - 1;
    }
    candidates
}

/// Whether a row with one value may be a header of two columns with one name left blank, given the next row.
fn may_be_header(row: &HeadRow, next: &HeadRow) -> bool {
    let is_directly_above = row.number + 1 == next.number;
    if next.cells.len() != 2 || row.fields == Some(1) || !is_directly_above {
        return false;
    }
    let is_first_name_blank = row.cells[0].column > next.cells[0].column;
    is_first_name_blank || next.cells.iter().any(looks_like_data)
}

fn looks_like_data(cell: &HeadCell) -> bool {
    cell.kind != Kind::Text || cell.text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
}

/// With no header, a line of one field may be a title or a row that was cut short. It is a title only if it
/// has a word where every complete row has a figure or a date. Any other stays, and is reported as a bad row.
fn count_above_data(head: &[HeadRow], candidates: usize) -> usize {
    let below = &head[candidates + 1..];
    if below.is_empty() || !are_mostly_wide(below) {
        return 0;
    }
    for row in head {
        if row.has_several_values() && !is_figure(row.first_field()) {
            return 0;
        }
    }
    head.iter().take_while(|row| is_title_line(row)).count()
}

fn is_title_line(row: &HeadRow) -> bool {
    let text = row.first_field();
    let is_code = has_digit(text) && !text.contains(' ');
    row.fields == Some(1) && has_word(text) && !is_code
}

fn are_mostly_wide(rows: &[HeadRow]) -> bool {
    let wide_rows = rows.iter().filter(|row| row.has_several_fields()).count();
    wide_rows * 2 >= rows.len()
}

fn is_figure(text: &str) -> bool {
    has_digit(text) && !has_word(text)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// A word has at least three letters in a row, so the `T` and `Z` of a timestamp make none.
fn has_word(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|letters| letters.chars().count() > 2)
}

#[cfg(test)]
mod tests {
    use fleet_model::{FileType, Parsing};

    use super::*;

    #[test]
    fn a_row_is_a_title_only_beyond_doubt() {
        let cases = [
            ("a,b\n1,2", true, 0),
            ("Report\nMay\na,b\n1,2", true, 2),
            ("Report\na,b,c", true, 1),
            ("Report\na,b", true, 0),
            ("name\nSmith,John\nLee\nKim", true, 0),
            (",amount\nx,1\ny,2", true, 0),
            ("Report\nname,\nx,1\ny,2", true, 1),
            ("Sales report\n1,x\n2,y", false, 1),
            ("ABC123\n1,x\n2,y", false, 0),
            ("Sales report\nAnn,x\nBob,y", false, 0),
        ];
        let no_bytes: &[u8] = b"";
        for (text, has_header, expected) in cases {
            let parsing = Parsing { has_header: Some(has_header), ..Parsing::of(FileType::Csv) };
            let source = SourceFile { input: &no_bytes, parsing: &parsing, contract: None };
            assert_eq!(count(&HeadRow::from_lines(text), source), expected, "{text:?}");
        }
    }
}
