//! The model of every strategy: what a table and its history hold once some files have been applied in order.

use std::collections::BTreeMap;

use fleet_model::UploadId;

use crate::scenario::{DELETING_DAY, Row, Strategy};

pub struct File {
    pub id: UploadId,
    pub date: u32,
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct State {
    pub row: Row,
    pub from: u32,
    pub to: Option<u32>,
}

pub struct Table {
    strategy: Strategy,
    /// The rows and deletes that count, each with its file.
    held: Vec<(Row, UploadId)>,
    states: BTreeMap<u8, Vec<State>>,
}

impl Table {
    pub fn after(strategy: Strategy, files: &[File]) -> Self {
        let mut table = Self { strategy, held: Vec::new(), states: BTreeMap::new() };
        for file in files {
            table.apply(file);
            table.note_states(file);
        }
        table
    }

    fn apply(&mut self, file: &File) {
        let strategy = self.strategy;
        let displaces = |new: &Row, old: &Row| match strategy {
            Strategy::Append => false,
            _ if strategy.merges() => {
                new.key == old.key && (!strategy.has_event_time() || new.day >= old.day)
            }
            _ => !strategy.has_partitions() || new.day == old.day,
        };
        self.held.retain(|(old, _)| !file.rows.iter().any(|new| displaces(new, old)));
        for row in &file.rows {
            if !strategy.merges() || self.held.iter().all(|(old, _)| old.key != row.key) {
                self.held.push((row.clone(), file.id.clone()));
            }
        }
    }

    /// No two files have equal rows, so each row that takes effect opens a state.
    fn note_states(&mut self, file: &File) {
        let rows = self.rows();
        let entered: Vec<&Row> = file.rows.iter().filter(|row| rows.contains(row)).collect();
        for state in self.states.values_mut().flatten().filter(|state| state.to.is_none()) {
            if !rows.contains(&state.row) || entered.iter().any(|row| row.key == state.row.key) {
                state.to = Some(file.date);
            }
        }
        for row in entered {
            self.states.entry(row.key).or_default().push(State {
                row: row.clone(),
                from: file.date,
                to: None,
            });
        }
    }

    pub fn rows(&self) -> Vec<Row> {
        let is_delete = |row: &Row| self.strategy.has_deletes() && row.day == Some(DELETING_DAY);
        let mut rows: Vec<Row> =
            self.held.iter().map(|(row, _)| row.clone()).filter(|row| !is_delete(row)).collect();
        rows.sort();
        rows
    }

    pub fn history(&self) -> Vec<State> {
        self.states.values().flatten().cloned().collect()
    }

    pub fn has_row_of(&self, id: &UploadId) -> bool {
        self.held.iter().any(|(_, file)| file == id)
    }
}
