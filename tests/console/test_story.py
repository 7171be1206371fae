"""A customer and an approver take a dataset from its first file to a correction, in a browser."""

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.console.operator import decide
from tests.console.server import VERSION
from tests.vehicles import csv

pytestmark = pytest.mark.embedded

MARKUP = "\"'><img src=x onerror=alert(1) class=planted>"


def test_first_file_is_reviewed_and_loaded_and_a_bad_one_corrected(
    server, tenant, customer, visit, tmp_path
):
    customer.name_new_dataset("vehicles")
    march = csv("01,Tromsø,2026-01-20,310", "02,Leeds,2026-02-03,88")
    customer.send(march, "March.csv", until="Waiting for approval")

    approver = visit(server.links["approver"])
    follow(approver, "Review 1.0.0")
    expect(column(approver, "Cost")).to_contain_text("reads as integer")
    column(approver, "Cost").get_by_role("combobox").select_option("date")
    press(approver, "Try")
    expect(approver.locator("#trial")).to_contain_text("Refused")
    column(approver, "Cost").get_by_role("combobox").select_option("decimal")
    column(approver, "Asset").get_by_label("Key").check()
    approver.get_by_label("Load strategy").select_option("merge")
    press(approver, "Try")
    expect(approver.locator("#trial")).to_contain_text("2 of 2 rows pass")
    decide(approver)
    customer.has_badge("Loaded")

    customer.home()
    april = csv("02,Graz,2026-03-01,12.5", "03,Oslo,2026-02-30,7")
    customer.send(april, "April.csv", "Send it as it is", until="Refused")
    expect(customer.page.get_by_label("Serviced, row 3")).to_have_value("2026-02-30")
    with customer.page.expect_download() as download:
        follow(customer.page, "Download errors.xlsx")
    download.value.save_as(tmp_path / "errors.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "errors.xlsx")
    assert any("2026-02-30" in row for sheet in sheets for row in sheet.values)

    fixed = csv("02,Graz,2026-03-01,12.5", "03,Oslo,2026-02-28,7")
    customer.page.get_by_label("A correction").check()
    customer.send(fixed, "Fixed.csv", "Send the correction")
    follow(customer.page, "April.csv")
    customer.has_badge("Corrected")
    costs = tenant.sql("SELECT asset, CAST(cost AS FLOAT8) FROM curated.vehicles ORDER BY 1")
    assert costs == [("01", 310), ("02", 12.5), ("03", 7)]


def test_markup_in_names_and_values_stays_text(server, tenant, customer, visit):
    cell = '"{}"'.format(MARKUP.replace('"', '""'))
    customer.name_new_dataset("vehicles")
    customer.look_at(csv(f"{cell},1", header=f"{cell},Count"), f"{MARKUP}.csv")
    customer.sees_rows((2, MARKUP, 1))
    expect(customer.page.locator(".planted")).to_have_count(0)
    customer.confirm(until="Waiting for approval")

    approver = visit(server.links["approver"], f"/tenants/{tenant.id}{VERSION}")
    expect(column(approver, MARKUP).locator("h3, .samples")).to_have_text([MARKUP, MARKUP])
    expect(approver.locator(".planted")).to_have_count(0)
    approver.get_by_label("Reason").fill(MARKUP)
    decide(approver)
    customer.home()
    data = csv(f"a,{cell}", header=f"{cell},Count")
    bad = customer.send(data, "bad.csv", "Send it as it is", until="Refused")
    expect(customer.page.get_by_label("Count, row 2")).to_have_value(MARKUP)
    expect(customer.page.locator(".planted")).to_have_count(0)

    for path in (VERSION, f"/uploads/{bad}"):
        approver.goto(f"/tenants/{tenant.id}{path}")
        expect(approver.locator("td").filter(has_text=MARKUP).last).to_be_visible()
        expect(approver.locator(".planted")).to_have_count(0)
