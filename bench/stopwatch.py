"""Measures a command's wall time and peak resident memory.

Linux starts a child's peak at its parent's size, so this file runs as a small process of its own
between the benchmark and the command. That leaves a floor of about 10 MiB.
"""

import mmap
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple


class Measurement(NamedTuple):
    seconds: float
    peak_mib: float
    output: str = ""
    processor_seconds: float = 0


def measure(
    *command: str | os.PathLike[str],
    touch_bytes: int = 0,
    cores: int | None = None,
    environment: Mapping[str, str] | None = None,
) -> Measurement:
    # Otherwise the last command's writes are flushed during this one.
    os.sync()
    if touch_bytes:
        _touch(touch_bytes)
    with _pinned(cores):
        done = subprocess.run(
            [sys.executable, "-I", "-S", __file__, *command],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    seconds, peak_mib, processor_seconds = map(float, figures.split())
    return Measurement(seconds, peak_mib, output, processor_seconds)


@contextmanager
def _pinned(cores: int | None) -> Iterator[None]:
    """Keeps this thread, and so the processes that it starts, to that many cores."""
    if cores is None:
        yield
        return
    if sys.platform != "linux":
        sys.exit("only Linux can pin a process to a core")
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < cores:
        sys.exit(f"this needs {cores} cores, and may use only {len(allowed)}")
    os.sched_setaffinity(0, allowed[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _touch(size: int) -> None:
    """Uses and frees memory, so that a virtual machine has it at hand for the page cache.

    Its host may take free memory back, and make each first use of a page wait. A small run then
    finds enough pages that were in use a moment ago, and a large one does not.
    """
    size = min(size, os.sysconf("SC_PHYS_PAGES") * mmap.PAGESIZE // 2)
    with mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE) as memory:
        if sys.platform == "linux":
            memory.madvise(mmap.MADV_HUGEPAGE)
        for page in range(0, size, mmap.PAGESIZE):
            memory[page] = 1


def main() -> None:
    started = time.perf_counter()
    done = subprocess.run(sys.argv[1:], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr.decode())
    units_per_mib = 1024**2 if sys.platform == "darwin" else 1024
    print(done.stdout.decode())
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(seconds, used.ru_maxrss / units_per_mib, used.ru_utime + used.ru_stime)


if __name__ == "__main__":
    main()
