"""Runs the `fleet` binary that $FLEET names."""

import os
import shutil
import subprocess
from pathlib import Path

from tests.polling import PATIENCE_SECONDS


def path():
    found = shutil.which(os.environ.get("FLEET", ""))
    assert found, "set FLEET to the fleet binary, such as target/debug/fleet"
    return Path(found).absolute()


def run(*arguments, check=True, **options):
    done = subprocess.run(
        [path(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
        **options,
    )
    command = " ".join(map(str, arguments))
    said = f"fleet {command} exited {done.returncode}:\n{done.stdout}{done.stderr}"
    assert "panicked at" not in done.stderr, said
    assert done.returncode == 0 or not check, said
    return done
