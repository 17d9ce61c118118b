"""Slots of a vocabulary that go to variants of one another."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress

from superexp._evaluation.vocabulary import Vocabulary
from superexp._text.normalizers import Normalizer

_MARKS_OFF = Normalizer.of(["latin_accents", "arabic"])


def _unmarked(text: str) -> str:
    return text if text.isascii() else _MARKS_OFF.compiled.normalize_str(text)


def groups_by(keys: Iterable[str], members: Iterable[str]) -> list[list[str]]:
    """The members that share a key with another, largest group first. An empty key groups nothing."""
    groups = defaultdict(list)
    for key, member in zip(keys, members, strict=True):
        groups[key].append(member)
    return sorted((group for key, group in groups.items() if key and len(group) > 1), key=len, reverse=True)


def variant_groups(vocabulary: Vocabulary) -> dict[str, list[list[str]]]:
    """Tokens that are equal but for their case, but for accents and Arabic vowel marks, and but for both."""
    tokens = dict.fromkeys(compress(vocabulary.tokens, vocabulary.ordinary.tolist()))
    texts = [text for token in tokens if (text := token.decode(errors="ignore")).encode() == token]
    folded = list(map(str.casefold, texts))
    keys = {"case": folded, "accents": list(map(_unmarked, texts)), "both": list(map(_unmarked, folded))}
    return {kind: groups_by(keys[kind], texts) for kind in keys}


def redundancy_metrics(groups: dict[str, list[list[str]]], size: int) -> dict[str, float]:
    """A group of n tokens could do with one slot, so it spends n - 1."""
    spent = {f"redundant_slots_{kind}": sum(map(len, found)) - len(found) for kind, found in groups.items()}
    return {**spent, "redundant_share": spent["redundant_slots_both"] / size}
