//! Converts one row into the contract's columns, and collects all that is wrong with it.

use fleet_model::contract::{Column, Contract};
use fleet_model::names::quoted;
use fleet_model::structure::Binding;

use super::errors::RowError;
use crate::label::Label;
use crate::value::{Breach, Converter, Value};
use crate::{Batch, Kind, Row};

#[derive(Clone, Copy)]
enum Target {
    Published(usize),
    Ignored,
    Unknown,
}

pub struct Published<'c> {
    pub column: &'c Column,
    converter: Converter,
    required: bool,
    /// It has rules, or is compared with other rows.
    needs_value: bool,
    label: Label,
}

/// One row's cells and values, by published column.
#[derive(Default)]
pub struct Record<'a> {
    pub cells: Vec<Option<(Kind, &'a str)>>,
    pub values: Vec<Value<'a>>,
    /// Each with its published column, if it has one.
    pub errors: Vec<(Option<usize>, Box<Breach>)>,
}

pub struct Reader<'c> {
    pub columns: Vec<Published<'c>>,
    binding: Binding,
    by_contract_column: Vec<Target>,
    by_file_column: Vec<Target>,
}

pub fn breach(rule: &'static str, problem: String, expected: &str) -> Box<Breach> {
    Box::new(Breach { rule, problem: problem.into(), expected: expected.into() })
}

impl<'c> Reader<'c> {
    pub fn new(contract: &'c Contract, from_json: bool) -> Self {
        let (mut columns, mut by_contract_column) = (Vec::new(), Vec::new());
        let mut labels =
            Label::of_record(contract.published().map(|column| column.target_name.as_str())).into_iter();
        for column in &contract.columns {
            by_contract_column.push(if column.ignore {
                Target::Ignored
            } else {
                Target::Published(columns.len())
            });
            if !column.ignore {
                let converter = Converter::compile(column, from_json).0;
                let needs_value = converter.has_rules()
                    || column.unique
                    || contract.primary_key.contains(&column.target_name);
                let (required, label) = (contract.requires(column), labels.next().unwrap_or_default());
                columns.push(Published { column, converter, required, needs_value, label });
            }
        }
        Self { columns, binding: Binding::of(contract), by_contract_column, by_file_column: Vec::new() }
    }

    /// Call before reading a batch's rows, since it may bring new columns.
    pub fn bind(&mut self, batch: &Batch) {
        for name in &batch.names()[self.by_file_column.len()..] {
            self.by_file_column.push(
                self.binding.find(name).map_or(Target::Unknown, |index| self.by_contract_column[index]),
            );
        }
    }

    pub fn write(&self, record: &Record, out: &mut Vec<u8>) {
        for (column, value) in self.columns.iter().zip(&record.values) {
            column.label.write(out);
            value.write_json(out);
        }
        out.extend_from_slice(b"}\n");
    }

    /// Does `read` and `write` in one step, for a good row whose cells are in the contract's order. It keeps
    /// only the values that other rows are compared with. False for any other row, which is left half written.
    #[inline]
    pub fn write_if_good<'a>(&self, row: Row<'a>, record: &mut Record<'a>, out: &mut Vec<u8>) -> bool {
        record.errors.clear();
        if record.values.len() != self.columns.len() {
            record.values.resize(self.columns.len(), Value::Null);
        }
        let mut next = 0;
        for (column, kind, text) in row.cells() {
            let index = match self.by_file_column[column] {
                Target::Published(index) if index >= next => index,
                Target::Ignored => continue,
                _ => return false,
            };
            if index > next && !(next..index).all(|empty| self.write_value(empty, None, record, out)) {
                return false;
            }
            next = index + 1;
            let column = &self.columns[index];
            match if column.needs_value { None } else { column.converter.plain(kind, text) } {
                Some(Value::Text(_)) => {
                    column.label.write(out);
                    out.push(b'"');
                    out.extend_from_slice(text.as_bytes());
                    out.push(b'"');
                }
                Some(value) => {
                    column.label.write(out);
                    value.write_json(out);
                }
                None if self.write_value(index, Some((kind, text)), record, out) => {}
                None => return false,
            }
        }
        let is_good = (next..self.columns.len()).all(|empty| self.write_value(empty, None, record, out));
        out.extend_from_slice(b"}\n");
        is_good && row.fault.is_none()
    }

    fn write_value<'a>(
        &self,
        index: usize,
        cell: Option<(Kind, &'a str)>,
        record: &mut Record<'a>,
        out: &mut Vec<u8>,
    ) -> bool {
        let Ok(value) = self.columns[index].value(cell) else { return false };
        self.columns[index].label.write(out);
        value.write_json(out);
        record.values[index] = value;
        true
    }

    pub fn read<'a>(&self, row: Row<'a>, names: &[String], record: &mut Record<'a>) {
        let Record { cells, values, errors } = record;
        cells.clear();
        values.clear();
        errors.clear();
        let mut malformed =
            |problem| errors.push((None, breach("row", problem, "one value for each column")));
        if let Some(fault) = row.fault {
            return malformed(fault.to_owned());
        }
        cells.resize(self.columns.len(), None);
        for (column, kind, text) in row.cells() {
            match self.by_file_column[column] {
                Target::Published(index) if cells[index].is_none() => cells[index] = Some((kind, text)),
                Target::Published(_) => {
                    malformed(format!("it has more than one value for {}", quoted(&names[column])))
                }
                Target::Unknown => {
                    malformed(format!("it has a value for {}, which is not a column", quoted(&names[column])))
                }
                Target::Ignored => {}
            }
        }
        for (index, (column, cell)) in self.columns.iter().zip(cells.iter()).enumerate() {
            values.push(column.value(*cell).unwrap_or_else(|breach| {
                errors.push((Some(index), breach));
                Value::Null
            }));
        }
    }

    /// Takes the record's errors, with what a message needs to know of their columns.
    pub fn explain<'a>(&self, record: &mut Record<'a>) -> Vec<(Option<&'c str>, RowError<'a>)>
    where
        'c: 'a,
    {
        let explain = |(index, breach): (Option<usize>, _)| {
            let column = index.map(|index| self.columns[index].column);
            let name = column.map(|column| column.source_name.as_str());
            let (cell, sensitive) =
                (index.and_then(|index| record.cells[index]), column.is_some_and(|c| c.sensitive));
            (name, RowError { column: name, cell, sensitive, breach })
        };
        record.errors.drain(..).map(explain).collect()
    }
}

impl Published<'_> {
    #[inline]
    fn value<'a>(&self, cell: Option<(Kind, &'a str)>) -> Result<Value<'a>, Box<Breach>> {
        let value = match cell {
            Some((kind, text)) => self.converter.convert(kind, text)?,
            None => Value::Null,
        };
        if !matches!(value, Value::Null) {
            return self.converter.check(&value).map(|()| value);
        }
        match self.converter.default() {
            Value::Null if self.required => {
                Err(breach("required", "is empty".into(), "a value, since it is required"))
            }
            default => Ok(default.clone()),
        }
    }
}
