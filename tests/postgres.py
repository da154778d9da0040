"""A real PostgreSQL server on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.ports import free_port

PASSWORD = "s3c@ret#/%41"


class Postgres:
    def __init__(self):
        # It refuses to run as root, and pytest's folders are closed to other users.
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        self._folder, self.port, self._numbers = Path(tempfile.mkdtemp()), free_port(), itertools.count()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "crosscam", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--log", "log", "--options", options)

    def crash(self):
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self._folder)

    def new_database(self, options="", setting=None):
        """Its address. `setting` is a default of the server's for it."""
        name = f"site{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as server:
            server.execute(f"CREATE DATABASE {name} {options}")
            if setting:
                server.execute(f"ALTER DATABASE {name} SET {setting}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://crosscam:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def _run(self, *command):
        subprocess.run(
            [*command, "-D", "data"], cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )
