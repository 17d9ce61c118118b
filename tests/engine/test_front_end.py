"""Finding special tokens, numbering pieces and spelling them, against plain Python, at every place of a block."""

import random
import re
from collections import Counter
from itertools import accumulate, pairwise

import numpy as np
import pytest

from superexp.engine import interning
from superexp.engine.spelling import Spellings, last_pieces
from superexp.engine.strings import Strings
from superexp.engine.symbols import SEPARATOR
from superexp.tokenizer.pretokenize.normalizers import Normalizer
from superexp.tokenizer.pretokenize.segments import Segmenter


def look_alikes():
    """Of each length up to 70: zeros, and zeros with one other byte at each place."""
    zeros = [bytes(length) for length in range(71)]
    return zeros + [
        text[:k] + byte + text[k + 1 :] for text in zeros for k in range(len(text)) for byte in (b"\1", b"\xff")
    ]


@pytest.mark.parametrize("seed", range(3))
def test_strings_are_numbered_as_they_first_appear_and_counted(seed, monkeypatch):
    monkeypatch.setattr(interning, "_LOOK_UPS_PER_THREAD", 10)
    rng, strings, counts = random.Random(seed), look_alikes(), Counter()
    whole, by_batch = interning.Interner(), interning.Interner()
    for size in (0, 1, 255, 256, 257, 3000, 20_000, 2):
        batch = rng.choices(strings[: rng.choice([20, 300, len(strings)])], k=size)
        counts.update(batch)
        numbers = {string: number for number, string in enumerate(counts)}
        assert whole.add(Strings.of(batch)).tolist() == [numbers[string] for string in batch]
        own, places = interning.distinct(Strings.of(batch))
        assert by_batch.add_distinct(own.strings, own.counts, 4)[places].tolist() == [numbers[s] for s in batch]
    for interner in (whole, by_batch):
        assert list(zip(interner.strings.to_bytes(), interner.counts.tolist(), strict=True)) == list(counts.items())


@pytest.mark.parametrize("most_pieces", [1, 5, 400])
def test_numbers_are_spelled_text_by_text(most_pieces):
    rng = random.Random(most_pieces)
    tokens = [rng.choices(range(1000), k=length) for length in range(1, 20)]
    spellings = Spellings.of(np.array([token for piece in tokens for token in (*piece, SEPARATOR)], np.int32))
    texts = [rng.choices(range(len(tokens)), k=rng.randint(1, most_pieces)) for _ in range(30)]
    numbers = np.array([number for text in texts for number in text], np.int32)
    pieces = Strings.of([bytes(len(tokens[number])) for number in numbers])
    is_last = last_pieces(pieces, Strings(pieces.data, pieces.offsets[[0, *accumulate(map(len, texts))]]))
    expected = [[token for number in text for token in tokens[number]] for text in texts]
    apart, joined = (spellings.spelled(numbers, is_last, len(pieces.data), separators=flag) for flag in (False, True))
    assert [apart.tokens[start:end].tolist() for start, end in pairwise(apart.starts)] == expected
    assert joined.joined.tolist() == [token for text in expected for token in (*text, SEPARATOR)]


def test_special_tokens_are_found_at_every_place():
    specials = ["<s>", "<s><s>", "[", "é"]
    segmenter = Segmenter(specials, Normalizer())
    pattern = re.compile("|".join(map(re.escape, sorted(specials, key=len, reverse=True))).encode())
    for middle in ("<s>", "<<s><s><s>", "<s", "[" * 70, "èé"):
        for before in range(135):
            for after in (0, 1, 64):
                texts = [b"<", ("s" + ">" * before + middle + "a" * after).encode()]
                found = [
                    [1 + m.start(), 1 + m.end(), specials.index(m[0].decode())] for m in pattern.finditer(texts[1])
                ]
                assert segmenter.matches(Strings.of(texts)).tolist() == found
