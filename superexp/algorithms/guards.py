"""The settings that limit what a superword may hold."""

from superexp._kernels.vocabulary import UNLIMITED, Guards
from superexp._runtime.settings import Positive
from superexp._training.training import Algorithm


class GuardedAlgorithm(Algorithm):
    min_count: Positive = 2
    max_token_bytes: Positive | None = None
    max_words: Positive | None = None
    colon_guard: bool = False
    cross_lines: bool = True

    @property
    def _guards(self) -> Guards:
        return Guards(
            self.max_token_bytes or UNLIMITED, self.max_words or UNLIMITED, self.colon_guard, self.cross_lines
        )
