"""One timed piece of work a process: `python -m benchmarks.workers NAME ARGUMENT...` prints its cost as JSON."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import tokenizers
from tokenizers import models, pre_tokenizers, trainers

import superexp
from benchmarks.encoders import SHORT_TEXT, documents, encode
from superexp._corpus.batches import batches_of
from superexp._runtime.memory import PeakMemory
from superexp._runtime.parallel import all_cores
from superexp._text.pretokenizers import NAMED
from superexp._training import rounds

VOCAB = 131_072
ALGORITHMS = ("bpe", "superbpe", "boundlessbpe", "random_chunk", "random_whitespace", "fewest_tokens")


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
    return _tokenizers_bpe(documents(corpus), pretokenizer)


def train_tokenizers_on_chunks(corpus: str) -> float:
    """The very chunks that `random_chunk` draws. They are cut before the clock starts."""
    chunks, first = [], 0
    for batch in batches_of(documents(corpus)):
        places = np.column_stack([first + np.arange(len(batch)), np.zeros(len(batch), np.int64)])
        chunks += superexp.RandomChunk().cuts().cut(batch, 0, places)[0].to_texts()
        first += len(batch)
    return _tokenizers_bpe(chunks, "none", max_token_length=31)  # Its limit is exclusive.


def train_rustbpe(corpus: str) -> float:
    import rustbpe

    return _timed(
        lambda: rustbpe.Tokenizer().train_from_iterator(documents(corpus), VOCAB, pattern=NAMED["o200k"].pattern)
    )


def train_gigabpe(plain_text: str) -> float:
    import gigabpe

    return _timed(
        lambda: gigabpe.train_bpe([plain_text], VOCAB, min_frequency=2, pretokenizer="bytelevel", threads=all_cores())
    )


def encode_part(folder: str, corpus: str, most: str) -> float:
    return float(encode("superexp", Path(folder), corpus, int(most))["seconds"])


def warm_up(corpus: str) -> float:
    """Compile every kernel, with those that only a large text reaches."""
    texts, start = list(islice(documents(corpus), 20)), time.perf_counter()
    with patch.multiple(rounds, _SMALL_TEXT=0, _LARGE_TEXT=0):
        for algo in (*ALGORITHMS, superexp.BoundlessBPE(tau=0.9)):
            tokenizer = superexp.train(texts, algo, 2000)
            tokenizer.encode_arrays(texts)
            tokenizer.encode(SHORT_TEXT)
    superexp.train(["1 a\u200db"], "bpe", 300, pretokenizer="superbpe_paper")
    superexp.train(["1 a\u200db"], "bpe", 300, joiners=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    with PeakMemory() as memory:
        taken = globals()[sys.argv[1]](*sys.argv[2:])
    print(json.dumps({"seconds": taken, "megabytes": memory.bytes / 1e6}))
