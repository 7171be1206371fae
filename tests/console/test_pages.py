"""What an approver does from the pages, and whom the pages fit."""

import json

import pytest
from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.console.operator import (
    AGREED,
    arrive,
    close,
    concerns,
    confirm,
    decide,
    open_version,
    propose,
    region,
)
from tests.console.server import VERSION
from tests.polling import eventually
from tests.vehicles import ASSET, CONTRACT, COST, DEPOT, FILE, SERVICED, csv, numbered, with_columns

pytestmark = pytest.mark.embedded

COUNT = "SELECT count(*) FROM curated.vehicles"


def test_form_that_was_not_edited_keeps_every_setting(tenant, approver):
    depot = DEPOT | {"allowed_values": ["Tromsø", "Leeds", "Gdańsk", " a|b\n"], "trim": True}
    cost = COST | {"min": 0, "thousands_separator": " ", "null_values": ["", "n/a"]}
    arrive(tenant, FILE)
    rules = {"primary_key": ["depot", "asset"], "max_rejected_ratio": 0.25}
    tenant.approve(with_columns(ASSET, depot, SERVICED, cost, **rules))
    before = json.loads(tenant.read("fleet/schemas", "/schema.json"))
    page = approver(VERSION)

    page.get_by_label("Fewest rows").fill("2")
    decide(page, "Amend")

    after = json.loads(tenant.read("fleet/schemas", "/schema.json"))
    kept = ("columns", "load_strategy", *rules)
    assert [after[name] for name in kept] == [before[name] for name in kept]
    assert after["min_rows"] == 2


def test_partitions_and_history_are_chosen_in_the_form(tenant, approver):
    arrive(tenant, FILE)
    page = approver(VERSION)

    page.get_by_label("Load strategy").select_option("replace")
    page.get_by_label("Partition by").fill("depot")
    page.get_by_label("Keep history").check()
    column(page, "Asset").get_by_label("Key").check()
    decide(page)

    contract = tenant.schema("show")["contract"]
    assert (contract["partition_by"], contract["history"]) == (["depot"], True)


def test_refused_upload_is_loaded_by_an_amendment_and_a_replay(tenant, first, approver):
    late = arrive(tenant, csv("04,,,"))
    page = approver(VERSION)
    column(page, "Depot").get_by_label("Required").uncheck()
    press(page, "Try")
    expect(page.locator("#trial")).to_contain_text("Accepted")
    expect(column(page, "Depot").get_by_label("Required")).not_to_be_checked()
    decide(page, "Amend")

    follow(page, "All of vehicles")
    follow(page, late.id)
    press(page, "Replay")

    expect(page.locator("h1")).to_contain_text("Loaded")
    assert tenant.sql(COUNT) == [(4,)]


def test_resent_file_is_pointed_out_before_it_is_judged_again(tenant, first, approver):
    refused, again = (arrive(tenant, csv("04,,,")) for _ in range(2))
    page = approver(VERSION)
    column(page, "Depot").get_by_label("Required").uncheck()
    page.get_by_label("Reprocess uploads").check()

    propose(page, "Amend")

    expect(concerns(page)).to_contain_text([f"since {again.id} is the same file"])
    assert tenant.schema("show")["revision"] == 1

    confirm(page, "Amend", AGREED)
    eventually(lambda: tenant.verdict(again) == "Loaded")
    follow(page, refused.id)
    press(page, "Replay")

    expect(page.get_by_role("alert")).to_contain_text("Even if resent")
    assert tenant.verdict(refused) == "RowValidationFailed"

    page.get_by_label("Even if resent").check()
    press(page, "Replay")
    expect(page.locator("h1")).to_contain_text("Loaded")


def test_version_is_rejected_reopened_and_deprecated_and_no_sender_reads_the_reason(
    tenant, approver
):
    waiting = arrive(tenant, FILE)
    page = approver(VERSION)
    page.get_by_label("Reason").fill("the wrong export")
    close(page, "Reject", "Please send the monthly list")
    eventually(lambda: tenant.verdict(waiting) == "SchemaVersionNotApproved")
    told = tenant.status(waiting)["message"]
    assert "Please send the monthly list" in told and "the wrong export" not in told

    follow(page, "1.0.0")
    expect(page.get_by_role("region", name="Audit")).to_contain_text("the wrong export")
    expect(page.get_by_label("Fewest rows")).to_be_disabled()
    press(page, "Reopen")
    decide(page)
    open_version(page)
    page.get_by_label("Reason").fill("they never pay")
    close(page, "Deprecate")
    expect(region(page, "Versions")).to_contain_text("Deprecated")
    assert "never pay" not in tenant.status(arrive(tenant, FILE))["message"]


def test_held_uploads_are_discarded_released_and_retracted(tenant, approver):
    arrive(tenant, numbered(10))
    tenant.approve(CONTRACT | {"load_strategy": "replace"})
    tenant.fleet("dataset", "--dataset", "vehicles", "--max-drop", "30%")
    uploads = [tenant.package(numbered(rows)) for rows in (1, 2)]
    tenant.land(*uploads)
    eventually(lambda: sum(bool(status["held"]) for status in tenant.ask("status")) == 2)

    page = approver(f"/uploads/{uploads[0].id}")
    page.get_by_label("Reason").fill("they always do this")
    page.get_by_label("Message to the sender").fill("Send all depots")
    press(page, "Discard")
    expect(page.locator("h1")).to_contain_text("Refused")
    told = tenant.status(uploads[0])["message"]
    assert "Send all depots" in told and "always" not in told
    follow(page, "Inbox")
    page.get_by_role("region", name="Held").get_by_role("link", name=uploads[1].id).click()
    press(page, "Release")
    expect(page.locator("h1")).to_contain_text("Loaded")
    assert tenant.sql(COUNT) == [(2,)]

    press(page, "Retract")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.type("sent by mistake")
    press(page, "Retract")
    expect(page.locator("h1")).to_contain_text("Retracted")
    expect(page.get_by_role("region", name="Audit")).to_contain_text("sent by mistake")
    eventually(lambda: tenant.sql(COUNT) == [(10,)])


def test_wide_version_is_edited_and_approved_by_keyboard(tenant, approver):
    names = [f"Gauge {number}" for number in range(200)]
    waiting = arrive(tenant, csv(",".join("7" * 200), header=",".join(names)))
    page = approver(VERSION)
    # Not by its label, which takes seconds to find among thousands.
    search = page.get_by_placeholder("Find a column")

    def tab_to(target, key="Tab"):
        for _ in range(40):
            page.keyboard.press(key)
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"{target} is out of reach")

    tab_to(search)
    page.keyboard.type("gauge 199\n")
    tab_to(column(page, "Gauge 199").get_by_label("Name"))
    page.keyboard.type("last")
    tab_to(search, "Shift+Tab")
    page.keyboard.press("Escape")
    expect(column(page, "Gauge 0")).to_be_visible()
    tab_to(page.get_by_text("Skip to the decision"), "Shift+Tab")
    page.keyboard.press("Enter")
    tab_to(page.locator("#approve"))
    page.keyboard.press("Enter")
    page.wait_for_url("**/trials/*")
    expect(page.get_by_role("button", name="Approve now")).to_be_visible()
    tab_to(page.get_by_role("button", name="Approve now"))
    page.keyboard.press("Enter")

    eventually(lambda: tenant.verdict(waiting) == "Loaded")
    assert tenant.sql("SELECT gauge_0, last FROM curated.vehicles") == [(7, 7)]


def test_review_of_the_widest_file_fits_in_a_functions_answer(tenant, server):
    arrive(tenant, csv(",".join("7" * 1500), header=",".join(f"G{n}" for n in range(1500))))

    answer = server.operator("approver").get(f"/tenants/{tenant.id}{VERSION}")

    assert "1,500 columns" in answer.text
    # Lambda's 6 MB, less what base64 adds.
    assert int(answer.headers["Content-Length"]) < 4_500_000
