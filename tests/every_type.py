"""A dataset that has a column of each type, with values at the ends of their ranges."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

from tests.vehicles import csv

TYPES = {
    "name": {"type": "string"},
    "stops": {"type": "integer"},
    "toll": {"type": "decimal", "precision": 7, "scale": 2},
    "serial": {"type": "decimal", "precision": 19, "scale": 0},
    "balance": {"type": "decimal", "precision": 38, "scale": 20},
    "litres": {"type": "float"},
    "laden": {"type": "boolean"},
    "day": {"type": "date"},
    "departs": {"type": "time"},
    "logged": {"type": "timestamp"},
    "extras": {"type": "json"},
}
LONG = "-123456789012345678.00000000000000000001"
# Each cell is in the standard spelling of its type.
CELLS = [
    [
        'Gdańsk, "Główny"',
        "9223372036854775807",
        "99999.90",
        "9999999999999999999",
        LONG,
        "0.30000000000000004",
        "true",
        "2024-02-29",
        "06:30:00",
        "2026-02-28T23:59:01.000001Z",
        '{"axles":[2,3]}',
    ],
    [
        "Linz",
        "-7",
        "-0.05",
        "9007199254740993",
        "0.10000000000000000000",
        "-2.0",
        "false",
        "1969-12-31",
        "23:59:59.250",
        "1969-12-31T23:59:59Z",
        "[]",
    ],
    ["Wels", *[""] * 10],
]
# The same rows as they are read from Parquet.
VALUES = [
    [
        CELLS[0][0],
        2**63 - 1,
        Decimal("99999.90"),
        Decimal(10**19 - 1),
        Decimal(LONG),
        0.1 + 0.2,
        True,
        date(2024, 2, 29),
        time(6, 30),
        datetime(2026, 2, 28, 23, 59, 1, 1, UTC),
        '{"axles":[2,3]}',
    ],
    [
        "Linz",
        -7,
        Decimal("-0.05"),
        Decimal(2**53 + 1),
        Decimal("0.1"),
        -2.0,
        False,
        date(1969, 12, 31),
        time(23, 59, 59, 250_000),
        datetime(1969, 12, 31, 23, 59, 59, 0, UTC),
        "[]",
    ],
    ["Wels", *[None] * 10],
]


def contract_of(types, **rules):
    """Each column has the same name in the file as in the warehouse."""
    columns = [{"source_name": name, "target_name": name} | rest for name, rest in types.items()]
    return {"entity": "trips", "columns": columns} | rules


def file_of(names, rows):
    lines = (",".join('"' + cell.replace('"', '""') + '"' for cell in row) for row in rows)
    return csv(*lines, header=",".join(names))


FILE = file_of(TYPES, CELLS)
CONTRACT = contract_of(TYPES)
