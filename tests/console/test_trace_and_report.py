"""An operator traces a row, and compares the datasets."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import follow, press
from tests.console.operator import arrive, region
from tests.console.portal import Portal
from tests.vehicles import ASSET, COST, DEPOT, SERVICED, csv, with_columns

pytestmark = pytest.mark.embedded

DATASET = "/datasets/vehicles"


def test_key_leads_to_each_files_row_with_the_senders_edits(server, tenant, visit, approver):
    tenant.land(tenant.package(csv("01,Graz,,7.5")))
    arrive(tenant, csv("02,Linz,,"))
    tenant.approve(with_columns(ASSET, DEPOT, SERVICED, COST, description="Where each is kept."))
    customer = Portal(visit(server.link(tenant)))
    customer.look_at(csv("03,Wels,,", "01,Graz,,free"), "March.csv")
    customer.page.get_by_label("Cost, row 3", exact=True).fill("9")
    customer.press("Check the file with these changes")
    customer.is_told("every row passes")
    customer.confirm()
    page = approver(DATASET)
    expect(page.locator("header.title")).to_contain_text("Where each is kept.")

    follow(page, "Trace a row back to its files")
    page.get_by_label("asset").fill("01")
    press(page, "Trace the key")

    steps = page.locator(".step")
    expect(steps.locator(".badge")).to_have_text(["Replaced by another row", "Current"])
    expect(steps.last.locator(".facts")).to_contain_text("March.csv")
    expect(steps.last.locator(".facts")).to_contain_text("row 3")
    expect(steps.last.locator("tbody tr").last.locator("td")).to_have_text(
        ["Cost", "freeedited to 9", "cost", "9.00"]
    )
    page.get_by_label("_row").fill("first")
    press(page, "Trace the row")
    expect(page.locator(".fault")).to_have_count(2)


def test_viewer_sees_no_sensitive_value_and_cannot_guess_at_a_sensitive_key(tenant, server):
    town = {"target_name": "town", "type": "string", "expression": "upper(depot)"}
    open_contract = with_columns(ASSET, DEPOT, SERVICED | {"ignore": True}, COST, derived=[town])
    upload = arrive(tenant, csv("01,hush,hush-too,7.5"))
    tenant.approve(open_contract)
    arrive(tenant, csv("02,Linz,,"))

    def hide(*columns):
        tenant.fleet(
            *tenant.schema_arguments("amend", contract=open_contract | {"columns": columns})
        )

    def page(role, query):
        return server.operator(role).get(f"/tenants/{tenant.id}{DATASET}/trace?{query}")

    hide(ASSET, DEPOT | {"sensitive": True}, SERVICED | {"ignore": True}, COST)
    assert page("approver", "key.asset=01").text.lower().count("hush") == 4
    shown = page("viewer", "key.asset=01").text
    assert "7.50" in shown
    assert "hush" not in shown.lower()

    hide(ASSET | {"sensitive": True}, DEPOT, SERVICED | {"ignore": True}, COST)
    for guess in ("01", "99"):
        assert "only an approver may look it up" in page("viewer", f"key.asset={guess}").text
    assert "7.50" in page("viewer", f"batch={tenant.status(upload)['batch_id']}&row=1").text


def test_report_charts_the_worst_dataset_first(tenant, first, new_tenant, server, visit):
    other = new_tenant()
    arrive(other, csv("01,Graz,,"))
    arrive(tenant, csv("04,,,"))
    page = visit(server.links["viewer"])

    follow(page, "Report")
    expect(page.get_by_text("Nothing to report")).to_be_visible()
    page.get_by_label("Since").fill("2026-03-01")
    press(page, "Show")

    expect(page.locator(".shares a")).to_have_text(
        [f"{tenant.id} / vehicles", f"{other.id} / vehicles"]
    )
    expect(page.get_by_role("img", name="1 refused, 1 accepted")).to_be_visible()
    worst = region(page, "Datasets").locator("tbody tr").first
    expect(worst).to_contain_text("RowValidationFailed: 1")
    expect(worst).to_contain_text("1 of 4Depot: 1")
