//! Settles a grid's layout from its first rows: what is preamble, what is header, and what the records look like.

use fleet_model::structure::Binding;

use super::body::Body;
use super::class::{Class, as_year};
use super::head::HeldRow;
use super::kind::GridKind;
use super::layout::Layout;
use super::{header, locate, titles};
use crate::error::Result;
use crate::issue::Issue;
use crate::source::SourceFile;

/// So many rows above a blank one, at the top of a table, may be labels and their values.
const MAX_ROWS_OF_LABELS: usize = 8;

pub struct Settled {
    pub preamble: Vec<HeldRow>,
    pub header: Vec<HeldRow>,
    /// The rows below the header.
    pub rest: Vec<HeldRow>,
    pub layout: Layout,
    pub seems_headerless: bool,
    pub issues: Vec<Issue>,
}

pub fn settle(mut head: Vec<HeldRow>, kind: GridKind, source: SourceFile) -> Result<Settled> {
    // In a file with a blank line after each row, a blank line sets nothing apart.
    if head.len() > 2 && head[1..].iter().all(|row| row.follows_blank) {
        head.iter_mut().for_each(|row| row.follows_blank = false);
    }

    let title_count = titles::count(&head);
    let has_header = source.has_header() && !head.is_empty();
    let rows = if has_header { locate::header(&head, source)? } else { title_count..title_count };
    let rest = head.split_off(rows.end);
    let header = head.split_off(rows.start);

    header::check(&header, kind, source.contract.map(Binding::of).as_ref())?;
    let mut issues = Vec::new();
    let mut layout = match source.has_header() {
        true => Layout::with_header(header::column_names(&header, &mut issues), &header, &rest, kind, source),
        false => Layout::without_header(&rest, source),
    };
    layout.set_rules(&header, source.parsing)?;

    let is_record = matches!(header.as_slice(), [row] if is_surely_record(row, &rest, &layout.body));
    let is_guessed = source.contract.is_none() && source.parsing.header_row.is_none();
    if is_record || (is_guessed && matches!(header.as_slice(), [row] if layout.body.may_be_record(row))) {
        issues.push(header_like_record(&header[0]));
    } else if is_guessed && source.parsing.header_rows.is_none() && !header.is_empty() {
        issues.extend(names_below_header(&rest).or_else(|| words_set_apart(&rest, &layout.body)));
    }
    let seems_headerless = is_record && head.len() == title_count;
    Ok(Settled { preamble: head, header, rest, layout, seems_headerless, issues })
}

fn is_surely_record(row: &HeldRow, rest: &[HeldRow], body: &Body) -> bool {
    if row.has_several_values() || body.rows > 0 {
        return body.is_surely_record(row);
    }
    // A single column has no body, so its values are compared one by one.
    let class = row.cells[0].class;
    let is_like_all = !rest.is_empty() && rest.iter().all(|other| other.cells[0].class == class);
    let is_lone_year =
        as_year(row.first_value()).is_some() && rest.iter().any(|it| as_year(it.first_value()).is_none());
    matches!(class, Class::Figure | Class::Date) && is_like_all && !is_lone_year
}

fn header_like_record(row: &HeldRow) -> Issue {
    let message = format!(
        "Row {} is read as the header, but looks like a record. If the file has no header, or has it in another \
         row, say so (`has_header` or `header_row`, `--no-header` or `--header-row`).",
        row.number
    );
    Issue::new("header_like_record", message)
}

fn names_below_header(rest: &[HeldRow]) -> Option<Issue> {
    let (next, records) = rest.split_first()?;
    let body = Body::of(records);
    if body.rows < 3 || !body.is_named_by(next) {
        return None;
    }
    let message = format!(
        "Row {} is read as a record, but has words where the others have numbers or dates. If it belongs to the \
         header, say so (`header_row` and `header_rows`, `--header-row` and `--header-rows`).",
        next.number
    );
    Some(Issue::new("record_like_header", message))
}

/// In a table of nothing but words, no row shows by its kinds that it is the header.
fn words_set_apart(rest: &[HeldRow], body: &Body) -> Option<Issue> {
    let index = rest.iter().take(MAX_ROWS_OF_LABELS).position(|row| row.follows_blank)?;
    if body.typed_columns() > 0
        || body.rows == 0
        || !rest[index].has_several_values()
        || rest.len() <= 2 * index + 1
    {
        return None;
    }
    let number = rest[index].number;
    let message = format!(
        "Row {number} is read as a record, but follows a blank row near the top. If it is the header, say so \
         (`header_row`, `--header-row {number}`)."
    );
    Some(Issue::new("record_like_header", message))
}
