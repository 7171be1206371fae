//! Gives each nested field of JSON and XML records its column, named by joining the keys with `.`.
//!
//! The fields form a tree that grows as the records are read, and each is known by its index. Records mostly
//! repeat their order of fields, so the tree remembers the last order, and tries that before any look-up.

use std::collections::{HashMap, HashSet};

use fleet_model::contract::Type;
use fleet_model::limits;
use fleet_model::names::comparable;

use crate::error::Result;
use crate::label::Label;
use crate::reader_limits::too_many_columns;
use crate::row_sink::RowSink;
use crate::source::SourceFile;

/// The index of the record itself. It is no field's child or sibling, so in those places it means "none".
pub const ROOT: usize = 0;

/// Fields that only group others are not columns of the table, so there may be more fields than columns.
const MAX_FIELDS: usize = 4 * limits::COLUMNS;
const MAX_PREFIX_BYTES: usize = 256;

#[derive(Clone, Default)]
pub struct Field {
    pub column: usize,
    /// Whether the field's value goes into one cell as JSON, rather than being flattened into columns.
    pub is_kept_as_json: bool,
    /// In JSON, the text that stood before this field's value last time, such as `, "name": `.
    pub prefix: Label,
    /// The field whose value `prefix` came after, or `None` if it opened the object. Until a prefix has been
    /// learned this is `Some(ROOT)`, which matches no place in a record.
    pub prefix_follows: Option<usize>,
    key: String,
    column_name: String,
    children: HashMap<String, usize>,
    /// The field that came first within this one last time.
    first_child: usize,
    /// The field that came after this one last time.
    next_sibling: usize,
}

#[derive(Clone)]
pub struct FieldTree {
    fields: Vec<Field>,
    /// Two fields share a column if they join to the same name, as `a.b` and `b` within `a` do.
    columns_by_name: HashMap<String, usize>,
    /// The comparable names of the fields that are kept as JSON.
    json_names: HashSet<String>,
    /// The comparable names that group the contract's columns, such as `address` for `address.city`.
    group_names: HashSet<String>,
}

impl FieldTree {
    /// Starts a tree in which the contract's JSON columns, the list that is to be exploded, and the fields named in
    /// `kept_as_json` are not flattened.
    pub fn new(source: SourceFile, kept_as_json: &[String]) -> Self {
        let mut json_names: HashSet<String> = kept_as_json.iter().map(|name| comparable(name)).collect();
        let mut group_names = HashSet::new();
        if let Some(contract) = source.contract {
            for column in &contract.columns {
                let name = comparable(&column.source_name);
                for (dot, _) in name.match_indices('.') {
                    group_names.insert(name[..dot].to_owned());
                }
                if column.kind == Type::Json {
                    json_names.insert(name);
                }
            }
        }
        // A field must be flattened if the contract has columns within it.
        json_names.retain(|name| !group_names.contains(name));
        json_names.extend(source.parsing.explode.as_deref().map(comparable));

        Self { fields: vec![Field::default()], columns_by_name: HashMap::new(), json_names, group_names }
    }

    pub fn field_count(&self) -> usize {
        self.fields.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &Field {
        &self.fields[index]
    }

    /// Returns the field that most likely follows `previous` within `parent`.
    #[inline]
    pub fn expected(&self, parent: usize, previous: Option<usize>) -> Option<usize> {
        let guess = match previous {
            Some(previous) => self.fields[previous].next_sibling,
            None => self.fields[parent].first_child,
        };
        if guess == ROOT { None } else { Some(guess) }
    }

    /// Returns the field `key` of `parent`, which follows `previous` in this record. A new field is added to
    /// the tree, and its column to `rows`.
    #[inline]
    pub fn child(
        &mut self,
        parent: usize,
        previous: Option<usize>,
        key: &str,
        rows: &mut RowSink,
    ) -> Result<usize> {
        match self.expected(parent, previous) {
            Some(guess) if self.fields[guess].key == key => Ok(guess),
            _ => self.look_up(parent, previous, key, rows),
        }
    }

    /// Remembers the JSON text that stood between the values of `previous` and `field`.
    pub fn learn_prefix(&mut self, field: usize, previous: Option<usize>, prefix: &[u8]) {
        if prefix.len() <= MAX_PREFIX_BYTES {
            self.fields[field].prefix.set(prefix);
            self.fields[field].prefix_follows = previous;
        }
    }

    fn look_up(
        &mut self,
        parent: usize,
        previous: Option<usize>,
        key: &str,
        rows: &mut RowSink,
    ) -> Result<usize> {
        let found = match self.fields[parent].children.get(key) {
            Some(&found) => found,
            None => self.add(parent, key, rows)?,
        };
        match previous {
            Some(previous) => self.fields[previous].next_sibling = found,
            None => self.fields[parent].first_child = found,
        }
        Ok(found)
    }

    fn add(&mut self, parent: usize, key: &str, rows: &mut RowSink) -> Result<usize> {
        if self.fields.len() > MAX_FIELDS {
            return Err(too_many_columns());
        }

        let column_name = match parent {
            ROOT => key.to_owned(),
            _ => format!("{}.{key}", self.fields[parent].column_name),
        };
        let column = match self.columns_by_name.get(&column_name) {
            Some(&column) => column,
            None => rows.add_column(column_name.clone())?,
        };
        self.columns_by_name.insert(column_name.clone(), column);

        let index = self.fields.len();
        let is_kept_as_json = self.json_names.contains(&comparable(&column_name));
        self.fields.push(Field {
            column,
            is_kept_as_json,
            prefix_follows: Some(ROOT),
            key: key.to_owned(),
            column_name,
            ..Field::default()
        });
        self.fields[parent].children.insert(key.to_owned(), index);
        Ok(index)
    }

    /// Returns the table's columns in order of first appearance, without those of the fields that only ever
    /// held other fields.
    pub fn columns(&self, rows: &RowSink) -> Vec<(usize, String)> {
        let mut group_columns = HashSet::new();
        for field in &self.fields[ROOT + 1..] {
            if !field.children.is_empty() || self.group_names.contains(&comparable(&field.column_name)) {
                group_columns.insert(field.column);
            }
        }

        let mut columns = Vec::new();
        for (column, name) in rows.names().iter().enumerate() {
            if rows.is_filled(column) || !group_columns.contains(&column) {
                columns.push((column, name.clone()));
            }
        }
        columns
    }
}
