"""A stand-in in this process, with a bucket in memory, reached through the real SDK."""

import threading

import boto3
import pytest
from botocore.config import Config

from tests.redshift.api import DataApi
from tests.redshift.cluster import Cluster
from tests.redshift.errors import SqlError
from tests.redshift.server import Server


class MemoryStorage(dict):
    def urls(self, _role, prefix):
        return sorted(url for url in self if url.startswith(prefix))

    def read(self, _role, url):
        if url not in self:
            raise SqlError(f"S3ServiceException: no such key: {url}")
        return self[url]

    def write(self, _role, url, data):
        self[url] = data


@pytest.fixture
def storage():
    return MemoryStorage()


@pytest.fixture
def gate():
    """Statements start only while this is set."""
    gate = threading.Event()
    gate.set()
    yield gate
    gate.set()


@pytest.fixture
def client(storage, gate):
    with Server(DataApi(Cluster(storage), queue=gate.wait), port=0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield boto3.client(
            "redshift-data",
            endpoint_url=server.url,
            config=Config(parameter_validation=False, retries={"total_max_attempts": 1}),
        )
        server.shutdown()
