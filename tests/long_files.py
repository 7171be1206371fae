"""Files of the vehicles dataset that go on well past their head.

Fleet works on a file in parts of about 256 KiB, and the head is the parts that hold the first
1,000 rows. These files have four parts or more, and the head is the first of them.
"""

import json

from tests.vehicles import HEADER

ROWS = 8000
PROFILE_FILES = [
    "data-profile.json",
    "inferred-schema.json",
    "issues.json",
    "sample-preview.json",
    "schema-fingerprint.json",
]


def depot(number):
    return f"Tromsø {number:05} {'quay ' * 24}end"


def rows(count=ROWS, **cells):
    """Good rows, each with an asset and a depot of its own."""
    usual = {"Serviced": "2026-01-20", "Cost": "1.50"} | cells
    return [{"Asset": f"A{n}", "Depot": depot(n)} | usual for n in range(count)]


def as_csv(rows, line_end="\n"):
    lines = [HEADER, *(",".join(map(_field, row.values())) for row in rows)]
    return "".join(line + line_end for line in lines)


def _field(text):
    needs_quotes = any(mark in text for mark in ',"\n')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def as_jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def parsed(lines):
    return [json.loads(line) for line in lines.splitlines()]


def profile_of(tenant, upload):
    """The upload's files in the profiling zone, by name."""
    keys = tenant.keys("fleet/profiling", f"/upload_id={upload.id}/")
    return {key.rpartition("/")[2]: json.loads(tenant.backend.get(key)) for key in keys}
