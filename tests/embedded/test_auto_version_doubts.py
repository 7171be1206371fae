"""Under version `auto`, a file with two possible readings never gets one without a word."""

import pytest

from tests.workbooks import xlsx

pytestmark = pytest.mark.embedded

WAITING = "WaitingForSchemaApproval"


def contract(entity="trips", **columns):
    """Each keyword is a column's name, with its type or its options."""
    listed = [
        {"source_name": name, "target_name": name} | ({"type": it} if isinstance(it, str) else it)
        for name, it in columns.items()
    ]
    return {"entity": entity, "columns": listed}


def approved(tenant, data, terms, *flags, version="1.0.0", **options):
    tenant.upload(data, *flags, version=version, **options)
    tenant.approve(terms, version=version)


def dated(form):
    return contract(trip="integer", day={"type": "date", "formats": [form]})


def test_file_that_two_versions_read_differently_is_refused_and_can_be_replayed_as_one(tenant):
    approved(tenant, "trip,day\n1,06/23/2026\n", dated("MM/dd/yyyy"))
    approved(tenant, "trip,day\n2,24/06/2026\n", dated("dd/MM/yyyy"), version="2.0.0")

    assert tenant.outcome(tenant.upload("trip,day\n3,07/02/2026\n4,07/30/2026\n"))[1] == "1.0.0"
    assert tenant.outcome(tenant.upload("trip,day\n5,08/08/2026\n")) == ("Loaded", "2.0.0")
    doubtful = tenant.upload("trip,day\n6,09/03/2026\n")

    status = tenant.status(doubtful)
    assert status["error_code"] == "MissingSchemaVersion"
    assert all(part in status["message"] for part in ("1.0.0", "2.0.0", '"day"'))
    tenant.operate("replay", "--upload", status["upload_id"], "--as-version", "1.0.0")
    assert [str(day) for (day,) in tenant.sql("SELECT day FROM curated.trips WHERE trip = 6")] == [
        "2026-09-03"
    ]


def test_bad_cell_does_not_send_its_file_to_an_older_and_looser_version(tenant):
    approved(tenant, "trip,km\n1,far\n", contract(trip="integer", km="string"))
    approved(
        tenant, "trip,km\n2,40\n", contract("runs", trip="integer", km="integer"), version="2.0"
    )

    assert tenant.outcome(tenant.upload("trip,km\n3,50\n4,6O\n")) == ("RowValidationFailed", "2.0")


GROUPED = {"type": "decimal", "precision": 12, "scale": 3, "thousands_separator": ","}
MONTH_FIRST = {"type": "date", "formats": ["MM/dd/yyyy"]}


@pytest.mark.parametrize(
    ("column", "first", "later", "outcome"),
    [
        (GROUPED, '"7,100.25"', "4,125", WAITING),
        (GROUPED, '"7,100.25"', "4,125.50", "Loaded"),
        (MONTH_FIRST, "06/23/2026", "02/07/2026", WAITING),
        (MONTH_FIRST, "06/23/2026", "07/29/2026", "Loaded"),
    ],
)
def test_new_delimiter_waits_if_the_values_may_be_of_another_locale(
    tenant, column, first, later, outcome
):
    approved(tenant, f"trip,value\n1,{first}\n", contract(trip="integer", value=column))
    assert tenant.outcome(tenant.upload(f"trip;value\n2;{later}\n")) == (outcome, "1.1.0")


def test_file_that_is_clearly_in_another_code_page_waits(tenant):
    western = "trip,depot\n1,Besançon\n2,Malmö\n".encode("cp1252")
    terms = contract(trip="integer", depot="string")
    approved(tenant, western, terms, "--encoding", "windows-1252")
    rows = "".join(f"{trip},Северный грузовой терминал\n" for trip in range(10, 30))

    assert tenant.outcome(tenant.upload("trip,depot\n3,Århus\n".encode("cp1252")))[1] == "1.0.0"
    assert tenant.outcome(tenant.upload(f"trip,depot\n{rows}".encode("cp1251"))) == (
        WAITING,
        "1.1.0",
    )
    source = tenant.schema("show", version="1.1.0")["contract"]["source"]
    assert source["encoding"] == "windows-1251"


def test_file_that_gains_a_header_opens_a_version(tenant):
    approved(tenant, "1,Graz\n2,Linz\n", None, "--no-header")

    assert tenant.outcome(tenant.upload("3,Wels\n4,Steyr\n")) == ("Loaded", "1.0.0")
    assert tenant.outcome(tenant.upload("trip,depot\n5,Enns\n6,Melk\n")) == (WAITING, "1.1.0")
    columns = tenant.schema("show", version="1.1.0")["contract"]["columns"]
    assert [column["source_name"] for column in columns] == ["trip", "depot"]


def test_file_that_loses_its_header_does_not_have_its_values_made_names(tenant):
    approved(tenant, "trip,pay\n1,410\n", contract(trip="integer", pay="integer"))

    assert tenant.outcome(tenant.upload("2,731942\n3,731943\n4,731944\n")) == (WAITING, "1.1.0")
    columns = tenant.schema("show", version="1.1.0")["contract"]["columns"]
    assert [column["source_name"] for column in columns] == ["column_1", "column_2"]


def test_policy_does_not_bring_back_a_layout_that_was_deprecated(tenant):
    approved(tenant, "trip\n1\n", contract(trip="integer"))
    tenant.set_policy("--auto-approve", "on")
    assert tenant.outcome(tenant.upload("trip,driver\n2,Kim\n")) == ("Loaded", "1.1.0")
    tenant.operate(*tenant.schema_arguments("deprecate", version="1.1.0"))

    later = [tenant.upload(f"trip,driver\n{trip},Kim\n") for trip in (3, 4)]

    assert [tenant.outcome(upload) for upload in later] == [(WAITING, "1.2.0")] * 2


def test_amendment_names_the_copies_and_later_copies_have_it(tenant):
    approved(tenant, "trip,km\n1,40\n", contract(trip="integer", km="integer"))
    assert tenant.outcome(tenant.upload("trip;km\n2;50\n")) == ("Loaded", "1.1.0")

    bounded = contract(trip="integer", km={"type": "integer", "max": 900})
    amended = tenant.fleet(*tenant.schema_arguments("amend", contract=bounded))

    assert "amend them too: 1.1.0" in amended.stderr
    assert tenant.outcome(tenant.upload("trip|km\n3|9000\n")) == ("RowValidationFailed", "1.2.0")


def test_sheet_that_comes_round_again_is_a_new_sheet(tenant):
    def workbook(**sheets):
        return xlsx({name: [["trip", "km"], [trip, 40]] for name, trip in sheets.items()})

    approved(tenant, workbook(Spring=1, Summer=2), None, "--sheet", "Spring", name="2025.xlsx")
    assert tenant.outcome(tenant.upload(workbook(Spring=3), name="2026.xlsx"))[0] == "Loaded"

    running = tenant.upload(workbook(Spring=3, Summer=4), name="2026.xlsx")

    assert tenant.outcome(running) == (WAITING, "1.1.0")
    assert tenant.schema("show", version="1.1.0")["contract"]["source"]["sheet_name"] == "Summer"
