"""What release 0.1.0 stored, as `record_0_1_0.py` recorded it."""

import json
import lzma
from pathlib import Path

import sqlalchemy as sa
from alembic import command, config

FOLDER = Path(__file__).with_name("0.1.0")
DEMO, RETURNED, CONTINUED, ENDED, DELETED = 1, 2, 3, 4, 5
"""The projects' ids."""


def unpacked(name):
    return lzma.decompress((FOLDER / f"{name}.xz").read_bytes())


FACTS = json.loads(unpacked("facts.json"))


def link(server, holder):
    return f"{server.url}/enter#{FACTS['tokens'][holder]}"


def engine_for(url):
    return sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)


def released_database(folder, postgres_url=None, name="server.sqlite"):
    """The URL of the release's database, not yet migrated: its own file, or the same rows in its PostgreSQL tables."""
    folder.mkdir(exist_ok=True)
    (folder / "tryandsee.db").write_bytes(unpacked(name))
    sqlite_url = f"sqlite:///{folder}/tryandsee.db"
    if postgres_url is None:
        return sqlite_url
    with engine_for(sqlite_url).connect() as source, engine_for(postgres_url).begin() as target:
        settings = config.Config(attributes={"connection": target})
        settings.set_main_option("script_location", "server.store:migrations")
        command.upgrade(settings, "0001")
        old, new = _tables(source), _tables(target)
        for name, table in new.items():
            rows = [dict(row) for row in source.execute(old[name].select()).mappings()]
            if rows and name != "alembic_version":
                target.execute(table.insert(), rows)
                if (serial := table.autoincrement_column) is not None:
                    highest = DELETED if name == "project" else max(row[serial.name] for row in rows)
                    target.execute(
                        sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(name, serial.name), highest))
                    )
    return postgres_url


def contents(url):
    with engine_for(url).connect() as connection:
        return {name: sorted(map(repr, connection.execute(t.select()))) for name, t in _tables(connection).items()}


def _tables(connection):
    metadata = sa.MetaData()
    metadata.reflect(connection)
    return {table.name: table for table in metadata.sorted_tables}
