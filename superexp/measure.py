"""Measure trained tokenizers on all of a new text. Nothing is trained, held out or logged."""

import argparse
import json

from superexp._corpus.documents import documents
from superexp._evaluation.api import evaluate
from superexp._experiment.overrides import corpus_settings
from superexp._models.loading import open_tokenizer
from superexp._reports.table import Column, Table
from superexp._runtime.console import command, out
from superexp._runtime.memory import format_bytes

__all__: list[str] = []

_SHOWN = {
    "vocab_size": Column("size", ","),
    "eval_tokens": Column("tokens", ","),
    "bytes_per_token": Column("bytes per token", ".3f"),
    "bytes_per_token_low": Column("95% from", ".3f"),
    "bytes_per_token_high": Column("95% to", ".3f"),
    "tokens_per_word": Column("tokens per word", ".3f"),
    "emitted_superword_share": Column("superwords emitted", ".1%"),
    "round_trip": Column("round trip", ".1%"),
}


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.measure", description=__doc__)
    parser.add_argument(
        "words",
        nargs="+",
        metavar="RUN|corpus.KEY=VALUE",
        help="a run, a tokenizer's folder or file, or a Hub name; and settings such as corpus.column=body",
    )
    parser.add_argument("--on", required=True, metavar="PATH", help="the text: a file, a folder or a glob")
    parser.add_argument("--json", action="store_true", help="print every metric, as JSON")
    asked = parser.parse_intermixed_args()
    if not (names := [word for word in asked.words if not word.startswith("corpus.")]):
        parser.error("name at least one RUN")
    with command():
        settings = corpus_settings(word for word in asked.words if word not in names)
        results = {name: evaluate(open_tokenizer(name, "RUN"), documents(asked.on, **settings)) for name in names}
        if asked.json:
            print(json.dumps(results, indent=1))
            return
        first = results[names[0]]
        title = f"On {format_bytes(first['eval_bytes'])} in {first['eval_documents']:,} documents of {asked.on}"
        rows = [[name, *map(metrics.get, _SHOWN)] for name, metrics in results.items()]
        out.print(Table(title, [Column("tokenizer"), *_SHOWN.values()], rows).text())


if __name__ == "__main__":
    _main()
