"""Previews, confirmations and withdrawals, through the API."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.driver.embedded import query
from tests.polling import eventually
from tests.vehicles import APPENDING, DEPOTS, DEPOTS_QUERY, FILE, csv, placed

pytestmark = pytest.mark.embedded

GRAZ = placed(("04", "Graz"))


def post(api, upload_id, verb, **body):
    return api.post(f"/v1/uploads/{upload_id}/{verb}", json=body)


def listed(api, **query):
    return [one["upload_id"] for one in api.get("/v1/uploads", params=query).json()["uploads"]]


def test_preview_loads_nothing_and_is_listed_only_when_that_is_asked_for(tenant, first, api):
    preview = api.look_at(GRAZ, upload_id="draft")

    look = preview["look"]
    assert (look["fit"], look["row_count"], look["header_row"]) == ("matches", 1, 1)
    assert look["rows"] == [{"row": 2, "values": ["04", "Graz", "", ""]}]
    assert api.get("/v1/uploads/draft").json()["unconfirmed"]
    assert (listed(api), listed(api, previewed="true")) == ([first.id], ["draft", first.id])
    assert tenant.keys("fleet/landing", "=draft/", "manifest") == []

    assert [api.confirm(preview)["customer_status"] for _ in range(2)] == ["Loaded", "Loaded"]
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
    assert listed(api, previewed="true") == ["draft", first.id]


def test_only_what_was_last_shown_can_be_confirmed(tenant, first, api):
    started = api.start(GRAZ, upload_id="draft")
    assert post(api, "draft", "preview").status_code == 409
    api.put_parts(started, GRAZ)
    earlier, latest = api.preview("draft"), api.preview("draft", header_row=1)

    assert post(api, "draft", "confirm", preview_id=earlier["preview_id"]).status_code == 409
    assert post(api, "draft", "preview", encoding="morse").status_code == 400

    api.put_parts(started, placed(("04", "Linz")))
    assert api.confirm(latest)["error_code"] == "FileHashMismatch"
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


@pytest.fixture
def monday(tenant):
    return tenant.onboard(FILE, APPENDING)


def test_repeat_needs_consent_unless_the_earlier_file_no_longer_counts(tenant, monday, api):
    preview = api.look_at(FILE)
    assert preview["look"]["repeats"] == monday.id
    refused = post(api, preview["upload_id"], "confirm", preview_id=preview["preview_id"])
    assert (refused.status_code, "load_repeat" in refused.text) == (409, True)
    assert api.look_at(FILE, corrects=monday.id)["look"]["repeats"] is None
    assert api.look_at(FILE, dataset="trailers")["look"]["repeats"] is None

    tenant.retract(monday)
    assert api.look_at(FILE)["look"]["repeats"] is None


def test_file_that_waits_for_review_is_repeated_too(api):
    waiting = api.confirm(api.look_at(FILE))

    look = api.look_at(FILE)["look"]

    assert (look["fit"], look["repeats"]) == ("new_layout", waiting["upload_id"])


def test_under_the_operators_policy_a_repeat_is_not_the_customers_to_release(tenant, monday, api):
    tenant.set_policy("--hold-repeats", "on")
    held = api.confirm(api.look_at(FILE), load_repeat=True)

    assert held["held"]
    assert post(api, held["upload_id"], "release").status_code == 409
    assert api.act(held["upload_id"], "withdraw")["withdrawn"]
    assert tenant.attention("held") == []
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_file_that_cannot_be_read_cannot_be_confirmed(api):
    preview = api.look_at(b"%PDF-1.7", file_name="scan.pdf")

    refused = post(api, preview["upload_id"], "confirm", preview_id=preview["preview_id"])

    assert (preview["look"]["fit"], refused.status_code) == ("none", 409)
    assert "a PDF" in refused.json()["detail"]


def test_total_of_a_first_file_is_shown_as_left_out(api):
    rows = [f"Part {number},{number}" for number in range(1, 6)]

    look = api.look_at(csv(*rows, "Total,15", header="Part,Stock"))["look"]

    assert (look["row_count"], look["notes"]) == (5, ["Skipped the total: row 7."])


def test_withdrawn_file_is_never_judged_again_and_nobody_is_told_to_act(backend, tenant, api):
    tenant.fleet("tenant", "contact", "--email", "accounts@example.com")
    wrong = api.upload(FILE)["upload_id"]

    assert [api.act(wrong, "withdraw")["withdrawn"] for _ in range(2)] == [True, True]

    tenant.operate(*tenant.schema_arguments("reject"))
    tenant.operate(*tenant.schema_arguments("reopen"))
    tenant.approve(APPENDING)
    for flags in ([], ["--as-version", "1.0.0"]):
        assert "withdrawn by its sender" in tenant.refusal("replay", "--upload", wrong, *flags)
    loaded = api.upload(GRAZ)["upload_id"]
    assert tenant.sql(DEPOTS_QUERY) == [("04", "Graz")]
    assert post(api, loaded, "withdraw").status_code == 409
    assert (tenant.attention("refused"), backend.mail("accounts@example.com")) == ([], [])
    assert [event["upload_id"] for event in backend.events(tenant.id) if "withdrawn" in event] == [
        wrong
    ]


def test_cancelled_upload_cannot_be_sent(first, api):
    preview = api.look_at(GRAZ, upload_id="draft")

    assert api.act("draft", "withdraw")["withdrawn"]

    assert post(api, "draft", "confirm", preview_id=preview["preview_id"]).status_code == 409
    assert [post(api, "draft", verb).status_code for verb in ("complete", "preview")] == [409, 409]
    assert listed(api, previewed="true") == [first.id]


def test_file_that_is_left_unconfirmed_for_a_day_is_dropped_and_not_refused(backend, tenant, api):
    api.look_at(GRAZ, upload_id="draft")
    registry = backend.folder / "registry.sqlite"
    [(body,)] = eventually(lambda: query(registry, "SELECT body FROM items WHERE pk = 'landed'"))
    since = json.loads(body)["record"]["since"]
    earlier = f"{datetime.now(UTC) - timedelta(hours=25):%Y-%m-%dT%H:%M:%SZ}"
    backend.change_registry(
        f"UPDATE items SET body = replace(body, '{since}', '{earlier}') WHERE pk = 'landed'"
    )

    swept = json.loads(backend.fleet("sweep", "--json").stdout)

    assert (swept["missing_manifests"], tenant.verdicts()) == ([], {})
    assert api.get("/v1/uploads/draft").json()["withdrawn"]


def test_dataset_is_known_before_its_first_file_and_respelled_only_under_auto(tenant, api):
    tenant.set_policy("--max-drop", "30%")
    assert api.get("/v1/dataset-names").json() == ["vehicles"]

    sent = [
        api.upload(FILE, dataset="Vehicles", **more) for more in ({"schema_version": "auto"}, {})
    ]

    assert [status["dataset"] for status in sent] == ["vehicles", "Vehicles"]
