"""A customer fixes bad cells on the page."""

import io
import json
import zipfile

import pytest
from playwright.sync_api import expect

from tests.console.browser import follow
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, csv, numbered

pytestmark = pytest.mark.embedded

CHECK = "Check the file with these changes"
FLAWED = csv("04,Graz,2026-02-30,7", "05,Linz,2026-03-02,1", "06,,2026-03-03,free", "05,Wels,,")
FIXED = [("04", "Graz"), ("05", "Linz"), ("06", "Steyr"), ("07", "Wels")]


def type_in(customer, label, value, verdict):
    field = customer.page.get_by_label(label, exact=True)
    field.fill(value)
    expect(field.locator("xpath=following-sibling::small")).to_contain_text(verdict)


def test_cells_of_a_refused_file_are_fixed_and_sent_as_a_correction(
    tenant, first, customer_at_any_size
):
    customer = customer_at_any_size
    refused = customer.send(FLAWED, "March.csv", "Send it as it is", until="Refused")
    customer.is_told("Nothing of this file was loaded. 3 rows have mistakes.")
    expect(customer.region("Cells to fix").get_by_role("textbox")).to_have_count(4)

    type_in(customer, "Serviced, row 2", "2026-02-31", "is not a date")
    type_in(customer, "Serviced, row 2", "2026-02-28", "Fits the column")
    type_in(customer, "Depot, row 4", "Steyr", "Fits the column")
    type_in(customer, "Cost, row 4", "0.125", "decimal places")
    type_in(customer, "Cost, row 4", "", "Fits the column")
    # Only the whole file shows that this key is taken too.
    type_in(customer, "Asset, row 5", "06", "Fits the column")
    customer.press(CHECK)

    customer.is_told("cannot be loaded as it is. 1 row has a mistake.")
    expect(customer.region("Cells to fix")).to_contain_text("repeats the key of row 4")
    type_in(customer, "Asset, row 5", "07", "Fits the column")
    customer.page.keyboard.press("Enter")
    customer.is_told("every row passes")
    changes = customer.region("Your changes").locator("tbody tr")
    expect(changes.last.locator("td")).to_have_text(["5", "Asset", "05", ""])
    expect(changes.last.get_by_role("textbox")).to_have_value("07")
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS

    customer.confirm("Send the correction")

    expect(changes).to_have_count(4)
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, *FIXED]
    status = tenant.ask("status", "--upload", customer.upload_id)
    folder = f"/batch_id={status['batch_id']}/"
    assert status["corrects"] == refused
    assert tenant.read("raw", folder, "original.csv") == FLAWED.encode()
    assert len(json.loads(tenant.read("raw", folder, "edits.json"))["edits"]) == 4


def test_value_that_is_typed_before_the_script_arrives_is_kept(first, customer):
    customer.look_at(csv("04,,,"))
    held = []
    customer.page.route("**/assets/cells.js", lambda route: held.append(route))
    customer.page.reload(wait_until="commit")
    field = customer.page.get_by_label("Depot, row 2", exact=True)
    field.evaluate("field => field.value = 'Graz'")
    while not held:
        customer.page.wait_for_timeout(10)
    customer.page.unroute("**/assets/cells.js")

    expect(field.locator("xpath=following-sibling::small")).to_contain_text("Fits the column")
    customer.press(CHECK)
    customer.is_told("every row passes")


def test_cells_are_fixed_before_the_file_is_sent_at_all(tenant, first, customer_at_any_size):
    customer = customer_at_any_size
    customer.look_at(csv("04,,,"))
    customer.press(CHECK)
    expect(customer.page.get_by_role("alert")).to_contain_text("Type the right value")

    type_in(customer, "Depot, row 2", "Gras", "Fits the column")
    expect(customer.page.get_by_role("button", name="Send it as it is")).to_be_hidden()
    with customer.page.expect_event("dialog") as asked:
        customer.page.get_by_role("link", name="Files").first.click(no_wait_after=True)
    assert asked.value.type == "beforeunload"
    customer.press(CHECK)
    customer.is_told("every row passes")

    type_in(customer, "Depot, row 2", "Graz", "Fits the column")
    customer.press(CHECK)
    customer.sees_rows((2, "04", "Graz"))
    customer.confirm()

    assert list(tenant.verdicts().values()) == ["Loaded", "Loaded"]
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


@pytest.fixture
def tolerant(tenant):
    tenant.onboard(FILE, CONTRACT | {"max_rejected_rows": 5})


def test_rows_that_were_left_out_are_loaded_once_fixed(tenant, tolerant, customer):
    customer.look_at(csv("04,Graz,,", '05,"Linz\nHarbour",,x'))
    customer.is_told("1 row with mistakes would be left out")
    customer.confirm("Send it as it is", until="Partly loaded")

    type_in(customer, "Cost, row 3", "2", "Fits the column")
    customer.press(CHECK)
    customer.is_told("every row passes")
    customer.confirm("Send the correction")

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("05", "Linz\nHarbour")]


def test_with_over_200_bad_cells_the_workbook_is_the_way_and_is_not_taken_back(first, customer):
    customer.look_at(numbered(200, cost="free") + "04,Graz,,1.50\n")
    expect(customer.region("Cells to fix").get_by_role("textbox")).to_have_count(200)
    customer.press("Do not send")

    customer.look_at(numbered(201, cost="free") + "04,Graz,,1.50\n")
    expect(customer.page.get_by_text("have to be fixed in your own file")).to_be_visible()
    customer.confirm("Send it as it is", until="Refused")

    expect(customer.region("Cells to fix").get_by_role("textbox")).to_have_count(0)
    with customer.page.expect_download() as download:
        follow(customer.page, "Download errors.xlsx")
    workbook = download.value.path().read_bytes()
    with zipfile.ZipFile(io.BytesIO(workbook)) as parts:
        assert b"Do not send it back" in parts.read("xl/drawings/drawing1.xml")

    customer.page.get_by_label("A correction").check()
    customer.look_at(workbook, "errors.xlsx")
    customer.is_told("This is the list of bad rows that Fleet made")
    expect(customer.page.locator(".decisions button")).to_have_text(["Do not send"])
