"""A corpus as Python strings, for programs that use superexp without the command line."""

import os
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from superexp._corpus.heldout import Split
from superexp._corpus.sources import source_of
from superexp._corpus.text import Text
from superexp._runtime.settings import Number, Settings, Whole

# A run's other `corpus.*` settings. They choose what is evaluated on, and leave the training text as it is.
_EVALUATION_ONLY = ("heldout_bytes", "heldout_window", "eval_sets")


class _Selection(Settings):
    heldout: Annotated[Number, Field(ge=0, lt=1)]
    seed: Whole


def documents(path: str | os.PathLike[str] | None = None, *, seed: int = 0, **corpus_settings: Any) -> Iterator[str]:
    """Yield the texts of a corpus as a run reads them: in order, streamed, and without null or empty ones.

        tokenizer = superexp.train(superexp.documents("news/*.jsonl.gz", column="body", max_bytes="1GB"))

    Nothing is held out unless you ask. With `heldout=0.05`, a run's default, you get the documents that the run trains
    on. A wrong setting or a missing file is refused at once, and a fault inside a file when it is reached.

    Args:
        path: A file, an archive, a folder or a glob; with `kind="hub"`, a dataset. The other kinds take none.
        seed: Decides which documents a uniform sample takes, as a run's `seed` does.
        **corpus_settings: The `corpus.*` settings of docs/reference.md, such as `column`, `unit` and `max_bytes`.
            `kind` is `"files"` (the default), `"hub"`, `"mix"`, `"sotu"` or `"stdlib"`.
    """
    settings = {name: value for name, value in corpus_settings.items() if name not in _EVALUATION_ONLY}
    selection = _Selection(heldout=settings.pop("heldout", 0), seed=seed)
    split = Split() if settings.pop("eval_path", None) else Split(selection.heldout)
    source = source_of(settings if path is None else settings | {"path": path})
    return (document for batch in Text.of_source(source, split, selection.seed) for document in batch.to_texts())
