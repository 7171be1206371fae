"""Random feeds of the vehicles dataset, and a plain model of what each strategy makes of them."""

from collections import Counter
from typing import NamedTuple

from tests.vehicles import ASSET, DEPOT, SERVICED, csv

HEADER = "Asset,Depot,Serviced,Op"
OPERATION = {"source_name": "Op", "target_name": "op", "type": "string", "load": False}
KEYED = {"primary_key": ["asset"], "history": True}
MERGED = KEYED | {"load_strategy": "merge"}
DELETES = {"delete_when": "op = 'D'"}
BY_TIME = {"event_time_column": "serviced"}
BY_DAY = {"load_strategy": "replace", "partition_by": ["serviced"]}
RULES = {
    "append": {"load_strategy": "append"},
    "append with history": KEYED | {"load_strategy": "append"},
    "replace": {"load_strategy": "replace"},
    "replace with history": KEYED | {"load_strategy": "replace"},
    "partitions": BY_DAY,
    "partitions of two columns": BY_DAY | {"partition_by": ["depot", "serviced"]},
    "partitions with history": KEYED | BY_DAY,
    "merge": MERGED | {"history": False},
    "merge by time": MERGED | BY_TIME,
    "deletes": MERGED | DELETES,
    "deletes by time": MERGED | DELETES | BY_TIME,
}
DAYS = [None, "2026-03-01", "2026-03-02", "2026-03-03"]


class Row(NamedTuple):
    asset: str
    depot: str | None
    serviced: str | None
    is_delete: bool
    # These two tell rows with equal values apart.
    upload: str
    number: int

    @property
    def values(self):
        return self[:3]


def contract_of(rule):
    return {
        "entity": "vehicles",
        "min_rows": 0,
        "columns": [ASSET, DEPOT, SERVICED, OPERATION],
    } | rule


def draw_rows(random, rule, upload, least=0):
    """Few assets and values, so that files often overlap and repeat each other."""
    draw_assets = random.sample if "primary_key" in rule else random.choices
    rows = []
    for asset in draw_assets("abcd", k=max(least, random.choice([0, 1, 2, 3, 4, 4]))):
        if "delete_when" in rule and random.random() < 0.3:
            rows.append(Row(asset, None, random.choice(DAYS[1:]), True, upload, len(rows)))
        else:
            depot = random.choice(["Graz", "Graz", "Linz"])
            rows.append(Row(asset, depot, random.choice(DAYS), False, upload, len(rows)))
    return rows


def as_csv(rows):
    lines = (f"{r.asset},{r.depot or ''},{r.serviced or ''},{'UD'[r.is_delete]}" for r in rows)
    return csv(*lines, header=HEADER)


def after_file(rule, table, rows):
    """The rows and deletes that count once a file has been applied to `table`."""

    def partition(row):
        return [getattr(row, name) for name in rule["partition_by"]]

    def time(row):
        return row.serviced or "" if "event_time_column" in rule else ""

    match rule["load_strategy"]:
        case "append":
            return table + rows
        case "replace" if "partition_by" in rule:
            return [row for row in table if partition(row) not in map(partition, rows)] + rows
        case "replace":
            return rows
    return list({row.asset: row for row in sorted(table + rows, key=time)}.values())


def table_and_history(rule, files):
    """`files` has the time and the rows of each live file, in order."""
    table, latest, history, open_states = [], {}, [], {}
    for time, rows in files:
        table = after_file(rule, table, rows)
        latest |= {row.asset: row for row in rows if row in table}
        for asset, row in latest.items():
            values = row.values if row in table and not row.is_delete else None
            if asset in open_states and open_states[asset][0] != values:
                open_states.pop(asset)[2] = time
            if values and asset not in open_states:
                open_states[asset] = [values, time, None]
                history.append(open_states[asset])
    return table, Counter((*values, start, end) for values, start, end in history)


def changes(rule, before, after):
    """What a load that turns one table into the other should say that it did."""
    left = [row for row in before if row not in after and not row.is_delete]
    entered = [row for row in after if row not in before and not row.is_delete]

    def shared(attribute):
        sides = [Counter(getattr(row, attribute) for row in rows) for rows in (left, entered)]
        return (sides[0] & sides[1]).total()

    unchanged = shared("values")
    paired = shared("asset") if "primary_key" in rule else unchanged
    return {
        "added": len(entered) - paired,
        "changed": paired - unchanged,
        "unchanged": unchanged,
        "removed": len(left) - paired,
    }
