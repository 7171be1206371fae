"""Every release must open what an earlier one stored.

Each folder in `stored/` holds one tenant's DynamoDB items and bucket objects, and never changes.
For a new format, add a folder from inside a fresh local stack:

    python -m tests.deployed.test_stored_format tests/deployed/stored/format-N
"""

import json
import sys
import tempfile
from pathlib import Path

import pytest

from tests.driver.package import MANIFEST
from tests.driver.stack import Stack
from tests.driver.tenant import Tenant, verdict_of
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.deployed

STORED = Path(__file__).parent / "stored"
# The rest expires, or can be made again from these.
ZONES = ("fleet/schemas", "fleet/quarantine", "raw", "fleet/landing")
VERDICTS = [
    ("bad-row", "RowValidationFailed"),
    ("correction", "Loaded"),
    ("first", "DuplicateUploadId"),
    ("first", "Loaded"),
    ("mistake", "Loaded"),
    ("parked", "WaitingForSchemaApproval"),
    ("wrong", "Loaded"),
]


def write_fixture(stack, folder, scratch):
    tenant = Tenant(stack, scratch, tenant_id=folder.name)
    tenant.onboard(FILE, CONTRACT, upload_id="first")
    tenant.operate("dataset", "--dataset", tenant.dataset, "--max-drop", "50%")
    wrong = tenant.send(placed(("04", "Wrong")), upload_id="wrong")
    tenant.send(placed(("04", "Graz")), upload_id="correction", corrects=wrong)
    tenant.retract(tenant.send(placed(("01", "Oops")), upload_id="mistake"))
    tenant.send(placed(("05", "")), upload_id="bad-row")
    tenant.send(placed(("06", "Taken")), upload_id="first")
    tenant.send(placed(("07", "Linz")), upload_id="parked", version="1.1.0")

    items = [item for item in stack.items(tenant.id) if not item["pk"]["S"].startswith("events#")]
    company = {"pk": {"S": "companies"}, "sk": {"S": tenant.company}}
    items.append(stack.client("dynamodb").get_item(TableName=stack.table, Key=company)["Item"])
    objects = {
        key: data.decode()
        for zone in ZONES
        for key, data in tenant.contents(zone).items()
        if zone != "fleet/landing" or "/upload_id=parked/" in key
    }
    folder.mkdir(parents=True)
    for name, content in {"items": items, "objects": objects}.items():
        text = json.dumps(content, indent=1, ensure_ascii=False)
        (folder / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def restore(stack, folder):
    """Each object raises an event, so it comes after whatever the trigger and the stages read."""
    assert stack.items(folder.name) == [], "this stack has held the fixture before: use a fresh one"
    # The sweep goes by the list of tenants, and must not find one that is half restored.
    items = json.loads((folder / "items.json").read_bytes())
    for item in sorted(items, key=lambda item: item["pk"]["S"] == "tenants"):
        stack.client("dynamodb").put_item(TableName=stack.table, Item=item)
    objects = json.loads((folder / "objects.json").read_bytes())
    [manifest] = [key for key in objects if key.endswith(MANIFEST)]
    for key in sorted(objects, key=lambda key: key == manifest):
        stack.put(key, objects[key].encode())
    assert stack.process(folder.name, [manifest]) == []


@pytest.mark.parametrize("name", ["format-1"])
def test_stored_tenant_is_read_audited_and_carried_on(stack, tmp_path, name):
    restore(stack, STORED / name)
    tenant = Tenant(stack, tmp_path, tenant_id=name)

    statuses = tenant.ask("status")
    assert sorted((status["upload_id"], verdict_of(status)) for status in statuses) == VERDICTS
    assert [status["upload_id"] for status in statuses if status["retracted"]] == ["mistake"]
    assert [status["upload_id"] for status in statuses if status["superseded"]] == ["wrong"]
    versions = [
        (entry["schema_version"], entry["status"]) for entry in tenant.ask("schema", "list")
    ]
    assert versions == [("1.0.0", "Approved"), ("1.1.0", "Pending")]
    audit = json.loads(tenant.fleet("verify", "--json", check=False).stdout)
    [mismatch] = audit["mismatches"]
    assert "the tenant has no database" in mismatch
    assert (audit["uploads"], audit["raw_packages"]) == (6, 4)

    tenant.operate("rebuild")
    tenant.approve(CONTRACT, version="1.1.0")

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("07", "Linz")]
    assert tenant.ask("verify")["mismatches"] == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_fixture(Stack(), Path(sys.argv[1]), Path(scratch))
