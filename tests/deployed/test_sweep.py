"""The sweep does its work under the function's role, and under the operators' policy."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.polling import eventually
from tests.vehicles import FILE, placed

pytestmark = pytest.mark.deployed

SWEEPS = {
    "function": lambda stack: stack.invoke("sweep", {"full": True}),
    "command": lambda stack: stack.fleet("sweep", "--full"),
}


def backdate(stack, tenant):
    """Makes the tenant's open work look as if it had shown no life for two days."""
    long_ago = f"{datetime.now(UTC) - timedelta(days=2):%Y-%m-%dT%H:%M:%SZ}"
    for item in stack.items(tenant.id):
        body = json.loads(item["body"]["S"])
        if "since" in body["record"]:
            body["record"]["since"] = long_ago
            item["body"]["S"] = json.dumps(body)
            stack.client("dynamodb").put_item(TableName=stack.table, Item=item)


@pytest.mark.parametrize("sweep", SWEEPS)
def test_file_without_a_manifest_is_reported_after_a_day(stack, tenant, sweep):
    upload = tenant.package(FILE)
    stack.put(upload.data_key, upload.data)
    eventually(lambda: [item for item in stack.items(tenant.id) if item["pk"]["S"] == "landed"])
    backdate(stack, tenant)

    SWEEPS[sweep](stack)

    assert tenant.verdict(upload) == "MissingUploadManifest"
    assert tenant.read("fleet/quarantine", "/original/") == upload.data


@pytest.mark.parametrize("sweep", SWEEPS)
def test_stalled_batch_is_restarted(stack, tenant, first, sweep):
    upload = tenant.package(placed(("04", "Kristiansand")))
    with stack.refusing_long_depots(tenant.id):
        tenant.land(upload)
        assert len(tenant.process(upload)) == 1
    backdate(stack, tenant)

    SWEEPS[sweep](stack)

    eventually(lambda: tenant.verdict(upload), lambda verdict: verdict == "Loaded")
    assert stack.finish(tenant.id) == []
