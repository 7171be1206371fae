"""Holds the Rust code to the structure that docs/architecture.md describes.

It fails if a crate uses one that is listed below it, if the command line or the console
goes around `service`, or if files of one crate use each other in a circle.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]

# Each crate may use only those before it.
LAYERS = [
    *("model", "formats", "engine", "store", "etl", "schemas", "brink", "outbound"),
    *("pipeline", "service", "aws", "local", "console", "cli", "functions"),
]
FRONT_ENDS = {"cli", "console"}
BEHIND_SERVICE = {"store", "etl", "schemas", "pipeline"}

COMMENT_OR_TEXT = re.compile(
    r"""//[^\n]* | r(\#+)".*?"\1 | \br"[^"]*" | '(?:\\.|[^'\\])' | "(?:\\.|[^"\\])*" """,
    re.DOTALL | re.VERBOSE,
)
USE = re.compile(r"(pub(?:\(\w+\))? )?\buse ([^;]+);")
QUALIFIED_NAME = re.compile(r"(?<![\w:$])\w+(?:::\w+)+")


def layer_faults(crate: Path) -> Iterator[str]:
    """Name each dependency of the crate that the layers forbid."""
    if crate.name not in LAYERS:
        yield f"{crate.name} has no place in LAYERS"
        return
    manifest = tomllib.loads((crate / "Cargo.toml").read_text())
    for dependency in manifest["dependencies"]:
        if not dependency.startswith("fleet-"):
            continue
        used = dependency.removeprefix("fleet-")
        if used not in LAYERS[: LAYERS.index(crate.name)]:
            yield f"{crate.name} uses {used}, which is not above it"
        if crate.name in FRONT_ENDS and used in BEHIND_SERVICE:
            yield f"{crate.name} uses {used}, and must go through service"


def imported_paths(tree: str) -> Iterator[ModulePath]:
    """Expand the tree of a `use` into whole paths."""
    prefixes: list[ModulePath] = [()]
    path: ModulePath = ()
    for token in re.findall(r"\bas \w+|\w+|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
            path = ()
        elif token in (",", "}"):
            if path:
                yield prefixes[-1] + path
            path = ()
            if token == "}":
                prefixes.pop()
        elif not token.startswith("as "):
            path += (token,)


class Crate:
    """The modules of one crate, and the names that each of them uses."""

    def __init__(self, source: Path) -> None:
        self.files: dict[ModulePath, Path] = {}
        self.used: dict[ModulePath, list[ModulePath]] = {}
        self.imported: dict[ModulePath, ModulePath] = {}
        for file in sorted(source.rglob("*.rs")):
            parts = file.relative_to(source).with_suffix("").parts
            if parts[0] != "bin" and parts[-1] != "tests":
                self.add(parts[:-1] if parts[-1] in ("mod", "lib", "main") else parts, file)

    def add(self, module: ModulePath, file: Path) -> None:
        code = COMMENT_OR_TEXT.sub("", file.read_text())
        code = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", code)[0]
        self.files[module] = file
        self.used[module] = []
        for is_exported, tree in USE.findall(code):
            for path in imported_paths(tree):
                self.imported[(*module, path[-1])] = absolute(module, path)
                # Passing a name on is no use of it. Whoever takes it uses the file that defines it.
                if not is_exported:
                    self.used[module].append(absolute(module, path))
        body = USE.sub("", code)
        for name in QUALIFIED_NAME.findall(body):
            self.used[module].append(absolute(module, tuple(name.split("::"))))
        for word in set(re.findall(r"(?<![\w:.])(?<!mod )\w+", body)):
            if (*module, word) in self.imported:
                self.used[module].append((*module, word))

    def defining_module(self, path: ModulePath) -> ModulePath:
        """Follow the path through re-exports to the module whose file defines its item."""
        followed: set[ModulePath] = set()
        while True:
            length = max(n for n in range(len(path) + 1) if path[:n] in self.files)
            item = path[: length + 1]
            if item in followed or item in self.files or item not in self.imported:
                return path[:length]
            followed.add(item)
            path = self.imported[item] + path[length + 1 :]

    def circle(self) -> list[Path]:
        """Return files of which each uses the next, and the last is the first, if there are any."""
        graph = {
            module: {self.defining_module(path) for path in paths} - {module}
            for module, paths in self.used.items()
        }
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            return [self.files[module] for module in reversed(error.args[1])]
        return []


def absolute(module: ModulePath, path: ModulePath) -> ModulePath:
    """Spell a path that is written in `module` from the crate's root."""
    if path[0] == "crate":
        return path[1:]
    while path and path[0] == "super":
        module = module[:-1]
        path = path[1:]
    return module + tuple(part for part in path if part != "self")


def faults(root: Path) -> Iterator[str]:
    for crate in [*sorted((root / "shared").iterdir()), root / "cli", root / "functions"]:
        yield from layer_faults(crate)
        if circle := Crate(crate / "src").circle():
            names = " -> ".join(str(file.relative_to(root)) for file in circle)
            yield f"these files use each other in a circle: {names}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
