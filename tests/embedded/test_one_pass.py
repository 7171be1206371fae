"""Which stage reads a long file, and that neither this nor the number of workers shows."""

import pytest

from tests.long_files import PROFILE_FILES, ROWS, as_csv, as_jsonl, profile_of, rows
from tests.vehicles import ASSET, COST, DEPOT, SERVICED, with_columns

pytestmark = pytest.mark.embedded

WRITERS = {"csv": lambda rows: as_csv(rows, line_end="\r\n"), "jsonl": as_jsonl}


def with_costs(cost, start):
    """Rows that have this cost from `start` on, and none before."""
    return rows(Cost="")[:start] + rows(Cost=cost)[start:]


def test_profile_leaves_what_is_past_the_head_to_validate(tenant, first):
    retyped = tenant.package(as_csv(with_costs("free", ROWS - 10)))
    open_quote = tenant.package(as_csv(rows()) + 'B1,"Graz,,\n')

    tenant.deliver(retyped, open_quote)

    for upload in (retyped, open_quote):
        last = tenant.status(upload)["stages"][-1]
        assert (last["pipeline_stage"], last["status"]) == ("validate", "Refused")


def test_head_that_shows_drift_is_judged_with_the_rest_of_the_file(tenant, first):
    renamed = tenant.package(as_csv(with_costs("free", ROWS - 10)).replace("Depot", "Garage"))
    # One value converts, so the column has kept its type and the other rows are bad.
    mostly_bad = tenant.package(as_csv(rows(ROWS - 1, Cost="free")) + "B1,Graz,,1.50\n")

    tenant.deliver(renamed, mostly_bad)

    status = tenant.status(renamed)
    assert status["error_code"] == "SchemaDriftDetected"
    assert '"Garage" is new' in status["message"]
    assert '"Cost" has changed its type' in status["message"]
    status = tenant.status(mostly_bad)
    assert (status["error_code"], status["rejected_rows"]) == ("RowValidationFailed", ROWS - 1)
    for upload in (renamed, mostly_bad):
        assert profile_of(tenant, upload)["data-profile.json"]["rows"] == ROWS


def test_share_of_empty_cells_is_that_of_the_whole_file(tenant):
    def emptied(percent):
        full = ROWS * (100 - percent) // 100
        return as_csv(rows()[:full] + rows(Cost="")[full:])

    tenant.onboard(emptied(10), with_columns(ASSET, DEPOT, SERVICED, COST))
    tenant.deliver(tenant.package(emptied(15)), tenant.package(emptied(20)))

    upload = tenant.send(emptied(50))

    assert tenant.status(upload)["warnings"] == [
        'Column "Cost" is 50% empty, and was from 10% to 20% in the last 3 files.'
    ]


@pytest.mark.parametrize("extension", WRITERS)
def test_number_of_workers_changes_no_byte(tenant, monkeypatch, extension):
    write = WRITERS[extension]
    columns = ASSET, DEPOT | {"unique": True}, SERVICED, COST
    tenant.onboard(
        write(rows(3)), with_columns(*columns, max_rejected_ratio=0.1), extension=extension
    )
    sent = rows(2 * ROWS)
    for n, row in enumerate(sent):
        # Most line ends are inside quotes, so a part that is cut at the nearest one goes wrong.
        row["Depot"] = row["Depot"].replace("quay ", 'ø,"\r\n', 8)
        row["Cost"] = f"{n * 7919 % 100_000}.25" if n % 5 else ""
    for n in range(500, len(sent), 500):
        sent[n]["Asset"] = sent[n // 3]["Asset"]
        sent[n + 1]["Depot"] = sent[n // 7 + 3]["Depot"]
        sent[n + 2]["Serviced"] = "never"

    def outputs(workers):
        monkeypatch.setenv("FLEET_WORKERS", workers)
        upload = tenant.send(write(sent), extension=extension)
        status, batch = tenant.status(upload), tenant.batch_folder(upload)
        assert (status["customer_status"], status["rejected_rows"]) == ("Loaded", 93), status
        found = {
            "errors": status["errors"],
            "records": tenant.read("raw", batch, "data/records.jsonl"),
            "rejected rows": tenant.read("fleet/validation", batch, "rejected-rows.jsonl"),
            "preview": tenant.read("fleet/validation", batch, "accepted-preview.jsonl"),
        }
        for name in PROFILE_FILES:
            found[name] = tenant.read("fleet/profiling", f"/upload_id={upload.id}/{name}")
        return found

    one, five = outputs("1"), outputs("5")

    assert [name for name in one if one[name] != five[name]] == []
