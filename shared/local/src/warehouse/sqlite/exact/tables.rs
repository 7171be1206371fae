//! Rewrites a FROM clause, and brings its tables' columns into scope.

use fleet_etl::sql::quote;
use sqlparser::ast::{JoinConstraint, JoinOperator, ObjectName, TableAlias, TableFactor, TableWithJoins};

use super::expressions::{arguments, expression, optional};
use super::operand::{Comparison, Operand};
use super::scope::{Column, Relation, Rewrite, Scope, Unsupported, find_column, stored_columns};

const SHARED_COLUMN: &str = "The answer may be inexact. USING or NATURAL joins a decimal or a timestamp with a column of \
                             another type. Join them with ON.";

/// One of the parts that commas separate in a FROM.
pub fn joined_tables(scope: &mut Scope, tables: &TableWithJoins) -> Rewrite<String> {
    let mut sql = table(scope, &tables.relation)?;
    for join in &tables.joins {
        let (words, constraint) = match &join.join_operator {
            JoinOperator::Join(constraint) | JoinOperator::Inner(constraint) => ("JOIN", constraint),
            JoinOperator::Left(constraint) | JoinOperator::LeftOuter(constraint) => ("LEFT JOIN", constraint),
            JoinOperator::Right(constraint) | JoinOperator::RightOuter(constraint) => {
                ("RIGHT JOIN", constraint)
            }
            JoinOperator::FullOuter(constraint) => ("FULL JOIN", constraint),
            JoinOperator::CrossJoin(constraint) => ("CROSS JOIN", constraint),
            _ => return Err(Unsupported),
        };
        let left_count = scope.all_columns.len();
        let right = table(scope, &join.relation)?;
        sql += &match constraint {
            JoinConstraint::None => format!(" {words} {right}"),
            JoinConstraint::On(condition) => {
                format!(" {words} {right} ON {}", expression(scope, condition)?.sql)
            }
            JoinConstraint::Natural => {
                merge_shared_columns(scope, left_count, |_| true);
                format!(" NATURAL {words} {right}")
            }
            JoinConstraint::Using(names) => {
                merge_shared_columns(scope, left_count, |name| {
                    names.iter().any(|listed| last_part(listed).eq_ignore_ascii_case(name))
                });
                let names: Vec<String> = names.iter().map(ToString::to_string).collect();
                format!(" {words} {right} USING ({})", names.join(", "))
            }
            JoinConstraint::UsingAlias(..) => return Err(Unsupported),
        };
    }
    Ok(sql)
}

/// A column that both sides are joined by is in `*` only once, where the left side has it.
fn merge_shared_columns(scope: &mut Scope, left_count: usize, is_joined_by: impl Fn(&str) -> bool) {
    let right_columns = scope.all_columns.split_off(left_count);
    for right in right_columns {
        let left = scope.all_columns[..left_count]
            .iter_mut()
            .find(|left| left.name.eq_ignore_ascii_case(&right.name));
        match left.filter(|_| is_joined_by(&right.name)) {
            Some(left) => {
                let kinds = [left.value.kind, right.value.kind];
                if kinds[0] != kinds[1] && Comparison::between(kinds) != Comparison::AsTheyAre {
                    scope.context.add_caveat(SHARED_COLUMN);
                }
                *left = Column::new(&right.name, kinds[0].or(kinds[1]));
            }
            None => scope.all_columns.push(right),
        }
    }
}

pub fn last_part(name: &ObjectName) -> &str {
    name.0.last().and_then(|part| part.as_ident()).map_or("", |part| &part.value)
}

fn table(scope: &mut Scope, table: &TableFactor) -> Rewrite<String> {
    match table {
        TableFactor::Table { name, alias, args, .. } => {
            let columns = match scope.named_query(last_part(name)).filter(|_| name.0.len() == 1) {
                Some(named) => named.columns.clone(),
                None => stored_columns(scope.context.connection, &name.to_string())?,
            };
            let call = optional("", args.as_ref(), |call| {
                let values: Vec<String> =
                    arguments(scope, &call.args)?.iter().map(Operand::for_builtin).collect();
                Ok(format!("({})", values.join(", ")))
            })?;
            Ok(format!("{name}{call}{}", add_relation(scope, last_part(name), alias.as_ref(), &columns)))
        }
        TableFactor::Derived { subquery, alias, .. } => {
            let query = scope.query(subquery)?;
            Ok(format!("({}){}", query.sql, add_relation(scope, "", alias.as_ref(), &query.columns)))
        }
        TableFactor::NestedJoin { table_with_joins, alias: None } => {
            Ok(format!("({})", joined_tables(scope, table_with_joins)?))
        }
        _ => Err(Unsupported),
    }
}

/// Returns the alias as it is written after the table.
fn add_relation(scope: &mut Scope, own_name: &str, alias: Option<&TableAlias>, columns: &[Column]) -> String {
    let name = alias.map_or(own_name, |alias| &alias.name.value);
    let qualifier = if name.is_empty() { String::new() } else { format!("{}.", quote(name)) };

    let mut qualified: Vec<Column> = Vec::new();
    for column in columns {
        // SQLite numbers the columns of a subquery that repeat a name.
        let mut column_name = column.name.clone();
        let mut repeats = 0;
        while find_column(&qualified, &column_name).is_some() {
            repeats += 1;
            column_name = format!("{}:{repeats}", column.name);
        }
        let value = Operand::new(format!("{qualifier}{}", quote(&column_name)), column.value.kind);
        qualified.push(Column { name: column_name, value });
    }
    scope.all_columns.extend_from_slice(&qualified);
    scope.relations.push(Relation { name: name.into(), columns: qualified });
    alias.map(|alias| format!(" AS {}", alias.name)).unwrap_or_default()
}
