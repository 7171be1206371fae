"""Gives each test a server of its own, and pages that must not complain."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.browser import launched
from tests.console.portal import DESKTOP, PHONE, Portal
from tests.console.server import serving
from tests.polling import PATIENCE_SECONDS


@pytest.fixture
def server(backend, tenant):
    """Ask for it after `first`, which processes its upload by itself."""
    with serving(backend) as running:
        yield running
    # The server may have been stopped at work, and the tenant is verified next.
    backend.fleet("run")


@pytest.fixture
def api(server, tenant):
    return server.customer(tenant)


# Not for the session: Playwright holds the thread's event loop for as long as it lives.
@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with launched() as chromium:
        yield chromium


@pytest.fixture
def visit(browser, server):
    """Opens a link in a browser of its own, which says yes to all but leaving work behind.

    A script's error, a breach of the content security policy or an alert fails the test.
    """
    contexts, complaints = [], []

    def note(message):
        # A form that is refused comes back as 401, 409 or 422, which Chromium logs.
        if message.type == "error" and not re.search("status of (401|409|422)", message.text):
            complaints.append(message.text)

    def answer(dialog):
        if dialog.type == "beforeunload":
            dialog.dismiss()
            return
        if dialog.type != "confirm":
            complaints.append(dialog.message)
        dialog.accept()

    def open_link(link, path=None, **options):
        contexts.append(browser.new_context(base_url=server.url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.on("console", note)
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("dialog", answer)
        page.goto(link)
        if path:
            page.goto(path)
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def customer(server, tenant, visit):
    return Portal(visit(server.link(tenant)))


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def customer_at_any_size(request, server, tenant, visit):
    return Portal(visit(server.link(tenant), viewport=request.param))


@pytest.fixture
def approver(server, tenant, visit):
    """Each call opens a page of the tenant's in another browser."""
    return lambda path: visit(server.links["approver"], f"/tenants/{tenant.id}{path}")
