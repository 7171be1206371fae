//! Pairs the columns of a file with those that its contract publishes.

use fleet_formats::{Kind, Row};
use fleet_model::contract::Contract;
use fleet_model::structure::Binding;

use super::typed_rows::Cell;

/// Where the cells of a file's column go.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// They go to the published column at this position.
    Published(usize),
    Ignored,
    /// The contract has no such column.
    Unknown,
}

pub struct FileColumns {
    binding: Binding,
    target_by_contract_column: Vec<Target>,
    target_by_file_column: Vec<Target>,
    /// For each published column, the file's columns that have its name.
    sources: Vec<Vec<usize>>,
    are_one_to_one: bool,
}

impl FileColumns {
    pub fn new(contract: &Contract) -> Self {
        let mut sources = Vec::new();
        let mut target_by_contract_column = Vec::new();
        for column in &contract.columns {
            if column.ignore {
                target_by_contract_column.push(Target::Ignored);
            } else {
                target_by_contract_column.push(Target::Published(sources.len()));
                sources.push(Vec::new());
            }
        }
        Self {
            binding: Binding::of(contract),
            target_by_contract_column,
            target_by_file_column: Vec::new(),
            sources,
            are_one_to_one: true,
        }
    }

    /// This must be called before the rows of each chunk, since a chunk may bring new columns.
    pub fn bind_new(&mut self, names: &[String]) {
        for (file_column, name) in names.iter().enumerate().skip(self.target_by_file_column.len()) {
            let target = match self.binding.find(name) {
                Some(index) => self.target_by_contract_column[index],
                None => Target::Unknown,
            };
            self.target_by_file_column.push(target);
            if let Target::Published(position) = target {
                self.are_one_to_one &= self.sources[position].is_empty();
                self.sources[position].push(file_column);
            }
            self.are_one_to_one &= target != Target::Unknown;
        }
    }

    /// Whether each of the file's columns is one of the contract's, and no two of them are the same one.
    pub fn are_one_to_one(&self) -> bool {
        self.are_one_to_one
    }

    #[inline]
    pub fn target_of(&self, file_column: usize) -> Target {
        self.target_by_file_column[file_column]
    }

    #[inline]
    pub fn sources_of(&self, position: usize) -> &[usize] {
        &self.sources[position]
    }

    /// Whether the row has a cell for the published column at `position` before its cell in `file_column`.
    #[inline]
    pub fn is_second_value(&self, row: Row, file_column: usize, position: usize) -> bool {
        let sources = &self.sources[position];
        let mut earlier =
            row.cells().map(|(column, _, _)| column).take_while(|&column| column != file_column);
        sources.len() > 1 && earlier.any(|column| sources.contains(&column))
    }

    /// Returns the first of a row's cells that is for the published column at `position`.
    pub fn cell_for<'a>(
        &self,
        position: usize,
        mut cells: impl Iterator<Item = (usize, Kind, &'a str)>,
    ) -> Option<Cell<'a>> {
        let (_, kind, text) = cells.find(|(column, _, _)| self.sources[position].contains(column))?;
        Some(Cell { kind, text })
    }
}
