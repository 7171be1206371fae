//! Prints a query's rows as they come, so that a long result takes no more memory than a short one.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use fleet_model::names::printable;
use fleet_service::warehouse::cell_text;
use serde_json::{Map, Value};

use crate::csv_file::CsvFile;
use crate::terminal;

/// A table is printed in blocks of about this many cells. Each block has the header, and widths of its own.
const CELLS_PER_BLOCK: usize = 20_000;

pub struct RowPrinter {
    form: Form,
    row_count: u64,
}

enum Form {
    /// This holds the rows of the block that has not been printed yet.
    Table(Vec<Vec<String>>),
    Json(BufWriter<Stdout>),
    Csv {
        file: Box<CsvFile<Stdout>>,
        is_terminal: bool,
    },
}

impl RowPrinter {
    pub fn table() -> Self {
        Self { form: Form::Table(Vec::new()), row_count: 0 }
    }

    pub fn json() -> Self {
        Self { form: Form::Json(BufWriter::new(io::stdout())), row_count: 0 }
    }

    pub fn csv(is_verbatim: bool) -> Self {
        let file = Box::new(CsvFile::new(io::stdout(), is_verbatim));
        Self { form: Form::Csv { file, is_terminal: io::stdout().is_terminal() }, row_count: 0 }
    }

    pub fn row(&mut self, columns: &[String], row: Vec<Value>) -> io::Result<()> {
        let is_first = self.row_count == 0;
        self.row_count += 1;
        match &mut self.form {
            Form::Table(block) => {
                if block.len() * columns.len() >= CELLS_PER_BLOCK {
                    print_block(columns, block)?;
                }
                block.push(texts(row).collect());
                Ok(())
            }
            Form::Json(out) => {
                // No line break can be inside a JSON string, so this indents the object and nothing else.
                let object = serde_json::to_string_pretty(&row_object(columns, row))?.replace('\n', "\n  ");
                write!(out, "{}\n  {object}", if is_first { '[' } else { ',' })
            }
            Form::Csv { file, is_terminal } => {
                if is_first {
                    file.write_row(columns)?;
                }
                file.write_row(texts(row).map(|text| if *is_terminal { printable(&text) } else { text }))
            }
        }
    }

    pub fn finish(self, columns: &[String]) -> io::Result<()> {
        match self.form {
            Form::Table(mut block) => {
                print_block(columns, &mut block)?;
                writeln!(io::stdout(), "({})", terminal::count(self.row_count, "row"))
            }
            Form::Json(mut out) => {
                writeln!(out, "{}]", if self.row_count == 0 { "[" } else { "\n" })?;
                out.flush()
            }
            Form::Csv { mut file, .. } => {
                if self.row_count == 0 {
                    file.write_row(columns)?;
                }
                file.finish()
            }
        }
    }
}

fn texts(row: Vec<Value>) -> impl Iterator<Item = String> {
    row.into_iter().map(|value| cell_text(value).unwrap_or_default())
}

/// Prints the rows, and leaves the block empty.
fn print_block(columns: &[String], block: &mut Vec<Vec<String>>) -> io::Result<()> {
    let header: Vec<&str> = columns.iter().map(String::as_str).collect();
    writeln!(io::stdout(), "{}", terminal::table_text(&header, block.drain(..)))
}

/// Columns that share a name get a number, so that none is lost.
fn row_object(columns: &[String], values: Vec<Value>) -> Map<String, Value> {
    let mut object = Map::new();
    for (name, value) in columns.iter().zip(values) {
        let mut free_name = name.clone();
        let mut number = 1;
        while object.contains_key(&free_name) {
            number += 1;
            free_name = format!("{name}_{number}");
        }
        object.insert(free_name, value);
    }
    object
}
