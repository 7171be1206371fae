"""A new version's proposal keeps what was decided before, and says what it assumed."""

import pytest

from tests.vehicles import (
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    FILE,
    HEADER,
    SERVICED,
    csv,
    with_columns,
)

pytestmark = pytest.mark.embedded


def propose(tenant, data, version="2.0.0", **declaring):
    upload = tenant.send(data, version=version, declaring=declaring)
    assert tenant.verdict(upload) == "WaitingForSchemaApproval"
    return tenant.schema("show", version=version)


def column(shown, name):
    [found] = [column for column in shown["contract"]["columns"] if column["source_name"] == name]
    return found


def test_proposal_keeps_the_previous_names_rules_and_entity(tenant):
    depot = DEPOT | {"target_name": "home_base", "max_length": 20, "sensitive": True}
    rules = {"entity": "lorries", "duplicates": "keep_last", "event_time_column": "serviced"}
    tenant.onboard(FILE, with_columns(ASSET, depot, SERVICED, COST, **rules))
    before = tenant.schema("show")["contract"]

    shown = propose(tenant, csv("04,Graz,,7,2", header=f"{HEADER},Axles"))

    *kept, added = shown["contract"]["columns"]
    assert kept == before["columns"]
    assert (added["target_name"], added["type"], added["required"]) == ("axles", "integer", False)
    for name in [*rules, "load_strategy", "primary_key"]:
        assert shown["contract"][name] == before[name]


@pytest.mark.parametrize(
    ("named", "followed", "cost"),
    [("1.0.0", "1.0.0", "cost"), (None, "1.1.0", "price"), ("0.9.0", "1.1.0", "price")],
)
def test_proposal_follows_the_named_version_or_else_the_latest(
    tenant, first, named, followed, cost
):
    priced = with_columns(ASSET, DEPOT, SERVICED, COST | {"target_name": "price"})
    tenant.onboard(FILE, priced, version="1.1.0")

    shown = propose(tenant, FILE, previous_version=named)

    assert shown["previous_schema_version"] == followed
    assert column(shown, "Cost")["target_name"] == cost


# Each case is the new file, the new column, its target name, and words of the evidence.
RENAMES = {
    "like name": (
        FILE.replace("Depot", "Depot name"),
        "Depot name",
        "depot",
        ["names", "position"],
    ),
    "like values": (FILE.replace("Depot", "Garage"), "Garage", "garage", ["position", "values"]),
    "moved": (
        csv("Leeds,01,,", "Tromsø,02,,", header="Depots,Asset,Serviced,Cost"),
        "Depots",
        "depot",
        ["names"],
    ),
    "another column": (csv("01,3,,", header="Asset,Axles,Serviced,Cost"), "Axles", "axles", []),
}


@pytest.mark.parametrize(("data", "name", "target", "words"), RENAMES.values(), ids=RENAMES)
def test_rename_is_suggested_with_its_evidence(tenant, first, data, name, target, words):
    shown = propose(tenant, data)

    changes = tenant.schema("diff", version="2.0.0")["changes"]
    evidence = " ".join(line for change in changes for line in change["evidence"])
    assert column(shown, name)["target_name"] == target
    assert bool(evidence) == bool(words)
    assert [word for word in words if word not in evidence] == []


def test_proposal_without_the_key_column_says_so_and_is_breaking(tenant, first):
    shown = propose(tenant, csv("Graz,,", header="Depot,Serviced,Cost"))
    assert shown["contract"]["primary_key"] == []
    assert "key column asset" in " ".join(shown["notes"])
    assert tenant.schema("diff", version="2.0.0")["breaking"]


def test_schema_file_settles_what_the_values_leave_open(tenant):
    declared = [
        {"name": "asset", "type": "string", "required": True},
        {"name": "Serviced", "type": "date", "formats": ["MM/dd/yyyy"]},
        {"name": "Cost", "type": "decimal", "precision": 12, "scale": 3},
    ]
    shown = propose(tenant, csv("7,Graz,01/02/2026,5"), schema_file=declared)
    required = [column["required"] for column in shown["contract"]["columns"]]
    assert required == [True, False, False, False]

    tenant.approve(version="2.0.0")

    loaded = tenant.sql("SELECT asset, serviced, cost FROM curated.vehicles")
    assert loaded == [("7", "2026-01-02", "5.000")]


FAULTY_SCHEMA_FILES = {
    "not JSON": ("Asset: string", "not JSON"),
    "no columns": ('{"fields": []}', "`columns`"),
    "unknown type": ([{"name": "Cost", "type": "doubloons"}], "doubloons"),
    "absent column": ([{"name": "Driver", "type": "string"}], "Driver"),
    "contradicted type": ([{"name": "Depot", "type": "integer"}], "do not fit integer"),
}


@pytest.mark.parametrize(("given", "words"), FAULTY_SCHEMA_FILES.values(), ids=FAULTY_SCHEMA_FILES)
def test_fault_in_a_schema_file_is_only_a_warning(tenant, given, words):
    propose(tenant, FILE, schema_file=given)
    assert words in tenant.fleet(*tenant.schema_arguments("show", version="2.0.0")).stdout

    tenant.approve(version="2.0.0")

    assert list(tenant.verdicts().values()) == ["Loaded"]


def with_cost(**fields):
    return with_columns(ASSET, DEPOT, SERVICED, COST | fields)


# Each case is the draft, the class of its one change, whether that breaks, and words of its effect.
CHANGES = {
    "wider": (with_cost(precision=12), "TypeOrFormatChanged", False, "widens"),
    "text": (
        with_columns(ASSET, DEPOT, SERVICED | {"type": "string"}, COST),
        "TypeOrFormatChanged",
        True,
        "as text",
    ),
    "rule": (with_cost(min=0), "RulesChanged", False, "none"),
    "renamed": (with_cost(source_name="Price"), "ColumnRenamed", False, "cost keeps its name"),
    "removed": (with_columns(ASSET, DEPOT, SERVICED), "ColumnRemoved", False, "null in new rows"),
    "strategy": (CONTRACT | {"load_strategy": "replace"}, "LoadStrategyChanged", True, "rebuilt"),
    "key": (CONTRACT | {"primary_key": ["depot"]}, "PrimaryKeyChanged", True, "rebuilt"),
    "entity": (CONTRACT | {"entity": "lorries"}, "EntityChanged", False, "curated.lorries"),
}


@pytest.mark.parametrize(("draft", "kind", "breaks", "effect"), CHANGES.values(), ids=CHANGES)
def test_diff_classes_a_change_and_gives_its_effect(tenant, first, draft, kind, breaks, effect):
    propose(tenant, FILE)
    diff = tenant.schema_arguments("diff", version="2.0.0", contract=draft)

    [change] = tenant.ask(*diff)["changes"]

    assert (change["class"], change["breaking"]) == (kind, breaks)
    assert effect in change["effect"]
    assert ("BREAKING" in tenant.fleet(*diff).stdout) == breaks
