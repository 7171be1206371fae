"""The embedded backend: a home folder, and `fleet run` to do what has landed."""

from tests.driver import binary


class Home:
    def __init__(self, folder):
        self.folder = folder
        self._bucket = folder / "bucket"

    def fleet(self, *arguments, check=True):
        return binary.run("--home", self.folder, *arguments, check=check)

    def put(self, key, data):
        path = self._bucket / key
        path.parent.mkdir(parents=True, exist_ok=True)
        # A new file, since the old one may be linked to from elsewhere in the bucket.
        path.unlink(missing_ok=True)
        path.write_bytes(data)

    def get(self, key):
        return (self._bucket / key).read_bytes()

    def delete(self, key):
        (self._bucket / key).unlink()

    def keys(self, prefix):
        files = (path for path in (self._bucket / prefix).rglob("*") if path.is_file())
        return sorted(path.relative_to(self._bucket).as_posix() for path in files)

    def process(self, _tenant_id, _manifest_keys):
        """Works through what has landed, and returns what failed."""
        done = self.fleet("run", check=False)
        return [done.stdout + done.stderr] if done.returncode else []

    def finish(self, _tenant_id):
        """An embedded command has done its work when it returns."""
        return []
