"""The probe's transformer: Llama's layers, between tied embeddings."""

import math

import numpy as np
import torch
from torch import Tensor
from transformers import LlamaConfig, LlamaModel

from superexp._evaluation.bigram import Tokens, previous_ids, sums_by_document
from superexp._kernels.jit import Array
from superexp._probe.plan import FEED_FORWARD, Shape
from superexp._probe.settings import ProbeSettings
from superexp._runtime.errors import SuperexpError

PADDING = -1
_LOGITS_AT_ONCE = {"cpu": 1 << 21, "cuda": 1 << 28}  # On a CPU, few enough to stay in the cache.
_SCORED_AT_ONCE = {"cpu": 1 << 10, "cuda": 1 << 15}


def hardware(settings: ProbeSettings) -> tuple[torch.device, torch.dtype]:
    """Where to train, and in what precision. bfloat16 is faster only where the hardware has it."""
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise SuperexpError("probe.device=cuda, but PyTorch finds no GPU; set probe.device=cpu")
    on_gpu = settings.device != "cpu" and torch.cuda.is_available()
    if settings.precision != "auto":
        half = settings.precision == "bfloat16"
    elif on_gpu:
        half = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        half = any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))
    return torch.device("cuda" if on_gpu else "cpu"), torch.bfloat16 if half else torch.float32


def windows(tokens: Tokens, shape: Shape, limit: int | None = None) -> tuple[Array, Array]:
    """Inputs and targets, in rows of one context each. Every token is a target once, and PADDING fills the last row.

    A target's input is the token before it or, at the start of a text, an id beyond the vocabulary. With a `limit`, the
    tokens are cut off or repeated to make so many.
    """
    inputs, targets = previous_ids(tokens, shape.vocab_size), tokens.ids.astype(np.int32, copy=False)
    if limit is not None:
        inputs, targets = np.resize(inputs, limit), np.resize(targets, limit)
    missing = (0, -len(targets) % shape.context)
    return (
        np.pad(inputs, missing).reshape(-1, shape.context),
        np.pad(targets, missing, constant_values=PADDING).reshape(-1, shape.context),
    )


class LanguageModel:
    """Its logits are added to the logarithms of `frequencies`, so that it starts out near a unigram model.

    The output layer is most of a small model's work. Taking it a few rows at a time, with its gradient written out,
    is faster than LlamaForCausalLM, and needs no memory for all the logits of a batch.
    """

    def __init__(self, shape: Shape, frequencies: Array, device: torch.device, precision: torch.dtype) -> None:
        config = LlamaConfig(
            vocab_size=shape.vocab_size + 1,
            hidden_size=shape.width,
            intermediate_size=FEED_FORWARD * shape.width,
            num_hidden_layers=shape.layers,
            num_attention_heads=shape.heads,
            max_position_embeddings=shape.context,
            initializer_range=0.4 / math.sqrt(shape.width),
            use_cache=False,
        )
        self.network: torch.nn.Module = LlamaModel(config).to(device)
        self.embeddings: Tensor = self.network.get_parameter("embed_tokens.weight")
        self._prior = torch.tensor(np.log(frequencies), dtype=torch.float32, device=device)
        self._shape, self._device, self._precision = shape, device, precision
        self._rows = max(128, _LOGITS_AT_ONCE[device.type] // shape.vocab_size)

    def _states(self, inputs: Array, targets: Array) -> tuple[Tensor, Tensor]:
        """The last layer's state before each target that is not padding, and those targets."""
        given, wanted = (torch.tensor(ids, dtype=torch.int64, device=self._device) for ids in (inputs, targets))
        return self.network(input_ids=given).last_hidden_state[wanted != PADDING], wanted[wanted != PADDING]

    def backward(self, inputs: Array, targets: Array) -> None:
        """Add the gradient of the mean cross-entropy to each parameter's `grad`."""
        # On a CPU, casting costs the narrow layers more than bfloat16 saves them.
        halved = self._precision == torch.bfloat16 and self._device.type == "cuda"
        with torch.autocast(self._device.type, torch.bfloat16, enabled=halved):
            states, wanted = self._states(inputs, targets)
        with torch.no_grad():
            output, prior = self.embeddings[:-1].to(self._precision), self._prior.to(self._precision)
            by_state, by_embedding = [], torch.zeros_like(self.embeddings)
            for rows, ids in zip(states.to(self._precision).split(self._rows), wanted.split(self._rows), strict=True):
                by_logit = torch.addmm(prior, rows, output.T).softmax(dim=1)
                by_logit[torch.arange(len(ids), device=self._device), ids] -= 1
                by_state.append(by_logit @ output)
                by_embedding[:-1] += (rows.T @ by_logit).T
        gradients = [torch.cat(by_state).to(states.dtype) / len(wanted), by_embedding / len(wanted)]
        torch.autograd.backward([states, self.embeddings], gradients)

    def token_bits(self, tokens: Tokens) -> Array:
        """The bits that each token costs, in float32 whatever the precision of training."""
        inputs, targets = windows(tokens, self._shape)
        step, nats = max(1, _SCORED_AT_ONCE[self._device.type] // self._shape.context), [np.zeros(0)]
        with torch.no_grad():
            for first in range(0, len(inputs), step):
                states, wanted = self._states(inputs[first : first + step], targets[first : first + step])
                for rows, ids in zip(states.split(self._rows // 8), wanted.split(self._rows // 8), strict=True):
                    logits = torch.addmm(self._prior, rows, self.embeddings[:-1].T)
                    nats.append(torch.nn.functional.cross_entropy(logits, ids, reduction="none").cpu().numpy())
        return np.concatenate(nats) / math.log(2)

    def document_bits(self, tokens: Tokens) -> Array:
        """The bits that each text costs."""
        return sums_by_document(self.token_bits(tokens), tokens)
