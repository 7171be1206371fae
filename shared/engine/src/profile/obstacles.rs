//! Says of a column that stays text which options would type it, and how many of its values stand in the way.

use fleet_formats::{Issue, Kind, Parallelism, Place, Result, SourceFile, read};
use fleet_model::contract::Column;
use fleet_model::names::quoted;

use super::infer::{MIXED_TYPES, type_and_options};
use super::report::{ColumnProfile, Profile};
use crate::MASK;
use crate::value::Converter;

/// So many different words may be offered as `null_values`.
const MAX_NULL_WORDS: usize = 5;
const MAX_NULL_WORD_BYTES: usize = 30;

struct Obstacles {
    /// The column's position in the profile.
    position: usize,
    reading: Column,
    converter: Converter,
    count: u64,
    first: Option<(Place, String)>,
    /// The different values that stand in the way, unless there are many or one of them has a digit.
    words: Option<Vec<String>>,
}

/// Reads the file once more, if some column nearly has a type, and adds an issue for each that does.
pub fn report(profile: &mut Profile, source: SourceFile, parallelism: Parallelism) -> Result<()> {
    let mut all = Vec::new();
    for (position, column) in profile.columns.iter().enumerate() {
        if let Some(reading) = column.nearest_type.clone() {
            let (converter, _faults) = Converter::compile(&reading, source.parsing.file_type.marks_text());
            all.push(Obstacles {
                position,
                reading,
                converter,
                count: 0,
                first: None,
                words: Some(Vec::new()),
            });
        }
    }
    if all.is_empty() {
        return Ok(());
    }

    read(source, parallelism, |chunk| {
        for obstacles in &mut all {
            // Only the first chunks can lack a column that the file shows later.
            let number = profile.columns[obstacles.position].number;
            for (row, kind, text) in
                (number < chunk.names().len()).then(|| chunk.column(number)).into_iter().flatten()
            {
                if kind != Kind::Broken && obstacles.converter.convert(kind, text).is_err() {
                    obstacles.add(chunk.row(row).place, text.trim());
                }
            }
        }
        Ok(())
    })?;

    for obstacles in all {
        let column = &profile.columns[obstacles.position];
        if let Some(issue) = obstacles.into_issue(column) {
            profile.issues.retain(|old| old.kind != issue.kind || old.column != issue.column);
            profile.issues.push(issue);
        }
    }
    Ok(())
}

impl Obstacles {
    fn add(&mut self, place: Place, text: &str) {
        self.count += 1;
        self.first.get_or_insert_with(|| (place, quoted(text)));
        let Some(words) = self.words.as_mut().filter(|words| !words.iter().any(|word| word == text)) else {
            return;
        };
        let is_word = text.len() <= MAX_NULL_WORD_BYTES && !text.contains(|c: char| c.is_ascii_digit());
        if is_word && words.len() < MAX_NULL_WORDS {
            words.push(text.to_owned());
        } else {
            self.words = None;
        }
    }

    fn into_issue(mut self, column: &ColumnProfile) -> Option<Issue> {
        let (place, value) = self.first?;
        // Digits with a leading zero show that the column holds codes, which are rightly text.
        if value.trim_matches('"').bytes().all(|byte| byte.is_ascii_digit())
            && self.reading.kind.is_numeric()
            && value.starts_with("\"0")
        {
            return None;
        }
        // A second currency or a few words for "none" are worth knowing of, however often they occur.
        if self.count * 2 > column.values && self.reading.currency.is_none() && self.words.is_none() {
            return None;
        }

        let share = if self.count * 10 <= column.values { "Nearly all" } else { "Some" };
        let what = if self.reading.kind.is_numeric() { "numbers" } else { "dates or times" };
        let value = if column.masked { MASK } else { &value };
        let mut message = format!(
            "{share} values are {what}, but {place} has {value}, so the column stays text. {} of {} value(s) stand \
             in the way",
            self.count, column.values
        );
        match self.words.filter(|_| !column.masked) {
            Some(words) => {
                self.reading.null_values = words;
                message += ", and would be empty under these options:";
            }
            None => message += ", and would make bad rows under these options:",
        }
        let mut issue = Issue::new(MIXED_TYPES, message).about(&column.name);
        issue.choices = vec![type_and_options(&self.reading)];
        Some(issue)
    }
}
