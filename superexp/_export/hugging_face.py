"""The Hugging Face form of a model: tokenizer.json and tokenizer_config.json."""

import json
from typing import Any, NamedTuple

import numpy as np

from superexp._export.run_pattern import keeping_runs
from superexp._kernels.merge_list import KIND, LEFT, MERGE, RIGHT, SUPERMERGE, TOKEN
from superexp._models.model import Model, Roles
from superexp._text.pretokenizers import PreTokenizer
from superexp._text.token_text import from_byte_level, to_byte_level

_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}


class Export(NamedTuple):
    tokenizer_json: str
    inexact_reason: str | None = None  # Why it is only approximate.


def config_json(roles: Roles) -> str:
    tokens = {"eos_token": roles.eos, "bos_token": roles.bos, "pad_token": roles.pad}
    config = {
        # Any model-specific class would rebuild the pre-tokenizer, and lose every superword.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
        "model_max_length": roles.model_max_length,
        "model_input_names": ["input_ids", "attention_mask"],
    }
    return json.dumps(config | {role: text for role, text in tokens.items() if text}, ensure_ascii=False, indent=1)


def _pre_tokenizer(pretokenizer: PreTokenizer) -> dict[str, Any]:
    digits = {"type": "Digits", "individual_digits": False}
    split = {"type": "Split", "pattern": {"Regex": pretokenizer.pattern}, "behavior": "Isolated", "invert": False}
    stages = [digits] * pretokenizer.digits + [split] * bool(pretokenizer.pattern)
    return {"type": "Sequence", "pretokenizers": [*stages, _BYTE_LEVEL]}


def decoder_of(added_texts: list[str], first: list[dict[str, Any]] | None = None) -> dict[str, Any]:
    """ByteLevel would read an added token such as `<é>` as a spelling of other bytes, so it gets the true spelling."""
    misread = [text for text in added_texts if from_byte_level(text) not in (None, text.encode())]
    escaped = ["".join(f"\\x{{{ord(character):X}}}" for character in text) for text in misread]
    steps = (first or []) + [
        {"type": "Replace", "pattern": {"Regex": rf"\A{pattern}\z"}, "content": to_byte_level(text.encode())}
        for text, pattern in zip(misread, escaped, strict=True)
    ]
    return {"type": "Sequence", "decoders": [*steps, _BYTE_LEVEL]} if steps else _BYTE_LEVEL


def export(model: Model) -> Export:
    history, pretokenizer, inexact_reason = model.history, model.pretokenizer, None
    merges, supermerges = (history.steps[history.steps[:, KIND] == kind] for kind in (MERGE, SUPERMERGE))
    if len(supermerges):
        pretokenizer, exact = keeping_runs(history, pretokenizer)
        inexact_reason = None if exact else "tokenizer.json cannot tell where this pattern's pretokens end"
    steps, ids = np.concatenate([merges, supermerges]), model.ids.copy()
    if history.deletes:
        # Live tokens are built through deleted ones, which therefore need ids.
        helpers = np.unique(steps[ids[steps[:, TOKEN]] < 0, TOKEN])
        ids[helpers] = len(model.vocab) + np.arange(len(helpers))
        inexact_reason = f"tokenizer.json cannot delete tokens, so it keeps {len(helpers):,} of them under extra ids"
    spellings = list(map(to_byte_level, history.tokens))
    vocab = {spelling: number for spelling, number in zip(spellings, ids.tolist(), strict=True) if number >= 0}
    pairs = [(spellings[left], spellings[right]) for left, right in steps[:, [LEFT, RIGHT]].tolist()]
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    tokenizer = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": t.id, "content": t.text, **flags, "special": t.special} for t in model.added],
        "normalizer": model.normalizer.definition,
        "pre_tokenizer": _pre_tokenizer(pretokenizer),
        "post_processor": None,
        "decoder": decoder_of([token.text for token in model.added]),
        "model": {
            "type": "BPE",
            "dropout": None,
            "unk_token": None,
            "continuing_subword_prefix": None,
            "end_of_word_suffix": None,
            "fuse_unk": False,
            "byte_fallback": False,
            # A run that is one superword is then safe from ordinary merges across its words.
            "ignore_merges": bool(len(supermerges) or history.deletes),
            # An added token that is missing here would get a new id on loading.
            "vocab": vocab | {token.text: token.id for token in model.added},
            "merges": list(dict.fromkeys(pairs)) if len(supermerges) or history.deletes else pairs,
        },
    }
    return Export(json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")), inexact_reason)
