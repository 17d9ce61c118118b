"""One timed piece of work a process: `python -m benchmarks.workers NAME ARGUMENT...` prints its cost as JSON."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import tokenizers
from tokenizers import models, pre_tokenizers, trainers

import superexp
from superexp._corpus.batches import batches_of
from superexp._runtime.memory import PeakMemory
from superexp._runtime.parallel import all_cores
from superexp._text.pretokenizers import NAMED

VOCAB = 131_072
_DOCUMENTS_A_CALL = 4000


def _documents(corpus: str) -> Iterator[str]:
    with Path(corpus).open("rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _tokenizers_bpe(texts: Iterable[str], pretokenizer: str, **options: int) -> float:
    tokenizer, byte_level = (
        tokenizers.Tokenizer(models.BPE()),
        pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*NAMED[pretokenizer].stages(), byte_level])
    trainer = trainers.BpeTrainer(
        vocab_size=VOCAB, min_frequency=2, initial_alphabet=byte_level.alphabet(), show_progress=False, **options
    )
    return _timed(lambda: tokenizer.train_from_iterator(texts, trainer))


def train_tokenizers(corpus: str, pretokenizer: str) -> float:
    return _tokenizers_bpe(_documents(corpus), pretokenizer)


def train_tokenizers_on_chunks(corpus: str) -> float:
    """The very chunks that `random_chunk` draws. They are cut before the clock starts."""
    chunks, first = [], 0
    for documents in batches_of(_documents(corpus)):
        places = np.column_stack([first + np.arange(len(documents)), np.zeros(len(documents), np.int64)])
        chunks += superexp.RandomChunk().cuts().cut(documents, 0, places)[0].to_texts()
        first += len(documents)
    return _tokenizers_bpe(chunks, "none", max_token_length=31)  # Its limit is exclusive.


def train_rustbpe(corpus: str) -> float:
    import rustbpe

    return _timed(
        lambda: rustbpe.Tokenizer().train_from_iterator(_documents(corpus), VOCAB, pattern=NAMED["o200k"].pattern)
    )


def train_gigabpe(plain_text: str) -> float:
    import gigabpe

    return _timed(
        lambda: gigabpe.train_bpe([plain_text], VOCAB, min_frequency=2, pretokenizer="bytelevel", threads=all_cores())
    )


def _encoding(encode: Callable[[list[str]], object], corpus: str, most: int | None = None) -> float:
    """Loading the model and reading the text are not timed."""
    documents, seconds = islice(_documents(corpus), most), 0.0
    encode(["Loaded, and ready."])
    while texts := list(islice(documents, _DOCUMENTS_A_CALL)):
        seconds += _timed(lambda: encode(texts))
    return seconds


def encode_superexp(folder: str, corpus: str, most: str = "") -> float:
    return _encoding(superexp.load(folder).encode_batch, corpus, int(most) if most else None)


def encode_tokenizers(folder: str, corpus: str) -> float:
    return _encoding(tokenizers.Tokenizer.from_file(f"{folder}/tokenizer/tokenizer.json").encode_batch_fast, corpus)


if __name__ == "__main__":
    with PeakMemory() as memory:
        taken = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps([taken, memory.bytes / 1e6]))
