"""Changes the scratch server for a `with` block, and leaves it as the next test expects it."""

from contextlib import contextmanager


@contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextmanager
def restarted(server, **options):
    server.restart(**options)
    try:
        yield
    finally:
        server.restart()
