"""The redundancy of a vocabulary and what its normaliser loses, written for people."""

from collections.abc import Iterator

from superexp._evaluation.normalizer_loss import Counted, NormalizerLoss
from superexp._text.token_text import readable

_SHOWN = 20
_KINDS = {"case": "case", "accents": "accents and vowel marks", "both": "case, accents and vowel marks together"}


def _counted(entries: Counted) -> str:
    return "  ".join(f"{readable(text.encode())} ({count:,})" for text, count in entries)


def _redundancy(groups: dict[str, list[list[str]]]) -> Iterator[str]:
    for kind, found in groups.items():
        yield f"Tokens that differ only in {_KINDS[kind]}: {len(found):,} groups. The largest:"
        yield from ("    " + " ".join(f"|{readable(text.encode())}|" for text in group) for group in found[:_SHOWN])
        yield ""


def _loss(loss: NormalizerLoss) -> Iterator[str]:
    yield f"The normaliser changes {loss.changed_share:.2%} of the characters.\n"
    yield f"Characters that can no longer be written: {len(loss.lost_characters):,}. With their counts:"
    yield from (
        "    " + _counted(loss.lost_characters[row : row + 10]) for row in range(0, len(loss.lost_characters), 10)
    )
    for title, groups in (
        ("", loss.joined_words),
        (", though they differ in more than case", loss.joined_beyond_case),
    ):
        yield f"\nWords that became one{title}: {len(groups):,} groups. The commonest:"
        yield from ("    " + _counted(group) for group in groups[:_SHOWN])


def audit_text(groups: dict[str, list[list[str]]], loss: NormalizerLoss | None) -> str:
    """The text of audit.txt."""
    return "\n".join([*_redundancy(groups), *(_loss(loss) if loss else [])]) + "\n"


def joining_warning(loss: NormalizerLoss) -> str | None:
    """What to say if the normaliser joins words that may differ in meaning."""
    groups = loss.joined_beyond_case[:5]
    examples = ", ".join(" with ".join(readable(word.encode()) for word, _ in group[:2]) for group in groups)
    return (
        f"the normaliser joins words that differ in more than case, such as {examples}; see audit.txt"
        if groups
        else None
    )
