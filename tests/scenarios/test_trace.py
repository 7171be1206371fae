"""A row of a table leads back to the rows of the files that it came from."""

import json

import pytest

from tests import every_type, workbooks
from tests.reports import report
from tests.scenarios.feeds import OPERATION
from tests.vehicles import (
    APPENDING,
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    SERVICED,
    csv,
    placed,
    with_columns,
)


def trace(tenant, *which, entity="vehicles"):
    return tenant.ask("trace", "--entity", entity, *which)


def outline(steps):
    return [(step["upload_id"], step["row"], step["standing"]) for step in steps]


def test_key_lists_each_upload_that_gave_it_a_row_in_order(tenant, first):
    wrong = tenant.send(csv("09,Linz,,", '07,"two\nlines",,', "02,Wrong,,1"))
    corrected = tenant.send(csv("", "02, Graz ,2026-03-01,7.5"), corrects=wrong)
    mistake = tenant.send(placed(("02", "Oops")))
    tenant.retract(mistake)
    tenant.send(placed(("01", "Other")))

    steps = trace(tenant, "--key", "02")

    assert outline(steps) == [
        (first.id, 3, "replaced"),
        (wrong.id, 5, "superseded"),
        (corrected.id, 3, "current"),
        (mistake.id, 2, "retracted"),
    ]
    assert [step["current"] for step in steps] == [False, False, True, False]
    current = steps[2]
    assert current["sent"] == {
        "Asset": "02",
        "Depot": " Graz ",
        "Serviced": "2026-03-01",
        "Cost": "7.5",
    }
    [loaded] = tenant.ask("sql", "SELECT * FROM curated.vehicles WHERE asset = '02'")
    assert current["loaded"] | {name: current[name] for name in ("_batch_id", "_row")} == {
        name: value for name, value in loaded.items() if name != "_order"
    }
    assert (current["file_name"], current["revision"]) == ("export.csv", 1)
    assert trace(tenant, "--key", "02", "--last", "1") == steps[-1:]
    missing = tenant.fleet("trace", "--entity", "vehicles", "--key", "o'2", "--json", check=False)
    assert (missing.returncode, json.loads(missing.stdout)) == (1, [])


def test_key_of_every_type_is_given_as_the_table_spells_it(tenant):
    key = [name for name in every_type.TYPES if name not in ("litres", "extras")]
    rows = every_type.CELLS[:2]
    contract = every_type.CONTRACT | {"load_strategy": "merge", "primary_key": key}
    tenant.onboard(every_type.file_of(every_type.TYPES, rows), contract)

    for number, row in enumerate(rows, 2):
        values = dict(zip(every_type.TYPES, row, strict=True))
        [step] = trace(tenant, *(f"--key={values[name]}" for name in key), entity="trips")
        assert (step["row"], step["current"], step["sent"]) == (number, True, values)


@pytest.mark.embedded
@pytest.mark.parametrize(
    ("kept", "row", "depot"), [("keep_first", 4, "graz"), ("keep_last", 7, "Graz")]
)
def test_row_is_found_past_bad_filtered_and_repeated_rows(tenant, kept, row, depot):
    rules = {"duplicates": kept, "max_rejected_rows": 1, "where": "depot <> 'VOID'"}
    contract = with_columns(ASSET, DEPOT | {"case": "upper"}, SERVICED, COST, **rules)
    rows = [
        ("01", ""),
        ("02", "void"),
        ("03", "graz"),
        ("04", "Linz"),
        ("04", "Linz"),
        ("03", "Graz"),
        ("05", "Wels"),
    ]
    tenant.onboard(placed(*rows), contract)

    [repeated], [last] = trace(tenant, "--key", "03"), trace(tenant, "--key", "05")

    assert (repeated["row"], repeated["sent"]["Depot"]) == (row, depot)
    assert (last["row"], last["_row"], last["loaded"]["depot"]) == (8, 3, "WELS")


@pytest.mark.embedded
def test_row_deep_in_a_file_of_many_parts_is_found(tenant):
    rows = [(f"A{number}", "" if number % 1000 == 7 else "Graz" * 10) for number in range(30_000)]
    tenant.onboard(placed(("01", "Graz")), CONTRACT | {"max_rejected_rows": 30})
    tenant.send(placed(*rows))
    tenant.send(placed(*(row for row in rows if row[1])))

    assert [step["row"] for step in trace(tenant, "--key", "A25000")] == [25_002, 24_977]


@pytest.mark.embedded
def test_row_without_a_key_is_found_by_its_batch_and_row_in_a_report(tenant):
    tenant.upload(report(), name="charges.csv")
    tenant.approve()
    [found] = tenant.ask("sql", "SELECT _batch_id, _row FROM curated.vehicles WHERE cost < 0")

    [step] = trace(tenant, "--batch", found["_batch_id"], "--row", str(found["_row"]))

    assert (step["file_name"], step["row"], step["current"]) == ("charges.csv", 6, True)
    assert (step["sent"]["Cost"], step["loaded"]["cost"]) == ("($75.25)", "-75.2500")
    assert "vehicles has no key" in tenant.refusal("trace", "--entity", "vehicles", "--key", "V2")


@pytest.mark.embedded
def test_place_is_the_senders_own_in_each_format(tenant):
    contract = with_columns(ASSET, DEPOT)
    sheet = workbooks.xlsx({"Data": [["Asset", "Depot"], ["01", "Graz"], ["02", "Linz"]]})
    records = json.dumps([{"Asset": "01", "Depot": "Graz"}, {"Asset": "02", "Depot": "Wels"}])
    tenant.onboard(sheet, contract, extension="xlsx")
    tenant.onboard(records, contract, extension="json", version="2.0.0")

    places = [(step["sheet"], step["row"], step["record"]) for step in trace(tenant, "--key", "02")]

    assert places == [("Data", 3, None), (None, 1, 2)]
    shown = tenant.fleet("trace", "--entity", "curated.vehicles", "--key", "02").stdout
    assert 'export.xlsx, sheet "Data", row 3' in shown
    assert "(current): export.json, record 2 (line 1)" in shown


@pytest.mark.embedded
@pytest.mark.postgres
def test_reprocessing_and_deletes_are_steps_of_their_own(tenant):
    feed = with_columns(ASSET, DEPOT, OPERATION, delete_when="op = 'D'")
    tenant.onboard(csv("1,graz,U", header="Asset,Depot,Op"), feed)
    shouting = feed | {"columns": [ASSET, DEPOT | {"case": "upper"}, OPERATION]}
    tenant.operate(*tenant.schema_arguments("amend", contract=shouting), "--reprocess")
    tenant.send(csv("1,,D", header="Asset,Depot,Op"))

    steps = trace(tenant, "--key", "1")

    assert [
        (it["revision"], it["loaded"]["depot"], it["deletes"], it["standing"]) for it in steps
    ] == [
        (1, "graz", False, "superseded"),
        (2, "GRAZ", False, "replaced"),
        (2, None, True, "current"),
    ]


@pytest.mark.embedded
def test_mistaken_request_says_what_to_give(tenant):
    dated = APPENDING | {"primary_key": ["asset", "serviced"]}
    tenant.onboard(csv("01,Graz,2026-01-20,"), dated)
    tenant.send(csv("01,Linz,2026-01-20,"))
    ask = ("trace", "--entity", "vehicles", "--key", "01")

    assert "The key of vehicles is (asset, serviced)" in tenant.refusal(*ask)
    assert 'serviced: "20.01." is not a date' in tenant.refusal(*ask, "--key", "20.01.")
    assert "Nothing of the entity" in tenant.refusal("trace", "--entity", "lorries", "--key", "01")
    assert [step["current"] for step in tenant.ask(*ask, "--key", "2026-01-20")] == [True, True]
