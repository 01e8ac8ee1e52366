"""A throwaway PostgreSQL on loopback."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def binaries():
    """The folder that holds initdb, or None."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    return initdb and Path(initdb).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def new_database(server_url):
    name = f"sta_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server_url.rpartition('/')[0]}/{name}"


class Postgres:
    def __init__(self, *, fsync=True):
        self.port = free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._options = f"-p {self.port} -h 127.0.0.1 -k '' -c max_connections=300 -c fsync={'on' if fsync else 'off'}"
        # PostgreSQL refuses to run as root.
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="sta-postgres-"))
        if self._user:
            os.chown(self._folder, self._user.pw_uid, self._user.pw_gid)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", self._options)
        return self

    def __exit__(self, *error):
        self._run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self._folder)

    def restart(self, mode="immediate"):
        self._run("pg_ctl", "restart", "--wait", "--log=log", f"--mode={mode}", "-o", self._options)

    def _run(self, program, *arguments):
        subprocess.run(
            [binaries() / program, *arguments, "-D", "data"],
            cwd=self._folder,
            user=self._user and self._user.pw_uid,
            stdout=subprocess.DEVNULL,
            check=True,
        )
