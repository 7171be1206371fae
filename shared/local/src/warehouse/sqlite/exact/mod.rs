//! Rewrites a person's query so that it treats decimals and timestamps as an engine with those types does.
//!
//! The kind of each expression is worked out from the columns' declared types. Arithmetic on decimals is then given to
//! exact functions, and whatever SQLite would sort wrongly is compared by a key.
//!
//! # Invariants
//!
//! - An expression of a decimal kind gives a decimal's stored form or an integer. So SQLite groups it rightly by itself.
//! - A query that may read a decimal or a timestamp is either rewritten whole, or is run as written with a caveat.

mod calls;
mod clauses;
mod expressions;
mod moments;
mod operand;
mod scope;
mod tables;

use fleet_etl::sql::quote;
use rusqlite::{Connection, Statement};
use sqlparser::ast;
use sqlparser::dialect::SQLiteDialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::kind::Kind;
use super::serving::{name_in, tokens_of};
use scope::{Context, Scope, Unsupported};

const NOT_REWRITTEN: &str = "The answer may be inexact. Fleet cannot follow this query's syntax, so SQLite has computed \
                             its decimals as floats, and compared its timestamps as text.";

#[derive(Default)]
pub struct Plan<'a> {
    /// This is `None` if the query is to be run as it was written.
    pub rewritten: Option<Rewritten<'a>>,
    pub caveats: Vec<String>,
}

pub struct Rewritten<'a> {
    pub statement: Statement<'a>,
    pub kinds: Vec<Kind>,
}

/// SQLite must have accepted the query, and found this many columns in its result.
pub fn plan<'a>(connection: &'a Connection, sql: &str, column_count: usize) -> Plan<'a> {
    let kinds = kinds_within_reach(connection, sql);
    let has_decimals = kinds.iter().any(|kind| kind.is_decimal());
    if !has_decimals && !kinds.iter().any(|kind| kind.is_moment()) {
        return Plan::default();
    }

    let context = Context::new(connection, has_decimals, clauses::query);
    if let Ok(query) = parse(sql).and_then(|query| Scope::outermost(&context).query(&query))
        && query.columns.len() == column_count
        && let Ok(statement) = connection.prepare(&query.sql)
    {
        let kinds = query.columns.iter().map(|column| column.value.kind).collect();
        return Plan { rewritten: Some(Rewritten { statement, kinds }), caveats: context.into_caveats() };
    }
    if !has_decimals && !kinds.contains(&Kind::Timestamp) {
        return Plan::default();
    }
    Plan { rewritten: None, caveats: vec![NOT_REWRITTEN.into()] }
}

/// Texts keep their doubled quotes, so that they can be written out as they came.
fn parse(sql: &str) -> Result<Box<ast::Query>, Unsupported> {
    let tokenizer = Tokenizer::new(&SQLiteDialect {}, sql).with_unescape(false).tokenize();
    let mut tokens: Vec<Token> = Vec::new();
    for token in tokenizer.map_err(|_| Unsupported)? {
        // The parser does not know `AS [NOT] MATERIALIZED (`, which is only a hint to SQLite's planner.
        if token == Token::LParen && tokens.last().is_some_and(|last| is_word(last, Keyword::MATERIALIZED)) {
            tokens.pop();
            tokens.pop_if(|last| is_word(last, Keyword::NOT));
        }
        if !matches!(token, Token::Whitespace(_)) {
            tokens.push(token);
        }
    }
    let statements = Parser::new(&SQLiteDialect {}).with_tokens(tokens).parse_statements();
    match statements.map(<[ast::Statement; 1]>::try_from) {
        Ok(Ok([ast::Statement::Query(query)])) => Ok(query),
        _ => Err(Unsupported),
    }
}

fn is_word(token: &Token, keyword: Keyword) -> bool {
    matches!(token, Token::Word(word) if word.keyword == keyword)
}

/// The kinds of all columns of the tables that the query names, and those that it may cast to or call for.
fn kinds_within_reach(connection: &Connection, sql: &str) -> Vec<Kind> {
    let Some(tokens) = tokens_of(sql) else { return vec![Kind::computed(None)] };
    let mut names: Vec<String> = tokens.iter().filter_map(|token| name_in(&token.token)).collect();
    names.sort();
    names.dedup();

    let mut kinds = Vec::new();
    let has_cast = names.iter().any(|name| name == "cast");
    for name in &names {
        kinds.extend(calls::moment_given_by(name));
        if has_cast && ["date", "datetime", "timestamp"].contains(&name.as_str()) {
            kinds.push(Kind::Timestamp);
        }
        if has_cast && ["decimal", "numeric"].contains(&name.as_str()) {
            kinds.push(Kind::computed(None));
        }
        if let Ok(columns) = scope::stored_columns(connection, &quote(name)) {
            kinds.extend(columns.iter().map(|column| column.value.kind));
        }
    }
    kinds
}

#[cfg(test)]
mod tests;
