//! The SQL of PostgreSQL.
//!
//! Statements are written with whole names. The adapter passes each through [`shorten_postgres_names`].

use std::borrow::Cow;
use std::sync::LazyLock;

use fleet_engine::parquet::BATCH_ID;
use fleet_model::Digest;
use fleet_model::contract::DataType;
use regex::{Captures, Regex};

use super::syntax::{
    IndexTerm, Nulls, RowAddress, SERVING_SCHEMA, Syntax, ViewDefinition, filler, quote, quote_all,
};

/// PostgreSQL silently cuts a longer name to this length.
const MAX_NAME_BYTES: usize = 63;
const MAX_INDEX_COLUMNS: usize = 32;
const HASH_DIGITS: usize = 12;

/// Matches a comment, a text or a name. A body between other dollar quotes than `$$` is Fleet's own, and is code.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let passed_over = r"--[^\n]*|/\*.*?\*/|[Ee]'(?:[^'\\]|\\.|'')*'|'[^']*'|\$\$.*?\$\$";
    let name = r#""(?<quoted>[^"]*)"|(?<bare>[0-9A-Za-z_]+)"#;
    Regex::new(&format!("(?s){passed_over}|{name}")).expect("the pattern is valid")
});

/// The name as PostgreSQL has it. One that is too long keeps its beginning, and ends in a hash of the whole.
pub fn postgres_name(name: &str) -> Cow<'_, str> {
    if name.len() <= MAX_NAME_BYTES {
        return name.into();
    }
    let beginning = &name[..name.floor_char_boundary(MAX_NAME_BYTES - HASH_DIGITS - 1)];
    format!("{beginning}_{}", Digest::of(name.as_bytes()).prefix(HASH_DIGITS)).into()
}

/// Puts PostgreSQL's name in the place of each that is too long, and tells `on_shortened` both.
pub fn shorten_postgres_names(sql: &str, mut on_shortened: impl FnMut(&str, &str)) -> String {
    let shorten = |found: &Captures| {
        let name = match (found.name("quoted"), found.name("bare")) {
            (Some(quoted), _) => quoted.as_str().to_owned(),
            (_, Some(bare)) if !bare.as_str().starts_with(|first: char| first.is_ascii_digit()) => {
                bare.as_str().to_ascii_lowercase()
            }
            _ => String::new(),
        };
        match postgres_name(&name) {
            Cow::Borrowed(_) => found[0].to_owned(),
            Cow::Owned(short) => {
                on_shortened(&name, &short);
                quote(&short)
            }
        }
    };
    WORD.replace_all(sql, shorten).into_owned()
}

pub(super) struct Postgres;

impl Postgres {
    /// The function that gives a view's rows. No model's name has a `__`.
    fn rows_function(&self, model: &str) -> String {
        format!("{}()", self.table(SERVING_SCHEMA, &format!("rows__{model}")))
    }
}

impl Syntax for Postgres {
    fn column_type(&self, data_type: DataType) -> String {
        match data_type {
            DataType::String => "TEXT".into(),
            DataType::Integer => "BIGINT".into(),
            DataType::Decimal { precision, scale } => format!("NUMERIC({precision},{scale})"),
            DataType::Float => "DOUBLE PRECISION".into(),
            DataType::Boolean => "BOOLEAN".into(),
            DataType::Date => "DATE".into(),
            DataType::Time => "TIME".into(),
            DataType::Timestamp => "TIMESTAMP".into(),
            // JSONB would reorder an object's keys, and respell its numbers.
            DataType::Json => "JSON".into(),
        }
    }

    fn label_type(&self, max_bytes: u16) -> String {
        format!(r#"VARCHAR({max_bytes}) COLLATE "C""#)
    }

    /// A value that becomes text gets Fleet's standard spelling, so that it equals the same text in a later file.
    fn widen(&self, value: &str, from: DataType, to: DataType) -> String {
        let with_time = |date: &str| {
            format!("regexp_replace(to_char({value}, '{date}HH24:MI:SS.US'), '([.]000)?000$', '')")
        };
        match (from, to) {
            (DataType::Date, DataType::String) => format!("to_char({value}, 'YYYY-MM-DD')"),
            (DataType::Time, DataType::String) => with_time(""),
            (DataType::Timestamp, DataType::String) => format!("({} || 'Z')", with_time(r#"YYYY-MM-DD"T""#)),
            (DataType::Float, DataType::String) => {
                format!(r"regexp_replace(CAST({value} AS TEXT), '^(-?[0-9]+)$', '\1.0')")
            }
            _ => format!("CAST({value} AS {})", self.column_type(to)),
        }
    }

    /// A view would keep its tables from being dropped, and a function's body does not. The planner still sees through
    /// the function.
    ///
    /// Analysts' own views may rest on this one. So it is dropped only if its columns change and nothing does. Otherwise
    /// it gains its new columns at the end. If even that fails, the last DROP gives the error that names those views.
    fn replace_view(&self, view: &ViewDefinition) -> Vec<String> {
        let name = self.serving_view(view.model);
        let function = self.rows_function(view.model);
        let body = self.union_of(view);
        let rows = format!("{function} AS served ({})", self.definitions(view.fields));
        let as_literal = |sql: &str| self.literal(&shorten_postgres_names(sql, |_, _| ()));

        let columns: Vec<String> =
            view.fields.iter().map(|field| self.literal(&postgres_name(&field.name))).collect();
        let columns_in_present_order = format!(
            "SELECT string_agg(quote_ident(wanted), ', ' ORDER BY attnum, place) \
             FROM unnest(ARRAY[{}]) WITH ORDINALITY AS listed (wanted, place) \
             LEFT JOIN pg_attribute ON attrelid = to_regclass({}) AND attname = wanted",
            columns.join(", "),
            as_literal(&name)
        );
        let extend = format!(
            "EXECUTE {} || ({columns_in_present_order}) || {}",
            as_literal(&format!("CREATE OR REPLACE VIEW {name} AS SELECT ")),
            as_literal(&format!(" FROM {rows}"))
        );
        vec![
            format!(
                "CREATE OR REPLACE FUNCTION {function} RETURNS SETOF record LANGUAGE sql STABLE AS $body${body}$body$"
            ),
            format!(
                "DO $body$ BEGIN CREATE OR REPLACE VIEW {name} AS SELECT * FROM {rows}; \
                 EXCEPTION WHEN invalid_table_definition THEN \
                 BEGIN DROP VIEW {name}; CREATE VIEW {name} AS SELECT * FROM {rows}; \
                 EXCEPTION WHEN dependent_objects_still_exist THEN \
                 BEGIN {extend}; EXCEPTION WHEN invalid_table_definition THEN DROP VIEW {name}; END; END; END $body$"
            ),
        ]
    }

    fn drop_view(&self, model: &str) -> Vec<String> {
        vec![
            format!("DROP VIEW IF EXISTS {}", self.serving_view(model)),
            format!("DROP FUNCTION IF EXISTS {}", self.rows_function(model)),
        ]
    }

    /// IF NOT EXISTS would lock the table even when the index is there, and so cancel its vacuum at each load.
    fn create_index(&self, table: &str, terms: &[IndexTerm]) -> Option<String> {
        let (schema, bare_table) = table.split_once('.')?;
        let expressions: Vec<String> =
            terms.iter().take(MAX_INDEX_COLUMNS).map(|term| format!("({})", term.expression)).collect();
        let expressions = expressions.join(", ");
        let hash = Digest::of(expressions.as_bytes());
        let name =
            quote(&postgres_name(&format!("{}__by__{}", bare_table.trim_matches('"'), hash.prefix(8))));

        let mut statements = format!("CREATE INDEX {name} ON {table} ({expressions});");
        if terms.iter().any(|term| term.column == BATCH_ID) {
            // Statistics would have the planner expect a small batch to be as large as the others, and read all rows.
            statements += &format!(" ALTER TABLE {table} ALTER {} SET STATISTICS 0;", quote(BATCH_ID));
        }
        let is_missing = format!("to_regclass({}) IS NULL", self.literal(&format!("{schema}.{name}")));
        Some(format!("DO $body$ BEGIN IF {is_missing} THEN {statements} END IF; END $body$"))
    }

    /// An index has a text by its hash, because an entry may not be longer than 2,704 bytes.
    fn indexed(&self, value: &str, data_type: DataType, nulls: Nulls) -> String {
        let value = match nulls {
            Nulls::Match => format!("COALESCE({value}, {})", filler(self, data_type)),
            Nulls::MatchNothing => value.to_owned(),
        };
        match data_type {
            DataType::String => format!("hashtextextended({}, 0)", self.comparable(&value, data_type)),
            _ => value,
        }
    }

    /// This mode keeps out other writers, and no reader.
    fn lock(&self, table: &str) -> Option<String> {
        Some(format!("LOCK TABLE {table} IN EXCLUSIVE MODE"))
    }

    /// Only a table's owner can drop it.
    fn operator_rights(&self) -> Option<&'static str> {
        Some("SELECT")
    }

    fn grant(&self, rights: &str, roles: &[String]) -> Option<String> {
        let roles: Vec<&str> = roles.iter().map(String::as_str).collect();
        Some(format!("GRANT {rights} TO {}", quote_all(&roles)))
    }

    fn delete_marked(&self, table: &str, marker: &str) -> String {
        let marks = format!(r#"SELECT ctid AS "_at", {marker} AS "_mark" FROM {table}"#);
        format!(r#"DELETE FROM {table} USING ({marks}) AS marks WHERE ctid = "_at" AND "_mark" = 1"#)
    }

    /// This is the comparison that an index or a hash join can use.
    fn may_be_same(&self, left: &str, right: &str, data_type: DataType, nulls: Nulls) -> String {
        [left, right].map(|value| self.indexed(value, data_type, nulls)).join(" = ")
    }

    fn same(&self, left: &str, right: &str, data_type: DataType, nulls: Nulls) -> String {
        let mut condition = self.may_be_same(left, right, data_type, nulls);
        if data_type == DataType::String || nulls == Nulls::Match {
            let [left, right] = [left, right].map(|value| self.comparable(value, data_type));
            condition += &format!(" AND {left} IS NOT DISTINCT FROM {right}");
        }
        condition
    }

    /// Under NOT or OR, PostgreSQL answers IN from all rows of the query, and never by an index or a join.
    fn is_among(&self, value: &str, query: &str) -> String {
        format!(r#"EXISTS (SELECT 1 FROM ({query}) AS among ("_among") WHERE "_among" = {value})"#)
    }

    /// Left to itself, the planner may start from this table, and work out the other parts again for each of its rows.
    fn looked_up(&self, table: &str, link: &str, select: &dyn Fn(&str) -> String) -> String {
        format!("LATERAL {}", select(&format!("(SELECT * FROM {table} WHERE {link} OFFSET 0) AS linked")))
    }

    /// Keys that differ only in trailing spaces are one key, as on Redshift.
    fn comparable(&self, value: &str, data_type: DataType) -> String {
        match data_type {
            DataType::String => format!(r#"rtrim({value} COLLATE "C")"#),
            DataType::Json => format!(r#"(CAST({value} AS TEXT) COLLATE "C")"#),
            _ => value.to_owned(),
        }
    }

    fn row_address(&self) -> Option<RowAddress> {
        Some(RowAddress { column: "ctid", sql_type: "TID" })
    }

    fn has_indexes(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_with_the_same_beginning_stay_distinct() {
        let longest_kept = "a".repeat(MAX_NAME_BYTES);
        assert_eq!(postgres_name(&longest_kept), longest_kept);

        let [first, second] =
            ["x", "y"].map(|end| postgres_name(&format!("{longest_kept}{end}")).into_owned());
        assert_ne!(first, second);
        assert_eq!([first.len(), second.len()], [MAX_NAME_BYTES; 2]);
    }

    #[test]
    fn only_names_are_shortened_however_they_are_written() {
        let long = "n".repeat(70);
        let cases = [
            (r#"SELECT "LONG", t.LONG"#, "SELECT SHORT, t.SHORT"),
            ("SELECT UPPER", "SELECT SHORT"),
            ("SELECT 'it''s LONG', $$LONG$$", "SELECT 'it''s LONG', $$LONG$$"),
            (r"SELECT E'\'LONG', LONG", r"SELECT E'\'LONG', SHORT"),
            ("-- it's\nSELECT /* \" */ LONG", "-- it's\nSELECT /* \" */ SHORT"),
            (r#"AS $body$SELECT "LONG"$body$"#, "AS $body$SELECT SHORT$body$"),
            ("SELECT 1LONG", "SELECT 1LONG"),
        ];
        for (sql, expected) in cases {
            let sql = sql.replace("LONG", &long).replace("UPPER", &long.to_uppercase());
            let expected = expected.replace("LONG", &long).replace("SHORT", &quote(&postgres_name(&long)));
            assert_eq!(shorten_postgres_names(&sql, |_, _| ()), expected);
        }
    }
}
