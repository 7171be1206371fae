"""Parses Redshift's SQL, and rewrites it so that DuckDB gives the answers that Redshift would."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from tests.redshift import rules
from tests.redshift.errors import SqlError

MAX_NAME_BYTES = 127
COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ, exp.NullSafeNEQ)
MACROS = """
    CREATE MACRO unpadded(value VARCHAR) AS rtrim(value, ' '), (value) AS value;
    CREATE MACRO json_serialize(value JSON) AS CAST(value AS VARCHAR);
"""


def fold(name: str) -> str:
    """A name as Redshift stores it, quoted or not."""
    return name.encode().lower()[:MAX_NAME_BYTES].decode(errors="ignore")


def parse(sql: str) -> exp.Expr:
    """One statement that Redshift would take, with its names folded."""
    try:
        statements = [tree for tree in sqlglot.parse(sql, read="redshift") if tree]
    except SqlglotError as error:
        raise SqlError(f"syntax error: {error}") from error
    if len(statements) != 1:
        raise SqlError("cannot insert multiple commands into a prepared statement")
    statement = statements[0]
    rules.check(statement)
    for identifier in statement.find_all(exp.Identifier):
        identifier.set("this", fold(identifier.name))
        identifier.set("quoted", True)
    return statement


def varchar_bytes(data_type: exp.DataType) -> int | None:
    """How many bytes a column of this type holds, if it holds text."""
    if not data_type.is_type("varchar", "text", "char"):
        return None
    return next(iter(rules.size_of(data_type)), 1 if data_type.is_type("char") else 256)


def to_duckdb(statement: exp.Expr) -> str:
    statement = statement.copy()
    _drop_unenforced(statement)
    _ignore_trailing_spaces(statement)
    for cast in list(statement.find_all(exp.Cast)):
        if cast.to.is_type("varchar") and cast.to.expressions:
            length = exp.Literal.number(rules.size_of(cast.to)[0])
            cut = cast.replace(exp.Left(expression=length))
            cut.set("this", cast)
    for data_type in list(statement.find_all(exp.DataType)):
        if data_type.this == exp.DType.SUPER:
            data_type.replace(exp.DataType.build("json"))
        elif varchar_bytes(data_type):
            data_type.replace(exp.DataType.build("text"))
        elif data_type.is_type("decimal") and not data_type.expressions:
            data_type.replace(exp.DataType.build("decimal(18, 0)"))
    for table in statement.find_all(exp.Table):
        if (table.db, table.name) == ("information_schema", "columns"):
            table.set("db", exp.to_identifier("stand_in"))
    try:
        return statement.sql("duckdb", unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        raise SqlError(f"the stand-in cannot run this statement: {error}") from error


def _drop_unenforced(statement: exp.Expr) -> None:
    for constraint in list(statement.find_all(exp.ColumnConstraint)):
        if not isinstance(
            constraint.kind, exp.NotNullColumnConstraint | exp.DefaultColumnConstraint
        ):
            constraint.pop()
    keys = (exp.PrimaryKey, exp.ForeignKey, exp.UniqueColumnConstraint, exp.Constraint)
    layout = (exp.DistKeyProperty, exp.DistStyleProperty, exp.SortKeyProperty)
    for node in list(statement.find_all(*keys, *layout)):
        node.pop()


def _ignore_trailing_spaces(statement: exp.Expr) -> None:
    operands: list[exp.Expr] = []
    for comparison in statement.find_all(*COMPARISONS):
        is_assignment = (
            isinstance(comparison.parent, exp.Update) and comparison.arg_key == "expressions"
        )
        if not is_assignment:
            operands += [comparison.this, comparison.expression]
    for membership in statement.find_all(exp.In):
        listed = membership.args.get("query")
        if listed and isinstance(listed.this, exp.Select):
            operands += [membership.this, *listed.this.expressions]
    for window in statement.find_all(exp.Window):
        operands += window.args.get("partition_by") or []
    for select in statement.find_all(exp.Select):
        if select.args.get("distinct"):
            operands += [each.this for each in select.expressions if isinstance(each, exp.Alias)]
    for operand in operands:
        if operand.is_string:
            operand.set("this", operand.name.rstrip(" "))
        elif isinstance(operand, exp.Column | exp.Coalesce):
            operand.replace(exp.Anonymous(this="unpadded", expressions=[operand.copy()]))
