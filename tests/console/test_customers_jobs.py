"""A customer's everyday jobs, in a browser of a desktop's size and of a phone's."""

from datetime import date

import openpyxl
import pytest
from playwright.sync_api import expect

from tests import workbooks
from tests.console.browser import follow
from tests.polling import eventually
from tests.vehicles import (
    APPENDING,
    ASSET,
    COST,
    DEPOT,
    DEPOTS,
    DEPOTS_QUERY,
    FILE,
    HEADER,
    SERVICED,
    csv,
    placed,
    with_columns,
)

pytestmark = pytest.mark.embedded

WAITING = "Waiting for approval"
COVER = [["Company", "Haulage Ltd"], ["Period", "January"], ["Prepared by", "Accounts"]]


def sheet(*pairs):
    rows = [[asset, depot, date(2026, 1, 20), 9.5] for asset, depot in pairs]
    return [HEADER.split(","), *rows]


JANUARY = sheet(("A1", "Graz"), ("A2", "Linz"))
FEBRUARY = sheet(("B1", "Wels"))


@pytest.fixture
def customer(customer_at_any_size):
    return customer_at_any_size


@pytest.fixture
def monday(tenant):
    return tenant.onboard(FILE, APPENDING)


def approve(tenant, customer, contract=APPENDING, version="1.0.0"):
    tenant.approve(contract, version=version)
    customer.page.reload()
    customer.has_badge("Loaded")


def test_workbook_shows_its_data_and_not_its_cover_and_any_sheet_can_be_chosen(tenant, customer):
    book = workbooks.xlsx({"Cover": COVER, "Vans": JANUARY, "Lorries": FEBRUARY})
    customer.name_new_dataset("vehicles")

    customer.look_at(book, "Fleet list.xlsx")

    sheets = customer.page.get_by_role("group", name="Sheet").get_by_role("button")
    expect(sheets).to_have_text(["Cover", "Vans", "Lorries"])
    customer.sees_rows((2, "A1", "Graz"), (3, "A2", "Linz"))
    assert tenant.verdicts() == {}

    customer.press("Lorries")
    customer.sees_rows((2, "B1", "Wels"))
    customer.confirm(until=WAITING)
    approve(tenant, customer)
    assert tenant.sql(DEPOTS_QUERY) == [("B1", "Wels")]

    customer.look_at(book, "Fleet list.xlsx")
    customer.is_told("You have sent these rows before")
    customer.press("Vans")
    customer.is_told("saved in another way, and every row passes")
    customer.confirm()
    assert tenant.sql(DEPOTS_QUERY) == [("A1", "Graz"), ("A2", "Linz"), ("B1", "Wels")]


def test_next_months_workbook_gives_the_new_month(tenant, customer):
    customer.name_new_dataset("vehicles")
    customer.send(workbooks.xlsx({"January": JANUARY}), "January.xlsx", until=WAITING)
    approve(tenant, customer)

    customer.look_at(workbooks.xlsx({"February": FEBRUARY, "January": JANUARY}), "February.xlsx")

    expect(customer.page.get_by_role("button", pressed=True)).to_have_text("February")
    customer.sees_rows((2, "B1", "Wels"))
    customer.confirm()
    assert tenant.sql(DEPOTS_QUERY) == [("A1", "Graz"), ("A2", "Linz"), ("B1", "Wels")]


def test_resaved_export_loads_and_one_with_a_new_column_waits_for_review(tenant, first, customer):
    customer.look_at(csv("04;Graz;2026-03-21;7.25", header=HEADER.replace(",", ";")), "Saved.csv")
    customer.is_told("has the columns of vehicles, saved in another way")
    customer.confirm()

    customer.look_at(csv("05,Linz,,,3", header=f"{HEADER},Axles"), "Axles.csv")
    customer.is_told("This layout is new to vehicles. New: “Axles”.")
    customer.confirm(until=WAITING)

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
    approve(tenant, customer, None, "1.2.0")
    assert tenant.sql("SELECT asset FROM curated.vehicles WHERE axles = 3") == [("05",)]


def test_same_data_twice_is_a_question_even_after_back(tenant, monday, customer):
    tuesday = placed(("04", "Graz"))
    customer.send(tuesday, "Tuesday.csv")

    customer.page.go_back()
    customer.has_badge("Loaded")
    customer.page.go_back()
    customer.look_at(tuesday, "Tuesday.csv")
    customer.is_told("You have sent these rows before, as Tuesday.csv")
    expect(customer.page.locator(".alert.good")).to_have_count(0)
    customer.press("Do not send")

    expect(customer.region("Your files").get_by_role("link")).to_have_count(2)
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]

    customer.look_at(tuesday.replace("\n", "\r\n"), "Saved again.csv")
    customer.confirm("Send the same rows again")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("04", "Graz")]


def test_waiting_file_is_withdrawn_or_corrected_and_only_the_right_one_loads(tenant, customer):
    customer.name_new_dataset("vehicles")
    customer.send(placed(("01", "Wrong")), "First.csv", until=WAITING)
    customer.confirm("Withdraw this file", until="Withdrawn")
    second = customer.send(placed(("01", "Still wrong")), "Second.csv", until=WAITING)

    customer.page.get_by_label("A correction").check()
    customer.look_at(placed(("01", "Graz")), "Third.csv")
    customer.is_told("It will take the place of Second.csv, which will be withdrawn.")
    customer.confirm("Send the correction", until=WAITING)
    assert tenant.ask("status", "--upload", second)["withdrawn"]

    approve(tenant, customer)
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz")]
    follow(customer.page, "Second.csv")
    customer.has_badge("Corrected")


def test_page_of_an_upload_says_what_has_become_of_it(tenant, first, customer):
    def says(upload_id, badge, text):
        customer.open(upload_id)
        customer.has_badge(badge)
        customer.is_told(text)

    says(first.id, "Loaded", "is in the warehouse")
    again = customer.send(placed(("01", "Graz"), ("02", "Linz"), ("03", "Wels")), "Again.csv")
    says(first.id, "Replaced", "none of its rows counts now")

    customer.open(again)
    customer.page.get_by_label("A correction").check()
    customer.look_at(placed(("01", "Graz")), "Fixed.csv")
    customer.is_told("take the place of Again.csv, whose 3 rows will no longer count")
    customer.confirm("Send the correction")
    correction = customer.upload_id
    says(again, "Corrected", "A correction has taken the place")
    says(first.id, "Loaded", "is in the warehouse")
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), *DEPOTS[1:]]

    tenant.operate("retract", "--upload", correction, "--reason", "sent by mistake")
    says(correction, "Removed", "The operator has removed this file")
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz"), ("03", "Wels")]


def test_file_dropped_on_a_loaded_ones_page_is_a_new_upload(tenant, monday, customer):
    customer.open(monday.id)

    customer.send(placed(("04", "Graz")), "Tuesday.csv")

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_filled_template_of_a_csv_dataset_loads(tenant, first, customer, tmp_path):
    with customer.page.expect_download() as download:
        follow(customer.page, "vehicles")
    download.value.save_as(path := tmp_path / "template.xlsx")
    book = openpyxl.load_workbook(path)
    book.active.append(["007", "Graz", date(2026, 3, 1), 12.5])
    book.save(path)

    customer.send(path.read_bytes(), "Filled.xlsx")

    query = "SELECT depot, serviced, CAST(cost AS FLOAT8) FROM curated.vehicles WHERE asset = '007'"
    assert tenant.sql(query) == [("Graz", "2026-03-01", 12.5)]


def test_list_has_a_file_by_its_name_before_any_stage_has_seen_it(tenant, first, customer):
    customer.look_at(placed(("04", "Graz")), "Week 12.csv")
    customer.home()
    latest = customer.region("Your files").locator("tbody tr").first
    expect(latest).to_contain_text("Week 12.csvNot sent yet")

    follow(customer.page, "Week 12.csv")
    customer.press("Send")
    expect(customer.page.get_by_role("button", name="Do not send")).to_have_count(0)
    assert "Week 12.csv" in customer.page.goto("/portal").text()

    expect(latest).to_contain_text("Week 12.csvLoaded")
    customer.check_page()
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


@pytest.fixture
def hr(tenant):
    tenant.dataset = "hr"
    tenant.onboard(FILE, with_columns(ASSET, DEPOT | {"sensitive": True}, SERVICED, COST))


def test_dataset_typed_in_capitals_is_the_same_dataset(tenant, hr, customer):
    customer.page.get_by_role("combobox", name="Dataset").select_option("A new dataset…")
    customer.name_new_dataset(" HR")

    customer.look_at(placed(("04", "Graz")))

    customer.is_told("The file matches hr, and every row passes.")
    customer.sees_rows((2, "04", "Graz"))
    customer.confirm()
    eventually(lambda: tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")])
    assert [one["dataset"] for one in tenant.ask("schema", "list")] == ["hr"]
