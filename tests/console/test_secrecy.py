"""A viewer never sees a sensitive value, and each download is recorded."""

import html
import io
import json
import re
import zipfile

import pytest

from tests.console.server import VERSION
from tests.vehicles import ASSET, COST, DEPOT, HEADER, SERVICED, csv, with_columns

pytestmark = pytest.mark.embedded

SECRET = "hush"
HIDDEN = DEPOT | {"sensitive": True, "unique": True, "max_length": 8}
CONTRACT = with_columns(ASSET, HIDDEN, SERVICED, COST)
GOOD = csv("01,hush1,2026-01-20,1", "02,hush2,2026-01-21,2")
FILES = ("errors.xlsx", "rejected-rows.jsonl", "original.csv", "validation-report.json")


def text_of(answer):
    if not answer.content.startswith(b"PK"):
        return answer.text
    workbook = zipfile.ZipFile(io.BytesIO(answer.content))
    return "".join(workbook.read(name).decode() for name in workbook.namelist())


def crawl(caller):
    """The text of every page and file that links lead to."""
    seen, queue = {}, ["/"]
    while queue:
        if (path := queue.pop()) not in seen:
            answer = caller.get(path)
            assert answer.status_code == 200, (path, answer.text)
            seen[path] = text_of(answer)
            queue += map(html.unescape, re.findall(r'<a [^>]*href="(/[^"]*)"', seen[path]))
    return seen


def assert_kept_from_viewer(server):
    shown = crawl(server.operator("viewer"))
    assert any(path.endswith("errors.xlsx") for path in shown)
    leaks = {path: re.findall(f".{{0,80}}{SECRET}.{{0,20}}", text) for path, text in shown.items()}
    assert {path: found for path, found in leaks.items() if found} == {}
    assert any(SECRET in text for text in crawl(server.operator("approver")).values())
    return "".join(shown.values())


def test_no_link_leads_a_viewer_to_a_sensitive_value(server, tenant, api):
    api.upload(GOOD)
    tenant.approve(CONTRACT)
    for data in (
        csv("03,hush-too-long,,"),
        csv("03,hush3,plainly-wrong,"),
        csv("03,hush3,,", "04,hush3,,"),
        csv("03,Graz,hush3,,1", "04,hush4"),
        csv('03,"hush3,,'),
        csv("04,hush4,,", header="03,hush3,,"),
    ):
        assert api.upload(data)["customer_status"] == "Rejected"
    api.upload(GOOD.replace("Depot", "Depot name"), schema_version="1.1.0")

    assert "plainly-wrong" in assert_kept_from_viewer(server)


def test_column_that_becomes_sensitive_is_hidden_in_earlier_uploads(server, tenant, api):
    api.upload(GOOD)
    tenant.approve(with_columns(ASSET, HIDDEN | {"sensitive": False}, SERVICED, COST))
    api.upload(csv("03,hush-too-long,,", "04,hush4,,", "05,hush4,,"))
    assert SECRET in server.operator("viewer").get(f"/tenants/{tenant.id}{VERSION}").text

    tenant.fleet(*tenant.schema_arguments("amend", contract=CONTRACT))

    assert_kept_from_viewer(server)


@pytest.mark.parametrize("has_header", [True, False])
def test_file_that_has_lost_its_header_gives_away_no_sensitive_value(
    server, tenant, api, has_header
):
    api.upload(GOOD)
    tenant.approve(with_columns(ASSET, DEPOT | {"sensitive": True}, SERVICED, COST))
    api.upload(csv("03,hush3,plainly-wrong,"))
    headerless = csv("04,hush4,2026-01-21,2", header="03,hush3@example.com,2026-01-20,1")

    api.upload(headerless, schema_version="1.1.0", has_header=has_header)

    assert "Only an approver sees this version's columns" in assert_kept_from_viewer(server)


def test_new_column_is_shown_to_a_viewer_unless_it_may_be_a_sensitive_one(server, tenant, api):
    api.upload(GOOD)
    tenant.approve(CONTRACT)
    api.upload(csv("03,hush3,plainly-wrong,"))
    api.upload(csv("01,hush1,,1,mauve", header=f"{HEADER},Colour"), schema_version="1.1.0")
    api.upload(csv("01,,1,hush1", header="Asset,Serviced,Cost,Xq7"), schema_version="1.2.0")

    assert "mauve" in assert_kept_from_viewer(server)


def test_broken_record_and_repeated_key_give_away_no_sensitive_value(server, tenant, api):
    good = json.dumps({"Asset": "01", "Depot": "hush1"}) + "\n"
    api.upload(good, file_name="export.jsonl")
    tenant.approve(with_columns(ASSET, HIDDEN, primary_key=["asset", "depot"]))
    for rest in ('{"Depot": "hush2",\n', '"hush2"\n', good, '{"Depot": ["hush2"]}\n'):
        assert api.upload(good + rest, file_name="export.jsonl")["customer_status"] == "Rejected"

    assert_kept_from_viewer(server)


def test_each_role_gets_its_own_files_and_each_download_is_recorded(tenant, first, server, api):
    bad = api.upload(csv("04,,,"))["upload_id"]
    page = f"/tenants/{tenant.id}/uploads/{bad}"
    viewer, approver = server.operator("viewer"), server.operator("approver")

    def taken(caller, place):
        return tuple(name for name in FILES if caller.get(f"{place}/files/{name}").ok)

    assert taken(viewer, page) == FILES[:1]
    assert taken(api, f"/v1/uploads/{bad}") == FILES[:2]
    assert taken(approver, page) == FILES

    recorded = re.findall(r"<td>download ([^<]+)</td><td>(.*?)</td>", viewer.get(page).text)
    assert sorted(name for name, _ in recorded) == sorted(FILES[:1] + FILES[:2] + FILES)
    assert sum(who.startswith("customer (Key ") for _, who in recorded) == 2
