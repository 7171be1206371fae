"""Keys and partitions match as they do in the other warehouses, whatever an index can hold."""

from random import Random

import pytest

from tests.every_type import contract_of, file_of
from tests.vehicles import ASSET, CONTRACT, DEPOT, DEPOTS_QUERY, SERVICED, csv, placed, with_columns

pytestmark = pytest.mark.postgres

PARTITIONED = {"load_strategy": "replace", "primary_key": []}


def long_texts():
    """Two texts that differ only at their ends, and that cannot be compressed to fit an index."""
    beginning = Random(0).randbytes(30_000).hex()
    return f"{beginning}a", f"{beginning}b"


def states(tenant):
    query = "SELECT asset, depot, _valid_to IS NULL AS is_current FROM curated.vehicles__history"
    return sorted(tenant.sql(query))


def test_key_may_be_longer_than_an_entry_of_an_index(tenant):
    one, other = long_texts()
    tenant.onboard(placed((one, "Graz"), (other, "Linz")), CONTRACT | {"history": True})

    moved = tenant.send(placed((other, "Wels")))

    assert tenant.sql(DEPOTS_QUERY) == [(one, "Graz"), (other, "Wels")]
    assert states(tenant) == [(one, "Graz", True), (other, "Linz", False), (other, "Wels", True)]
    tenant.retract(moved)
    assert tenant.sql(DEPOTS_QUERY) == [(one, "Graz"), (other, "Linz")]


def test_partition_may_be_longer_than_an_entry_of_an_index(tenant):
    one, other = long_texts()
    by_depot = CONTRACT | PARTITIONED | {"partition_by": ["depot"]}
    tenant.onboard(placed(("1", one), ("2", other)), by_depot)

    tenant.send(placed(("3", other)))

    assert tenant.sql(DEPOTS_QUERY) == [("1", one), ("3", other)]


def test_keys_are_one_if_they_differ_only_in_trailing_spaces(tenant):
    others = [(" a", "Enns"), ("A", "Enns"), ("a\t", "Enns"), ("á", "Enns")]
    tenant.onboard(placed(("a", "Graz")), CONTRACT | {"history": True})

    moved = tenant.send(placed(("a  ", "Linz"), *others))

    assert sorted(tenant.sql(DEPOTS_QUERY)) == sorted([("a  ", "Linz"), *others])
    current = [(*row, True) for row in [("a  ", "Linz"), *others]]
    assert states(tenant) == sorted([("a", "Graz", False), *current])
    tenant.fleet("verify")
    tenant.retract(moved)
    assert states(tenant) == [("a", "Graz", True)]


def test_partitions_are_one_if_they_differ_only_in_trailing_spaces(tenant):
    rule = {"load_strategy": "replace", "partition_by": ["depot"], "history": True}
    contract = CONTRACT | rule | {"primary_key": ["asset", "depot"]}
    tenant.onboard(placed(("1", "Graz"), ("2", "Linz")), contract)

    tenant.send(placed(("3", "Graz  ")))

    assert tenant.sql(DEPOTS_QUERY) == [("2", "Linz"), ("3", "Graz  ")]
    assert states(tenant) == [("1", "Graz", False), ("2", "Linz", True), ("3", "Graz  ", True)]


# For each type, the values that an index might have in the place of a null.
LIKE_NULL = {
    "string": ['" "', "0"],
    "integer": ["0", "-1"],
    "boolean": ["false", "true"],
    "date": ["0001-01-01", "1970-01-01", "2000-01-01"],
}


@pytest.mark.parametrize("kind", LIKE_NULL)
def test_null_is_a_partition_of_its_own(tenant, kind):
    def file(*rows):
        return csv(*rows, header="Asset,Depot,Serviced")

    columns = [ASSET, DEPOT, SERVICED | {"type": kind}]
    contract = with_columns(*columns, partition_by=["depot", "serviced"], **PARTITIONED)
    valued = [f"valued,Graz,{value}" for value in LIKE_NULL[kind]]
    tenant.onboard(file("old,Graz,", "other,Linz,", *valued), contract)
    kept = [("other", "Linz")] + [("valued", "Graz")] * len(valued)

    resent = tenant.send(file("new,Graz,"))

    assert tenant.sql(DEPOTS_QUERY) == [("new", "Graz"), *kept]
    tenant.retract(resent)
    assert tenant.sql(DEPOTS_QUERY) == [("old", "Graz"), *kept]


@pytest.mark.parametrize(
    ("type_name", "keys"),
    [
        ("timestamp", ["2026-04-05T06:07:00Z", "2026-04-05T06:07:00.120Z"]),
        ("time", ["06:07:00", "06:07:00.000120"]),
        ("date", ["2026-04-05"]),
        ("float", ["-3.0", "0.5"]),
    ],
)
def test_key_that_becomes_text_matches_its_earlier_rows(tenant, type_name, keys):
    def contract(key_type):
        types = {"code": {"type": key_type}, "file": {"type": "string"}}
        return contract_of(types, load_strategy="merge", primary_key=["code"])

    tenant.onboard(file_of(["code", "file"], [[key, "old"] for key in keys]), contract(type_name))
    tenant.send(file_of(["code", "file"], [[key, "new"] for key in keys]), version="2.0.0")
    tenant.approve(contract("string"), "--breaking", version="2.0.0")

    rows = tenant.sql("SELECT code, file FROM curated.trips")
    assert sorted(rows) == sorted((key, "new") for key in keys)
