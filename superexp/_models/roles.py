"""What a training stack asks of a tokenizer besides its ids."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """The texts of the tokens that end, begin and pad a sequence, and the longest sequence that a model takes."""

    eos: str | None = None
    bos: str | None = None
    pad: str | None = None
    model_max_length: int = 1_000_000

    def __post_init__(self) -> None:
        if not all(text is None or (type(text) is str and text.encode()) for text in (self.eos, self.bos, self.pad)):
            raise ValueError("a role is given to something that is not a token")
        if type(self.model_max_length) is not int or self.model_max_length < 1:
            raise ValueError("model_max_length is not a length")
