"""The commands that the README shows do work, in the order shown."""

import os
import re
import subprocess
from pathlib import Path

from tests.driver import binary

ROOT = Path(__file__).parents[2]


def commands():
    blocks = re.findall(r"^```console\n(.*?)^```", (ROOT / "README.md").read_text(), re.M | re.S)
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [line.removeprefix("$ ") for line in lines if line.startswith("$ fleet ")]


def test_readme_commands_succeed(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/fleet").symlink_to(binary.path())
    environment = {name: value for name, value in os.environ.items() if "FLEET" not in name}
    environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert commands()

    for command in commands():
        assert not re.search("--stack|--bucket", command), "a console block must need no account"
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
