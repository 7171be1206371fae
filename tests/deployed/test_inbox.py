"""Files that a customer drops in the inbox, with their own credentials, are each loaded once."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from tests.driver import roles
from tests.polling import eventually
from tests.vehicles import CONTRACT, DEPOTS, DEPOTS_QUERY, FILE, placed

pytestmark = pytest.mark.deployed

APPEND = CONTRACT | {"load_strategy": "append"}
AWKWARD_NAME = 'März 2026/Åsa\'s "depots" batch_id=1 + 50% %41 車.csv'
SMALLEST_PART_BYTES = 5 << 20


class Inbox:
    """The folder of the tenant's dataset, as the holder of `--inbox` credentials uses it."""

    def __init__(self, stack, tenant):
        self._stack, self._tenant = stack, tenant
        self._s3 = roles.client("s3", tenant.ask("tenant", "credentials", "--inbox"))
        self._folder = f"{tenant.prefix('fleet/inbox')}dataset={tenant.dataset}/"

    def _at(self, name):
        return {"Bucket": self._stack.bucket, "Key": self._folder + name}

    def put(self, name, text):
        self._s3.put_object(**self._at(name), Body=text.encode())

    def put_in_parts(self, name, parts):
        upload_id = self._s3.create_multipart_upload(**self._at(name))["UploadId"]
        upload, sent = self._at(name) | {"UploadId": upload_id}, []
        for number, part in enumerate(parts, start=1):
            answer = self._s3.upload_part(**upload, PartNumber=number, Body=part)
            sent.append({"PartNumber": number, "ETag": answer["ETag"]})
        self._s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": sent})

    def rename(self, name, new_name):
        self._s3.copy_object(**self._at(new_name), CopySource=self._at(name))
        self._s3.delete_object(**self._at(name))

    def names(self):
        listed = self._s3.list_objects_v2(Bucket=self._stack.bucket, Prefix=self._folder)
        return {entry["Key"].removeprefix(self._folder) for entry in listed.get("Contents", [])}

    def repeat_events(self, *names):
        """Hands the trigger an event for each file, beside S3's own, and waits for its answer."""
        records = []
        for name in names:
            event = {
                "source": "aws.s3",
                "detail-type": "Object Created",
                "time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
                "detail": {
                    "bucket": {"name": self._stack.bucket},
                    "object": {"key": self._folder + name},
                },
            }
            records.append({"messageId": name, "body": json.dumps(event)})
        assert self._stack.invoke("trigger", {"Records": records})["batchItemFailures"] == []

    def await_uploads(self, count):
        """Waits until Fleet has this many uploads and is at rest, and returns their verdicts."""
        eventually(self._tenant.verdicts, lambda verdicts: len(verdicts) >= count, every=1)
        assert self._stack.finish(self._tenant.id) == []
        return list(self._tenant.verdicts().values())


@pytest.fixture
def inbox(stack, tenant):
    return Inbox(stack, tenant)


def test_files_with_doubled_events_open_one_review_and_are_each_loaded_once(stack, tenant, inbox):
    rows = [("04", "Graz"), ("05", "Linz"), ("06", "Wels")]
    files = {"a.csv": placed(rows[0]), "2026/b.csv": placed(rows[1]), AWKWARD_NAME: placed(rows[2])}
    for name, text in files.items():
        inbox.put(name, text)
        inbox.repeat_events(name)
    inbox.await_uploads(3)

    [review] = tenant.ask("status", "--attention")
    assert (review["kind"], review["schema_version"]) == ("waiting", "1.0.0")
    tenant.approve(APPEND)
    inbox.repeat_events(*files)

    assert inbox.await_uploads(3) == ["Loaded"] * 3
    assert tenant.sql(DEPOTS_QUERY) == rows
    assert inbox.names() == set(files)


def test_file_is_taken_when_renamed_and_again_only_when_its_contents_change(tenant, inbox):
    tenant.onboard(FILE, APPEND)
    monday, tuesday = ("04", "Graz"), ("05", "Linz")

    inbox.put("depots.csv.filepart", placed(monday))
    inbox.repeat_events("depots.csv.filepart")
    assert inbox.await_uploads(1) == ["Loaded"]

    inbox.rename("depots.csv.filepart", "depots.csv")
    assert inbox.await_uploads(2) == ["Loaded"] * 2

    # Sent in parts, the same contents have another ETag, as they always do under a KMS key.
    inbox.put_in_parts("depots.csv", [placed(monday).encode()])
    inbox.repeat_events("depots.csv")
    assert inbox.await_uploads(2) == ["Loaded"] * 2

    inbox.put("depots.csv", placed(tuesday))
    assert inbox.await_uploads(3) == ["Loaded"] * 3
    assert tenant.sql(DEPOTS_QUERY) == [*DEPOTS, monday, tuesday]
    assert tenant.ask("status", "--attention") == []


def test_file_sent_in_parts_is_taken_whole_and_erased_only_by_a_purge(stack, tenant, inbox):
    # Long cells make a file of two parts that has few rows to validate.
    text = placed(*((f"A{n}", "x" * 10_000) for n in range(600)))
    data = gzip.compress(text.encode(), compresslevel=0)

    inbox.put_in_parts("long.csv.gz", [data[:SMALLEST_PART_BYTES], data[SMALLEST_PART_BYTES:]])
    inbox.await_uploads(1)
    tenant.approve(APPEND)

    assert tenant.sql("SELECT COUNT(*) FROM curated.vehicles") == [(600,)]
    assert tenant.read("raw", "/original/") == data
    assert inbox.names() == {"long.csv.gz"}

    tenant.is_damaged = True
    stack.purge("--tenant", tenant.id, "--confirm", tenant.id, "--reason", "left")
    versions = stack.client("s3").list_object_versions(
        Bucket=stack.bucket, Prefix=tenant.prefix("fleet/inbox")
    )
    assert versions.keys().isdisjoint({"Versions", "DeleteMarkers"})
