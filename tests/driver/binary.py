"""Runs the `fleet` binary that $FLEET names."""

import os
import pty
import select
import shutil
import subprocess
import termios
from contextlib import suppress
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
