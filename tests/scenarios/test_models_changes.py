"""The company changes a model that customers' rows are already in."""

import pytest

from tests.driver.model import Model
from tests.scenarios.parcels import (
    CONTRACT,
    FEE,
    FILE,
    MODEL,
    PARCEL,
    QUERY,
    ROWS,
    TOWN,
    csv,
    giving,
    with_columns,
)

SIGNED = {"name": "signed", "type": "boolean"}
KILOS = {"name": "kilos", "type": "integer"}
DUE = {"name": "due", "type": "date"}
SCANNED = {"name": "scanned", "type": "timestamp"}
TYPED = [PARCEL, TOWN, FEE, SIGNED, KILOS, DUE, SCANNED]
WIDENED = [
    PARCEL,
    TOWN,
    FEE | {"precision": 12, "scale": 3},
    SIGNED,
    KILOS | {"type": "decimal", "precision": 22, "scale": 1},
    DUE | {"type": "timestamp"},
    SCANNED,
]
TYPED_HEADER = "Waybill,Deliver to,Porto,signed,kilos,due,scanned"
TYPED_FILE = csv(
    "P1,Bergen,100.00,true,10,2026-03-02,2026-03-01T09:30:00Z",
    "P2,Molde,9.50,false,9,2026-02-27,2026-03-01T10:00:00.250001Z",
    header=TYPED_HEADER,
)
VALUES = "SELECT fee, signed, kilos, due, scanned FROM {} ORDER BY parcel"


def answers(ask, clauses):
    """The parcels that each clause gives, in its order."""
    return {
        clause: " ".join(parcel for (parcel,) in ask(f"SELECT parcel FROM {{}} {clause}"))
        for clause in clauses
    }


def onboard_both(backend, tenant, lacking):
    """Loads a dataset that lacks every optional column, and `full`, which has them all."""
    model = Model(backend, tenant.scratch, with_columns(*TYPED))
    bare = csv("P0,Oslo", header="Waybill,Deliver to")
    model.onboard(tenant, bare, giving(PARCEL, TOWN), dataset=lacking)
    model.onboard(tenant, TYPED_FILE, giving(*TYPED), dataset="full")
    return model


def assert_both_ways(model, tenant, values, clauses):
    for ask in (lambda query: model.within(tenant, query), model.across_tenants):
        assert (ask(VALUES), answers(ask, clauses)) == (values, clauses)


def assert_first_types(model, tenant):
    values = [
        (None, None, None, None, None),
        ("100.00", True, 10, "2026-03-02", "2026-03-01T09:30:00Z"),
        ("9.50", False, 9, "2026-02-27", "2026-03-01T10:00:00.250001Z"),
    ]
    clauses = {
        "WHERE signed": "P1",
        "WHERE signed = false": "P2",
        "WHERE fee = 9.5": "P2",
        "WHERE fee > 20": "P1",
        "WHERE fee IS NOT NULL ORDER BY fee": "P2 P1",
        "WHERE kilos > 0 ORDER BY kilos": "P2 P1",
        "WHERE due < '2026-03-01'": "P2",
        "WHERE scanned > '2026-03-01' ORDER BY scanned DESC": "P2 P1",
        "WHERE _dataset <> 'full'": "P0",
    }
    assert_both_ways(model, tenant, values, clauses)


def widen(model, tenant):
    """Widens the model, and loads a third dataset in the wider types."""
    assert not model.apply(with_columns(*WIDENED))["breaking"]
    later = csv("P3,Bodø,20.125,true,9.5,2026-02-27T08:00:00Z,", header=TYPED_HEADER)
    model.onboard(tenant, later, giving(*WIDENED), dataset="later")


def assert_wider_types(model, tenant):
    values = [
        (None, None, None, None, None),
        ("100.000", True, "10.0", "2026-03-02T00:00:00Z", "2026-03-01T09:30:00Z"),
        ("9.500", False, "9.0", "2026-02-27T00:00:00Z", "2026-03-01T10:00:00.250001Z"),
        ("20.125", True, "9.5", "2026-02-27T08:00:00Z", None),
    ]
    clauses = {
        "WHERE signed ORDER BY fee": "P3 P1",
        "WHERE fee = 9.5": "P2",
        "WHERE fee > 10 ORDER BY fee": "P3 P1",
        "WHERE kilos = 10": "P1",
        "WHERE kilos > 0 ORDER BY kilos": "P2 P3 P1",
        "WHERE due > '2026-01-01' ORDER BY due": "P2 P3 P1",
    }
    assert_both_ways(model, tenant, values, clauses)


def test_values_keep_their_types_in_a_view_of_unlike_datasets(backend, tenant):
    model = onboard_both(backend, tenant, "bare")
    assert_first_types(model, tenant)

    widen(model, tenant)

    assert_wider_types(model, tenant)


@pytest.mark.embedded
@pytest.mark.postgres
def test_types_do_not_depend_on_which_dataset_is_first_in_the_view(backend, tenant):
    """SQLite may type a union's column by one part of it, and this dataset's name sorts last."""
    model = onboard_both(backend, tenant, "sparse")
    assert_first_types(model, tenant)

    widen(model, tenant)

    assert_wider_types(model, tenant)


def test_optional_column_shows_in_the_view_with_no_upload(backend, tenant):
    model = Model(backend, tenant.scratch, MODEL)
    upload = model.onboard(tenant, FILE, CONTRACT)
    raw = tenant.keys("raw")

    report = model.apply(with_columns(PARCEL, TOWN, FEE, SIGNED))

    assert (report["revision"], report["breaking"], report["affected"]) == (2, False, [])
    query = "SELECT parcel, signed FROM {} ORDER BY 1"
    rows = [("P1", None), ("P2", None)]
    assert model.within(tenant, query) == model.across_tenants(query) == rows
    assert (tenant.verdicts(), tenant.keys("raw")) == ({upload.id: "Loaded"}, raw)


def test_table_that_a_breaking_change_leaves_out_returns_when_it_is_amended(backend, tenant):
    model = Model(backend, tenant.scratch, MODEL)
    model.onboard(tenant, FILE, CONTRACT, dataset="priced")
    unpriced = giving(PARCEL, TOWN, entity="unpriced")
    file = csv("P9,Oslo", header="Waybill,Deliver to")
    model.onboard(tenant, file, unpriced, dataset="unpriced")
    stricter = with_columns(PARCEL, TOWN, FEE | {"required": True})

    refused = model.fleet("apply", model.file(stricter), check=False)

    assert (refused.returncode, "--breaking" in refused.stderr) == (2, True)
    assert f"{tenant.id} priced keeps its present rules" in refused.stdout
    assert f"{tenant.id} unpriced leaves the views" in refused.stdout
    assert model.ask("show", model.name)["revision"] == 1

    model.apply(stricter, "--breaking")

    assert model.within(tenant, QUERY) == model.across_tenants(QUERY) == ROWS
    [item] = tenant.ask("status", "--attention")
    assert (item["kind"], item["dataset"]) == ("unserved", "unpriced")
    assert "without fee" in item["detail"]
    tenant.fleet("verify")

    flat = {"target_name": "fee", "type": "decimal", "precision": 7, "scale": 2, "expression": "5"}
    amendment = tenant.schema_arguments("amend", contract=unpriced | {"derived": [flat]})
    tenant.operate(*amendment, "--reprocess")

    rows = [*ROWS, ("P9", "Oslo", "5.00")]
    assert model.within(tenant, QUERY) == model.across_tenants(QUERY) == rows
    assert tenant.ask("status", "--attention") == []
