"""A replay takes exactly what its filters pick, and a dry run only lists that."""

import pytest

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.embedded

PICKS = {
    "--dataset trailers": ["waiting"],
    "--status Quarantined": ["bad-row", "drifted"],
    "--reason-code SchemaDriftDetected": ["drifted"],
    "--since 2026-03-11": ["drifted", "waiting"],
    "--until 2026-03-10": ["bad-row", "loaded"],
    "--since 2026-03-10 --until 2026-03-10": ["bad-row"],
    "--dataset vehicles --from raw": ["loaded"],
    "--dataset trailers --status Quarantined": [],
}


@pytest.fixture
def uploads(tenant):
    loaded = tenant.onboard(FILE, CONTRACT, upload_id="loaded")
    others = [
        tenant.package(placed(("04", "")), upload_id="bad-row", days_later=1),
        tenant.package(FILE.replace("Depot", "Garage"), upload_id="drifted", days_later=2),
        tenant.package(FILE, upload_id="waiting", days_later=3, ids={"dataset": "trailers"}),
    ]
    tenant.deliver(*others)
    return [loaded, *others]


def test_dry_run_lists_what_each_filter_picks_and_changes_nothing(tenant, uploads):
    before = [tenant.status(upload) for upload in uploads]

    picks = {
        flags: tenant.ask("replay", *flags.split(), "--dry-run")["replayed"] for flags in PICKS
    }

    assert picks == PICKS
    assert tenant.process() == []
    assert [tenant.status(upload) for upload in uploads] == before


def test_replay_is_recorded_on_what_it_picks_and_gives_the_same_verdicts(tenant, uploads):
    before = tenant.verdicts()

    tenant.operate("replay", "--until", "2026-03-11", "--reason", "a drill")

    reasons = [[entry["reason"] for entry in tenant.status(one)["audit"]] for one in uploads]
    assert reasons == [["a drill"], ["a drill"], ["a drill"], []]
    assert (tenant.verdicts(), tenant.sql(DEPOTS_QUERY)) == (before, DEPOTS)


def test_replay_that_cannot_be_meant_is_refused(tenant, uploads):
    complaints = {
        "": "Say what to replay",
        "--upload never-sent": "no upload never-sent",
        "--upload loaded --status Quarantined": "cannot be used with",
        "--status Broken": "Quarantined",
        "--upload bad-row --from raw": "not been published",
        "--upload bad-row --from raw --dry-run": "not been published",
    }
    for flags, words in complaints.items():
        assert words in tenant.refusal("replay", *flags.split())
