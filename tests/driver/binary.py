"""Runs the `fleet` binary that $FLEET names."""

import os
import pty
import select
import shutil
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

from tests.polling import PATIENCE_SECONDS

# A child starts with its parent's peak, so the parent must be a smaller process than pytest.
MEASURING_PARENT = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], check=False)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(done.returncode)
"""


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


def run_measured(command, cwd=None):
    """Runs a whole command line. Returns its exit code, its output and its peak memory in MiB."""
    done = subprocess.run(
        [sys.executable, "-c", MEASURING_PARENT, *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
        cwd=cwd,
    )
    peak_kib = int(done.stderr.splitlines()[-1])
    return done.returncode, done.stdout, peak_kib / 1024


def run_in_terminal(*arguments, typed):
    """Runs the command with `typed` already at its keyboard. Returns its exit code and screen."""
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (50, 200))
    os.write(keyboard, typed.encode())
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    with subprocess.Popen([path(), *arguments], **streams) as process:
        os.close(terminal)
        screen = b""
        # Linux ends a terminal's output with an error, and macOS with an empty read.
        with suppress(OSError):
            while select.select([keyboard], [], [], PATIENCE_SECONDS)[0]:
                if not (more := os.read(keyboard, 4096)):
                    break
                screen += more
        os.close(keyboard)
    return process.returncode, screen.decode()
