//! Works out from a CSV file's first lines which delimiter it has.

/// The delimiters that are guessed, in order of preference.
const COMMON_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];
const MAX_SAMPLE_LINES: usize = 40;
/// So many lines in a row that split alike are a table, however much else is around them.
const MIN_TABLE_LINES: usize = 3;
/// How many lines above a header may be titles, when a declared delimiter is checked.
const MAX_TITLE_LINES: usize = 5;

/// A first line such as `sep=;`, with which a file tells Excel its delimiter.
#[derive(Debug, PartialEq)]
pub struct SepLine<'a> {
    pub delimiter: &'a str,
    /// The line's length, with its line end.
    pub bytes: usize,
}

impl<'a> SepLine<'a> {
    /// Reads the first line of `text`, if it is such a line.
    pub fn parse(text: &'a str) -> Option<Self> {
        let line = text.split(['\r', '\n']).next()?;
        let unquoted = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line);
        let (keyword, value) = unquoted.split_at_checked("sep=".len())?;
        if !keyword.eq_ignore_ascii_case("sep=") {
            return None;
        }

        // A spreadsheet that saves the file again pads the line with more delimiters.
        let delimiter = &value[..value.chars().next()?.len_utf8()];
        if !value.trim_start_matches(delimiter).is_empty() {
            return None;
        }

        let line_end_bytes = match &text.as_bytes()[line.len()..] {
            [] => 0,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        Some(Self { delimiter, bytes: line.len() + line_end_bytes })
    }
}

/// How well a delimiter fits the lines. Scores are compared field by field, in this order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    /// How many lines have exactly `delimiters_per_line`.
    agreeing_lines: usize,
    delimiters_per_line: usize,
}

/// A file's first records that are not blank, without what stands between quotes.
pub struct FirstLines {
    lines: Vec<String>,
}

impl FirstLines {
    /// Samples `text`. Unless it `is_complete`, its last line may be cut short, and is used only if it is alone.
    pub fn of(text: &str, is_complete: bool) -> Self {
        let mut lines = Vec::new();
        let mut line = String::new();
        let mut in_quotes = false;
        for character in text.chars() {
            match character {
                // A quote within a field, as in `5" disk`, opens nothing.
                '"' if !in_quotes && line.ends_with(char::is_alphanumeric) => line.push(character),
                '"' => {
                    in_quotes = !in_quotes;
                    line.push(character);
                }
                _ if in_quotes => {}
                '\r' | '\n' if line.is_empty() => {}
                '\r' | '\n' => lines.push(std::mem::take(&mut line)),
                _ => line.push(character),
            }
            if lines.len() == MAX_SAMPLE_LINES {
                break;
            }
        }

        let is_last_record = is_complete && !in_quotes && !line.is_empty();
        if is_last_record || lines.is_empty() {
            lines.push(line);
        }
        Self { lines }
    }

    /// Returns the common delimiter that splits most lines into the same number of fields.
    pub fn likeliest_delimiter(&self) -> &'static str {
        let mut best_delimiter = ",";
        let mut best_score = Score::default();
        for delimiter in COMMON_DELIMITERS {
            let score = self.score(delimiter);
            if score > best_score {
                best_delimiter = delimiter;
                best_score = score;
            }
        }
        let is_in_doubt = !self.lines[0].contains(best_delimiter)
            || (best_delimiter == "," && self.has_only_decimal_commas());
        if !is_in_doubt {
            return best_delimiter;
        }

        // The lines of a ragged table do not split alike, so its decimal commas may have fitted them better.
        let min_count = best_score.delimiters_per_line.max(1);
        let splits = |line: &str, delimiter: &str| {
            // A spreadsheet that saves a file with another delimiter may only pad the lines with its own.
            line.trim_end_matches(delimiter).matches(delimiter).count() >= min_count
        };
        let splits_every_line = |delimiter: &&str| self.lines.iter().all(|line| splits(line, delimiter));
        [";", "\t"].into_iter().find(splits_every_line).unwrap_or(best_delimiter)
    }

    /// Whether there are enough lines below the first for a table, and each of their commas is between digits.
    fn has_only_decimal_commas(&self) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        let is_between_digits =
            |line: &str, at: usize| line[..at].ends_with(is_digit) && line[at + 1..].starts_with(is_digit);
        let rows = &self.lines[1..];
        rows.len() >= MIN_TABLE_LINES
            && rows.iter().all(|line| line.match_indices(',').all(|(at, _)| is_between_digits(line, at)))
    }

    fn score(&self, delimiter: &str) -> Score {
        let counts = self.counts(delimiter);
        let mut best = Score::default();
        for &count in &counts {
            if count > 0 {
                best = best
                    .max(Score { agreeing_lines: occurrences(&counts, count), delimiters_per_line: count });
            }
        }

        let longest_run = counts.chunk_by(|a, b| a == b).filter(|run| run[0] == best.delimiters_per_line);
        let longest_run = longest_run.map(<[usize]>::len).max().unwrap_or(0);
        let is_table = longest_run >= MIN_TABLE_LINES && best.delimiters_per_line > 1;
        let fits_too_few = best.agreeing_lines * 2 < self.lines.len() && !is_table;
        // The values of a single column may each contain a bar, below a header that does not.
        let is_only_in_values =
            delimiter == "|" && counts.first() == Some(&0) && best.delimiters_per_line == 1;
        if fits_too_few || is_only_in_values {
            return Score::default();
        }
        best
    }

    /// Returns another delimiter, if it splits the header like nearly every row and `declared` does not split
    /// that header at all.
    pub fn better_delimiter(&self, declared: &str, has_header: bool) -> Option<&'static str> {
        let declared_counts = self.counts(declared);
        for other in COMMON_DELIMITERS {
            if other != declared
                && let Some(header) = self.first_line_of_table(other, has_header)
                && declared_counts[header] == 0
            {
                return Some(other);
            }
        }
        None
    }

    /// Returns the index of the line at which a table starts, if `delimiter` convincingly makes one.
    fn first_line_of_table(&self, delimiter: &str, has_header: bool) -> Option<usize> {
        let counts = self.counts(delimiter);
        let first = counts.iter().position(|&count| count > 0)?;
        let table = &counts[first..];

        let is_at_top = first == 0;
        let may_be_below_titles = first <= MAX_TITLE_LINES && table.len() > 1 && delimiter != "|";
        if !is_at_top && !may_be_below_titles {
            return None;
        }

        // One comma on each line may be a single column of decimals or of names.
        let min_count = if is_at_top && (has_header || delimiter != ",") { 1 } else { 2 };
        let nearly_all_agree = occurrences(table, table[0]) * 10 >= table.len() * 9;
        if table[0] >= min_count && nearly_all_agree { Some(first) } else { None }
    }

    /// Returns how often `delimiter` occurs on each line.
    fn counts(&self, delimiter: &str) -> Vec<usize> {
        self.lines.iter().map(|line| line.matches(delimiter).count()).collect()
    }
}

fn occurrences(counts: &[usize], wanted: usize) -> usize {
    counts.iter().filter(|&&count| count == wanted).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of_file(text: &str) -> FirstLines {
        let is_complete = true;
        FirstLines::of(text, is_complete)
    }

    #[test]
    fn a_sep_line_states_one_character() {
        let cases = [
            ("sep=;\r\na;b", Some(SepLine { delimiter: ";", bytes: 7 })),
            ("\"SEP=|\"\na|b", Some(SepLine { delimiter: "|", bytes: 8 })),
            ("sep=,,,", Some(SepLine { delimiter: ",", bytes: 7 })),
            ("sep=;x\n", None),
            ("sep=\n", None),
            ("a;b\n", None),
        ];
        for (text, expected) in cases {
            assert_eq!(SepLine::parse(text), expected, "{text:?}");
        }
    }

    #[test]
    fn the_likeliest_delimiter_splits_most_lines_alike() {
        let cases = [
            ("a;b\n1,5;2\n3;4", ";"),
            ("a\tb\n\"1,2,3\"\t4\n", "\t"),
            ("a,b;c\n1,2;3\n", ","),
            ("a,b;c;d\n1,2;3;4\n", ";"),
            ("tags\nx|y\nx|z\n", ","),
            ("a;b\n5\" disk;2\n3;4\n6;7", ";"),
            ("Bank\nBranch\nHolder\nMonth\na;b;c\n1;2;3\n4;5;6", ";"),
            ("a;b;c\n1,5;2;3;4\n2,5;2;3;4;5\n3,5;2;3;4;5;6", ";"),
            ("a;b\nx;1,5;p\ny;2,5\nz;3,5;q;r", ";"),
            ("a;b, EUR;c\nx;1,5;p\ny;2,5\nz;3,5", ";"),
            ("a,b;\n1,2;\n3,4;\n5,6;", ","),
            ("Sales; May\na,b\n1,x;y;z\n2,x;y", ","),
            ("", ","),
        ];
        for (text, expected) in cases {
            assert_eq!(lines_of_file(text).likeliest_delimiter(), expected, "{text:?}");
        }
    }

    #[test]
    fn a_declared_delimiter_is_doubted_only_on_clear_evidence() {
        let cases = [
            ("a;b\n1;2\n", ",", true, Some(";")),
            ("a,b;c\n1,2;3\n", ",", true, None),
            ("a;b\n1\n2\n", ",", true, None),
            ("Title\na;b;c\n1;2;3\n", ",", true, Some(";")),
            ("Title\na;b\n1;2\n", ",", true, None),
            ("1,5\n2,5\n", ";", true, Some(",")),
            ("1,5\n2,5\n", ";", false, None),
        ];
        for (text, declared, has_header, expected) in cases {
            assert_eq!(lines_of_file(text).better_delimiter(declared, has_header), expected, "{text:?}");
        }
    }
}
