"""A customer leaves and demands deletion."""

import json
import uuid

from tests.polling import eventually
from tests.vehicles import (
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    DEPOTS,
    DEPOTS_QUERY,
    FILE,
    SERVICED,
    placed,
)
from tests.vehicles import with_columns as contract_of


def live_a_life(tenant, secret):
    """Leaves `secret` in files, contracts, records and tables. Returns a loaded upload."""
    tenant.fleet("tenant", "contact", "--email", f"{secret}@example.com")
    tenant.fleet("tenant", "key", "create", "--label", secret)
    tenant.fleet("dataset", "--dataset", "vehicles", "--expect-every", "1w", "--reason", secret)
    loaded = tenant.onboard(placed(("01", secret)), CONTRACT, upload_id=f"{secret}-1")
    tenant.send(placed(("02", secret)), corrects=loaded)
    tenant.send(placed((secret, "")), upload_id=f"{secret}-2")
    tenant.send(placed(("03", secret)), upload_id=loaded.id)
    tenant.send(placed(("04", secret)), version="2.0.0")
    tenant.send(placed(("05", secret)), ids={"company_id": "mistyped"})
    amended = contract_of(ASSET, DEPOT | {"allowed_values": [secret]}, SERVICED, COST)
    tenant.operate(*tenant.schema_arguments("amend", contract=amended), "--reprocess")
    for company in (tenant.company, "misspelt"):
        unfinished = tenant.package(placed(("06", secret)), ids={"company_id": company})
        for _ in range(2):
            tenant.backend.put(unfinished.data_key, unfinished.data)
    tenant.backend.put(tenant.prefix("fleet/landing") + f"{secret}.csv", secret.encode())
    tenant.send(placed(("07", secret)))
    eventually(lambda: tenant.backend.mail(f"{secret}@example.com"))
    return loaded


def holding(backend, text):
    found = backend.everything().items()
    return [name for name, data in found if text in name or text.encode() in data]


def purge(tenant, *flags):
    confirmed = ["--confirm", tenant.id, "--reason", "contract ended"]
    done = tenant.backend.purge("--tenant", tenant.id, "--json", *(flags or confirmed))
    return json.loads(done.stdout)["removed"]


def settled(tenant):
    """All that the tenant has, once its outgoing events have left."""
    return eventually(
        lambda: tenant.backend.everything(tenant.id),
        lambda held: not any("events#" in name or "letters#" in name for name in held),
    )


def test_purge_leaves_none_of_the_tenants_values_and_all_of_its_neighbours(backend, new_tenant):
    leaving, secret = new_tenant(), f"s{uuid.uuid4().hex[:7]}"
    # One id begins with the other, as a careless prefix would miss.
    staying = new_tenant(tenant_id=f"{leaving.id}2")
    staying.onboard(FILE, CONTRACT)
    staying.send(placed(("04", "")))
    live_a_life(leaving, secret)
    assert holding(backend, secret)
    theirs = settled(staying)

    removed = purge(leaving)

    assert (backend.everything(leaving.id), holding(backend, secret)) == ({}, [])
    assert backend.everything(staying.id) == theirs
    assert staying.sql(DEPOTS_QUERY) == DEPOTS
    receipt = json.loads(backend.get(f"fleet/receipts/{leaving.id}.json"))
    [audit] = receipt["audit"]
    assert (receipt["removed"], removed["databases"]) == (removed, 1)
    assert (audit["action"], audit["reason"], bool(audit["by"])) == (
        "purge",
        "contract ended",
        True,
    )
    assert leaving.ask("status", "--attention") == []


def test_nothing_is_removed_by_a_dry_run_or_without_the_id(backend, tenant, first):
    before = settled(tenant)

    planned = purge(tenant, "--dry-run")
    for confirmation in ([], ["--confirm", "yes"]):
        done = backend.purge("--tenant", tenant.id, "--reason", "left", *confirmation, check=False)
        assert (done.returncode, "Nothing was removed" in done.stderr) == (2, True)

    assert backend.everything(tenant.id) == before
    assert all(planned.values())
    assert purge(tenant) == planned


def test_tombstone_stops_late_work_and_a_second_purge_removes_late_files(backend, new_tenant):
    gone, other = new_tenant(), new_tenant()
    first = gone.onboard(FILE, CONTRACT)
    raw = gone.contents("raw")
    purge(gone)
    gone.fleet("verify")
    for command in (
        ["replay", "--upload", first.id],
        ["status", "--upload", first.id],
        ["rebuild"],
        ["tenant", "add", "--company", gone.company],
    ):
        assert "has been purged" in gone.refusal(*command)

    gone.land(late := gone.package(placed(("04", "Graz"))))
    for key, data in raw.items():
        backend.put(key, data)
    other.onboard(FILE, CONTRACT)
    backend.sweep()

    assert len(backend.everything(gone.id)) == len(late.objects()) + len(raw)
    verified = gone.fleet("verify", check=False)
    assert (verified.returncode, "purge must be run again" in verified.stdout) == (1, True)
    purge(gone)
    assert backend.everything(gone.id) == {}
