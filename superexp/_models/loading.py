"""Opens saved tokenizers: superexp's own, and other people's."""

import json
import os
from pathlib import Path
from typing import Any

import tokenizers
from tokenizers import decoders, models, pre_tokenizers

from superexp._models import model_file
from superexp._models.model import Model, Roles
from superexp._models.tokenizer import ForeignTokenizer, MergeTokenizer, Tokenizer
from superexp._runtime.errors import SuperexpError, one_line

_HUB_FILES = ["superexp.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"]
_OLD_FILES = ["vocab.json", "merges.txt"]
_TIMEOUT_SECONDS = 10


def _model_file(path: Path) -> Path | None:
    candidates = [path / model_file.FILE_NAME, path / "tokenizer" / model_file.FILE_NAME]
    return next((file for file in [path, *candidates] if file.name == model_file.FILE_NAME and file.is_file()), None)


def _foreign(path: Path, roles: Roles) -> ForeignTokenizer:
    try:
        if path.name in _OLD_FILES:
            vocab = json.loads(path.with_name("vocab.json").read_bytes())
            lines = path.with_name("merges.txt").read_text("utf-8-sig").splitlines()
            merges = [tuple(line.split(" ")) for line in lines if line and not line.startswith("#version")]
            backend = tokenizers.Tokenizer(models.BPE(vocab, merges))
            backend.pre_tokenizer, backend.decoder = (
                pre_tokenizers.ByteLevel(add_prefix_space=False),
                decoders.ByteLevel(),
            )
            # This layout marks no special tokens. They are the ones that no merge makes.
            made = {"".join(merge) for merge in merges}
            backend.add_special_tokens([token for token in vocab if len(token) > 1 and token not in made])
        else:
            backend = tokenizers.Tokenizer.from_str(path.read_text("utf-8-sig"))
    except Exception as error:  # `tokenizers` raises nothing narrower.
        raise SuperexpError(f"{path} is not a tokenizer that can be read: {one_line(error)}") from None
    return ForeignTokenizer(backend.to_str(), roles)


def load(folder: str | os.PathLike[str]) -> Tokenizer:
    """Open a tokenizer that superexp saved, given its folder or that of its run. No code in it is run."""
    file = _model_file(Path(folder).expanduser())
    if file is None:
        raise SuperexpError(f"{folder} holds no {model_file.FILE_NAME}, so it is not a tokenizer that superexp saved")
    content = model_file.read(file)
    return (
        MergeTokenizer(content) if isinstance(content, Model) else _foreign(file.with_name("tokenizer.json"), content)
    )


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


def open_any(name: str, setting: str) -> Tokenizer:
    """A run, a saved tokenizer, a Hugging Face folder, a tokenizer.json, a vocab.json, or a name on the Hub."""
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
    return _foreign(files[0], _roles_beside(files[0]))
