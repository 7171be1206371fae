"""`fleet verify` names each kind of damage to the bucket, the registry and the warehouse."""

import hashlib
import json

import pytest

from tests.vehicles import DEPOTS, DEPOTS_QUERY, placed

pytestmark = pytest.mark.embedded


def removed(zone, *parts):
    def damage(tenant):
        [key] = tenant.keys(zone, *parts)
        tenant.backend.delete(key)

    return damage


def changed(zone, part, old, new):
    def damage(tenant):
        [key] = tenant.keys(zone, part)
        assert old in tenant.backend.get(key)
        tenant.backend.put(key, tenant.backend.get(key).replace(old, new))

    return damage


def in_warehouse(script):
    return lambda tenant: tenant.backend.change_warehouse(tenant.id, script)


def forgotten(kind):
    return lambda tenant: tenant.backend.change_registry(
        f"DELETE FROM items WHERE pk GLOB '{kind}#*'"
    )


def changed_with_its_hash(tenant):
    records = tenant.read("raw", "records.jsonl")
    versions = (records, records.replace(b"Leeds", b"Paris"))
    changed("raw", "records.jsonl", *versions)(tenant)
    hashes = (hashlib.sha256(data).hexdigest().encode() for data in versions)
    changed("raw", "/manifest.json", *hashes)(tenant)


RAW_REPORT, STAGING = "validation-report.json", "fleet__vehicles__v1_0_0"
DAMAGE = {
    "records gone": (removed("raw", "records.jsonl"), "records.jsonl is missing"),
    "records forged": (changed_with_its_hash, "records that validation did not write"),
    "original changed": (changed("raw", "original.csv", b"Leeds", b"Paris"), "original.csv"),
    "manifest gone": (removed("raw", "/manifest.json"), "manifest.json is missing"),
    "manifest broken": (changed("raw", "/manifest.json", b"{", b"["), "manifest.json"),
    "report changed": (changed("raw", RAW_REPORT, b'"valid"', b'"invalid"'), "another report"),
    "reference gone": (removed("raw", "schema-ref.json"), "no schema-ref.json"),
    "raw contract changed": (changed("raw", "contract.json", b"merge", b"append"), "contract.json"),
    "reason gone": (removed("fleet/quarantine", "reason.json"), "reason RowValidationFailed"),
    "load file broken": (changed("load", ".parquet", b"PAR1", b"RAP1"), "part-000.parquet"),
    "export gone": (removed("curated", ".parquet"), "should have 3 rows"),
    "export broken": (changed("curated", ".parquet", b"PAR1", b"RAP1"), "not Parquet"),
    "curated row gone": (in_warehouse("DELETE FROM vehicles WHERE asset = '02'"), "has 2 rows"),
    "curated row twice": (
        in_warehouse("INSERT INTO vehicles SELECT * FROM vehicles"),
        "has 6 rows",
    ),
    "curated value changed": (in_warehouse("UPDATE vehicles SET depot = 'X'"), "curated.vehicles"),
    "curated table gone": (in_warehouse("DROP TABLE vehicles"), "cannot be read"),
    "staged row gone": (in_warehouse(f"DELETE FROM {STAGING} WHERE asset = '02'"), "2 in staging"),
    "ledger emptied": (in_warehouse("DELETE FROM batches__vehicles"), "does not have it"),
    "warehouse gone": (lambda tenant: tenant.backend.lose_warehouse(tenant.id), "no database"),
    "upload forgotten": (forgotten("uploads"), "belongs to no accepted upload"),
    "batch forgotten": (forgotten("etl-batches"), "its batch has no record"),
    "version forgotten": (forgotten("schemas"), "a contract that was not approved"),
    "open work forgotten": (forgotten("open"), "not among the open work"),
}


@pytest.fixture
def busy(tenant, first):
    """The tenant has a loaded, a refused and a waiting upload."""
    refused, waiting = placed(("04", "")), placed(("04", "Graz"))
    tenant.deliver(tenant.package(refused), tenant.package(waiting, version="2.0.0"))


@pytest.mark.parametrize(("damage", "words"), DAMAGE.values(), ids=DAMAGE)
def test_damage_is_named(tenant, busy, damage, words):
    damage(tenant)
    tenant.is_damaged = True

    done = tenant.fleet("verify", check=False)

    assert (done.returncode, words in done.stdout) == (1, True), done.stdout + done.stderr


def test_sound_home_is_counted_and_left_as_it_was(tenant, busy):
    home = tenant.backend
    before = {key: home.get(key) for key in home.keys("")}, tenant.ask("status")

    found = tenant.ask("verify")

    counts = {"uploads": 3, "raw_packages": 1, "files_hashed": 2, "unfinished": 1}
    assert found == counts | {"mismatches": []}
    assert ({key: home.get(key) for key in home.keys("")}, tenant.ask("status")) == before


def test_files_that_may_expire_are_not_missed(tenant, busy):
    for key in [*tenant.keys("fleet/ready"), *tenant.keys("load"), *tenant.keys("fleet/profiling")]:
        tenant.backend.delete(key)
    assert tenant.ask("verify")["mismatches"] == []


def test_every_mismatch_is_listed_under_its_own_tenant(tenant, first, new_tenant):
    other = new_tenant()
    removed("raw", "records.jsonl")(tenant)
    removed("raw", "original.csv")(tenant)
    tenant.is_damaged = True

    done = tenant.backend.fleet("verify", "--json", check=False)

    owners = [mismatch.partition(":")[0] for mismatch in json.loads(done.stdout)["mismatches"]]
    assert (done.returncode, owners) == (1, [tenant.id] * 2)
    assert other.ask("verify")["mismatches"] == []


def test_ledger_is_held_to_the_registry_and_a_rebuild_settles_them(tenant, first):
    correction = tenant.send(placed(("01", "Graz")), corrects=first)
    batch_id = tenant.status(correction)["batch_id"]
    # The ledger still agrees with itself, but has the two in the other order.
    tenant.backend.change_warehouse(
        tenant.id,
        f"UPDATE batches__vehicles SET live = 1 - live, sequence = iif(batch_id = '{batch_id}',"
        " '0', sequence)",
    )

    done = tenant.fleet("verify", check=False)

    assert done.returncode == 1
    assert f"{batch_id} is live in the registry, but not in the warehouse" in done.stdout
    tenant.operate("rebuild")
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz")]


@pytest.mark.parametrize("intact_bytes", [0, 4096])
def test_rebuild_mends_a_damaged_warehouse_file(tenant, first, intact_bytes):
    path = tenant.backend.folder / f"warehouse/fleet_{tenant.id}.sqlite"
    sound = path.read_bytes()
    path.write_bytes(sound[:intact_bytes].ljust(len(sound), b"?"))
    assert tenant.fleet("verify", check=False).returncode != 0

    tenant.operate("rebuild")

    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
