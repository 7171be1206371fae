"""We approved a wrong contract, and mend it without troubling the customer."""

import json

import pytest

from tests.polling import eventually
from tests.vehicles import ASSET, CONTRACT, COST, DEPOT, DEPOTS, DEPOTS_QUERY, FILE, SERVICED, csv
from tests.vehicles import with_columns as contract_of

QUERY = "SELECT asset, serviced FROM curated.vehicles ORDER BY 1, 2"
MONTH_FIRST = contract_of(ASSET, DEPOT, SERVICED | {"formats": ["MM/dd/yyyy"]}, COST)
DAY_FIRST = contract_of(ASSET, DEPOT, SERVICED | {"formats": ["dd/MM/yyyy"]}, COST)
CHEAP = contract_of(ASSET, DEPOT, SERVICED, COST | {"max": 100})


def serviced(**days):
    """Each asset was serviced on that day of March."""
    return csv(*(f"{asset},Graz,{day:02}/03/2026," for asset, day in days.items()))


def in_march(*pairs, **days):
    return sorted((asset, f"2026-03-{day:02}") for asset, day in [*pairs, *days.items()])


def amend(tenant, contract, *flags):
    arguments = tenant.schema_arguments("amend", contract=contract)
    return tenant.operate(*arguments, "--reason", "our mistake", *flags)


def revisions(tenant):
    return [status["revision"] for status in tenant.ask("status")]


def attention(tenant):
    return [(item["kind"], item["upload_id"]) for item in tenant.ask("status", "--attention")]


def test_swapped_day_and_month_are_mended_from_the_originals(tenant):
    misread = tenant.onboard(serviced(a=1, b=3), MONTH_FIRST)
    refused = tenant.send(serviced(c=21))
    assert tenant.sql(QUERY) == [("a", "2026-01-03"), ("b", "2026-03-03")]
    old_raw, old_folder = tenant.contents("raw"), tenant.batch_folder(misread)

    effects = tenant.ask(*tenant.schema_arguments("amend", contract=DAY_FIRST), "--dry-run")
    assert [(e["upload_id"], e["now"], e["accepted"], e["changed_rows"]) for e in effects] == [
        (misread.id, "Loaded", True, 1),
        (refused.id, "RowValidationFailed", True, None),
    ]
    assert tenant.schema("show")["revision"] == 1

    tenant.backend.delete(misread.data_key)
    amend(tenant, DAY_FIRST, "--reprocess")

    assert tenant.sql(QUERY) == in_march(a=1, b=3, c=21)
    assert tenant.verdicts() == {misread.id: "Loaded", refused.id: "Loaded"}
    assert old_raw.items() < tenant.contents("raw").items()
    for folder, revision in [(old_folder, 1), (tenant.batch_folder(misread), 2)]:
        manifest = json.loads(tenant.read("raw", folder + "manifest.json"))
        assert manifest["upload_id"] == misread.id
        assert manifest["contract_file"].get("revision", 1) == revision
    assert [run["revision"] for run in tenant.status(misread)["runs"]] == [1, 2]
    assert tenant.keys("curated", old_folder) == []
    audit = tenant.schema("show")["audit"][-1]
    assert audit["action"] == "amend to revision 2 and reprocess"
    assert (audit["reason"], bool(audit["by"]), bool(audit["at_utc"])) == (
        "our mistake",
        True,
        True,
    )
    eventually(
        lambda: [
            event
            for event in tenant.backend.events(tenant.id)
            if (event["type"], event.get("customer_status")) == ("UploadReprocessed", "Loaded")
            and event["upload_id"] == misread.id
        ]
    )


def test_amendment_alone_holds_for_new_uploads_and_can_reprocess_later(tenant):
    tenant.onboard(csv("01,Graz,,10"), CHEAP)
    refused = tenant.send(csv("02,Linz,,200"))

    amend(tenant, CONTRACT)
    tenant.send(csv("03,Wels,,300"))

    assert tenant.verdict(refused) == "RowValidationFailed"
    assert revisions(tenant) == [1, None, 2]

    amend(tenant, None, "--reprocess")

    assert tenant.sql(DEPOTS_QUERY) == [("01", "Graz"), ("02", "Linz"), ("03", "Wels")]
    assert revisions(tenant) == [2, 2, 2]
    raw = tenant.keys("raw")
    amend(tenant, CONTRACT, "--reprocess")
    assert (tenant.keys("raw"), tenant.schema("show")["revision"]) == (raw, 2)


@pytest.mark.parametrize(
    ("strategy", "rows"),
    [
        ("append", in_march(("a", 1), ("a", 22), ("b", 1), ("b", 22), b=4)),
        ("merge", in_march(a=22, b=4)),
        ("replace", in_march(b=4)),
    ],
)
def test_reprocessed_uploads_keep_their_places(tenant, strategy, rows):
    rule = {"load_strategy": strategy}
    tenant.onboard(serviced(a=1, b=1), MONTH_FIRST | rule)
    tenant.send(serviced(a=22, b=22))
    amend(tenant, DAY_FIRST | rule)
    tenant.send(serviced(b=4))

    amend(tenant, None, "--reprocess")

    assert tenant.sql(QUERY) == rows
    tenant.fleet("verify")
    tenant.backend.lose_warehouse(tenant.id)
    tenant.operate("rebuild")
    assert tenant.sql(QUERY) == rows


def test_corrections_and_retractions_hold_across_amendments(tenant):
    rule = {"load_strategy": "append"}
    kept = tenant.onboard(serviced(kept=1), MONTH_FIRST | rule)
    wrong = tenant.send(serviced(wrong=2))
    right = tenant.send(serviced(right=4), corrects=wrong)
    tenant.retract(tenant.send(serviced(gone=5)))

    amend(tenant, DAY_FIRST | rule, "--reprocess")
    assert tenant.sql(QUERY) == in_march(kept=1, right=4)
    assert tenant.status(wrong)["superseded_by"] == right.id

    tenant.retract(right)
    better = tenant.send(serviced(better=6), corrects=kept)
    assert tenant.sql(QUERY) == in_march(better=6, wrong=2)
    assert tenant.status(right)["retracted"]

    shouting = [ASSET | {"case": "upper"}, *DAY_FIRST["columns"][1:]]
    amend(tenant, contract_of(*shouting, **rule), "--reprocess")
    assert tenant.sql(QUERY) == in_march(BETTER=6, WRONG=2)

    tenant.retract(better)
    assert tenant.sql(QUERY) == in_march(KEPT=1, WRONG=2)
    tenant.fleet("verify")
    tenant.operate("rebuild")
    assert tenant.sql(QUERY) == in_march(KEPT=1, WRONG=2)


def test_refused_reprocessing_leaves_the_earlier_batch_until_it_is_mended(tenant, first):
    dry_run = [*tenant.schema_arguments("amend", contract=CHEAP), "--dry-run"]
    assert tenant.fleet(*dry_run, check=False).returncode == 1

    amend(tenant, CHEAP, "--reprocess")

    status = tenant.status(first)
    assert (status["customer_status"], status["revision"]) == ("Loaded", 1)
    assert [run["error_code"] for run in status["runs"]] == [None, "RowValidationFailed"]
    assert (tenant.sql(DEPOTS_QUERY), attention(tenant)) == (DEPOTS, [("refused", first.id)])

    amend(tenant, CONTRACT, "--reprocess")

    assert (tenant.sql(DEPOTS_QUERY), revisions(tenant)) == (DEPOTS, [3])
    assert attention(tenant) == []


def test_amendment_keeps_its_entity_and_breaks_a_type_only_when_told_to(tenant):
    tenant.onboard(csv("7,Graz,,"), CONTRACT)
    moved = tenant.schema_arguments("amend", contract=CONTRACT | {"entity": "cars"})
    assert "keeps its entity" in tenant.refusal(*moved)
    numbered = contract_of(ASSET | {"type": "integer"}, DEPOT, SERVICED, COST)
    assert "--breaking" in tenant.refusal(*tenant.schema_arguments("amend", contract=numbered))
    assert tenant.schema("show")["revision"] == 1

    amend(tenant, numbered, "--breaking", "--reprocess")

    assert (tenant.sql(DEPOTS_QUERY), revisions(tenant)) == ([(7, "Graz")], [2])


def test_column_is_text_only_while_a_live_batch_needs_it(tenant):
    rule = {"load_strategy": "append"}
    lettered = tenant.onboard(csv("A7,Graz,,"), CONTRACT | rule)
    numbered = contract_of(ASSET | {"type": "integer"}, DEPOT, SERVICED, COST, **rule)
    amend(tenant, numbered, "--breaking")
    tenant.send(csv("9,Linz,,", "10,Wels,,"))
    assert tenant.sql(DEPOTS_QUERY) == [("10", "Wels"), ("9", "Linz"), ("A7", "Graz")]

    tenant.retract(lettered)

    assert tenant.sql(DEPOTS_QUERY) == [(9, "Linz"), (10, "Wels")]
    tenant.fleet("verify")
    tenant.operate("rebuild")
    assert tenant.sql(DEPOTS_QUERY) == [(9, "Linz"), (10, "Wels")]


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ({"load_strategy": "merge"}, [("01", "Linz"), ("02", "Graz"), ("03", "Graz")]),
        (
            {"load_strategy": "merge", "primary_key": ["depot"]},
            [("01", "Linz"), ("01", "Wels"), ("02", "Graz")],
        ),
        ({"load_strategy": "replace"}, [("01", "Linz")]),
    ],
    ids=["merge", "another key", "replace"],
)
def test_amended_key_or_strategy_reaches_the_table_without_a_load(tenant, rule, rows):
    tenant.onboard(csv("01,Wels,,"), CONTRACT | {"load_strategy": "append"})
    tenant.send(csv("03,Graz,,"))
    tenant.send(csv("02,Graz,,"))
    tenant.send(csv("01,Linz,,"))

    amend(tenant, CONTRACT | rule, "--breaking")

    assert tenant.sql(DEPOTS_QUERY) == rows
    tenant.fleet("verify")
    tenant.backend.lose_warehouse(tenant.id)
    tenant.operate("rebuild")
    assert tenant.sql(DEPOTS_QUERY) == rows


def test_option_with_no_effect_is_accepted_with_a_warning(tenant):
    tenant.send(FILE)
    idle = CONTRACT | {"load_strategy": "replace", "event_time_column": "serviced"}

    done = tenant.operate(*tenant.schema_arguments("approve", contract=idle))

    assert "warning: `event_time_column` has no effect under `replace`" in done.stderr
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_amendment_from_which_accepted_files_would_drift_is_refused(tenant, first):
    mistyped = contract_of(ASSET, DEPOT | {"source_name": "Depto"}, SERVICED, COST)
    assert "drifted" in tenant.refusal(*tenant.schema_arguments("amend", contract=mistyped))
    assert tenant.schema("show")["revision"] == 1


def test_amending_an_older_version_does_not_undo_a_later_ones_strategy(tenant):
    appending = {"load_strategy": "append"}
    tenant.onboard(serviced(a=1, b=1), MONTH_FIRST | appending)
    tenant.send(serviced(b=2), version="2.0.0")
    tenant.approve(DAY_FIRST, "--breaking", version="2.0.0")

    undoing = tenant.schema_arguments("amend", contract=DAY_FIRST | appending)
    assert "would change it back" in tenant.refusal(*undoing, "--breaking")
    amend(tenant, DAY_FIRST, "--reprocess")

    assert tenant.sql(QUERY) == in_march(a=1, b=2)


def test_reopening_undoes_a_rejection_or_a_deprecation(tenant):
    def decide(verb):
        tenant.operate(*tenant.schema_arguments(verb), "--reason", "on second thoughts")

    upload = tenant.send(FILE)
    assert "neither rejected" in tenant.refusal(*tenant.schema_arguments("reopen"))
    decide("reject")
    assert "not approved" in tenant.refusal(*tenant.schema_arguments("amend", contract=CONTRACT))

    decide("reopen")
    assert tenant.verdict(upload) == "WaitingForSchemaApproval"
    tenant.approve(CONTRACT)
    decide("deprecate")
    late = tenant.send(csv("04,Graz,,"))
    assert tenant.verdict(late) == "SchemaVersionNotApproved"
    decide("reopen")

    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
    actions = [audit["action"] for audit in tenant.schema("show")["audit"]]
    assert actions == ["reject", "reopen", "approve", "deprecate", "reopen"]
