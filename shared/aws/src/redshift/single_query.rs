//! Checks that a person's SQL is one query, because a second statement could end the read-only transaction.

/// Each of these can change where a quoted string starts or ends.
const QUOTING_HAZARDS: [&str; 5] = ["\\", "$", "\"", "--", "/*"];

/// Returns whether `sql` is one statement that starts with SELECT or WITH. In doubt it returns false.
pub fn is_single_query(sql: &str) -> bool {
    let sql = sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    if may_have_separator(sql) {
        return false;
    }
    let keyword = first_keyword(sql).to_lowercase();
    keyword == "select" || keyword == "with"
}

/// A semicolon counts as a separator of statements unless it is certainly inside a quoted string.
fn may_have_separator(sql: &str) -> bool {
    if QUOTING_HAZARDS.iter().any(|hazard| sql.contains(hazard)) {
        return sql.contains(';');
    }
    // The pieces between single quotes are code and quoted text in turn, starting with code.
    let mut code_pieces = sql.split('\'').step_by(2);
    code_pieces.any(|code| code.contains(';'))
}

/// Returns the first word after any blank lines, line comments and opening parentheses.
fn first_keyword(sql: &str) -> &str {
    for line in sql.lines() {
        let line = line.trim();
        if line.is_empty() || line.starts_with("--") {
            continue;
        }
        let code = line.trim_start_matches(['(', ' ']);
        let end = code.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(code.len());
        return &code[..end];
    }
    ""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_query_is_let_through() {
        let cases = [
            ("select 1;", true),
            ("(SELECT 1)", true),
            ("SELECT 'a;b'", true),
            ("-- totals\nWITH a AS (SELECT 1) SELECT * FROM a", true),
            // The comment makes it uncertain whether the semicolon is quoted.
            ("-- totals\nWITH a AS (SELECT ';') SELECT * FROM a", false),
            ("COMMIT; DELETE FROM t", false),
            ("SELECT 1; DELETE FROM t", false),
            (r"SELECT '\''; DELETE FROM t --'", false),
            ("UNLOAD ('x') TO 'y'", false),
            ("", false),
        ];
        for (sql, expected) in cases {
            assert_eq!(is_single_query(sql), expected, "{sql}");
        }
    }
}
