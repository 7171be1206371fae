"""Packs a release archive: the CLI, a zip for each function, and the CDK app that deploys them."""

import argparse
import hashlib
import platform
import shutil
import stat
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ["README.md", "docs", "examples", "infra", "statemachine"]
NOT_SOURCES = shutil.ignore_patterns("node_modules", "cdk.out", "__pycache__")


def zip_function(bootstrap: Path, destination: Path) -> None:
    # ZipInfo's fixed date keeps the zip's hash, so an unchanged function is not deployed again.
    member = zipfile.ZipInfo("bootstrap")
    member.external_attr = (stat.S_IFREG | 0o755) << 16
    with zipfile.ZipFile(destination, "w") as archive:
        archive.writestr(member, bootstrap.read_bytes(), zipfile.ZIP_DEFLATED)


def lay_out(folder: Path, fleet: Path, functions: Path) -> None:
    for name in ("bin", "lambda", "scripts"):
        (folder / name).mkdir(parents=True)
    shutil.copy(fleet, folder / "bin" / "fleet")
    shutil.copy(ROOT / "scripts" / "customer_credentials.py", folder / "scripts")
    for bootstrap in functions.glob("*/bootstrap"):
        zip_function(bootstrap, folder / "lambda" / f"{bootstrap.parent.name}.zip")
    for zipped in functions.glob("*.zip"):
        shutil.copy(zipped, folder / "lambda")
    if not any((folder / "lambda").iterdir()):
        raise FileNotFoundError(f"{functions} holds no NAME/bootstrap or NAME.zip")
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=NOT_SOURCES)
        else:
            shutil.copy(ROOT / name, folder)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.dist", description=__doc__)
    parser.add_argument("--fleet", type=Path, required=True)
    parser.add_argument("--functions", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()

    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
    name = f"fleet-{version}-{sys.platform}-{platform.machine()}"
    archive: Path = given.out / f"{name}.tar.gz"
    archive.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / name
        try:
            lay_out(folder, given.fleet, given.functions)
        except FileNotFoundError as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(folder, name, filter=_without_owner)
    with archive.open("rb") as packed:
        digest = hashlib.file_digest(packed, "sha256").hexdigest()
    Path(f"{archive}.sha256").write_text(f"{digest}  {archive.name}\n")
    print(archive)
    return 0


if __name__ == "__main__":
    sys.exit(main())
