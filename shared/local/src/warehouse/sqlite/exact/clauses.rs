//! Rewrites a query and its clauses, and finds the kinds of its columns.

use fleet_etl::sql::quote;
use sqlparser::ast::{
    self, Cte, Expr, GroupByExpr, NamedWindowDefinition, NamedWindowExpr, OrderByExpr, OrderByKind, Select,
    SelectItem, SelectItemQualifiedWildcardKind, SetExpr,
};

use super::super::kind::Kind;
use super::expressions::{all, expression, list, optional, order_by, window};
use super::operand::{Operand, common_kind, is_misordered};
use super::scope::{Column, Query, Relation, Rewrite, Scope, Unsupported, find_column, find_relation};
use super::tables::{joined_tables, last_part};

/// In each round, a kind can pass to one more column of a query that refers to itself.
const MAX_RECURSIVE_ROUNDS: usize = 4;

pub fn query(outer: &Scope, query: &ast::Query) -> Rewrite<Query> {
    let mut scope = outer.inner();
    let mut definitions = Vec::new();
    for named in query.with.iter().flat_map(|with| &with.cte_tables) {
        definitions.push(named_query(&mut scope, named)?);
    }
    // SQLite needs no RECURSIVE.
    let with =
        if definitions.is_empty() { String::new() } else { format!("WITH {} ", definitions.join(", ")) };

    let terms = match query.order_by.as_ref().map(|order| &order.kind) {
        Some(OrderByKind::Expressions(terms)) => &terms[..],
        Some(OrderByKind::All(_)) => return Err(Unsupported),
        None => &[],
    };
    let Query { sql, columns } = match &*query.body {
        SetExpr::Select(body) => select(&scope, body, terms, &[])?,
        body => ordered_compound(&scope, compound(&scope, body)?, terms)?,
    };
    let limit = query.limit_clause.as_ref().map(ToString::to_string).unwrap_or_default();
    Ok(Query { sql: format!("{with}{sql} {limit}"), columns })
}

/// Rewrites one definition of a WITH, and brings it into scope.
fn named_query(scope: &mut Scope, named: &Cte) -> Rewrite<String> {
    let relation = |query: &Query| {
        let mut columns = query.columns.clone();
        for (column, given) in columns.iter_mut().zip(&named.alias.columns) {
            column.name.clone_from(&given.name.value);
        }
        Relation { name: named.alias.name.value.clone(), columns }
    };

    // A union may refer to itself. It then has the kinds of its first part, widened by those that these lead to.
    let mut inner = scope.inner();
    let mut first_part = &*named.query.body;
    while let SetExpr::SetOperation { left, .. } = first_part {
        first_part = left;
    }
    let is_union = matches!(*named.query.body, SetExpr::SetOperation { .. });
    if is_union && let Ok(first) = compound(scope, first_part) {
        inner.named_queries = vec![relation(&first)];
        for _ in 0..first.columns.len().min(MAX_RECURSIVE_ROUNDS) {
            inner.named_queries = vec![relation(&query(&inner, &named.query)?)];
        }
    }
    let rewritten = query(&inner, &named.query)?;
    scope.named_queries.push(relation(&rewritten));

    let names: Vec<String> = named.alias.columns.iter().map(|column| column.name.to_string()).collect();
    let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
    Ok(format!("{}{names} AS ({})", named.alias.name, rewritten.sql))
}

/// Rewrites a union or a VALUES, whose parts must give values of the same kinds. Those are known only after a first pass.
fn compound(scope: &Scope, body: &SetExpr) -> Rewrite<Query> {
    let mut parts = Vec::new();
    compound_parts(scope, body, &[], &mut parts)?;
    let mut columns = Vec::new();
    for (index, first) in parts.first().ok_or(Unsupported)?.iter().enumerate() {
        let values = parts.iter().filter_map(|part| part.get(index)).map(|column| &column.value);
        columns.push(Column::new(&first.name, common_kind(values)));
    }
    let kinds: Vec<Kind> = columns.iter().map(|column| column.value.kind).collect();
    Ok(Query { sql: compound_parts(scope, body, &kinds, &mut Vec::new())?, columns })
}

/// Adds the columns of each SELECT and of each row to `parts`. Their values are converted to `kinds`, if there are any.
fn compound_parts(
    scope: &Scope,
    body: &SetExpr,
    kinds: &[Kind],
    parts: &mut Vec<Vec<Column>>,
) -> Rewrite<String> {
    match body {
        SetExpr::Select(body) => {
            let Query { sql, columns } = select(scope, body, &[], kinds)?;
            parts.push(columns);
            Ok(sql)
        }
        SetExpr::Values(values) => {
            let mut rows = Vec::new();
            for row in &values.rows {
                let cells = all(scope, row.iter())?;
                let converted: Vec<String> =
                    cells.iter().zip(kinds).map(|(cell, kind)| cell.as_kind(*kind)).collect();
                rows.push(format!("({})", converted.join(", ")));
                parts.push(
                    (1..)
                        .zip(cells)
                        .map(|(number, value)| Column { name: format!("column{number}"), value })
                        .collect(),
                );
            }
            Ok(format!("VALUES {}", rows.join(", ")))
        }
        SetExpr::SetOperation { left, op, set_quantifier, right } => {
            let left = compound_parts(scope, left, kinds, parts)?;
            Ok(format!("{left} {op} {set_quantifier} {}", compound_parts(scope, right, kinds, parts)?))
        }
        _ => Err(Unsupported),
    }
}

/// A union can be ordered only by its own columns. To be ordered by their keys, it is made a subquery.
fn ordered_compound(scope: &Scope, compound: Query, terms: &[OrderByExpr]) -> Rewrite<Query> {
    if terms.is_empty() || !compound.columns.iter().any(|column| is_misordered(column.value.kind)) {
        let ordering =
            order_by(scope, terms, |term| Ok(Operand::new(expression(scope, term)?.sql, Kind::Other)))?;
        return Ok(Query { sql: compound.sql + &ordering, ..compound });
    }
    let ordering = order_by(scope, terms, |term| {
        let column =
            result_column(&compound.columns, term).or_else(|| find_column(&compound.columns, &name_of(term)));
        column.map(|column| column.value.clone()).ok_or(Unsupported)
    })?;
    Ok(Query { sql: format!("SELECT * FROM ({}){ordering}", compound.sql), ..compound })
}

/// The column of the result that a term of an ORDER BY gives by its number or its name.
fn result_column<'a>(results: &'a [Column], term: &Expr) -> Option<&'a Column> {
    match term {
        Expr::Identifier(name) => find_column(results, &name.value),
        Expr::Value(value) => results.get(value.to_string().parse::<usize>().ok()?.checked_sub(1)?),
        Expr::Nested(inner) => result_column(results, inner),
        _ => None,
    }
}

/// The name of a column that has no alias.
fn name_of(expr: &Expr) -> String {
    match expr {
        Expr::Identifier(name) => name.value.clone(),
        Expr::CompoundIdentifier(names) => names.last().map(|name| name.value.clone()).unwrap_or_default(),
        Expr::Nested(inner) | Expr::Collate { expr: inner, .. } => name_of(inner),
        _ => expr.to_string(),
    }
}

/// `kinds` is empty, or has the kinds that the columns must be converted to.
fn select(outer: &Scope, select: &Select, terms: &[OrderByExpr], kinds: &[Kind]) -> Rewrite<Query> {
    let mut scope = outer.inner();
    let mut tables = Vec::new();
    for joined in &select.from {
        tables.push(joined_tables(&mut scope, joined)?);
    }
    let (mut items, columns) = projection(&scope, &select.projection)?;
    let converted: Vec<String> =
        columns.iter().zip(kinds).map(|(column, kind)| column.value.as_kind(*kind)).collect();
    if converted.iter().zip(&columns).any(|(value, column)| *value != column.value.sql) {
        items = converted
            .iter()
            .zip(&columns)
            .map(|(value, column)| format!("{value} AS {}", quote(&column.name)))
            .collect();
    }
    scope.results.clone_from(&columns);

    let plain = |expr: &Expr| Ok(expression(&scope, expr)?.sql);
    let distinct = select.distinct.as_ref().map(ToString::to_string).unwrap_or_default();
    let mut sql = format!("SELECT {distinct} {}", items.join(", "));
    if !tables.is_empty() {
        sql += &format!(" FROM {}", tables.join(", "));
    }
    sql += &optional(" WHERE ", select.selection.as_ref(), plain)?;
    let GroupByExpr::Expressions(groups, _) = &select.group_by else { return Err(Unsupported) };
    if !groups.is_empty() {
        sql += &format!(" GROUP BY {}", list(&scope, groups)?);
    }
    sql += &optional(" HAVING ", select.having.as_ref(), plain)?;

    for (index, NamedWindowDefinition(name, definition)) in select.named_window.iter().enumerate() {
        let NamedWindowExpr::WindowSpec(spec) = definition else { return Err(Unsupported) };
        sql += &format!("{} {name} AS {}", if index == 0 { " WINDOW" } else { "," }, window(&scope, spec)?);
    }
    sql += &order_by(&scope, terms, |term| match result_column(&columns, term) {
        Some(column) if column.value.sortable() != column.value.sql => Ok(column.value.clone()),
        Some(column) => Ok(Operand::new(term.to_string(), column.value.kind)),
        None => expression(&scope, term),
    })?;
    Ok(Query { sql, columns })
}

/// Returns the text of each item, and the columns that they give.
fn projection(scope: &Scope, items: &[SelectItem]) -> Rewrite<(Vec<String>, Vec<Column>)> {
    let mut written = Vec::new();
    let mut columns = Vec::new();
    for item in items {
        let (expr, name) = match item {
            SelectItem::UnnamedExpr(expr) => (expr, name_of(expr)),
            SelectItem::ExprWithAlias { expr, alias } => (expr, alias.value.clone()),
            SelectItem::Wildcard(_) => {
                written.push(item.to_string());
                columns.extend_from_slice(&scope.all_columns);
                continue;
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), _) => {
                written.push(item.to_string());
                columns.extend_from_slice(
                    &find_relation(&scope.relations, last_part(table)).ok_or(Unsupported)?.columns,
                );
                continue;
            }
            _ => return Err(Unsupported),
        };
        let value = expression(scope, expr)?;
        // A column keeps its own name. Anything else is given the name that it had before it was rewritten.
        let is_bare_column =
            matches!(item, SelectItem::UnnamedExpr(Expr::Identifier(_) | Expr::CompoundIdentifier(_)));
        written.push(if is_bare_column {
            value.sql.clone()
        } else {
            format!("{} AS {}", value.sql, quote(&name))
        });
        columns.push(Column { name, value });
    }
    Ok((written, columns))
}
