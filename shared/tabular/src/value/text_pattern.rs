//! A column's `pattern`: a regular expression that the whole value must match.

use regex::{Regex, RegexBuilder};
use regex_syntax::hir::{Hir, HirKind, Look, Repetition};

/// `\w` takes about 50 KB for each time that it may repeat, since it covers every script.
const COMPILED_BYTES: usize = 64 << 20;

pub struct TextPattern {
    regex: Regex,
    /// The least and most characters, where they were taken out of the expression.
    length: Option<(usize, usize)>,
}

impl TextPattern {
    /// The error completes "`pattern` … ".
    pub fn compile(pattern: &str) -> Result<Self, String> {
        let parsed = regex_syntax::parse(pattern).map_err(|error| {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("is not a regular expression: {cause}")
        })?;
        // The commonest large pattern, such as `\w{1,255}`, is cheaper as `\w*` and a length.
        let (expression, length) = match counted_class(&parsed) {
            Some(Repetition { min, max, sub, .. }) => {
                let most = max.map_or(usize::MAX, |max| max as usize);
                (format!("{sub}*"), Some((*min as usize, most)))
            }
            None => (pattern.to_owned(), None),
        };
        let regex = RegexBuilder::new(&format!("^(?:{expression})$")).size_limit(COMPILED_BYTES).build();
        let regex = regex.map_err(|_| {
            "is too large. Write `+` for a long count, and give `max_length`, or write [a-zA-Z0-9_] for \\w"
        })?;
        Ok(Self { regex, length })
    }

    pub fn is_match(&self, text: &str) -> bool {
        let has_length =
            self.length.is_none_or(|(least, most)| (least..=most).contains(&text.chars().count()));
        has_length && self.regex.is_match(text)
    }
}

/// The repetition, if the whole pattern is one class of characters that is repeated.
fn counted_class(pattern: &Hir) -> Option<&Repetition> {
    let mut parts = match pattern.kind() {
        HirKind::Concat(parts) => parts.as_slice(),
        _ => std::slice::from_ref(pattern),
    };
    parts = parts.strip_prefix(&[Hir::look(Look::Start)]).unwrap_or(parts);
    parts = parts.strip_suffix(&[Hir::look(Look::End)]).unwrap_or(parts);
    let [only] = parts else { return None };
    match only.kind() {
        HirKind::Repetition(repetition) if matches!(repetition.sub.kind(), HirKind::Class(_)) => {
            Some(repetition)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_with_long_counts_holds_the_whole_value() {
        let cases = [
            (r"\w{1,255}", "ø".repeat(255), true),
            (r"\w{1,255}", "ø".repeat(256), false),
            (r"\w{1,255}", "a b".into(), false),
            (r"^.{2,60000}$", "a".into(), false),
            (r"^.{2,60000}$", "a b".into(), true),
            (r"[\w.]{1,64}@[\w.]{1,255}", "åse@example.no".into(), true),
            (r"(?i)a|b+", "BB".into(), true),
            (r"a|b", "ab".into(), false),
        ];
        for (pattern, text, matches) in cases {
            assert_eq!(
                TextPattern::compile(pattern).unwrap().is_match(&text),
                matches,
                "{pattern} on {text}"
            );
        }
    }
}
