"""Holds every strategy to `feeds`, while files, corrections and retractions come in random order.

Set $FLEET_FEED_SEEDS to play more seeds than one for each rule.
"""

import os
from collections import Counter
from random import Random

import pytest

from tests.deployed.test_athena import rows_in_athena, states_in_athena
from tests.driver.stack import Stack
from tests.scenarios import feeds

SEEDS = range(int(os.environ.get("FLEET_FEED_SEEDS", "1")))
EMBEDDED_STEPS, DEPLOYED_STEPS = 14, 7


def received_at(package):
    return package.manifest["created_at_utc"]


class Feed:
    def __init__(self, tenant, rule, random):
        self.tenant, self.rule, self.random = tenant, rule, random
        self.rows, self.retracted = {}, set()
        first = self.package(least=4)
        tenant.deliver(first)
        tenant.approve(feeds.contract_of(rule))
        # Each chain is an upload and its corrections.
        self.chains = [[first]]
        self.unsent = [self.package() for _ in range(5)]

    def package(self, least=0, **options):
        upload = f"u{len(self.rows)}"
        self.rows[upload] = feeds.draw_rows(self.random, self.rule, upload, least)
        return self.tenant.package(feeds.as_csv(self.rows[upload]), upload_id=upload, **options)

    def step(self):
        """Returns the upload concerned, and the field of its status that says what that did."""
        chain = self.random.choice(self.chains)
        target = self.random.choice(chain)
        kind = self.random.choice(["send", "send", "send", "correct", "correct", "retract"])
        if kind == "retract" and target.id not in self.retracted:
            self.retracted.add(target.id)
            self.tenant.retract(target)
            return target, "retraction_changes"
        if kind == "send" and self.unsent:
            self.chains.append([self.unsent.pop(self.random.randrange(len(self.unsent)))])
            chain = self.chains[-1]
        else:
            chain.append(self.package(corrects=target))
        self.tenant.deliver(chain[-1])
        return chain[-1], "changes"

    def expected(self):
        files = []
        for chain in sorted(self.chains, key=lambda chain: received_at(chain[0])):
            standing = [package for package in chain if package.id not in self.retracted]
            if standing:
                files.append((received_at(chain[0]), self.rows[standing[-1].id]))
        return feeds.table_and_history(self.rule, files)

    def check(self):
        table, history = self.expected()
        found = self.tenant.sql("SELECT asset, depot, serviced FROM curated.vehicles")
        assert Counter(found) == Counter(row.values for row in table if not row.is_delete)
        if self.rule.get("history"):
            names = "asset, depot, serviced, _valid_from, _valid_to"
            found = self.tenant.sql(f"SELECT {names} FROM curated.vehicles__history")
            assert Counter(found) == history

        statuses = {status["upload_id"]: status for status in self.tenant.ask("status")}
        counting = {upload for upload, status in statuses.items() if status["in_warehouse"]}
        assert counting == {row.upload for row in table}
        return statuses


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", feeds.RULES)
def test_tables_and_statuses_follow_the_model(backend, tenant, name, seed):
    feed = Feed(tenant, feeds.RULES[name], Random(f"{name} {seed}"))
    for _ in range(DEPLOYED_STEPS if isinstance(backend, Stack) else EMBEDDED_STEPS):
        before, _ = feed.expected()
        upload, field = feed.step()
        statuses = feed.check()
        assert statuses[upload.id][field] == feeds.changes(feed.rule, before, feed.expected()[0])

    if isinstance(backend, Stack):
        table, history = feed.expected()
        rows = Counter(row.values for row in table if not row.is_delete)
        assert Counter(rows_in_athena(backend, tenant)) == rows
        if feed.rule.get("history"):
            assert Counter(states_in_athena(backend, tenant)) == history

    # A rebuild is slow on the emulator, so there only the rule with the most tables has one.
    if name == "deletes by time" or not isinstance(backend, Stack):
        tenant.fleet("verify")
        tenant.operate("rebuild")
        assert feed.check() == statuses
