"""A folder of configuration, and the platform engineer who keeps it."""

import json


class Config:
    def __init__(self, folder):
        self.folder = folder

    def read(self, path):
        return json.loads((self.folder / path).read_text())

    def write(self, path, document):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(json.dumps(document))

    def change(self, path, **fields):
        self.write(path, self.read(path) | fields)

    def contents(self):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        return {path.relative_to(self.folder).as_posix(): path.read_text() for path in files}

    def run(self, backend, verb, *flags, code=0):
        done = backend.fleet("config", verb, self.folder, *flags, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def changes(self, backend, verb, *flags, code=0):
        """Each change that a plan or an apply reports, by its file's path."""
        report = json.loads(self.run(backend, verb, "--json", *flags, code=code).stdout)
        return {change["path"]: change for change in report["changes"]}
