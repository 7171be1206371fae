"""A report's header is placed through the API, and its money is read through the review form."""

import os

import pytest
from playwright.sync_api import expect

from tests.console.browser import column, press
from tests.console.operator import decide, loaded_rows, question, region, rules_of, settle, unfold
from tests.console.server import VERSION
from tests.driver import binary
from tests.reports import COSTS_QUERY, report
from tests.vehicles import csv
from tests.workbooks import xlsx

pytestmark = pytest.mark.embedded

STACKED = csv(",Cost,", "Asset,Parts,Labour", "V1,10,20", "V2,30,40", header="Region,North,East")
STACKED_NAMES = ["Asset", "Cost Parts", "Cost Labour"]


def contract_of(tenant):
    return tenant.schema("show")["contract"]


def names_of(tenant):
    return [one["source_name"] for one in contract_of(tenant)["columns"]]


def test_api_places_the_header(tenant, api):
    faults = [{"header_row": 0}, {"header_rows": 4}, {"header_row": "two"}]
    for fields in faults:
        assert api.start(STACKED, **fields).status_code == 400, fields

    api.upload(STACKED, header_row=2, header_rows=2)

    assert names_of(tenant) == STACKED_NAMES


def test_command_places_the_header_through_the_api(tenant, server, tmp_path):
    (file := tmp_path / "export.csv").write_text(STACKED)
    key = tenant.ask("tenant", "key", "create")["key"]
    flags = ("--dataset", "vehicles", "--header-row", "2", "--header-rows", "2", "--wait")

    done = binary.run(
        *("upload", file, "--url", server.url, *flags),
        check=False,
        env=os.environ | {"FLEET_KEY": key},
    )

    assert done.returncode == 3, done.stderr
    assert names_of(tenant) == STACKED_NAMES


def test_form_that_was_not_edited_keeps_how_a_report_is_read(tenant, server, api, visit):
    api.upload(report())
    draft = contract_of(tenant)
    draft["columns"][1]["fill_down"] = True
    draft["columns"][2]["round"] = "half_even"
    draft["source"]["skip_rows"] = [{"column": "Asset", "pattern": "Subtotal"}]
    tenant.fleet(*tenant.schema_arguments("edit", contract=draft))
    assert {"currency", "negative", "percent"} <= {*draft["columns"][2], *draft["columns"][3]}

    decide(visit(server.links["approver"], f"/tenants/{tenant.id}{VERSION}"))

    approved = contract_of(tenant)
    assert (approved["source"], approved["columns"]) == (draft["source"], draft["columns"])


def test_form_sets_how_money_is_read(tenant, server, api, visit):
    api.upload(csv("V1,Graz,€7.50,12.5%", "V2,,2.25-,5%", header="Asset,Depot,Cost,Discount"))
    columns = [
        {"source_name": name, "target_name": name.lower(), "type": "string"}
        for name in names_of(tenant)
    ]
    as_text = contract_of(tenant) | {"columns": columns}
    tenant.fleet(*tenant.schema_arguments("edit", contract=as_text))
    page = visit(server.links["approver"], f"/tenants/{tenant.id}{VERSION}")

    rules_of(page, "Depot").get_by_label("Fill down").check()
    column(page, "Cost").get_by_role("combobox").select_option("integer")
    cost = rules_of(page, "Cost")
    cost.get_by_label("Currency").fill("€")
    cost.get_by_label("Negatives").select_option("trailing_minus")
    cost.get_by_label("Rounding").select_option("half_up")
    column(page, "Discount").get_by_role("combobox").select_option("float")
    rules_of(page, "Discount").get_by_label("Percent").check()
    decide(page)

    rows = tenant.sql("SELECT depot, cost, discount FROM curated.vehicles ORDER BY asset")
    assert rows == [("Graz", 8, 0.125), ("Graz", -2, 0.05)]


def test_choice_between_ledger_signs_sets_the_option(tenant, server, api, visit):
    api.upload(csv("V1,10.00 DR", "V2,2.50 CR", "V3,4.00 DR", header="Asset,Cost"))
    page = visit(server.links["approver"], f"/tenants/{tenant.id}{VERSION}")

    question(page, "Cost").get_by_role("button", name="credit").click()
    press(page, "Try")

    expect(page.locator("#trial")).to_contain_text("rows pass")
    assert "3 of 3 rows pass" in page.locator("#trial").inner_text()
    decide(page)
    assert tenant.sql(COSTS_QUERY) == [(3, 11.5)]


def test_sheet_and_header_row_are_picked_on_the_sheet(tenant, api, approver):
    log = [["Asset", "Note"], *([f"V{n}", "washed"] for n in range(9))]
    costs = [["Fleet", "North"], ["Asset", "Depot"], ["V1", "Graz"], ["V2", "Oslo"]]
    api.upload(xlsx({"Log": log, "Places": costs}), file_name="export.xlsx")
    page = approver(VERSION)
    column(page, "Asset").get_by_label("Name").fill("vehicle")

    press(page, "Places")
    expect(region(page, "The top of Places")).to_contain_text("Graz")
    press(page, "Header in row 2")

    expect(loaded_rows(page)).to_have_text(["3V1Graz", "4V2Oslo"])
    column(page, "Depot").get_by_label("Key").check()
    column(page, "Depot").get_by_label("Sensitive").check()
    press(page, "No header")
    expect(loaded_rows(page)).to_have_count(4)
    expect(page.locator("#notices")).to_contain_text("the table has no key")
    expect(page.locator("#notices")).to_contain_text("marked sensitive (Depot)")
    press(page, "Header in row 2")
    decide(page)
    contract = contract_of(tenant)
    assert (contract["primary_key"], contract["columns"][1]["sensitive"]) == (["depot"], True)
    assert tenant.sql("SELECT vehicle, depot FROM curated.vehicles") == [
        ("V1", "Graz"),
        ("V2", "Oslo"),
    ]


def test_sheet_that_the_sender_named_is_not_overruled(tenant, api, approver):
    book = xlsx({"Log": [["Asset", "Cost"], ["V1", 1]], "Places": [["Depot", "Cost"], ["Graz", 2]]})
    api.upload(book, file_name="export.xlsx", sheet_name="Log")
    page = approver(VERSION)

    press(page, "Places")

    expect(page.get_by_role("alert")).to_contain_text("The sender has stated how the file is read")
    expect(column(page, "Asset")).to_be_visible()


def test_months_are_turned_into_rows_and_subtotals_skipped(tenant, api, approver):
    api.upload(csv("V1,1,2", "Both,7,7", "V2,3,4", header="Asset,Jan,Feb"))
    page = approver(VERSION)
    column(page, "Asset").get_by_label("Name").fill("vehicle")
    unfold(page, "Layout")

    press(page, "Skip some rows")
    column(page, "Rows to skip").get_by_label("Pattern").fill("Both")
    press(page, "Turn columns into rows")
    page.get_by_label("Pattern of the columns' names").fill("Jan|Feb")
    page.get_by_label("Their names go to").fill("Month")
    settle(page)
    press(page, "Find the columns again")

    expect(loaded_rows(page)).to_have_count(4)
    decide(page)
    rows = tenant.sql("SELECT vehicle, month, value FROM curated.vehicles ORDER BY 3")
    assert rows == [("V1", "Jan", 1), ("V1", "Feb", 2), ("V2", "Jan", 3), ("V2", "Feb", 4)]
