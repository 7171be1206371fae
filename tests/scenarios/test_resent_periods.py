"""A till that sends its last days again and again, with no key."""

import pytest

from tests.vehicles import csv

DAY = {"source_name": "Day", "target_name": "day", "type": "date"}
ITEM = {"source_name": "Item", "target_name": "item", "type": "string"}
APPENDED = {"entity": "vehicles", "columns": [DAY, ITEM]}
BY_DAY = APPENDED | {"load_strategy": "replace", "partition_by": ["day"]}
PER_DAY = "SELECT COUNT(*) FROM curated.vehicles GROUP BY day ORDER BY day"


def sales(**rows_of_day):
    """`d2=3` stands for three rows of 2 March."""
    days = [f"2026-03-{int(day[1:]):02}" for day, rows in rows_of_day.items() for _ in range(rows)]
    return csv(*(f"{day},tea" for day in days), header="Day,Item")


def per_day(tenant):
    return [rows for (rows,) in tenant.sql(PER_DAY)]


def overlaps(tenant, upload):
    return [warning for warning in tenant.status(upload)["warnings"] if "overlaps" in warning]


def test_overlap_is_pointed_out_and_the_option_that_it_names_mends_the_table(tenant):
    monday = tenant.send(sales(d1=2, d2=3))
    [note] = tenant.schema("show")["notes"]
    assert '`partition_by` to ["day"]' in note
    tenant.approve(APPENDED)

    tuesday = tenant.send(sales(d2=3, d3=1))

    [warning] = overlaps(tenant, tuesday)
    assert f"upload {monday.id}: both have rows for day 2026-03-02," in warning
    assert '`partition_by` to ["day"]' in warning
    assert per_day(tenant) == [2, 6, 1]

    tenant.operate(*tenant.schema_arguments("amend", contract=BY_DAY), "--breaking")
    wednesday = tenant.send(sales(d2=3, d3=2, d4=1))

    assert (per_day(tenant), overlaps(tenant, wednesday)) == ([2, 3, 2, 1], [])
    added = {"added": 2, "changed": 0, "unchanged": 4, "removed": 0}
    assert tenant.status(wednesday)["changes"] == added
    assert [tenant.status(upload)["replaced"] for upload in (monday, tuesday)] == [False, True]
    assert "all replaced" in tenant.fleet("status", "--upload", tuesday.id).stdout


@pytest.mark.embedded
@pytest.mark.postgres
def test_only_live_uploads_of_other_places_can_overlap(tenant):
    wrong = tenant.onboard(sales(d1=1, d2=1), APPENDED)
    correction = tenant.send(sales(d1=1), corrects=wrong)
    tenant.retract(tenant.send(sales(d3=1)))

    later = tenant.send(sales(d2=1, d3=1))

    assert overlaps(tenant, correction) == overlaps(tenant, later) == []


def test_day_that_is_cut_short_is_held_though_the_file_has_more_rows(tenant):
    late = tenant.package(sales(d2=1))
    tenant.onboard(sales(d1=10, d2=10), BY_DAY)
    tenant.send(sales(d3=10))
    tenant.operate("dataset", "--dataset", tenant.dataset, "--max-drop", "20%")

    # The first replaces nothing, and the second drops just as much as is allowed.
    tenant.deliver(late)
    tenant.send(sales(d1=8, d4=1))
    cut = tenant.send(sales(d2=7, d3=30, d5=30))

    assert per_day(tenant) == [8, 10, 10, 1]
    held = {"rows": 7, "replaced_rows": 10, "cause": {"partition": 'day "2026-03-02"'}}
    assert tenant.status(cut)["held"] == held
    [item] = tenant.ask("status", "--attention")
    assert item["detail"] == 'it would replace the 10 rows of day "2026-03-02" with 7'

    tenant.operate("release", "--upload", cut.id)
    assert per_day(tenant) == [8, 7, 30, 1, 30]


@pytest.mark.embedded
@pytest.mark.postgres
def test_correction_that_leaves_a_day_out_is_held(tenant):
    wrong = tenant.onboard(sales(d1=2, d2=5), BY_DAY)
    tenant.operate("dataset", "--dataset", tenant.dataset, "--max-drop", "20%")

    correction = tenant.send(sales(d1=2), corrects=wrong)

    held = {"rows": 0, "replaced_rows": 5, "cause": {"partition": 'day "2026-03-02"'}}
    assert tenant.status(correction)["held"] == held


@pytest.mark.embedded
@pytest.mark.postgres
def test_file_of_an_earlier_version_is_judged_by_the_rule_that_its_table_has(tenant):
    tenant.onboard(sales(d1=10), APPENDED)
    tenant.send(sales(d2=1), version="2.0.0")
    tenant.approve(BY_DAY, "--breaking", version="2.0.0")
    tenant.operate("dataset", "--dataset", tenant.dataset, "--max-drop", "20%")

    short = tenant.send(sales(d1=1))

    assert (tenant.status(short)["held"]["replaced_rows"], overlaps(tenant, short)) == (10, [])


@pytest.mark.embedded
@pytest.mark.postgres
def test_timestamps_are_partitioned_by_a_derived_day_once_they_are_reprocessed(tenant):
    timed = APPENDED | {"columns": [DAY | {"target_name": "sold", "type": "timestamp"}, ITEM]}
    tenant.onboard(sales(d1=1, d2=2), timed)
    [warning] = overlaps(tenant, tenant.send(sales(d2=2, d3=1)))
    day = {"target_name": "day", "type": "date", "expression": "CAST(sold AS DATE)"}
    assert day["expression"] in warning
    amended = BY_DAY | {"columns": timed["columns"], "derived": [day]}
    amendment = tenant.schema_arguments("amend", contract=amended)

    assert "to a new column must reprocess" in tenant.refusal(*amendment, "--breaking")
    assert "Batches that lack day replace each other" in tenant.refusal(*amendment, "--reprocess")
    tenant.operate(*amendment, "--breaking", "--reprocess")

    assert per_day(tenant) == [1, 2, 1]


@pytest.mark.embedded
@pytest.mark.postgres
def test_day_without_its_bad_rows_needs_attention_until_that_day_is_sent_again(tenant):
    def attention():
        return [(item["kind"], item["upload_id"]) for item in tenant.ask("status", "--attention")]

    partial = tenant.onboard(sales(d1=2) + "never,tea\n", BY_DAY | {"max_rejected_rows": 1})
    tenant.send(sales(d2=1))
    assert attention() == [("incomplete", partial.id)]

    tenant.send(sales(d1=3))
    assert attention() == []


def test_partition_ignores_trailing_spaces(tenant):
    by_item = BY_DAY | {"partition_by": ["item"]}
    tenant.onboard(csv(",tea", ",pie", header="Day,Item"), by_item)

    tenant.send(csv(',"tea "', ',"tea  "', header="Day,Item"))

    assert sorted(tenant.sql("SELECT item FROM curated.vehicles")) == [
        ("pie",),
        ("tea ",),
        ("tea  ",),
    ]


@pytest.mark.embedded
def test_new_version_without_the_partition_column_cannot_be_approved_as_proposed(tenant):
    tenant.onboard(sales(d1=1), BY_DAY)
    tenant.send("Item\ntea\n", version="2.0.0")

    complaint = tenant.refusal(*tenant.schema_arguments("approve", version="2.0.0"), "--breaking")

    assert 'partition_by: "day" is not' in complaint


@pytest.mark.embedded
@pytest.mark.postgres
def test_one_load_can_replace_more_uploads_than_a_page_of_results_tells_of(tenant):
    by_item = BY_DAY | {"partition_by": ["item"]}
    items = [f",item-{number}" for number in range(105)]
    tenant.onboard(csv(items[0], header="Day,Item"), by_item)
    tenant.land(*(tenant.package(csv(item, header="Day,Item")) for item in items[1:]))
    tenant.land(tenant.package(csv(*items, header="Day,Item")))

    tenant.backend.fleet("run")

    assert sum(status["replaced"] for status in tenant.ask("status")) == len(items)
