"""An upload package, as a customer's own software would write it."""

import hashlib
import json
from dataclasses import dataclass, field

MANIFEST = "metadata/upload-manifest.json"
PARSING = {
    "csv": {"file_type": "csv", "delimiter": ",", "encoding": "UTF-8", "has_header": True},
    "xlsx": {"file_type": "excel", "sheet_name": "Data", "has_header": True},
    "json": {"file_type": "json"},
    "jsonl": {"file_type": "jsonl"},
    "xml": {"file_type": "xml"},
    "parquet": {"file_type": "parquet"},
}


@dataclass
class Package:
    id: str
    prefix: str
    data_key: str
    data: bytes
    manifest: dict
    attachments: dict = field(default_factory=dict)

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

    def declaring(self, *, schema_file=None, **fields):
        """Adds a schema file, as text or as its columns, and fields of `schema` or `data_file`."""
        for name, value in fields.items():
            is_of_schema = name in ("previous_version", "change_description")
            self.manifest["schema" if is_of_schema else "data_file"][name] = value
        if schema_file is not None:
            is_text = isinstance(schema_file, str)
            text = schema_file if is_text else json.dumps({"columns": schema_file})
            path = "source/columns.json"
            self.attachments[self.prefix + path] = text.encode()
            self.manifest["schema_file"] = {
                "file_name": "columns.json",
                "relative_path": path,
                "file_type": "json",
            }
        return self

    def objects(self):
        """Keys and contents, with the manifest last."""
        manifest = json.dumps(self.manifest).encode()
        return {self.data_key: self.data, **self.attachments, self.manifest_key: manifest}
