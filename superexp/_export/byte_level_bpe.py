"""A tokenizer.json read as plain byte-level BPE, which is all that tiktoken and llama.cpp can apply."""

import json
from dataclasses import dataclass
from typing import Any

from superexp._models.model import Model
from superexp._models.tokenizer_json import Component, members_of
from superexp._runtime.errors import SuperexpError
from superexp._text import patterns

NUMERAL, NUMERALS = r"\p{N}", r"\p{N}+"


def cuts_of(steps: list[Component]) -> tuple[str, ...] | None:
    """For each pre-tokenizer in turn, the pattern at whose matches it cuts. None if one does anything else."""
    cuts = []
    for step in steps:
        if step["type"] == "Digits":
            cuts.append(NUMERAL if step["individual_digits"] else NUMERALS)
        elif step["type"] == "ByteLevel":
            cuts += [patterns.BYTE_LEVEL] if step.get("use_regex", True) else []
        elif step["type"] == "Split" and _keeps_matches(step):
            cuts.append(patterns.IN_LINEAR_TIME.get(pattern := step["pattern"]["Regex"], pattern))
        else:
            return None
    return tuple(cuts)


def _keeps_matches(split: Component) -> bool:
    """Files made from tiktoken's remove what their pattern does not match, which is nothing."""
    return "Regex" in split["pattern"] and (split["behavior"], split["invert"]) in [
        ("Isolated", False),
        ("Removed", True),
    ]


@dataclass(frozen=True)
class ByteLevelBPE:
    """The parts of such a file."""

    definition: dict[str, Any]
    cuts: tuple[str, ...]
    known_faults: list[str]  # What the tokenizer does that neither library can.

    @classmethod
    def of(cls, model: Model, library: str) -> "ByteLevelBPE":
        """Refuse any other model, in the name of `library`."""
        definition = json.loads(model.export.tokenizer_json)
        bpe, steps = definition["model"], members_of(definition["pre_tokenizer"])
        affixed = bpe.get("continuing_subword_prefix") or bpe.get("end_of_word_suffix")
        if bpe["type"] != "BPE" or affixed or not any(step["type"] == "ByteLevel" for step in steps):
            raise SuperexpError(
                f"{library} applies merges to bytes, and this {bpe['type']} model encodes in another way; "
                "train with algo=bpe or algo=superbpe, or use --to huggingface"
            )
        if not model.is_plain:
            raise SuperexpError(
                f"{library} cannot express supermerges, which join only whole pretokens, nor deletions; train with "
                "algo=bpe, algo=superbpe algo.stage2=paper or algo=extend algo.superwords=false, or use "
                "--to huggingface"
            )
        if (cuts := cuts_of(steps)) is None:
            kinds = ", ".join(step["type"] for step in steps)
            raise SuperexpError(f"{library} cannot cut text as this pre-tokenizer does ({kinds}); use --to huggingface")
        faults = [f"{library} does not normalise text; train with normalizer=none"] if model.normalizer else []
        if any(step.get("add_prefix_space") for step in steps):
            faults.append(f"{library} adds no space before the text; start from a base without add_prefix_space")
        return cls(definition, cuts, faults)

    @property
    def vocab(self) -> dict[str, int]:
        """The id of each token, in ByteLevel's alphabet."""
        return dict(self.definition["model"]["vocab"])

    @property
    def merges(self) -> list[tuple[str, str]]:
        """In order, each once."""
        return list(dict.fromkeys((left, right) for left, right in self.definition["model"]["merges"]))
