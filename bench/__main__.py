"""Runs the benchmark on the binary that $FLEET names, and prints Markdown tables."""

import argparse
import json
import os
import platform
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from bench import cases
from bench.cases import Row, Settings
from bench.deployed import functions
from bench.inputs import FORMATS
from bench.limits import limits
from bench.loading import loaded
from bench.mapping import mapping
from bench.mending import corrections, reprocessing
from bench.serve import serve
from bench.upkeep import config, history, sync

CASES = {
    case.__name__: case
    for case in (
        cases.formats,
        loaded,
        cases.cores,
        cases.expressions,
        cases.large,
        cases.bad,
        cases.repeats,
        cases.wide,
        cases.uploads,
        corrections,
        reprocessing,
        serve,
        sync,
        config,
        history,
        limits,
        functions,
        mapping,
    )
}


def table(rows: list[Row]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, ["---"] * len(headings)]
    lines += [[str(row.get(heading, "")) for heading in headings] for row in rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="cases:\n"
        + "\n".join(f"  {name:12} {case.__doc__}" for name, case in CASES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("cases", nargs="*", default=["formats"], help="default: formats")
    parser.add_argument("--format", action="append", choices=FORMATS, help="default: all five")
    parser.add_argument("--rows", type=int, default=1_000_000, help="default: %(default)s")
    parser.add_argument("--uploads", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument(
        "--cache", type=Path, default=".build/bench", help="for files and homes: %(default)s"
    )
    parser.add_argument(
        "--touch-memory",
        action="store_true",
        help="where two sizes are compared, first have a virtual machine claim the memory for each",
    )
    parser.add_argument("--json", action="store_true", help="print each row as it is measured")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"no case named {min(unknown)}; choose from {', '.join(CASES)}")
    if "FLEET" not in os.environ:
        parser.error("set FLEET to a release build of the fleet binary")
    # The peers do not wait for the disk. The case `sync` measures what that costs.
    os.environ.setdefault("FLEET_SYNC", "off")
    options.cache.mkdir(parents=True, exist_ok=True)
    chosen = options.format or list(FORMATS)
    settings = Settings(
        options.rows, options.uploads, options.rounds, chosen, options.cache, options.touch_memory
    )

    if options.json:
        for name in options.cases:
            for row in CASES[name](settings):
                print(json.dumps({"case": name} | row), flush=True)
        return
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores;"
        f" Polars {version('polars')}, DuckDB {version('duckdb')}; {options.rounds} rounds."
    )
    for name in options.cases:
        print(f"\n{CASES[name].__doc__}")
        for _, rows in groupby(CASES[name](settings), key=lambda row: next(iter(row))):
            print(f"\n{table(list(rows))}", flush=True)


if __name__ == "__main__":
    main()
