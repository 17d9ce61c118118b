"""Files and folders that appear whole or not at all."""

import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a hidden name beside `path`. What is written there takes `path`'s place if no error occurs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as draft:
        draft.write_bytes(text.encode())


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False) + "\n")


def write_folder(folder: Path, files: dict[str, str]) -> None:
    """A new folder appears with all its files. In an existing one, other files are left alone."""
    if folder.exists():
        for name, text in files.items():
            write_text(folder / name, text)
        return
    with atomic_write(folder) as draft:
        draft.mkdir()
        for name, text in files.items():
            (draft / name).write_bytes(text.encode())
