"""Redis and MongoDB as a managed service gives them: TLS only, with a user and a password."""

import subprocess
from contextlib import contextmanager
from urllib.parse import quote

import pymongo

from stillroom_local.ports import accepts, free_port
from stillroom_local.settings import LocalSettings
from stillroom_local.stores import STORES
from tests.support.programs import system_program
from tests.support.stack import start_process

PASSWORD = "hunter2@/:?"
LOGIN = f"app:{quote(PASSWORD, safe='')}"


def make_certificate(folder):
    """A certificate for 127.0.0.1 that is its own authority. Gives its file, and one that also holds the key."""
    certificate, key, both = folder / "certificate.pem", folder / "key.pem", folder / "both.pem"
    command = [system_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    return certificate, both


@contextmanager
def secured_redis(folder, certificate, both):
    folder.mkdir()
    port = free_port()
    command = STORES["redis"](folder, 0, LocalSettings.load()).command
    command += ["--tls-port", port, "--tls-cert-file", certificate, "--tls-key-file", both, "--tls-auth-clients", "no"]
    # Managed services withhold CONFIG and its kin.
    (folder / "users.acl").write_text(f"user default off\nuser app on >{PASSWORD} ~stillroom:* +@all -@admin\n")
    with start_process([*command, "--aclfile", folder / "users.acl"], lambda: accepts(port), folder / "log"):
        yield f"rediss://{LOGIN}@127.0.0.1:{port}/3?ssl_ca_certs={quote(str(certificate))}"


@contextmanager
def secured_mongo(folder, certificate, both):
    folder.mkdir()
    port = free_port()
    command = [*STORES["mongo"](folder, port, LocalSettings.load()).command, "--auth", "--tlsMode", "requireTLS"]
    command += ["--tlsCertificateKeyFile", both, "--tlsCAFile", certificate, "--tlsAllowConnectionsWithoutCertificates"]
    address = f"127.0.0.1:{port}/?tls=true&tlsCAFile={quote(str(certificate))}"
    with start_process(command, lambda: accepts(port), folder / "log"):
        with pymongo.MongoClient(f"mongodb://{address}") as first:
            first.admin.command("createUser", "root", pwd="root", roles=["root"])
        with pymongo.MongoClient(f"mongodb://root:root@{address}") as root:
            root.admin.command("createUser", "app", pwd=PASSWORD, roles=[{"role": "readWrite", "db": "stillroom"}])
        yield f"mongodb://{LOGIN}@{address}"
