"""Training from Python, with no Hydra or MLflow."""

from collections.abc import Iterable, Sequence
from typing import Any

from superexp._corpus.sources import stream_of
from superexp._corpus.text import Text
from superexp._models.tokenizer import Tokenizer
from superexp._runtime.errors import SuperexpError
from superexp._runtime.memory import default_limit
from superexp._runtime.parallel import all_cores
from superexp._text.normalizers import NormalizerSetting
from superexp._training.resources import Resources
from superexp._training.settings import TrainingSettings
from superexp._training.training import Algorithm, Training
from superexp.algorithms.baselines import Unigram, WordPiece
from superexp.algorithms.boundlessbpe import BoundlessBPE
from superexp.algorithms.bpe import BPE
from superexp.algorithms.random_chunks import RandomChunk, RandomWhitespace
from superexp.algorithms.superbpe import SuperBPE

_BY_NAME: dict[str, type[Algorithm]] = {
    "bpe": BPE,
    "superbpe": SuperBPE,
    "boundlessbpe": BoundlessBPE,
    "random_chunk": RandomChunk,
    "random_whitespace": RandomWhitespace,
    "unigram": Unigram,
    "wordpiece": WordPiece,
}


def train(
    texts: Iterable[str],
    algo: str | Algorithm = "superbpe",
    vocab: int | str = 32_000,
    *,
    pretokenizer: str = "o200k",
    pattern: str | None = None,
    normalizer: NormalizerSetting = "none",
    special_tokens: Sequence[str] = ("<|endoftext|>",),
    seed: int = 0,
    threads: int | None = None,
    memory_limit: int | str | None = None,
) -> Tokenizer:
    """Train a tokenizer on `texts`, one document each. They may come from a one-shot iterator.

    `algo` is a name, or an object such as `SuperBPE(transition="100k")`. `pattern` goes with `pretokenizer="regex"`.
    The other arguments are the settings of the same names in docs/reference.md.
    """
    if isinstance(algo, str) and algo in _BY_NAME:
        algo = _BY_NAME[algo]()
    if not isinstance(algo, Algorithm):
        raise SuperexpError(f"algo={algo!r}: must be an Algorithm object or one of {', '.join(_BY_NAME)}")
    settings: dict[str, Any] = {
        "vocab": vocab,
        "pretokenizer": {"name": pretokenizer, "pattern": pattern},
        "normalizer": normalizer,
        "special_tokens": special_tokens,
        "seed": seed,
        "threads": threads,
        "memory_limit": memory_limit,
    }
    recipe = TrainingSettings(**settings)
    algo.check_vocab(recipe.vocab)
    resources = Resources(recipe.threads or all_cores(), recipe.memory_limit or default_limit())
    return Training(Text.of_stream(stream_of(texts), recipe.seed), recipe, resources)._run(algo)
