//! The columns of a reshaped table: the file's own, and those that reshaping makes, each with the rules for it.

use std::collections::{HashMap, HashSet};

use fleet_model::contract::Type;
use fleet_model::names::comparable;
use fleet_model::parsing::Unpivot;

use crate::error::Result;
use crate::grid::is_generated_name;
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::text_pattern::TextPattern;

/// Rules name a column by its comparable name, and cells by its number among `columns`.
pub struct Columns {
    columns: Vec<ReshapedColumn>,
    is_grid: bool,
    by_file_column: Vec<usize>,
    fields_by_name: HashMap<String, usize>,
    exploded_name: Option<String>,
    filled_names: HashSet<String>,
    json_names: HashSet<String>,
    skip_rules: Vec<SkipRule>,
    unpivot: Option<(Unpivot, TextPattern)>,
    unpivoted: Option<Unpivoted>,
}

struct ReshapedColumn {
    name: String,
    is_exploded: bool,
    is_filled_down: bool,
}

struct SkipRule {
    name: String,
    /// The column is known once the file has named it.
    column: Option<usize>,
    pattern: TextPattern,
}

/// The columns that become rows, and the two that take their names and their values.
#[derive(Clone)]
pub struct Unpivoted {
    /// These are in rising order.
    pub columns: Vec<usize>,
    pub names_to: usize,
    pub values_to: usize,
}

impl Columns {
    pub fn new(source: SourceFile) -> Result<Self> {
        let parsing = source.parsing;
        let mut skip_rules = Vec::new();
        for rule in &parsing.skip_rows {
            let pattern = TextPattern::of_contract(&rule.pattern)?;
            skip_rules.push(SkipRule { name: comparable(&rule.column), column: None, pattern });
        }
        let unpivot = match &parsing.unpivot {
            Some(unpivot) => Some((unpivot.clone(), TextPattern::of_contract(&unpivot.columns)?)),
            None => None,
        };

        let mut filled_names = HashSet::new();
        let mut json_names = HashSet::new();
        for column in source.contract.iter().flat_map(|contract| &contract.columns) {
            if column.fill_down {
                filled_names.insert(comparable(&column.source_name));
            }
            if column.kind == Type::Json {
                json_names.insert(comparable(&column.source_name));
            }
        }
        Ok(Self {
            columns: Vec::new(),
            is_grid: parsing.file_type.is_grid(),
            by_file_column: Vec::new(),
            fields_by_name: HashMap::new(),
            exploded_name: parsing.explode.clone(),
            filled_names,
            json_names,
            skip_rules,
            unpivot,
            unpivoted: None,
        })
    }

    /// This must be called before the rows of each chunk, since a chunk may bring new columns.
    pub fn bind_new(&mut self, file_names: &[String], rows: &mut RowSink) -> Result<()> {
        for name in &file_names[self.by_file_column.len()..] {
            // A key such as `lines.sku` shares its column with the field `sku` of the exploded `lines`.
            let column = match self.fields_by_name.remove(name) {
                Some(column) => column,
                None => self.add(name, rows)?,
            };
            self.by_file_column.push(column);
            if let Some((unpivot, pattern)) = &self.unpivot
                && pattern.is_match(name)
                && !is_generated_name(name)
            {
                let unpivot = unpivot.clone();
                self.add_unpivoted(column, &unpivot, rows)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: &str, rows: &mut RowSink) -> Result<usize> {
        let column = rows.add_column(name.to_owned())?;
        let compared = comparable(name);
        for rule in self.skip_rules.iter_mut().filter(|rule| rule.name == compared) {
            rule.column.get_or_insert(column);
        }
        self.columns.push(ReshapedColumn {
            name: name.to_owned(),
            is_exploded: self.exploded_name.as_deref().is_some_and(|list| comparable(list) == compared),
            is_filled_down: self.filled_names.contains(&compared),
        });
        Ok(column)
    }

    fn add_unpivoted(&mut self, column: usize, unpivot: &Unpivot, rows: &mut RowSink) -> Result<()> {
        if let Some(unpivoted) = &mut self.unpivoted {
            unpivoted.columns.push(column);
            return Ok(());
        }
        let names_to = self.add(&unpivot.names_to, rows)?;
        let values_to = self.add(&unpivot.values_to, rows)?;
        self.unpivoted = Some(Unpivoted { columns: vec![column], names_to, values_to });
        Ok(())
    }

    pub fn of_file_column(&self, file_column: usize) -> usize {
        self.by_file_column[file_column]
    }

    /// Returns the column for a field of an item in the column `list`. An item that is a plain value stays there.
    pub fn of_field(&mut self, name: String, list: usize, rows: &mut RowSink) -> Result<usize> {
        if name == self.columns[list].name {
            return Ok(list);
        }
        if let Some(&column) = self.fields_by_name.get(&name) {
            return Ok(column);
        }
        if let Some(&column) = self.by_file_column.iter().find(|&&column| self.name(column) == name) {
            return Ok(column);
        }
        let column = self.add(&name, rows)?;
        self.fields_by_name.insert(name, column);
        Ok(column)
    }

    /// Returns the column in which an edit fills an empty cell, unless a grid has none of this name.
    pub fn for_edit(&mut self, name: &str, rows: &mut RowSink) -> Result<Option<usize>> {
        let compared = comparable(name);
        let known = self.columns.iter().position(|column| comparable(&column.name) == compared);
        if known.is_some() || self.is_grid {
            return Ok(known);
        }
        let column = self.add(name, rows)?;
        self.fields_by_name.insert(name.to_owned(), column);
        Ok(Some(column))
    }

    pub fn name(&self, column: usize) -> &str {
        &self.columns[column].name
    }

    pub fn is_exploded(&self, column: usize) -> bool {
        self.columns[column].is_exploded
    }

    pub fn is_filled_down(&self, column: usize) -> bool {
        self.columns[column].is_filled_down
    }

    pub fn is_kept_as_json(&self, name: &str) -> bool {
        !self.json_names.is_empty() && self.json_names.contains(&comparable(name))
    }

    /// Whether a row is left out. `text_in` gives its cell in a column, unless that is empty.
    pub fn skips<'t>(&self, text_in: impl Fn(usize) -> Option<&'t str>) -> bool {
        self.skip_rules
            .iter()
            .any(|rule| rule.pattern.is_match(rule.column.and_then(&text_in).unwrap_or("").trim()))
    }

    /// Returns `None` while no column of the file matches.
    pub fn unpivoted(&self) -> Option<Unpivoted> {
        self.unpivoted.clone()
    }

    /// Returns the column that takes the values of the file's column `name`, if that one is unpivoted.
    pub fn values_name_for(&self, name: &str) -> Option<&str> {
        let (unpivot, pattern) = self.unpivot.as_ref()?;
        if pattern.is_match(name) { Some(&unpivot.values_to) } else { None }
    }

    /// Returns the name of the list that is to be exploded, if the file has columns and that is not among them.
    pub fn missing_list(&self, file_columns: &[(usize, String)]) -> Option<&str> {
        let is_missing = !file_columns.is_empty() && !self.columns.iter().any(|column| column.is_exploded);
        self.exploded_name.as_deref().filter(|_| is_missing)
    }

    /// Returns the reshaped table's columns. The new ones stand where those that they come from did.
    pub fn of_table(&self, file_columns: &[(usize, String)], rows: &RowSink) -> Vec<(usize, String)> {
        let mut fields: Vec<usize> = self.fields_by_name.values().copied().collect();
        fields.sort_unstable();
        let named = |column: usize| (column, self.name(column).to_owned());

        let mut columns = Vec::new();
        for (position, (file_column, name)) in file_columns.iter().enumerate() {
            // A column that only the contract knows has no cells, and so may have any unused number.
            let Some(&column) = self.by_file_column.get(*file_column) else {
                columns.push((self.columns.len() + position, name.clone()));
                continue;
            };
            if let Some(unpivoted) = self.unpivoted.as_ref().filter(|it| it.columns.contains(&column)) {
                if column == unpivoted.columns[0] {
                    columns.extend([unpivoted.names_to, unpivoted.values_to].map(named));
                }
            } else if self.is_exploded(column) {
                columns.extend(rows.is_filled(column).then(|| named(column)));
                columns.extend(fields.drain(..).map(named));
            } else {
                columns.push((column, name.clone()));
            }
        }
        columns
    }
}
