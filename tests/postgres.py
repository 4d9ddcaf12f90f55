"""A private PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.ports import reserved_port


def programs():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


@contextmanager
def cluster(durable=False):
    """Gives a function that makes a new database and returns its URL."""
    import psycopg

    port = reserved_port()
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory(prefix="tryandsee-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *args):
            command = [programs() / program, "-D", f"{folder}/db", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder}" + ("" if durable else " -F")
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        numbers, address = itertools.count(), f"postgresql://test@127.0.0.1:{port}"

        def new_database(template="template1"):
            name = f"db{next(numbers)}"
            with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
            return f"{address}/{name}"

        try:
            yield new_database
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
