"""Opens saved tokenizers: superexp's own, and other people's."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import decoders, models, pre_tokenizers

from superexp._models import model_file
from superexp._models.hugging_face import HuggingFaceModel, check_ids
from superexp._models.roles import Roles
from superexp._models.tokenizer import Tokenizer
from superexp._models.tokenizer_json import TOKENIZER_FILE
from superexp._runtime.errors import SuperexpError, one_line, warn

_HUB_FILES = ["superexp.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
_OLD_FILES = ["vocab.json", "merges.txt"]
_TIMEOUT_SECONDS = 10


def _model_file(path: Path) -> Path | None:
    candidates = [path / model_file.FILE_NAME, path / "tokenizer" / model_file.FILE_NAME]
    return next((file for file in [path, *candidates] if file.name == model_file.FILE_NAME and file.is_file()), None)


def _old_layout(path: Path) -> str:
    """vocab.json and merges.txt, as a tokenizer.json."""
    vocab = json.loads(path.with_name("vocab.json").read_bytes())
    check_ids({"model": {"vocab": vocab}})
    lines = path.with_name("merges.txt").read_text("utf-8-sig").splitlines()
    merges = [tuple(line.split(" ")) for line in lines if line and not line.startswith("#version")]
    backend = tokenizers.Tokenizer(models.BPE(vocab, merges))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    # This layout marks no special tokens. They are the ones that no merge makes.
    made = {"".join(merge) for merge in merges}
    backend.add_special_tokens([token for token in vocab if len(token) > 1 and token not in made])
    return str(backend.to_str())


def _hugging_face_model(path: Path) -> HuggingFaceModel:
    try:
        return HuggingFaceModel(_old_layout(path) if path.name in _OLD_FILES else path.read_text("utf-8-sig"))
    except Exception as error:  # `tokenizers` raises nothing narrower.
        raise SuperexpError(f"{path} is not a tokenizer that can be read: {one_line(error)}") from None


def _with_edits(stored: model_file.Stored, file: Path) -> Tokenizer:
    """A tokenizer.json that was changed after saving, as by `add_tokens`, wins. Else two loaders would disagree."""
    try:
        edited = _hugging_face_model(file)
    except SuperexpError as error:
        warn(f"{error}; {model_file.FILE_NAME} alone is used")
        return Tokenizer(stored.model, stored.roles)
    written = HuggingFaceModel(stored.model.export.tokenizer_json)
    theirs, ours = (json.loads(model.export.tokenizer_json) for model in (edited, written))
    # The first release, which kept no digest, wrote the same cuts with other patterns.
    parts = ["added_tokens", "normalizer", "model", *(["pre_tokenizer"] if stored.export_digest else [])]
    if not (changed := [part for part in parts if theirs[part] != ours[part]]):
        return Tokenizer(stored.model, stored.roles)
    warn(
        f"{file} was edited after saving (its {' and '.join(changed)}), so it is used instead of {model_file.FILE_NAME}"
    )
    return Tokenizer(edited, _roles_beside(file))


def load(folder: str | os.PathLike[str]) -> Tokenizer:
    """Open a tokenizer that superexp saved. No code in it is run.

    Args:
        folder: The tokenizer's folder, or that of its run.
    """
    file = _model_file(Path(folder).expanduser())
    if file is None:
        raise SuperexpError(f"{folder} holds no {model_file.FILE_NAME}, so it is not a tokenizer that superexp saved")
    beside = file.with_name(TOKENIZER_FILE)
    exported = beside.read_bytes().decode("utf-8-sig", "replace") if beside.is_file() else None
    stored = model_file.parse(file.read_bytes(), exported, file)
    if exported is None or stored.model.is_own_export or stored.export_digest == model_file.export_digest(exported):
        return Tokenizer(stored.model, stored.roles)
    return _with_edits(stored, beside)


def _roles_in(config: dict[str, Any]) -> Roles:
    tokens = [config.get(f"{role}_token") or None for role in ("eos", "bos", "pad")]
    eos, bos, pad = (token.get("content") if isinstance(token, dict) else token for token in tokens)
    return Roles(eos, bos, pad, int(min(config.get("model_max_length") or 1e30, Roles.model_max_length)))


def _roles_beside(path: Path) -> Roles:
    config: dict[str, Any] = {}
    roles = Roles()
    for file in (path.with_name("special_tokens_map.json"), path.with_name("tokenizer_config.json")):
        try:
            config |= json.loads(file.read_bytes()) if file.is_file() else {}
            roles = _roles_in(config)
        except (ValueError, TypeError) as error:
            raise SuperexpError(f"{file} is damaged: {one_line(error)}") from None
    return roles


def _download(name: str, setting: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=_HUB_FILES + _OLD_FILES, etag_timeout=_TIMEOUT_SECONDS))
    except Exception as error:  # The HTTP client's errors share no narrower base.
        raise SuperexpError(
            f"{setting}={name!r} is not a file or folder, and cannot be fetched from the Hub: {one_line(error)}"
        ) from None


def open_tokenizer(name: str, setting: str = "name") -> Tokenizer:
    """Open any tokenizer, ours or somebody else's.

    Args:
        name: A run, a saved tokenizer, a Hugging Face folder, a tokenizer.json, a vocab.json, or a name on the Hub.
        setting: What an error calls `name`, such as "algo.base".
    """
    path = Path(name).expanduser()
    if not path.exists():
        if (
            path.is_absolute()
            or len(path.parts) > 2
            or name.startswith(".")
            or path.suffix == ".json"
            or (len(path.parts) == 2 and path.parent.is_dir())
        ):
            raise SuperexpError(f"{setting}={name!r}: there is no such file or folder")
        path = _download(name, setting)
    if _model_file(path):
        return load(path)
    files = [file for file in (path, path / "tokenizer.json", path / "vocab.json") if file.is_file()]
    if not files:
        raise SuperexpError(f"{setting}={name!r} holds no tokenizer.json, nor vocab.json with merges.txt")
    model, roles = _hugging_face_model(files[0]), _roles_beside(files[0])
    specials = [token.text for token in model.added if token.special]
    if not roles.eos and len(specials) == 1:  # As GPT-2, whose files name no roles.
        roles = replace(roles, eos=specials[0], bos=specials[0], pad=specials[0])
    return Tokenizer(model, roles)
