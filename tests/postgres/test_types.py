"""Each type has a real column type, and its extreme values come through COPY unchanged."""

import csv
import io
from datetime import date, datetime, time
from decimal import Decimal

import pytest

pytestmark = pytest.mark.postgres

TEXTS = [
    "back\\slash \\N \\n \\",
    "\\.",
    'it\'s "quoted", $$ and $body$; --',
    "line\nbreak\r\ntab\t\x01\x7f",
    "Tromsø 東京 🚚 e\u0301 \u200b\U0010ffff",
    "NULL",
    "x" * 65_535,
]
FLOATS = ["1.7976931348623157e308", "-2.2250738585072014e-308", "5e-324", "0.30000000000000004"]
DOCUMENTS = [
    '{"z":1,"a":{"b":[1.10,2E3,-0,123456789012345678901234567890]}}',
    '["back\\\\slash","\\"","🚚","\\u0000",null]',
    "{}",
]
# For each type: its column type, the cells that are sent, and how PostgreSQL's client reads one.
TYPES = {
    "string": ("text", TEXTS, str),
    "integer": ("bigint", [str(-(2**63)), str(2**63 - 1), "0"], int),
    "float": ("double precision", FLOATS, float),
    "boolean": ("boolean", ["true", "false"], lambda cell: cell == "true"),
    "date": ("date", ["0001-01-01", "1582-10-10", "1999-12-31", "9999-12-31"], date.fromisoformat),
    "time": (
        "time without time zone",
        ["00:00:00", "00:00:00.000001", "12:00:00.250", "23:59:59.999999"],
        time.fromisoformat,
    ),
    "timestamp": (
        "timestamp without time zone",
        ["0001-01-01T00:00:00Z", "1969-12-31T23:59:59.999999Z", "9999-12-31T23:59:59.999999Z"],
        lambda cell: datetime.fromisoformat(cell.removesuffix("Z")),
    ),
    "json": ("json", DOCUMENTS, str),
}
COLUMN_TYPES = """
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid = 'curated.vehicles'::regclass AND starts_with(attname, 'of_')
"""
ODD_DEFAULTS = {
    "DateStyle": "'German, DMY'",
    "TimeZone": "'Pacific/Chatham'",
    "extra_float_digits": "-3",
    "standard_conforming_strings": "off",
    "default_transaction_isolation": "serializable",
    "search_path": "''",
}


def load(tenant, types, cells):
    """Loads each name's cells as a column. A column that has run out of cells goes on empty."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["line", *cells])
    for line in range(1 + max(map(len, cells.values()))):
        writer.writerow([line, *("".join(column[line : line + 1]) for column in cells.values())])
    described = {"line": {"type": "integer"}} | types
    columns = [{"source_name": name, "target_name": name} | of for name, of in described.items()]
    rule = {"load_strategy": "merge", "primary_key": ["line"], "history": True}
    tenant.onboard(text.getvalue(), {"entity": "vehicles", "columns": columns} | rule)


def load_every_type(tenant):
    types = {f"of_{name}": {"type": name} for name in TYPES}
    load(tenant, types, {f"of_{name}": cells for name, (_, cells, _) in TYPES.items()})


def query_for(column, expression=None):
    value = expression or column
    return f"SELECT {value} FROM curated.vehicles WHERE {column} IS NOT NULL ORDER BY line"


def assert_printed_as_sent(tenant):
    rows = tenant.ask("sql", "SELECT * FROM curated.vehicles ORDER BY line")
    for name, (_, cells, read) in TYPES.items():
        printed = [row[f"of_{name}"] for row in rows]
        sent = list(map(read, cells)) if name in ("integer", "float", "boolean") else cells
        assert printed == sent + [None] * (len(rows) - len(sent)), name


def test_every_type_keeps_its_extreme_values(backend, tenant):
    load_every_type(tenant)

    with backend.warehouse_of(tenant.id) as warehouse:
        expected = {f"of_{name}": column_type for name, (column_type, _, _) in TYPES.items()}
        assert dict(warehouse.execute(COLUMN_TYPES).fetchall()) == expected
        for name, (_, cells, read) in TYPES.items():
            query = query_for(f"of_{name}", "of_json::text" if name == "json" else None)
            assert [value for (value,) in warehouse.execute(query)] == list(map(read, cells)), name
    assert_printed_as_sent(tenant)


def test_defaults_of_the_database_change_no_value(backend, tenant):
    with backend.server.connect("fleet") as owner:
        owner.execute(f"CREATE DATABASE fleet_{tenant.id}")
        for name, value in ODD_DEFAULTS.items():
            owner.execute(f"ALTER DATABASE fleet_{tenant.id} SET {name} = {value}")

    load_every_type(tenant)

    assert_printed_as_sent(tenant)


def decimals_at(scale):
    """The largest and the smallest, and those with zeros in each group of four digits."""
    every_digit = int("1234567890" * 4) // 100
    units = [10**38 - 1, -(10**38 - 1), every_digit, 1, -1, 0, 10**37, 10**37 + 1, -(10**scale)]
    return [f"{Decimal(f'{number}e-{scale}'):f}" for number in units]


def test_decimals_are_numeric_with_38_digits_at_every_scale(backend, tenant):
    scales = {f"of_{scale}": scale for scale in range(38)}
    types = {name: {"type": "decimal", "precision": 38, "scale": s} for name, s in scales.items()}
    cells = {name: decimals_at(scale) for name, scale in scales.items()}

    load(tenant, types, cells)

    with backend.warehouse_of(tenant.id) as warehouse:
        expected = {name: f"numeric(38,{scale})" for name, scale in scales.items()}
        assert dict(warehouse.execute(COLUMN_TYPES).fetchall()) == expected
        for name, sent in cells.items():
            stored = warehouse.execute(query_for(name, f"{name}::text"))
            assert [text for (text,) in stored] == sent, name
            # A value with stray zeros in its binary form would print well, and yet equal nothing.
            equal = f"SELECT count(*) FROM curated.vehicles WHERE {name} = {name}::text::numeric"
            assert warehouse.execute(equal).fetchone() == (len(sent),), name
    rows = tenant.ask("sql", query_for("of_0", "*"))
    assert {name: [row[name] for row in rows] for name in cells} == cells


def test_decimals_keep_their_digits_at_each_width_that_parquet_has(tenant):
    cells = {
        f"of_{precision}": [f"{sign}{'9' * (precision - 1)}.9" for sign in ("", "-")]
        for precision in (2, 9, 10, 18, 19, 20)
    }
    types = {name: {"type": "decimal", "precision": int(name[3:]), "scale": 1} for name in cells}

    load(tenant, types, cells)

    rows = tenant.ask("sql", query_for("of_2", "*"))
    assert {name: [row[name] for row in rows] for name in cells} == cells
