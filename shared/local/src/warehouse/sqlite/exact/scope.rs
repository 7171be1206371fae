//! The names that an expression can use, and the caveats that rewriting a query has led to.

use std::cell::RefCell;

use fleet_etl::sql::quote;
use rusqlite::Connection;
use sqlparser::ast;

use super::super::kind::Kind;
use super::operand::Operand;

const MIXED: &str = "The answer may be inexact. An expression that gives decimals in some rows and other values in \
                     others is compared, sorted or computed with.";

/// The query has something that the rewriting does not know.
pub struct Unsupported;

pub type Rewrite<T> = Result<T, Unsupported>;

/// A rewritten query.
pub struct Query {
    pub sql: String,
    pub columns: Vec<Column>,
}

/// Rewrites a subquery. Expressions and queries hold each other, and this keeps their modules from doing so too.
type QueryRewriter = fn(&Scope, &ast::Query) -> Rewrite<Query>;

/// What all parts of one query share.
pub struct Context<'a> {
    pub connection: &'a Connection,
    /// In a query that has no other decimals, a literal such as `0.1` stays a float.
    pub has_decimals: bool,
    rewrite_query: QueryRewriter,
    caveats: RefCell<Vec<String>>,
}

impl<'a> Context<'a> {
    pub fn new(connection: &'a Connection, has_decimals: bool, rewrite_query: QueryRewriter) -> Self {
        Self { connection, has_decimals, rewrite_query, caveats: RefCell::default() }
    }

    pub fn add_caveat(&self, caveat: &str) {
        let mut caveats = self.caveats.borrow_mut();
        if !caveats.iter().any(|known| known == caveat) {
            caveats.push(caveat.into());
        }
    }

    /// Notes that values of this kind are compared, sorted or computed with.
    pub fn note_use_as_number(&self, kind: Kind) {
        if kind == Kind::Mixed {
            self.add_caveat(MIXED);
        }
    }

    pub fn into_caveats(self) -> Vec<String> {
        self.caveats.into_inner()
    }
}

#[derive(Debug, Clone)]
pub struct Column {
    pub name: String,
    /// How the column is referred to within its own SELECT.
    pub value: Operand,
}

impl Column {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self { name: name.into(), value: Operand::new(quote(name), kind) }
    }
}

pub fn find_column<'a>(columns: &'a [Column], name: &str) -> Option<&'a Column> {
    columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
}

/// A table, a view or a subquery, under the name by which a query knows it.
#[derive(Debug, Clone)]
pub struct Relation {
    pub name: String,
    pub columns: Vec<Column>,
}

pub fn find_relation<'a>(relations: &'a [Relation], name: &str) -> Option<&'a Relation> {
    relations.iter().find(|relation| relation.name.eq_ignore_ascii_case(name))
}

/// The columns of a table or a view. `name` is SQL.
pub fn stored_columns(connection: &Connection, name: &str) -> Rewrite<Vec<Column>> {
    let statement = connection.prepare(&format!("SELECT * FROM {name}")).map_err(|_| Unsupported)?;
    let columns = statement.columns();
    Ok(columns.map(|column| Column::new(column.name(), Kind::of_declared(column.decl_type()))).collect())
}

pub struct Scope<'a> {
    pub context: &'a Context<'a>,
    outer: Option<&'a Scope<'a>>,
    /// What a WITH has defined.
    pub named_queries: Vec<Relation>,
    /// What the FROM has.
    pub relations: Vec<Relation>,
    /// What `*` stands for.
    pub all_columns: Vec<Column>,
    /// SQLite lets every later clause use the names of the result's columns.
    pub results: Vec<Column>,
}

impl<'a> Scope<'a> {
    pub fn outermost(context: &'a Context<'a>) -> Self {
        Self {
            context,
            outer: None,
            named_queries: Vec::new(),
            relations: Vec::new(),
            all_columns: Vec::new(),
            results: Vec::new(),
        }
    }

    pub fn inner(&self) -> Scope<'_> {
        Scope { outer: Some(self), ..Scope::outermost(self.context) }
    }

    pub fn query(&self, query: &ast::Query) -> Rewrite<Query> {
        (self.context.rewrite_query)(self, query)
    }

    pub fn named_query(&self, name: &str) -> Option<&Relation> {
        find_relation(&self.named_queries, name).or_else(|| self.outer?.named_query(name))
    }

    /// A name that is no column's, such as `rowid`, is of the kind `Other`.
    pub fn kind_of(&self, table: Option<&str>, name: &str) -> Kind {
        let found = match table {
            Some(table) => {
                find_relation(&self.relations, table).and_then(|table| find_column(&table.columns, name))
            }
            None => find_column(&self.all_columns, name).or_else(|| find_column(&self.results, name)),
        };
        match (found, self.outer) {
            (Some(column), _) => column.value.kind,
            (None, Some(outer)) => outer.kind_of(table, name),
            (None, None) => Kind::Other,
        }
    }
}
