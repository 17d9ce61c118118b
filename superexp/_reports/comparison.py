"""The comparison table. Only entries of one size on one evaluation text are ranked against each other."""

from collections.abc import Iterator

from superexp._reports.entries import Entry, Gain
from superexp._reports.table import Cell, Column, Table
from superexp._runtime.errors import SuperexpError

GAIN_COLUMNS = [Column("95% from", "+.1%"), Column("95% to", "+.1%")]
_MEASURES = {
    "tokens_per_word": Column("tokens per word", ".3f"),
    "emitted_superword_share": Column("superwords emitted", ".1%"),
    "renyi_efficiency": Column("Rényi efficiency", ".3f"),
}
_NORMALISER = {
    "redundant_slots_both": Column("redundant slots", ",.0f"),
    "normalizer_changed_share": Column("text changed", ".2%"),
    "normalizer_lost_characters": Column("characters lost", ",.0f"),
    "normalizer_joined_words": Column("words joined", ",.0f"),
}


def gain_cells(gain: Gain | None) -> list[Cell]:
    return list(gain or (None, None, None))


def _candidates(entries: list[Entry], baseline: str | None) -> list[Entry]:
    """The entries that others may be compared with. By default those of plain BPE, or else all."""

    def names(entry: Entry) -> set[str]:
        return {
            entry.params["algo"],
            entry.label(),
            *(name for run in entry.records for name in (run.name, run.run_id)),
        }

    chosen = [entry for entry in entries if (baseline or "bpe") in names(entry)]
    if baseline and not chosen:
        algos = ", ".join(dict.fromkeys(entry.params["algo"] for entry in entries))
        raise SuperexpError(f"--baseline {baseline}: must be the name or id of one of these runs, or one of {algos}")
    return chosen or entries


def _baseline(entry: Entry, candidates: list[Entry]) -> Entry | None:
    """The first candidate serves the others. Any other entry gets the one whose settings are most like its own."""
    alike = [other for other in candidates if other.alike(entry)]
    if entry in alike:
        return alike[0]
    return max(alike, key=lambda other: len(other.variant.items() & entry.variant.items()), default=None)


def _flags(entry: Entry, baseline: Entry | None, entries: list[Entry], sets: list[str]) -> Iterator[str]:
    if baseline is entry:
        yield "baseline"
    elif baseline and len({other.label() for other in entries if other.params["algo"] == baseline.params["algo"]}) > 1:
        yield f"against {baseline.label()}"
    if entry.stopped_short:
        yield f"stopped short of {int(entry.params['vocab']):,}"
    if not entry.text:
        yield "no evaluation text"
    elif len(entries) > 1 and sum(map(entry.alike, entries)) == 1:
        yield "not ranked"
    if (
        baseline
        and (ours := entry.tag("train_fingerprint"))
        and ours.isdisjoint(baseline.tag("train_fingerprint") or ours)
    ):
        yield "other training text"
    for name in sets:
        first = next(found for other in entries if (found := other.tag(f"{name}/eval_fingerprint")))
        if entry.tag(f"{name}/eval_fingerprint") - first:
            yield f"another text as {name}"
    if "true" in entry.tag("cached"):
        yield "cached"
    elif (entry.mean("compile_seconds") or 0) > 2:
        yield "compiled first"


def _score(entry: Entry) -> float:
    return entry.mean("bytes_per_token") or 0


def comparison_table(entries: list[Entry], baseline: str | None) -> Table:
    candidates = _candidates(entries, baseline)
    keys = dict.fromkeys(key for entry in entries for key in entry.records[0].metrics)
    sets = [key.partition("/")[0] for key in keys if key.endswith("/eval_bytes")]
    measures = {f"{name}/bytes_per_token": Column(f"on {name}", ".3f") for name in sets} | _MEASURES
    measures |= _NORMALISER if "normalizer_changed_share" in keys else {}
    measures["train_seconds"] = Column("training seconds", ".1f")
    several_texts, seeded = len({entry.text for entry in entries}) > 1, any(len(entry.records) > 1 for entry in entries)
    rows = []
    for entry in sorted(entries, key=lambda entry: (entry.text, entry.size, -_score(entry))):
        rivals, against = [other for other in entries if other.alike(entry)], _baseline(entry, candidates)
        rank = 1 + sum(_score(other) > _score(entry) for other in rivals) if len(rivals) > 1 else None
        row: list[Cell] = [
            entry.text * several_texts,
            entry.size,
            rank,
            entry.label(),
            len(entry.records) if seeded else None,
        ]
        row += [entry.mean("bytes_per_token"), entry.deviation("bytes_per_token")]
        row += [*gain_cells(entry.gain_over(against)), *map(entry.mean, measures)]
        rows.append([*row, "; ".join(_flags(entry, against if rank else None, entries, sets))])
    columns = [Column("text"), Column("size", ","), Column("rank", "d"), Column("tokenizer"), Column("seeds", "d")]
    columns += [Column("bytes per token", ".3f"), Column("sd over seeds", ".3f"), Column("against baseline", "+.1%")]
    notes = ["Intervals are from a paired bootstrap over documents."]
    if any("true" in entry.tag("cached") for entry in entries):
        notes.append("A cached run took work over from another, so its time does not compare.")
    if several_texts or len({entry.size for entry in entries}) > 1:
        notes.append(
            "Ranks and differences hold only within one size reached" + " and one evaluation text" * several_texts + "."
        )
    return Table(
        "Comparison", [*columns, *GAIN_COLUMNS, *measures.values(), Column("flags")], rows, notes, "comparison"
    )
