"""The shortest paths through a text: what each token of a vocabulary is worth, and which tokens it lacks."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from superexp.algorithms.training.merge_weight import checked
from superexp.algorithms.training.merges import Guards
from superexp.algorithms.training.pretokens import Pretokens
from superexp.corpus.batches import rebatch
from superexp.engine import path_tally, shortest_path
from superexp.engine.jit import Array
from superexp.engine.merger import MergeWeight
from superexp.engine.path_tally import COUNT, LOSS
from superexp.engine.strings import Strings
from superexp.runtime.parallel import ordered_map
from superexp.runtime.spool import Spool
from superexp.tokenizer.kinds.shortest_path import (
    BYTES,
    STEPS_PER_BIT,
    TOKEN_COST,
    can_be_token,
    characters_in,
    costs_of,
)
from superexp.tokenizer.pretokenize.pretokenizers import PreTokenizer

_BATCH_BYTES = 1 << 21
_USUAL_SURPRISAL = 8  # In bits. It turns a loss in bits into one in tokens.
_PAIR_SLOTS = 1 << 22
_MEMORY_PER_TOKEN_BYTE = 150  # For the matcher, and Python's own objects.


class Candidates(NamedTuple):
    """What another algorithm learned: its tokens, a pre-tokenizer that cuts none, and its last merges' constraints."""

    tokens: list[bytes]
    cuts: PreTokenizer
    guards: Guards


@dataclass(frozen=True)
class Paths:
    """What the shortest paths through a text show of a vocabulary.

    Attributes:
        uses: How often each token is on them, single bytes included.
        losses: For each token but the bytes, how many more tokens the text would take without it alone. It is infinite
            for a character that a longer token holds, for that must stay.
        common_pairs: Tokens that would join two neighbours on the paths, the commonest first.
    """

    uses: dict[bytes, int]
    losses: dict[bytes, float]
    common_pairs: list[bytes]


class Growth(NamedTuple):
    """How many new tokens a search may propose, and which."""

    pairs: int
    guards: Guards
    weight: MergeWeight | None
    reserved: Collection[bytes]

    def proposals(self, slots: Array, tokens: list[bytes], once: int) -> list[bytes]:
        """From the `slots` of `count_common_pairs`. A pair must count more than `once`."""
        repeated = slots.take(np.flatnonzero(slots[:, 2] > once), axis=0)
        if len(repeated) > 4 * self.pairs > 0:
            repeated = repeated[repeated[:, 2] >= np.partition(repeated[:, 2], -4 * self.pairs)[-4 * self.pairs]]
        commonest = repeated[np.argsort(-repeated[:, 2], kind="stable")[: 4 * self.pairs]].tolist()
        if self.weight is not None:
            weight = checked(self.weight)
            scored = [(left, right, count * weight(tokens[left], tokens[right])) for left, right, count in commonest]
            commonest = sorted((row for row in scored if row[2]), key=lambda row: -row[2])
        taken = {*tokens, *self.reserved}
        joined = dict.fromkeys(tokens[left] + tokens[right] for left, right, _ in commonest)
        fitting = (token for token in joined if token not in taken and can_be_token(token) and self.guards.allow(token))
        return list(islice(fitting, self.pairs))


def usable_tokens(tokens: Collection[bytes], reserved: Collection[bytes]) -> list[bytes]:
    """Those that a shortest-path model can hold, with the characters in them. Part of a character is cut off."""
    whole = (token if token.isascii() else token.decode(errors="ignore").encode() for token in tokens)
    forbidden = set(reserved)
    usable = [token for token in whole if can_be_token(token) and token not in forbidden]
    characters = characters_in(usable)
    if not forbidden.isdisjoint(characters):
        usable = [token for token in usable if forbidden.isdisjoint(characters_in([token]))]
    return list(dict.fromkeys([*usable, *sorted(characters - forbidden)]))


def are_usable(tokens: Collection[bytes], reserved: Collection[bytes]) -> bool:
    """Whether `usable_tokens` would leave them as they are."""
    known = set(tokens)
    is_sound = len(known) == len(tokens) and known.isdisjoint(reserved) and all(map(can_be_token, tokens))
    return is_sound and characters_in(tokens) <= known


class _Batch(NamedTuple):
    """Of some stored pretokens, every `step`-th from the `first` on. Each counts `weight` times."""

    data: Array
    lengths: Array
    first: int
    step: int
    weight: int

    def pieces(self) -> Strings:
        stored = Strings(self.data, np.append(0, np.cumsum(self.lengths, dtype=np.int64)))
        return stored if self.step == 1 else stored.take(np.arange(self.first, len(stored), self.step))


class PathFinder:
    """Keeps a text's pretokens on disk, for they are searched many times. Memory does not grow with the text."""

    def __init__(self, counts: Pretokens) -> None:
        self._resources, self._stage, self._spool = counts.resources, counts.stage, Spool()
        self._longest = self._bytes = self._searches = 0
        self._weights: list[int] = []
        self._least_weight, self._mean_weight, weights = counts.least_weight, counts.mean_weight, counts.text.weights

        def cut(first: int, documents: Strings) -> tuple[Strings, int]:
            return counts.splitter.split(documents)[0], weights.at(first)

        for pieces, weight in counts.resources.read(counts.text, "Cutting", cut):
            for batch in rebatch([pieces], _BATCH_BYTES):
                self._weights.append(weight)
                self._spool.append(batch.data)
                self._spool.append(batch.lengths.astype(np.int32))
                self._longest, self._bytes = max(self._longest, int(batch.lengths.max())), self._bytes + len(batch.data)

    def _batches(self, stride: int) -> Iterator[_Batch]:
        """Every so-many-th pretoken, and other ones in each search; more of a heavier source."""
        self._searches += 1
        skipped = self._searches
        for number in range(0, len(self._spool), 2):
            lengths, weight = self._spool[number + 1], self._weights[number // 2]
            step = max(1, round(stride * self._mean_weight / weight)) if stride > 1 else 1
            yield _Batch(self._spool[number], lengths, skipped % step, step, round(weight * step / stride))
            skipped -= len(lengths)

    def find(
        self,
        tokens: list[bytes],
        uses: Mapping[bytes, int],
        growth: Growth,
        sample: int | None,
        token_bits: float | None,
        *,
        losses: bool,
    ) -> Paths:
        """Search with the bytes and `tokens`. Ties go by `uses`.

        If the text has more than twice `sample` bytes, only a part of at least that size is searched. With
        `token_bits`, a token costs so many bits and its surprisal, and the cheapest paths are found instead.
        """
        resources, known, once = self._resources, [*BYTES, *tokens], self._least_weight
        stride = max(1, self._bytes // sample) if sample else 1
        searching = (resources.threads + 1) * (path_tally.MEMORY_PER_BYTE * self._longest + 16 * _BATCH_BYTES)
        resources.require(_MEMORY_PER_TOKEN_BYTE * sum(map(len, known)) + searching, self._stage)
        costs, usual_cost = _costs(np.fromiter(map(uses.get, known, repeat(0)), np.int64, len(known)), token_bits)
        lattice = shortest_path.lattice_of(known, costs)
        tally, slots = np.zeros((len(known), 2), np.int64), np.zeros((_PAIR_SLOTS if growth.pairs else 0, 3), np.int32)
        with resources.progress.step(f"Paths, {len(known):,} tokens", self._bytes // stride, "bytes") as advance:

            def search(batch: _Batch) -> tuple[int, int, Array, Array]:
                pieces = batch.pieces()
                part, symbols = path_tally.tally_paths(lattice, pieces, losses=losses, paths=growth.pairs > 0)
                return len(pieces.data), batch.weight, batch.weight * part, symbols

            for size, weight, part, symbols in ordered_map(search, self._batches(stride), resources.threads):
                tally += part
                if growth.pairs:
                    path_tally.count_common_pairs(symbols, slots, weight)
                advance(size)
        paths = Paths(dict(zip(known, tally[:, COUNT].tolist(), strict=True)), {}, growth.proposals(slots, known, once))
        if losses:
            paths.losses.update(zip(tokens, (tally[len(BYTES) :, LOSS] / usual_cost).tolist(), strict=True))
            paths.losses.update(dict.fromkeys(characters_in(tokens), np.inf))
        return paths


def _costs(uses: Array, token_bits: float | None) -> tuple[Array, int]:
    """What each token costs on a path, and about what a common one does."""
    if token_bits is None:
        return costs_of(uses), TOKEN_COST
    fixed = round(STEPS_PER_BIT * token_bits)
    return costs_of(uses) - TOKEN_COST + fixed, fixed + STEPS_PER_BIT * _USUAL_SURPRISAL
