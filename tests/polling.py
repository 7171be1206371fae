"""Waits for something that another process brings about."""

import time

# Only a broken run waits this long, so it is generous: the suite must pass on a busy machine.
PATIENCE_SECONDS = 180


def eventually(look, is_ready=bool, *, every=0.3, patience=PATIENCE_SECONDS):
    """The first result of `look` that is ready."""
    deadline = time.monotonic() + patience
    while not is_ready(seen := look()):
        assert time.monotonic() < deadline, f"gave up after {patience} s; last saw {seen}"
        time.sleep(every)
    return seen
