"""The measures that tokenizers are ranked by."""

from typing import NamedTuple


class Measure(NamedTuple):
    """Each is a ratio between a text's bytes and what the text costs, in tokens or in bits."""

    metric: str
    title: str
    unit: str
    bits: str | None  # Its key in a run's `document_bits`. None if the cost is in tokens.
    meaning: str

    @property
    def higher_is_better(self) -> bool:
        """Whether the bytes are above the line, and the cost below it."""
        return self.bits is None

    @property
    def axis(self) -> str:
        """Its name in a picture."""
        return f"{self.unit} ({'higher' if self.higher_is_better else 'lower'} is better)"


COMPRESSION = Measure(
    "bytes_per_token",
    "Compression",
    "bytes per token",
    None,
    "The evaluation text's bytes over its tokens. Higher is better: a model reads and writes the text in fewer steps. "
    "A shorter encoding does not by itself give a better model.",
)
BIGRAM = Measure(
    "bigram_bits_per_byte",
    "Bigram model",
    "bits per byte",
    "bigram",
    "The bits that a model which sees only the token before needs for the evaluation text, over that text's bytes. "
    "Lower is better. It is a cheap stand-in for training a language model.",
)
LANGUAGE_MODEL = Measure(
    "lm_bits_per_byte",
    "Language model",
    "bits per byte",
    "lm",
    "The same figure for a transformer trained from scratch. Lower is better. Under equal text, every tokenizer's "
    "model reads the same passages; under equal compute, a shorter encoding reads more. A small model says little "
    "about a large one.",
)
MEASURES = (COMPRESSION, BIGRAM, LANGUAGE_MODEL)
