"""A tenant's SQLite file keeps every digit, loads go by them, and other programs can query it."""

from decimal import Decimal

import pytest

from tests import every_type
from tests.driver.embedded import query
from tests.every_type import contract_of, file_of

pytestmark = pytest.mark.embedded

STRING, TIMESTAMP = {"type": "string"}, {"type": "timestamp"}
SHORT = {"type": "decimal", "precision": 9, "scale": 2}
LONG = {"type": "decimal", "precision": 38, "scale": 20}
# Neighbours are stored in different forms, or sort the other way as text or as floats.
ASCENDING = {
    "short decimal": (SHORT, ["-10", "-9.5", "0", "9.5", "10"]),
    "long decimal": (
        LONG,
        [
            "-0.10000000000000000001",
            "-0.1",
            "0.09999999999999999999",
            "0.1",
            "0.10000000000000000001",
            "9.5",
            "9007199254740992.5",
            "9007199254740993",
        ],
    ),
    "timestamp": (
        TIMESTAMP,
        [
            "2026-03-02T10:00:00Z",
            "2026-03-02T10:00:00.250Z",
            "2026-03-02T10:00:00.250001Z",
            "2026-03-02T10:00:01Z",
        ],
    ),
}


def in_python(tenant, statement):
    return query(tenant.backend.folder / f"warehouse/fleet_{tenant.id}.sqlite", statement)


def test_python_sorts_filters_and_checks_the_file(tenant):
    types = {"toll": SHORT, "logged": TIMESTAMP, "balance": LONG}
    rows = [
        ["100", "2026-03-01T09:00:00Z", "0.10000000000000000001"],
        ["-5", "2026-03-02T10:00:00.250Z", "9007199254740993"],
        ["9.5", "2026-03-02T11:00:00+02:00", "2.5"],
    ]
    contract = contract_of(types, load_strategy="merge", primary_key=list(types), history=True)
    tenant.onboard(file_of(types, rows), contract)

    def tolls(clauses):
        return [toll for (toll,) in in_python(tenant, f"SELECT toll FROM trips {clauses}")]

    assert in_python(tenant, "PRAGMA integrity_check") == [("ok",)]
    assert tolls("ORDER BY toll") == [-5, 9.5, 100]
    assert tolls("WHERE coalesce(toll, 0) > 50") == [100]
    assert tolls("WHERE toll = '9.50'") == [9.5]
    assert tolls("ORDER BY logged") == [100, 9.5, -5]
    assert tolls("WHERE logged >= '2026-03-02' ORDER BY toll") == [-5, 9.5]
    assert tolls("WHERE datetime(logged) = '2026-03-02 09:00:00'") == [9.5]
    assert in_python(tenant, "SELECT balance FROM trips__history ORDER BY toll") == [
        (9007199254740993,),
        (2.5,),
        ("0.10000000000000000001",),
    ]


@pytest.mark.parametrize(("column_type", "values"), ASCENDING.values(), ids=ASCENDING)
def test_merge_is_won_by_the_later_event_time_in_either_file(tenant, column_type, values):
    types = {"name": STRING, "event": column_type, "outcome": STRING}
    rules = {"load_strategy": "merge", "primary_key": ["name"], "event_time_column": "event"}
    first, second = [], []
    for index, earlier in enumerate(values):
        for later in values[index + 1 :]:
            for winner, loser in [(first, second), (second, first)]:
                name = str(len(first))
                winner.append([name, later, "later"])
                loser.append([name, earlier, "earlier"])
    outcomes = "SELECT outcome, count(*) FROM curated.trips GROUP BY 1"

    tenant.onboard(file_of(types, first), contract_of(types, **rules))
    tenant.send(file_of(types, second))
    assert tenant.sql(outcomes) == [("later", len(first))]

    tenant.operate("rebuild")
    assert tenant.sql(outcomes) == [("later", len(first))]


@pytest.mark.parametrize(("column_type", "values"), ASCENDING.values(), ids=ASCENDING)
def test_merge_tells_near_keys_apart_and_matches_equal_ones(tenant, column_type, values):
    types = {"code": column_type, "file": STRING}
    contract = contract_of(types, load_strategy="merge", primary_key=["code"])
    tenant.onboard(file_of(types, [[value, "old"] for value in values]), contract)

    tenant.send(file_of(types, [[value, "new"] for value in values[::2]]))

    files = [file for (file,) in tenant.sql("SELECT file FROM curated.trips ORDER BY code")]
    assert files == ["old" if index % 2 else "new" for index in range(len(values))]


def test_key_matches_its_earlier_rows_after_its_type_has_widened(tenant):
    def contract(column_type):
        types = {"code": column_type, "file": STRING}
        return contract_of(types, load_strategy="merge", primary_key=["code"])

    codes = ["7", "9007199254740992", "9007199254740993"]
    old, new = [[code, "old"] for code in codes], [[code, "new"] for code in codes[::2]]
    tenant.onboard(file_of(["code", "file"], old), contract({"type": "integer"}))
    wider = {"type": "decimal", "precision": 21, "scale": 2}
    tenant.onboard(file_of(["code", "file"], new), contract(wider), version="2.0.0")

    rows = tenant.sql("SELECT code, file FROM curated.trips ORDER BY code")
    assert rows == [(f"{code}.00", "old" if code == codes[1] else "new") for code in codes]


def test_long_key_is_not_taken_for_a_near_one_of_a_narrower_version(tenant):
    def contract(column_type):
        return contract_of({"code": column_type}, load_strategy="merge", primary_key=["code"])

    tenant.onboard(file_of(["code"], [["3.00"]]), contract(SHORT))
    tenant.onboard(file_of(["code"], [["8"]]), contract(LONG), version="2.0.0")
    near = tenant.send(file_of(["code"], [["3.00000000000000000002"]]), version="2.0.0")

    tenant.retract(near)

    assert tenant.sql("SELECT CAST(code AS INTEGER) FROM curated.trips ORDER BY 1") == [(3,), (8,)]


def test_export_from_the_table_is_the_same_as_from_the_load_file(tenant):
    """A correction removes the batch's export, and retracting it has the export made again."""
    package = tenant.onboard(every_type.FILE, every_type.CONTRACT)
    folder = tenant.batch_folder(package)
    from_load_file = tenant.parquet("curated", package)
    correction = tenant.send(file_of(every_type.TYPES, every_type.CELLS[:1]), corrects=package)
    assert tenant.keys("curated", folder) == []
    [load_file] = tenant.keys("load", folder, ".parquet")
    tenant.backend.delete(load_file)

    tenant.retract(correction)

    assert load_file not in tenant.keys("load")
    from_table = tenant.parquet("curated", package)
    assert from_table.schema == from_load_file.schema
    assert from_table.to_pylist() == from_load_file.to_pylist()
    assert from_table["balance"][0].as_py() == Decimal(every_type.LONG)
