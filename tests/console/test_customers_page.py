"""The rest of the customer's page: choices of reading, the transfer, holds, times and faults."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import follow
from tests.console.portal import Portal
from tests.polling import eventually
from tests.vehicles import APPENDING, DEPOTS, DEPOTS_QUERY, FILE, REPLACING, csv, numbered, placed

pytestmark = pytest.mark.embedded

WAITING = "Waiting for approval"


def test_what_is_left_out_is_shown_and_the_header_row_can_be_chosen(tenant, customer):
    rows = ["", "Town,Vans", "Depot,Count", "Graz,4", "Linz,7", "Wels,2", "", "Printed on Monday"]
    customer.name_new_dataset("Depot Sizes")
    customer.look_at(csv(*rows, header="Depot list"))

    customer.page.get_by_label("Column names are in").select_option("Row 4: Depot · Count")

    expect(customer.region("First rows").locator("th")).to_have_text(["Row", "Depot", "Count"])
    customer.sees_rows((5, "Graz"), (6, "Linz"), (7, "Wels"))
    expect(customer.page.locator(".notes li")).to_contain_text(["above the table"])
    expect(customer.page.locator(".notes")).to_contain_text("notes below the table: row 9")
    customer.confirm(until=WAITING)
    tenant.dataset = "depot-sizes"
    tenant.approve()
    query = "SELECT depot FROM curated.depot_sizes ORDER BY 1"
    eventually(lambda: tenant.sql(query) == [("Graz",), ("Linz",), ("Wels",)])


def test_encoding_can_be_chosen_and_a_wrong_one_is_no_dead_end(tenant, first, customer):
    customer.look_at(placed(("04", "Łeba")).encode("cp1257"))
    encoding = customer.page.get_by_label("Encoding")

    encoding.select_option("UTF-8")
    customer.is_told("cannot be loaded as it is")
    expect(customer.page.locator(".decisions button")).to_have_text(["Do not send"])
    encoding.select_option("Baltic (windows-1257)")

    customer.sees_rows((2, "04", "Łeba"))
    customer.confirm()
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Łeba")]


def test_transfer_shows_its_share_warns_on_leaving_and_can_be_cancelled(tenant, first, customer):
    page = customer.page
    network = page.context.new_cdp_session(page)
    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 50_000}
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    customer.choose_file(numbered(150_000))
    customer.press("Continue")
    expect(page.locator("output")).to_have_text(re.compile(r"^[1-9]\d?%$"))

    with page.expect_event("dialog") as asked:
        page.get_by_role("link", name="Files").click(no_wait_after=True)
    assert asked.value.type == "beforeunload"
    customer.press("Cancel")

    expect(page.get_by_role("alert")).to_contain_text("cancelled, and nothing was sent")
    assert tenant.keys("fleet/landing", "/upload_id=export-") == []
    network.send("Network.emulateNetworkConditions", slow | {"uploadThroughput": -1})
    customer.send(placed(("04", "Graz")))
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_transfer_that_is_repeated_after_a_lost_answer_starts_one_upload(first, customer):
    def lose_answer(route):
        route.fetch()
        route.fulfill(body="")

    customer.page.route("**/preview", lose_answer, times=1)
    customer.choose_file(placed(("04", "Graz")))
    customer.press("Continue")
    expect(customer.page.get_by_role("alert")).to_contain_text("Try again")

    customer.press("Continue")
    customer.confirm()

    customer.home()
    expect(customer.region("Your files").get_by_role("link")).to_have_count(2)


def test_link_may_say_localhost_and_times_are_the_readers_own(tenant, first, server, visit):
    link = server.link(tenant).replace("127.0.0.1", "localhost")
    customer = Portal(visit(link, timezone_id="Asia/Kolkata"))

    customer.send(placed(("04", "Graz")))

    sent = customer.page.locator("time")
    hours, minutes = re.search(r"T(\d\d):(\d\d)", sent.get_attribute("datetime")).groups()
    local_hours, local_minutes = divmod((int(hours) * 60 + int(minutes) + 330) % 1440, 60)
    expect(sent).to_contain_text(f"{local_hours:02}:{local_minutes:02} GMT+5:30")


@pytest.fixture
def snapshot(tenant):
    tenant.onboard(numbered(10), REPLACING)
    tenant.set_policy("--max-drop", "30%")


def test_customer_reads_why_the_operator_discarded_a_file(tenant, snapshot, customer):
    customer.look_at(numbered(1))
    customer.is_told("will replace those of all earlier files")
    customer.confirm(until="Held")
    held = customer.upload_id
    customer.is_told("would remove many rows")

    tenant.operate("release", "--upload", held, "--discard", "--reason", "Only one depot is in it")

    customer.page.reload()
    customer.has_badge("Refused")
    customer.is_told("Only one depot is in it")


@pytest.fixture
def monday(tenant):
    tenant.onboard(FILE, APPENDING)


def test_repeat_that_no_preview_could_see_is_still_the_customers_question(
    tenant, monday, api, customer
):
    tuesday = placed(("04", "Graz"))
    customer.look_at(tuesday)
    api.upload(tuesday)

    customer.confirm(until="Held")

    customer.is_told("Should they be loaded again?")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
    customer.confirm("Load the same rows again")
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("04", "Graz")]


def test_preview_that_is_lost_is_made_again(backend, tenant, first, customer):
    customer.look_at(placed(("04", "Graz")))
    [key] = tenant.keys("fleet/validation", "/preview-")
    backend.delete(key)
    customer.page.reload()
    customer.is_told("through no fault of yours")

    customer.press("Try again")

    customer.confirm()


def test_refusals_of_what_a_program_sent_are_in_the_customers_words(tenant, first, customer):
    def arrive(package):
        tenant.land(package)
        eventually(lambda: tenant.verdicts().get(package.id) not in (None, "Uploaded"))
        customer.open(package.id)

    arrive(tenant.package(csv("04,Graz", header="Asset,Place")))
    customer.is_told('column "Place" is new')
    arrive(tenant.package(csv("04,Graz,North,,1", "05,Linz,,")))
    customer.is_told("1 row has a mistake")
    expect(customer.region("Cells to fix").get_by_role("textbox")).to_have_count(0)
    arrive(tenant.package(FILE, declaring={"delimiter": ""}))
    customer.is_told("The program that sent it did not describe it properly")

    customer.home()
    follow(customer.page, "export.csv")
    customer.check_page()


def test_name_that_would_lose_its_letters_makes_no_dataset(tenant, customer):
    customer.name_new_dataset("Закупки 2026")
    customer.choose_file(FILE)

    customer.press("Continue")

    expect(customer.page.get_by_role("alert")).to_contain_text("letters a to z")
    assert tenant.keys("fleet/landing") == []


@pytest.fixture
def partly_loaded(tenant):
    tenant.onboard(FILE, APPENDING | {"max_rejected_rows": 1})
    return tenant.send(placed(("04", "Graz"), ("05", "")))


def test_mended_file_that_is_sent_as_a_new_one_is_a_question(partly_loaded, customer):
    customer.look_at(placed(("04", "Graz"), ("05", "Linz")), "Mended.csv")

    customer.is_told("Is this a correction of export.csv?")
    expect(customer.page.locator(".alert.good, .decisions .primary")).to_have_count(0)
    follow(customer.page, "export.csv")
    assert customer.upload_id == partly_loaded.id
