"""Curated is what the live batches give in batch order, whatever order they load in."""

import pytest

from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, csv, placed

SECOND = [("02", "Graz"), ("04", "Graz")]
THIRD = [("02", "Linz"), ("05", "Linz")]
AFTER_ALL_THREE = {
    "append": sorted(DEPOTS + SECOND + THIRD),
    "merge": sorted(dict(DEPOTS + SECOND + THIRD).items()),
    "replace": THIRD,
}


@pytest.mark.parametrize("strategy", AFTER_ALL_THREE)
def test_batch_that_arrives_late_takes_its_place_in_the_order(tenant, strategy):
    tenant.onboard(FILE, CONTRACT | {"load_strategy": strategy})
    second, third = tenant.package(placed(*SECOND)), tenant.package(placed(*THIRD))

    tenant.deliver(third)
    tenant.deliver(second)

    assert tenant.sql(DEPOTS_QUERY) == AFTER_ALL_THREE[strategy]
    assert set(tenant.verdicts().values()) == {"Loaded"}


@pytest.mark.parametrize("strategy", AFTER_ALL_THREE)
def test_retraction_brings_back_what_the_batch_overwrote(tenant, strategy):
    first = tenant.onboard(FILE, CONTRACT | {"load_strategy": strategy})
    mistake = tenant.send(placed(*SECOND))
    assert ("02", "Graz") in tenant.sql(DEPOTS_QUERY)

    tenant.retract(mistake)

    assert tenant.sql(DEPOTS_QUERY) == DEPOTS
    assert tenant.status(mistake)["retracted"]
    assert tenant.keys("raw", tenant.batch_folder(mistake) + "retraction.json")
    assert tenant.keys("curated", tenant.batch_folder(mistake)) == []
    assert tenant.parquet("curated", first).num_rows == len(DEPOTS)

    tenant.operate("replay", "--upload", mistake.id, "--from", "raw")
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_merge_goes_by_event_time_before_batch_order(tenant):
    tenant.onboard(FILE, CONTRACT | {"event_time_column": "serviced"})
    tenant.send(csv("01,Stale,2026-01-19,", "02,Tied,2026-02-03,", "03,Dated,2020-01-01,"))
    assert tenant.sql(DEPOTS_QUERY) == [("01", "Tromsø"), ("02", "Tied"), ("03", "Dated")]


def test_merge_key_ignores_trailing_spaces(tenant, first):
    tenant.send(placed(('"02  "', "Graz")))
    depots = [depot for _, depot in tenant.sql(DEPOTS_QUERY)]
    assert depots == ["Tromsø", "Graz", "Gdańsk"]


def test_last_correction_is_live_and_keeps_the_originals_place(tenant, first):
    wrong = tenant.send(placed(("01", "Wrong"), ("02", "Wrong"), ("08", "Wrong")))
    tenant.send(placed(("02", "Later")))
    better = tenant.send(placed(("02", "Better"), ("09", "Better")), corrects=wrong)
    kept = [DEPOTS[0], ("02", "Later"), DEPOTS[2]]
    assert tenant.sql(DEPOTS_QUERY) == [*kept, ("09", "Better")]

    best = tenant.send(placed(("02", "Best"), ("07", "Best")), corrects=better)
    assert tenant.sql(DEPOTS_QUERY) == [*kept, ("07", "Best")]
    flags = [bool(tenant.status(upload)["superseded"]) for upload in (wrong, better, best)]
    assert flags == [True, True, False]
    assert len(tenant.keys("curated")) == 3

    tenant.retract(best)
    assert tenant.sql(DEPOTS_QUERY) == [*kept, ("09", "Better")]
    assert not tenant.status(better)["superseded"]


def test_refused_correction_leaves_its_target_live(tenant, first):
    correction = tenant.send(placed(("01", "")), corrects=first)
    assert tenant.verdict(correction) == "RowValidationFailed"
    assert tenant.sql(DEPOTS_QUERY) == DEPOTS


def test_refused_upload_can_be_corrected(tenant, first):
    refused = tenant.send(placed(("04", "")))
    tenant.send(placed(("04", "Graz")), corrects=refused)
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_replace_that_left_out_bad_rows_needs_attention_until_it_is_replaced(tenant):
    def attention():
        return [(item["kind"], item["upload_id"]) for item in tenant.ask("status", "--attention")]

    tenant.onboard(FILE, CONTRACT | {"load_strategy": "replace", "max_rejected_rows": 1})
    assert attention() == []

    partial = tenant.send(placed(("01", "Graz"), ("02", "")))
    assert (tenant.verdict(partial), attention()) == ("Loaded", [("incomplete", partial.id)])

    whole = tenant.send(FILE)
    assert attention() == []
    tenant.retract(whole)
    assert attention() == [("incomplete", partial.id)]


def test_incomplete_table_still_needs_attention_when_its_dataset_moves_to_another(tenant):
    lenient = CONTRACT | {"load_strategy": "replace", "max_rejected_rows": 1}
    partial = tenant.onboard(placed(("01", "Graz"), ("02", "")), lenient)

    tenant.send(FILE, version="2.0.0")
    tenant.approve(lenient | {"entity": "trailers"}, "--breaking", version="2.0.0")

    [item] = tenant.ask("status", "--attention")
    assert (item["kind"], item["upload_id"]) == ("incomplete", partial.id)


@pytest.mark.parametrize("entity", ["expected", "i"])
def test_entity_may_have_a_name_that_fleets_own_sql_might_use(tenant, entity):
    wrong = tenant.onboard(placed(("01", "Wrong")), CONTRACT | {"entity": entity})
    tenant.send(placed(("01", "Graz")))
    tenant.send(FILE, corrects=wrong)

    rows = tenant.sql(DEPOTS_QUERY.replace("vehicles", entity))

    assert rows == [("01", "Graz"), *DEPOTS[1:]]
    assert tenant.ask("verify")["mismatches"] == []
