//! Works out from a CSV file's first lines which delimiter it has.

const USUAL: [&str; 4] = [",", ";", "\t", "|"];
const SAMPLE_LINES: usize = 40;

/// The delimiter that a first line such as `sep=;` states, and that line's length with its end.
pub fn stated(text: &str) -> Option<(&str, usize)> {
    let line = text.split(['\r', '\n']).next()?;
    let bare = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line);
    let rest = bare.get(..4).filter(|word| word.eq_ignore_ascii_case("sep=")).map(|_| &bare[4..])?;
    let delimiter = &rest[..rest.chars().next()?.len_utf8()];
    let end = ["\r\n", "\r", "\n"]
        .iter()
        .find(|end| text[line.len()..].starts_with(**end))
        .map_or(0, |end| end.len());
    rest.trim_start_matches(delimiter).is_empty().then_some((delimiter, line.len() + end))
}

/// The first records that are not blank, without their quoted parts.
fn sample(text: &str, whole: bool) -> Vec<String> {
    let (mut lines, mut line, mut quoted) = (Vec::new(), String::new(), false);
    for c in text.chars().chain(whole.then_some('\n')) {
        match c {
            '"' => {
                quoted = !quoted;
                line.push(c);
            }
            _ if quoted => {}
            '\r' | '\n' if line.is_empty() => {}
            '\r' | '\n' => lines.push(std::mem::take(&mut line)),
            _ => line.push(c),
        }
        if lines.len() == SAMPLE_LINES {
            break;
        }
    }
    lines.extend((lines.is_empty()).then_some(line));
    lines
}

fn counts(lines: &[String], delimiter: &str) -> Vec<usize> {
    lines.iter().map(|line| line.matches(delimiter).count()).collect()
}

/// The usual delimiter that splits most lines into the same number of fields.
pub fn likeliest(text: &str, whole: bool) -> &str {
    if let Some((delimiter, _)) = stated(text) {
        return delimiter;
    }
    let lines = sample(text, whole);
    let score = |delimiter: &&str| {
        let counts = counts(&lines, delimiter);
        let agreeing = |count: &usize| (counts.iter().filter(|other| *other == count).count(), *count);
        let (agreeing, count) =
            counts.iter().filter(|count| **count > 0).map(agreeing).max().unwrap_or_default();
        // A single column whose values happen to contain it, below a header that does not.
        let only_in_values = counts.first() == Some(&0) && count == 1 && *delimiter == "|";
        if agreeing * 2 < lines.len() || only_in_values { (0, 0) } else { (agreeing, count) }
    };
    USUAL.into_iter().rev().max_by_key(score).unwrap_or(",")
}

/// Another delimiter, if `declared` leaves whole a header that the other splits like every row.
pub fn rather_than(declared: &str, text: &str, whole: bool, has_header: bool) -> Option<&'static str> {
    let lines = sample(text, whole);
    let own = counts(&lines, declared);
    USUAL.into_iter().filter(|other| *other != declared).find(|other| {
        let counts = counts(&lines, other);
        let Some(header) = counts.iter().position(|count| *count > 0) else { return false };
        // One comma on each line may be a column of decimals or of names.
        let least = if header == 0 && (has_header || *other != ",") { 1 } else { 2 };
        let agreeing = counts[header..].iter().filter(|count| **count == counts[header]).count();
        let below_titles = header > 0 && header < 6 && lines.len() > header + 1 && *other != "|";
        (header == 0 || below_titles)
            && own[header] == 0
            && counts[header] >= least
            && agreeing * 10 >= (lines.len() - header) * 9
    })
}
