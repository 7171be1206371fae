"""Watches what running processes use, through Linux's /proc."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MIB = 1 << 20


class Sample(NamedTuple):
    at: float
    processor_seconds: float
    peak_mib: float
    scratch_mib: float


def watch(
    pids: Callable[[], Iterable[int]], is_over: Callable[[], bool]
) -> dict[int, list[Sample]]:
    """Twenty samples a second of each process."""
    samples = defaultdict(list)
    while not is_over():
        for pid in pids():
            # A process may end while it is looked at.
            with suppress(OSError, KeyError):
                sample = _sample(Path(f"/proc/{pid}"))
                samples[pid].append(sample)
        time.sleep(0.05)
    return samples


def figures(samples: list[Sample]) -> dict[str, float]:
    return {
        "processor s": round(samples[-1].processor_seconds - samples[0].processor_seconds, 1),
        "peak MiB so far": round(samples[-1].peak_mib),
        "scratch MiB": round(max(sample.scratch_mib for sample in samples)),
    }


def descendants(pid: int) -> list[int]:
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            for child in map(int, children.read_text().split()):
                found += [child, *descendants(child)]
    return found


def _sample(process: Path) -> Sample:
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    user, system = int(fields[11]), int(fields[12])
    kib = dict(re.findall(r"(Vm\w+):\s*(\d+)", (process / "status").read_text()))
    scratch = {}
    for link in (process / "fd").iterdir():
        # A file may be closed meanwhile. Scratch files have no name.
        with suppress(OSError):
            if (file := link.stat()).st_nlink == 0:
                scratch[file.st_ino] = file.st_blocks * 512
    return Sample(
        time.time(),
        (user + system) / os.sysconf("SC_CLK_TCK"),
        int(kib["VmHWM"]) / 1024,
        sum(scratch.values()) / MIB,
    )
