"""No edit is lost: to another operator, to the Back button, to a reload or to an ended session."""

import pytest
from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.console.operator import arrive, close, confirm, decide, propose, region, save, settle
from tests.console.server import VERSION
from tests.polling import eventually
from tests.vehicles import FILE

pytestmark = pytest.mark.embedded


@pytest.fixture
def waiting(tenant, server):
    return arrive(tenant, FILE)


def columns_of(tenant):
    return {one["source_name"]: one for one in tenant.schema("show")["contract"]["columns"]}


def name_field(page, name):
    return column(page, name).get_by_label("Name", exact=True)


def set_key_type_and_sensitive(page):
    column(page, "Asset").get_by_label("Key").check()
    column(page, "Cost").get_by_label("Type").select_option("float")
    column(page, "Depot").get_by_label("Sensitive").check()
    save(page)


def assert_has_key_type_and_sensitive(tenant):
    columns = columns_of(tenant)
    assert tenant.schema("show")["primary_key"] == ["asset"]
    assert (columns["Cost"]["type"], columns["Depot"]["sensitive"]) == ("float", True)


def test_back_shows_what_another_has_saved_and_approval_keeps_it(tenant, waiting, approver):
    first = approver(VERSION)
    follow(first, "Inbox")
    set_key_type_and_sensitive(approver(VERSION))

    first.go_back()

    expect(first.get_by_role("alert")).to_contain_text("has changed since you opened it")
    expect(first.get_by_role("alert")).to_contain_text("Depot, Sensitive: yes")
    expect(column(first, "Depot").get_by_label("Sensitive")).to_be_checked()
    decide(first)
    assert_has_key_type_and_sensitive(tenant)


def test_stale_page_approves_nothing_until_it_has_shown_the_change(tenant, waiting, approver):
    first = approver(VERSION)
    set_key_type_and_sensitive(approver(VERSION))

    name_field(first, "Asset").fill("vehicle")
    press(first, "Approve")

    expect(first.get_by_role("alert")).to_contain_text("Key: asset")
    settle(first)
    assert first.url.endswith(VERSION) and tenant.verdict(waiting) == "WaitingForSchemaApproval"
    decide(first)
    assert tenant.schema("show")["primary_key"] == ["vehicle"]


def test_confirmation_approves_nothing_once_the_draft_has_changed(tenant, waiting, approver):
    first = approver(VERSION)
    propose(first)
    set_key_type_and_sensitive(approver(VERSION))

    press(first, "Approve now")

    expect(first.locator("main")).to_contain_text("The version has changed since this trial")
    follow(first, "Back to the review")
    expect(first.get_by_role("alert")).to_contain_text("Cost, Type: float")
    decide(first)
    assert_has_key_type_and_sensitive(tenant)


def test_two_who_save_keep_both_changes_and_a_double_click_saves_once(tenant, waiting, approver):
    first = approver(VERSION)
    name_field(first, "Serviced").fill("serviced_on")
    settle(first)
    set_key_type_and_sensitive(approver(VERSION))

    first.get_by_role("button", name="Save draft").dblclick()

    expect(first.locator("#saving")).to_have_text("The draft is saved.")
    expect(first.get_by_role("alert")).to_contain_text("Cost, Type: float")
    assert_has_key_type_and_sensitive(tenant)
    assert columns_of(tenant)["Serviced"]["target_name"] == "serviced_on"
    assert [entry["action"] for entry in tenant.schema("show")["audit"]] == ["edit", "edit"]


@pytest.mark.parametrize(("button", "name"), [("Keep mine", "site"), ("Take theirs", "yard")])
def test_two_values_for_one_field_wait_for_a_choice(tenant, waiting, approver, button, name):
    first, second = approver(VERSION), approver(VERSION)
    name_field(first, "Depot").fill("site")
    name_field(first, "Cost").fill("price")
    settle(first)
    name_field(second, "Depot").fill("yard")
    column(second, "Depot").get_by_label("Sensitive").check()
    save(second)

    press(first, "Save draft")

    expect(region(first, "Conflicts").locator("td")).to_have_text(["Depot, Name", "site", "yard"])
    assert columns_of(tenant)["Cost"]["target_name"] == "cost"
    press(first, button)
    save(first)
    columns = columns_of(tenant)
    assert (columns["Depot"]["target_name"], columns["Depot"]["sensitive"]) == (name, True)
    assert columns["Cost"]["target_name"] == "price"


def test_reopen_on_a_stale_page_gives_a_notice_and_clears_no_box(tenant, waiting, approver):
    other = approver(VERSION)
    set_key_type_and_sensitive(other)
    close(other, "Reject")
    stale = approver(VERSION)
    follow(other, "1.0.0")
    press(other, "Reopen")
    decide(other)

    press(stale, "Reopen")

    expect(stale.get_by_role("alert")).to_contain_text("this version is now approved")
    expect(column(stale, "Depot").get_by_label("Sensitive")).to_be_checked()
    stale.get_by_label("Fewest rows").fill("2")
    decide(stale, "Amend")
    assert_has_key_type_and_sensitive(tenant)


def test_edits_outlast_a_reload_until_they_are_discarded(tenant, waiting, approver):
    page = approver(VERSION)
    column(page, "Asset").get_by_label("Key").check()
    page.get_by_label("Reason").fill("as agreed")
    page.get_by_label("Fewest rows").fill("a few")

    page.reload()

    expect(page.locator("#notices")).to_contain_text("brought back the edits")
    expect(column(page, "Asset").get_by_label("Key")).to_be_checked()
    expect(page.get_by_label("Fewest rows")).to_have_value("a few")
    expect(page.get_by_label("Reason")).to_have_value("as agreed")
    press(page, "Discard edits")
    expect(column(page, "Asset").get_by_label("Key")).not_to_be_checked()
    page.reload()
    settle(page)
    expect(page.get_by_label("Fewest rows")).to_have_value("")


def test_edits_outlast_an_ended_session_and_end_with_the_decision(
    server, tenant, waiting, approver
):
    page = approver(VERSION)
    address = page.url
    page.context.clear_cookies()
    name_field(page, "Depot").fill("site")
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("Your session has ended")

    again = page.context.new_page()
    page.close()
    again.goto(server.links["approver"])
    again.goto(address)

    expect(name_field(again, "Depot")).to_have_value("site")
    again.get_by_label("Reason").fill("checked")
    propose(again)
    again.go_back()
    expect(again.get_by_label("Reason")).to_have_value("checked")
    propose(again)
    confirm(again)
    assert columns_of(tenant)["Depot"]["target_name"] == "site"
    eventually(lambda: again.evaluate("localStorage.length") == 0)


def test_each_tab_gets_its_own_edits_back(tenant, waiting, approver):
    one = approver(VERSION)
    other = one.context.new_page()
    other.goto(one.url)
    for page, name in ((one, "site"), (other, "yard")):
        name_field(page, "Depot").fill(name)
        settle(page)

    one.reload()

    expect(name_field(one, "Depot")).to_have_value("site")


def test_reprocessing_is_not_taken_for_done_by_anothers_amendment(tenant, first, approver):
    one, other = approver(VERSION), approver(VERSION)
    for page in (one, other):
        page.get_by_label("Fewest rows").fill("2")
    one.get_by_label("Reprocess uploads").check()
    propose(one, "Amend")
    decide(other, "Amend")

    press(one, "Amend now")

    expect(one.get_by_role("alert").first).to_have_text("Nothing was done.")
    follow(one, "Back to the review")
    decide(one, "Amend")
    assert tenant.status(first)["revision"] == 2


def test_stale_policies_change_only_what_was_edited(tenant, first, approver):
    one, other = approver("/datasets/vehicles"), approver("/datasets/vehicles")
    other.get_by_label("Hold a file that drops over").fill("12.5%")
    press(other, "Save policies")
    expect(other.get_by_role("status")).to_be_visible()

    one.get_by_label("Expect a file every").fill("daily")
    press(one, "Save policies")
    expect(one.get_by_label("Expect a file every")).to_have_attribute("aria-invalid", "true")
    one.get_by_label("Expect a file every").fill("1d")
    press(one, "Save policies")

    expect(one.get_by_label("Hold a file that drops over")).to_have_value("12.5%")
    policy = tenant.set_policy()
    assert policy["max_drop"] == 0.125 and policy["expected"]
