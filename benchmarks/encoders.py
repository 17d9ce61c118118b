"""Times one encoder in a process of its own: `python -m benchmarks.encoders NAME FOLDER CORPUS` prints JSON.

Nothing here imports superexp unasked, for it cannot run beside `tokenizers` 1.0.
"""

import json
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

SHORT_TEXT, SHORT_CALLS = "By the way, it works.", 10_000
_DOCUMENTS_A_CALL = 4000
_MOST_RUNS, _ENOUGH_SECONDS = 5, 3


class Encoder(NamedTuple):
    batch: Callable[[list[str]], Any]  # Its fastest call.
    ids: Callable[[Any], NDArray[Any]]  # Of all texts, from what that returns. It is not timed.


def documents(corpus: str) -> Iterator[str]:
    with Path(corpus).open("rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


class _RefusedError(Exception):
    """A peer cannot load the tokenizer."""


def _tokenizer(name: str, folder: Path) -> Any:
    module = __import__(name)
    if name == "superexp":
        return module.load(folder)
    load = module.Tokenizer if name == "gigatoken" else module.Tokenizer.from_file
    try:
        tokenizer = load(str(folder / "tokenizer.json"))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # As `tokenizers` 1.0 needs.
    except Exception as error:
        raise _RefusedError(error) from error


def _encoder(name: str, folder: Path) -> Encoder:
    tokenizer = _tokenizer(name, folder)
    if name == "superexp":
        return Encoder(tokenizer.encode_arrays, lambda result: result[0])
    if name == "gigatoken":
        import awkward

        return Encoder(tokenizer.encode_batch, lambda result: awkward.to_numpy(awkward.flatten(result)))
    if name == "fastokens":
        return Encoder(tokenizer.encode_batch_flat, lambda result: np.frombuffer(result[0], np.uint32))
    batch = getattr(tokenizer, "encode_batch_fast", tokenizer.encode_batch)  # 1.0 has only the latter.
    return Encoder(batch, lambda result: np.concatenate([encoding.ids for encoding in result]))


def _encode_once(encoder: Encoder, texts: Iterator[str]) -> tuple[float, str]:
    """Loading the model and reading the text are not timed."""
    seconds, digest = 0.0, xxhash.xxh3_64()
    encoder.batch(["Loaded, and ready."])
    while batch := list(islice(texts, _DOCUMENTS_A_CALL)):
        start = time.perf_counter()
        result = encoder.batch(batch)
        seconds += time.perf_counter() - start
        digest.update(encoder.ids(result).astype(np.int32).tobytes())
    return seconds, digest.hexdigest()


def encode(name: str, folder: Path, corpus: str, most: int | None = None) -> dict[str, Any]:
    """The best of a few runs, if they are short. Each has a new encoder, which remembers no word of the text."""
    times: list[float] = []
    while len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS:
        seconds, ids = _encode_once(_encoder(name, folder), islice(documents(corpus), most))
        times.append(seconds)
    return {"seconds": min(times), "ids": ids}


def encode_short(name: str, folder: Path) -> dict[str, Any]:
    call = _tokenizer(name, folder).encode
    result = call(SHORT_TEXT)
    seconds = min(timeit.repeat(lambda: call(SHORT_TEXT), number=SHORT_CALLS, repeat=3))
    return {"seconds": seconds, "ids": str(getattr(result, "ids", result))}


if __name__ == "__main__":
    name, folder, *corpus = sys.argv[1:]
    try:
        print(json.dumps(encode(name, Path(folder), corpus[0]) if corpus else encode_short(name, Path(folder))))
    except _RefusedError as refusal:
        print(json.dumps({"seconds": 0, "refusal": str(refusal)[:200]}))
