"""How much of a landed file the functions fetch from S3, and how."""

import pytest

from tests.vehicles import ASSET, DEPOT, csv, with_columns

pytestmark = pytest.mark.deployed

HEADER = "Asset,Depot,Note"
# An ignored column makes the file large, and leaves little to convert and load.
NOTE = {"source_name": "Note", "target_name": "note", "type": "string", "ignore": True}
ROWS = 20_000
RANGED_ABOVE_BYTES = 8 << 20


def test_profile_and_validate_fetch_a_file_with_repeats_about_once_and_in_ranges(stack, tenant):
    contract = with_columns(ASSET, DEPOT | {"unique": True}, NOTE, max_rejected_rows=2)
    tenant.onboard(csv("A0,D0,new", header=HEADER), contract)
    lines = [f"A{n},D{n},{'n' * 500}" for n in range(ROWS)]

    upload = tenant.send(csv(*lines, "A1,Graz,", "B1,D2,", header=HEADER))

    status, size = tenant.status(upload), len(upload.data)
    assert size > RANGED_ABOVE_BYTES
    assert status["customer_status"] == "Loaded", status
    assert (status["row_count"], status["rejected_rows"]) == (ROWS, 2)
    _manifest_check, profile, validate = stack.downloads(upload.data_key)
    fetched = sum(length for _, length in profile + validate)
    assert size <= fetched < 1.5 * size, (profile, validate)
    assert len(validate) > 1
    assert {code for code, _ in validate} == {206}
