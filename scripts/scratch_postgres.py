"""Runs a throwaway PostgreSQL server on loopback, or a command with FLEET_POSTGRES_URL set to one.

Fleet's role may create databases and is no superuser, as on a server that a team shares.
"""

import argparse
import os
import secrets
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql

from scripts.certificates import Certificates, write_certificates
from scripts.servers import START_SECONDS, StartError, free_ports

HOST = "127.0.0.1"
SUPERUSER, FLEET_ROLE = "postgres", "fleet"
# PostgreSQL refuses to run as root, who therefore runs it as this user and group.
NOBODY = 65534
PROGRAMS = ("initdb", "pg_ctl", "postgres")
# Most servers sort text by the rules of a language. ICU has those without a locale being installed.
LINGUISTIC_ORDER = ["--locale-provider=icu", "--icu-locale=en-US"]

Shutdown = Literal["fast", "immediate"]


class NotInstalledError(Exception):
    pass


class ScratchPostgres:
    """A server and its files. It keeps its port and its data through a restart."""

    def __init__(self, folder: Path, *, fsync: bool) -> None:
        [self.port] = free_ports(1)
        self.passwords = {SUPERUSER: secrets.token_hex(12)}
        self.log = folder / "server.log"
        self._folder, self._data, self._fsync = folder, folder / "data", fsync
        self._programs = _find_programs()
        self._owner = NOBODY if os.geteuid() == 0 else None
        self._hand_over(folder)
        self.certificates: Certificates = write_certificates(folder)
        self.certificates.server_key.chmod(0o600)
        self._hand_over(self.certificates.server, self.certificates.server_key)

    def url(self, role: str = FLEET_ROLE, database: str = "postgres", **options: str) -> str:
        login = f"{quote(role, safe='')}:{quote(self.passwords[role], safe='')}"
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        return f"postgresql://{login}@{HOST}:{self.port}/{database}{query}"

    def connect(self, role: str = SUPERUSER, database: str = "postgres") -> psycopg.Connection:
        """The connection commits each statement, unless it is told to begin a transaction."""
        # These options overrule any PGHOSTADDR and PGSSLMODE of the caller's.
        url = self.url(role, database, hostaddr=HOST, sslmode="disable")
        return psycopg.connect(url, autocommit=True)

    def create_role(self, name: str, *, createdb: bool = False, password: str = "") -> None:
        self.passwords[name] = password or secrets.token_hex(12)
        rights = sql.SQL("CREATEDB" if createdb else "NOCREATEDB")
        statement = sql.SQL("CREATE ROLE {} LOGIN {} PASSWORD {}")
        with self.connect() as superuser:
            superuser.execute(statement.format(sql.Identifier(name), rights, self.passwords[name]))

    def initialize(self) -> None:
        password_file = self._folder / "password"
        password_file.write_text(self.passwords[SUPERUSER])
        self._hand_over(password_file)
        options = [
            *(f"--username={SUPERUSER}", f"--pwfile={password_file}", "--auth=scram-sha-256"),
            *("--encoding=UTF8", "--locale=C", "--no-sync"),
        ]
        try:
            self._run("initdb", *options, *LINGUISTIC_ORDER)
        except StartError:
            # The server is older than version 15, or was built without ICU.
            self._run("initdb", *options)

    def start(self, *, tls: bool = False, settings: Mapping[str, str] | None = None) -> None:
        """With `tls`, the server offers TLS with `certificates`, and still takes plain clients."""
        configuration = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": self._fsync,
            "ssl": tls,
            "ssl_cert_file": self.certificates.server,
            "ssl_key_file": self.certificates.server_key,
            **(settings or {}),
        }
        lines = [f"{name} = '{value}'\n" for name, value in configuration.items()]
        (self._data / "postgresql.auto.conf").write_text("".join(lines))
        self._run("pg_ctl", "start", f"--log={self.log}", f"--timeout={START_SECONDS}")

    def stop(self, mode: Shutdown = "fast") -> None:
        """An immediate stop is a crash, from which the server recovers at its next start."""
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", f"--mode={mode}", f"--timeout={START_SECONDS}")

    def restart(
        self,
        mode: Shutdown = "fast",
        *,
        tls: bool = False,
        settings: Mapping[str, str] | None = None,
    ) -> None:
        self.stop(mode)
        self.start(tls=tls, settings=settings)

    def _hand_over(self, *paths: Path) -> None:
        if self._owner is not None:
            for path in paths:
                os.chown(path, self._owner, self._owner)

    def _run(self, program: str, *arguments: str) -> None:
        """The program's output joins the server's log, whose end explains a failure."""
        with self.log.open("ab") as output:
            self._hand_over(self.log)
            finished = subprocess.run(
                [self._programs / program, f"--pgdata={self._data}", *arguments],
                cwd=self._folder,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                user=self._owner,
                group=self._owner,
                extra_groups=None if self._owner is None else [],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                check=False,
            )
        if finished.returncode != 0:
            raise StartError(f"{program} failed", self.log)


@contextmanager
def scratch_postgres(*, tls: bool = False, fsync: bool = True) -> Iterator[ScratchPostgres]:
    """Without `fsync`, commits still outlive a crash of the server, but not one of the machine."""
    with tempfile.TemporaryDirectory(prefix="scratch-postgres-", dir=_parent_folder()) as folder:
        server = ScratchPostgres(Path(folder), fsync=fsync)
        server.initialize()
        try:
            server.start(tls=tls)
            server.create_role(FLEET_ROLE, createdb=True)
            yield server
        finally:
            server.stop("immediate")


def _parent_folder() -> Path:
    """Root's own temporary folder may be closed to the user who runs the server."""
    usual = Path(tempfile.gettempdir()).resolve()
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for folder in (usual, *usual.parents))
    return usual if is_open or os.geteuid() != 0 else Path("/tmp")


def _find_programs() -> Path:
    """psql and pg_config also come without the server. Debian keeps the server off PATH."""
    folders = [Path(folder).absolute() for folder in os.get_exec_path()]
    if shutil.which("pg_config"):
        asked = subprocess.run(["pg_config", "--bindir"], capture_output=True, check=False)
        if asked.returncode == 0:
            folders.append(Path(os.fsdecode(asked.stdout.strip())))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    for folder in folders:
        if all(os.access(folder / program, os.X_OK) for program in PROGRAMS):
            return folder
    raise NotInstalledError(
        "PostgreSQL's server is not installed. Run scripts/ensure_postgresql.sh."
    )


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m scripts.scratch_postgres", description=__doc__)
    parser.add_argument("--tls", action="store_true", help="connect with sslmode=verify-full")
    parser.add_argument("--no-fsync", action="store_true", help="never wait for the disk")
    parser.add_argument("command", nargs="+", help="after --")
    return parser.parse_args()


def main() -> int:
    arguments = _arguments()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))

    with ExitStack() as running:
        try:
            scratch = scratch_postgres(tls=arguments.tls, fsync=not arguments.no_fsync)
            server = running.enter_context(scratch)
        except (StartError, NotInstalledError) as error:
            print(error, file=sys.stderr)
            return 1
        url = server.url()
        if arguments.tls:
            url = server.url(sslmode="verify-full", sslrootcert=str(server.certificates.authority))
        environment = os.environ | {"FLEET_POSTGRES_URL": url}
        return subprocess.run(arguments.command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
