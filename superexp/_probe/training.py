"""Training one model with AdamW."""

import math
from collections.abc import Iterator

import numpy as np
import torch

from superexp._probe.model import PADDING, LanguageModel, hardware, windows
from superexp._probe.plan import Plan
from superexp._probe.settings import ProbeSettings
from superexp._runtime.errors import SuperexpError

_WARM_UP = 0.1  # The share of the steps in which the rate rises. It then falls in a straight line to zero.
_EMBEDDING_RATE = 10  # In learning rates. Most rows get a gradient only now and then.


def new_model(settings: ProbeSettings, plan: Plan, random: np.random.Generator) -> LanguageModel:
    """An untrained model. PyTorch's own random state is left as it was."""
    counts = np.bincount(plan.sample.ids[: plan.tokens], minlength=plan.shape.vocab_size) + 1
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(random.integers(2**62)))
        return LanguageModel(plan.shape, counts / counts.mean(), *hardware(settings))


def train(model: LanguageModel, settings: ProbeSettings, plan: Plan, random: np.random.Generator) -> Iterator[int]:
    """Read the plan's tokens once, in shuffled windows. Yield the number of tokens in each step, once it is taken."""
    inputs, targets = windows(plan.sample, plan.shape, plan.tokens)
    batches = np.array_split(random.permutation(len(inputs)), steps := math.ceil(len(inputs) / settings.batch))
    parameters = list(model.network.parameters())
    groups = [
        {"params": [model.embeddings], "lr": _EMBEDDING_RATE * settings.learning_rate},
        {"params": [parameter for parameter in parameters if parameter is not model.embeddings]},
    ]
    optimizer = torch.optim.AdamW(groups, settings.learning_rate, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP))
    )
    for rows in batches:
        model.backward(inputs[rows], targets[rows])
        if not torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True).isfinite():
            raise SuperexpError(f"the probe's training diverged; lower probe.learning_rate={settings.learning_rate}")
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        yield int(np.count_nonzero(targets[rows] != PADDING))
