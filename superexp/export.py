"""Write a tokenizer in another library's format. It is checked on text first, and refused if the ids differ."""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from superexp._corpus.batches import batches_of
from superexp._corpus.documents import documents
from superexp._experiment.overrides import corpus_settings
from superexp._experiment.stored_corpus import corpus_of, run_folder
from superexp._export import gguf, hugging_face, tiktoken
from superexp._export.agreement import awkward_sample, compare, token_texts
from superexp._kernels.strings import Strings
from superexp._models.loading import open_tokenizer
from superexp._runtime.atomic import write_folder
from superexp._runtime.console import Bars, Lines, command, err, out
from superexp._runtime.errors import SuperexpError, warn
from superexp._runtime.memory import format_bytes
from superexp._text.token_text import printable

__all__: list[str] = []

_FORMATS = {"tiktoken": tiktoken.convert, "gguf": gguf.convert, "huggingface": hugging_face.convert}
_CHECKED_BYTES = 10_000_000  # Of a run's own text.


def _head(text: Iterable[Strings]) -> Iterator[Strings]:
    room = _CHECKED_BYTES
    for batch in text:
        yield batch
        if (room := room - len(batch.data)) <= 0:
            return


def _own_text(run: str) -> dict[str, Iterable[Strings]]:
    """What the run was measured on, or else the start of what it was trained on."""
    try:
        if run_folder(run) is None:
            raise SuperexpError("it is not a run's folder")
        if (corpus := corpus_of(run, [])).is_on_the_hub:
            raise SuperexpError("its corpus is on the Hub")
        if instead := corpus.evaluation_text():
            return {"the run's evaluation text": list(_head(instead))}
        if len(held_out := (text := corpus.text()).heldout()):
            return {"the run's held-out text": [held_out]}
        return {"the run's training text": list(_head(text))}
    except SuperexpError as error:
        warn(f"the export is not checked on the text of {run} ({error}); name some text with --on")
        return {}


def _refuse_overwriting(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        new = content.encode() if isinstance(content, str) else content
        if (path := folder / name).exists() and path.read_bytes() != new:
            raise SuperexpError(f"{path} exists and holds something else; choose another --out, or add --overwrite")


def _export(asked: argparse.Namespace) -> None:
    def inexact(reason: str) -> None:
        if not asked.allow_inexact:
            raise SuperexpError(f"the export would be inexact, so nothing is written: {reason}")
        warn(f"the export is inexact: {reason}")

    tokenizer = open_tokenizer(asked.run, "RUN")
    model, conversion = tokenizer.model, _FORMATS[asked.to](tokenizer)
    for fault in conversion.known_faults:
        inexact(fault)
    if not asked.overwrite:
        _refuse_overwriting(asked.out, conversion.files)
    texts: dict[str, Iterable[Strings]]
    if asked.on:
        texts = {asked.on: batches_of(documents(asked.on, **corpus_settings(asked.settings)))}
    else:
        texts = _own_text(asked.run)
    texts |= {"the built-in sample": awkward_sample(model), "the tokens' own texts": token_texts(model)}
    with (Bars() if err.is_terminal else Lines()).step("Checking", None, "bytes") as advance:
        results = {name: compare(model, conversion, text, advance) for name, text in texts.items()}
    for name, result in results.items():
        if result.differing and not conversion.known_faults:
            inexact(
                f"in {name}, {result.differing:,} of {result.documents:,} documents get other ids ({result.example}); "
                f"{conversion.cause}"
            )
    write_folder(asked.out, conversion.files)
    out.print(printable(f"Wrote {', '.join(conversion.files)} to {asked.out}. Checked with {conversion.reader}:"))
    for name, result in results.items():
        same = f"{result.documents - result.differing:,} of {result.documents:,} documents"
        out.print(printable(f"  the same ids for {same} ({format_bytes(result.bytes)}) in {name}"))
    if conversion.caveat:
        out.print(printable(f"Other text may still differ: {conversion.caveat}."))


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m superexp.export", description=__doc__)
    parser.add_argument("run", metavar="RUN", help="a run's folder, a tokenizer's folder or file, or a Hub name")
    parser.add_argument("settings", nargs="*", metavar="corpus.KEY=VALUE", help="how to read the text of --on")
    parser.add_argument("--to", required=True, choices=_FORMATS, help="the format")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="where to write")
    parser.add_argument("--on", metavar="PATH", help="check on all of this text (default: the run's evaluation text)")
    parser.add_argument("--allow-inexact", action="store_true", help="write even if some ids differ, with a warning")
    parser.add_argument("--overwrite", action="store_true", help="replace files of the same names in DIR")
    asked = parser.parse_intermixed_args()
    if asked.settings and not asked.on:
        parser.error("corpus settings go with --on")
    with command():
        _export(asked)


if __name__ == "__main__":
    _main()
