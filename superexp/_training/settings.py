"""The settings that every algorithm shares."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from superexp._models.model import MAX_VOCAB
from superexp._models.roles import Roles
from superexp._models.tokenizer import MOST_THREADS
from superexp._runtime.settings import ByteCount, Pattern, Positive, Settings, TokenCount, Whole
from superexp._text.normalizers import Normalizer
from superexp._text.pretokenizers import NAMED, PreTokenizer, PreTokenizerName
from superexp._text.token_text import from_byte_level


class PreTokenizerChoice(Settings):
    """The settings `pretokenizer.*`."""

    _section: ClassVar[str] = "pretokenizer."

    name: PreTokenizerName = "o200k"
    pattern: Pattern | None = None
    digits: Literal[1, 3] | None = None
    joiners: bool = False

    @model_validator(mode="after")
    def _pattern_goes_with_regex(self) -> Self:
        if (self.name == "regex") != (self.pattern is not None):
            raise ValueError("pretokenizer=regex and pretokenizer.pattern go together")
        return self

    @cached_property
    def built(self) -> PreTokenizer:
        """The pre-tokenizer that these settings describe."""
        return self.adjusted(PreTokenizer(self.pattern) if self.name == "regex" else NAMED[self.name])

    def adjusted(self, cuts: PreTokenizer) -> PreTokenizer:
        """`cuts`, with `digits` and `joiners`."""
        return (cuts.with_joiners() if self.joiners else cuts).with_digits(self.digits)


class RoleChoice(Settings):
    """The settings `export.*` that shape the tokenizer."""

    _section: ClassVar[str] = "export."

    eos: str | None = None
    bos: str | None = None
    pad: str | None = None
    model_max_length: Positive | None = None

    def assign(self, special_tokens: list[str], inherited: Roles) -> Roles:
        """A role goes to the token named for it, or stays as inherited, or goes to the first special token."""
        eos = self.eos or inherited.eos or next(iter(special_tokens), None)
        length = self.model_max_length or inherited.model_max_length
        return Roles(eos, self.bos or inherited.bos or eos, self.pad or inherited.pad or eos, length)


def _valid_normalizer(setting: Any) -> Any:
    Normalizer.of(setting)
    return setting


def _listed(tokens: object) -> object:
    return [tokens] if isinstance(tokens, str) else tokens


def _valid_special_tokens(tokens: list[str]) -> list[str]:
    if len(set(tokens)) < len(tokens):
        raise ValueError("must not repeat a token")
    for token in tokens:
        if len(token.encode()) < 2 or len(from_byte_level(token) or b"") == 1:
            raise ValueError(f"{token!r} is empty or is how a byte token is written; use a longer one, such as <|pad|>")
    return tokens


class TrainingSettings(Settings):
    """The settings of a training that are not the algorithm's own, nor the corpus's."""

    vocab: TokenCount = 32_000
    pretokenizer: PreTokenizerChoice = Field(default_factory=PreTokenizerChoice)
    normalizer: Annotated[Any, AfterValidator(_valid_normalizer)] = "none"
    special_tokens: Annotated[list[str], BeforeValidator(_listed), AfterValidator(_valid_special_tokens)] = Field(
        default=["<|endoftext|>"]
    )
    export: RoleChoice = Field(default_factory=RoleChoice)
    seed: Whole = 0
    threads: Annotated[Positive, Field(le=MOST_THREADS)] | None = None
    memory_limit: ByteCount | None = None

    @model_validator(mode="after")
    def _fits(self) -> Self:
        least = 256 + len(self.special_tokens)
        if not least <= self.vocab <= MAX_VOCAB:
            raise ValueError(
                f"vocab={self.vocab}: must be at least {least} (256 bytes and the special tokens) "
                f"and at most {MAX_VOCAB:,}"
            )
        for role in ("eos", "bos", "pad"):
            if (token := getattr(self.export, role)) not in (None, *self.special_tokens):
                raise ValueError(f"export.{role}={token!r}: must be one of special_tokens, {self.special_tokens}")
        return self
