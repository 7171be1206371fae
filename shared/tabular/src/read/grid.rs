//! Finds the table in the rows of a CSV file or a sheet: its header, its edges, and what lies around it.

use std::collections::{HashMap, HashSet};

use fleet_model::limits;
use fleet_model::names::{comparable, listed, quoted};
use fleet_model::structure::Binding;

use super::rows::{COLUMN_NUMBERS, Rows, too_long};
use super::{Source, Table};
use crate::error::Result;
use crate::issue::Tally;
use crate::{Issue, Kind, Place};

/// How many rows are looked at to find the header.
const HEAD_ROWS: usize = 30;
const MOST_TITLES: usize = 15;
const TOTALS: [&str; 10] =
    ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totaal", "totale", "totalt"];

struct HeadRow {
    number: u64,
    fields: Option<usize>,
    cells: Vec<(usize, Kind, String)>,
    fault: Option<String>,
}

impl HeadRow {
    fn is_wide(&self) -> bool {
        self.cells.len() > 1
    }

    fn first_field(&self) -> &str {
        self.cells.first().filter(|(column, ..)| *column == 0).map_or("", |(.., text)| text)
    }
}

struct Layout {
    /// The header's names, made distinct. Empty where a column has none.
    header: Vec<String>,
    /// The number of the column that is called `column_1` if it has no name.
    margin: usize,
    /// A CSV row must reach this far.
    least_fields: usize,
    /// No value may lie at or beyond this column.
    width: usize,
}

pub struct Grid<'a> {
    pub rows: Rows,
    source: Source<'a>,
    head: Vec<HeadRow>,
    head_bytes: usize,
    layout: Option<Layout>,
    issues: Vec<Issue>,
    blank: Tally,
    totals: Tally,
}

impl<'a> Grid<'a> {
    pub fn new(source: Source<'a>, rows: Rows) -> Self {
        let (head, issues, blank, totals) = Default::default();
        Self { rows, source, head, head_bytes: 0, layout: None, issues, blank, totals }
    }

    /// Ends the row whose cells were just pushed. A sheet's rows have no count of fields.
    pub fn end_row(&mut self, number: u64, fields: Option<usize>, mut fault: Option<String>) -> Result<()> {
        let row = self.rows.open_row();
        // Old exports end with Ctrl-Z, and hand edits leave a few spaces on a line.
        let is_space =
            |(_, _, text): (_, _, &str)| text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | 0x1a));
        if row.cells().all(is_space) {
            self.blank.add(number);
            self.rows.discard_open_row();
            return Ok(());
        }
        let Some(layout) = &self.layout else { return self.hold(number, fields, fault) };
        let label = row.cells().next().map_or("", |(_, _, text)| text.trim_end_matches([':', ' ']));
        if label.len() <= 11 && TOTALS.iter().any(|word| word.eq_ignore_ascii_case(label)) {
            self.totals.add(number);
        }
        let last = row.last_column().unwrap_or(0);
        if last >= layout.width {
            let (at, end) = (self.column_label(last), self.column_label(layout.width - 1));
            fault.get_or_insert(format!("it has a value in {at}, but the table ends at {end}"));
        } else if let Some(fields) = fields.filter(|&fields| fields < layout.least_fields) {
            fault.get_or_insert(format!("it has {fields} of the table's {} fields", layout.least_fields));
        }
        self.name_columns(last + 1)?;
        self.rows.end_row(Place { row: number, record: None }, fault)
    }

    fn is_sheet(&self) -> bool {
        self.source.parsing.file_type == fleet_model::FileType::Excel
    }

    fn has_header(&self) -> bool {
        self.source.parsing.has_header != Some(false)
    }

    fn column_label(&self, column: usize) -> String {
        if self.is_sheet() { format!("column {}", letters(column)) } else { format!("field {}", column + 1) }
    }

    fn hold(&mut self, number: u64, fields: Option<usize>, fault: Option<String>) -> Result<()> {
        if self.rows.open_bytes() > limits::RECORD_BYTES {
            return Err(too_long(number));
        }
        let cells = self.rows.open_row().cells().map(|(column, kind, text)| (column, kind, text.to_owned()));
        self.head.push(HeadRow { number, fields, cells: cells.collect(), fault });
        self.head_bytes += self.rows.open_bytes();
        self.rows.discard_open_row();
        if self.head.len() == HEAD_ROWS || self.head_bytes > limits::RECORD_BYTES {
            self.settle()?;
        }
        Ok(())
    }

    /// Decides where the table starts, and passes on the rows that were held until then.
    fn settle(&mut self) -> Result<()> {
        let head = std::mem::take(&mut self.head);
        let titles = self.count_titles(&head);
        let mut skipped = Tally::default();
        head[..titles].iter().for_each(|row| skipped.add(row.number));
        self.issues.extend(skipped.issue("title_rows", "Skipped a title above the table"));

        let first = head.get(titles);
        if let Some((row, fault)) =
            first.filter(|_| self.has_header()).and_then(|row| Some((row.number, row.fault.as_ref()?)))
        {
            return crate::error::unreadable(format!("The header in row {row} is malformed: {fault}."));
        }
        let header = first.filter(|_| self.has_header()).map_or(Vec::new(), |row| self.header_names(row));
        let fields = match self.has_header() {
            true => first.and_then(|row| row.fields),
            false => self.headerless_fields(&head[titles..]),
        };
        let fields = fields.map(|fields| fields.min(COLUMN_NUMBERS));
        let layout = Layout {
            margin: self.pinned_margin(&header),
            least_fields: if self.has_header() { header.len() } else { fields.unwrap_or(0) },
            width: fields.unwrap_or(if self.has_header() { header.len() } else { COLUMN_NUMBERS }).max(1),
            header,
        };
        let named = layout.header.len();
        self.layout = Some(layout);
        self.name_columns(named)?;
        for row in head.into_iter().skip(titles + usize::from(self.has_header())) {
            row.cells.iter().for_each(|(column, kind, text)| self.rows.push(*column, *kind, text));
            self.end_row(row.number, row.fields, row.fault)?;
        }
        Ok(())
    }

    /// With no header to say so, a line has as many fields as the contract has columns, or as most lines have.
    /// The first line may be a short one.
    fn headerless_fields(&self, rows: &[HeadRow]) -> Option<usize> {
        let first = rows.first()?.fields?;
        let lines_with = |fields: usize| rows.iter().filter(|row| row.fields == Some(fields)).count();
        let widths = rows.iter().filter_map(|row| row.fields);
        let Some(contract) = self.source.contract else {
            let usual = widths.max_by_key(|fields| (lines_with(*fields), *fields))?;
            return Some(first.max(usual));
        };
        let expected = self.pinned_margin(&[]) + contract.columns.len();
        let is_short = first < expected && widths.max() >= Some(expected);
        Some(if is_short { expected } else { first })
    }

    /// Titles are rows of one filled cell above a wider table. Skipping a real header or real rows
    /// would lose them, so every doubt is settled against a title.
    fn count_titles(&self, head: &[HeadRow]) -> usize {
        let Some(titles) = head.iter().position(HeadRow::is_wide).filter(|at| (1..=MOST_TITLES).contains(at))
        else {
            return 0;
        };
        let (first, below) = (&head[titles], &head[titles + 1..]);
        let is_wide = |row: &&HeadRow| row.fields.map_or(row.is_wide(), |fields| fields > 1);
        let mostly_wide = below.iter().filter(is_wide).count() * 2 >= below.len();
        if !self.has_header() {
            return if mostly_wide && !below.is_empty() { count_headerless_titles(head) } else { 0 };
        }
        if let Some(contract) = self.source.contract {
            let binding = Binding::of(contract);
            let is_header = |row: &HeadRow| row.cells.iter().all(|(.., name)| binding.find(name).is_some());
            if is_header(first) {
                return titles;
            }
            if let Some(header) = head[..titles].iter().rposition(is_header) {
                return header;
            }
        }
        // Above two columns, the lone cell may be a header with one name left blank.
        let lone = &head[titles - 1];
        let is_figure = |(_, kind, text): &(_, Kind, String)| {
            *kind != Kind::Text || text.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        };
        let may_be_header = first.cells.len() == 2
            && lone.fields != Some(1)
            && lone.number + 1 == first.number
            && (lone.cells[0].0 > first.cells[0].0 || first.cells.iter().any(is_figure));
        match (mostly_wide && (!below.is_empty() || first.cells.len() > 2), may_be_header) {
            (false, _) => 0,
            (true, true) => titles - 1,
            (true, false) => titles,
        }
    }

    fn header_names(&mut self, row: &HeadRow) -> Vec<String> {
        let mut names = Vec::new();
        for (column, _, text) in row.cells.iter().filter(|(.., text)| !comparable(text).is_empty()) {
            names.resize(names.len().max(column + 1), String::new());
            names[*column] = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').to_owned();
        }
        let mut taken: HashSet<String> = names.iter().map(|name| comparable(name)).collect();
        let mut last_numbers: HashMap<String, usize> = HashMap::new();
        let mut renamed = Vec::new();
        for name in names.iter_mut().filter(|name| !name.is_empty()) {
            let number = last_numbers.entry(comparable(name)).or_insert(0);
            *number += 1;
            if *number == 1 {
                continue;
            }
            while !taken.insert(comparable(&format!("{name}_{number}"))) {
                *number += 1;
            }
            *name = format!("{name}_{number}");
            renamed.push(quoted(name));
        }
        if !renamed.is_empty() {
            let message =
                format!("The header repeats names. The repeats are called {}.", listed(renamed, 20, ", "));
            self.issues.push(Issue::new("duplicate_columns", message));
        }
        names
    }

    /// With a contract, unnamed columns are numbered as they were when it was made.
    fn pinned_margin(&self, header: &[String]) -> usize {
        let Some(contract) = self.source.contract else { return 0 };
        let Some(first_named) = header.iter().position(|name| !name.is_empty()) else {
            return contract.source.as_ref().and_then(|source| source.left_margin).unwrap_or(0);
        };
        let numbered = (1..)
            .zip(&contract.columns)
            .take_while(|(n, column)| column.source_name == format!("column_{n}"));
        first_named.saturating_sub(numbered.count())
    }

    fn name_columns(&mut self, count: usize) -> Result<()> {
        if let Some(layout) = &self.layout {
            for column in self.rows.names().len()..count {
                self.rows.add_column(layout.name(column, layout.margin))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, mut issues: Vec<Issue>) -> Result<Table> {
        if self.layout.is_none() {
            self.settle()?;
        }
        let Some(layout) = self.layout.take() else { unreachable!("the layout was just settled") };
        let is_named = |column: usize| layout.header.get(column).is_some_and(|name| !name.is_empty());
        let has_values = |column: usize| column < self.rows.names().len() && self.rows.is_filled(column);
        let binding = self.source.contract.map(Binding::of);
        let is_expected = |column: usize| {
            let name = || layout.name(column, layout.margin);
            column >= layout.margin && binding.as_ref().is_some_and(|binding| binding.find(&name()).is_some())
        };
        let is_empty = layout.header.is_empty() && self.rows.count() == 0;
        let expected = self.source.contract.map_or(0, |contract| layout.margin + contract.columns.len());
        let reach = if is_empty { 0 } else { layout.width.min(self.rows.names().len().max(expected)) };
        let kept: Vec<usize> =
            (0..reach).filter(|&c| is_named(c) || has_values(c) || is_expected(c)).collect();
        let span = kept.first().zip(kept.last()).map_or(0..0, |(&first, &last)| first..last + 1);
        let margin = if self.source.contract.is_some() { layout.margin } else { span.start };

        issues.append(&mut self.issues);
        issues.extend(self.blank.issue("blank_rows", "Skipped blank rows"));
        issues.extend(self.totals.issue("totals_row", "Read as data, though it looks like a total"));
        let unused = span.start + if self.is_sheet() || is_empty { 0 } else { layout.width - span.end };
        if unused > 0 {
            let message = format!("Skipped {unused} unnamed, empty column(s) at the table's edges.");
            issues.push(Issue::new("empty_columns", message));
        }
        let mut parsing = self.source.parsing.clone();
        parsing.left_margin = Some(margin).filter(|&margin| margin > 0 && layout.header.is_empty());
        let columns = span.map(|column| (column, layout.name(column, margin))).collect();
        self.rows.finish(parsing, columns, issues)
    }
}

/// With no header, a line of one field may be a title or a row that was cut short. It is a title only if it
/// has a word where every whole row has a figure or a date. Any other stays, and is reported as a bad row.
fn count_headerless_titles(head: &[HeadRow]) -> usize {
    let has_word = |text: &str| text.split(|c: char| !c.is_alphabetic()).any(|word| word.chars().count() > 2);
    let is_figure = |text: &str| text.contains(|c: char| c.is_ascii_digit()) && !has_word(text);
    if !head.iter().filter(|row| row.is_wide()).all(|row| is_figure(row.first_field())) {
        return 0;
    }
    let is_code = |text: &str| text.contains(|c: char| c.is_ascii_digit()) && !text.contains(' ');
    let is_title = |text: &str| has_word(text) && !is_code(text);
    head.iter().take_while(|row| row.fields == Some(1) && is_title(row.first_field())).count()
}

impl Layout {
    fn name(&self, column: usize, margin: usize) -> String {
        if let Some(name) = self.header.get(column).filter(|name| !name.is_empty()) {
            return name.clone();
        }
        let mut name = match column.checked_sub(margin) {
            Some(offset) => format!("column_{}", offset + 1),
            None => format!("unnamed column {}", letters(column)),
        };
        while self.header.iter().any(|taken| taken.eq_ignore_ascii_case(&name)) {
            name.push('_');
        }
        name
    }
}

/// A column's letters in a sheet.
fn letters(column: usize) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}
