"""A file in gzip, zstd or zip is read as the file inside, and kept as it was sent."""

import gzip
import json
import zipfile

import pytest

from tests.binary_files import parquet, zipped, zstd
from tests.driver import binary
from tests.long_files import ROWS, as_csv, rows
from tests.vehicles import (
    ASSET,
    CONTRACT,
    COST,
    DEPOT,
    DEPOTS,
    DEPOTS_QUERY,
    HEADER,
    SERVICED,
    numbered,
    placed,
    with_columns,
)
from tests.workbooks import ods, xls, xlsx

pytestmark = pytest.mark.embedded

MIB = 1 << 20
GRAZ = placed(("04", "Graz")).encode()
PACK = {"gzip": gzip.compress, "zstd": zstd, "zip": lambda data: zipped({"export.csv": data})}
ENDINGS = {"gzip": "csv.gz", "zstd": "csv.zst", "zip": "zip"}


def send(tenant, data, compression):
    return tenant.send(data, declaring={"compression": compression})


@pytest.mark.parametrize("compression", PACK)
def test_compression_is_no_drift_and_raw_keeps_the_bytes_that_were_sent(tenant, first, compression):
    upload = send(tenant, PACK[compression](as_csv(rows()).encode()), compression)

    assert tenant.outcome(upload) == ("Loaded", "1.0.0")
    assert len(tenant.sql(DEPOTS_QUERY)) == len(DEPOTS) + ROWS
    original = f"original/original.{ENDINGS[compression]}"
    assert tenant.read("raw", tenant.batch_folder(upload) + original) == upload.data


def test_plain_file_matches_a_version_that_a_compressed_one_opened(tenant):
    tenant.onboard(gzip.compress(GRAZ), CONTRACT, declaring={"compression": "gzip"})
    uploads = [send(tenant, GRAZ, "none"), tenant.send(GRAZ)]
    assert [tenant.verdict(upload) for upload in uploads] == ["Loaded"] * 2


@pytest.mark.parametrize("compression", ["gzip", "zstd"])
def test_every_member_of_a_joined_file_is_read(tenant, first, compression):
    members = (GRAZ + b"05,Li", b"", b"nz,,\n")
    send(tenant, b"".join(map(PACK[compression], members)), compression)
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("05", "Linz")]


@pytest.mark.parametrize("compression", PACK)
def test_commands_detect_the_compression(tenant, first, compression):
    name, data = f"export.{ENDINGS[compression]}", PACK[compression](GRAZ)
    path = tenant.file(data, name)

    profile = json.loads(binary.run("profile", path, "--json").stdout)
    checked = json.loads(binary.run("check", path, "--json").stdout)
    upload = tenant.upload(data, name=name, version="1.0.0")

    assert [column["name"] for column in profile["columns"]] == HEADER.split(",")
    assert (checked["report"]["accepted_rows"], tenant.verdict(upload)) == (1, "Loaded")


@pytest.mark.parametrize("compression", PACK)
def test_reprocessing_reads_the_compressed_original(tenant, compression):
    tenant.onboard(PACK[compression](GRAZ), CONTRACT, declaring={"compression": compression})
    for key in tenant.keys("fleet/landing") + tenant.keys("fleet/ready"):
        tenant.backend.delete(key)
    amended = with_columns(ASSET, DEPOT | {"target_name": "garage"}, SERVICED, COST)

    tenant.operate(*tenant.schema_arguments("amend", contract=amended), "--reprocess")

    assert tenant.sql("SELECT garage FROM curated.vehicles") == [("Graz",)]


SHEETS = {"Data": [["Asset", "Depot"], ["04", "Graz"]]}
INSIDE = {
    "a.csv": GRAZ,
    "a.json": '[{"Asset": "04", "Depot": "Graz"}]',
    "a.xml": '<all><one Asset="04" Depot="Graz"/></all>',
    "a.xlsx": xlsx(SHEETS),
    "a.xls": xls(SHEETS),
    "a.ods": ods(SHEETS),
    "a.parquet": parquet({"Asset": ["04"], "Depot": ["Graz"]}),
}


@pytest.mark.parametrize("name", INSIDE)
def test_zip_may_hold_any_format_among_folders_and_clutter(tenant, name):
    clutter = {"out/": "", "out/.DS_Store": "x", f"__MACOSX/out/._{name}": "x"}
    tenant.upload(zipped(clutter | {f"out/{name}": INSIDE[name]}), name="export.zip")

    tenant.approve()

    assert tenant.sql(DEPOTS_QUERY) == [("04", "Graz")]


def with_password(archive):
    """Sets the flag for encryption, in the member's own header and in the directory."""
    data = bytearray(archive)
    data[6] |= 1
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def with_wrong_checksum(member):
    return member[:-8] + bytes(4) + member[-4:]


MANY = numbered(3000).encode()
STORED = zipped({"a.csv": MANY}, zipfile.ZIP_STORED)
# Each case is a file, its declared compression, and words of the refusal.
UNREADABLE = {
    "several files": (zipped({"a.csv": GRAZ, "in/b.csv": GRAZ}), "zip", ["a.csv", "b.csv"]),
    "no file": (zipped({"out/": "", "__MACOSX/._a.csv": "x"}), "zip", ["no data file"]),
    "password": (with_password(STORED), "zip", ["password"]),
    "cut gzip": (gzip.compress(MANY)[:-20], "gzip", ["cut short"]),
    "cut zstd": (zstd(MANY)[:-20], "zstd", ["cut short"]),
    "cut zip": (STORED[:-200], "zip", ["cut short"]),
    "damaged gzip": (with_wrong_checksum(gzip.compress(MANY)), "gzip", ["damaged"]),
    "damaged zip": (STORED.replace(b"A2999,Graz", b"A2999,Linz"), "zip", ["damaged"]),
    "plain as gzip": (GRAZ, "gzip", ["gzip"]),
    "gzip as zstd": (gzip.compress(GRAZ), "zstd", ["zstd"]),
    "gzip as plain": (gzip.compress(GRAZ), "none", ["compressed with gzip"]),
}


@pytest.mark.parametrize(("data", "compression", "words"), UNREADABLE.values(), ids=UNREADABLE)
def test_archive_that_cannot_be_read_is_refused_with_the_cause(
    tenant, first, data, compression, words
):
    upload = send(tenant, data, compression)

    assert tenant.verdict(upload) == "UnreadableFile"
    message = tenant.reason(upload)["message"]
    assert all(word in message for word in words), message
    assert tenant.read("fleet/quarantine", "/original/") == data


@pytest.mark.parametrize("case", ["several files", "no file", "password"])
def test_archive_from_the_inbox_gets_the_same_refusal(tenant, case):
    data, _, words = UNREADABLE[case]

    reason = tenant.reason(tenant.drop(data, "export.zip"))

    assert (reason["reason_code"], tenant.versions()) == ("UnreadableFile", {})
    assert all(word in reason["message"] for word in words), reason


def test_unknown_compression_is_refused(tenant):
    upload = send(tenant, GRAZ, "bzip2")
    assert tenant.verdict(upload) == "InvalidUploadManifest"
    assert "bzip2" in tenant.reason(upload)["message"]


@pytest.mark.parametrize("compression", PACK)
def test_file_that_inflates_past_the_limit_is_refused_in_little_memory(tmp_path, compression):
    path = tmp_path / f"export.{ENDINGS[compression]}"
    # Each row and each value is within its own limit.
    header, lines = b"Asset,Depot\n", (b"1," + b"a" * (MIB // 32 - 3) + b"\n") * 32
    if compression == "zip":
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
            archive.open("export.csv", "w") as member,
        ):
            member.writelines([header, *[lines] * 450])
    else:
        path.write_bytes(PACK[compression](header) + PACK[compression](lines) * 2000)

    command = [binary.path(), "check", path, "--json"]
    exit_code, said, peak_mib = binary.run_measured(command, cwd=tmp_path)

    verdict = json.loads(said)
    assert (exit_code, verdict["error_code"]) == (1, "UnreadableFile")
    assert "200 times" in verdict["message"]
    assert peak_mib < 256
