//! Reads normalized records into columns.
//!
//! Fleet writes a record's members in the order of the fields and without white space, so the text before
//! each value (its label) is known, and is merely compared. From the first label that differs, the rest of
//! the record is read as ordinary JSON. Both ways give the same row.
//!
//! No message here quotes a value, since the messages go to the execution history.

use arrow_array::RecordBatch;
use fleet_formats::json::scan::{Scan, Scanner, Stop, strip_space, unescape};
use fleet_formats::{Error, ErrorKind, Kind, Label, Position};
use fleet_model::contract::{DataType, Field};
use fleet_model::limits;
use fleet_model::names::quoted;
use fleet_model::structure::Binding;

use super::columns::Columns;
use super::lines::LineText;
use crate::record_labels::{MAX_RECORD_NESTING, record_labels};
use crate::value::{Converter, Value, Violation};

const EMPTY_JSON_STRING: &str = "\"\"";

/// What `""` stands for in a text or JSON field of the records.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EmptyString {
    /// Validation writes null for an empty cell, so an empty string is a value that the contract asked for.
    IsValue,
    /// An extractor passes on what it was given, where an empty string means that there is no value.
    IsNull,
}

/// A record that could not be read.
pub struct BadRecord {
    /// How many records come before it in the rows that were being read.
    index: usize,
    stop: Stop,
}

impl BadRecord {
    /// Returns the error that names the record. With one record on each line, its number is also the line's.
    pub fn into_error(self, rows_before: u64) -> Error {
        let (kind, problem) = match self.stop {
            Stop::NeedsMoreText => (ErrorKind::Syntax, "it is cut short".to_owned()),
            Stop::Expected(what) => (ErrorKind::Syntax, format!("expected {what}")),
            Stop::TooDeep => (ErrorKind::OverLimit, "it is nested too deeply".to_owned()),
            Stop::ConsumerFailed(error) => match *error {
                Error::Unreadable(refusal) => (refusal.kind, refusal.message),
                other => return other,
            },
        };
        let number = rows_before + self.index as u64 + 1;
        Error::unreadable(kind, Position::Line(number), format!("record {number}: {problem}"))
    }
}

pub struct RecordReader<'a> {
    fields: &'a [Field],
    empty_string: EmptyString,
    labels: Vec<Label>,
    converters: Vec<Converter>,
    binding: Binding,
    columns: Columns,
    /// Holds a value that had to be unescaped or compacted. It is reused to spare allocations.
    scratch: String,
}

impl<'a> RecordReader<'a> {
    pub fn new(fields: &'a [Field], empty_string: EmptyString) -> Self {
        let names = fields.iter().map(|field| field.name.as_str());
        Self {
            fields,
            empty_string,
            labels: record_labels(names.clone()),
            converters: fields.iter().map(|field| Converter::for_stored(field.data_type)).collect(),
            binding: Binding::new(names),
            columns: Columns::new(fields),
            scratch: String::new(),
        }
    }

    /// Takes records from the start of `lines`, until there are no more or they fill the columns.
    pub fn read(&mut self, lines: &mut LineText) -> Result<RecordBatch, BadRecord> {
        self.read_records(lines).map_err(|stop| BadRecord { index: self.columns.buffered_rows(), stop })
    }

    fn read_records(&mut self, lines: &mut LineText) -> Scan<RecordBatch> {
        let text = lines.text.trim_start_matches('\u{feff}');
        // The lines are whole, so no value in them continues in the next ones.
        let is_complete = true;
        let mut scanner = Scanner::new(text, is_complete);
        while scanner.peek().is_ok() && !self.columns.is_full() {
            self.read_record(&mut scanner)?;
            self.columns.end_row();
        }

        lines.text = &text[scanner.at..];
        if lines.text.is_empty() && lines.has_invalid_end {
            return Err(
                Error::unreadable(ErrorKind::Encoding, Position::WholeFile, "it is not valid UTF-8").into()
            );
        }
        Ok(self.columns.take()?)
    }

    #[inline]
    fn read_record(&mut self, scanner: &mut Scanner) -> Scan<()> {
        let field_count = self.labels.len();
        for index in 0..field_count {
            if !scanner.take_label(&self.labels[index]) {
                return self.read_other_members(scanner, index);
            }
            self.read_value(scanner, index)?;
        }
        if scanner.take(b'}')? {
            return Ok(());
        }
        self.read_other_members(scanner, field_count)
    }

    /// Reads the rest of a record, in any order, after its first `fields_read` fields.
    #[cold]
    fn read_other_members(&mut self, scanner: &mut Scanner, fields_read: usize) -> Scan<()> {
        let mut has_value = vec![false; self.fields.len()];
        has_value[..fields_read].fill(true);

        let mut has_member =
            if fields_read == 0 { open_object(scanner)? } else { scanner.take_separator(b'}')? };
        while has_member {
            let key = scanner.key()?;
            match self.binding.find(&key) {
                Some(index) if has_value[index] => {
                    return Err(mismatch(format!("it has more than one value for {}", quoted(&key))));
                }
                Some(index) => {
                    has_value[index] = true;
                    self.read_value(scanner, index)?;
                }
                None => self.skip_unknown_member(scanner, &key)?,
            }
            has_member = scanner.take_separator(b'}')?;
        }

        for (index, is_present) in has_value.into_iter().enumerate() {
            if !is_present {
                self.push_converted(index, Kind::Text, "")?;
            }
        }
        Ok(())
    }

    /// Skips the value of a key that names no field. The value must be empty, so that nothing is lost.
    fn skip_unknown_member(&self, scanner: &mut Scanner, key: &str) -> Scan<()> {
        let json = scanner.value(MAX_RECORD_NESTING)?;
        if json == "null" || json == EMPTY_JSON_STRING {
            return Ok(());
        }
        Err(mismatch(format!("it has a value for {}, which is not a column", quoted(key))))
    }

    /// Reads the next JSON value into the column at `index`.
    #[inline(always)]
    fn read_value(&mut self, scanner: &mut Scanner, index: usize) -> Scan<()> {
        let data_type = self.fields[index].data_type;
        let (kind, text) = match scanner.peek()? {
            // A `json` column stores a string as it is spelled, with its quotes and escapes.
            b'"' if data_type == DataType::Json => {
                let json = scanner.value(MAX_RECORD_NESTING)?;
                let is_null = json == EMPTY_JSON_STRING && self.empty_string == EmptyString::IsNull;
                if is_null { (Kind::Text, "") } else { (Kind::Json, json) }
            }
            b'"' => {
                let string = scanner.string()?;
                if string.escaped {
                    return self.push_escaped(index, string.text);
                }
                if data_type == DataType::String && self.can_store_unchanged(string.text) {
                    self.columns.push(index, &Value::Text(string.text.into()))?;
                    return Ok(());
                }
                (Kind::Text, string.text)
            }
            b'{' | b'[' => {
                let json = scanner.value(MAX_RECORD_NESTING)?;
                return self.push_nested(index, json);
            }
            b't' | b'f' => (Kind::Boolean, scanner.scalar()?),
            b'n' => {
                // A null is read as an empty cell.
                scanner.scalar()?;
                (Kind::Text, "")
            }
            _ => (Kind::Number, scanner.scalar()?),
        };

        self.push_converted(index, kind, text)
    }

    /// Whether a string without escapes is a good value for a `string` column as it stands.
    #[inline(always)]
    fn can_store_unchanged(&self, text: &str) -> bool {
        let is_null = text.is_empty() && self.empty_string == EmptyString::IsNull;
        !is_null && text.len() <= limits::TEXT_BYTES
    }

    fn push_escaped(&mut self, index: usize, escaped: &str) -> Scan<()> {
        self.scratch.clear();
        let is_valid_unicode = unescape(escaped, &mut self.scratch);
        self.push_scratch(index, if is_valid_unicode { Kind::Text } else { Kind::Broken })
    }

    fn push_nested(&mut self, index: usize, json: &str) -> Scan<()> {
        self.scratch.clear();
        strip_space(json, &mut self.scratch);
        self.push_scratch(index, Kind::Json)
    }

    fn push_scratch(&mut self, index: usize, kind: Kind) -> Scan<()> {
        let scratch = std::mem::take(&mut self.scratch);
        self.push_converted(index, kind, &scratch)?;
        self.scratch = scratch;
        Ok(())
    }

    /// Converts a cell, and adds its value to the column at `index`.
    #[inline(always)]
    fn push_converted(&mut self, index: usize, kind: Kind, text: &str) -> Scan<()> {
        if text.is_empty() && kind != Kind::Broken {
            return push_value(&mut self.columns, index, &self.fields[index], &Value::Null);
        }
        let columns = &mut self.columns;
        let field = &self.fields[index];
        let pushed = self.converters[index].convert_stored_into(
            kind,
            text,
            #[inline(always)]
            |value| push_value(columns, index, field, &value),
        );
        pushed.unwrap_or_else(|violation| Err(bad_value(field, &violation)))
    }
}

#[inline(always)]
fn push_value(columns: &mut Columns, index: usize, field: &Field, value: &Value) -> Scan<()> {
    if matches!(value, Value::Null) && field.required {
        return Err(bad_value(field, &Violation::required()));
    }
    Ok(columns.push(index, value)?)
}

#[cold]
fn bad_value(field: &Field, violation: &Violation) -> Stop {
    mismatch(format!(
        "column {} {} (expected {})",
        quoted(&field.name),
        violation.problem,
        violation.expected
    ))
}

/// Refuses the current record, which is sound JSON but does not fit the fields.
#[cold]
fn mismatch(problem: String) -> Stop {
    Stop::from(Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, problem))
}

/// Takes the brace that opens a record, and returns whether a member follows.
fn open_object(scanner: &mut Scanner) -> Scan<bool> {
    if !scanner.take(b'{')? {
        return Err(Stop::Expected("an object"));
    }
    let is_empty = scanner.take(b'}')?;
    Ok(!is_empty)
}
