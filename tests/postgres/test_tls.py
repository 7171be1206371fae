"""`sslmode` and `sslrootcert` mean what they do for psql."""

import os

import pytest

from scripts.certificates import write_certificates
from tests.postgres.loads import Uploads, assert_succeed, gate, waiting_loads
from tests.postgres.servers import restarted

pytestmark = pytest.mark.postgres

IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


def connection(tenant, url, **variables):
    """Whether a connection is "encrypted" or "plain", or else why there is none."""
    environment = os.environ | {"FLEET_POSTGRES_URL": url} | variables
    done = tenant.fleet("sql", "--csv", IS_ENCRYPTED, check=False, env=environment)
    if done.returncode:
        return done.stderr
    return {"true": "encrypted", "false": "plain"}[done.stdout.split()[-1]]


@pytest.fixture
def authority(postgres, first):
    """The server offers TLS, with a certificate for 127.0.0.1 from the issuer in this file."""
    with restarted(postgres, tls=True):
        yield str(postgres.certificates.authority)


def test_every_mode_but_disable_encrypts(postgres, tenant, authority):
    assert connection(tenant, postgres.url(sslmode="disable")) == "plain"
    for options in (
        {},
        {"sslmode": "prefer"},
        {"sslmode": "require"},
        {"sslmode": "verify-ca", "sslrootcert": authority},
        {"sslmode": "verify-full", "sslrootcert": authority},
    ):
        assert connection(tenant, postgres.url(**options)) == "encrypted", options
    system = postgres.url(sslrootcert="system")
    assert connection(tenant, system, SSL_CERT_FILE=authority) == "encrypted"


def test_only_verify_full_refuses_a_certificate_for_another_name(postgres, tenant, authority):
    def by_another_name(mode):
        # With hostaddr, the name is only compared, and is never looked up.
        url = postgres.url(sslmode=mode, sslrootcert=authority, hostaddr="127.0.0.1")
        return connection(tenant, url.replace("@127.0.0.1", "@warehouse.invalid"))

    assert by_another_name("verify-ca") == "encrypted"
    assert "not valid for name" in by_another_name("verify-full")


def test_certificate_from_an_untrusted_issuer_is_refused(postgres, tenant, authority, tmp_path):
    stranger = str(write_certificates(tmp_path).authority)

    for options in (
        {"sslmode": "require", "sslrootcert": stranger},
        {"sslmode": "verify-ca", "sslrootcert": stranger},
        {"sslmode": "verify-full", "sslrootcert": stranger},
        {"sslmode": "verify-full"},
        {"sslrootcert": "system"},
    ):
        assert "invalid peer certificate" in connection(tenant, postgres.url(**options)), options
    missing = postgres.url(sslmode="verify-ca", sslrootcert=str(tmp_path / "missing.pem"))
    assert "missing.pem cannot be read" in connection(tenant, missing)


def test_server_without_tls_is_refused_if_tls_is_required(postgres, tenant, first):
    assert connection(tenant, postgres.url()) == "plain"
    for mode in ("require", "verify-ca", "verify-full"):
        url = postgres.url(sslmode=mode, sslrootcert=str(postgres.certificates.authority))
        assert "server does not support TLS" in connection(tenant, url), mode


def test_load_goes_over_tls(postgres, tenant, start, monkeypatch):
    authority = str(postgres.certificates.authority)
    with restarted(postgres, tls=True), monkeypatch.context() as patch:
        url = postgres.url(sslmode="verify-full", sslrootcert=authority)
        patch.setenv("FLEET_POSTGRES_URL", url)
        uploads = Uploads(tenant).onboard()
        uploads.land(size=10_000)

        with gate(tenant), postgres.connect() as superuser:
            run = start("run")
            query = "SELECT ssl FROM pg_stat_ssl WHERE pid = %s"
            assert superuser.execute(query, waiting_loads(postgres)).fetchall() == [(True,)]

        assert_succeed(run)
        uploads.assert_loaded_once()
