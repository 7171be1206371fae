"""A review asks only what is left to decide, and a decision holds no surprise."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.console.operator import (
    AGREED,
    BREAKING,
    arrive,
    concerns,
    confirm,
    decide,
    loaded_rows,
    propose,
    question,
    region,
    rules_of,
    save,
    settle,
)
from tests.console.server import VERSION
from tests.polling import eventually
from tests.vehicles import (
    APPENDING,
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    FILE,
    SERVICED,
    csv,
    with_columns,
)

pytestmark = pytest.mark.embedded

COUNT = "SELECT count(*) FROM curated.vehicles"
UNCLEAR_DATES = csv("01,Graz,01/02/2026,1", "02,Oslo,03/04/2026,2")
TWO_DEPOTS = csv(*(f"V{n},{('Graz', 'Oslo')[n % 2]},,1" for n in range(40)))


def test_reprocess_and_its_reason_outlast_a_trial(tenant, approver):
    arrive(tenant, UNCLEAR_DATES)
    tenant.approve(with_columns(ASSET, DEPOT, SERVICED | {"formats": ["MM/dd/yyyy"]}, COST))
    page = approver(VERSION)
    rules_of(page, "Serviced").get_by_label("Formats", exact=True).fill("dd/MM/yyyy")
    page.get_by_label("Reprocess uploads").check()
    page.get_by_label("Reason").fill("day first")

    press(page, "Try")
    expect(page.locator("#trial")).to_contain_text("2 would change")
    decide(page, "Amend")

    expect(region(page, "Outcome")).to_contain_text("2 changed")
    assert tenant.sql("SELECT min(serviced) FROM curated.vehicles") == [("2026-02-01",)]
    assert tenant.schema("show")["audit"][-1]["reason"] == "day first"


def test_limit_is_typed_with_its_columns_marks(tenant, approver):
    arrive(tenant, csv('01,Graz,,"1500,25"', '02,Oslo,,"7,5"'))
    page = approver(VERSION)
    cost = rules_of(page, "Cost")

    cost.get_by_label("Least").fill("0.5")
    cost.get_by_label("Greatest").fill("200.000")
    expect(cost.get_by_label("Least")).to_have_attribute("aria-invalid", "true")
    cost.get_by_label("Least").fill("0,5")
    save(page)

    stored = tenant.schema("show")["contract"]["columns"][3]
    assert (stored["min"], stored["max"]) == (0.5, 200_000)
    expect(cost.get_by_label("Least")).to_have_value("0,5")


def test_fault_is_marked_at_its_field_in_the_pages_words(tenant, approver):
    waiting = arrive(tenant, FILE)
    page = approver(VERSION)
    page.get_by_label("Load strategy").select_option("merge")
    name = column(page, "Depot").get_by_label("Name", exact=True)
    name.fill("not a name")

    press(page, "Approve")

    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    expect(name).to_have_value("not a name")
    expect(name).to_have_attribute("aria-invalid", "true")
    strategy = page.get_by_label("Load strategy")
    expect(strategy).to_have_accessible_description("“Load strategy” merge needs a “Key”")
    assert "_name" not in page.get_by_role("list", name="To mend").inner_text()
    assert tenant.verdict(waiting) == "WaitingForSchemaApproval"


def test_approval_that_refuses_the_file_says_so_and_asks(tenant, approver):
    waiting = arrive(tenant, csv("01,Graz,,1"))
    page = approver(VERSION)
    column(page, "Serviced").get_by_label("Required").check()
    expect(loaded_rows(page)).to_contain_text(["Bad"])

    propose(page)

    expect(concerns(page)).to_have_text(["This contract refuses 1 file."])
    expect(page.locator("#trial")).to_contain_text('column "Serviced": the value is empty')
    page.get_by_label(AGREED).evaluate("box => box.required = false")
    press(page, "Approve now")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    assert tenant.verdict(waiting) == "WaitingForSchemaApproval"
    confirm(page, "Approve", AGREED)
    expect(region(page, "Outcome")).to_contain_text("Refused")


def test_coarser_key_says_how_many_rows_are_left(tenant, approver):
    arrive(tenant, TWO_DEPOTS)
    page = approver(VERSION)
    column(page, "Depot").get_by_label("Key").check()
    page.get_by_label("Repeated keys").select_option("keep_last")

    propose(page)

    expect(concerns(page)).to_have_text(["Rows share a key, so 40 rows become 2."])


def test_coarser_key_of_a_new_version_says_what_is_left_of_the_table(tenant, approver):
    arrive(tenant, TWO_DEPOTS)
    tenant.approve(CONTRACT)
    arrive(
        tenant, csv("V1,Graz,,1,red", header="Asset,Depot,Serviced,Cost,Colour"), version="1.1.0"
    )
    page = approver("/datasets/vehicles/versions/1.1.0")
    column(page, "Asset").get_by_label("Key").uncheck()
    column(page, "Depot").get_by_label("Key").check()

    propose(page)

    expect(concerns(page)).to_contain_text(["the 41 rows of 2 files"])
    expect(concerns(page)).to_contain_text(["become 2."])
    confirm(page, "Approve", AGREED, BREAKING)
    assert tenant.sql(COUNT) == [(2,)]


def test_unanswered_question_is_asked_at_approval_and_an_answer_shows_in_the_rows(tenant, approver):
    arrive(tenant, UNCLEAR_DATES)
    page = approver(VERSION)
    propose(page)
    expect(concerns(page)).to_contain_text(["“Serviced”"])
    follow(page, "Back to the review")

    press(page, "Read as date, dd/MM/yyyy")
    expect(loaded_rows(page)).to_contain_text(["2026-02-01", "2026-04-03"])
    press(page, "Keep as text")
    expect(loaded_rows(page)).to_contain_text(["01/02/2026", "03/04/2026"])
    expect(approver(VERSION).get_by_role("heading", name="No question is open")).to_be_visible()
    press(page, "Read as date, MM/dd/yyyy")
    decide(page)

    assert tenant.sql("SELECT min(serviced) FROM curated.vehicles") == [("2026-01-02",)]


def test_suggested_rename_is_a_question(tenant, first, approver):
    arrive(tenant, FILE.replace("Depot", "Garage"), version="1.1.0")
    page = approver("/datasets/vehicles/versions/1.1.0")

    question(page, "Garage").get_by_role("button", name="Yes").click()
    decide(page)

    assert tenant.sql("SELECT count(depot) FROM curated.vehicles") == [(3,)]


def test_second_of_two_first_versions_follows_the_first(tenant, approver):
    arrive(tenant, FILE)
    arrive(
        tenant, csv("04,Graz,,1,red", header="Asset,Depot,Serviced,Cost,Colour"), version="1.1.0"
    )
    page = approver(VERSION)
    page.get_by_label("Table", exact=True).fill("fleet_list")
    column(page, "Depot").get_by_label("Name", exact=True).fill("site")
    decide(page)

    follow(page, "Review 1.1.0")
    expect(page.locator("#notes")).to_contain_text("follows version 1.0.0")
    decide(page)

    rows = tenant.sql("SELECT count(site), count(colour) FROM curated.fleet_list")
    assert rows == [(4, 1)]


def test_five_questions_of_two_hundred_columns_are_answered_without_scrolling(
    server, tenant, visit
):
    unclear = (17, 60, 99, 150, 198)
    rows = [
        ",".join(f"0{row}/0{row + 1}/2026" if n in unclear else str(row) for n in range(200))
        for row in (1, 3, 5)
    ]
    waiting = arrive(tenant, csv(*rows, header=",".join(f"Gauge {n}" for n in range(200))))
    draft = tenant.schema("show")["contract"]
    draft["columns"][60]["sensitive"] = True
    tenant.fleet(*tenant.schema_arguments("edit", contract=draft))
    screen = {"width": 1280, "height": 800}
    page = visit(server.links["approver"], f"/tenants/{tenant.id}{VERSION}", viewport=screen)

    # Not by their roles, which take seconds to find among thousands of fields.
    questions = page.locator("#questions .question")
    expect(questions.locator("h3")).to_have_text([f"Gauge {n}" for n in unclear])
    expect(questions.nth(1)).to_contain_text("whether the day or the month comes first")
    expect(questions.nth(1)).not_to_contain_text("01/02/2026")
    for asked in questions.all():
        expect(asked).to_be_in_viewport(ratio=1)
        asked.get_by_text("Read as date, dd/MM/yyyy").click()
        expect(asked).to_contain_text("It is read as date.")

    expect(page.locator("#left h2")).to_have_text("No question is open")
    expect(page.locator("#review")).not_to_contain_text("stays text")
    expect(page.locator("#approve")).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") == 0
    page.locator("#approve").click()
    page.wait_for_url("**/trials/*")
    confirm(page)
    assert tenant.verdict(waiting) == "Loaded"
    assert tenant.sql("SELECT min(gauge_198) FROM curated.vehicles") == [("2026-02-01",)]


def test_drifted_uploads_are_reviewed_as_one_new_version(tenant, first, approver):
    header = "Asset,Depot,Serviced,Cost,Colour"
    drifted = [arrive(tenant, csv(f"0{n},Graz,,{n},red", header=header)) for n in (4, 5)]
    page = approver(f"/uploads/{drifted[0].id}")

    press(page, "Review as a new version")
    expect(page.get_by_role("link", name="Review 1.1.0")).to_be_visible()
    page.goto(page.url.replace(drifted[0].id, drifted[1].id))
    page.get_by_label("Even if resent").check()
    press(page, "Add to the review of 1.1.0")
    follow(page, "Review 1.1.0")
    decide(page)

    assert [tenant.outcome(one) for one in drifted] == [("Loaded", "1.1.0")] * 2


def test_refusal_that_a_wider_type_cures_offers_that_amendment(tenant, approver):
    arrive(tenant, FILE)
    tenant.approve(APPENDING)
    hopeless = arrive(tenant, csv("05,Graz,,1.125", "06,Graz,,free", "07,Graz,,1"))
    fine = arrive(tenant, csv("04,Graz,,1.125"))
    eventually(lambda: tenant.verdict(fine) == "RowValidationFailed")
    assert "that amendment" not in approver(f"/uploads/{hopeless.id}").content()
    page = approver(f"/uploads/{fine.id}")

    follow(page, "Review that amendment")

    expect(loaded_rows(page)).to_contain_text(["1.125"])
    decide(page, "Amend")
    assert tenant.verdict(fine) == "Loaded"
    assert tenant.sql("SELECT cost FROM curated.vehicles WHERE asset = '04'") == [("1.125",)]


def test_amendment_to_another_strategy_says_what_is_left_of_the_table(tenant, approver):
    arrive(tenant, TWO_DEPOTS)
    tenant.approve(APPENDING)
    last = arrive(tenant, csv("X1,Graz,,1"))
    eventually(lambda: tenant.verdict(last) == "Loaded")
    page = approver(VERSION)
    page.get_by_label("Load strategy").select_option("replace")

    propose(page, "Amend")

    expect(concerns(page)).to_have_text([re.compile("the 41 rows of 2 files.* become 1.$")])
    confirm(page, "Amend", AGREED, BREAKING)
    eventually(lambda: tenant.sql(COUNT) == [(1,)])


def test_new_version_says_what_it_replaces_splits_and_unmasks(tenant, approver):
    arrive(tenant, TWO_DEPOTS)
    hidden = COST | {"sensitive": True}
    tenant.approve(with_columns(ASSET, DEPOT, SERVICED, hidden, load_strategy="replace"))
    arrive(tenant, csv("V1,Graz,,yes", header="Asset,Depot,Serviced,Xq7"), version="1.1.0")
    page = approver("/datasets/vehicles/versions/1.1.0")
    column(page, "Depot").get_by_label("Name", exact=True).fill("yard")

    propose(page)

    expect(concerns(page)).to_contain_text(
        [
            "The table's 40 rows are replaced by 1.",
            "“Depot” goes to yard, and its earlier values stay in depot.",
            "The sensitive column “Cost” is gone.",
        ]
    )


def test_question_stays_open_where_the_first_versions_type_was_not_taken(tenant, approver):
    arrive(tenant, FILE)
    arrive(tenant, UNCLEAR_DATES, version="1.1.0")
    tenant.approve()

    page = approver("/datasets/vehicles/versions/1.1.0")

    expect(page.locator("#left h2")).to_have_text("1 decision left")


def test_passing_name_and_passing_type_destroy_nothing(tenant, approver):
    arrive(tenant, csv("01,Graz,31.01.2026,1"))
    page = approver(VERSION)
    name = column(page, "Depot").get_by_label("Name", exact=True)
    kind = column(page, "Serviced").get_by_label("Type")
    column(page, "Asset").get_by_label("Key").check()

    name.fill("asset")
    kind.select_option("boolean")
    expect(name).to_have_attribute("aria-invalid", "true")
    settle(page)
    name.fill("site")
    kind.select_option("date")
    save(page)

    contract = tenant.schema("show")["contract"]
    assert contract["primary_key"] == ["asset"]
    assert contract["columns"][2]["formats"] == ["dd.MM.yyyy"]
