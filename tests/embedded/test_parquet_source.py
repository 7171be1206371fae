"""A Parquet file is read with its own types."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.binary_files import parquet

pytestmark = pytest.mark.embedded

MOMENT = datetime(2026, 2, 28, 23, 59, 1, 250_000, tzinfo=UTC)
# Each column has its type in the file, a value, and the type that is proposed.
COLUMNS = {
    "digits": (pa.string(), "123", "string"),
    "dated": (pa.large_string(), "2026-01-20", "string"),
    "coded": (pa.dictionary(pa.int8(), pa.string()), "Tromsø", "string"),
    "tiny": (pa.int8(), -3, "integer"),
    "unsigned": (pa.uint32(), 2**32 - 1, "integer"),
    "large": (pa.int64(), -(2**63), "integer"),
    "whole": (pa.float64(), 2.0, "float"),
    "fine": (pa.float64(), 0.1 + 0.2, "float"),
    "vast": (pa.float64(), 1.5e300, "float"),
    "toll": (pa.decimal128(7, 3), Decimal("-0.125"), "decimal"),
    "wide": (pa.decimal128(38, 2), Decimal("9" * 36 + ".99"), "decimal"),
    "laden": (pa.bool_(), False, "boolean"),
    "day": (pa.date32(), date(1969, 12, 31), "date"),
    "departs": (pa.time32("ms"), time(6, 30, 0, 250_000), "time"),
    "arrives": (pa.time64("us"), time(23, 59, 59, 999_999), "time"),
    "zoned": (pa.timestamp("ms", "Europe/Oslo"), MOMENT, "timestamp"),
    "naive": (pa.timestamp("ns"), MOMENT, "timestamp"),
    "no_number": (pa.int32(), None, "integer"),
    "no_day": (pa.date32(), None, "date"),
}


def send(tenant, columns, **options):
    return tenant.send(parquet(columns, **options), extension="parquet")


def proposed(tenant):
    return {one["source_name"]: one for one in tenant.schema("show")["contract"]["columns"]}


def loaded(tenant, upload):
    assert tenant.verdict(upload) == "Loaded", tenant.status(upload)
    table = tenant.parquet("load", upload)
    return table.select([name for name in table.column_names if name[0] != "_"]).to_pydict()


def test_proposal_has_the_files_own_types_and_each_value_arrives(tenant):
    arrays = {name: pa.array([value, None], kind) for name, (kind, value, _) in COLUMNS.items()}
    upload = send(tenant, {"id": [1, 2]} | arrays)

    columns = proposed(tenant)
    assert {name: columns[name]["type"] for name in COLUMNS} == {
        name: kind for name, (_, _, kind) in COLUMNS.items()
    }
    assert (columns["toll"]["precision"], columns["toll"]["scale"]) == (7, 3)
    tenant.approve()
    values = {name: [value, None] for name, (_, value, _) in COLUMNS.items()}
    assert loaded(tenant, upload) == {"id": [1, 2]} | values


def test_int96_is_a_timestamp(tenant):
    moments = [MOMENT, datetime(9999, 12, 31, tzinfo=UTC)]
    upload = send(tenant, {"at": moments}, use_deprecated_int96_timestamps=True, store_schema=False)
    tenant.approve()
    assert loaded(tenant, upload) == {"at": moments}


NESTED = {
    "id": [1, 2],
    "depot": [{"city": "Graz", "place": {"floor": 2}}, None],
    "stops": [[{"town": "Linz"}, {"town": "Wels"}], [{"town": "Enns"}]],
    "tolls": pa.array([[("A1", 3)], None], pa.map_(pa.string(), pa.int32())),
}


def test_structs_are_flattened_and_lists_and_maps_are_json(tenant):
    upload = send(tenant, NESTED)

    assert {name: column["type"] for name, column in proposed(tenant).items()} == {
        "id": "integer",
        "depot.city": "string",
        "depot.place.floor": "integer",
        "stops": "json",
        "tolls": "json",
    }
    tenant.approve()
    values = loaded(tenant, upload)
    assert (values["depot_city"], values["depot_place_floor"]) == (["Graz", None], [2, None])
    assert [json.loads(stops) for stops in values["stops"]] == NESTED["stops"]
    assert (json.loads(values["tolls"][0]), values["tolls"][1]) == ({"A1": 3}, None)


def test_list_can_be_exploded(tenant):
    upload = send(tenant, {name: NESTED[name] for name in ("id", "stops")})
    columns = [
        {"source_name": "id", "target_name": "id", "type": "integer"},
        {"source_name": "stops.town", "target_name": "town", "type": "string"},
    ]

    tenant.approve({"entity": "stops", "source": {"explode": "stops"}, "columns": columns})

    assert loaded(tenant, upload) == {"id": [1, 1, 2], "town": ["Linz", "Wels", "Enns"]}


def test_every_codec_is_read_and_is_no_drift(tenant):
    columns = {"id": list(range(3000)), "depot": [f"D{n % 7}" for n in range(3000)]}
    tenant.onboard(parquet(columns, compression="none"), None, extension="parquet")

    for codec in ("snappy", "gzip", "zstd", "lz4", "brotli"):
        upload = send(tenant, columns, compression=codec, row_group_size=700)
        assert loaded(tenant, upload) == columns, codec


def test_order_of_columns_does_not_matter_but_a_new_one_is_drift(tenant):
    tenant.onboard(parquet({"id": [1], "depot": ["Graz"]}), None, extension="parquet")

    reordered = send(tenant, {"depot": ["Linz"], "id": [2]})
    widened = send(tenant, {"id": [3], "depot": ["Wels"], "axles": [2]})

    assert loaded(tenant, reordered) == {"id": [2], "depot": ["Linz"]}
    assert tenant.verdict(widened) == "SchemaDriftDetected"


# Each case is a good value and a bad one.
BAD_VALUES = {
    "NaN": (1.5, float("nan")),
    "infinity": (1.5, float("-inf")),
    "binary": ("Tromsø".encode(), b"\xff\xfe"),
}


@pytest.mark.parametrize(("good", "bad"), BAD_VALUES.values(), ids=BAD_VALUES)
def test_bad_value_is_named_by_the_number_of_its_row(tenant, good, bad):
    tenant.onboard(parquet({"reading": [good]}), None, extension="parquet")

    upload = send(tenant, {"reading": [good] * 2499 + [bad, good]}, row_group_size=1000)

    assert tenant.verdict(upload) == "RowValidationFailed"
    batch = tenant.batch_folder(upload)
    rejected = json.loads(tenant.read("fleet/validation", batch, "rejected-rows.jsonl"))
    assert (rejected["row"], rejected["errors"][0]["column"]) == (2500, "reading")


def with_a_row_count_of_499(data):
    """Rewrites the first count of 500 in the footer, which is that of the whole file."""
    footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    return data[:footer] + data[footer:].replace(b"\x16\xe8\x07", b"\x16\xe6\x07", 1)


WHOLE = parquet({"id": list(range(500))})
DAMAGED = {
    "cut short": WHOLE[:-30],
    "no pages": WHOLE[:4] + b"\xff" * 200 + WHOLE[204:],
    "long footer": WHOLE[:-8] + b"\xff\xff\xff\x7fPAR1",
    "wrong row count": with_a_row_count_of_499(WHOLE),
    "text": b"id\n1\n",
}


@pytest.mark.parametrize("data", DAMAGED.values(), ids=DAMAGED)
def test_damaged_file_is_refused(tenant, data):
    upload = tenant.send(data, extension="parquet")
    assert (tenant.verdict(upload), tenant.versions()) == ("UnreadableFile", {})
    assert "Parquet" in tenant.reason(upload)["message"]
