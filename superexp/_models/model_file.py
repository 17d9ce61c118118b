"""superexp.json, the file that `load` reads. docs/formats.md describes it."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from superexp._kernels.merge_list import COUNT, DELETE_TO_BYTES, DELETE_TO_PAIR, KIND, MERGE, SUPERMERGE, MergeList
from superexp._models.model import AddedToken, Model, Roles
from superexp._runtime.errors import SuperexpError, one_line
from superexp._text.normalizers import Normalizer
from superexp._text.pretokenizers import PreTokenizer
from superexp._text.token_text import from_byte_level, to_byte_level

FILE_NAME = "superexp.json"
FORMAT_VERSION = 1
MAX_VOCAB = 1 << 24


def _dump(roles: Roles, **content: Any) -> str:
    fields = {"format_version": FORMAT_VERSION, "roles": asdict(roles), **content}
    lines = (
        f'"{name}":{json.dumps(value, ensure_ascii=False, separators=(",", ":"))}' for name, value in fields.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def dump_foreign(roles: Roles) -> str:
    return _dump(roles, kind="tokenizers")


def dump_model(model: Model) -> str:
    return _dump(
        model.roles,
        kind="merges",
        normalizer=model.normalizer.definition,
        pretokenizer=asdict(model.pretokenizer),
        added_tokens=[token._asdict() for token in model.added],
        given=model.history.initial,
        tokens=list(map(to_byte_level, model.history.tokens)),
        ids=model.ids.tolist(),
        steps=model.history.steps[:, :COUNT].T.tolist(),
    )


def _check(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _integers(values: object, fault: str) -> Any:
    array = np.array(values)
    _check(array.dtype == np.int64 or not array.size, fault)
    return array.astype(np.int64)


def _history(content: dict[str, Any]) -> MergeList:
    """The kernels trust a history, so every property that they rely on is checked here."""
    tokens, given = [from_byte_level(spelling) or b"" for spelling in content["tokens"]], content["given"]
    _check(all(tokens) and len(set(tokens)) == len(tokens), "a token is empty, misspelt or repeated")
    _check(type(given) is int and 0 < given <= len(tokens), "`given` is out of range")
    _check(sum(len(token) == 1 for token in tokens[:given]) == 256, "a byte has no token")
    columns = _integers(content["steps"], "a step is not made of integers")
    _check(columns.ndim == 2 and len(columns) == COUNT, "`steps` is not four lists")
    exists = [True] * given + [False] * (len(tokens) - given)
    made, known = set[int](), range(len(tokens))
    for number, (kind, left, right, token) in enumerate(zip(*columns.tolist(), strict=True)):
        if kind in (DELETE_TO_BYTES, DELETE_TO_PAIR):
            sound = token in made and exists[token]
        else:
            sound = kind in (MERGE, SUPERMERGE) and token in known and left in known and right in known
            sound = sound and exists[left] and exists[right] and tokens[left] + tokens[right] == tokens[token]
        if not sound:
            raise ValueError(f"step {number} does not fit the tokens")
        exists[token] = kind < DELETE_TO_BYTES
        if kind == MERGE:
            made.add(token)
    return MergeList(tokens, np.column_stack([*columns, np.zeros_like(columns[KIND])]), given)


def _model(content: dict[str, Any], roles: Roles) -> Model:
    history, ids = _history(content), _integers(content["ids"], "an id is not an integer")
    added = tuple(AddedToken(**token) for token in content["added_tokens"])
    _check(all(token.text and type(token.id) is int and type(token.special) is bool for token in added), "a bad token")
    _check(len({token.text for token in added}) == len(added), "an added token is repeated")
    _check(ids.shape == (len(history.tokens),), "`ids` and `tokens` differ in length")
    _check(np.array_equal(np.flatnonzero(ids != -1), np.sort(history.live)), "the ids are not those of the live tokens")
    # An inherited vocabulary may list one token as both ordinary and added.
    entries = {(number, token) for number, token in zip(ids.tolist(), history.tokens, strict=True) if number != -1}
    entries |= {(token.id, token.text.encode()) for token in added}
    used = {number for number, _ in entries}
    _check(len(used) == len(entries) and min(used) >= 0 and max(used) < MAX_VOCAB, "an id is repeated or out of range")
    normalizer, pretokenizer = Normalizer(content["normalizer"]), PreTokenizer(**content["pretokenizer"])
    _check(
        not normalizer or (type(normalizer.definition) is dict and normalizer.compiled is not None), "a bad normalizer"
    )
    _check(type(pretokenizer.digits) is bool and isinstance(pretokenizer.pattern, str | None), "a bad pre-tokenizer")
    pretokenizer.stages()
    return Model(history, ids.astype(np.int32), added, normalizer, pretokenizer, roles)


def read(path: Path) -> Model | Roles:
    """The model, or just the roles if the tokenizer is the tokenizer.json beside this file."""
    try:
        content = json.loads(path.read_bytes())
        version = content["format_version"]
        _check(type(version) is int and version >= 1, "its format version is not a version")
        if version <= FORMAT_VERSION:
            _check(content["kind"] in ("merges", "tokenizers"), "its kind is unknown")
            roles = Roles(**content["roles"])
            return _model(content, roles) if content["kind"] == "merges" else roles
    except KeyError as error:
        raise SuperexpError(f"{path} is damaged: {error} is missing") from None
    except Exception as error:  # `tokenizers` raises nothing narrower for a bad normaliser.
        raise SuperexpError(f"{path} is damaged: {one_line(error)}") from None
    raise SuperexpError(f"{path} has format version {version}, and this superexp reads up to {FORMAT_VERSION}: upgrade")
