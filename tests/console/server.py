"""A running `fleet serve`, and those who call it."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from urllib.parse import urljoin

import requests

from tests.driver import binary
from tests.polling import PATIENCE_SECONDS, eventually

VERSION = "/datasets/vehicles/versions/1.0.0"

# For each route that takes a body, one that is sound in its form. The edits are of a bad cell.
EDITS = {"edits": [{"row": 2, "column": "Depot", "value": "Graz"}]}
BODIES = {
    "/v1/uploads": {"dataset": "vehicles", "file_name": "export.csv", "size": 1},
    "/v1/uploads/{upload}/preview": {"header_row": 1},
    "/v1/uploads/{upload}/confirm": {"preview_id": "earlier"},
    "/v1/uploads/{upload}/edits": EDITS,
    "/v1/uploads/{upload}/edits/check": EDITS,
}


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


class Caller(requests.Session):
    """Takes paths for addresses, and follows no redirect."""

    def __init__(self, url, *, key=None, link=None):
        super().__init__()
        self.url, self.trust_env, self.form_token = url, False, None
        if key:
            self.headers["Authorization"] = f"Bearer {key}"
        if link:
            home = self.get(self.get(link).headers["Location"])
            self.form_token = re.search(r'name="form_token" value="(\w+)"', home.text)[1]

    def request(self, method, url, **options):
        options |= {"allow_redirects": False, "timeout": PATIENCE_SECONDS}
        return super().request(method, urljoin(self.url, url), **options)

    def start(self, data, **fields):
        given = {"dataset": "vehicles", "file_name": "export.csv", "size": len(as_bytes(data))}
        return self.post("/v1/uploads", json=given | fields)

    def put_parts(self, started, data):
        """A part's URL needs no key."""
        assert started.status_code == 201, started.text
        [part] = started.json()["parts"]
        return Caller(self.url).put(part["url"], data=as_bytes(data))

    def transfer(self, data, **fields):
        """Returns the id of the upload, which has yet to be completed."""
        started = self.start(data, **fields)
        assert self.put_parts(started, data).status_code == 200
        return started.json()["upload_id"]

    def upload(self, data, **fields):
        """Sends a file, and returns its status once that has come to rest."""
        return self.act(self.transfer(data, **fields), "complete")

    def act(self, upload_id, verb, **body):
        """Returns the upload's status once that has come to rest."""
        path = f"/v1/uploads/{upload_id}"
        answer = self.post(f"{path}/{verb}", json=body)
        assert answer.status_code == 200, answer.text
        return eventually(lambda: self.get(path).json(), lambda status: status["at_rest"])

    def preview(self, upload_id, verb="preview", **body):
        """Asks for a preview, which edits do too, and returns it once it is ready."""
        answer = self.post(f"/v1/uploads/{upload_id}/{verb}", json=body)
        assert answer.status_code == 201, answer.text
        path = f"/v1/uploads/{answer.json()['upload_id']}/preview"
        preview = eventually(lambda: self.get(path).json(), lambda it: it["state"] != "reading")
        assert preview["state"] == "ready"
        return preview

    def look_at(self, data, **fields):
        return self.preview(self.transfer(data, **fields))

    def confirm(self, preview, **body):
        return self.act(preview["upload_id"], "confirm", preview_id=preview["preview_id"], **body)

    def onboard(self, tenant, preview, contract=None):
        """Sends a dataset's first file, has it approved, and returns its id once it is loaded."""
        upload_id = self.confirm(preview)["upload_id"]
        tenant.approve(contract)
        eventually(lambda: tenant.verdicts()[upload_id] == "Loaded")
        return upload_id


class Server:
    def __init__(self, printed):
        self.url = printed["url"]
        self.links = {role: printed[f"{role}_link"] for role in ("approver", "viewer")}

    def link(self, tenant, *flags):
        return tenant.ask("tenant", "link", "--url", self.url, *flags)["link"]

    def anyone(self, **credentials):
        return Caller(self.url, **credentials)

    def customer(self, tenant):
        return self.anyone(key=tenant.ask("tenant", "key", "create")["key"])

    def operator(self, role):
        return self.anyone(link=self.links[role])


@contextmanager
def serving(home, *flags, **variables):
    inherited = {name: value for name, value in os.environ.items() if "FLEET_OIDC" not in name}
    command = [binary.path(), "--home", home.folder, "serve", "--port", "0", "--json", *flags]
    log = home.folder.with_name("serve.log")
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, env=inherited | variables
        ) as process,
    ):
        try:
            printed = process.stdout.readline()
            assert printed, log.read_text()
            yield Server(json.loads(printed))
        finally:
            process.kill()
    assert "panicked at" not in log.read_text()
