"""An upload package, as a customer's own software would write it."""

import hashlib
import json
from dataclasses import dataclass

MANIFEST = "metadata/upload-manifest.json"
PARSING = {
    "csv": {"file_type": "csv", "delimiter": ",", "encoding": "UTF-8", "has_header": True},
    "xlsx": {"file_type": "excel", "sheet_name": "Data", "has_header": True},
    "json": {"file_type": "json"},
    "jsonl": {"file_type": "jsonl"},
    "xml": {"file_type": "xml"},
}


@dataclass
class Package:
    id: str
    prefix: str
    data_key: str
    data: bytes
    manifest: dict

    @classmethod
    def of(cls, data, *, ids, received_at, version="1.0.0", extension="csv", corrects=None):
        """`ids` are the company, tenant, dataset and upload, in the landing key's order."""
        data = data.encode() if isinstance(data, str) else data
        folders = "".join(f"{name}={value}/" for name, value in ids.items())
        prefix = f"fleet/landing/{folders}received_at={received_at:%Y-%m-%dT%H-%M-%SZ}/"
        name = f"export.{extension}"
        manifest = ids | {
            "manifest_version": "1.0",
            "created_at_utc": f"{received_at:%Y-%m-%dT%H:%M:%SZ}",
            "schema": {"version": version},
            "data_file": PARSING[extension]
            | {
                "file_name": name,
                "relative_path": f"source/{name}",
                "sha256": hashlib.sha256(data).hexdigest(),
            },
        }
        if corrects:
            manifest["correction"] = {"is_correction": True, "correction_of_upload_id": corrects.id}
        return cls(ids["upload_id"], prefix, f"{prefix}source/{name}", data, manifest)

    @property
    def manifest_key(self):
        return self.prefix + MANIFEST

    def objects(self):
        """Keys and contents, with the manifest last."""
        return {self.data_key: self.data, self.manifest_key: json.dumps(self.manifest).encode()}
