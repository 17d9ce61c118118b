"""Where each pair of adjacent symbols occurs.

All occurrences of a pair appear when its newer token is made, so its *sites* are one ascending slice of a big
array, written once. Nothing is updated when a neighbouring merge spoils a site: `recount` finds that out if the
pair ever tops the queue. Counts only fall, so a pair under the floor is never stored.

Deletions break that rule, for old pairs gain sites. An index for them is *revisable*: it stores every pair, and
the sites of every token, and can find a pair's earlier record.

Whatever does not fit marks the index stale, and it is built anew from the cells.
"""

from typing import NamedTuple

from superexp._kernels.jit import Array, i64, inline, kernel, prefetch, subkernel
from superexp._kernels.pair_queue import LEFT, RIGHT, SIZE, START, PairQueue, push
from superexp._kernels.pair_table import ALONE, exchange
from superexp._kernels.symbols import SEPARATOR, Sequences, after, before, prefetch_around, weight_at

SITES_USED, PAIRS_USED, STALE = range(3)
LEFTWARD, RIGHTWARD, ITSELF = range(3)
_LOOKAHEAD = 24  # Sites; about as many cache misses as a core keeps in flight.
_WEIGHT, _CURSOR = range(2)


class PairIndex(NamedTuple):
    sites: Array
    queue: PairQueue
    state: Array  # SITES_USED, PAIRS_USED, STALE
    floor: int
    overlaps_count: bool  # Whether `aaa` holds (a, a) twice.
    revisable: bool
    records: Array  # A pair table of rows in `queue.pairs`, if revisable.
    # Scratch for `_file_pairs`:
    tally: Array  # By token: (_WEIGHT, _CURSOR), zero between calls.
    met: Array  # The distinct neighbours.
    # By side, for each site of the token that is being filed:
    neighbours: Array
    pair_sites: Array  # Where the pair with that neighbour starts.


@subkernel
def recount(text: Sequences, index: PairIndex, pair: int) -> int:
    """Drop the pair's spoiled sites, and return its true count."""
    cells, sites, pairs = text.cells, index.sites, index.queue.pairs
    left, right, start = pairs[pair, LEFT], pairs[pair, RIGHT], pairs[pair, START]
    end, kept = start + pairs[pair, SIZE], start
    count = overlapped = 0
    for k in range(start, min(start + _LOOKAHEAD, end)):
        prefetch_around(cells, i64(sites[k]))
    for k in range(start, end):
        prefetch_around(cells, i64(sites[min(k + _LOOKAHEAD, end - 1)]))
        site = i64(sites[k])
        # A spoiled site may lie inside a token, where `after` can point anywhere ahead.
        second = min(after(cells, site), len(cells) - 1)
        holds = (cells[site] == left) & ((cells[second] == right) | (right == ALONE))
        sites[kept] = site
        kept += holds
        if left == right and not index.overlaps_count and holds:
            holds = site != overlapped
            overlapped = second * holds
        count += weight_at(text.weights, site) * holds
    pairs[pair, SIZE] = kept - start
    return count


@subkernel
def _absorb_earlier(text: Sequences, index: PairIndex, pair: int) -> int:
    """Unite the pair's new sites with those of its earlier record, and return its count."""
    sites, pairs = index.sites, index.queue.pairs
    earlier = exchange(index.records, pairs[pair, LEFT], pairs[pair, RIGHT], pair)
    if earlier >= 0 and pairs[earlier, SIZE]:
        old, new, start = pairs[earlier, START], pairs[pair, START], index.state[SITES_USED]
        old_end, new_end, end = old + pairs[earlier, SIZE], new + pairs[pair, SIZE], start
        if start + pairs[earlier, SIZE] + pairs[pair, SIZE] > len(sites):
            index.state[STALE] = True
            return 0
        while old < old_end or new < new_end:
            old_site = i64(sites[old]) if old < old_end else len(text.cells)
            new_site = i64(sites[new]) if new < new_end else len(text.cells)
            sites[end] = min(old_site, new_site)
            old, new, end = old + (old_site <= new_site), new + (new_site <= old_site), end + 1
        pairs[pair, START], pairs[pair, SIZE], pairs[earlier, SIZE] = start, end - start, 0
        index.state[SITES_USED] = end
    return recount(text, index, pair)


@kernel
def find_rightward(cells: Array, sites: Array, neighbours: Array) -> None:
    for k in range(len(sites)):
        prefetch(cells, i64(sites[min(k + _LOOKAHEAD, len(sites) - 1)]))
        neighbours[k] = cells[after(cells, i64(sites[k]))]


@inline
def look_around(cells: Array, index: PairIndex, start: int, first: int, last: int) -> None:
    """Note the neighbours at `sites[first:last]`, for the filing of sites from `start` on."""
    for k in range(first, last):
        site = i64(index.sites[k])
        left_site = before(cells, site)
        index.pair_sites[LEFTWARD, k - start], index.pair_sites[RIGHTWARD, k - start] = left_site, site
        # Two equal tokens are filed once, as the first one's rightward pair.
        twin = cells[left_site] == cells[site] and not index.revisable
        index.neighbours[LEFTWARD, k - start] = SEPARATOR if twin else cells[left_site]
        index.neighbours[RIGHTWARD, k - start] = cells[after(cells, site)]


@inline
def _row(neighbours: Array, k: int, side: int) -> int:
    """In the tally. Rows are shifted by one, so that walls are tallied without a branch."""
    return 1 if side == ITSELF else i64(neighbours[k]) + 1


@subkernel
def _file_pairs(
    text: Sequences, index: PairIndex, token: int, side: int, places: Array, neighbours: Array, spare: int
) -> None:
    """Record and rank the pairs at `places` that `token` makes with its `neighbours` on one side.

    Their sites go into the slice that starts at `spare`, or after all others if that is -1.
    """
    sites, tally, state, pairs = index.sites, index.tally, index.state, index.queue.pairs
    first_pair, free, met = state[PAIRS_USED], spare if spare >= 0 else state[SITES_USED], 0
    if free + len(places) > len(sites) or first_pair + min(len(places), len(tally)) > len(pairs):
        state[STALE] = True
    if state[STALE]:
        return
    for k in range(len(places)):
        index.met[met] = row = _row(neighbours, k, side)
        met += tally[row, _CURSOR] == 0
        tally[row, _CURSOR] += 1
        tally[row, _WEIGHT] += weight_at(text.weights, i64(places[k]))
    for row in index.met[:met]:
        size, tally[row, _CURSOR] = tally[row, _CURSOR], -1
        if row and (index.revisable or tally[row, _WEIGHT] >= index.floor):
            pair = state[PAIRS_USED]
            pairs[pair, LEFT] = row - 1 if side == LEFTWARD else token
            pairs[pair, RIGHT] = token if side == LEFTWARD else row - 1 if side == RIGHTWARD else ALONE
            pairs[pair, START] = tally[row, _CURSOR] = free
            pairs[pair, SIZE] = size
            free += size
            state[PAIRS_USED] += 1
            if not index.revisable:
                push(index.queue, pair, tally[row, _WEIGHT])
    state[SITES_USED] = max(state[SITES_USED], free)
    for k in range(len(places)):
        row = _row(neighbours, k, side)
        if tally[row, _CURSOR] >= 0:
            sites[tally[row, _CURSOR]] = places[k]
            tally[row, _CURSOR] += 1
    for row in index.met[:met]:
        tally[row, _WEIGHT] = tally[row, _CURSOR] = 0
    if index.revisable:
        for pair in range(first_pair, state[PAIRS_USED]):
            count = _absorb_earlier(text, index, pair)
            if side != ITSELF and count >= index.floor:
                push(index.queue, pair, count)


@subkernel
def file_side(text: Sequences, index: PairIndex, token: int, side: int, size: int, spare: int) -> None:
    """File one side of the `size` sites that `look_around` has seen."""
    row = min(side, RIGHTWARD)
    _file_pairs(text, index, token, side, index.pair_sites[row, :size], index.neighbours[row], spare)


@inline
def _is_filed(cells: Array, site: int, revisable: bool) -> bool:
    """An index is built on one cell a symbol, unless it is revisable. A stretch's last symbol starts no pair."""
    return bool((cells[site] >= 0) & (revisable | (cells[site + 1] >= 0)))


@kernel
def take_census(text: Sequences, start: int, end: int, revisable: bool, census: Array) -> None:
    """Add up, by token, the sites to file in `cells[start:end]` and the weight of all. The last row takes the rest."""
    for site in range(start, end):
        token = max(i64(text.cells[site]), -1)
        census[token, 0] += _is_filed(text.cells, site, revisable)
        census[token, 1] += weight_at(text.weights, site)


@kernel
def sort_sites(cells: Array, start: int, end: int, revisable: bool, cursors: Array, sites: Array) -> None:
    """One part of a counting sort of the sites by their token."""
    for site in range(start, end):
        if _is_filed(cells, site, revisable):
            sites[cursors[cells[site]]] = site
            cursors[cells[site]] += 1


@kernel
def file_tokens(text: Sequences, index: PairIndex, bounds: Array, first: int, last: int, rightward: Array) -> None:
    """File the pairs of tokens `first` to `last`, whose sites lie between their `bounds`."""
    for token in range(first, last):
        places, neighbours = index.sites[bounds[token] : bounds[token + 1]], rightward[bounds[token] - bounds[first] :]
        for side in range(RIGHTWARD, ITSELF + index.revisable):
            _file_pairs(text, index, token, side, places, neighbours, i64(-1))
