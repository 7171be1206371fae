//! Reads normalized records into columns. Records that Fleet wrote are read by their known labels; any
//! other spelling of the same JSON takes the long way.

use std::io::Read;

use fleet_model::contract::{Column, DataType, Field};
use fleet_model::limits;
use fleet_model::names::quoted;
use fleet_model::structure::Binding;

use super::EmptyString;
use super::columns::Columns;
use crate::Kind;
use crate::error::{Error, Result, unreadable};
use crate::label::Label;
use crate::read::scan::{Scan, Scanner, Stop, strip_space, unescape};
use crate::relay::Outlet;
use crate::value::{Converter, Value};

const CHUNK_BYTES: usize = 256 << 10;
/// More than a file may have, because XML's repeated elements each become an array as well as an object.
const NESTING: usize = 3 * limits::NESTING;

/// Sends the stream on in pieces that end where a line does.
pub fn split_lines(mut stream: impl Read, outlet: Outlet<Vec<u8>>) -> Result<()> {
    let (mut chunk, mut rest) = (Vec::new(), Vec::new());
    loop {
        chunk.resize(rest.len() + CHUNK_BYTES, 0);
        chunk[..rest.len()].copy_from_slice(&rest);
        let count = crate::input::read_fully(&mut stream, &mut chunk[rest.len()..])?;
        chunk.truncate(rest.len() + count);
        if count == 0 {
            return outlet.send(chunk).map(drop);
        }
        let end = memchr::memrchr(b'\n', &chunk).map_or(0, |at| at + 1);
        chunk[end..].clone_into(&mut rest);
        if rest.len() > limits::RECORD_BYTES {
            return unreadable(format!(
                "a line is longer than {}",
                limits::describe(limits::RECORD_BYTES as u64)
            ));
        }
        chunk.truncate(end);
        chunk = outlet.send(chunk)?.unwrap_or_default();
    }
}

pub struct Records<'a> {
    fields: &'a [Field],
    empty_string: EmptyString,
    labels: Vec<Label>,
    converters: Vec<Converter>,
    binding: Binding,
    line: u64,
    scratch: String,
}

impl<'a> Records<'a> {
    pub fn new(fields: &'a [Field], empty_string: EmptyString) -> Self {
        let names = || fields.iter().map(|field| field.name.as_str());
        let converters = fields
            .iter()
            .map(|field| Converter::compile(&Column::new("", "", field.data_type), true).0)
            .collect();
        Self {
            fields,
            empty_string,
            labels: Label::of_record(names()),
            converters,
            binding: Binding::new(names()),
            line: 0,
            scratch: String::new(),
        }
    }

    /// Calls `after_row` with each row that it has added.
    pub fn read(
        &mut self,
        lines: &[u8],
        columns: &mut Columns,
        mut after_row: impl FnMut(&mut Columns) -> Result<()>,
    ) -> Result<()> {
        let not_utf8 =
            || Error::Unreadable(format!("the lines after line {} are not valid UTF-8", self.line));
        let text = encoding_rs::UTF_8
            .decode_without_bom_handling_and_without_replacement(lines)
            .ok_or_else(not_utf8)?;
        let mut scanner = Scanner::new(text.trim_start_matches('\u{feff}'), true);
        while scanner.peek().is_ok() {
            self.line += 1;
            self.record(&mut scanner, columns).map_err(|stop| {
                let problem = match stop {
                    Stop::More => "it is cut short".into(),
                    Stop::Expected(what) => format!("expected {what}"),
                    Stop::TooDeep => "it is nested too deeply".into(),
                    Stop::Refused(error) => match *error {
                        Error::Unreadable(problem) => problem,
                        other => return other,
                    },
                };
                Error::Unreadable(format!("record {}: {problem}", self.line))
            })?;
            columns.end_row();
            after_row(columns)?;
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, scanner: &mut Scanner, columns: &mut Columns) -> Scan<()> {
        for index in 0..self.labels.len() {
            if !scanner.take_label(&self.labels[index]) {
                return self.other_members(scanner, columns, index);
            }
            self.value(scanner, columns, index)?;
        }
        if scanner.take(b'}')? { Ok(()) } else { self.other_members(scanner, columns, self.labels.len()) }
    }

    /// The rest of a record, in any order, of which the first `done` fields have been read.
    #[cold]
    fn other_members(&mut self, scanner: &mut Scanner, columns: &mut Columns, done: usize) -> Scan<()> {
        let mut is_read: Vec<bool> = (0..self.fields.len()).map(|index| index < done).collect();
        let mut more = match done {
            0 if !scanner.take(b'{')? => return Err(Stop::Expected("an object")),
            0 => !scanner.take(b'}')?,
            _ => scanner.another(b'}')?,
        };
        while more {
            let key = scanner.key()?;
            match self.binding.find(&key) {
                Some(index) if !std::mem::replace(&mut is_read[index], true) => {
                    self.value(scanner, columns, index)?
                }
                Some(_) => {
                    return Err(Error::Unreadable(format!(
                        "it has more than one value for {}",
                        quoted(&key)
                    ))
                    .into());
                }
                None if matches!(scanner.value(NESTING)?, "null" | "\"\"") => {}
                None => {
                    return Err(Error::Unreadable(format!(
                        "it has a value for {}, which is not a column",
                        quoted(&key)
                    ))
                    .into());
                }
            }
            more = scanner.another(b'}')?;
        }
        (0..is_read.len())
            .filter(|index| !is_read[*index])
            .try_for_each(|index| self.push(columns, index, Kind::Text, ""))
    }

    #[inline(always)]
    fn value(&mut self, scanner: &mut Scanner, columns: &mut Columns, index: usize) -> Scan<()> {
        let data_type = self.fields[index].data_type;
        let least_bytes = usize::from(self.empty_string == EmptyString::IsNull);
        let (kind, text) = match scanner.peek()? {
            // JSON is stored as it is spelled, escapes included.
            b'"' if data_type == DataType::Json => match scanner.value(NESTING)? {
                "\"\"" if self.empty_string == EmptyString::IsNull => (Kind::Text, ""),
                json => (Kind::Json, json),
            },
            b'"' => match scanner.string()? {
                raw if !raw.escaped
                    && data_type == DataType::String
                    && (least_bytes..=limits::TEXT_BYTES).contains(&raw.text.len()) =>
                {
                    return Ok(columns.push(index, &Value::Text(raw.text.into()))?);
                }
                raw if !raw.escaped => (Kind::Text, raw.text),
                raw => {
                    self.scratch.clear();
                    let kind = if unescape(raw.text, &mut self.scratch) { Kind::Text } else { Kind::Broken };
                    return self.push(columns, index, kind, &self.scratch);
                }
            },
            b'{' | b'[' => {
                self.scratch.clear();
                strip_space(scanner.value(NESTING)?, &mut self.scratch);
                return self.push(columns, index, Kind::Json, &self.scratch);
            }
            b't' | b'f' => (Kind::Boolean, scanner.scalar()?),
            b'n' => (Kind::Text, &scanner.scalar()?[..0]),
            _ => (Kind::Number, scanner.scalar()?),
        };
        match self.converters[index].plain(kind, text).filter(|_| !text.is_empty()) {
            Some(value) => columns.push(index, &value)?,
            None => self.push(columns, index, kind, text)?,
        }
        Ok(())
    }

    /// The message leaves the value out, since it goes to execution history.
    fn push(&self, columns: &mut Columns, index: usize, kind: Kind, text: &str) -> Scan<()> {
        let field = &self.fields[index];
        let is_empty = text.is_empty() && kind != Kind::Broken;
        let converted =
            if is_empty { Ok(Value::Null) } else { self.converters[index].convert_stored(kind, text) };
        let problem = match converted {
            Ok(Value::Null) if field.required => "is empty (expected a value, since it is required)".into(),
            Ok(value) => return Ok(columns.push(index, &value)?),
            Err(breach) => format!("{} (expected {})", breach.problem, breach.expected),
        };
        Err(Error::Unreadable(format!("column {} {problem}", quoted(&field.name))).into())
    }
}
