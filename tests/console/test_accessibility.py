"""Every operator's page fits a phone, and axe finds nothing on it, light or dark."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.console.operator import AGREED, arrive, confirm, propose, rules_of, save, settle
from tests.console.portal import DESKTOP, PHONE
from tests.console.server import VERSION
from tests.driver.model import Model
from tests.polling import eventually
from tests.reports import report
from tests.scenarios.parcels import MODEL
from tests.vehicles import ASSET, COST, DEPOT, FILE, SERVICED, csv, numbered, with_columns

pytestmark = pytest.mark.embedded

AXE = Path(__file__).parents[2] / "infra/node_modules/axe-core/axe.min.js"
RUN_AXE = """async () => (await axe.run({resultTypes: ["violations"]})).violations.map(
    (found) => `${found.id}: ${found.nodes.map((node) => node.html.slice(0, 120)).join(" ")}`)"""


def check(page, name):
    """Looks at the page as a desktop shows it in one scheme, and as a phone does in the other."""
    page.evaluate(AXE.read_text())
    for scheme, screen in (("dark", PHONE), ("light", DESKTOP)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(screen)
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"], name
        assert page.evaluate(RUN_AXE) == [], (name, scheme)


def test_lists_and_the_pages_of_uploads_tenants_and_models(backend, server, tenant, visit):
    model = Model(
        backend, tenant.scratch, MODEL | {"checks": [{"name": "c", "expression": "fee < 9"}]}
    )
    arrive(tenant, FILE)
    tenant.approve(with_columns(ASSET, DEPOT, SERVICED, COST, max_rejected_rows=1))
    arrive(tenant, numbered(9) + "X,,,\n")
    bad = arrive(tenant, csv(f"04,Graz,{'x' * 300},", "05,,,"), upload_id="a" * 64)
    fine = arrive(tenant, csv("04,Graz,,1.125", "05,Graz,,2.125"))
    drifted = arrive(tenant, csv("04,Graz", header="Asset,Place"))
    eventually(lambda: tenant.verdict(drifted) == "SchemaDriftDetected")
    tenant.fleet("dataset", "--dataset", "parcels", "--model", model.name)
    page = visit(server.links["approver"], server.link(tenant))
    own = ["", "/datasets/vehicles", VERSION, *(f"/uploads/{it.id}" for it in (bad, fine, drifted))]
    own += ["/datasets/vehicles/trace?key.asset=01"]
    paths = [
        "/",
        "/report?since=2026-03-01",
        "/uploads",
        "/tenants",
        "/models",
        f"/models/{model.name}",
        "/portal",
    ]
    paths += [f"/portal/uploads/{bad.id}", *(f"/tenants/{tenant.id}{path}" for path in own)]

    for path in paths:
        assert page.goto(path).ok
        check(page, path)

    page.goto(f"/tenants/{tenant.id}")
    press(page, "Issue")
    check(page, "a field with a fault")
    page.get_by_label("For whom").fill("finance")
    press(page, "Issue")
    check(page, "a new link")
    page.goto(f"/model-editor?model={model.name}")
    text = page.get_by_label("The model, as JSON")
    text.fill(text.input_value().replace('"scale": 2', '"scale": 1'))
    press(page, "Show what would change")
    check(page, "a model's changes")


def test_each_state_of_a_review(tenant, approver):
    rows = ('V1,01/02/2026,"$1,240.50",12.5%', "V2,03/04/2026,$259.50,0%")
    arrive(tenant, report(header="Asset,Serviced,Cost,Discount", rows=rows))
    page, other = approver(VERSION), approver(VERSION)
    check(page, "a question")

    page.get_by_role("heading", name="Expressions and checks").click()
    press(page, "Add a derived column")
    press(page, "Add a check of each row")
    rules_of(page, "Cost").get_by_label("Greatest").fill("many")
    column(page, "Asset").get_by_label("Name", exact=True).fill("mine")
    settle(page)
    column(other, "Asset").get_by_label("Name", exact=True).fill("theirs")
    rules_of(other, "Cost").get_by_label("Greatest").fill("1000")
    other.get_by_label("Bad rows allowed").fill("1")
    save(other)
    press(page, "Save draft")
    expect(page.get_by_role("region", name="Conflicts")).to_be_visible()
    check(page, "faults and a conflict")

    press(other, "Try")
    expect(other.locator("#trial")).to_contain_text("rows pass")
    check(other, "a trial")
    press(other, "Reject")
    check(other, "rejecting")
    press(other, "Cancel")
    propose(other)
    check(other, "the confirmation")
    confirm(other, "Approve", AGREED)
    check(other, "the outcome")


def test_review_of_a_mapping_as_each_role_sees_it(backend, server, tenant, approver, visit):
    Model(backend, tenant.scratch, MODEL).bind(tenant)
    arrive(tenant, csv("P1,Bergen,paid", header="Waybill,Xq7,Porto"))

    check(approver(VERSION), "a mapping")
    viewer = visit(server.links["viewer"])
    follow(viewer, "Review 1.0.0")
    check(viewer, "a viewer's review")
