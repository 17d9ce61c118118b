"""The stages that an algorithm is given to work with. `driver` runs it."""

import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, Literal

import numpy as np
import tokenizers

from superexp.algorithms.training import merging
from superexp.algorithms.training.adoption import adopt
from superexp.algorithms.training.algorithm import Algorithm
from superexp.algorithms.training.balance import languages_of
from superexp.algorithms.training.chunks import Chunks, RandomCuts
from superexp.algorithms.training.context import Context
from superexp.algorithms.training.counts import Counts, GivenPieces
from superexp.algorithms.training.few_documents import DocumentFloor, next_goal, with_surplus
from superexp.algorithms.training.inheritance import Base, inherited, roles_of_trimmed
from superexp.algorithms.training.merges import Guards, Merges, Origin, Step, merge_rule
from superexp.algorithms.training.paths import Candidates, Growth, PathFinder, Paths, are_usable, usable_tokens
from superexp.algorithms.training.pretokens import Pretokens, Splitter
from superexp.algorithms.training.settings import PreTokenizerChoice
from superexp.algorithms.training.trimming import Trimmer, token_counts
from superexp.algorithms.training.unreachable import unreachable_tokens
from superexp.corpus.resources import Stage
from superexp.engine.jit import Array
from superexp.engine.merge_list import TOKEN
from superexp.engine.merger import Convention, MergeWeight
from superexp.engine.strings import Strings
from superexp.runtime.errors import SuperexpError, warn
from superexp.tokenizer.kinds.merges import MergeModel
from superexp.tokenizer.kinds.model import MAX_VOCAB, AddedToken
from superexp.tokenizer.kinds.native import NativeModel
from superexp.tokenizer.kinds.shortest_path import BYTES, ShortestPathModel, costs_of, refuse_byte_names
from superexp.tokenizer.pretokenize.pretokenizers import UNCUT, PreTokenizer
from superexp.tokenizer.tokenizer import Tokenizer

ANY_LETTER = r"\p{L}"
_NO_GUARDS = Guards()


class _BaseChosen(BaseException):
    """Ends a call of `Algorithm.train` at its `inherit`, to begin again with that base."""

    def __init__(self, base: Base[Any]) -> None:
        self.base = base


def tokenizer_of(algorithm: Algorithm, context: Context) -> tuple[Tokenizer, Context]:
    """Call `algorithm.train`. The context that comes back has its notes."""
    try:
        trained = algorithm.train(Training(context))
    except _BaseChosen as chosen:
        return tokenizer_of(algorithm, replace(context.inner(context.settings.vocab), base=chosen.base))
    if isinstance(trained, tokenizers.Tokenizer):
        return _adopted(algorithm, trained, context), context
    if not isinstance(trained, Tokenizer):
        raise SuperexpError(f"{type(algorithm).__name__}.train returned {type(trained).__name__}, not a tokenizer")
    return trained, context


def _adopted(algorithm: Algorithm, trained: tokenizers.Tokenizer, context: Context) -> Tokenizer:
    """The trainers of `tokenizers` cannot go on. If `min_documents` leaves too few tokens, they are asked for more."""
    goal = vocab = context.settings.vocab
    floor, segmenter = context.floor(), context.segmenter
    while True:
        tokenizer = Tokenizer(adopt(trained, vocab, segmenter, floor.admits), context.roles)
        ran_out = trained.get_vocab_size() + len(segmenter.special_tokens) < goal
        if tokenizer.vocab_size >= vocab or ran_out or floor.least == 1:
            return tokenizer
        goal = next_goal(goal, tokenizer.vocab_size, vocab)
        trained = algorithm.train(Training(context.inner(goal)))


class Training:
    """The stages of one training. They see to caching, threads, memory checks, progress and `min_documents`.

    They hand each other values, and may be called in any order.
    """

    def __init__(self, context: Context) -> None:
        self._context, self._notes, self._base = context, context.notes, context.base
        self._text, self._settings, self._resources = context.text, context.settings, context.resources
        self._segmenter, self._reserved = context.segmenter, context.reserved
        self._path_finders: dict[Counts, PathFinder] = {}

    # The run's settings

    @property
    def vocab(self) -> int:
        """The size to reach: bytes, learned tokens and special tokens."""
        return self._settings.vocab

    @property
    def size(self) -> int:
        """`vocab` less the special tokens: the size that the last merges should reach."""
        return self._context.size

    @property
    def size_with_surplus(self) -> int:
        """`size` and some more, for a trainer of `tokenizers` to aim at, since `min_documents` will drop some."""
        return with_surplus(self.size) if self._context.floor().least > 1 else self.size

    @property
    def special_tokens(self) -> tuple[str, ...]:
        """The texts that are cut out of the documents, and that no learned token may equal."""
        return self._segmenter.special_tokens

    @property
    def seed(self) -> int:
        """The seed for anything random."""
        return self._settings.seed

    @property
    def pretokenizer(self) -> PreTokenizer:
        """The pre-tokenizer that the settings chose; or the base's, if `inherit` keeps its encoding."""
        return self._base.pretokenizer if self._base else self._settings.pretokenizer.built

    def adjusted(self, cuts: PreTokenizer) -> PreTokenizer:
        """`cuts` with the settings `pretokenizer.digits` and `pretokenizer.joiners`. The stages apply them too."""
        if cuts in (UNCUT, self.pretokenizer) or cuts in self._context.adjusted:
            return cuts
        adjusted = self._settings.pretokenizer.adjusted(cuts)
        self._context.adjusted.add(adjusted)
        return adjusted

    # Reading and counting

    def documents(self) -> Iterator[str]:
        """The training text, normalised, and split where it held special tokens. It may be read many times."""
        for texts in self._resources.read(self._text, "Reading", lambda _, batch: self._segmenter.segment(batch).texts):
            yield from texts.to_texts()

    def languages(self) -> dict[str, tuple[Iterator[str], list[str] | float]]:
        """For an algorithm that balances itself: each language's `documents`, and its parallel text or its length."""
        languages = languages_of(self._text, self._settings.balance)
        if [language.name for language in languages] != (self._text.sources or None):
            raise SuperexpError(
                "this algorithm needs corpus=mix, and balance with a parallel text or a length for every source"
            )

        def texts(batches: Iterable[Strings]) -> Iterator[str]:
            return (text for batch in batches for text in self._segmenter.segment(batch).texts.to_texts())

        return {
            each.name: (texts(self._text.of_one_source(each.name)), each.length or list(texts(each.parallel or ())))
            for each in languages
        }

    def count(
        self,
        cuts: PreTokenizer,
        *,
        by_line: bool = False,
        keep_order: bool = False,
        stage: str | None = None,
        corpus: str | dict[str, Any] | None = None,
        max_bytes: int | None = None,
    ) -> Counts:
        """Cut the text into pretokens and count them. The text is read when a later stage needs the counts.

        It is read again for each `start` that `learn_merges` is given.

        Args:
            cuts: The pre-tokenizer.
            by_line: Treat each line, with its line break, as a document.
            keep_order: Set it if these counts also go to `learn_supermerges`. That saves reading the text again.
            stage: A name such as "stage2". It titles the progress lines, and the metrics of other text or a sample.
                Errors about those two name the settings `algo.<stage>_corpus` and `algo.<stage>_bytes`.
            corpus: Other text than the run's: a path, or a mapping of `corpus.*` settings.
            max_bytes: Take a uniform sample of so many bytes.
        """
        text = self._text.variant(corpus, max_bytes, f"algo.{stage or 'other'}_{'corpus' if corpus else 'bytes'}")
        splitter = Splitter(self._segmenter, self.adjusted(cuts), by_line)
        return Pretokens(self._resources, text, splitter, keep_order=keep_order, stage=stage)

    def count_chunks(self, cuts: RandomCuts) -> Counts:
        """Cut the text at random with `cuts`. They depend only on the seed and on each document's place."""
        chunks = Chunks(self._resources, self._text, self._segmenter, cuts, self.seed)
        self._notes.chunk_lengths = chunks.lengths
        if self._settings.pretokenizer.model_dump() != PreTokenizerChoice().model_dump():
            warn("random chunks take the place of a pre-tokenizer, so the pretokenizer settings do not hold in them")
        return chunks

    def count_pieces(self, pieces: Iterable[str]) -> Counts:
        """Count `pieces` that you cut yourself, such as out of `documents()`."""
        return GivenPieces.of_texts(self._resources, pieces)

    def _note_text(self, counts: Counts) -> None:
        if isinstance(counts, Pretokens) and counts.text is not self._text:
            name = counts.name or "other"
            if name == "train" or self._notes.other_texts.setdefault(name, counts.text) is not counts.text:
                raise SuperexpError(f"two texts are counted as {name!r}; give each count its own stage")

    # Learning

    def learn_merges(
        self,
        counts: Counts,
        *,
        size: int | None = None,
        start: Merges | None = None,
        guards: Guards = _NO_GUARDS,
        merge_weight: MergeWeight | None = None,
        min_count: int = 2,
        convention: Convention = "huggingface",
        tau: float | None = None,
        deletion: Literal["bytes", "pair"] = "bytes",
    ) -> Merges:
        """Merge the commonest pair inside the counted pieces, again and again.

        Args:
            counts: The pieces.
            size: Stop at so many tokens, bytes included; by default `Training.size`.
            start: Apply these merges to the pieces first, and go on from them; by default start from the bytes.
            guards: What a new token may hold.
            merge_weight: Gives a weight from 0 to 1 for the left and the right token's bytes, the same each time. The
                pair with the highest count times weight is merged, and 0 is a veto.
            min_count: No rarer pair is merged.
            convention: "huggingface" or "boundless": how overlapping pairs count and how ties fall.
            tau: Delete a token when a merge uses up this share of it (PickyBPE). Only without `start`.
            deletion: What a deleted token becomes: its "bytes", or the "pair" that made it.
        """
        size = self.size if size is None else size
        rule = merge_rule(guards, merge_weight, min_count, convention, tau, deletion)
        if start is not None and start.size >= size:
            return Merges(start.merge_list)
        if start is not None and (tau is not None or start.count("merge") < len(start.merge_list.steps)):
            raise SuperexpError("learn_merges can go on only from plain merges, and then deletes nothing")
        self._note_text(counts)
        self._notes.guards = guards
        floor, given = self._floor(counts), (start or Merges()).merge_list
        if start is None:
            learned = merging.learn_first_merges(counts, size, self.size, rule, self._reserved, floor)
        else:
            pieces = self._base.pieces_to_merge(counts) if self._base else counts
            learn = partial(merging.learn_merges, pieces, given, rule=rule, reserved=self._reserved)
            learned = floor.merges(learn, given, size)
        self._context.floor().trust(
            learned.tokens[token] for token in learned.steps[len(given.steps) :, TOKEN].tolist()
        )
        self._notes.largest_learned = max(self._notes.largest_learned, learned.size)
        origin = Origin(counts.splitter.pretokenizer, given.size) if isinstance(counts, Pretokens) else None
        return Merges(learned, origin)

    def learn_supermerges(
        self,
        counts: Counts,
        *,
        start: Merges,
        size: int | None = None,
        pattern: str = ANY_LETTER,
        guards: Guards = _NO_GUARDS,
        merge_weight: MergeWeight | None = None,
        min_count: int = 2,
        convention: Convention = "boundless",
    ) -> Iterator[Step]:
        """Merge neighbouring pretokens that are each one token of `start`. The steps come best first, as asked for.

        Args:
            counts: The result of `count`.
            start: The merges inside pretokens.
            size: Stop when `start` and these steps make so many tokens; by default `Training.size`.
            pattern: What a pretoken must contain to take part.
            guards: As for `learn_merges`, and so are `merge_weight`, `min_count` and `convention`.
        """
        if not isinstance(counts, Pretokens):
            raise SuperexpError("learn_supermerges needs the order of the pretokens, which only Training.count keeps")
        size = self.size if size is None else size
        if start.size >= size:
            return iter(())
        self._note_text(counts)
        self._notes.guards = guards
        rule = merge_rule(guards, merge_weight, min_count, convention)
        if self._settings.pretokenizer.digits:  # Supermerges must not join the groups again.
            pattern = rf"\A(?![\s\S]*\p{{N}})(?=[\s\S]*?(?:{pattern}))"

        def learn(goal: int) -> Iterator[Step]:
            return merging.learn_supermerges(counts, start.merge_list, goal, rule, self._reserved, pattern)

        steps = self._floor(counts).supermerges(learn, start.merge_list, size)
        if counts.text is not self._text:
            learned = list(steps)
            self._context.floor().trust(step.token for step in learned)
            steps = iter(learned)
        return self._base.admitted(steps, start.merge_list) if self._base else steps

    def _floor(self, counts: Counts) -> DocumentFloor:
        return self._context.floor(counts.text if isinstance(counts, Pretokens) else None)

    def inherit(
        self,
        base: Tokenizer,
        *,
        name: str = "the base",
        first_merges: int | None = None,
        keep_encoding: bool = False,
        add_bytes: bool = True,
    ) -> Merges:
        """Start from an existing BPE tokenizer, and return its merges.

        The result of `finish` keeps its ids, added tokens, roles and normaliser, and `size` makes room for them.
        A base holds for the whole training, so `Algorithm.train` is begun again with it in place: call this early.

        Args:
            base: The tokenizer.
            name: What messages call it.
            first_merges: Take only so many of its merges, under new ids.
            keep_encoding: Keep its pre-tokenizer too, and let new tokens only join its tokens; see `pretokenizer`.
            add_bytes: False, with `keep_encoding`, goes on dropping from a text the bytes that the base lacks.
        """
        if keep_encoding and first_merges is not None:
            raise SuperexpError("inherit takes first_merges or keep_encoding, not both")
        if self._base is None:
            options = {"keep_encoding": keep_encoding, "add_bytes": add_bytes}
            raise _BaseChosen(inherited(base, name, self._settings, self.documents(), first_merges, **options))
        if self._notes.base is not None:
            raise SuperexpError("a training has only one base, so call inherit once")
        self._notes.base = base
        return Merges(self._base.merges)

    def trim(self, base: Tokenizer, *, name: str = "the base") -> Tokenizer:
        """The BPE tokenizer `base` with `vocab` tokens: those that the text uses least go, if no other needs them."""
        trimmer = Trimmer(Tokenizer(base.model, roles_of_trimmed(base, self._settings)), f"algo.base={name!r}")
        trimmer.check_size(self.vocab)
        if self._settings.min_documents not in ("auto", 1):
            warn("trimming learns no token, so min_documents changes nothing")
        weights, self._notes.base = self._text.weights, base

        def count(first: int, batch: Strings) -> Array:
            return weights.at(first) * token_counts(base.model, [batch])

        counts = self._resources.read(self._text, "Counting tokens", count)
        return trimmer.trimmed(sum(counts, token_counts(base.model, [])), self.vocab)

    # Shortest paths

    def train_candidates(self, algorithm: Algorithm, vocab: int) -> Candidates:
        """Train another `algorithm` on the run's text, to a size of `vocab` if the text allows, for its tokens alone.

        The result holds those of its tokens that `find_paths` can take, with its pre-tokenizer and guards.
        """
        refuse_byte_names(self.special_tokens)
        vocab = min(vocab, MAX_VOCAB)
        algorithm.check_vocab(vocab)
        tokenizer, inner = tokenizer_of(algorithm, self._context.inner(vocab))
        self._notes.other_texts |= inner.notes.other_texts
        self._notes.chunk_lengths = inner.notes.chunk_lengths
        model, cuts = tokenizer.model, Training(inner).pretokenizer
        added = {token.id for token in model.added}
        tokens = usable_tokens(
            [token for number, token in enumerate(model.vocab) if number not in added], self._reserved
        )
        self._context.floor().trust(tokens)
        if isinstance(model, NativeModel) and algorithm.learns_from_text:
            cuts = model.pretokenizer
        if not model.is_plain:  # Supermerges join the pretokens of their own tokenizer.
            cuts = cuts.keeping_word_runs()
        return Candidates(tokens, cuts, inner.notes.guards)

    def find_paths(
        self,
        counts: Counts,
        tokens: Sequence[bytes],
        *,
        uses: Mapping[bytes, int] | None = None,
        pairs: int = 0,
        guards: Guards = _NO_GUARDS,
        merge_weight: MergeWeight | None = None,
        sample_bytes: int | None = None,
        token_bits: float | None = None,
        losses: bool = True,
    ) -> Paths:
        """Encode the counted pretokens by the fewest tokens, and tell what each token is worth.

        Args:
            counts: The result of `count`.
            tokens: The vocabulary besides the bytes. Each must be whole characters.
            uses: How often each token was used before. Of equally short paths, the likelier is taken.
            pairs: Propose at most so many new tokens.
            guards: What those may hold.
            merge_weight: Ranks those, as in `learn_merges`.
            sample_bytes: Search only an even sample of the pretokens, of at least this size, and another each time.
            token_bits: Take the likeliest paths instead, where each token costs its surprisal under `uses` and so many
                bits more. A loss is then the bits that the text would gain, over those of a common token.
            losses: False leaves those of the result empty, and takes half the time.
        """
        if not isinstance(counts, Pretokens):
            raise SuperexpError("find_paths needs the result of Training.count")
        self._check_usable(tokens)
        if counts not in self._path_finders:
            self._note_text(counts)
            self._path_finders[counts] = PathFinder(counts)
        finder = self._path_finders[counts]
        growth = Growth(pairs, guards, merge_weight, self._reserved)
        paths = finder.find(list(tokens), uses or {}, growth, sample_bytes, token_bits, losses=losses)
        admitted = list(compress(paths.common_pairs, self._floor(counts).admits(paths.common_pairs)))
        self._context.floor().trust(admitted)
        return replace(paths, common_pairs=admitted)

    def _check_usable(self, tokens: Sequence[bytes]) -> None:
        refuse_byte_names(self.special_tokens)
        if not are_usable(tokens, self._reserved):
            raise SuperexpError(
                "the tokens of shortest paths must be distinct, be whole characters of 2 to 1,024 bytes, include each "
                "character that lies inside another, and not be special tokens"
            )

    # Finishing

    def finish_shortest_path(
        self, tokens: Sequence[bytes], uses: Mapping[bytes, int], cuts: PreTokenizer = UNCUT
    ) -> Tokenizer:
        """The tokenizer that cuts text by `cuts` and encodes it by the fewest `tokens`, with ties going by `uses`."""
        if self._base:
            raise SuperexpError("a shortest-path tokenizer cannot keep the ids of a base")
        self._check_usable(tokens)
        admitted = list(compress(tokens, self._context.floor().admits(tokens)))
        tokens = usable_tokens(admitted, self._reserved) if len(admitted) < len(tokens) else tokens
        costs = costs_of(np.array([uses.get(token, 0) for token in (*BYTES, *tokens)]))
        parts = self._native_parts(len(costs), range(len(costs)), cuts)
        return Tokenizer(ShortestPathModel(learned=list(tokens), costs=costs, **parts), self._context.roles)

    def finish(self, merges: Merges, cuts: PreTokenizer = UNCUT) -> Tokenizer:
        """The tokenizer that cuts text by `cuts`, or not at all, and applies `merges` in order.

        Pass the pre-tokenizer that the last stage was counted under. A tighter one would break its tokens.
        """
        self._check_pretokenizer(merges, self.adjusted(cuts))
        inherited_steps = len(self._base.merges.steps) if self._base else 0
        merge_list = self._context.floor().admitted(merges.merge_list, inherited_steps).pruned()
        if dropped := len(merges.merge_list.steps) - len(merge_list.steps):
            warn(f"min_documents leaves out {dropped:,} steps that no stage learned, for too few documents hold them")
        if self._base:
            return self._base.finish(merge_list, self.adjusted(cuts))
        parts = self._native_parts(len(merge_list.tokens), merge_list.live.tolist(), cuts)
        return Tokenizer(MergeModel(merges=merge_list, **parts), self._context.roles)

    def merge(self, pieces: Iterable[str], *, pattern: str | None = None, min_count: int = 2) -> Tokenizer:
        """Count, learn and finish in one call.

        Args:
            pieces: The pieces to learn BPE inside.
            pattern: How the result cuts text when it encodes; by default not at all.
            min_count: Stop when the best pair is rarer.
        """
        cuts = PreTokenizer(pattern)
        cuts.stages()  # Refuses a bad pattern before the text is read.
        return self.finish(self.learn_merges(self.count_pieces(pieces), min_count=min_count), cuts)

    def _check_pretokenizer(self, merges: Merges, pretokenizer: PreTokenizer) -> None:
        if pretokenizer == UNCUT and merges.count("supermerge"):
            raise SuperexpError("supermerges join pretokens, so finish needs the pre-tokenizer they were counted under")
        if merges.origin and pretokenizer not in (UNCUT, merges.origin.pretokenizer):
            learned = merges.tokens[merges.origin.first :]
            if broken := unreachable_tokens(learned, pretokenizer):
                warn(
                    f"{broken:,} of the last {len(learned):,} tokens can never occur, for finish was given another "
                    "pre-tokenizer than they were learned under"
                )

    def _native_parts(self, tokens: int, live: Sequence[int], pretokenizer: PreTokenizer) -> dict[str, Any]:
        """Ids go to the `live` ones of so many `tokens`, in order, and then to the special tokens."""
        ids = np.full(tokens, -1, np.int32)
        ids[list(live)] = np.arange(len(live))
        added = tuple(AddedToken(text, len(live) + k) for k, text in enumerate(self.special_tokens))
        return {
            "ids": ids,
            "added": added,
            "normalizer": self._segmenter.normalizer,
            "pretokenizer": self.adjusted(pretokenizer),
        }

    # Metrics and memory

    def log(self, name: str, value: float) -> None:
        """Add the metric `name` to the run. `value` is any number, NumPy's included."""
        number = value.item() if hasattr(value, "item") and np.size(value) == 1 else value
        if not isinstance(number, numbers.Real):
            raise SuperexpError(f"the metric {name!r} must be one number, not {type(value).__name__}")
        self._notes.metrics[str(name)] = int(number) if isinstance(number, int) else float(number)

    def require_memory(self, more_bytes: int, work: str) -> None:
        """Refuse the `work` of this name if `more_bytes` than are in use now would pass `memory_limit`."""
        self._resources.require(more_bytes, Stage(work))
