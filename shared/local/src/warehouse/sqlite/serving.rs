//! Lets a person's query call a model's view `serving.MODEL`, as it would on Redshift.
//!
//! SQLite has no schemas within a file, so there the view has a longer name. That is put into the query, with the
//! model's name as its alias.

use fleet_etl::sql::{SQLITE_VIEW_PREFIX, quote};
use rusqlite::Connection;
use sqlparser::dialect::SQLiteDialect;
use sqlparser::tokenizer::{Location, Token, TokenWithSpan, Tokenizer};

/// The words that may follow a table which has no alias.
const CLAUSES: &str = "where join left right full inner cross natural on using group having window order limit union \
                       except intersect";

/// The query's words and signs. Returns `None` if it cannot be divided into those, which SQLite itself then reports.
pub fn tokens_of(sql: &str) -> Option<Vec<TokenWithSpan>> {
    let mut tokens = Tokenizer::new(&SQLiteDialect {}, sql).tokenize_with_location().ok()?;
    tokens.retain(|token| !matches!(token.token, Token::Whitespace(_)));
    Some(tokens)
}

/// SQLite takes even a text in single quotes for a name, where only a name can stand.
pub fn name_in(token: &Token) -> Option<String> {
    match token {
        Token::Word(word) => Some(word.value.to_ascii_lowercase()),
        Token::SingleQuotedString(text) => Some(text.to_ascii_lowercase()),
        _ => None,
    }
}

/// Whether the query could read a table of this name.
pub fn may_name(sql: &str, table: &str) -> bool {
    tokens_of(sql)
        .is_none_or(|tokens| tokens.iter().any(|token| name_in(&token.token).as_deref() == Some(table)))
}

/// Returns the query to run in place of `sql`. The tenant's file must be attached as `curated`.
pub fn with_stored_view_names(connection: &Connection, sql: &str) -> rusqlite::Result<String> {
    let tokens = tokens_of(sql).unwrap_or_default();
    let mut rewritten = String::new();
    let mut copied = 0;
    for (index, [schema, dot, name]) in tokens.array_windows::<3>().enumerate() {
        let start = byte_offset(sql, schema.span.start);
        if start >= copied
            && name_in(&schema.token).as_deref() == Some("serving")
            && dot.token == Token::Period
            && let Some(model) = name_in(&name.token)
            && let Some(view) = find_view(connection, &model)?
        {
            rewritten += &sql[copied..start];
            rewritten += &match tokens.get(index + 3).map(|next| &next.token) {
                Some(Token::Period) => quote(&model),
                Some(next) if starts_alias(next) => format!(" {view}"),
                _ => format!(" {view} AS {}", quote(&model)),
            };
            copied = byte_offset(sql, name.span.end);
        }
    }
    Ok(rewritten + &sql[copied..])
}

fn starts_alias(token: &Token) -> bool {
    let is_quoted = !matches!(token, Token::Word(word) if word.quote_style.is_none());
    name_in(token).is_some_and(|name| is_quoted || CLAUSES.split_whitespace().all(|clause| clause != name))
}

fn find_view(connection: &Connection, model: &str) -> rusqlite::Result<Option<String>> {
    let stored = format!("{SQLITE_VIEW_PREFIX}{model}");
    let mut lookup =
        connection.prepare("SELECT 1 FROM curated.sqlite_schema WHERE type = 'view' AND name = ?")?;
    Ok(lookup.exists([&stored])?.then(|| format!("curated.{}", quote(&stored))))
}

/// A location counts lines and characters from 1.
fn byte_offset(text: &str, at: Location) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    let rest = &text[line_start..];
    line_start + rest.char_indices().nth(at.column as usize - 1).map_or(rest.len(), |(index, _)| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_is_found_by_its_models_name_beside_a_table_of_that_name() {
        let connection = Connection::open_in_memory().unwrap();
        let set_up = "ATTACH '' AS curated; CREATE TABLE curated.staff AS SELECT 1 AS n; \
                      CREATE VIEW curated.serving__staff AS SELECT 2 AS n";
        connection.execute_batch(set_up).unwrap();
        let cases = [
            ("SELECT length('å')\r\n + length('é') + staff.n FROM\"Serving\" . STAFF", 4),
            ("SELECT serving.staff.n FROM serving.staff WHERE n > 0", 2),
            ("SELECT a.n * 10 + staff.n FROM serving.staff a, staff", 21),
            (
                "SELECT \"order\".n FROM (SELECT * FROM serving.staff) JOIN serving.staff \"order\" USING (n)",
                2,
            ),
            ("SELECT length('serving.staff') -- serving.staff", 13),
            ("SELECT serving.n FROM staff AS serving", 1),
        ];
        for (sql, expected) in cases {
            let rewritten = with_stored_view_names(&connection, sql).unwrap();
            assert_eq!(connection.query_row(&rewritten, [], |row| row.get(0)), Ok(expected), "{rewritten}");
        }
    }
}
