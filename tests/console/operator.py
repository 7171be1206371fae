"""An operator at the console."""

from playwright.sync_api import expect

from tests.console.browser import column, follow, press
from tests.polling import eventually


def arrive(tenant, data, **options):
    """Lands a package for the server to process, and waits for its first verdict."""
    package = tenant.package(data, **options)
    tenant.land(package)
    eventually(lambda: tenant.verdicts().get(package.id) not in (None, "Uploaded"))
    return package


def settle(page):
    """Waits until the review shows the server's answer to all that has been typed."""
    page.evaluate("document.activeElement.blur()")
    expect(page.locator("#review")).not_to_have_attribute("aria-busy", "true")


def rules_of(page, name):
    """Unfolds a column's formats and rules."""
    group = column(page, name)
    group.locator("summary").click()
    return group


def unfold(page, heading):
    page.get_by_role("heading", name=heading).click()


def question(page, name):
    return column(page, f"Question about {name}")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def loaded_rows(page):
    return region(page, "As loaded").locator("tbody tr")


def concerns(page):
    return page.get_by_role("list", name="Look twice").get_by_role("listitem")


def save(page):
    press(page, "Save draft")
    expect(page.locator("#saving")).to_have_text("The draft is saved.")


def propose(page, verb="Approve"):
    """Goes on to the confirmation, and waits for its trial."""
    press(page, verb)
    page.wait_for_url("**/trials/*")
    expect(page.get_by_role("button", name=f"{verb} now")).to_be_visible()


def confirm(page, verb="Approve", *boxes):
    """Ticks the boxes, decides, and waits until the page says what came of it."""
    for box in boxes:
        page.get_by_label(box).check()
    press(page, f"{verb} now")
    expect(page.get_by_role("status")).to_contain_text("That is done")


def decide(page, verb="Approve", *boxes):
    propose(page, verb)
    confirm(page, verb, *boxes)


def close(page, verb, message=""):
    """Rejects or deprecates the version."""
    press(page, verb)
    page.get_by_label("Message to the sender").last.fill(message)
    page.keyboard.press("Enter")
    expect(region(page, "Versions")).to_be_visible()


def open_version(page, number="1.0.0"):
    """Goes from a decision's outcome to the review."""
    follow(page, "All of vehicles")
    follow(page, number)


AGREED = "That is what I want"
BREAKING = "Allow the breaking change"
