"""The page of the MLflow UI that we link to: the runs table, sorted, with the columns that matter."""

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow.entities import Experiment

_VIEW = "superexp"
# Parameters sort as text, so the size is the metric.
_METRICS = ("vocab_size", "bytes_per_token", "bigram_bits_per_byte", "lm_bits_per_byte")
_STATE = {
    "selectedColumns": ["params.`algo`", *(f"metrics.`{name}`" for name in _METRICS)],
    "orderByKey": "metrics.`bytes_per_token`",
    "orderByAsc": False,
}
TAGS = {f"mlflow.sharedViewState.{_VIEW}": json.dumps(_STATE)}  # The UI keeps a view in a tag of the experiment.


def link(address: str, experiment: "Experiment | None") -> str:
    """Without `workflowType`, an experiment opens on a page about tracing."""
    if experiment is None:
        return f"{address.rstrip('/')}/#/experiments"
    view = f"&viewStateShareKey={_VIEW}" if TAGS.keys() <= experiment.tags.keys() else ""
    return f"{address.rstrip('/')}/#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning{view}"
