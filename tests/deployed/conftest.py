"""Marks the test that is best run by itself."""


def pytest_configure(config):
    config.addinivalue_line("markers", "burst: keeps the emulator busy for minutes")
