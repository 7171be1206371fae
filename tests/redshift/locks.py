"""Table locks, each held until its transaction ends."""

import threading

from tests.redshift.errors import SqlError


class Locks:
    def __init__(self) -> None:
        self._released = threading.Condition()
        self._holders: dict[str, object] = {}
        self._wanted: dict[object, str] = {}

    def acquire(self, owner: object, table: str) -> None:
        with self._released:
            while self._holders.setdefault(table, owner) is not owner:
                if self._leads_back_to(owner, table):
                    raise SqlError("deadlock detected")
                self._wanted[owner] = table
                self._released.wait()
                del self._wanted[owner]

    def release(self, owner: object) -> None:
        with self._released:
            self._holders = {t: held for t, held in self._holders.items() if held is not owner}
            self._released.notify_all()

    def _leads_back_to(self, owner: object, table: str) -> bool:
        holder = self._holders.get(table)
        while holder is not None and holder is not owner:
            holder = self._holders.get(self._wanted.get(holder, ""))
        return holder is owner
