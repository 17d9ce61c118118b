"""Streams a dataset from the Hugging Face Hub, or from a folder laid out like one."""

from collections.abc import Iterator
from typing import Any

from superexp._corpus.batches import column_texts
from superexp._kernels.strings import Strings
from superexp._runtime.errors import SuperexpError, one_line

_TIMEOUT_SECONDS = 10


def resolve_revision(name: str, revision: str | None, setting: str) -> str:
    """The dataset's commit. One quick request, where `datasets` would retry for minutes."""
    from huggingface_hub import HfApi, errors

    try:
        return str(HfApi().dataset_info(name, revision=revision, timeout=_TIMEOUT_SECONDS).sha)
    except errors.RevisionNotFoundError:
        cause = f"has no revision {revision!r}; check corpus.revision"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = "is neither a folder nor a dataset that you can see on the Hub; for a private one, set HF_TOKEN"
    except Exception as error:  # The HTTP client's errors share no narrower base.
        cause = f"cannot be fetched: the Hub is out of reach ({one_line(error)}); corpus=files reads a local copy"
    raise SuperexpError(f"{setting}={name!r} {cause}")


def stream(path: str, column: str, options: dict[str, Any]) -> Iterator[Strings]:
    """`options` are those of `load_dataset`."""
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False  # Or it calls home for local files too.
    datasets.disable_progress_bars()
    row = 0
    try:
        for table in datasets.load_dataset(path, streaming=True, **options).with_format("arrow").iter(1024):
            yield column_texts(table, column, path)
            row += len(table)
    except SuperexpError:
        raise
    except Exception as error:  # Each of its builders raises its own.
        remedy = "check corpus.config, corpus.split, corpus.data_files and corpus.options"
        raise SuperexpError(f"{path}, row {row}: {one_line(error)}; {remedy}") from None
