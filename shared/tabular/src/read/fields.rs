//! Gives each nested field of JSON and XML records its column, named by joining the keys with `.`.

use std::collections::{HashMap, HashSet};

use fleet_model::contract::{Contract, Type};
use fleet_model::limits;
use fleet_model::names::comparable;

use super::rows::{Rows, too_many_columns};
use crate::error::Result;
use crate::label::Label;

/// The record itself.
pub const ROOT: usize = 0;

#[derive(Default)]
pub struct Node {
    pub column: usize,
    /// Its value is kept as JSON, however it is nested.
    pub whole: bool,
    /// In JSON, all that stood before its value last time, back to the end of that field's value.
    pub lead: Label,
    pub lead_follows: Option<usize>,
    key: String,
    name: String,
    children: HashMap<String, usize>,
    /// Records mostly repeat their order of fields, so these two guesses spare nearly every look-up.
    first_child: usize,
    next_sibling: usize,
}

pub struct Fields {
    nodes: Vec<Node>,
    columns: HashMap<String, usize>,
    whole: HashSet<String>,
    /// Names that only group the contract's columns.
    groups: HashSet<String>,
}

impl Fields {
    pub fn new(contract: Option<&Contract>, whole: impl IntoIterator<Item = String>) -> Self {
        let columns = contract.map_or(&[][..], |contract| &contract.columns);
        let mut groups = HashSet::new();
        for name in columns.iter().map(|column| comparable(&column.source_name)) {
            groups.extend(name.match_indices('.').map(|(at, _)| name[..at].to_owned()));
        }
        let pinned = columns
            .iter()
            .filter(|column| column.kind == Type::Json)
            .map(|column| column.source_name.clone());
        let whole =
            pinned.chain(whole).map(|name| comparable(&name)).filter(|name| !groups.contains(name)).collect();
        Self { nodes: vec![Node::default()], columns: HashMap::new(), whole, groups }
    }

    #[inline]
    pub fn node(&self, index: usize) -> &Node {
        &self.nodes[index]
    }

    /// The field that most likely follows `previous` within `parent`.
    #[inline]
    pub fn expected(&self, parent: usize, previous: Option<usize>) -> Option<(usize, &Node)> {
        let guess =
            previous.map_or(self.nodes[parent].first_child, |previous| self.nodes[previous].next_sibling);
        (guess != ROOT).then(|| (guess, &self.nodes[guess]))
    }

    /// The field `key` of `parent`, which follows `previous` in this record.
    #[inline]
    pub fn child(
        &mut self,
        parent: usize,
        previous: Option<usize>,
        key: &str,
        rows: &mut Rows,
    ) -> Result<usize> {
        match self.expected(parent, previous) {
            Some((guess, expected)) if expected.key == key => Ok(guess),
            _ => self.look_up(parent, previous, key, rows),
        }
    }

    pub fn learn_lead(&mut self, field: usize, previous: Option<usize>, lead: &[u8]) {
        if lead.len() <= 256 {
            self.nodes[field].lead.set(lead);
            self.nodes[field].lead_follows = previous;
        }
    }

    fn look_up(
        &mut self,
        parent: usize,
        previous: Option<usize>,
        key: &str,
        rows: &mut Rows,
    ) -> Result<usize> {
        let found = match self.nodes[parent].children.get(key) {
            Some(&found) => found,
            None => self.add(parent, key, rows)?,
        };
        match previous {
            Some(previous) => self.nodes[previous].next_sibling = found,
            None => self.nodes[parent].first_child = found,
        }
        Ok(found)
    }

    fn add(&mut self, parent: usize, key: &str, rows: &mut Rows) -> Result<usize> {
        if self.nodes.len() > 4 * limits::COLUMNS {
            return Err(too_many_columns());
        }
        let name = if parent == ROOT { key.to_owned() } else { format!("{}.{key}", self.nodes[parent].name) };
        let column = match self.columns.get(&name) {
            Some(&column) => column,
            None => rows.add_column(name.clone())?,
        };
        self.columns.insert(name.clone(), column);
        let (index, whole) = (self.nodes.len(), self.whole.contains(&comparable(&name)));
        self.nodes.push(Node {
            column,
            whole,
            lead_follows: Some(ROOT),
            key: key.to_owned(),
            name,
            ..Node::default()
        });
        self.nodes[parent].children.insert(key.to_owned(), index);
        Ok(index)
    }

    /// In order of first appearance, without the fields that only ever held other fields.
    pub fn columns(&self, rows: &Rows) -> Vec<(usize, String)> {
        let is_group =
            |node: &&Node| !node.children.is_empty() || self.groups.contains(&comparable(&node.name));
        let groups: HashSet<usize> =
            self.nodes[1..].iter().filter(is_group).map(|node| node.column).collect();
        let columns = rows.names().iter().cloned().enumerate();
        columns.filter(|(column, _)| rows.is_filled(*column) || !groups.contains(column)).collect()
    }
}
