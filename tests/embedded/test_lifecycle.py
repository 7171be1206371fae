"""What only a home shows of the lifecycle: retention, a terminal, and a purge that is cut short."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from tests.driver import binary
from tests.vehicles import ASSET, CONTRACT, COST, DEPOT, DEPOTS, DEPOTS_QUERY, SERVICED, csv, placed
from tests.vehicles import with_columns as contract_of

pytestmark = pytest.mark.embedded

EXPIRING = ["fleet/quarantine", "fleet/profiling", "fleet/validation"]
LASTING = ["fleet/landing", "fleet/schemas", "fleet/ready", "raw", "load", "curated"]


def grow_old(tenant, days):
    """Dates every file, and each refusal, that many days back."""
    then = datetime.now(UTC) - timedelta(days=days)
    for key in tenant.backend.keys(""):
        os.utime(tenant.backend.bucket / key, (then.timestamp(), then.timestamp()))
    tenant.backend.change_registry(
        f"UPDATE items SET body = json_replace(body, '$.record.refused.at', '{then:%FT%TZ}')"
        " WHERE pk LIKE 'uploads#%'"
    )


def test_retention_removes_only_old_artifacts_of_the_zones_that_have_one(backend, tenant, first):
    tenant.send(placed(("04", "")))
    grow_old(tenant, days=31)
    backend.sweep()
    assert all(tenant.keys(zone) for zone in EXPIRING)
    lasting = [tenant.contents(zone) for zone in LASTING]

    backend.fleet("retention", "--quarantine", "30", "--profiling", "32", "--reason", "policy")
    backend.sweep()

    assert [bool(tenant.keys(zone)) for zone in EXPIRING] == [False, True, True]
    assert [tenant.contents(zone) for zone in LASTING] == lasting
    [audit] = json.loads(backend.fleet("retention", "--json").stdout)["audit"]
    assert audit["reason"] == "policy"
    fresh = tenant.send(placed(("05", "")))
    backend.sweep()
    assert tenant.reason(fresh)["reason_code"] == "RowValidationFailed"


def test_work_goes_on_after_its_artifacts_have_expired(backend, tenant):
    tenant.onboard(csv("01,Graz,,1"), contract_of(ASSET, DEPOT, SERVICED, COST | {"max": 100}))
    tenant.send(csv("02,Linz,,200"))
    tenant.send(placed(("03", "Wels")), version="1.1.0")
    backend.fleet("retention", "--quarantine", "1", "--profiling", "1", "--validation", "1")
    grow_old(tenant, days=2)
    backend.sweep()
    assert [tenant.keys(zone) for zone in EXPIRING] == [[], [], []]
    tenant.fleet("verify")

    tenant.operate(*tenant.schema_arguments("amend", contract=CONTRACT), "--reprocess")
    tenant.approve(version="1.1.0")

    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz"), ("03", "Wels")]


def test_purge_that_failed_half_way_is_reported_and_resumed(backend, tenant, first):
    purge = ["--tenant", tenant.id, "--confirm", tenant.id, "--reason", "left"]
    obstacle = backend.folder / f"warehouse/fleet_{tenant.id}.sqlite-shm"
    obstacle.unlink(missing_ok=True)
    obstacle.mkdir()

    assert backend.purge(*purge, check=False).returncode == 2

    obstacle.rmdir()
    assert tenant.keys("raw") == [] and backend.everything(tenant.id)
    [item] = tenant.ask("status", "--attention")
    assert "purge is unfinished" in item["detail"]
    assert tenant.fleet("verify", check=False).returncode == 1
    assert "has been purged" in tenant.refusal("replay", "--upload", first.id)

    backend.purge(*purge)

    assert (backend.everything(tenant.id), tenant.ask("status", "--attention")) == ({}, [])


def test_terminal_asks_for_the_tenants_id(backend, tenant, first):
    purge = ["--home", backend.folder, "tenant", "purge", "--tenant", tenant.id, "--reason", "left"]

    code, screen = binary.run_in_terminal(*purge, typed="y\n")
    assert (code, "Type the tenant's id" in screen) == (2, True)
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS

    assert binary.run_in_terminal(*purge, typed=f"{tenant.id}\n")[0] == 0
    assert backend.everything(tenant.id) == {}


def test_amendment_says_when_its_reprocessing_is_refused(tenant, first):
    cheap = contract_of(ASSET, DEPOT, SERVICED, COST | {"max": 100})
    done = tenant.operate(*tenant.schema_arguments("amend", contract=cheap), "--reprocess")
    assert "earlier batch stands" in done.stdout


@pytest.mark.parametrize(
    ("url", "problem"),
    [("https://127.0.0.1/fleet", "not a public address"), ("http://example.com/", "https://")],
)
def test_webhook_must_be_public_https_unless_the_home_allows_others(tenant, url, problem):
    strict = {name: value for name, value in os.environ.items() if "WEBHOOKS" not in name}
    assert problem in tenant.refusal("tenant", "contact", "--webhook", url, env=strict)
    assert tenant.ask("tenant", "contact")["webhook"] is None
