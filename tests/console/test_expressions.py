"""What the pages show of expressions and orphans, and what they keep from a viewer."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.console.operator import arrive, decide, loaded_rows, question, region, save, unfold
from tests.console.server import VERSION
from tests.console.test_secrecy import assert_kept_from_viewer
from tests.driver.model import Model
from tests.polling import eventually
from tests.scenarios.parcels import (
    DERIVED,
    FILE,
    FIRST_STOP,
    MODEL,
    PARCEL,
    RUN_SHEET,
    RUN_SHEET_CONTRACT,
    TOWN,
    run_sheet,
    with_columns,
)
from tests.vehicles import ASSET, COST, DEPOT, SERVICED, csv
from tests.vehicles import with_columns as contract_of

pytestmark = pytest.mark.embedded


@pytest.mark.parametrize("key", [["parcel"], ["parcel", "run"], ["run", "parcel"]], ids="+".join)
def test_review_shows_the_expressions_and_its_form_keeps_them(tenant, approver, key):
    arrive(tenant, RUN_SHEET)
    contract = RUN_SHEET_CONTRACT | {"primary_key": key}
    tenant.fleet(*tenant.schema_arguments("edit", contract=contract))
    before = tenant.schema("show")["contract"]
    page = approver(VERSION)

    shown = page.locator("#expressions textarea")
    derived = [one["expression"] for one in DERIVED]
    conditions = [contract["where"], "", FIRST_STOP["expression"], "sum(fee) < 5000"]
    assert [area.input_value() for area in shown.all()] == [*derived, *conditions]
    page.get_by_label("Fewest rows").fill("2")
    save(page)
    decide(page)

    after = json.loads(tenant.read("fleet/schemas", "/schema.json"))
    kept = ("columns", "derived", "where", "checks", "file_checks", "primary_key")
    assert [after[name] for name in kept] == [before[name] for name in kept]
    assert after["min_rows"] == 2


def test_form_maps_a_column_onto_the_model(backend, tenant, approver):
    model = Model(backend, tenant.scratch, MODEL)
    model.bind(tenant)
    upload = arrive(tenant, FILE.replace("Deliver to", "Xq7"))
    page = approver(VERSION)

    mapping = region(page, "Mapping").locator("tbody tr")
    expect(mapping.nth(0)).to_contain_text("alias")
    expect(mapping.nth(1)).to_contain_text("Missing")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    page.get_by_label("Column that gives town").select_option("Xq7")
    expect(mapping.nth(1)).not_to_contain_text("Missing")
    decide(page)

    eventually(lambda: tenant.verdict(upload) == "Loaded")
    assert model.within(tenant, "SELECT min(town) FROM {}") == [("Bergen",)]


def test_models_columns_are_derived_on_the_page(backend, tenant, approver):
    model = Model(backend, tenant.scratch, MODEL)
    model.bind(tenant)
    arrive(tenant, csv("P1,4020 Linz,4.50", "P2,8010 Graz,9.00", header="Waybill,Xq7,Porto"))
    page = approver(VERSION)

    region(page, "Mapping").get_by_role("button", name="Derive it").click()
    town = column(page, "Derived column “town”")
    town.locator("textarea").fill("split_part(xq7, ' ', 2)")
    page.keyboard.press("Tab")
    expect(town.locator(".result code")).to_have_text(["Linz", "Graz"])
    decide(page)

    assert model.within(tenant, "SELECT town FROM {} ORDER BY 1") == [("Graz",), ("Linz",)]


def test_model_that_is_chosen_on_the_page_is_mapped_onto(backend, tenant, approver):
    model = Model(backend, tenant.scratch, MODEL)
    arrive(tenant, FILE)
    page = approver(VERSION)

    page.locator("#table").get_by_label("Model").select_option(model.name)

    expect(region(page, "Mapping")).to_contain_text('the alias "Waybill"')
    decide(page)
    assert model.within(tenant, "SELECT min(town) FROM {}") == [("Bergen",)]


def test_suggested_match_is_a_question(backend, tenant, approver):
    model = Model(backend, tenant.scratch, MODEL)
    model.bind(tenant)
    arrive(tenant, csv("P1,Bergen,,paid", header="Waybill,Deliver to,Kind,Porto"))
    page = approver(VERSION)

    question(page, "Porto").get_by_role("button", name="Yes").click()
    expect(loaded_rows(page)).to_contain_text(["Bad"])
    column(page, "Porto").locator("summary").click()
    column(page, "Porto").get_by_label("Replacements").fill("paid = 0")
    expect(page.get_by_role("heading", name="No question is open")).to_be_visible()
    decide(page)

    assert model.within(tenant, "SELECT fee FROM {}") == [("0.00",)]


def test_expressions_are_written_and_show_their_results(tenant, approver):
    arrive(tenant, csv("V1,Graz,,10", "V2,Test,,20", "V3,Oslo,,900"))
    page = approver(VERSION)
    unfold(page, "Expressions and checks")

    press(page, "Add a derived column")
    derived = page.locator("[id='rule/derived/0']")
    expression = derived.locator("textarea")
    expression.fill("cots * 2")
    derived.get_by_label("Name", exact=True).fill("twice")
    derived.get_by_label("Type").select_option("integer")
    expect(expression).to_have_accessible_description(re.compile("cots"))
    expression.fill("cost * 2")
    page.get_by_label("Keep only rows where").fill("depot <> 'Test'")
    press(page, "Add a check of each row")
    check = page.locator("[id='rule/checks/0']")
    check.get_by_label("Expression").fill("cost < 100")
    check.get_by_label("If it fails").select_option("warning")
    press(page, "Add a check of the file")
    page.locator("[id='rule/file_checks/0']").get_by_role("button", name="Remove").click()

    expect(check).to_contain_text("Fails in row 4.")
    expect(page.locator("#conditions")).to_contain_text("Leaves out row 3.")
    expect(loaded_rows(page)).to_contain_text(["20", "Filtered out", "1800"])
    decide(page)
    assert tenant.sql("SELECT twice FROM curated.vehicles ORDER BY 1") == [(20,), (1800,)]
    assert "file_checks" not in tenant.schema("show")["contract"]


def test_upload_shows_the_cells_that_a_failed_check_read(tenant, approver):
    arrive(tenant, RUN_SHEET)
    tenant.approve(RUN_SHEET_CONTRACT)
    refused = arrive(tenant, run_sheet("R9,1,4020 Linz,399,done"))
    eventually(lambda: tenant.verdict(refused) == "RowValidationFailed")

    page = approver(f"/uploads/{refused.id}")

    cells = page.get_by_role("row").filter(has=page.locator("code.wrong")).get_by_role("cell")
    expect(cells).to_contain_text(["2", "Stop | Cents", "1 | 399", "A first stop costs"])


def test_inbox_leads_to_the_upload_that_has_orphans(backend, tenant, server, visit):
    towns = Model(backend, tenant.scratch, {"primary_key": ["town"], "columns": [TOWN]})
    model = Model(backend, tenant.scratch, with_columns(PARCEL, TOWN | {"references": towns.name}))
    model.bind(tenant)
    upload = arrive(tenant, FILE)
    tenant.approve()
    eventually(lambda: tenant.verdict(upload) == "Loaded")
    page = visit(server.links["viewer"])

    follow(page, upload.id)

    said = f"2 rows have a value in town that is not yet a key in serving.{towns.name}."
    expect(page.locator("p.alert")).to_have_text(said)


def derived(name, kind, expression, **rules):
    return {"target_name": name, "type": kind, "expression": expression} | rules


def test_no_error_of_an_expression_gives_a_viewer_a_sensitive_value(server, tenant, api):
    contract = contract_of(
        ASSET,
        DEPOT | {"sensitive": True},
        SERVICED,
        COST,
        derived=[
            derived("code", "string", "trim(depot)", max_length=12, unique=True),
            derived("number", "integer", "CASE asset WHEN 'cast' THEN code::INTEGER END"),
            derived("day", "date", "CASE asset WHEN 'day' THEN parse_date(code, 'yyyyMMdd') END"),
        ],
        where="asset <> 'where' OR depot::INTEGER > 0",
        checks=[
            {"name": "known", "expression": "asset <> 'check' OR code = ''"},
            {"name": "odd", "expression": "asset <> 'warn' OR code = ''", "severity": "warning"},
        ],
        file_checks=[
            {"name": "last", "expression": "max(code) < 'hush9'"},
            {"name": "first", "expression": "min(code) < 'a'", "severity": "warning"},
        ],
    )
    api.upload(csv("01,hush1,,"))
    tenant.approve(contract)

    assert api.upload(csv("warn,hush2,,"))["customer_status"] == "Loaded"
    for rows in (
        ["cast,hush3,,", "day,hush4,,", "where,hush5,,", "check,hush6,,"],
        ["03,hush-far-too-long,,", "04,hush4,,", "05,hush4,,"],
        ["03,hush99,,"],
    ):
        assert api.upload(csv(*rows))["customer_status"] == "Rejected"

    assert "the check known fails" in assert_kept_from_viewer(server)


def test_earlier_errors_of_an_expression_are_hidden_once_its_column_is_sensitive(
    server, tenant, api
):
    def contract(**hints):
        return contract_of(
            ASSET,
            DEPOT | hints,
            SERVICED,
            COST,
            derived=[
                derived("code", "string", "depot", max_length=8),
                derived("number", "integer", "CASE asset WHEN 'cast' THEN code::INTEGER END"),
            ],
            checks=[
                {"name": "known", "expression": "asset <> 'check' OR code = ''"},
                {
                    "name": "odd",
                    "expression": "asset <> 'warn' OR code = ''",
                    "severity": "warning",
                },
            ],
            file_checks=[{"name": "last", "expression": "length(max(code)) <> 6"}],
        )

    api.upload(csv("01,hush1,,"))
    tenant.approve(contract())
    for row in ("warn,hush2", "check,hush3", "cast,hush4", "04,hush-too-long", "05,hush99"):
        api.upload(csv(f"{row},,"))

    tenant.fleet(*tenant.schema_arguments("amend", contract=contract(sensitive=True)))

    assert_kept_from_viewer(server)


def test_failed_check_does_not_show_a_viewer_the_value_in_its_expression(server, tenant, api):
    # The first column that the check reads is not the sensitive one.
    check = {"name": "known", "expression": "asset <> '02' OR depot = 'hush-known'"}
    api.upload(csv("01,hush1,,"))
    tenant.approve(contract_of(ASSET, DEPOT | {"sensitive": True}, SERVICED, COST, checks=[check]))

    assert api.upload(csv("02,hush2,,"))["customer_status"] == "Rejected"

    assert_kept_from_viewer(server)
