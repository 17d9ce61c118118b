"""Build 10 GB of real, distinct text out of Debian 12's source packages: code, documentation and translations.

usage: python -m benchmarks.make_large_corpus DIR        (needs apt-get, and downloads about 3 GB)

DIR/sources-10gb/ gets ten files of compressed JSON Lines. A document's hash chooses its file, so each file is a uniform
sample of 1 GB. Documents are about 6 kB, and none occurs twice. Package updates change the text a little, so compare
tools on one build, never figures across builds.
"""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO

import pyarrow as pa
import xxhash

NAME = "sources-10gb"
RELEASE = "bookworm"  # Without its security updates, whose files come and go.
PACKAGES = [
    "chromium", "firefox-esr", "libreoffice", "llvm-toolchain-19", "gcc-12", "linux", "openjdk-17", "rustc",
    "boost1.81", "golang-1.19", "ceph", "mariadb", "nodejs",
]  # fmt: skip
TEXT_BYTES, PARTS = 10**10, 10
DISK_NEEDED = 5 * 10**9  # The corpus, and the largest package.
DOCUMENT_BYTES = 6000
LONGEST_DOCUMENT = 100_000  # Anything longer is one line of generated data.
_TARBALLS = (".tar.xz", ".tar.gz", ".tar.bz2")


def source_options(scratch: Path) -> list[str]:
    """Options that let apt-get fetch sources from the system's own mirrors, and change nothing outside `scratch`."""
    line = "deb-src $(REPO_URI) $(RELEASE) main"
    listing = ["apt-get", "indextargets", "--format", line, "Origin: Debian", f"Codename: {RELEASE}"]
    if not (entries := set(subprocess.check_output(listing, text=True).splitlines())):
        sys.exit("apt knows no mirror of Debian 12: run apt-get update first")
    (scratch / "sources.list").write_text("\n".join(sorted(entries)) + "\n")
    (scratch / "lists/partial").mkdir(parents=True)
    places = {
        "Etc::SourceList": "sources.list",
        "Etc::SourceParts": "lists/partial",
        "State::Lists": "lists",
        "Cache": ".",
    }
    return ["-qq", *(f"-oDir::{name}={scratch / place}" for name, place in places.items())]


def files_in(stream: IO[bytes], nested: bool = False) -> Iterator[bytes]:
    """The files of a tarball, and of a tarball at its top, which is how GCC is packed."""
    with tarfile.open(fileobj=stream, mode="r|*", bufsize=1 << 16) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                if member.name.endswith(_TARBALLS) and member.name.count("/") == 1 and not nested:
                    yield from files_in(file, nested=True)
                else:
                    yield file.read()


def source_files(scratch: Path) -> Generator[bytes, None, None]:
    """The files of each package in turn. One package is on disk at a time, and nothing is unpacked there."""
    apt = ["apt-get", *source_options(scratch)]
    subprocess.run([*apt, "update"], check=True)
    for package in PACKAGES:
        print(f"Reading {package}", flush=True)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            subprocess.run([*apt, "source", "--download-only", package], cwd=folder, check=True)
            for path in sorted(Path(folder).glob("*.orig*")):
                if path.name.endswith(_TARBALLS):
                    with path.open("rb") as stream:
                        yield from files_in(stream)


def documents(file: bytes) -> Iterator[bytes]:
    """A text file in pieces that end with a line, and nothing of any other file."""
    start = len(file) if b"\0" in file else 0
    while start < len(file):
        end = file.find(b"\n", start + DOCUMENT_BYTES) + 1 or len(file)
        if end - start <= LONGEST_DOCUMENT and not file[start:end].isspace():
            yield file[start:end]
        start = end


def build(scratch: Path, out: Path) -> None:
    """Write the parts into `out`."""
    seen, size = set[int](), 0
    with ExitStack() as stack:
        paths = [out / f"part-{part}.jsonl.zst" for part in range(PARTS)]
        parts = [stack.enter_context(pa.output_stream(path, "zstd", 1 << 20)) for path in paths]
        for file in stack.enter_context(closing(source_files(scratch))):
            for document in documents(file):
                if (digest := xxhash.xxh3_64_intdigest(document)) not in seen:
                    with suppress(UnicodeDecodeError):
                        line = json.dumps({"text": document.decode()}, ensure_ascii=False)
                        parts[digest % PARTS].write(line.encode() + b"\n")
                        seen.add(digest)
                        size += len(document)
            if size >= TEXT_BYTES:
                print(f"{NAME}: {len(seen):,} documents, {size:,} bytes of text")
                return
    sys.exit(f"the packages hold only {size:,} bytes of distinct text: add some to PACKAGES")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (corpora := Path(sys.argv[1]).resolve()).mkdir(parents=True, exist_ok=True)
    if (corpora / NAME).exists():
        sys.exit(f"{corpora / NAME} exists: remove it to build it again")
    if (free := shutil.disk_usage(corpora).free) < DISK_NEEDED:
        sys.exit(f"this needs {DISK_NEEDED / 1e9:.0f} GB of disk in {corpora}, and {free / 1e9:.1f} GB are free")
    with tempfile.TemporaryDirectory(dir=corpora) as temporary:
        (unfinished := Path(temporary) / NAME).mkdir()
        build(Path(temporary), unfinished)
        unfinished.rename(corpora / NAME)
