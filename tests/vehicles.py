"""The scenarios' dataset: where each vehicle is kept, and its last service."""

HEADER = "Asset,Depot,Serviced,Cost"
ASSET = {"source_name": "Asset", "target_name": "asset", "type": "string", "required": True}
DEPOT = {"source_name": "Depot", "target_name": "depot", "type": "string", "required": True}
SERVICED = {"source_name": "Serviced", "target_name": "serviced", "type": "date"}
COST = {"source_name": "Cost", "target_name": "cost", "type": "decimal", "precision": 9, "scale": 2}
CONTRACT = {
    "entity": "vehicles",
    "load_strategy": "merge",
    "primary_key": ["asset"],
    "columns": [ASSET, DEPOT, SERVICED, COST],
}

APPENDING = CONTRACT | {"load_strategy": "append", "primary_key": []}
REPLACING = CONTRACT | {"load_strategy": "replace"}
# A contract that is declared before any upload must say how its files are read.
DECLARED = CONTRACT | {
    "source": {"file_type": "csv", "delimiter": ",", "encoding": "UTF-8", "has_header": True}
}


def csv(*rows, header=HEADER):
    return "".join(f"{line}\n" for line in (header, *rows))


def placed(*pairs):
    """A file that gives only each asset's depot."""
    return csv(*(f"{asset},{depot},," for asset, depot in pairs))


def numbered(count, *, start=0, cost="1.50"):
    return csv(*(f"A{n},Graz,,{cost}" for n in range(start, start + count)))


def with_columns(*columns, **rules):
    return CONTRACT | {"columns": list(columns)} | rules


FILE = csv("01,Tromsø,2026-01-20,310.40", "02,Leeds,2026-02-03,88.00", "03,Gdańsk,,")
DEPOTS = [("01", "Tromsø"), ("02", "Leeds"), ("03", "Gdańsk")]
DEPOTS_QUERY = "SELECT asset, depot FROM curated.vehicles ORDER BY asset, depot"
