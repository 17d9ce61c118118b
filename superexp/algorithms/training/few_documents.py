"""The setting `min_documents`, which keeps out tokens that owe their counts to a few documents.

The engine sees each distinct piece once, and so knows no documents. Instead a stage learns more tokens than it needs,
and a pass over the text drops those whose bytes occur in too few documents. What is left is still a sound list of
merges, because every document that holds a token holds its parts too. And the counts that chose the other merges were
right everywhere but in those few documents.

The pass is cheap, for the first megabytes admit most tokens, and the rest of the text is searched only for the others.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, filterfalse, repeat
from typing import Literal, NamedTuple

import numpy as np

from superexp.algorithms.training.merges import Step
from superexp.corpus.batches import rebatch
from superexp.corpus.heldout import text_hashes
from superexp.corpus.resources import Resources
from superexp.corpus.text import Text
from superexp.engine.distinct_documents import DocumentTally, Sighting
from superexp.engine.jit import Array
from superexp.engine.merge_list import LEFT, RIGHT, TOKEN, MergeList
from superexp.engine.strings import Strings
from superexp.engine.token_search import Holdings, TokenSearch
from superexp.runtime.errors import SuperexpError, SuperexpWarning, warn
from superexp.runtime.parallel import ordered_map
from superexp.tokenizer.pretokenize.segments import Segmenter

_USUAL_LEAST = 2
_ENOUGH_DOCUMENTS = 20  # In fewer, too many common words occur in only one.
_VERSIONS_OF_A_FORM = 10
_MOST_IN_CENSUS = 100_000
_CENSUS_BYTES, _STEP_BYTES, _SAMPLE_BYTES = 1 << 17, 1 << 18, 1 << 20
_FIRST_SURPLUS = 1 / 16  # So many more tokens than are needed are learned at first.
_MORE_DOCUMENTS = "corpus.unit=paragraph or line makes more of a file"


class TooFewDocumentsWarning(SuperexpWarning):
    """The text has too few documents for the usual `min_documents`, so tokens may come from a single one."""


class _Census(NamedTuple):
    documents: int  # Exact if there are fewer than were asked for.
    near_copies_count_once: bool


def _census(batches: Iterable[Strings], enough: int) -> _Census:
    """Near copies count once, unless nearly all of the text is: then it consists of forms, each filled in otherwise."""
    tally = DocumentTally(1, enough, near_copies=True)
    for batch in (part for whole in batches for part in rebatch([whole], _CENSUS_BYTES)):
        all_hold_it = Holdings(np.zeros(len(batch), np.int32), np.arange(len(batch), dtype=np.int32))
        tally.add(Sighting.of(batch, text_hashes(batch), all_hold_it))
        if tally.counts[0] == enough:
            return _Census(enough, near_copies_count_once=True)
        if tally.distinct_documents > max(_MOST_IN_CENSUS, _VERSIONS_OF_A_FORM * enough):
            break
    if tally.distinct_documents > _VERSIONS_OF_A_FORM * tally.counts[0]:
        return _Census(tally.distinct_documents, near_copies_count_once=False)
    return _Census(int(tally.counts[0]), near_copies_count_once=True)


def is_waived(setting: int | Literal["auto"], text: Text) -> bool:
    """Whether tokens may come from one document of `text` although nobody chose so, for it has too few documents."""
    return setting == "auto" and _census(text, _ENOUGH_DOCUMENTS).documents < _ENOUGH_DOCUMENTS


def with_surplus(size: int) -> int:
    """How many tokens to learn at first, so that `size` are likely to be admitted."""
    return size + int(_FIRST_SURPLUS * size) + 16


def next_goal(goal: int, admitted: int, size: int) -> int:
    """How many tokens to learn, after `goal` gave too few. Later tokens are rarer, and fewer of them are admitted."""
    return goal + max(4 * (size - admitted), goal // 4)


class DocumentFloor:
    """Admits the tokens that as many documents of `text` hold as the `setting` of `min_documents` asks for."""

    def __init__(self, setting: int | Literal["auto"], text: Text, segmenter: Segmenter, resources: Resources) -> None:
        self._setting, self._text, self._segmenter, self._resources = setting, text, segmenter, resources
        self._verdicts: dict[bytes, bool] = {}
        self._least = 1 if setting == 1 else None
        self.was_waived = False

    @cached_property
    def _census(self) -> _Census:
        return _census(
            self._text, _ENOUGH_DOCUMENTS if self._setting == "auto" else max(_ENOUGH_DOCUMENTS, self._setting)
        )

    @property
    def least(self) -> int:
        """The number in force."""
        if self._least is None:
            self._least = self._decide()
        return self._least

    def _decide(self) -> int:
        found = self._census.documents
        few = f"only {found:,} distinct {'document' if found == 1 else 'documents'}"
        if self._setting != "auto":
            if found < self._setting:
                raise SuperexpError(f"min_documents={self._setting}: the text has {few}; {_MORE_DOCUMENTS}")
            least = self._setting
        elif found < _ENOUGH_DOCUMENTS:
            self.was_waived = True
            warn(
                f"{self._text.setting} has {few}, so a token may come from a single one, and show its names or "
                f"secrets; {_MORE_DOCUMENTS}, and min_documents=1 accepts it",
                TooFewDocumentsWarning,
            )
            return 1
        else:
            least = _USUAL_LEAST
        for source in self._text.sources:
            if (found := _census(self._text.of_one_source(source), 2 * least).documents) < 2 * least:
                warn(
                    f"the source {source} gives few tokens of its own, for each must occur in {least} documents "
                    f"(min_documents), and it has {found}; {_MORE_DOCUMENTS}"
                )
        return least

    def admits(self, tokens: Sequence[bytes]) -> Array:
        """A flag for each token. Those that were not asked for before take a pass over the text."""
        if self._setting == 1:
            return np.ones(len(tokens), bool)
        new = [token for token in dict.fromkeys(filterfalse(self._verdicts.__contains__, tokens)) if len(token) > 1]
        if new and self.least > 1:
            self._verdicts.update(zip(new, (self._count(new) >= self.least).tolist(), strict=True))
        return np.fromiter(map(self._verdicts.get, tokens, repeat(True)), bool, len(tokens))

    def trust(self, tokens: Iterable[bytes]) -> None:
        """Admit `tokens` unasked, for they have passed on another stage's text or are from the cache."""
        if self._setting != 1:
            self._verdicts.update(dict.fromkeys(tokens, True))

    def _count(self, tokens: list[bytes]) -> Array:
        """The documents of each token, up to `least`. What the threads search for may lag behind, to no harm."""
        tally = DocumentTally(len(tokens), self.least, near_copies=self._census.near_copies_count_once)
        head = next(iter(self._text))
        search = TokenSearch(tokens, self._segmenter.segment(next(rebatch([head], _SAMPLE_BYTES))).texts)

        def look(batch: Strings) -> Sighting:
            texts, specials, owners = self._segmenter.segment(batch)
            held = search.find(tally.counts < self.least, texts, owners[specials < 0])
            holds_any = np.bincount(held.documents, minlength=len(batch)) > 0
            documents, places = batch.where(holds_any), np.cumsum(holds_any, dtype=np.int32) - 1
            return Sighting.of(documents, text_hashes(documents), Holdings(held.tokens, places[held.documents]))

        def look_further(first: int, batch: Strings) -> Sighting:
            return look(batch.slice(0, 0) if first < len(head) else batch)

        # The head goes first and in small steps, or else each thread would search a whole batch for all the tokens.
        with closing(self._resources.read(self._text, "Counting documents", look_further)) as rest:
            for sighting in chain(ordered_map(look, rebatch([head], _STEP_BYTES), self._resources.threads), rest):
                tally.add(sighting)
                if (tally.counts == self.least).all():
                    break
        return tally.counts

    def merges(self, learn: Callable[[int], MergeList], given: MergeList, size: int) -> MergeList:
        """What `learn` gives for a `size`, with only admitted tokens after the `given` merges."""
        if self.least == 1:
            return learn(size)
        goal = with_surplus(size)
        while True:
            learned = learn(goal)
            admitted = self.admitted(learned, len(given.steps))
            if admitted.size >= size or learned.size < goal:
                return admitted.up_to(size)
            goal = next_goal(goal, admitted.size, size)

    def admitted(self, merges: MergeList, given_steps: int) -> MergeList:
        """`merges` with their first `given_steps`, and of the later ones those whose tokens are admitted."""
        steps = merges.steps[given_steps:]
        is_refused = np.zeros(len(merges.tokens) + 1, bool)  # The last entry serves a deletion's NO_TOKEN.
        is_refused[steps[:, TOKEN]] = ~self.admits([merges.tokens[token] for token in steps[:, TOKEN].tolist()])
        is_refused[: merges.initial] = is_refused[merges.steps[:given_steps, TOKEN]] = False
        # Being near copies is not transitive, so once in a while a token is admitted and a part of it is not.
        while True:
            kept = ~is_refused[steps[:, TOKEN]]
            orphans = kept & (is_refused[steps[:, LEFT]] | is_refused[steps[:, RIGHT]])
            if not orphans.any():
                return replace(merges, steps=np.vstack([merges.steps[:given_steps], steps[kept]]))
            is_refused[steps[orphans, TOKEN]] = True

    def supermerges(self, learn: Callable[[int], Iterator[Step]], given: MergeList, size: int) -> Iterator[Step]:
        """The steps that `learn` gives for a `size`, on top of the `given` merges, whose tokens are admitted."""
        if self.least == 1:
            return learn(size)
        goal = given.size + with_surplus(size - given.size)
        while True:
            steps, admitted = list(learn(goal)), []
            tokens = dict.fromkeys(given.tokens[token] for token in given.live.tolist())
            for step in compress(steps, self.admits([step.token for step in steps])):
                if len(tokens) < size and step.left in tokens and step.right in tokens:
                    tokens[step.token] = None
                    admitted.append(step)
            if len(tokens) >= size or given.size + len(steps) < goal:
                return iter(admitted)
            goal = next_goal(goal, len(tokens), size)
