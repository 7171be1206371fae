"""The lists, the chart, and the pages of tenants and models."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import follow, press
from tests.console.operator import arrive, region
from tests.polling import eventually
from tests.scenarios.parcels import FEE, MODEL, PARCEL, TOWN
from tests.vehicles import APPENDING, FILE, REPLACING, numbered

pytestmark = pytest.mark.embedded


def test_chart_shows_each_files_rows_and_what_became_of_them(tenant, approver):
    loaded = arrive(tenant, numbered(100))
    tenant.approve(APPENDING)
    refused = arrive(tenant, numbered(999) + "X,,,\n")
    retracted = arrive(tenant, numbered(500, start=100))
    eventually(lambda: tenant.verdict(retracted) == "Loaded")
    tenant.retract(retracted)

    bars = approver("/datasets/vehicles").locator(".history a")

    assert [bar.get_attribute("aria-label") for bar in bars.all()] == [
        f"{loaded.id}: 100 accepted",
        f"{refused.id}: 1,000 refused",
        f"{retracted.id}: 500 retracted, corrected or withdrawn",
    ]
    drawn = bars.locator("rect").all()
    assert [int(rect.get_attribute("height")) for rect in drawn] == [15, 150, 75]
    assert len({rect.evaluate("it => getComputedStyle(it).fill") for rect in drawn}) == 3


def test_upload_is_found_by_a_part_of_any_name_by_date_and_by_state(server, tenant, api, visit):
    old = arrive(tenant, numbered(10), upload_id="Stock-77")
    tenant.approve(REPLACING)
    tenant.set_policy("--max-drop", "30%")
    held = tenant.package(numbered(1), days_later=1)
    tenant.land(held)
    eventually(lambda: any(status["held"] for status in tenant.ask("status")))
    retracted = arrive(tenant, numbered(11), days_later=2)
    eventually(lambda: tenant.verdict(retracted) == "Loaded")
    tenant.retract(retracted)
    invoice = api.upload(FILE, dataset="invoices", file_name="Mai Rechnung.csv")["upload_id"]
    day = re.search("received_at=(.{10})", held.prefix)[1]
    page = visit(server.links["viewer"], "/uploads")
    cases = [
        ("Find", "stock-7 ", [old.id]),
        ("Find", "rechnung", [invoice]),
        ("Find", day, [held.id]),
        ("Until (UTC)", day, [held.id, old.id]),
        ("From (UTC)", day, [invoice, retracted.id, held.id]),
        ("Dataset", "inv ", [invoice]),
        ("Tenant", f" {tenant.id[2:8].upper()}", [invoice, retracted.id, held.id, old.id]),
        ("Tenant", "no such name!", []),
        ("Status", "Held", [held.id]),
        ("Status", "Retracted", [retracted.id]),
    ]

    for label, text, found in cases:
        page.goto("/uploads")
        field = page.get_by_label(label)
        field.select_option(text) if label == "Status" else field.fill(text)
        press(page, "Search")
        expect(page.locator("td:first-child a")).to_have_text(found)

    page.goto("/uploads?q=inv")
    expect(page.locator("tbody tr")).to_contain_text(
        [re.compile(r"Mai Rechnung.csv.*customer \(Key")]
    )


def test_tenant_is_added_gets_a_link_and_policies_and_loses_the_link(backend, server, visit):
    page = visit(server.links["approver"], "/tenants")
    page.get_by_label("Company").fill("acme")
    page.get_by_role("textbox", name="Tenant").fill("no spaces")
    press(page, "Add tenant")
    expect(page.get_by_role("textbox", name="Tenant")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("textbox", name="Tenant").fill("acme-north ")
    press(page, "Add tenant")

    page.get_by_label("For whom").fill("finance")
    press(page, "Issue")
    link = page.get_by_label("The link for finance").input_value()
    page.wait_for_load_state()
    page.reload()
    expect(region(page, "Links and keys").locator("tbody tr")).to_have_count(1)
    page.get_by_label("A dataset that has had no file yet").fill("stock")
    press(page, "Set its policies")
    page.get_by_label("Takes inbox files named").fill("stock_*.csv | lager*")
    page.get_by_label("Added optional columns").select_option("Are approved at once")
    press(page, "Save policies")
    expect(page.get_by_role("status")).to_have_text("The policies are saved.")

    shown = backend.fleet("dataset", "--tenant", "acme-north", "--dataset", "stock", "--json")
    policy = json.loads(shown.stdout)
    assert (policy["auto_approve"], policy["file_patterns"]) == (True, ["stock_*.csv", "lager*"])
    expect(visit(link).locator("main")).to_contain_text("stock")

    follow(page, "Tenants")
    page.get_by_label("Find").fill("NORTH")
    press(page, "Search")
    expect(page.locator("td:first-child")).to_have_text(["acme-north"])
    follow(page, "acme-north")
    press(page, "Revoke finance")
    expect(region(page, "Links and keys")).to_contain_text("Revoked")
    assert server.anyone().get(link).status_code == 401
    press(page, "Suspend")
    expect(page.locator("h1")).to_contain_text("Suspended")


def test_model_is_written_bound_and_revised_only_as_it_was_shown(server, tenant, visit):
    page = visit(server.links["approver"], "/models")
    text = page.get_by_label("The model, as JSON")

    def show_changes(*columns):
        text.fill(json.dumps(MODEL | {"name": "parcels", "columns": columns}))
        press(page, "Show what would change")

    follow(page, "New model")
    show_changes(TOWN)
    expect(page.get_by_role("alert")).to_contain_text("parcel")
    show_changes(PARCEL, TOWN, FEE)
    follow(page, "Inbox")
    page.go_back()
    expect(text).to_have_value(re.compile("Porto"))
    press(page, "Show what would change")
    press(page, "Apply")
    expect(region(page, "Columns")).to_contain_text("Waybill")
    page.wait_for_load_state()

    page.goto(f"/tenants/{tenant.id}/datasets/vehicles")
    page.get_by_label("Model").select_option("parcels")
    press(page, "Save policies")
    follow(page, "Models")
    follow(page, "parcels")
    expect(region(page, "Datasets")).to_contain_text(tenant.id)

    follow(page, "Revise")
    show_changes(PARCEL, TOWN, FEE, {"name": "note", "type": "string"})
    text.fill(json.dumps(MODEL | {"name": "parcels", "columns": [PARCEL, TOWN]}))
    press(page, "Apply")
    expect(page.get_by_role("list", name="Changes")).to_contain_text("Breaking")
    page.get_by_label("Allow the breaking change").check()
    press(page, "Apply")
    expect(region(page, "Columns").locator("tbody tr")).to_have_count(2)
    eventually(lambda: page.evaluate("localStorage.length") == 0)
