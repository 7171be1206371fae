//! Words a contract's faults as the page names things, and finds those that lie in what was typed.

use fleet_model::contract::{Control, Fault, Part};
use serde_json::Value;

use super::fields::{fields_of, label_of, options_of, parts_of};
use super::names::with_shared_names;

/// The fields whose text their option cannot even take.
pub fn faults_of_fields(contract: &Value) -> Vec<Fault> {
    let mut faults = Vec::new();
    for part in parts_of(contract) {
        let options = options_of(contract, part);
        for field in fields_of(part) {
            if let Some(problem) =
                options.get(field.option).and_then(|value| problem_of(field.control, value))
            {
                faults.push(Fault::at(field.option, format!("{}: {problem}", field.label)).in_part(part));
            }
        }
    }
    for part in with_shared_names(contract) {
        faults.push(Fault::at("target_name", "another column has this name too").in_part(part));
    }
    faults
}

fn problem_of(control: Control, value: &Value) -> Option<String> {
    match control {
        Control::Count(_) if !value.is_u64() => Some("expected a whole number, in digits only".into()),
        Control::Count(max) if value.as_u64() > Some(max) => Some(format!("expected at most {max}")),
        Control::Share if !value.is_number() => Some("expected a number from 0 to 1".into()),
        Control::Character if value.as_str().is_none_or(|text| text.chars().count() != 1) => {
            Some("expected one character".into())
        }
        _ => None,
    }
}

/// Puts each option's label in the place of its name in the JSON. What stands in double quotes is the reviewer's own.
pub fn in_page_words(text: &str) -> String {
    let pieces = text.split('"').enumerate();
    let reworded: Vec<String> = pieces
        .map(|(index, piece)| if index % 2 == 0 { with_labels(piece) } else { piece.to_owned() })
        .collect();
    reworded.join("\"")
}

/// A plain word such as `pattern` is taken for an option only if it stands in backticks.
fn with_labels(text: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_lowercase() || c == '_' || c == '`';
    let mut worded = String::new();
    for piece in text.split_inclusive(|c: char| !is_in_name(c)) {
        let word = piece.trim_end_matches(|c: char| !is_in_name(c));
        let label = if word.contains(['`', '_']) { label_of(word.trim_matches('`')) } else { None };
        match label {
            Some(label) => worded += &format!("“{label}”{}", &piece[word.len()..]),
            None => worded += &piece.replace('`', ""),
        }
    }
    worded
}

/// Names the part that a fault lies in. The contract as a whole has no name.
pub fn place_of(part: Part, contract: &Value) -> Option<String> {
    let options = options_of(contract, part);
    let named =
        |kind: &str, option: &str| format!("{kind} “{}”", options[option].as_str().unwrap_or_default());
    let labelled = |option: &str| label_of(option).map(str::to_owned);
    match part {
        Part::Contract => None,
        Part::Source => Some("Layout".into()),
        Part::TotalRow => labelled("total_row"),
        Part::SkipRule(_) => labelled("skip_rows"),
        Part::Unpivot => labelled("unpivot"),
        Part::NamedFields => labelled("named_fields"),
        Part::Column(_) => Some(named("Column", "source_name")),
        Part::Derived(_) => Some(named("Derived column", "target_name")),
        Part::Check(_) | Part::FileCheck(_) => Some(named("Check", "name")),
        Part::ModelColumn(_) => labelled("model"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_are_named_by_their_labels_and_the_reviewers_text_is_left_alone() {
        let cases = [
            ("`min` is above `max`", "“Least” is above “Greatest”"),
            ("load_strategy `merge` needs a primary_key", "“Load strategy” merge needs a “Key”"),
            ("target_name \"min_rows\" is taken", "“Name” \"min_rows\" is taken"),
            ("the pattern of order_no", "the pattern of order_no"),
        ];
        for (text, expected) in cases {
            assert_eq!(in_page_words(text), expected);
        }
    }
}
