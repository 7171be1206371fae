"""With IAM enforced, customers and stages can do their own work and nothing else."""

import os
import uuid

import pytest
from botocore.exceptions import ClientError

from scripts import customer_credentials
from tests.driver import binary, roles
from tests.vehicles import DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.deployed

FLEET_RAW = "source_type=fleet/dataset=d/schema_version=1.0/dt=2026-03-09/batch_id=b/"
ZONES = [
    "fleet/inbox",
    *(f"fleet/{zone}" for zone in ("landing", "profiling", "schemas", "validation", "ready")),
    *("fleet/quarantine", "raw", "load", "curated", "failed"),
]
WRITES = {
    "trigger": set(),
    "manifest-check": {"fleet/landing", "fleet/quarantine"},
    "profile": {"fleet/profiling", "fleet/quarantine"},
    "resolve-schema": {"fleet/schemas", "fleet/quarantine"},
    "validate": {"fleet/profiling", "fleet/validation", "fleet/ready", "fleet/quarantine"},
    "publish": {"raw"},
    "convert-to-parquet": {"load"},
    "load-warehouse": {"load"},
    "record-failure": {"failed"},
    "sweep": {"fleet/schemas", "fleet/quarantine"},
    "notify": set(),
    "api": {"fleet/landing", "fleet/schemas"},
    "rehearse": set(),
}


class Bucket:
    """The stack's bucket, as the holder of some credentials finds it."""

    def __init__(self, stack, credentials):
        self._s3, self._stack = roles.client("s3", credentials), stack

    def allows(self, operation, **arguments):
        try:
            getattr(self._s3, operation)(Bucket=self._stack.bucket, **arguments)
        except ClientError as error:
            if error.response["Error"]["Code"] != "AccessDenied":
                raise
            return False
        return True

    def rights_in(self, folder):
        """What the holder may do with a file that is in the folder."""
        key = f"{folder}probe-{uuid.uuid4().hex}"
        self._stack.put(key, b"")
        allowed = {
            "get": self.allows("get_object", Key=key),
            "list": self.allows("list_objects_v2", Prefix=folder),
            "put": self.allows("put_object", Key=key),
            "delete": self.allows("delete_object", Key=key),
        }
        return {right for right, is_allowed in allowed.items() if is_allowed}

    def writable_zones(self, company, tenant_id):
        keys = {
            zone: f"{zone}/company_id={company}/tenant_id={tenant_id}/{FLEET_RAW}data/probe"
            for zone in ZONES
        }
        return {zone for zone, key in keys.items() if self.allows("put_object", Key=key)}


def test_customer_can_only_put_under_their_own_landing_prefix(stack):
    bucket = Bucket(stack, customer_credentials.issue(stack.name, "haulage", "own"))
    key = "fleet/landing/company_id=haulage/tenant_id=own/probe"

    assert bucket.writable_zones("haulage", "own") == {"fleet/landing"}
    assert bucket.writable_zones("haulage", "own2") == set()
    assert bucket.writable_zones("rival", "own") == set()
    assert bucket.allows("put_object", Key=key)
    assert not bucket.allows("get_object", Key=key)
    assert not bucket.allows("delete_object", Key=key)
    assert not bucket.allows("list_objects_v2", Prefix=key)
    assert bucket.rights_in("fleet/inbox/company_id=haulage/tenant_id=own/") == set()


def test_inbox_credentials_reach_nothing_but_their_own_inbox(stack):
    bucket = Bucket(stack, customer_credentials.issue(stack.name, "haulage", "own", inbox=True))
    own = "company_id=haulage/tenant_id=own/"
    others = ["company_id=haulage/tenant_id=own2/", "company_id=rival/tenant_id=own/"]

    assert bucket.writable_zones("haulage", "own") == {"fleet/inbox"}
    assert bucket.rights_in(f"fleet/inbox/{own}") == {"put", "get", "delete", "list"}
    for folder in (f"fleet/landing/{own}", *(f"fleet/inbox/{other}" for other in others)):
        assert bucket.rights_in(folder) == set(), folder
    for prefix in ("", "fleet/inbox/", f"fleet/inbox/{own}".removesuffix("/")):
        assert not bucket.allows("list_objects_v2", Prefix=prefix), prefix


def test_inbox_credentials_for_a_dataset_reach_only_its_folder(stack):
    credentials = customer_credentials.issue(stack.name, "haulage", "own", ["vehicles"], inbox=True)
    bucket, inbox = Bucket(stack, credentials), "fleet/inbox/company_id=haulage/tenant_id=own/"

    assert bucket.rights_in(f"{inbox}dataset=vehicles/") == {"put", "get", "delete", "list"}
    assert bucket.rights_in(f"{inbox}dataset=vehicles2/") == set()
    assert bucket.rights_in(inbox) == set()


def test_credentials_are_not_issued_for_a_wildcard(stack):
    with pytest.raises(ValueError, match="not an id"):
        customer_credentials.issue(stack.name, "haulage", "*")


def test_upload_command_needs_only_the_customers_rights_even_for_a_large_file(stack, tenant):
    credentials = customer_credentials.issue(stack.name, tenant.company, tenant.id, ["vehicles"])
    without_region = {name: value for name, value in os.environ.items() if "REGION" not in name}
    path = tenant.scratch / "vehicles.csv"
    # Past the size of a part, and quick to refuse once it has landed.
    path.write_bytes(FILE.encode() + b"04,Graz,,\n" * 2_000_000)

    def upload(dataset):
        return binary.run(
            *("upload", path, "--bucket", stack.bucket, "--company", tenant.company),
            *("--tenant", tenant.id, "--dataset", dataset, "--version", "1.0.0"),
            env=without_region | credentials,
            check=False,
        )

    tenant.fleet("tenant", "suspend", "--reason", "only landing is under test")
    assert "AccessDenied" in upload("drivers").stderr
    assert tenant.keys("fleet/landing") == []
    done = upload("vehicles")
    assert done.returncode == 0, done.stderr
    [key] = tenant.keys("fleet/landing", "/source/")
    assert stack.get(key) == path.read_bytes()
    assert "-" in stack.client("s3").head_object(Bucket=stack.bucket, Key=key)["ETag"]
    assert stack.process(tenant.id, tenant.keys("fleet/landing", "/metadata/")) == []


@pytest.mark.parametrize("function", WRITES)
def test_function_writes_only_its_own_zones(stack, function):
    bucket = Bucket(stack, roles.assume(stack.function(function)["Role"]))
    assert bucket.writable_zones("haulage", "probed") == WRITES[function]
    for zone in ("fleet/inbox", "fleet/landing", "raw"):
        assert not bucket.allows("delete_object", Key=f"{zone}/probe")


def test_operator_writes_nothing_in_raw_but_a_retraction_and_deletes_nothing(stack):
    bucket = Bucket(stack, stack.operator)
    writable = {"fleet/inbox", "fleet/landing", "fleet/schemas", "fleet/quarantine"}

    assert bucket.writable_zones("haulage", "probed") == writable
    for zone in ZONES:
        assert not bucket.allows("delete_object", Key=f"{zone}/probe")


def test_operator_can_plan_a_purge_but_not_carry_it_out(stack, tenant, first):
    before = tenant.contents("raw"), tenant.contents("fleet/landing"), tenant.sql(DEPOTS_QUERY)
    assert tenant.ask("tenant", "purge", "--dry-run")["removed"]["object_versions"] > 0

    complaint = tenant.refusal("tenant", "purge", "--confirm", tenant.id, "--reason", "left")

    assert "AccessDenied" in complaint
    assert (tenant.contents("raw"), tenant.contents("fleet/landing")) == before[:2]
    # The tenant goes on as if nobody had tried.
    assert tenant.sql(DEPOTS_QUERY) == before[2]
    assert tenant.verdict(tenant.send(placed(("04", "Graz")))) == "Loaded"


def test_purge_role_reads_no_file_and_cannot_remove_a_receipt(stack, tenant, first):
    bucket = Bucket(stack, roles.assume(stack.outputs["PurgeRoleArn"]))

    assert bucket.writable_zones("haulage", "probed") == set()
    assert not bucket.allows("get_object", Key=first.data_key)
    assert not bucket.allows("delete_object", Key="fleet/receipts/probed.json")


def test_bucket_policy_keeps_even_an_administrator_out_of_fleets_raw(stack):
    bucket = Bucket(stack, roles.allowed({"Effect": "Allow", "Action": "s3:*", "Resource": "*"}))
    batch = f"raw/company_id=haulage/tenant_id=probed/{FLEET_RAW}"

    assert bucket.writable_zones("haulage", "probed") == set(ZONES) - {"raw"}
    assert not bucket.allows("put_object", Key=batch + "manifest.json")
    assert not bucket.allows("delete_object", Key=batch + "manifest.json")
