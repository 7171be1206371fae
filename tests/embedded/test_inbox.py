"""Which files of the inbox are taken, for which dataset, and how often."""

import os
import re

import pytest

from tests.console.server import serving
from tests.polling import eventually
from tests.vehicles import DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.embedded

GRAZ = placed(("04", "Graz"))


def put(tenant, data, name, **where):
    return tenant.backend.bucket / tenant.put_in_inbox(data, name, **where)


def run(tenant):
    """The dataset of each upload that there is after a run."""
    assert tenant.process() == []
    return sorted(status["dataset"] for status in tenant.ask("status"))


def test_upload_id_has_the_name_a_count_for_the_key_and_a_hash(tenant):
    ids = [tenant.drop(data, "monday.csv").id for data in (FILE, GRAZ, FILE)]
    elsewhere = tenant.drop(FILE, "2026/03/monday.csv")

    counts = [re.fullmatch(r"monday\.csv-(\d{4})-[0-9a-f]{12}", one)[1] for one in ids]
    assert counts == ["0001", "0002", "0003"]
    assert elsewhere.id.startswith("monday.csv-0001-") and elsewhere.id not in ids


def test_file_of_any_name_is_loaded(tenant, first):
    names = ["März + 50% (2).csv", "车辆.csv", "船舶.csv", "-a=b.csv", "export", "x" * 200 + ".csv"]
    names += ["a.part.csv", "tmp/partial.csv", "~old.csv", "metadata/upload-manifest.json.csv"]

    uploads = tenant.drop_all({name: placed((f"N{n}", "Graz")) for n, name in enumerate(names)})

    assert tenant.verdicts() == {upload.id: "Loaded" for upload in (first, *uploads)}
    assert len(tenant.sql(DEPOTS_QUERY)) == len(DEPOTS) + len(names)


def test_same_bytes_under_the_same_key_are_taken_once(tenant):
    upload = tenant.drop(FILE)

    put(tenant, FILE, "export.csv")
    assert tenant.process() == []
    tenant.backend.fleet("sweep", "--full")

    assert list(tenant.verdicts()) == [upload.id]
    assert len(tenant.keys("fleet/landing", "upload-manifest.json")) == 1


def test_empty_hidden_and_half_sent_files_are_left_alone(tenant):
    names = [".a.csv", ".sync/a.csv", "in/.old/a.csv", "__MACOSX/a.csv", "~$a.xlsx"]
    names += ["Thumbs.db", "desktop.ini", "a.csv.part", "a.csv.FilePart", "a.csv.partial"]
    names += ["a.TMP", "a.csv.temp", "a.csv.crdownload"]
    for folder in ("dataset=vehicles/", ""):
        for name in names:
            put(tenant, FILE, name, folder=folder)
        put(tenant, "", "empty.csv", folder=folder)
    before = tenant.contents("fleet/inbox")

    assert run(tenant) == []

    assert tenant.ask("status", "--attention") == []
    assert tenant.contents("fleet/inbox") == before


def test_half_sent_file_is_taken_once_it_has_its_real_name(tenant):
    path = put(tenant, FILE, "a.csv.filepart")
    assert run(tenant) == []
    path.rename(path.with_name("a.csv"))
    assert run(tenant) == ["vehicles"]


def test_symbolic_links_are_not_followed(tenant):
    outside = tenant.file(FILE, "outside/a.csv")
    folder = put(tenant, "", "empty.csv").parent
    (folder / "file.csv").symlink_to(outside)
    (folder / "folder").symlink_to(outside.parent)

    assert run(tenant) == []


def test_file_that_is_open_for_writing_is_taken_whole_at_a_later_run(tenant, first):
    with put(tenant, GRAZ, "slow.csv").open("a") as file:
        assert run(tenant) == ["vehicles"]
        file.write("05,Linz,,\n")

    assert run(tenant) == ["vehicles"] * 2
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz"), ("05", "Linz")]


def test_overwriting_a_file_in_place_leaves_its_package_as_it_was(tenant, first):
    path = put(tenant, GRAZ, "depots.csv")
    run(tenant)
    landed = tenant.contents("fleet/landing")

    path.write_text(placed(("04", "Linz")))

    assert tenant.contents("fleet/landing") == landed
    assert len(run(tenant)) == 3
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Linz")]


def test_patterns_choose_by_the_files_own_name_unless_a_folder_names_the_dataset(tenant):
    tenant.set_policy("--match", "veh*.{csv,txt}", "--match", "fleet-??.csv")
    tenant.fleet("dataset", "--dataset", "trailers", "--match", "TRAILERS*")
    datasets = {
        "Vehicles.TXT": "vehicles",
        "trailers/fleet-03.csv": "vehicles",
        "2026/trailers.csv": "trailers",
        "dataset=vans/vehicles.csv": "vans",
    }

    for name, dataset in datasets.items():
        assert tenant.status(tenant.drop(FILE, name, folder=""))["dataset"] == dataset


@pytest.mark.parametrize("pattern", ["new*", "off"])
def test_setting_patterns_replaces_the_earlier_ones(tenant, pattern):
    tenant.set_policy("--match", "old*")
    tenant.set_policy("--match", pattern)
    for name in ("old.csv", "off"):
        put(tenant, FILE, name, folder="")

    assert (run(tenant), len(tenant.attention("unmatched"))) == ([], 2)


def test_another_policy_or_a_bad_pattern_leaves_the_patterns_as_they_were(tenant):
    tenant.set_policy("--match", "*.csv")
    tenant.set_policy("--auto-approve", "on")

    assert "a{b" in tenant.refusal("dataset", "--dataset", tenant.dataset, "--match", "a{b")

    assert tenant.status(tenant.drop(FILE, folder=""))["dataset"] == "vehicles"


def test_patterns_of_one_tenant_take_nothing_from_another(tenant, new_tenant):
    new_tenant().set_policy("--match", "*")
    put(tenant, FILE, "a.csv", folder="")
    assert (run(tenant), len(tenant.attention("unmatched"))) == ([], 1)


def test_file_that_cannot_be_taken_needs_attention_with_its_cause(tenant):
    tenant.set_policy("--match", "both*")
    tenant.fleet("dataset", "--dataset", "trailers", "--match", "both.csv")
    for name in ("neither.csv", "both.csv", "dataset=no good/misfiled.csv"):
        put(tenant, FILE, name, folder="")
    # The file is sparse, so it takes no room.
    os.truncate(huge := put(tenant, FILE, "huge.csv"), (5 << 30) + 1)
    causes = {
        "neither.csv": ["--match"],
        "both.csv": ["vehicles", "trailers"],
        "misfiled.csv": ["no good"],
        "huge.csv": ["5 GiB"],
    }

    assert run(tenant) == []

    huge.unlink()
    details = tenant.attention("unmatched")
    assert len(details) == len(causes)
    for name, words in causes.items():
        [detail] = [detail for detail in details if name in detail]
        assert all(word in detail for word in words), detail


def test_unmatched_file_is_taken_once_a_pattern_matches_it(tenant, first):
    put(tenant, GRAZ, "depots.csv", folder="")
    run(tenant)
    assert len(tenant.attention("unmatched")) == 1

    tenant.set_policy("--match", "depots.*")

    assert (run(tenant), tenant.attention("unmatched")) == (["vehicles"] * 2, [])
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_unmatched_file_needs_no_attention_once_it_is_removed(tenant, command):
    path = put(tenant, FILE, "notes.txt", folder="")
    run(tenant)
    assert len(tenant.attention("unmatched")) == 1

    path.unlink()
    tenant.backend.fleet(command)

    assert tenant.attention("unmatched") == []


def test_full_sweep_finds_a_file_of_which_nothing_told(tenant, first):
    put(tenant, GRAZ, "unseen.csv")

    def swept():
        tenant.backend.fleet("sweep", "--full")
        return list(tenant.verdicts().values())

    eventually(swept, lambda verdicts: verdicts == ["Loaded"] * 2)
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]


def test_server_takes_a_file_by_itself(backend, tenant, first):
    with serving(backend):
        put(tenant, GRAZ, "new/folder/a.csv")
        eventually(lambda: list(tenant.verdicts().values()) == ["Loaded"] * 2)

    assert len(run(tenant)) == 2
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, ("04", "Graz")]
