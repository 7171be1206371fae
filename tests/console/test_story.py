"""A customer and an approver take a dataset from its first file to a correction, in a browser."""

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.console.browser import choose_file, column, follow, press
from tests.console.server import VERSION
from tests.polling import eventually
from tests.vehicles import FILE, csv

pytestmark = pytest.mark.embedded

MARKUP = "\"'><img src=x onerror=alert(1) class=planted>"


def send(page, data, name, button="Send"):
    choose_file(page, data, name)
    press(page, button)
    expect(page.locator("h1")).to_contain_text(name)


def test_first_file_is_reviewed_and_loaded_and_a_bad_one_corrected(server, tenant, visit, tmp_path):
    customer = visit(server.link(tenant))
    customer.get_by_label("Dataset").fill("vehicles")
    send(customer, csv("01,Tromsø,2026-01-20,310", "02,Leeds,2026-02-03,88"), "March.csv")
    expect(customer.locator("h1")).to_contain_text("Waiting for approval")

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
    press(approver, "Approve")
    expect(approver.get_by_role("region", name="Versions")).to_contain_text("Approved")
    expect(customer.locator("h1")).to_contain_text("Loaded")

    follow(customer, "Files")
    send(customer, csv("02,Graz,2026-03-01,12.5", "03,Oslo,2026-02-30,7"), "April.csv")
    cells = customer.get_by_role("region", name="Cells to fix").locator("td")
    expect(cells).to_contain_text(["3", "Serviced", "2026-02-30", "is not a date"])
    with customer.expect_download() as download:
        follow(customer, "Download errors.xlsx")
    download.value.save_as(tmp_path / "errors.xlsx")
    sheets = openpyxl.load_workbook(tmp_path / "errors.xlsx")
    assert any("2026-02-30" in row for sheet in sheets for row in sheet.values)

    fixed = csv("02,Graz,2026-03-01,12.5", "03,Oslo,2026-02-28,7")
    send(customer, fixed, "Fixed.csv", "Send the correction")
    expect(customer.locator("h1")).to_contain_text("Loaded")
    customer.get_by_role("link", name="april-").click()
    expect(customer.locator("h1")).to_contain_text("Corrected")
    costs = tenant.sql("SELECT asset, CAST(cost AS FLOAT8) FROM curated.vehicles ORDER BY 1")
    assert costs == [("01", 310), ("02", 12.5), ("03", 7)]


def test_markup_in_names_and_values_stays_text(server, tenant, visit):
    cell = '"{}"'.format(MARKUP.replace('"', '""'))
    customer = visit(server.link(tenant))
    customer.get_by_label("Dataset").fill("vehicles")
    send(customer, csv(f"{cell},1", header=f"{cell},Count"), f"{MARKUP}.csv")
    expect(customer.locator("h1")).to_contain_text("Waiting for approval")

    approver = visit(server.links["approver"], f"/tenants/{tenant.id}{VERSION}")
    expect(column(approver, MARKUP).locator("h3, .samples")).to_have_text([MARKUP, MARKUP])
    expect(approver.locator(".planted")).to_have_count(0)
    approver.get_by_label("Reason").fill(MARKUP)
    press(approver, "Approve")
    expect(approver.get_by_role("region", name="Versions")).to_contain_text("Approved")
    follow(customer, "Files")
    send(customer, csv(f"a,{cell}", header=f"{cell},Count"), "bad.csv")
    expect(customer.locator(".wrong")).to_have_text(MARKUP)
    expect(customer.locator(".planted")).to_have_count(0)

    bad = customer.url.rsplit("/", 1)[1]
    for path in (VERSION, f"/uploads/{bad}"):
        approver.goto(f"/tenants/{tenant.id}{path}")
        expect(approver.locator("td").filter(has_text=MARKUP)).to_have_count(1)
        expect(approver.locator(".planted")).to_have_count(0)


def test_send_that_is_repeated_after_a_lost_answer_makes_one_upload(tenant, first, server, visit):
    def lose_answer(route):
        route.fetch()
        route.fulfill(body="")

    customer = visit(server.link(tenant))
    customer.route("**/complete", lose_answer, times=1)
    choose_file(customer, csv("04,Graz,,"))
    press(customer, "Send")
    expect(customer.get_by_role("alert")).to_contain_text("Try again")

    press(customer, "Send")

    expect(customer.locator("h1")).to_contain_text("Loaded")
    assert list(tenant.verdicts().values()) == ["Loaded", "Loaded"]


def test_page_of_an_upload_says_what_has_become_of_its_rows(server, tenant, first, visit):
    def says(upload, text):
        customer.goto(f"/portal/uploads/{upload.id}")
        expect(customer.get_by_role("status")).to_contain_text(text)

    def arrive(data, **options):
        package = tenant.package(data, **options)
        tenant.land(package)
        eventually(lambda: tenant.verdicts().get(package.id) == "Loaded")
        return package

    customer = visit(server.link(tenant))
    says(first, "is in the warehouse")

    again = arrive(FILE)
    says(first, "none of its rows counts now")
    expect(customer.locator("h1")).to_contain_text("Replaced")

    correction = arrive(csv("01,Graz,,"), corrects=again)
    says(again, "A correction has taken the place")
    says(first, "is in the warehouse")

    tenant.retract(correction)
    says(correction, "was withdrawn")
    expect(customer.get_by_text("0 added, 1 changed, 2 unchanged, 0 removed")).to_be_visible()
