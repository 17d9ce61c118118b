"""Settings on the command line of a command that Hydra does not run."""

from collections.abc import Iterable
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from superexp._runtime.errors import SuperexpError


def corpus_settings(words: Iterable[str]) -> dict[str, Any]:
    """Read words such as `corpus.column=body` as a run would. The keys come back without `corpus.`."""
    settings = {}
    for word in words:
        try:
            override = OverridesParser.create().parse_override(word)
        except HydraException:
            override = None
        if override is None or override.is_sweep_override() or not override.key_or_group.startswith("corpus."):
            raise SuperexpError(
                f"cannot read {word!r}: a setting is corpus.KEY=VALUE, and a value with commas, accents, brackets, "
                "= or ~ needs quotes inside quotes, such as \"corpus.column='año'\""
            )
        settings[override.key_or_group.removeprefix("corpus.")] = override.value()
    return settings
