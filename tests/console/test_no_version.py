"""A sender who knows no version uses the API."""

import gzip
import json
import os

import pytest

from tests.driver import binary
from tests.vehicles import APPENDING, DEPOTS, DEPOTS_QUERY, FILE, HEADER, csv, placed

pytestmark = pytest.mark.embedded

WITH_AXLES = csv("04,Graz,,,3", header=f"{HEADER},Axles")


@pytest.fixture
def twin(tenant):
    return tenant.onboard(FILE, APPENDING)


def test_api_opens_a_version_only_when_it_is_asked_for_auto(first, api):
    assert api.upload(WITH_AXLES)["error_code"] == "SchemaDriftDetected"

    answers = [api.upload(data, schema_version="auto") for data in (FILE, WITH_AXLES)]

    assert [(one["customer_status"], one["schema_version"]) for one in answers] == [
        ("Loaded", "1.0.0"),
        ("WaitingForSchemaApproval", "1.1.0"),
    ]


def test_api_holds_a_repeat_only_when_it_is_asked_to(twin, api):
    held, loaded = api.upload(FILE, hold_repeat=True), api.upload(FILE)

    assert (held["customer_status"], held["held"], held["repeats"]) == ("Uploaded", True, twin.id)
    assert (loaded["customer_status"], loaded["repeats"]) == ("Loaded", None)


def test_command_sends_a_folder_through_the_api(tenant, first, server):
    tenant.file(gzip.compress(placed(("05", "Linz")).encode()), "out/a.csv.gz")
    folder = tenant.file(WITH_AXLES, "out/b.csv").parent
    key = tenant.ask("tenant", "key", "create")["key"]

    done = binary.run(
        *("upload", folder, "--url", server.url, "--dataset", "vehicles", "--version", "auto"),
        *("--wait", "--json"),
        check=False,
        env=os.environ | {"FLEET_KEY": key},
    )

    assert done.returncode == 3, done.stdout + done.stderr
    assert [one["schema_version"] for one in json.loads(done.stdout)] == ["1.0.0", "1.1.0"]
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("05", "Linz")]
