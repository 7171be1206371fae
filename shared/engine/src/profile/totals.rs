//! Finds out whether a first file's totals add up, so that its proposal may leave them out.
//!
//! A label alone proves nothing, since a customer may be called Total. So each way to read the labelled rows is tried
//! on the whole file, and is taken only if the numbers bear it out. The numbers alone prove nothing either, since
//! a last row may sell all that the others bought.

use bigdecimal::BigDecimal;
use fleet_formats::{Issue, Parallelism, Result, SourceFile, Table, TextPattern, TotalCell, read};
use fleet_model::Parsing;
use fleet_model::contract::Column;
use fleet_model::names::{listed, quoted};
use fleet_model::parsing::{SkipRule, TotalRow};
use serde_json::json;

use super::report::{ColumnProfile, Profile};
use super::total_signs::{Label, is_bare_label};
use crate::sums::{self, Adder, Sum};

/// A total may have this many rows of notes below it.
const MAX_ROWS_BELOW_TOTAL: u64 = 50;
/// With fewer rows than this, one column may add up by chance, so most must.
const MIN_ROWS_FOR_ONE_COLUMN: u64 = 4;
/// A row with this many right sums is a total, however many rates and averages it has beside them.
const SUMS_BEYOND_CHANCE: usize = 3;
const MAX_LISTED_COLUMNS: usize = 10;

/// A file, and a way to profile it by other rules.
pub struct TotalsFinder<'a> {
    pub source: SourceFile<'a>,
    pub parallelism: Parallelism,
    pub profile_by: &'a dyn Fn(&Parsing) -> Result<Profile>,
}

impl TotalsFinder<'_> {
    /// Returns the profile of the file without its totals, if it has any. `plain` is its profile with every row.
    pub fn without_totals(&self, plain: &Profile) -> Result<Option<Profile>> {
        let declared = self.source.parsing;
        let signs = &plain.total_signs;
        let mut subtotals: Vec<&Label> = signs.earlier_labels.iter().chain(&signs.statistics).collect();

        if let Some(total_row) = last_row_as_total(plain) {
            let with_total = Parsing { total_row: Some(total_row), ..declared.clone() };
            if let Some(profile) = self.try_total(&with_total)? {
                return Ok(Some(profile));
            }
            if let Some(profile) = self.try_skipping(with_total, &subtotals, plain)? {
                return Ok(Some(profile));
            }
        }

        let last_label = signs.last_label.as_ref().map(|(label, _)| label);
        subtotals.extend(last_label.filter(|last| !signs.earlier_labels.contains(last)));
        if let Some(total_row) = first_of_closing_totals(plain) {
            let with_total = Parsing { total_row: Some(total_row), ..declared.clone() };
            if let Some(profile) = self.try_skipping(with_total, &subtotals, plain)? {
                return Ok(Some(profile));
            }
        }

        // Without a total, nothing would notice if a later file's record were taken for a subtotal. So there must be
        // several, and their labels must say nothing else.
        let are_plain = subtotals.iter().all(|label| label.is_bare) && signs.statistics.is_empty();
        if signs.earlier_labels.is_empty() || !are_plain {
            return Ok(None);
        }
        self.try_subtotals(&skipping(declared.clone(), &subtotals, plain))
    }

    /// Tries the total without the rows that have `labels`. The bare ones are tried first, since another may be a
    /// record's name.
    fn try_skipping(
        &self,
        with_total: Parsing,
        labels: &[&Label],
        plain: &Profile,
    ) -> Result<Option<Profile>> {
        let bare: Vec<&Label> = labels.iter().copied().filter(|label| label.is_bare).collect();
        if !bare.is_empty()
            && let Some(profile) = self.try_total(&skipping(with_total.clone(), &bare, plain))?
        {
            return Ok(Some(profile));
        }
        if bare.len() == labels.len() {
            return Ok(None);
        }
        self.try_total(&skipping(with_total, labels, plain))
    }

    fn try_total(&self, parsing: &Parsing) -> Result<Option<Profile>> {
        let mut profile = (self.profile_by)(parsing)?;
        if profile.layout.is_none_or(|layout| layout.total.is_none()) {
            return Ok(None);
        }
        let columns = numeric_readings(&profile);
        let adder = Adder::new(columns.iter());
        let (sums, table) = self.add_up(&adder, parsing)?;

        let proof = Proof::of(&profile, &columns, &sums, &adder.stated_in(&table.totals));

        // A row that says more than that it is a total may be a record, and one column may add up by chance.
        let is_text = |cell: &&TotalCell| {
            cell.text.contains(char::is_alphabetic) && !columns.iter().any(|it| it.source_name == cell.column)
        };
        let mut texts = table.totals.iter().filter(is_text);
        let is_unlabelled = parsing.total_row.as_ref().is_some_and(|total| total.pattern.is_empty());
        if is_unlabelled && texts.clone().next().is_some() {
            return Ok(None);
        }
        let says_no_more = texts.all(|cell| is_bare_label(&cell.text));
        let is_one_column_enough = says_no_more && profile.rows >= MIN_ROWS_FOR_ONE_COLUMN;
        let is_beyond_chance = proof.right >= SUMS_BEYOND_CHANCE && profile.rows > 1;
        let is_proven =
            proof.is_mostly_right() || is_beyond_chance || (proof.right > 0 && is_one_column_enough);
        if !is_proven {
            return Ok(None);
        }
        if let Some(total_row) = &mut profile.source.total_row {
            total_row.sums = proof.typed_names;
        }
        if !proof.wrong_names.is_empty() {
            let message = format!(
                "The total's row does not have the sum of {}, so that will not be checked in any file. Unless it \
                 has an average or a rate there, ask the sender why.",
                listed(proof.wrong_names.iter().map(|name| quoted(name)), MAX_LISTED_COLUMNS, ", ")
            );
            profile.issues.push(Issue::new("unchecked_total", message));
        }
        Ok(Some(profile))
    }

    fn try_subtotals(&self, parsing: &Parsing) -> Result<Option<Profile>> {
        let profile = (self.profile_by)(parsing)?;
        let columns = numeric_readings(&profile);
        let adder = Adder::new(columns.iter());
        let (of_records, _) = self.add_up(&adder, parsing)?;
        let (of_all_rows, _) = self.add_up(&adder, self.source.parsing)?;

        let stated: Vec<Option<BigDecimal>> = (of_all_rows.iter().zip(&of_records))
            .map(|(all, records)| Some(&all.total - &records.total).filter(|_| all.total != records.total))
            .collect();
        let proof = Proof::of(&profile, &columns, &of_records, &stated);
        Ok(Some(profile).filter(|_| proof.is_mostly_right()))
    }

    fn add_up(&self, adder: &Adder, parsing: &Parsing) -> Result<(Vec<Sum>, Table)> {
        let mut all_sums = adder.zero();
        let table = read(SourceFile { parsing, ..self.source }, self.parallelism, |chunk| {
            sums::merge(&mut all_sums, adder.sums_of(chunk));
            Ok(())
        })?;
        Ok((all_sums, table))
    }
}

fn is_at_end(plain: &Profile) -> bool {
    plain
        .total_signs
        .last_label
        .as_ref()
        .is_some_and(|(_, ordinal)| ordinal + MAX_ROWS_BELOW_TOTAL >= plain.rows)
}

/// Returns the rule for a total at the table's end: one with a label, or one that lacks the records' own labels.
fn last_row_as_total(plain: &Profile) -> Option<TotalRow> {
    let empty_column = column_without_label(plain);
    let (column, pattern) = match &plain.total_signs.last_label {
        Some((label, ordinal))
            if is_at_end(plain) && (empty_column.is_none() || ordinal + 1 == plain.rows) =>
        {
            (column_of(plain, label.column)?, format!("(?i){}", label.pattern))
        }
        _ => (empty_column?, String::new()),
    };
    Some(TotalRow { column: column.name.clone(), pattern, sums: Vec::new() })
}

/// Returns the rule for the first of several last rows whose labels have one form. The others may divide it up.
fn first_of_closing_totals(plain: &Profile) -> Option<TotalRow> {
    let (last, last_ordinal) = plain.total_signs.last_label.as_ref().filter(|_| is_at_end(plain))?;
    let first = plain.total_signs.last_run.as_ref()?;
    if first.ordinal == *last_ordinal || first.label != *last {
        return None;
    }
    let column = column_of(plain, last.column)?;
    let pattern = format!("(?i){}", TextPattern::for_exactly(&first.text));
    Some(TotalRow { column: column.name.clone(), pattern, sums: Vec::new() })
}

/// Of the columns that the last row leaves empty before its first value, returns the one that the others fill most.
fn column_without_label(plain: &Profile) -> Option<&ColumnProfile> {
    let first_filled = plain.total_signs.last_rows_first_column?;
    let before = plain.columns.iter().filter(|column| column.number < first_filled);
    let fullest = before.min_by_key(|column| column.nulls)?;
    // In a column that is often empty, as one to be filled down is, an empty cell marks nothing.
    Some(fullest).filter(|column| plain.rows > 2 && (column.nulls == 1 || column.nulls * 4 <= plain.rows))
}

/// Returns the issue for a labelled row at the table's end, which was not shown to be its total.
pub fn unproven_total(plain: &Profile) -> Option<Issue> {
    let (label, _) =
        plain.total_signs.last_label.as_ref().filter(|(_, ordinal)| ordinal + 1 == plain.rows)?;
    let total_row = last_row_as_total(plain)?;
    let message = format!(
        "The last row is read as data, though {} calls it a total, because the rows above do not add up to it. \
         If it is one, this in `source` leaves it out unchecked: {}",
        quoted(&column_of(plain, label.column)?.name),
        json!({"total_row": total_row})
    );
    Some(Issue::new("unproven_total", message))
}

fn skipping(mut parsing: Parsing, labels: &[&Label], plain: &Profile) -> Parsing {
    for label in labels {
        if let Some(column) = column_of(plain, label.column) {
            let pattern = format!("(?i){}", label.pattern);
            parsing.skip_rows.push(SkipRule { column: column.name.clone(), pattern });
        }
    }
    parsing
}

fn column_of(profile: &Profile, number: usize) -> Option<&ColumnProfile> {
    profile.columns.iter().find(|column| column.number == number)
}

/// Returns a way to read each column that holds numbers, even if it is proposed as text for now.
fn numeric_readings(profile: &Profile) -> Vec<Column> {
    let mut readings = Vec::new();
    for column in &profile.columns {
        let mut possible = [&column.inferred].into_iter().chain(&column.choices).chain(&column.nearest_type);
        if let Some(reading) = possible.find(|reading| reading.kind.is_numeric()) {
            readings.push(Column { source_name: column.name.clone(), ..reading.clone() });
        }
    }
    readings
}

/// How far the numbers bear out that some rows are totals.
#[derive(Default)]
struct Proof {
    /// How many columns add up, leaving aside those of nothing but zeros.
    right: usize,
    /// The names of the columns that do not.
    wrong_names: Vec<String>,
    /// The names of the columns that add up, and that are proposed as numbers.
    typed_names: Vec<String>,
}

impl Proof {
    fn of(profile: &Profile, columns: &[Column], sums: &[Sum], stated: &[Option<BigDecimal>]) -> Self {
        let mut proof = Self::default();
        for ((column, sum), stated) in columns.iter().zip(sums).zip(stated) {
            let Some(stated) = stated else { continue };
            if !sum.agrees_with(stated) {
                proof.wrong_names.push(column.source_name.clone());
            } else if !sum.is_of_zeros() {
                proof.right += 1;
                let is_typed =
                    |it: &ColumnProfile| it.name == column.source_name && it.inferred.kind.is_numeric();
                if profile.columns.iter().any(is_typed) {
                    proof.typed_names.push(column.source_name.clone());
                }
            }
        }
        proof
    }

    fn is_mostly_right(&self) -> bool {
        self.right > self.wrong_names.len()
    }
}
