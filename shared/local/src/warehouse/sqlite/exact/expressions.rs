//! Rewrites an expression, and finds its kind.

use sqlparser::ast::{
    self, BinaryOperator, CaseWhen, Expr, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, InTarget, OrderByExpr, UnaryOperator, Value, WindowFrameBound, WindowFrameUnits,
    WindowSpec, WindowType,
};

use super::super::kind::Kind;
use super::calls;
use super::moments::with_typed_literals;
use super::operand::{Comparison, Operand, as_alternatives, is_misordered};
use super::scope::{Rewrite, Scope, Unsupported};

const ROW_VALUES: &str = "The answer may be inexact. SQLite has compared lists in parentheses that hold decimals or \
                          timestamps. Compare their values one at a time.";
const RANGE_FRAME: &str =
    "The answer may be inexact. SQLite has measured a window's RANGE over decimals as floats.";

pub fn expression(scope: &Scope, expr: &Expr) -> Rewrite<Operand> {
    let rewrite = |expr: &Expr| expression(scope, expr);
    let as_text = |expr: &Expr| Ok(rewrite(expr)?.for_builtin());
    let condition = |sql: String| Ok(Operand::new(sql, Kind::Integer));
    let tested = |operand: &Expr, test: &str| condition(format!("{} IS {test}", rewrite(operand)?.sql));
    let call_with_one = |name: &str, argument: &Expr| {
        let write = |name: &str, values: &[String]| format!("{name}({})", values.join(", "));
        Ok(calls::function(scope.context, name, vec![rewrite(argument)?], write))
    };
    let not = |is_negated: &bool| if *is_negated { "NOT " } else { "" };

    match expr {
        Expr::Identifier(name) => Ok(Operand::new(expr.to_string(), scope.kind_of(None, &name.value))),
        Expr::CompoundIdentifier(names) => {
            let [.., table, name] = &names[..] else { return Err(Unsupported) };
            Ok(Operand::new(expr.to_string(), scope.kind_of(Some(&table.value), &name.value)))
        }
        Expr::Value(value) => literal(scope, &value.value),
        Expr::Nested(inner) => {
            rewrite(inner).map(|inner| Operand::new(format!("({})", inner.sql), inner.kind))
        }
        Expr::IsNull(operand) => tested(operand, "NULL"),
        Expr::IsNotNull(operand) => tested(operand, "NOT NULL"),
        Expr::IsTrue(operand) => tested(operand, "TRUE"),
        Expr::IsNotTrue(operand) => tested(operand, "NOT TRUE"),
        Expr::IsFalse(operand) => tested(operand, "FALSE"),
        Expr::IsNotFalse(operand) => tested(operand, "NOT FALSE"),
        Expr::IsDistinctFrom(left, right) => condition(compared(scope, [left, right])?.join(" IS NOT ")),
        Expr::IsNotDistinctFrom(left, right) => condition(compared(scope, [left, right])?.join(" IS ")),
        Expr::Between { expr, negated, low, high } => {
            let forms = compared(scope, [expr, low, high])?;
            condition(format!("{} {}BETWEEN {} AND {}", forms[0], not(negated), forms[1], forms[2]))
        }
        Expr::In { expr, target: InTarget::List(list), negated, .. } => {
            let forms = forms_of(scope, &all(scope, [&**expr].into_iter().chain(list))?);
            condition(format!("{} {}IN ({})", forms[0], not(negated), forms[1..].join(", ")))
        }
        Expr::In { expr, target: InTarget::Subquery(query), negated, .. } => {
            let (value, list) = value_and_list(scope, rewrite(expr)?, query)?;
            condition(format!("{value} {}IN ({list})", not(negated)))
        }
        Expr::Like { negated, expr, pattern, escape_char, .. } => {
            let escape = optional(" ESCAPE ", escape_char.as_deref(), as_text)?;
            condition(format!("{} {}LIKE {}{escape}", as_text(expr)?, not(negated), as_text(pattern)?))
        }
        Expr::BinaryOp { left, op, right } if is_misparsed(left, op, right) => Err(Unsupported),
        Expr::BinaryOp { left, op, right } => Ok(binary(scope, rewrite(left)?, op, rewrite(right)?)),
        Expr::UnaryOp { op: UnaryOperator::Minus, expr } => {
            Ok(calls::negation(scope.context, &rewrite(expr)?))
        }
        Expr::UnaryOp { op: UnaryOperator::Plus, expr } => {
            rewrite(expr).map(|inner| Operand::new(format!("+ {}", inner.sql), inner.kind))
        }
        Expr::UnaryOp { op, expr } => condition(format!("{op} {}", rewrite(expr)?.sql)),
        Expr::Cast { expr, data_type, .. } => Ok(calls::cast(&rewrite(expr)?, data_type)),
        Expr::Collate { expr, collation } => {
            let inner = rewrite(expr)?;
            if inner.kind.is_decimal() || inner.kind == Kind::Timestamp {
                return Ok(inner);
            }
            Ok(Operand::new(format!("{} COLLATE {collation}", inner.sql), inner.kind))
        }
        Expr::Substring { expr, substring_from, substring_for, .. } => {
            let from = optional(", ", substring_from.as_deref(), as_text)?;
            let length = optional(", ", substring_for.as_deref(), as_text)?;
            Ok(Operand::new(format!("substr({}{from}{length})", as_text(expr)?), Kind::Other))
        }
        Expr::Trim { expr, trim_characters, trim_where: None, trim_what: None } => {
            let characters = optional(", ", trim_characters.iter().flatten().next(), as_text)?;
            Ok(Operand::new(format!("trim({}{characters})", as_text(expr)?), Kind::Other))
        }
        Expr::Ceil { expr, .. } => call_with_one("ceil", expr),
        Expr::Floor { expr, .. } => call_with_one("floor", expr),
        Expr::Function(call) => function(scope, call),
        Expr::Case { operand, conditions, else_result, .. } => {
            case(scope, operand.as_deref(), conditions, else_result.as_deref())
        }
        Expr::Exists { subquery, negated } => {
            condition(format!("{}EXISTS ({})", not(negated), scope.query(subquery)?.sql))
        }
        Expr::Subquery(query) => {
            let query = scope.query(query)?;
            let kinds: Vec<Kind> = query.columns.iter().map(|column| column.value.kind).collect();
            Ok(Operand::new(format!("({})", query.sql), kind_of_row(scope, &kinds)))
        }
        Expr::Tuple(values) => {
            let (values, kinds): (Vec<String>, Vec<Kind>) =
                all(scope, values)?.into_iter().map(|value| (value.sql, value.kind)).unzip();
            Ok(Operand::new(format!("({})", values.join(", ")), kind_of_row(scope, &kinds)))
        }
        _ => Err(Unsupported),
    }
}

pub fn all<'e>(scope: &Scope, exprs: impl IntoIterator<Item = &'e Expr>) -> Rewrite<Vec<Operand>> {
    exprs.into_iter().map(|expr| expression(scope, expr)).collect()
}

/// The expressions, separated by commas.
pub fn list(scope: &Scope, exprs: &[Expr]) -> Rewrite<String> {
    Ok(all(scope, exprs)?.into_iter().map(|operand| operand.sql).collect::<Vec<_>>().join(", "))
}

/// The prefix and then the part as `write` gives it, or nothing if there is no such part.
pub fn optional<T>(
    prefix: &str,
    part: Option<T>,
    write: impl FnOnce(T) -> Rewrite<String>,
) -> Rewrite<String> {
    Ok(part.map(write).transpose()?.map(|text| format!("{prefix}{text}")).unwrap_or_default())
}

/// SQLite joins texts and reaches into JSON before it does any arithmetic, and the parser does not.
fn is_misparsed(left: &Expr, operator: &BinaryOperator, right: &Expr) -> bool {
    use BinaryOperator::{Arrow, Divide, LongArrow, Minus, Modulo, Multiply, Plus, StringConcat};
    let is_arithmetic =
        |expr: &Expr| matches!(expr, Expr::BinaryOp { op: Plus | Minus | Multiply | Divide | Modulo, .. });
    matches!(operator, StringConcat | Arrow | LongArrow) && (is_arithmetic(left) || is_arithmetic(right))
}

fn literal(scope: &Scope, value: &Value) -> Rewrite<Operand> {
    match value {
        Value::Null => Ok(Operand::new("NULL", Kind::Null)),
        Value::Boolean(_) => Ok(Operand::new(value.to_string(), Kind::Integer)),
        Value::SingleQuotedString(text) => Ok(Operand::new(format!("'{text}'"), Kind::Other)),
        Value::Number(written, _) => {
            let digits = written.replace('_', "");
            if digits.parse::<i64>().is_ok() {
                Ok(Operand::new(digits, Kind::Integer))
            } else if scope.context.has_decimals && !digits.contains(['e', 'E']) {
                Operand::decimal_literal(&digits).ok_or(Unsupported)
            } else {
                Ok(Operand::new(digits, Kind::Float))
            }
        }
        _ => Err(Unsupported),
    }
}

fn compared<const N: usize>(scope: &Scope, exprs: [&Expr; N]) -> Rewrite<Vec<String>> {
    Ok(forms_of(scope, &all(scope, exprs)?))
}

/// The operands in the form in which they can be compared with each other.
fn forms_of(scope: &Scope, operands: &[Operand]) -> Vec<String> {
    let operands = with_typed_literals(scope.context, operands);
    let comparison = Comparison::between(operands.iter().map(|operand| operand.kind));
    let form = |operand: &Operand| {
        scope.context.note_use_as_number(operand.kind);
        comparison.form_of(operand)
    };
    operands.iter().map(form).collect()
}

fn binary(scope: &Scope, left: Operand, operator: &BinaryOperator, right: Operand) -> Operand {
    use BinaryOperator::{And, Eq, Gt, GtEq, Is, IsNot, Lt, LtEq, NotEq, Or};
    if let Some(result) = calls::arithmetic(scope.context, &left, operator, &right) {
        return result;
    }
    let sql = match operator {
        And | Or => format!("{} {operator} {}", left.sql, right.sql),
        Eq | NotEq | Is | IsNot | Lt | LtEq | Gt | GtEq => {
            let have_stored_forms = left.kind.scale().is_some() && right.kind.scale().is_some()
                || [left.kind, right.kind] == [Kind::Timestamp; 2];
            let as_they_are = format!("{} {operator} {}", left.sql, right.sql);
            let exact = forms_of(scope, &[left, right]).join(&format!(" {operator} "));
            // SQLite can join by the first comparison, though that may take a long decimal for its nearest float.
            if *operator == Eq && have_stored_forms && exact != as_they_are {
                format!("({as_they_are} AND {exact})")
            } else {
                exact
            }
        }
        _ => {
            return Operand::new(
                format!("{} {operator} {}", left.for_builtin(), right.for_builtin()),
                Kind::Other,
            );
        }
    };
    Operand::new(sql, Kind::Integer)
}

/// The two sides of an IN with a subquery.
fn value_and_list(scope: &Scope, value: Operand, query: &ast::Query) -> Rewrite<(String, String)> {
    let query = scope.query(query)?;
    let kinds: Vec<Kind> = query.columns.iter().map(|column| column.value.kind).collect();
    let listed = Operand::new("listed__value", kind_of_row(scope, &kinds));
    let forms = forms_of(scope, &[value, listed.clone()]);
    if forms[1] == listed.sql {
        return Ok((forms[0].clone(), query.sql));
    }
    let list = format!(
        "WITH listed__rows ({}) AS ({}) SELECT {} FROM listed__rows",
        listed.sql, query.sql, forms[1]
    );
    Ok((forms[0].clone(), list))
}

/// The kind of a single value. Several values are compared by SQLite alone.
fn kind_of_row(scope: &Scope, kinds: &[Kind]) -> Kind {
    if let [kind] = kinds {
        return *kind;
    }
    if kinds.iter().any(|kind| is_misordered(*kind)) {
        scope.context.add_caveat(ROW_VALUES);
    }
    Kind::Other
}

fn case(
    scope: &Scope,
    operand: Option<&Expr>,
    branches: &[CaseWhen],
    otherwise: Option<&Expr>,
) -> Rewrite<Operand> {
    let tested = all(scope, operand.into_iter().chain(branches.iter().map(|branch| &branch.condition)))?;
    let mut sql = "CASE".to_owned();
    let conditions = if operand.is_some() {
        let mut forms = forms_of(scope, &tested);
        sql += &format!(" {}", forms.remove(0));
        forms
    } else {
        tested.into_iter().map(|condition| condition.sql).collect()
    };

    let (results, kind) =
        as_alternatives(&all(scope, branches.iter().map(|branch| &branch.result).chain(otherwise))?);
    for (condition, result) in conditions.iter().zip(&results) {
        sql += &format!(" WHEN {condition} THEN {result}");
    }
    if let Some(result) = results.get(conditions.len()) {
        sql += &format!(" ELSE {result}");
    }
    Ok(Operand::new(sql + " END", kind))
}

fn function(scope: &Scope, call: &ast::Function) -> Rewrite<Operand> {
    let name = call.name.to_string().to_ascii_lowercase();
    let list = match &call.args {
        FunctionArguments::List(list) => list,
        FunctionArguments::None => {
            return Ok(Operand::new(call.to_string(), calls::moment_given_by(&name).unwrap_or(Kind::Other)));
        }
        FunctionArguments::Subquery(_) => return Err(Unsupported),
    };
    let arguments = arguments(scope, &list.args)?;

    let distinct = list.duplicate_treatment.map(|word| format!("{word} ")).unwrap_or_default();
    let ordering = match &list.clauses[..] {
        [] => String::new(),
        [FunctionArgumentClause::OrderBy(terms)] => order_by(scope, terms, |expr| expression(scope, expr))?,
        _ => return Err(Unsupported),
    };
    let filter = optional(" FILTER ", call.filter.as_deref(), |expr| {
        Ok(format!("(WHERE {})", expression(scope, expr)?.sql))
    })?;
    let over = optional(" OVER ", call.over.as_ref(), |over| match over {
        WindowType::NamedWindow(name) => Ok(name.to_string()),
        WindowType::WindowSpec(spec) => window(scope, spec),
    })?;
    let write = |name: &str, values: &[String]| {
        format!("{name}({distinct}{}{ordering}){filter}{over}", values.join(", "))
    };
    Ok(calls::function(scope.context, &name, arguments, write))
}

pub fn arguments(scope: &Scope, arguments: &[FunctionArg]) -> Rewrite<Vec<Operand>> {
    let rewrite = |argument: &FunctionArg| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => expression(scope, expr),
        FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => Ok(Operand::new("*", Kind::Other)),
        _ => Err(Unsupported),
    };
    arguments.iter().map(rewrite).collect()
}

/// A window's definition, in its parentheses.
pub fn window(scope: &Scope, spec: &WindowSpec) -> Rewrite<String> {
    let mut sql = spec.window_name.as_ref().map(ToString::to_string).unwrap_or_default();
    if !spec.partition_by.is_empty() {
        sql += &format!(" PARTITION BY {}", list(scope, &spec.partition_by)?);
    }
    let is_offset = |bound: &WindowFrameBound| {
        matches!(bound, WindowFrameBound::Preceding(Some(_)) | WindowFrameBound::Following(Some(_)))
    };
    let measures_distance = spec.window_frame.as_ref().is_some_and(|frame| {
        frame.units == WindowFrameUnits::Range
            && frame.end_bound.iter().chain([&frame.start_bound]).any(is_offset)
    });
    // A frame that measures the distance of a window defined elsewhere would get that window's keys, and not numbers.
    if measures_distance && spec.order_by.is_empty() {
        return Err(Unsupported);
    }
    sql += &order_by(scope, &spec.order_by, |expr| {
        let term = expression(scope, expr)?;
        if measures_distance && term.kind.is_decimal() {
            scope.context.add_caveat(RANGE_FRAME);
            return Ok(Operand::new(term.as_float(), Kind::Float));
        }
        Ok(term)
    })?;

    if let Some(frame) = &spec.window_frame {
        let end = frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
        sql += &format!(" {} BETWEEN {} AND {end}", frame.units, frame.start_bound);
    }
    Ok(format!("({sql})"))
}

/// The clause with a space before it, or nothing if there are no terms. `rewrite` says what a term stands for.
pub fn order_by(
    scope: &Scope,
    terms: &[OrderByExpr],
    rewrite: impl Fn(&Expr) -> Rewrite<Operand>,
) -> Rewrite<String> {
    let mut written = Vec::new();
    for term in terms {
        let operand = rewrite(&term.expr)?;
        scope.context.note_use_as_number(operand.kind);
        written.push(format!("{}{}", operand.sortable(), term.options));
    }
    Ok(if written.is_empty() { String::new() } else { format!(" ORDER BY {}", written.join(", ")) })
}
