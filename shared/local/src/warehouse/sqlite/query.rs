//! Runs one SQL statement, from the load plan or from a person, and gives its rows as JSON values.

use std::path::Path;

use fleet_etl::{QuerySummary, RowVisitor, Rows};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::{Connection, Statement};

use super::error::StepResult;
use super::kind::Kind;
use super::{exact, functions};
use crate::sqlite::BUSY_TIMEOUT;

/// Runs one of the load plan's statements as it is written.
pub fn run_statement(connection: &Connection, sql: &str) -> StepResult<Rows> {
    let mut statement = connection.prepare(sql)?;
    let (columns, kinds) = declared_columns(&statement);
    let mut values = Vec::new();
    visit_rows(&mut statement, &QuerySummary::default(), &kinds, &mut |_, row| {
        values.push(row);
        Ok(())
    })?;
    Ok(Rows { columns, values })
}

/// Runs a person's query, in a form that is exact if it can be. Writing must be forbidden on the connection.
pub fn run_for_person(
    connection: &Connection,
    sql: &str,
    visit: &mut RowVisitor,
) -> StepResult<QuerySummary> {
    // The query is prepared as it was written first, so that its errors and its columns' names are in its own words.
    let mut statement = connection.prepare(sql)?;
    let (columns, mut kinds) = declared_columns(&statement);

    let plan = exact::plan(connection, sql, columns.len());
    if let Some(rewritten) = plan.rewritten {
        statement = rewritten.statement;
        for (declared, found) in kinds.iter_mut().zip(rewritten.kinds) {
            if found.is_decimal() || declared.is_decimal() {
                *declared = found;
            }
        }
    }
    let summary = QuerySummary { columns, caveats: plan.caveats };
    visit_rows(&mut statement, &summary, &kinds, visit)?;
    Ok(summary)
}

fn declared_columns(statement: &Statement) -> (Vec<String>, Vec<Kind>) {
    let columns = statement.columns();
    columns.map(|column| (column.name().to_owned(), Kind::of_declared(column.decl_type()))).unzip()
}

pub fn visit_rows(
    statement: &mut Statement,
    summary: &QuerySummary,
    kinds: &[Kind],
    visit: &mut RowVisitor,
) -> StepResult<()> {
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let mut cells = Vec::with_capacity(kinds.len());
        for (index, kind) in kinds.iter().enumerate() {
            cells.push(kind.show(row.get_ref(index)?));
        }
        visit(summary, cells)?;
    }
    Ok(())
}

/// Opens the database at `path` for queries, which can neither write nor attach another database.
pub fn connect_to_read(path: &Path) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    functions::install(&connection)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;

    // The one file is attached under both of the schema names that a query would use on Redshift.
    for schema in ["curated", "staging"] {
        connection.execute(&format!("ATTACH ? AS {schema}"), [path.to_string_lossy()])?;
    }
    forbid_writing(&mut connection)?;
    Ok(connection)
}

pub fn forbid_writing(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "query_only", true)?;
    connection.authorizer(Some(allow_only_reading))
}

fn allow_only_reading(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        _ => Authorization::Deny,
    }
}
