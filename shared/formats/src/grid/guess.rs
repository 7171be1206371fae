//! Guesses which of a grid's first rows are its header, for a file that has no contract.
//!
//! The first row with several values is the header, unless a later one shows itself to be. Skipping a real header
//! or real records would lose them, so every doubt is settled for the earlier row.

use std::collections::HashSet;
use std::ops::Range;

use fleet_model::names::comparable;
use fleet_model::parsing::MAX_HEADER_ROWS;

use super::body::{Body, BodyColumn};
use super::class::Class;
use super::head::{HeldCell, HeldRow};
use super::header::joined_names;
use super::titles::are_mostly_wide;

/// Pairs of a label and a value look like the records of a table with two columns. This many may be a preamble.
const MAX_PAIRS_LIKE_RECORDS: usize = 2;
/// More rows than this, with no gap and no wider row after them, are the table itself.
const MAX_UNBROKEN_PREAMBLE_ROWS: usize = 10;
/// No record has this many different words in typed columns, and no value in any.
const MIN_NAMES_OF_NO_RECORD: usize = 5;
/// Fewer will do where every column is typed, since such a record would have no value at all.
const MIN_NAMES_OF_ALL_COLUMNS: usize = 3;
/// A longer word in each column, such as `absent`, is a value and no unit.
const MAX_UNIT_CHARS: usize = 5;
/// These label a row of the header, and no record.
const HEADER_LABELS: [&str; 4] = ["unit", "units", "note", "notes"];
/// A longer text is a title, and not the only name in a header.
const MAX_LONE_NAME_WORDS: usize = 3;

/// Returns the indexes of the header's rows in `head`, which is not empty.
pub fn header(head: &[HeldRow]) -> Range<usize> {
    let Some(first_wide) = head.iter().position(HeldRow::has_several_values) else { return 0..1 };
    if first_wide > 0 && !is_table(&head[first_wide..]) {
        return 0..1;
    }

    let mut main = first_wide;
    for later in first_wide + 1..head.len() {
        if head[later].has_several_values() && gives_way(head, main, later) {
            main = later;
        }
    }

    // A header that is repeated heads the table from its first copy on.
    let main = head.iter().position(|row| row.has_same_text_as(&head[main])).unwrap_or(main);

    let body = Body::of(&head[main + 1..]);
    if main == first_wide && main > 0 && is_lone_name(&head[main - 1], &head[main], &body) {
        return main - 1..main;
    }
    let mut rows = main..main + 1;
    while rows.len() < MAX_HEADER_ROWS && has_units_below(head, rows.end - 1) {
        rows.end += 1;
    }
    while rows.len() < MAX_HEADER_ROWS && has_names_above(head, rows.clone(), &body) {
        rows.start -= 1;
    }
    rows
}

/// Whether `rows` are a table, and not a single column in which some values hold the delimiter.
fn is_table(rows: &[HeldRow]) -> bool {
    let below = &rows[1..];
    if are_mostly_wide(below) && (!below.is_empty() || rows[0].value_count() > 2) {
        return true;
    }
    let body = Body::of(below);
    body.rows > 1 && (body.width() > 2 || body.typed_columns() > 0)
}

/// Whether the row at `later` is the header's main row, rather than the one at `earlier`.
fn gives_way(head: &[HeldRow], earlier: usize, later: usize) -> bool {
    let upper = &head[earlier];
    let lower = &head[later];
    let between = &head[earlier + 1..later];
    let is_wider = lower.value_count() > upper.value_count();
    let is_set_apart = lower.follows_blank || !head[later - 1].has_several_values();
    let is_among_records = !is_wider && !is_set_apart && between.len() > MAX_UNBROKEN_PREAMBLE_ROWS;
    if is_among_records && !is_remark(head, earlier) {
        return false;
    }

    let body = Body::of(&head[later + 1..]);
    if body.rows == 0 || lower.has_same_text_as(upper) || has_longer_table(upper, between, &body) {
        return false;
    }

    let names_typed_columns = body.is_named_by(lower);
    let records_above =
        (earlier..later).filter(|&index| body.fits(&head[index]) && !is_remark(head, index)).count();
    if records_above > 0 {
        let are_pairs = body.width() == 2 && records_above <= MAX_PAIRS_LIKE_RECORDS;
        let is_own_table = records_above > 1 && body.is_named_by(upper);
        let is_below_pairs = are_pairs && !is_own_table && names_typed_columns && lower.follows_blank;
        let is_own_header = lower.follows_blank && is_wider && names_typed_columns && lower.is_all_words();
        let is_below_small_table = is_own_header
            && records_above <= MAX_PAIRS_LIKE_RECORDS
            && body.contrast(lower).distinct_names > 1;
        return is_below_pairs || is_below_small_table || is_header_below_summary(upper, lower, &body);
    }

    let is_adjacent = between.is_empty() && !lower.follows_blank;
    let unnamed = body.columns_without(upper);
    let is_narrow = unnamed.len() * 2 >= body.width();
    if !names_typed_columns && !lower.is_all_words() {
        let may_be_header = upper.is_all_words() || body.is_named_by(upper);
        return is_narrow && is_wider && (lower.follows_blank || !may_be_header);
    }
    if is_remark(head, earlier) || (lower.follows_blank && body.has_dates_over_words(upper)) {
        return true;
    }

    // A record may have a word in a typed column, so a row that could be a whole header asks for more.
    let lacks_at_most_first_name = unnamed.iter().all(|&column| Some(column) == body.first_column());
    if lacks_at_most_first_name && !has_repeats(upper.values().map(|cell| cell.text.as_str())) {
        let distinct_names = body.contrast(lower).distinct_names;
        if is_adjacent {
            return names_typed_columns && is_wider && distinct_names > 1;
        }
        let has_full_row_between =
            body.width() > 2 && between.iter().any(|row| row.value_count() >= body.width());
        let stands_alone =
            is_set_apart && lower.value_count() >= upper.value_count() && !has_full_row_between;
        return names_typed_columns && stands_alone && distinct_names >= body.typed_columns().min(2);
    }

    if unnamed.is_empty() {
        // Names repeat above a second row of names, but also above a record, which has a label of its own.
        return names_typed_columns && !has_own_label(lower, upper, &body);
    }
    if !unnamed.iter().any(|&column| lower.value_in(column).is_some()) {
        return false;
    }
    // A header of words may lack its last names, and then only the records' kinds could tell it from a label.
    let lacks_only_last_names = upper.values().all(|cell| unnamed.iter().all(|&column| column > cell.column));
    let may_be_header =
        lacks_only_last_names && upper.is_all_words() && upper.form.fields == lower.form.fields;
    names_typed_columns || (is_wider && (!is_adjacent || (is_narrow && !may_be_header)))
}

/// Whether `lower` names every column and cannot be a record, while `upper` leaves several without a name. The
/// figures between them are then a summary, which only lines up with the table.
fn is_header_below_summary(upper: &HeldRow, lower: &HeldRow, body: &Body) -> bool {
    let contrast = body.contrast(lower);
    let is_no_record = contrast.values == 0 && contrast.distinct_names >= MIN_NAMES_OF_NO_RECORD;
    is_no_record && body.columns_without(lower).is_empty() && body.columns_without(upper).len() > 1
}

/// Whether `row` has a word of its own in the first column, where the records have their labels.
fn has_own_label(row: &HeldRow, above: &HeldRow, body: &Body) -> bool {
    let Some(first) =
        body.first_column().filter(|&first| body.column(first).is_some_and(|it| !it.is_typed()))
    else {
        return false;
    };
    let label_of = |row: &HeldRow| row.value_in(first).map(|cell| comparable(&cell.text));
    label_of(row).is_some() && label_of(row) != label_of(above)
}

/// Whether `upper` heads a table of its own in `rows`, which is at least as long as the `later` one.
fn has_longer_table(upper: &HeldRow, rows: &[HeldRow], later: &Body) -> bool {
    let own = Body::of(rows);
    let is_table = own.width() >= later.width() || own.is_named_by(upper);
    own.rows > MAX_PAIRS_LIKE_RECORDS && own.rows >= later.rows && is_table
}

/// Whether the row at `index` is a comment, or a label with its value.
pub fn is_remark(head: &[HeldRow], index: usize) -> bool {
    let row = &head[index];
    let first = row.first_value();
    let is_comment = |row: &HeldRow| row.first_value().starts_with('#');
    if is_comment(row) {
        let next_is_comment = head.get(index + 1).is_some_and(is_comment);
        return first.starts_with("# ") && (first.contains(':') || next_is_comment);
    }
    first.ends_with(':') && row.values().nth(1).is_some_and(|value| !value.text.trim_end().ends_with(':'))
}

/// Whether a row with one value is a header of two columns with one name left blank, given the next row.
fn is_lone_name(row: &HeldRow, next: &HeldRow, body: &Body) -> bool {
    let is_short = row.values().all(|cell| cell.word_count() <= MAX_LONE_NAME_WORDS);
    if next.cells.len() != 2 || row.form.fields == Some(1) || next.follows_blank || !is_short {
        return false;
    }
    let is_first_name_blank = row.cells[0].column > next.cells[0].column;
    !body.is_named_by(next) && (is_first_name_blank || !next.is_all_words())
}

/// Whether the row below the one at `main` gives the units of its columns, or more of their names.
fn has_units_below(head: &[HeldRow], main: usize) -> bool {
    let Some(row) = head.get(main + 1).filter(|row| !row.follows_blank) else { return false };
    let body = Body::of(&head[main + 2..]);
    let contrast = body.contrast(row);
    let Some(first) = body.first_column().filter(|_| contrast.names > 0 && contrast.values == 0) else {
        return false;
    };

    // A record may have a mark such as `(D)` for each figure that is withheld, but it has a label as well.
    let is_in_brackets = |cell: &HeldCell| {
        let text = cell.text.trim();
        cell.class == Class::Word && text.starts_with(['(', '[']) && text.ends_with([')', ']'])
    };
    let is_of_header =
        |cell: &HeldCell| is_in_brackets(cell) || HEADER_LABELS.contains(&comparable(&cell.text).as_str());
    let has_label = has_own_label(row, &head[main], &body) && !row.value_in(first).is_some_and(is_of_header);
    if row.has_several_values() && row.values().filter(|cell| cell.column != first).all(is_in_brackets) {
        return !has_label;
    }

    let first_column = body.column(first);
    let names_every_column =
        contrast.names == body.width() && contrast.distinct_names >= MIN_NAMES_OF_ALL_COLUMNS;
    if names_every_column || (contrast.distinct_names >= MIN_NAMES_OF_NO_RECORD && body.is_named_by(row)) {
        return true;
    }
    if row.value_in(first).is_some() || !first_column.is_some_and(|column| column.is_always_filled) {
        return false;
    }
    if contrast.names > 1 {
        let is_one_unit = row.values().all(|cell| cell.text.trim().chars().count() <= MAX_UNIT_CHARS);
        return contrast.distinct_names > 1 || is_one_unit;
    }
    // The records may have only one typed column, or leave the others empty in their first rows.
    let fills_no_text_column =
        row.values().all(|cell| body.column(cell.column).is_none_or(BodyColumn::is_typed));
    fills_no_text_column && row.is_all_words() && (body.typed_columns() == 1 || row.has_several_values())
}

/// Whether the row above `rows` belongs to the header: it groups their names, or gives some that they lack.
fn has_names_above(head: &[HeldRow], rows: Range<usize>, body: &Body) -> bool {
    if rows.start == 0 || head[rows.start].follows_blank || is_remark(head, rows.start - 1) {
        return false;
    }
    let upper = &head[rows.start - 1];
    let names = joined_names(&head[rows.clone()]);
    let more_names = joined_names(&head[rows.start - 1..rows.end]);

    let is_unnamed = |column: usize| names.get(column).is_none_or(String::is_empty);
    let lies_beside_table =
        upper.values().all(|cell| cell.column >= names.len() && body.column(cell.column).is_none());
    if lies_beside_table {
        return false;
    }
    let fills_gap = upper.values().any(|cell| is_unnamed(cell.column) && body.column(cell.column).is_some());
    let leaves_first_column = body.first_column().is_some_and(|first| upper.value_in(first).is_none());
    if !upper.has_several_values() {
        // A lone value may as well be a title or a unit, unless a group stands below it too.
        return leaves_first_column && fills_gap;
    }
    let tells_repeats_apart = distinct_count(&more_names) > distinct_count(&names);
    fills_gap || tells_repeats_apart || leaves_first_column
}

fn has_repeats<'a>(mut names: impl Iterator<Item = &'a str>) -> bool {
    let mut seen = HashSet::new();
    names.any(|name| !seen.insert(comparable(name)))
}

fn distinct_count(names: &[String]) -> usize {
    names.iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_names(cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            let head = HeldRow::from_lines(text);
            assert_eq!(joined_names(&head[header(&head)]).join("|"), *expected, "{text:?}");
        }
    }

    #[test]
    fn the_header_is_found_under_a_preamble() {
        assert_names(&[
            ("Report\nMay\na,b\n1,2", "a|b"),
            ("Report\na,b,c", "a|b|c"),
            ("Till,4\nClerk,Ines\nItem,Qty,Net\nTea,2,5.50\nBun,1,2.00", "Item|Qty|Net"),
            ("Owner,Ines\n\nItem,Qty\nTea,2\nBun,1", "Item|Qty"),
            ("Owner,Ines\nTill,4\n\nItem,Qty\nTea,2\nBun,1", "Item|Qty"),
            ("Unit,Persons\nScope,All\n\nTown,2021\nUlm,12.5\nHof,7", "Town|2021"),
            ("From,2026-01-01\n\nName,Team\nAda,Pack\nBen,Ship", "Name|Team"),
            ("Till:,4\nItem,Qty\nTea,2\nBun,1", "Item|Qty"),
            ("Staff,,,As of today\nName,Team,Site,Role\nAda,Pack,Ulm,Lead", "Name|Team|Site|Role"),
            ("# Doors: front, back\nName,Door\nAda,front", "Name|Door"),
            (
                "Account,Open,Close\n7,1.5,2.5\n\nDay,Who,Why,Ref,Sum\n1/2,A,B,C,1\n1/3,A,B,C,2",
                "Day|Who|Why|Ref|Sum",
            ),
            ("Crops,May 2026\n\nFarm,2024,2025\nHill,12,14\nDale,9,8", "Farm|2024|2025"),
            (
                "Limit,,,9,9,9,9\nMean,,2,3,4,5,6\nWho,Age,A,B,C,D,E\nAda,9,1,2,3,4,5\nBen,8,3,4,5,6,7",
                "Who|Age|A|B|C|D|E",
            ),
            ("Account,Open,Close\n7,1.5,2.5\n\nDay,Who,Sum,Left\n1/2,A,1,2\n1/3,B,2,3", "Day|Who|Sum|Left"),
            ("Report\nname,\nx,1\ny,2", "name"),
            (",,,,As of,2026-05-01\nItem,Qty,Net,,,\nTea,2,5.50,,,\nBun,1,2.00,,,", "Item|Qty|Net"),
        ]);
    }

    #[test]
    fn a_header_may_have_several_rows() {
        assert_names(&[
            (
                "Town,Men,,Women,\n,Old,Young,Old,Young\nUlm,1,2,3,4",
                "Town|Men Old|Men Young|Women Old|Women Young",
            ),
            (",2024,,2025,\nTown,In,Out,In,Out\nUlm,1,2,3,4", "Town|2024 In|2024 Out|2025 In|2025 Out"),
            ("A,A,B,B\nx,y,x,y\n1,2,3,4\n5,6,7,8", "A x|A y|B x|B y"),
            ("Day,Rain,Wind\n,mm,knots\nMon,1,2\nTue,3,4", "Day|Rain mm|Wind knots"),
            ("Item,Stock\n,at close\n,boxes\nTea,12\nBun,7", "Item|Stock at close boxes"),
            (
                "Who,No,Paid,Owed\n,,in cash,on credit\nAda,1,5,\nBen,2,6,",
                "Who|No|Paid in cash|Owed on credit",
            ),
            ("Time,Heat,Rain\ns,degC,mm\n1,1.5,2\n2,2.5,3", "Time s|Heat degC|Rain mm"),
            ("Site,Heat\nUnits,(degC)\nUlm,1.5\nHof,2.5", "Site Units|Heat (degC)"),
            ("Site,Heat\n(code),(degC)\nUlm,1.5\nHof,2.5", "Site (code)|Heat (degC)"),
            (",Count,Share\nYear,of cases,of all\n2024,1,2", "Year|Count of cases|Share of all"),
            ("Id,A,,B,\n,x,,y,\n,n,%,n,%\nk,1,2,3,4", "Id|A x n|A x %|B y n|B y %"),
        ]);
    }

    #[test]
    fn in_doubt_the_first_row_stays_the_header() {
        assert_names(&[
            ("Report\na,b", "Report"),
            ("name\nSmith,John\nLee\nKim", "name"),
            (",amount\nx,1\ny,2", "|amount"),
            (",a,b\nx,one,two\ny,three,four", "|a|b"),
            ("name,age\nAda,unknown\nBen,5\nCy,7", "name|age"),
            ("name,a,b\nAda,absent,excused\nBen,5,6\nCy,7,8", "name|a|b"),
            ("name,team,site\n,Pack,\nBen,Ship,Ulm\nCy,Ship,Ulm", "name|team|site"),
            ("a,b\n1,2\n3,4\n5,6\n7,8\n\nkey,what,why\nx,y,z", "a|b"),
            ("a,b\n1,2\n\na,b\n3,4\n5,6", "a|b"),
            ("n,q\nA,1\nB,2\n\nx,y\nC,3\nD,4", "n|q"),
            ("name,age\nAda,unknown\nBen,unknown\nCy,7", "name|age"),
            ("id,why\n1,a\n2,b,c,d,e\n4,b,c,d,e\n5,b,c,d,e", "id|why"),
            ("Name,Team,,\nAda,Pack,Ulm,Lead\nBen,Ship,Hof,Hand", "Name|Team"),
            ("Name,Tel,Tel\nAda,ask her,see file\nBen,555,556\nCy,557,558", "Name|Tel|Tel"),
            ("Name,Math,Art\n,absent,absent\nBen,5,6\nCy,7,8", "Name|Math|Art"),
            ("Name,Team,Pay\nAda,x,open\n\nBen,y,open\nCy,z,5\nDi,z,6", "Name|Team|Pay"),
            ("Name,Math,Art\n,absent,\nBen,5,6\nCy,7,8", "Name|Math|Art"),
            ("Name,Team,Pay\n,Pack,open\nBen,Ship,6\nCy,Ship,8", "Name|Team|Pay"),
            ("Area,Farms,Acres\nMoor,(D),(Z)\nDale,20,30\nHill,30,40", "Area|Farms|Acres"),
            ("Size,10,20\nBolt,5,6\nNut,7,8", "Size|10|20"),
            ("# id,name\nx,Ada\ny,Ben", "# id|name"),
        ]);
    }
}
