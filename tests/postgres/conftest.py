import subprocess
import uuid
from contextlib import ExitStack

import pytest

from tests.driver import binary


@pytest.fixture
def new_role(postgres):
    """Roles belong to the whole server, so each has a name that no other test uses."""

    def create(stem="analyst", **options):
        name = f"{stem}_{uuid.uuid4().hex[:8]}"
        postgres.create_role(name, **options)
        return name

    return create


@pytest.fixture
def start(tenant):
    """Starts commands in the background. Any that is left is killed before `fleet verify` runs."""
    with ExitStack() as running:

        def start_command(*arguments, home=tenant.backend):
            command = [binary.path(), "--home", home.folder, *arguments]
            streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            process = running.enter_context(subprocess.Popen(command, text=True, **streams))
            running.callback(process.kill)
            return process

        yield start_command
