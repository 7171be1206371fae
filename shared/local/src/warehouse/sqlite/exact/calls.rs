//! Decides what a call of a function, an arithmetic operator or a cast becomes, from the kinds of its operands.

use sqlparser::ast::{BinaryOperator, DataType};

use super::super::kind::{Decimal, Kind, Origin};
use super::operand::{Comparison, Operand, as_alternatives};
use super::scope::Context;

const MOMENT_AS_NUMBER: &str = "The answer may be inexact. SQLite computes with the first number in a date or a time, such \
                                as its year. Write julianday(a) - julianday(b), or date(a, '+30 days').";

const INTEGER_FUNCTIONS: [&str; 12] = [
    "count",
    "dense_rank",
    "instr",
    "json_array_length",
    "length",
    "ntile",
    "octet_length",
    "random",
    "rank",
    "row_number",
    "sign",
    "unicode",
];
const FLOAT_FUNCTIONS: [&str; 6] = ["avg", "cume_dist", "julianday", "percent_rank", "round", "total"];

/// `write` gives the text of a call with this name and these arguments, and with the original's other clauses.
pub fn function(
    context: &Context,
    name: &str,
    arguments: Vec<Operand>,
    write: impl Fn(&str, &[String]) -> String,
) -> Operand {
    let first = arguments.first().map_or(Kind::Null, |argument| argument.kind);
    let mut plain: Vec<String> = arguments.iter().map(|argument| argument.sql.clone()).collect();
    if ["abs", "avg", "ceil", "ceiling", "floor", "max", "min", "round", "sum", "total", "trunc"]
        .contains(&name)
    {
        for argument in &arguments {
            context.note_use_as_number(argument.kind);
        }
    }

    if ["avg", "sum", "total"].contains(&name) && first.is_moment() {
        context.add_caveat(MOMENT_AS_NUMBER);
    }
    if ["ceil", "ceiling", "floor", "round", "trunc"].contains(&name) {
        plain = arguments.iter().map(Operand::settled).collect();
    }

    match (name, first) {
        ("sum", Kind::Decimal(decimal)) => {
            let origin = if decimal.origin == Origin::Computed { Origin::Computed } else { Origin::Sum };
            Operand::new(
                write("decimal_sum", &plain),
                Kind::Decimal(Decimal { is_long: true, origin, ..decimal }),
            )
        }
        ("total", Kind::Decimal(_)) => {
            Operand::new(format!("coalesce({}, 0)", write("decimal_sum", &plain)), Kind::computed(None))
        }
        ("avg", Kind::Decimal(_)) => Operand::new(write("decimal_avg", &plain), Kind::computed(None)),
        ("abs", Kind::Decimal(decimal)) => {
            Operand::new(write("decimal_abs", &plain), Kind::computed(decimal.scale))
        }
        ("round", Kind::Decimal(decimal)) => {
            plain.resize(2, "0".into());
            // SQLite's own `round` always gives a float, which has a digit after its point.
            let scale = plain[1].parse::<u32>().ok().or(decimal.scale).map(|scale| scale.max(1));
            Operand::new(write("decimal_round", &plain), Kind::computed(scale))
        }
        ("ceil" | "ceiling" | "floor" | "trunc", _) => Operand::new(
            write(name, &plain),
            if first.is_decimal() { Kind::computed(Some(0)) } else { first },
        ),
        ("sum" | "abs", Kind::Boolean) => Operand::new(write(name, &plain), Kind::Integer),
        ("sum" | "abs" | "first_value" | "last_value" | "nth_value" | "likely" | "unlikely", _) => {
            Operand::new(write(name, &plain), first)
        }
        ("min" | "max", _) => {
            let (values, kind) = as_alternatives(&arguments);
            let comparison = Comparison::between([kind]);
            let forms: Vec<String> =
                values.into_iter().map(|sql| comparison.form_of(&Operand { sql, kind })).collect();
            Operand::new(comparison.value_of(write(name, &forms)), kind)
        }
        ("nullif", _) => {
            let comparison = Comparison::between(arguments.iter().map(|argument| argument.kind));
            let forms: Vec<String> = arguments.iter().map(|argument| comparison.form_of(argument)).collect();
            let sql = match comparison {
                Comparison::AsTheyAre => write(name, &plain),
                _ => format!("CASE WHEN {} THEN NULL ELSE {} END", forms.join(" = "), plain[0]),
            };
            Operand::new(sql, first)
        }
        ("coalesce" | "ifnull", _) => choice(&arguments, |_| true, |values| write(name, values)),
        ("lag" | "lead", _) => choice(&arguments, |index| index != 1, |values| write(name, values)),
        ("iif" | "if", _) => {
            let is_value = |index: usize| index % 2 == 1 || index + 1 == arguments.len();
            choice(&arguments, is_value, |values| write(name, values))
        }
        ("count" | "typeof", _) => Operand::new(write(name, &plain), kind_of_builtin(name)),
        _ => {
            let values: Vec<String> = arguments.iter().map(Operand::for_builtin).collect();
            Operand::new(write(name, &values), kind_of_builtin(name))
        }
    }
}

fn kind_of_builtin(name: &str) -> Kind {
    if INTEGER_FUNCTIONS.contains(&name) {
        Kind::Integer
    } else if FLOAT_FUNCTIONS.contains(&name) {
        Kind::Float
    } else {
        moment_given_by(name).unwrap_or(Kind::Other)
    }
}

/// The kind that one of SQLite's functions for dates and times gives.
pub fn moment_given_by(name: &str) -> Option<Kind> {
    match name {
        "date" | "current_date" => Some(Kind::Date),
        "time" | "current_time" => Some(Kind::Time),
        "datetime" | "current_timestamp" => Some(Kind::DateTime),
        _ => None,
    }
}

/// A function that gives one of the arguments for whose index `is_value` holds.
fn choice(
    arguments: &[Operand],
    is_value: impl Fn(usize) -> bool,
    write: impl Fn(&[String]) -> String,
) -> Operand {
    let indexes: Vec<usize> = (0..arguments.len()).filter(|index| is_value(*index)).collect();
    let (values, kind) =
        as_alternatives(&indexes.iter().map(|index| arguments[*index].clone()).collect::<Vec<_>>());
    let mut all: Vec<String> = arguments.iter().map(|argument| argument.sql.clone()).collect();
    for (index, value) in indexes.into_iter().zip(values) {
        all[index] = value;
    }
    Operand::new(write(&all), kind)
}

/// Returns `None` if the operator is not one of arithmetic.
pub fn arithmetic(
    context: &Context,
    left: &Operand,
    operator: &BinaryOperator,
    right: &Operand,
) -> Option<Operand> {
    let scales = left.kind.scale().zip(right.kind.scale());
    let greater_scale = scales.map(|(left, right)| left.max(right));
    let (function, scale) = match operator {
        BinaryOperator::Plus => ("decimal_add", greater_scale),
        BinaryOperator::Minus => ("decimal_subtract", greater_scale),
        BinaryOperator::Multiply => ("decimal_multiply", scales.map(|(left, right)| left + right)),
        BinaryOperator::Divide => ("decimal_divide", None),
        BinaryOperator::Modulo => ("decimal_remainder", greater_scale),
        _ => return None,
    };
    let kinds = [left.kind, right.kind];
    for kind in kinds {
        context.note_use_as_number(kind);
        if kind.is_moment() {
            context.add_caveat(MOMENT_AS_NUMBER);
        }
    }

    Some(if kinds.contains(&Kind::Float) {
        Operand::new(format!("{} {operator} {}", left.as_float(), right.as_float()), Kind::Float)
    } else if kinds.iter().any(|kind| kind.is_decimal()) {
        Operand::new(format!("{function}({}, {})", left.sql, right.sql), Kind::computed(scale))
    } else {
        let kind = if scales.is_some() { Kind::Integer } else { Kind::Other };
        Operand::new(format!("{} {operator} {}", left.sql, right.sql), kind)
    })
}

pub fn negation(context: &Context, operand: &Operand) -> Operand {
    context.note_use_as_number(operand.kind);
    match operand.kind {
        Kind::Decimal(decimal) => {
            let sql = format!("decimal_subtract(0, {})", operand.sql);
            let origin = if decimal.origin == Origin::Literal { Origin::Literal } else { Origin::Computed };
            Operand::new(sql, Kind::Decimal(Decimal { origin, ..decimal }))
        }
        Kind::Boolean => Operand::new(format!("- {}", operand.sql), Kind::Integer),
        kind => Operand::new(format!("- {}", operand.sql), kind),
    }
}

/// SQLite goes by some words in a type's name, and so does this.
pub fn cast(operand: &Operand, target: &DataType) -> Operand {
    let name = target.to_string().to_ascii_uppercase();
    let has_word = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let as_written = |value: String, kind| Operand::new(format!("CAST({value} AS {name})"), kind);
    let value = operand.settled();

    if name.starts_with("DEC") || name.starts_with("NUMERIC") {
        let scale = match name.trim_end_matches(')').split_once('(') {
            Some((_, size)) => size.split_once(',').map_or(Some(0), |(_, scale)| scale.trim().parse().ok()),
            None => None,
        };
        return match scale {
            Some(scale) => {
                Operand::new(format!("decimal_round({value}, {scale})"), Kind::computed(Some(scale)))
            }
            None => Operand::new(format!("decimal({value})"), Kind::computed(operand.kind.scale())),
        };
    }
    // SQLite's own cast to any of these would give the year, as a number.
    if name == "DATE" {
        return Operand::new(format!("date({value})"), Kind::Date);
    }
    if name == "TIME" {
        return Operand::new(format!("time({value})"), Kind::Time);
    }
    if name == "DATETIME" || name.starts_with("TIMESTAMP") {
        return Operand::new(format!("timestamp({value})"), Kind::Timestamp);
    }
    if has_word(&["INT"]) {
        let whole = if operand.kind.is_decimal() { format!("decimal_integer({value})") } else { value };
        return as_written(whole, Kind::Integer);
    }
    if has_word(&["REAL", "FLOA", "DOUB"]) {
        return as_written(operand.as_float(), Kind::Float);
    }
    as_written(operand.for_builtin(), Kind::Other)
}
