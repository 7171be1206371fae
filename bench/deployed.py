"""What the functions use, and what they ask of AWS, for one upload to the emulated stack."""

import math
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import boto3

from bench import runs, usage
from bench.cases import Row, Settings


def functions(settings: Settings) -> Iterator[Row]:
    """One CSV upload through the functions, once. Needs Linux: run `make bench-deployed`."""
    stack = os.environ.get("FLEET_TEST_STACK") or sys.exit("run this with make bench-deployed")
    data, names = settings.base("csv"), dict[int, str]()
    path = data.path(settings.cache)
    with TemporaryDirectory(dir=settings.cache) as folder:
        home = runs.Home(Path(folder), data, settings.cache, stack)
        _wait_for_executions()
        with Path(os.environ["FLEET_TEST_REQUESTS"]).open() as log:
            log.seek(0, os.SEEK_END)
            upload = ["upload", str(path), *runs.VERSION, "--upload-id", "measured", "--wait"]
            with subprocess.Popen([*home.command, *upload], stdout=subprocess.DEVNULL) as sender:
                samples = usage.watch(lambda: _find(names), lambda: sender.poll() is not None)
            transitions = _transitions(_wait_for_executions()[0])
            requests = _count(log.readlines())
        status = home.ask("status", *runs.TENANT, "--upload", "measured")
    runs.expect(("Loaded", data.rows), (status["customer_status"], status["row_count"]), "status")
    for pid, taken in samples.items():
        yield data.describe(settings.cache) | {"function": names[pid]} | usage.figures(taken)
    for name, count in sorted((requests | {"state transitions": transitions}).items()):
        yield {"asked of AWS": name, "count": count}


def _find(names: dict[int, str]) -> list[int]:
    """Adds the functions' processes, which descend from the local stack as this one does."""
    for pid in set(usage.descendants(os.getppid())) - set(names):
        with suppress(OSError):
            for variable in Path(f"/proc/{pid}/environ").read_text().split("\0"):
                name, _, value = variable.partition("=")
                if name == "AWS_LAMBDA_FUNCTION_NAME":
                    names[pid] = value
    return list(names)


def _wait_for_executions() -> list[str]:
    """Their ARNs, newest first."""
    client = boto3.client("stepfunctions")
    [machine] = client.list_state_machines()["stateMachines"]
    while True:
        time.sleep(1)
        found = client.list_executions(stateMachineArn=machine["stateMachineArn"])["executions"]
        if all(execution["status"] != "RUNNING" for execution in found):
            found.sort(key=lambda execution: execution["startDate"], reverse=True)
            return [execution["executionArn"] for execution in found]


def _transitions(execution: str) -> int:
    """One into each state, and one each for the start and the end."""
    pages = boto3.client("stepfunctions").get_paginator("get_execution_history")
    types = pages.paginate(executionArn=execution).search("events[].type")
    return 2 + sum(name.endswith("StateEntered") for name in types)


def _count(lines: list[str]) -> dict[str, int]:
    """The functions' requests by price. Write units are estimated from a request's length."""
    counts = Counter[str]()
    for line in lines:
        method, _, query, length, target, signature, _, _ = line.split("] ", 3)[-1].split("\t")
        if "Credential=" not in signature or "Credential=test/" in signature:
            continue
        service, action = signature.split("/")[3], target.rpartition(".")[2]
        if service == "s3":
            is_dear = method in ("PUT", "POST") or "list-type=" in query
            counts["s3 writes and listings" if is_dear else "s3 reads"] += 1
        elif service == "dynamodb" and action in ("GetItem", "Query"):
            counts["dynamodb reads"] += 1
        elif service == "dynamodb":
            # Each write is a transaction, which costs double.
            counts["dynamodb write units"] += 2 * math.ceil(int(length) / 1024)
        else:
            counts[f"{service} requests"] += 1
    return dict(counts)
