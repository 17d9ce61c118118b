"""What an algorithm is, and what it is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar, NamedTuple

import tokenizers

from superexp._corpus.batches import batches_of
from superexp._corpus.text import Text
from superexp._kernels.interning import Interner
from superexp._kernels.jit import Array
from superexp._kernels.merge_list import MergeList
from superexp._kernels.merger import MergeRule
from superexp._kernels.symbols import weighted_sequences
from superexp._models.inheritance import Base
from superexp._models.model import Model, Roles, number_tokens
from superexp._models.tokenizer import ForeignTokenizer, MergeTokenizer, Tokenizer
from superexp._runtime.errors import SuperexpError, warn
from superexp._runtime.settings import Settings
from superexp._text.normalizers import Normalizer
from superexp._text.pretokenizers import PreTokenizer
from superexp._text.segments import Segmenter
from superexp._training.resources import Resources
from superexp._training.settings import TrainingSettings


class ChunkLengths(NamedTuple):
    """Both arrays are indexed by length."""

    unit: str
    configured: Array  # Probabilities.
    drawn: Array  # Counts.
    gaussian: tuple[float, float] | None = None  # The mean and the standard deviation of a curve to draw.


class Training:
    """One training in progress. An algorithm from outside the package uses the public members."""

    def __init__(self, text: Text, recipe: TrainingSettings, resources: Resources) -> None:
        self._text, self._recipe, self._resources = text, recipe, resources
        self._segmenter = Segmenter(recipe.special_tokens, Normalizer.of(recipe.normalizer))
        self._pretokenizer = recipe.pretokenizer.built
        self._size = recipe.vocab - len(recipe.special_tokens)  # Of the history to learn.
        self._base: Base | None = None
        self._facts: dict[str, float] = {}
        self._second_text: Text | None = None
        self._on_chunks: Callable[[ChunkLengths], None] = lambda _: None

    @property
    def vocab(self) -> int:
        """The size to reach: bytes, learned tokens and special tokens."""
        return self._recipe.vocab

    @property
    def seed(self) -> int:
        return self._recipe.seed

    def documents(self) -> Iterator[str]:
        """The training text, normalised, and split where it held special tokens. It may be read many times."""
        for texts in self._resources.read(self._text, "Reading", lambda _, batch: self._segmenter.segment(batch).texts):
            yield from texts.to_texts()

    def merge(self, pieces: Iterable[str], *, pattern: str | None = None, min_count: int = 2) -> Tokenizer:
        """Learn BPE inside `pieces`. When the result encodes, it cuts text by `pattern`, or not at all."""
        pretokenizer, interner, start = PreTokenizer(pattern), Interner(), MergeList.of_bytes()
        pretokenizer.stages()
        for batch in batches_of(pieces):
            interner.add(batch)
        stretches = weighted_sequences(interner.strings, interner.counts, start.byte_ids)
        rule = MergeRule(min_count=max(1, min_count))
        return self._finish(self._resources.merge(stretches, start, self._size, rule, self._segmenter), pretokenizer)

    def log(self, name: str, value: float) -> None:
        """Add a metric to the run."""
        self._facts[name] = value

    def _inherit(self, base: Base) -> None:
        normalizer = self._segmenter.normalizer
        if normalizer and normalizer != base.normalizer:
            raise SuperexpError("algo.base keeps its own normaliser, so normalizer must be none")
        base = base.with_special(self._recipe.special_tokens)
        texts = list(dict.fromkeys([*(token.text for token in base.added), *self._recipe.special_tokens]))
        taken = base.size + len(texts) - len(base.added)
        if self.vocab < taken:
            raise SuperexpError(f"vocab={self.vocab}: must be at least {taken}, the base and the special tokens")
        self._base, self._segmenter = base, Segmenter(texts, base.normalizer)
        self._size = base.history.size + self.vocab - taken

    def _roles(self, inherited: Roles) -> Roles:
        return self._recipe.export.assign(self._recipe.special_tokens, inherited)

    def _finish(self, history: MergeList, pretokenizer: PreTokenizer) -> Tokenizer:
        base, history = self._base, history.pruned()
        old = (base.ids, base.added) if base else ((), ())
        ids, added = number_tokens(history, self._recipe.special_tokens, *old)
        roles = self._roles(base.roles if base else Roles())
        return MergeTokenizer(Model(history, ids, added, self._segmenter.normalizer, pretokenizer, roles))

    def _run(self, algorithm: "Algorithm") -> Tokenizer:
        tokenizer = algorithm.train(self)
        if isinstance(tokenizer, tokenizers.Tokenizer):
            tokenizer.add_special_tokens(self._recipe.special_tokens)
            tokenizer = ForeignTokenizer(tokenizer.to_str(), self._roles(Roles()))
        if not isinstance(tokenizer, Tokenizer):
            raise SuperexpError(
                f"{type(algorithm).__name__}.train returned {type(tokenizer).__name__}, not a tokenizer"
            )
        if algorithm.learns_from_text and len(tokenizer.vocab) < self.vocab:
            supply = "pairs that repeat" if isinstance(tokenizer, MergeTokenizer) else "candidate tokens"
            warn(
                f"the text ran out of {supply}, so the vocabulary stops at {len(tokenizer.vocab):,} tokens "
                f"instead of {self.vocab:,}; train on more text, or ask for a smaller vocab"
            )
        return tokenizer


class Algorithm(Settings, ABC):
    """A way to train a tokenizer. Its annotated attributes are its settings, `algo.<name>` on the command line."""

    _section: ClassVar[str] = "algo."
    learns_from_text: ClassVar[bool] = True

    @abstractmethod
    def train(self, training: Training) -> Tokenizer | tokenizers.Tokenizer: ...

    def check_vocab(self, vocab: int) -> None:
        """Refuse settings that do not fit this size."""

    def other_inputs(self, text: Text) -> list[str | None]:
        """Check and identify what the result depends on besides the settings and the text."""
        return []
