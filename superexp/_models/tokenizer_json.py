"""The parts of Hugging Face's tokenizer.json and tokenizer_config.json."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from superexp._models.model import AddedToken, Export
from superexp._models.roles import Roles
from superexp._text.normalizers import Normalizer
from superexp._text.pretokenizers import PreTokenizer
from superexp._text.token_text import from_byte_level, to_byte_level

TOKENIZER_FILE, CONFIG_FILE = "tokenizer.json", "tokenizer_config.json"
Component = dict[str, Any]  # A normaliser, a pre-tokenizer, a model or a decoder.
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}


def members_of(component: Component | None) -> list[Component]:
    """The steps of a component, with every sequence among them opened."""
    if component is None:
        return []
    if component["type"] != "Sequence":
        return [component]
    (members,) = (
        component[key] for key in ("normalizers", "pretokenizers", "decoders", "processors") if key in component
    )
    return [step for member in members for step in members_of(member)]


def is_byte_level(definition: dict[str, Any]) -> bool:
    """Whether a tokenizer.json writes its tokens in ByteLevel's alphabet."""
    steps = members_of(definition.get("pre_tokenizer")) + members_of(definition.get("normalizer"))
    return any(step["type"] == "ByteLevel" for step in steps)


def splits_of(pretokenizer: PreTokenizer) -> list[Component]:
    """The pre-tokenizers that make these cuts."""
    return [json.loads(stage.__getstate__()) for stage in pretokenizer.stages()]


def replacing_token(token: str, content: str) -> Component:
    """A step of a decoder that replaces one whole token."""
    pattern = "".join(f"\\x{{{ord(character):X}}}" for character in token)
    return {"type": "Replace", "pattern": {"Regex": rf"\A{pattern}\z"}, "content": content}


def byte_level_decoder(added_texts: Iterable[str], byte_level: Component = BYTE_LEVEL) -> Component:
    """ByteLevel would read an added token such as `<é>` as other bytes, so it is first written as its own."""
    misread = [text for text in added_texts if from_byte_level(text) not in (None, text.encode())]
    steps = [replacing_token(text, to_byte_level(text.encode())) for text in misread]
    return {"type": "Sequence", "decoders": [*steps, byte_level]} if steps else byte_level


def byte_level_parts(pretokenizer: PreTokenizer, added: Sequence[AddedToken]) -> dict[str, Component]:
    """The pre-tokenizer and the decoder of a model whose tokens are in ByteLevel's alphabet."""
    return {
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*splits_of(pretokenizer), BYTE_LEVEL]},
        "decoder": byte_level_decoder(token.text for token in added),
    }


def tokenizer_json(
    added: Sequence[AddedToken], normalizer: Normalizer, model: Component, pre_tokenizer: Component, decoder: Component
) -> str:
    """The whole file."""
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    definition = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{"id": token.id, "content": token.text, **flags, "special": token.special} for token in added],
        "normalizer": normalizer.definition,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": None,
        "decoder": decoder,
        "model": model,
    }
    return json.dumps(definition, ensure_ascii=False, separators=(",", ":"))


def hugging_face_files(export: Export, roles: Roles) -> dict[str, str]:
    """What `AutoTokenizer` reads, by file name."""
    tokens = {"eos_token": roles.eos, "bos_token": roles.bos, "pad_token": roles.pad}
    config = {
        # Any model-specific class would rebuild the pre-tokenizer, and lose every superword.
        "tokenizer_class": "PreTrainedTokenizerFast",
        "clean_up_tokenization_spaces": False,
        "model_max_length": roles.model_max_length,
        "model_input_names": ["input_ids", "attention_mask"],
    } | {role: text for role, text in tokens.items() if text}
    return {TOKENIZER_FILE: export.tokenizer_json, CONFIG_FILE: json.dumps(config, ensure_ascii=False, indent=1)}
