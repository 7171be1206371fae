"""`fleet upload` sends several files, or a folder, in order of name."""

import json

import pytest

from tests.vehicles import DEPOTS_QUERY, FILE, HEADER, REPLACING, csv, placed

pytestmark = pytest.mark.embedded

GOOD = placed(("04", "Graz"))
BAD = placed(("04", ""))
NEW = csv("04,Graz,,,3", header=f"{HEADER},Axles")
WHICH = ("--dataset", "vehicles", "--version", "auto")


def upload(tenant, *arguments):
    done = tenant.fleet("upload", *arguments, *WHICH, "--json", check=False)
    assert tenant.process() == []
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def names_of(tenant, sent):
    keys = (tenant.keys("fleet/landing", f"={one['upload_id']}/", "/source/") for one in sent)
    return [key.rpartition("/")[2] for [key] in keys]


@pytest.mark.parametrize("flags", [(), ("--wait",), ("--received-at", "2026-04-01")])
def test_last_name_wins_under_replace_whatever_the_order_of_the_arguments(tenant, flags):
    tenant.onboard(FILE, REPLACING)
    names = ["a/5.csv", "z/1.csv", "4.csv", "2.csv", "3.csv"]
    paths = [tenant.file(placed(("01", name)), name) for name in names]

    code, sent = upload(tenant, *paths, *flags)

    assert (code, names_of(tenant, sent)) == (0, [f"{n}.csv" for n in range(1, 6)])
    assert tenant.sql(DEPOTS_QUERY) == [("01", "a/5.csv")]


def test_folder_is_sent_without_its_subfolders_clutter_and_empty_files(tenant, first):
    for name in ("b.csv", "a.csv", "old/c.csv", ".DS_Store", "~$a.xlsx", "d.csv.part", "Thumbs.db"):
        tenant.file(GOOD, f"out/{name}")
    folder = tenant.file("", "out/empty.csv").parent

    code, sent = upload(tenant, folder)

    assert (code, names_of(tenant, sent)) == (0, ["a.csv", "b.csv"])
    assert list(tenant.verdicts().values()) == ["Loaded"] * 3


@pytest.mark.parametrize("flags", [(), ("--wait",)])
def test_json_is_an_array_of_what_one_file_prints(tenant, first, flags):
    paths = [tenant.file(GOOD, name) for name in ("a.csv", "b.csv")]

    _, one = upload(tenant, paths[0], *flags)
    _, several = upload(tenant, *paths, *flags)

    assert [sent.keys() for sent in several] == [one.keys()] * 2


@pytest.mark.parametrize(
    ("files", "code", "statuses"),
    [
        ([GOOD, GOOD], 0, ["Loaded", "Loaded"]),
        ([NEW, GOOD], 3, ["WaitingForSchemaApproval", "Loaded"]),
        ([BAD, NEW, GOOD], 1, ["Rejected", "WaitingForSchemaApproval", "Loaded"]),
    ],
)
def test_wait_exits_by_the_worst_verdict(tenant, first, files, code, statuses):
    paths = [tenant.file(data, f"{n}.csv") for n, data in enumerate(files)]
    exited, sent = upload(tenant, *paths, "--wait")
    assert (exited, [one["customer_status"] for one in sent]) == (code, statuses)


def test_command_that_cannot_be_meant_sends_nothing(tenant):
    both = [tenant.file(GOOD, name) for name in ("a.csv", "b.csv")]
    cluttered = tenant.file("x", "nothing/.DS_Store").parent
    complaints = {
        "--upload-id": [*both, "--upload-id", "u1"],
        "--corrects": [*both, "--corrects", "u1"],
        "missing.csv": [*both, tenant.scratch / "missing.csv"],
        "nothing": [cluttered],
    }

    for words, arguments in complaints.items():
        assert words in tenant.refusal("upload", *arguments, *WHICH)

    assert tenant.keys("fleet/landing") == []
