"""Finds the files that a path means, and reads each by its format."""

import glob
import json
import lzma
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import xxhash

from superexp._corpus.batches import Batch
from superexp._corpus.json_text import read_json, read_json_lines
from superexp._corpus.plain_text import read_plain_text
from superexp._corpus.reading import READ_BYTES, Reading, format_of
from superexp._corpus.tables import read_arrow, read_parquet, read_separated
from superexp._kernels.strings import Strings
from superexp._runtime.errors import SuperexpError, one_line

_READERS: dict[str, Callable[[Path, Reading], Iterator[Strings]]] = {
    ".txt": read_plain_text,
    ".jsonl": read_json_lines,
    ".ndjson": read_json_lines,
    ".json": read_json,
    ".csv": read_separated,
    ".tsv": read_separated,
    ".parquet": read_parquet,
    ".arrow": read_arrow,
    ".feather": read_arrow,
}


@contextmanager
def _blaming(path: Path | str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, json.JSONDecodeError, pa.ArrowException) as error:
        raise SuperexpError(f"{path}: cannot be read ({one_line(error)}); mend it, or leave it out") from None


def is_saved_dataset(folder: Path) -> bool:
    """Whether `save_to_disk` of `datasets` wrote the folder."""
    return (folder / "dataset_dict.json").is_file() or _is_saved_split(folder)


def _is_saved_split(folder: Path) -> bool:
    return (folder / "dataset_info.json").is_file() and (folder / "state.json").is_file()


def _in_folder(folder: Path, split: str, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if (folder / "dataset_dict.json").is_file():
        if not (folder / split).is_dir():
            splits = ", ".join(sorted(path.name for path in folder.iterdir() if path.is_dir()))
            raise SuperexpError(f"{folder}: no split {split!r}; set corpus.split to one of {splits}")
        yield from _in_folder(folder / split, split)
    elif _is_saved_split(folder):
        shards = json.loads((folder / "state.json").read_bytes()).get("_data_files", [])
        yield from (folder / shard["filename"] for shard in shards)
    elif folder.resolve() not in ancestors:
        for path in sorted(folder.iterdir()):
            if path.name.startswith((".", "__MACOSX")):
                continue
            if path.is_dir():
                yield from _in_folder(path, split, ancestors | {folder.resolve()})
            elif format_of(path) in _READERS:
                yield path


def local_path(path: str) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises on a name such as `~draft.txt`.


def _matches(path: str) -> list[Path]:
    literal = local_path(path)
    if literal.exists():
        return [literal]
    # Brackets in the name of an existing folder are not part of the pattern.
    root = next(folder for folder in literal.parents if folder.exists())
    pattern = str(literal.relative_to(root))
    found = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207  Path's own takes in hidden files.
    return sorted(root / match for match in found)


def find_files(path: str, split: str, setting: str) -> list[Path]:
    """A folder gives the files of known formats under it. A file that is named, or matched by a glob, always counts."""
    with _blaming(f"{setting}={path!r}"):
        matches = _matches(path)
        files = [file for match in matches for file in (_in_folder(match, split) if match.is_dir() else [match])]
    if not files:
        found = f"holds no {', '.join(_READERS)} file; name other files with a glob" if matches else "matches no file"
        raise SuperexpError(f"{setting}={path!r} {found}")
    if special := next((file for file in files if not file.is_file()), None):
        raise SuperexpError(f"{setting}={path!r}: {special} is not a regular file, and a corpus is read more than once")
    return list(dict.fromkeys(files))


def read_file(path: Path, reading: Reading) -> Iterator[Batch]:
    """A file of no known format is plain text."""
    with _blaming(path):
        for documents in _READERS.get(format_of(path), read_plain_text)(path, reading):
            yield Batch(documents, str(path))


def _stamp(path: Path) -> tuple[int, ...]:
    with _blaming(path):
        stat = path.stat()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class Snapshot:
    """Files as they were when a run began. Its passes over them, and what it caches, must all mean the same text."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self._stamps = {file: _stamp(file) for file in files}

    def check(self, files: Iterable[Path]) -> None:
        for file in files:
            if _stamp(file) != self._stamps[file]:
                raise SuperexpError(f"{file} changed during the run; run again once it is complete")

    @cached_property
    def digest(self) -> str:
        """Of the files' bytes and formats, in order."""
        digest = xxhash.xxh3_128()
        for path in self.files:
            with _blaming(path), path.open("rb") as file:
                digest.update(f"{format_of(path)} {path.suffix} {path.stat().st_size}".encode(errors="replace"))
                while block := file.read(READ_BYTES):
                    digest.update(block)
        self.check(self.files)
        return digest.hexdigest()
