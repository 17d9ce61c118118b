"""The SQLite store: made safely, and kept whole when its folder moves."""

import sqlite3
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from superexp._runtime.atomic import atomic_write
from superexp._tracking.location import sqlite_uri


def artifact_root(database: Path) -> str:
    return database.with_name(f"{database.stem}-artifacts").as_uri()


def prepare(database: Path) -> None:
    """Processes that create one store at once corrupt it, and so does a kill. Hence the lock and the draft."""
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(f".{database.name}.lock")):
        if not database.exists():
            with atomic_write(database) as draft:
                _create(draft, artifact_root(database))
        _follow_move(database)


def _create(database: Path, root: str) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    SqlAlchemyStore(sqlite_uri(database), root).engine.dispose()


def _follow_move(database: Path) -> None:
    """MLflow stores absolute paths of artifacts."""
    root = artifact_root(database)
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        for (old,) in connection.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall():
            if old != root and old.startswith("file:") and old.rpartition("/")[2] == root.rpartition("/")[2]:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, root))
