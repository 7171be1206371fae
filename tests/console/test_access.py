"""Every route in routes.rs, tried by everyone who must not get in."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.console.server import BODIES, serving
from tests.driver.model import Model
from tests.polling import eventually
from tests.scenarios.parcels import MODEL
from tests.vehicles import FILE, csv

pytestmark = pytest.mark.embedded

SOURCE = (Path(__file__).parents[2] / "shared/console/src/routes.rs").read_text()
TABLE = re.search(r"pub const ROUTES.*?^\];", SOURCE, re.M | re.S)[0]


@dataclass
class Route:
    method: str
    path: str
    access: str


ROUTES = [Route(*row) for row in re.findall(r'(get|post)\(\s*"(\S+)",\s*Access::(\w+)', TABLE)]
GUARDED = [route for route in ROUTES if route.access != "Open"]


def routes(*access, method=None):
    found = [one for one in ROUTES if one.access in access and method in (None, one.method)]
    assert found
    return found


@pytest.fixture
def ask(backend, tenant, first, api):
    """Calls a route about things that exist, with the caller's form token unless given another."""
    bad = api.confirm(api.look_at(csv("04,,,")))["upload_id"]
    ids = {"tenant": tenant.id, "dataset": "vehicles", "version": "1.0.0", "name": "errors.xlsx"}
    ids |= {"upload": bad, "batch": tenant.status(first)["batch_id"]}
    ids |= {"model": Model(backend, tenant.scratch, MODEL).name, "trial": "0" * 16}

    def call(caller, route, token=None, **other_ids):
        # The server reads no stranger's body, and so cannot keep their connection.
        headers = {"Connection": "close"}
        headers["x-form-token"] = caller.form_token if token is None else token
        body = BODIES.get(route.path) if route.method == "post" else None
        path = route.path.format(**ids | other_ids)
        return caller.request(route.method, path, headers=headers, json=body)

    return call


def test_table_is_read_whole_and_only_these_routes_are_open():
    assert len(ROUTES) == TABLE.count("Access::")
    assert {route.access for route in GUARDED} == {"Customer", "Viewer", "Approver"}
    assert {route.path for route in routes("Open")} == {
        "/assets/{name}",
        "/enter",
        "/signed-out",
        "/auth/start",
        "/auth/callback",
        "/v1/openapi.json",
    }
    assert [route.path for route in routes("Viewer", method="post")] == ["/leave"]


def test_no_route_opens_without_a_credential_that_holds(server, tenant, ask):
    key = tenant.ask("tenant", "key", "create")
    link = tenant.ask("tenant", "link", "--url", server.url)
    brief = server.link(tenant, "--expires-in", "1s")
    callers = {
        "nobody": server.anyone(),
        "wrong secret": server.anyone(key=tenant.ask("tenant", "key", "create")["key"][:-1]),
        "revoked key": server.anyone(key=key["key"]),
        "revoked link": server.anyone(link=link["link"]),
        "expired link": server.anyone(),
        "signed out": server.anyone(),
    }
    assert callers["revoked key"].get("/v1/uploads").status_code == 200
    for credential in (key, link):
        tenant.fleet("tenant", "key", "revoke", "--id", credential["id"])
    # The cookies are set here, since a client would drop them by itself.
    callers["expired link"].cookies["fleet_customer"] = brief.split("token=")[1]
    eventually(lambda: server.anyone().get(brief).status_code == 401)
    operator = server.operator("approver")
    callers["signed out"].cookies.update(operator.cookies)
    assert operator.post("/leave", data={"form_token": operator.form_token}).status_code == 200

    for name, caller in callers.items():
        for route in GUARDED:
            assert ask(caller, route).status_code == 401, (name, route)


def test_each_credential_opens_its_own_routes_alone(server, tenant, api, ask):
    link = server.anyone(link=server.link(tenant))
    viewer, approver = server.operator("viewer"), server.operator("approver")
    posing = server.anyone(key=approver.cookies["fleet_operator"])
    posing.cookies["fleet_operator"] = link.cookies["fleet_customer"]
    cases = [
        ([api, link], routes("Customer", method="get"), 200),
        ([viewer, approver], routes("Viewer", method="get"), 200),
        ([api, link, posing], routes("Viewer", "Approver"), 401),
        ([viewer, approver, posing], routes("Customer"), 401),
        ([viewer], routes("Approver"), 403),
    ]

    for callers, tried, status in cases:
        for number, caller in enumerate(callers):
            for route in tried:
                assert ask(caller, route).status_code == status, (number, route)
    # The approver gets as far as each handler, which finds the empty form or the unknown trial.
    for route in routes("Approver"):
        assert ask(approver, route).status_code in (200, 303, 400, 404, 409, 422), route


def test_what_is_another_tenants_looks_like_what_does_not_exist(server, tenant, new_tenant, ask):
    other = new_tenant()
    for caller in (server.customer(other), server.anyone(link=server.link(other))):
        for route in routes("Customer"):
            if "{" in route.path:
                answer = ask(caller, route)
                absent = ask(caller, route, upload="absent", dataset="absent")
                assert (answer.status_code, answer.text) == (404, absent.text), route
            elif route.method == "get":
                answer = ask(caller, route)
                assert answer.status_code == 200, route
                assert "vehicles" not in answer.text and tenant.id not in answer.text, route


def test_cookie_changes_nothing_without_its_own_form_token(server, tenant, ask):
    link, approver = server.anyone(link=server.link(tenant)), server.operator("approver")
    anothers = server.operator("viewer").form_token

    for route in routes("Customer", "Viewer", "Approver", method="post"):
        for token in ("", anothers):
            answer = ask(link if route.access == "Customer" else approver, route, token)
            assert answer.status_code == 403, route
            assert "did not come from this site" in answer.text


def test_every_answer_carries_the_guards(server, tenant, ask):
    entered = server.anyone().get(server.link(tenant))
    assert "HttpOnly; SameSite=Lax" in entered.headers["Set-Cookie"]

    for answer in [entered, *(ask(server.operator("viewer"), route, "") for route in ROUTES)]:
        policy = answer.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Cache-Control"] == "no-store"


def test_key_is_stored_only_as_a_hash_and_is_no_sign_in_link(backend, tenant):
    key = tenant.ask("tenant", "key", "create")["key"]
    with serving(backend) as server:
        server.anyone(key=key).upload(FILE)
        assert server.anyone().get(f"/enter?token={key}").status_code == 401

    secret = key.rsplit(".", 1)[1]
    files = [path for path in backend.folder.rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []
    assert secret not in tenant.fleet("tenant", "key", "list", "--json").stdout
